/* SPDX-License-Identifier: MIT */
#include "inspect/names.h"

#include <inttypes.h>

static int explain_generic(struct resolver *resolver, const struct opev_counter *counter)
{
	const struct builtin *const generic = counter_generic(counter);
	struct names names = { .arena = resolver->arena, .natives_only = true };
	struct place from;

	if (!generic)
		return 0;
	if (!find_generic_code(resolver->ctx, counter->core, resolver->arena, generic, names.config,
			       &from)) {
		TRACE(resolver, NOWHERE,
		      "neither sysfs nor the files of %s say what the kernel counts for %s",
		      counter->core->type.name, generic->name);
		return 0;
	}

	const int result = find_names(resolver->ctx, counter->core, counter->pmu, &names);
	const char *known = "";

	if (result < 0)
		return result;
	for (const struct table_item *item = names.exact.first;
	     item && strlen(known) < sizeof(resolver->fault->message); item = item->next)
		known = KEEP_PRINTF(resolver, "%s%s%s", known, *known ? ", " : ", which is ",
				    item->name);
	if (!*known && names.nearest)
		known = KEEP_PRINTF(resolver, ", which is %s", names.nearest);
	TRACE(resolver, from, "for %s the kernel counts %#" PRIx64 "%s", generic->name,
	      names.config[0], known);
	return 0;
}

int opev_explain(struct opev_ctx *ctx, const char *spec, opev_diag_fn *report, void *user,
		 struct opev_plan **out)
{
	struct resolver resolver;

	*out = NULL;
	if (plan_start(ctx, &resolver) < 0)
		return -ENOMEM;
	resolver.trace = (struct reporter){ report, user };

	int result = plan_add_list(&resolver, spec, NULL, 0);

	LIST_FOR_EACH(struct opev_event, event, &resolver.plan->events)
		LIST_FOR_EACH(struct opev_term, term, &event->terms)
			for (size_t i = 0; result == 0 && i < term->counters.count; i++)
				result = explain_generic(&resolver, &term->counters.items[i]);
	LIST_FOR_EACH(struct opev_event, event, &resolver.plan->events)
		if (result == 0 && (event->is_portable || event->approximation))
			TRACE(&resolver, NOWHERE, "on this CPU, %s is %s", event->name,
			      event->approximation ? "approximate" : "exact");
	return plan_end(&resolver, result, out);
}
