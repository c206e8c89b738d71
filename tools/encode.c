/* SPDX-License-Identifier: MIT */
#include "tools/commands.h"
#include "tools/common/cli.h"
#include "tools/specs.h"

#include <stdlib.h>
#include <string.h>

static const char *const format_names[] = {
	[OPEV_FORMAT_PERF] = "perf", [OPEV_FORMAT_RAW] = "raw", [OPEV_FORMAT_LIBPFM] = "libpfm"
};

struct encode_options {
	int as_json;
	char *format_name;
	enum opev_format format;
};

/* Returns NULL, with the reason in `*refusal` or else in the context, if there is no spelling. */
static char *spell_plan(struct opev_ctx *ctx, const struct opev_plan *plan, enum opev_format format,
			const char **refusal)
{
	const bool is_group = opev_plan_is_group(plan) && format != OPEV_FORMAT_LIBPFM;
	const struct opev_spelling how = { sizeof(how), format,
					   .flags = is_group ? OPEV_SPELL_AS_MEMBER : 0 };
	struct counter_walk walk = { .plan = plan };
	struct counter_view view = { 0 };
	char *joined = NULL, *text;

	if (opev_plan_is_group(plan) && !is_group)
		*refusal = "libpfm4 has no spelling for a group";
	for (size_t i = 0; opev_plan_event(plan, i); i++)
		if (opev_event_formula(opev_plan_event(plan, i)))
			*refusal = "a formula has no code; 'opev count' computes it";
	while (!*refusal && next_counter(&walk, &view)) {
		char *const before = joined;

		if (opev_counter_spell(ctx, view.counter, &how, &text) < 0) {
			free(joined);
			return NULL;
		}
		joined = cli_format("%s%s%s", before ? before : "", before ? "," : "", text);
		free(before);
		free(text);
	}
	if (!joined || !is_group)
		return joined;
	text = cli_format("{%s}%s%s%s", joined, view.attr.pinned || view.attr.exclusive ? ":" : "",
			  view.attr.pinned ? "D" : "", view.attr.exclusive ? "e" : "");
	free(joined);
	return text;
}

static void print_json(const struct opev_plan *plan, const char *spec, const char *format_name,
		       const char *spelling)
{
	const struct opev_event *const sole = opev_plan_sole_event(plan);
	struct counter_walk walk = { .plan = plan };
	struct json json = { .out = stdout };
	struct counter_view view;

	json_open_object(&json, NULL);
	json_put_string(&json, "spec", spec);
	json_open_array(&json, "counters");
	while (next_counter(&walk, &view)) {
		json_open_object(&json, NULL);
		put_counter_json(&json, &view);
		json_close_object(&json);
	}
	json_close_array(&json);
	if (sole && opev_event_formula(sole))
		json_put_string(&json, "formula", opev_event_formula(sole));
	if (sole && *opev_event_unit(sole))
		json_put_string(&json, "unit", opev_event_unit(sole));
	if (spelling)
		json_put_string(&json, format_name, spelling);
	if (opev_plan_warning(plan, 0)) {
		json_open_array(&json, "warnings");
		for (size_t i = 0; opev_plan_warning(plan, i); i++)
			json_put_string(&json, NULL, opev_plan_warning(plan, i)->message);
		json_close_array(&json);
	}
	json_close_object(&json);
}

static void print_text(const struct opev_plan *plan)
{
	struct counter_walk walk = { .plan = plan };
	const struct opev_event *event;
	struct counter_view view;

	for (size_t i = 0; (event = opev_plan_event(plan, i)); i++)
		if (opev_event_formula(event))
			cli_print(stdout, "%s: formula=\"%s\"\n", opev_event_name(event),
				  opev_event_formula(event));
	while (next_counter(&walk, &view)) {
		print_counter(&view);
		putchar('\n');
	}
}

static bool encode_item(struct opev_ctx *ctx, const struct opev_plan *plan,
			const struct encode_options *options)
{
	const char *const spec = opev_plan_spec(plan), *refusal = NULL;

	if (opev_plan_error(plan))
		return refuse_spec(opev_plan_error(plan), options->as_json, "spec", spec);
	cli_print_warnings(plan);

	char *const spelling =
		options->format_name ? spell_plan(ctx, plan, options->format, &refusal) : NULL;
	const bool is_good = spelling || !options->format_name;

	if (!is_good) {
		struct opev_diag diag =
			refusal ? (struct opev_diag){ .message = refusal, .severity = OPEV_ERROR }
				: *opev_ctx_error(ctx);
		char *const message = cli_format("%s: %s", spec, diag.message);

		diag.message = message;
		refuse_spec(&diag, options->as_json, "spec", spec);
		free(message);
	} else if (options->as_json) {
		print_json(plan, spec, options->format_name, spelling);
	} else if (spelling) {
		puts(spelling);
	} else {
		print_text(plan);
	}
	free(spelling);
	return is_good;
}

static bool encode_list(struct opev_ctx *ctx, const char *list, void *options)
{
	struct opev_plan *const plan = resolve_list(ctx, list, 0);
	bool all_good = true;

	for (size_t i = 0; opev_plan_item(plan, i); i++)
		all_good &= encode_item(ctx, opev_plan_item(plan, i), options);
	opev_plan_free(plan);
	return all_good;
}

int encode_main(int argc, const char **argv)
{
	static struct encode_options options;
	static const struct poptOption table[] = {
		{ "format", '\0', POPT_ARG_STRING, &options.format_name, 0,
		  "spell the event for another tool", "perf|raw|libpfm" },
		{ "json", '\0', POPT_ARG_NONE, &options.as_json, 0,
		  "print a JSON object for each spec", NULL },
		CLI_COMMON_OPTIONS
	};
	const char *const *const specs =
		cli_parse(argc, argv, table, "[OPTION...] SPEC...   (- reads standard input)", 0);

	while (options.format_name &&
	       strcmp(options.format_name, format_names[options.format]) != 0)
		if (++options.format == ARRAY_LENGTH(format_names))
			return cli_usage_error("--format takes perf, raw or libpfm, not '%s'",
					       options.format_name);
	return for_each_list(specs, encode_list, &options);
}
