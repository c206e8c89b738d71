/* SPDX-License-Identifier: MIT */
#include "tools/common/doubts.h"

#include "support/table.h"
#include "tools/common/cli.h"

#include <stdlib.h>

void json_put_doubts(struct json *json, const struct opev_doubt *list)
{
	if (!list)
		return;
	json_open_array(json, "doubts");
	FOR_EACH_DOUBT(doubt, list) {
		json_open_object(json, NULL);
		json_put_string(json, "kind", doubt->kind);
		json_put_string(json, "text", doubt->text);
		if (doubt->is_partial)
			json_put_bool(json, "partial", true);
		json_close_object(json);
	}
	json_close_array(json);
}

const char *doubts_kinds(struct arena *arena, const struct opev_doubt *list)
{
	const char *kinds = "";

	FOR_EACH_DOUBT(doubt, list)
		if (doubts_find(list, doubt->kind) == doubt)
			kinds = arena_printf(arena, "%s%s%s", kinds, *kinds ? " " : "",
					     doubt->kind);
	return kinds;
}

/* A watch would otherwise say the same of each interval, and remember each saying. */
bool is_news(const char *text)
{
	static struct pool told;
	const size_t known = told.count;
	char *const key = cli_format("%s", text), *end = key;

	for (const char *next = text; *next; next++) {
		if (next > text && next[-1] == ' ' && strchr(DIGITS, *next))
			next += strspn(next, DIGITS ".") - 1;
		else
			*end++ = *next;
	}
	*end = '\0';
	pool_string(&told, key);
	free(key);
	return told.count > known;
}

void doubts_warn(const struct opev_doubt *list)
{
	FOR_EACH_DOUBT(doubt, list) {
		if (!is_news(doubt->text))
			continue;
		cli_warning("%s", doubt->text);
		if (doubt->hint)
			cli_hint("%s", doubt->hint);
	}
}
