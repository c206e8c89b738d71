/* SPDX-License-Identifier: MIT */
#include "plugins/bpftrace/probes.h"

#include "plugins/common/events.h"
#include "plugins/common/messages.h"
#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "_@$"
#define PROBE_BYTES NAME_BYTES ".:=-*"

/* bpftrace opens only events from a list of its own. These are the least used, first. */
static const struct stand_in {
	const char *provider, *name;
	uint32_t type, config;
} stand_ins[] = {
#define SOFTWARE(name, config)                                                                     \
	{                                                                                          \
		"software", name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config                       \
	}
#define HARDWARE(name, config)                                                                     \
	{                                                                                          \
		"hardware", name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config                       \
	}
	SOFTWARE("emulation-faults", EMULATION_FAULTS),
	SOFTWARE("alignment-faults", ALIGNMENT_FAULTS),
	HARDWARE("bus-cycles", BUS_CYCLES),
	HARDWARE("ref-cycles", REF_CPU_CYCLES),
	HARDWARE("frontend-stalls", STALLED_CYCLES_FRONTEND),
	HARDWARE("backend-stalls", STALLED_CYCLES_BACKEND),
	HARDWARE("cache-references", CACHE_REFERENCES),
	HARDWARE("cache-misses", CACHE_MISSES),
	HARDWARE("branch-misses", BRANCH_MISSES),
	HARDWARE("instructions", INSTRUCTIONS),
};

struct scan {
	struct opev_launch *launch;
	const char *program;
	FILE *out;
	const char *specs[ARRAY_LENGTH(stand_ins)]; /* what each stands for, or NULL */
	unsigned depth;				    /* of braces and brackets */
	/* Of the list of probes in hand, and the action that follows it. */
	const char *swapped; /* one of opev's as it was typed, or NULL */
	bool has_several;
	bool is_changed, has_failed;
};

/* The length of the string, comment or directive at `text`, or 0. */
static size_t inert_length(const char *text)
{
	size_t length = 1;

	if (*text == '#' || strncmp(text, "//", 2) == 0)
		return strcspn(text, "\n");
	if (strncmp(text, "/*", 2) == 0) {
		const char *const end = strstr(text + 2, "*/");

		return end ? (size_t)(end + 2 - text) : strlen(text);
	}
	if (*text != '"')
		return 0;
	for (; text[length] && text[length] != '"'; length++)
		length += text[length] == '\\' && text[length + 1];
	return length + (text[length] == '"');
}

static const struct stand_in *find_stand_in(struct scan *scan, const char *spec)
{
	struct opev_launch *const launch = scan->launch;

	for (size_t i = 0; i < ARRAY_LENGTH(stand_ins); i++) {
		const struct stand_in *const stand_in = &stand_ins[i];

		if (scan->specs[i] && strcmp(scan->specs[i], spec) == 0)
			return stand_in;
		if (scan->specs[i] || strstr(scan->program, stand_in->name))
			continue;
		scan->specs[i] = spec;
		return launch->stand_in(launch, stand_in->type, stand_in->config, spec) == 0
			       ? stand_in
			       : NULL;
	}
	say(launch, OPEV_ERROR,
	    "there is no room for %s: bpftrace takes at most %zu of opev's events, less those of "
	    "its own that the program names",
	    spec, ARRAY_LENGTH(stand_ins));
	return NULL;
}

/* Writes a stand-in for PROVIDER:SPEC:COUNT. Returns false if the word is bpftrace's own. */
static bool put_probe(struct scan *scan, struct span word)
{
	struct opev_launch *const launch = scan->launch;
	struct span rest = word, provider;

	span_next(&rest, ':', &provider);
	if (!rest.length || !(span_equals(provider, "hardware") || span_equals(provider, "h") ||
			      span_equals(provider, "software") || span_equals(provider, "s")))
		return false;

	char *const spec = launch->format(launch, "%.*s", SPAN_ARGS(rest));
	char *const colon = strrchr(spec, ':');
	/* It may be a positional parameter, as in $1. */
	const char *const count = colon && strchr(DIGITS "$", colon[1]) ? colon + 1 : "";

	if (colon && count == colon + 1)
		*colon = '\0';
	if (!spec_needs_opev(launch->ctx, spec,
			     OPEV_SOURCE_BIT(OPEV_SOURCE_RAW) | OPEV_SOURCE_BIT(OPEV_SOURCE_SYSFS) |
				     OPEV_SOURCE_BIT(OPEV_SOURCE_TRACEPOINT)))
		return false;
	if (!*count)
		say(launch, OPEV_ERROR,
		    "%s needs the number of events for each probe: %.*s:%s:1000", spec,
		    SPAN_ARGS(provider), spec);

	const struct stand_in *const stand_in = *count ? find_stand_in(scan, spec) : NULL;

	if (stand_in)
		fprintf(scan->out, "%s:%s:%s", stand_in->provider, stand_in->name, count);
	scan->has_failed |= !stand_in;
	scan->is_changed = true;
	scan->swapped = launch->format(launch, "%.*s", SPAN_ARGS(word));
	return true;
}

/* The builtin would give the stand-in's name. */
static bool put_builtin(struct scan *scan, struct span word)
{
	if (!scan->swapped || !span_equals(word, "probe"))
		return false;
	if (scan->has_several)
		say(scan->launch, OPEV_WARNING,
		    "'probe' will show a stand-in's name for %s: give it an action of its own",
		    scan->swapped);
	else
		fprintf(scan->out, "\"%s\"", scan->swapped);
	return !scan->has_several;
}

static void follow_punctuation(struct scan *scan, char c)
{
	scan->has_several |= c == ',' && !scan->depth;
	if (strchr("{([", c))
		scan->depth++;
	if (strchr("})]", c) && scan->depth && !--scan->depth && c == '}') {
		scan->swapped = NULL;
		scan->has_several = false;
	}
}

/* Writes the token at `text`, and returns its length. */
static size_t put_token(struct scan *scan, const char *text)
{
	const struct span word = { text, strspn(text, scan->depth ? NAME_BYTES : PROBE_BYTES) };
	const char *const before = text > scan->program ? text - 1 : "";
	const bool is_field =
		*before == '.' || (*before == '>' && before > scan->program && before[-1] == '-');
	/* The path in uprobe:/bin/h:main starts no probe, but one may follow a comment. */
	const bool is_in_path = *before == '/' && !(before > scan->program && before[-1] == '*');
	size_t length = word.length ? word.length : inert_length(text);

	if (word.length && !is_field && !is_in_path &&
	    (put_builtin(scan, word) || (!scan->depth && put_probe(scan, word))))
		return length;
	if (!length) {
		follow_punctuation(scan, *text);
		length = 1;
	}
	fwrite(text, 1, length, scan->out);
	return length;
}

const char *probes_rewrite(struct opev_launch *launch, const char *program)
{
	char *text = NULL;
	size_t size;
	struct scan scan = { .launch = launch,
			     .program = program,
			     .out = open_memstream(&text, &size) };

	for (const char *rest = program; scan.out && *rest;)
		rest += put_token(&scan, rest);
	if (!scan.out || fclose(scan.out) != 0)
		scan.has_failed = say(launch, OPEV_ERROR, "out of memory") < 0;
	if (scan.is_changed && !scan.has_failed)
		program = launch->format(launch, "%s", text);
	free(text);
	return scan.has_failed ? NULL : program;
}
