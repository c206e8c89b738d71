/* SPDX-License-Identifier: MIT */
/* A flame graph of two profiles, coloured by what changed. */
#include "tools/view/flame.h"

#include "tools/diff/profiles.h"

#include <inttypes.h>
#include <math.h>

static char *rate_frame(const void *context, const struct tally *tallies, double *value)
{
	const struct event_pair *const event = context;
	const struct amount amounts[SIDES] = { amount_of(event->columns[OLD]->event, tallies[OLD]),
					       amount_of(event->columns[NEW]->event,
							 tallies[NEW]) };
	struct change change = { .values = { amounts[OLD].events, amounts[NEW].events } };
	char percent[32] = "new";

	if (!event->obstacle)
		judge_amounts(event, amounts, &change);
	if (change.verdict == VERDICT_SIGNIFICANT)
		*value = fmin(change_percent(&change), 100);
	if (isfinite(change_percent(&change)))
		snprintf(percent, sizeof(percent), "%+.2f%%", change_percent(&change));
	return cli_format("%" PRIu64 " samples, now %" PRIu64 "; %s, %s", tallies[OLD].samples,
			  tallies[NEW].samples, percent, verdict_name(change.verdict));
}

static void add_graph(struct flame_page *page, const struct selection selections[SIDES],
		      const struct event_pair *event)
{
	struct flame_graph graph = {
		.caption =
			cli_format("%s: the width is old plus new; red rose, blue fell, and grey "
				   "is within the noise of sampling",
				   event->name),
		.paths = paths_new(SIDES),
		.rate = rate_frame,
		.context = event,
		.unit = "%",
		.low = -100,
		.high = 100,
	};

	/* Their names change with the program's, and their numbers with each run. */
	graph.paths.omits_tasks = true;
	for (size_t side = 0; side < SIDES; side++)
		paths_add(&graph.paths, side, &selections[side],
			  event->columns[side]->event->column);
	paths_sort(&graph.paths);
	LIST_ADD(NULL, page, graph);
}

int draw_changes(const struct side sides[SIDES], const struct pool *events,
		 const struct view_options *options)
{
	struct flame_page page = { .title = cli_format("From %s to %s", sides[OLD].path,
						       sides[NEW].path),
				   .threshold = options->threshold };
	struct selection selections[SIDES];

	for (size_t i = 0; i < SIDES; i++) {
		selections[i] =
			selection_new(&sides[i].profile, &sides[i].options, FILTER_ANY_FRAME);
		if (!page.gaps)
			page.gaps = describe_gaps(&sides[i].profile);
	}
	POOL_FOR_EACH(const struct event_pair, event, events)
		if (event->columns[OLD] && event->columns[NEW] &&
		    event->columns[OLD]->stacks.count && event->columns[NEW]->stacks.count)
			add_graph(&page, selections, event);
	if (!page.count)
		cli_error("no event has samples in both profiles, so there is nothing to draw");

	const int result = page.count ? output_write_graph(options, flame_draw, &page) : -EINVAL;

	flame_page_free(&page);
	for (size_t i = 0; i < SIDES; i++)
		selection_free(&selections[i]);
	return result;
}
