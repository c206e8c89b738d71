/* SPDX-License-Identifier: MIT */
#include "estimate/cpu_times.h"

#include "support/file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The columns of a cpuN line. A guest's time is inside USER and NICE already. */
enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, COLUMNS };

enum { TICKS_NEEDED = 5 };

struct account {
	struct by_mode modes;
	double stolen; /* a part of the idle time */
};

const char *cpu_times_read(struct arena *arena)
{
	const char *const text = file_read_text(arena, CPU_TIMES_FILE);

	return text ? text : "";
}

static struct account parse_columns(const char *text)
{
	double ticks[COLUMNS] = { 0 };

	for (size_t i = 0; i < COLUMNS && *text == ' '; i++) {
		char *end;

		ticks[i] = (double)strtoull(text, &end, 10);
		text = end;
	}
	return (struct account){
		.modes = { .user = ticks[USER] + ticks[NICE],
			   .kernel = ticks[SYSTEM] + ticks[IRQ] + ticks[SOFTIRQ],
			   .idle = ticks[IDLE] + ticks[IOWAIT] + ticks[STEAL] },
		.stolen = ticks[STEAL],
	};
}

/* The kernel's idle time can step back a little. */
static double advance(double *total, double now)
{
	const double step = now > *total ? now - *total : 0;

	*total += step;
	return step;
}

void cpu_times_measure(const char *stat, const struct ids *cpus, struct by_mode *totals,
		       struct measure *measures)
{
	static const char label[] = "\ncpu";

	memset(measures, 0, cpus->count * sizeof(*measures));
	while ((stat = strstr(stat, label))) {
		char *columns;

		stat += strlen(label);
		if (!isdigit((unsigned char)*stat))
			continue;

		const ssize_t at = ids_find(cpus, (int)strtol(stat, &columns, 10));

		if (at < 0)
			continue;

		const struct by_mode now = parse_columns(columns).modes;
		struct by_mode *const weights = &measures[at].weights;

		weights->user = advance(&totals[at].user, now.user);
		weights->kernel = advance(&totals[at].kernel, now.kernel);
		weights->idle = advance(&totals[at].idle, now.idle);
		measures[at].evidence =
			(weights->user + weights->kernel + weights->idle) / TICKS_NEEDED;
	}
}

struct cpu_demand cpu_times_demand(void)
{
	struct arena arena = { 0 };
	const char *const stat = cpu_times_read(&arena);
	/* The first line is the sum of all CPUs. */
	const struct account all = parse_columns(stat + strcspn(stat, " "));

	arena_release(&arena);
	return (struct cpu_demand){ .served = all.modes.user + all.modes.kernel,
				    .stolen = all.stolen };
}

double cpu_times_stolen_share(struct cpu_demand before, struct cpu_demand after)
{
	const double stolen = after.stolen - before.stolen;

	return stolen < TICKS_NEEDED ? 0 : stolen / (stolen + after.served - before.served);
}
