/* SPDX-License-Identifier: MIT */
/* Values before and after, as a table, in Markdown or in JSON. */
#include "tools/diff/diff.h"

#include "tools/common/columns.h"
#include "tools/common/json.h"
#include "tools/common/status.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>

static double percent_of_old(const struct change *change, double rise)
{
	return rise == 0 ? 0 : 100 * rise / fabs(change->values[OLD]);
}

double change_percent(const struct change *change)
{
	return percent_of_old(change, change->values[NEW] - change->values[OLD]);
}

void change_set_interval(struct change *change, struct interval percents)
{
	change->interval = percents;
	change->verdict =
		percents.low > 0 || percents.high < 0 ? VERDICT_SIGNIFICANT : VERDICT_NOISE;
}

void change_set_margins(struct change *change, double below, double above)
{
	const double rise = change->values[NEW] - change->values[OLD];

	change_set_interval(change, (struct interval){ percent_of_old(change, rise - below),
						       percent_of_old(change, rise + above) });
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

const char *change_name(struct pool *strings, const struct change *change)
{
	return joined(strings, change->subject.event, " of ",
		      describe_subject(strings, &change->subject));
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

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = { "not judged", "single runs", "within noise",
					     "significant" };

	return names[verdict];
}

bool is_status_of_signal(int exit_status)
{
	return exit_status > EXIT_SIGNAL_BASE && exit_status <= EXIT_SIGNAL_BASE + SIGRTMAX;
}

enum cell { EVENT, OLD_VALUE, NEW_VALUE, CHANGE, INTERVAL, VERDICT, DETAIL, CELLS };

struct line {
	const char *cells[CELLS];
};

static struct line heading_of(const struct changes *changes)
{
	if (changes->has_symbols)
		return (struct line){ { "event", "old, estimated", "new, estimated", "change",
					"95% interval", "verdict", "function" } };
	return (struct line){ { "event", "old", "new", "change", "95% interval", "verdict", "" } };
}

static const char *describe_verdict(struct pool *strings, const struct changes *changes,
				    const struct change *change)
{
	const bool is_marked = !changes->has_symbols && change->status != OPEV_EXACT &&
			       change->status != OPEV_NOT_COUNTED;
	const char *marks = is_marked ? status_name(change->status) : "";

	if (!change->subject.image)
		marks = joined(strings, marks, ", ", doubts_kinds(&strings->arena, change->doubts));
	marks = joined(strings, marks, ", ", change->should_rise ? "higher is better" : "");
	marks = joined(strings, marks, ", ",
		       changes->is_gated && isnan(change->limit) ? "not gated" : "");
	return *marks ? text_format(strings, "%s (%s)", verdict_name(change->verdict), marks)
		      : verdict_name(change->verdict);
}

static struct line line_of(struct pool *strings, const struct changes *changes,
			   const struct change *change)
{
	const struct interval bounds = change->interval;
	const char *interval = "-";

	if (isfinite(bounds.low))
		interval = isfinite(bounds.high)
				   ? text_format(strings, "%+.2f%% to %+.2f%%", bounds.low,
						 bounds.high)
				   : text_format(strings, "%+.2f%% or more", bounds.low);
	return (struct line){ {
		change->subject.event,
		describe_value(strings, change->values[OLD], change->unit),
		describe_value(strings, change->values[NEW], change->unit),
		describe_percent(strings, change_percent(change)),
		interval,
		describe_verdict(strings, changes, change),
		joined(strings, describe_subject(strings, &change->subject), ": ",
		       change->reason ? change->reason : ""),
	} };
}

static bool is_to_right(enum cell cell)
{
	return cell >= OLD_VALUE && cell <= INTERVAL;
}

static void print_method(FILE *out, const struct changes *changes)
{
	bool has_clock = false;

	LIST_FOR_EACH(struct change, change, changes)
		has_clock |= change->is_by_share;
	if (changes->pairs)
		fprintf(out, "\nFrom %" PRIu64 " pair%s of runs, in turns.\n", changes->pairs,
			changes->pairs > 1 ? "s" : "");
	if (has_clock)
		fputs("\nTwo profiles cannot show how the machine's speed varies. "
		      "So for a clock, a function's\n"
		      "share must change too, and the total is significant only beyond "
		      "a factor of 2.\n"
		      "'opev diff --run' can judge a smaller change in the total.\n",
		      out);
}

static void put_line(struct columns *columns, struct line line, bool has_intervals)
{
	for (enum cell cell = 0; cell < CELLS; cell++)
		if (cell != INTERVAL || has_intervals)
			columns_put_cell(columns, 1, 0, is_to_right(cell), line.cells[cell]);
	columns_end_line(columns);
}

void changes_print_table(FILE *out, const void *subject)
{
	const struct changes *const changes = subject;
	struct columns columns = { .gap = 2 };
	struct pool strings = { 0 };
	bool has_intervals = false;

	LIST_FOR_EACH(struct change, change, changes)
		has_intervals |= !isnan(change->interval.low);
	for (int pass = 0; pass < 2; pass++, columns.out = out) {
		put_line(&columns, heading_of(changes), has_intervals);
		LIST_FOR_EACH(struct change, change, changes)
			put_line(&columns, line_of(&strings, changes, change), has_intervals);
	}
	print_method(out, changes);
	columns_free(&columns);
	pool_free(&strings);
}

/* A forge makes links and mentions even of escaped text, but not inside code. */
static void put_markdown_text(FILE *out, const char *raw)
{
	char *const text = text_printable(raw);
	const char *const colon = strchr(text, ':');
	const bool is_code = strpbrk(text, "@#") || strstr(text, "://") ||
			     strcasestr(text, "www.") || (colon && strchr(colon + 1, ':'));

	fputs(is_code ? "<code>" : "", out);
	for (const char *at = text; *at; at++) {
		const bool is_in_word = *at == '_' && at > text && isalnum((unsigned char)at[-1]) &&
					isalnum((unsigned char)at[1]);

		if (strchr("&<>", *at))
			fputs(*at == '&' ? "&amp;" : *at == '<' ? "&lt;" : "&gt;", out);
		else
			fprintf(out, "%s%c", strchr("\\`*_[]|~$!", *at) && !is_in_word ? "\\" : "",
				*at);
	}
	fputs(is_code ? "</code>" : "", out);
	free(text);
}

static void put_markdown_line(FILE *out, struct line line, const char *gate)
{
	for (enum cell cell = 0; cell < CELLS; cell++) {
		fputs("| ", out);
		put_markdown_text(out, line.cells[cell]);
		fputc(' ', out);
	}
	fprintf(out, "|%s\n", gate);
}

void changes_print_markdown(FILE *out, const void *subject)
{
	static const char *const summaries[] = {
		[EXIT_SUCCESS] = "passes", [EXIT_FAILURE] = "cannot judge", [EXIT_WORSE] = "fails"
	};
	const struct changes *const changes = subject;
	struct pool strings = { 0 };
	size_t left_out = 0;

	if (changes->is_gated)
		fprintf(out, "**The gate %s.**\n\n", summaries[gate_worst_status(changes)]);
	put_markdown_line(out, heading_of(changes), changes->is_gated ? " limit |" : "");
	fprintf(out, "|---|--:|--:|--:|--:|---|---|%s\n", changes->is_gated ? "--:|" : "");
	LIST_FOR_EACH(struct change, change, changes) {
		const char *const limit = text_format(
			&strings, gate_status(change) ? " **%g%%, failed** |" : " %g%% |",
			change->limit);

		/* A summary has no room for a profile's every function. */
		if (change->subject.image && change->verdict != VERDICT_SIGNIFICANT)
			left_out++;
		else
			put_markdown_line(out, line_of(&strings, changes, change),
					  !changes->is_gated	 ? ""
					  : isnan(change->limit) ? " - |"
								 : limit);
	}
	if (left_out)
		fprintf(out, "\nLeft out: %zu row%s of functions with no significant change.\n",
			left_out, left_out > 1 ? "s" : "");
	print_method(out, changes);
	pool_free(&strings);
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
		json_put_real(&json, "low", change->interval.low);
		json_put_real(&json, "high", change->interval.high);
		if (change->verdict >= VERDICT_NOISE)
			json_put_bool(&json, "significant", change->verdict == VERDICT_SIGNIFICANT);
		else
			json_put_string(&json, "significant", NULL);
		json_put_string(&json, "status", status_name(change->status));
		json_put_string(&json, "better", change->should_rise ? "higher" : "lower");
		if (change->is_by_share)
			json_put_bool(&json, "by_share", true);
		if (changes->pairs)
			json_put_integer(&json, "runs", changes->pairs);
		if (!isnan(change->limit)) {
			put_json_number(&json, "limit", change->limit);
			json_put_bool(&json, "passed", gate_status(change) == EXIT_SUCCESS);
		}
		if (change->reason)
			json_put_string(&json, "reason", change->reason);
		json_put_doubts(&json, change->doubts);
		json_close_object(&json);
	}
}
