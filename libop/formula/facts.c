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

struct asked {
	const char *root;
	const char *const *ids;
	const struct pmu *core_pmu;
	struct arena *scratch;
};

static double number_in(const char *text)
{
	uint64_t number;

	return text && parse_number(span_of(text), 0, &number) ? (double)number : NAN;
}

/* What tells a CPU's core, die or package from the others; "" if the kernel does not say. */
static const char *cpu_key(const struct asked *asked, uint64_t cpu)
{
	const char *key = asked->ids ? "" : arena_printf(asked->scratch, "%" PRIu64, cpu);

	for (const char *const *id = asked->ids; key && id && *id; id++) {
		const char *const text =
			file_read_value(asked->scratch, CPU_FOLDER "/cpu%" PRIu64 "/topology/%s",
					asked->root, cpu, *id);

		key = text ? arena_printf(asked->scratch, "%s/%s", key, text) : key;
	}
	return key;
}

static double count_online(const struct asked *asked)
{
	const char *const online =
		file_read_value(asked->scratch, CPU_FOLDER "/online", asked->root);
	struct span list = span_of(online ? online : "");
	struct pool seen = { 0 };
	bool is_known = true;
	uint64_t low, high;

	while (next_range(&list, &low, &high) > 0 && high < MOST_CPUS)
		for (uint64_t cpu = low; is_known && cpu <= high; cpu++) {
			const char *const key = pool_string(&seen, cpu_key(asked, cpu));

			is_known = key && *key;
		}

	const size_t count = seen.count;

	pool_free(&seen);
	return is_known && count ? (double)count : NAN;
}

static double count_threads(const struct asked *asked)
{
	return count_online(&(struct asked){ asked->root, .scratch = asked->scratch }) /
	       count_online(asked);
}

/* Not every architecture has smt/active. */
static double read_smt(const struct asked *asked)
{
	const double active =
		number_in(file_read_value(asked->scratch, CPU_FOLDER "/smt/active", asked->root));

	if (!isnan(active))
		return active;

	const double threads = count_threads(asked);

	return isnan(threads) ? threads : threads > 1;
}

static double read_slots(const struct asked *asked)
{
	const double slots = number_in(
		file_read_value(asked->scratch, "%s/sys/bus/event_source/devices/%s/caps/slots",
				asked->root, asked->core_pmu->name));

	return slots > 0 ? slots : NAN;
}

/* What a process gets unless it asks for another length. */
static double read_sve_bytes(const struct asked *asked)
{
	return number_in(file_read_value(asked->scratch,
					 "%s/proc/sys/abi/sve_default_vector_length", asked->root));
}

static double read_has_core_pmu(const struct asked *asked)
{
	return asked->core_pmu->in_sysfs;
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
static double read_tsc_rate(const struct asked *asked)
{
	const char *const cpuinfo =
		*asked->root ? file_read_value(asked->scratch, "%s/proc/cpuinfo", asked->root)
			     : NULL;
	const char *text = cpuinfo ? strstr(cpuinfo, "@ ") : NULL;
	double gigahertz;

	if (!*asked->root)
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
	{ "#smt_on", read_smt, core_ids, 0, false, EXTENT_NONE },
	{ "#num_cpus", count_online, NULL, 1, false, EXTENT_CPUS },
	{ "#num_cpus_online", count_online, NULL, 1, false, EXTENT_CPUS },
	{ "#threads_per_core", count_threads, core_ids, 1, false, EXTENT_NONE },
	{ "#num_cores", count_online, core_ids, 1, false, EXTENT_CORES },
	{ "#num_dies", count_online, die_ids, 1, false, EXTENT_DIES },
	{ "#num_packages", count_online, package_ids, 1, false, EXTENT_PACKAGES },
	{ "#has_core_pmu", read_has_core_pmu, NULL, 0, false, EXTENT_NONE },
	{ "#slots", read_slots, NULL, NAN, true, EXTENT_NONE },
	{ "#sve_bytes", read_sve_bytes, NULL, NAN, false, EXTENT_NONE },
	{ "#system_tsc_freq", read_tsc_rate, NULL, 1e9, false, EXTENT_NONE },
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
	*value = fact->read(&(struct asked){ ctx->sysfs.root, fact->ids, core->pmu, &scratch });
	arena_release(&scratch);

	/* Without memory it is only read again. */
	struct known_fact *const kept = arena_copy(
		&ctx->arena, &(struct known_fact){ .item.name = fact->name, .value = *value },
		sizeof(*kept));

	if (kept)
		table_add(&core->facts, &ctx->arena, &kept->item);
	return !isnan(*value);
}
