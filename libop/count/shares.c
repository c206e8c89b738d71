/* SPDX-License-Identifier: MIT */
#include "count/shares.h"

#include "count/estimate.h"
#include "count/event.h"
#include "count/readings.h"
#include "count/scaling.h"
#include "count/term.h"
#include "support/clock.h"
#include "support/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* The kernel divides a cgroup's time between the modes by its timer ticks. */
enum { LEAST_MICROSECONDS_FOR_MODES = 50 * 1000 };

const struct opev_cgroup remainder_idle = { .name = "(idle)", .is_remainder = true };
const struct opev_cgroup remainder_other = { .name = "(other)", .is_remainder = true };

/* What tells how much a part used. */
struct usage {
	struct open_term *clock;	    /* NULL with cycles, or if no package is shared */
	struct cycles_by_mode cycles;	    /* if the whole has them */
	struct by_mode times, times_before; /* from cpu.stat, without cycles */
	bool has_times;
};

static const struct opev_meter *whole_of(const struct opev_meter *meter)
{
	return meter->whole ? meter->whole : meter;
}

static bool any_apportioned(const struct opev_meter *meter)
{
	for (const struct open_term *term = meter->terms; term; term = term->next)
		if (term->apportioned && !term->refusal.cause)
			return true;
	return false;
}

static struct open_term *add_term(struct opev_meter *meter, const struct opev_term *planned,
				  const struct opev_plan *braces)
{
	struct open_term *const term = term_new(meter, planned, &meter->cpus);

	term->braces = braces;
	return term_share(meter, term);
}

static void plan_whole(struct opev_meter *whole)
{
	LIST_ADD(&whole->arena, &whole->own_plans, (struct opev_plan *){ NULL });

	struct opev_plan **const plan = &whole->own_plans.items[whole->own_plans.count - 1];

	if (opev_resolve(whole->ctx, "software/config=0/", plan) < 0)
		longjmp(whole->out_of_memory, 1);
	whole->clock = add_term(whole, opev_event_term(opev_plan_event(*plan, 0), 0), NULL);
	for (struct open_term *term = whole->terms; term; term = term->next)
		term->claims = NEW(whole, struct claim, whole->online.count);
}

static void plan_part(struct opev_meter *part)
{
	const struct cycles_by_mode *const cycles = estimator_cpu_cycles(part->whole);
	const bool shares_a_package = any_apportioned(part->whole);

	if (!shares_a_package && !any_apportioned(part))
		return;
	part->usage = NEW(part, struct usage, 1);
	if (cycles) {
		part->usage->cycles.user =
			add_term(part, cycles->user->planned, cycles->user->braces);
		part->usage->cycles.kernel =
			add_term(part, cycles->kernel->planned, cycles->user->braces);
	} else if (shares_a_package) {
		part->usage->clock = add_term(part, part->whole->clock->planned, NULL);
	}
}

void shares_plan(struct opev_meter *meter)
{
	if (meter->whole)
		plan_part(meter);
	else if (meter_has_cgroups(meter) && !meter_has(meter, OPEV_METER_SAMPLES))
		plan_whole(meter);
}

static bool find_time(const char *stat, const char *label, double *time)
{
	const char *const line = strstr(stat, label);

	if (line)
		*time = (double)strtoull(line + strlen(label), NULL, 10);
	return line;
}

void shares_read(const struct opev_meter *part)
{
	struct usage *const usage = part->usage;
	struct arena arena = { 0 };

	if (!usage || usage->cycles.user)
		return;

	const char *const stat =
		part->cgroup->view.is_removed
			? NULL
			: file_read_value(&arena, "%s/cpu.stat", part->cgroup->folder);

	usage->has_times = stat && find_time(stat, "\nuser_usec ", &usage->times.user) &&
			   find_time(stat, "\nsystem_usec ", &usage->times.kernel);
	arena_release(&arena);
}

void shares_next_interval(const struct opev_meter *part)
{
	if (part->usage)
		part->usage->times_before = part->usage->times;
}

/* Over the CPUs that one site of a package's term covers; with no such term, over all. */
static double sum_over(const struct opev_meter *meter, const struct open_term *measure,
		       const struct open_term *package, int site, struct claim *claim)
{
	double sum = 0;

	if (measure->refusal.cause)
		claim->unknown = measure->refusal.cause;
	for (size_t i = 0; !claim->unknown && i < measure->sites.count; i++) {
		const int cpu = measure->sites.items[i];

		if (package && !estimator_covers(whole_of(meter), package, site, cpu))
			continue;

		const struct opev_value value = readings_value(measure, measure->planned, cpu);

		if (value.status == OPEV_NOT_COUNTED)
			claim->unknown = value.reason;
		sum += value.real;
	}
	return sum;
}

static struct claim claim_of_cycles(const struct opev_meter *meter,
				    const struct cycles_by_mode *cycles,
				    const struct open_term *package, int site)
{
	struct claim claim = { 0 };

	claim.kernel = sum_over(meter, cycles->kernel, package, site, &claim);
	claim.all = claim.kernel + sum_over(meter, cycles->user, package, site, &claim);
	return claim;
}

/* With no package, only the proportion of the modes means anything. */
static struct claim claim_of(const struct opev_meter *part, const struct open_term *package,
			     int site)
{
	const struct usage *const usage = part->usage;
	const double user = usage->times.user - usage->times_before.user;
	const double kernel = usage->times.kernel - usage->times_before.kernel;
	struct claim claim = { .all = 1 };

	if (usage->cycles.user)
		return claim_of_cycles(part, &usage->cycles, package, site);
	if (package)
		claim.all = sum_over(part, usage->clock, package, site, &claim);
	if (usage->has_times && user + kernel > 0)
		claim.kernel = claim.all * kernel / (user + kernel);
	if (!usage->has_times)
		claim.modes_unknown =
			"the cgroup has no cpu.stat to tell its modes: it was removed, "
			"or is of cgroup v1";
	else if (user + kernel < LEAST_MICROSECONDS_FOR_MODES)
		claim.modes_unknown =
			"the cgroup ran too briefly for an estimate of its modes; use a "
			"longer interval";
	return claim;
}

static bool is_shared_package(const struct open_term *term)
{
	return term_is_per_package(term) && !term_has(term, OPEV_TERM_SNAPSHOT);
}

/* A cgroup inside another of the meter's is in that one's claim already. */
static struct claim claim_of_all(const struct opev_meter *whole, const struct open_term *package,
				 int site)
{
	struct claim sum = { 0 };

	for (size_t i = 0; i < whole->parts.count; i++) {
		if (whole->parts.items[i]->cgroup->enclosures)
			continue;

		const struct claim claim = claim_of(whole->parts.items[i], package, site);

		sum.all += claim.all;
		sum.kernel += claim.kernel;
		if (claim.unknown)
			sum.unknown = claim.unknown;
		if (!whole->parts.items[i]->usage->has_times && claim.all > 0)
			sum.modes_unknown = claim.modes_unknown;
	}
	return sum;
}

void shares_update(const struct opev_meter *whole)
{
	for (const struct open_term *term = whole->terms; whole->clock && term; term = term->next)
		for (size_t i = 0;
		     term->apportioned && !term->refusal.cause && i < term->sites.count; i++)
			term->claims[i] = claim_of_all(whole, term, term->sites.items[i]);
}

bool shares_apply_to(const struct open_term *term, const struct opev_term *planned)
{
	return is_share(planned) || is_shared_package(term);
}

/* All that was used at the site with that index, by the measure of the claims. */
static double all_use(const struct opev_meter *whole, const struct open_term *package, size_t index)
{
	const struct cycles_by_mode *const cycles = estimator_cpu_cycles(whole);
	const double use =
		cycles ? claim_of_cycles(whole, cycles, package, package->sites.items[index]).all
		       : package->splits[index].busy * NS_PER_SECOND / (double)sysconf(_SC_CLK_TCK);

	/* The two are measured apart, so the claims may come to a little more. */
	return MAX(use, package->claims[index].all);
}

/* What a cgroup or a remainder gets at the site with that index, in the term's unit. */
static struct claim share_at(const struct opev_meter *meter, const struct opev_cgroup *cgroup,
			     const struct open_term *package, const struct opev_term *planned,
			     size_t index)
{
	const int site = package->sites.items[index];
	const struct opev_parts parts =
		split_apply(&package->splits[index], readings_value(package, planned, site));

	if (parts.idle.status == OPEV_NOT_COUNTED)
		return (struct claim){ .unknown = parts.idle.reason };
	if (cgroup == &remainder_idle)
		return (struct claim){ .all = parts.idle.real };

	const double busy = parts.user.real + parts.kernel.real;
	const double use = all_use(whole_of(meter), package, index);
	struct claim claim = meter->whole ? claim_of(meter, package, site) : package->claims[index];

	claim.all *= use > 0 ? busy / use : 0;
	claim.kernel *= use > 0 ? busy / use : 0;
	if (cgroup == &remainder_other) {
		claim.all = MAX(busy - claim.all, 0);
		claim.kernel = MIN(MAX(parts.kernel.real - claim.kernel, 0), claim.all);
	}
	return claim;
}

static struct opev_value estimate(double real, double running, const char *unknown)
{
	return unknown ? not_counted(unknown)
		       : (struct opev_value){ OPEV_ESTIMATED, .real = real, .running = running };
}

struct opev_parts shares_parts(const struct opev_meter *meter, const struct opev_cgroup *cgroup,
			       const struct open_term *term, const struct opev_term *planned)
{
	struct opev_value whole = readings_value(term, planned, ALL_SITES);
	struct claim sum = { 0 };

	if (whole.status == OPEV_NOT_COUNTED) {
		sum.unknown = whole.reason;
	} else if (is_shared_package(term)) {
		for (size_t i = 0; !sum.unknown && i < term->sites.count; i++) {
			const struct claim share = share_at(meter, cgroup, term, planned, i);

			sum.all += share.all;
			sum.kernel += share.kernel;
			sum.unknown = share.unknown;
			sum.modes_unknown =
				share.modes_unknown ? share.modes_unknown : sum.modes_unknown;
		}
		whole = estimate(sum.all, whole.running, sum.unknown);
	} else {
		sum = claim_of(meter, NULL, 0);
		sum.kernel = sum.all > 0 ? whole.real * sum.kernel / sum.all : 0;
	}

	const double idle = cgroup == &remainder_idle ? whole.real : 0;
	const char *const unknown = sum.unknown	     ? sum.unknown
				    : whole.real > 0 ? sum.modes_unknown
						     : NULL;

	return (struct opev_parts){
		.whole = whole,
		.user = estimate(MAX(whole.real - idle - sum.kernel, 0), whole.running, unknown),
		.kernel = estimate(sum.kernel, whole.running, unknown),
		.idle = estimate(idle, whole.running, unknown),
	};
}

const char *shares_model(const struct opev_meter *meter)
{
	return estimator_cpu_cycles(whole_of(meter)) ? "cgroup-cycles" : "cgroup-cpu-time";
}
