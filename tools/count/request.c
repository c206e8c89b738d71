/* SPDX-License-Identifier: MIT */
#include "tools/count/request.h"

#include "tools/common/cli.h"
#include "tools/specs.h"

#include <stdlib.h>

const char *join_reason(struct arena *arena, const char *cause, const char *hint)
{
	return cli_must(arena_printf(arena, "%s%s%s", cause, hint ? "; " : "", hint ? hint : ""));
}

struct reader {
	struct requests *requests;
	bool keep_going;
};

static bool add_spec(struct opev_ctx *ctx, const char *spec, void *user)
{
	const struct reader *const reader = user;
	struct request request = { .spec = arena_strdup(&cli_arena, spec) };

	if (opev_resolve(ctx, spec, &request.plan) == 0) {
		cli_print_warnings(request.plan);
		while (opev_plan_event(request.plan, request.event_count))
			request.event_count++;
	} else if (reader->requests->are_defaults) {
		return true;
	} else {
		struct opev_diag diag = *opev_ctx_error(ctx);

		if (reader->keep_going)
			diag.severity = OPEV_WARNING;
		cli_print_diag(NULL, &diag);
		request.reason = join_reason(&cli_arena, diag.message, diag.hint);
	}
	CLI_APPEND(reader->requests, request);
	return request.plan || reader->keep_going;
}

bool requests_make(struct requests *requests, struct opev_ctx *ctx, const struct options *options)
{
	const char *const defaults[] = {
		target_is_on_cpus(&options->target) ? "cpu-clock" : "task-clock",
		"context-switches,cpu-migrations,page-faults",
		opev_ctx_has_core_pmu(ctx) ? "cycles,instructions,branches,branch-misses" : NULL,
		NULL,
	};
	struct reader reader = { requests, options->keep_going };
	bool resolved = true;

	requests->are_defaults = !options->event_lists;
	for (const char *const *list = options->event_lists ? options->event_lists : defaults;
	     *list; list++)
		resolved &= for_each_in_list(ctx, *list, add_spec, &reader);
	return resolved;
}

void requests_add_to(const struct requests *requests, struct opev_meter *meter)
{
	for (size_t i = 0; i < requests->count; i++)
		if (requests->items[i].plan && requests->items[i].pass == requests->pass)
			target_must(opev_meter_add(meter, requests->items[i].plan));
}

bool requests_omit(const struct requests *requests, const struct opev_result *result)
{
	return requests->are_defaults && result->refusal &&
	       result->refusal->kind == OPEV_REFUSED_ABSENT;
}

static void print_refusals(const struct requests *requests, const struct opev_meter *meter,
			   bool fatal)
{
	const struct opev_result *result;
	size_t told = SIZE_MAX;

	for (size_t i = 0; (result = opev_meter_result(meter, i)); i++) {
		/* An event has a result for each cgroup. */
		if (!result->refusal || result->index == told)
			continue;
		told = result->index;
		if (fatal)
			refusal_print(result, "count");
		else
			cli_warning("cannot count %s: %s", result->name,
				    join_reason(&cli_arena, result->refusal->cause,
						refusal_hint(result->refusal)));
		/* What stops the whole default set is one cause. */
		if (requests->are_defaults)
			return;
	}
}

bool requests_review(const struct requests *requests, const struct opev_meter *meter,
		     const struct options *options)
{
	const struct opev_result *result;
	bool any_open = false, all_open = true;

	for (size_t i = 0; (result = opev_meter_result(meter, i)); i++) {
		/* A region still has its calls and its time. */
		const bool passes =
			!result->refusal || result->refusal->kind == OPEV_REFUSED_IN_REGIONS;

		any_open |= passes;
		all_open &= passes;
	}

	const bool go_ahead =
		any_open && (all_open || options->keep_going || requests->are_defaults);

	if (!go_ahead || !requests->are_defaults)
		print_refusals(requests, meter, !go_ahead);
	if (go_ahead)
		warn_of_user_mode(meter, "counted");
	else if (options->keep_going)
		cli_error("none of the events can be counted");
	return go_ahead;
}

void requests_free(struct requests *requests)
{
	for (size_t i = 0; i < requests->count; i++)
		opev_plan_free(requests->items[i].plan);
	free(requests->items);
}
