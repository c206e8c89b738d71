/* SPDX-License-Identifier: MIT */
/*
 * Probes in tracefs, which outlive whoever made them. Each owner has a group of its own, named for
 * the byte of dynamic_events that it keeps locked. A group whose byte is free has lost its owner,
 * in whatever namespace that was.
 */
#ifndef OPEV_COUNT_TRACEFS_H
#define OPEV_COUNT_TRACEFS_H

#include "host/probe.h"

#include <sys/stat.h>

struct tracefs_group {
	const char *events; /* the folder; NULL unless the group is open */
	int fd;
	struct stat file; /* the program may have closed it, and used its number again */
	uint64_t byte;
	unsigned count; /* of its events, which are numbered */
};

/* Removes the groups that have no owner, too. Returns 0 or a negative errno. */
int tracefs_group_open(struct tracefs_group *group, struct arena *arena);
/* Its counters must be closed first. What is still in use is left to a later opev. */
void tracefs_group_close(struct tracefs_group *group);

/* Makes one tracepoint of all the sites, and gives its id. Returns 0 or a negative errno. */
int tracefs_group_add(struct tracefs_group *group, const struct probe_search *found, uint64_t *id);

#endif
