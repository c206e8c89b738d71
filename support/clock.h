/* SPDX-License-Identifier: MIT */
/* The clock of deadlines and of elapsed times. */
#ifndef OPEV_SUPPORT_CLOCK_H
#define OPEV_SUPPORT_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* Take it from monotonic_ns() for the time in the kernel's records, which know no time namespace.
 */
uint64_t clock_offset_ns(void);

#endif
