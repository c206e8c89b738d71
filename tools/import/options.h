/* SPDX-License-Identifier: MIT */
/* The command line of opev import, which opev and opev-import-json both read. */
#ifndef OPEV_TOOLS_IMPORT_OPTIONS_H
#define OPEV_TOOLS_IMPORT_OPTIONS_H

/* As cli_parse(). The first operand is the kind of import; `core_pmu` is --pmu, or NULL. */
const char **import_parse(int argc, const char **argv, const char **core_pmu);

#endif
