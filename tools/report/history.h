/* SPDX-License-Identifier: MIT */
/*
 * What each process had mapped, and was called, at every moment of a recording. Records from
 * different CPUs are written out of order; with this, only the few that are not samples are sorted.
 */
#ifndef OPEV_TOOLS_REPORT_HISTORY_H
#define OPEV_TOOLS_REPORT_HISTORY_H

#include "tools/perfdata/records.h"
#include "tools/report/address_map.h"
#include "tools/report/profile.h"

struct change;

/* What a process runs between one exec and the next. */
struct program {
	const char *path; /* NULL if it maps none, as kernel threads do */
	uint64_t serial;
};

/* Of a thread; `map` and `program` are kept only for the first thread of a process. */
struct task_state {
	uint64_t since;
	const char *name;
	struct program *program;
	address_map map;
};

struct task_history {
	struct change *changes;
	size_t change_count;
	struct pool tasks, programs, paths;
	struct address_maps maps;
	bool has_kernel_map;
	/* Tasks outside the recorder's PID namespace, which all have the idle task's number, 0. */
	bool has_outsiders;
};

/* The process whose map is the kernel's. */
#define KERNEL_PID NO_ID

struct task_history history_new(void);
/* Keeps a record if it is about tasks or mappings. False if it is damaged. */
bool history_note(struct task_history *history, const struct perf_file *file,
		  const struct record *record);
/* To be called once, after the last record. */
void history_finish(struct task_history *history, const struct perf_file *file,
		    struct profile *profile);
void history_free(struct task_history *history);

/* Never NULL. In a file without times, `time` is a record's serial number. */
const struct task_state *history_state(const struct task_history *history, uint32_t tid,
				       uint64_t time);
/* The path of the jitdump that a process mapped, or NULL. */
const char *history_jitdump(const struct task_history *history, uint32_t pid);

#endif
