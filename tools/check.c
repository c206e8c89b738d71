/* SPDX-License-Identifier: MIT */
#include "support/table.h"
#include "support/text.h"
#include "tools/commands.h"
#include "tools/common/cli.h"
#include "tools/common/columns.h"
#include "tools/specs.h"

#include <stdlib.h>
#include <sys/stat.h>

struct tally {
	int as_json;
	const char *cpu_type; /* named in messages when several are checked */
	struct pool seen;     /* what has been said */
	size_t errors, warnings;
};

/* The names in the files against the types. The contexts stay until it is printed. */
struct survey {
	const char *const *files;
	LIST_OF(const char *) types;
	LIST_OF(const char *) names;
	LIST_OF(struct opev_ctx *) contexts;
	struct pool seen;
};

static bool is_first(struct pool *seen, const char *key)
{
	const size_t before = seen->count;

	pool_string(seen, key);
	return seen->count > before;
}

/* Many CPUs read the same file. */
static bool is_new(struct tally *tally, const struct opev_diag *diag)
{
	char *const key = cli_format("%s:%u:%u:%s", diag->file ? diag->file : "", diag->line,
				     diag->column, diag->message);
	const bool is_unseen = is_first(&tally->seen, key);

	free(key);
	return is_unseen;
}

static void report(void *user, const struct opev_diag *diag)
{
	struct tally *const tally = user;
	struct json json = { .out = stdout };

	if (!is_new(tally, diag))
		return;
	tally->errors += diag->severity == OPEV_ERROR;
	tally->warnings += diag->severity == OPEV_WARNING;
	if (!tally->as_json) {
		cli_print_diag(NULL, diag);
		if (tally->cpu_type)
			fprintf(stderr, "  first found with --cpu-type %s\n", tally->cpu_type);
		return;
	}
	json_open_object(&json, NULL);
	json_put_string(&json, "severity", cli_severity_name(diag->severity));
	put_diag_json(&json, "message", diag);
	if (tally->cpu_type)
		json_put_string(&json, "cpu", tally->cpu_type);
	json_close_object(&json);
}

/* Returns the context, or NULL if there can be none. */
static struct opev_ctx *check_cpu(const struct opev_opts *opts)
{
	struct tally *const tally = opts->user;
	const size_t errors_before = tally->errors;
	struct opev_ctx *ctx;

	if (opev_ctx_new(opts, &ctx) < 0) {
		tally->errors += tally->errors == errors_before;
		return NULL;
	}
	if (opev_check(ctx, report, tally) < 0)
		report(tally, opev_ctx_error(ctx));
	return ctx;
}

static int note_name(void *user, const struct opev_entry *entry)
{
	struct survey *const survey = user;

	for (const char *const *file = survey->files; *file && entry->file; file++)
		if (strcmp(*file, entry->file) == 0 && entry->kind != OPEV_ENTRY_SUFFIX &&
		    entry->kind != OPEV_ENTRY_MASK && is_first(&survey->seen, entry->name))
			LIST_ADD(&cli_arena, &survey->names, arena_strdup(&cli_arena, entry->name));
	return 0;
}

static const char *find_verdict(struct opev_ctx *ctx, const char *name)
{
	struct opev_plan *plan;

	if (opev_find_definition(ctx, name, NULL) == OPEV_LAYER_NONE)
		return "-";

	const int result = opev_resolve(ctx, name, &plan);

	opev_plan_free(plan);
	/* An event may need its user to choose a mask. */
	return result == 0 || result == -ENODATA ? "yes" : "fails";
}

static void print_survey(const struct survey *survey)
{
	struct columns columns = { .gap = 2 };

	/* No verdict is wider than this, so the first pass needs none. */
	for (int pass = 0; pass < 2; pass++, columns.out = stdout) {
		columns_put(&columns, "Name");
		for (size_t i = 0; i < survey->contexts.count; i++)
			columns_put(&columns, opev_ctx_cpu_name(survey->contexts.items[i], 0));
		columns_end_line(&columns);
		for (size_t row = 0; row < survey->names.count; row++) {
			columns_put(&columns, survey->names.items[row]);
			for (size_t i = 0; i < survey->contexts.count; i++)
				columns_put(&columns, pass ? find_verdict(survey->contexts.items[i],
									  survey->names.items[row])
							   : "fails");
			columns_end_line(&columns);
		}
	}
	columns_free(&columns);
}

/* A pattern stands for the types that it matches. */
static void add_types(struct survey *survey, struct opev_ctx *ctx, const char *wanted,
		      struct tally *tally)
{
	const bool is_pattern = strpbrk(wanted, "*?[");
	size_t matched = 0;
	const char *type;

	for (size_t i = 0; is_pattern && (type = opev_ctx_cpu_type(ctx, i)); i++)
		if (patterns_match(wanted, type) && ++matched)
			LIST_ADD(&cli_arena, &survey->types, arena_strdup(&cli_arena, type));
	if (!is_pattern)
		LIST_ADD(&cli_arena, &survey->types, wanted);
	else if (!matched)
		report(tally,
		       &(struct opev_diag){ .severity = OPEV_ERROR,
					    .message = arena_printf(
						    &cli_arena, "no CPU type matches '%s'", wanted),
					    .hint = "'opev list --cpu-types' shows them" });
}

/* A tree need have no folder for this machine's own CPU. */
static void report_errors(void *user, const struct opev_diag *diag)
{
	if (diag->severity == OPEV_ERROR)
		report(user, diag);
}

/* `lists` are those of --cpu-type; without them, every type is checked. */
static void check_cpus(struct opev_opts opts, const char *const *lists)
{
	struct survey survey = { .files = opts.event_files };
	struct tally *const tally = opts.user;
	const bool wants_table = lists && !tally->as_json;
	struct opev_ctx *ctx;
	struct stat status;

	for (const char *const *file = opts.event_files; *file; file++)
		if (stat(*file, &status) == 0 && S_ISFIFO(status.st_mode)) {
			report(tally, &(struct opev_diag){
					      .file = *file,
					      .severity = OPEV_ERROR,
					      .message = "each CPU type reads the file again, so "
							 "check cannot take a pipe" });
			return;
		}
	opts.on_diag = report_errors;
	opts.cpu_type = NULL;
	if (opev_ctx_new(&opts, &ctx) < 0) {
		tally->errors += !tally->errors;
		return;
	}
	if (!lists && !opev_ctx_cpu_type(ctx, 0))
		report(tally,
		       &(struct opev_diag){ .severity = OPEV_ERROR,
					    .message = "the tree has no ARCH/CPU/events files" });
	else if (!lists)
		add_types(&survey, ctx, "*", tally);
	for (; lists && *lists; lists++)
		for (struct span list = span_of(*lists), type; span_next(&list, ',', &type);)
			add_types(&survey, ctx,
				  arena_printf(&cli_arena, "%.*s", SPAN_ARGS(span_trim(type))),
				  tally);
	opev_ctx_free(ctx);
	opts.on_diag = report;
	for (size_t i = 0; i < survey.types.count; i++) {
		opts.cpu_type = tally->cpu_type = survey.types.items[i];
		if ((ctx = check_cpu(&opts)) && wants_table) {
			opev_list(ctx, OPEV_SOURCE_BIT(OPEV_SOURCE_FILE) | OPEV_LIST_SETS,
				  note_name, &survey);
			LIST_ADD(&cli_arena, &survey.contexts, ctx);
		} else {
			opev_ctx_free(ctx);
		}
	}
	if (survey.names.count)
		print_survey(&survey);
	for (size_t i = 0; i < survey.contexts.count; i++)
		opev_ctx_free(survey.contexts.items[i]);
	pool_free(&survey.seen);
}

int check_main(int argc, const char **argv)
{
	static struct tally tally;
	static int is_strict, all_cpus;
	static const struct poptOption table[] = {
		{ "strict", '\0', POPT_ARG_NONE, &is_strict, 0, "fail on warnings too", NULL },
		{ "all-cpus", '\0', POPT_ARG_NONE, &all_cpus, 0,
		  "check for every CPU type, or every folder of --events-dir", NULL },
		{ "json", '\0', POPT_ARG_NONE, &tally.as_json, 0,
		  "print a JSON object for each finding", NULL },
		CLI_COMMON_OPTIONS
	};
	const char *const *const operands =
		cli_parse(argc, argv, table, "[OPTION...] [FILE...]", 0);
	struct opev_opts opts = cli_context_options();

	if (all_cpus && opts.cpu_type)
		return cli_usage_error("--all-cpus and --cpu-type exclude each other");

	LIST_OF(const char *) files = { 0 };

	for (size_t i = 0; opts.event_files && opts.event_files[i]; i++)
		LIST_ADD(NULL, &files, opts.event_files[i]);
	for (size_t i = 0; operands[i]; i++)
		LIST_ADD(NULL, &files, operands[i]);
	LIST_ADD(NULL, &files, NULL);
	opts.event_files = files.items;
	opts.on_diag = report;
	opts.user = &tally;
	if (all_cpus || (opts.cpu_type && (cli_cpu_types()[1] || strpbrk(opts.cpu_type, ",*?["))))
		check_cpus(opts, cli_cpu_types());
	else
		opev_ctx_free(check_cpu(&opts));
	free(files.items);
	pool_free(&tally.seen);
	if (!tally.as_json && (tally.errors || tally.warnings))
		fprintf(stderr, "%zu error%s, %zu warning%s\n", tally.errors,
			tally.errors == 1 ? "" : "s", tally.warnings,
			tally.warnings == 1 ? "" : "s");
	return tally.errors || (is_strict && tally.warnings) ? EXIT_FAILURE : EXIT_SUCCESS;
}
