/* SPDX-License-Identifier: MIT */
/* What a perf_event_attr says of its event. */
#ifndef OPEV_SUPPORT_ATTR_H
#define OPEV_SUPPORT_ATTR_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Whether this is cpu-clock or task-clock, whose counts ignore the exclude bits. */
static inline bool attr_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* In a profile, a state's event has no period: each sample is an episode, with its nanoseconds. */
static inline bool attr_is_timed(const struct perf_event_attr *attr)
{
	return !attr->sample_period && (attr->sample_type & PERF_SAMPLE_PERIOD) &&
	       !(attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY);
}

static inline bool attr_is_wait(const struct perf_event_attr *attr)
{
	return attr_is_timed(attr) && attr->type == PERF_TYPE_SOFTWARE &&
	       attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

/* Whether the kernel chooses its code. */
static inline bool attr_is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

/* Whether a mapping shows a 32-bit program on a 64-bit machine. */
static inline bool mapping_is_compat(uint64_t start, const char *name)
{
	return sizeof(long) > sizeof(uint32_t) && start <= UINT32_MAX &&
	       strcmp(name, "[vdso]") == 0;
}

#endif
