/* SPDX-License-Identifier: MIT */
#include "count/scaling.h"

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

struct opev_value value_of_readings(const struct opev_term *term,
				    const struct opev_reading *readings, bool joined)
{
	size_t count = 1;

	while (opev_term_counter(term, count))
		count++;
	if (joined && (opev_counter_flags(opev_term_counter(term, 0)) & OPEV_COUNTER_CORE))
		return scale_reading(join_cores(readings, count));

	struct opev_value sum = scale_reading(readings[0]);

	for (size_t i = 1; i < count; i++)
		sum = opev_value_add(sum, scale_reading(readings[i]));
	return sum;
}

struct opev_value value_in_unit(const struct opev_term *term, struct opev_value count)
{
	if (opev_term_scale(term) == 1 || count.status == OPEV_NOT_COUNTED)
		return count;
	count.real *= opev_term_scale(term);
	count.is_integer = false;
	count.integer = 0;
	return isfinite(count.real) ? count : not_counted("the scale puts the value out of range");
}

/* Without a witness, time on another kind of core cannot be told from time without a counter. */
static struct opev_value value_on_some_cores(const struct opev_term *term,
					     const struct opev_reading *readings)
{
	struct opev_value value = value_of_readings(term, readings, true);

	if (value.status == OPEV_NOT_COUNTED)
		return not_counted(
			"the event never got a counter, or the task never ran on its kind of core");
	if (value.status == OPEV_SCALED) {
		value = (struct opev_value){ OPEV_ESTIMATED, .is_integer = true,
					     .running = value.running };
		for (size_t i = 0; opev_term_counter(term, i); i++)
			value.integer += readings[i].count;
		value.real = (double)value.integer;
	}
	return value;
}

struct opev_value opev_term_value(const struct opev_term *term, const struct opev_reading *readings)
{
	if (opev_term_flags(term) & OPEV_TERM_SHARE)
		return not_counted("the counter sees every mode, and only a meter can estimate the "
				   "share of one: see <opev-count.h>");
	return value_in_unit(term, opev_term_flags(term) & OPEV_TERM_SOME_CORES
					   ? value_on_some_cores(term, readings)
					   : value_of_readings(term, readings, true));
}
