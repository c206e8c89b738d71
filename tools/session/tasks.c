/* SPDX-License-Identifier: MIT */
#include "tools/session/tasks.h"

#include "tools/session/kernel_file.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

enum { ATTACH_TRIES = 10 };

static void list_threads(int process, struct ids *threads)
{
	char *const path = cli_format("/proc/%d/task", process);
	DIR *const folder = opendir(path);

	free(path);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		ids_parse(threads, entry->d_name);
	closedir(folder);
}

void tasks_list_threads(const struct ids *processes, struct ids *threads)
{
	for (size_t i = 0; i < processes->count; i++)
		list_threads(processes->items[i], threads);
}

static bool thread_is_alive(int thread)
{
	char *const stat = kernel_file_text("/proc/%d/task/%d/stat", thread, thread);
	/* The state follows the name, which may hold anything. */
	const char *const name_end = stat ? strrchr(stat, ')') : NULL;
	const bool alive = name_end && name_end[1] && !strchr("ZX", name_end[2]);

	free(stat);
	return alive;
}

static bool is_alive(int id, bool whole_process)
{
	bool alive = thread_is_alive(id);

	/* A process outlives its first thread if that calls pthread_exit(). */
	if (!alive && whole_process) {
		struct ids threads = { 0 };

		list_threads(id, &threads);
		alive = threads.count > 1;
		ids_free(&threads);
	}
	return alive;
}

bool tasks_check_alive(const struct ids *ids, bool whole_processes)
{
	for (size_t i = 0; i < ids->count; i++) {
		if (!is_alive(ids->items[i], whole_processes)) {
			cli_error("there is no running %s %d",
				  whole_processes ? "process" : "thread", ids->items[i]);
			return false;
		}
	}
	return true;
}

bool tasks_any_alive(const struct ids *ids, bool whole_processes)
{
	for (size_t i = 0; i < ids->count; i++)
		if (is_alive(ids->items[i], whole_processes))
			return true;
	return false;
}

bool tasks_attach(const struct ids *processes, tasks_attach_fn *attach, void *user)
{
	struct ids threads = { 0 };
	bool attached = true, complete = false;

	tasks_list_threads(processes, &threads);
	for (int tries = 0; attached && !complete && tries < ATTACH_TRIES; tries++) {
		struct ids after = { 0 };

		attached = attach(user, &threads);
		tasks_list_threads(processes, &after);
		complete = ids_has_all(&threads, &after);
		ids_free(&threads);
		threads = after;
	}
	if (attached && !complete)
		cli_warning("threads kept starting while opev attached, and those may be left out");
	ids_free(&threads);
	return attached;
}
