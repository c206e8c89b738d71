/* SPDX-License-Identifier: MIT */
/* A thread that sleeps through a count writes no record, so /proc is asked what each one is doing.
 */
#include "state/watch.h"

#include "support/file.h"
#include "support/tasks.h"

#include <sys/stat.h>

/* Whether the state begins with every system call, and so takes in any that is under way. */
static bool is_any_system_call(const struct state *state)
{
	const char *const name = state->begin->native.system ? state->begin->native.name : "";

	return strcmp(name, "raw_syscalls:sys_enter") == 0 && !state->begin->filter;
}

static void look_at(struct watch *watch, int id, size_t site, uint64_t now)
{
	struct episodes *const episodes = &watch->episodes;
	const char letter = tasks_state(id);
	struct thread *const thread = strchr("ZX", letter) || thread_find(episodes, id)
					      ? NULL
					      : watch_add_thread(watch, id, site, true, now);

	if (!thread)
		return;
	if (letter == 'R') {
		thread->ready_at = now;
		return;
	}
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

static void list_cgroup(struct arena *arena, const char *folder, struct ids *threads)
{
	const char *text = folder ? file_read_text(arena, "%s/cgroup.threads", folder) : NULL;

	if (folder && !text)
		text = file_read_text(arena, "%s/tasks", folder);
	if (!text)
		return;
	ids_parse(arena, threads, text);
	for (const char **name = folder_list(arena, "%s", folder); name && *name; name++)
		list_cgroup(arena, arena_printf(arena, "%s/%s", folder, *name), threads);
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
		list_cgroup(&arena, arena_printf(&arena, "/proc/self/fd/%d", *watch->cgroup),
			    &threads);
	else if (watch_is_on_cpus(watch))
		list_machine(&arena, &threads);
	else
		threads = watch->groups->threads;
	if (watch_is_on_cpus(watch))
		doubt_outsiders(watch, &threads);
	for (size_t i = 0; i < threads.count; i++)
		look_at(watch, threads.items[i], watch_is_on_cpus(watch) ? 0 : i, now);
	watch->groups->arena.has_failed |= arena.has_failed;
	arena_release(&arena);
}
