/* SPDX-License-Identifier: MIT */
/* The printers of whole stacks. */
#include "tools/report/report.h"

#include "support/clock.h"
#include "tools/view/flame.h"

#include <inttypes.h>
#include <stdlib.h>

struct rating {
	const struct profile *profile;
	const struct formula *formula;
};

static char *rate_frame(const void *context, const struct tally *tallies, double *value)
{
	const struct rating *const rating = context;
	const struct derived derived = derive(rating->profile, rating->formula, tallies);
	const struct derived_text text = derived_text(derived);
	const char *const unit = rating->formula->unit;

	*value = derived.value;
	if (derived.reason)
		return cli_format("%" PRIu64 " samples, %s", derived.samples, derived.reason);
	return cli_format("%" PRIu64 " samples, %s %s%s%s", derived.samples, text.value, text.error,
			  *unit ? " " : "", unit);
}

static void add_formula(struct flame_page *page, const struct selection *selection,
			const struct rating *rating)
{
	const struct formula *const formula = rating->formula;
	char *const definition = describe_formula(formula);
	struct flame_graph graph = {
		.caption = cli_format(
			"%s; the width is the samples of its operands, and grey has too few",
			definition),
		.paths = paths_new(formula->operand_count),
		.weighs_samples = true,
		.rate = rate_frame,
		.context = rating,
		.unit = formula->unit,
	};

	for (size_t i = 0; i < formula->operand_count; i++)
		paths_add(&graph.paths, i, selection, formula->operands[i]->column);
	paths_sort(&graph.paths);
	LIST_ADD(NULL, page, graph);
	free(definition);
}

static void add_event(struct flame_page *page, const struct selection *selection, size_t column)
{
	struct flame_graph graph = { .caption = describe_column(&selection->columns[column]),
				     .paths = paths_new(1),
				     .whole = selection->columns[column].whole.period };

	paths_add(&graph.paths, 0, selection, column);
	paths_sort(&graph.paths);
	LIST_ADD(NULL, page, graph);
}

enum { RUNNING, WAITING, WALL_SERIES };

/* Where one clock and one kind of wait are shown, they add up to wall time. */
struct wall {
	size_t columns[WALL_SERIES];
	struct tally whole;
};

static bool find_wall(const struct selection *selection, struct wall *wall)
{
	size_t counts[WALL_SERIES] = { 0 };

	*wall = (struct wall){ 0 };
	for (size_t i = 0; i < selection->column_count; i++) {
		const struct event *const event = selection->columns[i].event;

		if (!event->is_cpu_time && !event->is_wait)
			continue;
		counts[event->is_wait]++;
		wall->columns[event->is_wait] = i;
		tally_add(&wall->whole, selection->columns[i].whole);
	}
	return counts[RUNNING] == 1 && counts[WAITING] == 1;
}

static struct paths paths_of_wall(const struct selection *selection, const struct wall *wall)
{
	struct paths paths = paths_new(WALL_SERIES);

	for (size_t i = 0; i < WALL_SERIES; i++)
		paths_add(&paths, i, selection, wall->columns[i]);
	paths_sort(&paths);
	return paths;
}

static char *rate_wall(const void *context, const struct tally *tallies, double *value)
{
	const struct wall *const wall = context;
	struct tally both = tallies[RUNNING];

	tally_add(&both, tallies[WAITING]);
	*value = tally_percent(tallies[RUNNING], both);
	return cli_format("%.3f ms, %.2f%%, of which %.0f%% waiting",
			  (double)both.period / NS_PER_MS, tally_percent(both, wall->whole),
			  tally_percent(tallies[WAITING], both));
}

static void add_wall(struct flame_page *page, const struct selection *selection,
		     const struct wall *wall)
{
	const struct flame_graph graph = {
		.caption = cli_format("Wall time: %s and %s; blue waits, and red runs",
				      selection->columns[wall->columns[RUNNING]].event->name,
				      selection->columns[wall->columns[WAITING]].event->name),
		.paths = paths_of_wall(selection, wall),
		.whole = wall->whole.period,
		.rate = rate_wall,
		.context = wall,
		.unit = "% running",
		.high = 100,
	};

	LIST_ADD(NULL, page, graph);
}

/* A graph of wall time, one for each formula, coloured by its value, and one for each event. */
void print_flame_graph(FILE *out, const void *subject)
{
	const struct selection *const selection = subject;
	struct flame_page page = { .title = describe_files(selection->profile),
				   .gaps = describe_gaps(selection->profile),
				   .threshold = selection->options->threshold };
	struct rating *const ratings =
		cli_must(calloc(selection->formulas.count + 1, sizeof(*ratings)));
	struct wall wall;
	char *const window = describe_window(selection), *const files = page.title;

	page.title = cli_format("%s%s%s", files, window ? ", " : "", window ? window : "");
	free(window);
	free(files);
	if (find_wall(selection, &wall))
		add_wall(&page, selection, &wall);
	for (size_t i = 0; i < selection->formulas.count; i++) {
		ratings[i] = (struct rating){ selection->profile, selection->formulas.items[i] };
		add_formula(&page, selection, &ratings[i]);
	}
	for (size_t i = 0; i < selection->column_count; i++)
		if (selection->columns[i].stacks.count)
			add_event(&page, selection, i);
	/* Empty graphs would push the others off the first screen. */
	for (size_t i = 0; i < selection->column_count; i++)
		if (!selection->columns[i].stacks.count)
			add_event(&page, selection, i);
	flame_draw(out, &page);
	flame_page_free(&page);
	free(ratings);
}

/* The format has room for one event. */
static size_t choose_column(const struct selection *selection)
{
	size_t column = 0;

	while (column + 1 < selection->column_count && !selection->columns[column].selected.samples)
		column++;

	const struct event *const event = selection->columns[column].event;

	if (selection->column_count > 1) {
		cli_warning("these are the stacks of %s only", event->name);
		cli_hint("choose an event with event:NAME");
	}
	if (event->periods_vary && !event->is_timed)
		cli_warning("the period of %s varies, so the numbers are events, not samples",
			    event->name);
	return column;
}

static void put_path(FILE *out, const struct path *path)
{
	for (size_t i = 0; i < path->depth; i++) {
		if (i > 0)
			fputc(';', out);
		for (const char *name = path->steps[i]->name; *name; name++)
			fputc(*name == ';' ? ':' : *name, out);
		if (path->steps[i]->kind == STEP_KERNEL)
			fputs("_[k]", out);
	}
}

/* In nanoseconds. A wait ends in a frame that says so. */
static void fold_wall(FILE *out, const struct selection *selection, const struct wall *wall)
{
	struct paths paths = paths_of_wall(selection, wall);

	for (size_t i = 0; i < paths.count * WALL_SERIES; i++) {
		const struct path *const path = paths.items[i / WALL_SERIES];
		const struct tally tally = path->tallies[i % WALL_SERIES];

		if (!tally.samples ||
		    tally_percent(tally, wall->whole) < selection->options->threshold)
			continue;
		put_path(out, path);
		fprintf(out, "%s %" PRIu64 "\n", i % WALL_SERIES == WAITING ? ";[waiting]" : "",
			tally.period);
	}
	paths_free(&paths);
}

/* "outer;inner COUNT", as flame graph tools read it. */
void print_folded(FILE *out, const void *subject)
{
	const struct selection *const selection = subject;
	struct wall wall;

	if (selection->column_count == WALL_SERIES && find_wall(selection, &wall)) {
		fold_wall(out, selection, &wall);
		return;
	}

	const size_t index = choose_column(selection);
	const struct column *const column = &selection->columns[index];
	struct paths paths = paths_new(1);

	paths_add(&paths, 0, selection, index);
	paths_sort(&paths);
	for (size_t i = 0; i < paths.count; i++) {
		const struct tally tally = paths.items[i]->tallies[0];

		if (tally_percent(tally, column->whole) < selection->options->threshold)
			continue;
		put_path(out, paths.items[i]);
		fprintf(out, " %" PRIu64 "\n",
			column->event->periods_vary ? tally.period : tally.samples);
	}
	paths_free(&paths);
}
