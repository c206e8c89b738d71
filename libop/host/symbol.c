/* SPDX-License-Identifier: MIT */
#include "host/symbol.h"

#include "support/elf_file.h"
#include "support/kallsyms.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_KEPT = 8, VERSION_IS_HIDDEN = 0x8000 };

struct search {
	struct elf_file file;
	const char *path, *name;
	struct place place;
	struct fault *fault;
	Elf64_Sym found[MOST_KEPT]; /* one for each address */
	size_t count;
	bool found_old_versions; /* and none that a program linked today would get */
	bool is_imported, has_full_table;
	struct suggestion suggestion;
};

static void keep(struct search *search, Elf64_Sym symbol, bool is_old_version)
{
	if (search->count && is_old_version && !search->found_old_versions)
		return;
	if (is_old_version != search->found_old_versions)
		search->count = 0;
	search->found_old_versions = is_old_version;
	for (size_t i = 0; i < search->count; i++)
		if (search->found[i].st_value == symbol.st_value)
			return;
	if (search->count < MOST_KEPT)
		search->found[search->count++] = symbol;
}

/* The full table spells an old version as NAME@VERSION, and today's as NAME@@VERSION. */
static void consider(struct search *search, Elf64_Sym symbol, const char *name, bool is_hidden)
{
	const size_t length = strlen(search->name);

	if (strncmp(name, search->name, length) != 0 || (name[length] && name[length] != '@')) {
		if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
			suggestion_offer(&search->suggestion, name);
	} else if (symbol.st_shndx == SHN_UNDEF) {
		search->is_imported = true;
	} else {
		keep(search, symbol, is_hidden || (name[length] && name[length + 1] != '@'));
	}
}

/* The versions of the symbols in the table at `index`, or NULL. */
static Elf64_Half *read_versions(const struct elf_file *file, size_t index, size_t count)
{
	Elf64_Shdr section;

	for (size_t i = 0; elf_file_section(file, i, &section); i++)
		if (section.sh_type == SHT_GNU_versym && section.sh_link == index &&
		    section.sh_size >= count * sizeof(Elf64_Half))
			return elf_file_contents(file, &section);
	return NULL;
}

static bool search_table(struct search *search, size_t index, const Elf64_Shdr *table)
{
	const struct elf_file *const file = &search->file;
	const size_t count = elf_file_symbol_count(file, table);
	Elf64_Shdr strings;

	if (!elf_file_section(file, table->sh_link, &strings))
		return false;

	void *const symbols = elf_file_contents(file, table);
	char *const names = elf_file_contents(file, &strings);
	Elf64_Half *const versions = read_versions(file, index, count);
	const bool is_readable = symbols && names;

	for (size_t i = 0; is_readable && i < count; i++) {
		const Elf64_Sym symbol = elf_file_symbol(file, symbols, i);

		if (symbol.st_name < strings.sh_size)
			consider(search, symbol, names + symbol.st_name,
				 versions && (versions[i] & VERSION_IS_HIDDEN));
	}
	free(versions);
	free(names);
	free(symbols);
	return is_readable;
}

/* Where every call passes: past POWER's global entry, and without Arm's Thumb bit. */
static uint64_t entry_of(const struct elf_file *file, const Elf64_Sym *symbol)
{
	if (file->machine == EM_PPC64)
		return symbol->st_value + (uint64_t)PPC64_LOCAL_ENTRY_OFFSET(symbol->st_other);
	return file->machine == EM_ARM ? symbol->st_value & ~UINT64_C(1) : symbol->st_value;
}

static bool offset_of_code(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
	Elf64_Phdr segment;

	for (size_t i = 0; elf_file_segment(file, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
		    address - segment.p_vaddr < segment.p_filesz) {
			*offset = address - segment.p_vaddr + segment.p_offset;
			return true;
		}
	return false;
}

static int refuse_missing(const struct search *search)
{
	struct fault *const fault = search->fault;

	fault_set(fault, search->place, "%s has no function '%s'", search->path, search->name);
	if (search->is_imported)
		fault_hint(fault,
			   "it takes that from a library: probe the library, which ldd shows");
	else if (!fault_suggest(fault, &search->suggestion))
		fault_hint(fault, "%s",
			   search->has_full_table ? "it may have been inlined; C++ and Rust names "
						    "are needed as nm prints them"
						  : "the file is stripped, so only the functions "
						    "that it exports have names");
	return -ENOENT;
}

static int refuse_ambiguous(const struct search *search)
{
	fault_set(search->fault, search->place,
		  "'%s' is ambiguous: %s has several symbols of that name", search->name,
		  search->path);
	for (size_t i = 0; i < search->count; i++) {
		char text[sizeof("0x") + 2 * sizeof(uint64_t)];
		uint64_t offset;

		if (!offset_of_code(&search->file, entry_of(&search->file, &search->found[i]),
				    &offset))
			continue;
		snprintf(text, sizeof(text), "%#" PRIx64, offset);
		fault_hint_choice(search->fault, "in place of the name, give one of the offsets",
				  text);
	}
	return -EINVAL;
}

static int choose(const struct search *search, uint64_t displacement, uint64_t *offset)
{
	const Elf64_Sym *const symbol = search->found;
	struct fault *const fault = search->fault;

	if (search->count != 1)
		return search->count ? refuse_ambiguous(search) : refuse_missing(search);
	if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC) {
		fault_set(fault, search->place,
			  "'%s' is an indirect function (IFUNC): it runs once, to choose among "
			  "several versions",
			  search->name);
		fault_hint(fault, "probe the version that this CPU runs, which a profile names");
		return -EINVAL;
	}
	if (displacement && displacement >= symbol->st_size)
		return FAIL(fault, EINVAL, search->place, "'%s' is only %" PRIu64 " bytes long",
			    search->name, symbol->st_size);
	if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT &&
	    offset_of_code(&search->file,
			   displacement ? symbol->st_value + displacement
					: entry_of(&search->file, symbol),
			   offset))
		return 0;
	fault_set(fault, search->place, "'%s' in %s is not a function", search->name, search->path);
	fault_hint(fault, "mem:ADDRESS watches a variable");
	return -EINVAL;
}

static int search_file(struct search *search, int fd)
{
	Elf64_Shdr section;

	if (!elf_file_open(&search->file, fd))
		return FAIL(search->fault, ENOEXEC, search->place,
			    "%s is not a program or a library", search->path);
	for (size_t i = 0; elf_file_section(&search->file, i, &section); i++) {
		search->has_full_table |= section.sh_type == SHT_SYMTAB;
		if ((section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM) &&
		    !search_table(search, i, &section))
			return FAIL(search->fault, EIO, search->place,
				    "the symbols of %s are damaged", search->path);
	}
	return 0;
}

int symbol_file_offset(const char *path, const char *name, uint64_t displacement,
		       struct place place, uint64_t *offset, struct fault *fault)
{
	struct search search = { .path = path,
				 .name = name,
				 .place = place,
				 .fault = fault,
				 .suggestion.typed = span_of(name) };
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), error = errno;

	if (fd < 0)
		return FAIL(fault, error, place, "cannot read %s: %s", path, strerror(error));

	int result = search_file(&search, fd);

	if (result == 0)
		result = choose(&search, displacement, offset);
	close(fd);
	return result;
}

struct kernel_search {
	struct suggestion suggestion;
	size_t count;
};

static bool count_function(void *user, const struct kallsyms_entry *symbol)
{
	struct kernel_search *const search = user;

	search->count +=
		symbol->is_code && span_equals(search->suggestion.typed, symbol->name.start);
	if (symbol->is_code && !search->count)
		suggestion_offer(&search->suggestion, symbol->name.start);
	return true;
}

/* Before Linux 6.6, the kernel takes the first of several functions with one name. */
int symbol_check_kernel(const char *root, const char *name, struct place place, struct fault *fault)
{
	struct kernel_search search = { .suggestion.typed = span_of(name) };

	if (kallsyms_visit(root, count_function, &search) < 0 || search.count == 1)
		return 0;
	if (search.count) {
		fault_set(fault, place,
			  "'%s' is ambiguous: the kernel has %zu functions of that name", name,
			  search.count);
		fault_hint(fault,
			   "in place of the name, give one of the addresses in /proc/kallsyms");
		return -EINVAL;
	}
	fault_set(fault, place, "the kernel has no function '%s'", name);
	if (!fault_suggest(fault, &search.suggestion))
		fault_hint(fault, "it may have been inlined, or be in a module that is not loaded");
	return -ENOENT;
}
