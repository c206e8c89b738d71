/* SPDX-License-Identifier: MIT */
/* Has objdump, or a program that takes its options, disassemble part of a file. */
#include "tools/annotate/annotate.h"

#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char **arguments_for(struct arena *arena, const struct words *command, const char *file,
			    uint64_t start, uint64_t end)
{
	static const char *const fixed[] = { "-d", "-z", "--no-show-raw-insn" };
	LIST_OF(char *) arguments = { 0 };

	LIST_ADD(arena, &arguments, arena_strdup(arena, command->items[0]));
	for (size_t i = 0; i < ARRAY_LENGTH(fixed); i++)
		LIST_ADD(arena, &arguments, arena_strdup(arena, fixed[i]));
	LIST_ADD(arena, &arguments, arena_printf(arena, "--start-address=0x%" PRIx64, start));
	LIST_ADD(arena, &arguments, arena_printf(arena, "--stop-address=0x%" PRIx64, end));
	for (size_t i = 1; i < command->count; i++)
		LIST_ADD(arena, &arguments, arena_strdup(arena, command->items[i]));
	/* A leading '-' or '@' would not be taken for a file's name. */
	LIST_ADD(arena, &arguments, arena_printf(arena, "%s%s", *file == '/' ? "" : "./", file));
	LIST_ADD(arena, &arguments, NULL);
	return arguments.items;
}

static int start_writing_to(int fd, char *const *arguments, pid_t *child)
{
	posix_spawn_file_actions_t actions;
	int error = posix_spawn_file_actions_init(&actions);

	if (error)
		return -error;
	error = posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO);
	if (!error)
		error = posix_spawnp(child, arguments[0], &actions, NULL, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	return -error;
}

/* An instruction's line is "ADDRESS:", blanks with a tab among them, and its text. */
static void read_instructions(FILE *input, objdump_fn *take_instruction, void *user)
{
	char *line = NULL;
	size_t size = 0;
	uint64_t address;

	while (getline(&line, &size, input) > 0) {
		char *const end = strchrnul(line, ':');
		const struct span digits = span_trim((struct span){ line, (size_t)(end - line) });

		if (!strchr(end, '\t') || !parse_number(digits, 16, &address))
			continue;
		end[strcspn(end, "\n")] = '\0';
		take_instruction(user, address, end + 1 + strspn(end + 1, " \t"));
	}
	free(line);
}

static int wait_for(pid_t child, const char *program, const char *file)
{
	int status = 0;

	if (waitpid(child, &status, 0) == child && status == 0)
		return 0;
	cli_error("%s could not disassemble %s", program, file);
	cli_hint("for another CPU's code, name its disassembler with --objdump");
	return -EINVAL;
}

int objdump_run(const struct words *command, const char *file, uint64_t start, uint64_t end,
		objdump_fn *take_instruction, void *user)
{
	const char *const program = command->items[0];
	int fds[2];
	pid_t child = 0;

	if (pipe2(fds, O_CLOEXEC) != 0) {
		cli_error("cannot run %s: %s", program, strerror(errno));
		return -EINVAL;
	}
	/* If it is ignored, a child leaves no status. */
	signal(SIGCHLD, SIG_DFL);

	struct arena arena = { 0 };
	const int error =
		start_writing_to(fds[1], arguments_for(&arena, command, file, start, end), &child);
	FILE *const input = cli_must(fdopen(fds[0], "r"));

	arena_release(&arena);
	close(fds[1]);
	read_instructions(input, take_instruction, user);
	fclose(input);
	if (!error)
		return wait_for(child, program, file);
	cli_error("cannot run %s: %s", program, strerror(-error));
	cli_hint("install binutils, or name a disassembler with --objdump");
	return -EINVAL;
}
