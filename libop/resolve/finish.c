/* SPDX-License-Identifier: MIT */
/* Whether a PMU and its driver can do what was asked. What they would ignore is refused or
 * estimated. */
#include "resolve/draft.h"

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

/* The modes that the core PMU can count, or sample, alone for this draft. */
static unsigned core_modes(const struct resolver *resolver, const struct draft *draft)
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

/* Refuses the filters that the driver never reads, and warns of codes that it does not vouch for.
 */
static int check_with_driver(struct resolver *resolver, const struct draft *draft)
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
		keep_warning(resolver);
	}
	if (draft->attr.type != draft->pmu->type || draft->native.source == OPEV_SOURCE_GENERIC ||
	    (draft->native.source == OPEV_SOURCE_SYSFS && draft->native.name) ||
	    !is_unlisted(resolver, draft))
		return 0;
	fault_set(resolver->fault, resolver->place,
		  "%s does not list event %#" PRIx64 ", so it will probably read 0",
		  draft->pmu->name, draft->config[0]);
	fault_hint(resolver->fault, "the core lacks it, or a hypervisor withholds it");
	keep_warning(resolver);
	return 0;
}

enum { USER_AND_KERNEL = OPEV_MODE_USER | OPEV_MODE_KERNEL, ADVISED_PRECISION = 2 };

static const struct builtin *software_event(const struct draft *draft)
{
	return draft->attr.type == PERF_TYPE_SOFTWARE
		       ? builtin_by_code(draft->attr.type, draft->config[0])
		       : NULL;
}

static bool is_clock(const struct draft *draft)
{
	const struct builtin *const software = software_event(draft);

	return software && software->nature == BUILTIN_CLOCK;
}

/* The one mode in which the event happens, or 0. */
static unsigned only_mode(const struct draft *draft)
{
	const struct builtin *const software = software_event(draft);

	return software && software->nature == BUILTIN_KERNEL_ONLY ? OPEV_MODE_KERNEL
								   : draft->native.only_mode;
}

/* The modes that the counter can count on their own. */
static unsigned filtered_modes(const struct resolver *resolver, const struct draft *draft)
{
	const struct defs *const defs = &draft->core->defs;

	if (only_mode(draft))
		return only_mode(draft);
	if (is_clock(draft) && !resolver->is_sampling)
		return 0;
	if (!draft->pmu || draft->attr.type == PERF_TYPE_SOFTWARE)
		return USER_AND_KERNEL;
	if (draft->pmu->is_core && !defs->core.name)
		return OPEV_MODE_ALL;
	if (draft->pmu->is_core)
		return core_modes(resolver, draft);
	LIST_FOR_EACH(struct pmu_traits, traits, &defs->pmus)
		if (patterns_match(traits->name, draft->pmu->name))
			return traits->modes;
	return draft->pmu->is_machine_wide ? 0 : OPEV_MODE_ALL;
}

static int refuse_modes(struct resolver *resolver, const struct draft *draft)
{
	const char *const modes = modes_name(draft->modes);

	if (only_mode(draft))
		return REFUSE(
			resolver, ENOTSUP,
			"the event happens only in %s mode, so in %s mode it would always read 0",
			modes_name(only_mode(draft)), modes);
	if (!draft->pmu)
		return REFUSE(resolver, ENOTSUP,
			      "software events and tracepoints are not counted in %s mode", modes);
	fault_set(resolver->fault, resolver->place,
		  "the PMU %s%s%s cannot %s this event in %s mode alone", draft->pmu->name,
		  draft->pmu->is_core ? " of " : "",
		  draft->pmu->is_core ? draft->core->type.name : "",
		  resolver->is_sampling ? "sample" : "count", modes);
	if (draft->pmu->is_core && draft->modes == OPEV_MODE_HYPERVISOR)
		fault_hint(resolver->fault, "where Linux is the hypervisor, ':k' includes it");
	else if (draft->pmu->is_core && (draft->core->defs.core.generic_modes & draft->modes))
		fault_hint(resolver->fault, "it can for a generic event, such as cycles");
	return -ENOTSUP;
}

static int apply_modes(struct resolver *resolver, struct draft *draft)
{
	if (draft->modes == OPEV_MODE_ALL)
		return 0;

	const unsigned filtered = filtered_modes(resolver, draft);

	if (filtered & draft->modes) {
		draft->attr.exclude_user = !(draft->modes & OPEV_MODE_USER);
		draft->attr.exclude_kernel = !(draft->modes & OPEV_MODE_KERNEL);
		draft->attr.exclude_hv = !(draft->modes & OPEV_MODE_HYPERVISOR);
		return 0;
	}
	if (draft->modes == USER_AND_KERNEL && !filtered) {
		draft->modes = OPEV_MODE_ALL;
		return 0;
	}
	if (filtered || resolver->is_sampling || (draft->pmu && draft->pmu->is_core) ||
	    (draft->term_flags & OPEV_TERM_SNAPSHOT) || !(draft->modes & USER_AND_KERNEL))
		return refuse_modes(resolver, draft);
	draft->modes &= USER_AND_KERNEL;
	draft->term_flags |= OPEV_TERM_SHARE;
	TRACE(resolver, NOWHERE, "the counter sees every mode, so the %s share is estimated",
	      modes_name(draft->modes));
	return 0;
}

static int check_other_filters(struct resolver *resolver, const struct draft *draft)
{
	const bool is_core = draft->pmu && draft->pmu->is_core;

	if (draft->attr.exclude_idle && !(is_core && draft->core->defs.core.skips_idle) &&
	    !(is_clock(draft) && resolver->is_sampling))
		return REFUSE(resolver, ENOTSUP,
			      "this event's PMU cannot leave out idle time (':I')");
	if (draft->attr.exclude_host && draft->attr.exclude_guest)
		return REFUSE(resolver, EINVAL,
			      "nothing is left: both host and guest are excluded");
	if (draft->attr.exclude_host && !draft->pmu)
		return REFUSE(resolver, ENOTSUP,
			      "software events and tracepoints cannot count only in guests (':G')");
	if (draft->attr.sample_period && !resolver->is_sampling)
		return REFUSE(resolver, EINVAL, "a period has a meaning only when sampling");
	return 0;
}

static void warn_of_modes(struct resolver *resolver, const struct draft *draft)
{
	/* The kernel never reads exclude_user here, and gives a system call the caller's registers.
	 */
	if (native_is_system_call(&draft->native)) {
		if (!(draft->modes & OPEV_MODE_USER))
			WARN(resolver, resolver->place,
			     "a system call's tracepoint has the same count in kernel mode as in "
			     "user mode, so the two do not add up");
	} else if (draft->attr.type == PERF_TYPE_TRACEPOINT && !(draft->modes & OPEV_MODE_KERNEL)) {
		WARN(resolver, resolver->place,
		     "in user mode, a tracepoint reads 0 unless it is one of syscalls: or a "
		     "uprobe");
	}
	if (!draft->native.register_modes || draft->native.register_modes == USER_AND_KERNEL ||
	    draft->native.register_modes == draft->modes)
		return;
	fault_set(resolver->fault, resolver->place,
		  "the kernel ignores the mode bits inside a raw code: this counts in %s mode",
		  modes_name(draft->modes));
	fault_hint(resolver->fault, "add ':%c'", modes_name(draft->native.register_modes)[0]);
	keep_warning(resolver);
}

static bool has_any_field(const struct draft *draft, const char *names)
{
	struct span list = names ? span_of(names) : (struct span){ 0 }, name;

	while (span_next(&list, ',', &name)) {
		const struct field *const field = find_field(draft->pmu, name);

		if (field && bits_get(field->bits, draft->config))
			return true;
	}
	return false;
}

/* A doubt is about its own layer's lines and those below, and not about a user's correction. */
static void warn_of_doubts(struct resolver *resolver, const struct draft *draft)
{
	const struct def *const def = draft->native.def;

	LIST_FOR_EACH(struct doubt, doubt, &draft->core->defs.doubts) {
		if (!def || def->layer < doubt->layer ||
		    !patterns_match(doubt->names, def->item.name) ||
		    has_any_field(draft, doubt->unless))
			continue;
		WARN(resolver, NOWHERE, "%s: %s", def->item.name, doubt->reason);
		return;
	}
}

int finish_draft(struct resolver *resolver, struct draft *draft)
{
	const bool takes_advice =
		resolver->is_sampling && draft->native.wants_precise && !draft->has_precise;
	int result = settle_fields(resolver, draft);

	draft->attr.config = draft->config[0];
	draft->attr.config1 = draft->config[1];
	draft->attr.config2 = draft->config[2];
	if (draft->wants_most_precise && resolver->is_sampling && is_on_core(draft) &&
	    !draft->core->defs.core.ignores_precision)
		draft->attr.precise_ip = MOST_PRECISE;
	if (takes_advice)
		set_precision(draft, ADVISED_PRECISION);
	if (only_mode(draft) == OPEV_MODE_KERNEL || draft->attr.type == PERF_TYPE_TRACEPOINT)
		draft->term_flags |= OPEV_TERM_KERNEL_ONLY;
	if (is_clock(draft) && !*draft->about.unit && draft->scale == 1)
		draft->about.unit = "ns";
	if (result == 0)
		result = apply_modes(resolver, draft);
	if (result == 0)
		result = check_other_filters(resolver, draft);
	if (result == 0)
		result = check_with_driver(resolver, draft);
	if (result < 0)
		return result;
	warn_of_doubts(resolver, draft);
	warn_of_modes(resolver, draft);
	return 0;
}
