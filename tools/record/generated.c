/* SPDX-License-Identifier: MIT */
#include "tools/record/recording.h"

#include "support/clock.h"
#include "support/file.h"
#include "tools/perfdata/jit_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct generator {
	struct jit_file map, dump; /* their paths are NULL until they are known */
	uint64_t pid;
};

struct kept_names {
	struct writer *writer;
	uint32_t pid;
};

/* Files are stamped by a clock that lags by a tick. */
static time_t stamp_of(uint64_t ns_ago)
{
	return (time_t)((clock_ns(CLOCK_REALTIME) - ns_ago - 50 * NS_PER_MS) / NS_PER_SECOND);
}

struct generators generators_new(void)
{
	return (struct generators){ POOL_OF(struct generator, pid), stamp_of(0) };
}

static void close_folder(const struct jit_file *file)
{
	if (file->path && file->folder >= 0)
		close(file->folder);
}

void generators_free(struct generators *generators)
{
	for (size_t i = 0; i < generators->processes.count; i++) {
		const struct generator *const process = generators->processes.items[i];

		close_folder(&process->map);
		close_folder(&process->dump);
	}
	pool_free(&generators->processes);
}

/* A folder that only the process sees stays within reach through a descriptor, when it has gone. */
static void place(struct jit_file *file, uint32_t pid, const char *path)
{
	const char *const name = text_base_name(path);
	char *const ours = cli_format("%.*s", (int)(name - path), path);
	char *const theirs = cli_format("/proc/%" PRIu32 "/root%s", pid, ours);

	file->folder =
		file_is_same(ours, theirs) ? -1 : open(theirs, O_PATH | O_DIRECTORY | O_CLOEXEC);
	file->path = arena_strdup(&cli_arena, file->folder < 0 ? path : name);
	if (file->folder < 0)
		file->folder = AT_FDCWD;
	free(theirs);
	free(ours);
}

/* That of a line in /proc/PID/status: the file system's user, or the innermost PID. */
static uint64_t last_number(const char *status, const char *label, uint64_t otherwise)
{
	const char *const line = status ? strstr(status, label) : NULL;
	const char *const tab = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;

	return tab ? strtoull(tab, NULL, 10) : otherwise;
}

static time_t start_of(const char *stat, time_t otherwise)
{
	enum { FIELDS_AFTER_NAME = 20 };
	const char *field = stat ? strrchr(stat, ')') : NULL;

	for (int i = 0; field && i < FIELDS_AFTER_NAME; i++)
		field = strchr(field + 1, ' ');
	if (!field)
		return otherwise;
	return stamp_of(clock_ns(CLOCK_BOOTTIME) -
			strtoull(field, NULL, 10) *
				(NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK)));
}

static struct generator *note_process(struct generators *generators, uint32_t pid)
{
	struct generator *const process =
		pool_intern(&generators->processes, &(uint64_t){ pid }, sizeof(uint64_t));

	if (process->map.path)
		return process;

	struct arena arena = { 0 };
	const char *const status = file_read_text(&arena, "/proc/%" PRIu32 "/status", pid);

	process->map.owner = (uid_t)last_number(status, "\nUid:", geteuid());
	process->map.started =
		start_of(file_read_text(&arena, "/proc/%" PRIu32 "/stat", pid), generators->began);
	process->dump = process->map;
	process->dump.is_dump = true;
	place(&process->map, pid,
	      arena_printf(&arena, "/tmp/perf-%" PRIu64 ".map",
			   last_number(status, "\nNSpid:", pid)));
	arena_release(&arena);
	return process;
}

void generators_note_mapping(struct generators *generators, uint32_t pid, const char *name)
{
	if (jit_is_dump(name)) {
		struct generator *const process = note_process(generators, pid);

		close_folder(&process->dump);
		place(&process->dump, pid, name);
	} else if (jit_may_generate_in(name)) {
		note_process(generators, pid);
	}
}

void generators_note_fork(struct generators *generators, uint32_t parent, uint32_t child)
{
	if (pool_find(&generators->processes, &(uint64_t){ parent }, sizeof(uint64_t)))
		note_process(generators, child);
}

static void put_symbol(void *user, const struct jit_symbol *symbol)
{
	const struct kept_names *const kept = user;
	const struct perfdata_jit_symbol entry = {
		symbol->start, symbol->size, symbol->time, kept->pid,
		(uint32_t)(strlen(symbol->name) + 1 + symbol->rules.length)
	};

	writer_put(kept->writer, &entry, sizeof(entry));
	writer_put(kept->writer, symbol->name, strlen(symbol->name) + 1);
	writer_put(kept->writer, symbol->rules.start, symbol->rules.length);
}

void generators_write(const struct generators *generators, struct writer *writer)
{
	for (size_t i = 0; i < generators->processes.count; i++) {
		const struct generator *const process = generators->processes.items[i];
		struct kept_names kept = { writer, (uint32_t)process->pid };
		const enum jit_outcome dump =
			process->dump.path ? jit_file_read(&process->dump, put_symbol, &kept)
					   : JIT_ABSENT;

		if (dump == JIT_READ)
			continue;
		/* So that a report does not read the same file, knowing less about it. */
		if (jit_file_read(&process->map, put_symbol, &kept) == JIT_REFUSED ||
		    dump == JIT_REFUSED)
			put_symbol(&kept, &(struct jit_symbol){ .name = "" });
	}
}
