/* SPDX-License-Identifier: MIT */
/* The values that the user asked for, and the sources that each draws on. */
#ifndef OPEV_TOOLS_COUNT_REQUEST_H
#define OPEV_TOOLS_COUNT_REQUEST_H

#include "tools/count/options.h"
#include "tools/count/source.h"

struct request {
	char *name;
	const struct opev_event *event; /* NULL if the spec did not resolve */
	struct opev_plan *plan;		/* its group's first request owns it */
	struct source **sources;	/* for each of the event's terms */
	size_t term_count;
	struct refusal refusal; /* one that is not a source's */
	char *reason;		/* why it is not being counted, with the remedy */
	bool omitted;		/* a default event that this machine lacks */
};

struct requests {
	struct request *items;
	size_t count;
	bool are_defaults;
};

/* Resolves the specs and makes their sources. False once the reasons are printed. */
bool requests_make(struct requests *requests, struct opev_ctx *ctx, const struct options *options,
		   struct sources *sources);

/*
 * After opening: gives each request its reason or its user-only label, and tells the user.
 * Returns whether counting should go ahead.
 */
bool requests_review(struct requests *requests, const struct options *options);

void requests_free(struct requests *requests);

bool term_is_share(const struct opev_term *term);

#endif
