/* SPDX-License-Identifier: MIT */
#include "resolve/finish.h"

#include "resolve/driver.h"
#include "resolve/fields.h"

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
		return FAIL(
			resolver->fault, ENOTSUP, resolver->place,
			"the event happens only in %s mode, so in %s mode it would always read 0",
			modes_name(only_mode(draft)), modes);
	if (!draft->pmu)
		return FAIL(resolver->fault, ENOTSUP, resolver->place,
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
		return FAIL(resolver->fault, ENOTSUP, resolver->place,
			    "this event's PMU cannot leave out idle time (':I')");
	if (draft->attr.exclude_host && draft->attr.exclude_guest)
		return FAIL(resolver->fault, EINVAL, resolver->place,
			    "nothing is left: both host and guest are excluded");
	if (draft->attr.exclude_host && !draft->pmu)
		return FAIL(resolver->fault, ENOTSUP, resolver->place,
			    "software events and tracepoints cannot count only in guests (':G')");
	if (draft->attr.sample_period && !resolver->is_sampling)
		return FAIL(resolver->fault, EINVAL, resolver->place,
			    "a period has a meaning only when sampling");
	return 0;
}

static int warn_of_modes(struct resolver *resolver, const struct draft *draft)
{
	if (draft->attr.type == PERF_TYPE_TRACEPOINT && !(draft->modes & OPEV_MODE_KERNEL)) {
		fault_set(resolver->fault, resolver->place,
			  "in user mode, a tracepoint reads 0 unless it is a system call's or a "
			  "uprobe");
		return keep_warning(resolver);
	}
	if (!draft->native.register_modes || draft->native.register_modes == USER_AND_KERNEL ||
	    draft->native.register_modes == draft->modes)
		return 0;
	fault_set(resolver->fault, resolver->place,
		  "the kernel ignores the mode bits inside a raw code: this counts in %s mode",
		  modes_name(draft->modes));
	fault_hint(resolver->fault, "add ':%c'", modes_name(draft->native.register_modes)[0]);
	return keep_warning(resolver);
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
static int warn_of_doubts(struct resolver *resolver, const struct draft *draft)
{
	const struct def *const def = draft->native.def;

	LIST_FOR_EACH(struct doubt, doubt, &draft->core->defs.doubts) {
		if (!def || def->layer < doubt->layer ||
		    !patterns_match(doubt->names, def->item.name) ||
		    has_any_field(draft, doubt->unless))
			continue;
		fault_set(resolver->fault, NOWHERE, "%s: %s", def->item.name, doubt->reason);
		return keep_warning(resolver);
	}
	return 0;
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
	if (result == 0)
		result = warn_of_doubts(resolver, draft);
	return result < 0 ? result : warn_of_modes(resolver, draft);
}
