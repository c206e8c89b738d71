/* SPDX-License-Identifier: MIT */
#include "support/tasks.h"

#include "support/file.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

void tasks_list_threads(struct arena *arena, int process, struct ids *threads)
{
	char path[sizeof("/proc/-2147483648/task")];

	snprintf(path, sizeof(path), "/proc/%d/task", process);

	DIR *const folder = opendir(path);

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		ids_parse(arena, threads, entry->d_name);
	closedir(folder);
}

bool tasks_is_alive(int id, bool whole_process)
{
	struct arena arena = { 0 };
	struct ids threads = { 0 };
	const char *const stat = file_read_value(&arena, "/proc/%d/task/%d/stat", id, id);
	/* The state follows the name, which may hold anything. */
	const char *const name_end = stat ? strrchr(stat, ')') : NULL;
	const bool alive = name_end && name_end[1] && !strchr("ZX", name_end[2]);

	/* A process outlives its first thread if that calls pthread_exit(). */
	if (!alive && whole_process)
		tasks_list_threads(&arena, id, &threads);
	arena_release(&arena);
	return alive || threads.count > 1;
}
