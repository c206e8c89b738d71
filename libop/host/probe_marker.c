/* SPDX-License-Identifier: MIT */
/* The markers that <sys/sdt.h> leaves in a file, as notes. */
#include "host/probe.h"

#include <stdlib.h>
#include <sys/param.h>

enum { NOTE_TYPE = 3 };
/* A note has these addresses, and then its provider, its name and its arguments as strings. */
enum { CODE_WORD, BASE_WORD, SEMAPHORE_WORD, ADDRESSES };

static uint64_t address_at(const struct elf_file *elf, const char *note, size_t index)
{
	uint64_t wide = 0;
	uint32_t narrow = 0;

	if (elf->is_wide)
		memcpy(&wide, note + index * sizeof(wide), sizeof(wide));
	else
		memcpy(&narrow, note + index * sizeof(narrow), sizeof(narrow));
	return wide | narrow;
}

static int add_marker(struct probe_search *search, const struct probe_file *file,
		      const struct elf_file *elf, const char *note)
{
	Elf64_Shdr base;
	/* Prelinking moves a file's addresses, and leaves its notes as they were. */
	const uint64_t moved = elf_file_find_section(elf, ".stapsdt.base", &base)
				       ? base.sh_addr - address_at(elf, note, BASE_WORD)
				       : 0;
	const uint64_t semaphore = address_at(elf, note, SEMAPHORE_WORD);
	struct probe_site site = { .file = file };

	/* The linker leaves the notes of code that it has thrown away. */
	if (!elf_file_offset_of(elf, address_at(elf, note, CODE_WORD) + moved, PF_X,
				&site.offset) ||
	    !address_at(elf, note, CODE_WORD))
		return 0;
	if (semaphore && !elf_file_offset_of(elf, semaphore + moved, PF_W, &site.semaphore))
		return FAIL(search->fault, ENOTSUP, search->place,
			    "the semaphore of '%s' is not in %s, so the kernel cannot set it",
			    search->probe->name, file->name);
	return probe_add_site(search, site);
}

int probe_search_marker(struct probe_search *search, const struct probe_file *file,
			const struct elf_file *elf)
{
	const struct probe *const probe = search->probe;
	const size_t before = search->sites.count;
	const size_t addresses = ADDRESSES * (elf->is_wide ? sizeof(uint64_t) : sizeof(uint32_t));
	const char *const wanted =
		arena_printf(search->arena, "%s:%s", probe->provider, probe->name);
	struct suggestion suggestion = { .typed = span_of(wanted ? wanted : "") };
	Elf64_Shdr section;
	char *const notes = elf_file_named_contents(elf, ".note.stapsdt", &section);
	Elf32_Nhdr header;
	int result = wanted ? 0 : FAIL_NO_MEMORY(search->fault);

	for (uint64_t at = 0; notes && result == 0 && at + sizeof(header) <= section.sh_size;) {
		memcpy(&header, notes + at, sizeof(header));
		at += sizeof(header) + roundup((uint64_t)header.n_namesz, sizeof(uint32_t));
		if (at + header.n_descsz > section.sh_size)
			break;

		char *const note = notes + at;
		char *const gap = header.n_descsz > addresses ? memchr(note + addresses, '\0',
								       header.n_descsz - addresses)
							      : NULL;

		at += roundup((uint64_t)header.n_descsz, sizeof(uint32_t));
		if (!gap || header.n_type != NOTE_TYPE)
			continue;
		*gap = ':';
		suggestion_offer(&suggestion, note + addresses);
		if (strcmp(note + addresses, wanted) == 0)
			result = add_marker(search, file, elf, note);
	}
	free(notes);
	if (result < 0 || search->sites.count > before)
		return result;
	fault_set(search->fault, search->place, "%s has no marker '%s'", file->name, wanted);
	if (!fault_suggest(search->fault, &suggestion))
		fault_hint(search->fault, "'readelf -n' shows those that it has");
	return -ENOENT;
}
