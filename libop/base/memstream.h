/* SPDX-License-Identifier: MIT */
#ifndef OPEV_BASE_MEMSTREAM_H
#define OPEV_BASE_MEMSTREAM_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/*
 * Ends what open_memstream() gave, even NULL, and returns `result` or -ENOMEM. After a failure
 * `*text` is NULL.
 */
static inline int text_close(FILE *stream, int result, char **text)
{
	if ((!stream || fclose(stream) != 0) && result == 0)
		result = -ENOMEM;
	if (result < 0) {
		free(stream ? *text : NULL);
		*text = NULL;
	}
	return result;
}

#endif
