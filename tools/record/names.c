/* SPDX-License-Identifier: MIT */
#include "tools/record/names.h"

#include "tools/cli.h"

#include <stdlib.h>
#include <string.h>

/* COUNT is the first number that follows a colon, outside a PMU's terms. */
static char *without_count(const struct stream *stream)
{
	const char *const name = stream->name;
	const char *const slash = strrchr(name, '/');

	for (const char *colon = strchr(slash ? slash : name, ':'); colon;
	     colon = strchr(colon + 1, ':')) {
		char *end;
		const uint64_t number = strtoull(colon + 1, &end, 10);

		if (number && (*end == ':' || !*end) && number == opev_event_period(stream->event))
			return cli_format("%.*s%s", (int)(colon - name), name, end);
	}
	return cli_format("%s", name);
}

static bool is_ambiguous(const struct streams *streams, char *const *names, size_t index)
{
	for (size_t i = 0; streams->items[i].event; i++)
		if (streams->items[i].event != streams->items[index].event &&
		    strcmp(names[i], names[index]) == 0)
			return true;
	return false;
}

void names_drop_counts(struct streams *streams)
{
	const size_t count = streams->count - 1;
	char **const names = cli_must(calloc(streams->count, sizeof(*names)));

	for (size_t i = 0; i < count; i++)
		names[i] = without_count(&streams->items[i]);
	for (size_t i = 0; i < count; i++) {
		if (is_ambiguous(streams, names, i))
			continue;
		free(streams->items[i].name);
		streams->items[i].name = cli_format("%s", names[i]);
	}
	for (size_t i = 0; i < count; i++)
		free(names[i]);
	free(names);
}
