/* SPDX-License-Identifier: MIT */
#include "host/symbol.h"

#include "support/arena.h"
#include "support/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"

enum { VERSION_IS_HIDDEN = 0x8000 };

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

/* The full table spells an old version as NAME@VERSION, and today's as NAME@@VERSION. */
static bool is_spelled_old(const char *name)
{
	const char *const version = strchr(name, '@');

	return version && version[1] != '@';
}

static bool visit_table(const struct elf_file *file, size_t index, const Elf64_Shdr *table,
			symbol_fn *visit, void *user)
{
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
			visit(user, symbol, names + symbol.st_name,
			      versions ? versions[i] & VERSION_IS_HIDDEN
				       : is_spelled_old(names + symbol.st_name));
	}
	free(versions);
	free(names);
	free(symbols);
	return is_readable;
}

static int visit_tables(const struct elf_file *file, symbol_fn *visit, void *user)
{
	bool has_full_table = false;
	Elf64_Shdr section;

	for (size_t i = 0; elf_file_section(file, i, &section); i++) {
		has_full_table |= section.sh_type == SHT_SYMTAB;
		if ((section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM) &&
		    !visit_table(file, i, &section, visit, user))
			return -EIO;
	}
	return has_full_table;
}

/* In hexadecimal; "" if there is none. */
static const char *build_id_of(struct arena *arena, const struct elf_file *file)
{
	enum { LONGEST_NOTE = 256 };
	Elf64_Shdr section;
	unsigned char *const note = elf_file_named_contents(file, ".note.gnu.build-id", &section);
	const char *id = "";

	for (size_t i = sizeof(Elf32_Nhdr) + sizeof(ELF_NOTE_GNU);
	     note && id && i < section.sh_size && i < LONGEST_NOTE; i++)
		id = arena_printf(arena, "%s%02x", id, note[i]);
	free(note);
	return id ? id : "";
}

/* The CRC-32 that a debug link has. */
static uint32_t checksum_of(int fd)
{
	enum { BLOCK_BYTES = 4096, BYTE_BITS = 8 };
	static const uint32_t polynomial = 0xedb88320;
	unsigned char block[BLOCK_BYTES];
	uint32_t sum = UINT32_MAX;

	for (ssize_t length; (length = read(fd, block, sizeof(block))) > 0;)
		for (ssize_t i = 0; i < length; i++) {
			sum ^= block[i];
			for (int bit = 0; bit < BYTE_BITS; bit++)
				sum = sum >> 1 ^ (sum & 1 ? polynomial : 0);
		}
	return ~sum;
}

/* Another build's names would put a probe in the middle of an instruction. */
static int visit_debug_file(struct arena *arena, const struct elf_file *file, const char *root,
			    const char *name, symbol_fn *visit, void *user)
{
	const char *const id = build_id_of(arena, file), *const slash = strrchr(name, '/');
	const int folder = slash ? (int)(slash - name) : 0;
	Elf64_Shdr section;
	char *const link = elf_file_named_contents(file, ".gnu_debuglink", &section);
	const bool has_link = link && section.sh_size > sizeof(uint32_t);
	const char *const paths[] = {
		*id ? arena_printf(arena, "%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root, id,
				   id + 2)
		    : NULL,
		*id && *root
			? arena_printf(arena, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2)
			: NULL,
		has_link ? arena_printf(arena, "%s%.*s/%s", root, folder, name, link) : NULL,
		has_link ? arena_printf(arena, "%s%.*s/.debug/%s", root, folder, name, link) : NULL,
		has_link
			? arena_printf(arena, "%s" DEBUG_FOLDER "%.*s/%s", root, folder, name, link)
			: NULL,
	};
	uint32_t checksum = 0;
	int result = 0;

	if (has_link)
		memcpy(&checksum, link + section.sh_size - sizeof(checksum), sizeof(checksum));
	free(link);
	for (size_t i = 0; result == 0 && i < ARRAY_LENGTH(paths); i++) {
		const int fd = paths[i] ? elf_file_open_path(paths[i]) : -1;
		struct elf_file debug;

		if (fd < 0)
			continue;
		if (elf_file_open(&debug, fd) && (*id ? strcmp(id, build_id_of(arena, &debug)) == 0
						      : checksum == checksum_of(fd)))
			result = visit_tables(&debug, visit, user);
		close(fd);
	}
	return result;
}

int symbols_visit(const struct elf_file *file, const char *root, const char *name, symbol_fn *visit,
		  void *user)
{
	struct arena arena = { 0 };
	int result = visit_tables(file, visit, user);

	if (result == 0)
		result = visit_debug_file(&arena, file, root, name, visit, user);
	arena_release(&arena);
	return result;
}
