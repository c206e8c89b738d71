/* SPDX-License-Identifier: MIT */
#include "count/readings.h"

#include "count/scaling.h"

#include <string.h>

/* A witness and its counter are switched a moment apart, so they differ by up to this part. */
enum { WITNESS_TOLERANCE = 100 };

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

	if (site == ALL_SITES) {
		for (size_t i = 0; i < counter->sites.count; i++)
			add_change(&change, &counter->history[i].now,
				   &counter->history[i].reported);
	} else if (ids_has(&counter->sites, site)) {
		const struct history *const history =
			&counter->history[ids_find(&counter->sites, site)];

		add_change(&change, &history->now, &history->reported);
	}
	for (size_t i = 0; counter->misses_children && i < counter->sites.count; i++)
		if (counter->history[i].now.due > counter->history[i].now.reading.enabled)
			change.fault = "a probe cannot follow the threads and processes that were "
				       "started; "
				       "count their cgroup (-G) or whole CPUs";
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

static struct opev_reading by_witness(const struct tally *change)
{
	struct opev_reading reading = change->reading;
	const bool missed = growth(change->due, reading.running) > change->due / WITNESS_TOLERANCE;

	reading.enabled = missed ? change->due : reading.running;
	return reading;
}

static struct opev_value value_at(const struct open_term *term, const struct opev_term *planned,
				  int site)
{
	const struct open_counter *stalled = &term->counters[0];
	bool witnessed = false, task_ran = false, ran_here = false;

	for (size_t i = 0; i < term->count; i++) {
		const struct open_counter *const counter = &term->counters[i];
		const struct tally change = change_since_report(counter, site);

		if (change.fault)
			return not_counted(change.fault);
		if (term_has(term, OPEV_TERM_SNAPSHOT) && change.reading.count == UINT64_MAX)
			return not_counted("the sensor has no valid reading");
		term->readings[i] = counter->witnessed ? by_witness(&change) : change.reading;
		witnessed |= counter->witnessed;
		task_ran |= change.reading.enabled > 0;
		ran_here |= term->readings[i].enabled > 0;
		if (term->readings[i].enabled && !term->readings[i].running)
			stalled = counter;
	}
	if (term->only_cpus && task_ran && !ran_here)
		return not_counted("the task ran only on kinds of core that lack this event; "
				   "choose its CPUs with taskset");

	/* With witnesses, each kind of core is scaled by the time that the task spent on it. */
	const struct opev_value count = value_of_readings(planned, term->readings, !witnessed);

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
	if (term_has(term, OPEV_TERM_SNAPSHOT) && term->sites.count > 1)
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
	struct opev_reading slice = { 0 };

	for (size_t i = 0; i < term->count; i++) {
		struct open_counter *const counter = &term->counters[i];
		const ssize_t at = ids_find(&counter->sites, site);
		struct tally change = { 0 };

		if (at < 0)
			continue;
		add_change(&change, &counter->history[at].now, &counter->history[at].sliced);
		counter->history[at].sliced = counter->history[at].now;
		slice.count += change.reading.count;
		slice.enabled = change.reading.enabled;
	}
	return slice;
}

void readings_mark_reported(const struct open_term *term)
{
	for (size_t i = 0; !term_has(term, OPEV_TERM_SNAPSHOT) && i < term->count; i++) {
		struct open_counter *const counter = &term->counters[i];

		for (size_t site = 0; site < counter->sites.count; site++)
			counter->history[site].reported = counter->history[site].now;
	}
	if (term->splits)
		memset(term->splits, 0, term->sites.count * sizeof(*term->splits));
}
