/* SPDX-License-Identifier: MIT */
/* An ELF file and its separate debug file. Addresses are those that it was linked for. */
#ifndef OPEV_TOOLS_REPORT_BINARY_H
#define OPEV_TOOLS_REPORT_BINARY_H

#include "tools/report/inlines.h"
#include "tools/report/symbol_table.h"

struct binary;

/*
 * Takes over `fd`. NULL if that is not an ELF file. `debug_path` lists where debug files are, as
 * libdwfl takes it. Texts that the calls below return are kept in `strings`.
 */
struct binary *binary_open(int fd, const char *path, const char *debug_path, struct pool *strings);
void binary_close(struct binary *binary);

const char *binary_path(const struct binary *binary);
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
/* Its functions; valid until it is closed. */
const struct symbol_table *binary_symbols(struct binary *binary);

/* The line that an instruction came from. */
struct source_line binary_line(struct binary *binary, uint64_t address);
/* The line at which a function opens, which its first instruction need not come from. */
struct source_line binary_first_line(struct binary *binary, uint64_t function_address);
/* Visits the calls that were inlined at an address, innermost first, with texts that are kept. */
void binary_inlined(struct binary *binary, uint64_t address, bool wants_lines,
		    inlined_call_fn *visit, void *user);

/* How to find the caller from an address; to be freed. NULL if the file does not say. */
Dwarf_Frame *binary_frame(struct binary *binary, uint64_t address);
/* Whether the address is in the few instructions with which a program starts. */
bool binary_is_entry(const struct binary *binary, uint64_t address);

#endif
