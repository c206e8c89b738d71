/* SPDX-License-Identifier: MIT */
/* The report for people, in the shape of opreport's. */
#include "tools/report/report.h"

#include "tools/common/columns.h"
#include "tools/view/rows.h"

#include <inttypes.h>
#include <stdlib.h>

enum { GAP = 2, INDENT = 2, RULE_WIDTH = 79, HOTTEST = 10 };

/* Everything is laid out twice: first to measure the columns, then to print. */
struct page {
	struct columns columns;
	const struct selection *selection;
	const struct view_options *options;
	size_t first_column, end_column;
	struct tally running[MOST_EVENTS_ABREAST]; /* of the rows so far */

	bool is_nested;
	bool shows[LABELS];
};

static void put(struct page *page, const char *text)
{
	columns_put_indented(&page->columns, page->is_nested && !page->columns.cell ? INDENT : 0,
			     text);
}

/* Frees `text`. */
static void put_new(struct page *page, char *text)
{
	put(page, text);
	free(text);
}

static void end_line(struct page *page)
{
	columns_end_line(&page->columns);
	page->is_nested = false;
}

static void put_rule(const struct page *page)
{
	for (size_t i = 0; page->columns.out && i <= RULE_WIDTH; i++)
		fputc(i < RULE_WIDTH ? '-' : '\n', page->columns.out);
}

static size_t cells_per_event(const struct page *page)
{
	return 2 + (page->options->accumulates ? 2U : 0) +
	       (options_count_every_frame(page->options) ? 2U : 0);
}

static void put_event_names(struct page *page)
{
	if (page->options->shows_addresses)
		put(page, "");
	for (size_t i = page->first_column; i < page->end_column; i++)
		columns_put_over(&page->columns, cells_per_event(page),
				 page->selection->columns[i].event->name);
	for (size_t i = 0; i < page->selection->formulas.count; i++)
		columns_put_over(&page->columns, 2, page->selection->formulas.items[i]->name);
	end_line(page);
}

static void put_if(struct page *page, bool is_shown, const char *text)
{
	if (is_shown)
		put(page, text);
}

static void put_headings(struct page *page)
{
	const struct view_options *const options = page->options;
	const bool has_symbols = options->view != VIEW_IMAGES;

	put_if(page, options->shows_addresses, "vma");
	for (size_t i = page->first_column; i < page->end_column; i++) {
		put(page, "samples");
		put(page, "       %");
		put_if(page, options->accumulates, "cum. samples");
		put_if(page, options->accumulates, "  cum. %");
		put_if(page, options_count_every_frame(options), "total");
		put_if(page, options_count_every_frame(options), " total %");
	}
	for (size_t i = 0; i < page->selection->formulas.count; i++) {
		put(page, "value");
		put(page, "error");
	}
	for (size_t i = FIRST_PLAIN_LABEL; i < LABELS; i++)
		put_if(page, page->shows[i], label_kinds[i].name);
	put_if(page, options->symbols.wants_lines, "linenr info");
	put(page, "image name");
	put_if(page, has_symbols && page->shows[LABEL_APPLICATION], "app name");
	put_if(page, has_symbols, "symbol name");
	end_line(page);
}

static void put_tally(struct page *page, bool is_shown, struct tally tally, struct tally whole)
{
	char samples[32] = "0", percent[32] = "  0.0000";

	if (tally.samples) {
		snprintf(samples, sizeof(samples), "%" PRIu64, tally.samples);
		snprintf(percent, sizeof(percent), "%8.4f", tally_percent(tally, whole));
	}
	put(page, is_shown ? samples : "");
	put(page, is_shown ? percent : "");
}

static void put_numbers(struct page *page, const struct view_row *row,
			const struct view_row *parent)
{
	const struct view_options *const options = page->options;

	for (size_t i = page->first_column; i < page->end_column; i++) {
		const struct cell cell = cells_at(&row->cells, i);
		const struct tally whole = parent && !options->has_global_percent
						   ? cells_at(&parent->cells, i).total
						   : page->selection->columns[i].whole;
		struct tally *const running = &page->running[i - page->first_column];

		if (!parent)
			tally_add(running, cell.own);
		put_tally(page, true, cell.own, whole);
		if (options->accumulates)
			put_tally(page, !parent, *running, whole);
		if (options_count_every_frame(options))
			put_tally(page, row->has_total && !parent, cell.total, whole);
	}
}

static void put_formulas(struct page *page, const struct view_row *row, bool by_total)
{
	const struct selection *const selection = page->selection;

	for (size_t i = 0; i < selection->formulas.count; i++) {
		const struct derived_text text = derived_text(derive_from_cells(
			selection->profile, selection->formulas.items[i], &row->cells, by_total));

		put(page, text.value);
		put(page, text.error);
	}
}

static void put_names(struct page *page, const struct row_key *key, const char *suffix)
{
	const struct selection *const selection = page->selection;
	const struct function *const function = key->function;
	const size_t indent = page->is_nested ? INDENT : 0;

	if (!function) {
		columns_put_indented(
			&page->columns, indent,
			selection_file_name(selection,
					    key->image ? key->image : application_of(key->labels)));
		return;
	}
	put(page, selection_file_name(selection, key->image));
	if (page->shows[LABEL_APPLICATION])
		put(page, selection_file_name(selection, application_of(key->labels)));

	char *const name = function->name ? cli_format("%s%s", function->name, suffix)
					  : cli_format("(%s)%s", function->key.reason, suffix);

	columns_put_indented(&page->columns, indent, name);
	free(name);
}

/* A nested row has a `parent`, which is the row itself for its own share. */
static void put_row(struct page *page, const struct view_row *row, const struct view_row *parent)
{
	const struct view_options *const options = page->options;
	const struct row_key *const key = &row->key;
	const bool is_own_share = parent && parent == row;
	char digits[LABEL_TEXT_SIZE];

	page->is_nested = parent != NULL;
	if (options->shows_addresses)
		put_new(page, cli_format("%08" PRIx64, key->address));
	put_numbers(page, row, parent);
	put_formulas(page, row, !is_own_share);
	for (size_t i = FIRST_PLAIN_LABEL; i < LABELS; i++)
		if (page->shows[i])
			put(page, label_text(key->labels, i, digits));
	if (key->line.file)
		put_new(page, cli_format("%s:%" PRIuPTR,
					 options->shows_paths ? key->line.file
							      : text_base_name(key->line.file),
					 key->line.number));
	else
		put_if(page, options->symbols.wants_lines, "-");
	if (!page->is_nested || options->view != VIEW_ADDRESSES)
		put_names(page, key, is_own_share ? " [self]" : "");
	end_line(page);
}

static void put_children(struct page *page, const struct view_row *row, enum relation relation)
{
	for (size_t i = 0; i < row->children.count; i++)
		if (row->children.items[i]->key.relation == relation)
			put_row(page, row->children.items[i], row);
}

static void put_rows(struct page *page, const struct view_row *top)
{
	memset(page->running, 0, sizeof(page->running));
	if (page->options->view == VIEW_CALLS && !page->options->hides_header)
		put_rule(page);
	for (size_t i = 0; i < top->children.count; i++) {
		const struct view_row *const row = top->children.items[i];

		put_children(page, row, RELATION_CALLER);
		put_row(page, row, NULL);
		put_children(page, row, RELATION_PART);
		put_children(page, row, RELATION_CALLEE);
		if (page->options->view == VIEW_CALLS) {
			put_row(page, row, row);
			put_rule(page);
		}
	}
}

/* A text that would be the same in every row is left out, unless it was asked for. */
static void choose_columns(struct page *page, const struct view_row *top)
{
	for (size_t label = 0; label < LABELS; label++) {
		const bool is_number = label_kinds[label].is_number || label == LABEL_COMM;

		page->shows[label] =
			!is_number && page->options->read.separates[label] == SEPARATE_ALWAYS;
		for (size_t i = 0; i < top->children.count; i++)
			page->shows[label] |=
				top->children.items[i]->key.labels->of[label].successor !=
				(is_number
					 ? 0
					 : top->children.items[0]->key.labels->of[label].successor);
	}
}

static void put_table(FILE *out, const struct selection *selection, size_t first_column,
		      size_t end_column)
{
	struct page page = { .columns.gap = GAP,
			     .selection = selection,
			     .options = selection->options,
			     .first_column = first_column,
			     .end_column = end_column };
	struct view_rows rows;

	/* A table of formulas alone needs all of their operands. */
	rows_build(&rows, selection, first_column,
		   end_column ? end_column : selection->column_count);
	if (page.options->lists_hottest && page.options->view == VIEW_SYMBOLS &&
	    rows.top.children.count > HOTTEST)
		rows.top.children.count = HOTTEST;
	choose_columns(&page, &rows.top);
	put_headings(&page);
	put_rows(&page, &rows.top);
	page.columns.out = out;
	if (!page.options->hides_header)
		fputc('\n', out);
	/* One of several tables cannot do without its event's name. */
	if (!page.options->hides_header || selection->column_count > MOST_EVENTS_ABREAST)
		put_event_names(&page);
	if (!page.options->hides_header)
		put_headings(&page);
	put_rows(&page, &rows.top);
	columns_free(&page.columns);
	view_rows_free(&rows);
}

static void put_hottest(FILE *out, struct selection selection)
{
	struct view_options options = *selection.options;

	options.view = VIEW_SYMBOLS;
	options.sort_keys.count = 0;
	options.reverses = false;
	selection.options = &options;
	fputs("\nThe hottest functions; -l lists them all", out);
	put_table(out, &selection, 0, selection.column_count);
}

void print_table(FILE *out, const void *subject)
{
	const struct selection *const selection = subject;
	if (!selection->options->hides_header)
		describe_selection(out, "", selection);
	if (selection->column_count <= MOST_EVENTS_ABREAST) {
		put_table(out, selection, 0, selection->column_count);
		if (selection->options->lists_hottest)
			put_hottest(out, *selection);
		return;
	}
	for (size_t i = 0; i < selection->column_count; i++) {
		struct selection part = *selection;

		part.formulas.count = 0;
		if (selection->columns[i].stacks.count)
			put_table(out, &part, i, i + 1);
	}
	if (selection->formulas.count)
		put_table(out, selection, 0, 0);
}
