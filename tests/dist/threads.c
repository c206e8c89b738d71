/* SPDX-License-Identifier: MIT */
/*
 * What opev.h promises about threads: contexts are independent, and a plan may be read by many.
 * The answers are checked here, and ThreadSanitizer looks for races.
 */
#include <errno.h>
#include <opev.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 8, ROUNDS = 3, READS = 200 };

#define EXPECT(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

static const struct example {
	const char *cpu_type, *spec;
	uint64_t config;
} examples[] = {
#ifdef __x86_64__ /* these two come from libpfm4, whose state all contexts share */
	{ "skx", "inst_retired:any_p", 0xc0 },
	{ "hsw", "uops_issued:any:c=1:e=1", 0x104010e },
#endif
	{ "ppc64/power7", "PM_GCT_NOSLOT_CYC_EDGE_COUNT", 0x100f9 },
	{ "ppc64/power9", "PM_CMPLU_STALL_KERNEL", 0x1e054 },
};

static pthread_barrier_t start;
static struct opev_plan *shared_formula;

_Noreturn static void fail(int line, const char *condition)
{
	fprintf(stderr, "%s:%d: %s does not hold\n", __FILE__, line, condition);
	abort();
}

static struct opev_ctx *open_context(const char *cpu_type)
{
	const struct opev_opts opts = { .size = sizeof(opts), .cpu_type = cpu_type };
	struct opev_ctx *ctx;

	EXPECT(opev_ctx_new(&opts, &ctx) == 0);
	return ctx;
}

static int count_entry(void *count, const struct opev_entry *entry)
{
	*(size_t *)count += *entry->name != '\0';
	return 0;
}

static void count_name(void *count, const struct opev_finding *finding)
{
	*(size_t *)count += finding->kind == OPEV_FOUND_NAME;
}

static void count_diag(void *count, const struct opev_diag *diag)
{
	*(size_t *)count += *diag->message != '\0';
}

static void use_own_context(const struct example *example)
{
	struct opev_ctx *const ctx = open_context(example->cpu_type);
	size_t steps = 0, entries = 0, names = 0, doubts = 0;
	struct perf_event_attr attr;
	struct opev_plan *plan;
	char unknown[64];

	EXPECT(opev_explain(ctx, example->spec, count_diag, &steps, &plan) == 0 && steps > 0);
	EXPECT(opev_plan_attr(plan, 0, &attr, sizeof(attr)) == 0 && attr.config == example->config);
	opev_plan_free(plan);

	snprintf(unknown, sizeof(unknown), "not_on_%s", strchr(example->spec, '_') + 1);
	unknown[strcspn(unknown, ":")] = '\0';
	EXPECT(opev_resolve(ctx, unknown, &plan) == -ENOENT);
	EXPECT(strstr(opev_ctx_error(ctx)->message, unknown));

	EXPECT(opev_list(ctx, ~OPEV_SOURCE_BIT(OPEV_SOURCE_TRACEPOINT), count_entry, &entries) ==
	       0);
	EXPECT(entries > 100);
	EXPECT(opev_decode(ctx, "cycles", count_name, &names) == 0 && names > 0);
	EXPECT(opev_check(ctx, count_diag, &doubts) == 0);
	opev_ctx_free(ctx);
}

static void read_shared_plan(void)
{
	const struct opev_event *const event = opev_plan_event(shared_formula, 0);
	const struct opev_reading readings[] = { { 300, 5, 5 }, { 200, 5, 5 } };
	struct opev_value terms[2];
	struct perf_event_attr attr;

	for (size_t i = 0; i < 2; i++) {
		const struct opev_term *const term = opev_event_term(event, i);

		EXPECT(opev_counter_attr(opev_term_counter(term, 0), &attr, sizeof(attr)) == 0);
		terms[i] = opev_term_value(term, &readings[i]);
	}
	EXPECT(opev_event_value(event, terms, 1).real == 1.5);
}

static void *work(void *first)
{
	pthread_barrier_wait(&start);
	for (size_t round = 0; round < ROUNDS; round++) {
		const size_t turn = *(const size_t *)first + round;

		use_own_context(&examples[turn % (sizeof(examples) / sizeof(*examples))]);
		for (int i = 0; i < READS; i++)
			read_shared_plan();
	}
	return NULL;
}

int main(void)
{
	/* Needs no libpfm4, so the threads race to load it. */
	struct opev_ctx *const ctx = open_context("ppc64/power7");
	pthread_t threads[THREADS];
	size_t numbers[THREADS];

	EXPECT(opev_resolve(ctx, "IPC", &shared_formula) == 0);
	EXPECT(pthread_barrier_init(&start, NULL, THREADS) == 0);
	for (size_t i = 0; i < THREADS; i++) {
		numbers[i] = i;
		EXPECT(pthread_create(&threads[i], NULL, work, &numbers[i]) == 0);
	}
	for (size_t i = 0; i < THREADS; i++)
		EXPECT(pthread_join(threads[i], NULL) == 0);
	opev_plan_free(shared_formula);
	opev_ctx_free(ctx);
	return EXIT_SUCCESS;
}
