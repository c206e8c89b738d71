/* SPDX-License-Identifier: MIT */
/* Commands that need large libraries are programs of their own, so that opev starts quickly. */
#ifndef OPEV_TOOLS_COMMON_EXTERNAL_H
#define OPEV_TOOLS_COMMON_EXTERNAL_H

/* The file of `program`, in $OPEV_EXEC_DIR or libexec. Release it with free(). */
char *external_path(const char *program);

/* Becomes `program`. Returns 1, with a message, if it cannot. */
int external_run(const char *program, int argc, const char **argv);

#endif
