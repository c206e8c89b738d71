/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_REPORT_SYMBOLS_H
#define OPEV_TOOLS_REPORT_SYMBOLS_H

#include "tools/report/demangle.h"
#include "tools/report/locate.h"

struct symbol_options {
	struct search_options search;
	enum demangling demangling;
	bool wants_lines;
	bool wants_inlined; /* a frame for each inlined call, which changes the stacks */
};

/* Gives each location in the profile's stacks its function, address and line. */
void symbols_resolve(struct profile *profile, const struct symbol_options *options);

#endif
