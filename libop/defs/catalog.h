/* SPDX-License-Identifier: MIT */
/*
 * The generated tables: files of nothing but native events, thousands of lines long. One is read
 * when a name is first looked for in it, and only the lines that are asked for are parsed.
 */
#ifndef OPEV_DEFS_CATALOG_H
#define OPEV_DEFS_CATALOG_H

#include "defs/cpu_map.h"
#include "defs/defs.h"

/* In the order in which they are searched. */
enum catalog_kind {
	CATALOG_CORE,	/* the vendor's list */
	CATALOG_LIBPFM, /* a copy of a table that this build of libpfm4 may lack */
	CATALOG_UNCORE, /* the vendor's list for every other PMU */
	CATALOG_KINDS,
};

struct catalog_line;

struct catalog {
	const char *path; /* NULL, or a file that is not there, makes it empty */
	unsigned layer;
	struct arena *arena;
	bool is_read, is_parsed;
	struct catalog_line *lines;
	size_t line_count;
	struct table events; /* once is_parsed is set */
};

/*
 * Names a type's tables in the installed `tree`, without reading them. `libpfm` is its libpfm4
 * table, or NULL. They take the layers from `layer` down. Returns 0 or -ENOMEM.
 */
int catalogs_of_type(struct catalog catalogs[CATALOG_KINDS], struct arena *arena, const char *tree,
		     const struct cpu_type *type, const char *libpfm, unsigned layer);

/* *out is NULL if the table lacks the name. A bad line is a definition with an `error`. */
int catalog_find(struct catalog *catalog, struct span name, const struct def **out,
		 struct fault *fault);

/* The same, in the first of a type's tables that has the name. */
int catalogs_find(struct catalog catalogs[CATALOG_KINDS], struct span name, const struct def **out,
		  struct fault *fault);

/* Fills in catalog->events, with every definition in the file's order. */
int catalog_parse(struct catalog *catalog, struct fault *fault);

#endif
