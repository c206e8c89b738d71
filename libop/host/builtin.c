/* SPDX-License-Identifier: MIT */
#include "host/pmu.h"

#include <strings.h>
#include <sys/param.h>

#define HARDWARE(name, other_name, id, description)                                                \
	{                                                                                          \
		name, other_name, PERF_TYPE_HARDWARE, BUILTIN_PLAIN, PERF_COUNT_HW_##id,           \
			description, "PERF_COUNT_HW_" #id                                          \
	}
#define SOFTWARE(name, other_name, id, nature, description)                                        \
	{                                                                                          \
		name, other_name, PERF_TYPE_SOFTWARE, BUILTIN_##nature, PERF_COUNT_SW_##id,        \
			description, "PERF_COUNT_SW_" #id                                          \
	}
#define CACHE_EVENT(name, other_name, id, operation, result, description)                          \
	{                                                                                          \
		name, other_name, PERF_TYPE_HW_CACHE, BUILTIN_PLAIN,                               \
			PERF_COUNT_HW_CACHE_##id | PERF_COUNT_HW_CACHE_OP_##operation << 8 |       \
				PERF_COUNT_HW_CACHE_RESULT_##result << 16,                         \
			description, NULL                                                          \
	}
#define LOADS(name, id, what)                                                                      \
	CACHE_EVENT(name "-loads", NULL, id, READ, ACCESS, "Reads of " what),                      \
		CACHE_EVENT(name "-load-misses", name "-misses", id, READ, MISS,                   \
			    "Reads that missed " what)
#define STORES(name, id, what)                                                                     \
	CACHE_EVENT(name "-stores", NULL, id, WRITE, ACCESS, "Writes to " what),                   \
		CACHE_EVENT(name "-store-misses", NULL, id, WRITE, MISS,                           \
			    "Writes that missed " what)
#define PREFETCHES(name, id, what)                                                                 \
	CACHE_EVENT(name "-prefetches", NULL, id, PREFETCH, ACCESS, "Prefetches into " what),      \
		CACHE_EVENT(name "-prefetch-misses", NULL, id, PREFETCH, MISS,                     \
			    "Prefetches that missed " what)
#define CACHE(name, id, what)                                                                      \
	LOADS(name, id, what), STORES(name, id, what), PREFETCHES(name, id, what)

static const struct builtin builtins[] = {
	HARDWARE("cycles", "cpu-cycles", CPU_CYCLES, "Clock cycles of the core"),
	HARDWARE("instructions", NULL, INSTRUCTIONS, "Instructions completed"),
	HARDWARE("cache-references", NULL, CACHE_REFERENCES,
		 "Cache accesses; the level depends on the CPU"),
	HARDWARE("cache-misses", NULL, CACHE_MISSES, "Cache misses; the level depends on the CPU"),
	HARDWARE("branches", "branch-instructions", BRANCH_INSTRUCTIONS, "Branches completed"),
	HARDWARE("branch-misses", NULL, BRANCH_MISSES, "Branches that were mispredicted"),
	HARDWARE("bus-cycles", NULL, BUS_CYCLES, "Clock cycles of the bus"),
	HARDWARE("stalled-cycles-frontend", "idle-cycles-frontend", STALLED_CYCLES_FRONTEND,
		 "Cycles in which the front end supplied no work"),
	HARDWARE("stalled-cycles-backend", "idle-cycles-backend", STALLED_CYCLES_BACKEND,
		 "Cycles in which the back end was held up"),
	HARDWARE("ref-cycles", NULL, REF_CPU_CYCLES,
		 "Cycles at a fixed rate, whatever the core's speed"),
	SOFTWARE("cpu-clock", NULL, CPU_CLOCK, CLOCK, "Time by the CPU's own timer"),
	SOFTWARE("task-clock", NULL, TASK_CLOCK, CLOCK, "Time for which the task was on a CPU"),
	SOFTWARE("page-faults", "faults", PAGE_FAULTS, PLAIN, "Page faults of any kind"),
	SOFTWARE("minor-faults", NULL, PAGE_FAULTS_MIN, PLAIN, "Page faults served from memory"),
	SOFTWARE("major-faults", NULL, PAGE_FAULTS_MAJ, PLAIN,
		 "Page faults that waited for storage"),
	SOFTWARE("context-switches", "cs", CONTEXT_SWITCHES, KERNEL_ONLY,
		 "Times a task left its CPU"),
	SOFTWARE("cpu-migrations", "migrations", CPU_MIGRATIONS, KERNEL_ONLY,
		 "Times a task moved to another CPU"),
	SOFTWARE("alignment-faults", NULL, ALIGNMENT_FAULTS, PLAIN,
		 "Unaligned accesses that the kernel mended"),
	SOFTWARE("emulation-faults", NULL, EMULATION_FAULTS, PLAIN,
		 "Instructions that the kernel emulated"),
	SOFTWARE("cgroup-switches", NULL, CGROUP_SWITCHES, KERNEL_ONLY,
		 "Switches to a task in another cgroup"),
	SOFTWARE("bpf-output", NULL, BPF_OUTPUT, PLAIN,
		 "Carries what BPF programs write; counts nothing"),
	SOFTWARE("dummy", NULL, DUMMY, PLAIN, "Counts nothing"),
	CACHE("L1-dcache", L1D, "the level 1 data cache"),
	LOADS("L1-icache", L1I, "the level 1 instruction cache"),
	PREFETCHES("L1-icache", L1I, "the level 1 instruction cache"),
	CACHE("LLC", LL, "the last-level cache"),
	CACHE("dTLB", DTLB, "the data TLB"),
	LOADS("iTLB", ITLB, "the instruction TLB"),
	LOADS("branch", BPU, "the branch predictor"),
	CACHE("node", NODE, "this node's memory"),
};

const struct builtin *builtin_at(size_t index)
{
	return index < ARRAY_LENGTH(builtins) ? &builtins[index] : NULL;
}

const char *builtin_name_at(size_t index)
{
	const struct builtin *const builtin = builtin_at(index / 2);

	if (!builtin)
		return NULL;
	return index % 2 && builtin->other_name ? builtin->other_name : builtin->name;
}

/* Takes one of the words off the front. Returns the index of its list, or -ENOENT. */
static int take_word(struct span *name, const char *const *lists, size_t count)
{
	for (size_t i = 0; i < count; i++)
		for (struct span list = span_of(lists[i]), word; span_next(&list, ',', &word);)
			if (word.length <= name->length &&
			    strncasecmp(name->start, word.start, word.length) == 0 &&
			    (word.length == name->length || name->start[word.length] == '-')) {
				*name = span_from(*name,
						  word.length + (word.length < name->length));
				return (int)i;
			}
	return -ENOENT;
}

/*
 * perf's CACHE-OPERATION-RESULT, in which one of the last two may be left out. Its L2, which
 * means LLC, is not taken.
 */
static const struct builtin *builtin_by_cache_words(struct span name)
{
	/* In the order of the kernel's numbers. */
	static const char *const caches[] = { "L1-dcache,l1-d,l1d,L1-data",
					      "L1-icache,l1-i,l1i,L1-instruction",
					      "LLC",
					      "dTLB,d-tlb,Data-TLB",
					      "iTLB,i-tlb,Instruction-TLB",
					      "branch,bpu,btb,bpc",
					      "node" };
	static const char *const operations[] = {
		"load,loads,read", "store,stores,write",
		"prefetch,prefetches,speculative-read,speculative-load"
	};
	static const char *const results[] = { "refs,Reference,ops,access", "misses,miss" };
	const int cache = take_word(&name, caches, ARRAY_LENGTH(caches));

	if (cache < 0 || !name.length)
		return NULL;

	const int operation = take_word(&name, operations, ARRAY_LENGTH(operations));
	const int result = take_word(&name, results, ARRAY_LENGTH(results));

	return name.length ? NULL
			   : builtin_by_code(PERF_TYPE_HW_CACHE,
					     (unsigned)(cache | MAX(operation, 0) << 8 |
							MAX(result, 0) << 16));
}

const struct builtin *builtin_by_name(struct span name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(builtins); i++)
		if (span_matches(name, builtins[i].name) ||
		    (builtins[i].other_name && span_matches(name, builtins[i].other_name)) ||
		    (builtins[i].constant && span_matches(name, builtins[i].constant)))
			return &builtins[i];
	return memchr(name.start, '-', name.length) ? builtin_by_cache_words(name) : NULL;
}

const struct builtin *builtin_by_code(uint32_t type, uint64_t config)
{
	for (size_t i = 0; i < ARRAY_LENGTH(builtins); i++)
		if (builtins[i].type == type && builtins[i].config == config)
			return &builtins[i];
	return NULL;
}

const char *opev_generic_name(uint32_t type, uint64_t config)
{
	const struct builtin *const builtin = builtin_by_code(type, config);

	return builtin ? builtin->name : NULL;
}
