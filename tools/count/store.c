/* SPDX-License-Identifier: MIT */
#include "tools/count/counting.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* All the rows of a region point at one of these. */
struct kept_region {
	struct opev_region mean;
	uint64_t repeats, last_repeat, calls;
	size_t order; /* from 1 */
	char name[];
};

/* By which a row is known again. */
struct subject {
	size_t region_order, index;
	const char *cgroup; /* in the store's pool */
	int cpu, thread;
};

struct mean {
	struct row row;
	struct opev_parts parts;
	struct opev_histogram *histogram; /* the row's */
	double squares; /* of the differences from the mean, by Welford's method */
	double elapsed_squares;
	size_t order;
	struct subject subject;
};

void store_add_pass(struct store *store, const struct rows *rows)
{
	struct arena *const arena = &store->pending.arena;

	LIST_FOR_EACH(struct row, given, rows) {
		struct row row = *given;

		row_keep(&row, arena);
		if (row.region) {
			struct opev_region *const copy =
				arena_copy(arena, row.region, sizeof(*copy));

			copy->name = arena_strdup(arena, copy->name);
			row.region = copy;
		}
		LIST_ADD(NULL, &store->pending, row);
	}
	store->pending.time += rows->elapsed;
	store->pending.max_rss = MAX(store->pending.max_rss, rows->max_rss);
	store->pending.exit_status = rows->exit_status;
	store->passes++;
}

/* Each pass marks the region anew, so only the first in a repeat adds to its calls. */
static const struct kept_region *add_region(struct store *store, const struct opev_region *region)
{
	struct kept_region *const kept =
		pool_intern(&store->regions, region->name, strlen(region->name) + 1);

	kept->mean.name = kept->name;
	if (!kept->order)
		kept->order = store->regions.count;
	if (kept->last_repeat != store->repeats) {
		kept->last_repeat = store->repeats;
		kept->repeats++;
		kept->calls += region->calls;
		kept->mean.calls = (kept->calls + kept->repeats / 2) / kept->repeats;
		kept->mean.open += region->open;
		kept->mean.unmatched_ends += region->unmatched_ends;
	}
	return kept;
}

/* The mean has the worst status, and stays an integer only while all repeats agree. */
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

/* A repeat with a value and no bounds is its own. One with neither leaves the mean none. */
static double move_bound(double mean, double bound, const struct opev_result *into,
			 const struct opev_result *result, uint64_t count)
{
	if (isnan(mean) && isnan(bound))
		return NAN;
	if (isnan(mean) && into->value.status != OPEV_NOT_COUNTED)
		mean = into->value.real;
	if (isnan(bound) && result->value.status != OPEV_NOT_COUNTED)
		bound = result->value.real;
	return mean + (bound - mean) / (double)count;
}

/* Takes in the last of `count` values, and returns their standard deviation. */
static double move_spread(double *mean, double *squares, double value, uint64_t count)
{
	const double step = value - *mean;

	*mean += step / (double)count;
	*squares += step * (value - *mean);
	return count > 1 ? __builtin_sqrt(*squares / (double)(count - 1)) : NAN;
}

/* It has the most threads of any repeat, and the means of the rest. */
static void move_balance(struct balance *mean, const struct balance *balance, uint64_t count)
{
	mean->threads = MAX(mean->threads, balance->threads);
	mean->seconds += (balance->seconds - mean->seconds) / (double)count;
	mean->has_extremes &= balance->has_extremes;
	move_mean(&mean->least, balance->least, count);
	move_mean(&mean->greatest, balance->greatest, count);
}

/* Takes a later repeat's result into the mean, with all that is known of it. */
static void merge(struct store *store, struct mean *mean, const struct opev_result *result)
{
	struct opev_result *const into = &mean->row.result;
	struct spread *const spread = &mean->row.spread;
	const uint64_t count = ++spread->repeats;
	double before = into->value.real;
	const double low = move_bound(into->low, result->low, into, result, count);
	const double high = move_bound(into->high, result->high, into, result, count);

	doubts_add_kinds(&store->arena, &into->doubts, result->doubts);
	into->low = low;
	into->high = high;
	spread->elapsed_stddev =
		move_spread(&into->elapsed, &mean->elapsed_squares, result->elapsed, count);
	if (into->value.status == OPEV_NOT_COUNTED)
		return;
	/* A mean of only the repeats that had a value could be far off. */
	if (result->value.status == OPEV_NOT_COUNTED) {
		row_withdraw(&mean->row, arena_printf(&store->arena, "in run %" PRIu64 ", %s",
						      store->repeats, result->value.reason));
		into->value.running = result->value.running;
		into->low = low;
		into->high = high;
		spread->min = spread->max = into->value;
		spread->stddev = NAN;
		return;
	}
	move_mean(&into->value, result->value, count);
	spread->stddev = move_spread(&before, &mean->squares, result->value.real, count);
	into->error = spread->stddev / __builtin_sqrt((double)count);
	if (is_less(result->value, spread->min))
		spread->min = result->value;
	if (is_less(spread->max, result->value))
		spread->max = result->value;
	if (!into->model && result->model)
		into->model = arena_strdup(&store->arena, result->model);
	for (size_t i = 0; mean->histogram && result->histogram && i < OPEV_BUCKETS; i++)
		mean->histogram->counts[i] +=
			(result->histogram->counts[i] - mean->histogram->counts[i]) / (double)count;
	if (!result->parts) {
		into->parts = NULL;
		return;
	}
	move_mean(&mean->parts.whole, result->parts->whole, count);
	move_mean(&mean->parts.user, result->parts->user, count);
	move_mean(&mean->parts.kernel, result->parts->kernel, count);
	move_mean(&mean->parts.idle, result->parts->idle, count);
}

static void add_row(struct store *store, const struct row *row)
{
	const struct opev_result *const result = &row->result;
	const struct kept_region *const region =
		row->region ? add_region(store, row->region) : NULL;
	const struct subject subject = { region ? region->order : 0, result->index,
					 pool_string(&store->cgroup_names, row_cgroup(row)),
					 result->cpu, result->thread };
	struct mean *const mean = pool_intern(&store->means, &subject, sizeof(subject));

	if (mean->order) {
		merge(store, mean, result);
		move_balance(&mean->row.balance, &row->balance, mean->row.spread.repeats);
		return;
	}
	mean->order = store->means.count;
	mean->row = *row;
	row_keep(&mean->row, &store->arena);
	mean->row.region = region ? &region->mean : NULL;
	mean->row.spread = (struct spread){ 1, NAN, result->value, result->value, NAN };
	if (result->histogram)
		mean->row.result.histogram = mean->histogram =
			arena_copy(&store->arena, result->histogram, sizeof(*result->histogram));
	if (result->parts) {
		mean->parts = *result->parts;
		mean->row.result.parts = &mean->parts;
	}
}

void store_end_repeat(struct store *store)
{
	store->means.key_offset = offsetof(struct mean, subject);
	store->regions.key_offset = offsetof(struct kept_region, name);
	store->repeats++;
	store->seconds += store->pending.time / (double)store->passes;
	LIST_FOR_EACH(struct row, row, &store->pending)
		add_row(store, row);
	store->pending.max_rss_stddev = move_spread(&store->max_rss, &store->max_rss_squares,
						    store->pending.max_rss, store->repeats);
	rows_free(&store->latest);
	store->latest = store->pending;
	store->pending = (struct rows){ 0 };
	store->passes = 0;
}

static int compare_means(const void *left, const void *right)
{
	const struct mean *const a = *(void *const *)left, *const b = *(void *const *)right;

	if (a->subject.region_order != b->subject.region_order)
		return a->subject.region_order < b->subject.region_order ? -1 : 1;
	if (a->subject.index != b->subject.index)
		return a->subject.index < b->subject.index ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

struct rows store_means(struct store *store, bool with_spreads)
{
	const double seconds = store->seconds / (double)store->repeats;
	struct rows rows = { .time = seconds,
			     .elapsed = seconds,
			     .max_rss = store->max_rss,
			     .max_rss_stddev = store->latest.max_rss_stddev };

	if (store->means.count)
		qsort(store->means.items, store->means.count, sizeof(void *), compare_means);
	for (size_t i = 0; i < store->means.count; i++) {
		LIST_ADD(NULL, &rows, ((const struct mean *)store->means.items[i])->row);
		if (!with_spreads)
			rows.items[i].spread.repeats = 0;
	}
	rows.repeats = with_spreads ? store->repeats : 0;
	return rows;
}

void store_free(struct store *store)
{
	rows_free(&store->pending);
	rows_free(&store->latest);
	pool_free(&store->means);
	pool_free(&store->regions);
	pool_free(&store->cgroup_names);
	arena_release(&store->arena);
}
