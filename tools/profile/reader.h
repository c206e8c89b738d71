/* SPDX-License-Identifier: MIT */
/* The steps by which one perf.data file is added to a profile. Only this folder uses them. */
#ifndef OPEV_TOOLS_PROFILE_READER_H
#define OPEV_TOOLS_PROFILE_READER_H

#include "tools/profile/history.h"

struct reader {
	struct profile *profile;
	const struct search_options *search;
	struct perf_file file;
	struct task_history history;
};

/* `fd` must be seekable. */
int collect_file(struct profile *profile, int fd, const char *name,
		 const struct read_options *options, const struct search_options *search);

/* Notes a record if it is about samples that are not in the file. False if it is damaged. */
bool losses_note(struct perf_file *file, const struct record *record);
/* Gives each of the file's counters its event in the profile, or prints why not. */
int events_assign(struct profile *profile, struct perf_file *file);
/* The next two are for after that. This one warns of the losses too. */
void losses_account(const struct perf_file *file, struct profile *profile);
/* Damage makes the file partial. */
void formulas_read(struct profile *profile, struct perf_file *file);

/* The history must be finished. */
struct frame_maker *frames_new(const struct reader *reader);
void frames_free(struct frame_maker *maker);
/* The stack is valid until the next call, and has no labels yet. `mode` is the record's. */
struct stack *frames_of_sample(struct frame_maker *maker, const struct perf_sample *sample,
			       unsigned mode, const struct task_state *process, bool wants_callers);

/* Nothing is read until a sample needs it. */
struct jit_names *jit_names_new(const struct reader *reader);
/* Warns of addresses that had several names. */
void jit_names_free(struct jit_names *names);
/* An image for the one function at that address of `region` when the sample was taken, or NULL. */
struct image *jit_names_find(struct jit_names *names, const struct perf_sample *sample,
			     const struct image *region, uint64_t address);

#endif
