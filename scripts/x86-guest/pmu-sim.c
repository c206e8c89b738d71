// SPDX-License-Identifier: MIT
/*
 * Simulated PMU and RAPL registers for the kernel's x86 drivers, which QEMU has none for. This is
 * kernel code. docs/guests.md describes what it counts, and its parameters.
 *
 * Time is the TSC, which "-icount shift=0" makes a count of instructions. A change of mode only
 * notes the time; the counters catch up when a register is touched. An overflow is a real NMI,
 * sent by a comparator of the HPET, which the kernel is told to leave alone.
 */
#include <linux/io.h>
#include <linux/kdebug.h>
#include <linux/moduleparam.h>
#include <linux/percpu.h>
#include <linux/sysfs.h>
#include <linux/topology.h>
#include <linux/uaccess.h>

#include <asm/apic.h>
#include <asm/cpufeature.h>
#include <asm/hpet.h>
#include <asm/msr.h>
#include <asm/perf_event.h>
#include <asm/trapnr.h>

#include "pmu-sim.h"

#define GENERAL_MAX 8
#define FIXED_MAX 4
#define RATES_MAX 256
#define WIDTH 48
#define PER_MILLE 1000
#define NEVER U64_MAX

#define CODE_BITS (AMD64_EVENTSEL_EVENT | ARCH_PERFMON_EVENTSEL_UMASK)
#define FILTER_BITS                                                                                \
	(ARCH_PERFMON_EVENTSEL_EDGE | ARCH_PERFMON_EVENTSEL_ANY | ARCH_PERFMON_EVENTSEL_INV |      \
	 ARCH_PERFMON_EVENTSEL_CMASK)
#define MODE_BITS (ARCH_PERFMON_EVENTSEL_USR | ARCH_PERFMON_EVENTSEL_OS)
#define INTEL_CYCLES 0x3c
#define AMD_CYCLES 0x76
#define INSTRUCTIONS 0xc0
#define REFERENCE_CYCLES 0x300
/* The most that an AMD counter adds in a cycle, unless the next one is merged with it. */
#define AMD_UNPAIRED_MAX 15
#define AMD_MERGE (AMD64_EVENTSEL_EVENT | ARCH_PERFMON_EVENTSEL_ENABLE)
/* In the register of capabilities. */
#define CAN_WRITE_FULL_WIDTH BIT(13)
#define HAS_TOPDOWN BIT(15)

/* ---- Parameters, on the kernel's command line and in /sys/module/pmu_sim/parameters ---- */

static uint version, counters, fixed;
static bool topdown, hybrid;
module_param(counters, uint, 0444);
module_param(fixed, uint, 0444);
module_param(topdown, bool, 0444);

static bool ignore_edge, ignore_modes, ignore_everything, ignore_overflow;
module_param(ignore_edge, bool, 0644);
module_param(ignore_modes, bool, 0644);
module_param(ignore_everything, bool, 0644);
module_param(ignore_overflow, bool, 0644);

static uint idle_watts = 10, user_watts = 40, kernel_watts = 40;
module_param(idle_watts, uint, 0644);
module_param(user_watts, uint, 0644);
module_param(kernel_watts, uint, 0644);

static struct rate {
	u64 code;
	u32 per_mille;
} rates[RATES_MAX];
static uint rate_count, other_rate;
module_param(other_rate, uint, 0644);

/* ---- The registers of one CPU ---- */

enum mode { KERNEL, USER, HALTED, MODES };

struct counter {
	u64 select; /* of a fixed counter, what a general one would need to count the same */
	u64 value;
	u32 fraction; /* in thousandths */
};

struct core {
	struct counter counter[GENERAL_MAX + FIXED_MAX];
	u64 fixed_control, global_control, global_status;
	u64 offcore[2], load_latency, frontend;

	enum mode mode;
	u64 since;			  /* the TSC up to which time has been added to @spent */
	u64 spent[MODES], entries[MODES]; /* what the counters have yet to catch up with */
	u64 nanojoules;			  /* on top of the idle power */

	u64 alarm;	    /* the TSC at which the NMI is due */
	u64 soonest[MODES]; /* no counter overflows before this by running in that mode */
	bool has_comparator;
	bool watches_entries; /* one may overflow by a change of mode alone */
	bool overflowed;      /* an interrupt is owed */
	bool busy;	      /* an NMI now would find the above half changed */
};

static DEFINE_PER_CPU(struct core, cores) = {
	.global_control = GENMASK(GENERAL_MAX - 1, 0),
	.alarm = NEVER,
	.soonest = { NEVER, NEVER, NEVER },
};

static bool is_amd(void)
{
	return boot_cpu_data.x86_vendor == X86_VENDOR_AMD;
}

/* A counter's bit in the global registers. */
static u64 global_bit(uint index)
{
	return BIT_ULL(index < GENERAL_MAX ? index : INTEL_PMC_IDX_FIXED + index - GENERAL_MAX);
}

static bool is_running(const struct core *core, uint index)
{
	return core->counter[index].select & ARCH_PERFMON_EVENTSEL_ENABLE &&
	       (version < 2 || core->global_control & global_bit(index));
}

static struct rate *find_rate(u64 code)
{
	for (uint i = 0; i < rate_count; i++)
		if (rates[i].code == code)
			return &rates[i];
	return NULL;
}

static u32 rate_of(u64 code)
{
	const struct rate *rate = find_rate(code);

	if (rate)
		return rate->per_mille;
	if (code == (is_amd() ? AMD_CYCLES : INTEL_CYCLES) || code == REFERENCE_CYCLES)
		return PER_MILLE;
	return code == INSTRUCTIONS ? 2 * PER_MILLE : other_rate;
}

/* How a running counter advances. */
struct pace {
	bool counts[MODES];
	u32 per_mille;	/* for each cycle in one of those modes */
	bool per_entry; /* and 1 for each entry into it */
};

static struct pace pace_of(const struct core *core, uint index)
{
	u64 select = core->counter[index].select;
	u64 code = select & (is_amd() ? CODE_BITS : INTEL_ARCH_EVENT_MASK);
	const struct rate *filtered;
	struct pace pace = {};

	if (ignore_everything)
		return pace;
	if (ignore_edge)
		select &= ~ARCH_PERFMON_EVENTSEL_EDGE;
	if (ignore_modes)
		select |= MODE_BITS;
	pace.counts[USER] = select & ARCH_PERFMON_EVENTSEL_USR;
	pace.counts[KERNEL] = select & ARCH_PERFMON_EVENTSEL_OS;

	filtered = find_rate(code | (select & FILTER_BITS));
	if (filtered)
		pace.per_mille = filtered->per_mille;
	else if (!(select & ARCH_PERFMON_EVENTSEL_EDGE))
		pace.per_mille = rate_of(code);
	else
		pace.per_entry = rate_of(code) && (select & MODE_BITS) != MODE_BITS;

	if (is_amd() && (index % 2 || core->counter[index + 1].select != AMD_MERGE))
		pace.per_mille = min(pace.per_mille, AMD_UNPAIRED_MAX * PER_MILLE);
	return pace;
}

/* ---- Time ---- */

static uint watts_in(enum mode mode)
{
	return mode == USER ? user_watts : mode == KERNEL ? kernel_watts : 0;
}

static void note_time(struct core *core)
{
	u64 now = rdtsc(), passed = now - core->since;

	/*
	 * In this order, another CPU that reads the energy meanwhile sees too little, not
	 * too much.
	 */
	WRITE_ONCE(core->since, now);
	WRITE_ONCE(core->nanojoules, core->nanojoules + passed * watts_in(core->mode));
	core->spent[core->mode] += passed;
}

static void advance(struct core *core, uint index)
{
	struct counter *counter = &core->counter[index];
	struct pace pace = pace_of(core, index);
	u64 thousandths = counter->fraction;

	for (enum mode mode = 0; mode < MODES; mode++)
		if (pace.counts[mode])
			thousandths += core->spent[mode] * pace.per_mille +
				       core->entries[mode] * pace.per_entry * PER_MILLE;
	counter->value += thousandths / PER_MILLE;
	counter->fraction = thousandths % PER_MILLE;
	if (!(counter->value >> WIDTH))
		return;
	counter->value &= GENMASK_ULL(WIDTH - 1, 0);
	core->global_status |= global_bit(index);
	if (counter->select & ARCH_PERFMON_EVENTSEL_INT && !ignore_overflow)
		core->overflowed = true;
}

static void catch_up(struct core *core)
{
	note_time(core);
	for (uint i = 0; i < ARRAY_SIZE(core->counter); i++)
		if (is_running(core, i))
			advance(core, i);
	memset(core->spent, 0, sizeof(core->spent));
	memset(core->entries, 0, sizeof(core->entries));
}

/* ---- Overflow interrupts ---- */

#define HPET_ADDRESS 0xfed00000
#define HPET_TICK 10 /* in cycles */
#define LONGEST_ALARM (1ULL << 33)
#define RETRY_DELAY 300
#define MSI_TO_CPU(apic_id) (0xfee00000 | (apic_id) << 12)

static void __iomem *hpet;

/* A CPU sets up its own comparator, as an NMI would reset one that has not started. */
static void ring_in(u64 cycles)
{
	uint cpu = raw_smp_processor_id();

	if (!raw_cpu_read(cores.has_comparator)) {
		raw_cpu_write(cores.has_comparator, true);
		writel(APIC_DM_NMI, hpet + HPET_Tn_ROUTE(cpu));
		writel(MSI_TO_CPU(cpu_physical_id(cpu)), hpet + HPET_Tn_ROUTE(cpu) + 4);
		writel(HPET_TN_ENABLE | HPET_TN_32BIT | HPET_TN_FSB, hpet + HPET_Tn_CFG(cpu));
	}
	writel(readl(hpet + HPET_COUNTER) + cycles / HPET_TICK + 1, hpet + HPET_Tn_CMP(cpu));
}

/* An alarm may come early, as the mode can change. It is then just set again. */
static void set_alarm(struct core *core)
{
	for (enum mode mode = 0; mode < MODES; mode++)
		core->soonest[mode] = core->overflowed ? core->since : NEVER;
	core->watches_entries = false;
	/* A CPU that was offline has missed its alarm. */
	if (core->since - min(core->since, core->alarm) > NSEC_PER_MSEC)
		core->alarm = NEVER;
	for (uint i = 0; i < ARRAY_SIZE(core->counter); i++) {
		u64 left = BIT_ULL(WIDTH) - core->counter[i].value;
		struct pace pace;

		/* What is further off than this is a count, which no guest runs long enough to
		 * fill. */
		if (!is_running(core, i) || left >> 40)
			continue;
		pace = pace_of(core, i);
		for (enum mode mode = 0; mode < MODES; mode++) {
			u64 *soonest = &core->soonest[mode];

			if (pace.counts[mode] && pace.per_mille)
				*soonest = min(*soonest,
					       core->since + left * PER_MILLE / pace.per_mille);
			else if (pace.counts[mode] && pace.per_entry)
				core->watches_entries = true;
		}
	}
	if (hpet && core->soonest[core->mode] < core->alarm) {
		u64 delay = min(core->soonest[core->mode] - core->since, LONGEST_ALARM);

		core->alarm = core->since + delay;
		ring_in(delay);
	}
}

static struct core *hold(unsigned long *flags)
{
	struct core *core;

	local_irq_save(*flags);
	core = raw_cpu_ptr(&cores);
	WRITE_ONCE(core->busy, true);
	barrier();
	catch_up(core);
	return core;
}

static void release(struct core *core, unsigned long flags)
{
	set_alarm(core);
	barrier();
	WRITE_ONCE(core->busy, false);
	local_irq_restore(flags);
}

static void enter(enum mode mode)
{
	struct core *core = raw_cpu_ptr(&cores);

	WRITE_ONCE(core->busy, true);
	barrier();
	note_time(core);
	core->entries[mode] += mode != core->mode;
	core->mode = mode;
	if (core->soonest[mode] < core->alarm || core->watches_entries) {
		catch_up(core);
		set_alarm(core);
	}
	barrier();
	WRITE_ONCE(core->busy, false);
}

void pmu_sim_enter_user(void)
{
	enter(USER);
}

void pmu_sim_enter_kernel(void)
{
	enter(KERNEL);
}

void pmu_sim_halt(void)
{
	enter(HALTED);
}

void pmu_sim_nmi(struct pt_regs *regs, void (*handler)(struct pt_regs *))
{
	struct core *core = raw_cpu_ptr(&cores);
	enum mode interrupted = core->mode;
	unsigned long flags;
	bool owed;

	if (core->busy) {
		ring_in(RETRY_DELAY);
		return;
	}
	hold(&flags);
	core->alarm = NEVER;
	owed = core->overflowed;
	core->overflowed = false;
	release(core, flags);
	if (owed) {
		enter(KERNEL);
		handler(regs);
		enter(interrupted);
	}
}

static int __init start_alarms(void)
{
	void __iomem *base = ioremap(HPET_ADDRESS, HPET_MMAP_SIZE);

	writel(HPET_CFG_ENABLE, base + HPET_CFG);
	hpet = base;
	return 0;
}
early_initcall(start_alarms);

/* ---- Energy ---- */

#define ENERGY_UNIT_BITS 14 /* the register counts joules in so many binary places */

static struct package {
	u64 highest[2]; /* of the cores, and of the whole; a register never goes back */
	u32 offset;
} packages[NR_CPUS];

static u32 energy(int cpu, bool whole)
{
	struct package *package = &packages[topology_logical_package_id(cpu)];
	u64 now = rdtsc(), nanojoules = whole ? now * idle_watts : 0;
	uint other;

	for_each_cpu(other, topology_core_cpumask(cpu))
	{
		const struct core *core = per_cpu_ptr(&cores, other);

		nanojoules += READ_ONCE(core->nanojoules);
		nanojoules += watts_in(core->mode) * (now - min(now, READ_ONCE(core->since)));
	}
	package->highest[whole] = max(package->highest[whole], nanojoules);
	return mul_u64_u32_div(package->highest[whole], BIT(ENERGY_UNIT_BITS), NSEC_PER_SEC) +
	       (whole ? package->offset : 0);
}

/* ---- The instructions ---- */

/* The top-down register: eight shares of the slots, each out of 255. */
static u64 topdown_shares(void)
{
	u32 slots = rate_of(INTEL_TD_SLOTS);
	u64 shares = 0;

	for (uint i = 0; slots && i < INTEL_TD_METRIC_NUM; i++) {
		u64 part = min(rate_of(INTEL_TD_METRIC_RETIRING + (i << 8)), slots);

		shares |= DIV_ROUND_CLOSEST(255 * part, slots) << 8 * i;
	}
	return shares;
}

static void set_fixed_control(struct core *core, u64 control)
{
	static const u64 codes[FIXED_MAX] = { INSTRUCTIONS, INTEL_CYCLES, REFERENCE_CYCLES,
					      INTEL_TD_SLOTS };

	for (uint i = 0; i < fixed; i++, control >>= INTEL_FIXED_BITS_STRIDE) {
		u64 select = codes[i];

		if (control & INTEL_FIXED_0_KERNEL)
			select |= ARCH_PERFMON_EVENTSEL_OS | ARCH_PERFMON_EVENTSEL_ENABLE;
		if (control & INTEL_FIXED_0_USER)
			select |= ARCH_PERFMON_EVENTSEL_USR | ARCH_PERFMON_EVENTSEL_ENABLE;
		if (control & INTEL_FIXED_0_ANYTHREAD)
			select |= ARCH_PERFMON_EVENTSEL_ANY;
		if (control & INTEL_FIXED_0_ENABLE_PMI)
			select |= ARCH_PERFMON_EVENTSEL_INT;
		core->counter[GENERAL_MAX + i].select = select;
	}
}

static u64 *amd_register(struct core *core, u32 msr)
{
	u32 offset = msr - MSR_F15H_PERF_CTL;

	if (offset < 2 * counters)
		return offset % 2 ? &core->counter[offset / 2].value
				  : &core->counter[offset / 2].select;
	if (msr == MSR_AMD64_PERF_CNTR_GLOBAL_CTL)
		return &core->global_control;
	return msr == MSR_AMD64_PERF_CNTR_GLOBAL_STATUS ? &core->global_status : NULL;
}

static u64 *intel_register(struct core *core, u32 msr)
{
	if (msr - MSR_ARCH_PERFMON_EVENTSEL0 < counters)
		return &core->counter[msr - MSR_ARCH_PERFMON_EVENTSEL0].select;
	if (msr - MSR_IA32_PMC0 < counters)
		return &core->counter[msr - MSR_IA32_PMC0].value;
	if (msr - MSR_ARCH_PERFMON_FIXED_CTR0 < fixed)
		return &core->counter[GENERAL_MAX + msr - MSR_ARCH_PERFMON_FIXED_CTR0].value;
	switch (msr) {
	case MSR_ARCH_PERFMON_FIXED_CTR_CTRL:
		return &core->fixed_control;
	case MSR_CORE_PERF_GLOBAL_CTRL:
		return &core->global_control;
	case MSR_CORE_PERF_GLOBAL_STATUS:
		return &core->global_status;
	case MSR_OFFCORE_RSP_0:
	case MSR_OFFCORE_RSP_1:
		return &core->offcore[msr - MSR_OFFCORE_RSP_0];
	case MSR_PEBS_LD_LAT_THRESHOLD:
		return &core->load_latency;
	case MSR_PEBS_FRONTEND:
		return &core->frontend;
	}
	return NULL;
}

static u64 *stored_register(struct core *core, u32 msr)
{
	return is_amd() ? amd_register(core, msr) : intel_register(core, msr);
}

static int read_computed(u32 msr, u64 *value)
{
	switch (msr) {
	case MSR_IA32_PERF_CAPABILITIES:
		*value = CAN_WRITE_FULL_WIDTH | (topdown ? HAS_TOPDOWN : 0);
		return 0;
	case MSR_RAPL_POWER_UNIT:
	case MSR_AMD_RAPL_POWER_UNIT:
		*value = ENERGY_UNIT_BITS << 8;
		return 0;
	case MSR_PKG_ENERGY_STATUS:
	case MSR_AMD_PKG_ENERGY_STATUS:
	case MSR_PP0_ENERGY_STATUS:
		*value = energy(raw_smp_processor_id(), msr != MSR_PP0_ENERGY_STATUS);
		return 0;
	}
	*value = 0;
	return -EIO;
}

int pmu_sim_read(u32 msr, u64 *value)
{
	unsigned long flags;
	struct core *core = hold(&flags);
	const u64 *stored = stored_register(core, msr);
	int error = 0;

	if (stored)
		*value = *stored;
	else
		error = read_computed(msr, value);
	release(core, flags);
	return error;
}

int pmu_sim_write(u32 msr, u64 value)
{
	unsigned long flags;
	struct core *core = hold(&flags);
	u64 *stored = stored_register(core, msr);
	int error = 0;

	if (stored) {
		*stored = value;
	} else if (msr == MSR_CORE_PERF_GLOBAL_OVF_CTRL ||
		   msr == MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR) {
		core->global_status &= ~value;
		core->overflowed &= core->global_status != 0;
	} else {
		error = -EIO;
	}
	if (msr == MSR_ARCH_PERFMON_FIXED_CTR_CTRL)
		set_fixed_control(core, value);
	for (uint i = 0; i < ARRAY_SIZE(core->counter); i++)
		if (stored == &core->counter[i].value)
			*stored &= GENMASK_ULL(WIDTH - 1, 0);
	release(core, flags);
	return error;
}

u64 pmu_sim_rdpmc(u32 index)
{
	unsigned long flags;
	struct core *core = hold(&flags);
	u64 value;

	if (index & INTEL_PMC_FIXED_RDPMC_METRICS)
		value = topdown_shares();
	else if (index & INTEL_PMC_FIXED_RDPMC_BASE)
		value = core->counter[GENERAL_MAX + index % FIXED_MAX].value;
	else
		value = core->counter[index % GENERAL_MAX].value;
	release(core, flags);
	return value;
}

/* Programs such as PAPI's run RDPMC themselves, and QEMU takes it for an invalid instruction. */
static int emulate_rdpmc(struct notifier_block *block, unsigned long kind, void *data)
{
	const struct die_args *trap = data;
	struct pt_regs *regs = trap->regs;
	u16 opcode;
	u64 value;

	if (kind != DIE_TRAP || trap->trapnr != X86_TRAP_UD || !user_mode(regs) ||
	    copy_from_user_nofault(&opcode, (void __user *)regs->ip, sizeof(opcode)) ||
	    opcode != 0x330f)
		return NOTIFY_DONE;
	value = pmu_sim_rdpmc(regs->cx);
	regs->ax = lower_32_bits(value);
	regs->dx = upper_32_bits(value);
	regs->ip += sizeof(opcode);
	return NOTIFY_STOP;
}

static int __init catch_rdpmc(void)
{
	static struct notifier_block block = { .notifier_call = emulate_rdpmc };

	return register_die_notifier(&block);
}
early_initcall(catch_rdpmc);

void pmu_sim_cpuid(u32 leaf, u32 *eax, u32 *ebx, u32 *ecx, u32 *edx)
{
	/* A hybrid reports what both kinds of core have, and the driver adds the rest. */
	uint common = counters - 2 * hybrid, common_fixed = fixed - hybrid;

	*eax = *ebx = *ecx = *edx = 0;
	if (leaf == 0xa) {
		*eax = version | common << 8 | WIDTH << 16 | 8 << 24;
		*ecx = BIT(common_fixed) - 1;
		/* From version 5 on, no core counts for its sibling thread. */
		*edx = common_fixed | WIDTH << 5 | (version >= 5) << 15;
	} else if (leaf == EXT_PERFMON_DEBUG_FEATURES) {
		*ebx = counters;
	} else {
		cpuid(leaf, eax, ebx, ecx, edx);
	}
}

u8 pmu_sim_core_type(void)
{
	enum { E_CORE = 0x20, P_CORE = 0x40 };

	return !hybrid ? 0 : raw_smp_processor_id() % 2 ? E_CORE : P_CORE;
}

/* ---- Parameters that need code ---- */

static int set_version(const char *text, const struct kernel_param *param)
{
	int error = param_set_uint(text, param);

	/* QEMU's APIC timer runs at 1 GHz. Measuring that would be most of the boot. */
	lapic_timer_period = NSEC_PER_SEC / HZ;
	if (is_amd()) {
		setup_force_cpu_cap(X86_FEATURE_PERFCTR_CORE);
		setup_force_cpu_cap(X86_FEATURE_RAPL);
		if (version >= 2)
			setup_force_cpu_cap(X86_FEATURE_PERFMON_V2);
	} else {
		setup_force_cpu_cap(X86_FEATURE_ARCH_PERFMON);
		setup_force_cpu_cap(X86_FEATURE_PDCM);
	}
	return error;
}
module_param_call(version, set_version, param_get_uint, &version, 0444);

static int set_hybrid(const char *text, const struct kernel_param *param)
{
	int error = param_set_bool(text, param);

	if (hybrid)
		setup_force_cpu_cap(X86_FEATURE_HYBRID_CPU);
	return error;
}
module_param_call(hybrid, set_hybrid, param_get_bool, &hybrid, 0444);

/* "CODE=N ...", in place of all earlier ones. */
static int set_rates(const char *text, const struct kernel_param *param)
{
	rate_count = 0;
	for (text = skip_spaces(text); *text; text = skip_spaces(text)) {
		struct rate given, *rate;
		int length;

		if (sscanf(text, "%llx=%u%n", &given.code, &given.per_mille, &length) != 2)
			return -EINVAL;
		rate = find_rate(given.code);
		if (!rate && rate_count == RATES_MAX)
			return -ENOSPC;
		*(rate ?: &rates[rate_count++]) = given;
		text += length;
	}
	return 0;
}

static int get_rates(char *buffer, const struct kernel_param *param)
{
	int length = 0;

	for (uint i = 0; i < rate_count; i++)
		length += scnprintf(buffer + length, PAGE_SIZE - length, "%#llx=%u\n",
				    rates[i].code, rates[i].per_mille);
	return length;
}
module_param_call(rates, set_rates, get_rates, NULL, 0644);

/* Sets the energy register of every package, to bring its wrap near. */
static int set_energy(const char *text, const struct kernel_param *param)
{
	u32 wanted;
	int cpu;

	if (kstrtou32(text, 0, &wanted))
		return -EINVAL;
	for_each_online_cpu(cpu) packages[topology_logical_package_id(cpu)].offset +=
		wanted - energy(cpu, true);
	return 0;
}

static int get_energy(char *buffer, const struct kernel_param *param)
{
	return scnprintf(buffer, PAGE_SIZE, "%u\n", energy(raw_smp_processor_id(), true));
}
module_param_call(energy, set_energy, get_energy, NULL, 0644);

/* What the reader's CPU is programmed with. */
static int get_registers(char *buffer, const struct kernel_param *param)
{
	unsigned long flags;
	struct core *core = hold(&flags);
	const struct core now = *core;
	int length = 0;

	release(core, flags);
	for (uint i = 0; i < ARRAY_SIZE(now.counter); i++)
		if (is_running(&now, i))
			length += scnprintf(buffer + length, PAGE_SIZE - length, "%s%u %#llx\n",
					    i < GENERAL_MAX ? "general" : "fixed", i % GENERAL_MAX,
					    now.counter[i].select);
	return length + scnprintf(buffer + length, PAGE_SIZE - length,
				  "offcore0 %#llx\noffcore1 %#llx\nldlat %#llx\nfrontend %#llx\n",
				  now.offcore[0], now.offcore[1], now.load_latency, now.frontend);
}
module_param_call(registers, NULL, get_registers, NULL, 0444);
