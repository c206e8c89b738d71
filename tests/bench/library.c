/* SPDX-License-Identifier: MIT */
/*
 * library resolve FILE CPU SPEC    seconds from a name to its attr, in a loaded context
 * library encode SPEC              the same for libpfm4
 * library load FILE                seconds and bytes that opening a context takes
 */
#include "tests/bench/clock.h"

#include <err.h>
#include <opev.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REPEATS = 20000 };

static struct opev_ctx *open_context(const char *file, const char *cpu_type)
{
	const struct opev_opts opts = { .size = sizeof(opts),
					.cpu_type = cpu_type,
					.event_files = (const char *[]){ file, NULL } };
	struct opev_ctx *ctx;

	if (opev_ctx_new(&opts, &ctx) < 0)
		errx(1, "cannot load %s", file);
	return ctx;
}

static void resolve(struct opev_ctx *ctx, const char *spec)
{
	struct perf_event_attr attr;
	struct opev_plan *plan;

	if (opev_resolve(ctx, spec, &plan) < 0 || opev_plan_attr(plan, 0, &attr, sizeof(attr)) < 0)
		errx(1, "%s: %s", spec, opev_ctx_error(ctx)->message);
	opev_plan_free(plan);
}

static void time_resolve(const char *file, const char *cpu_type, const char *spec)
{
	struct opev_ctx *const ctx = open_context(file, cpu_type);

	resolve(ctx, spec);

	const double start = seconds_now();

	for (int i = 0; i < REPEATS; i++)
		resolve(ctx, spec);
	printf("%.12f\n", (seconds_now() - start) / REPEATS);
	opev_ctx_free(ctx);
}

static void encode(const char *spec)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t request = { .attr = &attr, .size = sizeof(request) };
	const int result =
		pfm_get_os_event_encoding(spec, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);

	if (result != PFM_SUCCESS)
		errx(1, "%s: %s", spec, pfm_strerror(result));
}

static void time_encode(const char *spec)
{
	if (pfm_initialize() != PFM_SUCCESS)
		errx(1, "libpfm4 does not start");
	encode(spec);

	const double start = seconds_now();

	for (int i = 0; i < REPEATS; i++)
		encode(spec);
	printf("%.12f\n", (seconds_now() - start) / REPEATS);
}

/* Not ru_maxrss, which starts at the peak of whatever started this program. */
static double peak_bytes(void)
{
	static const char key[] = "VmHWM:";
	FILE *const status = fopen("/proc/self/status", "r");
	char line[256];

	while (status && fgets(line, sizeof(line), status))
		if (strncmp(line, key, strlen(key)) == 0) {
			fclose(status);
			return strtod(line + strlen(key), NULL) * 1024;
		}
	errx(1, "cannot read the peak of memory");
}

static void time_load(const char *file)
{
	const double before = peak_bytes(), start = seconds_now();
	struct opev_ctx *const ctx = open_context(file, NULL);
	const double elapsed = seconds_now() - start;

	printf("%.9f %.0f\n", elapsed, peak_bytes() - before);
	resolve(ctx, "LAST");
	opev_ctx_free(ctx);
}

int main(int argc, char **argv)
{
	if (argc == 5 && strcmp(argv[1], "resolve") == 0)
		time_resolve(argv[2], argv[3], argv[4]);
	else if (argc == 3 && strcmp(argv[1], "encode") == 0)
		time_encode(argv[2]);
	else if (argc == 3 && strcmp(argv[1], "load") == 0)
		time_load(argv[2]);
	else
		errx(2, "usage: library resolve FILE CPU SPEC | encode SPEC | load FILE");
	return 0;
}
