/* SPDX-License-Identifier: MIT */
/* The specs that the user asked for, and what to tell them of those that cannot be counted. */
#ifndef OPEV_TOOLS_COUNT_REQUEST_H
#define OPEV_TOOLS_COUNT_REQUEST_H

#include "tools/count/options.h"

struct request {
	const char *spec;
	struct opev_plan *plan; /* NULL if it did not resolve */
	const char *reason;	/* why not, with the remedy */
	size_t event_count;
	size_t pass; /* the run of --no-multiplex that counts it, from 0 */
};

struct requests {
	struct request *items;
	size_t count;
	size_t pass; /* the one being counted; the other requests are passed over */
	bool are_defaults;
};

/* Resolves the specs. False once the reasons are printed. */
bool requests_make(struct requests *requests, struct opev_ctx *ctx, const struct options *options);
void requests_add_to(const struct requests *requests, struct opev_meter *meter);

/* After opening: tells the user what was refused, and returns whether counting should go ahead. */
bool requests_review(const struct requests *requests, const struct opev_meter *meter,
		     const struct options *options);

/* Whether it is a default event that this machine lacks. */
bool requests_omit(const struct requests *requests, const struct opev_result *result);

void requests_free(struct requests *requests);

/* "cause; hint", in the arena. The hint may be NULL. */
const char *join_reason(struct arena *arena, const char *cause, const char *hint);

#endif
