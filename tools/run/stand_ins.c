/* SPDX-License-Identifier: MIT */
#include "tools/run/stand_ins.h"

#include "tools/common/cli.h"
#include "tools/run/environment.h"
#include "tools/run/swaps.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <opev-count.h>
#include <opev-spec.h>
#include <stdlib.h>
#include <unistd.h>

enum { TALLY_BYTES = MAX_SWAPS * sizeof(struct swap_tally) };

static const char *find_obstacle(const struct opev_plan *plan, bool is_dry_run)
{
	const struct opev_event *const event = opev_plan_sole_event(plan);
	const char *const obstacle = opev_plan_obstacle(plan, OPEV_CAN_SEVERAL_PMUS);
	struct perf_event_attr attr;

	if (obstacle)
		return obstacle;

	const struct opev_counter *const counter = opev_term_counter(opev_event_term(event, 0), 0);

	opev_counter_attr(counter, &attr, sizeof(attr));
	if (opev_counter_flags(counter) & OPEV_COUNTER_MACHINE_WIDE)
		return "it counts the whole machine, and the program would add it up over CPUs";
	if ((opev_counter_flags(counter) & OPEV_COUNTER_FOREIGN) && !is_dry_run)
		return "it is encoded for another CPU";
	if (attr.sample_period)
		return "the period is the program's to choose";
	if (attr.pinned || attr.exclusive)
		return "pinned and exclusive belong to a group, which is the program's to make";
	return NULL;
}

/* Programs hide a failure: they leave the figure out, show 0, or fall back to another event. */
static int try_opening(struct opev_ctx *ctx, const struct opev_plan *plan, const char *spec)
{
	swap_pause_fn *const pause_swaps = (swap_pause_fn *)dlsym(RTLD_DEFAULT, SWAP_PAUSE_SYMBOL);
	struct opev_meter *meter;

	if (pause_swaps)
		pause_swaps(true);

	const int refused = opev_meter_new(ctx, NULL, &meter) < 0 || opev_meter_add(meter, plan) < 0
				    ? -1
				    : opev_meter_open(meter);
	const struct opev_refusal *const refusal =
		refused > 0 ? opev_meter_result(meter, 0)->refusal : NULL;

	if (refused < 0)
		cli_print_diag(NULL, opev_ctx_error(ctx));
	if (refusal)
		cli_error("cannot open %s: %s", spec, refusal->cause);
	if (refusal && refusal->remedy)
		cli_hint("%s", refusal->remedy);
	opev_meter_free(meter);
	return refused ? -1 : 0;
}

/* The plan of an event that can take a stand-in's place, or NULL once the reason is printed. */
static struct opev_plan *resolve_event(struct opev_launch *launch, const char *spec)
{
	struct opev_plan *plan;

	if (opev_resolve(launch->ctx, spec, &plan) < 0) {
		cli_print_diag(NULL, opev_ctx_error(launch->ctx));
		return NULL;
	}
	cli_print_warnings(plan);

	const char *const obstacle = find_obstacle(plan, launch->is_dry_run);

	if (obstacle) {
		cli_error("%s cannot count %s: %s", launch->program, spec, obstacle);
		launch->suggest_count(launch, spec, NULL);
	}
	if (!obstacle && (launch->is_dry_run || try_opening(launch->ctx, plan, spec) == 0))
		return plan;
	opev_plan_free(plan);
	return NULL;
}

static bool is_taken(const struct launch *launch, size_t first_new)
{
	for (size_t old = 0; old < first_new; old++)
		for (size_t added = first_new; added < launch->swaps.count; added++)
			if (swaps_overlap(&launch->swaps.items[old], &launch->swaps.items[added]))
				return true;
	return false;
}

static int add(struct opev_launch *shared, const char *name, const struct swap_source *source,
	       const char *spec)
{
	struct launch *const launch = launch_of(shared);
	struct opev_plan *const plan = resolve_event(shared, spec);
	const size_t first_new = launch->swaps.count;

	if (!plan)
		return -1;

	const struct opev_term *const term = opev_event_term(opev_plan_sole_event(plan), 0);

	swaps_add(launch, source, term, launch->stand_ins.count);
	CLI_APPEND(&launch->stand_ins, (struct stand_in){ name, shared->format(shared, "%s", spec),
							  swaps_modes(term) });
	opev_plan_free(plan);
	if (!is_taken(launch, first_new))
		return 0;
	cli_error("%s cannot stand for %s: it stands for another event already",
		  name ? name : "the plugin's stand-in", spec);
	return -1;
}

int stand_ins_add_code(struct opev_launch *launch, uint32_t type, uint64_t config, const char *spec)
{
	return add(launch, NULL, &(struct swap_source){ .type = type, .config = config }, spec);
}

int stand_ins_add_named(struct opev_launch *launch, const char *name, const char *spec)
{
	struct opev_plan *plan;
	int result = -1;

	if (opev_resolve(launch->ctx, name, &plan) < 0) {
		cli_print_diag(NULL, opev_ctx_error(launch->ctx));
		return -1;
	}

	const char *obstacle = opev_plan_obstacle(plan, OPEV_CAN_SEVERAL_PMUS | OPEV_CAN_SCALE);
	const struct opev_term *const term =
		obstacle ? NULL : opev_event_term(opev_plan_sole_event(plan), 0);

	if (term && (opev_term_flags(term) & OPEV_TERM_MODES_CHOSEN))
		obstacle = "it has a mode, and a stand-in is swapped in whatever mode it is opened";
	if (obstacle) {
		cli_error("%s cannot be a stand-in: %s", name, obstacle);
		cli_hint("the program's own event comes first, as in --as cycles=%s", name);
	} else {
		result = add(launch, name, &(struct swap_source){ .term = term }, spec);
	}
	opev_plan_free(plan);
	return result;
}

static int make_tally_file(struct launch *launch)
{
	struct opev_launch *const shared = &launch->shared;
	const char *const folder = shared->temp_dir(shared);
	static const char zeros[TALLY_BYTES];

	if (!folder)
		return -1;
	launch->tally_file = shared->format(shared, "%s/stand-ins", folder);

	/* With a hole in the file, a full disk would kill the program as it wrote. */
	FILE *const file = fopen(launch->tally_file, "wxe");

	if (file && (fwrite(zeros, sizeof(zeros), 1, file) == 1) + (fclose(file) == 0) == 2)
		return 0;
	cli_error("cannot write %s: %s", launch->tally_file, strerror(errno));
	return -1;
}

int stand_ins_export(struct launch *launch)
{
	struct opev_launch *const shared = &launch->shared;
	size_t index = 0;

	if (!launch->stand_ins.count)
		return 0;
	while (index < MAX_SWAPS && getenv(shared->format(shared, SWAP_VARIABLE, index)))
		index++;
	if (index + launch->swaps.count > MAX_SWAPS) {
		cli_error("there may be at most %d stand-ins, counting each kind of core apart",
			  MAX_SWAPS);
		return -1;
	}
	if (environment_preload_swaps(shared) < 0 ||
	    (!shared->is_dry_run && make_tally_file(launch) < 0))
		return -1;
	/* The preload starts from the last. */
	for (size_t i = launch->swaps.count; i-- > 0; index++) {
		const char *value = launch->tally_file ? launch->tally_file : "";

		for (size_t word = SWAP_WORDS; word-- > 0;)
			value = shared->format(shared, "%" PRIx64 ":%s",
					       launch->swaps.items[i].words[word], value);
		shared->set_env(shared, shared->format(shared, SWAP_VARIABLE, index), value);
	}
	return 0;
}

static void report_unused(const char *program, const struct stand_in *stand_in, int error)
{
	const char *const name = stand_in->name ? stand_in->name : "its stand-in";

	if (error) {
		cli_error("%s could not open %s, so nothing that it shows is %s: %s", program, name,
			  stand_in->spec, strerror(error));
		return;
	}
	cli_error("%s was never seen to open %s, so nothing that it shows is %s", program, name,
		  stand_in->spec);
	cli_hint("it may use another event, or be out of a preload's reach: static, written in Go "
		 "or Zig, set-user-ID, or served by a daemon");
}

static void warn_of_mode(const char *program, const struct stand_in *stand_in, unsigned asked)
{
	const char *const mode = asked == OPEV_MODE_USER ? "user" : "kernel";

	if (!stand_in->modes)
		cli_warning("%s has no mode of its own, and %s opened it in %s mode only",
			    stand_in->spec, program, mode);
	else if ((stand_in->modes & (OPEV_MODE_USER | OPEV_MODE_KERNEL)) != asked)
		cli_warning("%s asked for %s mode only, and got the mode of %s instead", program,
			    mode, stand_in->spec);
}

static void report_used(const char *program, const struct stand_in *stand_in,
			const struct swap_tally *tally)
{
	if (tally->remarks & SWAP_ASKED_USER)
		warn_of_mode(program, stand_in, OPEV_MODE_USER);
	if (tally->remarks & SWAP_ASKED_KERNEL)
		warn_of_mode(program, stand_in, OPEV_MODE_KERNEL);
	if (tally->remarks & SWAP_WAS_PARTIAL)
		cli_warning("%s was counted on one kind of core only, as %s opened one counter for "
			    "a task",
			    stand_in->spec, program);
	if (tally->last_error)
		cli_warning("the last attempt to open %s failed, so %s may have fallen back to "
			    "another event: %s",
			    stand_in->spec, program, strerror(tally->last_error));
	if (stand_in->name)
		cli_print(stderr, "opev: %s stood for %s\n", stand_in->name, stand_in->spec);
}

bool stand_ins_report(const struct launch *launch)
{
	struct swap_tally tallies[MAX_SWAPS] = { 0 };
	const int file = launch->tally_file ? open(launch->tally_file, O_RDONLY | O_CLOEXEC) : -1;
	bool all_stood_in = true;

	if (launch->tally_file && read(file, tallies, sizeof(tallies)) < 0)
		cli_warning("cannot read %s", launch->tally_file);
	if (file >= 0)
		close(file);
	for (size_t i = 0; i < launch->stand_ins.count; i++) {
		const struct stand_in *const stand_in = &launch->stand_ins.items[i];

		if (tallies[i].remarks & SWAP_WAS_OPENED) {
			report_used(launch->shared.program, stand_in, &tallies[i]);
		} else {
			report_unused(launch->shared.program, stand_in, tallies[i].last_error);
			all_stood_in = false;
		}
	}
	return all_stood_in;
}
