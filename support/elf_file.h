/* SPDX-License-Identifier: MIT */
/*
 * The tables of an ELF file of either word size, in this machine's byte order. libelf would do,
 * but loading it would slow every opev command.
 */
#ifndef OPEV_SUPPORT_ELF_FILE_H
#define OPEV_SUPPORT_ELF_FILE_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

struct elf_file {
	int fd; /* stays the caller's */
	bool is_wide;
	unsigned machine, segment_count, section_count, names_section;
	uint64_t size, segments_at, sections_at;
};

/* A descriptor or a negative errno: -ENOEXEC for a device or a pipe, which it does not open. */
int elf_file_open_path(const char *path);

/* Each of these is false if the file does not have what is asked for. */
bool elf_file_open(struct elf_file *file, int fd);
bool elf_file_segment(const struct elf_file *file, size_t index, Elf64_Phdr *segment);
bool elf_file_section(const struct elf_file *file, size_t index, Elf64_Shdr *section);
bool elf_file_find_section(const struct elf_file *file, const char *name, Elf64_Shdr *section);
/* Where an address is in the file, if it is in a segment with those PF_ flags. */
bool elf_file_offset_of(const struct elf_file *file, uint64_t address, unsigned flags,
			uint64_t *offset);

/* The section's bytes and a NUL, to be freed; NULL if they cannot be had. */
void *elf_file_contents(const struct elf_file *file, const Elf64_Shdr *section);
void *elf_file_named_contents(const struct elf_file *file, const char *name, Elf64_Shdr *section);

size_t elf_file_symbol_count(const struct elf_file *file, const Elf64_Shdr *table);
/* `contents` is that of a symbol table. */
Elf64_Sym elf_file_symbol(const struct elf_file *file, const void *contents, size_t index);

#endif
