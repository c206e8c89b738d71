/* SPDX-License-Identifier: MIT */
#include "tools/common/oprofile.h"

#include "support/text.h"
#include "tools/common/strings.h"

#include <stdlib.h>
#include <unistd.h>

/* The release whose behaviour opev follows. Scripts take the first number of the version line. */
#define OPROFILE_VERSION "1.5.0"

#define EVERYWHERE "verbose,version,help,usage"
#define FOR_PROFILES EVERYWHERE ",session-dir,image-path,root"
#define FOR_SYMBOLS                                                                                \
	FOR_PROFILES ",demangle,threshold,merge,exclude-dependent,include-symbols,exclude-symbols"

static const struct oprofile_program programs[] = {
	{ "ocount", "count",
	  EVERYWHERE ",events,system-wide,cpu-list,process-list,thread-list,output-file,"
		     "separate-cpu,separate-thread,brief-format,time-interval",
	  "--system-wide | -p <pids> | -r <tids> | -C <cpus>" },
	{ "operf", "record",
	  EVERYWHERE ",events,system-wide,pid,session-dir,vmlinux,callgraph,append,separate-cpu,"
		     "separate-thread,lazy-conversion",
	  "--system-wide | --pid <pid>" },
	{ "opreport", "report",
	  FOR_SYMBOLS ",symbols,details,callgraph,debug-info,show-address,accumulated,sort,"
		      "reverse-sort,global-percent,long-filenames,no-header,output-file,xml",
	  NULL },
	{ "opannotate", "annotate",
	  FOR_SYMBOLS ",source,assembly,output-dir,search-dirs,base-dirs,include-file,"
		      "exclude-file,objdump-params",
	  NULL },
	{ "oparchive", "report", FOR_PROFILES ",output-directory,exclude-dependent,list-files",
	  NULL },
	{ "opgprof", "report", FOR_PROFILES ",output-filename,threshold", NULL },
	{ "ophelp", "ophelp",
	  "version,help,usage,cpu-type,check-events,ignore-count,unit-mask,extra-mask,"
	  "get-cpu-type,get-default-event,callgraph,xml",
	  NULL },
	{ "opimport", "opimport", EVERYWHERE ",output,abi,force", NULL },
	{ "op-check-perfevents", "op-check-perfevents", "verbose,help", NULL },
};

const struct oprofile_program *oprofile;
const char *oprofile_command_line;

const struct oprofile_program *oprofile_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(programs); i++)
		if (strcmp(name, programs[i].name) == 0)
			return &programs[i];
	return NULL;
}

const char *oprofile_complete_option(const char *word)
{
	const char *found = NULL;

	if (strncmp(word, "--", 2) != 0)
		return NULL;

	const size_t length = strcspn(word + 2, "=");

	for (struct span rest = span_of(oprofile->options), name; span_next(&rest, ',', &name);) {
		if (name.length <= length || strncmp(name.start, word + 2, length) != 0)
			continue;
		if (found)
			return NULL;
		found = arena_printf(&cli_arena, "--%.*s%s", SPAN_ARGS(name), word + 2 + length);
	}
	return found;
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Joins them all in the first list. */
static void sort_events(char **lists)
{
	struct words specs = { 0 };
	const char *joined = "";

	for (char **list = lists; *list; list++) {
		struct opev_spec *parsed;

		opev_spec_parse(*list, 0, &parsed);
		cli_must(parsed);
		for (size_t i = 0; parsed->members[i]; i++)
			if (*parsed->members[i]->text)
				LIST_ADD(&cli_arena, &specs,
					 arena_strdup(&cli_arena, parsed->members[i]->text));
		opev_spec_free(parsed);
		free(*list);
		*list = NULL;
	}
	if (specs.count)
		qsort(specs.items, specs.count, sizeof(*specs.items), compare_texts);
	for (size_t i = 0; i < specs.count; i++)
		if (i == 0 || strcmp(specs.items[i], specs.items[i - 1]) != 0)
			joined = arena_printf(&cli_arena, "%s%s%s", joined, i ? "," : "",
					      specs.items[i]);
	lists[0] = cli_format("%s", joined);
}

void oprofile_tidy_lists(const struct poptOption *table)
{
	for (; table->arg; table++) {
		const struct span name = span_of(table->longName ? table->longName : "");
		char **list = list_has("events,cpu-list,process-list,thread-list,pid", name)
				      ? *(char ***)table->arg
				      : NULL;

		if (list && span_equals(name, "events"))
			sort_events(list);
		for (; list && *list; list++)
			for (size_t end = strlen(*list); end && (*list)[end - 1] == ',';)
				(*list)[--end] = '\0';
	}
}

void oprofile_print_version(void)
{
	printf("%s: oprofile " OPROFILE_VERSION " compatible, " PACKAGE_STRING "\n",
	       oprofile->name);
}

void oprofile_print_usage(void)
{
	fprintf(stderr,
		"usage: %s [ options ] [ %s | [ command [ args ] ] ]\n"
		"'opev %s --help' shows the options.\n",
		oprofile->name, oprofile->targets, oprofile->command);
}

void oprofile_say_how_to_stop(const char *activity)
{
	printf("%s: Press Ctl-c or 'kill -SIGINT %d' to stop %s\n", oprofile->name, getpid(),
	       activity);
	fflush(stdout);
}

int oprofile_exit_status(const char *const *command, int status)
{
	if (status && command)
		cli_warning("%s ended with status %d", *command, status);
	return EXIT_SUCCESS;
}

struct cpu_search {
	const char *wanted;
	struct oprofile_cpu found;
};

static void match_cpu(void *user, const struct opev_line *line)
{
	struct cpu_search *const search = user;
	const char *const *const values = line->values;
	uint64_t counters;

	if (values[0] && values[1] && values[2] && values[3] && line->description &&
	    (strcmp(search->wanted, values[0]) == 0 || strcmp(search->wanted, values[1]) == 0) &&
	    parse_number(span_of(values[2]), 10, &counters))
		search->found = (struct oprofile_cpu){ arena_strdup(&cli_arena, values[0]),
						       arena_strdup(&cli_arena, line->description),
						       arena_strdup(&cli_arena, values[3]),
						       (unsigned)counters };
}

struct oprofile_cpu oprofile_cpu(struct opev_ctx *ctx, const char *wanted)
{
	static const char *const keys[] = { "folder", "number", "counters", "default", NULL };
	const char *const path =
		arena_printf(&cli_arena, "%s/oprofile/cpu-types", opev_ctx_installed_tree(ctx));
	const char *const own =
		arena_strdup(&cli_arena, wanted ? wanted : opev_ctx_cpu_name(ctx, 0));
	struct cpu_search search = { own, { .folder = own, .title = own } };

	for (size_t i = 1; search.wanted && !search.found.default_event; i++) {
		opev_read_lines(ctx, path, keys, match_cpu, &search);
		search.wanted = wanted ? NULL : opev_ctx_cpu_name(ctx, i);
	}
	return search.found;
}

const char *oprofile_default_event(struct opev_ctx *ctx)
{
	struct opev_plan *plan;

	if (!opev_ctx_has_core_pmu(ctx))
		return "cpu-clock:100000:0";

	const char *const spec = oprofile_cpu(ctx, NULL).default_event;

	if (!spec || opev_resolve_narrowed(ctx, spec, NULL, OPEV_RESOLVE_SAMPLING, &plan) < 0)
		return "cycles:100000:0";
	opev_plan_free(plan);
	return spec;
}

const char *const *oprofile_default_list(struct opev_ctx *ctx, bool is_sampling)
{
	static const char *list[2];
	const char *const spec = oprofile_default_event(ctx);

	list[0] = is_sampling ? spec : arena_strndup(&cli_arena, spec, strcspn(spec, ":"));
	return list;
}

void xml_put(FILE *out, const char *name, const char *value)
{
	char *const text = text_printable(value);

	fprintf(out, " %s=\"", name);
	for (const char *at = text; *at; at++)
		if (strchr("<>&\"", *at))
			fprintf(out, "&#%d;", *at);
		else
			fputc(*at, out);
	fputc('"', out);
	free(text);
}
