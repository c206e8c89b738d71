/* SPDX-License-Identifier: MIT */
/* Reads what opev count --json wrote, in this release or an earlier one. */
#include "tools/diff/counts.h"

#include "support/file.h"
#include "tools/common/status.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

/* So that no sum or square of them overflows. */
static const double huge = 1e100;

struct count_reader {
	struct count_file *file;
	struct pool *strings;
	const json_t *object;
	const char *problem; /* the first in the file */
	LIST_OF(struct counted) beside;
	struct pool subjects; /* of those */
};

static void object_to(struct count_reader *reader, const char *key, const char *fault)
{
	if (!reader->problem)
		reader->problem = text_format(reader->strings, "\"%s\" %s", key, fault);
}

/* NULL if it is missing or null. */
static const json_t *member(struct count_reader *reader, const char *key, json_type type)
{
	const json_t *const value = json_object_get(reader->object, key);

	if (value && json_typeof(value) == type)
		return value;
	if (value && !json_is_null(value))
		object_to(reader, key, type == JSON_STRING ? "is not text" : "is not a number");
	return NULL;
}

static const char *text_member(struct count_reader *reader, const char *key)
{
	return pool_string(reader->strings, json_string_value(member(reader, key, JSON_STRING)));
}

static double number_member(struct count_reader *reader, const char *key, double least, double most)
{
	const json_t *const value = member(reader, key, JSON_REAL);
	const double number = value ? json_real_value(value) : NAN;

	if (!(number < least || number > most))
		return number;
	object_to(reader, key, "is out of range");
	return NAN;
}

static int64_t id_member(struct count_reader *reader, const char *key)
{
	const double id = number_member(reader, key, 0, UINT32_MAX);

	return isnan(id) ? -1 : (int64_t)id;
}

static enum opev_status status_member(struct count_reader *reader)
{
	const char *const name = text_member(reader, "status");

	for (int status = OPEV_EXACT; name && status <= OPEV_PARTIAL; status++)
		if (strcmp(name, status_name((enum opev_status)status)) == 0)
			return (enum opev_status)status;
	object_to(reader, "status", name ? "is not one that opev count gives" : "is missing");
	return OPEV_NOT_COUNTED;
}

/* Release 0.2 had no doubts, and gave each cause a field of its own. */
static const struct opev_doubt *old_flag(struct count_reader *reader, int exit_status)
{
	static const struct opev_doubt removed = { "removed", "its cgroup was removed",
						   .is_partial = true },
				       open = { "open-region", "a call of its region never ended",
						.is_partial = true },
				       part = { "part-of-command",
						"only a part of the command was counted",
						.is_partial = true },
				       killed = { "killed",
						  "the command's exit status is that of a signal",
						  .is_partial = true };

	if (json_is_true(json_object_get(reader->object, "removed")))
		return &removed;
	if (number_member(reader, "open", 0, huge) > 0)
		return &open;
	if (text_member(reader, "model") == pool_string(reader->strings, part.kind))
		return &part;
	return is_status_of_signal(exit_status) ? &killed : NULL;
}

static void read_doubts(struct count_reader *reader, struct counted *counted)
{
	enum { MOST_DOUBTS = 100 };
	const json_t *const row = reader->object, *const list = json_object_get(row, "doubts");
	struct arena *const arena = &reader->strings->arena;

	if (list && (!json_is_array(list) || json_array_size(list) > MOST_DOUBTS))
		object_to(reader, "doubts", "is not a short list");
	for (size_t i = 0; !reader->problem && i < json_array_size(list); i++) {
		reader->object = json_array_get(list, i);

		const struct opev_doubt doubt = {
			text_member(reader, "kind"), text_member(reader, "text"),
			.is_partial = json_is_true(json_object_get(reader->object, "partial"))
		};

		if (doubt.kind && doubt.text)
			doubts_add(arena, &counted->doubts, &doubt);
		else
			object_to(reader, "doubts", "has one with no kind or no text");
	}
	reader->object = row;
	if (!doubts_partial(counted->doubts))
		doubts_add(arena, &counted->doubts, old_flag(reader, counted->exit_status));
	if (counted->status == OPEV_PARTIAL && !doubts_partial(counted->doubts))
		doubts_add(arena, &counted->doubts,
			   PARTIAL("partial",
				   counted->doubts ? counted->doubts->text : "no cause is given",
				   NULL));
	counted->status = doubted_status(counted->status, counted->doubts);
}

/* Every row repeats these, so the first speaks for its region, or for the command. */
static void add_beside(struct count_reader *reader, const struct counted *row, const char *region,
		       const char *name, const char *unit)
{
	const struct counted counted = {
		.subject = { .cpu = -1,
			     .thread = -1,
			     .event = pool_string(reader->strings, name),
			     .region = region },
		.unit = pool_string(reader->strings, unit),
		.doubts = doubts_partial(row->doubts) ? row->doubts : NULL,
		.status = doubted_status(OPEV_EXACT, row->doubts),
		.exit_status = row->exit_status,
		.value = number_member(reader, name, 0, huge),
		.stddev = number_member(reader, text_format(reader->strings, "%s_stddev", name), 0,
					huge),
		.runs = row->runs,
		.is_beside = true,
	};

	if (isnan(counted.value) ||
	    pool_find(&reader->subjects, &counted.subject, sizeof(counted.subject)))
		return;
	pool_intern(&reader->subjects, &counted.subject, sizeof(counted.subject));
	LIST_ADD(NULL, &reader->beside, counted);
}

static void read_object(struct count_reader *reader, const json_t *object)
{
	reader->object = object;

	struct counted counted = { .subject.event = text_member(reader, "event") };

	if (!counted.subject.event)
		object_to(reader, "event", "is missing");
	counted.status = status_member(reader);
	counted.value = number_member(reader, "value", -huge, huge);
	counted.runs = number_member(reader, "runs", 1, huge);
	counted.stddev = number_member(reader, "stddev", 0, huge);
	counted.error = number_member(reader, "error", 0, huge);
	counted.unit = text_member(reader, "unit");
	counted.reason = text_member(reader, "reason");
	counted.scope = text_member(reader, "scope");
	counted.only_cpus = text_member(reader, "only_cpus");
	counted.subject.region = text_member(reader, "region");
	counted.subject.cgroup = text_member(reader, "cgroup");
	counted.subject.cpu = id_member(reader, "cpu");
	counted.subject.thread = id_member(reader, "thread");
	counted.exit_status = (int)fmax(number_member(reader, "exit_status", 0, UINT8_MAX), 0);
	if (!counted.unit)
		counted.unit = pool_string(reader->strings, "");
	if (counted.status == OPEV_NOT_COUNTED)
		counted.value = NAN;
	else if (isnan(counted.value))
		object_to(reader, "value", "is missing");
	else if (counted.runs > 1 && isnan(counted.stddev))
		object_to(reader, "stddev", "is missing");
	if (json_object_get(object, "time"))
		object_to(reader, "time", "marks an interval, and only whole counts are compared");
	read_doubts(reader, &counted);
	counted.should_rise =
		text_member(reader, "better") == pool_string(reader->strings, "higher");
	reader->file->has_command |= json_object_get(object, "max_rss") != NULL;
	reader->file->has_default_events |= json_is_true(json_object_get(object, "default_events"));
	LIST_ADD(NULL, reader->file, counted);
	add_beside(reader, &counted, counted.subject.region, "elapsed", "s");
	add_beside(reader, &counted, NULL, "max_rss", "bytes");
}

/* Reads an object, or an array of them as `jq -s` makes. Returns how far it got. */
static size_t read_value(struct count_reader *reader, struct span text)
{
	json_error_t error;
	json_t *const value = json_loadb(
		text.start, text.length,
		JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &error);

	if (!value) {
		reader->problem = pool_string(reader->strings, error.text);
		return 0;
	}
	if (json_is_object(value))
		read_object(reader, value);
	for (size_t i = 0; i < json_array_size(value); i++)
		read_object(reader, json_array_get(value, i));
	json_decref(value);
	return reader->problem ? 0 : (size_t)error.position;
}

int count_file_parse(struct count_file *file, const char *name, struct span text)
{
	struct count_reader reader = { .file = file, .strings = file->strings };
	struct opev_diag diag = { .file = name, .line = 1, .column = 1, .severity = OPEV_ERROR };
	size_t done = text.length - skip_byte_order_mark(text).length;

	if (memchr(text.start, '\0', text.length)) {
		cli_error("%s has NUL bytes: it is UTF-16, damaged, or no count", name);
		return -EINVAL;
	}

	while (!reader.problem && (done += strspn(text.start + done, BLANKS)) < text.length)
		done += read_value(&reader, span_from(text, done));
	LIST_FOR_EACH(struct counted, counted, &reader.beside)
		LIST_ADD(NULL, file, *counted);
	free(reader.beside.items);
	pool_free(&reader.subjects);
	if (!reader.problem)
		return 0;
	for (size_t i = 0; i < done; i++)
		diag.line += text.start[i] == '\n';
	diag.message = reader.problem;
	diag.hint =
		"write it with 'opev count --json -f FILE', which keeps the program's output out";
	cli_print_diag(NULL, &diag);
	return -EINVAL;
}

int count_file_read(struct count_file *file, const char *path)
{
	struct arena arena = { 0 };
	char *text;
	size_t length;
	int result =
		file_read(&arena, strcmp(path, "-") == 0 ? "/dev/stdin" : path, &text, &length);

	if (result == -EFBIG)
		cli_error("%s: a count may have at most %d MiB", path, MAX_FILE_MIB);
	else if (result < 0)
		cli_error("cannot read %s: %s", path, strerror(-result));
	else if ((result = count_file_parse(file, path, (struct span){ text, length })) == 0 &&
		 !file->count)
		cli_error("%s holds no counts", path);
	arena_release(&arena);
	return result == 0 && !file->count ? -EINVAL : result;
}

void count_file_free(struct count_file *file)
{
	free(file->items);
}
