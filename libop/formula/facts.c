/* SPDX-License-Identifier: MIT */
#include "formula/facts.h"

#include "support/file.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

#define CPU_FOLDER "%s/sys/devices/system/cpu"

enum { MOST_CPUS = 1 << 16 };

struct known_fact {
	struct table_item item;
	double value;
};

static double number_in(const char *text)
{
	uint64_t number;

	return text && parse_number(span_of(text), 0, &number) ? (double)number : NAN;
}

/* What tells a CPU's core, die or package from the others; "" if the kernel does not say. */
static const char *cpu_key(const struct fact *fact, const char *root, uint64_t cpu,
			   struct arena *scratch)
{
	const char *key = fact->ids ? "" : arena_printf(scratch, "%" PRIu64, cpu);

	for (const char *const *id = fact->ids; key && id && *id; id++) {
		const char *const text = file_read_value(
			scratch, CPU_FOLDER "/cpu%" PRIu64 "/topology/%s", root, cpu, *id);

		key = text ? arena_printf(scratch, "%s/%s", key, text) : key;
	}
	return key;
}

static double count_online(const struct fact *fact, const char *root, const struct pmu *core_pmu,
			   struct arena *scratch)
{
	const char *const online = file_read_value(scratch, CPU_FOLDER "/online", root);
	struct span list = span_of(online ? online : "");
	struct table seen = { 0 };
	size_t count = 0;
	uint64_t low, high;

	(void)core_pmu;
	while (next_range(&list, &low, &high) > 0 && high < MOST_CPUS)
		for (uint64_t cpu = low; cpu <= high; cpu++) {
			struct table_item *const item = arena_alloc(scratch, sizeof(*item));

			if (!item || !(item->name = cpu_key(fact, root, cpu, scratch)) ||
			    !*item->name)
				return NAN;
			if (table_find(&seen, span_of(item->name)))
				continue;
			if (table_add(&seen, scratch, item) < 0)
				return NAN;
			count++;
		}
	return count ? (double)count : NAN;
}

static double count_threads(const struct fact *fact, const char *root, const struct pmu *core_pmu,
			    struct arena *scratch)
{
	return count_online(&(struct fact){ 0 }, root, core_pmu, scratch) /
	       count_online(fact, root, core_pmu, scratch);
}

/* Not every architecture has smt/active. */
static double read_smt(const struct fact *fact, const char *root, const struct pmu *core_pmu,
		       struct arena *scratch)
{
	const double active = number_in(file_read_value(scratch, CPU_FOLDER "/smt/active", root));

	if (!isnan(active))
		return active;

	const double threads = count_threads(fact, root, core_pmu, scratch);

	return isnan(threads) ? threads : threads > 1;
}

static double read_slots(const struct fact *fact, const char *root, const struct pmu *core_pmu,
			 struct arena *scratch)
{
	const double slots = number_in(file_read_value(
		scratch, "%s/sys/bus/event_source/devices/%s/caps/slots", root, core_pmu->name));

	(void)fact;
	return slots > 0 ? slots : NAN;
}

static double read_has_core_pmu(const struct fact *fact, const char *root,
				const struct pmu *core_pmu, struct arena *scratch)
{
	(void)fact;
	(void)root;
	(void)scratch;
	return core_pmu->in_sysfs;
}

#if defined(__x86_64__) || defined(__i386__)
struct instant {
	uint64_t ticks;
	struct timespec time;
};

/* The quickest of some tries, since any one may be interrupted. */
static struct instant read_both_clocks(void)
{
	enum { TRIES = 16 };
	struct instant best = { 0 }, now;
	uint64_t quickest = UINT64_MAX;

	for (int i = 0; i < TRIES; i++) {
		now.ticks = __builtin_ia32_rdtsc();
		clock_gettime(CLOCK_MONOTONIC_RAW, &now.time);

		const uint64_t spent = __builtin_ia32_rdtsc() - now.ticks;

		if (spent < quickest) {
			quickest = spent;
			best = now;
		}
	}
	return best;
}

/* The kernel does not publish the rate, and CPUID has it on few CPUs and fewer guests. */
static double time_the_tsc(void)
{
	enum { PAUSE_NS = 5000000, ROUNDING_HZ = 100000 };
	const struct instant start = read_both_clocks();

	for (struct timespec left = { 0, PAUSE_NS }; nanosleep(&left, &left) < 0 && errno == EINTR;)
		continue;

	const struct instant end = read_both_clocks();
	const double seconds = (double)(end.time.tv_sec - start.time.tv_sec) +
			       (double)(end.time.tv_nsec - start.time.tv_nsec) / 1e9;
	const uint64_t hertz = (uint64_t)((double)(end.ticks - start.ticks) / seconds);
	const uint64_t steps = (hertz + ROUNDING_HZ / 2) / ROUNDING_HZ;

	return (double)steps * ROUNDING_HZ;
}
#else
static double time_the_tsc(void)
{
	return NAN;
}
#endif

/* A described machine has only its "model name : ... @ 2.10GHz". */
static double read_tsc_rate(const struct fact *fact, const char *root, const struct pmu *core_pmu,
			    struct arena *scratch)
{
	const char *const cpuinfo =
		*root ? file_read_value(scratch, "%s/proc/cpuinfo", root) : NULL;
	const char *text = cpuinfo ? strstr(cpuinfo, "@ ") : NULL;
	double gigahertz;

	(void)fact;
	(void)core_pmu;
	if (!*root)
		return time_the_tsc();
	return text && parse_real(text + 2, &text, &gigahertz) && strncmp(text, "GHz", 3) == 0
		       ? gigahertz * 1e9
		       : NAN;
}

static const char *const package_ids[] = { "physical_package_id", NULL };
static const char *const die_ids[] = { "physical_package_id", "die_id", NULL };
static const char *const core_ids[] = { "physical_package_id", "die_id", "core_id",
					"thread_siblings_list", NULL };

static const struct fact facts[] = {
	{ "#smt_on", read_smt, core_ids, 0, false },
	{ "#num_cpus", count_online, NULL, 1, false },
	{ "#num_cpus_online", count_online, NULL, 1, false },
	{ "#threads_per_core", count_threads, core_ids, 1, false },
	{ "#num_cores", count_online, core_ids, 1, false },
	{ "#num_dies", count_online, die_ids, 1, false },
	{ "#num_packages", count_online, package_ids, 1, false },
	{ "#has_core_pmu", read_has_core_pmu, NULL, 0, false },
	{ "#slots", read_slots, NULL, NAN, true },
	{ "#system_tsc_freq", read_tsc_rate, NULL, 1e9, false },
};

const struct fact *fact_find(struct span name)
{
	for (size_t i = 0; name.start[0] == '#' && i < ARRAY_LENGTH(facts); i++)
		if (span_matches(name, facts[i].name))
			return &facts[i];
	return NULL;
}

void hint_facts(struct fault *fault)
{
	fault->diag.hint = NULL;
	for (size_t i = 0; i < ARRAY_LENGTH(facts); i++)
		fault_hint_choice(fault, "the facts are", facts[i].name);
}

bool fact_read(struct opev_ctx *ctx, struct core *core, const struct fact *fact, double *value)
{
	const struct known_fact *const known = table_find(&core->facts, span_of(fact->name));
	struct arena scratch = { 0 };

	if (known || (core->is_foreign && !*ctx->sysfs.root)) {
		*value = known ? known->value : NAN;
		return !isnan(*value);
	}
	*value = fact->read(fact, ctx->sysfs.root, core->pmu, &scratch);
	arena_release(&scratch);

	/* Without memory it is only read again. */
	struct known_fact *const kept = arena_copy(
		&ctx->arena, &(struct known_fact){ .item.name = fact->name, .value = *value },
		sizeof(*kept));

	if (kept)
		table_add(&core->facts, &ctx->arena, &kept->item);
	return !isnan(*value);
}
