/* SPDX-License-Identifier: MIT */
/* Prints values before and after, and says which fail the gate. */
#include "tools/diff/diff.h"

#include "tools/common/columns.h"
#include "tools/common/json.h"
#include "tools/common/status.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

double change_percent(const struct change *change)
{
	const double rise = change->values[NEW] - change->values[OLD];

	return rise == 0 ? 0 : 100 * rise / fabs(change->values[OLD]);
}

static bool is_whole_number(double value)
{
	return value >= 0 && value <= 0x1p53 && value == floor(value);
}

static const char *joined(struct pool *strings, const char *start, const char *between,
			  const char *end)
{
	return text_format(strings, "%s%s%s", start, *start && *end ? between : "", end);
}

/* All of a subject but its event. */
static const char *describe_subject(struct pool *strings, const struct subject *subject)
{
	const char *text = "";

	if (subject->image)
		return text_format(strings, "%s in %s",
				   subject->symbol ? subject->symbol : "unnamed code",
				   subject->image);
	if (subject->region)
		text = text_format(strings, ", region %s", subject->region);
	if (subject->cgroup)
		text = text_format(strings, "%s, cgroup %s", text, subject->cgroup);
	if (subject->cpu >= 0)
		text = text_format(strings, "%s, CPU %" PRId64, text, subject->cpu);
	if (subject->thread >= 0)
		text = text_format(strings, "%s, thread %" PRId64, text, subject->thread);
	return text + strspn(text, ", ");
}

static const char *describe_value(struct pool *strings, double value, const char *unit)
{
	const bool is_plain = is_whole_number(value) || (value >= 1e5 && value < 1e20);
	const char *const digits = text_format(strings, is_plain ? "%.0f" : "%.5g", value);

	return isnan(value) ? "-" : joined(strings, digits, " ", unit);
}

static const char *describe_percent(struct pool *strings, double percent)
{
	if (isfinite(percent))
		return text_format(strings, "%+.2f%%", percent);
	return isnan(percent) ? "-" : "from 0";
}

static void put_line(struct columns *columns, const char *const cells[6])
{
	for (size_t i = 0; i < 6; i++)
		columns_put_cell(columns, 1, 0, i >= 1 && i <= 3, cells[i]);
	columns_end_line(columns);
}

static void put_change(struct columns *columns, const struct change *change, bool marks_status)
{
	static const char *const verdicts[] = { "not judged", "single runs", "within noise",
						"significant" };
	struct pool strings = { 0 };
	const char *verdict = verdicts[change->verdict];

	if (marks_status && (change->status == OPEV_SCALED || change->status == OPEV_ESTIMATED))
		verdict = text_format(&strings, "%s (%s)", verdict, status_name(change->status));
	put_line(columns,
		 (const char *[]){ change->subject.event,
				   describe_value(&strings, change->values[OLD], change->unit),
				   describe_value(&strings, change->values[NEW], change->unit),
				   describe_percent(&strings, change_percent(change)), verdict,
				   joined(&strings, describe_subject(&strings, &change->subject),
					  ": ", change->reason ? change->reason : "") });
	pool_free(&strings);
}

void changes_print_table(FILE *out, const void *subject)
{
	static const char *const headings[][6] = {
		{ "event", "old", "new", "change", "verdict", "" },
		{ "event", "old, estimated", "new, estimated", "change", "verdict", "function" },
	};
	const struct changes *const changes = subject;
	struct columns columns = { .gap = 2 };

	for (int pass = 0; pass < 2; pass++, columns.out = out) {
		put_line(&columns, headings[changes->has_symbols]);
		LIST_FOR_EACH(struct change, change, changes)
			put_change(&columns, change, !changes->has_symbols);
	}
	columns_free(&columns);
}

static void put_json_number(struct json *json, const char *key, double value)
{
	if (is_whole_number(value))
		json_put_integer(json, key, (uint64_t)value);
	else
		json_put_real(json, key, value);
}

static void put_json_subject(struct json *json, const struct subject *subject, bool has_symbols)
{
	json_put_string(json, "event", subject->event);
	if (has_symbols) {
		json_put_string(json, "image", subject->image);
		json_put_string(json, "symbol", subject->symbol);
	}
	if (subject->region)
		json_put_string(json, "region", subject->region);
	if (subject->cgroup)
		json_put_string(json, "cgroup", subject->cgroup);
	if (subject->cpu >= 0)
		json_put_integer(json, "cpu", (uint64_t)subject->cpu);
	if (subject->thread >= 0)
		json_put_integer(json, "thread", (uint64_t)subject->thread);
}

void changes_print_json(FILE *out, const void *subject)
{
	const struct changes *const changes = subject;
	struct json json = { .out = out };

	LIST_FOR_EACH(struct change, change, changes) {
		json_open_object(&json, NULL);
		put_json_subject(&json, &change->subject, changes->has_symbols);
		put_json_number(&json, "old", change->values[OLD]);
		put_json_number(&json, "new", change->values[NEW]);
		json_put_string(&json, "unit", change->unit);
		json_put_real(&json, "change", change_percent(change));
		if (change->verdict >= VERDICT_NOISE)
			json_put_bool(&json, "significant", change->verdict == VERDICT_SIGNIFICANT);
		else
			json_put_string(&json, "significant", NULL);
		json_put_string(&json, "status", status_name(change->status));
		if (change->reason)
			json_put_string(&json, "reason", change->reason);
		json_close_object(&json);
	}
}

static int judge(struct pool *strings, const struct change *change, double most_percent)
{
	const char *const name = joined(strings, change->subject.event, " of ",
					describe_subject(strings, &change->subject));
	const double percent = change_percent(change);

	if (change->verdict == VERDICT_OPEN) {
		cli_error("%s does not pass the gate: %s", name, change->reason);
		return EXIT_FAILURE;
	}
	/* A rise of just the limit passes, however its division rounds. */
	if (percent <= most_percent * (1 + 1e-12))
		return EXIT_SUCCESS;

	const char *const rise =
		isinf(percent) ? "from 0" : text_format(strings, "by %.2f%%", percent);

	if (change->verdict != VERDICT_NOISE) {
		cli_error("%s rose %s, and the limit is %g%%", name, rise, most_percent);
		return EXIT_ROSE;
	}
	/* Of a profile's many functions, some always do. */
	if (!change->subject.image) {
		cli_warning("%s rose %s, which is over the limit but within the noise", name, rise);
		cli_hint("more repeats or samples would settle it");
	}
	return EXIT_SUCCESS;
}

int changes_gate(const struct changes *changes, double most_percent)
{
	struct pool strings = { 0 };
	int worst = EXIT_SUCCESS;

	LIST_FOR_EACH(struct change, change, changes) {
		const int status = judge(&strings, change, most_percent);

		worst = status > worst ? status : worst;
	}
	pool_free(&strings);
	return worst;
}
