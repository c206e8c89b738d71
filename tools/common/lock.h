/* SPDX-License-Identifier: MIT */
/*
 * A command keeps its output file locked while it writes, so that no other takes it over. A file
 * system without locks is no obstacle.
 */
#ifndef OPEV_TOOLS_COMMON_LOCK_H
#define OPEV_TOOLS_COMMON_LOCK_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/file.h>
#include <unistd.h>

/* Until the descriptor is closed. Returns 0, or -EBUSY if another holds it. */
static inline int lock_take(int fd)
{
	return flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK ? -EBUSY : 0;
}

/* The arguments are as for openat(). The caller's own lock counts too. */
static inline bool lock_is_held(int folder, const char *name)
{
	const int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	const bool is_held = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;

	if (fd >= 0)
		close(fd);
	return is_held;
}

#endif
