/* SPDX-License-Identifier: MIT */
/* Turns the addresses of a sample, and its copy of the stack, into the frames of a stack. */
#ifndef OPEV_TOOLS_REPORT_FRAMES_H
#define OPEV_TOOLS_REPORT_FRAMES_H

#include "tools/report/history.h"
#include "tools/report/locate.h"

struct frame_maker;

/* The history must be finished. */
struct frame_maker *frames_new(struct profile *profile, const struct perf_file *file,
			       const struct task_history *history,
			       const struct search_options *search);
/* Warns of generated code whose name is in doubt. */
void frames_free(struct frame_maker *maker);

/* The stack is valid until the next call, and has no origin yet. `mode` is the record's. */
struct stack *frames_of_sample(struct frame_maker *maker, const struct sample *sample,
			       unsigned mode, const struct task_state *process, bool wants_callers);

#endif
