/* SPDX-License-Identifier: MIT */
/* What a perf_event_attr says of its event. */
#ifndef OPEV_SUPPORT_ATTR_H
#define OPEV_SUPPORT_ATTR_H

#include <linux/perf_event.h>
#include <stdbool.h>

/* Whether this is cpu-clock or task-clock, whose counts ignore the exclude bits. */
static inline bool attr_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* Whether the kernel chooses its code. */
static inline bool attr_is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

#endif
