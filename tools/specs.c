/* SPDX-License-Identifier: MIT */
#include "tools/specs.h"

#include "support/text.h"
#include "tools/common/cli.h"

#include <stdlib.h>

bool for_each_spec(struct opev_ctx *ctx, const char *list, spec_fn *handle, void *user)
{
	struct opev_spec *parsed;
	bool all_good = true;

	opev_spec_parse(list, 0, &parsed);
	cli_must(parsed);
	for (size_t i = 0; parsed->members[i]; i++)
		all_good &= handle(ctx, parsed->members[i]->text, user);
	opev_spec_free(parsed);
	return all_good;
}

struct opev_plan *resolve_list(struct opev_ctx *ctx, const char *list, unsigned flags)
{
	struct opev_plan *plan;

	opev_resolve_narrowed(ctx, list, NULL, flags | OPEV_RESOLVE_LIST | OPEV_RESOLVE_KEEP_GOING,
			      &plan);
	return cli_must(plan);
}

static bool handle_input(struct opev_ctx *ctx, spec_fn *handle, void *user)
{
	bool all_good = true;
	char *line = NULL;
	size_t capacity = 0;

	for (ssize_t length; (length = getline(&line, &capacity, stdin)) >= 0;) {
		const char *text = skip_byte_order_mark(span_of(line)).start;

		if (strlen(line) != (size_t)length) {
			cli_error("standard input has NUL bytes: it is UTF-16 or not text");
			all_good = false;
			break;
		}
		text += strspn(text, BLANKS);
		if (*text && *text != '#')
			all_good &= handle(ctx, text, user);
	}
	if (ferror(stdin))
		cli_error("cannot read standard input: %s", strerror(errno));
	free(line);
	return all_good && !ferror(stdin);
}

int for_each_list(const char *const *operands, spec_fn *handle, void *user)
{
	if (!*operands)
		return cli_usage_error("no event or code was given");

	struct opev_ctx *const ctx = cli_open_context();
	bool all_good = ctx != NULL;

	for (; ctx && *operands; operands++)
		all_good &= strcmp(*operands, "-") == 0 ? handle_input(ctx, handle, user)
							: handle(ctx, *operands, user);
	opev_ctx_free(ctx);
	return all_good ? EXIT_SUCCESS : EXIT_FAILURE;
}

void put_diag_json(struct json *json, const char *message_key, const struct opev_diag *diag)
{
	json_put_string(json, message_key, diag->message);
	if (diag->hint)
		json_put_string(json, "hint", diag->hint);
	if (diag->file)
		json_put_string(json, "file", diag->file);
	if (diag->line)
		json_put_integer(json, "line", diag->line);
	/* Without a line, the column is in the spec. */
	if (diag->line || (diag->column && diag->severity == OPEV_ERROR))
		json_put_integer(json, "column", diag->column);
}

bool refuse_spec(const struct opev_diag *error, bool as_json, const char *key, const char *spec)
{
	struct json json = { .out = stdout };

	if (as_json) {
		json_open_object(&json, NULL);
		json_put_string(&json, key, spec);
		put_diag_json(&json, "error", error);
		json_close_object(&json);
	}
	fflush(stdout);
	cli_print_diag(NULL, error);
	return false;
}

bool next_counter(struct counter_walk *walk, struct counter_view *view)
{
	for (; (view->event = opev_plan_event(walk->plan, walk->event));
	     walk->event++, walk->term = 0)
		for (; (view->term = opev_event_term(view->event, walk->term));
		     walk->term++, walk->counter = 0)
			if ((view->counter = opev_term_counter(view->term, walk->counter++)))
				return opev_counter_attr(view->counter, &view->attr,
							 sizeof(view->attr)) != -EINVAL;
	return false;
}

static const char *estimated_mode(const struct opev_term *term)
{
	if (!(opev_term_flags(term) & OPEV_TERM_SHARE))
		return NULL;
	return opev_term_modes(term) & OPEV_MODE_KERNEL ? "kernel" : "user";
}

void put_counter_json(struct json *json, const struct counter_view *view)
{
	const struct perf_event_attr *const attr = &view->attr;
	const struct opev_state_use use = opev_counter_states(view->counter);

	json_put_string(json, "pmu", opev_counter_pmu(view->counter));
	json_put_integer(json, "type", attr->type);
	json_put_hex(json, "config", attr->config);
	json_put_hex(json, "config1", attr->config1);
	json_put_hex(json, "config2", attr->config2);
	json_put_bool(json, "exclude_user", attr->exclude_user);
	json_put_bool(json, "exclude_kernel", attr->exclude_kernel);
	json_put_bool(json, "exclude_hv", attr->exclude_hv);
	json_put_bool(json, "exclude_guest", attr->exclude_guest);
	json_put_bool(json, "pinned", attr->pinned);
	json_put_bool(json, "exclusive", attr->exclusive);
	if (attr->exclude_host)
		json_put_bool(json, "exclude_host", true);
	if (attr->exclude_idle)
		json_put_bool(json, "exclude_idle", true);
	if (attr->precise_ip)
		json_put_integer(json, "precise_ip", attr->precise_ip);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		json_put_integer(json, "bp_type", attr->bp_type);
	if (opev_counter_probe(view->counter))
		json_put_string(json, "probe", opev_counter_probe(view->counter));
	if (opev_counter_filter(view->counter))
		json_put_string(json, "filter", opev_counter_filter(view->counter));
	if (use.state)
		json_put_string(json, use.counts_edges ? "episodes_of" : "time_in", use.state);
	if (use.longer_ns)
		json_put_integer(json, "longer", use.longer_ns);
	if (use.during)
		json_put_string(json, "during", use.during);
	if (opev_counter_cpus(view->counter))
		json_put_string(json, "cpus", opev_counter_cpus(view->counter));
	if (opev_term_scale(view->term) != 1)
		json_put_real(json, "scale", opev_term_scale(view->term));
	if (estimated_mode(view->term))
		json_put_string(json, "estimate", estimated_mode(view->term));
	if (opev_event_approximation(view->event))
		json_put_bool(json, "approximate", true);
	if (opev_event_formula(view->event))
		json_put_string(json, "operand", opev_term_name(view->term));
}

void print_counter(const struct counter_view *view)
{
	const struct perf_event_attr *const attr = &view->attr;
	const struct opev_state_use use = opev_counter_states(view->counter);
	const struct {
		bool is_set;
		const char *name;
	} flags[] = {
		{ attr->exclude_user, "exclude_user" },
		{ attr->exclude_kernel, "exclude_kernel" },
		{ attr->exclude_hv, "exclude_hv" },
		{ attr->exclude_idle, "exclude_idle" },
		{ attr->exclude_host, "exclude_host" },
		{ attr->exclude_guest, "exclude_guest" },
		{ attr->pinned, "pinned" },
		{ attr->exclusive, "exclusive" },
	};

	cli_print(stdout, "%s: ", opev_event_name(view->event));
	if (opev_event_formula(view->event))
		cli_print(stdout, "operand=%s ", opev_term_name(view->term));
	printf("pmu=%s type=%u config=0x%llx", opev_counter_pmu(view->counter), attr->type,
	       attr->config);
	if (attr->config1)
		printf(" config1=0x%llx", attr->config1);
	if (attr->config2)
		printf(" config2=0x%llx", attr->config2);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		printf(" bp_type=%u", attr->bp_type);
	if (opev_counter_probe(view->counter))
		cli_print(stdout, " probe=%s", opev_counter_probe(view->counter));
	if (opev_counter_filter(view->counter))
		cli_print(stdout, " filter=\"%s\"", opev_counter_filter(view->counter));
	if (use.state)
		cli_print(stdout, " %s=%s", use.counts_edges ? "episodes_of" : "time_in",
			  use.state);
	if (use.longer_ns)
		printf(" longer=%lluns", (unsigned long long)use.longer_ns);
	if (use.during)
		cli_print(stdout, " during=%s", use.during);
	for (size_t i = 0; i < ARRAY_LENGTH(flags); i++)
		if (flags[i].is_set)
			printf(" %s", flags[i].name);
	if (attr->precise_ip)
		printf(" precise_ip=%d", (int)attr->precise_ip);
	if (opev_term_scale(view->term) != 1)
		printf(" scale=%.15g", opev_term_scale(view->term));
	if (estimated_mode(view->term))
		printf(" estimate=%s", estimated_mode(view->term));
}
