/* SPDX-License-Identifier: MIT */
/* Finds the separate debug file of a binary. */
#ifndef OPEV_TOOLS_REPORT_DEBUG_FILES_H
#define OPEV_TOOLS_REPORT_DEBUG_FILES_H

#include <elfutils/libdwfl.h>

/*
 * For Dwfl_Callbacks, with the module's user data set to the debuginfo_path. It finds what
 * dwfl_standard_find_debuginfo() does. That loads libdebuginfod and its thirty libraries at its
 * first failure, a quarter of a report's time, so it is not called where it is sure to fail.
 */
int debug_file_find(Dwfl_Module *module, void **user, const char *module_name, Dwarf_Addr base,
		    const char *path, const char *link, GElf_Word checksum, char **found);

#endif
