/* SPDX-License-Identifier: MIT */
/* A profile as OProfile's programs choose from it and speak of it. */
#ifndef OPEV_TOOLS_VIEW_OPROFILE_H
#define OPEV_TOOLS_VIEW_OPROFILE_H

#include "tools/common/oprofile.h"
#include "tools/view/selection.h"

struct oprofile_event {
	const char *name, *description; /* the name has no mask and no modes */
	uint64_t mask, period;
	const char *mask_text;
};

/* A column: an event, and perhaps one CPU, process or thread. */
struct oprofile_class {
	const struct oprofile_event *event;
	size_t event_index;
	struct labels labels;
};

/* Its memory lasts until exit, but for the selection's. */
struct oprofile_view {
	struct profile profile;
	struct selection selection;
	struct oprofile_cpu cpu;
	double mhz; /* 0 if it is not known */
	LIST_OF(struct oprofile_event *) events;
	LIST_OF(struct oprofile_class) classes; /* one for each column */
};

/*
 * Loads and selects. Each label whose bit is in `abreast` makes columns where it would make rows.
 * It prints why it fails. Free the view in either case.
 */
int oprofile_view_load(struct oprofile_view *view, const struct view_options *options,
		       unsigned abreast);
void oprofile_view_free(struct oprofile_view *view);

/* The CPU, the events, the columns and the doubts, each line after `prefix`. */
void oprofile_put_heading(FILE *out, const char *prefix, const struct oprofile_view *view);

enum { PERCENT_TEXT_SIZE = 32 };

/* Seven characters. */
const char *oprofile_percent(double percent, char text[PERCENT_TEXT_SIZE]);

#endif
