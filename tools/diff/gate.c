/* SPDX-License-Identifier: MIT */
/* The limits of --fail-above, and which changes pass them. */
#include "tools/diff/diff.h"

#include <math.h>
#include <stdlib.h>

/* A comma between a PMU's slashes is part of the name. A probe's path comes after a colon. */
static size_t item_length(const char *list)
{
	const char *const first = list + strcspn(list, "/:,");
	const char *const second = *first == '/' ? strchr(first + 1, '/') : NULL;

	return (size_t)(strchrnul(second ? second : list, ',') - list);
}

int gate_parse(struct gate *gate, const char *const *lists)
{
	*gate = (struct gate){ .is_set = lists, .rest = NAN };
	for (; lists && *lists; lists++) {
		const char *at = *lists;

		do {
			at += strspn(at, " ");

			char *const item = arena_strndup(&cli_arena, at, item_length(at));
			char *const sign = strrchr(item, '=');
			double percent;

			at += strlen(item);
			if (sign == item ||
			    !options_parse_percent(sign ? sign + 1 : item, &percent))
				return cli_usage_error("--fail-above takes a percentage, or a list "
						       "such as 5,page-faults=0, not '%s'",
						       *lists);
			if (sign) {
				*sign = '\0';
				LIST_ADD(&cli_arena, gate, (struct limit){ item, percent });
			} else {
				gate->rest = percent;
			}
		} while (*at++);
	}
	return 0;
}

/* The name may leave out the rows' modifiers, if it then names no other. */
static int set_limit(struct changes *changes, const struct limit *limit)
{
	bool found = false;

	for (int allows_modifiers = 0; !found && allows_modifiers <= 1; allows_modifiers++) {
		for (size_t i = 0; i < changes->count; i++) {
			struct change *const change = &changes->items[i];

			if (options_name_event(limit->event, change->subject.event,
					       allows_modifiers)) {
				change->limit = limit->percent;
				found = true;
			}
		}
	}
	if (!found)
		cli_error("--fail-above has a limit for '%s', but no row has that event",
			  limit->event);
	return found ? 0 : -EINVAL;
}

int gate_apply(const struct gate *gate, struct changes *changes)
{
	changes->is_gated = gate->is_set;
	for (size_t i = 0; i < changes->count; i++)
		changes->items[i].limit = changes->items[i].is_extra ? NAN : gate->rest;
	LIST_FOR_EACH(struct limit, limit, gate)
		if (set_limit(changes, limit) < 0)
			return -EINVAL;
	return 0;
}

/* A change of just the limit passes, however its division rounds. */
static bool is_over_limit(const struct change *change, double percent)
{
	return (change->should_rise ? -percent : percent) > change->limit * (1 + 1e-12);
}

int gate_status(const struct change *change)
{
	if (change->verdict == VERDICT_OPEN)
		return isnan(change->limit) ? EXIT_SUCCESS : EXIT_FAILURE;
	return change->verdict != VERDICT_NOISE && is_over_limit(change, change_percent(change))
		       ? EXIT_WORSE
		       : EXIT_SUCCESS;
}

int gate_worst_status(const struct changes *changes)
{
	int worst = EXIT_SUCCESS;

	LIST_FOR_EACH(struct change, change, changes)
		if (gate_status(change) > worst)
			worst = gate_status(change);
	return worst;
}

const struct change *gate_find_unsettled(const struct changes *changes)
{
	const struct change *unsettled = NULL;

	LIST_FOR_EACH(struct change, change, changes) {
		const struct interval bounds = change->interval;
		const int ends_over =
			is_over_limit(change, bounds.low) + is_over_limit(change, bounds.high);
		const bool is_vague = !changes->is_gated && !change->is_extra &&
				      change->verdict == VERDICT_NOISE &&
				      fmax(-bounds.low, bounds.high) > NEGLIGIBLE_PERCENT;

		/* Nothing that the other rows do can pass the gate now. */
		if (ends_over == 2 || gate_status(change) == EXIT_FAILURE)
			return NULL;
		if (!unsettled && (ends_over == 1 || is_vague))
			unsettled = change;
	}
	return unsettled;
}

void gate_explain(struct changes *changes)
{
	struct pool *const strings = &changes->strings;

	LIST_FOR_EACH(struct change, change, changes) {
		const double percent = change_percent(change);
		const int status = gate_status(change);

		/* Of many functions, some are over the limit by chance. An event's row speaks for
		 * them. */
		if (status != EXIT_WORSE && change->subject.image)
			continue;

		const char *const name = change_name(strings, change);
		const char *const move = text_format(
			strings, "%s %s", change->should_rise ? "fell" : "rose",
			isinf(percent) ? "from 0"
				       : text_format(strings, "by %.2f%%", fabs(percent)));

		if (status == EXIT_FAILURE) {
			cli_error("%s does not pass the gate: %s", name, change->reason);
		} else if (status == EXIT_WORSE) {
			cli_error("%s %s, and the limit is %g%%", name, move, change->limit);
		} else if (is_over_limit(change, percent)) {
			cli_warning("%s %s, which is over the limit but within the noise", name,
				    move);
			cli_hint(change->is_by_share ? "two profiles cannot tell that from a "
						       "slower machine; 'opev diff --run' can"
						     : "more repeats or samples would settle it");
		}
	}
}
