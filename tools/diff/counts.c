/* SPDX-License-Identifier: MIT */
/* Pairs the values of two counts, and judges each pair by the spread of its runs. */
#include "tools/diff/counts.h"

#include "tools/common/status.h"

#include <math.h>
#include <stdlib.h>

struct count_pair {
	struct counted sides[SIDES]; /* of the latest round, but with the worst status */
	struct moments values[SIDES], differences;
	const char *obstacle; /* the first in any round */
	const struct opev_doubt *doubts;
	bool is_wanted;
	struct subject subject;
};

struct pairing pairing_new(struct pool *strings, const char *old_name, const char *new_name)
{
	return (struct pairing){ .strings = strings,
				 .pairs = POOL_OF(struct count_pair, subject),
				 .names = { old_name, new_name } };
}

void pairing_free(struct pairing *pairing)
{
	pool_free(&pairing->pairs);
}

static void add_side(struct pairing *pairing, size_t side, const struct count_file *file)
{
	struct twins {
		size_t count;
		struct subject subject;
	};
	struct pool seen = POOL_OF(struct twins, subject);

	LIST_FOR_EACH(struct counted, counted, file) {
		struct subject subject = counted->subject;

		subject.repeat =
			((struct twins *)pool_intern(&seen, &subject, sizeof(subject)))->count++;

		struct count_pair *const pair =
			pool_intern(&pairing->pairs, &subject, sizeof(subject));
		const enum opev_status before = pair->sides[side].status;

		pair->sides[side] = *counted;
		pair->sides[side].status = before > counted->status ? before : counted->status;
		doubts_add_kinds(&pairing->strings->arena, &pair->doubts, counted->doubts);
		moments_add(&pair->values[side], counted->value);
	}
	pool_free(&seen);
	pairing->has_command |= file->has_command;
	pairing->has_default_events |= file->has_default_events;
}

/* NULL if the two values of this round can be compared. */
static const char *find_obstacle(const struct pairing *pairing, const struct count_pair *pair)
{
	const struct counted *const sides = pair->sides;
	struct pool *const strings = pairing->strings;

	for (size_t i = 0; i < SIDES; i++) {
		if (pair->values[i].count > 0 && pair->values[i].count < (double)pairing->rounds)
			return text_format(strings, "not in every run of %s", pairing->names[i]);
		if (pair->values[i].count == 0)
			return text_format(strings, "only in %s",
					   pairing->names[i == OLD ? NEW : OLD]);
	}
	for (size_t i = 0; i < SIDES; i++)
		if (isnan(sides[i].value))
			return text_format(strings, "not counted in %s: %s", pairing->names[i],
					   sides[i].reason ? sides[i].reason
							   : "no reason is given");
	if (sides[OLD].exit_status != sides[NEW].exit_status)
		return text_format(strings, "the command's exit status was %d, and is %d",
				   sides[OLD].exit_status, sides[NEW].exit_status);
	for (size_t i = 0; i < SIDES; i++)
		if (doubts_partial(sides[i].doubts))
			return text_format(strings, "partial in %s: %s", pairing->names[i],
					   doubts_partial(sides[i].doubts)->text);
	if (sides[OLD].unit != sides[NEW].unit)
		return text_format(strings, "the unit was '%s', and is '%s'", sides[OLD].unit,
				   sides[NEW].unit);
	if (sides[OLD].scope != sides[NEW].scope || sides[OLD].only_cpus != sides[NEW].only_cpus)
		return "the two were counted on different CPUs or tasks";
	return NULL;
}

void pairing_add(struct pairing *pairing, const struct count_file files[SIDES])
{
	pairing->rounds++;
	for (size_t side = 0; side < SIDES; side++)
		add_side(pairing, side, &files[side]);
	POOL_FOR_EACH(struct count_pair, pair, &pairing->pairs) {
		if (!pair->obstacle)
			pair->obstacle = find_obstacle(pairing, pair);
		moments_add(&pair->differences, pair->sides[NEW].value - pair->sides[OLD].value);
	}
}

struct uncertainty {
	double error;	/* the standard error */
	double freedom; /* its degrees of freedom; INFINITY if it was not taken from repeats */
};

static bool is_repeated(const struct counted *counted)
{
	return counted->runs > 1 && !isnan(counted->stddev);
}

static bool is_count(const char *unit, double value)
{
	return !*unit && value == floor(value);
}

/* The standard deviation of rounding to a step. Runs that agree do not show that it is less. */
static double rounding_spread(double step)
{
	return step / sqrt(12);
}

static double spread_of(const struct counted *counted, const struct counted *other)
{
	if (counted->stddev > 0 || counted->value == other->value)
		return counted->stddev;
	if (is_count(counted->unit, counted->value) && is_count(other->unit, other->value))
		return rounding_spread(1);
	/* Beside runs that are all 0, a single run's value may be one step, such as one wait. */
	return counted->value == 0 && !is_repeated(other) ? rounding_spread(fabs(other->value)) : 0;
}

/* A single run is taken to vary as the other side's do, so their one spread stands for both. */
static struct uncertainty uncertainty_of(const struct counted *counted, const struct counted *other)
{
	if (!is_repeated(counted))
		return (struct uncertainty){ counted->error > 0 ? counted->error : 0, INFINITY };

	const double share = 1 / counted->runs + !is_repeated(other);

	return (struct uncertainty){ spread_of(counted, other) * sqrt(share), counted->runs - 1 };
}

static double error_of_pairs(const struct count_pair *pair)
{
	const struct moments *const differences = &pair->differences;

	if (differences->squares == 0 && differences->mean != 0 &&
	    is_count(pair->sides[NEW].unit, differences->mean))
		return rounding_spread(1) * sqrt(SIDES / differences->count);
	return moments_error(differences);
}

/* Of the difference: that of the pairs if the sides took turns, and otherwise Welch's. */
static struct uncertainty uncertainty_between(const struct count_pair *pair)
{
	if (pair->differences.count > 1)
		return (struct uncertainty){ error_of_pairs(pair), pair->differences.count - 1 };

	const struct uncertainty old = uncertainty_of(&pair->sides[OLD], &pair->sides[NEW]);
	const struct uncertainty new = uncertainty_of(&pair->sides[NEW], &pair->sides[OLD]);
	const double error = hypot(old.error, new.error);

	return (struct uncertainty){ error, 1 / (pow(old.error / error, 4) / old.freedom +
						 pow(new.error / error, 4) / new.freedom) };
}

static void judge(const struct pairing *pairing, const struct count_pair *pair, double risk,
		  struct change *change)
{
	const struct counted *const sides = pair->sides;
	const struct uncertainty uncertainty = uncertainty_between(pair);
	const bool has_repeats =
		pairing->rounds > 1 || is_repeated(&sides[OLD]) || is_repeated(&sides[NEW]);

	for (size_t i = 0; pairing->rounds == 1 && i < SIDES; i++) {
		if (sides[i].status != OPEV_EXACT && !is_repeated(&sides[i]) &&
		    !(sides[i].error > 0)) {
			change->reason = text_format(
				pairing->strings, "%s in %s, with an unknown error; use --repeat",
				status_name(sides[i].status), pairing->names[i]);
			return;
		}
	}

	const double margin = uncertainty.error > 0
				      ? uncertainty.error * student_bound(uncertainty.freedom, risk)
				      : 0;

	change->verdict = VERDICT_UNTESTED;
	if (has_repeats || change->status != OPEV_EXACT)
		change_set_margins(change, margin, margin);
	/* An estimate's own error says nothing of how much runs vary. */
	if (!has_repeats && change->verdict == VERDICT_SIGNIFICANT)
		change->verdict = VERDICT_UNTESTED;
}

static struct change change_of(const struct count_pair *pair)
{
	struct change change = { .subject = pair->subject,
				 .values = { NAN, NAN },
				 .interval = { NAN, NAN },
				 .reason = pair->obstacle,
				 .doubts = pair->doubts };

	for (size_t i = 0; i < SIDES; i++) {
		const struct counted *const side = &pair->sides[i];

		/* Values in different units are not set side by side. */
		if (pair->values[i].count == 0 ||
		    (change.unit != side->unit && !isnan(change.values[OLD]))) {
			change.status = OPEV_NOT_COUNTED;
			continue;
		}
		change.values[i] = pair->values[i].mean;
		change.unit = side->unit;
		change.should_rise |= side->should_rise;
		change.is_extra |= side->is_beside;
		if (change.status < side->status)
			change.status = side->status;
	}
	return change;
}

/* Marks the pairs that a pattern names. It may leave out their modifiers, if it names no other. */
static int mark_wanted(const struct pool *pairs, const char *pattern)
{
	bool found = false;

	for (int allows_modifiers = 0; !found && allows_modifiers <= 1; allows_modifiers++)
		POOL_FOR_EACH(struct count_pair, pair, pairs)
			if (options_name_event(pattern, pair->subject.event, allows_modifiers))
				found = pair->is_wanted = true;
	if (!found)
		cli_error("neither count has an event '%s'", pattern);
	return found ? 0 : -EINVAL;
}

/* A default event that this user can count on neither side, beside others that have values. */
static bool is_out_of_reach(const struct pairing *pairing, const struct count_pair *pair)
{
	if (!pairing->has_default_events || pair->is_wanted || !isnan(pair->sides[OLD].value) ||
	    !isnan(pair->sides[NEW].value))
		return false;
	POOL_FOR_EACH(const struct count_pair, other, &pairing->pairs)
		if (!other->obstacle && !other->sides[OLD].is_beside)
			return true;
	return false;
}

int pairing_judge(const struct pairing *pairing, const struct words *selected, double risk,
		  const char *obstacle, struct changes *changes)
{
	LIST_OF(const struct count_pair *) shown = { 0 };
	size_t tests = 0;

	for (size_t i = 0; i < selected->count; i++)
		if (mark_wanted(&pairing->pairs, selected->items[i]) < 0)
			return -EINVAL;
	changes->count = 0;
	POOL_FOR_EACH(const struct count_pair, pair, &pairing->pairs) {
		struct change change = change_of(pair);

		if (selected->count ? !pair->is_wanted : change.is_extra && !pairing->has_command)
			continue;
		/* An earlier release stored no memory, which is nothing against the new program. */
		change.is_extra &= !pair->is_wanted &&
				   (!pairing->has_default_events || pair->values[OLD].count == 0 ||
				    pair->values[NEW].count == 0);
		change.is_extra |= is_out_of_reach(pairing, pair);
		change.reason = obstacle ? obstacle : change.reason;
		tests += !change.reason;
		LIST_ADD(NULL, changes, change);
		LIST_ADD(NULL, &shown, pair);
	}
	for (size_t i = 0; i < shown.count; i++)
		if (!changes->items[i].reason)
			judge(pairing, shown.items[i], risk / (double)tests, &changes->items[i]);
	free(shown.items);
	return 0;
}

int compare_counts(struct changes *changes, const char *const paths[SIDES],
		   const struct words *selected)
{
	struct count_file files[SIDES] = { { .strings = &changes->strings },
					   { .strings = &changes->strings } };
	struct pairing pairing = pairing_new(&changes->strings, paths[OLD], paths[NEW]);
	int result = 0;

	for (size_t side = 0; result == 0 && side < SIDES; side++)
		result = count_file_read(&files[side], paths[side]);
	if (result == 0) {
		pairing_add(&pairing, files);
		result = pairing_judge(&pairing, selected, FALSE_ALARMS, NULL, changes);
	}
	pairing_free(&pairing);
	count_file_free(&files[OLD]);
	count_file_free(&files[NEW]);
	return result;
}
