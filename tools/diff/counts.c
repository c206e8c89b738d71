/* SPDX-License-Identifier: MIT */
/* Reads two counts, pairs their values, and judges each pair by the spread of its runs. */
#include "tools/diff/diff.h"

#include "support/file.h"
#include "tools/common/status.h"

#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

/* A value that opev count --json wrote. */
struct counted {
	struct subject subject; /* with no repeat */
	const char *unit, *reason, *scope, *only_cpus;
	enum opev_status status;
	int exit_status;
	double value, runs, stddev, error; /* NAN if not given */
};

struct uncertainty {
	double error;	/* the standard error */
	double freedom; /* its degrees of freedom; INFINITY if it was not taken from repeats */
};

struct count_reader {
	struct counted *items; /* to be freed */
	size_t count;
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

	for (int status = OPEV_EXACT; name && status <= OPEV_PARTIAL; status++)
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
	LIST_ADD(NULL, reader, counted);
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

static int count_file_read(struct count_reader *file, const char *path)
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
	else if ((result = read_text(file, path, (struct span){ text, length })) == 0 &&
		 !file->count)
		cli_error("%s holds no counts", path);
	arena_release(&arena);
	return result == 0 && !file->count ? -EINVAL : result;
}

struct count_pair {
	const struct counted *sides[SIDES];
	size_t twins[SIDES]; /* in the first pair of a subject, how many each side has had */
	bool is_wanted;
	struct subject subject;
};

static void add_side(struct pool *pairs, size_t side, const struct counted *counted)
{
	struct subject subject = counted->subject;
	struct count_pair *pair = pool_intern(pairs, &subject, sizeof(subject));

	subject.repeat = pair->twins[side]++;
	pair = pool_intern(pairs, &subject, sizeof(subject));
	pair->sides[side] = counted;
}

static bool is_repeated(const struct counted *counted)
{
	return counted->runs > 1;
}

/* NULL if the two can be compared. */
static const char *find_obstacle(struct pool *strings, const struct counted *const sides[SIDES],
				 const char *const paths[SIDES])
{
	if (!sides[OLD] || !sides[NEW])
		return text_format(strings, "only in %s", paths[sides[OLD] ? OLD : NEW]);
	for (size_t i = 0; i < SIDES; i++)
		if (sides[i]->status == OPEV_NOT_COUNTED)
			return text_format(strings, "not counted in %s: %s", paths[i],
					   sides[i]->reason ? sides[i]->reason
							    : "no reason is given");
	for (size_t i = 0; i < SIDES; i++)
		if (sides[i]->status == OPEV_PARTIAL &&
		    sides[OLD]->exit_status == sides[NEW]->exit_status)
			return text_format(strings, "partial in %s", paths[i]);
	if (sides[OLD]->exit_status != sides[NEW]->exit_status)
		return text_format(strings, "the command's exit status was %d, and is %d",
				   sides[OLD]->exit_status, sides[NEW]->exit_status);
	if (sides[OLD]->unit != sides[NEW]->unit)
		return text_format(strings, "the unit was '%s', and is '%s'", sides[OLD]->unit,
				   sides[NEW]->unit);
	if (sides[OLD]->scope != sides[NEW]->scope ||
	    sides[OLD]->only_cpus != sides[NEW]->only_cpus)
		return "the two were counted on different CPUs or tasks";
	for (size_t i = 0; i < SIDES; i++)
		if (sides[i]->status != OPEV_EXACT && !is_repeated(sides[i]) &&
		    !(sides[i]->error > 0))
			return text_format(strings, "%s in %s, with an unknown error; use --repeat",
					   status_name(sides[i]->status), paths[i]);
	return NULL;
}

/* A single run is taken to vary as the runs of the other side do. */
static struct uncertainty uncertainty_of(const struct counted *counted, const struct counted *other)
{
	const double own = counted->error > 0 ? counted->error : 0;

	if (is_repeated(counted))
		return (struct uncertainty){ counted->stddev / sqrt(counted->runs),
					     counted->runs - 1 };
	if (is_repeated(other))
		return (struct uncertainty){ hypot(own, other->stddev), other->runs - 1 };
	return (struct uncertainty){ own, INFINITY };
}

/* The two-sided bound of Student's t. The series is within 0.3% from where the table ends. */
static double student_bound(double freedom)
{
	static const double first[] = { 12.706, 4.303, 3.182 };
	/* Rounding down is on the safe side, once the rounding of divisions is undone. */
	const double whole = fmax(floor(freedom + 1e-9), 1);

	if (whole < INT_MAX && (size_t)whole <= ARRAY_LENGTH(first))
		return first[(size_t)whole - 1];
	return 1.96 + (2.372 + (2.823 + 2.556 / whole) / whole) / whole;
}

/* Welch's test. Noise alone passes one in 20. */
static bool noise_is_exceeded(double difference, struct uncertainty left, struct uncertainty right)
{
	const double error = hypot(left.error, right.error);

	if (error == 0)
		return difference != 0;

	const double freedom = 1 / (pow(left.error / error, 4) / left.freedom +
				    pow(right.error / error, 4) / right.freedom);

	return fabs(difference) > student_bound(freedom) * error;
}

static enum verdict judge(const struct counted *old, const struct counted *new)
{
	const bool has_repeats = is_repeated(old) || is_repeated(new);

	if (!has_repeats && old->status == OPEV_EXACT && new->status == OPEV_EXACT)
		return VERDICT_UNTESTED;
	if (!noise_is_exceeded(new->value - old->value, uncertainty_of(old, new),
			       uncertainty_of(new, old)))
		return VERDICT_NOISE;
	/* An estimate's own error says nothing of how much runs vary. */
	return has_repeats ? VERDICT_SIGNIFICANT : VERDICT_UNTESTED;
}

static struct change change_of(struct pool *strings, const struct count_pair *pair,
			       const char *const paths[SIDES])
{
	const struct counted *const *const sides = pair->sides;
	struct change change = { .subject = pair->subject,
				 .values = { NAN, NAN },
				 .reason = find_obstacle(strings, sides, paths) };

	for (size_t i = 0; i < SIDES; i++) {
		/* Values in different units are not set side by side. */
		if (!sides[i] ||
		    (change.unit && change.unit != sides[i]->unit && !isnan(change.values[OLD]))) {
			change.status = OPEV_NOT_COUNTED;
			continue;
		}
		change.values[i] = sides[i]->value;
		change.unit = sides[i]->unit;
		if (change.status < sides[i]->status)
			change.status = sides[i]->status;
	}
	change.verdict = change.reason ? VERDICT_OPEN : judge(sides[OLD], sides[NEW]);
	return change;
}

/* Marks the pairs that a pattern names. It may leave out their modifiers, if it names no other. */
static int mark_wanted(const struct pool *pairs, const char *pattern)
{
	bool found = false;

	for (int allows_modifiers = 0; !found && allows_modifiers <= 1; allows_modifiers++)
		POOL_FOR_EACH(struct count_pair, pair, pairs)
			if (options_name_event(pattern, pair->subject.event, allows_modifiers))
				found = pair->is_wanted = true;
	if (!found)
		cli_error("neither count has an event '%s'", pattern);
	return found ? 0 : -EINVAL;
}

int compare_counts(struct changes *changes, const char *const paths[SIDES],
		   const struct words *events)
{
	struct count_reader files[SIDES] = { { .strings = &changes->strings },
					     { .strings = &changes->strings } };
	struct pool pairs = POOL_OF(struct count_pair, subject);
	int result = 0;

	for (size_t side = 0; result == 0 && side < SIDES; side++) {
		result = count_file_read(&files[side], paths[side]);
		for (size_t i = 0; result == 0 && i < files[side].count; i++)
			add_side(&pairs, side, &files[side].items[i]);
	}
	for (size_t i = 0; result == 0 && i < events->count; i++)
		result = mark_wanted(&pairs, events->items[i]);
	POOL_FOR_EACH(const struct count_pair, pair, &pairs)
		if (result == 0 && (pair->is_wanted || !events->count))
			LIST_ADD(NULL, changes, change_of(&changes->strings, pair, paths));
	pool_free(&pairs);
	free(files[OLD].items);
	free(files[NEW].items);
	return result;
}
