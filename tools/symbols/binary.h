/* SPDX-License-Identifier: MIT */
/* An ELF file and its separate debug file. Addresses are those that it was linked for. */
#ifndef OPEV_TOOLS_SYMBOLS_BINARY_H
#define OPEV_TOOLS_SYMBOLS_BINARY_H

#include "tools/common/strings.h"

struct symbol {
	uint64_t start, end;
	const char *name; /* NULL only ends the one before */
	bool is_sized;	  /* otherwise the next symbol ends it, if that comes before `end` */
	bool is_global, is_weak;
};

/* Start with { 0 }, add to it, sort it, and free `items`. */
struct symbol_table {
	struct symbol *items;
	size_t count;
};

/* Of two names for the same code, whether the first is the one that a programmer would call. */
bool symbol_is_preferred(const struct symbol *symbol, const struct symbol *alias);
/* Keeps only the preferred name of any code. */
void symbol_table_sort(struct symbol_table *table);
/* After sorting. Some function starts here, so one before it that has no size ends here. */
void symbol_table_mark_start(struct symbol_table *table, uint64_t address);
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

struct source_line {
	const char *file; /* NULL if not known */
	uintptr_t number;
};

struct binary;
struct debug_info;
struct Dwarf;

/*
 * Takes over `fd`. NULL if that is not an ELF file. `debug_path` lists where debug files are, as
 * libdwfl takes it. Texts that the calls below return are kept in `strings`.
 */
struct binary *binary_open(int fd, const char *path, const char *debug_path, struct pool *strings);
void binary_close(struct binary *binary);

const char *binary_path(const struct binary *binary);
/* Its separate debug file, or NULL. */
const char *binary_debug_file(struct binary *binary);
/* NULL if it has none. */
const char *binary_build_id(const struct binary *binary);
/*
 * A debug file does not say at which offset its code was. This takes that from a mapping of the
 * original, and is false unless the mapping is just that code.
 */
bool binary_place_code(struct binary *binary, uint64_t offset, uint64_t length);
/* False if no part of the file that is loaded has this offset. */
bool binary_address(const struct binary *binary, uint64_t offset, uint64_t *address);
/* False if there is no such symbol. */
bool binary_address_of(const struct binary *binary, const char *name, uint64_t *address);
/* How to find the caller from an address. The rule is kept in `rules`. */
const struct unwind_rule *binary_unwind_rule(struct binary *binary, uint64_t address,
					     struct pool *rules);
/* These two are read when they are first asked for, and are valid until it is closed. */
const struct symbol_table *binary_symbols(struct binary *binary);
struct debug_info *binary_debug_info(struct binary *binary);

enum { MAX_INLINED_CALLS = 256 };

struct inlined_call {
	const char *symbol; /* mangled, if the language does that */
	struct source_line opening, call;
};

/* `dwarf` may be NULL. Its addresses are less than the binary's by `bias`. */
struct debug_info *debug_info_new(struct Dwarf *dwarf, uint64_t bias, struct pool *strings);
void debug_info_free(struct debug_info *info);
/* The line that an instruction came from. */
struct source_line debug_info_line(struct debug_info *info, uint64_t address);
/* The line at which a function opens, which its first instruction need not come from. */
struct source_line debug_info_first_line(struct debug_info *info, uint64_t function_address);
/* Those inlined at an address, innermost first. Lines cost a reading of the unit's whole table. */
size_t debug_info_inlined(struct debug_info *info, uint64_t address, bool wants_lines,
			  struct inlined_call calls[MAX_INLINED_CALLS]);

#endif
