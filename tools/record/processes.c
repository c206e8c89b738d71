/* SPDX-License-Identifier: MIT */
/* What processes did before recording began, as far as /proc tells. */
#include "support/file.h"
#include "support/tasks.h"
#include "tools/record/recording.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum visibility { MAPS_ABSENT, MAPS_HIDDEN, MAPS_READ };

/* Reads a number and steps over the character after it. */
static uint64_t take_number(char **text, int base)
{
	const uint64_t number = strtoull(*text, text, base);

	*text += **text != '\0';
	return number;
}

/* The kernel escapes a newline in a name, and nothing else. */
static void restore_newlines(char *name)
{
	static const char escape[] = "\\012";

	while ((name = strstr(name, escape))) {
		const char *const rest = name + strlen(escape);

		*name++ = '\n';
		memmove(name, rest, strlen(rest) + 1);
	}
}

/* Parses "START-END rwxp OFFSET MAJOR:MINOR INODE NAME". Returns the name if it is wanted. */
static const char *parse_mapping(char *line, bool wants_data, struct perfdata_mmap2 *mapping)
{
	mapping->start = take_number(&line, 16);
	mapping->length = take_number(&line, 16) - mapping->start;

	const char *const access = strsep(&line, " ");

	if (!line || strlen(access) != strlen("rwxp"))
		return NULL;
	mapping->protection = (strchr(access, 'x') ? PROT_EXEC : 0) |
			      (strchr(access, 'r') ? PROT_READ : 0) |
			      (strchr(access, 'w') ? PROT_WRITE : 0);
	mapping->flags = strchr(access, 's') ? MAP_SHARED : MAP_PRIVATE;
	mapping->offset = take_number(&line, 16);
	mapping->inode.major = (uint32_t)take_number(&line, 16);
	mapping->inode.minor = (uint32_t)take_number(&line, 16);
	mapping->inode.number = take_number(&line, 10);
	if (!(mapping->protection & PROT_EXEC)) {
		if (!wants_data || !mapping->inode.number)
			return NULL;
		mapping->header.misc |= PERF_RECORD_MISC_MMAP_DATA;
	}
	line += strspn(line, " ");
	line[strcspn(line, "\n")] = '\0';
	restore_newlines(line);
	if (strlen(line) >= PATH_MAX)
		return "//toolong";
	/* These are the names in the kernel's own records. */
	return *line && strncmp(line, "[anon:", strlen("[anon:")) != 0 ? line : "//anon";
}

/* Adds either the mappings of `program`, or all the others. Returns whether any line was read. */
static bool add_mappings(struct recording *recording, FILE *maps, int process, const char *program,
			 bool of_program)
{
	char *line = NULL;
	size_t capacity = 0;
	bool any = false;

	rewind(maps);
	for (; getline(&line, &capacity, maps) > 0; any = true) {
		struct perfdata_mmap2 mapping = { .header.misc = PERF_RECORD_MISC_USER,
						  .pid = (uint32_t)process,
						  .tid = (uint32_t)process };
		const char *const name =
			parse_mapping(line, recording->streams->tasks->attr->mmap_data, &mapping);

		if (!name || (strcmp(name, program) == 0) != of_program)
			continue;
		mapped_files_identify(&recording->file.mapped, &mapping, name);
		recording_add_mapping(recording, mapping, name);
	}
	free(line);
	return any;
}

static enum visibility describe_memory(struct recording *recording, struct arena *arena,
				       int process, int thread)
{
	const char *const program_path =
		arena_printf(arena, "/proc/%d/task/%d/exe", process, thread);
	FILE *const maps =
		fopen(arena_printf(arena, "/proc/%d/task/%d/maps", process, thread), "re");
	enum visibility result =
		maps || errno == ENOENT || errno == ESRCH ? MAPS_ABSENT : MAPS_HIDDEN;
	char program[PATH_MAX] = "";

	if (maps) {
		/* Readers take the first mapping for the program, as it is after an exec. */
		if (readlink(program_path, program, sizeof(program) - 1) > 0)
			add_mappings(recording, maps, process, program, true);
		if (add_mappings(recording, maps, process, program, false))
			result = MAPS_READ;
		fclose(maps);
	}
	return result;
}

/* A thread's id serves in /proc as well as its process's, but samples have the latter. */
static int process_of(int task)
{
	const char *const status = file_read_text(&cli_arena, "/proc/%d/status", task);
	const char *const line = status ? strstr(status, "\nTgid:") : NULL;

	return line ? (int)strtol(line + strlen("\nTgid:"), NULL, 10) : task;
}

static enum visibility describe_process(struct recording *recording, int process)
{
	struct arena arena = { 0 };
	struct ids threads = { 0 };
	enum visibility visibility = MAPS_ABSENT;

	tasks_list_threads(&arena, process, &threads);
	for (size_t i = 0; i < threads.count; i++) {
		char *const name =
			file_read_text(&arena, "/proc/%d/task/%d/comm", process, threads.items[i]);

		if (name && *name) {
			name[strlen(name) - 1] = '\0';
			recording_add_thread(recording, process, threads.items[i], name);
		}
	}
	/* A first thread that has ended shows no memory. */
	for (size_t i = 0; visibility == MAPS_ABSENT && i < threads.count; i++)
		visibility = describe_memory(recording, &arena, process, threads.items[i]);
	arena_release(&arena);
	return visibility;
}

static struct ids list_processes(const struct target *target)
{
	const char **names = target_is_on_cpus(target) ? folder_list(&cli_arena, "/proc") : NULL;
	struct ids named = { 0 }, processes = { 0 };

	for (; names && *names; names++)
		ids_parse(&cli_arena, &processes, *names);
	if (target_is_on_cpus(target))
		return processes;
	ids_add_all(&cli_arena, &named, &target->ids);
	if (target->is_tree)
		tasks_add_descendants(&cli_arena, &named);
	for (size_t i = 0; i < named.count; i++)
		ids_add(&cli_arena, &processes, process_of(named.items[i]));
	return processes;
}

void processes_describe(struct recording *recording)
{
	const struct ids processes = list_processes(&recording->options->target);
	size_t hidden = 0;

	for (size_t i = 0; i < processes.count; i++)
		hidden += describe_process(recording, processes.items[i]) == MAPS_HIDDEN;
	if (!hidden)
		return;
	cli_warning("the mappings of %zu process%s cannot be read, so samples there will have no "
		    "symbols",
		    hidden, hidden == 1 ? "" : "es");
	cli_hint("record as root, or with CAP_SYS_PTRACE");
}
