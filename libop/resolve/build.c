/* SPDX-License-Identifier: MIT */
#include "resolve/build.h"

#include "base/stream.h"
#include "resolve/event.h"
#include "resolve/glob.h"
#include "resolve/group.h"
#include "resolve/set.h"
#include "resolve/unknown.h"

static bool may_expand(const char *list)
{
	return strchr(list, SET_SIGN) || strchr(list, GLOB_SIGN);
}

static int add_set(struct resolver *resolver, struct span text, struct place place,
		   const char *tail)
{
	struct opev_plan *const plan = resolver->plan;
	struct members members = { 0 };
	int result = expand_spec(resolver, text, place, &members);

	for (size_t i = 0; result == 0 && i < members.count; i++)
		result = plan_add_plain(resolver, span_of(members.items[i].text),
					members.items[i].place, tail);
	if (result < 0 || text.start[0] == '{' || !members.has_set)
		return result;
	plan->is_set = true;
	if (!plan->is_group || resolver->trace.report)
		return 0;
	plan->is_group = false;
	fault_set(resolver->fault, NOWHERE, "the groups in %.*s are not kept as groups",
		  SHORT_ARGS(text));
	fault_hint(resolver->fault,
		   "a plan is one group or none: resolve what opev_expand() gives");
	return keep_warning(resolver);
}

int plan_add_spec(struct resolver *resolver, const char *spec, const char *modifiers)
{
	const struct span text = span_trim(span_of(spec));
	const struct place place = { .column = (unsigned)(text.start - spec) + 1 };
	const char *const tail =
		modifiers && *modifiers ? arena_printf(resolver->arena, ":%s", modifiers) : "";

	if (!tail)
		return FAIL_NO_MEMORY(resolver->fault);
	return (may_expand(spec) ? add_set : plan_add_plain)(resolver, text, place, tail);
}

int plan_add_def(struct resolver *resolver, struct core *core, const struct def *def)
{
	const char *const name = def->item.name;

	resolver->place = def->place;
	if (def->kind == DEF_SET)
		return expand_def(resolver, def, &(struct members){ 0 });
	return plan_add_event(resolver, name, name,
			      &(struct subject){ .text = name, .def = def, .core = core });
}

int opev_resolve_narrowed(struct opev_ctx *ctx, const char *spec, const char *modifiers,
			  unsigned flags, struct opev_plan **out)
{
	struct resolver resolver;

	*out = NULL;
	if (plan_start(ctx, &resolver) < 0)
		return -ENOMEM;
	resolver.is_sampling = flags & OPEV_RESOLVE_SAMPLING;
	resolver.samples_formulas = flags & OPEV_RESOLVE_FORMULAS;
	resolver.lacks_perf_letters = flags & OPEV_RESOLVE_NO_PERF_LETTERS;
	return plan_end(&resolver, plan_add_spec(&resolver, spec, modifiers), out);
}

int opev_resolve(struct opev_ctx *ctx, const char *spec, struct opev_plan **out)
{
	return opev_resolve_narrowed(ctx, spec, NULL, 0, out);
}

int opev_resolve_sampling(struct opev_ctx *ctx, const char *spec, struct opev_plan **out)
{
	return opev_resolve_narrowed(ctx, spec, NULL, OPEV_RESOLVE_SAMPLING, out);
}

static int write_expanded(struct resolver *resolver, const char *list, FILE *out)
{
	struct span rest = span_of(list), text;

	while (spec_next(&rest, &text)) {
		const struct place place = { .column = (unsigned)(text.start - list) + 1 };
		struct members members = { 0 };
		const int result = expand_spec(resolver, text, place, &members);

		if (result < 0)
			return result;
		for (size_t i = 0; i < members.count; i++)
			fprintf(out, "%s%s", members.items[i].text,
				rest.start || i + 1 < members.count ? "," : "");
	}
	return 0;
}

int opev_expand(struct opev_ctx *ctx, const char *list, char **out)
{
	struct resolver resolver;
	size_t size;
	FILE *const stream = open_memstream(out, &size);
	int result = 0;

	if (stream && !may_expand(list)) {
		fputs(list, stream);
	} else if (stream && (result = plan_start(ctx, &resolver)) == 0) {
		result = write_expanded(&resolver, list, stream);
		/* Unlike an event that the CPU lacks, this is for the user to mend. */
		if (result == 0 && resolver.lacks_tracefs) {
			fault_set(&ctx->fault, NOWHERE, "a set's tracepoints are left out");
			fault_hint(&ctx->fault, TRACEFS_HINT);
			fault_report(&ctx->fault, OPEV_WARNING, ctx->reporter);
		}
		opev_plan_free(resolver.plan);
	}
	result = text_close(stream, result, out);
	return result == -ENOMEM ? FAIL_NO_MEMORY(&ctx->fault) : result;
}
