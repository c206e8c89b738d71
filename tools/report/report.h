/* SPDX-License-Identifier: MIT */
/* opev report: a view of a profile, and its printers. */
#ifndef OPEV_TOOLS_REPORT_REPORT_H
#define OPEV_TOOLS_REPORT_REPORT_H

#include "tools/view/selection.h"

/* It prints why it fails. */
int report_run(const struct view_options *options);

/* Each form in which a report is written is a print_fn for a struct selection. */
print_fn print_table, print_json, print_folded, print_timeline, print_flame_graph;

#endif
