/* SPDX-License-Identifier: MIT */
/* Pairs the values of two counts, and judges each pair by the spread of its runs. */
#include "tools/diff/diff.h"

#include "tools/common/status.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

struct count_pair {
	const struct counted *sides[SIDES];
	size_t twins[SIDES]; /* in the first pair of a subject, how many each side has had */
	bool is_wanted;
	struct subject subject;
};

static void add_side(struct pool *pairs, size_t side, const struct counted *counted)
{
	struct subject subject = counted->subject;
	struct count_pair *pair = pool_intern(pairs, &subject, sizeof(subject));

	subject.repeat = pair->twins[side]++;
	pair = pool_intern(pairs, &subject, sizeof(subject));
	pair->sides[side] = counted;
}

static bool is_repeated(const struct counted *counted)
{
	return counted->runs > 1;
}

/* NULL if the two can be compared. */
static const char *find_obstacle(struct pool *strings, const struct counted *const sides[SIDES],
				 const char *const paths[SIDES])
{
	if (!sides[OLD] || !sides[NEW])
		return text_format(strings, "only in %s", paths[sides[OLD] ? OLD : NEW]);
	for (size_t i = 0; i < SIDES; i++)
		if (sides[i]->status == OPEV_NOT_COUNTED)
			return text_format(strings, "not counted in %s: %s", paths[i],
					   sides[i]->reason ? sides[i]->reason
							    : "no reason is given");
	if (sides[OLD]->exit_status != sides[NEW]->exit_status)
		return text_format(strings, "the command's exit status was %d, and is %d",
				   sides[OLD]->exit_status, sides[NEW]->exit_status);
	if (sides[OLD]->unit != sides[NEW]->unit)
		return text_format(strings, "the unit was '%s', and is '%s'", sides[OLD]->unit,
				   sides[NEW]->unit);
	if (sides[OLD]->scope != sides[NEW]->scope ||
	    sides[OLD]->only_cpus != sides[NEW]->only_cpus)
		return "the two were counted on different CPUs or tasks";
	for (size_t i = 0; i < SIDES; i++)
		if (sides[i]->status != OPEV_EXACT && !is_repeated(sides[i]) &&
		    !(sides[i]->error > 0))
			return text_format(strings, "%s in %s, with an unknown error; use --repeat",
					   status_name(sides[i]->status), paths[i]);
	return NULL;
}

/* A single run is taken to vary as the runs of the other side do. */
static struct uncertainty uncertainty_of(const struct counted *counted, const struct counted *other)
{
	const double own = counted->error > 0 ? counted->error : 0;

	if (is_repeated(counted))
		return (struct uncertainty){ counted->stddev / sqrt(counted->runs),
					     counted->runs - 1 };
	if (is_repeated(other))
		return (struct uncertainty){ hypot(own, other->stddev), other->runs - 1 };
	return (struct uncertainty){ own, INFINITY };
}

static enum verdict judge(const struct counted *old, const struct counted *new)
{
	const bool has_repeats = is_repeated(old) || is_repeated(new);

	if (!has_repeats && old->status == OPEV_EXACT && new->status == OPEV_EXACT)
		return VERDICT_UNTESTED;
	if (!noise_is_exceeded(new->value - old->value, uncertainty_of(old, new),
			       uncertainty_of(new, old)))
		return VERDICT_NOISE;
	/* An estimate's own error says nothing of how much runs vary. */
	return has_repeats ? VERDICT_SIGNIFICANT : VERDICT_UNTESTED;
}

static struct change change_of(struct pool *strings, const struct count_pair *pair,
			       const char *const paths[SIDES])
{
	const struct counted *const *const sides = pair->sides;
	struct change change = { .subject = pair->subject,
				 .values = { NAN, NAN },
				 .reason = find_obstacle(strings, sides, paths) };

	for (size_t i = 0; i < SIDES; i++) {
		/* Values in different units are not set side by side. */
		if (!sides[i] ||
		    (change.unit && change.unit != sides[i]->unit && !isnan(change.values[OLD]))) {
			change.status = OPEV_NOT_COUNTED;
			continue;
		}
		change.values[i] = sides[i]->value;
		change.unit = sides[i]->unit;
		if (change.status < sides[i]->status)
			change.status = sides[i]->status;
	}
	change.verdict = change.reason ? VERDICT_OPEN : judge(sides[OLD], sides[NEW]);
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

int compare_counts(struct changes *changes, const char *const paths[SIDES],
		   const struct words *events)
{
	struct count_file files[SIDES] = { 0 };
	struct pool pairs = POOL_OF(struct count_pair, subject);
	int result = 0;

	for (size_t side = 0; result == 0 && side < SIDES; side++) {
		result = count_file_read(&files[side], paths[side], &changes->strings);
		for (size_t i = 0; result == 0 && i < files[side].count; i++)
			add_side(&pairs, side, &files[side].items[i]);
	}
	for (size_t i = 0; result == 0 && i < events->count; i++)
		result = mark_wanted(&pairs, events->items[i]);
	POOL_FOR_EACH(const struct count_pair, pair, &pairs)
		if (result == 0 && (pair->is_wanted || !events->count))
			LIST_ADD(NULL, changes, change_of(&changes->strings, pair, paths));
	pool_free(&pairs);
	free(files[OLD].items);
	free(files[NEW].items);
	return result;
}
