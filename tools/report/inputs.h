/* SPDX-License-Identifier: MIT */
/* Finds and reads the files that the command line names. */
#ifndef OPEV_TOOLS_REPORT_INPUTS_H
#define OPEV_TOOLS_REPORT_INPUTS_H

#include "tools/report/options.h"

/* Whether this is a regular file that starts as perf.data does. */
bool inputs_is_profile(const char *path);
/* Whether an operand names a file to read, even a useless one, and not an image to select. */
bool inputs_is_input(const char *operand);
/* False once the reason is printed. */
bool inputs_read(struct profile *profile, const struct view_options *options);

#endif
