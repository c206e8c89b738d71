/* SPDX-License-Identifier: MIT */
#include "tools/report/cells.h"

#include "tools/common/cli.h"

#include <stdlib.h>

void cells_count(struct cells *cells, const struct stack *stack, bool is_own)
{
	const size_t column = stack->origin->event->column;

	if (cells->last_stack == stack)
		return;
	cells->last_stack = stack;
	if (!cells->count || cells->items[cells->count - 1].column != column)
		APPEND(cells->items, cells->count) = (struct cell){ .column = column };

	struct cell *const cell = &cells->items[cells->count - 1];

	tally_add(&cell->total, stack->tally);
	if (is_own)
		tally_add(&cell->own, stack->tally);
}

static int compare_columns(const void *left, const void *right)
{
	return compare_numbers(((const struct cell *)left)->column,
			       ((const struct cell *)right)->column);
}

struct cell cells_at(const struct cells *cells, size_t column)
{
	const struct cell empty = { .column = column };
	const struct cell *const found = cells->count ? bsearch(&empty, cells->items, cells->count,
								sizeof(empty), compare_columns)
						      : NULL;

	return found ? *found : empty;
}

/* Takes the next cell if it is in `column`. */
static uint64_t take_period(const struct cells *cells, size_t *next, size_t column, bool of_total)
{
	if (*next == cells->count || cells->items[*next].column != column)
		return 0;

	const struct cell *const cell = &cells->items[(*next)++];

	return of_total ? cell->total.period : cell->own.period;
}

int cells_compare(const struct cells *left, const struct cells *right, bool by_total)
{
	int order = 0;

	for (size_t i = 0, j = 0; !order && (i < left->count || j < right->count);) {
		size_t column = i < left->count ? left->items[i].column : SIZE_MAX;

		if (j < right->count && right->items[j].column < column)
			column = right->items[j].column;
		order = compare_numbers(take_period(right, &j, column, by_total),
					take_period(left, &i, column, by_total));
	}
	return order;
}

struct amount amount_of(const struct event *event, struct tally tally)
{
	const struct tally recorded = event->recorded;
	const struct tally typical = tally.samples ? tally : recorded;

	if (!recorded.samples)
		return (struct amount){ 0 };

	const double kept =
		(double)recorded.samples / ((double)recorded.samples + (double)event->lost);
	const double seen = event->time_off < 1 ? kept * (1 - event->time_off) : kept;

	return (struct amount){ .samples = tally.samples,
				.events = (double)tally.period / seen,
				.step = (double)typical.period / (double)typical.samples / seen };
}
