/* SPDX-License-Identifier: MIT */
#include "tools/common/cli.h"

#include "tools/common/oprofile.h"
#include "tools/common/strings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OPTION_HELP = 1, OPTION_USAGE, OPTION_VERSION, OPTION_U, OPTION_V };

static const char **event_files, **cpu_types;
static char *events_dir, *sysroot;
static const char *command_name = "opev";
/* Owns the operands, which commands use until they exit. */
static poptContext parser;

struct poptOption cli_common_options[] = {
	{ "events-file", '\0', POPT_ARG_ARGV, &event_files, 0,
	  "read event definitions from FILE; may be repeated", "FILE" },
	{ "events-dir", '\0', POPT_ARG_STRING, &events_dir, 0,
	  "put a tree of CPU folders above the installed one", "DIR" },
	{ "cpu-type", '\0', POPT_ARG_ARGV, &cpu_types, 0,
	  "encode for this CPU, such as x86/spr or graviton3", "TYPE" },
	{ "sysroot", '\0', POPT_ARG_STRING, &sysroot, 0,
	  "read the machine's description from DIR/sys and DIR/proc", "DIR" },
	{ "help", 'h', POPT_ARG_NONE, NULL, OPTION_HELP, "show this help", NULL },
	{ "usage", '\0', POPT_ARG_NONE, NULL, OPTION_USAGE, "show the options in brief", NULL },
	{ "version", '\0', POPT_ARG_NONE, NULL, OPTION_VERSION, "show the version", NULL },
	POPT_TABLEEND
};

struct poptOption cli_oprofile_options[] = {
	{ NULL, 'u', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, NULL, OPTION_U, NULL, NULL },
	{ NULL, 'v', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, NULL, OPTION_V, NULL, NULL },
	POPT_TABLEEND
};

void cli_name_command(const char **argv, const char *command)
{
	oprofile = oprofile_find(basename(argv[0]));
	argv[0] = oprofile ? oprofile->name : arena_printf(&cli_arena, "opev %s", command);
	for (const char **word = argv; oprofile && *word; word++)
		oprofile_command_line = word == argv ? *word
						     : arena_printf(&cli_arena, "%s %s",
								    oprofile_command_line, *word);
}

/* OProfile's programs also take -v, -? and the start of a long option. */
static int parse_options(void)
{
	for (;;) {
		const int result = poptGetNextOpt(parser);

		if (!oprofile || result != POPT_ERROR_BADOPT)
			return result;

		const char *const word = poptBadOption(parser, 0);
		const char *whole[] = { oprofile_complete_option(word), NULL };

		if (strcmp(word, "-v") == 0 || strcmp(word, "-?") == 0)
			return word[1] == 'v' ? OPTION_VERSION : OPTION_HELP;
		if (!whole[0] || poptStuffArgs(parser, whole) != 0)
			return result;
	}
}

const char **cli_parse(int argc, const char **argv, const struct poptOption *options,
		       const char *synopsis, unsigned flags)
{
	static const char *no_operands[] = { NULL };

	command_name = argv[0];
	parser = cli_must(poptGetContext(NULL, argc, argv, options, flags));
	poptSetOtherOptionHelp(parser, synopsis);

	const int result = parse_options();

	if (result == -1) {
		const char **operands = poptGetArgs(parser);

		if (oprofile)
			oprofile_tidy_lists(options);
		return operands ? operands : no_operands;
	}
	if (oprofile && (result == OPTION_VERSION || result == OPTION_V)) {
		oprofile_print_version();
		exit(cli_finish(EXIT_SUCCESS));
	}
	if (oprofile && oprofile->targets && result > 0)
		exit(cli_point_to_help());
	/* To perf they mean a user and more detail, and a script would take this for success. */
	if (result == OPTION_U && argc > 2)
		exit(cli_usage_error(
			"-u is --usage, as in OProfile, and stands alone; to measure a "
			"user's processes, use -G or -p"));
	if (result == OPTION_V && argc > 2)
		exit(cli_usage_error(
			"-v is --version, as in OProfile, and stands alone; -V is --verbose"));
	if (result == OPTION_HELP)
		poptPrintHelp(parser, stdout, 0);
	else if (result == OPTION_USAGE || result == OPTION_U)
		poptPrintUsage(parser, stdout, 0);
	else if (result == OPTION_VERSION || result == OPTION_V)
		puts(PACKAGE_STRING);
	else
		exit(cli_usage_error("%s: %s", poptBadOption(parser, 0), poptStrerror(result)));
	exit(cli_finish(EXIT_SUCCESS));
}

const char *const *cli_cpu_types(void)
{
	return cpu_types;
}

struct opev_opts cli_context_options(void)
{
	const char *cpu_type = NULL;

	for (size_t i = 0; cpu_types && cpu_types[i]; i++)
		cpu_type = cpu_types[i];
	return (struct opev_opts){
		.size = sizeof(struct opev_opts),
		.sysroot = sysroot,
		.cpu_type = cpu_type,
		.events_dir = events_dir,
		.event_files = event_files,
		.on_diag = cli_print_diag,
	};
}

struct opev_ctx *cli_open_context(void)
{
	const struct opev_opts opts = cli_context_options();
	struct opev_ctx *ctx;

	return (oprofile ? opev_ctx_new_for_oprofile : opev_ctx_new)(&opts, &ctx) == 0 ? ctx : NULL;
}

void cli_vprint(FILE *stream, const char *kept, const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0) {
		fputs("(out of memory)", stream);
		return;
	}
	utf8_write_printable(stream, text, kept);
	free(text);
}

void cli_print(FILE *stream, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	cli_vprint(stream, "\t\n", format, args);
	va_end(args);
}

void cli_say(const char *prefix, const char *format, ...)
{
	va_list args;

	fputs(prefix, stderr);
	va_start(args, format);
	cli_vprint(stderr, "", format, args);
	va_end(args);
	fputc('\n', stderr);
}

int cli_point_to_help(void)
{
	if (oprofile && oprofile->targets)
		oprofile_print_usage();
	else
		cli_hint("see '%s --help'", command_name);
	return oprofile ? EXIT_FAILURE : EXIT_USAGE;
}

const char *cli_severity_name(enum opev_severity severity)
{
	static const char *const severities[] = {
		[OPEV_NOTE] = "note", [OPEV_WARNING] = "warning", [OPEV_ERROR] = "error"
	};

	return severities[severity];
}

void cli_print_diag(void *stream, const struct opev_diag *diag)
{
	FILE *const out = stream ? stream : stderr;

	cli_print(out, "%s", diag->file ? diag->file : "opev");
	if (diag->line)
		fprintf(out, ":%u:%u", diag->line, diag->column);
	cli_print(out, ": %s: %s\n", cli_severity_name(diag->severity), diag->message);
	if (diag->hint)
		cli_print(out, "  hint: %s\n", diag->hint);
}

void cli_print_warnings(const struct opev_plan *plan)
{
	const struct opev_diag *warning;

	for (size_t i = 0; (warning = opev_plan_warning(plan, i)); i++)
		cli_print_diag(NULL, warning);
}

void *cli_must(void *memory)
{
	if (!memory) {
		cli_error("out of memory");
		exit(EXIT_FAILURE);
	}
	return memory;
}

static void run_out(void)
{
	cli_must(NULL);
}

__attribute__((constructor)) static void exit_if_memory_runs_out(void)
{
	on_out_of_memory = run_out;
}

struct arena cli_arena;

char *cli_format(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	const int length = vasprintf(&text, format, args);

	va_end(args);
	return cli_must(length < 0 ? NULL : text);
}

int cli_finish(int status)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return oprofile && status == EXIT_USAGE ? EXIT_FAILURE : status;
	cli_error("cannot write to standard output: %s", strerror(errno));
	return EXIT_FAILURE;
}

char *external_path(const char *program)
{
	const char *const folder = secure_getenv("OPEV_EXEC_DIR");

	return cli_format("%s/%s", folder && *folder ? folder : PKGLIBEXECDIR, program);
}

int external_run(const char *program, int argc, const char **argv)
{
	char *const path = external_path(program);
	char **const arguments = arena_alloc(&cli_arena, ((size_t)argc + 1) * sizeof(*arguments));

	memcpy(arguments, argv, (size_t)argc * sizeof(*arguments));
	execv(path, arguments);

	const int error = errno;

	cli_error("cannot run %s: %s", path, strerror(error));
	if (error == ENOENT)
		cli_hint("opev was built or installed without this command");
	free(path);
	return EXIT_FAILURE;
}
