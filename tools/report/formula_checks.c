/* SPDX-License-Identifier: MIT */
#include "tools/report/formula_checks.h"

#include <inttypes.h>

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
	return !stack->origin->event->has_stack_copies && user > 0 && user < stack->depth &&
	       stack->frames[user]->key.image->key.path != stack->origin->application;
}

static void check_callers(const struct profile *profile, const struct formula *formula)
{
	uint64_t all = 0, doubtful = 0;

	for (size_t i = 0; i < profile->stacks.count; i++) {
		const struct stack *const stack = profile->stacks.items[i];

		if (!is_operand(formula, stack->origin->event))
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
	cli_hint("to give that function its share, record with --call-graph dwarf");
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

void formulas_check(const struct profile *profile, const struct view_options *options)
{
	bool has_formula = false;

	for (size_t i = 0; i < profile->formulas.count; i++) {
		if (formula_is_shown(profile->formulas.items[i])) {
			check_formula(profile, options, profile->formulas.items[i]);
			has_formula = true;
		}
	}
	if (!has_formula && options_sort_by(options, SORT_FORMULA))
		cli_warning(
			"there is no formula to sort by; record one, as in 'opev record -e IPC'");
}
