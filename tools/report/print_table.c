/* SPDX-License-Identifier: MIT */
/* The report for people, in the shape of opreport's. */
#include "tools/report/print.h"

#include "tools/perfdata/printable.h"
#include "tools/perfdata/records.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { GAP = 2, INDENT = 2, RULE_WIDTH = 79 };

/* Everything is laid out twice: first to measure the columns, then to print. */
struct page {
	FILE *out; /* NULL while measuring */
	const struct selection *selection;
	const struct options *options;
	size_t *widths;
	size_t width_count;
	size_t cell;	    /* the next in this line */
	size_t owed_blanks; /* held back, so that no line ends in them */
	bool is_nested;
	bool shows_host, shows_cpu, shows_pid, shows_tid, shows_application;
};

static size_t width_of(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += ((unsigned char)*text & 0xc0) != 0x80;
	return width;
}

static void put_indented(struct page *page, size_t indent, const char *text)
{
	char *const printable = text_printable(text);
	const size_t width = indent + width_of(printable);

	if (page->cell == page->width_count)
		APPEND(page->widths, page->width_count) = 0;
	if (page->widths[page->cell] < width)
		page->widths[page->cell] = width;
	page->owed_blanks += indent;
	if (page->out && *printable) {
		fprintf(page->out, "%*s%s", (int)page->owed_blanks, "", printable);
		page->owed_blanks = 0;
	}
	page->owed_blanks += page->widths[page->cell++] - width + GAP;
	free(printable);
}

static void put(struct page *page, const char *text)
{
	put_indented(page, page->cell == 0 && page->is_nested ? INDENT : 0, text);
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
	       (page->options->view == VIEW_CALLS ? 2U : 0);
}

/* Each name stands over all of its event's cells, and widens the last if it must. */
static void put_event_names(struct page *page)
{
	const size_t span = cells_per_event(page);
	size_t cell = page->options->shows_addresses ? 1 : 0;
	size_t blanks = cell ? page->widths[0] + GAP : 0;

	for (size_t i = 0; i < page->selection->column_count; i++) {
		char *const name = text_printable(page->selection->columns[i].event->name);
		const size_t needed = width_of(name) + GAP;
		size_t room = 0;

		for (const size_t end = cell + span; cell < end; cell++)
			room += page->widths[cell] + GAP;
		if (room < needed)
			page->widths[cell - 1] += needed - room;
		fprintf(page->out, "%*s%s", (int)blanks, "", name);
		blanks = GAP + (room > needed ? room - needed : 0);
		free(name);
	}
	fputc('\n', page->out);
}

static void put_if(struct page *page, bool is_shown, const char *text)
{
	if (is_shown)
		put(page, text);
}

static void put_headings(struct page *page)
{
	const struct options *const options = page->options;
	const bool has_symbols = options->view != VIEW_IMAGES;

	put_if(page, options->shows_addresses, "vma");
	for (size_t i = 0; i < page->selection->column_count; i++) {
		put(page, "samples");
		put(page, "       %");
		put_if(page, options->accumulates, "cum. samples");
		put_if(page, options->accumulates, "  cum. %");
		put_if(page, options->view == VIEW_CALLS, "total");
		put_if(page, options->view == VIEW_CALLS, " total %");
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

static void put_tally(struct page *page, const struct tally *tallies, size_t column,
		      struct tally whole)
{
	if (!tallies) {
		put(page, "");
		put(page, "");
		return;
	}
	put_new(page, cli_format("%" PRIu64, tallies[column].samples));
	put_new(page, cli_format("%8.4f", tally_percent(tallies[column], whole)));
}

static void put_id(struct page *page, bool is_shown, uint32_t id)
{
	if (is_shown && id == NO_ID)
		put(page, "-");
	else if (is_shown)
		put_new(page, cli_format("%" PRIu32, id));
}

static void put_numbers(struct page *page, const struct row *row, const struct tally *wholes)
{
	const struct options *const options = page->options;

	for (size_t i = 0; i < page->selection->column_count; i++) {
		const struct tally whole = wholes && !options->has_global_percent
						   ? wholes[i]
						   : page->selection->columns[i].whole;

		put_tally(page, row->own, i, whole);
		if (options->accumulates)
			put_tally(page, row->running, i, whole);
		if (options->view == VIEW_CALLS)
			put_tally(page, row->total, i, whole);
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

/* A nested row has `wholes`, the tallies of which it is a part. */
static void put_row(struct page *page, const struct row *row, const struct tally *wholes,
		    const char *suffix)
{
	const struct options *const options = page->options;
	const struct row_key *const key = &row->key;

	page->is_nested = wholes != NULL;
	if (options->shows_addresses)
		put_new(page, cli_format("%08" PRIx64, key->address));
	put_numbers(page, row, wholes);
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
		put_names(page, key, suffix);
	end_line(page);
}

static void put_children(struct page *page, const struct row *row, enum relation relation)
{
	for (size_t i = 0; i < row->child_count; i++)
		if (row->children[i]->key.relation == relation)
			put_row(page, row->children[i], row->total ? row->total : row->own, "");
}

static void put_rows(struct page *page, const struct row *top)
{
	if (page->options->view == VIEW_CALLS && !page->options->hides_header)
		put_rule(page);
	for (size_t i = 0; i < top->child_count; i++) {
		const struct row *const row = top->children[i];

		put_children(page, row, RELATION_CALLER);
		put_row(page, row, NULL, "");
		put_children(page, row, RELATION_PART);
		put_children(page, row, RELATION_CALLEE);
		if (row->total) {
			put_row(page, &(struct row){ .own = row->own, .key = row->key }, row->total,
				" [self]");
			put_rule(page);
		}
	}
}

char *describe_column(const struct column *column)
{
	const struct event *const event = column->event;
	char *text = NULL;
	size_t size;
	FILE *const out = cli_must(open_memstream(&text, &size));

	fprintf(out, "%s: %" PRIu64 " samples", event->name, event->recorded.samples);
	if (event->periods_vary)
		fprintf(out, " for %" PRIu64 " events; percentages weigh each by its period",
			event->recorded.period);
	else if (event->recorded.samples)
		fprintf(out, " with a period of %" PRIu64, event->period);
	if (column->selected.samples != event->recorded.samples)
		fprintf(out, "; %" PRIu64 " selected", column->selected.samples);
	if (event->lost)
		fprintf(out, "; %" PRIu64 " more were lost", event->lost);
	if (event->time_off > 0)
		fprintf(out, "; sampled for only %.1f%% of the time", 100 * (1 - event->time_off));
	if (event->throttled)
		fprintf(out, "; throttled %" PRIu64 " times", event->throttled);
	if (event->cut_chains)
		fprintf(out, "; %" PRIu64 " call chains were cut", event->cut_chains);
	fclose(out);
	return cli_must(text);
}

char *describe_gaps(const struct profile *profile)
{
	if (profile->lost_records)
		return cli_format("%s%" PRIu64 " records were lost",
				  profile->is_partial ? "This profile is partial, and " : "",
				  profile->lost_records);
	return profile->is_partial ? cli_format("This profile is partial") : NULL;
}

/* Frees `text`. */
static void put_line(FILE *out, const char *label, char *text)
{
	if (!text)
		return;

	char *const printable = text_printable(text);

	fprintf(out, "%s%s\n", label, printable);
	free(printable);
	free(text);
}

static void put_summary(FILE *out, const struct selection *selection)
{
	const struct profile *const profile = selection->profile;

	put_line(out, "Profile: ",
		 profile->file_count == 1 ? cli_format("%s", profile->first_file)
					  : cli_format("%s and %zu more", profile->first_file,
						       profile->file_count - 1));
	if (profile->cpu_model)
		put_line(out, "CPU: ", cli_format("%s", profile->cpu_model));
	for (size_t i = 0; i < selection->column_count; i++)
		put_line(out, "Counted ", describe_column(&selection->columns[i]));
	put_line(out, "", describe_gaps(profile));
	fputc('\n', out);
}

/* A column that would say the same in every row is left out, unless it was asked for. */
static void choose_columns(struct page *page, const struct row *top)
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

void print_table(FILE *out, const struct rows *rows)
{
	struct page page = { .selection = rows->selection, .options = rows->selection->options };

	choose_columns(&page, &rows->top);
	put_headings(&page);
	put_rows(&page, &rows->top);
	page.out = out;
	if (!page.options->hides_header) {
		put_summary(out, rows->selection);
		put_event_names(&page);
		put_headings(&page);
	}
	put_rows(&page, &rows->top);
	free(page.widths);
}
