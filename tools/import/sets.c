/* SPDX-License-Identifier: MIT */
#include "tools/import/sets.h"

#include <stdlib.h>

#include "support/text.h"
#include "tools/import/row.h"

/* One set serves every kind of core: each member is counted on those that define it. */
static void add_member(json_t *sets, struct span group, const struct definition *metric)
{
	char *const name = cli_format("%.*s", SPAN_ARGS(group));

	for (char *blank = name; (blank = strpbrk(blank, BLANKS));)
		*blank = '_';

	char *const key = definition_key(name, "");

	if (!json_object_get(sets, key))
		json_object_set_new(sets, key,
				    cli_must(json_pack("{ss s{}}", "name", name, "members")));
	json_object_set_new(json_object_get(json_object_get(sets, key), "members"), metric->name,
			    json_true());
	free(key);
	free(name);
}

void sets_add_member(json_t *sets, const struct definition *metric)
{
	struct span groups = span_of(row_text(metric->row, "MetricGroup")), group;

	while (span_next(&groups, ';', &group))
		if (span_trim(group).length)
			add_member(sets, span_trim(group), metric);
}

static void define_set(struct definitions *all, const char *name, json_t *members)
{
	char *words = NULL;
	size_t length;
	FILE *const stream = cli_must(open_memstream(&words, &length));
	const char *separator = "events:\"";

	for (void *at = json_object_iter(members); at; at = json_object_iter_next(members, at)) {
		fprintf(stream, "%s%s", separator, json_object_iter_key(at));
		separator = ",";
	}
	fputc('"', stream);
	cli_must(fclose(stream) == 0 ? words : NULL);
	definitions_add_set(all, name, words);
	free(words);
}

void sets_define(json_t *sets, struct definitions *all)
{
	const char *key;
	json_t *set;

	json_object_foreach(sets, key, set)
		define_set(all, row_text(set, "name"), json_object_get(set, "members"));
}
