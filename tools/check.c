/* SPDX-License-Identifier: MIT */
#include "support/table.h"
#include "tools/commands.h"
#include "tools/common/cli.h"
#include "tools/specs.h"

#include <stdlib.h>
#include <sys/stat.h>

struct tally {
	int as_json;
	const char *cpu_type; /* named in messages when several are checked */
	struct pool seen;     /* what has been said */
	size_t errors, warnings;
};

/* Many CPUs read the same file. */
static bool is_new(struct tally *tally, const struct opev_diag *diag)
{
	char *const key = cli_format("%s:%u:%u:%s", diag->file ? diag->file : "", diag->line,
				     diag->column, diag->message);
	const size_t before = tally->seen.count;

	pool_string(&tally->seen, key);
	free(key);
	return tally->seen.count > before;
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

static void check_cpu(const struct opev_opts *opts)
{
	struct tally *const tally = opts->user;
	const size_t errors_before = tally->errors;
	struct opev_ctx *ctx;

	if (opev_ctx_new(opts, &ctx) < 0) {
		tally->errors += tally->errors == errors_before;
		return;
	}
	if (opev_check(ctx, report, tally) < 0)
		report(tally, opev_ctx_error(ctx));
	opev_ctx_free(ctx);
}

/* A tree need have no folder for this machine's own CPU. */
static void report_errors(void *user, const struct opev_diag *diag)
{
	if (diag->severity == OPEV_ERROR)
		report(user, diag);
}

static void check_all_cpus(struct opev_opts opts)
{
	struct tally *const tally = opts.user;
	struct opev_ctx *ctx;
	struct stat status;
	size_t count = 0;

	for (const char *const *file = opts.event_files; *file; file++)
		if (stat(*file, &status) == 0 && S_ISFIFO(status.st_mode)) {
			report(tally,
			       &(struct opev_diag){ .file = *file,
						    .severity = OPEV_ERROR,
						    .message = "--all-cpus reads a file many "
							       "times, so it cannot take a pipe" });
			return;
		}
	opts.on_diag = report_errors;
	if (opev_ctx_new(&opts, &ctx) < 0) {
		tally->errors += !tally->errors;
		return;
	}
	opts.on_diag = report;
	for (; (opts.cpu_type = tally->cpu_type = opev_ctx_cpu_type(ctx, count)); count++)
		check_cpu(&opts);
	if (count == 0)
		report(tally,
		       &(struct opev_diag){ .severity = OPEV_ERROR,
					    .message = "the tree has no ARCH/CPU/events files" });
	opev_ctx_free(ctx);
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
	if (all_cpus)
		check_all_cpus(opts);
	else
		check_cpu(&opts);
	free(files.items);
	pool_free(&tally.seen);
	if (!tally.as_json && (tally.errors || tally.warnings))
		fprintf(stderr, "%zu error%s, %zu warning%s\n", tally.errors,
			tally.errors == 1 ? "" : "s", tally.warnings,
			tally.warnings == 1 ? "" : "s");
	return tally.errors || (is_strict && tally.warnings) ? EXIT_FAILURE : EXIT_SUCCESS;
}
