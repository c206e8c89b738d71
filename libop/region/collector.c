/* SPDX-License-Identifier: MIT */
/* The collector's public calls, and what a read makes of the calls that were taken in. */
#include "region/collector.h"

#include "support/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

static struct opev_refusal refuse_in_regions(const struct meter_scope *scope,
					     const struct opev_term *planned)
{
	(void)scope;
	if (is_machine_wide(planned))
		return REFUSAL(IN_REGIONS,
			       "its counter is machine-wide, and cannot follow a region", NULL);
	if (is_stateful(planned))
		return REFUSAL(
			IN_REGIONS,
			"a region reads counters, and a state is followed outside the program",
			"count it without --regions");
	if (is_share(planned))
		return REFUSAL(IN_REGIONS,
			       "its counter cannot filter by mode, and a region has no estimate",
			       "leave the mode out");
	return NO_REFUSAL;
}

/* The groups open here only to show how they can: the marked threads open their own. */
static int open_groups_once(struct opev_meter *meter)
{
	groups_open(&meter->groups, NULL, NULL);
	return results_make(&meter->events);
}

const struct meter_kind regions_kind = { .size = sizeof(struct opev_collector),
					 .read_often = true,
					 .refuse = refuse_in_regions,
					 .open = open_groups_once };

int opev_collector_new(struct opev_meter *meter, struct opev_collector **out)
{
	struct opev_collector *const collector = (struct opev_collector *)meter;
	struct channel *const channel = &collector->channel;

	*out = NULL;
	if (meter->kind != &regions_kind || !meter->is_open || channel->total_words ||
	    meter->scope.opts.target != OPEV_TARGET_THREADS || meter->scope.tasks.count)
		return -EINVAL;

	const struct layout_size size = layout_describe(&meter->groups, NULL);
	int result = channel_create(channel, TOTAL_COUNTERS + size.words, size.bytes);

	if (result == 0 && !(collector->total = calloc(channel->total_words, sizeof(uint64_t))))
		result = -ENOMEM;
	if (result < 0) {
		opev_collector_free(collector);
		return result;
	}
	collector->regions = POOL_OF(struct region, name);
	layout_describe(&meter->groups, (struct layout *)channel->header->layout);
	snprintf(collector->address, sizeof(collector->address), "%d:%d:%" PRIu64, channel->fd,
		 channel->collector, channel->inode);
	*out = collector;
	return 0;
}

void opev_collector_free(struct opev_collector *collector)
{
	if (!collector)
		return;
	channel_destroy(&collector->channel);
	pool_free(&collector->regions);
	arena_release(&collector->interval);
	free(collector->records);
	free(collector->total);
	*collector = (struct opev_collector){ .meter = collector->meter };
}

const char *opev_collector_address(const struct opev_collector *collector)
{
	return collector->address;
}

int opev_collector_tidy(struct opev_collector *collector)
{
	/* A sweep then costs in step with the blocks that were taken since the last. */
	const uint32_t worthwhile = MAX(collector->record_count / 4, FIRST_CHUNK_BLOCKS / 2);

	return collector->channel.header->taken - collector->taken_at_sweep >= worthwhile
		       ? accounts_sweep(collector, false)
		       : 0;
}

/* No thread was in it for longer, and they cannot have been in it for longer together. */
static uint64_t spend_wall_time(struct region *region)
{
	const uint64_t wall = region->shared->wall;
	const uint64_t clock = wall + (wall >> WALL_BITS ? monotonic_ns() : 0);
	const uint64_t passed = (clock - region->wall_seen) & WALL_MASK;
	/* A thread that was held up between the clock and the word sets it back a little. */
	const uint64_t unspent =
		region->wall_unspent + (passed > WALL_MASK - NS_PER_SECOND ? 0 : passed);
	const uint64_t spent = MIN(MAX(unspent, region->longest_ns), region->all.total[TOTAL_NS]);

	region->wall_seen = clock;
	region->wall_unspent = wall >> WALL_BITS && unspent > spent ? unspent - spent : 0;
	return spent;
}

static int by_thread(const void *left, const void *right)
{
	const int one = ((const struct calls *)left)->view.thread;
	const int other = ((const struct calls *)right)->view.thread;

	return (one > other) - (one < other);
}

/* An exec, or a number that is used again, gives one thread two accounts. */
static void finish_threads(const struct opev_collector *collector, struct region *region)
{
	struct calls *const items = region->threads.items;
	size_t kept = 0;

	if (region->threads.count)
		qsort(items, region->threads.count, sizeof(*items), by_thread);
	for (size_t i = 0; i < region->threads.count; i++) {
		if (kept && by_thread(&items[kept - 1], &items[i]) == 0)
			calls_add(&items[kept - 1], &items[i], collector->channel.total_words);
		else
			items[kept++] = items[i];
		items[kept - 1].wall_ns = items[kept - 1].total[TOTAL_NS];
		items[kept - 1].view.reason = calls_why_no_values(collector, &items[kept - 1]);
	}
	region->threads.count = kept;
}

static int by_order(const void *left, const void *right)
{
	const struct region *const one = *(void *const *)left, *const other = *(void *const *)right;

	return one->order == other->order ? strcmp(one->name, other->name)
					  : (one->order > other->order ? 1 : -1);
}

int opev_collector_read(struct opev_collector *collector)
{
	const bool is_separate = scope_has(&collector->meter.scope, OPEV_METER_SEPARATE);

	if (channel_was_rung(&collector->channel))
		channel_note(&collector->channel, MISHAP_UNREACHED);
	collector->is_interim = false;
	if (accounts_sweep(collector, true) < 0)
		return -ENOMEM;
	if (collector->regions.count)
		qsort(collector->regions.items, collector->regions.count, sizeof(void *), by_order);
	POOL_FOR_EACH(struct region, region, &collector->regions) {
		struct opev_region *const view = &region->all.view;

		region->all.wall_ns = spend_wall_time(region);
		view->reason = calls_why_no_values(collector, &region->all);
		view->least = view->threads > 1 && !is_separate ? region->least : NULL;
		view->greatest = view->least ? region->greatest : NULL;
		finish_threads(collector, region);
	}
	return 0;
}

int opev_collector_read_interim(struct opev_collector *collector)
{
	const int result = opev_collector_read(collector);

	collector->is_interim = true;
	return result;
}

const struct opev_region *opev_collector_select(struct opev_collector *collector, size_t index)
{
	const struct region *const region =
		index < collector->regions.count ? collector->regions.items[index] : NULL;

	return region ? calls_load(collector, &region->all) : NULL;
}

const struct opev_region *opev_collector_select_thread(struct opev_collector *collector,
						       size_t index, size_t thread)
{
	const struct region *const region = collector->regions.items[index];

	return thread < region->threads.count
		       ? calls_load(collector, &region->threads.items[thread])
		       : NULL;
}
