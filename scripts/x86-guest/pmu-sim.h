/* SPDX-License-Identifier: MIT */
/* What the kernel calls in the simulated PMU. */
#ifndef PMU_SIM_H
#define PMU_SIM_H

#include <linux/types.h>

struct pt_regs;

/* In place of the instructions. A register that is not simulated gives -EIO, and reads 0. */
int pmu_sim_read(u32 msr, u64 *value);
int pmu_sim_write(u32 msr, u64 value);
u64 pmu_sim_rdpmc(u32 index);
void pmu_sim_cpuid(u32 leaf, u32 *eax, u32 *ebx, u32 *ecx, u32 *edx);
u8 pmu_sim_core_type(void);

/* From the hooks, with interrupts off. */
void pmu_sim_enter_user(void);
void pmu_sim_enter_kernel(void);
void pmu_sim_halt(void);
/* Calls @handler if a counter has overflowed. */
void pmu_sim_nmi(struct pt_regs *regs, void (*handler)(struct pt_regs *));

#endif
