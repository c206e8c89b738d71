/* SPDX-License-Identifier: MIT */
#include "resolve/driver.h"

#include "host/pmu.h"
#include "support/file.h"

#include <inttypes.h>

/* Whether the driver lists the events that the core has, and this is not one of them. */
static bool is_unlisted(struct resolver *resolver, const struct draft *draft)
{
	const uint64_t limit = draft->core->defs.core.listed_below;
	const struct field *field = NULL;

	if (limit && draft->pmu->in_sysfs &&
	    load_fields(resolver->ctx, draft->core, draft->pmu) == 0)
		field = find_field(draft->pmu, span_of("event"));
	if (!field || bits_get(field->bits, draft->config) >= limit)
		return false;

	const uint64_t listed = listed_codes(resolver->ctx, draft->core, field);

	return listed && !(listed >> bits_get(field->bits, draft->config) & 1);
}

int bypass_generic(struct resolver *resolver, const struct builtin *generic, struct draft *draft)
{
	const struct core *const core = draft->core;
	const char *const distrusted = core->defs.core.native_for;
	const bool is_distrusted = distrusted && patterns_match(distrusted, generic->name);

	if (!is_distrusted && !(core->defs.core.native_on_hybrids && resolver->ctx->is_hybrid))
		return 0;

	const struct mapping *const mapping = find_generic_line(core, generic);

	if (!mapping && !is_distrusted)
		return 0;
	if (mapping) {
		use_core_pmu(draft);
		draft->config[0] = mapping->config;
		/* Every core of the family has the same code for it. */
		draft->is_foreign &= is_distrusted;
		TRACE(resolver, mapping->place, "it is opened by its native code, %#" PRIx64,
		      mapping->config);
	}
	if (mapping && !is_unlisted(resolver, draft))
		return 0;
	resolver->lacks_hardware = true;
	return FAIL_ABOUT(resolver->fault, span_of(generic->name), ENOLINK, resolver->place,
			  "%s has no event for %s", core->type.name, generic->name);
}

unsigned core_modes(const struct resolver *resolver, const struct draft *draft)
{
	const struct pmu_traits *const traits = &draft->core->defs.core;
	const unsigned modes = draft->attr.type == draft->pmu->type ? traits->modes
			       : resolver->is_sampling		    ? traits->sampling_modes
								    : traits->generic_modes;

	if (draft->modes & OPEV_MODE_HYPERVISOR && traits->hypervisor_if && draft->pmu->in_sysfs &&
	    file_exists("%s%s", resolver->ctx->sysfs.root, traits->hypervisor_if))
		return modes & ~(unsigned)OPEV_MODE_HYPERVISOR;
	return modes;
}

static int refuse_unread(struct resolver *resolver, const struct draft *draft, const char *what,
			 const char *modifier)
{
	fault_set(resolver->fault, resolver->place,
		  "the PMU driver of %s cannot %s, and would ignore '%s'", draft->core->type.name,
		  what, modifier);
	fault_hint(resolver->fault, "leave it out");
	return -ENOTSUP;
}

/* A code that the user typed, and that each kind of core takes in its own sense. */
static bool is_shared_code(const struct resolver *resolver, const struct draft *draft)
{
	return resolver->ctx->core_count > 1 && draft->core == resolver->ctx->cores[0] &&
	       draft->native.source == OPEV_SOURCE_RAW && !draft->names_its_pmu &&
	       !draft->about.is_pseudo && !resolver->chain.depth;
}

int check_with_driver(struct resolver *resolver, const struct draft *draft)
{
	const struct pmu_traits *const traits = &draft->core->defs.core;

	if (!is_on_core(draft))
		return 0;
	if (draft->attr.precise_ip && traits->ignores_precision)
		return refuse_unread(resolver, draft, "take precise samples", ":p");
	if (draft->attr.exclude_host &&
	    (traits->guests == GUESTS_NEVER ||
	     (traits->guests == GUESTS_IN_SAMPLES && !resolver->is_sampling)))
		return refuse_unread(resolver, draft, "count in guests alone", ":G");
	if (is_shared_code(resolver, draft)) {
		fault_set(resolver->fault, resolver->place,
			  "r%" PRIx64 " is counted on every kind of core, and may mean another "
			  "event on each",
			  draft->native.config[0]);
		fault_hint(resolver->fault, "choose one, as in %s/config=%#" PRIx64 "/",
			   draft->pmu->name, draft->native.config[0]);
		if (keep_warning(resolver) < 0)
			return -ENOMEM;
	}
	if (draft->attr.type != draft->pmu->type || draft->native.source == OPEV_SOURCE_GENERIC ||
	    (draft->native.source == OPEV_SOURCE_SYSFS && draft->native.name) ||
	    !is_unlisted(resolver, draft))
		return 0;
	fault_set(resolver->fault, resolver->place,
		  "%s does not list event %#" PRIx64 ", so it will probably read 0",
		  draft->pmu->name, draft->config[0]);
	fault_hint(resolver->fault, "the core lacks it, or a hypervisor withholds it");
	return keep_warning(resolver);
}
