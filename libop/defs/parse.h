/* SPDX-License-Identifier: MIT */
/* Turns lines into definitions. Each call returns a negative errno with the fault set. */
#ifndef OPEV_DEFS_PARSE_H
#define OPEV_DEFS_PARSE_H

#include "defs/defs.h"
#include "defs/line.h"

struct parser {
	struct arena *arena;
	struct defs *defs;
	struct fault *fault;
	unsigned layer;	   /* the one being read */
	struct defs above; /* as it was before this layer */
};

/* Lists that are searched from end to end have a limit, which each layer has to itself. */
#define ADD_LINE(parser, line, list, value)                                                        \
	((parser)->defs->list.count - (parser)->above.list.count == MAX_PMU_LINES                  \
		 ? FAIL((parser)->fault, E2BIG, (line)->place,                                     \
			"there may be at most %d lines of this kind", MAX_PMU_LINES)               \
	 : LIST_ADD((parser)->arena, &(parser)->defs->list, (value)) < 0                           \
		 ? FAIL_NO_MEMORY((parser)->fault)                                                 \
		 : 0)

/* A name: or suffix: line. `def` is filled in as far as the line allows. */
int parse_def(const struct parser *parser, const struct line *line, struct def *def);
/* Offers every key that such a line may have, fields aside. */
void suggest_def_keys(struct suggestion *suggestion);
int parse_modes(const struct word *word, unsigned *modes, struct fault *fault);
/* A list such as "cmask=1,edge", cut up in a copy. */
int parse_settings(const struct parser *parser, const struct word *word, unsigned base,
		   struct settings *settings);

/* A line that describes a PMU. -ENOENT, with no fault set, if it is of no such kind. */
int parse_pmu_line(const struct parser *parser, const struct line *line);

/* OProfile's mask tables: a header line, then a line for each mask. */
int parse_mask_header(const struct parser *parser, const struct line *line,
		      struct mask_table *table);
int parse_mask(const struct parser *parser, char *text, struct place place,
	       struct mask_table *table);

#endif
