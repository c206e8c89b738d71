/* SPDX-License-Identifier: MIT */
/* Which calls the compiler inlined at an address, by an index of each unit's DWARF. */
#ifndef OPEV_TOOLS_REPORT_INLINES_H
#define OPEV_TOOLS_REPORT_INLINES_H

#include "tools/report/profile.h"

#include <elfutils/libdw.h>

/* The texts are libdw's, and the files may be relative to the unit's folder. */
struct inlined_call {
	const char *symbol; /* mangled, if the language does that */
	struct source_line opening, call;
};

typedef void inlined_call_fn(void *user, const struct inlined_call *call);

struct inlines {
	struct pool units;
};

struct inlines inlines_new(void);
void inlines_free(struct inlines *inlines);

/* Visits the innermost first. Lines cost a reading of the unit's whole table. */
void inlines_visit(struct inlines *inlines, Dwarf_Die *unit, uint64_t address, bool wants_lines,
		   inlined_call_fn *visit, void *user);

#endif
