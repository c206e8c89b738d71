/* SPDX-License-Identifier: MIT */
/* States. A state's draft is that of its begin event, so a filter on the state is a filter on that.
 */
#include "resolve/draft.h"
#include "support/attr.h"

#include <inttypes.h>

enum { ALL_WAITS = WAIT_BLOCKED | WAIT_PREEMPTED, MAX_ENDS = 8 };

static bool is_switch(const struct draft *draft)
{
	return draft->attr.type == PERF_TYPE_SOFTWARE &&
	       draft->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

/* Only these are told one by one, in the thread where they happen. */
static int check_mark(struct resolver *resolver, const struct draft *draft, const char *verb)
{
	const struct perf_event_attr attr = { .type = draft->attr.type,
					      .config = draft->config[0] };
	const bool is_instant = attr.type == PERF_TYPE_TRACEPOINT ||
				attr.type == PERF_TYPE_BREAKPOINT || draft->native.probe ||
				(attr.type == PERF_TYPE_SOFTWARE && !attr_is_clock(&attr));

	if (is_instant && !draft->formula && !draft->state.name && !draft->during)
		return 0;
	fault_set(resolver->fault, resolver->place, "this event cannot %s a state", verb);
	fault_hint(resolver->fault,
		   "a state begins and ends at a tracepoint, a probe or a breakpoint");
	return -ENOTSUP;
}

int begin_state(struct resolver *resolver, const char *name, struct draft *draft)
{
	const int result = check_mark(resolver, draft, "begin");

	draft->state.name = name;
	draft->state.waits = is_switch(draft) ? ALL_WAITS : 0;
	draft->about.is_pseudo = true;
	draft->about.description = "";
	draft->modes_at_begin = draft->modes;
	return result;
}

int resolve_state_spec(struct resolver *resolver, const struct spec *spec, struct draft *draft)
{
	struct span tail = spec->tail;
	struct part begin;

	word_next(&tail, &begin);

	const char *const text = keep_span(resolver, part_unquoted(&begin));
	int result = resolve_text(resolver, draft->core, text, draft);

	if (result == 0)
		result = begin_state(resolver, text, draft);
	return result < 0 ? result : apply_tail(resolver, tail, draft);
}

/* The counter of an event that another one names. `as_state` makes a function the state of it. */
static int resolve_other(struct resolver *resolver, const struct draft *user, const char *text,
			 bool as_state, struct opev_counter *counter)
{
	struct opev_term term = { 0 };
	struct draft draft;
	int result = resolve_text(resolver, user->core, text, &draft);

	if (result == 0 && !as_state)
		result = check_mark(resolver, &draft, "end");
	else if (result == 0 && draft.probe.length && !draft.state.name)
		result = begin_state(resolver, text, &draft);
	if (result == 0 && as_state && (!draft.state.name || draft.counts_edges || draft.during)) {
		fault_set(resolver->fault, resolver->place, "%.255s is not a state%s", text,
			  draft.state.name ? " by itself" : "");
		fault_hint(resolver->fault, "define one with begin: and end:, or give a function, "
					    "as in during=\"uprobe:FILE:FUNCTION\"");
		return -EINVAL;
	}
	if (result == 0 && (result = add_counters(resolver, &draft, &term)) == 0)
		*counter = term.counters.items[0];
	return result == -ENOENT ? -ENOLINK : result;
}

static int add_end(struct resolver *resolver, const char *text, struct draft *draft)
{
	struct opev_counter end;

	if (draft->state.ends.count == MAX_ENDS)
		return REFUSE(resolver, E2BIG, "a state may have at most %d ends", MAX_ENDS);
	TRACE(resolver, resolver->place, "%s ends at %s", draft->state.name, text);

	const int result = resolve_other(resolver, draft, text, false, &end);

	if (result == 0)
		KEEP_IN(resolver, &draft->state.ends, end);
	return result;
}

int set_ends(struct resolver *resolver, struct span list, struct draft *draft)
{
	int result = 0;

	if (!draft->state.name)
		return REFUSE(resolver, EINVAL, "only a state has an end, and this has no begin");
	if (draft->state.ends.count || draft->state.waits)
		return REFUSE(resolver, EINVAL, "%s has its end already", draft->state.name);
	for (struct span end; result == 0 && spec_next(&list, &end);)
		result = add_end(resolver, keep_span(resolver, end), draft);
	return result;
}

int set_longer(struct resolver *resolver, uint64_t ns, struct draft *draft)
{
	if (!draft->state.name)
		return REFUSE(resolver, ENOTSUP, "only a state has episodes that can be longer");
	if (ns > draft->state.longer_ns)
		draft->state.longer_ns = ns;
	TRACE(resolver, resolver->place, "only episodes of at least %" PRIu64 " ns count",
	      draft->state.longer_ns);
	return 0;
}

int put_during(struct resolver *resolver, const struct state *during, struct draft *draft)
{
	if (draft->during && during && !states_are_same(draft->during, during))
		return REFUSE(resolver, ENOTSUP,
			      "the event is kept to %s already, and cannot be to %s too",
			      draft->during->name, during->name);
	if (during)
		draft->during = during;
	return 0;
}

int set_during(struct resolver *resolver, struct span text, struct draft *draft)
{
	struct opev_counter counter;
	int result = resolve_other(resolver, draft, keep_span(resolver, text), true, &counter);

	if (result == 0 && counter.state->waits)
		result = REFUSE(resolver, ENOTSUP, "a thread does nothing during %s",
				counter.state->name);
	if (result != 0)
		return result;
	draft->about.is_pseudo = true;
	TRACE(resolver, resolver->place, "counts only while its thread is in %.*s",
	      SPAN_ARGS(text));
	return put_during(resolver, counter.state, draft);
}

bool is_state_word(struct span name)
{
	return span_matches(name, "during") || span_matches(name, "longer") ||
	       span_matches(name, "end");
}

int apply_state_word(struct resolver *resolver, const struct part *word, struct draft *draft)
{
	const struct span value = part_unquoted(word);
	uint64_t ns;

	if (span_matches(word->name, "during"))
		return set_during(resolver, value, draft);
	if (span_matches(word->name, "end"))
		return set_ends(resolver, value, draft);

	const int result =
		parse_length(keep_span(resolver, value), resolver->place, &ns, resolver->fault);

	return result < 0 ? result : set_longer(resolver, ns, draft);
}

int set_state_field(struct resolver *resolver, struct span name, uint64_t value, struct place place,
		    struct draft *draft)
{
	const bool is_edge = span_matches(name, "edge");

	if (!is_edge && !(draft->state.waits && span_matches(name, "preempted"))) {
		fault_set(resolver->fault, place, "a state has no '%.*s' field", SPAN_ARGS(name));
		fault_hint(resolver->fault, "it takes edge, longer, during and filter");
		return -ENOTSUP;
	}
	if (value > 1)
		return FAIL(resolver->fault, ERANGE, place, "'%.*s' takes 0 or 1", SPAN_ARGS(name));
	if (!is_edge) {
		draft->state.waits &= value ? WAIT_PREEMPTED : WAIT_BLOCKED;
		TRACE(resolver, place, "only if the thread %s",
		      value ? "could have run on" : "went to sleep");
		return draft->state.waits ? 0
					  : FAIL(resolver->fault, EINVAL, place,
						 "no wait is both preempted and not");
	}
	if (draft->counts_edges != value) {
		draft->scale = 1;
		draft->about.unit = "";
	}
	draft->counts_edges = value;
	TRACE(resolver, place, "counts %s", value ? "the episodes" : "their time");
	return 0;
}

/* The return probe is spelled out and resolved, so that it is checked as any other is. */
static int end_at_return(struct resolver *resolver, struct draft *draft)
{
	const size_t stem = strlen("uprobe:");

	if (draft->probe.length < stem ||
	    strncmp(draft->probe.start + 1, "probe:", stem - 1) != 0) {
		fault_set(resolver->fault, resolver->place, "%s is a state with no end",
			  draft->state.name);
		fault_hint(resolver->fault,
			   "add end:EVENT; only a function's state, which begins at "
			   "a uprobe or a kprobe, ends by itself");
		return -EINVAL;
	}
	draft->state.ends_on_return = true;
	return add_end(resolver,
		       KEEP_PRINTF(resolver, "%cret%.*s", draft->probe.start[0],
				   SPAN_ARGS(span_from(draft->probe, 1))),
		       draft);
}

static int check_gated(struct resolver *resolver, const struct draft *draft)
{
	const char *const name = draft->during->name;

	if (draft->pmu && (draft->pmu->is_machine_wide || (draft->term_flags & OPEV_TERM_SNAPSHOT)))
		return REFUSE(resolver, ENOTSUP,
			      "the event belongs to no thread, so it cannot be kept to %s", name);
	if (draft->term_flags & OPEV_TERM_SHARE)
		return REFUSE(resolver, ENOTSUP,
			      "its counter sees every mode, and has no estimate of one during %s",
			      name);
	if (draft->state.longer_ns)
		return REFUSE(resolver, ENOTSUP,
			      "a state with longer: cannot be kept to another, such as %s", name);
	return 0;
}

int attach_states(struct resolver *resolver, struct draft *draft, struct opev_counter *counter)
{
	struct state *const state = &draft->state;
	int result = draft->during ? check_gated(resolver, draft) : 0;

	if (result == 0 && state->name && draft->modes != draft->modes_at_begin) {
		fault_set(resolver->fault, resolver->place, "the state %s has no modes",
			  state->name);
		fault_hint(resolver->fault,
			   "an event that is kept to it may, as in page-faults:u:during=STATE");
		return -ENOTSUP;
	}
	if (result == 0 && state->name && !state->waits && !state->ends.count)
		result = end_at_return(resolver, draft);
	if (result < 0)
		return result;
	state->nests = state->ends_on_return || draft->native.only_mode == OPEV_MODE_USER ||
		       draft->attr.type == PERF_TYPE_BREAKPOINT;

	/* Each begin is then an episode, so the begin event's own count is that of the episodes. */
	const bool is_plain =
		draft->counts_edges && !state->nests && !state->waits && !state->longer_ns;

	if (state->name && !is_plain) {
		state->begin = arena_copy(resolver->arena, counter, sizeof(*counter));
		counter->state = arena_copy(resolver->arena, state, sizeof(*state));
		counter->counts_edges = draft->counts_edges;
		if (!state->begin || !counter->state)
			return FAIL_NO_MEMORY(resolver->fault);
	}
	if (state->name && !draft->counts_edges && !*draft->about.unit && draft->scale == 1)
		draft->about.unit = "ns";
	counter->during = draft->during;
	return 0;
}

bool states_have_same_marks(const struct state *left, const struct state *right)
{
	bool are_same = left->waits == right->waits && left->ends.count == right->ends.count &&
			left->ends_on_return == right->ends_on_return &&
			opev_counter_same(left->begin, right->begin);

	for (size_t i = 0; are_same && i < left->ends.count; i++)
		are_same = opev_counter_same(&left->ends.items[i], &right->ends.items[i]);
	return are_same;
}

bool states_are_same(const struct state *left, const struct state *right)
{
	return left && right
		       ? left->longer_ns == right->longer_ns && states_have_same_marks(left, right)
		       : left == right;
}

const char *counter_state_obstacle(const struct opev_counter *counter)
{
	const struct state *const state = counter->state;

	if (counter->during)
		return "it is kept to a state, which only opev's own commands can follow";
	/* All the waits are as many as the context switches. */
	if (!state || (counter->counts_edges && state->waits == ALL_WAITS && !state->longer_ns))
		return NULL;
	return counter->counts_edges
		       ? "it counts a state's episodes, which only opev's own commands can follow"
		       : "it is the time in a state, which only opev's own commands can follow";
}

struct opev_state_use opev_counter_states(const struct opev_counter *counter)
{
	const struct state *const state = counter->state;

	return (struct opev_state_use){ state ? state->name : NULL,
					counter->during ? counter->during->name : NULL,
					state ? state->longer_ns : 0, counter->counts_edges };
}
