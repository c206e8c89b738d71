/* SPDX-License-Identifier: MIT */
#include "tools/symbols/binary.h"

#include "support/file.h"
#include "tools/perfdata/build_id.h"
#include "tools/symbols/unwind.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <unistd.h>

struct binary {
	struct pool *strings;
	const char *path;
	char *debug_path;
	Dwfl_Callbacks callbacks;
	Dwfl *session;
	Dwfl_Module *module;
	Elf *elf;
	bool has_read_symbols;
	struct symbol_table symbols;
	struct debug_info *debug_info;
	GElf_Phdr placed_code; /* of a debug file that stands alone */
};

/* Without a link, the file has the binary's name, with ".debug" or, in another folder, without. */
static bool is_in(struct span folder, struct span below, const char *name, const char *link)
{
	return file_exists("%.*s/%.*s/%s%s", SPAN_ARGS(folder), SPAN_ARGS(below),
			   link ? link : name, link ? "" : ".debug") ||
	       (!link && folder.length &&
		file_exists("%.*s/%.*s/%s", SPAN_ARGS(folder), SPAN_ARGS(below), name));
}

/* A relative folder is below the binary's. An absolute one may have any tail of that below it. */
static bool is_on_path(const char *folders, const char *path, const char *link)
{
	const char *const name = text_base_name(path);
	const struct span own =
		*path == '/' ? (struct span){ path, (size_t)(name - path) } : span_of("");
	struct span rest = span_of(folders), folder;

	while (span_next(&rest, ':', &folder)) {
		if (!folder.length || *folder.start != '/') {
			if (folder.length ? is_in(own, folder, name, link)
					  : is_in(folder, own, name, link))
				return true;
			continue;
		}
		for (size_t i = 0; i < own.length; i++)
			if (own.start[i] == '/' && is_in(folder, span_from(own, i), name, link))
				return true;
	}
	return false;
}

static bool may_be_found_by_name(const char *folders, const char *path, const char *link)
{
	/* A link with a folder is to the part that dwz took out of several debug files. */
	if (!path || (link && strchr(link, '/')) || is_on_path(folders, path, link))
		return true;

	char *const real = realpath(path, NULL);
	const bool is_there = real && strcmp(real, path) != 0 && is_on_path(folders, real, link);

	free(real);
	return is_there;
}

/*
 * Finds what dwfl_standard_find_debuginfo() does. That loads libdebuginfod and its thirty libraries
 * at its first failure, a quarter of a report's time, so it is not called where it is sure to fail.
 */
static int debug_file_find(Dwfl_Module *module, void **user, const char *module_name,
			   Dwarf_Addr base, const char *path, const char *link, GElf_Word checksum,
			   char **found)
{
	const bool searches = getenv("DEBUGINFOD_URLS") || may_be_found_by_name(*user, path, link);

	return (searches ? dwfl_standard_find_debuginfo : dwfl_build_id_find_debuginfo)(
		module, user, module_name, base, path, link, checksum, found);
}

struct binary *binary_open(int fd, const char *path, const char *debug_path, struct pool *strings)
{
	struct binary *const binary = cli_must(calloc(1, sizeof(*binary)));
	Dwarf_Addr bias;
	void **user;

	binary->strings = strings;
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
	debug_info_free(binary->debug_info);
	free(binary->symbols.items);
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

	return size > 0 ? build_id_text(binary->strings, bytes, (size_t)size) : NULL;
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
	LIST_ADD(NULL, &binary->symbols,
		 (struct symbol){
			 .start = address,
			 .end = entry.st_size ? address + entry.st_size
					      : section.sh_addr + section.sh_size,
			 .name = name,
			 .is_sized = entry.st_size != 0,
			 .is_global = GELF_ST_BIND(entry.st_info) != STB_LOCAL,
			 .is_weak = GELF_ST_BIND(entry.st_info) == STB_WEAK,
		 });
}

/* A stripped Go program still has its runtime's table of functions, in this form since Go 1.18. */
static void add_go_functions(struct binary *binary, const Elf_Data *data, uint64_t text)
{
	const struct cursor whole = { data->d_buf, data->d_size, false };
	struct cursor header = whole, names = whole, functions = whole;
	enum { COUNT, FILE_COUNT, TEXT, NAMES, UNITS, FILES, STEPS, FUNCTIONS, WORDS };
	uint64_t words[WORDS];
	uint8_t sizes[4];

	if ((cursor_u32(&header) | 1) != 0xfffffff1)
		return;
	cursor_copy(&header, sizes, sizeof(sizes));
	for (size_t i = 0; i < WORDS; i++)
		words[i] = sizes[3] == sizeof(uint64_t) ? cursor_u64(&header) : cursor_u32(&header);
	/* It may be left for the loader to fill in. */
	text = words[TEXT] ? words[TEXT] : text;
	cursor_take(&names, words[NAMES]);
	cursor_take(&functions, words[FUNCTIONS]);

	struct cursor index = functions;

	for (uint64_t start = cursor_u32(&index), end; words[COUNT]-- && !index.failed;
	     start = end) {
		struct cursor function = functions, name = names;

		cursor_take(&function, cursor_u32(&index) + sizeof(uint32_t));
		cursor_take(&name, cursor_u32(&function));
		end = cursor_u32(&index);
		if (start < end && !function.failed && *cursor_text(&name))
			LIST_ADD(NULL, &binary->symbols,
				 (struct symbol){ text + start, text + end, name.next,
						  .is_sized = true });
	}
}

/* The linker's stubs for calls to libraries have no symbols, so they go by their section's name. */
static void add_from_sections(struct binary *binary)
{
	size_t names;
	GElf_Shdr header;
	const Elf_Data *go_table = NULL;
	uint64_t text = 0;
	bool is_stripped = true;

	if (elf_getshdrstrndx(binary->elf, &names) != 0)
		return;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
		const char *const name = gelf_getshdr(section, &header)
						 ? elf_strptr(binary->elf, names, header.sh_name)
						 : NULL;

		if (name && strstr(name, "plt") && (header.sh_flags & SHF_EXECINSTR))
			LIST_ADD(NULL, &binary->symbols,
				 (struct symbol){
					 .start = header.sh_addr,
					 .end = header.sh_addr + header.sh_size,
					 .name = name,
				 });
		else if (name && strstr(name, ".gopclntab"))
			go_table = elf_getdata(section, NULL);
		else if (name && strcmp(name, ".text") == 0)
			text = header.sh_addr;
		is_stripped &= !name || header.sh_type != SHT_SYMTAB;
	}
	if (is_stripped && go_table && go_table->d_buf)
		add_go_functions(binary, go_table, text);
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
		add_from_sections(binary);
		symbol_table_sort(&binary->symbols);
		for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
			if (segment.p_type == PT_GNU_EH_FRAME)
				mark_function_starts(binary, &segment);
		binary->has_read_symbols = true;
	}
	return &binary->symbols;
}

struct debug_info *binary_debug_info(struct binary *binary)
{
	if (!binary->debug_info) {
		Dwarf_Addr bias = 0;
		Dwarf *const dwarf = dwfl_module_getdwarf(binary->module, &bias);

		binary->debug_info = debug_info_new(dwarf, bias, binary->strings);
	}
	return binary->debug_info;
}

const char *binary_debug_file(struct binary *binary)
{
	const char *file = NULL;

	binary_debug_info(binary);
	binary_symbols(binary);
	dwfl_module_info(binary->module, NULL, NULL, NULL, NULL, NULL, NULL, &file);
	return file ? pool_string(binary->strings, file) : NULL;
}

const struct unwind_rule *binary_unwind_rule(struct binary *binary, uint64_t address,
					     struct pool *rules)
{
	/* A program's start is written by hand, and the dynamic linker's has no frame information.
	 */
	enum { ENTRY_BYTES = 96 };
	/* The second comes last, since it unpacks all of a debug file. */
	Dwarf_CFI *(*const finders[])(Dwfl_Module *, Dwarf_Addr *) = { dwfl_module_eh_cfi,
								       dwfl_module_dwarf_cfi };
	GElf_Ehdr header;

	for (size_t i = 0; i < ARRAY_LENGTH(finders); i++) {
		Dwarf_Frame *frame;
		Dwarf_Addr bias;
		Dwarf_CFI *const table = finders[i](binary->module, &bias);

		if (table && dwarf_cfi_addrframe(table, address - bias, &frame) == 0) {
			const struct unwind_rule *const rule = unwind_rule_of_frame(rules, frame);

			free(frame);
			return rule;
		}
	}
	if (gelf_getehdr(binary->elf, &header) && header.e_entry &&
	    address - header.e_entry < ENTRY_BYTES)
		return &unwind_outermost;

	/* lld writes no rules for its stubs. */
	const struct symbol *const symbol = symbol_table_find(binary_symbols(binary), address);

	return symbol && *symbol->name == '.' && strstr(symbol->name, "plt")
		       ? &unwind_just_called
		       : &unwind_by_frame_pointer;
}
