/* SPDX-License-Identifier: MIT */
/* Callees hang below their callers: upright, one deep stack would leave the first screen blank. */
#include "tools/view/flame.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { ROW_HEIGHT = 18, TOP_HEIGHT = 56, CAPTION_HEIGHT = 46, FOOT_HEIGHT = 20 };

/* Narrower frames, in percent, would only make the file too big for a browser. */
static const double narrowest = 0.01;

/* The width of a letter, in a window of the usual size. */
#define LETTER_PERCENT 0.55

/* The build makes these from flame.css and flame.js. */
extern const char flame_css[], flame_js[];

struct frame {
	const struct step *step;
	size_t depth;
	size_t first, end; /* the paths that it spans */
	char *rating;
	double value; /* NAN if it has none */
};

struct layout {
	const struct flame_graph *graph;
	struct tally *sums; /* of each series over the paths before each path, and over all */
	LIST_OF(struct frame) frames;
	size_t depth;
	double low, high;
};

static void sum_paths(struct layout *layout)
{
	const struct paths *const paths = &layout->graph->paths;
	const size_t series = paths->series_count;

	layout->sums = cli_must(calloc(paths->count + 1, series * sizeof(struct tally)));
	for (size_t i = 0; i < paths->count * series; i++) {
		layout->sums[i + series] = layout->sums[i];
		tally_add(&layout->sums[i + series], paths->items[i / series]->tallies[i % series]);
	}
}

static struct tally tally_of(const struct layout *layout, size_t series, size_t first, size_t end)
{
	const size_t count = layout->graph->paths.series_count;
	const struct tally before = layout->sums[first * count + series];
	const struct tally after = layout->sums[end * count + series];

	return (struct tally){ after.samples - before.samples, after.period - before.period,
			       after.squares - before.squares };
}

static uint64_t width_of(const struct layout *layout, size_t first, size_t end)
{
	struct tally sum = { 0 };

	for (size_t i = 0; i < layout->graph->paths.series_count; i++)
		tally_add(&sum, tally_of(layout, i, first, end));
	return layout->graph->weighs_samples ? sum.samples : sum.period;
}

/* With `whole` 0, of the graph's width. */
static double percent_of(const struct layout *layout, uint64_t width, uint64_t whole)
{
	if (!whole)
		whole = width_of(layout, 0, layout->graph->paths.count);
	return whole ? 100.0 * (double)width / (double)whole : 0;
}

static void rate_frame(struct layout *layout, struct frame *frame)
{
	const struct flame_graph *const graph = layout->graph;
	struct tally *const tallies = cli_must(calloc(graph->paths.series_count, sizeof(*tallies)));

	for (size_t i = 0; i < graph->paths.series_count; i++)
		tallies[i] = tally_of(layout, i, frame->first, frame->end);
	frame->rating = graph->rate(graph->context, tallies, &frame->value);
	layout->low = fmin(layout->low, frame->value);
	layout->high = fmax(layout->high, frame->value);
	free(tallies);
}

static void keep_frame(struct layout *layout, struct frame frame, size_t end, double threshold)
{
	const uint64_t width = width_of(layout, frame.first, end);

	if (frame.depth > 0 && (percent_of(layout, width, 0) < narrowest ||
				percent_of(layout, width, layout->graph->whole) < threshold))
		return;
	frame.end = end;
	frame.value = NAN;
	if (layout->graph->rate)
		rate_frame(layout, &frame);
	LIST_ADD(NULL, &layout->frames, frame);
	if (layout->depth < frame.depth)
		layout->depth = frame.depth;
}

/* The paths are sorted, so a frame spans a run of them that start alike. */
static struct layout lay_out(const struct flame_graph *graph, double threshold)
{
	static const struct step all = { "all", STEP_TASK, NULL };
	struct layout layout = { .graph = graph, .low = NAN, .high = NAN };
	LIST_OF(struct frame) open = { 0 };

	sum_paths(&layout);
	keep_frame(&layout, (struct frame){ .step = &all }, graph->paths.count, threshold);
	for (size_t i = 0; i < graph->paths.count; i++) {
		const struct path *const path = graph->paths.items[i];
		size_t shared = 0;

		while (shared < open.count && shared < path->depth &&
		       open.items[shared].step == path->steps[shared])
			shared++;
		while (open.count > shared)
			keep_frame(&layout, open.items[--open.count], i, threshold);

		for (size_t depth = shared; depth < path->depth; depth++)
			LIST_ADD(NULL, &open,
				 (struct frame){ path->steps[depth], depth + 1, .first = i });
	}
	while (open.count)
		keep_frame(&layout, open.items[--open.count], graph->paths.count, threshold);
	free(open.items);
	if (graph->low < graph->high) {
		layout.low = graph->low;
		layout.high = graph->high;
	}
	return layout;
}

static void put_text(FILE *out, const char *text)
{
	char *const printable = text_printable(text);

	for (const char *next = printable; *next; next++) {
		if (*next == '<' || *next == '>' || *next == '&' || *next == '"')
			fprintf(out, "&#%d;", *next);
		else
			fputc(*next, out);
	}
	free(printable);
}

/* The hue tells the kind. The shade follows the name, to tell neighbours apart. */
static void put_colour(FILE *out, const struct step *step)
{
	static const unsigned base[][3] = {
		[STEP_TASK] = { 195, 195, 195 },
		[STEP_USER] = { 225, 150, 65 },
		[STEP_KERNEL] = { 110, 165, 225 },
	};
	const unsigned *const colour = base[step->kind];
	unsigned shade = 0;

	for (const char *next = step->name; *next; next++)
		shade = (shade * 7 + (unsigned char)*next) % 31;
	fprintf(out, "#%02x%02x%02x", colour[0] + shade, colour[1] + shade * 3 / 2,
		colour[2] + shade);
}

/* From blue at 0 through a pale yellow to red at 1, and grey for NAN. */
static void put_heat(FILE *out, double heat)
{
	static const double cold[] = { 90, 150, 230 }, mild[] = { 250, 240, 200 };
	static const double hot[] = { 240, 95, 80 }, none[] = { 205, 205, 205 };
	const double *const end = isnan(heat) ? none : heat < 0.5 ? cold : hot;
	const double way = fmin(fabs(2 * heat - 1), 1);

	fputc('#', out);
	for (size_t i = 0; i < ARRAY_LENGTH(mild); i++)
		fprintf(out, "%02x", (unsigned)(mild[i] + way * (end[i] - mild[i])));
}

static double heat_of(const struct layout *layout, double value)
{
	if (layout->low < layout->high)
		return (value - layout->low) / (layout->high - layout->low);
	return isnan(value) ? value : 0.5;
}

/* Each is an <svg> of its own, which cuts its text to its width. */
static void put_frame(FILE *out, const struct layout *layout, const struct frame *frame, size_t top)
{
	static const char *const classes[] = {
		[STEP_TASK] = "task", [STEP_USER] = "user", [STEP_KERNEL] = "kernel"
	};
	const uint64_t start = width_of(layout, 0, frame->first);
	const uint64_t width = width_of(layout, frame->first, frame->end);

	fprintf(out,
		"<svg class=\"frame %s\" x=\"%.4f%%\" y=\"%zu\" width=\"%.4f%%\" height=\"%d\" "
		"data-start=\"%" PRIu64 "\" data-size=\"%" PRIu64 "\" data-depth=\"%zu\"><title>",
		classes[frame->step->kind], percent_of(layout, start, 0),
		top + frame->depth * ROW_HEIGHT, percent_of(layout, width, 0), ROW_HEIGHT, start,
		width, frame->depth);
	put_text(out, frame->step->name);
	fputs(" (", out);
	if (frame->rating)
		put_text(out, frame->rating);
	else
		fprintf(out, "%" PRIu64 " samples, %.2f%%",
			tally_of(layout, 0, frame->first, frame->end).samples,
			percent_of(layout, width, layout->graph->whole));
	fputs(")</title><rect width=\"100%\" height=\"100%\" fill=\"", out);
	if (frame->rating)
		put_heat(out, heat_of(layout, frame->value));
	else
		put_colour(out, frame->step);
	fputs("\"/><text x=\"4\" y=\"13\"", out);

	/* The script chooses again, once it knows the window's width. */
	const bool is_brief =
		frame->step->brief &&
		(double)strlen(frame->step->name) * LETTER_PERCENT > percent_of(layout, width, 0);

	if (frame->step->brief) {
		fputs(" data-name=\"", out);
		put_text(out, frame->step->name);
		fputs("\" data-brief=\"", out);
		put_text(out, frame->step->brief);
		fputc('"', out);
	}
	fputc('>', out);
	put_text(out, is_brief ? frame->step->brief : frame->step->name);
	fputs("</text></svg>\n", out);
}

static size_t head_height(const struct layout *layout)
{
	return CAPTION_HEIGHT + (layout->graph->rate ? ROW_HEIGHT : 0);
}

static size_t height_of(const struct layout *layout)
{
	return head_height(layout) + (layout->depth + 1) * ROW_HEIGHT + FOOT_HEIGHT;
}

static void put_scale(FILE *out, const struct layout *layout, size_t top)
{
	enum { STEPS = 4, STEP_WIDTH = 130 };

	for (size_t i = 0; i <= STEPS; i++) {
		const double value = layout->low + (layout->high - layout->low) * (double)i / STEPS;

		if (isnan(value) || (i > 0 && layout->low == layout->high))
			return;
		fprintf(out, "<rect x=\"%zu\" y=\"%zu\" width=\"12\" height=\"12\" fill=\"",
			8 + STEP_WIDTH * i, top - 10);
		put_heat(out, heat_of(layout, value));
		fprintf(out, "\"/><text class=\"scale\" x=\"%zu\" y=\"%zu\">%.4g ",
			24 + STEP_WIDTH * i, top, value);
		put_text(out, layout->graph->unit);
		fputs("</text>\n", out);
	}
}

static void put_graph(FILE *out, const struct layout *layout, size_t top)
{
	const size_t frames_top = top + head_height(layout);

	fprintf(out, "<g class=\"graph\" data-rows=\"%zu\">\n<text x=\"8\" y=\"%zu\">",
		layout->depth + 1, top + ROW_HEIGHT);
	put_text(out, layout->graph->caption);
	fputs("</text>\n", out);
	put_scale(out, layout, top + ROW_HEIGHT + ROW_HEIGHT);
	for (size_t i = 0; i < layout->frames.count; i++)
		put_frame(out, layout, &layout->frames.items[i], frames_top);
	fprintf(out,
		"<text class=\"details\" x=\"8\" y=\"%zu\"></text>\n"
		"<text class=\"found\" x=\"99%%\" y=\"%zu\"></text>\n"
		"<text class=\"more\" x=\"8\" y=\"%zu\"></text>\n</g>\n",
		frames_top - 10, frames_top - 10, top + height_of(layout) - 6);
}

static void put_top(FILE *out, const struct flame_page *page, size_t height)
{
	static const struct step keys[] = { { "user", STEP_USER, NULL },
					    { "kernel", STEP_KERNEL, NULL } };
	/* Graphs that have a scale come first, and the keys would seem to be theirs. */
	const bool has_keys = !page->count || !page->items[0].rate;

	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%zu\">\n"
		"<style>\n%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text id=\"title\" x=\"8\" y=\"22\">",
		height, flame_css);
	put_text(out, page->title);
	fputs("</text>\n", out);
	for (size_t i = 0; has_keys && i < ARRAY_LENGTH(keys); i++) {
		fprintf(out, "<rect x=\"%zu\" y=\"34\" width=\"12\" height=\"12\" fill=\"",
			8 + 60 * i);
		put_colour(out, &keys[i]);
		fprintf(out, "\"/><text x=\"%zu\" y=\"44\">%s</text>\n", 24 + 60 * i, keys[i].name);
	}
	fprintf(out,
		"<text x=\"%d\" y=\"44\">Click a frame to zoom.</text>\n"
		"<text id=\"reset\" class=\"hidden\" x=\"300\" y=\"44\">Reset zoom</text>\n"
		"<text id=\"search\" x=\"99%%\" y=\"22\">Search (/)</text>\n"
		"<text class=\"gaps\" x=\"400\" y=\"44\">",
		has_keys ? 150 : 8);
	put_text(out, page->gaps ? page->gaps : "");
	fputs("</text>\n", out);
}

void flame_draw(FILE *out, const void *subject)
{
	const struct flame_page *const page = subject;
	struct layout *const layouts = cli_must(calloc(page->count + 1, sizeof(*layouts)));
	size_t height = TOP_HEIGHT, top = TOP_HEIGHT;

	for (size_t i = 0; i < page->count; i++) {
		layouts[i] = lay_out(&page->items[i], page->threshold);
		height += height_of(&layouts[i]);
	}
	put_top(out, page, height);
	for (struct layout *layout = layouts; layout < layouts + page->count; layout++) {
		put_graph(out, layout, top);
		top += height_of(layout);
		for (size_t i = 0; i < layout->frames.count; i++)
			free(layout->frames.items[i].rating);
		free(layout->frames.items);
		free(layout->sums);
	}
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_js);
	free(layouts);
}

void flame_page_free(struct flame_page *page)
{
	for (size_t i = 0; i < page->count; i++) {
		free(page->items[i].caption);
		paths_free(&page->items[i].paths);
	}
	free(page->items);
	free(page->title);
	free(page->gaps);
}
