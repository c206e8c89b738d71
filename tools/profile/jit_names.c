/* SPDX-License-Identifier: MIT */
/* Names for generated code: those kept in the profile, or else in the processes' own files. */
#include "tools/profile/reader.h"

#include "tools/perfdata/jit_files.h"
#include "tools/symbols/unwind.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>

/* Sorted by start, they are a balanced tree whose root is the middle one. They may overlap. */
struct jit_function {
	uint64_t start, end, time;
	uint64_t furthest_end; /* in its subtree */
	size_t serial;
	const char *name;
	struct span rules;
	struct image *image;
};

struct jit_process {
	struct jit_function *items;
	size_t count;
	struct arena *texts;
	bool is_kept, is_ready;
	uint64_t doubtful; /* frames at an address with several names, and no time to choose by */
	uint64_t replaced; /* frames from before an exec, where the next program has code too */
	uint64_t pid;
};

struct jit_search {
	uint64_t address, time;
	bool has_times;
	struct jit_function *found;
	bool is_doubtful;
};

struct jit_names {
	const struct reader *reader;
	const char *root;
	struct pool processes;
	struct arena texts;
	char *kept; /* the profile's section */
	bool has_read_kept;
	const struct jit_function *last_found;
};

struct jit_names *jit_names_new(const struct reader *reader)
{
	struct jit_names *const names = cli_must(malloc(sizeof(*names)));

	*names = (struct jit_names){ reader, reader->search->root ? reader->search->root : "",
				     .processes = POOL_OF(struct jit_process, pid) };
	return names;
}

void jit_names_free(struct jit_names *names)
{
	POOL_FOR_EACH(struct jit_process, process, &names->processes) {
		if (process->doubtful && !names->reader->is_quiet) {
			cli_warning("%s: process %" PRIu64
				    " put several functions at the addresses of %" PRIu64
				    " frames, which get the latest name",
				    names->reader->file.name, process->pid, process->doubtful);
			cli_hint("a jitdump tells them apart, if opev or 'perf record -k mono' "
				 "records");
		}
		if (process->replaced && !names->reader->is_quiet)
			cli_warning("%s: process %" PRIu64 " had other generated code at the same "
				    "addresses after an exec, so %" PRIu64
				    " frames from before it have no names",
				    names->reader->file.name, process->pid, process->replaced);
		free(process->items);
	}
	pool_free(&names->processes);
	arena_release(&names->texts);
	free(names->kept);
	free(names);
}

static void add_function(struct jit_process *process, const struct jit_symbol *symbol)
{
	LIST_ADD(NULL, process,
		 (struct jit_function){ .start = symbol->start,
					.end = symbol->start + symbol->size,
					.time = symbol->time,
					.serial = process->count,
					.name = symbol->name,
					.rules = symbol->rules });
}

static void read_kept(struct jit_names *names)
{
	struct cursor list = { 0 };

	names->has_read_kept = true;
	names->kept =
		perf_file_load(&names->reader->file,
			       names->reader->file.sections[PERFDATA_FEATURE_JIT_SYMBOLS], &list);
	while (list.left) {
		struct perfdata_jit_symbol entry;

		cursor_copy(&list, &entry, sizeof(entry));

		struct cursor name = cursor_take(&list, entry.name_size);
		struct jit_symbol symbol = { entry.start, entry.size, entry.time,
					     .name = cursor_text(&name) };

		cursor_take(&name, strlen(symbol.name) + 1);
		symbol.rules = (struct span){ name.next, name.left };
		list.failed |= name.failed;
		if (list.failed)
			break;

		struct jit_process *const process =
			pool_intern(&names->processes, &(uint64_t){ entry.pid }, sizeof(uint64_t));

		process->is_kept = true;
		if (symbol.size)
			add_function(process, &symbol);
	}
	if (!names->kept || list.failed)
		cli_warning("%s: its names for generated code are damaged",
			    names->reader->file.name);
}

static void copy_function(void *user, const struct jit_symbol *symbol)
{
	struct jit_process *const process = user;
	struct jit_symbol copy = *symbol;

	copy.name = arena_strdup(process->texts, symbol->name);
	if (copy.rules.length)
		copy.rules.start = arena_copy(process->texts, copy.rules.start, copy.rules.length);
	add_function(process, &copy);
}

/* A process number means nothing on another machine. */
static bool is_of_this_machine(const struct jit_names *names)
{
	struct utsname system;

	return *names->root || !names->reader->file.host ||
	       (uname(&system) == 0 && strcmp(system.nodename, names->reader->file.host) == 0);
}

static enum jit_outcome read_own_file(struct jit_names *names, struct jit_process *process,
				      const char *path, bool is_dump)
{
	const struct jit_file file = { .folder = AT_FDCWD,
				       .path = arena_printf(&names->texts, "%s%s", names->root,
							    path),
				       .is_dump = is_dump,
				       .owner = names->reader->file.owner };
	const enum jit_outcome outcome = jit_file_read(&file, copy_function, process);
	struct statx status;

	if (outcome == JIT_READ && !*names->root &&
	    statx(AT_FDCWD, file.path, 0, STATX_BTIME, &status) == 0 &&
	    (status.stx_mask & STATX_BTIME) &&
	    status.stx_btime.tv_sec > names->reader->file.modified.tv_sec)
		cli_warning(
			"%s was made after %s, so it may be of other code, and is taken on trust",
			file.path, names->reader->file.name);
	return outcome;
}

static void read_own_files(struct jit_names *names, struct jit_process *process)
{
	const char *const dump = history_jitdump(&names->reader->history, (uint32_t)process->pid);

	process->texts = &names->texts;
	if ((!dump || read_own_file(names, process, dump, true) != JIT_READ) &&
	    is_of_this_machine(names))
		read_own_file(
			names, process,
			arena_printf(&names->texts, "/tmp/perf-%" PRIu64 ".map", process->pid),
			false);
}

static uint64_t note_furthest_ends(struct jit_function *functions, size_t count)
{
	if (count == 0)
		return 0;

	struct jit_function *const root = functions + count / 2;
	const uint64_t lower = note_furthest_ends(functions, count / 2);
	const uint64_t higher = note_furthest_ends(root + 1, (count - 1) / 2);

	root->furthest_end = lower > higher ? lower : higher;
	if (root->end > root->furthest_end)
		root->furthest_end = root->end;
	return root->furthest_end;
}

static void consider(struct jit_search *search, struct jit_function *function)
{
	const struct jit_function *const other = search->found;
	const bool is_timed = search->has_times && function->time;

	if (is_timed && function->time > search->time)
		return;
	search->is_doubtful |= other && !is_timed && strcmp(other->name, function->name) != 0;
	if (!other || other->serial < function->serial)
		search->found = function;
}

static void search_tree(struct jit_search *search, struct jit_function *functions, size_t count)
{
	struct jit_function *const root = count ? functions + count / 2 : NULL;

	if (!root || root->furthest_end <= search->address)
		return;
	search_tree(search, functions, count / 2);
	if (root->start > search->address)
		return;
	if (search->address < root->end)
		consider(search, root);
	search_tree(search, root + 1, (count - 1) / 2);
}

static struct jit_process *ready_process(struct jit_names *names, uint64_t pid)
{
	if (!names->has_read_kept)
		read_kept(names);

	struct jit_process *const process = pool_intern(&names->processes, &pid, sizeof(pid));

	if (process->is_ready)
		return process;
	if (!process->is_kept)
		read_own_files(names, process);
	if (process->count)
		qsort(process->items, process->count, sizeof(*process->items), compare_starts);
	note_furthest_ends(process->items, process->count);
	process->is_ready = true;
	return process;
}

/* A map has no times, and the program that an exec starts writes to the same file. */
static bool is_replaced(const struct task_history *history, uint32_t pid,
			const struct code_mapping *region, uint64_t address)
{
	const struct code_mapping *const last = address_map_find(
		&history->maps, history_state(history, pid, UINT64_MAX)->map, address);

	return last && last->may_be_generated && last->program != region->program;
}

struct image *jit_names_find(struct jit_names *names, const struct perf_sample *sample,
			     const struct code_mapping *region, uint64_t address)
{
	const struct perf_event_attr *const attr = &sample->counter->attr;
	struct jit_process *process = ready_process(names, sample->pid);
	struct jit_search search = { .address = address,
				     .time = sample->time,
				     .has_times = names->reader->file.has_times &&
						  attr->use_clockid &&
						  attr->clockid == CLOCK_MONOTONIC };

	search_tree(&search, process->items, process->count);
	/* A forked child runs what its parent made. */
	if (!search.found && region->pid != sample->pid) {
		process = ready_process(names, region->pid);
		search_tree(&search, process->items, process->count);
	}
	if (!search.found)
		return NULL;
	if (!(search.has_times && search.found->time) &&
	    is_replaced(&names->reader->history, (uint32_t)process->pid, region, address)) {
		process->replaced++;
		return NULL;
	}
	names->last_found = search.found;
	process->doubtful += search.is_doubtful;
	if (!search.found->image) {
		const struct image_key key = {
			.kind = IMAGE_GENERATED,
			.path = region->image->key.path,
			.symbol = pool_string(&names->reader->profile->strings, search.found->name),
		};

		search.found->image =
			pool_intern(&names->reader->profile->images, &key, sizeof(key));
	}
	return search.found->image;
}

const struct unwind_rule *jit_names_rule(const struct jit_names *names,
					 const struct register_set *set, uint64_t address)
{
	const struct jit_function *const function = names->last_found;
	const uint64_t size = function->end - function->start;
	const struct unwind_rule *const rule =
		!function->rules.length
			? NULL
			: unwind_rule_of_table(&names->reader->profile->unwind_rules, set,
					       function->rules,
					       function->end + -size % sizeof(uint64_t), address);

	return rule ? rule : &unwind_by_frame_pointer;
}
