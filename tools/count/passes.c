/* SPDX-License-Identifier: MIT */
#include "tools/count/passes.h"

#include "tools/common/cli.h"

#include <stdlib.h>
#include <sys/param.h>

/* Every pass's rows for a region point at one copy of it. */
struct kept_region {
	struct table_item item;
	struct opev_region region;
	size_t order;
};

static const struct opev_region *keep_region(struct passes *passes,
					     const struct opev_region *region)
{
	struct arena *const arena = &passes->rows.texts;
	struct kept_region *kept = table_find(&passes->regions, span_of(region->name));

	while (kept && strcmp(kept->item.name, region->name) != 0)
		kept = (struct kept_region *)kept->item.next_alike;
	if (!kept) {
		kept = cli_must(arena_alloc(arena, sizeof(*kept)));
		kept->region = *region;
		kept->region.name = kept->item.name = cli_must(arena_strdup(arena, region->name));
		kept->region.reason = NULL;
		kept->order = ++passes->region_count;
		target_must(table_add(&passes->regions, arena, &kept->item));
	}
	return &kept->region;
}

void passes_add(struct passes *passes, const struct rows *rows, double work)
{
	for (size_t i = 0; i < rows->count; i++) {
		struct row row = rows->items[i];

		row_keep_texts(&row, &passes->rows.texts);
		row.region = row.region ? keep_region(passes, row.region) : NULL;
		CLI_APPEND(&passes->rows, row);
	}
	passes->least_work = passes->done++ ? MIN(passes->least_work, work) : work;
	passes->most_work = MAX(passes->most_work, work);
	passes->seconds += rows->elapsed;
}

static size_t region_order(const struct row *row)
{
	if (!row->region)
		return 0;

	const void *const kept = (const char *)row->region - offsetof(struct kept_region, region);

	return ((const struct kept_region *)kept)->order;
}

/* It compares pointers to the rows, so that a request's own stay in their order. */
static int compare_rows(const void *left, const void *right)
{
	const struct row *const a = *(const struct row *const *)left,
				*const b = *(const struct row *const *)right;

	if (region_order(a) != region_order(b))
		return region_order(a) < region_order(b) ? -1 : 1;
	if (a->request != b->request)
		return a->request < b->request ? -1 : 1;
	return a < b ? -1 : 1;
}

struct rows passes_join(struct passes *passes, const struct requests *requests)
{
	struct rows *const rows = &passes->rows;
	const double seconds = passes->done ? passes->seconds / (double)passes->done : 0;
	struct rows joined = { .texts = rows->texts, .time = seconds, .elapsed = seconds };

	LIST_FOR_EACH(struct request, request, requests)
		for (size_t i = 0; request->pass >= passes->done && i < request->event_count; i++)
			rows_add_absent(rows, request,
					opev_event_name(opev_plan_event(request->plan, i)),
					"the command failed or was stopped before a whole run had "
					"counted it");

	const struct row **const order = cli_must(calloc(rows->count + 1, sizeof(void *)));

	for (size_t i = 0; i < rows->count; i++)
		order[i] = &rows->items[i];
	qsort(order, rows->count, sizeof(void *), compare_rows);
	for (size_t i = 0; i < rows->count; i++)
		CLI_APPEND(&joined, *order[i]);
	free(order);
	free(rows->items);
	*passes = (struct passes){ 0 };
	return joined;
}

void passes_show_drift(const struct passes *passes, const char *work)
{
	/* Starting a command varies by a few milliseconds. */
	static const double tolerated_percent = 5, tolerated_seconds = 0.02;
	const double gap = passes->most_work - passes->least_work;
	const double percent = gap > 0 ? 100 * gap / passes->most_work : 0;

	if (passes->done < 2)
		return;
	fprintf(stderr, "opev: the %s of the %zu runs was from %.3f to %.3f s, a drift of %.1f%%\n",
		work, passes->done, passes->least_work, passes->most_work, percent);
	if (percent > tolerated_percent && gap > tolerated_seconds) {
		cli_warning("the runs differ, so values from different runs may not compare");
		cli_hint("put events that are to be compared in braces or in a formula, which stay "
			 "in one run");
	}
}
