/* SPDX-License-Identifier: MIT */
/*
 * Under -g the profile first gets the kernel's chains, by frame pointers, and the copies of the
 * stacks go to a spool. At the end opev-unwind, which has elfutils, writes the profile anew. So
 * that takes no time from the program, and what was on its stack stays in no file.
 */
#include "tools/perfdata/registers.h"
#include "tools/record/recording.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRAM "opev-unwind"

bool unwinding_is_possible(void)
{
	char *const program = external_path(PROGRAM);
	const bool is_there = access(program, X_OK) == 0;

	free(program);
	return is_there && register_set_find(NULL, 0);
}

static void warn(const char *reason)
{
	cli_warning("the call chains are by frame pointers, and may lack callers: %s", reason);
}

/* Beside the profile, since /tmp may be memory. The dot keeps it out of a session's runs. */
static int create_beside(const char *path, char **name)
{
	const char *const base = text_base_name(path);

	*name = arena_printf(&cli_arena, "%.*s.unwinding.XXXXXX", (int)(base - path), path);
	return mkostemp(*name, O_CLOEXEC);
}

void unwinding_begin(struct recording *recording, const char *path)
{
	char *name;

	if (!recording->options->unwinds || !path)
		return;

	const int fd = create_beside(path, &name);

	if (fd < 0) {
		warn(strerror(errno));
		return;
	}
	unlink(name);
	recording->spool = spool_new(fd, false);
}

static int run_unwinder(int spool, const char *path, int output)
{
	char *const arguments[] = { external_path(PROGRAM), arena_strdup(&cli_arena, path), NULL };
	posix_spawn_file_actions_t actions;
	int status = 0;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, spool, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);

	const int error = posix_spawn(&child, *arguments, &actions, NULL, arguments, environ);

	posix_spawn_file_actions_destroy(&actions);
	free(*arguments);
	if (error)
		return -error;
	return waitpid(child, &status, 0) == child && status == 0 ? 0 : -ECANCELED;
}

void unwinding_finish(struct recording *recording, const char *path)
{
	char *name = NULL;

	if (!recording->spool || recording->file.writer.error)
		return;

	const int spool = spool_rewind(recording->spool);
	const int output = spool < 0 ? -1 : create_beside(path, &name);
	int result = spool < 0 ? spool : output < 0 ? -errno : run_unwinder(spool, path, output);

	if (output >= 0 && (close(output) < 0 || (result == 0 && rename(name, path) < 0)))
		result = -errno;
	if (output >= 0 && result < 0)
		unlink(name);
	if (result < 0)
		warn(result == -ECANCELED ? PROGRAM " failed" : strerror(-result));
}
