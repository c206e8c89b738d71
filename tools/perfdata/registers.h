/* SPDX-License-Identifier: MIT */
/* The registers that a sample needs for unwinding, as the kernel and as DWARF number them. */
#ifndef OPEV_TOOLS_PERFDATA_REGISTERS_H
#define OPEV_TOOLS_PERFDATA_REGISTERS_H

#include <stdint.h>

/* Above the highest of DWARF's numbers that any set has. */
enum { DWARF_REGISTERS = 66, NO_REGISTER = UINT8_MAX };

struct register_set {
	const char *machines; /* patterns for uname's name */
	uint64_t abi;	      /* PERF_SAMPLE_REGS_ABI_32 or _64 */
	uint64_t mask;	      /* for attr.sample_regs_user */
	uint64_t code_bits;   /* of a return address; the others may sign it */
	uint16_t elf_machine;
	uint8_t word_size;
	uint8_t sampled_pc; /* by the kernel's number; the next two by DWARF's */
	uint8_t stack_pointer;
	uint8_t frame_pointer; /* to the caller's, and then the return address; or NO_REGISTER */
	uint8_t link;	       /* which a call leaves the return address in; 0 for the stack */
	uint8_t alike_count;   /* so many registers, from 0, have the same number in both */
	uint8_t others[23];    /* DWARF's numbers for those that follow; 0 for none */
};

/*
 * For tasks of that ABI on such a machine, or on this one if `machine` is NULL. An `abi` of 0 is
 * the machine's own. NULL if opev cannot unwind there.
 */
const struct register_set *register_set_find(const char *machine, uint64_t abi);
/* DWARF's number for one of the kernel's, or NO_REGISTER. */
unsigned register_set_dwarf(const struct register_set *set, unsigned sampled);

#endif
