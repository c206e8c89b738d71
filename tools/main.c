/* SPDX-License-Identifier: MIT */
#include "tools/commands.h"
#include "tools/common/oprofile.h"

#include <stdlib.h>
#include <string.h>

struct command {
	const char *name;
	int (*run)(int argc, const char **argv); /* NULL if it is a program, opev-NAME */
	const char *summary;			 /* NULL if only a link with its name runs it */
};

static const struct command commands[] = {
	{ "list", list_main, "show the events of this CPU" },
	{ "encode", encode_main, "turn names into codes" },
	{ "decode", decode_main, "turn codes into names" },
	{ "explain", explain_main, "show each step from a name to its bits" },
	{ "check", check_main, "find mistakes in event files" },
	{ "import", import_main, "make an event file from a vendor's list or a libpfm4 table" },
	{ "count", count_main, "count events" },
	{ "record", record_main, "sample events into a perf.data file" },
	{ "report", NULL, "show where the samples of a profile fell" },
	{ "annotate", NULL, "list source or assembly with the samples beside it" },
	{ "diff", NULL, "compare two commands, counts or profiles" },
	{ "verify", verify_main, "check this machine's counters on work with a known answer" },
	{ "run", run_main, "run another profiler with these events" },
	{ "ophelp", ophelp_main, NULL },
	{ "opimport", opimport_main, NULL },
	{ "op-check-perfevents", check_perfevents_main, NULL },
};

static void print_help(FILE *out)
{
	fputs("Usage: opev COMMAND [OPTION...] [ARGUMENT...]\n"
	      "Define a performance event once, in a text file, and use it in every profiler.\n\n",
	      out);
	for (size_t i = 0; commands[i].summary; i++)
		fprintf(out, "  %-8s  %s\n", commands[i].name, commands[i].summary);
	fputs("\n'opev COMMAND --help' shows a command's options.\n", out);
}

static const struct command *find_command(const char *word, bool by_link)
{
	for (size_t i = 0; i < ARRAY_LENGTH(commands); i++)
		if (strcmp(word, commands[i].name) == 0 && (by_link || commands[i].summary))
			return &commands[i];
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
	cli_name_command(argv, command->name);
	if (!command->run)
		return external_run(arena_printf(&cli_arena, "opev-%s", command->name), argc, argv);
	return cli_finish(command->run(argc, argv));
}

int main(int argc, const char **argv)
{
	const struct oprofile_program *const linked =
		argc > 0 ? oprofile_find(basename(argv[0])) : NULL;

	if (linked)
		return run_command(find_command(linked->command, true), argc, argv);

	const int index = skip_common_options(argc, argv);

	if (index >= argc) {
		print_help(stderr);
		return EXIT_USAGE;
	}

	const char *const word = argv[index];
	const struct command *const command = find_command(word, false);

	if (command) {
		memmove(argv + 2, argv + 1, (size_t)(index - 1) * sizeof(*argv));
		argv[1] = "opev";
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
