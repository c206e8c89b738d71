/* SPDX-License-Identifier: MIT */
#include "resolve/draft.h"

void draft_start(struct draft *draft, struct core *core)
{
	*draft = (struct draft){ .core = core,
				 .modes = OPEV_MODE_ALL,
				 .scale = 1,
				 .native.scale = 1,
				 .about = { .unit = "", .description = "" },
				 .is_foreign = core->is_foreign };
}

void use_core_pmu(struct draft *draft)
{
	draft->pmu = draft->core->pmu;
	draft->attr.type = draft->pmu->type;
}

void set_precision(struct draft *draft, uint64_t level)
{
	draft->attr.precise_ip = level & 3U;
	draft->has_precise = true;
	draft->wants_most_precise = false;
}

int narrow_modes(struct resolver *resolver, unsigned modes, struct place place, struct draft *draft)
{
	if (!(draft->modes & modes))
		return FAIL(resolver->fault, EINVAL, place,
			    "no mode is left: %s mode was asked of an event that counts in %s mode",
			    modes_name(modes), modes_name(draft->modes));
	draft->modes &= modes;
	draft->term_flags |= OPEV_TERM_MODES_CHOSEN;
	TRACE(resolver, place, "counts in %s mode", modes_name(draft->modes));
	return 0;
}

int add_filter(struct resolver *resolver, struct span filter, struct place place,
	       struct draft *draft)
{
	if (draft->attr.type != PERF_TYPE_TRACEPOINT && !draft->native.probe)
		return FAIL(resolver->fault, ENOTSUP, place,
			    "only a tracepoint or a probe takes a filter");
	if (!span_trim(filter).length)
		return FAIL(resolver->fault, EINVAL, place, "the filter is empty");
	draft->filter = draft->filter ? arena_printf(resolver->arena, "(%s) && (%.*s)",
						     draft->filter, SPAN_ARGS(filter))
				      : arena_strndup(resolver->arena, filter.start, filter.length);
	if (!draft->filter)
		return FAIL_NO_MEMORY(resolver->fault);
	if (strlen(draft->filter) > MAX_SPEC_BYTES)
		return FAIL(resolver->fault, E2BIG, place, "a filter may have at most %d bytes",
			    MAX_SPEC_BYTES);
	TRACE(resolver, place, "counts only if %s", draft->filter);
	return 0;
}
