/* SPDX-License-Identifier: MIT */
/* Reads what opev count --json wrote. */
#include "tools/diff/diff.h"

#include "support/file.h"
#include "support/text.h"
#include "tools/common/status.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>

struct count_reader {
	struct count_file *file;
	struct pool *strings;
	const json_t *object;
	const char *problem; /* the first in the file */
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

	for (int status = OPEV_EXACT; name && status <= OPEV_NOT_COUNTED; status++)
		if (strcmp(name, status_name((enum opev_status)status)) == 0)
			return (enum opev_status)status;
	object_to(reader, "status", name ? "is not one that opev count gives" : "is missing");
	return OPEV_NOT_COUNTED;
}

static void read_object(struct count_reader *reader, const json_t *object)
{
	/* So that no sum or square of them overflows. */
	static const double huge = 1e100;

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
	LIST_ADD(NULL, reader->file, counted);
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

static int read_text(struct count_reader *reader, const char *path, struct span text)
{
	struct opev_diag diag = { .file = path, .line = 1, .column = 1, .severity = OPEV_ERROR };
	size_t done = text.length - skip_byte_order_mark(text).length;

	if (memchr(text.start, '\0', text.length)) {
		cli_error("%s has NUL bytes: it is UTF-16, damaged, or no count", path);
		return -EINVAL;
	}

	while (!reader->problem && (done += strspn(text.start + done, BLANKS)) < text.length)
		done += read_value(reader, span_from(text, done));
	if (!reader->problem)
		return 0;
	for (size_t i = 0; i < done; i++)
		diag.line += text.start[i] == '\n';
	diag.message = reader->problem;
	diag.hint =
		"write it with 'opev count --json -f FILE', which keeps the program's output out";
	cli_print_diag(NULL, &diag);
	return -EINVAL;
}

int count_file_read(struct count_file *file, const char *path, struct pool *strings)
{
	struct count_reader reader = { .file = file, .strings = strings };
	struct arena arena = { 0 };
	char *text;
	size_t length;
	int result =
		file_read(&arena, strcmp(path, "-") == 0 ? "/dev/stdin" : path, &text, &length);

	if (result == -EFBIG)
		cli_error("%s: a count may have at most %d MiB", path, MAX_FILE_MIB);
	else if (result < 0)
		cli_error("cannot read %s: %s", path, strerror(-result));
	else if ((result = read_text(&reader, path, (struct span){ text, length })) == 0 &&
		 !file->count)
		cli_error("%s holds no counts", path);
	arena_release(&arena);
	return result == 0 && !file->count ? -EINVAL : result;
}
