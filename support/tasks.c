/* SPDX-License-Identifier: MIT */
#include "support/tasks.h"

#include "support/file.h"
#include "support/text.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* NSpid has a number for each namespace from that of /proc down to the reader's. */
bool tasks_proc_is_own(void)
{
	static const char label[] = "\nNSpid:\t";
	struct arena arena = { 0 };
	const char *const status = file_read_text(&arena, "/proc/self/status");
	const char *const line = status ? strstr(status, label) : NULL;
	const char *const numbers = line ? line + strlen(label) : "\n";
	const bool is_own = status && numbers[strspn(numbers, DIGITS)] == '\n';

	arena_release(&arena);
	return is_own;
}

/* A task's stat from its state on, or NULL. The name before that may hold anything. */
static const char *task_stat(struct arena *arena, int id)
{
	const char *const stat = file_read_value(arena, "/proc/%d/task/%d/stat", id, id);
	const char *const name_end = stat ? strrchr(stat, ')') : NULL;

	return name_end && name_end[1] && name_end[2] ? name_end + 2 : NULL;
}

static int parent_of(int process)
{
	struct arena arena = { 0 };
	const char *const stat = task_stat(&arena, process);
	const int parent = stat ? (int)strtol(stat + 1, NULL, 10) : 0;

	arena_release(&arena);
	return parent;
}

static void list_numbers(struct arena *arena, const char *path, struct ids *ids)
{
	DIR *const folder = opendir(path);

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		ids_parse(arena, ids, entry->d_name);
	closedir(folder);
}

void tasks_list_processes(struct arena *arena, struct ids *processes)
{
	list_numbers(arena, "/proc", processes);
}

/* A task's list of children is not in every kernel, and may skip some while others exit. */
void tasks_add_descendants(struct arena *arena, struct ids *processes)
{
	const int self = getpid();
	struct ids all = { 0 };

	tasks_list_processes(arena, &all);

	int *const parents = arena_alloc(arena, (all.count + 1) * sizeof(int));

	for (size_t i = 0; parents && i < all.count; i++)
		parents[i] = all.items[i] == self ? 0 : parent_of(all.items[i]);
	/* A child's number is mostly above its parent's, so few passes are needed. */
	for (size_t known = 0; parents && known < processes->count;) {
		known = processes->count;
		for (size_t i = 0; i < all.count; i++)
			if (parents[i] && ids_has(processes, parents[i]) &&
			    tasks_is_alive(all.items[i], true))
				ids_add(arena, processes, all.items[i]);
	}
}

void tasks_list_threads(struct arena *arena, int process, struct ids *threads)
{
	char path[sizeof("/proc/-2147483648/task")];

	snprintf(path, sizeof(path), "/proc/%d/task", process);
	list_numbers(arena, path, threads);
}

char tasks_state(int thread)
{
	struct arena arena = { 0 };
	const char *const stat = task_stat(&arena, thread);
	const char letter = *(stat ? stat : "X");

	arena_release(&arena);
	return letter;
}

bool tasks_is_alive(int id, bool whole_process)
{
	struct arena arena = { 0 };
	struct ids threads = { 0 };
	const bool alive = !strchr("ZX", tasks_state(id));

	/* A process outlives its first thread if that calls pthread_exit(). */
	if (!alive && whole_process)
		tasks_list_threads(&arena, id, &threads);
	arena_release(&arena);
	return alive || threads.count > 1;
}
