/* SPDX-License-Identifier: MIT */
#include "tools/run/run.h"

#include "support/attr.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { TALLY_BYTES = MAX_SWAPS * sizeof(struct swap_tally) };

/* On a hybrid CPU, the upper half of a generic event's config may name the PMU. */
#define PMU_BITS (~(uint64_t)UINT32_MAX)

/* What the program opens: the counters of `term` or, if that is NULL, one code. */
struct swap_source {
	const struct opev_term *term;
	uint32_t type;
	uint64_t config;
};

static struct perf_event_attr attr_of(const struct opev_counter *counter)
{
	struct perf_event_attr attr;

	opev_counter_attr(counter, &attr, sizeof(attr));
	return attr;
}

static bool is_core(const struct opev_counter *counter)
{
	return opev_counter_flags(counter) & OPEV_COUNTER_CORE;
}

/* The modes that a term keeps whatever the program asks for, or 0 if it follows the program. */
static unsigned swaps_modes(const struct opev_term *term)
{
	/* In a program that asks for user mode, an event of the kernel's would read 0. */
	return opev_term_flags(term) & (OPEV_TERM_MODES_CHOSEN | OPEV_TERM_KERNEL_ONLY)
		       ? opev_term_modes(term)
		       : 0;
}

/* The one-bit fields on which the event has a say. */
static uint64_t chosen_bits(const struct opev_term *term, const struct perf_event_attr *attr)
{
	struct perf_event_attr mask = { .exclude_idle = attr->exclude_idle };

	if (swaps_modes(term))
		mask.exclude_user = mask.exclude_kernel = mask.exclude_hv = 1;
	if (attr->exclude_host || attr->exclude_guest)
		mask.exclude_host = mask.exclude_guest = 1;
	if (attr->precise_ip)
		mask.precise_ip = 3;
	return attr_bits(&mask);
}

/* `swap` has the stand-in's words and the tally. */
static void add_swap(struct launch *launch, struct swap swap, const struct opev_term *term,
		     const struct opev_counter *counter, unsigned flags)
{
	const struct perf_event_attr attr = attr_of(counter);

	swap.words[SWAP_TYPE] = attr.type;
	swap.words[SWAP_CONFIG] = attr.config;
	swap.words[SWAP_CONFIG1] = attr.config1;
	swap.words[SWAP_CONFIG2] = attr.config2;
	swap.words[SWAP_BP_TYPE] = attr.bp_type;
	swap.words[SWAP_BITS_MASK] = chosen_bits(term, &attr);
	swap.words[SWAP_BITS] = attr_bits(&attr) & swap.words[SWAP_BITS_MASK];
	swap.words[SWAP_FLAGS] = flags;
	LIST_ADD(&cli_arena, &launch->swaps, swap);
}

/* For a stand-in that names no kind of core: the kernel takes the first that suits the CPU. */
static void add_each_counter(struct launch *launch, struct swap swap, const struct opev_term *to)
{
	const bool is_by_kind =
		opev_term_counter(to, 1) || (opev_term_flags(to) & OPEV_TERM_SOME_CORES);
	const struct opev_counter *counter;

	for (size_t i = 0; (counter = opev_term_counter(to, i)); i++)
		add_swap(launch, swap, to, counter,
			 (is_by_kind ? SWAP_ONE_KIND : 0U) |
				 (opev_term_counter(to, i + 1) ? SWAP_HAS_FALLBACK : 0U));
}

static void add_for_kind(struct launch *launch, struct swap swap, const char *pmu, bool is_first,
			 const struct opev_term *to)
{
	const struct opev_counter *const first = opev_term_counter(to, 0), *counter;

	/* A program adds the kinds up, and an event that is on no core sees all of them. */
	if (!is_core(first)) {
		add_swap(launch, swap, to, first, is_first ? 0 : SWAP_NEEDS_CPU);
		return;
	}
	for (size_t i = 0; (counter = opev_term_counter(to, i)); i++)
		if (strcmp(opev_counter_pmu(counter), pmu) == 0)
			break;
	add_swap(launch, swap, to, counter ? counter : first, counter ? 0 : SWAP_ABSENT);
}

static struct swap swap_from(uint32_t type, uint64_t config, size_t tally)
{
	return (struct swap){
		{ [SWAP_FROM_TYPE] = type, [SWAP_FROM_CONFIG] = config, [SWAP_TALLY] = tally }
	};
}

/* Pairs a stand-in's counters with an event's, for each kind of core. */
static void swaps_add(struct launch *launch, const struct swap_source *from,
		      const struct opev_term *to, size_t tally)
{
	if (!from->term) {
		add_each_counter(launch, swap_from(from->type, from->config, tally), to);
		return;
	}

	const struct opev_counter *counter = opev_term_counter(from->term, 0);
	const struct perf_event_attr first = attr_of(counter);
	const bool has_kinds = opev_term_counter(from->term, 1) != NULL;

	if (!has_kinds && !(is_core(counter) && opev_counter_cpus(counter))) {
		struct swap swap = swap_from(first.type, first.config, tally);

		swap.words[SWAP_FROM_IGNORED] = attr_is_generic(&first) ? PMU_BITS : 0;
		add_each_counter(launch, swap, to);
		return;
	}
	for (size_t i = 0; (counter = opev_term_counter(from->term, i)); i++) {
		const struct perf_event_attr attr = attr_of(counter);

		add_for_kind(launch, swap_from(attr.type, attr.config, tally),
			     opev_counter_pmu(counter), i == 0, to);
	}
	if (has_kinds && attr_is_generic(&first))
		add_each_counter(launch, swap_from(first.type, first.config & ~PMU_BITS, tally),
				 to);
}

static bool swaps_overlap(const struct swap *left, const struct swap *right)
{
	const uint64_t ignored = left->words[SWAP_FROM_IGNORED] | right->words[SWAP_FROM_IGNORED];

	return left->words[SWAP_FROM_TYPE] == right->words[SWAP_FROM_TYPE] &&
	       !((left->words[SWAP_FROM_CONFIG] ^ right->words[SWAP_FROM_CONFIG]) & ~ignored);
}

static const char *find_obstacle(const struct opev_plan *plan, bool is_dry_run)
{
	const struct opev_event *const event = opev_plan_sole_event(plan);
	const char *const obstacle = opev_plan_obstacle(plan, OPEV_CAN_SEVERAL_PMUS);

	if (obstacle)
		return obstacle;

	const struct opev_counter *const counter = opev_term_counter(opev_event_term(event, 0), 0);
	const struct perf_event_attr attr = attr_of(counter);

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
				    ? -EINVAL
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
	return refused ? -EINVAL : 0;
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
		return -EINVAL;

	const struct opev_term *const term = opev_event_term(opev_plan_sole_event(plan), 0);

	swaps_add(launch, source, term, launch->stand_ins.count);
	LIST_ADD(&cli_arena, &launch->stand_ins,
		 (struct stand_in){ name, text_of("%s", spec), swaps_modes(term) });
	opev_plan_free(plan);
	if (!is_taken(launch, first_new))
		return 0;
	cli_error("%s cannot stand for %s: it stands for another event already",
		  name ? name : "the plugin's stand-in", spec);
	return -EINVAL;
}

int stand_ins_add_code(struct opev_launch *launch, uint32_t type, uint64_t config, const char *spec)
{
	return add(launch, NULL, &(struct swap_source){ .type = type, .config = config }, spec);
}

int stand_ins_add_named(struct opev_launch *launch, const char *name, const char *spec)
{
	struct opev_plan *plan;
	int result = -EINVAL;

	if (opev_resolve(launch->ctx, name, &plan) < 0) {
		cli_print_diag(NULL, opev_ctx_error(launch->ctx));
		return -EINVAL;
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
	const char *const folder = launch->shared.temp_dir(&launch->shared);
	static const char zeros[TALLY_BYTES];

	if (!folder)
		return -EINVAL;
	launch->tally_file = text_of("%s/stand-ins", folder);

	/* With a hole in the file, a full disk would kill the program as it wrote. */
	FILE *const file = fopen(launch->tally_file, "wxe");

	if (file && (fwrite(zeros, sizeof(zeros), 1, file) == 1) + (fclose(file) == 0) == 2)
		return 0;
	return print_errno("write", launch->tally_file);
}

int stand_ins_export(struct launch *launch)
{
	struct opev_launch *const shared = &launch->shared;
	size_t index = 0;

	if (!launch->stand_ins.count)
		return 0;
	while (index < MAX_SWAPS && getenv(text_of(SWAP_VARIABLE, index)))
		index++;
	if (index + launch->swaps.count > MAX_SWAPS) {
		cli_error("there may be at most %d stand-ins, counting each kind of core apart",
			  MAX_SWAPS);
		return -EINVAL;
	}
	if (environment_preload_swaps(shared) < 0 ||
	    (!shared->is_dry_run && make_tally_file(launch) < 0))
		return -EINVAL;
	/* The preload starts from the last. */
	for (size_t i = launch->swaps.count; i-- > 0; index++) {
		const char *value = launch->tally_file ? launch->tally_file : "";

		for (size_t word = SWAP_WORDS; word-- > 0;)
			value = text_of("%" PRIx64 ":%s", launch->swaps.items[i].words[word],
					value);
		shared->set_env(shared, text_of(SWAP_VARIABLE, index), value);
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

int stand_ins_report(const struct launch *launch)
{
	struct swap_tally tallies[MAX_SWAPS] = { 0 };
	const int file = launch->tally_file ? open(launch->tally_file, O_RDONLY | O_CLOEXEC) : -1;
	int result = 0;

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
			result = -ENOENT;
		}
	}
	return result;
}
