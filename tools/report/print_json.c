/* SPDX-License-Identifier: MIT */
/* An object for each row and each event or formula. A sample is in the "samples" of only one. */
#include "tools/report/report.h"

#include "tools/common/doubts.h"
#include "tools/common/json.h"
#include "tools/common/status.h"
#include "tools/view/rows.h"

#include <stdlib.h>

struct row_list {
	const struct view_row **items;
	size_t count;
};

struct json_page {
	struct json json;
	const struct selection *selection;
	size_t column;
	const struct formula *formula; /* once the columns are done */
	bool has_parts;		       /* the indented rows are printed, and not those above them */
	struct tally running;	       /* of this column's rows so far */
};

static void put_tally(struct json_page *page, const char *samples_key, const char *percent_key,
		      struct tally tally)
{
	json_put_integer(&page->json, samples_key, tally.samples);
	json_put_real(&page->json, percent_key,
		      tally_percent(tally, page->selection->columns[page->column].whole));
}

static void put_code(struct json_page *page, const struct view_row *row)
{
	const struct view_options *const options = page->selection->options;
	const struct row_key *const key = &row->key;
	struct json *const json = &page->json;

	json_put_string(json, "image",
			key->image ? selection_file_name(page->selection, key->image) : NULL);
	if (key->function) {
		json_put_string(json, "symbol", key->function->name);
		if (!key->function->name && !page->formula)
			json_put_string(json, "reason", key->function->key.reason);
	}
	if (options->shows_addresses)
		json_put_hex(json, "address", key->address);
	if (options->symbols.wants_lines) {
		json_put_string(json, "file", key->line.file);
		if (key->line.file)
			json_put_integer(json, "line", key->line.number);
		else
			json_put_string(json, "line", NULL);
	}
}

static void put_samples(struct json_page *page, const struct view_row *row)
{
	const struct tally own = cells_at(&row->cells, page->column).own;

	put_code(page, row);
	put_tally(page, "samples", "percent", own);
	json_put_integer(&page->json, "period", own.period);
}

static struct derived derive_row(const struct json_page *page, const struct view_row *row)
{
	return derive_from_cells(page->selection->profile, page->formula, &row->cells, true);
}

static bool has_samples(const struct json_page *page, const struct view_row *row)
{
	return page->formula ? derive_row(page, row).samples
			     : cells_at(&row->cells, page->column).own.samples;
}

static void put_value(struct json_page *page, const struct view_row *row)
{
	const struct derived derived = derive_row(page, row);

	put_code(page, row);
	json_put_real(&page->json, "value", derived.value);
	json_put_string(&page->json, "unit", page->formula->unit);
	json_put_string(
		&page->json, "status",
		status_name(doubted_status(derived.reason ? OPEV_NOT_COUNTED : OPEV_ESTIMATED,
					   page->formula->doubts)));
	json_put_real(&page->json, "error", derived.error);
	if (derived.reason)
		json_put_string(&page->json, "reason", derived.reason);
}

static void put_calls(struct json_page *page, const struct view_row *row, const char *key,
		      enum relation relation)
{
	json_open_array(&page->json, key);
	for (size_t i = 0; i < row->children.count; i++) {
		const struct view_row *const call = row->children.items[i];

		if (call->key.relation == relation && has_samples(page, call)) {
			json_open_object(&page->json, NULL);
			(page->formula ? put_value : put_samples)(page, call);
			json_close_object(&page->json);
		}
	}
	json_close_array(&page->json);
}

static void put_labels(struct json_page *page, const struct labels *labels)
{
	struct json *const json = &page->json;

	if (application_of(labels))
		json_put_string(json, "application",
				selection_file_name(page->selection, application_of(labels)));
	for (size_t i = FIRST_PLAIN_LABEL; i < LABELS; i++) {
		if (labels->of[i].successor && label_kinds[i].is_number)
			json_put_integer(json, label_kinds[i].json_name,
					 labels->of[i].successor - 1);
		else if (labels->of[i].successor)
			json_put_string(json, label_kinds[i].json_name, labels->of[i].text);
	}
}

static void put_gaps(struct json_page *page, const struct opev_doubt *doubts)
{
	const struct profile *const profile = page->selection->profile;
	struct json *const json = &page->json;

	if (doubts_partial(doubts))
		json_put_bool(json, "partial", true);
	json_put_doubts(json, doubts);
	if (profile->lost_records)
		json_put_integer(json, "lost_records", profile->lost_records);
}

static void end_row(struct json_page *page, const struct view_row *row)
{
	if (page->selection->options->view == VIEW_CALLS) {
		put_calls(page, row, "callers", RELATION_CALLER);
		put_calls(page, row, "callees", RELATION_CALLEE);
	}
	json_close_object(&page->json);
}

static void put_row(struct json_page *page, const struct view_row *row)
{
	const struct event *const event = page->selection->columns[page->column].event;
	struct json *const json = &page->json;
	const struct view_options *const options = page->selection->options;
	const struct cell cell = cells_at(&row->cells, page->column);

	json_open_object(json, NULL);
	json_put_string(json, "event", event->name);
	put_samples(page, row);
	tally_add(&page->running, cell.own);
	if (options->accumulates && !page->has_parts)
		put_tally(page, "accumulated_samples", "accumulated_percent", page->running);
	if (row->has_total)
		put_tally(page, "total_samples", "total_percent", cell.total);
	put_labels(page, row->key.labels);
	put_gaps(page, event->doubts);
	if (event->lost)
		json_put_integer(json, "lost", event->lost);
	if (event->time_off > 0)
		json_put_real(json, "running", 1 - event->time_off);
	if (event->throttled)
		json_put_integer(json, "throttled", event->throttled);
	if (event->cut_chains)
		json_put_integer(json, "cut_chains", event->cut_chains);
	end_row(page, row);
}

static void put_formula_row(struct json_page *page, const struct view_row *row)
{
	uint64_t throttled = 0;

	if (!has_samples(page, row))
		return;
	json_open_object(&page->json, NULL);
	json_put_string(&page->json, "event", page->formula->name);
	put_value(page, row);
	put_labels(page, row->key.labels);
	put_gaps(page, page->formula->doubts);
	for (size_t i = 0; i < page->formula->operand_count; i++)
		throttled += page->formula->operands[i]->throttled;
	if (throttled)
		json_put_integer(&page->json, "throttled", throttled);
	end_row(page, row);
}

/* Values do not add up as samples do, so a program has an object beside those of its images. */
static void put_formula(struct json_page *page, const struct view_row *top)
{
	for (size_t i = 0; i < top->children.count; i++) {
		const struct view_row *const row = top->children.items[i];

		if (page->selection->options->view != VIEW_ADDRESSES)
			put_formula_row(page, row);
		for (size_t part = 0; page->has_parts && part < row->children.count; part++)
			put_formula_row(page, row->children.items[part]);
	}
}

static void list_by_column(struct row_list *lists, const struct view_row *row)
{
	for (size_t i = 0; i < row->cells.count; i++)
		LIST_ADD(NULL, &lists[row->cells.items[i].column], row);
}

void print_json(FILE *out, const void *subject)
{
	const struct selection *const selection = subject;
	const struct view_options *const options = selection->options;
	struct row_list *const lists = cli_must(calloc(selection->column_count, sizeof(*lists)));
	struct json_page page = {
		.json = { .out = out },
		.selection = selection,
		.has_parts = options->view == VIEW_ADDRESSES ||
			     (options->view == VIEW_IMAGES && !options->merges_applications),
	};
	struct view_rows rows;

	rows_build(&rows, selection, 0, selection->column_count);
	for (size_t i = 0; i < rows.top.children.count; i++) {
		const struct view_row *const row = rows.top.children.items[i];

		if (!page.has_parts)
			list_by_column(lists, row);
		for (size_t part = 0; page.has_parts && part < row->children.count; part++)
			list_by_column(lists, row->children.items[part]);
	}
	for (; page.column < selection->column_count; page.column++) {
		page.running = (struct tally){ 0 };
		for (size_t i = 0; i < lists[page.column].count; i++)
			put_row(&page, lists[page.column].items[i]);
		free(lists[page.column].items);
	}
	for (size_t i = 0; i < selection->formulas.count; i++) {
		page.formula = selection->formulas.items[i];
		put_formula(&page, &rows.top);
	}
	free(lists);
	view_rows_free(&rows);
}
