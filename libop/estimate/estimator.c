/* SPDX-License-Identifier: MIT */
#include "estimate/estimator.h"

#include "estimate/mode_clock.h"

#include <stdio.h>
#include <unistd.h>

#define CYCLES_SPEC "{cycles:u,cycles:k}"

enum { USER_EVENT, KERNEL_EVENT, CYCLES_EVENTS };

static bool is_open(const struct open_term *term)
{
	return term && !term->refusal.cause;
}

static bool cycles_are_open(const struct cycles_by_mode *cycles)
{
	return is_open(cycles->user) && is_open(cycles->kernel);
}

static struct cycles_by_mode add_cycles(struct open_groups *groups, const struct opev_plan *plan,
					const struct ids *cpus)
{
	struct open_term *terms[CYCLES_EVENTS] = { NULL };

	for (size_t i = 0; i < CYCLES_EVENTS; i++) {
		const struct opev_term *const planned =
			opev_event_term(opev_plan_event(plan, i), 0);

		if (is_share(planned) || !(terms[i] = term_new(groups, planned, cpus)))
			break;
		terms[i]->braces = plan;
		terms[i]->is_sliced = true;
		term_add(groups, terms[i]);
	}
	return (struct cycles_by_mode){ terms[USER_EVENT], terms[KERNEL_EVENT] };
}

static struct by_mode take_cycles(const struct cycles_by_mode *cycles, int site)
{
	return (struct by_mode){ .user = (double)readings_take_slice(cycles->user, site).count,
				 .kernel =
					 (double)readings_take_slice(cycles->kernel, site).count };
}

/* Spins in user mode under them: a PMU or an emulator may ignore the filters for modes. */
static bool cycles_see_the_mode(const struct meter_scope *scope, const struct opev_plan *plan)
{
	enum { SPINS = 100 * 1000 };
	const struct meter_scope caller = { scope->ctx, .opts.target = OPEV_TARGET_THREADS,
					    .online = scope->online };
	struct open_groups trial = { .scope = &caller };
	const struct cycles_by_mode cycles = add_cycles(&trial, plan, &caller.cpus);
	bool works = groups_open(&trial, NULL, NULL) == 0 && cycles_are_open(&cycles) &&
		     !cycles.user->only_cpus;

	if (works) {
		groups_start(&trial);
		for (volatile unsigned spin = 0; spin < SPINS; spin++)
			continue;
		groups_stop(&trial);

		const struct by_mode spun = take_cycles(&cycles, trial.threads.items[0]);

		works = spun.user > 2 * spun.kernel;
	}
	groups_free(&trial);
	return works;
}

static void plan_cycles(struct estimator *estimator, const struct ids *cpus)
{
	struct open_groups *const groups = estimator->groups;
	struct opev_plan *plan;

	if (groups_resolve(groups, CYCLES_SPEC, 0, &plan) < 0 ||
	    !cycles_see_the_mode(groups->scope, plan))
		return;
	if (estimator->for_tasks)
		estimator->task_cycles = add_cycles(groups, plan, &groups->scope->cpus);
	if (estimator->for_cpus)
		estimator->cpu_cycles = add_cycles(groups, plan, cpus);
}

struct estimate *estimator_find(const struct estimator *estimator, const struct open_term *term)
{
	for (size_t i = 0; i < estimator->estimates.count; i++)
		if (estimator->estimates.items[i].term == term)
			return &estimator->estimates.items[i];
	return NULL;
}

void estimator_add(struct estimator *estimator, struct open_term *term)
{
	if (!term->is_sliced)
		LIST_ADD(&estimator->groups->arena, &estimator->estimates,
			 (struct estimate){ .term = term });
	term->is_sliced = true;
	*(term->on_tasks ? &estimator->for_tasks : &estimator->for_cpus) = true;
}

void estimator_plan(struct estimator *estimator)
{
	struct open_groups *const groups = estimator->groups;
	const struct meter_scope *const scope = groups->scope;
	const size_t cpus = scope->online.count;
	bool for_packages = false;

	if (estimator->estimates.count == 0)
		return;
	LIST_FOR_EACH(struct estimate, estimate, &estimator->estimates)
		for_packages |= is_per_package(estimate->term->planned);
	estimator->domains = arena_alloc(&groups->arena, cpus * sizeof(*estimator->domains));
	estimator->cpu_totals = NEW(groups, struct by_mode, cpus);
	estimator->cpu_measures = NEW(groups, struct measure, cpus);
	for (size_t i = 0; for_packages && estimator->domains && i < cpus; i++)
		for (enum cpu_domain domain = 0; domain < DOMAIN_COUNT; domain++)
			estimator->domains[i][domain] =
				scope_domain(scope, &groups->arena, scope->online.items[i], domain);
	if (opev_ctx_has_core_pmu(scope->ctx))
		plan_cycles(estimator, for_packages ? &scope->online : &scope->cpus);
}

const struct cycles_by_mode *estimator_cpu_cycles(const struct estimator *estimator)
{
	return cycles_are_open(&estimator->cpu_cycles) ? &estimator->cpu_cycles : NULL;
}

static const char *choose_task_model(struct estimator *estimator, struct opev_refusal *refusal)
{
	if (cycles_are_open(&estimator->task_cycles))
		return "cycles-by-mode";
	if (!estimator->clock)
		estimator->clock = mode_clock_open(estimator->groups, refusal);
	if (!estimator->clock)
		return NULL;
	return mode_clock_sees_kernel(estimator->clock) ? "clock-sampling" : "user-clock-sampling";
}

static const char *choose_cpu_model(const struct estimator *estimator, struct opev_refusal *refusal)
{
	if (access(CPU_TIMES_FILE, R_OK) < 0)
		*refusal = REFUSAL(OTHER, "its estimate needs " CPU_TIMES_FILE, "mount /proc");
	return cycles_are_open(&estimator->cpu_cycles) ? "cpu-time-and-cycles" : "cpu-time";
}

static bool share_domain(const struct estimator *estimator, int left, int right, size_t depth)
{
	const struct ids *const online = &estimator->groups->scope->online;

	return memcmp(estimator->domains[ids_find(online, left)],
		      estimator->domains[ids_find(online, right)], depth * sizeof(int)) == 0;
}

bool estimator_covers(const struct estimator *estimator, const struct estimate *estimate, int site,
		      int cpu)
{
	return cpu == site || (estimate->domain_depth &&
			       share_domain(estimator, site, cpu, estimate->domain_depth));
}

/* A cpumask names one CPU of each package or, for some PMUs, of each die or core. */
static size_t choose_domain_depth(const struct estimator *estimator, const struct open_term *term)
{
	const struct ids *const cpus = &term->counters[0].cpus;
	size_t depth = is_per_package(term->planned);

	for (size_t i = 0; depth && i < cpus->count; i++)
		for (size_t j = 0; j < i; j++)
			while (depth <= DOMAIN_COUNT &&
			       share_domain(estimator, cpus->items[i], cpus->items[j], depth))
				depth++;
	return depth <= DOMAIN_COUNT ? depth : 0;
}

void estimator_open(void *owner)
{
	struct estimator *const estimator = owner;
	struct open_groups *const groups = estimator->groups;

	estimator_close(estimator);
	for (size_t i = 0; i < estimator->estimates.count; i++) {
		struct estimate *const estimate = &estimator->estimates.items[i];
		struct open_term *const term = estimate->term;

		estimate->splits = NEW(groups, struct split, term->sites.count);
		estimate->used = NEW(groups, struct portion, term->sites.count);
		if (term->refusal.cause)
			continue;
		estimate->domain_depth = choose_domain_depth(estimator, term);
		estimate->model = term->on_tasks ? choose_task_model(estimator, &term->refusal)
						 : choose_cpu_model(estimator, &term->refusal);
	}
}

void estimator_close(struct estimator *estimator)
{
	if (estimator->clock)
		mode_clock_close(estimator->clock);
	estimator->clock = NULL;
}

static void measure_cpus(const struct estimator *estimator)
{
	const struct ids *const cpus = &estimator->groups->scope->online;
	struct arena arena = { 0 };

	cpu_times_measure(cpu_times_read(&arena), cpus, estimator->cpu_totals,
			  estimator->cpu_measures);
	arena_release(&arena);
	/* Cycles stop in idle, so they can only divide the busy time. */
	for (size_t i = 0; cycles_are_open(&estimator->cpu_cycles) && i < cpus->count; i++) {
		const struct by_mode cycles = take_cycles(&estimator->cpu_cycles, cpus->items[i]);
		struct by_mode *const times = &estimator->cpu_measures[i].weights;
		const double busy = times->user + times->kernel;

		if (cycles.user + cycles.kernel > 0) {
			times->user = busy * cycles.user / (cycles.user + cycles.kernel);
			times->kernel = busy - times->user;
		}
	}
}

/* No sample comes in stolen time, and this model takes a missing sample for kernel mode. */
static bool suffers_from_stolen_time(const struct estimator *estimator)
{
	return estimator->clock && !mode_clock_sees_kernel(estimator->clock);
}

void estimator_start(struct estimator *estimator)
{
	if (suffers_from_stolen_time(estimator))
		estimator->times_at_start = cpu_times_total();
	if (estimator->clock && !estimator->groups->awaits_exec)
		mode_clock_switch(estimator->clock, true);
	if (estimator->for_cpus)
		measure_cpus(estimator);
}

static void slice_on_cpus(const struct estimator *estimator, const struct estimate *estimate)
{
	const struct ids *const sites = &estimate->term->sites;
	const struct ids *const online = &estimator->groups->scope->online;

	for (size_t i = 0; i < sites->count; i++) {
		const int site = sites->items[i];
		struct measure measure = estimator->cpu_measures[ids_find(online, site)];

		for (size_t cpu = 0; estimate->domain_depth && cpu < online->count; cpu++)
			if (online->items[cpu] != site &&
			    estimator_covers(estimator, estimate, site, online->items[cpu]))
				measure_add(&measure, &estimator->cpu_measures[cpu]);
		estimate->splits[i].busy += measure.weights.user + measure.weights.kernel;
		split_add_slice(&estimate->splits[i],
				(double)readings_take_slice(estimate->term, site).count, &measure);
	}
}

static void slice_on_thread(const struct estimator *estimator, size_t index)
{
	const int thread = estimator->groups->threads.items[index];
	struct measure measure = { 0 };
	uint64_t ran = 0;

	if (cycles_are_open(&estimator->task_cycles)) {
		measure.weights = take_cycles(&estimator->task_cycles, thread);
		measure.evidence = measure.weights.user + measure.weights.kernel;
	}
	LIST_FOR_EACH(struct estimate, estimate, &estimator->estimates) {
		if (!is_open(estimate->term) || !estimate->term->on_tasks)
			continue;

		const struct opev_reading slice = readings_take_slice(estimate->term, thread);

		if (estimator->clock)
			measure = mode_clock_measure(estimator->clock, index, slice.enabled);
		split_add_slice(&estimate->splits[index], (double)slice.count, &measure);
		ran = slice.enabled;
	}
	if (estimator->clock)
		mode_clock_add_time(estimator->clock, index, ran);
}

void estimator_slice(const struct estimator *estimator)
{
	if (estimator->clock)
		mode_clock_next_slice(estimator->clock);
	for (size_t i = 0; estimator->for_tasks && i < estimator->groups->threads.count; i++)
		slice_on_thread(estimator, i);
	if (estimator->clock && estimator->groups->is_running)
		mode_clock_choose_pace(estimator->clock);
	if (estimator->for_cpus)
		measure_cpus(estimator);
	LIST_FOR_EACH(struct estimate, estimate, &estimator->estimates)
		if (is_open(estimate->term) && !estimate->term->on_tasks)
			slice_on_cpus(estimator, estimate);
}

void estimator_tick(const struct estimator *estimator)
{
	for (const struct open_group *group = estimator->groups->list; group; group = group->next) {
		bool is_needed = false;

		for (size_t i = 0; i < group->members.count; i++)
			is_needed |= group->members.items[i]->term->is_sliced;
		if (is_needed)
			group_read(group);
	}
	estimator_slice(estimator);
}

void estimator_next_interval(const struct estimator *estimator)
{
	LIST_FOR_EACH(struct estimate, estimate, &estimator->estimates)
		memset(estimate->splits, 0, estimate->term->sites.count * sizeof(struct split));
	if (estimator->clock)
		mode_clock_next_interval(estimator->clock, estimator->groups->is_running);
}

void estimator_apply(const struct estimator *estimator, const struct open_term *term,
		     const struct opev_term *planned, int site, struct term_value *value)
{
	const struct estimate *const estimate = estimator_find(estimator, term);
	struct split split = { 0 };

	for (size_t i = 0; i < term->sites.count; i++)
		if (site == ALL_SITES || site == term->sites.items[i])
			split_merge(&split, &estimate->splits[i]);
	value->parts = split_apply(&split, value->value);
	value->value = parts_select(&value->parts, opev_term_modes(planned));
	value->error = split_error(&split, value->parts.whole, value->value);
	value->model = estimate->model;
}

void estimator_stop(struct estimator *estimator)
{
	static const double missed_tolerated = 0.1, stolen_tolerated = 0.03;
	const struct meter_scope *const scope = estimator->groups->scope;
	char message[160];

	if (!estimator->clock)
		return;
	mode_clock_switch(estimator->clock, false);
	if (estimator->has_warned)
		return;

	const double missed = mode_clock_missed(estimator->clock);
	const double stolen =
		suffers_from_stolen_time(estimator)
			? cpu_times_stolen_share(estimator->times_at_start, cpu_times_total())
			: 0;

	if (missed > missed_tolerated) {
		snprintf(
			message, sizeof(message),
			"tasks ran so briefly that the sampling clock missed about %.0f%% of their "
			"time, and estimates may be off by that share of the whole",
			100 * missed);
		scope_warn(scope, message, "an estimate for whole CPUs has no such gaps");
	}
	if (stolen > stolen_tolerated) {
		snprintf(message, sizeof(message),
			 "a hypervisor stole about %.0f%% of the CPUs' working time, "
			 "and estimates may take that share of the whole for kernel mode",
			 100 * stolen);
		scope_warn(scope, message,
			   "with permission to count kernel mode, opev uses a model that does not");
	}
	estimator->has_warned = missed > missed_tolerated || stolen > stolen_tolerated;
}
