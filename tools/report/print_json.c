/* SPDX-License-Identifier: MIT */
/* An object for each row and event. A sample is in the "samples" of one object only. */
#include "tools/report/print.h"

#include "tools/json.h"
#include "tools/perfdata/records.h"

struct writer {
	struct json json;
	const struct selection *selection;
	size_t column;
};

static void put_tally(struct writer *writer, const char *samples_key, const char *percent_key,
		      const struct tally *tallies)
{
	if (!tallies)
		return;
	json_put_integer(&writer->json, samples_key, tallies[writer->column].samples);
	json_put_real(&writer->json, percent_key,
		      tally_percent(tallies[writer->column],
				    writer->selection->columns[writer->column].whole));
}

static void put_code(struct writer *writer, const struct row *row)
{
	const struct options *const options = writer->selection->options;
	const struct row_key *const key = &row->key;
	struct json *const json = &writer->json;

	json_put_string(json, "image", selection_file_name(writer->selection, key->image));
	if (key->function) {
		json_put_string(json, "symbol", key->function->name);
		if (!key->function->name)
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
	put_tally(writer, "samples", "percent", row->own);
	json_put_integer(json, "period", row->own[writer->column].period);
}

static void put_calls(struct writer *writer, const struct row *row, const char *key,
		      enum relation relation)
{
	json_open_array(&writer->json, key);
	for (size_t i = 0; i < row->child_count; i++) {
		const struct row *const call = row->children[i];

		if (call->key.relation == relation && call->own[writer->column].samples) {
			json_open_object(&writer->json, NULL);
			put_code(writer, call);
			json_close_object(&writer->json);
		}
	}
	json_close_array(&writer->json);
}

static void put_id(struct json *json, const char *key, uint32_t id)
{
	if (id != NO_ID)
		json_put_integer(json, key, id);
}

static void put_origin(struct writer *writer, const struct row_key *key)
{
	struct json *const json = &writer->json;

	if (key->application)
		json_put_string(json, "application",
				selection_file_name(writer->selection, key->application));
	if (key->scope.host)
		json_put_string(json, "host", key->scope.host);
	put_id(json, "cpu", key->scope.cpu);
	put_id(json, "process", key->scope.pid);
	put_id(json, "thread", key->scope.tid);
}

static void put_row(struct writer *writer, const struct row *row)
{
	const struct profile *const profile = writer->selection->profile;
	const struct event *const event = writer->selection->columns[writer->column].event;
	struct json *const json = &writer->json;

	if ((row->total ? row->total : row->own)[writer->column].samples == 0)
		return;
	json_open_object(json, NULL);
	json_put_string(json, "event", event->name);
	put_code(writer, row);
	put_tally(writer, "accumulated_samples", "accumulated_percent", row->running);
	put_tally(writer, "total_samples", "total_percent", row->total);
	put_origin(writer, &row->key);
	if (profile->is_partial)
		json_put_bool(json, "partial", true);
	if (profile->lost_records)
		json_put_integer(json, "lost_records", profile->lost_records);
	if (event->lost)
		json_put_integer(json, "lost", event->lost);
	if (event->time_off > 0)
		json_put_real(json, "running", 1 - event->time_off);
	if (event->throttled)
		json_put_integer(json, "throttled", event->throttled);
	if (event->cut_chains)
		json_put_integer(json, "cut_chains", event->cut_chains);
	if (row->total) {
		put_calls(writer, row, "callers", RELATION_CALLER);
		put_calls(writer, row, "callees", RELATION_CALLEE);
	}
	json_close_object(json);
}

void print_json(FILE *out, const struct rows *rows)
{
	struct writer writer = { .json = { .out = out }, .selection = rows->selection };
	const struct options *const options = rows->selection->options;
	const bool has_parts = options->view == VIEW_ADDRESSES ||
			       (options->view == VIEW_IMAGES && !options->merges_applications);

	for (; writer.column < rows->selection->column_count; writer.column++) {
		for (size_t i = 0; i < rows->top.child_count; i++) {
			const struct row *const row = rows->top.children[i];

			if (!has_parts)
				put_row(&writer, row);
			for (size_t part = 0; has_parts && part < row->child_count; part++)
				put_row(&writer, row->children[part]);
		}
	}
}
