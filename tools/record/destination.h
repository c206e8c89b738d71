/* SPDX-License-Identifier: MIT */
/* Where the profile goes, and what becomes of the one that was there. */
#ifndef OPEV_TOOLS_RECORD_DESTINATION_H
#define OPEV_TOOLS_RECORD_DESTINATION_H

#include "tools/record/options.h"

struct move {
	char *from, *to;
};

struct destination {
	char *path;
	int fd;
	char *made_file, *made_folder; /* what did not exist before; may be NULL */
	struct move moves[2];
	size_t move_count;
};

/* Sets earlier profiles aside and creates the file. False once the reason is printed. */
bool destination_open(struct destination *destination, const struct record_options *options);
/* Removes the file and puts the earlier profiles back, when there was nothing to record. */
void destination_abandon(struct destination *destination);
/* Returns 0, or the errno of a write that the file system had put off. */
int destination_close(struct destination *destination);
void destination_free(struct destination *destination);

#endif
