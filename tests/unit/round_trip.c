/* SPDX-License-Identifier: MIT */
/* Encode, decode and encode again, on names and modifiers drawn with a fixed seed. */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 40 };

struct draw {
	unsigned short seed[3];
	long seen;
	char name[256];
};

static int draw_name(void *user, const struct opev_entry *entry)
{
	struct draw *const draw = user;

	if (entry->kind <= OPEV_ENTRY_MASK && nrand48(draw->seed) % ++draw->seen == 0)
		snprintf(draw->name, sizeof(draw->name), "%s", entry->name);
	return 0;
}

struct trip {
	struct opev_ctx *ctx;
	struct perf_event_attr attr;
	unsigned names;
};

static void encode_again(void *user, const struct opev_finding *finding)
{
	struct trip *const trip = user;
	struct opev_plan *plan;
	uint64_t config = 0, config1 = 0;

	if (finding->kind != OPEV_FOUND_NAME && finding->kind != OPEV_FOUND_NEAREST)
		return;
	CU_ASSERT_EQUAL_FATAL(opev_resolve(trip->ctx, finding->text, &plan), 0);

	const struct opev_counter *const counter =
		opev_term_counter(opev_event_term(opev_plan_event(plan, 0), 0), 0);

	CU_ASSERT(opev_counter_field(counter, "config", &config) == 0 &&
		  config == trip->attr.config);
	CU_ASSERT(opev_counter_field(counter, "config1", &config1) == 0 &&
		  config1 == trip->attr.config1);
	trip->names++;
	opev_plan_free(plan);
}

static void round_trips(const char *cpu_type, const char *const modifiers[4])
{
	struct opev_ctx *const ctx = open_context(cpu_type, NULL);
	struct draw draw = { .seed = { 1, 2, 3 } };
	unsigned made = 0;

	for (unsigned round = 0; round < ROUNDS; round++) {
		struct trip trip = { .ctx = ctx };
		struct opev_plan *plan;
		char spec[512], code[128];

		draw.seen = 0;
		opev_list(ctx,
			  OPEV_SOURCE_BIT(OPEV_SOURCE_FILE) | OPEV_SOURCE_BIT(OPEV_SOURCE_LIBPFM),
			  draw_name, &draw);
		snprintf(spec, sizeof(spec), "%s%s", draw.name, modifiers[round % 4]);
		/* Some events need a mask, and some refuse a modifier. */
		if (opev_resolve(ctx, spec, &plan) < 0)
			continue;
		opev_plan_free(plan);
		trip.attr = attr_of(ctx, spec);
		snprintf(code, sizeof(code), "cpu/config=0x%llx,config1=0x%llx/", trip.attr.config,
			 trip.attr.config1);
		CU_ASSERT_EQUAL(opev_decode(ctx, code, encode_again, &trip), 0);
		if (!trip.names)
			printf("# %s on %s came back with no name\n", spec, cpu_type);
		CU_ASSERT(trip.names > 0);
		made++;
	}
	CU_ASSERT(made > ROUNDS / 2);
	opev_ctx_free(ctx);
}

static void x86(void)
{
	static const char *const modifiers[] = { "", "_EDGE_COUNT", ":inv=1:cmask=9",
						 ":edge=1:cmask=0" };

	round_trips("skx", modifiers);
	round_trips("zen3", modifiers);
	round_trips("x86/mtl_cmt", modifiers);
}

static void power_and_arm(void)
{
	round_trips("power8",
		    (const char *[]){ "", "_EDGE_COUNT", ":mark=1", ":edge:thresh_sel=5" });
	round_trips("power10",
		    (const char *[]){ "", "_EDGE_COUNT", ":thresh_cmp=7", ":sample_mode=3" });
	round_trips("arm_n1", (const char *[]){ "", ":long", ":threshold=9", "" });
}

CU_TestInfo round_trip_tests[] = {
	{ "x86", x86 },
	{ "POWER and Arm", power_and_arm },
	CU_TEST_INFO_NULL,
};
