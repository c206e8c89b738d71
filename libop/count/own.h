/* SPDX-License-Identifier: MIT */
/*
 * Counters inside a program that knows nothing of them. It may close their descriptors and use the
 * numbers again; and a thread can read its own hardware counters without the kernel.
 * None of these calls malloc() or is a cancellation point.
 */
#ifndef OPEV_COUNT_OWN_H
#define OPEV_COUNT_OWN_H

#include <opev.h>

/* What a read gives, in 64-bit words. Without PERF_FORMAT_GROUP the count comes first. */
enum { WORD_ENABLED = 1, WORD_RUNNING, WORD_COUNTS };

/* The kernel's number for the counter, which it never uses again; or 0 if `fd` is no counter. */
uint64_t fd_identity(int fd);

/*
 * Moves a descriptor up, so that the program's files get the numbers that they would have had.
 * `command` is F_DUPFD or F_DUPFD_CLOEXEC. With no room there, it stays.
 */
int fd_move_aside(int fd, int command);

/* The pages on which the kernel tells how to read a group's members. A forked child has none. */
struct counter_pages;

/* Call it for each member in turn, on the thread that they count. Any failure leaves NULL. */
void pages_add(struct counter_pages **pages, size_t member, int fd);
/* They keep a counter alive after its descriptor is closed, when nothing can stop it. */
void pages_drop(struct counter_pages *pages);
void pages_free(struct counter_pages **pages);

/* Fills `words` as read() would. If it cannot, call read(), and then pages_note_times(). */
bool pages_read(struct counter_pages *pages, uint64_t *words);
void pages_note_times(struct counter_pages *pages, const uint64_t *words);

#endif
