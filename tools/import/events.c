/* SPDX-License-Identifier: MIT */
/* Turns a row's keys into PMU fields. Where the bits of a field go is left to the CPU's file. */
#include "tools/import/definitions.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_FILTER_TERMS = 16 };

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
	"BriefDescription,CollectPEBSRecord,ConfigCode,Counter,CounterHTOff,Data_LA,Deprecated,"
	"ELLC,"
	"Errata,EventName,Experimental,ExtSel,L1_Hit_Indication,MSRIndex,Offcore,Offmodule,"
	"PDIR_COUNTER,PDISTCounter,PEBS,PEBScounters,PerPkg,PRECISE_STORE,Precise,"
	"PublicDescription,RetirementLatencyMax,RetirementLatencyMean,RetirementLatencyMin,"
	"SampleAfterValue,ScaleUnit,Speculative,TakenAlone,UMaskExt";

struct event {
	struct definitions *all;
	const json_t *row;
	const char *name, *pmu;
	const char *filter; /* the words for the fields that only Filter names */
	uint64_t values[ARRAY_LENGTH(fields)];
	bool is_literal;
};

/* What one list's rows say about each other. */
struct survey {
	unsigned first_fixed;  /* old lists number the fixed counters from 1 */
	const json_t *choices; /* a row that may use any of several extra registers */
	json_t *seen;	       /* the PMUs whose first fixed counter has an event so far */
};

static int read_key(const struct event *event, const char *key, unsigned index, uint64_t most,
		    uint64_t *value)
{
	if (row_number(event->row, key, index, value) == 0 && *value <= most)
		return 0;
	return definitions_skip(event->all, event->name,
				FORMAT("%s is not a number of at most 64 bits", key));
}

/* A row has a code for each extra register, even if it can use only one. Which code is that? */
static unsigned code_index(const struct survey *survey, uint64_t msr)
{
	enum { MAX_REGISTERS = 8 };
	uint64_t choice;

	for (unsigned i = 0; i < MAX_REGISTERS; i++)
		if (row_number(survey->choices, "MSRIndex", i, &choice) == 0 && choice == msr)
			return i;
	return 0;
}

static int read_fields(struct event *event, const struct survey *survey)
{
	const json_t *const row = event->row;
	/* Intel's lists repeat these two in UMaskExt, and the kernel's in UMask's upper bits. */
	const bool has_port = row_is_set(row, "PortMask") || row_is_set(row, "FCMask");
	uint64_t msr;
	int result = read_key(event, "MSRIndex", 0, UINT64_MAX, &msr);
	const unsigned index = result == 0 && msr ? code_index(survey, msr) : 0;

	for (size_t i = 0; result == 0 && i < ARRAY_LENGTH(fields); i++) {
		const char *const key =
			i == EVENT && row_has(row, "ConfigCode") ? "ConfigCode" : fields[i].key;
		uint64_t high = 0;

		result = read_key(event, key, index, UINT64_MAX, &event->values[i]);
		if (i == UMASK && has_port)
			event->values[i] &= UINT8_MAX;
		else if (result == 0 && fields[i].high_key)
			result = read_key(event, fields[i].high_key, 0, UINT64_MAX >> CHAR_BIT,
					  &high);
		event->values[i] |= high << CHAR_BIT;
	}
	return result;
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
static void use_fixed_counter(struct event *event, const struct survey *survey, unsigned number)
{
	if (!event->values[UMASK]) {
		event->values[EVENT] = 0;
		event->values[UMASK] = number + 1 - survey->first_fixed;
	}
	/* A second event on the first one exists for the sampling that only that counter can do. */
	if (event->values[UMASK] == 1) {
		event->is_literal = json_object_get(survey->seen, event->pmu);
		json_object_set_new(survey->seen, event->pmu, json_true());
	}
}

/* The kernel's lists use Filter for fields and their values instead. */
static const char *register_name(const json_t *row)
{
	const char *const filter = row_text(row, "Filter");

	return strchr(filter, '=') ? "" : filter;
}

/* Why the row can give no event, or NULL. */
static const char *find_obstacle(const json_t *row, const char *pmu)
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
static int read_filter(struct event *event)
{
	static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789_";
	const char *term = row_text(event->row, "Filter");

	if (*register_name(event->row))
		return 0;
	for (unsigned count = 0; *term; count++) {
		const size_t length = strspn(term, letters);
		uint64_t value;
		const char *const end = length && term[length] == '='
						? read_number(term + length + 1, &value)
						: NULL;
		size_t i = 0;

		if (!end || (*end && *end != ',') || count == MAX_FILTER_TERMS)
			return definitions_skip(event->all, event->name,
						"Filter is not a short list of FIELD=NUMBER");
		while (i < ARRAY_LENGTH(fields) &&
		       !span_equals((struct span){ term, length }, fields[i].field))
			i++;
		if (i < ARRAY_LENGTH(fields))
			event->values[i] = value;
		else
			event->filter = FORMAT("%s field.%.*s:0x%" PRIx64, event->filter,
					       (int)length, term, value);
		term = end + strspn(end, ", ");
	}
	return 0;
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

static void write_words(FILE *words, const struct event *event)
{
	uint64_t period;

	fprintf(words, "event:0x%" PRIx64 "%s", event->values[EVENT], event->filter);
	for (size_t i = EVENT + 1; i < ARRAY_LENGTH(fields); i++)
		if (event->values[i])
			fprintf(words, fields[i].is_decimal ? " %s:%" PRIu64 : " %s:0x%" PRIx64,
				fields[i].field, event->values[i]);
	if (event->is_literal)
		fputs(" literal:1", words);
	write_notes(words, event->row);
	if (!event->all->options->table &&
	    row_number(event->row, "SampleAfterValue", 0, &period) == 0 && period)
		fprintf(words, " minimum:%" PRIu64, period);
}

static bool is_known_key(const char *key)
{
	for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
		if (strcmp(key, fields[i].key) == 0)
			return true;
	return list_has(other_keys, span_of(key));
}

/*
 * The shipped tables correct Linux's lists, and so perf's, from the vendors'. Any other list is the
 * user's own choice.
 */
static void compare_with_shipped(struct event *event)
{
	struct opev_ctx *const ctx = event->all->ctx;
	const bool gives_way = row_has(event->row, ROW_IS_PERFS);
	const bool is_kind = *event->pmu && is_core_pmu(event->pmu);
	enum opev_entry_kind kind;
	struct opev_plan *plan;
	bool differs = false;

	if (opev_find_definition(ctx, event->name, &kind) != OPEV_LAYER_INSTALLED ||
	    kind != OPEV_ENTRY_NATIVE ||
	    opev_resolve(ctx, is_kind ? FORMAT("%s/%s/", event->pmu, event->name) : event->name,
			 &plan) < 0)
		return;

	const struct opev_counter *const counter =
		opev_term_counter(opev_event_term(opev_plan_event(plan, 0), 0), 0);
	uint64_t config = 0, value;

	/* A code that is too wide for its field is the whole config. */
	opev_counter_field(counter, "config", &config);
	for (size_t i = 0; i < ARRAY_LENGTH(fields) && config != event->values[EVENT]; i++) {
		if (opev_counter_field(counter, fields[i].field, &value) < 0 ||
		    value == event->values[i])
			continue;
		differs = true;
		event->values[i] = gives_way ? value : event->values[i];
	}
	opev_plan_free(plan);
	if (differs)
		definitions_doubt(event->all, event->name,
				  gives_way ? "imported with the shipped code, which is the "
					      "vendor's, in place of perf's"
					    : "imported with another code than the shipped one");
}

static void define(const struct event *event)
{
	char *words = NULL;
	size_t length;
	FILE *const stream = cli_must(open_memstream(&words, &length));

	write_words(stream, event);
	cli_must(fclose(stream) == 0 ? words : NULL);
	if (definitions_add(event->all, &(struct definition){ event->name, event->pmu, words,
							      event->row }) == 0)
		event->all->events++;
	free(words);
}

static void import_event(struct definitions *all, json_t *row, const char *core_pmu,
			 const struct survey *survey)
{
	struct event event = { all, row, row_text(row, "EventName"), row_pmu(row, core_pmu),
			       .filter = "" };
	const char *const obstacle = find_obstacle(row, event.pmu), *key;
	const int counter = fixed_counter(row);
	json_t *unused;

	if (obstacle)
		definitions_skip(all, event.name, obstacle);
	if (obstacle || read_fields(&event, survey) < 0 || read_filter(&event) < 0)
		return;
	if (counter >= 0)
		use_fixed_counter(&event, survey, (unsigned)counter);
	/* perf has already replaced the pseudo-codes that it does not mean. */
	if (row_has(row, ROW_IS_PERFS))
		event.is_literal = is_core_pmu(event.pmu) && !event.values[EVENT];
	if (all->is_for_ctx && counter < 0 && !event.is_literal && !*event.filter)
		compare_with_shipped(&event);
	define(&event);
	/* A newer list may have a key that sets bits. */
	json_object_foreach(row, key, unused)
	{
		if (row_is_set(row, key) && !is_known_key(key))
			definitions_doubt(all, event.name,
					  FORMAT("imported without the unknown key %s", key));
	}
}

void import_events(struct definitions *all, const struct list *list)
{
	struct survey survey = { .first_fixed = 1, .seen = cli_must(json_object()) };
	json_t *row;

	for (size_t i = 0; (row = json_array_get(list->rows, i)); i++) {
		if (fixed_counter(row) == 0)
			survey.first_fixed = 0;
		if (strchr(row_text(row, "MSRIndex"), ','))
			survey.choices = row;
	}
	for (size_t i = 0; (row = json_array_get(list->rows, i)); i++)
		if (row_has(row, "EventName"))
			import_event(all, row, list->core_pmu, &survey);
	json_decref(survey.seen);
}
