/* SPDX-License-Identifier: MIT */
/* The two listings of opev annotate. Each is false once the reason is printed. */
#ifndef OPEV_TOOLS_ANNOTATE_ANNOTATE_H
#define OPEV_TOOLS_ANNOTATE_ANNOTATE_H

#include "tools/annotate/source_files.h"
#include "tools/report/selection.h"

/* To standard output or, with `folder`, as a file below it for each source file. */
bool annotate_source(const struct selection *selection, struct source_files *files,
		     const char *folder);

/* `objdump` is the disassembler and its options. With `files`, source lines are mixed in. */
bool annotate_assembly(const struct selection *selection, const struct words *objdump,
		       struct source_files *files);

#endif
