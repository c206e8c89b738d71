/* SPDX-License-Identifier: MIT */
#include "estimate/shares.h"

#include "support/clock.h"
#include "support/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* The kernel divides a cgroup's time between the modes by its timer ticks. */
enum { LEAST_MICROSECONDS_FOR_MODES = 50 * 1000 };

const struct opev_cgroup remainder_idle = { .name = "(idle)", .is_remainder = true };
const struct opev_cgroup remainder_other = { .name = "(other)", .is_remainder = true };

static const struct open_term *add_term(const struct usage *usage, struct open_groups *groups,
					const struct opev_term *planned, const void *braces)
{
	struct open_term *const term = term_new(groups, planned, &groups->scope->cpus);

	if (!term)
		return NULL;
	term->cgroup = &usage->cgroup->fd;
	term->braces = braces;
	return term_share(groups, term);
}

/* The idle task is in it. In cgroup v2 it alone has no type; in v1 it alone has a release agent. */
static bool is_root(int fd)
{
	return faccessat(fd, "release_agent", F_OK, 0) == 0 ||
	       (faccessat(fd, "cgroup.controllers", F_OK, 0) == 0 &&
		faccessat(fd, "cgroup.type", F_OK, 0) < 0);
}

void usage_plan(struct usage *usage, const struct open_events *events,
		const struct opev_term *clock)
{
	const struct cycles_by_mode *const cycles = estimator_cpu_cycles(usage->estimator);
	bool shares_a_package = false, wants_modes = false;

	LIST_FOR_EACH(struct estimate, package, &usage->estimator->estimates)
		shares_a_package |= !package->term->refusal.cause;
	LIST_FOR_EACH(struct open_event, event, &events->list)
		for (size_t i = 0; i < event->count && event->terms[i]; i++)
			wants_modes |= is_share(opev_event_term(event->planned, i)) &&
				       !event->terms[i]->refusal.cause;
	if (!shares_a_package && !wants_modes)
		return;
	usage->is_root = is_root(usage->cgroup->fd);
	if (usage->is_root)
		return;

	char link[sizeof("/proc/self/fd/-2147483648")], folder[PATH_MAX];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", usage->cgroup->fd);

	const ssize_t length = readlink(link, folder, sizeof(folder));

	if (length > 0)
		usage->folder = arena_strndup(&events->groups->arena, folder, (size_t)length);
	if (cycles) {
		usage->user = add_term(usage, events->groups, cycles->user->planned, cycles);
		usage->kernel = add_term(usage, events->groups, cycles->kernel->planned, cycles);
	} else if (shares_a_package) {
		usage->clock = add_term(usage, events->groups, clock, NULL);
	}
}

void usage_read(struct usage *usage)
{
	if (usage->is_root) {
		const struct by_mode ticks =
			cpu_times_total(&usage->estimator->groups->scope->cpus);

		usage->times = (struct by_mode){ 0 };
		by_mode_add(&usage->times, &ticks, cpu_times_tick_seconds() * 1e6);
		usage->has_times = true;
		return;
	}

	struct arena arena = { 0 };
	const char *const stat = usage->folder && !usage->user && !usage->cgroup->view.is_removed
					 ? file_read_value(&arena, "%s/cpu.stat", usage->folder)
					 : NULL;
	const char *const user = stat ? strstr(stat, "\nuser_usec ") : NULL;
	const char *const kernel = stat ? strstr(stat, "\nsystem_usec ") : NULL;

	usage->has_times = user && kernel;
	if (usage->has_times)
		usage->times =
			(struct by_mode){ .user = (double)strtoull(strchr(user, ' '), NULL, 10),
					  .kernel =
						  (double)strtoull(strchr(kernel, ' '), NULL, 10) };
	arena_release(&arena);
}

bool usage_lies_in(const struct usage *inner, const struct usage *outer)
{
	const size_t length = inner->folder && outer->folder ? strlen(outer->folder) : 0;

	return length && strncmp(inner->folder, outer->folder, length) == 0 &&
	       inner->folder[length] == '/';
}

/* Over the CPUs that one site of a package's term covers; with no such term, over all. */
static double sum_over(const struct usage *usage, const struct open_term *measure,
		       const struct estimate *package, int site, struct portion *portion)
{
	double sum = 0;

	if (measure->refusal.cause)
		portion->unknown = measure->refusal.cause;
	for (size_t i = 0; !portion->unknown && i < measure->sites.count; i++) {
		const int cpu = measure->sites.items[i];

		if (package && !estimator_covers(usage->estimator, package, site, cpu))
			continue;

		const struct opev_value value = readings_value(measure, measure->planned, cpu);

		if (value.status == OPEV_NOT_COUNTED)
			portion->unknown = value.reason;
		sum += value.real;
	}
	return sum;
}

/* With no package, only the proportion of the modes means anything. */
static struct portion used_by(const struct usage *usage, const struct estimate *package, int site)
{
	const double user = usage->times.user - usage->times_before.user;
	const double kernel = usage->times.kernel - usage->times_before.kernel;
	const double idle = usage->times.idle - usage->times_before.idle,
		     all = user + kernel + idle;
	struct portion portion = { .all = 1 };

	if (usage->user) {
		portion.kernel = sum_over(usage, usage->kernel, package, site, &portion);
		portion.all =
			portion.kernel + sum_over(usage, usage->user, package, site, &portion);
		return portion;
	}
	if (package)
		portion.all = sum_over(usage, usage->clock, package, site, &portion);
	if (usage->has_times && all > 0) {
		portion.kernel = portion.all * kernel / all;
		portion.idle = portion.all * idle / all;
	}
	if (!usage->has_times)
		portion.modes_unknown =
			"the cgroup has no cpu.stat to tell its modes: it was removed, "
			"or is of cgroup v1";
	else if (all < LEAST_MICROSECONDS_FOR_MODES)
		portion.modes_unknown =
			"the cgroup ran too briefly for an estimate of its modes; use a "
			"longer interval";
	return portion;
}

void shares_clear(const struct estimator *estimator)
{
	for (size_t i = 0; i < estimator->estimates.count; i++) {
		struct estimate *const package = &estimator->estimates.items[i];

		memset(package->used, 0, package->term->sites.count * sizeof(*package->used));
		package->has_root = false;
	}
}

void shares_add(const struct usage *usage)
{
	for (size_t at = 0; at < usage->estimator->estimates.count; at++) {
		struct estimate *const package = &usage->estimator->estimates.items[at];
		const struct open_term *const term = package->term;

		package->has_root |= usage->is_root;
		for (size_t i = 0; !usage->is_root && !term->refusal.cause && i < term->sites.count;
		     i++) {
			const struct portion used = used_by(usage, package, term->sites.items[i]);
			struct portion *const sum = &package->used[i];

			sum->all += used.all;
			sum->kernel += used.kernel;
			if (used.unknown)
				sum->unknown = used.unknown;
			if (!usage->has_times && used.all > 0)
				sum->modes_unknown = used.modes_unknown;
		}
	}
}

/* What everything used at the site with that index, in the unit of the cgroups' usage. */
static struct portion used_by_machine(const struct estimator *estimator,
				      const struct estimate *package, size_t index)
{
	const struct cycles_by_mode *const cycles = estimator_cpu_cycles(estimator);
	const struct by_mode *const ticks = &package->splits[index].times;
	const double tick_ns = cpu_times_tick_seconds() * NS_PER_SECOND;

	if (cycles)
		return used_by(&(struct usage){ estimator, .user = cycles->user,
						.kernel = cycles->kernel },
			       package, package->term->sites.items[index]);
	return (struct portion){ .all = (ticks->user + ticks->kernel) * tick_ns,
				 .kernel = ticks->kernel * tick_ns };
}

static double cost_of(struct portion used, double kernel_cost)
{
	return used.all + (kernel_cost - 1) * used.kernel;
}

/* What a cgroup or a remainder gets at the site with that index, in the term's unit. */
static struct portion share_at(const struct usage *usage, const struct opev_cgroup *cgroup,
			       const struct estimate *package, const struct opev_term *planned,
			       size_t index, enum guess guess)
{
	const int site = package->term->sites.items[index];
	const struct split split = estimate_split(package, index, guess);
	const struct opev_parts parts =
		split_apply(&split, readings_value(package->term, planned, site));
	const double busy = parts.user.real + parts.kernel.real;

	if (parts.idle.status == OPEV_NOT_COUNTED)
		return (struct portion){ .unknown = parts.idle.reason };
	if (cgroup == &remainder_idle)
		return (struct portion){ .all = parts.idle.real, .idle = parts.idle.real };
	if (usage->is_root)
		return (struct portion){ .all = busy, .kernel = parts.kernel.real };
	if (cgroup == &remainder_other && package->has_root)
		return (struct portion){ 0 };

	const double kernel_cost =
		package->energies ? energy_kernel_cost(&package->energies[index], guess) : 1;
	/* The two are measured apart, so the cgroups may come to a little more. */
	const double cost =
		MAX(cost_of(used_by_machine(usage->estimator, package, index), kernel_cost),
		    cost_of(package->used[index], kernel_cost));
	const double price = cost > 0 ? busy / cost : 0;
	struct portion portion =
		usage->cgroup ? used_by(usage, package, site) : package->used[index];

	portion.all = price * cost_of(portion, kernel_cost);
	portion.kernel *= price * kernel_cost;
	if (cgroup == &remainder_other) {
		portion.all = MAX(busy - portion.all, 0);
		portion.kernel = MIN(MAX(parts.kernel.real - portion.kernel, 0), portion.all);
	}
	return portion;
}

static struct opev_value estimated(double real, double running, const char *unknown)
{
	return unknown ? not_counted(unknown)
		       : (struct opev_value){ OPEV_ESTIMATED, .real = real, .running = running };
}

/* `whole` is the count of the package, or else the cgroup's own. */
static struct opev_parts share_out(const struct usage *usage, const struct opev_cgroup *cgroup,
				   const struct estimate *package, const struct opev_term *planned,
				   struct opev_value whole, enum guess guess)
{
	struct portion sum = { 0 };

	if (whole.status == OPEV_NOT_COUNTED) {
		sum.unknown = whole.reason;
	} else if (package) {
		for (size_t i = 0; !sum.unknown && i < package->term->sites.count; i++) {
			const struct portion share =
				share_at(usage, cgroup, package, planned, i, guess);

			sum.all += share.all;
			sum.kernel += share.kernel;
			sum.idle += share.idle;
			sum.unknown = share.unknown;
			sum.modes_unknown =
				share.modes_unknown ? share.modes_unknown : sum.modes_unknown;
		}
		whole = estimated(sum.all, whole.running, sum.unknown);
	} else {
		sum = used_by(usage, NULL, 0);
		sum.kernel *= sum.all > 0 ? whole.real / sum.all : 0;
		sum.idle *= sum.all > 0 ? whole.real / sum.all : 0;
	}

	const char *const unknown = sum.unknown	     ? sum.unknown
				    : whole.real > 0 ? sum.modes_unknown
						     : NULL;

	return (struct opev_parts){
		.whole = whole,
		.user = estimated(MAX(whole.real - sum.idle - sum.kernel, 0), whole.running,
				  unknown),
		.kernel = estimated(sum.kernel, whole.running, unknown),
		.idle = estimated(sum.idle, whole.running, unknown),
	};
}

static struct opev_value wanted_part(struct opev_parts parts, const struct opev_term *planned)
{
	return is_share(planned) ? parts_select(&parts, opev_term_modes(planned)) : parts.whole;
}

void shares_apply(const void *owner, const struct event_result *result,
		  const struct open_term *term, const struct opev_term *planned,
		  struct term_value *value)
{
	const struct usage *const usage = owner;
	const struct opev_cgroup *const cgroup = result->view.cgroup;
	const struct estimate *const package = estimator_find(usage->estimator, term);
	const bool is_energy = package && package->energies;

	if (!package && !is_share(planned))
		return;
	for (enum guess guess = GUESS_BEST; is_energy && guess < GUESSES; guess++)
		value_widen(value, wanted_part(share_out(usage, cgroup, package, planned,
							 value->value, guess),
					       planned));
	value->parts = share_out(usage, cgroup, package, planned, value->value, GUESS_BEST);
	value->value = wanted_part(value->parts, planned);
	value->model = estimator_cpu_cycles(usage->estimator) ? "cgroup-cycles" : "cgroup-cpu-time";
	if (usage->is_root && !package)
		value->model = "cpu-time";
	/* One that did not run gets nothing, whatever the floor is. */
	if (is_energy && value->high > value->low)
		estimate_check_floor(package, ALL_SITES, value);
}
