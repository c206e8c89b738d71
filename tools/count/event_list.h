/* SPDX-License-Identifier: MIT */
/* The events that the user asked for, and the pass of --no-multiplex that counts each. */
#ifndef OPEV_TOOLS_COUNT_EVENT_LIST_H
#define OPEV_TOOLS_COUNT_EVENT_LIST_H

#include "tools/count/options.h"
#include "tools/count/rows.h"

/* An event, or a group of them. */
struct list_entry {
	const struct opev_plan *item;
	size_t first, count; /* its events' places in the whole list */
	size_t pass;
};

/* Start with a context and the options. */
struct event_list {
	struct list_entry *items;
	size_t count;
	LIST_OF(struct opev_plan *) plans; /* one for each -e, which lends the items */
	size_t passes;			   /* 1 until it is packed */
	struct opev_ctx *ctx;
	const struct count_options *options;
};

/* Where these fail, they have printed the reason. Free the list either way. */
int event_list_resolve(struct event_list *list);
/* Gives each entry its pass, and says now what would be refused in any of them. */
int event_list_pack(struct event_list *list);
/* After opening: tells the user what was refused, and fails unless counting should go ahead. */
int event_list_review(const struct event_list *list, const struct opev_meter *meter);

/* Opens a pass as a run would, but with no command. NULL once the reason is printed. */
struct opev_meter *event_list_try(const struct event_list *list, size_t pass);
void event_list_add_to(const struct event_list *list, size_t pass, struct opev_meter *meter);
/* Adds a row for each of the meter's results, and for each entry that did not resolve. */
void event_list_collect(const struct event_list *list, size_t pass, const struct opev_meter *meter,
			struct rows *rows);
void event_list_free(struct event_list *list);

#endif
