/* SPDX-License-Identifier: MIT */
#include "support/elf_file.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_at(const struct elf_file *file, uint64_t offset, void *data, size_t size)
{
	return offset <= file->size && pread(file->fd, data, size, (off_t)offset) == (ssize_t)size;
}

int elf_file_open_path(const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return -ENOEXEC;

	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return fd < 0 ? -errno : fd;
}

bool elf_file_open(struct elf_file *file, int fd)
{
	const int own_order = BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB;
	struct stat status;
	Elf32_Ehdr narrow;
	Elf64_Ehdr wide;

	*file = (struct elf_file){ .fd = fd };
	if (fstat(fd, &status) < 0 || !read_at(file, 0, &wide, sizeof(wide)) ||
	    memcmp(wide.e_ident, ELFMAG, SELFMAG) != 0 || wide.e_ident[EI_DATA] != own_order)
		return false;
	memcpy(&narrow, &wide, sizeof(narrow));
	file->size = (uint64_t)status.st_size;
	file->is_wide = wide.e_ident[EI_CLASS] == ELFCLASS64;
	file->machine = wide.e_machine;
	file->segment_count = file->is_wide ? wide.e_phnum : narrow.e_phnum;
	file->section_count = file->is_wide ? wide.e_shnum : narrow.e_shnum;
	file->names_section = file->is_wide ? wide.e_shstrndx : narrow.e_shstrndx;
	file->segments_at = file->is_wide ? wide.e_phoff : narrow.e_phoff;
	file->sections_at = file->is_wide ? wide.e_shoff : narrow.e_shoff;
	return true;
}

bool elf_file_segment(const struct elf_file *file, size_t index, Elf64_Phdr *segment)
{
	Elf32_Phdr narrow;
	const size_t size = file->is_wide ? sizeof(*segment) : sizeof(narrow);

	if (index >= file->segment_count ||
	    !read_at(file, file->segments_at + index * size, segment, size))
		return false;
	if (file->is_wide)
		return true;
	memcpy(&narrow, segment, sizeof(narrow));
	*segment = (Elf64_Phdr){ narrow.p_type,	 narrow.p_flags,  narrow.p_offset, narrow.p_vaddr,
				 narrow.p_paddr, narrow.p_filesz, narrow.p_memsz,  narrow.p_align };
	return true;
}

bool elf_file_section(const struct elf_file *file, size_t index, Elf64_Shdr *section)
{
	Elf32_Shdr narrow;
	const size_t size = file->is_wide ? sizeof(*section) : sizeof(narrow);

	if (index >= file->section_count ||
	    !read_at(file, file->sections_at + index * size, section, size))
		return false;
	if (file->is_wide)
		return true;
	memcpy(&narrow, section, sizeof(narrow));
	*section = (Elf64_Shdr){ narrow.sh_name,   narrow.sh_type,   narrow.sh_flags,
				 narrow.sh_addr,   narrow.sh_offset, narrow.sh_size,
				 narrow.sh_link,   narrow.sh_info,   narrow.sh_addralign,
				 narrow.sh_entsize };
	return true;
}

bool elf_file_find_section(const struct elf_file *file, const char *name, Elf64_Shdr *section)
{
	Elf64_Shdr table;
	char *const names = elf_file_section(file, file->names_section, &table)
				    ? elf_file_contents(file, &table)
				    : NULL;
	bool is_found = false;

	for (size_t i = 0; names && !is_found && elf_file_section(file, i, section); i++)
		is_found = section->sh_name < table.sh_size &&
			   strcmp(names + section->sh_name, name) == 0;
	free(names);
	return is_found;
}

bool elf_file_offset_of(const struct elf_file *file, uint64_t address, unsigned flags,
			uint64_t *offset)
{
	Elf64_Phdr segment;

	for (size_t i = 0; elf_file_segment(file, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & flags) == flags &&
		    address - segment.p_vaddr < segment.p_filesz) {
			*offset = address - segment.p_vaddr + segment.p_offset;
			return true;
		}
	return false;
}

void *elf_file_named_contents(const struct elf_file *file, const char *name, Elf64_Shdr *section)
{
	return elf_file_find_section(file, name, section) ? elf_file_contents(file, section) : NULL;
}

void *elf_file_contents(const struct elf_file *file, const Elf64_Shdr *section)
{
	if (section->sh_size > file->size || section->sh_size >= SIZE_MAX)
		return NULL;

	char *const bytes = calloc(1, (size_t)section->sh_size + 1);

	if (bytes && read_at(file, section->sh_offset, bytes, (size_t)section->sh_size))
		return bytes;
	free(bytes);
	return NULL;
}

size_t elf_file_symbol_count(const struct elf_file *file, const Elf64_Shdr *table)
{
	return (size_t)table->sh_size / (file->is_wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
}

Elf64_Sym elf_file_symbol(const struct elf_file *file, const void *contents, size_t index)
{
	if (file->is_wide)
		return ((const Elf64_Sym *)contents)[index];

	const Elf32_Sym narrow = ((const Elf32_Sym *)contents)[index];

	return (Elf64_Sym){ narrow.st_name,  narrow.st_info,  narrow.st_other,
			    narrow.st_shndx, narrow.st_value, narrow.st_size };
}
