/* SPDX-License-Identifier: MIT */
#include "tools/run/run.h"

#include <ftw.h>
#include <limits.h>
#include <stdlib.h>

enum { OPEN_FOLDERS = 16 };

int print_errno(const char *action, const char *path)
{
	const int error = errno;

	cli_error("cannot %s %s: %s", action, path, strerror(error));
	return -error;
}

PRINTF_LIKE(2) static char *format_text(struct opev_launch *shared, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	const int length = vasprintf(&text, format, args);

	va_end(args);
	LIST_ADD(&cli_arena, &launch_of(shared)->formatted, cli_must(length < 0 ? NULL : text));
	return text;
}

static void replace_arg(struct opev_launch *shared, size_t index, const char *text)
{
	if (index < shared->argc)
		launch_of(shared)->arguments[index].text = text ? text_of("%s", text) : NULL;
}

static void insert_arg(struct opev_launch *shared, size_t index, const char *text)
{
	struct argument *const argument =
		&launch_of(shared)->arguments[index < shared->argc ? index : shared->argc];

	LIST_ADD(&cli_arena, &argument->inserted, text_of("%s", text));
}

static char **find_variable(const struct launch *launch, const char *name)
{
	for (size_t i = 0; i < launch->variables.count; i++) {
		char **const variable = &launch->variables.items[i];

		if (span_equals((struct span){ *variable, strcspn(*variable, "=") }, name))
			return variable;
	}
	return NULL;
}

static void set_env(struct opev_launch *shared, const char *name, const char *value)
{
	char **const earlier = find_variable(launch_of(shared), name);
	char *const variable = text_of("%s=%s", name, value);

	if (earlier)
		*earlier = variable;
	else
		LIST_ADD(&cli_arena, &launch_of(shared)->variables, variable);
}

const char *launch_get_env(const struct opev_launch *launch, const char *name)
{
	char **const variable = find_variable((const struct launch *)launch, name);
	const char *const value = variable ? strchr(*variable, '=') + 1 : getenv(name);

	return value && *value ? value : NULL;
}

static const char *temp_dir(struct opev_launch *shared)
{
	struct launch *const launch = launch_of(shared);
	const char *const given = secure_getenv("TMPDIR");
	const char *const parent = given && *given ? given : P_tmpdir;
	char absolute[PATH_MAX]; /* the program may change its working folder */

	if (!launch->temp_dir && realpath(parent, absolute))
		launch->temp_dir = mkdtemp(text_of("%s/opev-run.XXXXXX", absolute));
	if (!launch->temp_dir)
		print_errno("make a folder in", parent);
	return launch->temp_dir;
}

static void report(struct opev_launch *shared, const struct opev_diag *diag)
{
	(void)shared;
	cli_print_diag(NULL, diag);
}

static bool is_plain(const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+.,:/@%=";

	return *word && *word != '=' && !word[strspn(word, plain)];
}

static void print_quoted(FILE *out, const char *word)
{
	/* perf's name='X' reads best in double quotes. */
	if (strchr(word, '\'') && !strpbrk(word, "\"$`\\!")) {
		fprintf(out, "\"%s\"", word);
		return;
	}
	fputc('\'', out);
	for (; *word; word++)
		if (*word == '\'')
			fputs("'\\''", out);
		else
			fputc(*word, out);
	fputc('\'', out);
}

static void print_word(FILE *out, const char *lead, const char *word)
{
	if (!word)
		return;
	fputs(lead, out);
	if (is_plain(word))
		fputs(word, out);
	else
		print_quoted(out, word);
}

static void suggest_count(struct opev_launch *shared, const char *spec, const char *const *workload)
{
	const struct opev_opts *const opts = shared->opts;

	fputs("  hint: use: opev count", stderr);
	print_word(stderr, " --sysroot ", opts->sysroot);
	print_word(stderr, " --cpu-type ", opts->cpu_type);
	print_word(stderr, " --events-dir ", opts->events_dir);
	for (const char *const *file = opts->event_files; file && *file; file++)
		print_word(stderr, " --events-file ", *file);
	print_word(stderr, " -e ", spec);
	if (!workload || !*workload)
		fputs(" COMMAND", stderr);
	for (; workload && *workload; workload++)
		print_word(stderr, " ", *workload);
	fputc('\n', stderr);
}

void launch_start(struct launch *launch)
{
	struct opev_launch *const shared = &launch->shared;

	shared->size = sizeof(*shared);
	shared->replace_arg = replace_arg;
	shared->insert_arg = insert_arg;
	shared->set_env = set_env;
	shared->temp_dir = temp_dir;
	shared->format = format_text;
	shared->report = report;
	shared->suggest_count = suggest_count;
	shared->stand_in = stand_ins_add_code;
	shared->preload = environment_preload;
	while (shared->argv[shared->argc])
		shared->argc++;
	launch->arguments =
		arena_alloc(&cli_arena, (shared->argc + 1) * sizeof(*launch->arguments));
	for (size_t i = 0; i < shared->argc; i++)
		replace_arg(shared, i, shared->argv[i]);
}

bool launch_is_edited(const struct launch *launch)
{
	for (size_t i = 0; i < launch->shared.argc; i++) {
		const struct argument *const argument = &launch->arguments[i];

		if (argument->inserted.count || !argument->text ||
		    strcmp(argument->text, launch->shared.argv[i]) != 0)
			return true;
	}
	return false;
}

char **launch_command(const struct launch *launch)
{
	struct strings command = { 0 };

	for (size_t i = 0; i <= launch->shared.argc; i++) {
		const struct argument *const argument = &launch->arguments[i];

		for (size_t j = 0; j < argument->inserted.count; j++)
			LIST_ADD(&cli_arena, &command, argument->inserted.items[j]);
		if (argument->text)
			LIST_ADD(&cli_arena, &command, argument->text);
	}
	LIST_ADD(&cli_arena, &command, NULL);
	return command.items;
}

void launch_print(const struct launch *launch, char *const *command)
{
	for (size_t i = 0; i < launch->variables.count; i++) {
		const char *const variable = launch->variables.items[i];
		const size_t name_length = strcspn(variable, "=");

		fwrite(variable, 1, name_length, stdout);
		print_word(stdout, "=", variable + name_length + 1);
		putchar(' ');
	}
	/* Bare, a shell would take it for one more variable. */
	if (strchr(*command, '='))
		print_quoted(stdout, *command);
	else
		print_word(stdout, "", *command);
	while (*++command)
		print_word(stdout, " ", *command);
	putchar('\n');
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

void launch_remove_files(const struct launch *launch)
{
	if (launch->temp_dir &&
	    nftw(launch->temp_dir, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) < 0)
		cli_warning("cannot remove %s: %s", launch->temp_dir, strerror(errno));
}
