/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_IMPORT_LIKWID_H
#define OPEV_TOOLS_IMPORT_LIKWID_H

#include <jansson.h>
#include <opev.h>

/*
 * The metrics of one of LIKWID's group files as new rows, on the events of the context's CPU.
 * Returns NULL once the reason is printed.
 */
json_t *likwid_rows(struct opev_ctx *ctx, const char *path);

#endif
