/* SPDX-License-Identifier: MIT */
/*
 * sweep [SUFFIX...]
 *
 * Counts every name and set that the machine lists, alone and with each suffix, in one process.
 * It prints a line for each that did not simply count, with tabs between the fields:
 *
 *	refused   SPEC  CAUSE		opev would not encode it
 *	rejected  SPEC  CAUSE		the driver would not open it
 *	warned    SPEC  WARNING
 *	idle      SPEC  REASON		it opened, and has no value
 *	wrong     SPEC  REGISTERS	the x86 guest's driver programmed another code
 *
 * and then how many were "counted", and for how many the registers were "compared".
 */
#include <fcntl.h>
#include <inttypes.h>
#include <opev-count.h>
#include <opev-private.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Of the event-select register: user, kernel, interrupt, enable, and AMD's guest and host. */
#define USER_BIT (UINT64_C(1) << 16)
#define KERNEL_BIT (UINT64_C(1) << 17)
#define DRIVER_BITS (USER_BIT | KERNEL_BIT | UINT64_C(5) << 20 | UINT64_C(3) << 40)

static struct opev_ctx *ctx;
static char **suffixes;
static int registers; /* the simulator's file, or -1 */
static size_t counted, compared;

static void report(const char *kind, const char *spec, const char *text, const char *hint)
{
	printf("%s\t%s\t%s%s%s\n", kind, spec, text, hint ? "; " : "", hint ? hint : "");
}

static void report_warning(void *spec, const struct opev_diag *diag)
{
	report("warned", spec, diag->message, NULL);
}

/* What a driver may put in a register for a code, by Intel's manual. */
static bool is_equivalent(uint64_t programmed, uint64_t code)
{
	static const uint64_t others[][2] = {
		{ 0x100, 0xc0 },  /* a fixed counter's own name for instructions */
		{ 0x13c, 0x300 }, /* reference cycles, which have a fixed counter too */
		{ 0x300, 0x13c },
		{ 0x1a4, 0x400 }, /* slots, likewise */
	};

	for (size_t i = 0; i < sizeof(others) / sizeof(*others); i++)
		if (code == others[i][0] && programmed == others[i][1])
			return true;
	/* The shares of the slots are read from the slots' counter. */
	return programmed == code || ((code & ~UINT64_C(0x700)) == 0x8000 && programmed == 0x400);
}

static bool holds_code(const char *dump, const struct perf_event_attr *attr, uint64_t code)
{
	const uint64_t modes =
		(attr->exclude_user ? 0 : USER_BIT) | (attr->exclude_kernel ? 0 : KERNEL_BIT);
	bool has_code = false, has_extra = !attr->config1;

	for (const char *line = dump; *line; line = strchr(line, '\n') + 1) {
		const uint64_t value = strtoull(strchr(line, ' '), NULL, 16);

		if (strncmp(line, "general", 7) == 0 || strncmp(line, "fixed", 5) == 0)
			has_code |= is_equivalent(value & ~DRIVER_BITS, code) &&
				    (value & (USER_BIT | KERNEL_BIT)) == modes;
		else
			has_extra |= value == attr->config1;
	}
	return has_code && has_extra;
}

static void move_to(const char *cpus)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(strtoul(cpus, NULL, 10), &set);
	sched_setaffinity(0, sizeof(set), &set);
}

/* On each kind of core that has the event, while it is counting. */
static void compare_registers(const char *spec, const struct opev_term *term)
{
	const struct opev_counter *counter;

	for (size_t i = 0; (counter = opev_term_counter(term, i)); i++) {
		struct perf_event_attr attr;
		char dump[1024] = "";
		uint64_t code;

		opev_counter_attr(counter, &attr, sizeof(attr));
		/* The kernel keeps the codes of its cache events to itself. */
		if (!(opev_counter_flags(counter) & OPEV_COUNTER_CORE) ||
		    opev_counter_field(counter, "config", &code) < 0)
			continue;
		if (opev_counter_cpus(counter))
			move_to(opev_counter_cpus(counter));
		compared += pread(registers, dump, sizeof(dump) - 1, 0) > 0;
		if (holds_code(dump, &attr, code))
			continue;
		for (char *end = dump; (end = strchr(end, '\n'));)
			*end = ' ';
		printf("wrong\t%s\t%#" PRIx64 " and %#llx, but %s\n", spec, code, attr.config1,
		       dump);
	}
}

/* Long enough for each group of a large formula to have a turn, on each of the first two CPUs. */
static void keep_busy(void)
{
	for (int cpu = 0; cpu < 2 && cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		const clock_t end = clock() + CLOCKS_PER_SEC / 25;

		move_to(cpu ? "1" : "0");
		while (clock() < end)
			for (volatile int turn = 0; turn < 10000; turn++)
				continue;
	}
}

static const struct opev_result *find_result(const struct opev_meter *meter, bool refused)
{
	const struct opev_result *result;

	for (size_t i = 0; (result = opev_meter_result(meter, i)); i++)
		if (refused ? result->refusal != NULL : result->value.status == OPEV_NOT_COUNTED)
			return result;
	return NULL;
}

static void count(const char *spec, struct opev_meter *meter)
{
	const struct opev_result *result = find_result(meter, true);

	if (result) {
		report("rejected", spec, result->refusal->cause, result->refusal->remedy);
		return;
	}
	opev_meter_start(meter);
	result = opev_meter_result(meter, 0);
	if (registers >= 0 && *spec != '@' && !opev_event_formula(result->event))
		compare_registers(spec, opev_event_term(result->event, 0));
	opev_meter_read(meter);
	if (find_result(meter, false)) {
		keep_busy();
		opev_meter_read(meter);
	}
	if ((result = find_result(meter, false)))
		report("idle", spec, result->value.reason, NULL);
	else
		counted++;
}

/* Returns whether it could be encoded. */
static bool try_spec(const char *name, const char *suffix)
{
	char spec[1024];
	const struct opev_meter_opts opts = { .size = sizeof(opts),
					      .target = OPEV_TARGET_THREADS,
					      .on_warning = report_warning,
					      .user = spec };
	struct opev_meter *meter;

	snprintf(spec, sizeof(spec), "%s%s", name, suffix);
	if (opev_meter_new(ctx, &opts, &meter) < 0)
		exit(EXIT_FAILURE);

	const bool is_known = opev_meter_add_list(meter, spec) >= 0 && opev_meter_open(meter) >= 0;

	if (is_known)
		count(spec, meter);
	else
		report("refused", spec, opev_ctx_error(ctx)->message, NULL);
	opev_meter_free(meter);
	return is_known;
}

static int visit(void *user, const struct opev_entry *entry)
{
	(void)user;
	if (entry->kind == OPEV_ENTRY_SUFFIX || !try_spec(entry->name, ""))
		return 0;
	/* A suffix goes on a name, and not on pmu/.../. */
	for (char **suffix = suffixes; *suffix && !strchr(entry->name, '/'); suffix++)
		try_spec(entry->name, *suffix);
	return 0;
}

int main(int argc, char **argv)
{
	(void)argc;
	suffixes = argv + 1;
	registers = open("/sys/module/pmu_sim/parameters/registers", O_RDONLY);
	if (opev_ctx_new(NULL, &ctx) < 0 ||
	    opev_list(ctx, ~OPEV_SOURCE_BIT(OPEV_SOURCE_TRACEPOINT), visit, NULL) < 0)
		return EXIT_FAILURE;
	printf("counted\t%zu\ncompared\t%zu\n", counted, compared);
	opev_ctx_free(ctx);
	return EXIT_SUCCESS;
}
