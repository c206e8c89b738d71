/* SPDX-License-Identifier: MIT */
/* Where a term's counters go, and which terms can share theirs. */
#include "count/probes.h"
#include "support/attr.h"

static struct ids common_ids(struct arena *arena, const struct ids *left, const struct ids *right)
{
	struct ids both = { 0 };

	for (size_t i = 0; i < left->count; i++)
		if (ids_has(right, left->items[i]))
			ids_add(arena, &both, left->items[i]);
	return both;
}

/* Those of `among` on which the counter works or, if machine-wide, is to be opened. */
static struct ids cpus_of_counter(struct arena *arena, const struct opev_counter *counter,
				  const struct ids *among)
{
	struct ids listed = { 0 };

	if (!opev_counter_cpus(counter))
		return *among;
	ids_parse_cpus(arena, &listed, opev_counter_cpus(counter));
	return common_ids(arena, among, &listed);
}

static struct ids one_cpu_per_package(struct open_groups *groups, const struct ids *cpus)
{
	struct ids packages = { 0 }, kept = { 0 };

	for (size_t i = 0; i < cpus->count; i++) {
		const int package =
			scope_domain(groups->scope, &groups->arena, cpus->items[i], DOMAIN_PACKAGE);

		if (!ids_has(&packages, package))
			ids_add(&groups->arena, &kept, cpus->items[i]);
		ids_add(&groups->arena, &packages, package);
	}
	return kept;
}

/* Only the driver knows which kinds of core have a generic event. */
static void drop_kinds_that_lack_it(struct open_groups *groups, struct open_term *term)
{
	int *const results = NEW(groups, int, term->count);
	const struct open_counter *working = NULL;
	bool dropped = false;

	for (size_t i = 0; results && i < term->count; i++) {
		results[i] = trial_open(&term->counters[i]);
		if (results[i] == 0)
			working = &term->counters[i];
	}
	for (size_t i = 0; working && i < term->count; i++) {
		if (results[i] == -ENOENT || is_invalid(results[i])) {
			dropped |= term->counters[i].cpus.count > 0;
			term->counters[i].cpus = (struct ids){ 0 };
		}
	}
	if (dropped)
		doubts_add(
			&groups->arena, &term->doubts,
			DOUBT("some-cpus",
			      arena_printf(&groups->arena,
					   "%s is counted only on some cores, such as those of %s",
					   opev_term_name(term->planned),
					   opev_counter_pmu(working->planned)),
			      "taskset keeps a program on those"));
}

static struct ids cpus_seen(struct open_groups *groups, const struct open_term *term)
{
	struct ids seen = { 0 };

	for (size_t i = 0; i < term->count; i++)
		ids_add_all(&groups->arena, &seen, &term->counters[i].cpus);
	return seen;
}

static void check_coverage(struct open_groups *groups, struct open_term *term,
			   const struct ids *wanted)
{
	const struct ids seen = cpus_seen(groups, term);

	if (seen.count == 0 && !term->refusal.cause)
		term->refusal = REFUSAL(OTHER, "it works on none of the CPUs being measured",
					"choose CPUs that have this event's PMU");
	else if (seen.count < wanted->count && counter_is_core(&term->counters[0]))
		term->only_cpus = ids_format(&groups->arena, &seen);
	for (size_t i = 0; term->on_tasks && i < term->count; i++)
		term->counters[i].has_stopwatch =
			term->only_cpus || term->counters[i].misses_children;
}

static void prepare_counter(struct open_groups *groups, struct open_counter *counter,
			    const struct ids *among)
{
	struct open_term *const term = counter->term;
	const struct opev_refusal refusal =
		refusal_of_counter(groups, counter->planned, &counter->attr);

	if (!term->refusal.cause)
		term->refusal = refusal;
	counter->leader_config = leader_config_of(counter->planned);
	counter->cpus = cpus_of_counter(&groups->arena, counter->planned, among);
	if (term->on_tasks)
		attr_follow_target(groups, &counter->attr);
	else if (opev_term_flags(term->planned) & OPEV_TERM_PER_PACKAGE)
		counter->cpus = one_cpu_per_package(groups, &counter->cpus);
	counter->misses_children = counter->attr.inherit && opev_counter_probe(counter->planned) &&
				   !probe_tracepoint(groups, counter->planned);
	counter->attr.inherit &= !counter->misses_children;
}

struct open_term *term_new(struct open_groups *groups, const struct opev_term *planned,
			   const struct ids *cpus)
{
	const size_t count = planned->counters.count;
	const bool machine_wide = is_machine_wide(planned);
	const struct ids *const among =
		machine_wide || cpus->count == 0 ? &groups->scope->online : cpus;
	struct open_term *const term = NEW(groups, struct open_term, 1);
	struct open_counter *const counters = NEW(groups, struct open_counter, count);
	struct opev_reading *const readings = NEW(groups, struct opev_reading, count);

	if (groups->arena.has_failed)
		return NULL;
	*term = (struct open_term){ .planned = planned,
				    .counters = counters,
				    .count = count,
				    .on_tasks = !machine_wide && cpus->count == 0,
				    .machine_wide = machine_wide,
				    .readings = readings };
	for (size_t i = 0; i < count; i++) {
		counters[i].term = term;
		counters[i].planned = opev_term_counter(planned, i);
		prepare_counter(groups, &counters[i], among);
	}
	if (term->count > 1 && attr_is_generic(&term->counters[0].attr) && !term->refusal.cause)
		drop_kinds_that_lack_it(groups, term);
	check_coverage(groups, term, among);
	/* The kernel would add up the levels that a task's children last saw. */
	if (term->on_tasks && is_level(term->planned) && !term->refusal.cause)
		term->refusal =
			REFUSAL(ON_TASKS, "it is a level, which belongs to a CPU and not to a task",
				"measure whole CPUs");
	return groups->arena.has_failed ? NULL : term;
}

void terms_narrow(struct open_groups *groups, struct open_term *const *terms, size_t count)
{
	const struct ids *const wanted =
		groups->scope->cpus.count ? &groups->scope->cpus : &groups->scope->online;
	struct ids common = *wanted;

	for (size_t i = 0; i < count; i++) {
		if (!terms[i]->only_cpus)
			continue;

		const struct ids seen = cpus_seen(groups, terms[i]);

		common = common_ids(&groups->arena, &common, &seen);
	}
	/* Operands for different kinds of core, such as a sum, each keep their own. */
	for (size_t i = 0; common.count && common.count < wanted->count && i < count; i++) {
		if (!counter_is_core(&terms[i]->counters[0]))
			continue;
		for (size_t j = 0; j < terms[i]->count; j++)
			if (!ids_has_all(&common, &terms[i]->counters[j].cpus))
				terms[i]->counters[j].cpus = (struct ids){ 0 };
		check_coverage(groups, terms[i], wanted);
	}
}

struct open_term *term_add(struct open_groups *groups, struct open_term *term)
{
	term->cluster = groups->read_often && !term->braces ? 0 : ++groups->clusters;
	for (const struct open_term *other = groups->terms; term->braces && other;
	     other = other->next)
		if (other->braces == term->braces && other->cgroup == term->cgroup)
			term->cluster = other->cluster;
	*(groups->terms ? &groups->last_term->next : &groups->terms) = term;
	groups->last_term = term;
	probe_add_witness(groups, term);
	return term;
}

static bool terms_are_equal(const struct open_term *left, const struct open_term *right)
{
	if (left->braces != right->braces || left->cgroup != right->cgroup ||
	    left->on_tasks != right->on_tasks || left->count != right->count)
		return false;
	for (size_t i = 0; i < left->count; i++)
		if (!opev_counter_same(left->counters[i].planned, right->counters[i].planned) ||
		    !ids_equal(&left->counters[i].cpus, &right->counters[i].cpus))
			return false;
	return true;
}

struct open_term *term_share(struct open_groups *groups, struct open_term *term)
{
	for (struct open_term *other = groups->terms; other; other = other->next)
		if (terms_are_equal(other, term))
			return other;
	return term_add(groups, term);
}

void terms_join_clusters(const struct open_groups *groups, unsigned kept, unsigned joining)
{
	for (struct open_term *term = groups->terms; kept != joining && term; term = term->next)
		if (term->cluster == joining)
			term->cluster = kept;
}
