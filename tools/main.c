/* SPDX-License-Identifier: MIT */
#include "tools/commands.h"
#include "tools/common/cli.h"
#include "tools/common/external.h"

#include <stdlib.h>
#include <string.h>

struct command {
	const char *name;
	int (*run)(int argc, const char **argv);
	const char *summary;
};

static int start_report(int argc, const char **argv)
{
	return external_run("opev-report", argc, argv);
}

static int start_annotate(int argc, const char **argv)
{
	return external_run("opev-annotate", argc, argv);
}

static int start_diff(int argc, const char **argv)
{
	return external_run("opev-diff", argc, argv);
}

static const struct command commands[] = {
	{ "list", list_main, "show the events of this CPU" },
	{ "encode", encode_main, "turn names into codes" },
	{ "decode", decode_main, "turn codes into names" },
	{ "explain", explain_main, "show each step from a name to its bits" },
	{ "check", check_main, "find mistakes in event files" },
	{ "import", import_main, "make an event file from a vendor's list or a libpfm4 table" },
	{ "count", count_main, "count events" },
	{ "record", record_main, "sample events into a perf.data file" },
	{ "report", start_report, "show where the samples of a profile fell" },
	{ "annotate", start_annotate, "list source or assembly with the samples beside it" },
	{ "diff", start_diff, "compare two counts or two profiles" },
	{ "verify", verify_main, "check this machine's counters on work with a known answer" },
	{ "run", run_main, "run another profiler with these events" },
};

/* Run through a link with one of these names, opev is that command. */
static const struct {
	const char *program, *command;
} oprofile_names[] = {
	{ "ocount", "count" },
	{ "operf", "record" },
	{ "opreport", "report" },
	{ "opannotate", "annotate" },
};

static void print_help(FILE *out)
{
	fputs("Usage: opev COMMAND [OPTION...] [ARGUMENT...]\n"
	      "Define a performance event once, in a text file, and use it in every profiler.\n\n",
	      out);
	for (size_t i = 0; i < ARRAY_LENGTH(commands); i++)
		fprintf(out, "  %-8s  %s\n", commands[i].name, commands[i].summary);
	fputs("\n'opev COMMAND --help' shows a command's options.\n", out);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(commands); i++)
		if (strcmp(name, commands[i].name) == 0)
			return &commands[i];
	return NULL;
}

static const struct command *find_by_program(const char *path)
{
	static const struct command ophelp = { .name = "list", .run = ophelp_main };

	if (strcmp(basename(path), "ophelp") == 0)
		return &ophelp;
	for (size_t i = 0; i < ARRAY_LENGTH(oprofile_names); i++)
		if (strcmp(basename(path), oprofile_names[i].program) == 0)
			return find_command(oprofile_names[i].command);
	return NULL;
}

/* The common options may come before the command. */
static int skip_common_options(int argc, const char *const *argv)
{
	int index = 1;

	while (index < argc && strncmp(argv[index], "--", 2) == 0) {
		const char *const name = argv[index] + 2;
		const size_t length = strcspn(name, "=");
		const struct poptOption *option = cli_common_options;

		while (option->arg &&
		       (strncmp(option->longName, name, length) != 0 || option->longName[length]))
			option++;
		if (!option->arg)
			break;
		index += name[length] ? 1 : 2;
	}
	return index;
}

static int run_command(const struct command *command, int argc, const char **argv)
{
	static char title[32];

	snprintf(title, sizeof(title), "opev %s", command->name);
	argv[0] = title;
	return cli_finish(command->run(argc, argv));
}

int main(int argc, const char **argv)
{
	const struct command *const linked = argc > 0 ? find_by_program(argv[0]) : NULL;

	if (linked)
		return run_command(linked, argc, argv);

	const int index = skip_common_options(argc, argv);

	if (index >= argc) {
		print_help(stderr);
		return EXIT_USAGE;
	}

	const char *const word = argv[index];
	const struct command *const command = find_command(word);

	if (command) {
		memmove(argv + 2, argv + 1, (size_t)(index - 1) * sizeof(*argv));
		return run_command(command, argc - 1, argv + 1);
	}
	if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
		print_help(stdout);
	else if (strcmp(word, "--version") == 0)
		puts(PACKAGE_STRING);
	else
		return cli_usage_error("unknown %s '%s'", word[0] == '-' ? "option" : "command",
				       word);
	return cli_finish(EXIT_SUCCESS);
}
