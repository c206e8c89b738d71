/* SPDX-License-Identifier: MIT */
#include "tools/import/definitions.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>

/* Together these keep a line under the 16 KiB that an event file allows. */
enum { MAX_VALUE_BYTES = 255, MAX_WORDS_BYTES = 12000, MAX_TEXT_BYTES = 3072 };
enum { SKIPS_SHOWN = 3, DOUBTS_SHOWN = 12 };

struct definitions definitions_start(struct opev_ctx *ctx, const char *cpus,
				     const struct import_options *options)
{
	return (struct definitions){ .ctx = ctx,
				     .cpus = cpus,
				     .options = options,
				     .by_name = cli_must(json_object()),
				     .pmus = cli_must(json_object()),
				     .remarks = cli_must(json_object()) };
}

static void print_text(FILE *stream, const char *text, const char *unwanted)
{
	bool started = false, blank_due = false;

	for (const char *c = text; *c; c++) {
		const unsigned char byte = (unsigned char)*c;
		const bool inside_character = (byte & 0xc0) == 0x80;

		if (c - text >= MAX_TEXT_BYTES && !inside_character) {
			fputs("...", stream);
			break;
		}
		if (byte == ' ' || iscntrl(byte) || strchr(unwanted, byte)) {
			blank_due = started;
			continue;
		}
		if (blank_due)
			fputc(' ', stream);
		fputc(byte, stream);
		started = true;
		blank_due = false;
	}
}

void print_on_one_line(FILE *stream, const char *text)
{
	print_text(stream, text, "");
}

bool is_plain_value(const char *text)
{
	for (const char *c = text; *c; c++)
		if (!isascii(*c) || !isgraph(*c) || *c == '"' || *c == '\'')
			return false;
	return *text && strlen(text) <= MAX_VALUE_BYTES;
}

static bool is_event_name(const char *name)
{
	return is_plain_value(name) && !strpbrk(name, ",/{}") && !strstr(name, "::") &&
	       !strchr(":.", name[0]) && !strchr(":.", name[strlen(name) - 1]);
}

const char *definition_key(const char *name, const char *pmu)
{
	/* Each kind of core has names of its own. Other PMUs share theirs with all cores. */
	char *const key = lower_case(FORMAT("%s %s", is_core_pmu(pmu) ? pmu : "", name));

	for (char *colon = key; (colon = strchr(colon, ':'));)
		*colon = '.';
	return key;
}

static const json_t *find(const struct definitions *all, const char *name, const char *pmu)
{
	return json_object_get(all->by_name, definition_key(name, pmu));
}

double definitions_scale(const struct definitions *all, const char *name, const char *pmu)
{
	const json_t *const found = find(all, name, pmu);

	return json_real_value(json_object_get(found ? found : find(all, name, ""), "scale"));
}

void definitions_doubt(struct definitions *all, const char *name, const char *doubt)
{
	if (!json_object_get(all->remarks, doubt))
		json_object_set_new(all->remarks, doubt, cli_must(json_array()));
	json_array_append_new(json_object_get(all->remarks, doubt), json_string_nocheck(name));
}

int definitions_skip(struct definitions *all, const char *name, const char *reason)
{
	const char *const remark = FORMAT("skipped: %s", reason);

	fputs("# ", stdout);
	print_on_one_line(stdout, name);
	fputs(" is ", stdout);
	print_on_one_line(stdout, remark);
	putchar('\n');
	definitions_doubt(all, name, remark);
	all->skipped++;
	return -EINVAL;
}

static void print_line(const struct definitions *all, const struct definition *definition,
		       double scale, const char *unit)
{
	const char *const description = row_description(definition->row);

	printf("name:%s %s", definition->name, definition->words);
	/* A core's table is read for that kind of core alone. */
	if (*definition->pmu && !(all->options->table && is_core_pmu(definition->pmu)))
		printf(" pmu:%s", definition->pmu);
	if (all->cpus)
		printf(" cpu:%s", all->cpus);
	if (scale != 1)
		printf(" scale:%.*g", DBL_DIG, scale);
	if (unit[strspn(unit, " \t\r\n\"" NO_BREAK_SPACE)]) {
		const char *const quote = is_plain_value(unit) ? "" : "\"";

		printf(" unit:%s", quote);
		print_text(stdout, unit, "\"");
		fputs(quote, stdout);
	}
	if (*description && !all->options->no_descriptions) {
		fputs(" : ", stdout);
		print_on_one_line(stdout, description);
	}
	putchar('\n');
}

static const char *find_fault(const struct definitions *all, const struct definition *definition)
{
	const json_t *const earlier = find(all, definition->name, definition->pmu);

	if (!is_event_name(definition->name))
		return "the name cannot be written in an event list";
	if (*definition->pmu && !is_plain_value(definition->pmu))
		return "Unit is not the name of a PMU";
	if (strlen(definition->words) > MAX_WORDS_BYTES)
		return "the definition is too long for one line";
	if (!earlier)
		return NULL;
	if (strcmp(row_text(earlier, "words"), definition->words) == 0 &&
	    strcmp(row_text(earlier, "pmu"), definition->pmu) == 0)
		return "it repeats an earlier row";
	return "an earlier row gives the name another meaning; import one CPU's lists at a time";
}

bool hides_shipped(const struct definitions *all, const char *name)
{
	enum opev_entry_kind kind;

	return opev_find_definition(all->ctx, name, &kind) == OPEV_LAYER_INSTALLED &&
	       kind != OPEV_ENTRY_NATIVE;
}

int definitions_add(struct definitions *all, const struct definition *definition)
{
	const char *const fault = find_fault(all, definition), *unit;
	double scale;
	const int result = row_scale(definition->row, &scale, &unit);

	if (fault || result < 0)
		return definitions_skip(
			all, definition->name,
			fault ? fault
			: result == -EILSEQ
				? "ScaleUnit has a decimal comma, or its digits are in groups"
				: "ScaleUnit does not start with a number above 0");
	json_object_set_new(all->by_name, definition_key(definition->name, definition->pmu),
			    cli_must(json_pack("{ss ss sf}", "words", definition->words, "pmu",
					       definition->pmu, "scale", scale)));
	json_object_set_new(all->pmus, definition->pmu, json_true());
	print_line(all, definition, scale, unit);
	if (!all->options->table && hides_shipped(all, definition->name))
		definitions_doubt(
			all, definition->name,
			"imported in place of a shipped name, also for the sets that use it");
	return 0;
}

void definitions_add_set(struct definitions *all, const char *name, json_t *members)
{
	const char *separator = " events:\"", *member;
	size_t length = 0;
	json_t *unused;

	json_object_foreach(members, member, unused) length += strlen(member) + 1;
	if (!is_event_name(name) || strpbrk(name, ":.@")) {
		definitions_skip(all, name, "the group's name cannot be that of a set");
	} else if (length > MAX_WORDS_BYTES) {
		definitions_skip(all, name, "the group is too long for one line");
	} else {
		printf("set:%s", name);
		json_object_foreach(members, member, unused)
		{
			printf("%s%s", separator, member);
			separator = ",";
		}
		printf("\"%s%s\n", all->cpus ? " cpu:" : "", all->cpus ? all->cpus : "");
		all->sets++;
		if (hides_shipped(all, FORMAT("@%s", name)))
			definitions_doubt(
				all, FORMAT("@%s", name),
				"imported in place of a shipped set, whatever the letter case");
	}
}

static void print_remark(const char *remark, const json_t *names)
{
	const size_t count = json_array_size(names);
	/* The file has a comment for each skip, and for nothing else. */
	const size_t most = patterns_match("skipped*", remark) ? SKIPS_SHOWN : DOUBTS_SHOWN;

	fprintf(stderr, "opev: warning: %zu ", count);
	print_on_one_line(stderr, remark);
	for (size_t i = 0; i < count && i < most; i++) {
		fputs(i ? ", " : " (", stderr);
		print_on_one_line(stderr, json_string_value(json_array_get(names, i)));
	}
	fputs(count > most ? ", ...)\n" : ")\n", stderr);
}

int definitions_finish(struct definitions *all)
{
	const char *remark;
	json_t *names;

	fflush(stdout);
	json_object_foreach(all->remarks, remark, names) print_remark(remark, names);
	fprintf(stderr, "opev: events: %zu, formulas: %zu, skipped: %zu", all->events,
		all->formulas, all->skipped);
	if (all->sets)
		fprintf(stderr, ", sets: %zu", all->sets);
	fputc('\n', stderr);
	json_decref(all->by_name);
	json_decref(all->pmus);
	json_decref(all->remarks);
	if (all->events || all->formulas)
		return 0;
	cli_error("nothing could be imported");
	return -ENODATA;
}
