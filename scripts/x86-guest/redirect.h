/* SPDX-License-Identifier: MIT */
/* Included before every file of arch/x86/events, to send its register accesses to the simulator. */
#ifndef PMU_SIM_REDIRECT_H
#define PMU_SIM_REDIRECT_H

/* The real accessors are defined first, so that including them later changes nothing. */
#include <asm/cpu.h>
#include <asm/msr.h>
#include <asm/processor.h>

#include "pmu-sim.h"

static inline u64 pmu_sim_value(u32 msr)
{
	u64 value;

	pmu_sim_read(msr, &value);
	return value;
}

static inline u32 pmu_sim_cpuid_ebx(u32 leaf)
{
	u32 eax, ebx, ecx, edx;

	pmu_sim_cpuid(leaf, &eax, &ebx, &ecx, &edx);
	return ebx;
}

/* Some drivers define this before their first #include. */
#undef pr_fmt
#define pr_fmt(format) format

#undef rdmsrl
#undef rdpmcl
#define rdmsrl(msr, value) ((value) = pmu_sim_value(msr))
#define __rdmsr(msr) pmu_sim_value(msr)
#define rdmsrl_safe(msr, value) pmu_sim_read(msr, value)
#define wrmsrl(msr, value) ((void)pmu_sim_write(msr, value))
#define __wrmsr(msr, low, high) wrmsrl(msr, (u64)(high) << 32 | (u32)(low))
#define wrmsrl_safe(msr, value) pmu_sim_write(msr, value)
#define rdpmcl(index, value) ((value) = pmu_sim_rdpmc(index))
#define cpuid(leaf, eax, ebx, ecx, edx) pmu_sim_cpuid(leaf, eax, ebx, ecx, edx)
#define cpuid_ebx(leaf) pmu_sim_cpuid_ebx(leaf)
#define get_this_hybrid_cpu_type() pmu_sim_core_type()

#endif
