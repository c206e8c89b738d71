/* SPDX-License-Identifier: MIT */
/*
 * Finds the execs, after the child's first, at which the kernel took the counters off. It reports
 * such a task's exit at once, before the new program is mapped, which no other exec does.
 */
#ifndef OPEV_COUNT_EXEC_TRAIL_H
#define OPEV_COUNT_EXEC_TRAIL_H

#include "count/meter.h"

/* Leaves meter->trail NULL where there can be none. The others then find nothing. */
void exec_trail_open(struct opev_meter *meter);
void exec_trail_close(struct opev_meter *meter);

/* Takes in the kernel's records. If too many come between two calls, those are passed over. */
void exec_trail_follow(const struct opev_meter *meter);

/* The name of a program that lost its counters, or NULL; and whether the child itself ran one. */
const char *exec_trail_lost_program(const struct opev_meter *meter);
bool exec_trail_lost_child(const struct opev_meter *meter);

#endif
