/* SPDX-License-Identifier: MIT */
#include "base/bounds.h"
#include "formula/formula.h"

#include <sys/param.h>

/* MAX_FORMULA_STEPS is for each event. Steps that are settled count only towards this bound. */
enum { MAX_WORK = 64 * MAX_FORMULA_STEPS };

/* The value `depth` places down the stack if it is a constant, as all above it must be. */
static struct step *constant_at(const struct compiler *compiler, size_t depth)
{
	const struct steps *const steps = compiler->steps;
	struct step *const step =
		depth < steps->count ? &steps->items[steps->count - 1 - depth] : NULL;

	return step && step->kind == STEP_CONSTANT && !step->extent ? step : NULL;
}

static bool settle(struct compiler *compiler, enum step_kind kind)
{
	struct step *const right = constant_at(compiler, 0);
	struct step *const left = right ? constant_at(compiler, 1) : NULL;

	if (right && kind == STEP_NEGATE) {
		right->constant = 0 - right->constant;
		return true;
	}
	/* A branch that adds nothing leaves a sum of counts an integer. */
	if (right && kind == STEP_ADD && right->constant == 0) {
		compiler->steps->count--;
		return true;
	}
	if (!left || kind < STEP_ADD)
		return false;

	const struct opev_value value = value_operate(kind, constant_value(left->constant),
						      constant_value(right->constant));

	if (value.status == OPEV_NOT_COUNTED)
		return false;
	left->constant = value.real;
	compiler->steps->count--;
	return true;
}

int compiler_add(struct compiler *compiler, struct step step)
{
	struct steps *const steps = compiler->steps;

	if (++compiler->work <= MAX_WORK && settle(compiler, step.kind))
		return 0;
	step.slot = steps_pending(steps) - step_takes(step.kind);
	compiler->terms = MAX(compiler->terms, step.term + 1);
	if (compiler->work > MAX_WORK || steps->count == compiler->terms * MAX_FORMULA_STEPS)
		return FAIL(compiler->fault, E2BIG, compiler->place,
			    "a formula, with those it uses, may have at most %d operands and "
			    "operators for each event, and %d in all",
			    MAX_FORMULA_STEPS, MAX_WORK);
	if (step.slot == MAX_PENDING_VALUES)
		return FAIL(compiler->fault, E2BIG, compiler->place,
			    "a formula, with those it uses, may leave at most %d operations open "
			    "at once",
			    MAX_PENDING_VALUES);
	return LIST_ADD(compiler->arena, steps, step) < 0 ? FAIL_NO_MEMORY(compiler->fault) : 0;
}

static int add_constant(struct compiler *compiler, double number)
{
	return compiler_add(compiler, (struct step){ .kind = STEP_CONSTANT, .constant = number });
}

static int add_operation(struct compiler *compiler, int result, enum step_kind kind)
{
	return result < 0 ? result : compiler_add(compiler, (struct step){ .kind = kind });
}

static int compile(struct compiler *compiler, const struct node *node,
		   const struct operands *operands);

static int compile_choice(struct compiler *compiler, const struct node *if_true,
			  const struct operands *operands)
{
	const struct node *const condition = if_true->next, *const if_false = condition->next;
	const bool was_in_condition = compiler->in_condition;

	compiler->in_condition = true;

	int result = compile(compiler, condition, operands);
	const struct step *const known = constant_at(compiler, 0);

	compiler->in_condition = was_in_condition;
	if (result == 0 && known) {
		compiler->steps->count--;
		return compile(compiler, known->constant != 0 ? if_true : if_false, operands);
	}
	if (result == 0)
		result = compile(compiler, if_true, operands);
	if (result == 0)
		result = compile(compiler, if_false, operands);
	return add_operation(compiler, result, STEP_CHOOSE);
}

static int compile_chain(struct compiler *compiler, const struct node *node,
			 const struct operands *operands)
{
	int result = compile(compiler, node, operands);

	while (result == 0 && (node = node->next)) {
		struct step *const known = constant_at(compiler, 0);

		/* In has_event(X) & X > 0, the right side may not be there to resolve. */
		if (known && node->joined_by == (known->constant != 0 ? STEP_OR : STEP_AND))
			known->constant = known->constant != 0;
		else
			result = add_operation(compiler, compile(compiler, node, operands),
					       node->joined_by);
	}
	return result;
}

static int compile(struct compiler *compiler, const struct node *node,
		   const struct operands *operands)
{
	int result;

	switch (node->kind) {
	case NODE_NUMBER:
		return add_constant(compiler, node->number);
	case NODE_NAME:
		compiler->place = node->place;
		if (span_matches(node->text, "elapsed"))
			return add_operation(compiler, 0, STEP_ELAPSED);
		return operands->add(operands->user, node);
	case NODE_QUESTION:
		result = operands->ask(operands->user, node);
		return result < 0 ? result : add_constant(compiler, result);
	case NODE_NEGATION:
		return add_operation(compiler, compile(compiler, node->child, operands),
				     STEP_NEGATE);
	case NODE_CHOICE:
		return compile_choice(compiler, node->child, operands);
	default:
		return compile_chain(compiler, node->child, operands);
	}
}

int formula_compile(struct compiler *compiler, const char *text, struct place place, double scale,
		    const struct operands *operands)
{
	struct arena scratch = { 0 };
	const struct node *root;
	int result = formula_parse(text, DIALECT_OPEV, place, &scratch, &root, compiler->fault);

	compiler->place = place;
	if (result == 0)
		result = compile(compiler, root, operands);
	if (result == 0 && scale != 1)
		result = add_operation(compiler, add_constant(compiler, scale), STEP_MULTIPLY);
	arena_release(&scratch);
	return result;
}
