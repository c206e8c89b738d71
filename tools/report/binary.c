/* SPDX-License-Identifier: MIT */
#include "tools/report/binary.h"

#include "tools/perfdata/cursor.h"
#include "tools/perfdata/printable.h"
#include "tools/report/debug_files.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Code from one compilation unit. */
struct unit_range {
	uint64_t start, end;
	Dwarf_Die unit;
};

struct binary {
	struct pool *strings;
	const char *path;
	char *debug_path;
	Dwfl_Callbacks callbacks;
	Dwfl *session;
	Dwfl_Module *module;
	Elf *elf;
	bool has_read_symbols, has_read_units;
	struct symbol_table symbols;
	struct unit_range *ranges;
	size_t range_count;
	Dwarf_Addr dwarf_bias;
	struct inlines inlines;
	GElf_Phdr placed_code; /* of a debug file that stands alone */
};

struct binary *binary_open(int fd, const char *path, const char *debug_path, struct pool *strings)
{
	struct binary *const binary = cli_must(calloc(1, sizeof(*binary)));
	Dwarf_Addr bias;
	void **user;

	binary->strings = strings;
	binary->inlines = inlines_new();
	binary->path = pool_string(strings, path);
	binary->debug_path = cli_must(strdup(debug_path));
	binary->callbacks = (Dwfl_Callbacks){ .find_debuginfo = debug_file_find,
					      .section_address = dwfl_offline_section_address,
					      .debuginfo_path = &binary->debug_path };
	binary->session = cli_must(dwfl_begin(&binary->callbacks));
	binary->module = dwfl_report_elf(binary->session, path, path, fd, 0, true);
	dwfl_report_end(binary->session, NULL, NULL);
	if (binary->module) {
		dwfl_module_info(binary->module, &user, NULL, NULL, NULL, NULL, NULL, NULL);
		*user = binary->debug_path;
		binary->elf = dwfl_module_getelf(binary->module, &bias);
	} else {
		close(fd);
	}
	if (binary->elf)
		return binary;
	binary_close(binary);
	return NULL;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	dwfl_end(binary->session);
	inlines_free(&binary->inlines);
	free(binary->ranges);
	free(binary->symbols.symbols);
	free(binary->debug_path);
	free(binary);
}

const char *binary_path(const struct binary *binary)
{
	return binary->path;
}

const char *binary_build_id(const struct binary *binary)
{
	const unsigned char *bytes;
	GElf_Addr address;
	const int size = dwfl_module_build_id(binary->module, &bytes, &address);

	return size > 0 ? text_build_id(binary->strings, bytes, (size_t)size) : NULL;
}

bool binary_place_code(struct binary *binary, uint64_t offset, uint64_t length)
{
	/* That of the recording machine is not known. */
	static const uint64_t page_sizes[] = { 1, 4 << 10, 16 << 10, 64 << 10 };
	GElf_Phdr segment, code = { 0 };
	size_t count = 0;

	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X)) {
			code = segment;
			count++;
		}
	}
	for (size_t i = 0; count == 1 && i < ARRAY_LENGTH(page_sizes); i++) {
		const uint64_t page = page_sizes[i], lead = code.p_vaddr % page;

		if ((lead + code.p_memsz + page - 1) / page * page != length)
			continue;
		binary->placed_code = (GElf_Phdr){ .p_offset = offset + lead,
						   .p_vaddr = code.p_vaddr,
						   .p_filesz = code.p_memsz };
		return true;
	}
	return false;
}

static bool address_in(const GElf_Phdr *segment, uint64_t offset, uint64_t *address)
{
	if (offset < segment->p_offset || offset - segment->p_offset >= segment->p_filesz)
		return false;
	*address = offset - segment->p_offset + segment->p_vaddr;
	return true;
}

bool binary_address(const struct binary *binary, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	if (binary->placed_code.p_filesz)
		return address_in(&binary->placed_code, offset, address);
	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && address_in(&segment, offset, address))
			return true;
	return false;
}

bool binary_address_of(const struct binary *binary, const char *name, uint64_t *address)
{
	const int count = dwfl_module_getsymtab(binary->module);

	for (int i = 1; i < count; i++) {
		GElf_Sym entry;
		const char *const found = dwfl_module_getsym_info(binary->module, i, &entry,
								  address, NULL, NULL, NULL);

		if (found && strcmp(found, name) == 0)
			return true;
	}
	return false;
}

static void add_symbol(struct binary *binary, int index, uint64_t address_mask)
{
	GElf_Sym entry;
	GElf_Addr address;
	GElf_Word section_index;
	GElf_Shdr section;
	Elf *elf;
	const char *const name = dwfl_module_getsym_info(binary->module, index, &entry, &address,
							 &section_index, &elf, NULL);

	/* Names such as "$x" only tell a disassembler what follows. */
	if (!name || !*name || *name == '$' || section_index == SHN_UNDEF ||
	    !gelf_getshdr(elf_getscn(elf, section_index), &section))
		return;

	const unsigned type = GELF_ST_TYPE(entry.st_info);
	const bool is_label = type == STT_NOTYPE && (section.sh_flags & SHF_EXECINSTR);

	if (type != STT_FUNC && type != STT_GNU_IFUNC && !is_label)
		return;
	address &= address_mask;
	APPEND(binary->symbols.symbols, binary->symbols.count) = (struct symbol){
		.start = address,
		.end = entry.st_size ? address + entry.st_size : section.sh_addr + section.sh_size,
		.name = name,
		.is_sized = entry.st_size != 0,
		.is_global = GELF_ST_BIND(entry.st_info) != STB_LOCAL,
	};
}

/* The linker's stubs for calls to libraries have no symbols, so they go by their section's name. */
static void add_stub_sections(struct binary *binary)
{
	size_t names;
	GElf_Shdr header;

	if (elf_getshdrstrndx(binary->elf, &names) != 0)
		return;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
		const char *const name = gelf_getshdr(section, &header)
						 ? elf_strptr(binary->elf, names, header.sh_name)
						 : NULL;

		if (name && strstr(name, "plt") && (header.sh_flags & SHF_EXECINSTR))
			APPEND(binary->symbols.symbols, binary->symbols.count) = (struct symbol){
				.start = header.sh_addr,
				.end = header.sh_addr + header.sh_size,
				.name = name,
			};
	}
}

/*
 * The index of unwinding data lists stripped functions too. Without it, they would be taken for
 * the rest of an unsized symbol before them, such as the C runtime's frame_dummy.
 */
static void mark_function_starts(struct binary *binary, const GElf_Phdr *segment)
{
	/* The version, and the encodings of the next word, the count and the entries. */
	static const unsigned char usual_form[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4,
						    DW_EH_PE_udata4,
						    DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const Elf_Data *const data = elf_getdata_rawchunk(binary->elf, (int64_t)segment->p_offset,
							  (size_t)segment->p_filesz, ELF_T_BYTE);

	if (!data || data->d_size < sizeof(usual_form) ||
	    memcmp(data->d_buf, usual_form, sizeof(usual_form)) != 0)
		return;

	struct cursor index = { .next = data->d_buf, .left = data->d_size };

	cursor_take(&index, sizeof(usual_form) + sizeof(uint32_t));
	for (uint32_t count = cursor_u32(&index); count && index.left; count--) {
		const int64_t distance = (int32_t)cursor_u32(&index);

		symbol_table_mark_start(&binary->symbols, segment->p_vaddr + (uint64_t)distance);
		cursor_u32(&index);
	}
}

const struct symbol_table *binary_symbols(struct binary *binary)
{
	if (!binary->has_read_symbols) {
		const int count = dwfl_module_getsymtab(binary->module);
		GElf_Ehdr header;
		GElf_Phdr segment;
		/* There the lowest bit of a symbol says that the function is Thumb code. */
		const bool is_arm =
			gelf_getehdr(binary->elf, &header) && header.e_machine == EM_ARM;

		for (int i = 1; i < count; i++)
			add_symbol(binary, i, is_arm ? ~UINT64_C(1) : UINT64_MAX);
		add_stub_sections(binary);
		symbol_table_sort(&binary->symbols);
		for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
			if (segment.p_type == PT_GNU_EH_FRAME)
				mark_function_starts(binary, &segment);
		binary->has_read_symbols = true;
	}
	return &binary->symbols;
}

static int compare_ranges(const void *left, const void *right)
{
	return compare_numbers(((const struct unit_range *)left)->start,
			       ((const struct unit_range *)right)->start);
}

/* libdw would look in .debug_aranges, which clang does not write. */
static void read_units(struct binary *binary)
{
	Dwarf *const dwarf = dwfl_module_getdwarf(binary->module, &binary->dwarf_bias);
	struct unit_range range;
	Dwarf_Addr base;

	binary->has_read_units = true;
	for (Dwarf_CU *unit = NULL;
	     dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &range.unit, NULL) == 0;) {
		for (ptrdiff_t next = 0;
		     (next = dwarf_ranges(&range.unit, next, &base, &range.start, &range.end)) > 0;)
			/* Functions that the linker dropped are left at 0. */
			if (range.start != 0 && range.start < range.end)
				APPEND(binary->ranges, binary->range_count) = range;
	}
	if (binary->ranges)
		qsort(binary->ranges, binary->range_count, sizeof(range), compare_ranges);
}

static int compare_address(const void *wanted, const void *item)
{
	const uint64_t address = *(const uint64_t *)wanted;
	const struct unit_range *const range = item;

	return address < range->start ? -1 : address >= range->end;
}

/* Also turns `address` into the debug file's. */
static Dwarf_Die *unit_at(struct binary *binary, uint64_t *address)
{
	if (!binary->has_read_units)
		read_units(binary);
	if (!binary->ranges)
		return NULL;
	*address -= binary->dwarf_bias;

	struct unit_range *const range = bsearch(address, binary->ranges, binary->range_count,
						 sizeof(*range), compare_address);

	return range ? &range->unit : NULL;
}

/* With its whole path, kept in `strings`. */
static struct source_line keep_line(const struct binary *binary, Dwarf_Die *unit,
				    struct source_line line)
{
	Dwarf_Attribute attribute;

	if (!line.file || !line.number)
		return (struct source_line){ 0 };

	const char *const folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	line.file = *line.file != '/' && folder && *folder == '/'
			    ? text_format(binary->strings, "%s/%s", folder, line.file)
			    : pool_string(binary->strings, line.file);
	return line;
}

static struct source_line describe(const struct binary *binary, Dwarf_Die *unit, Dwarf_Line *line)
{
	int number;

	if (!line || dwarf_lineno(line, &number) != 0 || number < 0)
		return (struct source_line){ 0 };
	return keep_line(
		binary, unit,
		(struct source_line){ dwarf_linesrc(line, NULL, NULL), (uintptr_t)number });
}

struct source_line binary_line(struct binary *binary, uint64_t address)
{
	Dwarf_Die *const unit = unit_at(binary, &address);

	return describe(binary, unit, unit ? dwarf_getsrc_die(unit, address) : NULL);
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

struct source_line binary_first_line(struct binary *binary, uint64_t function_address)
{
	Dwarf_Die *const unit = unit_at(binary, &function_address);

	return describe(binary, unit, unit ? first_row_at(unit, function_address) : NULL);
}

struct call_visitor {
	const struct binary *binary;
	Dwarf_Die *unit;
	inlined_call_fn *visit;
	void *user;
};

static void keep_call(void *user, const struct inlined_call *call)
{
	const struct call_visitor *const visitor = user;
	const struct binary *const binary = visitor->binary;

	visitor->visit(visitor->user,
		       &(struct inlined_call){ pool_string(binary->strings, call->symbol),
					       keep_line(binary, visitor->unit, call->opening),
					       keep_line(binary, visitor->unit, call->call) });
}

void binary_inlined(struct binary *binary, uint64_t address, bool wants_lines,
		    inlined_call_fn *visit, void *user)
{
	Dwarf_Die *const unit = unit_at(binary, &address);

	if (unit)
		inlines_visit(&binary->inlines, unit, address, wants_lines, keep_call,
			      &(struct call_visitor){ binary, unit, visit, user });
}

Dwarf_Frame *binary_frame(struct binary *binary, uint64_t address)
{
	Dwarf_Frame *frame;
	Dwarf_Addr bias;
	Dwarf_CFI *table = dwfl_module_eh_cfi(binary->module, &bias);

	if (table && dwarf_cfi_addrframe(table, address - bias, &frame) == 0)
		return frame;
	/* Only now, since this unpacks all of a debug file. */
	table = dwfl_module_dwarf_cfi(binary->module, &bias);
	return table && dwarf_cfi_addrframe(table, address - bias, &frame) == 0 ? frame : NULL;
}

bool binary_is_entry(const struct binary *binary, uint64_t address)
{
	/* Such code is written by hand, and the dynamic linker's has no call frame information. */
	enum { ENTRY_BYTES = 96 };
	GElf_Ehdr header;

	return gelf_getehdr(binary->elf, &header) && header.e_entry &&
	       address - header.e_entry < ENTRY_BYTES;
}
