/* SPDX-License-Identifier: MIT */
/* Counts, stored or just run: their values, and the pairs of those. */
#ifndef OPEV_TOOLS_DIFF_COUNTS_H
#define OPEV_TOOLS_DIFF_COUNTS_H

#include "tools/diff/diff.h"

/* A value that opev count --json wrote. Its texts are in the file's `strings`. */
struct counted {
	struct subject subject; /* with no repeat */
	const char *unit, *reason, *scope, *only_cpus;
	const struct opev_doubt *doubts;
	enum opev_status status;
	int exit_status;
	double value, runs, stddev, error; /* NAN if not given */
	bool should_rise;
	bool is_beside; /* it is elapsed or max_rss, which stand beside the events */
};

/* Start with `strings`. */
struct count_file {
	struct pool *strings;
	struct counted *items;
	size_t count;
	bool has_command, has_default_events;
};

/* `text` ends in a NUL. Free the file after a failure too. */
int count_file_parse(struct count_file *file, const char *name, struct span text);
int count_file_read(struct count_file *file, const char *path);
void count_file_free(struct count_file *file);

/* The values of two sides, over one round of stored counts or many of runs. */
struct pairing {
	struct pool *strings, pairs;
	const char *names[SIDES];
	uint64_t rounds;
	bool has_command, has_default_events;
};

struct pairing pairing_new(struct pool *strings, const char *old_name, const char *new_name);
void pairing_add(struct pairing *pairing, const struct count_file files[SIDES]);
/* Puts the rows in the place of those in `changes`. With an `obstacle`, none is judged. */
int pairing_judge(const struct pairing *pairing, const struct words *selected, double risk,
		  const char *obstacle, struct changes *changes);
void pairing_free(struct pairing *pairing);

#endif
