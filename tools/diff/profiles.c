/* SPDX-License-Identifier: MIT */
/* Compares the events in each function of two profiles, against the noise of sampling. */
#include "tools/diff/profiles.h"

#include <math.h>
#include <stdlib.h>

struct function_pair {
	struct cells cells[SIDES];
	struct function_name {
		const char *image, *symbol;
	} name;
};

struct known_function {
	struct function_pair *pair;
	const struct function *function;
};

struct difference {
	struct change change;
	const struct event_pair *event;
	const struct function_pair *function;
	struct amount amounts[SIDES]; /* of an event */
	double error;		      /* the standard error of a formula's */
};

struct comparison {
	struct sides sides;
	const struct view_options *options;
	struct selection selections[SIDES];
	struct pool events, formulas, functions, known_functions;
	struct function_pair whole;
	size_t side; /* that is being summed */
	struct arena cells;
	struct difference *items;
	size_t count;
};

static struct event_pair *pair_of(struct comparison *comparison, struct pool *pairs,
				  const char *text)
{
	const char *const name = pool_string(comparison->sides.strings, text);
	struct event_pair *const pair = pool_intern(pairs, &name, sizeof(name));

	/* Formulas come after all events. */
	if (!pair->rank)
		pair->rank = (pairs == &comparison->formulas ? SIZE_MAX / 2 : 0) + pairs->count;
	return pair;
}

static struct function_pair *function_pair_of(struct comparison *comparison,
					      const struct function *function)
{
	struct known_function *const known =
		pool_intern(&comparison->known_functions, &function, sizeof(struct function *));

	if (!known->pair) {
		const struct function_name name = {
			sides_image_name(&comparison->sides, function->key.image),
			pool_string(comparison->sides.strings, function->name),
		};

		known->pair = pool_intern(&comparison->functions, &name, sizeof(name));
	}
	return known->pair;
}

static void count_frame(void *user, const struct stack *stack, size_t frame)
{
	struct comparison *const comparison = user;
	struct function_pair *const pair =
		function_pair_of(comparison, stack->frames[frame]->function);

	cells_count(&comparison->cells, &pair->cells[comparison->side], stack, frame == 0);
}

static void sum_side(struct comparison *comparison, size_t side)
{
	const struct selection *const selection = &comparison->selections[side];

	for (size_t i = 0; i < selection->column_count; i++)
		pair_of(comparison, &comparison->events, selection->columns[i].event->name)
			->columns[side] = &selection->columns[i];
	for (size_t i = 0; i < selection->formulas.count; i++)
		pair_of(comparison, &comparison->formulas, selection->formulas.items[i]->name)
			->formulas[side] = selection->formulas.items[i];
	for (size_t i = 0; i < selection->column_count; i++)
		LIST_FOR_EACH(struct stack *const, stack, &selection->columns[i].stacks)
			cells_count(&comparison->cells, &comparison->whole.cells[side], *stack,
				    true);
	comparison->side = side;
	selection_visit(selection, count_frame, comparison);
}

/* For the ratio of the new events to the old. */
static struct interval ratio_of(struct amount old, struct amount new, double risk)
{
	const struct interval samples = poisson_ratio(new.samples, old.samples, risk);
	/* An event with no samples does not tell its period. */
	const double steps = old.step > 0 && new.step > 0 ? new.step / old.step : 1;

	return (struct interval){ samples.low * steps, samples.high * steps };
}

static struct amount rest_of(struct amount whole, struct amount part)
{
	const double events = whole.events - part.events;
	const double squares = whole.events * whole.step - part.events * part.step;

	if (events <= 0 || squares <= 0)
		return (struct amount){ .step = whole.step };
	return (struct amount){ events * events / squares, events, squares / events };
}

static bool is_clock(const struct event_pair *event)
{
	return event->columns[OLD] && event->columns[NEW] && event->columns[NEW]->event->is_clock;
}

/* How much the machine's speed may differ between two parts of a run, and between two runs. */
static const double within_run = 1.05, between_runs = 2;

/*
 * The factor by which the machine's speed may have moved a function's samples of a clock. It is 1
 * if the machine was as fast as before, and that of the rest of the program if that did as much.
 */
static struct interval slowdown_of(const struct event_pair *clock,
				   const struct amount amounts[SIDES])
{
	const struct interval rest =
		ratio_of(rest_of(clock->wholes[OLD], amounts[OLD]),
			 rest_of(clock->wholes[NEW], amounts[NEW]), clock->risk);

	return (struct interval){ fmax(fmin(rest.low / within_run, 1), 1 / between_runs),
				  fmin(fmax(rest.high * within_run, 1), between_runs) };
}

void judge_amounts(const struct event_pair *event, const struct amount amounts[SIDES],
		   struct change *change)
{
	const struct interval ratio = ratio_of(amounts[OLD], amounts[NEW], event->risk);
	const struct interval slowdown =
		is_clock(event) ? slowdown_of(event, amounts) : (struct interval){ 1, 1 };

	change_set_interval(change, (struct interval){ 100 * (ratio.low / slowdown.high - 1),
						       100 * (ratio.high / slowdown.low - 1) });
}

static struct change change_of(const struct event_pair *event, const struct function_pair *function)
{
	return (struct change){ .subject = { .cpu = -1,
					     .thread = -1,
					     .event = event->name,
					     .image = function->name.image,
					     .symbol = function->name.symbol },
				.unit = "",
				.values = { NAN, NAN },
				.interval = { NAN, NAN },
				.status = doubted_status(OPEV_ESTIMATED, event->doubts),
				.doubts = event->doubts,
				.should_rise = event->should_rise,
				.reason = event->obstacle,
				.is_by_share = is_clock(event) };
}

static struct difference difference_of(const struct event_pair *event,
				       const struct function_pair *function)
{
	struct difference difference = { .change = change_of(event, function),
					 .event = event,
					 .function = function };
	struct amount *const amounts = difference.amounts;

	for (size_t side = 0; side < SIDES; side++) {
		if (!event->columns[side])
			continue;

		const struct event *const own = event->columns[side]->event;

		amounts[side] = amount_of(own, cells_at(&function->cells[side], own->column).total);
		difference.change.values[side] = round(amounts[side].events);
	}
	return difference;
}

static void survey(const struct comparison *comparison, struct event_pair *pair)
{
	const struct side *const sides = comparison->sides.items;
	struct pool *const strings = comparison->sides.strings;
	const int old_status = sides[OLD].profile.exit_status,
		  new_status = sides[NEW].profile.exit_status;

	for (size_t i = 0; i < SIDES; i++) {
		const struct event *const event = pair->columns[i] ? pair->columns[i]->event : NULL;
		const struct formula *const formula = pair->formulas[i];

		if (!event && !formula) {
			pair->obstacle = text_format(strings, "only in %s",
						     sides[i == OLD ? NEW : OLD].path);
			continue;
		}

		const struct opev_doubt *const doubts = event ? event->doubts : formula->doubts;

		if (event)
			pair->wholes[i] = amount_of(event, event->recorded);
		pair->should_rise |= pool_find(&sides[i].profile.rising, pair->name,
					       strlen(pair->name) + 1) != NULL;
		doubts_add_kinds(&strings->arena, &pair->doubts, doubts);
		if (!pair->obstacle && doubts_partial(doubts))
			pair->obstacle = text_format(strings, "partial in %s: %s", sides[i].path,
						     doubts_partial(doubts)->text);
	}
	if (!pair->obstacle && old_status >= 0 && new_status >= 0 && old_status != new_status)
		pair->obstacle = text_format(strings, "the command's exit status was %d, and is %d",
					     old_status, new_status);
	if (!pair->obstacle && (is_status_of_signal(old_status) || is_status_of_signal(new_status)))
		pair->obstacle = "the command's exit status is that of a signal";
}

/* It has a reason unless both sides have a whole value, by the same definition. */
static struct difference formula_difference(const struct comparison *comparison,
					    const struct event_pair *pair,
					    const struct function_pair *function)
{
	struct difference difference = { .change = change_of(pair, function),
					 .event = pair,
					 .function = function };
	struct change *const change = &difference.change;
	const struct side *const sides = comparison->sides.items;
	struct pool *const strings = comparison->sides.strings;

	for (size_t i = 0; i < SIDES; i++) {
		if (!pair->formulas[i])
			continue;

		const struct derived derived = derive_from_cells(
			&sides[i].profile, pair->formulas[i], &function->cells[i], true);

		change->values[i] = derived.value;
		change->unit = pool_string(strings, pair->formulas[i]->unit);
		difference.error = hypot(difference.error, derived.error);
		if (derived.reason && !change->reason)
			change->reason =
				text_format(strings, "in %s, %s", sides[i].path, derived.reason);
	}
	if (!change->reason && pair->formulas[OLD] && pair->formulas[NEW] &&
	    strcmp(pair->formulas[OLD]->steps, pair->formulas[NEW]->steps) != 0)
		change->reason = "its definition has changed";
	return difference;
}

/* The new value of a formula, had its clocks and `elapsed` not been so much longer. */
static double value_without(const struct profile *profile, const struct difference *difference,
			    double slowdown)
{
	const struct formula *const formula = difference->event->formulas[NEW];
	struct profile faster = *profile;
	struct tally tallies[PERFDATA_MAX_OPERANDS];

	faster.formula_seconds /= slowdown;
	for (size_t i = 0; i < formula->operand_count; i++) {
		const struct event *const operand = formula->operands[i];

		tallies[i] = cells_at(&difference->function->cells[NEW], operand->column).total;
		if (operand->is_clock)
			tallies[i].period = (uint64_t)((double)tallies[i].period / slowdown);
	}
	return derive(&faster, formula, tallies).value;
}

/* Its first clock tells the machine's speed. That cancels in some, such as a share of the time. */
static void judge_formula(struct comparison *comparison, struct difference *difference,
			  double margin)
{
	const struct formula *const formula = difference->event->formulas[NEW];
	const struct profile *const profile = &comparison->sides.items[NEW].profile;
	struct change *const change = &difference->change;
	struct interval slowdown = { 1 / between_runs, between_runs };

	for (size_t i = 0; i < formula->operand_count; i++) {
		const struct event_pair *const operand =
			pair_of(comparison, &comparison->events, formula->operands[i]->name);

		if (is_clock(operand)) {
			slowdown = slowdown_of(
				operand, difference_of(operand, difference->function).amounts);
			break;
		}
	}

	const double value = change->values[NEW];
	const double one = value_without(profile, difference, slowdown.low);
	const double other = value_without(profile, difference, slowdown.high);
	const double below = value - fmin(value, fmin(one, other));
	const double above = fmax(value, fmax(one, other)) - value;

	/* Less is only the rounding of the periods. */
	change->is_by_share = below + above > 1e-3 * fabs(value);
	change_set_margins(change, margin + below, margin + above);
}

/* A function with too few samples for a formula still has the rows of the operands. */
static void add_formulas(struct comparison *comparison, const struct function_pair *function)
{
	POOL_FOR_EACH(struct event_pair, pair, &comparison->formulas) {
		const struct difference difference = formula_difference(comparison, pair, function);

		if (!difference.change.reason || function == &comparison->whole)
			LIST_ADD(NULL, comparison, difference);
	}
}

static void add_function(struct comparison *comparison, const struct function_pair *function)
{
	const struct selection *const selections = comparison->selections;
	const bool is_shown =
		selection_reaches_threshold(&selections[OLD], &function->cells[OLD]) ||
		selection_reaches_threshold(&selections[NEW], &function->cells[NEW]);

	if (is_shown)
		add_formulas(comparison, function);
	for (size_t side = 0; is_shown && side < SIDES; side++) {
		for (size_t i = 0; i < function->cells[side].count; i++) {
			const size_t column = function->cells[side].items[i].column;
			struct event_pair *const event =
				pair_of(comparison, &comparison->events,
					selections[side].columns[column].event->name);

			if (!event->columns[OLD] || !event->columns[NEW] ||
			    (side == NEW &&
			     cells_at(&function->cells[OLD], event->columns[OLD]->event->column)
				     .total.samples))
				continue;
			LIST_ADD(NULL, comparison, difference_of(event, function));
		}
	}
}

static double size_of(const struct change *change)
{
	return fabs(change->values[NEW] - change->values[OLD]);
}

static int compare_differences(const void *left_item, const void *right_item)
{
	const struct difference *const left = left_item, *const right = right_item;
	const struct subject *const first = &left->change.subject;
	const struct subject *const second = &right->change.subject;

	if (left->event != right->event)
		return compare_numbers(left->event->rank, right->event->rank);
	if (!first->image || !second->image)
		return !second->image - !first->image;
	if (left->change.verdict != right->change.verdict)
		return compare_numbers(right->change.verdict, left->change.verdict);
	if (size_of(&left->change) != size_of(&right->change))
		return size_of(&left->change) > size_of(&right->change) ? -1 : 1;
	if (first->image != second->image)
		return strcmp(first->image, second->image);
	return strcmp(first->symbol ? first->symbol : "", second->symbol ? second->symbol : "");
}

static void find_changes(struct comparison *comparison, struct changes *changes)
{
	POOL_FOR_EACH(struct event_pair, event, &comparison->events) {
		survey(comparison, event);
		LIST_ADD(NULL, comparison, difference_of(event, &comparison->whole));
	}
	POOL_FOR_EACH(struct event_pair, formula, &comparison->formulas)
		survey(comparison, formula);
	add_formulas(comparison, &comparison->whole);
	for (size_t i = 0; i < comparison->functions.count; i++)
		add_function(comparison, comparison->functions.items[i]);

	const double risk = FALSE_ALARMS / (double)comparison->count;
	const double normal_bound = student_bound(INFINITY, risk);

	POOL_FOR_EACH(struct event_pair, event, &comparison->events)
		event->risk = risk;
	for (struct difference *at = comparison->items; at < comparison->items + comparison->count;
	     at++) {
		if (!at->change.reason && at->event->formulas[NEW])
			judge_formula(comparison, at, normal_bound * at->error);
		else if (!at->change.reason)
			judge_amounts(at->event, at->amounts, &at->change);
	}
	qsort(comparison->items, comparison->count, sizeof(*comparison->items),
	      compare_differences);
	for (size_t i = 0; i < comparison->count; i++)
		LIST_ADD(NULL, changes, comparison->items[i].change);
}

int compare_profiles(struct changes *changes, const char *const paths[SIDES],
		     const struct view_options *options)
{
	struct comparison comparison = {
		.options = options,
		.events = POOL_OF(struct event_pair, name),
		.formulas = POOL_OF(struct event_pair, name),
		.functions = POOL_OF(struct function_pair, name),
		.known_functions = POOL_OF(struct known_function, function),
	};
	const struct side *const sides = comparison.sides.items;
	int result = sides_load(&comparison.sides, paths, options, &changes->strings);

	for (size_t i = 0; result == 0 && i < SIDES; i++) {
		result = selection_make(&comparison.selections[i], &sides[i].profile,
					&sides[i].options, selection_filter_of(options));
		sum_side(&comparison, i);
	}
	if (result == 0)
		find_changes(&comparison, changes);
	changes->has_symbols = true;
	if (result == 0 && options->flame_graph)
		result = draw_changes(comparison.sides.items, &comparison.events, options);
	for (size_t side = 0; side < SIDES; side++) {
		profile_free(&comparison.sides.items[side].profile);
		selection_free(&comparison.selections[side]);
	}
	free(comparison.items);
	pool_free(&comparison.events);
	pool_free(&comparison.formulas);
	pool_free(&comparison.functions);
	pool_free(&comparison.known_functions);
	arena_release(&comparison.cells);
	return result;
}
