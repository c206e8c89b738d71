/* SPDX-License-Identifier: MIT */
#include "count/term.h"

#include "count/cpus.h"
#include "count/group.h"
#include "count/refusal.h"
#include "count/trial.h"
#include "resolve/plan.h"
#include "support/attr.h"

#include <errno.h>
#include <string.h>

static struct ids one_cpu_per_package(struct opev_meter *meter, const struct ids *cpus)
{
	struct ids packages = { 0 }, kept = { 0 };

	for (size_t i = 0; i < cpus->count; i++) {
		const int package = cpus_domain(meter, cpus->items[i], DOMAIN_PACKAGE);

		if (!ids_has(&packages, package))
			ids_add(&meter->arena, &kept, cpus->items[i]);
		ids_add(&meter->arena, &packages, package);
	}
	return kept;
}

/* Only the driver knows which kinds of core have a generic event. */
static void drop_kinds_that_lack_it(struct opev_meter *meter, const struct open_term *term)
{
	int *const results = NEW(meter, int, term->count);
	const struct open_counter *working = NULL;
	bool dropped = false;

	for (size_t i = 0; i < term->count; i++) {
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
		meter_warn(meter,
			   arena_printf(&meter->arena,
					"%s is counted only on some cores, such as those of %s",
					opev_term_name(term->planned),
					opev_counter_pmu(working->planned)),
			   NULL);
}

static struct ids cpus_seen(struct opev_meter *meter, const struct open_term *term)
{
	struct ids seen = { 0 };

	for (size_t i = 0; i < term->count; i++)
		ids_add_all(&meter->arena, &seen, &term->counters[i].cpus);
	return seen;
}

static void check_coverage(struct opev_meter *meter, struct open_term *term,
			   const struct ids *wanted)
{
	const struct ids seen = cpus_seen(meter, term);

	if (seen.count == 0 && !term->refusal.cause)
		term->refusal = REFUSAL(OTHER, "it works on none of the CPUs being measured",
					"choose CPUs that have this event's PMU");
	else if (seen.count < wanted->count && counter_is_core(&term->counters[0]))
		term->only_cpus = ids_format(&meter->arena, &seen);
	for (size_t i = 0; term->on_tasks && i < term->count; i++)
		term->counters[i].witnessed = term->only_cpus || term->counters[i].misses_children;
}

struct open_term *term_new(struct opev_meter *meter, const struct opev_term *planned,
			   const struct ids *cpus)
{
	struct open_term *const term = NEW(meter, struct open_term, 1);

	term->planned = planned;
	term->machine_wide =
		opev_counter_flags(opev_term_counter(planned, 0)) & OPEV_COUNTER_MACHINE_WIDE;
	term->cgroup = meter->cgroup;
	term->on_tasks = !term->machine_wide && cpus->count == 0;
	while (opev_term_counter(planned, term->count))
		term->count++;
	term->counters = NEW(meter, struct open_counter, term->count);
	term->readings = NEW(meter, struct opev_reading, term->count);

	const struct ids *const among =
		term->machine_wide || term->on_tasks ? &meter->online : cpus;

	for (size_t i = 0; i < term->count; i++) {
		struct open_counter *const counter = &term->counters[i];

		counter->term = term;
		counter->planned = opev_term_counter(planned, i);
		counter->leader_config = leader_config_of(counter->planned);
		counter->cpus = cpus_of_counter(meter, counter->planned, among);
		if (!term->on_tasks && term_has(term, OPEV_TERM_PER_PACKAGE))
			counter->cpus = one_cpu_per_package(meter, &counter->cpus);

		const struct opev_refusal refusal =
			refusal_of_counter(meter, counter->planned, &counter->attr);

		if (!term->refusal.cause)
			term->refusal = refusal;
		if (term->on_tasks)
			attr_follow_target(meter, &counter->attr);
		/*
		 * An heir would look for the probe's name in its own memory, and its fork()
		 * fail.
		 */
		counter->misses_children =
			counter->attr.inherit && opev_counter_probe(counter->planned);
		counter->attr.inherit &= !counter->misses_children;
	}
	if (term->count > 1 && attr_is_generic(&term->counters[0].attr) && !term->refusal.cause)
		drop_kinds_that_lack_it(meter, term);
	check_coverage(meter, term, among);
	/* The kernel would add up the levels that a task's children last saw. */
	if (term->on_tasks && term_has(term, OPEV_TERM_SNAPSHOT) && !term->refusal.cause)
		term->refusal =
			REFUSAL(ON_TASKS, "it is a level, which belongs to a CPU and not to a task",
				"measure whole CPUs");
	return term;
}

void terms_narrow(struct opev_meter *meter, struct open_term *const *terms, size_t count)
{
	const struct ids *const wanted = meter->cpus.count ? &meter->cpus : &meter->online;
	struct ids common = *wanted;

	for (size_t i = 0; i < count; i++) {
		if (!terms[i]->only_cpus)
			continue;

		const struct ids seen = cpus_seen(meter, terms[i]);
		struct ids kept = { 0 };

		for (size_t j = 0; j < common.count; j++)
			if (ids_has(&seen, common.items[j]))
				ids_add(&meter->arena, &kept, common.items[j]);
		common = kept;
	}
	/* Operands for different kinds of core, such as a sum, each keep their own. */
	for (size_t i = 0; common.count && common.count < wanted->count && i < count; i++) {
		if (!counter_is_core(&terms[i]->counters[0]))
			continue;
		for (size_t j = 0; j < terms[i]->count; j++)
			if (!ids_has_all(&common, &terms[i]->counters[j].cpus))
				terms[i]->counters[j].cpus = (struct ids){ 0 };
		check_coverage(meter, terms[i], wanted);
	}
}

struct open_term *term_add(struct opev_meter *meter, struct open_term *term)
{
	/* Where reads are many, a group saves most of them. */
	const bool one_cluster =
		(meter_has(meter, OPEV_METER_REGIONS) || meter->whole) && !term->braces;

	term->cluster = one_cluster ? 0 : ++meter->clusters;
	for (const struct open_term *other = meter->terms; term->braces && other;
	     other = other->next)
		if (other->braces == term->braces && other->cgroup == term->cgroup)
			term->cluster = other->cluster;
	*(meter->terms ? &meter->last_term->next : &meter->terms) = term;
	return meter->last_term = term;
}

static bool counters_are_equal(const struct open_counter *left, const struct open_counter *right)
{
	/* Every byte of an attr is cleared before it is filled in. */
	const void *const left_bytes = &left->attr, *const right_bytes = &right->attr;

	return memcmp(left_bytes, right_bytes, sizeof(left->attr)) == 0 &&
	       opev_counter_flags(left->planned) == opev_counter_flags(right->planned) &&
	       counters_trace_alike(left->planned, right->planned) &&
	       ids_equal(&left->cpus, &right->cpus);
}

static bool terms_are_equal(const struct open_term *left, const struct open_term *right)
{
	if (left->braces != right->braces || left->cgroup != right->cgroup ||
	    left->on_tasks != right->on_tasks || left->count != right->count)
		return false;
	for (size_t i = 0; i < left->count; i++)
		if (!counters_are_equal(&left->counters[i], &right->counters[i]))
			return false;
	return true;
}

struct open_term *term_share(struct opev_meter *meter, struct open_term *term)
{
	for (struct open_term *other = meter->terms; other; other = other->next)
		if (terms_are_equal(other, term))
			return other;
	return term_add(meter, term);
}

void terms_join_clusters(const struct opev_meter *meter, unsigned kept, unsigned joining)
{
	for (struct open_term *term = meter->terms; kept != joining && term; term = term->next)
		if (term->cluster == joining)
			term->cluster = kept;
}
