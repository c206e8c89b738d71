/* SPDX-License-Identifier: MIT */
/* Work whose counts are known. Each does `n` turns, and returns why it could not, or NULL. */
#ifndef OPEV_TOOLS_VERIFY_WORK_H
#define OPEV_TOOLS_VERIFY_WORK_H

#include <stddef.h>

typedef const char *work_fn(size_t n);

enum { LOOP_INSTRUCTIONS = 4 };

/* LOOP_INSTRUCTIONS that do not wait for each other, of which one is a branch. */
work_fn work_loop;
/* A system call that does next to nothing. */
work_fn work_calls;
/* A sleep, which gives up the CPU. */
work_fn work_sleeps;
/* A new page, first written by the program. */
work_fn work_user_pages;
/* A new page, first written by the kernel. */
work_fn work_kernel_pages;
/* A branch that goes either way at random. */
work_fn work_random_branches;
/* A load whose address comes from the last, at random in more memory than most caches hold. */
work_fn work_chase;
/* Some of all of these. */
work_fn work_mixed;

#endif
