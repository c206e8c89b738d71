/* SPDX-License-Identifier: MIT */
/*
 * Takes the start of the data as a function's call frame instructions, and the rest as a sample's
 * registers and stack.
 */
#include "tests/fuzz/fuzz.h"

#include "tools/symbols/unwind.h"

#include <dwarf.h>
#include <stdlib.h>

enum { CODE = 0x1000, INSTRUCTION_BYTES = 64 };

/* An ELF file with nothing but an .eh_frame, of one CIE and one FDE. */
struct tiny_elf {
	Elf64_Ehdr header;
	Elf64_Shdr sections[3];
	char names[16];
	uint32_t cie_size, cie_id;
	uint8_t cie[8];
	uint32_t fde_size, cie_distance;
	uint64_t start, length;
	uint8_t instructions[INSTRUCTION_BYTES];
	uint32_t end;
};

#define FROM_CIE(member) (offsetof(struct tiny_elf, member) - offsetof(struct tiny_elf, cie_size))

static const struct tiny_elf empty = {
	.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				 EV_CURRENT },
		    .e_type = ET_DYN,
		    .e_machine = EM_X86_64,
		    .e_version = EV_CURRENT,
		    .e_shoff = offsetof(struct tiny_elf, sections),
		    .e_ehsize = sizeof(Elf64_Ehdr),
		    .e_shentsize = sizeof(Elf64_Shdr),
		    .e_shnum = 3,
		    .e_shstrndx = 1 },
	.sections = { [1] = { .sh_type = SHT_STRTAB,
			      .sh_offset = offsetof(struct tiny_elf, names),
			      .sh_size = 16 },
		      [2] = { .sh_name = 1,
			      .sh_type = SHT_PROGBITS,
			      .sh_offset = offsetof(struct tiny_elf, cie_size),
			      .sh_size = FROM_CIE(end) + sizeof(uint32_t) } },
	.names = "\0.eh_frame",
	.cie_size = 12,
	/* Version 1, no augmentation, the two alignments, the return address's column; the CFA. */
	.cie = { 1, 0, 1, 0x78, 16, DW_CFA_def_cfa, 7, 8 },
	.fde_size = FROM_CIE(end) - FROM_CIE(cie_distance),
	.cie_distance = FROM_CIE(cie_distance),
	.start = CODE,
	.length = 16,
};

static void unwind_with(const struct unwind_rule *rule, struct cursor rest)
{
	const struct register_set *const set = register_set_find("x86_64", 1 + rest.left % 2);
	struct perf_counter counter = { .attr.sample_regs_user = set->mask };
	struct perf_sample sample = { .counter = &counter };
	struct unwinding state;

	sample.registers = cursor_take(&rest, 9 * sizeof(uint64_t));
	sample.stack = rest;
	if (unwind_start(&state, set, &sample))
		while (unwind_step(&state, rule) == UNWIND_CALLER)
			continue;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor rest = { (const char *)data, size, false };
	struct tiny_elf file = empty;
	struct pool rules = { 0 };
	Dwarf_Frame *frame = NULL;

	cursor_copy(&rest, file.instructions, sizeof(file.instructions));
	/* libdw makes room for any register that is named, so no number may be of many bytes. */
	for (size_t i = 1; i < sizeof(file.instructions); i++)
		if (file.instructions[i - 1] & 0x80)
			file.instructions[i] &= 0x7f;
	elf_version(EV_CURRENT);

	Elf *const elf = elf_memory((char *)&file, sizeof(file));
	Dwarf_CFI *const table = dwarf_getcfi_elf(elf);

	if (!table)
		abort();
	if (dwarf_cfi_addrframe(table, CODE, &frame) == 0)
		unwind_with(unwind_rule_of_frame(&rules, frame), rest);
	unwind_with(&unwind_by_frame_pointer, rest);
	free(frame);
	pool_free(&rules);
	dwarf_cfi_end(table);
	elf_end(elf);
	return 0;
}
