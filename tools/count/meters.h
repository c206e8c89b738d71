/* SPDX-License-Identifier: MIT */
/* Opens, starts and reads the meters of every source. */
#ifndef OPEV_TOOLS_COUNT_METERS_H
#define OPEV_TOOLS_COUNT_METERS_H

#include "tools/count/group.h"

/* Start with { 0 }. */
struct meters {
	struct group *groups;
	struct witness *witnesses;
	int *exec_watch; /* NULL unless an exec starts the count */
};

/* Opens everything, stopped. A source that does not open is left with a refusal. */
void meters_open(struct meters *meters, const struct sources *sources, const struct ids *threads);
/* Starts whatever an exec will not. */
void meters_enable(const struct meters *meters, const struct sources *sources);
/* `ns` is the time since they were started. */
void meters_read(const struct meters *meters, uint64_t ns);
/* Reads only what estimates need. */
void meters_read_sliced(const struct meters *meters);
/* For how long the first task and its children were counted, as last read; 0 if unknown. */
uint64_t meters_task_time(const struct meters *meters);
/* Lists the groups on standard error. */
void meters_describe(const struct meters *meters);
void meters_close(struct meters *meters);

#endif
