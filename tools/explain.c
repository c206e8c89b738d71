/* SPDX-License-Identifier: MIT */
#include "tools/commands.h"
#include "tools/common/cli.h"
#include "tools/common/target.h"
#include "tools/specs.h"

struct explanation {
	struct json json;
	bool as_json;
};

static void show_step(void *user, const struct opev_diag *step)
{
	struct explanation *const explanation = user;

	if (explanation->as_json) {
		json_open_object(&explanation->json, NULL);
		put_diag_json(&explanation->json, "text", step);
		json_close_object(&explanation->json);
	} else if (step->line) {
		cli_print(stdout, "  %s:%u: %s\n", step->file, step->line, step->message);
	} else {
		cli_print(stdout, "  %s%s%s\n", step->file ? step->file : "",
			  step->file ? ": " : "", step->message);
	}
}

static void show_counter(struct explanation *explanation, const struct counter_view *view,
			 const struct opev_refusal *refusal)
{
	const char *const hint = refusal ? refusal_hint(refusal) : NULL;
	struct json *const json = &explanation->json;

	if (!explanation->as_json) {
		print_counter(view);
		if (refusal)
			cli_print(stdout, "\n  does not open on this machine: %s\n",
				  refusal->cause);
		else
			puts("\n  opens on this machine");
		if (hint)
			cli_print(stdout, "  hint: %s\n", hint);
		return;
	}
	json_open_object(json, NULL);
	put_counter_json(json, view);
	json_put_bool(json, "opens", !refusal);
	if (refusal)
		json_put_string(json, "reason", refusal->cause);
	if (hint)
		json_put_string(json, "hint", hint);
	json_close_object(json);
}

static void show_counters(struct explanation *explanation, struct opev_ctx *ctx,
			  const struct opev_plan *plan)
{
	struct counter_walk walk = { .plan = plan };
	struct opev_meter *const meter = target_new_meter(&(struct target){ 0 }, ctx, 0);
	const struct opev_refusal *refusal;
	struct counter_view view;

	if (explanation->as_json)
		json_open_array(&explanation->json, "counters");
	while (meter && next_counter(&walk, &view)) {
		target_must(opev_meter_try(meter, view.counter, &refusal));
		show_counter(explanation, &view, refusal);
	}
	opev_meter_free(meter);
	if (explanation->as_json)
		json_close_array(&explanation->json);
}

static bool explain_spec(struct opev_ctx *ctx, const char *spec, void *user)
{
	struct explanation explanation = { .json.out = stdout, .as_json = *(const int *)user };
	struct json *const json = &explanation.json;
	struct opev_plan *plan;

	if (explanation.as_json) {
		json_open_object(json, NULL);
		json_put_string(json, "spec", spec);
		json_put_string(json, "cpu", opev_ctx_cpu_name(ctx, 0));
		json_open_array(json, "steps");
	} else {
		cli_print(stdout, "%s on %s\n", spec, opev_ctx_cpu_name(ctx, 0));
	}

	const bool is_good = opev_explain(ctx, spec, show_step, &explanation, &plan) == 0;

	if (explanation.as_json)
		json_close_array(json);
	if (is_good)
		show_counters(&explanation, ctx, plan);
	else if (explanation.as_json)
		put_diag_json(json, "error", opev_ctx_error(ctx));
	if (explanation.as_json)
		json_close_object(json);
	fflush(stdout);
	if (is_good)
		cli_print_warnings(plan);
	else
		cli_print_diag(NULL, opev_ctx_error(ctx));
	opev_plan_free(plan);
	return is_good;
}

static bool explain_list(struct opev_ctx *ctx, const char *list, void *as_json)
{
	return for_each_spec(ctx, list, explain_spec, as_json);
}

int explain_main(int argc, const char **argv)
{
	static int as_json;
	static const struct poptOption table[] = { { "json", '\0', POPT_ARG_NONE, &as_json, 0,
						     "print a JSON object for each spec", NULL },
						   CLI_COMMON_OPTIONS };

	return for_each_list(cli_parse(argc, argv, table, "[OPTION...] SPEC...", 0), explain_list,
			     &as_json);
}
