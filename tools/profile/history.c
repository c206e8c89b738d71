/* SPDX-License-Identifier: MIT */
#include "tools/profile/history.h"

#include "tools/perfdata/jit_files.h"

#include <stdlib.h>

enum change_kind { CHANGE_MAP, CHANGE_NAME, CHANGE_EXEC, CHANGE_FORK, CHANGE_LISTED_TASK };

struct task_change {
	uint64_t time, serial;
	enum change_kind kind;
	uint32_t pid, tid, parent_pid, parent_tid;
	const char *name;
	struct mapped_code code;
	struct code_mapping mapping;
};

struct task {
	LIST_OF(struct task_state) states;
	const char *jitdump;
	uint64_t tid;
};

/* Containers, and rebuilding while recording, put several files at one path. */
struct path_use {
	uint64_t inode;
	bool has_several_files;
	const char *path;
};

struct task_history history_new(void)
{
	return (struct task_history){
		.tasks = POOL_OF(struct task, tid),
		.programs = POOL_OF(struct program, serial),
		.paths = POOL_OF(struct path_use, path),
	};
}

static void note_path(struct task_history *history, const struct mapped_code *code)
{
	struct path_use *const use = pool_intern(&history->paths, &code->name, sizeof(code->name));

	use->has_several_files |= use->inode && code->inode && use->inode != code->inode;
	use->inode = code->inode ? code->inode : use->inode;
}

static void read_comm(struct task_change *change, const struct perf_file *file,
		      struct cursor *bytes)
{
	struct perfdata_comm comm;

	cursor_copy(bytes, &comm, sizeof(comm));
	change->kind = comm.header.misc & PERF_RECORD_MISC_COMM_EXEC ? CHANGE_EXEC : CHANGE_NAME;
	change->pid = comm.pid;
	change->tid = comm.tid;
	change->name = pool_string(file->strings, cursor_text(bytes));
}

static void read_fork(struct task_change *change, struct cursor *bytes)
{
	struct perfdata_task task;

	cursor_copy(bytes, &task, sizeof(task));
	/* The mark is on records for tasks that were already there; their maps follow. */
	change->kind =
		task.header.misc & PERF_RECORD_MISC_FORK_EXEC ? CHANGE_LISTED_TASK : CHANGE_FORK;
	change->pid = task.pid;
	change->tid = task.tid;
	change->parent_pid = task.parent_pid;
	change->parent_tid = task.parent_tid;
}

bool history_note(struct task_history *history, const struct perf_file *file,
		  const struct record *record)
{
	struct task_change change = { .serial = record->serial };
	struct cursor bytes = record->whole;

	switch (record->header.type) {
	case PERF_RECORD_COMM:
		read_comm(&change, file, &bytes);
		break;
	case PERF_RECORD_FORK:
		read_fork(&change, &bytes);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_KSYMBOL:
		if (!images_read_code(&change.code, file, &record->header, &bytes))
			return !bytes.failed;
		change.pid = change.code.pid;
		note_path(history, &change.code);
		break;
	default:
		return true;
	}
	change.time = file->has_times ? record_time(file, record) : record->serial;
	if (bytes.failed)
		return false;
	if (change.pid == 0)
		history->has_outsiders = true;
	else
		LIST_ADD(NULL, &history->changes, change);
	return true;
}

const struct task_state *history_state(const struct task_history *history, uint32_t tid,
				       uint64_t time)
{
	static const struct task_state unknown;
	const uint64_t key = tid;
	const struct task *const task = pool_find(&history->tasks, &key, sizeof(key));
	const size_t count =
		task ? count_started(task->states.items, task->states.count, sizeof(unknown), time)
		     : 0;

	return count ? &task->states.items[count - 1] : &unknown;
}

const char *history_jitdump(const struct task_history *history, uint32_t pid)
{
	const uint64_t key = pid;
	const struct task *const task = pool_find(&history->tasks, &key, sizeof(key));

	return task ? task->jitdump : NULL;
}

static struct task_state latest(const struct task_history *history, uint32_t tid)
{
	return *history_state(history, tid, UINT64_MAX);
}

static struct task *set_state(struct task_history *history, uint32_t tid, uint64_t time,
			      struct task_state state)
{
	const uint64_t key = tid;
	struct task *const task = pool_intern(&history->tasks, &key, sizeof(key));

	state.since = time;
	LIST_ADD(NULL, &task->states, state);
	return task;
}

static struct program *new_program(struct task_history *history)
{
	const uint64_t serial = history->programs.count;

	return pool_intern(&history->programs, &serial, sizeof(serial));
}

static void apply_mapping(struct task_history *history, const struct perf_file *file,
			  struct profile *profile, struct task_change *change)
{
	const struct mapped_code *const code = &change->code;
	const struct path_use *const use =
		pool_intern(&history->paths, &code->name, sizeof(code->name));
	struct task_state state = latest(history, code->pid);

	change->mapping = images_mapping(profile, file, code, change->time, use->has_several_files);
	state.map = address_map_with(&history->maps, state.map, &change->mapping);
	history->has_kernel_map |= change->mapping.image->key.kind == IMAGE_KERNEL;
	if (!state.program)
		state.program = new_program(history);
	/* exec maps the program before its interpreter. */
	if (!state.program->path && change->mapping.image->key.kind == IMAGE_FILE)
		state.program->path = change->mapping.image->key.path;

	struct task *const task = set_state(history, code->pid, change->time, state);

	if (jit_is_dump(code->name))
		task->jitdump = code->name;
}

static void apply_task_change(struct task_history *history, const struct task_change *change)
{
	struct task_state state = { .name = change->name };

	if (change->tid == KERNEL_PID)
		return;
	if (change->kind == CHANGE_NAME) {
		state = latest(history, change->tid);
		state.name = change->name;
		if (!state.program)
			state.program = new_program(history);
	} else if (change->kind == CHANGE_EXEC) {
		const struct task_state before = latest(history, change->tid);

		/* A recorder names its workload ahead, since sampling starts inside exec. */
		if (before.name == change->name && before.program && !before.program->path)
			state.program = before.program;
		else
			state.program = new_program(history);
	} else if (change->kind == CHANGE_FORK) {
		if (change->pid == change->tid && change->parent_pid != KERNEL_PID)
			state = latest(history, change->parent_pid);
		state.name = latest(history, change->parent_tid).name;
	} else {
		state = latest(history, change->tid);
	}
	set_state(history, change->tid, change->time, state);
}

static int compare_changes(const void *left_change, const void *right_change)
{
	const struct task_change *const left = left_change, *const right = right_change;
	const int by_time = compare_numbers(left->time, right->time);

	return by_time ? by_time : compare_numbers(left->serial, right->serial);
}

void history_finish(struct task_history *history, const struct perf_file *file,
		    struct profile *profile)
{
	if (!history->changes.items)
		return;
	qsort(history->changes.items, history->changes.count, sizeof(*history->changes.items),
	      compare_changes);
	for (size_t i = 0; i < history->changes.count; i++) {
		if (history->changes.items[i].kind == CHANGE_MAP)
			apply_mapping(history, file, profile, &history->changes.items[i]);
		else
			apply_task_change(history, &history->changes.items[i]);
	}
}

void history_free(struct task_history *history)
{
	for (size_t i = 0; i < history->tasks.count; i++)
		free(((struct task *)history->tasks.items[i])->states.items);
	pool_free(&history->tasks);
	pool_free(&history->programs);
	pool_free(&history->paths);
	free(history->maps.items);
	free(history->changes.items);
}
