/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_COMMON_OUTPUT_NAME_H
#define OPEV_TOOLS_COMMON_OUTPUT_NAME_H

/*
 * Expands %h (host name), %p (opev's process id), %q{VARIABLE} and %% in a file name, so that
 * each rank of a parallel job can have its own. The caller frees the result. NULL, once the
 * reason is printed, is bad usage.
 */
char *output_name_expand(const char *pattern);

#endif
