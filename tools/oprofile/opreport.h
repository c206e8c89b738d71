/* SPDX-License-Identifier: MIT */
/* What opev-report does under the names opreport, oparchive and opgprof. */
#ifndef OPEV_TOOLS_OPROFILE_OPREPORT_H
#define OPEV_TOOLS_OPROFILE_OPREPORT_H

#include "tools/view/oprofile.h"
#include "tools/view/rows.h"

/* Makes the options of a command line with these operands. Returns an exit status. */
typedef int options_fn(struct view_options *options, const char *const *operands);

/* These return the exit status. `title` is the command line, if XML is wanted; otherwise NULL. */
int opreport_run(const char *const *operands, options_fn *take, const char *title);
int oparchive_main(int argc, const char **argv);
int opgprof_main(int argc, const char **argv);

struct opreport {
	struct view_options options;
	struct oprofile_view view;
	struct view_rows rows;
	const struct opreport *old; /* what it is compared with, or NULL */
	const char *title;
	const char *anonymous; /* what the code with no file behind it is called */
};

/* Each is a print_fn for a struct opreport. */
print_fn opreport_print_text, opreport_print_xml;

/* An image's whole name. */
const char *opreport_image(const struct opreport *report, const char *path);
const char *opreport_symbol(const struct opreport *report, const struct function *function);

#endif
