/* SPDX-License-Identifier: MIT */
/* opev count: runs what the options ask for, and hands the rows to the output. */
#include "tools/commands.h"
#include "tools/common/json.h"
#include "tools/common/oprofile.h"
#include "tools/count/counting.h"
#include "tools/count/output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static void print_member(void *pass, const struct opev_member *member)
{
	(void)pass;
	if (member->position == 0)
		printf("  group on %s%s:\n", member->on_tasks ? "tasks" : "CPUs ",
		       member->on_tasks ? "" : member->sites);
	printf("    counter %s: pmu %s, type %u, config 0x%" PRIx64 "\n", member->name, member->pmu,
	       member->type, member->config);
}

static void print_member_json(void *pass, const struct opev_member *member)
{
	struct json json = { .out = stdout };

	json_open_object(&json, NULL);
	json_put_integer(&json, "run", *(const size_t *)pass + 1);
	json_put_integer(&json, "group", member->group + 1);
	json_put_string(&json, "counter", member->name);
	json_put_string(&json, "pmu", member->pmu);
	json_put_integer(&json, "type", member->type);
	json_put_hex(&json, "config", member->config);
	json_close_object(&json);
}

static int dry_run(const struct event_list *list)
{
	const bool as_json = list->options->format == FORMAT_JSON;

	for (size_t pass = 0; pass < list->passes; pass++) {
		struct opev_meter *const meter = event_list_try(list, pass);

		if (!meter)
			return -EINVAL;
		if (!as_json)
			printf("Run %zu:\n", pass + 1);
		opev_meter_describe(meter, as_json ? print_member_json : print_member, &pass);
		target_close(meter);
	}
	if (!as_json && list->passes > 1)
		printf("%zu runs with --no-multiplex. Without it there is one, in which the groups "
		       "take turns.\n",
		       list->passes);
	else if (!as_json)
		puts("1 run.");
	return 0;
}

static int run_all(struct counting *counting, struct output *output)
{
	const struct event_list *const list = counting->run.list;
	const struct count_options *const options = list->options;
	int result = counting_start_run(counting);

	if (result < 0)
		return result;
	output_start(output);
	if (!options->command && oprofile)
		oprofile_say_how_to_stop("counting");
	else if (!options->command && !options->interval_limit)
		fprintf(stderr, "opev: counting; press Ctrl-C, or run 'kill -INT %d', to stop\n",
			getpid());
	if (!options->repeats && list->passes == 1)
		run_watch(&counting->run, output_report, output);
	else
		while (result == 0 && counting_keep_run(counting))
			result = counting_start_run(counting);
	if (counting->store.repeats) {
		struct rows means = counting_means(counting);

		output_report(output, &means);
		rows_free(&means);
	}
	if (result == 0 && options->regions)
		run_warn_of_regions(&counting->run);
	return result;
}

static int measure(struct counting *counting, struct event_list *list)
{
	const struct count_options *const options = list->options;
	struct output output;
	int result = run_prepare(&counting->run, list, 0);

	if (result == 0)
		result = event_list_resolve(list);
	if (result == 0 && (options->no_multiplex || options->dry_run))
		result = event_list_pack(list);
	if (result < 0 || options->dry_run)
		return result < 0 ? result : dry_run(list);
	if (list->passes > 1 && !can_run_again(options)) {
		cli_error("these events need %zu runs, which takes a command and no intervals",
			  list->passes);
		cli_hint("--dry-run shows which of them fit together");
		return -EINVAL;
	}
	list->doubts = target_warn_of_children(&options->target);
	/* This may wait for a reader, so it comes while Ctrl-C still ends opev. */
	result = output_open(&output, options);
	if (result < 0)
		return result;
	signals_catch();
	result = run_all(counting, &output);

	const int output_result = output_close(&output);

	return output_result < 0 ? output_result : result;
}

int count_main(int argc, const char **argv)
{
	struct count_options options;
	struct event_list list = { .options = &options };
	struct counting counting = { 0 };
	int status = count_options_parse(argc, argv, &options);

	if (status != 0)
		return status;
	list.ctx = cli_open_context();
	if (oprofile && list.ctx && !options.event_lists)
		options.event_lists = oprofile_default_list(list.ctx, false);

	const int result = list.ctx ? measure(&counting, &list) : -EINVAL;

	status = counting_close(&counting);
	event_list_free(&list);
	opev_ctx_free(list.ctx);
	if (oprofile)
		return result < 0 ? EXIT_FAILURE : oprofile_exit_status(options.command, status);
	workload_repeat_interrupt(&counting.run.workload);
	/* A command that could not be run has the status that a shell would give. */
	return result < 0 && result != -ENOEXEC ? EXIT_FAILURE : status;
}
