/* SPDX-License-Identifier: MIT */
/* The report for people, in the shape of opreport's. */
#include "tools/report/print.h"

#include "tools/common/utf8.h"
#include "tools/perfdata/printable.h"
#include "tools/perfdata/records.h"
#include "tools/report/derive.h"
#include "tools/report/describe.h"
#include "tools/report/rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { GAP = 2, INDENT = 2, RULE_WIDTH = 79 };

/* Everything is laid out twice: first to measure the columns, then to print. */
struct page {
	FILE *out; /* NULL while measuring */
	const struct selection *selection;
	const struct view_options *options;
	size_t first_column, end_column;
	struct tally running[MOST_EVENTS_ABREAST]; /* of the rows so far */
	size_t *widths;
	size_t width_count;
	size_t cell;	    /* the next in this line */
	size_t owed_blanks; /* held back, so that no line ends in them */
	bool is_nested;
	bool shows_host, shows_cpu, shows_pid, shows_tid, shows_application;
};

static void put_printable(struct page *page, size_t indent, const char *text)
{
	const size_t width = indent + utf8_width(text);

	if (page->cell == page->width_count)
		APPEND(page->widths, page->width_count) = 0;
	if (page->widths[page->cell] < width)
		page->widths[page->cell] = width;
	page->owed_blanks += indent;
	if (page->out && *text) {
		for (; page->owed_blanks; page->owed_blanks--)
			fputc_unlocked(' ', page->out);
		fputs_unlocked(text, page->out);
	}
	page->owed_blanks += page->widths[page->cell++] - width + GAP;
}

static void put_indented(struct page *page, size_t indent, const char *text)
{
	char *const printable = text_printable(text);

	put_printable(page, indent, printable);
	free(printable);
}

static size_t indent_of_cell(const struct page *page)
{
	return page->cell == 0 && page->is_nested ? INDENT : 0;
}

static void put(struct page *page, const char *text)
{
	put_indented(page, indent_of_cell(page), text);
}

/* Frees `text`. */
static void put_new(struct page *page, char *text)
{
	put(page, text);
	free(text);
}

static void end_line(struct page *page)
{
	if (page->out)
		fputc('\n', page->out);
	page->cell = page->owed_blanks = 0;
	page->is_nested = false;
}

static void put_rule(const struct page *page)
{
	for (size_t i = 0; page->out && i <= RULE_WIDTH; i++)
		fputc(i < RULE_WIDTH ? '-' : '\n', page->out);
}

static size_t cells_per_event(const struct page *page)
{
	return 2 + (page->options->accumulates ? 2U : 0) +
	       (options_count_every_frame(page->options) ? 2U : 0);
}

/* A name stands over `span` cells, and widens the last if it must. */
static void put_name_over(struct page *page, const char *text, size_t span)
{
	char *const name = text_printable(text);
	const size_t needed = utf8_width(name) + GAP;
	size_t room = 0;

	for (const size_t end = page->cell + span; page->cell < end; page->cell++)
		room += page->widths[page->cell] + GAP;
	if (room < needed)
		page->widths[page->cell - 1] += needed - room;
	fprintf(page->out, "%*s%s", (int)page->owed_blanks, "", name);
	page->owed_blanks = GAP + (room > needed ? room - needed : 0);
	free(name);
}

static void put_event_names(struct page *page)
{
	if (page->options->shows_addresses)
		put(page, "");
	for (size_t i = page->first_column; i < page->end_column; i++)
		put_name_over(page, page->selection->columns[i].event->name, cells_per_event(page));
	for (size_t i = 0; i < page->selection->formula_count; i++)
		put_name_over(page, page->selection->formulas[i]->name, 2);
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
	for (size_t i = 0; i < page->selection->formula_count; i++) {
		put(page, "value");
		put(page, "error");
	}
	put_if(page, page->shows_host, "host");
	put_if(page, page->shows_cpu, "cpu");
	put_if(page, page->shows_pid, "tgid");
	put_if(page, page->shows_tid, "tid");
	put_if(page, options->symbols.wants_lines, "linenr info");
	put(page, "image name");
	put_if(page, has_symbols && page->shows_application, "app name");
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
	put_printable(page, indent_of_cell(page), is_shown ? samples : "");
	put_printable(page, 0, is_shown ? percent : "");
}

static void put_id(struct page *page, bool is_shown, uint32_t id)
{
	if (is_shown && id == NO_ID)
		put(page, "-");
	else if (is_shown)
		put_new(page, cli_format("%" PRIu32, id));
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

	for (size_t i = 0; i < selection->formula_count; i++) {
		const struct derived_text text = derived_text(derive_from_cells(
			selection->profile, selection->formulas[i], &row->cells, by_total));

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
		put_indented(
			page, indent,
			selection_file_name(selection, key->image ? key->image : key->application));
		return;
	}
	put(page, selection_file_name(selection, key->image));
	if (page->shows_application)
		put(page, selection_file_name(selection, key->application));

	char *const name = function->name ? cli_format("%s%s", function->name, suffix)
					  : cli_format("(%s)%s", function->key.reason, suffix);

	put_indented(page, indent, name);
	free(name);
}

/* A nested row has a `parent`, which is the row itself for its own share. */
static void put_row(struct page *page, const struct view_row *row, const struct view_row *parent)
{
	const struct view_options *const options = page->options;
	const struct row_key *const key = &row->key;

	page->is_nested = parent != NULL;
	if (options->shows_addresses)
		put_new(page, cli_format("%08" PRIx64, key->address));
	put_numbers(page, row, parent);
	put_formulas(page, row, parent != row);
	put_if(page, page->shows_host, key->scope.host ? key->scope.host : "-");
	put_id(page, page->shows_cpu, key->scope.cpu);
	put_id(page, page->shows_pid, key->scope.pid);
	put_id(page, page->shows_tid, key->scope.tid);
	if (key->line.file)
		put_new(page, cli_format("%s:%" PRIuPTR,
					 options->shows_paths ? key->line.file
							      : text_base_name(key->line.file),
					 key->line.number));
	else
		put_if(page, options->symbols.wants_lines, "-");
	if (!page->is_nested || options->view != VIEW_ADDRESSES)
		put_names(page, key, parent == row ? " [self]" : "");
	end_line(page);
}

static void put_children(struct page *page, const struct view_row *row, enum relation relation)
{
	for (size_t i = 0; i < row->child_count; i++)
		if (row->children[i]->key.relation == relation)
			put_row(page, row->children[i], row);
}

static void put_rows(struct page *page, const struct view_row *top)
{
	memset(page->running, 0, sizeof(page->running));
	if (page->options->view == VIEW_CALLS && !page->options->hides_header)
		put_rule(page);
	for (size_t i = 0; i < top->child_count; i++) {
		const struct view_row *const row = top->children[i];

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

/* A column that would say the same in every row is left out, unless it was asked for. */
static void choose_columns(struct page *page, const struct view_row *top)
{
	page->shows_host = page->options->collect.hosts == SEPARATE_ALWAYS;
	for (size_t i = 0; i < top->child_count; i++) {
		const struct row_key *const key = &top->children[i]->key;
		const struct row_key *const first = &top->children[0]->key;

		page->shows_application |= key->application != first->application;
		page->shows_host |= key->scope.host != first->scope.host;
		page->shows_cpu |= key->scope.cpu != NO_ID;
		page->shows_pid |= key->scope.pid != NO_ID;
		page->shows_tid |= key->scope.tid != NO_ID;
	}
}

static void put_table(FILE *out, const struct selection *selection, size_t first_column,
		      size_t end_column)
{
	struct page page = { .selection = selection,
			     .options = selection->options,
			     .first_column = first_column,
			     .end_column = end_column };
	struct view_rows rows;

	rows_build(&rows, selection);
	choose_columns(&page, &rows.top);
	put_headings(&page);
	put_rows(&page, &rows.top);
	page.out = out;
	if (!page.options->hides_header)
		fputc('\n', out);
	/* One of several tables cannot do without its event's name. */
	if (!page.options->hides_header || selection->column_count > MOST_EVENTS_ABREAST)
		put_event_names(&page);
	if (!page.options->hides_header)
		put_headings(&page);
	put_rows(&page, &rows.top);
	free(page.widths);
	view_rows_free(&rows);
}

void print_table(FILE *out, const struct selection *selection)
{
	if (!selection->options->hides_header)
		describe_selection(out, "", selection);
	if (selection->column_count <= MOST_EVENTS_ABREAST) {
		put_table(out, selection, 0, selection->column_count);
		return;
	}
	for (size_t i = 0; i < selection->column_count; i++) {
		struct selection part = *selection;

		part.formula_count = 0;
		part.stacks += selection->columns[i].first_stack;
		part.stack_count = selection->columns[i].stack_count;
		if (part.stack_count)
			put_table(out, &part, i, i + 1);
	}
	if (selection->formula_count)
		put_table(out, selection, 0, 0);
}
