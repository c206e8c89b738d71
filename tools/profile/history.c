/* SPDX-License-Identifier: MIT */
#include "tools/profile/reader.h"

#include "tools/perfdata/jit_files.h"

#include <stdlib.h>

/* In a treap. The mapping holds from `start` until its own end or the next node. */
struct address_node {
	uint64_t start;
	const struct code_mapping *mapping;
	address_map lower, higher;
	uint32_t priority;
};

struct halves {
	address_map lower, higher;
};

static address_map add_node(struct address_maps *maps, struct address_node node)
{
	LIST_ADD(NULL, maps, node);
	return (address_map)(maps->count - 1);
}

static address_map new_node(struct address_maps *maps, uint64_t start,
			    const struct code_mapping *mapping)
{
	maps->random = maps->random * UINT64_C(6364136223846793005) + 1;
	return add_node(maps, (struct address_node){ .start = start,
						     .mapping = mapping,
						     .priority = (uint32_t)(maps->random >> 32) });
}

static address_map writable(struct address_maps *maps, address_map node)
{
	return node < maps->shared_count ? add_node(maps, maps->items[node]) : node;
}

/* Parts the nodes below `address` from the rest. */
static struct halves split(struct address_maps *maps, address_map root, uint64_t address)
{
	struct halves halves = { EMPTY_ADDRESS_MAP, EMPTY_ADDRESS_MAP };

	if (root == EMPTY_ADDRESS_MAP)
		return halves;
	root = writable(maps, root);
	if (maps->items[root].start < address) {
		halves = split(maps, maps->items[root].higher, address);
		maps->items[root].higher = halves.lower;
		halves.lower = root;
	} else {
		halves = split(maps, maps->items[root].lower, address);
		maps->items[root].lower = halves.higher;
		halves.higher = root;
	}
	return halves;
}

static address_map join(struct address_maps *maps, address_map lower, address_map higher)
{
	if (lower == EMPTY_ADDRESS_MAP || higher == EMPTY_ADDRESS_MAP)
		return lower == EMPTY_ADDRESS_MAP ? higher : lower;
	if (maps->items[lower].priority > maps->items[higher].priority) {
		const address_map child = join(maps, maps->items[lower].higher, higher);

		lower = writable(maps, lower);
		maps->items[lower].higher = child;
		return lower;
	}

	const address_map child = join(maps, lower, maps->items[higher].lower);

	higher = writable(maps, higher);
	maps->items[higher].lower = child;
	return higher;
}

/* A version of `map` in which `mapping`, which must stay in place, replaces what it overlaps. */
static address_map address_map_with(struct address_maps *maps, address_map map,
				    const struct code_mapping *mapping)
{
	if (mapping->end <= mapping->start)
		return map;
	if (maps->count == 0)
		new_node(maps, 0, NULL); /* takes the number of the empty map */
	maps->shared_count = maps->count;

	const struct code_mapping *const following = address_map_find(maps, map, mapping->end);
	const struct halves halves = split(maps, map, mapping->start);
	address_map higher = split(maps, halves.higher, mapping->end).higher;

	if (following) {
		higher = split(maps, higher, mapping->end + 1).higher;
		higher = join(maps, new_node(maps, mapping->end, following), higher);
	}
	higher = join(maps, new_node(maps, mapping->start, mapping), higher);
	return join(maps, halves.lower, higher);
}

const struct code_mapping *address_map_find(const struct address_maps *maps, address_map map,
					    uint64_t address)
{
	const struct code_mapping *found = NULL;

	while (map != EMPTY_ADDRESS_MAP) {
		const struct address_node *const node = &maps->items[map];

		if (node->start <= address)
			found = node->mapping;
		map = node->start <= address ? node->higher : node->lower;
	}
	return found && address < found->end ? found : NULL;
}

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
	state.until = UINT64_MAX;
	if (task->states.count)
		task->states.items[task->states.count - 1].until = time;
	LIST_ADD(NULL, &task->states, state);
	return task;
}

static struct program *new_program(struct task_history *history)
{
	const uint64_t serial = history->programs.count;

	return pool_intern(&history->programs, &serial, sizeof(serial));
}

static bool is_library(const char *path)
{
	return patterns_match("*.so,*.so.[0-9]*", path);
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
	change->mapping.program = state.program;
	change->mapping.pid = code->pid;
	/* exec maps the program first, but perf inject -B lists each file when it is first sampled.
	 */
	if (change->mapping.image->key.kind == IMAGE_FILE &&
	    (!state.program->path ||
	     (is_library(state.program->path) && !is_library(code->name) &&
	      !jit_is_dump(code->name) && !jit_may_generate_in(code->name))))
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
		if (history->changes.items[i].code.may_be_guests && history->has_guest_samples)
			continue;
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
