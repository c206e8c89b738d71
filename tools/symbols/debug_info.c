/* SPDX-License-Identifier: MIT */
/* What DWARF says of an address: its source line, and the calls that were inlined there. */
#include "tools/symbols/binary.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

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
	LIST_OF(struct call_site) sites;
	LIST_OF(struct call_range) ranges;
	const void *key;
};

/* Code from one compilation unit. */
struct unit_range {
	uint64_t start, end;
	Dwarf_Die unit;
};

struct debug_info {
	struct pool *strings;
	uint64_t bias;
	LIST_OF(struct unit_range) ranges;
	struct pool indexes;
	bool has_warned;
};

/* libdw would look for units in .debug_aranges, which clang does not write. */
struct debug_info *debug_info_new(Dwarf *dwarf, uint64_t bias, struct pool *strings)
{
	struct debug_info *const info = cli_must(malloc(sizeof(*info)));
	struct unit_range range;
	Dwarf_Addr base;

	*info = (struct debug_info){ strings, bias, .indexes = POOL_OF(struct indexed_unit, key) };
	for (Dwarf_CU *unit = NULL;
	     dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &range.unit, NULL) == 0;) {
		for (ptrdiff_t next = 0;
		     (next = dwarf_ranges(&range.unit, next, &base, &range.start, &range.end)) > 0;)
			/* Functions that the linker dropped are left at 0. */
			if (range.start != 0 && range.start < range.end)
				LIST_ADD(NULL, &info->ranges, range);
	}
	if (info->ranges.items)
		qsort(info->ranges.items, info->ranges.count, sizeof(range), compare_starts);
	return info;
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	POOL_FOR_EACH(struct indexed_unit, unit, &info->indexes) {
		free(unit->sites.items);
		free(unit->ranges.items);
	}
	pool_free(&info->indexes);
	free(info->ranges.items);
	free(info);
}

/* Also turns `address` into the debug file's. */
static Dwarf_Die *unit_at(const struct debug_info *info, uint64_t *address)
{
	*address -= info->bias;

	struct unit_range *const range =
		info->ranges.items ? bsearch(address, info->ranges.items, info->ranges.count,
					     sizeof(*range), compare_to_range)
				   : NULL;

	return range ? &range->unit : NULL;
}

/* With its whole path, kept in `strings`. */
static struct source_line keep_line(const struct debug_info *info, Dwarf_Die *unit,
				    struct source_line line)
{
	Dwarf_Attribute attribute;

	if (!line.file || !line.number)
		return (struct source_line){ 0 };

	const char *const folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	line.file = *line.file != '/' && folder && *folder == '/'
			    ? text_format(info->strings, "%s/%s", folder, line.file)
			    : pool_string(info->strings, line.file);
	return line;
}

static struct source_line describe(const struct debug_info *info, Dwarf_Die *unit, Dwarf_Line *line)
{
	int number;

	if (!line || dwarf_lineno(line, &number) != 0 || number < 0)
		return (struct source_line){ 0 };
	return keep_line(
		info, unit,
		(struct source_line){ dwarf_linesrc(line, NULL, NULL), (uintptr_t)number });
}

struct source_line debug_info_line(struct debug_info *info, uint64_t address)
{
	Dwarf_Die *const unit = unit_at(info, &address);

	return describe(info, unit, unit ? dwarf_getsrc_die(unit, address) : NULL);
}

/* The first of the rows for exactly this address, or NULL. */
static Dwarf_Line *first_row_at(Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Lines *rows;
	Dwarf_Line *found = NULL;
	size_t low = 0, high;

	if (dwarf_getsrclines(unit, &rows, &high) != 0)
		return NULL;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		Dwarf_Line *const row = dwarf_onesrcline(rows, middle);
		Dwarf_Addr start = 0;
		bool is_end = false;

		dwarf_lineaddr(row, &start);
		dwarf_lineendsequence(row, &is_end);
		if (start < address || (start == address && is_end)) {
			low = middle + 1;
		} else {
			high = middle;
			found = start == address ? row : NULL;
		}
	}
	return found;
}

struct source_line debug_info_first_line(struct debug_info *info, uint64_t function_address)
{
	Dwarf_Die *const unit = unit_at(info, &function_address);

	return describe(info, unit, unit ? first_row_at(unit, function_address) : NULL);
}

static size_t add_site(struct indexed_unit *unit, Dwarf_Die *entry, size_t outer)
{
	struct call_range range = { .site = unit->sites.count };
	Dwarf_Addr base;

	LIST_ADD(NULL, &unit->sites, (struct call_site){ *entry, outer });
	for (ptrdiff_t next = 0;
	     (next = dwarf_ranges(entry, next, &base, &range.start, &range.end)) > 0;)
		if (range.start < range.end)
			LIST_ADD(NULL, &unit->ranges, range);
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

	if (depth == MAX_INLINED_CALLS || dwarf_child(parent, &entry) != 0)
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

static const struct indexed_unit *index_of(struct debug_info *info, Dwarf_Die *entry)
{
	const size_t known = info->indexes.count;
	struct indexed_unit *const unit =
		pool_intern(&info->indexes, &entry->addr, sizeof(entry->addr));

	if (info->indexes.count == known)
		return unit;

	Dwarf_Die split = { 0 };
	uint8_t type = 0;

	/* With -gsplit-dwarf, the functions are described in a file beside the object's. */
	dwarf_cu_info(entry->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	if (type == DW_UT_skeleton && !split.addr && !info->has_warned) {
		cli_warning("a .dwo file of split debug information is missing, so some inlined "
			    "functions are not shown");
		info->has_warned = true;
	}
	add_children(unit, type == DW_UT_skeleton && split.addr ? &split : entry, NONE, 0);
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
	const size_t started = count_started(unit->ranges.items, unit->ranges.count,
					     sizeof(*unit->ranges.items), address);
	const size_t index = first_reaching(unit, started ? started - 1 : NONE, address);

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

size_t debug_info_inlined(struct debug_info *info, uint64_t address, bool wants_lines,
			  struct inlined_call calls[MAX_INLINED_CALLS])
{
	Dwarf_Die *const unit = unit_at(info, &address);
	const struct indexed_unit *const index = unit ? index_of(info, unit) : NULL;
	size_t count = 0;

	for (size_t i = index ? site_at(index, address) : NONE; i != NONE;
	     i = index->sites.items[i].outer) {
		Dwarf_Die *const entry = &index->sites.items[i].entry;
		struct inlined_call call = { .symbol =
						     pool_string(info->strings, symbol_of(entry)) };

		if (wants_lines) {
			call.opening = keep_line(info, unit,
						 line_of(entry, DW_AT_decl_file, DW_AT_decl_line));
			call.call = keep_line(info, unit,
					      line_of(entry, DW_AT_call_file, DW_AT_call_line));
		}
		if (call.symbol)
			calls[count++] = call;
	}
	return count;
}
