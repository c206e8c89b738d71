/* SPDX-License-Identifier: MIT */
/*
 * pfm-host STEP...
 *
 * A program with a libpfm4 of its own beside libopev. A step is "start" or "stop" for its libpfm4,
 * "host" to encode absent CPUs' events with it, or "opev" or "thread" to resolve a Skylake event
 * with libopev, here or on a new thread.
 */
#include <opev.h>
#include <perfmon/pfmlib.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* No machine that runs this has both. */
#define ON_INTEL "knl::INSTRUCTION_RETIRED"
#define ON_AMD "amd64_k7::RETIRED_INSTRUCTIONS"

static void *ask_opev(void *unused)
{
	const struct opev_opts opts = { .size = sizeof(opts), .cpu_type = "skx" };
	struct opev_ctx *ctx = NULL;
	struct opev_plan *plan = NULL;
	struct perf_event_attr attr = { 0 };

	if (opev_ctx_new(&opts, &ctx) == 0 && opev_resolve(ctx, "skx::uops_issued:any", &plan) == 0)
		opev_plan_attr(plan, 0, &attr, sizeof(attr));
	printf("opev %#llx\n", (unsigned long long)attr.config & UINT16_MAX);
	opev_plan_free(plan);
	opev_ctx_free(ctx);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	for (int i = 1; i < argc; i++)
		if (strcmp(argv[i], "start") == 0)
			pfm_initialize();
		else if (strcmp(argv[i], "stop") == 0)
			pfm_terminate();
		else if (strcmp(argv[i], "host") == 0)
			printf("host: %s\n",
			       pfm_find_event(ON_INTEL) < 0 || pfm_find_event(ON_AMD) < 0
				       ? "unknown"
				       : "known");
		else if (strcmp(argv[i], "opev") == 0)
			ask_opev(NULL);
		else if (pthread_create(&thread, NULL, ask_opev, NULL) ||
			 pthread_join(thread, NULL))
			return 1;
	pfm_terminate();
	return 0;
}
