/* SPDX-License-Identifier: MIT */
/*
 * The kernel takes every counter off a task that execs a program with other privileges, or one
 * that it may not read. The counters then read as if the program had done nothing.
 */
#ifndef OPEV_COUNT_EXEC_WATCH_H
#define OPEV_COUNT_EXEC_WATCH_H

#include "count/meter.h"

/* Watches a child that has yet to exec, for opev_meter_lost_child(). */
void exec_watch_open(struct opev_meter *meter);

#endif
