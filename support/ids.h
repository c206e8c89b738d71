/* SPDX-License-Identifier: MIT */
/* Sets of CPU, process or thread numbers. Only the arena's has_failed tells that one is short. */
#ifndef OPEV_SUPPORT_IDS_H
#define OPEV_SUPPORT_IDS_H

#include "support/arena.h"

#include <stdbool.h>
#include <sys/types.h>

/* Ascending, each number once. Start with { 0 }. */
struct ids {
	int *items;
	size_t count;
};

void ids_add(struct arena *arena, struct ids *ids, int id);
void ids_add_all(struct arena *arena, struct ids *ids, const struct ids *more);
/* The position of `id`, or -1. */
ssize_t ids_find(const struct ids *ids, int id);
bool ids_has(const struct ids *ids, int id);
bool ids_has_all(const struct ids *ids, const struct ids *wanted);
bool ids_equal(const struct ids *left, const struct ids *right);

/* Adds numbers parted by commas or blanks. False if `text` has none, or anything else. */
bool ids_parse(struct arena *arena, struct ids *ids, const char *text);
/* The same for CPUs, which may come in ranges: "0-3,8". */
bool ids_parse_cpus(struct arena *arena, struct ids *ids, const char *text);

/* The set as in "0-3,8". */
char *ids_format(struct arena *arena, const struct ids *ids);

#endif
