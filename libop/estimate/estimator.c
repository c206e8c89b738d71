/* SPDX-License-Identifier: MIT */
#include "estimate/estimator.h"

#include "host/pmu.h"
#include "support/clock.h"

#include <time.h>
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

void estimator_start(struct estimator *estimator)
{
	/* The machine's account runs on while the meter does not. */
	if (estimator->clock) {
		const struct by_mode now = cpu_times_total(NULL);

		by_mode_add(&estimator->times_before, &now, 1);
		by_mode_add(&estimator->times_before, &estimator->times, -1);
		estimator->times = now;
	}
	if (estimator->clock && !estimator->groups->awaits_exec)
		mode_clock_switch(estimator->clock, true);
	if (estimator->for_cpus)
		measure_cpus(estimator);
}

static void slice_at_sites(const struct estimator *estimator, const struct estimate *estimate)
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

		const struct opev_reading counted = readings_take_slice(estimate->term, site);
		struct energy_slice slice = { (double)counted.count * estimate->joules_per_count,
					      .seconds = (double)counted.enabled / NS_PER_SECOND };

		by_mode_add(&estimate->splits[i].times, &measure.weights, 1);
		split_add_slice(&estimate->splits[i], (double)counted.count, &measure);
		by_mode_add(&slice.cpus, &measure.weights, cpu_times_tick_seconds());
		if (estimate->energies)
			energy_add(&estimate->energies[i], &slice);
	}
}

static void slice_on_cpus(const struct estimator *estimator)
{
	measure_cpus(estimator);
	LIST_FOR_EACH(struct estimate, estimate, &estimator->estimates)
		if (is_open(estimate->term) && !estimate->term->on_tasks)
			slice_at_sites(estimator, estimate);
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
		estimate->splits[index].ran += (double)slice.enabled / NS_PER_SECOND;
		ran = slice.enabled;
	}
	if (estimator->clock)
		mode_clock_add_time(estimator->clock, index, ran);
}

static void take_slice(const struct estimator *estimator)
{
	if (estimator->clock)
		mode_clock_next_slice(estimator->clock);
	for (size_t i = 0; estimator->for_tasks && i < estimator->groups->threads.count; i++)
		slice_on_thread(estimator, i);
	if (estimator->clock && estimator->groups->is_running)
		mode_clock_choose_pace(estimator->clock);
	if (estimator->for_cpus)
		slice_on_cpus(estimator);
}

void estimator_slice(struct estimator *estimator)
{
	take_slice(estimator);
	if (estimator->clock)
		estimator->times = cpu_times_total(NULL);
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
	take_slice(estimator);
}

void estimator_next_interval(struct estimator *estimator)
{
	LIST_FOR_EACH(struct estimate, estimate, &estimator->estimates) {
		for (size_t i = 0; i < estimate->term->sites.count; i++) {
			estimate->splits[i] = (struct split){ 0 };
			if (estimate->energies)
				energy_next_interval(&estimate->energies[i]);
		}
	}
	estimator->times_before = estimator->times;
	if (estimator->clock)
		mode_clock_next_interval(estimator->clock, estimator->groups->is_running);
}

void estimator_stop(struct estimator *estimator)
{
	if (estimator->clock)
		mode_clock_switch(estimator->clock, false);
}

/* It is an interval of its own, on the CPUs alone, which nobody is told of. */
void estimator_look_for_floor(struct estimator *estimator)
{
	struct open_groups *const groups = estimator->groups;
	struct timespec spell = { .tv_nsec = (long)(SPELL_SECONDS * NS_PER_SECOND) };
	bool has_energy = false;

	LIST_FOR_EACH(struct estimate, estimate, &estimator->estimates)
		has_energy |= estimate->energies && is_open(estimate->term);
	if (!has_energy)
		return;
	measure_cpus(estimator);
	for (const struct open_group *group = groups->list; group; group = group->next)
		if (!group_is_on_tasks(group))
			group_switch(group, true);
	groups->start_ns = groups->read_ns = (uint64_t)spell.tv_nsec;
	while (nanosleep(&spell, &spell) < 0 && errno == EINTR)
		continue;
	for (const struct open_group *group = groups->list; group; group = group->next) {
		if (!group_is_on_tasks(group)) {
			group_switch(group, false);
			group_read(group);
		}
	}
	slice_on_cpus(estimator);
	groups_next_interval(groups);
	estimator_next_interval(estimator);
}

/* By the kernel's own unit for the event, which no event file changes. 0 if it is not energy. */
static double joules_per_count(struct open_groups *groups, const struct open_term *term)
{
	const struct opev_counter *const counter = term->counters[0].planned;
	const struct alias *const alias =
		!term->on_tasks && counter->pmu && counter->native.name
			? find_alias(counter->ctx, counter->pmu, span_of(counter->native.name))
			: NULL;
	struct alias_details details;

	if (!alias || sysfs_read_alias(&counter->ctx->sysfs, alias, &groups->arena, &details,
				       &counter->ctx->fault) < 0)
		return 0;
	return details.unit && strcmp(details.unit, "Joules") == 0 ? counter->native.scale : 0;
}

void estimator_open(struct estimator *estimator)
{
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
		estimate->joules_per_count = joules_per_count(groups, term);
		if (estimate->joules_per_count > 0) {
			estimate->energies = NEW(groups, struct energy, term->sites.count);
			estimate->model = "power-above-idle";
		}
	}
}

void estimator_close(struct estimator *estimator)
{
	if (estimator->clock)
		mode_clock_close(estimator->clock);
	estimator->clock = NULL;
}
