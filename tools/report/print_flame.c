/* SPDX-License-Identifier: MIT */
/*
 * An SVG file with a flame graph for each event. It needs its script only to zoom. Callees hang
 * below their callers: upright, one deep stack would leave the first screen blank.
 */
#include "tools/report/print.h"

#include "tools/perfdata/printable.h"
#include "tools/report/paths.h"

#include <inttypes.h>
#include <stdlib.h>

enum { ROW_HEIGHT = 18, TOP_HEIGHT = 56, CAPTION_HEIGHT = 46, FOOT_HEIGHT = 12 };

/* Narrower frames, in percent, would only make the file too big for a browser. */
static const double narrowest = 0.01;

static const char style[] = "text { font: 12px sans-serif; fill: #111 }\n"
			    "#title { font-size: 16px; font-weight: bold }\n"
			    ".gaps { fill: #b00000; font-weight: bold }\n"
			    ".frame, #reset { cursor: pointer }\n"
			    ".frame rect { stroke: #fff; stroke-width: 1 }\n"
			    ".frame text { pointer-events: none }\n"
			    ".frame:hover rect { stroke: #000; stroke-width: 2 }\n"
			    ".outer { opacity: 0.55 }\n"
			    ".hidden, .narrow text { display: none }\n"
			    "#reset { fill: #0645ad; text-decoration: underline }\n";

static const char script[] =
	"const byId = id => document.getElementById(id);\n"
	"const extent = frame => ({ start: +frame.dataset.start, size: +frame.dataset.size,\n"
	"  depth: +frame.dataset.depth });\n"
	"const graphs = [...document.querySelectorAll('.graph')];\n"
	"function zoom(target) {\n"
	"  const view = extent(target), graph = target.parentNode;\n"
	"  const pixels = document.documentElement.getBoundingClientRect().width;\n"
	"  graph.zoomed = target;\n"
	"  for (const frame of graph.querySelectorAll('.frame')) {\n"
	"    const { start, size, depth } = extent(frame);\n"
	"    const left = Math.max(start, view.start);\n"
	"    const share = (Math.min(start + size, view.start + view.size) - left) / view.size;\n"
	"    frame.classList.toggle('hidden', !(share > 1e-9));\n"
	"    frame.classList.toggle('outer', depth < view.depth);\n"
	"    frame.classList.toggle('narrow', share * pixels < 20);\n"
	"    if (share > 1e-9) {\n"
	"      frame.setAttribute('x', 100 * (left - view.start) / view.size + '%');\n"
	"      frame.setAttribute('width', 100 * share + '%');\n"
	"    }\n"
	"  }\n"
	"  byId('reset').classList.toggle('hidden',\n"
	"    !graphs.some(each => each.zoomed && extent(each.zoomed).depth > 0));\n"
	"}\n"
	"const reset = () => document.querySelectorAll('[data-depth=\"0\"]').forEach(zoom);\n"
	"document.addEventListener('click', event => {\n"
	"  const frame = event.target.closest('.frame');\n"
	"  if (frame) zoom(frame);\n"
	"  else if (event.target === byId('reset')) reset();\n"
	"});\n"
	"document.addEventListener('keydown', event => { if (event.key === 'Escape') reset(); });\n"
	"document.addEventListener('mouseover', event => {\n"
	"  const frame = event.target.closest('.frame');\n"
	"  for (const graph of graphs)\n"
	"    graph.querySelector('.details').textContent =\n"
	"      frame?.parentNode === graph ? frame.querySelector('title').textContent : '';\n"
	"});\n"
	"window.addEventListener('resize', () => graphs.forEach(each => zoom(each.zoomed)));\n"
	"reset();\n";

struct frame {
	const struct label *label;
	size_t depth;
	uint64_t start; /* in events, as the tally's period */
	struct tally tally;
};

struct graph {
	const struct column *column;
	struct paths paths;
	struct frame *frames;
	size_t frame_count, depth;
};

static void keep_frame(struct graph *graph, struct frame frame, double threshold)
{
	if (frame.depth > 0 && (tally_percent(frame.tally, graph->column->selected) < narrowest ||
				tally_percent(frame.tally, graph->column->whole) < threshold))
		return;
	APPEND(graph->frames, graph->frame_count) = frame;
	if (graph->depth < frame.depth)
		graph->depth = frame.depth;
}

/* The paths are sorted, so a frame spans a run of them that start alike. */
static void lay_out(struct graph *graph, double threshold)
{
	static const struct label all = { "all", LABEL_TASK };
	struct frame *open = NULL;
	size_t open_count = 0, capacity = 0;
	uint64_t position = 0;

	keep_frame(graph, (struct frame){ .label = &all, .tally = graph->column->selected },
		   threshold);
	for (size_t i = 0; i < graph->paths.count; i++) {
		const struct path *const path = graph->paths.sorted[i];
		size_t shared = 0;

		while (shared < open_count && shared < path->depth &&
		       open[shared].label == path->labels[shared])
			shared++;
		while (open_count > shared)
			keep_frame(graph, open[--open_count], threshold);
		while (capacity < path->depth)
			APPEND(open, capacity) = (struct frame){ 0 };
		for (; open_count < path->depth; open_count++)
			open[open_count] = (struct frame){ .label = path->labels[open_count],
							   .depth = open_count + 1,
							   .start = position };
		for (size_t depth = 0; depth < open_count; depth++)
			tally_add(&open[depth].tally, path->tally);
		position += path->tally.period;
	}
	while (open_count)
		keep_frame(graph, open[--open_count], threshold);
	free(open);
}

static void put_text(FILE *out, const char *text)
{
	char *const printable = text_printable(text);

	for (const char *next = printable; *next; next++) {
		if (*next == '<' || *next == '>' || *next == '&')
			fprintf(out, "&#%d;", *next);
		else
			fputc(*next, out);
	}
	free(printable);
}

/* The hue tells the kind. The shade follows the name, to tell neighbours apart. */
static void put_colour(FILE *out, const struct label *label)
{
	static const unsigned base[][3] = {
		[LABEL_TASK] = { 195, 195, 195 },
		[LABEL_USER] = { 225, 150, 65 },
		[LABEL_KERNEL] = { 110, 165, 225 },
	};
	const unsigned *const colour = base[label->kind];
	unsigned shade = 0;

	for (const char *next = label->name; *next; next++)
		shade = (shade * 7 + (unsigned char)*next) % 31;
	fprintf(out, "#%02x%02x%02x", colour[0] + shade, colour[1] + shade * 3 / 2,
		colour[2] + shade);
}

/* Each is an <svg> of its own, which cuts its text to its width. */
static void put_frame(FILE *out, const struct graph *graph, const struct frame *frame, size_t top)
{
	static const char *const classes[] = {
		[LABEL_TASK] = "task", [LABEL_USER] = "user", [LABEL_KERNEL] = "kernel"
	};
	const struct tally selected = graph->column->selected;

	fprintf(out,
		"<svg class=\"frame %s\" x=\"%.4f%%\" y=\"%zu\" width=\"%.4f%%\" height=\"%d\" "
		"data-start=\"%" PRIu64 "\" data-size=\"%" PRIu64 "\" data-depth=\"%zu\"><title>",
		classes[frame->label->kind],
		tally_percent((struct tally){ .period = frame->start }, selected),
		top + frame->depth * ROW_HEIGHT, tally_percent(frame->tally, selected), ROW_HEIGHT,
		frame->start, frame->tally.period, frame->depth);
	put_text(out, frame->label->name);
	fprintf(out,
		" (%" PRIu64
		" samples, %.2f%%)</title><rect width=\"100%%\" height=\"100%%\" fill=\"",
		frame->tally.samples, tally_percent(frame->tally, graph->column->whole));
	put_colour(out, frame->label);
	fputs("\"/><text x=\"4\" y=\"13\">", out);
	put_text(out, frame->label->name);
	fputs("</text></svg>\n", out);
}

static size_t height_of(const struct graph *graph)
{
	return CAPTION_HEIGHT + (graph->depth + 1) * ROW_HEIGHT + FOOT_HEIGHT;
}

static void put_graph(FILE *out, const struct graph *graph, size_t top)
{
	char *const caption = describe_column(graph->column);

	fprintf(out, "<g class=\"graph\">\n<text x=\"8\" y=\"%zu\">", top + ROW_HEIGHT);
	put_text(out, caption);
	fputs("</text>\n", out);
	for (size_t i = 0; i < graph->frame_count; i++)
		put_frame(out, graph, &graph->frames[i], top + CAPTION_HEIGHT);
	fprintf(out, "<text class=\"details\" x=\"8\" y=\"%zu\"></text>\n</g>\n",
		top + ROW_HEIGHT + ROW_HEIGHT);
	free(caption);
}

static void put_top(FILE *out, const struct profile *profile, size_t height)
{
	static const struct label keys[] = { { "user", LABEL_USER }, { "kernel", LABEL_KERNEL } };
	char *const gaps = describe_gaps(profile);

	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%zu\">\n"
		"<style>\n%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text id=\"title\" x=\"8\" y=\"22\">",
		height, style);
	put_text(out, profile->first_file);
	if (profile->file_count > 1)
		fprintf(out, " and %zu more", profile->file_count - 1);
	fputs("</text>\n", out);
	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
		fprintf(out, "<rect x=\"%zu\" y=\"34\" width=\"12\" height=\"12\" fill=\"",
			8 + 60 * i);
		put_colour(out, &keys[i]);
		fprintf(out, "\"/><text x=\"%zu\" y=\"44\">%s</text>\n", 24 + 60 * i, keys[i].name);
	}
	fprintf(out,
		"<text x=\"150\" y=\"44\">Click a frame to zoom.</text>\n"
		"<text id=\"reset\" class=\"hidden\" x=\"300\" y=\"44\">Reset zoom</text>\n"
		"<text class=\"gaps\" x=\"400\" y=\"44\">%s</text>\n",
		gaps ? gaps : "");
	free(gaps);
}

void print_flame_graph(FILE *out, const struct selection *selection)
{
	struct graph *const graphs = cli_must(calloc(selection->column_count, sizeof(*graphs)));
	size_t height = TOP_HEIGHT, top = TOP_HEIGHT;

	for (size_t i = 0; i < selection->column_count; i++) {
		graphs[i] = (struct graph){ .column = &selection->columns[i],
					    .paths = paths_new(selection, i) };
		lay_out(&graphs[i], selection->options->threshold);
		height += height_of(&graphs[i]);
	}
	put_top(out, selection->profile, height);
	for (size_t i = 0; i < selection->column_count; i++) {
		put_graph(out, &graphs[i], top);
		top += height_of(&graphs[i]);
		free(graphs[i].frames);
		paths_free(&graphs[i].paths);
	}
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", script);
	free(graphs);
}
