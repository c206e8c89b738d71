/* SPDX-License-Identifier: MIT */
#include "tools/record/names.h"

#include "tools/common/cli.h"

#include <opev-spec.h>
#include <stdlib.h>
#include <string.h>

/* The stream's name is its event's and, if it was kept to user mode, a modifier. */
static char *without_count(const struct stream *stream)
{
	return cli_format("%s%s", opev_event_name_without_count(stream->event),
			  stream->name + strlen(opev_event_name(stream->event)));
}

static bool is_ambiguous(const struct streams *streams, char *const *names, size_t index)
{
	for (size_t i = 0; streams->items[i].event; i++)
		if (streams->items[i].event != streams->items[index].event &&
		    strcmp(names[i], names[index]) == 0)
			return true;
	return false;
}

char *names_add_cgroup(const struct streams *streams, const struct stream *stream, const char *name)
{
	return opev_meter_cgroup(streams->meter, 1)
		       ? cli_format("%s@%s", name, stream->open->cgroup->name)
		       : cli_format("%s", name);
}

void names_finish(struct streams *streams)
{
	const size_t count = streams->count - 1;
	char **const names = cli_must(calloc(streams->count, sizeof(*names)));

	for (size_t i = 0; i < count; i++)
		names[i] = without_count(&streams->items[i]);
	for (size_t i = 0; i < count; i++) {
		struct stream *const stream = &streams->items[i];
		char *const name = names_add_cgroup(
			streams, stream, is_ambiguous(streams, names, i) ? stream->name : names[i]);

		free(stream->name);
		stream->name = name;
	}
	for (size_t i = 0; i < count; i++)
		free(names[i]);
	free(names);
}
