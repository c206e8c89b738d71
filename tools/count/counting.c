/* SPDX-License-Identifier: MIT */
#include "tools/count/counting.h"
#include "tools/count/input.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

static void describe_member(void *stream, const struct opev_member *member)
{
	if (member->position == 0)
		fprintf(stream, "opev: group on %s %s:\n", member->on_tasks ? "tasks" : "CPUs",
			member->sites);
	fprintf(stream, "  counter %s: pmu %s, type %u, config 0x%" PRIx64 "\n", member->name,
		member->pmu, member->type, member->config);
}

/* Later runs say nothing that the packing or the first run has said. */
static int review(struct counting *counting)
{
	const struct run *const run = &counting->run;
	const struct opev_result *result;
	size_t refusals = 0;

	if (run->list->options->verbose && counting->store.repeats == 0)
		opev_meter_describe(run->meter, describe_member, stderr);
	for (size_t i = 0; (result = opev_meter_result(run->meter, i)); i++)
		refusals += result->refusal != NULL;
	if (run->list->options->no_multiplex ||
	    (counting->ended_runs && refusals == counting->refusals))
		return 0;
	counting->refusals = refusals;
	return event_list_review(run->list, run->meter);
}

/* The passes before it are whole, but a mean then lacks repeats that were asked for. */
static void leave_out(struct counting *counting, uint64_t run, const char *why,
		      const struct opev_doubt *cause)
{
	const struct event_list *const list = counting->run.list;
	const struct opev_doubt doubt = {
		.kind = cause ? cause->kind : "fewer-runs",
		.text = arena_printf(&counting->store.arena,
				     "run %" PRIu64 " of %" PRIu64
				     " %s, so it is left out and is the last%s%s",
				     run, MAX(list->options->repeats, 1) * list->passes, why,
				     cause ? ": " : "", cause ? cause->text : ""),
		.is_partial = true,
	};

	if (list->options->repeats > 1)
		doubts_add(&counting->store.arena, &counting->doubts, &doubt);
	else
		doubts_warn(&doubt);
}

int counting_start_run(struct counting *counting)
{
	struct run *const run = &counting->run;
	const struct event_list *const list = run->list;
	int result = 0;

	/* Each run has a meter of its own, as its counters follow one child. */
	if (counting->ended_runs) {
		run_close(run);
		result = run_prepare(run, list, counting->store.passes);
	}
	if (result == 0 && (list->options->repeats > 1 || list->passes > 1))
		result = input_rewind();
	if (result == 0)
		result = run_open(run);
	if (result == 0)
		result = review(counting);
	if (result == 0)
		result = run_start(run);
	if (result < 0 && counting->ended_runs)
		leave_out(counting, counting->ended_runs + 1, "could not be started", NULL);
	return result;
}

static bool ran_whole(const struct workload *workload)
{
	return workload->ended && !workload->stop.number && WIFEXITED(workload->wait_status);
}

/* A run that failed or was cut short did other work, and does not go with the rest. */
static bool is_like_the_first(struct counting *counting)
{
	const struct workload *const workload = &counting->run.workload;

	if (counting->ended_runs++ == 0) {
		counting->first_wait_status = workload->wait_status;
	} else if (!ran_whole(workload) || workload->wait_status != counting->first_wait_status) {
		leave_out(counting, counting->ended_runs, "ended in another way than the first",
			  workload_doubt(workload, &counting->store.arena));
		return false;
	}
	return true;
}

static bool is_on_command(const struct run *run)
{
	return run->list->options->target.kind == OPEV_TARGET_CHILD;
}

static void show_drift(struct counting *counting)
{
	/* Starting a command varies by a few milliseconds. */
	static const double tolerated_percent = 5, tolerated_seconds = 0.02;
	const double gap = counting->most_work - counting->least_work;
	const double percent = gap > 0 ? 100 * gap / counting->most_work : 0;

	fprintf(stderr, "opev: the %s of the %zu runs was from %.3f to %.3f s, a drift of %.1f%%\n",
		is_on_command(&counting->run) ? "CPU time" : "length", counting->store.passes,
		counting->least_work, counting->most_work, percent);
	if (percent > tolerated_percent && gap > tolerated_seconds)
		doubts_add(&counting->store.arena, &counting->doubts,
			   DOUBT("drift",
				 "the runs differ, so values from different runs may not compare",
				 "put events that are to be compared in braces or in a formula, "
				 "which stay in one run"));
}

/* The first repeat is kept even if it was cut short, as there would be nothing to show. */
static void end_first_repeat(struct counting *counting)
{
	struct store *const store = &counting->store;

	if (store->passes > 1)
		show_drift(counting);
	LIST_FOR_EACH(struct list_entry, entry, counting->run.list)
		for (size_t i = 0; entry->pass >= store->passes && i < entry->count; i++)
			rows_add_absent(&store->pending, entry->first + i, entry->pass,
					opev_event_name(opev_plan_event(entry->item, i)),
					"the command failed or was stopped before a whole run had "
					"counted it");
	store_end_repeat(store);
}

static int keep_rows(void *user, const struct rows *rows)
{
	struct counting *const counting = user;
	struct store *const store = &counting->store;
	const struct run *const run = &counting->run;
	const bool is_good = is_like_the_first(counting);
	const double cpu_time =
		(double)(run->workload.user_ns + run->workload.system_ns) / NS_PER_SECOND;
	const double work = is_on_command(run) ? cpu_time : rows->elapsed;

	if (!counting->exit_status)
		counting->exit_status = rows->exit_status;
	counting->wants_more = is_good && ran_whole(&run->workload);
	if (is_good) {
		counting->least_work = store->passes ? MIN(counting->least_work, work) : work;
		counting->most_work = MAX(counting->most_work, work);
		store_add_pass(store, rows);
	}
	if (counting->wants_more && store->passes < run->list->passes)
		return 0;
	if (store->repeats == 0)
		end_first_repeat(counting);
	else if (is_good)
		store_end_repeat(store);
	counting->wants_more &= store->repeats < run->list->options->repeats;
	return 0;
}

bool counting_keep_run(struct counting *counting)
{
	run_watch(&counting->run, keep_rows, counting);
	return counting->wants_more;
}

struct rows counting_means(struct counting *counting)
{
	struct rows means = store_means(&counting->store, counting->run.list->options->repeats);

	means.exit_status = counting->exit_status;
	rows_doubt(&means, counting->doubts);
	return means;
}

int counting_close(struct counting *counting)
{
	const int status = run_close(&counting->run);

	input_close();
	store_free(&counting->store);
	return status ? status : WEXITSTATUS(counting->first_wait_status);
}
