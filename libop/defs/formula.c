/* SPDX-License-Identifier: MIT */
#include "defs/formula.h"

#include "base/bounds.h"

/* A '-' is not here: most of the kernel's own event names hold one. */
#define ENDS_OPERAND BLANKS "+*/(),{}"

struct reader {
	const char *text, *next;
	struct place place;
	unsigned depth;
	formula_step_fn *emit;
	void *user;
	struct fault *fault;
};

static char peek(struct reader *reader)
{
	reader->next += strspn(reader->next, BLANKS);
	return *reader->next;
}

static struct place here(const struct reader *reader)
{
	struct place place = reader->place;

	place.column += (unsigned)(reader->next - reader->text);
	return place;
}

static int expected(const struct reader *reader, const char *what)
{
	if (*reader->next)
		return FAIL(reader->fault, EINVAL, here(reader),
			    "the formula needs %s before '%.40s'", what, reader->next);
	return FAIL(reader->fault, EINVAL, here(reader), "the formula needs %s at its end", what);
}

static int emit_step(const struct reader *reader, struct formula_step step)
{
	return reader->emit ? reader->emit(reader->user, &step) : 0;
}

/* a/b/ and a/b/k name an event of PMU a; a/b and a/b/c divide. */
static size_t operand_length(const char *text)
{
	const size_t name = strcspn(text, ENDS_OPERAND);

	if (text[name] != '/')
		return name;

	const size_t terms = name + 1 + strcspn(text + name + 1, BLANKS "+*/()");

	if (text[terms] != '/')
		return name;

	const char *const modifiers = text + terms + 1;
	const size_t length = strcspn(modifiers, ENDS_OPERAND);
	const size_t letters = strspn(modifiers, "ukhGHIDep");

	if (modifiers[length] == '(' || (letters < length && modifiers[letters] != ':'))
		return name;
	return terms + 1 + length;
}

static int read_value(struct reader *reader)
{
	struct formula_step step = { .kind = STEP_OPERAND, .place = here(reader) };
	const char *const start = reader->next, *end;

	/* A name may start with a digit. */
	if ((is_digit(*start) || *start == '.') && parse_real(start, &end, &step.constant) &&
	    strchr(ENDS_OPERAND "-", *end)) {
		step.kind = STEP_CONSTANT;
		reader->next = end;
		return emit_step(reader, step);
	}
	if (strchr(ENDS_OPERAND, *start))
		return expected(reader, "an event, a number or '('");
	step.operand = (struct span){ start, operand_length(start) };
	if (span_matches(step.operand, "elapsed"))
		step.kind = STEP_ELAPSED;
	reader->next += step.operand.length;
	return emit_step(reader, step);
}

static int read_sum(struct reader *reader);

static int read_factor(struct reader *reader)
{
	const char first = peek(reader);

	if (first != '(' && first != '-')
		return read_value(reader);
	if (++reader->depth > MAX_FORMULA_DEPTH)
		return FAIL(reader->fault, E2BIG, here(reader),
			    "a formula may nest at most %d deep", MAX_FORMULA_DEPTH);
	reader->next++;

	const int result = first == '(' ? read_sum(reader) : read_factor(reader);

	reader->depth--;
	if (result < 0)
		return result;
	if (first == '-')
		return emit_step(reader, (struct formula_step){ .kind = STEP_NEGATE });
	if (peek(reader) != ')')
		return expected(reader, "an operator or ')'");
	reader->next++;
	return 0;
}

/* Reads parts joined by either of two operators, whose steps are `first` and the next. */
static int read_chain(struct reader *reader, const char operators[2], enum step_kind first,
		      int (*read_part)(struct reader *reader))
{
	int result = read_part(reader);

	while (result == 0 && (peek(reader) == operators[0] || peek(reader) == operators[1])) {
		const enum step_kind kind = first + (*reader->next++ == operators[1]);

		result = read_part(reader);
		if (result == 0)
			result = emit_step(reader, (struct formula_step){ .kind = kind });
	}
	return result;
}

static int read_product(struct reader *reader)
{
	return read_chain(reader, "*/", STEP_MULTIPLY, read_factor);
}

static int read_sum(struct reader *reader)
{
	return read_chain(reader, "+-", STEP_ADD, read_product);
}

int formula_parse(const char *text, struct place place, formula_step_fn *emit, void *user,
		  struct fault *fault)
{
	struct reader reader = { text, text, place, 0, emit, user, fault };
	const int result = read_sum(&reader);

	return result == 0 && peek(&reader) ? expected(&reader, "an operator") : result;
}

int formula_check(const char *text, struct place place, struct fault *fault)
{
	return formula_parse(text, place, NULL, NULL, fault);
}
