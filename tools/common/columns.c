/* SPDX-License-Identifier: MIT */
#include "tools/common/columns.h"

#include "tools/common/cli.h"
#include "tools/common/strings.h"

#include <stdlib.h>
#include <sys/param.h>

static void pay_blanks(struct columns *columns)
{
	for (; columns->out && columns->owed_blanks; columns->owed_blanks--)
		fputc_unlocked(' ', columns->out);
}

void columns_put_cell(struct columns *columns, size_t span, size_t indent, bool to_right,
		      const char *text)
{
	const size_t needed = indent + utf8_width(text) + columns->gap;
	size_t room = 0;

	while (columns->widths.count < columns->cell + span)
		LIST_ADD(NULL, &columns->widths, 0);
	for (; span; span--)
		room += columns->widths.items[columns->cell++] + columns->gap;
	if (room < needed)
		columns->widths.items[columns->cell - 1] += needed - room;

	const size_t spare = MAX(room, needed) - needed;

	columns->owed_blanks += indent + (to_right ? spare : 0);
	if (columns->out && *text) {
		pay_blanks(columns);
		utf8_write_printable(columns->out, text, "");
	}
	columns->owed_blanks += columns->gap + (to_right ? 0 : spare);
}

void columns_print(struct columns *columns, const char *format, ...)
{
	va_list args;

	if (!columns->out)
		return;
	pay_blanks(columns);
	va_start(args, format);
	cli_vprint(columns->out, "\t\n", format, args);
	va_end(args);
}

void columns_end_line(struct columns *columns)
{
	if (columns->out)
		fputc_unlocked('\n', columns->out);
	columns->cell = columns->owed_blanks = 0;
}

void columns_free(struct columns *columns)
{
	free(columns->widths.items);
}
