/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_IMPORT_OPTIONS_H
#define OPEV_TOOLS_IMPORT_OPTIONS_H

struct import_options {
	char *core_pmu; /* NULL unless given */
	char *table;	/* "core", "uncore" or one kind of core's PMU; NULL for everything */
	int no_descriptions;
};

/* Parses the command line, for both of the programs that see it, and returns the operands. */
const char **import_parse(int argc, const char **argv, const struct import_options **options);

#endif
