/* SPDX-License-Identifier: MIT */
/*
 * Text in columns, by the room that it takes on a terminal. Put every line twice: first with no
 * `out`, which measures the columns, and then to print. Users' text is made printable, and no line
 * ends in padding.
 */
#ifndef OPEV_TOOLS_COMMON_COLUMNS_H
#define OPEV_TOOLS_COMMON_COLUMNS_H

#include "support/macros.h"

#include <stdio.h>

/* Start with { .gap = N }. */
struct columns {
	FILE *out;
	size_t gap;	    /* blanks between two columns */
	size_t cell;	    /* the next in this line */
	size_t owed_blanks; /* held back until some text follows */
	struct {
		size_t *items, count;
	} widths;
};

/* Each of these fills the next cell. */
void columns_put(struct columns *columns, const char *text);
void columns_put_indented(struct columns *columns, size_t indent, const char *text);
void columns_put_right(struct columns *columns, const char *text);
/* A heading over `span` cells that have been measured. It widens the last if it must. */
void columns_put_over(struct columns *columns, size_t span, const char *text);

/* Text that belongs to no column, as cli_print() writes it. */
void columns_print(struct columns *columns, const char *format, ...) PRINTF_LIKE(2);
void columns_end_line(struct columns *columns);
void columns_free(struct columns *columns);

#endif
