/* SPDX-License-Identifier: MIT */
/*
 * What no record tells, and /proc must: what the threads were doing at the start, and which of them
 * have since been moved between cgroups while they slept.
 */
#include "state/watch.h"

#include "support/file.h"
#include "support/tasks.h"

#include <stdlib.h>
#include <sys/stat.h>

/* Whether the state begins with every system call, and so takes in any that is under way. */
static bool is_any_system_call(const struct state *state)
{
	const char *const name = state->begin->native.system ? state->begin->native.name : "";

	return strcmp(name, "raw_syscalls:sys_enter") == 0 && !state->begin->filter;
}

enum life { LIFE_READY, LIFE_ASLEEP, LIFE_DYING, LIFE_OVER };

static enum life life_of(int id)
{
	/* In a task's stat, from its state on; and the kernel's PF_EXITING. */
	enum { FLAGS_FIELD = 6, EXITING = 4 };
	struct arena arena = { 0 };
	const char *const stat = file_read_value(&arena, "/proc/%d/task/%d/stat", id, id);
	const char *const name_end = stat ? strrchr(stat, ')') : NULL;
	const char *flags = name_end;
	enum life life = LIFE_OVER;

	for (int i = 0; flags && i <= FLAGS_FIELD; i++)
		flags = strchr(flags + 1, ' ');
	if (flags && !strchr("ZX", name_end[2]))
		life = strtoul(flags, NULL, 10) & EXITING ? LIFE_DYING
		       : name_end[2] == 'R'		  ? LIFE_READY
							  : LIFE_ASLEEP;
	arena_release(&arena);
	return life;
}

static void take_as_asleep(struct episodes *episodes, struct thread *thread, uint64_t now)
{
	const int id = thread->id;

	thread_found_waiting(episodes, thread, WAIT_BLOCKED, now);
	for (size_t i = 0; i < episodes->tracks.count; i++) {
		struct arena arena = { 0 };
		struct track *const track = &episodes->tracks.items[i];
		const char *const call =
			track->is_seeded ? file_read_value(&arena, "/proc/%d/syscall", id) : NULL;

		/* A kernel thread has no stack in user mode, and its line is all zeros. */
		if (call && is_digit(*call) && !strstr(call, "0x0 0x0 0x0 0x0 0x0 0x0 0x0 0x0"))
			thread_found_in(episodes, thread, i, now);
		track->is_seeded &= call != NULL || !tasks_is_alive(id, false);
		arena_release(&arena);
	}
}

static void look_at(struct watch *watch, int id, size_t site, uint64_t now)
{
	const enum life life = thread_find(&watch->episodes, id) ? LIFE_OVER : life_of(id);
	struct thread *const thread =
		life < LIFE_DYING ? watch_add_thread(watch, id, site, true, now) : NULL;

	if (thread && life == LIFE_READY)
		thread->ready_at = now;
	else if (thread)
		take_as_asleep(&watch->episodes, thread, now);
}

/* Returns whether the list is whole. One that has been removed has no threads. */
static bool list_folder(struct arena *arena, const char *folder, struct ids *threads)
{
	enum { LINKS_OF_A_LEAF = 2 };
	struct stat status;

	if (!folder || stat(folder, &status) < 0 || !S_ISDIR(status.st_mode))
		return folder != NULL;

	const char *const file = file_exists("%s/tasks", folder) ? "tasks" : "cgroup.threads";
	const char *const text = file_read_text(arena, "%s/%s", folder, file);
	bool is_whole = text || !file_exists("%s/%s", folder, file);

	if (text)
		ids_parse(arena, threads, text);
	if (status.st_nlink <= LINKS_OF_A_LEAF)
		return is_whole;

	const char **name = folder_list(arena, "%s", folder);

	for (; name && *name; name++)
		is_whole &=
			list_folder(arena, arena_printf(arena, "%s/%s", folder, *name), threads);
	return is_whole && name;
}

static bool list_cgroup(struct arena *arena, const int *cgroup, struct ids *threads)
{
	return list_folder(arena, arena_printf(arena, "/proc/self/fd/%d", *cgroup), threads) &&
	       !arena->has_failed;
}

static void list_machine(struct arena *arena, struct ids *threads)
{
	for (const char **name = folder_list(arena, "/proc"); name && *name; name++) {
		uint64_t process;

		if (parse_number(span_of(*name), 10, &process))
			tasks_list_threads(arena, (int)process, threads);
	}
}

/* Tasks in an outer PID namespace all have the id 0, in records and in a cgroup's list. */
static void doubt_outsiders(const struct watch *watch, const struct ids *threads)
{
	static const ino_t first_namespace = 0xeffffffc;
	struct stat own;

	if (watch->cgroup ? !ids_has(threads, 0)
			  : stat("/proc/self/ns/pid", &own) < 0 || own.st_ino == first_namespace)
		return;
	for (struct open_term *term = watch->groups->terms; term; term = term->next)
		if (is_stateful(term->planned))
			doubts_add(
				&watch->groups->arena, &term->doubts,
				PARTIAL("missed-tasks",
					"a state cannot follow tasks outside opev's PID namespace",
					"run opev on the host"));
}

void watch_take_census(struct watch *watch, uint64_t now)
{
	struct arena arena = { 0 };
	struct ids threads = { 0 };

	watch->has_old_threads = true;
	for (size_t i = 0; i < watch->episodes.tracks.count; i++)
		watch->episodes.tracks.items[i].is_seeded =
			is_any_system_call(watch->episodes.tracks.items[i].state);
	if (watch->cgroup)
		list_cgroup(&arena, watch->cgroup, &threads);
	else if (watch_is_on_cpus(watch))
		list_machine(&arena, &threads);
	else
		threads = watch->groups->threads;
	if (watch_is_on_cpus(watch))
		doubt_outsiders(watch, &threads);
	for (size_t i = 0; i < threads.count; i++)
		look_at(watch, threads.items[i], watch_is_on_cpus(watch) ? 0 : i, now);
	watch->census_at = watch_now(watch);
	watch->groups->arena.has_failed |= arena.has_failed;
	arena_release(&arena);
}

/* `members` is NULL if they are not known. A cgroup's list may leave out a thread that is dying. */
static bool is_absent(const struct episodes *episodes, struct thread *thread,
		      const struct ids *members)
{
	const bool is_listed = !members || ids_has(members, thread->id);

	if (thread->id <= 0 || thread->ended_at || (is_listed && !thread->may_be_dying))
		return false;

	const enum life life = life_of(thread->id);

	if (life < LIFE_DYING)
		thread_confirm(episodes, thread);
	return thread->may_be_dying || (!is_listed && life != LIFE_DYING);
}

static void drop_absent(struct episodes *episodes, struct thread *thread, uint64_t now)
{
	if (thread->may_be_dying) {
		memset(thread->episodes, 0, episodes->tracks.count * sizeof(*thread->episodes));
		thread->ended_at = now;
	} else {
		thread_went_away(episodes, thread);
		thread_remove(episodes, thread);
	}
}

/* One that came running has lost nothing, and its records will tell of it. */
static void admit_if_asleep(struct watch *watch, int id, uint64_t now)
{
	struct thread *const thread =
		!thread_find(&watch->episodes, id) && life_of(id) == LIFE_ASLEEP
			? watch_add_thread(watch, id, 0, true, now)
			: NULL;

	if (!thread)
		return;
	take_as_asleep(&watch->episodes, thread, now);
	thread->came_waiting = true;
	thread_confirm(&watch->episodes, thread);
}

/* The second drain has the ends and the starts of those that the list was too late for. */
uint64_t watch_call_roll(struct watch *watch, drain_fn *drain, void *owner)
{
	struct episodes *const episodes = &watch->episodes;
	struct arena arena = { 0 };
	struct ids members = { 0 }, absent = { 0 };
	uint64_t now = drain(owner);

	if (!watch_is_on_cpus(watch))
		return now;

	const bool has_list = watch->cgroup && list_cgroup(&arena, watch->cgroup, &members);

	FOR_EACH_THREAD(thread, episodes)
		if (is_absent(episodes, thread, has_list ? &members : NULL))
			ids_add(&arena, &absent, thread->id);
	now = drain(owner);
	LIST_FOR_EACH(int, id, &members)
		admit_if_asleep(watch, *id, now);
	LIST_FOR_EACH(int, id, &absent) {
		struct thread *const thread = thread_find(episodes, *id);

		if (thread && !thread->ended_at)
			drop_absent(episodes, thread, now);
	}
	arena_release(&arena);
	return now;
}
