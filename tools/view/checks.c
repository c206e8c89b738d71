/* SPDX-License-Identifier: MIT */
/* Tells the user what the call chains lack, and which formulas would mislead in this view. */
#include "tools/view/selection.h"

#include <inttypes.h>

enum {
	SHALLOW_FRAMES = 2,
	/* Fewer say nothing about how a program was built. */
	TELLING_SAMPLES = 200,
};

static void warn_of_cuts(const struct event *event)
{
	if (event->cut_chains > event->truncated) {
		cli_warning("%" PRIu64
			    " call chains of %s reach the kernel's limit, so their outer "
			    "callers may be missing",
			    event->cut_chains - event->truncated, event->name);
		cli_hint("raise kernel.perf_event_max_stack before recording");
	}
	if (!event->truncated)
		return;
	cli_warning("%" PRIu64 " of %" PRIu64
		    " stacks of %s were cut short, and end in " TRUNCATED_NAME,
		    event->truncated, event->recorded.samples, event->name);
	if (event->truncated_by_size)
		cli_hint("%" PRIu64
			 " are deeper than the part that was copied; record with a larger "
			 "one, up to --call-graph dwarf,65528",
			 event->truncated_by_size);
}

static int check_chains(const struct profile *profile, const struct view_options *options)
{
	bool has_chains = false;

	POOL_FOR_EACH(const struct event, event, &profile->events) {
		if (!event->is_shown)
			continue;
		if (event->unread_chains) {
			cli_error("%s has %s, which opev report cannot read", event->name,
				  event->unread_chains);
			cli_hint("-l, -g and -d work; for callers, record with -g");
			return -EINVAL;
		}
		if (event->lacks_chains)
			cli_warning("%s was recorded without call chains%s", event->name,
				    profile->file_count > 1 ? " in one or more files" : "");
		warn_of_cuts(event);
		has_chains |= event->has_chains;
	}
	if (has_chains || !options_count_every_frame(options))
		return 0;
	cli_error("%s needs call chains", options->view == VIEW_CALLS ? "--callgraph" : "--total");
	cli_hint("record with -g");
	return -EINVAL;
}

/* Such a stack is whole, though it is short and the C library's frames are missing. */
static bool starts_thread(const struct function *function)
{
	return function->name && list_has("main,start_thread,_start", span_of(function->name));
}

void view_check_depth(const struct profile *profile)
{
	uint64_t all = 0, shallow = 0;

	POOL_FOR_EACH(const struct stack, stack, &profile->stacks) {
		const struct event *const event = stack->labels->event;
		size_t frames = 0;
		bool is_whole = false;

		if (!event->is_shown || event->lacks_chains || event->has_stack_copies)
			continue;
		for (size_t i = 0; i < stack->depth; i++) {
			const struct location *const frame = stack->frames[i];

			if (frame->key.image->key.kind >= IMAGE_NO_FILE ||
			    frame->function->is_inlined)
				continue;
			frames++;
			is_whole |= starts_thread(frame->function);
		}
		all += frames ? stack->tally.samples : 0;
		if (frames && frames <= SHALLOW_FRAMES && !is_whole)
			shallow += stack->tally.samples;
	}
	if (all < TELLING_SAMPLES || shallow <= all / 2)
		return;
	cli_warning("%.0f%% of the stacks stop after a frame or two, as in code that was built "
		    "without frame pointers",
		    100.0 * (double)shallow / (double)all);
	cli_hint("record with opev's -g or perf's --call-graph dwarf, or build with "
		 "-fno-omit-frame-pointer");
}

static bool is_operand(const struct formula *formula, const struct event *event)
{
	for (size_t i = 0; i < formula->operand_count; i++)
		if (formula->operands[i] == event)
			return true;
	return false;
}

/* The C library's system calls set up no frame, so the frame pointer is still their caller's. */
static bool may_skip_caller(const struct stack *stack)
{
	size_t user = 0;

	while (user < stack->depth && stack->frames[user]->key.image->key.kind >= IMAGE_KERNEL)
		user++;
	return !stack->labels->event->has_stack_copies && user > 0 && user < stack->depth &&
	       stack->frames[user]->key.image->key.path != application_of(stack->labels);
}

static void check_callers(const struct profile *profile, const struct formula *formula)
{
	uint64_t all = 0, doubtful = 0;

	POOL_FOR_EACH(const struct stack, stack, &profile->stacks) {
		if (!is_operand(formula, stack->labels->event))
			continue;
		all += stack->tally.samples;
		doubtful += may_skip_caller(stack) ? stack->tally.samples : 0;
	}
	if (doubtful <= all / 100)
		return;
	cli_warning("%" PRIu64
		    " samples of %s entered the kernel from a library; by frame pointers, "
		    "the function that called it is often missing from their stacks",
		    doubtful, formula->name);
	cli_hint("to give that function its share, record with opev's -g or perf's --call-graph "
		 "dwarf");
}

static void check_formula(const struct profile *profile, const struct view_options *options,
			  const struct formula *formula)
{
	if (formula->file_count != profile->file_count) {
		cli_warning("%s is not defined alike in every file, so it has no values",
			    formula->name);
		return;
	}
	for (size_t i = 0; i < formula->operand_count; i++)
		if (formula->operands[i]->throttled)
			cli_warning("%s was throttled, so %s may be off by more than its error",
				    formula->operands[i]->name, formula->name);
	if (!formula->splits_modes)
		return;
	if (options_count_every_frame(options) || options->flame_graph) {
		check_callers(profile, formula);
	} else if (options->view != VIEW_IMAGES && options->view != VIEW_FOLDED) {
		cli_warning("%s compares modes, but a function's own samples are all of one mode",
			    formula->name);
		cli_hint("add --total, so that the kernel's samples count for its callers");
	}
}

static void check_waits(const struct profile *profile, const struct view_options *options)
{
	if (options_count_every_frame(options) || options->flame_graph ||
	    options->view == VIEW_FOLDED)
		return;
	POOL_FOR_EACH(const struct event, event, &profile->events)
		if (event->is_shown && event->is_wait) {
			cli_warning("each wait of %s begins in the kernel's scheduler",
				    event->name);
			cli_hint("--total, --callgraph and --flamegraph show who waited");
		}
}

int view_check(const struct profile *profile, const struct view_options *options)
{
	bool has_formula = false;

	if (options->read.wants_chains && check_chains(profile, options) < 0)
		return -EINVAL;
	check_waits(profile, options);
	for (size_t i = 0; i < profile->formulas.count; i++) {
		if (formula_is_shown(profile->formulas.items[i])) {
			check_formula(profile, options, profile->formulas.items[i]);
			has_formula = true;
		}
	}
	if (!has_formula && options_sort_by(options, SORT_FORMULA))
		cli_warning(
			"there is no formula to sort by; record one, as in 'opev record -e IPC'");
	return 0;
}
