/* SPDX-License-Identifier: MIT */
#include "tools/perfdata/registers.h"

#include "support/text.h"

#include <elf.h>
#include <linux/perf_event.h>
#include <sys/utsname.h>

#define LOW_BITS(count) ((UINT64_C(1) << (count)) - 1)

/* From the kernel's <asm/perf_regs.h> and each processor's ABI. A machine's own ABI is first. */
static const struct register_set sets[] = {
	{ .machines = "x86_64",
	  .elf_machine = EM_X86_64,
	  .abi = PERF_SAMPLE_REGS_ABI_64,
	  .mask = 0xff0fff, /* the kernel refuses DS, ES, FS and GS */
	  .code_bits = UINT64_MAX,
	  .word_size = 8,
	  .sampled_pc = 8,
	  .stack_pointer = 7,
	  .frame_pointer = 6,
	  .alike_count = 1,
	  .others = { 3, 2, 1, 4, 5, 6, 7, 16, [15] = 8, 9, 10, 11, 12, 13, 14, 15 } },
	{ .machines = "x86_64,i?86",
	  .elf_machine = EM_386,
	  .abi = PERF_SAMPLE_REGS_ABI_32,
	  .mask = LOW_BITS(12),
	  .code_bits = UINT32_MAX,
	  .word_size = 4,
	  .sampled_pc = 8,
	  .stack_pointer = 4,
	  .frame_pointer = 5,
	  .alike_count = 1,
	  .others = { 3, 1, 2, 6, 7, 5, 4, 8 } },
	{ .machines = "aarch64,arm64",
	  .elf_machine = EM_AARCH64,
	  .abi = PERF_SAMPLE_REGS_ABI_64,
	  .mask = LOW_BITS(33),
	  .code_bits = LOW_BITS(48),
	  .word_size = 8,
	  .sampled_pc = 32,
	  .stack_pointer = 31,
	  .frame_pointer = 29,
	  .link = 30,
	  .alike_count = 32 },
	{ .machines = "ppc64*",
	  .elf_machine = EM_PPC64,
	  .abi = PERF_SAMPLE_REGS_ABI_64,
	  .mask = LOW_BITS(37),
	  .code_bits = UINT64_MAX,
	  .word_size = 8,
	  .sampled_pc = 32,
	  .stack_pointer = 1,
	  .frame_pointer = NO_REGISTER,
	  .link = 65,
	  .alike_count = 32,
	  .others = { [4] = 65 } },
};

const struct register_set *register_set_find(const char *machine, uint64_t abi)
{
	struct utsname system;

	if (!machine)
		machine = uname(&system) == 0 ? system.machine : "";
	for (const struct register_set *set = sets; set < sets + ARRAY_LENGTH(sets); set++)
		if ((!abi || abi == set->abi) && patterns_match(set->machines, machine))
			return set;
	return NULL;
}

unsigned register_set_dwarf(const struct register_set *set, unsigned sampled)
{
	if (sampled < set->alike_count)
		return sampled;
	sampled -= set->alike_count;
	return sampled < sizeof(set->others) && set->others[sampled] ? set->others[sampled]
								     : NO_REGISTER;
}
