/* SPDX-License-Identifier: MIT */
#include "defs/defs.h"

#include <fnmatch.h>
#include <stdio.h>

const struct def *defs_find_in(const struct table *table, struct span name, unsigned layer)
{
	const struct def *first = NULL;

	for (const struct def *def = table_find(table, name); def;
	     def = (const struct def *)def->item.next_alike) {
		if (def->layer < layer)
			continue;
		if (first && def->layer != first->layer)
			break;
		if (span_equals(name, def->item.name))
			return def;
		first = first ? first : def;
	}
	return first;
}

const struct def *defs_find(const struct defs *defs, struct span name, unsigned layer)
{
	return defs_find_in(&defs->events, name, layer);
}

const struct def *defs_find_set(const struct defs *defs, struct span name)
{
	return defs_find_in(&defs->sets, name, 0);
}

const struct def *defs_find_suffix(const struct defs *defs, struct span name)
{
	LIST_FOR_EACH(struct def, suffix, &defs->suffixes)
		if (suffix_length(suffix->item.name, name))
			return suffix;
	return NULL;
}

static const char *const mode_names[OPEV_MODE_ALL + 1] = {
	"no",
	"user",
	"kernel",
	"user+kernel",
	"hypervisor",
	"user+hypervisor",
	"kernel+hypervisor",
	"every",
};

unsigned mode_by_name(struct span name)
{
	for (unsigned mode = OPEV_MODE_USER; mode <= OPEV_MODE_HYPERVISOR; mode <<= 1)
		if (span_matches(name, mode_names[mode]))
			return mode;
	return 0;
}

const char *modes_name(unsigned modes)
{
	return mode_names[modes & OPEV_MODE_ALL];
}

/*
 * A pattern is plain text, and may end in [SET]* for a run of the set's characters. It is not a
 * shell pattern: there, _GRP[0-9]* would swallow the _EDGE_COUNT of X_GRP1_EDGE_COUNT.
 */
size_t suffix_length(const char *pattern, struct span name)
{
	const size_t plain = strcspn(pattern, "[");
	size_t end = name.length;

	if (pattern[plain]) {
		char set[64];

		snprintf(set, sizeof(set), "%.*s", (int)strlen(pattern + plain) - 1,
			 pattern + plain);
		while (end &&
		       fnmatch(set, (char[]){ name.start[end - 1], '\0' }, FNM_CASEFOLD) == 0)
			end--;
	}
	if (end <= plain)
		return 0;
	for (size_t i = 0; i < plain; i++)
		if (fold(name.start[end - plain + i]) != fold(pattern[i]))
			return 0;
	return name.length - end + plain;
}
