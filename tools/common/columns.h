/* SPDX-License-Identifier: MIT */
/*
 * Text in columns, by the room that it takes on a terminal. Put every line twice: first with no
 * `out`, which measures the columns, and then to print. Users' text is made printable, and no line
 * ends in padding.
 */
#ifndef OPEV_TOOLS_COMMON_COLUMNS_H
#define OPEV_TOOLS_COMMON_COLUMNS_H

#include "support/macros.h"

#include <stdbool.h>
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

/* Fills the next cell. A heading may span several, once measured; it widens the last if it must. */
void columns_put_cell(struct columns *columns, size_t span, size_t indent, bool to_right,
		      const char *text);
#define columns_put(columns, text) columns_put_cell((columns), 1, 0, false, (text))
#define columns_put_indented(columns, indent, text)                                                \
	columns_put_cell((columns), 1, (indent), false, (text))
#define columns_put_over(columns, span, text) columns_put_cell((columns), (span), 0, false, (text))

/* Text that belongs to no column, as cli_print() writes it. */
void columns_print(struct columns *columns, const char *format, ...) PRINTF_LIKE(2);
void columns_end_line(struct columns *columns);
void columns_free(struct columns *columns);

#endif
