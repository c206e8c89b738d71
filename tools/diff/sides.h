/* SPDX-License-Identifier: MIT */
/* Two profiles, and the names by which the code in one is found in the other. */
#ifndef OPEV_TOOLS_DIFF_SIDES_H
#define OPEV_TOOLS_DIFF_SIDES_H

#include "tools/diff/diff.h"
#include "tools/view/selection.h"

struct side {
	const char *path;
	struct view_options options; /* shares its lists with those of the command line */
	struct profile profile;
};

struct sides {
	struct side items[SIDES];
	struct pool *strings;
	const char *programs[SIDES]; /* names of one program, if it was renamed */
};

/* Free them after a failure too. They must stay in place. */
int sides_load(struct sides *sides, const char *const paths[SIDES],
	       const struct view_options *options, struct pool *strings);
void sides_free(struct sides *sides);

/* The name that the image has in both profiles, kept in `strings`. */
const char *sides_image_name(const struct sides *sides, const char *path);

#endif
