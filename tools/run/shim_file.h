/* SPDX-License-Identifier: MIT */
/*
 * A shim is a link to opev-shim under a profiler's name, with a hidden file beside it. The file
 * holds strings that each end in a NUL: variables as NAME=VALUE, an empty string, and a command
 * whose last word is the real profiler.
 */
#ifndef OPEV_TOOLS_RUN_SHIM_FILE_H
#define OPEV_TOOLS_RUN_SHIM_FILE_H

#include "support/text.h"

#define SHIM_PROGRAM "opev-shim"

#define SHIM_FILE_FORMAT "%.*s.%s"
#define SHIM_FILE_ARGS(link) (int)(basename(link) - (link)), (link), basename(link)

#endif
