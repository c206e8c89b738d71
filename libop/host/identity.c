/* SPDX-License-Identifier: MIT */
#include "host/context.h"

#include <inttypes.h>

/* An Arm core's MIDR_EL1 register. */
static const struct bits midr_implementer = { .mask = 0xff000000 }, midr_part = { .mask = 0xfff0 };
/* The variant and the revision together, so that r1p2 is 0x12. */
static const struct bits midr_revision = { .mask = 0xf0000f };

static void read_cpuinfo_line(struct arena *arena, struct span key, struct span value,
			      struct cpu_identity *cpu)
{
	static const struct {
		const char *key;
		enum cpu_trait trait;
	} keys[] = {
		{ "vendor_id", TRAIT_VENDOR },
		{ "cpu family", TRAIT_FAMILY },
		{ "model", TRAIT_MODEL },
		{ "stepping", TRAIT_STEPPING },
		{ "CPU implementer", TRAIT_IMPLEMENTER },
		{ "CPU part", TRAIT_PART },
		{ "isa", TRAIT_ISA },
	};
	static const char pvr_label[] = "(pvr ", machine_label[] = "machine = ";
	/* "revision : 2.0 (pvr 004e 1200)" is the chip's own, even in a compatibility mode. */
	const char *const pvr = memmem(value.start, value.length, pvr_label, strlen(pvr_label));
	/* On s390: "processor 0: version = 00,  identification = 0133E8,  machine = 3931" */
	const char *const machine =
		memmem(value.start, value.length, machine_label, strlen(machine_label));

	if (machine && !cpu->traits[TRAIT_MACHINE])
		cpu->traits[TRAIT_MACHINE] =
			arena_printf(arena, "0x%.4s", machine + strlen(machine_label));
	if (pvr && span_equals(key, "revision") && !cpu->traits[TRAIT_PVR])
		cpu->traits[TRAIT_PVR] = arena_printf(arena, "0x%.4s", pvr + strlen(pvr_label));
	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
		if (span_equals(key, keys[i].key) && !cpu->traits[keys[i].trait])
			cpu->traits[keys[i].trait] =
				arena_strndup(arena, value.start, value.length);
}

static void read_midr(const struct sysfs *sysfs, const char *cpus, struct cpu_identity *cpu)
{
	uint64_t first = 0, last;

	if (cpus)
		next_range(&(struct span){ cpus, strlen(cpus) }, &first, &last);

	const char *const text = file_read_value(sysfs->arena,
						 "%s/sys/devices/system/cpu/cpu%" PRIu64
						 "/regs/identification/midr_el1",
						 sysfs->root, first);
	uint64_t midr[CONFIG_WORDS] = { 0 };

	if (!text || !parse_number(span_of(text), 16, &midr[0]))
		return;
	cpu->traits[TRAIT_IMPLEMENTER] =
		arena_printf(sysfs->arena, "%#" PRIx64, bits_get(midr_implementer, midr));
	cpu->traits[TRAIT_PART] =
		arena_printf(sysfs->arena, "%#" PRIx64, bits_get(midr_part, midr));
	cpu->traits[TRAIT_REVISION] =
		arena_printf(sysfs->arena, "%#" PRIx64, bits_get(midr_revision, midr));
}

void identify_cpu(const struct sysfs *sysfs, const struct pmu *pmu, struct cpu_identity *cpu)
{
	/* Its first page has the first core, and spares the kernel the work for all the others. */
	const char *const cpuinfo = file_read_value(sysfs->arena, "%s/proc/cpuinfo", sysfs->root);
	struct span lines = span_of(cpuinfo ? cpuinfo : ""), value, key;

	*cpu = (struct cpu_identity){ 0 };
	while (span_next(&lines, '\n', &value))
		if (span_next(&value, ':', &key) && value.start)
			read_cpuinfo_line(sysfs->arena, span_trim(key), span_trim(value), cpu);
	read_midr(sysfs, pmu ? pmu->cpus : NULL, cpu);
	if (pmu) {
		cpu->traits[TRAIT_PMU] = pmu->name;
		cpu->traits[TRAIT_DRIVER] = file_read_value(sysfs->arena, "%s/%s/caps/pmu_name",
							    sysfs->devices, pmu->name);
	}
}
