/* SPDX-License-Identifier: MIT */
#include "tools/count/readings.h"

#include "tools/cli.h"

#include <stdlib.h>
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

static struct tally change_since_report(const struct meter *meter, int place)
{
	struct tally change = { 0 };

	if (place == ALL_PLACES) {
		for (size_t i = 0; i < meter->places.count; i++)
			add_change(&change, &meter->history[i].now, &meter->history[i].reported);
	} else if (ids_has(&meter->places, place)) {
		const struct history *const history =
			&meter->history[ids_find(&meter->places, place)];

		add_change(&change, &history->now, &history->reported);
	}
	return change;
}

static struct opev_value not_counted(const char *reason)
{
	return (struct opev_value){ .status = OPEV_NOT_COUNTED, .reason = reason };
}

static const char *why_it_never_ran(const struct meter *meter)
{
	if (meter->attr.pinned)
		return "it is pinned, and the PMU had no counter free for it; pin fewer events";
	if (meter->attr.exclusive)
		return "it is exclusive, and never had the PMU to itself; stop other counters "
		       "(on older kernels, the NMI watchdog too: sysctl kernel.nmi_watchdog=0)";
	if (meter->in_company)
		return "its group never had all its counters at once; make the group smaller, "
		       "or free a counter (sysctl kernel.nmi_watchdog=0)";
	return "it never had a turn on the PMU; count fewer events, or for longer";
}

static struct opev_value value_of(const struct meter *meter, const struct opev_term *term,
				  const struct opev_reading *readings)
{
	const struct opev_value value = opev_term_value(term, readings);

	return value.status == OPEV_NOT_COUNTED ? not_counted(why_it_never_ran(meter)) : value;
}

/* Scales one meter by its own times. `readings` is all zeros, and is left so. */
static struct opev_value value_alone(const struct meter *meter, const struct opev_term *term,
				     struct opev_reading *readings, struct opev_reading reading)
{
	struct opev_reading *const slot = &readings[meter - meter->source->meters];

	*slot = reading;

	const struct opev_value value = value_of(meter, term, readings);

	*slot = (struct opev_reading){ 0 };
	return value;
}

static struct opev_reading by_witness(const struct tally *change)
{
	struct opev_reading reading = change->reading;
	const bool missed = growth(change->due, reading.running) > change->due / WITNESS_TOLERANCE;

	reading.enabled = missed ? change->due : reading.running;
	return reading;
}

/* With witnesses, each kind of core is scaled by the time that the task spent on it. */
static struct opev_value witnessed_value(const struct source *source, const struct opev_term *term,
					 const struct tally *changes, struct opev_reading *readings)
{
	struct opev_value sum = { 0 };
	bool task_ran = false, ran_here = false;

	memset(readings, 0, source->meter_count * sizeof(*readings));
	for (size_t i = 0; i < source->meter_count; i++) {
		const struct meter *const meter = &source->meters[i];
		const struct opev_reading reading =
			meter->witnessed ? by_witness(&changes[i]) : changes[i].reading;
		const struct opev_value value = value_alone(meter, term, readings, reading);

		task_ran |= changes[i].reading.enabled > 0;
		ran_here |= reading.enabled > 0;
		sum = i ? opev_value_add(sum, value) : value;
	}
	if (source->only_cpus && task_ran && !ran_here)
		return not_counted("the task ran only on kinds of core that lack this event; "
				   "choose its CPUs with taskset");
	return sum;
}

static struct opev_value value_at(const struct source *source, const struct opev_term *term,
				  int place)
{
	struct tally *const changes = cli_must(calloc(source->meter_count, sizeof(*changes)));
	struct opev_reading *const readings =
		cli_must(calloc(source->meter_count, sizeof(*readings)));
	bool witnessed = false;
	const char *fault = NULL;
	struct opev_value value;

	for (size_t i = 0; i < source->meter_count; i++) {
		changes[i] = change_since_report(&source->meters[i], place);
		readings[i] = changes[i].reading;
		witnessed |= source->meters[i].witnessed;
		if (changes[i].fault)
			fault = changes[i].fault;
		else if (source_is_level(source) && readings[i].count == UINT64_MAX)
			fault = "the sensor has no valid reading";
	}
	if (fault)
		value = not_counted(fault);
	else if (!witnessed)
		value = value_of(&source->meters[0], term, readings);
	else
		value = witnessed_value(source, term, changes, readings);
	free(readings);
	free(changes);
	return value;
}

struct opev_value readings_value(const struct source *source, const struct opev_term *term,
				 int place)
{
	/* Threads are pooled before scaling, as the kernel pools children: a brief one may have
	 * had no turn. CPUs differ in load, so each is scaled by its own times. */
	if (place != ALL_PLACES || source->on_tasks)
		return value_at(source, term, place);
	if (source_is_level(source) && source->places.count > 1)
		return not_counted("the levels of several CPUs do not add up; choose one, with -C");

	struct opev_value sum = value_at(source, term, source->places.items[0]);

	for (size_t i = 1; i < source->places.count; i++)
		sum = opev_value_add(sum, value_at(source, term, source->places.items[i]));
	return sum;
}

uint64_t readings_mean_enabled(const struct source *source, int place)
{
	uint64_t sum = 0, counters = 0;

	for (size_t i = 0; i < source->meter_count; i++) {
		const struct meter *const meter = &source->meters[i];

		sum += change_since_report(meter, place).reading.enabled;
		counters +=
			place == ALL_PLACES ? meter->places.count : ids_has(&meter->places, place);
	}
	return counters ? sum / counters : 0;
}

struct opev_reading readings_take_slice(struct source *source, int place)
{
	struct opev_reading slice = { 0 };

	for (size_t i = 0; i < source->meter_count; i++) {
		struct meter *const meter = &source->meters[i];
		const ssize_t at = ids_find(&meter->places, place);
		struct tally change = { 0 };

		if (at < 0)
			continue;
		add_change(&change, &meter->history[at].now, &meter->history[at].sliced);
		meter->history[at].sliced = meter->history[at].now;
		slice.count += change.reading.count;
		slice.enabled = change.reading.enabled;
	}
	return slice;
}

void readings_mark_reported(struct source *source)
{
	for (size_t i = 0; !source_is_level(source) && i < source->meter_count; i++) {
		struct meter *const meter = &source->meters[i];

		for (size_t place = 0; place < meter->places.count; place++)
			meter->history[place].reported = meter->history[place].now;
	}
	if (source->splits)
		memset(source->splits, 0, source->places.count * sizeof(*source->splits));
}
