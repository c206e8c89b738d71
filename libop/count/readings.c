/* SPDX-License-Identifier: MIT */
#include "count/groups.h"

#include <math.h>
#include <sys/param.h>

/* The first number that a uint64_t cannot hold. */
#define UINT64_END 0x1p64

static struct opev_value scale_reading(struct opev_reading reading)
{
	struct opev_value value = { .is_integer = true,
				    .integer = reading.count,
				    .real = (double)reading.count,
				    .running = 1 };

	if (reading.running >= reading.enabled)
		return value;
	if (reading.running == 0)
		return not_counted("the event never got a counter");

	const long double scaled = (long double)reading.count * (long double)reading.enabled /
					   (long double)reading.running +
				   0.5L;

	value.status = OPEV_SCALED;
	value.running = (double)reading.running / (double)reading.enabled;
	value.is_integer = scaled < UINT64_END;
	value.integer = value.is_integer ? (uint64_t)scaled : 0;
	value.real = value.is_integer ? (double)value.integer : (double)scaled;
	return value;
}

/* The kinds of core take turns at a task, so their running times add up to its one enabled time. */
static struct opev_reading join_cores(const struct opev_reading *readings, size_t count)
{
	/* The counters are started and read one after another, so their clocks differ a little. */
	enum { SKEW_PARTS = 1000 };
	struct opev_reading joined = { 0 };
	size_t opened = 0;

	for (size_t i = 0; i < count; i++) {
		joined.count += readings[i].count;
		joined.running += readings[i].running;
		if (readings[i].enabled)
			joined.enabled = opened++ ? MIN(joined.enabled, readings[i].enabled)
						  : readings[i].enabled;
	}
	if (opened > 1 && joined.running >= joined.enabled - joined.enabled / SKEW_PARTS)
		joined.enabled = joined.running;
	return joined;
}

/*
 * The sum of the counts, scaled for the time that they missed. If `joined`, the kinds of core share
 * one time enabled; otherwise each reading has its own.
 */
static struct opev_value value_of_readings(const struct opev_term *term,
					   const struct opev_reading *readings, bool joined)
{
	if (joined && (opev_counter_flags(opev_term_counter(term, 0)) & OPEV_COUNTER_CORE))
		return scale_reading(join_cores(readings, term->counters.count));

	struct opev_value sum = scale_reading(readings[0]);

	for (size_t i = 1; i < term->counters.count; i++)
		sum = opev_value_add(sum, scale_reading(readings[i]));
	return sum;
}

static struct opev_value value_in_unit(const struct opev_term *term, struct opev_value count)
{
	if (opev_term_scale(term) == 1 || count.status == OPEV_NOT_COUNTED)
		return count;
	count.real *= opev_term_scale(term);
	count.is_integer = false;
	count.integer = 0;
	return isfinite(count.real) ? count : not_counted("the scale puts the value out of range");
}

struct opev_value opev_term_value(const struct opev_term *term, const struct opev_reading *readings)
{
	struct opev_value value = value_of_readings(term, readings, true);

	if (is_share(term))
		return not_counted("the counter sees every mode, and only a meter can estimate the "
				   "share of one: see <opev-count.h>");
	if (!(opev_term_flags(term) & OPEV_TERM_SOME_CORES) || value.status == OPEV_EXACT)
		return value_in_unit(term, value);
	if (value.status == OPEV_NOT_COUNTED)
		return not_counted(
			"the event never got a counter, or the task never ran on its kind of core");
	/* With no stopwatch, time on another kind of core looks like time without a counter. */
	value = (struct opev_value){ OPEV_ESTIMATED, .is_integer = true, .running = value.running };
	for (size_t i = 0; opev_term_counter(term, i); i++)
		value.integer += readings[i].count;
	value.real = (double)value.integer;
	return value_in_unit(term, value);
}

static uint64_t growth(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

static void add_change(struct tally *sum, const struct tally *now, const struct tally *before)
{
	sum->reading.count += now->reading.count - before->reading.count;
	sum->reading.enabled += growth(now->reading.enabled, before->reading.enabled);
	sum->reading.running += growth(now->reading.running, before->reading.running);
	sum->due += growth(now->due, before->due);
	if (now->fault)
		sum->fault = now->fault;
}

static struct tally change_since_report(const struct open_counter *counter, int site)
{
	struct tally change = { 0 };
	const ssize_t first = site == ALL_SITES ? 0 : ids_find(&counter->sites, site);
	const ssize_t end = site == ALL_SITES ? (ssize_t)counter->sites.count : first + 1;

	for (ssize_t i = first; i >= 0 && i < end; i++)
		add_change(&change, &counter->history[i].now, &counter->history[i].reported);
	for (size_t i = 0; counter->misses_children && i < counter->sites.count; i++)
		if (counter->history[i].now.due > counter->history[i].now.reading.enabled)
			change.fault = "without tracefs, a probe cannot follow the threads and "
				       "processes that were started; run as root, or count their "
				       "cgroup or whole CPUs";
	return change;
}

static const char *why_it_never_ran(const struct open_counter *counter)
{
	if (counter->attr.pinned)
		return "it is pinned, and the PMU had no counter free for it; pin fewer events";
	if (counter->attr.exclusive)
		return "it is exclusive, and never had the PMU to itself; stop other counters "
		       "(on older kernels, the NMI watchdog too: sysctl kernel.nmi_watchdog=0)";
	if (counter->in_company)
		return "its group never had all its counters at once; make the group smaller, "
		       "or free a counter (sysctl kernel.nmi_watchdog=0)";
	return "it never had a turn on the PMU; count fewer events, or for longer";
}

static struct opev_reading by_stopwatch(const struct tally *change)
{
	/* A stopwatch and its counter are switched a moment apart, so they differ a little. */
	enum { SKEW_PARTS = 100 };
	struct opev_reading reading = change->reading;
	const bool missed = growth(change->due, reading.running) > change->due / SKEW_PARTS;

	reading.enabled = missed ? change->due : reading.running;
	return reading;
}

static struct opev_value value_at(const struct open_term *term, const struct opev_term *planned,
				  int site)
{
	const struct open_counter *stalled = &term->counters[0];
	bool has_stopwatch = false, task_ran = false, ran_here = false;

	for (size_t i = 0; i < term->count; i++) {
		const struct open_counter *const counter = &term->counters[i];
		const struct tally change = change_since_report(counter, site);

		if (change.fault)
			return not_counted(change.fault);
		if (is_level(term->planned) && change.reading.count == UINT64_MAX)
			return not_counted("the sensor has no valid reading");
		term->readings[i] = counter->has_stopwatch ? by_stopwatch(&change) : change.reading;
		has_stopwatch |= counter->has_stopwatch;
		task_ran |= change.reading.enabled > 0;
		ran_here |= term->readings[i].enabled > 0;
		if (term->readings[i].enabled && !term->readings[i].running)
			stalled = counter;
	}
	if (term->only_cpus && task_ran && !ran_here)
		return not_counted("the task ran only on kinds of core that lack this event; "
				   "choose its CPUs with taskset");

	/* With stopwatches, each kind of core is scaled by the time that the task spent on it. */
	const struct opev_value count = value_of_readings(planned, term->readings, !has_stopwatch);

	return count.status == OPEV_NOT_COUNTED ? not_counted(why_it_never_ran(stalled))
						: value_in_unit(planned, count);
}

struct opev_value readings_value(const struct open_term *term, const struct opev_term *planned,
				 int site)
{
	/* Threads are pooled before scaling, as the kernel pools children: a brief one may have
	 * had no turn. CPUs differ in load, so each is scaled by its own times. */
	if (site != ALL_SITES || term->on_tasks)
		return value_at(term, planned, site);
	if (is_level(term->planned) && term->sites.count > 1)
		return not_counted("the levels of several CPUs do not add up; choose one");

	struct opev_value sum = value_at(term, planned, term->sites.items[0]);

	for (size_t i = 1; i < term->sites.count; i++)
		sum = opev_value_add(sum, value_at(term, planned, term->sites.items[i]));
	return sum;
}

uint64_t readings_mean_enabled(const struct open_term *term, int site)
{
	uint64_t sum = 0, opened = 0;

	for (size_t i = 0; i < term->count; i++) {
		const struct open_counter *const counter = &term->counters[i];

		sum += change_since_report(counter, site).reading.enabled;
		opened += site == ALL_SITES ? counter->sites.count : ids_has(&counter->sites, site);
	}
	return opened ? sum / opened : 0;
}

struct opev_reading readings_take_slice(const struct open_term *term, int site)
{
	struct tally slice = { 0 };

	for (size_t i = 0; i < term->count; i++) {
		const ssize_t at = ids_find(&term->counters[i].sites, site);

		if (at < 0)
			continue;

		struct history *const history = &term->counters[i].history[at];

		/* The kinds of core share one time enabled. */
		slice.reading.enabled = 0;
		add_change(&slice, &history->now, &history->sliced);
		history->sliced = history->now;
	}
	return slice.reading;
}

void readings_mark_reported(const struct open_term *term)
{
	for (size_t i = 0; !is_level(term->planned) && i < term->count; i++) {
		struct open_counter *const counter = &term->counters[i];

		for (size_t site = 0; site < counter->sites.count; site++)
			counter->history[site].reported = counter->history[site].now;
	}
}
