/* SPDX-License-Identifier: MIT */
/* What encode, decode and explain share: reading specs, and showing counters and errors. */
#ifndef OPEV_TOOLS_SPECS_H
#define OPEV_TOOLS_SPECS_H

#include "tools/common/json.h"

#include <opev-spec.h>

/* Returns whether the spec was good. */
typedef bool spec_fn(struct opev_ctx *ctx, const char *spec, void *user);

/* Calls `handle` for each spec of a comma list, as typed. Returns whether all were good. */
bool for_each_spec(struct opev_ctx *ctx, const char *list, spec_fn *handle, void *user);

/*
 * Opens a context and calls `handle` for each comma list, where "-" stands for the lines of
 * standard input. Returns the exit status.
 */
int for_each_list(const char *const *operands, spec_fn *handle, void *user);

/* A plan in which each spec that does not resolve is an item with an error. */
struct opev_plan *resolve_list(struct opev_ctx *ctx, const char *list, unsigned flags);

/* Reports the error, and with `as_json` prints a line for it too. Returns false. */
bool refuse_spec(const struct opev_diag *error, bool as_json, const char *key, const char *spec);

void put_diag_json(struct json *json, const char *message_key, const struct opev_diag *diag);

struct counter_view {
	const struct opev_event *event;
	const struct opev_term *term;
	const struct opev_counter *counter;
	struct perf_event_attr attr;
};

/* Walks a plan's counters. Start with { .plan = plan }. */
struct counter_walk {
	const struct opev_plan *plan;
	size_t event, term, counter;
};

bool next_counter(struct counter_walk *walk, struct counter_view *view);

/* The members of a counter's JSON object, and its line of text without the newline. */
void put_counter_json(struct json *json, const struct counter_view *view);
void print_counter(const struct counter_view *view);

#endif
