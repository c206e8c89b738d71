/* SPDX-License-Identifier: MIT */
/* opreport: loads one profile, or the two of SHARED { OLD } { NEW }, for a printer. */
#include "tools/oprofile/opreport.h"

#include <inttypes.h>
#include <stdlib.h>

/* The range is that of its samples. */
static const char *name_anonymous(const struct profile *profile)
{
	const struct image *image = NULL;
	uint64_t low = UINT64_MAX, high = 0;

	POOL_FOR_EACH(const struct location, location, &profile->locations) {
		if (strcmp(location->key.image->key.path, ANONYMOUS_NAME) != 0)
			continue;
		image = location->key.image;
		low = location->key.offset < low ? location->key.offset : low;
		high = location->key.offset > high ? location->key.offset : high;
	}
	if (!image)
		return NULL;
	return arena_printf(&cli_arena, "anon (tgid:%s range:0x%" PRIx64 "-0x%" PRIx64 ")",
			    image->pids[0] && image->pids[0] == image->pids[1]
				    ? arena_printf(&cli_arena, "%" PRIu32, image->pids[0])
				    : "all",
			    low, high);
}

const char *opreport_image(const struct opreport *report, const char *path)
{
	if (strcmp(path, ANONYMOUS_NAME) == 0 && report->anonymous)
		return report->anonymous;
	return strcmp(path, PERFDATA_KERNEL_NAME) == 0 ? OPROFILE_KERNEL_IMAGE : path;
}

/* Scripts take the kernel's path in the place of a symbol for a fault. */
const char *opreport_symbol(const struct opreport *report, const struct function *function)
{
	if (function->name)
		return function->name;
	return function->is_kernel ? "(no symbols)" : opreport_image(report, function->key.image);
}

static int load(struct opreport *report, const char *const *operands, options_fn *take,
		bool is_compared)
{
	struct view_options *const options = &report->options;
	const unsigned threads = 1U << LABEL_PROCESS | 1U << LABEL_THREAD;
	const int status = take(options, operands);

	if (status != 0)
		return status;
	if (options->counts_callees)
		return cli_usage_error("opreport has no column for --total; use 'opev report'");
	if (options->view == VIEW_LINES || (report->title && options->view == VIEW_IMAGES))
		options->view = VIEW_SYMBOLS;
	if (is_compared && (options->view != VIEW_SYMBOLS || report->title))
		return cli_usage_error("profiles are compared with --symbols, and without "
				       "--details, --callgraph and --xml");
	for (size_t label = FIRST_PLAIN_LABEL; is_compared && label < LABELS; label++)
		options->read.separates[label] = SEPARATE_NEVER;
	/* OProfile's layouts have no place for a label that is a name. */
	for (size_t label = FIRST_PLAIN_LABEL; label < LABELS; label++)
		if (!label_kinds[label].is_number)
			options->read.separates[label] = SEPARATE_NEVER;

	const double threshold = options->threshold;

	/* A symbol that is under the threshold on one side only is neither new nor gone. */
	options->threshold = is_compared ? 0 : threshold;
	if (oprofile_view_load(&report->view, options,
			       1U << LABEL_CPU | (report->title ? 0 : threads)) < 0)
		return EXIT_FAILURE;
	rows_build(&report->rows, &report->view.selection, 0, report->view.selection.column_count);
	options->threshold = threshold;
	report->anonymous = name_anonymous(&report->view.profile);
	return 0;
}

/* Gives each side its own operands after the shared ones. Returns how many pairs of braces, or -1.
 */
static int split_sides(const char *const *operands, struct words sides[2])
{
	int count = 0;
	bool is_open = false;

	for (; *operands; operands++) {
		const bool opens = strcmp(*operands, "{") == 0,
			   closes = strcmp(*operands, "}") == 0;

		if ((opens && (is_open || count == 2)) || (closes && !is_open))
			return -1;
		count += closes;
		is_open = opens || (is_open && !closes);
		for (int side = 0; !opens && !closes && side < 2; side++)
			if (!is_open || side == count)
				LIST_ADD(&cli_arena, &sides[side], *operands);
	}
	for (int side = 0; side < 2; side++)
		LIST_ADD(&cli_arena, &sides[side], (const char *)NULL);
	return is_open || count == 1 ? -1 : count;
}

static int check_alike(const struct oprofile_view *old, const struct oprofile_view *new)
{
	bool is_alike = old->classes.count == new->classes.count;

	for (size_t i = 0; is_alike && i < old->classes.count; i++)
		is_alike = strcmp(old->classes.items[i].event->name,
				  new->classes.items[i].event->name) == 0 &&
			   old->classes.items[i].event->mask == new->classes.items[i].event->mask;
	if (is_alike)
		return 0;
	cli_error("the two profiles have different events");
	cli_hint("choose one that both have with event:NAME");
	return EXIT_FAILURE;
}

static void opreport_free(struct opreport *report)
{
	view_rows_free(&report->rows);
	oprofile_view_free(&report->view);
	arena_release(&report->options.arena);
}

int opreport_run(const char *const *operands, options_fn *take, const char *title)
{
	struct words sides[2] = { { 0 } };
	const int pairs = split_sides(operands, sides);
	struct opreport old = { .title = title }, new = { .title = title };

	if (pairs < 0)
		return cli_usage_error("a comparison is written SHARED { OLD } { NEW }");

	int status = pairs ? load(&old, sides[0].items, take, true) : 0;

	if (status == 0)
		status = load(&new, sides[1].items, take, pairs);
	if (status == 0 && pairs) {
		new.old = &old;
		status = check_alike(&old.view, &new.view);
	}
	if (status == 0 && output_write(new.options.output,
					title ? opreport_print_xml : opreport_print_text, &new) < 0)
		status = EXIT_FAILURE;
	opreport_free(&old);
	opreport_free(&new);
	return status;
}
