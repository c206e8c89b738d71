/* SPDX-License-Identifier: MIT */
/* Samples against time, with the function that has the most in each step. */
#include "tools/report/report.h"

#include "tools/common/columns.h"
#include "tools/common/doubts.h"
#include "tools/common/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { MOST_STEPS = 40, BAR_WIDTH = 30, GAP = 2 };

struct share {
	struct tally tally;
	struct share_key {
		uintptr_t step;
		const struct function *function;
	} key;
};

struct timeline {
	const struct selection *selection;
	const struct event *event;
	uint64_t step_ns, busiest;
	size_t count;
	struct moment {
		struct tally tally;
		struct share top;
	} steps[MOST_STEPS + 1];
};

static struct timeline sum_steps(const struct selection *selection, const struct column *column)
{
	const struct profile *const profile = selection->profile;
	const uint64_t last =
		(profile->end_ns - selection->options->read.from_ns - 1) / profile->step_ns;
	/* A later file may be longer than the one that set the step. */
	const uint64_t factor = last / MOST_STEPS + 1;
	struct timeline timeline = { selection, column->event, profile->step_ns * factor,
				     .count = (size_t)(last / factor + 1) };
	struct pool shares = POOL_OF(struct share, key);

	LIST_FOR_EACH(struct stack *const, stack, &column->stacks) {
		const struct share_key key = {
			(uintptr_t)(MIN((*stack)->labels->of[LABEL_STEP].successor - 1, last) /
				    factor),
			(*stack)->frames[0]->function
		};
		struct share *const share = pool_intern(&shares, &key, sizeof(key));
		struct moment *const moment = &timeline.steps[key.step];

		tally_add(&share->tally, (*stack)->tally);
		tally_add(&moment->tally, (*stack)->tally);
		if (share->tally.period >= moment->top.tally.period)
			moment->top = *share;
		/* NOLINTNEXTLINE(clang-analyzer-core.Undefined*): all steps start as zeros */
		timeline.busiest = MAX(timeline.busiest, moment->tally.period);
	}
	pool_free(&shares);
	return timeline;
}

static double seconds_at(const struct timeline *timeline, size_t step)
{
	return (double)(timeline->selection->options->read.from_ns + step * timeline->step_ns) /
	       1e9;
}

static void put_object(struct json *json, const struct timeline *timeline, size_t step)
{
	const struct moment *const moment = &timeline->steps[step];
	const struct function *const function = moment->top.key.function;

	json_open_object(json, NULL);
	json_put_string(json, "event", timeline->event->name);
	json_put_real(json, "from", seconds_at(timeline, step));
	json_put_real(json, "to", seconds_at(timeline, step + 1));
	json_put_integer(json, "samples", moment->tally.samples);
	json_put_integer(json, "period", moment->tally.period);
	json_put_string(json, "image",
			function ? selection_file_name(timeline->selection, function->key.image)
				 : NULL);
	json_put_string(json, "symbol", function ? function->name : NULL);
	json_put_real(json, "percent", tally_percent(moment->top.tally, moment->tally));
	if (doubts_partial(timeline->event->doubts))
		json_put_bool(json, "partial", true);
	json_put_doubts(json, timeline->event->doubts);
	json_close_object(json);
}

static void put_line(struct columns *columns, const struct timeline *timeline, size_t step)
{
	const struct moment *const moment = &timeline->steps[step];
	const struct function *const function = moment->top.key.function;
	const double length =
		tally_percent(moment->tally, (struct tally){ .period = timeline->busiest }) *
		BAR_WIDTH / 100;
	char bar[BAR_WIDTH + 1] = "";
	struct arena arena = { 0 };
	int decimals = 0;

	for (uint64_t unit = 1000000000;
	     timeline->step_ns % unit || timeline->selection->options->read.from_ns % unit;
	     unit /= 10)
		decimals++;
	memset(bar, '#', MIN((size_t)(length + 0.999), BAR_WIDTH));
	columns_put_cell(columns, 1, 0, true,
			 arena_printf(&arena, "%.*f", decimals, seconds_at(timeline, step)));
	columns_put_cell(columns, 1, 0, true,
			 arena_printf(&arena, "%" PRIu64, moment->tally.samples));
	if (function) {
		columns_put(columns, bar);
		columns_put_cell(columns, 1, 0, true,
				 arena_printf(&arena, "%.0f%%",
					      tally_percent(moment->top.tally, moment->tally)));
		columns_put(columns, selection_file_name(timeline->selection, function->key.image));
		columns_put(columns, function->name
					     ? function->name
					     : arena_printf(&arena, "(%s)", function->key.reason));
	}
	columns_end_line(columns);
	arena_release(&arena);
}

static void put_table(FILE *out, const struct timeline *timeline)
{
	const char *const headings[] = { "second", "samples",	 timeline->event->name,
					 "top",	   "image name", "symbol name" };
	const bool has_headings = !timeline->selection->options->hides_header ||
				  timeline->selection->column_count > 1;
	struct columns columns = { .gap = GAP };

	for (int pass = 0; pass < 2; pass++, columns.out = out) {
		if (has_headings) {
			columns_end_line(&columns);
			for (size_t i = 0; i < ARRAY_LENGTH(headings); i++)
				columns_put(&columns, headings[i]);
			columns_end_line(&columns);
		}
		for (size_t step = 0; step < timeline->count; step++)
			put_line(&columns, timeline, step);
	}
	columns_free(&columns);
}

void print_timeline(FILE *out, const void *subject)
{
	const struct selection *const selection = subject;
	const struct view_options *const options = selection->options;
	struct json json = { .out = out };

	if (!options->is_json && !options->hides_header)
		describe_selection(out, "", selection);
	for (size_t i = 0; i < selection->column_count; i++) {
		const struct timeline timeline = sum_steps(selection, &selection->columns[i]);

		for (size_t step = 0; options->is_json && step < timeline.count; step++)
			put_object(&json, &timeline, step);
		if (!options->is_json)
			put_table(out, &timeline);
	}
}
