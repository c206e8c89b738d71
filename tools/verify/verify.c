/* SPDX-License-Identifier: MIT */
/* opev verify: which checks run, on which CPUs, and how their verdicts are shown. */
#include "support/ids.h"
#include "tools/commands.h"
#include "tools/common/cli.h"
#include "tools/common/cpu_model.h"
#include "tools/specs.h"
#include "tools/verify/checks.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static const char *const outcome_names[OUTCOMES] = { "pass", "inconclusive", "fail" };

struct session {
	struct opev_ctx *ctx;
	int as_json;
	const char *cpu_model, *kernel;
	cpu_set_t allowed;
	size_t tally[OUTCOMES];
};

struct row {
	const char *check, *event;
	const char *pmu; /* NULL unless the machine has several kinds of core */
	struct verdict verdict;
};

static const char *cpu_type(const struct session *session)
{
	const char *const name = opev_ctx_cpu_name(session->ctx, 0);

	return name ? name : "unknown";
}

static void describe_machine(struct session *session)
{
	struct utsname names = { 0 };

	uname(&names);
	session->cpu_model = cpu_model(session->ctx);
	session->kernel =
		arena_printf(&cli_arena, "%s %s %s", names.sysname, names.release, names.machine);
	if (!session->as_json)
		cli_print(stdout,
			  "CPU:    %s (%s)\nKernel: %s\nopev:   %s\n\n%-14s %-12s %12s %12s  %s\n",
			  session->cpu_model, cpu_type(session), session->kernel, opev_version(),
			  "Check", "Result", "Expected", "Got", "Event");
}

static void print_json(const struct session *session, const struct row *row)
{
	struct json json = { .out = stdout };

	json_open_object(&json, NULL);
	json_put_string(&json, "check", row->check);
	json_put_string(&json, "result", outcome_names[row->verdict.outcome]);
	json_put_real(&json, "expected", row->verdict.expected);
	json_put_real(&json, "got", row->verdict.got);
	json_put_string(&json, "reason", row->verdict.reason);
	json_put_string(&json, "event", row->event);
	json_put_string(&json, "pmu", row->pmu);
	json_put_string(&json, "cpu_type", cpu_type(session));
	json_put_string(&json, "cpu_model", session->cpu_model);
	json_put_string(&json, "kernel", session->kernel);
	json_put_string(&json, "version", opev_version());
	json_close_object(&json);
}

static const char *number(double value)
{
	return isnan(value) ? "-" : arena_printf(&cli_arena, "%.0f", value);
}

static void show(struct session *session, const struct row *row)
{
	const struct verdict *const verdict = &row->verdict;

	session->tally[verdict->outcome]++;
	if (session->as_json) {
		print_json(session, row);
		return;
	}
	cli_print(stdout, "%-14s %-12s %12s %12s  %s%s%s\n", row->check,
		  outcome_names[verdict->outcome], number(verdict->expected), number(verdict->got),
		  row->event, row->pmu ? " on " : "", row->pmu ? row->pmu : "");
	if (verdict->reason)
		cli_print(stdout, "    %s\n", verdict->reason);
}

/* Keeps the thread to one of the CPUs, or to the one that it is on. False if it may use none. */
static bool pin(const struct session *session, struct ids ids)
{
	cpu_set_t one;

	sched_setaffinity(0, sizeof(session->allowed), &session->allowed);
	if (ids.count == 0)
		ids_add(&cli_arena, &ids, sched_getcpu());
	for (size_t i = 0; i < ids.count; i++) {
		const size_t cpu = (size_t)ids.items[i];

		if (cpu >= CPU_SETSIZE || !CPU_ISSET(cpu, &session->allowed))
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (sched_setaffinity(0, sizeof(one), &one) == 0)
			return true;
	}
	return false;
}

static struct verdict not_run(const char *reason)
{
	return (struct verdict){ INCONCLUSIVE, NAN, NAN, reason, false };
}

/* Runs a check once on each kind of core that has the event. */
static void run_check(struct session *session, const struct check *check, const char *event)
{
	struct row row = { .check = check->name, .event = event };
	struct opev_plan *plan = NULL;
	struct counter_view view;
	struct ids kinds = { 0 };

	if (check->needs_core_pmu && !opev_ctx_has_core_pmu(session->ctx)) {
		row.verdict = not_run("this machine has no core PMU");
		show(session, &row);
		return;
	}
	opev_resolve(session->ctx, event, &plan);
	for (struct counter_walk walk = { .plan = plan }; plan && next_counter(&walk, &view);) {
		const char *const cpus = opev_counter_cpus(view.counter);
		struct ids ids = { 0 };

		if (!cpus || !(opev_counter_flags(view.counter) & OPEV_COUNTER_CORE) ||
		    !ids_parse_cpus(&cli_arena, &ids, cpus) || ids_has(&kinds, ids.items[0]))
			continue;
		ids_add(&cli_arena, &kinds, ids.items[0]);
		row.pmu = opev_counter_pmu(view.counter);
		row.verdict = pin(session, ids)
				      ? check_run(session->ctx, check, event)
				      : not_run("opev may not run on any CPU of this kind");
		show(session, &row);
	}
	if (!kinds.count) {
		pin(session, (struct ids){ 0 });
		row.verdict = check_run(session->ctx, check, event);
		show(session, &row);
	}
	opev_plan_free(plan);
}

/* What tells one event from another, however it is spelled. False unless it is a plain one. */
static bool identify(struct opev_ctx *ctx, const char *spec, uint64_t identity[2])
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
static void verify_spec(struct session *session, const char *spec)
{
	uint64_t own[2], other[2];
	const bool is_plain = identify(session->ctx, spec, own);
	bool is_known = false;

	for (const struct check *check = checks; check->name; check++) {
		const bool is_same = check->event && is_plain &&
				     identify(session->ctx, check->event, other) &&
				     memcmp(own, other, sizeof(own)) == 0;

		if (check->event ? !is_same : is_known)
			continue;
		is_known |= check->event != NULL;
		run_check(session, check, spec);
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

static int verify(struct session *session, const char *const *lists)
{
	LIST_OF(const char *) specs = { 0 };
	bool are_good = true;

	for (const char *const *list = lists; *list; list++) {
		struct opev_plan *const plan = resolve_list(session->ctx, *list, 0);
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
	describe_machine(session);
	for (size_t i = 0; i < specs.count; i++)
		verify_spec(session, specs.items[i]);
	for (const struct check *check = checks; !*lists && check->event; check++)
		run_check(session, check, check->event);
	if (!session->as_json)
		printf("\n%zu passed, %zu failed, %zu inconclusive\n", session->tally[PASS],
		       session->tally[FAIL], session->tally[INCONCLUSIVE]);
	return session->tally[FAIL] ? EXIT_FAILURE : EXIT_SUCCESS;
}

int verify_main(int argc, const char **argv)
{
	static struct session session;
	static const struct poptOption table[] = { { "json", '\0', POPT_ARG_NONE, &session.as_json,
						     0, "print a JSON object for each check",
						     NULL },
						   CLI_COMMON_OPTIONS };
	const char *const *const lists = cli_parse(argc, argv, table, "[OPTION...] [SPEC...]", 0);

	session.ctx = cli_open_context();
	if (!session.ctx)
		return EXIT_FAILURE;
	sched_getaffinity(0, sizeof(session.allowed), &session.allowed);

	const int status = verify(&session, lists);

	opev_ctx_free(session.ctx);
	return status;
}
