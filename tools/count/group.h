/* SPDX-License-Identifier: MIT */
/* Meters that the kernel schedules, and opev reads, as one. */
#ifndef OPEV_TOOLS_COUNT_GROUP_H
#define OPEV_TOOLS_COUNT_GROUP_H

#include "tools/count/witness.h"

struct group {
	struct group *next;
	struct meter **members; /* the leader first */
	size_t count;
	struct ids places;
	int *fds; /* for each member, one for each place; negative where a thread had ended */
	struct witness *witness;
};

/*
 * Groups the meters of the sources that are not refused. What was typed in braces stays together
 * as far as the kernel allows: one group for each PMU. Operands of a formula do if they fit.
 */
struct group *groups_arrange(const struct sources *sources);

/* Takes a member out of a closed group and, if `keep`, gives it a group of its own behind it. */
void group_remove(struct group *group, size_t member, bool keep);

/* Reads the group into each member's history. */
void group_read(const struct group *group);

/* After a read of a group that has been on CPUs for at least `ns`: faults those it has left. */
void group_check_cpus(const struct group *group, uint64_t ns);
/* Says, until the next read, why no member has a value at the place with that index. */
void group_fault(const struct group *group, size_t place, const char *fault);

void group_close(struct group *group);
void groups_free(struct group *list);

#endif
