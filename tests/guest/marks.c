/* SPDX-License-Identifier: MIT */
/*
 * marks ROUNDS TURNS [EVENTS]
 *
 * Marks ROUNDS calls of a loop of TURNS, and moves to another CPU in every 64th. With EVENTS, a
 * meter on this thread is read in place of the marks, and its first value is printed at the end.
 */
#include <inttypes.h>
#include <opev-count.h>
#include <opev-region.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ROUNDS_ON_A_CPU = 64 };

static void work(long round, long turns, long cpus)
{
	if (cpus > 1 && round % ROUNDS_ON_A_CPU == 0) {
		const unsigned long mask = 1UL << round / ROUNDS_ON_A_CPU % cpus;

		syscall(SYS_sched_setaffinity, 0, sizeof(mask), &mask);
	}
	for (volatile long turn = 0; turn < turns; turn++)
		continue;
}

static struct opev_meter *open_meter(const char *events)
{
	const struct opev_meter_opts opts = { .size = sizeof(opts), .target = OPEV_TARGET_THREADS };
	struct opev_meter *meter;
	struct opev_ctx *ctx;

	if (opev_ctx_new(NULL, &ctx) < 0 || opev_meter_new(ctx, &opts, &meter) < 0 ||
	    opev_meter_add_list(meter, events) < 0 || opev_meter_open(meter) != 0)
		exit(EXIT_FAILURE);
	opev_meter_start(meter);
	return meter;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return EXIT_FAILURE;

	const long rounds = strtol(argv[1], NULL, 10), turns = strtol(argv[2], NULL, 10);
	const long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	struct opev_meter *const meter = argc > 3 ? open_meter(argv[3]) : NULL;

	for (long round = 0; round < rounds; round++) {
		opev_region_begin("work");
		work(round, turns, cpus);
		opev_region_end("work");
		if (meter)
			opev_meter_read(meter);
	}
	if (meter)
		printf("{\"value\":%" PRIu64 "}\n", opev_meter_result(meter, 0)->value.integer);
	return EXIT_SUCCESS;
}
