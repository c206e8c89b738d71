/* SPDX-License-Identifier: MIT */
#include "tools/count/runs.h"

#include "support/square_root.h"
#include "tools/common/cli.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* The first member of both kinds of sum. */
struct sum_head {
	struct table_item item;
	uint64_t runs, last_run;
};

struct region_sum {
	struct sum_head head;
	struct opev_region region;
	uint64_t calls;
};

struct row_sum {
	struct sum_head head;
	struct row mean;
	double squares; /* of the differences from the mean, by Welford's method */
};

static const char *keep_text(struct runs *runs, const char *text)
{
	return text ? cli_must(arena_strdup(&runs->arena, text)) : NULL;
}

/* The first sum of that name to which this run has not yet added: an event may be named twice. */
static void *next_sum(struct runs *runs, struct table *table, const char *name, size_t size)
{
	struct sum_head *head = table_find(table, span_of(name));

	while (head && (head->last_run == runs->count || strcmp(head->item.name, name) != 0))
		head = (struct sum_head *)head->item.next_alike;
	if (!head) {
		head = cli_must(arena_alloc(&runs->arena, size));
		head->item.name = keep_text(runs, name);
		target_must(table_add(table, &runs->arena, &head->item));
	}
	head->last_run = runs->count;
	head->runs++;
	return head;
}

static const struct opev_region *add_region(struct runs *runs, const struct opev_region *region)
{
	struct region_sum *const sum = next_sum(runs, &runs->regions, region->name, sizeof(*sum));

	sum->calls += region->calls;
	sum->region.name = sum->head.item.name;
	sum->region.calls = (sum->calls + sum->head.runs / 2) / sum->head.runs;
	sum->region.open += region->open;
	sum->region.unmatched_ends += region->unmatched_ends;
	return &sum->region;
}

/* The mean has the worst status, and stays an integer only while all runs agree. */
static void move_mean(struct opev_value *mean, struct opev_value value, uint64_t count)
{
	mean->real += (value.real - mean->real) / (double)count;
	mean->is_integer &= value.is_integer && value.integer == mean->integer;
	mean->running = MIN(mean->running, value.running);
	mean->status = MAX(mean->status, value.status);
}

static bool is_less(struct opev_value left, struct opev_value right)
{
	return left.is_integer && right.is_integer ? left.integer < right.integer
						   : left.real < right.real;
}

static void start_sum(struct runs *runs, struct row_sum *sum, const struct row *row)
{
	struct row *const mean = &sum->mean;

	*mean = *row;
	row_keep_texts(mean, &runs->arena);
	mean->spread.min = mean->spread.max = row->value;
}

static void add_value(struct runs *runs, struct row_sum *sum, const struct row *row)
{
	struct row *const mean = &sum->mean;
	const uint64_t count = sum->head.runs;
	const double before = mean->value.real;

	move_mean(&mean->value, row->value, count);
	sum->squares += (row->value.real - before) * (row->value.real - mean->value.real);
	if (is_less(row->value, mean->spread.min))
		mean->spread.min = row->value;
	if (is_less(mean->spread.max, row->value))
		mean->spread.max = row->value;
	if (!mean->model)
		mean->model = keep_text(runs, row->model);
	mean->has_parts &= row->has_parts;
	move_mean(&mean->parts.whole, row->parts.whole, count);
	move_mean(&mean->parts.user, row->parts.user, count);
	move_mean(&mean->parts.kernel, row->parts.kernel, count);
	move_mean(&mean->parts.idle, row->parts.idle, count);
}

static void add_row(struct runs *runs, const struct row *row, const struct opev_region *region)
{
	char *const name = cli_format("%p %d %d %s\n%s", (const void *)region, row->cpu,
				      row->thread, row->event, row->cgroup ? row->cgroup : "");
	struct row_sum *const sum = next_sum(runs, &runs->sums, name, sizeof(*sum));
	struct row *const mean = &sum->mean;

	free(name);
	if (sum->head.runs == 1) {
		start_sum(runs, sum, row);
	} else if (mean->value.status != OPEV_NOT_COUNTED &&
		   row->value.status != OPEV_NOT_COUNTED) {
		add_value(runs, sum, row);
	} else if (mean->value.status != OPEV_NOT_COUNTED) {
		/* A mean of only the runs that had a value could be far off. */
		mean->value = row->value;
		mean->value.reason = cli_must(arena_printf(&runs->arena, "in run %" PRIu64 ", %s",
							   runs->count, row->value.reason));
		mean->model = NULL;
		mean->has_parts = false;
	}
	mean->region = region;
	mean->elapsed += (row->elapsed - mean->elapsed) / (double)sum->head.runs;
}

void runs_add(struct runs *runs, const struct rows *rows)
{
	const struct opev_region *region = NULL;

	runs->count++;
	runs->seconds += rows->elapsed;
	for (size_t i = 0; i < rows->count; i++) {
		const struct row *const row = &rows->items[i];

		if (row->region && (i == 0 || row->region != row[-1].region))
			region = add_region(runs, row->region);
		add_row(runs, row, row->region ? region : NULL);
	}
}

static struct row mean_of(const struct row_sum *sum)
{
	struct row mean = sum->mean;
	const double count = (double)sum->head.runs;

	mean.spread.runs = sum->head.runs;
	mean.spread.stddev = NAN;
	if (mean.value.status == OPEV_NOT_COUNTED) {
		mean.spread.min = mean.spread.max = mean.value;
		mean.error = NAN;
	} else if (count > 1) {
		mean.spread.stddev = square_root(sum->squares / (count - 1));
		mean.error = mean.spread.stddev / square_root(count);
	}
	return mean;
}

struct rows runs_means(const struct runs *runs)
{
	const double seconds = runs->seconds / (double)runs->count;
	struct rows rows = { .time = seconds, .elapsed = seconds, .runs = runs->count };

	for (const struct table_item *item = runs->sums.first; item; item = item->next)
		CLI_APPEND(&rows, mean_of((const struct row_sum *)item));
	return rows;
}

void runs_free(struct runs *runs)
{
	arena_release(&runs->arena);
}
