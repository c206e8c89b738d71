/* SPDX-License-Identifier: MIT */
#include "count/estimate.h"

#include "count/cpu_times.h"
#include "count/cpus.h"
#include "count/readings.h"
#include "count/refusal.h"
#include "count/sampler.h"
#include "count/term.h"
#include "support/file.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define CYCLES_SPEC "{cycles:u,cycles:k}"
#define CPU_TIMES_FILE "/proc/stat"

enum { USER_EVENT, KERNEL_EVENT, CYCLES_EVENTS };

struct estimator {
	bool for_tasks, for_cpus, has_warned;
	struct cycles_by_mode task_cycles, cpu_cycles;
	struct sampler *sampler;
	struct cpu_demand demand_at_start;
	/* For each online CPU. */
	int (*domains)[DOMAIN_COUNT];
	struct by_mode *cpu_totals;
	struct measure *cpu_measures;
};

static const struct opev_term *cycles_term(const struct opev_plan *plan, size_t event)
{
	return opev_event_term(opev_plan_event(plan, event), 0);
}

/* Spins in user mode under one kind of core's pair of counters, and adds what they saw. */
static bool try_cycles(const struct opev_plan *plan, size_t kind, uint64_t counts[CYCLES_EVENTS])
{
	enum { SPINS = 100 * 1000 };
	int fds[CYCLES_EVENTS] = { -1, -1 };
	bool works = true;

	for (size_t i = 0; works && i < CYCLES_EVENTS; i++) {
		const struct opev_term *const term = cycles_term(plan, i);
		const struct opev_counter *const counter = opev_term_counter(term, kind);
		struct request request = { .cpu = -1, .leader = fds[0] };

		works = counter && !(opev_term_flags(term) & OPEV_TERM_SHARE) &&
			!(opev_counter_flags(counter) & OPEV_COUNTER_FOREIGN) &&
			opev_counter_attr(counter, &request.attr, sizeof(request.attr)) == 0;
		request.attr.disabled = i == 0;
		fds[i] = works ? request_open(&request) : -1;
		works = fds[i] >= 0;
	}
	works = works && ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0) == 0;
	for (volatile unsigned spin = 0; works && spin < SPINS; spin++)
		continue;
	for (size_t i = 0; works && i < CYCLES_EVENTS; i++) {
		uint64_t count = 0;

		works = read(fds[i], &count, sizeof(count)) > 0;
		counts[i] += count;
	}
	for (size_t i = 0; i < CYCLES_EVENTS && fds[i] >= 0; i++)
		close(fds[i]);
	return works;
}

/* It takes permission, a PMU that filters each counter, and no emulator that ignores filters. */
static bool cycles_see_the_mode(const struct opev_plan *plan)
{
	uint64_t counts[CYCLES_EVENTS] = { 0 };

	for (size_t kind = 0; opev_term_counter(cycles_term(plan, USER_EVENT), kind); kind++)
		if (!try_cycles(plan, kind, counts))
			return false;
	return counts[USER_EVENT] > 2 * counts[KERNEL_EVENT];
}

static struct cycles_by_mode add_cycles(struct opev_meter *meter, const struct opev_plan *plan,
					const struct ids *cpus)
{
	struct open_term *terms[CYCLES_EVENTS];

	for (size_t i = 0; i < CYCLES_EVENTS; i++) {
		terms[i] = term_new(meter, cycles_term(plan, i), cpus);
		terms[i]->braces = plan;
		terms[i]->sliced = true;
		term_add(meter, terms[i]);
	}
	return (struct cycles_by_mode){ terms[USER_EVENT], terms[KERNEL_EVENT] };
}

static void plan_cycles(struct opev_meter *meter, bool for_packages)
{
	struct estimator *const estimator = meter->estimator;

	LIST_ADD(&meter->arena, &meter->own_plans, (struct opev_plan *){ NULL });

	struct opev_plan **const plan = &meter->own_plans.items[meter->own_plans.count - 1];

	if (opev_resolve(meter->ctx, CYCLES_SPEC, plan) < 0 || !cycles_see_the_mode(*plan))
		return;
	if (estimator->for_tasks)
		estimator->task_cycles = add_cycles(meter, *plan, &meter->cpus);
	if (estimator->for_cpus)
		estimator->cpu_cycles =
			add_cycles(meter, *plan, for_packages ? &meter->online : &meter->cpus);
}

void estimator_plan(struct opev_meter *meter)
{
	const size_t cpus = meter->online.count;
	struct estimator estimator = { 0 };
	bool for_packages = false;

	for (const struct open_term *term = meter->terms; term; term = term->next) {
		estimator.for_tasks |= term->apportioned && term->on_tasks;
		estimator.for_cpus |= term->apportioned && !term->on_tasks;
		for_packages |= term->apportioned && term_is_per_package(term);
	}
	if (!estimator.for_tasks && !estimator.for_cpus)
		return;
	estimator.domains = arena_alloc(&meter->arena, cpus * sizeof(*estimator.domains));
	estimator.cpu_totals = NEW(meter, struct by_mode, cpus);
	estimator.cpu_measures = NEW(meter, struct measure, cpus);
	for (size_t i = 0; for_packages && i < cpus; i++)
		for (enum cpu_domain domain = 0; domain < DOMAIN_COUNT; domain++)
			estimator.domains[i][domain] =
				cpus_domain(meter, meter->online.items[i], domain);
	meter->estimator = arena_copy(&meter->arena, &estimator, sizeof(estimator));
	if (opev_ctx_has_core_pmu(meter->ctx))
		plan_cycles(meter, for_packages);
}

static bool cycles_are_open(const struct cycles_by_mode *cycles)
{
	return cycles->user && !cycles->user->refusal.cause && !cycles->kernel->refusal.cause;
}

static const char *choose_task_model(struct opev_meter *meter, struct opev_refusal *refusal)
{
	struct estimator *const estimator = meter->estimator;

	if (cycles_are_open(&estimator->task_cycles))
		return "cycles-by-mode";
	if (!estimator->sampler)
		estimator->sampler = sampler_open(meter, refusal);
	if (!estimator->sampler)
		return NULL;
	return sampler_sees_kernel(estimator->sampler) ? "clock-sampling" : "user-clock-sampling";
}

static const char *choose_cpu_model(const struct estimator *estimator, struct opev_refusal *refusal)
{
	if (access(CPU_TIMES_FILE, R_OK) < 0)
		*refusal = REFUSAL(OTHER, "its estimate needs " CPU_TIMES_FILE, "mount /proc");
	return cycles_are_open(&estimator->cpu_cycles) ? "cpu-time-and-cycles" : "cpu-time";
}

/* `left` and `right` are positions among the online CPUs. */
static bool share_domain(const struct estimator *estimator, size_t left, size_t right, size_t depth)
{
	return memcmp(estimator->domains[left], estimator->domains[right], depth * sizeof(int)) ==
	       0;
}

bool estimator_covers(const struct opev_meter *meter, const struct open_term *term, int site,
		      int cpu)
{
	return term->domain_depth
		       ? share_domain(meter->estimator, (size_t)ids_find(&meter->online, site),
				      (size_t)ids_find(&meter->online, cpu), term->domain_depth)
		       : cpu == site;
}

const struct cycles_by_mode *estimator_cpu_cycles(const struct opev_meter *meter)
{
	return meter->estimator && cycles_are_open(&meter->estimator->cpu_cycles)
		       ? &meter->estimator->cpu_cycles
		       : NULL;
}

static bool has_domain_for_each(const struct opev_meter *meter, const struct ids *cpus,
				size_t depth)
{
	for (size_t i = 0; i < cpus->count; i++)
		for (size_t j = 0; j < i; j++)
			if (share_domain(meter->estimator,
					 (size_t)ids_find(&meter->online, cpus->items[i]),
					 (size_t)ids_find(&meter->online, cpus->items[j]), depth))
				return false;
	return true;
}

/* A cpumask names one CPU of each package or, for some PMUs, of each die or core. */
static size_t choose_domain_depth(const struct opev_meter *meter, const struct open_term *term)
{
	for (size_t depth = 1; term_is_per_package(term) && depth <= DOMAIN_COUNT; depth++)
		if (has_domain_for_each(meter, &term->counters[0].cpus, depth))
			return depth;
	return 0;
}

static bool is_apportioned(const struct open_term *term)
{
	return term->apportioned && !term->refusal.cause;
}

void estimator_open(struct opev_meter *meter)
{
	for (struct open_term *term = meter->terms; meter->estimator && term; term = term->next) {
		if (!is_apportioned(term))
			continue;
		term->splits = NEW(meter, struct split, term->sites.count);
		term->domain_depth = choose_domain_depth(meter, term);
		term->model = term->on_tasks ? choose_task_model(meter, &term->refusal)
					     : choose_cpu_model(meter->estimator, &term->refusal);
	}
}

void estimator_close(const struct opev_meter *meter)
{
	if (meter->estimator && meter->estimator->sampler) {
		sampler_close(meter->estimator->sampler);
		meter->estimator->sampler = NULL;
	}
}

static struct by_mode take_cycles(const struct cycles_by_mode *cycles, int site)
{
	return (struct by_mode){
		.user = (double)readings_take_slice(cycles->user, site).count,
		.kernel = (double)readings_take_slice(cycles->kernel, site).count,
	};
}

static const char *read_cpu_times(struct arena *arena)
{
	const char *const text = file_read_text(arena, CPU_TIMES_FILE);

	return text ? text : "";
}

static void measure_cpus(const struct estimator *estimator, const struct ids *cpus)
{
	struct arena arena = { 0 };

	cpu_times_measure(read_cpu_times(&arena), cpus, estimator->cpu_totals,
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
	return estimator->sampler && !sampler_sees_kernel(estimator->sampler);
}

static struct cpu_demand read_demand(void)
{
	struct arena arena = { 0 };
	const struct cpu_demand demand = cpu_times_demand(read_cpu_times(&arena));

	arena_release(&arena);
	return demand;
}

void estimator_start(const struct opev_meter *meter)
{
	struct estimator *const estimator = meter->estimator;

	if (!estimator)
		return;
	if (suffers_from_stolen_time(estimator))
		estimator->demand_at_start = read_demand();
	if (estimator->sampler && !meter->awaits_exec)
		sampler_switch(estimator->sampler, true);
	if (estimator->for_cpus)
		measure_cpus(estimator, &meter->online);
}

static void slice_on_cpus(const struct opev_meter *meter, const struct open_term *term)
{
	const struct estimator *const estimator = meter->estimator;

	for (size_t i = 0; i < term->sites.count; i++) {
		const int cpu = term->sites.items[i];
		const size_t at = (size_t)ids_find(&meter->online, cpu);
		struct measure measure = estimator->cpu_measures[at];

		for (size_t other = 0; term->domain_depth && other < meter->online.count; other++)
			if (other != at && share_domain(estimator, at, other, term->domain_depth))
				measure_add(&measure, &estimator->cpu_measures[other]);
		term->splits[i].busy += measure.weights.user + measure.weights.kernel;
		split_add_slice(&term->splits[i], (double)readings_take_slice(term, cpu).count,
				&measure);
	}
}

static void slice_on_thread(const struct opev_meter *meter, size_t index)
{
	const struct estimator *const estimator = meter->estimator;
	const int thread = meter->threads.items[index];
	struct measure measure = { 0 };
	uint64_t ran = 0;

	if (cycles_are_open(&estimator->task_cycles)) {
		measure.weights = take_cycles(&estimator->task_cycles, thread);
		measure.evidence = measure.weights.user + measure.weights.kernel;
	}
	for (const struct open_term *term = meter->terms; term; term = term->next) {
		if (!is_apportioned(term) || !term->on_tasks)
			continue;

		const struct opev_reading slice = readings_take_slice(term, thread);

		if (estimator->sampler)
			measure = sampler_measure(estimator->sampler, index, slice.enabled);
		split_add_slice(&term->splits[index], (double)slice.count, &measure);
		ran = slice.enabled;
	}
	if (estimator->sampler)
		sampler_add_time(estimator->sampler, index, ran);
}

void estimator_slice(const struct opev_meter *meter)
{
	const struct estimator *const estimator = meter->estimator;

	if (!estimator)
		return;
	if (estimator->sampler)
		sampler_next_slice(estimator->sampler);
	for (size_t i = 0; estimator->for_tasks && i < meter->threads.count; i++)
		slice_on_thread(meter, i);
	if (estimator->sampler && meter->is_running)
		sampler_choose_pace(estimator->sampler);
	if (estimator->for_cpus)
		measure_cpus(estimator, &meter->online);
	for (const struct open_term *term = meter->terms; term; term = term->next)
		if (is_apportioned(term) && !term->on_tasks)
			slice_on_cpus(meter, term);
}

void estimator_next_interval(const struct opev_meter *meter)
{
	if (meter->estimator && meter->estimator->sampler)
		sampler_next_interval(meter->estimator->sampler, meter->is_running);
}

void estimator_stop(const struct opev_meter *meter)
{
	static const double missed_tolerated = 0.1, stolen_tolerated = 0.03;
	struct estimator *const estimator = meter->estimator;
	char message[160];

	if (!estimator || !estimator->sampler)
		return;
	sampler_switch(estimator->sampler, false);
	if (estimator->has_warned)
		return;

	const double missed = sampler_missed(estimator->sampler);
	const double stolen =
		suffers_from_stolen_time(estimator)
			? cpu_times_stolen_share(estimator->demand_at_start, read_demand())
			: 0;

	if (missed > missed_tolerated) {
		snprintf(
			message, sizeof(message),
			"tasks ran so briefly that the sampling clock missed about %.0f%% of their "
			"time, and estimates may be off by that share of the whole",
			100 * missed);
		meter_warn(meter, message, "an estimate for whole CPUs has no such gaps");
	}
	if (stolen > stolen_tolerated) {
		snprintf(message, sizeof(message),
			 "a hypervisor stole about %.0f%% of the CPUs' working time, "
			 "and estimates may take that share of the whole for kernel mode",
			 100 * stolen);
		meter_warn(meter, message,
			   "with permission to count kernel mode, opev uses a model that does not");
	}
	estimator->has_warned = missed > missed_tolerated || stolen > stolen_tolerated;
}
