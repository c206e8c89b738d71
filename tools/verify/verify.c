/* SPDX-License-Identifier: MIT */
/* opev verify: which checks run, on which CPUs, and how their verdicts are shown. */
#include "support/ids.h"
#include "tools/commands.h"
#include "tools/common/cli.h"
#include "tools/common/target.h"
#include "tools/specs.h"
#include "tools/verify/checks.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static const char *const outcome_names[OUTCOMES] = { "pass", "inconclusive", "fail" };

static struct opev_ctx *ctx;
static int as_json;
static const char *cpu_type, *model, *kernel;
static cpu_set_t allowed;
static size_t tally[OUTCOMES];

static void describe_machine(void)
{
	struct utsname names = { 0 };

	uname(&names);
	cpu_type = opev_ctx_cpu_name(ctx, 0) ? opev_ctx_cpu_name(ctx, 0) : "unknown";
	model = cpu_model(ctx);
	kernel = arena_printf(&cli_arena, "%s %s %s", names.sysname, names.release, names.machine);
	if (!as_json)
		cli_print(stdout,
			  "CPU:    %s (%s)\nKernel: %s\nopev:   %s\n\n%-14s %-12s %12s %12s  %s\n",
			  model, cpu_type, kernel, opev_version(), "Check", "Result", "Expected",
			  "Got", "Event");
}

static const char *number(double value)
{
	return isnan(value) ? "-" : arena_printf(&cli_arena, "%.0f", value);
}

/* Runs the trial, unless there is an obstacle. `pmu` is NULL if all cores are of one kind. */
static void show(const struct trial *trial, const char *pmu, const char *obstacle)
{
	const struct verdict verdict =
		obstacle ? (struct verdict){ INCONCLUSIVE, NAN, NAN, obstacle, false }
			 : check_run(trial);
	struct json json = { .out = stdout };

	tally[verdict.outcome]++;
	if (!as_json) {
		cli_print(stdout, "%-14s %-12s %12s %12s  %s%s%s\n", trial->check->name,
			  outcome_names[verdict.outcome], number(verdict.expected),
			  number(verdict.got), trial->event, pmu ? " on " : "", pmu ? pmu : "");
		if (verdict.reason)
			cli_print(stdout, "    %s\n", verdict.reason);
		return;
	}
	json_open_object(&json, NULL);
	json_put_string(&json, "check", trial->check->name);
	json_put_string(&json, "result", outcome_names[verdict.outcome]);
	json_put_real(&json, "expected", verdict.expected);
	json_put_real(&json, "got", verdict.got);
	json_put_string(&json, "reason", verdict.reason);
	json_put_string(&json, "event", trial->event);
	json_put_string(&json, "pmu", pmu);
	json_put_string(&json, "cpu_type", cpu_type);
	json_put_string(&json, "cpu_model", model);
	json_put_string(&json, "kernel", kernel);
	json_put_string(&json, "version", opev_version());
	json_close_object(&json);
}

/* Keeps the thread to one of the CPUs, or to the one that it is on. False if it may use none. */
static bool pin(struct ids ids)
{
	cpu_set_t one;

	sched_setaffinity(0, sizeof(allowed), &allowed);
	if (ids.count == 0)
		ids_add(&cli_arena, &ids, sched_getcpu());
	for (size_t i = 0; i < ids.count; i++) {
		const size_t cpu = (size_t)ids.items[i];

		if (cpu >= CPU_SETSIZE || !CPU_ISSET(cpu, &allowed))
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (sched_setaffinity(0, sizeof(one), &one) == 0)
			return true;
	}
	return false;
}

/* Runs a check once on each kind of core that has the event. */
static void run_check(const struct check *check, const char *event)
{
	const struct trial trial = { ctx, check, event };
	struct opev_plan *plan = NULL;
	struct counter_view view;
	struct ids kinds = { 0 };

	if (check->needs_core_pmu && !opev_ctx_has_core_pmu(ctx)) {
		show(&trial, NULL, "this machine has no core PMU");
		return;
	}
	opev_resolve(ctx, event, &plan);
	for (struct counter_walk walk = { .plan = plan }; plan && next_counter(&walk, &view);) {
		const char *const cpus = opev_counter_cpus(view.counter);
		struct ids ids = { 0 };

		if (!cpus || !(opev_counter_flags(view.counter) & OPEV_COUNTER_CORE) ||
		    !ids_parse_cpus(&cli_arena, &ids, cpus) || ids_has(&kinds, ids.items[0]))
			continue;
		ids_add(&cli_arena, &kinds, ids.items[0]);
		show(&trial, opev_counter_pmu(view.counter),
		     pin(ids) ? NULL : "opev may not run on any CPU of this kind");
	}
	if (!kinds.count) {
		pin((struct ids){ 0 });
		show(&trial, NULL, NULL);
	}
	opev_plan_free(plan);
}

/* What tells one event from another, however it is spelled. False unless it is a plain one. */
static bool identify(const char *spec, uint64_t identity[2])
{
	struct opev_plan *plan = NULL;
	struct counter_view view;

	opev_resolve(ctx, spec, &plan);

	const bool is_plain = plan && next_counter(&(struct counter_walk){ .plan = plan }, &view) &&
			      opev_plan_sole_event(plan) && !opev_event_formula(view.event) &&
			      opev_term_modes(view.term) == OPEV_MODE_ALL &&
			      opev_term_scale(view.term) == 1 && !view.attr.config1;

	if (is_plain) {
		identity[0] = view.attr.type;
		identity[1] = view.attr.config;
		if (opev_counter_flags(view.counter) & OPEV_COUNTER_CORE &&
		    opev_counter_field(view.counter, "config", &identity[1]) == 0)
			identity[0] = UINT64_MAX;
	}
	opev_plan_free(plan);
	return is_plain;
}

/* The checks that have an answer for this event or, if none has, those that suit any. */
static void verify_spec(const char *spec)
{
	uint64_t own[2], other[2];
	const bool is_plain = identify(spec, own);
	bool is_known = false;

	for (const struct check *check = checks; check->name; check++) {
		const bool is_same = check->event && is_plain && identify(check->event, other) &&
				     memcmp(own, other, sizeof(own)) == 0;

		if (check->event ? !is_same : is_known)
			continue;
		is_known |= check->event != NULL;
		run_check(check, spec);
	}
}

static bool is_acceptable(const struct opev_plan *item)
{
	if (opev_plan_error(item))
		return refuse_spec(opev_plan_error(item), false, NULL, NULL);
	cli_print_warnings(item);
	if (opev_plan_is_group(item)) {
		cli_error("%s is a group, and events are checked one at a time",
			  opev_plan_spec(item));
		cli_hint("leave out the braces");
	}
	return !opev_plan_is_group(item);
}

static int verify(const char *const *lists)
{
	LIST_OF(const char *) specs = { 0 };
	bool are_good = true;

	for (const char *const *list = lists; *list; list++) {
		struct opev_plan *const plan = resolve_list(ctx, *list, 0);
		const struct opev_plan *item;

		for (size_t i = 0; (item = opev_plan_item(plan, i)); i++) {
			are_good &= is_acceptable(item);
			LIST_ADD(&cli_arena, &specs,
				 arena_strdup(&cli_arena, opev_plan_spec(item)));
		}
		opev_plan_free(plan);
	}
	if (!are_good)
		return EXIT_FAILURE;
	describe_machine();
	for (size_t i = 0; i < specs.count; i++)
		verify_spec(specs.items[i]);
	for (const struct check *check = checks; !*lists && check->event; check++)
		run_check(check, check->event);
	if (!as_json)
		printf("\n%zu passed, %zu failed, %zu inconclusive\n", tally[PASS], tally[FAIL],
		       tally[INCONCLUSIVE]);
	return tally[FAIL] ? EXIT_FAILURE : EXIT_SUCCESS;
}

int verify_main(int argc, const char **argv)
{
	static const struct poptOption table[] = { { "json", '\0', POPT_ARG_NONE, &as_json, 0,
						     "print a JSON object for each check", NULL },
						   CLI_COMMON_OPTIONS };
	const char *const *const lists = cli_parse(argc, argv, table, "[OPTION...] [SPEC...]", 0);

	ctx = cli_open_context();
	if (!ctx)
		return EXIT_FAILURE;
	sched_getaffinity(0, sizeof(allowed), &allowed);

	const int status = verify(lists);

	opev_ctx_free(ctx);
	return status;
}
