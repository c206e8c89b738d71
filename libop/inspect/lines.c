/* SPDX-License-Identifier: MIT */
#include "host/context.h"

int opev_read_lines(struct opev_ctx *ctx, const char *path, const char *const *keys,
		    opev_line_fn *visit, void *user)
{
	struct line_reader reader;
	const int result = line_reader_open(&reader, &ctx->arena, path, NOWHERE, &ctx->fault);

	for (char *text; result == 0 && (text = line_reader_next(&reader));) {
		const char *values[MAX_LINE_WORDS] = { 0 };
		struct opev_line found = { path, reader.place.line, .values = values };
		struct line line;
		size_t known = 0;

		if (line_split(text, reader.place, &line, &ctx->fault) < 0)
			found.error = ctx->fault.message;
		for (size_t i = 0; keys[i]; i++)
			known += (values[i] = line_value(&line, keys[i])) != NULL;
		found.has_other_key = known < line.count;
		found.description = *line.description ? line.description : NULL;
		visit(user, &found);
	}
	return result;
}
