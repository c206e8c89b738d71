/* SPDX-License-Identifier: MIT */
/* Turns a row's keys into PMU fields. Where the bits of a field go is left to the CPU's file. */
#include "tools/import/events.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/text.h"
#include "tools/import/row.h"

enum { MAX_FILTER_TERMS = 16 };

/* Of the two registers that a row with two codes may use, the one for its second code. */
enum { SECOND_OFFCORE_MSR = 0x1a7 };

enum { EVENT, UMASK };

static const struct {
	const char *key, *field;
	const char *high_key; /* gives the bits above the first byte, or NULL */
	bool is_decimal;
} fields[] = {
	[EVENT] = { "EventCode", "event", "ExtSel", false },
	[UMASK] = { "UMask", "umask", "UMaskExt", false },
	{ "CounterMask", "cmask", NULL, true },
	{ "Invert", "inv", NULL, true },
	{ "EdgeDetect", "edge", NULL, true },
	{ "AnyThread", "any", NULL, true },
	{ "Equal", "eq", NULL, true },
	{ "PortMask", "ch_mask", NULL, false },
	{ "FCMask", "fc_mask", NULL, false },
	{ "RdWrMask", "rdwrmask", NULL, false },
	{ "EnAllCores", "enallcores", NULL, true },
	{ "EnAllSlices", "enallslices", NULL, true },
	{ "SliceId", "sliceid", NULL, false },
	{ "ThreadMask", "threadmask", NULL, false },
	{ "MSRValue", "config1", NULL, false },
};

/* The other keys that may hold a number: those read below, and those that set no bit. */
static const char other_keys[] =
	" BriefDescription CollectPEBSRecord ConfigCode Counter CounterHTOff Data_LA Deprecated "
	"ELLC"
	" Errata EventName Experimental ExtSel L1_Hit_Indication MSRIndex Offcore Offmodule"
	" PDIR_COUNTER PDISTCounter PEBS PEBScounters PerPkg PRECISE_STORE Precise"
	" PublicDescription RetirementLatencyMax RetirementLatencyMean RetirementLatencyMin"
	" SampleAfterValue ScaleUnit Speculative TakenAlone UMaskExt ";

struct event {
	const json_t *row;
	const char *pmu;
	uint64_t values[ARRAY_LENGTH(fields)];
	bool is_literal, wants_period;
	char reason[80];
};

/* What one list's earlier rows say about its fixed counters. */
struct fixed_counters {
	unsigned first_number; /* old lists number them from 1 */
	json_t *seen;	       /* the pseudo-codes used so far, on each PMU */
};

static const char *not_a_number(struct event *event, const char *key)
{
	snprintf(event->reason, sizeof(event->reason), "%s is not a number of at most 64 bits",
		 key);
	return event->reason;
}

/* This and the next steps return why the event cannot be imported, or NULL. */
static const char *read_fields(struct event *event)
{
	const json_t *const row = event->row;
	/* Intel's lists repeat these two in UMaskExt, and the kernel's in UMask's upper bits. */
	const bool has_port = row_is_set(row, "PortMask") || row_is_set(row, "FCMask");
	uint64_t msr, high;

	if (!row_number(row, "MSRIndex", 0, &msr))
		return not_a_number(event, "MSRIndex");
	for (size_t i = 0; i < ARRAY_LENGTH(fields); i++) {
		const char *const key =
			i == EVENT && row_has(row, "ConfigCode") ? "ConfigCode" : fields[i].key;

		if (!row_number(row, key, msr == SECOND_OFFCORE_MSR, &event->values[i]))
			return not_a_number(event, key);
		if (i == UMASK && has_port)
			event->values[i] &= UINT8_MAX;
		if (!fields[i].high_key || (i == UMASK && has_port))
			continue;
		if (!row_number(row, fields[i].high_key, 0, &high) || high > UINT64_MAX >> CHAR_BIT)
			return not_a_number(event, fields[i].high_key);
		event->values[i] |= high << CHAR_BIT;
	}
	return NULL;
}

/* The N of "Fixed counter N", or -1. */
static int fixed_counter(const json_t *row)
{
	static const char prefix[] = "Fixed counter ";
	const char *const counter = row_text(row, "Counter");
	uint64_t number;

	if (strncasecmp(counter, prefix, strlen(prefix)) != 0 ||
	    !read_number(counter + strlen(prefix), &number) || number >= UCHAR_MAX)
		return -1;
	return (int)number;
}

/*
 * A fixed counter has no event code, so lists give it a pseudo-code: event 0, and a mask that
 * counts from 1. The CPU's file maps some of those to a code that any counter takes.
 */
static void use_fixed_counter(struct event *event, struct fixed_counters *fixed, unsigned number)
{
	if (!event->values[UMASK]) {
		event->values[EVENT] = 0;
		event->values[UMASK] = number + 1 - fixed->first_number;
	}

	/* A second, precise event on one counter exists for what only that counter can do. */
	char *const key = cli_format("%s %" PRIx64, event->pmu, event->values[UMASK]);

	event->is_literal = json_object_get(fixed->seen, key) &&
			    (row_is_set(event->row, "Precise") || row_is_set(event->row, "PEBS"));
	json_object_set_new(fixed->seen, key, json_true());
	free(key);
}

/* The kernel's lists use Filter for fields and their values instead. */
static const char *register_name(const json_t *row)
{
	const char *const filter = row_text(row, "Filter");

	return strchr(filter, '=') ? "" : filter;
}

static const char *check_row(const json_t *row, const char *pmu)
{
	/* The kernel's lists leave out a code of 0. */
	if (!row_has(row, "EventCode") && !row_has(row, "ConfigCode") && !row_has(row, "UMask") &&
	    !row_has(row, "Counter"))
		return "it has no EventCode";
	if (strchr(pmu, ','))
		return "its Unit stands for PMUs with numbers in the middle of their names";
	/* Intel names the register's bits, as in CBoFilter0[23:17], and may give no value. */
	if (row_is_set(row, "FILTER_VALUE") ||
	    patterns_match("*Filter*,*Match*,*Mask*", register_name(row)))
		return "it needs a filter register, whose fields only the kernel's lists name";
	if (strcasecmp(row_text(row, "CounterType"), "FREERUN") == 0 ||
	    (strcasecmp(row_text(row, "Counter"), "FIXED") == 0 && !row_has(row, "PerPkg")))
		return "only the kernel's lists have codes for the fixed counters outside the core";
	return NULL;
}

/* A Filter such as "filter_opc=0x182,filter_nc=1" sets more fields, and replaces others. */
static const char *write_filter(FILE *words, struct event *event)
{
	static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789_";
	const char *term = row_text(event->row, "Filter");

	if (*register_name(event->row))
		return NULL;
	for (unsigned count = 0; *term; count++) {
		const size_t length = strspn(term, letters);
		uint64_t value;
		const char *const end = length && term[length] == '='
						? read_number(term + length + 1, &value)
						: NULL;
		size_t i = 0;

		if (!end || (*end && *end != ',') || count == MAX_FILTER_TERMS)
			return "Filter is not a short list of FIELD=NUMBER";
		while (i < ARRAY_LENGTH(fields) &&
		       (strncmp(fields[i].field, term, length) != 0 || fields[i].field[length]))
			i++;
		if (i < ARRAY_LENGTH(fields))
			event->values[i] = value;
		else
			fprintf(words, " field.%.*s:0x%" PRIx64, (int)length, term, value);
		term = end + strspn(end, ", ");
	}
	return NULL;
}

/* Writes a list such as "SKL091, SKL044" as one word. */
static void write_list(FILE *words, const char *key, const char *text)
{
	enum { MAX_LIST_BYTES = 255 };
	bool comma_due = false;
	unsigned length = 0;

	for (; *text && length < MAX_LIST_BYTES; text++) {
		if (!isalnum((unsigned char)*text) && !strchr("_.-", *text)) {
			comma_due = length > 0;
			continue;
		}
		if (length++ == 0)
			fprintf(words, " %s:", key);
		fprintf(words, "%s%c", comma_due ? "," : "", *text);
		comma_due = false;
	}
}

/* What changes no bit, but tells why events do not fit together or cannot be trusted. */
static void write_notes(FILE *words, const json_t *row)
{
	static const char label[] = "Errata ";
	const char *errata = row_text(row, "Errata");

	errata += strncmp(errata, label, strlen(label)) == 0 ? strlen(label) : 0;
	if (fixed_counter(row) >= 0 || strcasecmp(row_text(row, "Counter"), "FIXED") == 0)
		fputs(" counters:fixed", words);
	else if (row_has(row, "Counter"))
		write_list(words, "counters", row_text(row, "Counter"));
	if (row_is_set(row, "TakenAlone"))
		fputs(" alone:1", words);
	if (row_has(row, "Errata") && !patterns_match("0,na,none", errata))
		write_list(words, "errata", errata);
	if (row_is_set(row, "Deprecated"))
		fputs(" deprecated:1", words);
}

static const char *write_words(FILE *words, struct event *event)
{
	const char *const fault = write_filter(words, event);
	uint64_t period;

	for (size_t i = EVENT + 1; i < ARRAY_LENGTH(fields); i++)
		if (event->values[i])
			fprintf(words, fields[i].is_decimal ? " %s:%" PRIu64 : " %s:0x%" PRIx64,
				fields[i].field, event->values[i]);
	if (event->is_literal)
		fputs(" literal:1", words);
	write_notes(words, event->row);
	if (event->wants_period && row_number(event->row, "SampleAfterValue", 0, &period) && period)
		fprintf(words, " minimum:%" PRIu64, period);
	return fault;
}

static bool is_known_key(const char *key)
{
	char *const word = cli_format(" %s ", key);
	bool known = strstr(other_keys, word);

	for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
		known = known || strcmp(key, fields[i].key) == 0;
	free(word);
	return known;
}

/* A newer list may have a key that sets bits. */
static void doubt_unknown_keys(struct definitions *all, json_t *row)
{
	for (void *at = json_object_iter(row); at; at = json_object_iter_next(row, at)) {
		const char *const key = json_object_iter_key(at);

		if (!row_is_set(row, key) || is_known_key(key))
			continue;

		char *const doubt = cli_format("imported without the unknown key %s", key);

		definitions_doubt(all, row_text(row, "EventName"), doubt);
		free(doubt);
	}
}

static const char *define(struct definitions *all, struct event *event)
{
	char *settings = NULL;
	size_t length;
	FILE *const stream = cli_must(open_memstream(&settings, &length));
	const char *const fault = write_words(stream, event);

	cli_must(fclose(stream) == 0 ? settings : NULL);

	char *const words = cli_format("event:0x%" PRIx64 "%s", event->values[EVENT], settings);
	const struct definition definition = { row_text(event->row, "EventName"), event->pmu, words,
					       event->row };

	if (!fault && definitions_add(all, &definition))
		all->events++;
	free(words);
	free(settings);
	return fault;
}

static void import_event(struct definitions *all, json_t *row, const char *core_pmu,
			 struct fixed_counters *fixed)
{
	char *const pmu = row_pmu(row, core_pmu);
	struct event event = { .row = row, .pmu = pmu, .wants_period = !all->options->table };
	const int counter = fixed_counter(row);
	const char *fault = check_row(row, pmu);

	if (!fault)
		fault = read_fields(&event);
	if (!fault && counter >= 0)
		use_fixed_counter(&event, fixed, (unsigned)counter);
	if (!fault)
		fault = define(all, &event);
	if (fault)
		definitions_skip(all, row_text(row, "EventName"), fault);
	else
		doubt_unknown_keys(all, row);
	free(pmu);
}

void import_events(struct definitions *all, const struct list *list)
{
	struct fixed_counters fixed = { .first_number = 1, .seen = cli_must(json_object()) };

	for (size_t i = 0; i < json_array_size(list->rows); i++)
		if (fixed_counter(json_array_get(list->rows, i)) == 0)
			fixed.first_number = 0;
	for (size_t i = 0; i < json_array_size(list->rows); i++) {
		json_t *const row = json_array_get(list->rows, i);

		if (row_has(row, "EventName"))
			import_event(all, row, list->core_pmu, &fixed);
	}
	json_decref(fixed.seen);
}
