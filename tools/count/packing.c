/* SPDX-License-Identifier: MIT */
#include "tools/count/packing.h"

#include "tools/common/cli.h"
#include "tools/common/json.h"

#include <stdlib.h>

/* A command that has not started has the rights that opev has. */
static struct target stand_in(const struct options *options)
{
	return options->target.kind == OPEV_TARGET_CHILD
		       ? (struct target){ .kind = OPEV_TARGET_CALLER }
		       : options->target;
}

static struct opev_meter *open_pass(const struct requests *requests, struct opev_ctx *ctx,
				    const struct options *options)
{
	const struct target target = stand_in(options);
	struct opev_meter *const meter =
		target_new_meter(&target, ctx, options_meter_flags(options));

	if (meter) {
		requests_add_to(requests, meter);
		target_open(meter, 0);
	}
	return meter;
}

size_t packing_make(struct requests *requests, struct opev_ctx *ctx, const struct options *options)
{
	struct opev_meter *const all = open_pass(requests, ctx, options);
	const bool go_ahead = all && requests_review(requests, all, options);

	target_close(all);
	if (!go_ahead)
		return 0;

	const struct target target = stand_in(options);
	const struct opev_meter_opts opts = target_options(&target, options_meter_flags(options));
	const struct opev_plan **const plans =
		arena_alloc(&cli_arena, requests->count * sizeof(void *));
	size_t *const passes = arena_alloc(&cli_arena, requests->count * sizeof(*passes));
	size_t count = 0;

	for (size_t i = 0; i < requests->count; i++)
		if (requests->items[i].plan)
			plans[count++] = requests->items[i].plan;

	const int result = opev_pack(ctx, &opts, plans, count, passes);

	if (result < 0) {
		cli_print_diag(NULL, opev_ctx_error(ctx));
		return 0;
	}
	for (size_t i = requests->count; i-- > 0;)
		if (requests->items[i].plan)
			requests->items[i].pass = passes[--count];
	return (size_t)result;
}

static void print_counter(FILE *out, const struct opev_member *member)
{
	fprintf(out, "counter %s: pmu %s, type %u, config 0x%llx\n", member->name, member->pmu,
		member->type, (unsigned long long)member->config);
}

static void describe_member(void *stream, const struct opev_member *member)
{
	if (member->position == 0)
		fprintf(stream, "opev: group on %s %s:\n", member->on_tasks ? "tasks" : "CPUs",
			member->sites);
	fputs("  ", stream);
	print_counter(stream, member);
}

void packing_describe(const struct opev_meter *meter)
{
	opev_meter_describe(meter, describe_member, stderr);
}

static void print_member(void *stream, const struct opev_member *member)
{
	if (member->position == 0)
		fprintf(stream, "  group on %s%s:\n", member->on_tasks ? "tasks" : "CPUs ",
			member->on_tasks ? "" : member->sites);
	fputs("    ", stream);
	print_counter(stream, member);
}

static void print_member_json(void *requests, const struct opev_member *member)
{
	struct json json = { .out = stdout };

	json_open_object(&json, NULL);
	json_put_integer(&json, "run", ((const struct requests *)requests)->pass + 1);
	json_put_integer(&json, "group", member->group + 1);
	json_put_string(&json, "counter", member->name);
	json_put_string(&json, "pmu", member->pmu);
	json_put_integer(&json, "type", member->type);
	json_put_hex(&json, "config", member->config);
	json_close_object(&json);
}

bool packing_print(struct requests *requests, size_t passes, struct opev_ctx *ctx,
		   const struct options *options)
{
	const bool as_json = options->format == FORMAT_JSON;

	for (requests->pass = 0; requests->pass < passes; requests->pass++) {
		struct opev_meter *const meter = open_pass(requests, ctx, options);

		if (!meter)
			return false;
		if (as_json) {
			opev_meter_describe(meter, print_member_json, requests);
		} else {
			printf("Run %zu:\n", requests->pass + 1);
			opev_meter_describe(meter, print_member, stdout);
		}
		target_close(meter);
	}
	if (!as_json && passes > 1)
		printf("%zu runs with --no-multiplex. Without it there is one, in which the groups "
		       "take turns.\n",
		       passes);
	else if (!as_json)
		puts("1 run.");
	return true;
}
