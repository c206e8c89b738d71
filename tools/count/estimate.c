/* SPDX-License-Identifier: MIT */
#include "tools/count/estimate.h"

#include "tools/count/readings.h"
#include "tools/session/kernel_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CYCLES_SPEC "{cycles:u,cycles:k}"
#define CPU_TIMES_FILE "/proc/stat"

enum { USER_EVENT, KERNEL_EVENT, CYCLES_EVENTS };

static const struct opev_term *cycles_term(const struct opev_plan *plan, size_t event)
{
	return opev_event_term(opev_plan_event(plan, event), 0);
}

/* Spins in user mode under one kind of core's pair of counters, and adds what they saw. */
static bool try_cycles(const struct opev_plan *plan, size_t kind, uint64_t counts[CYCLES_EVENTS])
{
	enum { SPINS = 100 * 1000 };
	int *const fds = counter_fds_new(CYCLES_EVENTS);
	bool works = true;

	for (size_t i = 0; works && i < CYCLES_EVENTS; i++) {
		const struct opev_term *const term = cycles_term(plan, i);
		const struct opev_counter *const counter = opev_term_counter(term, kind);
		struct counter_request request = { .cpu = -1, .leader = fds[0] };

		works = counter && !(opev_term_flags(term) & OPEV_TERM_SHARE) &&
			!(opev_counter_flags(counter) & OPEV_COUNTER_FOREIGN) &&
			opev_counter_attr(counter, &request.attr, sizeof(request.attr)) == 0;
		request.attr.disabled = i == 0;
		fds[i] = works ? counter_open(&request) : -1;
		works = fds[i] >= 0;
	}
	counter_fds_enable(fds, 1);
	for (volatile unsigned spin = 0; works && spin < SPINS; spin++)
		continue;
	for (size_t i = 0; works && i < CYCLES_EVENTS; i++) {
		uint64_t count = 0;

		works = read(fds[i], &count, sizeof(count)) > 0;
		counts[i] += count;
	}
	counter_fds_free(fds, CYCLES_EVENTS);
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

static struct source *add_cycles_source(struct estimator *estimator, size_t event,
					const struct ids *cpus)
{
	struct source *const source = source_new(
		estimator->sources, cycles_term(estimator->cycles_plan, event), cpus, NULL);

	source->braces = estimator->cycles_plan;
	source->sliced = true;
	return sources_add(estimator->sources, source);
}

static struct cycles_by_mode add_cycles(struct estimator *estimator, const struct ids *cpus)
{
	struct cycles_by_mode cycles;

	cycles.user = add_cycles_source(estimator, USER_EVENT, cpus);
	cycles.kernel = add_cycles_source(estimator, KERNEL_EVENT, cpus);
	return cycles;
}

static bool is_per_package(const struct source *source)
{
	return source->machine_wide || (opev_term_flags(source->term) & OPEV_TERM_PER_PACKAGE);
}

void estimator_plan(struct estimator *estimator, struct opev_ctx *ctx, struct sources *sources)
{
	const size_t cpus = sources->online.count;
	bool for_packages = false;

	*estimator = (struct estimator){ .sources = sources };
	for (const struct source *source = sources->first; source; source = source->next) {
		estimator->for_tasks |= source->apportioned && source->on_tasks;
		estimator->for_cpus |= source->apportioned && !source->on_tasks;
		for_packages |= source->apportioned && is_per_package(source);
	}
	if (estimator->for_cpus) {
		estimator->domains = cli_must(calloc(cpus, sizeof(*estimator->domains)));
		estimator->cpu_totals = cli_must(calloc(cpus, sizeof(struct by_mode)));
		estimator->cpu_measures = cli_must(calloc(cpus, sizeof(struct measure)));
		for (size_t i = 0; for_packages && i < cpus; i++)
			for (enum cpu_domain domain = 0; domain < DOMAIN_COUNT; domain++)
				estimator->domains[i][domain] =
					cpus_domain(ctx, sources->online.items[i], domain);
	}
	if (!estimator_is_needed(estimator) || !opev_ctx_has_core_pmu(ctx) ||
	    opev_resolve(ctx, CYCLES_SPEC, &estimator->cycles_plan) < 0 ||
	    !cycles_see_the_mode(estimator->cycles_plan))
		return;
	if (estimator->for_tasks)
		estimator->task_cycles = add_cycles(estimator, &sources->cpus);
	if (estimator->for_cpus)
		estimator->cpu_cycles =
			add_cycles(estimator, for_packages ? &sources->online : &sources->cpus);
}

bool estimator_is_needed(const struct estimator *estimator)
{
	return estimator->for_tasks || estimator->for_cpus;
}

static bool cycles_are_open(const struct cycles_by_mode *cycles)
{
	return cycles->user && !cycles->user->refusal.cause && !cycles->kernel->refusal.cause;
}

static const char *choose_task_model(struct estimator *estimator, struct refusal *refusal)
{
	if (cycles_are_open(&estimator->task_cycles))
		return "cycles-by-mode";
	if (!estimator->sampler)
		estimator->sampler = sampler_open(estimator->sources, &estimator->threads, refusal);
	if (!estimator->sampler)
		return NULL;
	return sampler_sees_kernel(estimator->sampler) ? "clock-sampling" : "user-clock-sampling";
}

static const char *choose_cpu_model(const struct estimator *estimator, struct refusal *refusal)
{
	if (access(CPU_TIMES_FILE, R_OK) < 0)
		*refusal = (struct refusal){
			.cause = cli_format("its estimate needs " CPU_TIMES_FILE),
			.remedy = cli_format("mount /proc"),
		};
	return cycles_are_open(&estimator->cpu_cycles) ? "cpu-time-and-cycles" : "cpu-time";
}

/* `left` and `right` are positions among the online CPUs. */
static bool share_domain(const struct estimator *estimator, size_t left, size_t right, size_t depth)
{
	return memcmp(estimator->domains[left], estimator->domains[right], depth * sizeof(int)) ==
	       0;
}

static bool has_domain_for_each(const struct estimator *estimator, const struct ids *cpus,
				size_t depth)
{
	const struct ids *const online = &estimator->sources->online;

	for (size_t i = 0; i < cpus->count; i++)
		for (size_t j = 0; j < i; j++)
			if (share_domain(estimator, (size_t)ids_find(online, cpus->items[i]),
					 (size_t)ids_find(online, cpus->items[j]), depth))
				return false;
	return true;
}

/* A cpumask names one CPU of each package or, for some PMUs, of each die or core. */
static size_t choose_domain_depth(const struct estimator *estimator, const struct source *source)
{
	for (size_t depth = 1; is_per_package(source) && depth <= DOMAIN_COUNT; depth++)
		if (has_domain_for_each(estimator, &source->meters[0].cpus, depth))
			return depth;
	return 0;
}

void estimator_open(struct estimator *estimator, const struct ids *threads)
{
	sampler_close(estimator->sampler);
	estimator->sampler = NULL;
	ids_free(&estimator->threads);
	ids_add_all(&estimator->threads, threads);
	for (struct source *source = estimator->sources->first; source; source = source->next) {
		if (!source->apportioned || source->refusal.cause)
			continue;
		free(source->splits);
		source->splits = cli_must(calloc(source->places.count + 1, sizeof(struct split)));
		source->domain_depth = choose_domain_depth(estimator, source);
		source->model = source->on_tasks ? choose_task_model(estimator, &source->refusal)
						 : choose_cpu_model(estimator, &source->refusal);
	}
}

static struct by_mode take_cycles(const struct cycles_by_mode *cycles, int place)
{
	return (struct by_mode){
		.user = (double)readings_take_slice(cycles->user, place).count,
		.kernel = (double)readings_take_slice(cycles->kernel, place).count,
	};
}

static void measure_cpus(struct estimator *estimator)
{
	const struct ids *const cpus = &estimator->sources->online;
	char *const stat = kernel_file_text(CPU_TIMES_FILE);

	cpu_times_measure(stat ? stat : "", cpus, estimator->cpu_totals, estimator->cpu_measures);
	free(stat);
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
	char *const stat = kernel_file_text(CPU_TIMES_FILE);
	const struct cpu_demand demand = cpu_times_demand(stat ? stat : "");

	free(stat);
	return demand;
}

void estimator_start(struct estimator *estimator)
{
	if (suffers_from_stolen_time(estimator))
		estimator->demand_at_start = read_demand();
	if (estimator->sampler && !estimator->sources->at_exec)
		sampler_enable(estimator->sampler);
	if (estimator->for_cpus)
		measure_cpus(estimator);
}

static void slice_on_cpus(const struct estimator *estimator, struct source *source)
{
	const struct ids *const online = &estimator->sources->online;

	for (size_t i = 0; i < source->places.count; i++) {
		const int cpu = source->places.items[i];
		const size_t at = (size_t)ids_find(online, cpu);
		struct measure measure = estimator->cpu_measures[at];

		for (size_t other = 0; source->domain_depth && other < online->count; other++)
			if (other != at && share_domain(estimator, at, other, source->domain_depth))
				measure_add(&measure, &estimator->cpu_measures[other]);
		split_add_slice(&source->splits[i], (double)readings_take_slice(source, cpu).count,
				&measure);
	}
}

static bool is_running(const struct source *source)
{
	return source->apportioned && !source->refusal.cause;
}

static void slice_on_thread(struct estimator *estimator, size_t index)
{
	const int thread = estimator->threads.items[index];
	struct measure measure = { 0 };
	uint64_t ran = 0;

	if (cycles_are_open(&estimator->task_cycles)) {
		measure.weights = take_cycles(&estimator->task_cycles, thread);
		measure.evidence = measure.weights.user + measure.weights.kernel;
	}
	for (struct source *source = estimator->sources->first; source; source = source->next) {
		if (!is_running(source) || !source->on_tasks)
			continue;

		const struct opev_reading slice = readings_take_slice(source, thread);

		if (estimator->sampler)
			measure = sampler_measure(estimator->sampler, index, slice.enabled);
		split_add_slice(&source->splits[index], (double)slice.count, &measure);
		ran = slice.enabled;
	}
	if (estimator->sampler)
		sampler_add_time(estimator->sampler, index, ran);
}

void estimator_slice(struct estimator *estimator)
{
	if (estimator->sampler)
		sampler_next_slice(estimator->sampler);
	for (size_t i = 0; estimator->for_tasks && i < estimator->threads.count; i++)
		slice_on_thread(estimator, i);
	if (estimator->for_cpus)
		measure_cpus(estimator);
	for (struct source *source = estimator->sources->first; source; source = source->next)
		if (is_running(source) && !source->on_tasks)
			slice_on_cpus(estimator, source);
}

static void warn_of_brief_tasks(const struct sampler *sampler)
{
	static const double tolerated = 0.1;
	const double missed = sampler_missed(sampler);

	if (missed > tolerated) {
		cli_warning(
			"tasks ran so briefly that the sampling clock missed about %.0f%% of their "
			"time, and estimates may be off by that share of the whole",
			100 * missed);
		cli_hint("an estimate for whole CPUs, with -s, has no such gaps");
	}
}

static void warn_of_stolen_time(struct cpu_demand at_start)
{
	static const double tolerated = 0.03;
	const double stolen = cpu_times_stolen_share(at_start, read_demand());

	if (stolen > tolerated) {
		cli_warning("a hypervisor stole about %.0f%% of the CPUs' working time, "
			    "and estimates may take that share of the whole for kernel mode",
			    100 * stolen);
		cli_hint("with permission to count kernel mode, opev uses a model that does not");
	}
}

void estimator_warn(const struct estimator *estimator)
{
	if (estimator->sampler)
		warn_of_brief_tasks(estimator->sampler);
	if (suffers_from_stolen_time(estimator))
		warn_of_stolen_time(estimator->demand_at_start);
}

void estimator_free(struct estimator *estimator)
{
	sampler_close(estimator->sampler);
	if (estimator->cycles_plan)
		opev_plan_free(estimator->cycles_plan);
	ids_free(&estimator->threads);
	free(estimator->domains);
	free(estimator->cpu_totals);
	free(estimator->cpu_measures);
}
