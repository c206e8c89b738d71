/* SPDX-License-Identifier: MIT */
/* Where the profile goes, and what becomes of the one that was there. */
#ifndef OPEV_TOOLS_RECORD_DESTINATION_H
#define OPEV_TOOLS_RECORD_DESTINATION_H

#include "tools/record/options.h"

struct destination {
	const char *path;
	int fd;
	const char *made_file, *made_folder; /* what did not exist before; may be NULL */
	struct move {
		const char *from, *to;
	} moves[2];
	size_t move_count;
};

/* Sets earlier profiles aside and creates the file. Fails once the reason is printed. */
int destination_open(struct destination *destination, const struct record_options *options);
/* Removes the file and puts the earlier profiles back, when there was nothing to record. */
void destination_abandon(struct destination *destination);
/* Fails, silently, with the error of a write that the file system had put off. */
int destination_close(struct destination *destination);

#endif
