/* SPDX-License-Identifier: MIT */
#include "tools/perfdata/build_id.h"

#include "support/elf_file.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Linkers put the build id among the first few notes. */
enum { NOTES_BYTES = 4096 };

static uint64_t round_up(uint64_t size, uint64_t multiple)
{
	return (size + multiple - 1) / multiple * multiple;
}

static struct build_id find_in_notes(const unsigned char *notes, size_t size, uint64_t alignment)
{
	const uint64_t multiple = alignment == sizeof(uint64_t) ? alignment : sizeof(uint32_t);
	struct build_id id = { 0 };
	Elf32_Nhdr note;

	for (uint64_t at = 0; at + sizeof(note) <= size;) {
		memcpy(&note, notes + at, sizeof(note));

		const uint64_t name = at + sizeof(note);
		const uint64_t value = round_up(name + note.n_namesz, multiple);

		if (value + note.n_descsz > size)
			break;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    memcmp(notes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0 &&
		    note.n_descsz <= sizeof(id.bytes)) {
			id.size = (uint8_t)note.n_descsz;
			memcpy(id.bytes, notes + value, id.size);
			break;
		}
		at = round_up(value + note.n_descsz, multiple);
	}
	return id;
}

static struct build_id read_notes(int fd, const Elf64_Phdr *segment)
{
	unsigned char notes[NOTES_BYTES];
	const ssize_t size =
		pread(fd, notes,
		      segment->p_filesz < sizeof(notes) ? (size_t)segment->p_filesz : sizeof(notes),
		      (off_t)segment->p_offset);

	return find_in_notes(notes, size > 0 ? (size_t)size : 0, segment->p_align);
}

struct build_id build_id_of_elf(int fd)
{
	struct build_id id = { 0 };
	struct elf_file file;
	Elf64_Phdr segment;

	if (!elf_file_open(&file, fd))
		return id;
	for (size_t i = 0; !id.size && elf_file_segment(&file, i, &segment); i++)
		if (segment.p_type == PT_NOTE)
			id = read_notes(fd, &segment);
	return id;
}

struct build_id build_id_of_kernel(const char *root, const char *module)
{
	char *const path =
		module ? cli_format("%s/sys/module/%s/notes/.note.gnu.build-id", root, module)
		       : cli_format("%s/sys/kernel/notes", root);
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	free(path);
	if (fd < 0)
		return (struct build_id){ 0 };

	const struct build_id id = read_notes(fd, &(Elf64_Phdr){ .p_filesz = NOTES_BYTES });

	close(fd);
	return id;
}

struct build_id build_id_of_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const ElfW(Ehdr) *const header = (const void *)getauxval(AT_SYSINFO_EHDR);
	const unsigned char *const image = (const void *)header;
	struct build_id id = { 0 };

	for (size_t i = 0; header && !id.size && i < header->e_phnum; i++) {
		const ElfW(Phdr) *const segment =
			(const void *)(image + header->e_phoff + i * header->e_phentsize);

		if (segment->p_type == PT_NOTE)
			id = find_in_notes(image + segment->p_offset, segment->p_filesz,
					   segment->p_align);
	}
	return id;
}

bool build_id_equal(const struct build_id *left, const struct build_id *right)
{
	return left->size == right->size && memcmp(left->bytes, right->bytes, left->size) == 0;
}

const char *build_id_text(struct pool *strings, const unsigned char *bytes, size_t size)
{
	char digits[2 * PERFDATA_BUILD_ID_MAX + 1];

	/* The format cuts long ids, and old writers pad short ones. */
	if (size > PERFDATA_BUILD_ID_MAX)
		size = PERFDATA_BUILD_ID_MAX;
	while (size && bytes[size - 1] == 0)
		size--;
	for (size_t i = 0; i < size; i++)
		sprintf(digits + 2 * i, "%02x", bytes[i]);
	return size ? pool_string(strings, digits) : NULL;
}
