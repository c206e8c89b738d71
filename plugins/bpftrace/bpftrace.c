/* SPDX-License-Identifier: MIT */
/* The plugin for stock bpftrace: opev's events in hardware: and software: probes get stand-ins. */
#include "plugins/common/events.h"
#include "plugins/common/plugin.h"
#include "support/file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "_@$"
#define PROBE_BYTES NAME_BYTES ".:=-*"

/* bpftrace opens only events from a list of its own. These are the least used, first. */
static const struct stand_in {
	const char *name;
	uint32_t type, config;
} stand_ins[] = {
	{ "emulation-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS },
	{ "alignment-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS },
	{ "bus-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES },
	{ "ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
	{ "frontend-stalls", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
	{ "backend-stalls", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
	{ "cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
	{ "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
};

struct scan {
	const char *program;
	struct texts out;
	const char *copied;			    /* the program is in `out` up to here */
	const char *specs[ARRAY_LENGTH(stand_ins)]; /* what each stands for, or NULL */
	unsigned depth;				    /* of braces and brackets */
	/* Of the list of probes in hand, and the action that follows it. */
	const char *swapped; /* one of opev's as it was typed, or NULL */
	bool has_several, is_macro;
	bool macro_shows_probe;
	bool has_failed;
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
	say(OPEV_ERROR,
	    "there is no room for %s: bpftrace takes at most %zu of opev's events, less those of "
	    "its own that the program names",
	    spec, ARRAY_LENGTH(stand_ins));
	return NULL;
}

static void replace(struct scan *scan, struct span word, const char *text)
{
	texts_add(&scan->out,
		  text_of("%.*s%s", (int)(word.start - scan->copied), scan->copied, text));
	scan->copied = word.start + word.length;
}

/* Writes a stand-in for PROVIDER:SPEC:COUNT. The word may be bpftrace's own. */
static void put_probe(struct scan *scan, struct span word)
{
	struct span rest = word, provider;

	span_next(&rest, ':', &provider);
	if (!rest.length || !(span_equals(provider, "hardware") || span_equals(provider, "h") ||
			      span_equals(provider, "software") || span_equals(provider, "s")))
		return;

	char *const spec = text_of("%.*s", SPAN_ARGS(rest));
	char *const colon = strrchr(spec, ':');
	/* It may be a positional parameter, as in $1. */
	const char *const count = colon && strchr(DIGITS "$", colon[1]) ? colon + 1 : "";

	if (colon && count == colon + 1)
		*colon = '\0';
	if (!spec_needs_opev(launch->ctx, spec,
			     OPEV_SOURCE_BIT(OPEV_SOURCE_RAW) | OPEV_SOURCE_BIT(OPEV_SOURCE_SYSFS) |
				     OPEV_SOURCE_BIT(OPEV_SOURCE_TRACEPOINT)))
		return;
	if (!*count)
		say(OPEV_ERROR, "%s needs the number of events for each probe: %.*s:%s:1000", spec,
		    SPAN_ARGS(provider), spec);

	const struct stand_in *const stand_in = *count ? find_stand_in(scan, spec) : NULL;

	if (stand_in)
		replace(scan, word,
			text_of("%s:%s:%s",
				stand_in->type == PERF_TYPE_SOFTWARE ? "software" : "hardware",
				stand_in->name, count));
	scan->has_failed |= !stand_in;
	scan->swapped = text_of("%.*s", SPAN_ARGS(word));
}

/* The builtin would give the stand-in's name. */
static void put_builtin(struct scan *scan, struct span word)
{
	scan->is_macro |= !scan->depth && span_equals(word, "macro");
	scan->macro_shows_probe |= scan->is_macro && span_equals(word, "probe");
	if (!scan->swapped || !span_equals(word, "probe"))
		return;
	if (scan->has_several)
		say(OPEV_WARNING,
		    "'probe' will show a stand-in's name for %s: give it an action of its own",
		    scan->swapped);
	else
		replace(scan, word, text_of("\"%s\"", scan->swapped));
}

static void follow_punctuation(struct scan *scan, char c)
{
	scan->has_several |= c == ',' && !scan->depth;
	if (strchr("{([", c))
		scan->depth++;
	if (strchr("})]", c) && scan->depth && !--scan->depth && c == '}') {
		scan->swapped = NULL;
		scan->has_several = scan->is_macro = false;
	}
}

/* Sees to the token at `text`, and returns its length. */
static size_t read_token(struct scan *scan, const char *text)
{
	const struct span word = { text, strspn(text, scan->depth ? NAME_BYTES : PROBE_BYTES) };
	const char *const before = text > scan->program ? text - 1 : "";
	const bool is_field =
		*before == '.' || (*before == '>' && before > scan->program && before[-1] == '-');
	/* The path in uprobe:/bin/h:main starts no probe, but one may follow a comment. */
	const bool is_in_path = *before == '/' && !(before > scan->program && before[-1] == '*');
	const size_t length = word.length ? word.length : inert_length(text);

	if (word.length && !is_field && !is_in_path) {
		put_builtin(scan, word);
		if (!scan->depth)
			put_probe(scan, word);
	}
	if (!length)
		follow_punctuation(scan, *text);
	return length ? length : 1;
}

/* The program as bpftrace should get it, which may be `program` itself; NULL on failure. */
static const char *rewrite_program(const char *program)
{
	struct scan scan = { .program = program, .copied = program };

	for (const char *rest = program; *rest;)
		rest += read_token(&scan, rest);
	if (scan.macro_shows_probe && scan.out.count)
		say(OPEV_WARNING, "in a macro, 'probe' will show a stand-in's name for opev's "
				  "events: pass it as an argument");
	texts_add(&scan.out, scan.copied);
	return scan.has_failed ? NULL : scan.out.count > 1 ? texts_join(&scan.out, "") : program;
}

static const struct syntax syntax = {
	.letters = "B:c:e:f:I:lo:p:",
	.words = "cmd: debug: debuginfo: dwarf-pid: emit-elf: emit-llvm: include: info list mode: "
		 "no-feature: output: pid: probe-filter: traceable-functions:",
	.is_mixed = true,
};

struct run {
	struct found_option text, file; /* the program is one of the two */
	bool only_lists;
};

static bool is_stage(const struct found_option *operand)
{
	return strcmp(launch->argv[operand->index - 1], "-d") == 0 &&
	       !file_exists("%s", operand->value);
}

static int note_option(void *user, const struct found_option *option)
{
	struct run *const run = user;

	if (option_is(option, "e"))
		run->text = *option;
	/* -d takes a stage in later versions, and nothing in earlier ones. */
	if (option_is(option, "") && !run->file.value && !is_stage(option))
		run->file = *option;
	run->only_lists |= option_is_either(option, "l", "list") || option_is(option, "info");
	return 0;
}

/* bpftrace looks for an import beside the script, where a copy has none. */
static const char *with_absolute_imports(const char *program, const char *script)
{
	struct scan scan = { .program = program, .copied = program };
	char folder[PATH_MAX];

	if (!realpath(text_of("%.*s.", (int)(basename(script) - script), script), folder) ||
	    strpbrk(folder, "\"\\"))
		return program;
	for (const char *rest = program; *rest;) {
		const struct span word = { rest, strspn(rest, NAME_BYTES) };

		rest += word.length ? word.length : MAX(inert_length(rest), 1);

		const char *const quote =
			span_equals(word, "import") ? rest + strspn(rest, BLANKS) : "";

		if (*quote == '"' && quote[1] != '/' &&
		    file_exists("%s/%.*s", folder, (int)strcspn(quote + 1, "\""), quote + 1))
			replace(&scan, (struct span){ quote + 1, 0 }, text_of("%s/", folder));
	}
	texts_add(&scan.out, scan.copied);
	return texts_join(&scan.out, "");
}

/* The copy keeps the file's name and lines, for bpftrace's messages. */
static int pass_copy(size_t index, const char *program)
{
	const char *const given = launch->argv[index];
	const char *const folder = launch->temp_dir(launch);

	if (!folder)
		return -EINVAL;

	const char *const copy_folder = text_of("%s/bpftrace", folder);
	const char *const path = text_of("%s/%s", copy_folder, basename(given));
	FILE *const out = mkdir(copy_folder, S_IRWXU) == 0 ? fopen(path, "wxe") : NULL;

	if (!out || (fputs(with_absolute_imports(program, given), out) < 0) + (fclose(out) != 0))
		return say_cannot("write", path);
	launch->replace_arg(launch, index, path);
	if (strstr(program, "#include"))
		launch->insert_arg(launch, 1,
				   text_of("-I%.*s.", (int)(basename(given) - given), given));
	return 0;
}

static int rewrite_file(size_t index)
{
	const bool is_input = strcmp(launch->argv[index], "-") == 0;
	const char *const path = is_input ? "/dev/stdin" : launch->argv[index];
	struct stat status;
	char *text;
	size_t length;

	if ((errno = -file_read(&plugin_arena, path, &text, &length)))
		return say_cannot("read", path);

	const char *const program = rewrite_program(text);

	/* A pipe can be read only once. */
	if (program && (program != text || stat(path, &status) < 0 || !S_ISREG(status.st_mode)))
		return pass_copy(index, program);
	return program ? 0 : -EINVAL;
}

static int adapt(struct opev_launch *given)
{
	struct run run = { 0 };
	size_t index = 0;

	plugin_start(given);
	options_scan(&syntax, &index, note_option, &run);
	if (run.only_lists)
		return 0;
	if (!run.text.value) {
		index = run.file.value ? run.file.index : index;
		return index < launch->argc ? rewrite_file(index) : 0;
	}

	const char *const program = rewrite_program(run.text.value);

	if (program)
		option_set_value(&run.text, program);
	return program ? 0 : -EINVAL;
}

static const char *const programs[] = { "bpftrace", NULL };

const struct opev_plugin opev_plugin_v1 = {
	.size = sizeof(struct opev_plugin),
	.name = "bpftrace",
	.summary = "bpftrace, by giving its hardware: probes stand-ins",
	.programs = programs,
	.adapt = adapt,
};
