/* SPDX-License-Identifier: MIT */
#include "state/states.h"

#include "count/probes.h"

#include <inttypes.h>
#include <stdio.h>

#define LOST "records of a state were lost, since they came faster than opev could read them"
#define LOST_HINT                                                                                  \
	"follow a rarer state, or give it a filter; an ordinary user's buffers grow with 'ulimit " \
	"-l'"

static const struct opev_counter *planned_counter(const struct open_term *term)
{
	return term->planned->counters.items;
}

static bool is_open(const struct states *states)
{
	return states->watch.cpus.count > 0;
}

/* ---- Opening ---- */

static void measure_floor(struct states *states, struct floors *floors, const struct state *state)
{
	if (state && !state->waits && !floors->of[mark_kind_of(state)].is_tried)
		floor_measure(floors, mark_kind_of(state), states);
}

static struct opev_refusal refuse(const struct meter_scope *scope, const struct open_term *term)
{
	if (scope->cpus.count && !ids_equal(&scope->cpus, &scope->online))
		return REFUSAL(OTHER, "a state belongs to a thread, which may run on any CPU",
			       "count all the CPUs");
	if (term->counters->leader_config)
		return REFUSAL(OTHER,
			       "its driver wants a group of its own, which a state cannot give it",
			       NULL);
	return term->refusal;
}

void states_plan(struct states *states, struct open_groups *groups, struct floors *floors,
		 size_t sharers)
{
	*states = (struct states){ .watch.groups = groups,
				   .floors = floors,
				   .sharers = sharers ? sharers : 1 };
	for (struct open_term *term = groups->terms; term; term = term->next) {
		if (!is_stateful(term->planned))
			continue;
		term->refusal = refuse(groups->scope, term);
		states->watch.cgroup = term->cgroup;
		LIST_ADD(&groups->arena, &states->terms,
			 (struct state_term){ term,
					      .histogram = NEW(groups, struct opev_histogram, 1) });
	}
	LIST_FOR_EACH(struct state_term, own, &states->terms) {
		const struct opev_counter *const counter = planned_counter(own->term);

		/* Episodes need only be counted, unless they are timed. */
		if (!own->term->refusal.cause &&
		    !(counter->counts_edges && !counter->state->longer_ns))
			measure_floor(states, floors, counter->state);
		if (!own->term->refusal.cause)
			measure_floor(states, floors, counter->during);
	}
}

static size_t add_track(struct states *states, const struct state *state)
{
	struct episodes *const episodes = &states->watch.episodes;
	struct track track = { .state = state };

	for (size_t i = 0; i < episodes->tracks.count; i++)
		if (states_have_same_marks(episodes->tracks.items[i].state, state))
			return i;
	if (states->floors && !state->waits)
		track.floor_ns = states->floors->of[mark_kind_of(state)].ns;
	LIST_ADD(&states->watch.groups->arena, &episodes->tracks, track);
	return episodes->tracks.count - 1;
}

static size_t add_gauge(struct states *states, const struct state *state, enum quantity quantity,
			size_t source)
{
	struct episodes *const episodes = &states->watch.episodes;
	const struct gauge gauge = { add_track(states, state),
				     state->longer_ns,
				     quantity,
				     source,
				     NEW(states->watch.groups, struct sum, episodes->sites + 1),
				     NEW(states->watch.groups, struct sum, episodes->sites) };

	LIST_ADD(&states->watch.groups->arena, &episodes->gauges, gauge);
	return episodes->gauges.count - 1;
}

/* Whether the two terms open the same counters, whatever states they are kept to. */
static bool count_alike(const struct open_term *left, const struct open_term *right)
{
	bool are_alike = left->count == right->count;

	for (size_t i = 0; are_alike && i < left->count; i++) {
		struct opev_counter other = *right->counters[i].planned;

		other.during = left->counters[i].planned->during;
		are_alike = opev_counter_same(left->counters[i].planned, &other) &&
			    ids_equal(&left->counters[i].cpus, &right->counters[i].cpus);
	}
	return are_alike;
}

static size_t add_counter(struct watch *watch, struct open_term *term)
{
	for (size_t i = 0; i < watch->counters.count; i++)
		if (count_alike(watch->counters.items[i], term))
			return i;
	LIST_ADD(&watch->groups->arena, &watch->counters, term);
	return watch->counters.count - 1;
}

/* Gives each term that is not refused its gauge. Returns whether there is any. */
static bool add_gauges(struct states *states)
{
	struct watch *const watch = &states->watch;
	const struct ids *const sites =
		watch_is_on_cpus(watch) ? &any_site : &watch->groups->threads;

	watch->episodes = (struct episodes){ .sites = sites->count };
	watch->counters.count = 0;
	for (size_t i = 0; i < states->terms.count; i++) {
		struct state_term *const own = &states->terms.items[i];
		const struct opev_counter *const counter = planned_counter(own->term);

		/* On whole CPUs too, the value is the threads', and no CPU has a part of it. */
		own->term->on_tasks = true;
		own->term->sites = *sites;
		if (own->term->refusal.cause)
			continue;
		own->gauge = counter->state ? add_gauge(states, counter->state,
							counter->counts_edges ? QUANTITY_EDGES
									      : QUANTITY_TIME,
							0)
					    : add_counter(watch, own->term);
		if (counter->during)
			own->gauge = add_gauge(states, counter->during,
					       counter->state ? QUANTITY_GAUGE : QUANTITY_COUNTER,
					       own->gauge);
	}
	return watch->episodes.gauges.count && !watch->groups->arena.has_failed;
}

static bool is_to_blame(const struct states *states, const struct open_term *term,
			const struct watch_failure *failure)
{
	const struct opev_counter *const counter = planned_counter(term);
	const struct member *const member = failure->member;

	if (failure->is_counters)
		return !counter->state;
	if (!member)
		return true;
	if (member->role == ROLE_COUNTER)
		return !counter->state && count_alike(member->term, term);

	const struct state *const state = states->watch.episodes.tracks.items[member->track].state;

	return (counter->state && states_have_same_marks(counter->state, state)) ||
	       (counter->during && states_have_same_marks(counter->during, state));
}

void states_open(struct states *states)
{
	watch_close(&states->watch);
	while (states->terms.count && add_gauges(states)) {
		const struct watch_failure failure = watch_open(&states->watch, states->sharers);

		if (!failure.refusal.cause)
			return;
		LIST_FOR_EACH(struct state_term, own, &states->terms)
			if (!own->term->refusal.cause && is_to_blame(states, own->term, &failure))
				own->term->refusal = failure.refusal;
	}
}

void states_close(struct states *states)
{
	watch_close(&states->watch);
}

/* ---- The clock ---- */

static uint64_t drain(void *watch)
{
	return watch_drain(watch);
}

static uint64_t catch_up(struct states *states)
{
	return watch_call_roll(&states->watch, drain, &states->watch);
}

/* The first drain may find a loss, which lasts until that drain's end. */
void states_start(struct states *states)
{
	if (!is_open(states))
		return;
	watch_drain(&states->watch);
	episodes_start_counting(&states->watch.episodes, catch_up(states));
}

void states_read(struct states *states)
{
	if (!is_open(states) || !states->watch.episodes.is_counting)
		return;

	const uint64_t now = catch_up(states);

	episodes_settle(&states->watch.episodes, now);
	states->has_lost |= states->watch.has_lost;
	/* A loss that was found just now reaches into what follows. */
	states->watch.has_lost = states->watch.blind_until > now;
	states->fault = watch_fault(&states->watch);
}

void states_stop(struct states *states)
{
	states_read(states);
	states->watch.episodes.is_counting = false;
}

void states_next_interval(struct states *states)
{
	if (is_open(states))
		episodes_next_interval(&states->watch.episodes);
	states->has_lost = false;
}

uint64_t states_tick(struct states *states)
{
	if (!is_open(states))
		return UINT64_MAX;
	watch_drain(&states->watch);
	return watch_patience_ns(&states->watch);
}

/* ---- Values ---- */

static struct sum add_up(const struct gauge *gauge, const struct open_term *term, int site)
{
	struct sum all = { 0 };

	for (size_t i = 0; i < term->sites.count; i++)
		if (site == ALL_SITES || term->sites.items[i] == site)
			sum_add(&all, &gauge->settled[i]);
	return all;
}

static void doubt_episodes(struct term_value *value, const char *kind, uint64_t count,
			   const char *name, const char *fate)
{
	char text[MAX_NAME_BYTES + 160];

	if (!count)
		return;
	snprintf(text, sizeof(text), "%" PRIu64 " episode%s of %.255s %s", count,
		 count == 1 ? "" : "s", name, fate);
	term_value_doubt(value, PARTIAL(kind, text, NULL));
}

/* What is known against a begin or an end is known against the state. */
static void doubt_marks(const struct watch *watch, size_t track, struct term_value *value)
{
	LIST_FOR_EACH(struct member, member, &watch->members) {
		struct term_value hits = *value;

		if ((member->role != ROLE_BEGIN && member->role != ROLE_END) ||
		    member->track != track)
			continue;
		hits.value = constant_value(watch->episodes.tracks.items[track].was_hit);
		term_value_doubt(&hits, member->term->doubts);
		term_value_doubt(&hits,
				 probe_doubts(watch->groups, member->term->counters->planned));
		probe_amend(watch->groups, member->term, ALL_SITES, &hits);
		value->doubts = hits.doubts;
		if (hits.value.status == OPEV_NOT_COUNTED)
			value->value = hits.value;
	}
}

static void doubt_gauge(const struct states *states, const struct gauge *gauge,
			const struct state *state, const struct sum *sum, struct term_value *value)
{
	const struct watch *const watch = &states->watch;
	const struct track *const track = &watch->episodes.tracks.items[gauge->track];

	doubt_marks(watch, gauge->track, value);
	doubt_episodes(value, "unended-episodes", sum->unended, state->name,
		       "had no end before the next begin, so the length is unknown");
	doubt_episodes(value, "open-episodes", sum->open + sum->cut, state->name,
		       "had not ended when the thread or the count did");
	if (gauge->quantity == QUANTITY_EDGES && !gauge->longer_ns)
		return;
	doubt_episodes(value, "moved-threads", sum->moved, state->name,
		       "lost time, since the thread came to the cgroup or left it meanwhile");
	doubt_episodes(value, "earlier-episodes", sum->late, state->name,
		       "began too early to be seen");
	if (state->waits && watch->blind_until && !watch_is_on_cpus(watch))
		term_value_doubt(value, PARTIAL("lost-records", LOST, LOST_HINT));
	if (!state->waits && watch->has_old_threads && !track->is_seeded && !sum->late &&
	    (watch->blind_until || watch->groups->scope->opts.target > OPEV_TARGET_CHILD))
		term_value_doubt(
			value,
			DOUBT("earlier-episodes",
			      "an episode that was under way when opev began to look is not seen",
			      NULL));
}

/* What the marks have added. A thread is preempted in their work as in any other, so time has that
 * too. */
static double cost_of_marks(const struct floor *floor, const struct open_term *term,
			    struct amount amount)
{
	const double added = (double)amount.added_ns, preempted = (double)amount.preempted_ns;
	const double ran = (double)amount.value - (double)amount.blocked_ns - preempted;

	if (planned_counter(term)->state)
		return added > 0 ? added + preempted * (ran > added ? added / ran : 1) : 0;
	LIST_FOR_EACH(struct counter_floor, counter, &floor->counters)
		if (counter->planned == term->planned)
			return added * counter->per_ns;
	return 0;
}

static struct opev_value value_of(const struct open_term *term, const struct opev_term *planned,
				  uint64_t count)
{
	memset(term->readings, 0, term->count * sizeof(*term->readings));
	term->readings->count = count;
	return opev_term_value(planned, term->readings);
}

/*
 * Under a hundredth, what the marks add is left in. Over a half, too little else is left. And if
 * `longer` is near their cost, that decides which episodes count.
 */
static void allow_for_marks(const struct states *states, const struct open_term *term,
			    const struct opev_term *planned, struct amount amount,
			    struct term_value *value)
{
	const struct opev_counter *const counter = planned_counter(term);
	const struct state *const state = counter->state ? counter->state : counter->during;
	char text[MAX_NAME_BYTES + 160];

	if (!states->floors || state->waits || (counter->counts_edges && !state->longer_ns))
		return;

	const struct floor *const floor = &states->floors->of[mark_kind_of(state)];
	const bool has_cost = amount.value && !counter->counts_edges;
	const double cost = has_cost ? cost_of_marks(floor, term, amount) : 0;
	const double share = has_cost ? cost / (double)amount.value : 0;

	if (!floor->ns && has_cost && is_slowed_by_marks(term->planned))
		term_value_doubt(value, DOUBT("probe-cost",
					      "it takes in what its begins and ends cost, which "
					      "could not be measured",
					      NULL));
	if (share < 0.01 && (!state->longer_ns || state->longer_ns >= 10 * floor->ns))
		return;
	snprintf(text, sizeof(text),
		 "the begin and the end of %.255s add about %" PRIu64 " ns to each episode",
		 state->name, floor->ns);
	term_value_doubt(value, DOUBT("probe-cost", text, NULL));
	if (share > 0.5) {
		value->value =
			not_counted("the episodes are too short to tell from the cost of their "
				    "begins and ends; count them, or take only the longer ones");
	} else if (scope_has(states->watch.groups->scope, OPEV_METER_EXACT)) {
		value->value = not_counted(
			"taking out the cost of the begins and ends would make it an estimate");
	} else {
		value->value = value_of(term, planned, amount.value - (uint64_t)cost);
		value->value.status = OPEV_ESTIMATED;
		value->model = "less-probe-cost";
	}
}

void states_apply(const struct states *states, const struct open_term *term,
		  const struct opev_term *planned, int site, struct term_value *value)
{
	const struct opev_counter *const counter = planned_counter(term);
	const struct gauge *const gauges = states->watch.episodes.gauges.items;
	const struct state_term *own = states->terms.items;

	while (own->term != term)
		own++;

	const struct gauge *const gauge = &gauges[own->gauge];
	const struct sum sum = add_up(gauge, term, site);

	value->value = states->fault ? not_counted(states->fault)
				     : value_of(term, planned, sum.amount.value);
	if (states->has_lost) {
		term_value_doubt(value, PARTIAL("lost-records", LOST, LOST_HINT));
		/* Edges only fall short, but an end with the wrong begin can give any length. */
		if (gauge->quantity != QUANTITY_EDGES || gauge->longer_ns)
			value->value = not_counted(LOST);
		return;
	}
	if (states->fault)
		return;
	doubt_gauge(states, gauge, counter->during ? counter->during : counter->state, &sum, value);
	if (gauge->quantity == QUANTITY_GAUGE) {
		const struct sum inner = add_up(&gauges[gauge->source], term, site);

		doubt_gauge(states, &gauges[gauge->source], counter->state, &inner, value);
	}
	if (value->value.status != OPEV_NOT_COUNTED)
		allow_for_marks(states, term, planned, sum.amount, value);
	if (gauge->quantity == QUANTITY_TIME && value->value.status != OPEV_NOT_COUNTED)
		value->histogram =
			site == ALL_SITES
				? memcpy(own->histogram, &sum.histogram, sizeof(sum.histogram))
				: &gauge->settled[ids_find(&term->sites, site)].histogram;
}
