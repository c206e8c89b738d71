/* SPDX-License-Identifier: MIT */
/* Reads a group file: its counters under EVENTSET, and its formulas under METRICS. */
#include "tools/import/lists.h"

#include <errno.h>
#include <stdlib.h>

#include "support/file.h"
#include "tools/import/likwid.h"

enum { MAX_METRICS = 512 };

struct group {
	struct opev_ctx *ctx;
	const char *name;
	struct likwid_group events;
	json_t *rows;
};

static int add_counter(struct group *group, struct span line)
{
	const size_t length = strcspn(line.start, BLANKS);

	if (length >= line.length || group->events.counters.count == MAX_COUNTERS)
		return -EINVAL;

	struct likwid_counter counter = {
		.name = FORMAT("%.*s", (int)length, line.start),
		.event = FORMAT("%.*s", SPAN_ARGS(span_trim(span_from(line, length)))),
	};
	const int result = likwid_find_event(group->ctx, &counter);

	return result < 0 ? result : LIST_ADD(&cli_arena, &group->events.counters, counter);
}

/* "L2 load bandwidth" in the group L2 is L2_L2_load_bandwidth. */
static const char *metric_name(struct group *group, struct span title)
{
	char *const name = FORMAT("%s %.*s", group->name, SPAN_ARGS(title)), *end = name;

	for (const char *c = name; *c; c++)
		if (strchr(WORD_CHARACTERS, *c))
			*end++ = *c;
		else if (end > name && end[-1] != '_')
			*end++ = '_';
	end -= end > name && end[-1] == '_';
	*end = '\0';
	return name;
}

/* TITLE [UNIT] FORMULA, with no blanks in the formula. */
static int add_metric(struct group *group, struct span line)
{
	size_t cut = line.length;

	while (cut && !is_blank(line.start[cut - 1]))
		cut--;
	if (!cut || json_array_size(group->rows) == MAX_METRICS)
		return -EINVAL;

	const char *const formula = FORMAT("%.*s", SPAN_ARGS(span_from(line, cut)));
	const struct span label = span_trim((struct span){ line.start, cut });
	struct span rest = label, title, unit = span_of("");

	span_next(&rest, '[', &title);
	span_next(&rest, ']', &unit);

	json_t *const row =
		row_new_metric(metric_name(group, title), "", FORMAT("%.*s", SPAN_ARGS(unit)),
			       FORMAT("%.*s", SPAN_ARGS(label)));

	likwid_translate(&group->events, formula, row);
	row_add_group(row, group->name);
	json_array_append_new(group->rows, row);
	return 0;
}

static int read_lines(struct group *group, const char *path, struct span text)
{
	int (*add)(struct group * group, struct span line) = NULL;
	struct span line;
	const char line_end = memchr(text.start, '\n', text.length) ? '\n' : '\r';

	for (unsigned number = 1; span_next(&text, line_end, &line); number++) {
		int result = 0;

		line = span_trim(line);
		if (span_matches(line, "LONG"))
			break;
		if (span_matches(line, "EVENTSET"))
			add = add_counter;
		else if (span_matches(line, "METRICS"))
			add = add_metric;
		else if (add && line.length && line.start[0] != '#')
			result = add(group, line);
		if (result == -EINVAL)
			cli_error("%s:%u: expected %s, and at most %d of them", path, number,
				  add == add_counter ? "a counter and an event"
						     : "a title and a formula",
				  add == add_counter ? MAX_COUNTERS : MAX_METRICS);
		if (result < 0)
			return result;
	}
	if (!group->events.counters.count)
		cli_error("%s is not one of LIKWID's groups: it has no counters under EVENTSET",
			  path);
	return group->events.counters.count ? 0 : -EINVAL;
}

int likwid_rows(struct opev_ctx *ctx, const char *path, json_t **rows)
{
	struct group group = { .ctx = ctx, .rows = cli_must(json_array()) };
	char *text;
	size_t length;
	const int result =
		file_read(&cli_arena, strcmp(path, "-") == 0 ? "/dev/stdin" : path, &text, &length);
	const int stem = strcmp(path, "-") == 0 ? 0 : (int)strcspn(basename(path), ".");
	int read = -EINVAL;

	group.name = stem ? FORMAT("%.*s", stem, basename(path)) : "GROUP";
	if (result < 0)
		cli_error("%s: %s", path, strerror(-result));
	else if (memchr(text, '\0', length))
		cli_error("%s has NUL bytes: it is UTF-16 or not text; save it as UTF-8", path);
	else
		read = read_lines(&group, path, skip_byte_order_mark(span_of(text)));
	if (read < 0)
		json_decref(group.rows);
	*rows = group.rows;
	return read;
}
