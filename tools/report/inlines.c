/* SPDX-License-Identifier: MIT */
#include "tools/report/inlines.h"

#include <dwarf.h>
#include <stdlib.h>

enum { MAX_NESTING = 256 };

#define NONE SIZE_MAX

struct call_site {
	Dwarf_Die entry;
	size_t outer; /* the call that it is inlined into */
};

struct call_range {
	uint64_t start, end;
	size_t site;
	size_t enclosing; /* the nearest earlier range that had not ended at its start */
};

/* dwarf_getscopes() would walk the unit again for each address. */
struct indexed_unit {
	struct {
		struct call_site *items;
		size_t count;
	} sites;
	struct {
		struct call_range *items;
		size_t count;
	} ranges;
	const void *key;
};

struct inlines inlines_new(void)
{
	return (struct inlines){ POOL_OF(struct indexed_unit, key) };
}

void inlines_free(struct inlines *inlines)
{
	for (size_t i = 0; i < inlines->units.count; i++) {
		struct indexed_unit *const unit = inlines->units.items[i];

		free(unit->sites.items);
		free(unit->ranges.items);
	}
	pool_free(&inlines->units);
}

static size_t add_site(struct indexed_unit *unit, Dwarf_Die *entry, size_t outer)
{
	struct call_range range = { .site = unit->sites.count };
	Dwarf_Addr base;

	CLI_APPEND(&unit->sites, (struct call_site){ *entry, outer });
	for (ptrdiff_t next = 0;
	     (next = dwarf_ranges(entry, next, &base, &range.start, &range.end)) > 0;)
		if (range.start < range.end)
			CLI_APPEND(&unit->ranges, range);
	return range.site;
}

/* The linker leaves the functions that it dropped at 0, where they overlap those that it kept. */
static bool was_dropped(Dwarf_Die *function)
{
	Dwarf_Addr start;

	return dwarf_lowpc(function, &start) == 0 && start == 0;
}

static void add_children(struct indexed_unit *unit, Dwarf_Die *parent, size_t outer, unsigned depth)
{
	Dwarf_Die entry;

	if (depth == MAX_NESTING || dwarf_child(parent, &entry) != 0)
		return;
	do {
		const int tag = dwarf_tag(&entry);

		if (tag == DW_TAG_inlined_subroutine)
			add_children(unit, &entry, add_site(unit, &entry, outer), depth + 1);
		else if (tag != DW_TAG_subprogram)
			add_children(unit, &entry, outer, depth + 1);
		else if (!was_dropped(&entry))
			add_children(unit, &entry, NONE, depth + 1);
	} while (dwarf_siblingof(&entry, &entry) == 0);
}

/* A call comes after those that it is inlined into. */
static int compare_call_ranges(const void *left_range, const void *right_range)
{
	const struct call_range *const left = left_range, *const right = right_range;

	return left->start != right->start ? compare_numbers(left->start, right->start)
					   : compare_numbers(left->site, right->site);
}

/* Of the range at `index` and those that enclose it, the first that reaches past `address`. */
static size_t first_reaching(const struct indexed_unit *unit, size_t index, uint64_t address)
{
	while (index != NONE && unit->ranges.items[index].end <= address)
		index = unit->ranges.items[index].enclosing;
	return index;
}

static const struct indexed_unit *index_of(struct inlines *inlines, Dwarf_Die *entry)
{
	const size_t known = inlines->units.count;
	struct indexed_unit *const unit =
		pool_intern(&inlines->units, &entry->addr, sizeof(entry->addr));

	if (inlines->units.count == known)
		return unit;
	add_children(unit, entry, NONE, 0);
	if (unit->ranges.count)
		qsort(unit->ranges.items, unit->ranges.count, sizeof(struct call_range),
		      compare_call_ranges);
	for (size_t i = 0; i < unit->ranges.count; i++)
		unit->ranges.items[i].enclosing =
			first_reaching(unit, i ? i - 1 : NONE, unit->ranges.items[i].start);
	return unit;
}

static size_t site_at(const struct indexed_unit *unit, uint64_t address)
{
	size_t low = 0, high = unit->ranges.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (unit->ranges.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}

	const size_t index = first_reaching(unit, low ? low - 1 : NONE, address);

	return index == NONE ? NONE : unit->ranges.items[index].site;
}

static const char *symbol_of(Dwarf_Die *entry)
{
	static const unsigned names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	Dwarf_Attribute attribute;
	const char *symbol = NULL;

	for (size_t i = 0; !symbol && i < ARRAY_LENGTH(names); i++)
		symbol = dwarf_formstring(dwarf_attr_integrate(entry, names[i], &attribute));
	return symbol;
}

/* A file's number is in the table of the unit that has the attribute, which may be another. */
static struct source_line line_of(Dwarf_Die *entry, unsigned file_name, unsigned line_name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(entry, line_name, &attribute), &line) != 0 ||
	    dwarf_formudata(dwarf_attr_integrate(entry, file_name, &attribute), &file) != 0 ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return (struct source_line){ 0 };
	return (struct source_line){ dwarf_filesrc(files, (size_t)file, NULL, NULL),
				     (uintptr_t)line };
}

void inlines_visit(struct inlines *inlines, Dwarf_Die *unit, uint64_t address, bool wants_lines,
		   inlined_call_fn *visit, void *user)
{
	const struct indexed_unit *const index = index_of(inlines, unit);

	for (size_t i = site_at(index, address); i != NONE; i = index->sites.items[i].outer) {
		Dwarf_Die *const entry = &index->sites.items[i].entry;
		struct inlined_call call = { .symbol = symbol_of(entry) };

		if (wants_lines) {
			call.opening = line_of(entry, DW_AT_decl_file, DW_AT_decl_line);
			call.call = line_of(entry, DW_AT_call_file, DW_AT_call_line);
		}
		if (call.symbol)
			visit(user, &call);
	}
}
