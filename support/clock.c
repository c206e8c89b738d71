/* SPDX-License-Identifier: MIT */
#include "support/clock.h"

#include "support/file.h"

#include <stdlib.h>
#include <string.h>

/* The file starts "monotonic SECONDS NANOSECONDS", and is about the namespace for children. */
uint64_t clock_offset_ns(void)
{
	struct arena arena = { 0 };
	char *rest = file_read_value(&arena, "/proc/self/timens_offsets");
	uint64_t offset = 0;

	if (rest) {
		offset = (uint64_t)strtoll(rest + strcspn(rest, " "), &rest, 10) * NS_PER_SECOND;
		offset += strtoull(rest, NULL, 10);
	}
	arena_release(&arena);
	return offset && file_is_same("/proc/self/ns/time", "/proc/self/ns/time_for_children")
		       ? offset
		       : 0;
}
