/* SPDX-License-Identifier: MIT */
#include "spec/formula.h"

#include "spec/spec.h"

/* Released names may hold '-', '<', '=' and the other signs, so those need blanks around them. */
#define ENDS_OPERAND BLANKS "+*/(),{}"

enum rank { RANK_OR, RANK_XOR, RANK_AND, RANK_COMPARISON, RANK_SUM, RANK_PRODUCT, RANK_FACTOR };

/* A symbol comes before any that it starts with. */
static const struct {
	const char *symbol;
	enum rank rank;
} operators[] = {
	[STEP_ADD] = { "+", RANK_SUM },
	[STEP_SUBTRACT] = { "-", RANK_SUM },
	[STEP_MULTIPLY] = { "*", RANK_PRODUCT },
	[STEP_DIVIDE] = { "/", RANK_PRODUCT },
	[STEP_AT_MOST] = { "<=", RANK_COMPARISON },
	[STEP_AT_LEAST] = { ">=", RANK_COMPARISON },
	[STEP_EQUAL] = { "==", RANK_COMPARISON },
	[STEP_UNEQUAL] = { "!=", RANK_COMPARISON },
	[STEP_LESS] = { "<", RANK_COMPARISON },
	[STEP_GREATER] = { ">", RANK_COMPARISON },
	[STEP_AND] = { "&", RANK_AND },
	[STEP_OR] = { "|", RANK_OR },
	[STEP_XOR] = { "^", RANK_XOR },
	[STEP_MIN] = { "min", RANK_FACTOR },
	[STEP_MAX] = { "max", RANK_FACTOR },
};

struct reader {
	const char *text, *next;
	enum dialect dialect;
	struct place place;
	unsigned depth;
	struct arena *arena; /* NULL to check the syntax and keep nothing */
	struct node discarded;
	struct fault *fault;
};

const char *step_symbol(enum step_kind kind)
{
	return operators[kind].symbol;
}

static char peek(struct reader *reader)
{
	while (is_blank(*reader->next))
		reader->next++;
	return *reader->next;
}

static struct place here(const struct reader *reader)
{
	return place_after(reader->place, (size_t)(reader->next - reader->text));
}

static int expected(const struct reader *reader, const char *what)
{
	if (*reader->next)
		return FAIL(reader->fault, EINVAL, here(reader),
			    "the formula needs %s before '%.40s'", what, reader->next);
	return FAIL(reader->fault, EINVAL, here(reader), "the formula needs %s at its end", what);
}

static bool take_sign(struct reader *reader, char sign)
{
	const bool is_there = peek(reader) == sign;

	reader->next += is_there;
	return is_there;
}

static bool take_keyword(struct reader *reader, const char *keyword)
{
	const size_t length = strlen(keyword);

	if (!peek(reader) || strncasecmp(reader->next, keyword, length) != 0 ||
	    is_word_byte(reader->next[length]))
		return false;
	reader->next += length;
	return true;
}

/* Blanks may part a sign, as in the "> =" of Intel's files. Gives STEP_OPERAND if there is none. */
static enum step_kind take_operator(struct reader *reader, enum rank rank)
{
	const char first = peek(reader);

	for (enum step_kind kind = STEP_ADD; kind < STEP_MIN; kind++) {
		const char *const symbol = operators[kind].symbol, *const start = reader->next;

		if (operators[kind].rank != rank || symbol[0] != first)
			continue;
		reader->next++;
		if (!symbol[1] || take_sign(reader, symbol[1]))
			return kind;
		reader->next = start;
	}
	return STEP_OPERAND;
}

static int add_node(struct reader *reader, struct node node, struct node **out)
{
	*out = reader->arena ? arena_copy(reader->arena, &node, sizeof(node)) : &reader->discarded;
	return *out ? 0 : FAIL_NO_MEMORY(reader->fault);
}

/* a/b/ and a/b/k name an event of PMU a; a/b and a/b/c divide. */
static size_t opev_name_length(const char *text)
{
	const size_t name = strcspn(text, ENDS_OPERAND);

	if (text[name] != '/')
		return name;

	const size_t params = name + 1 + strcspn(text + name + 1, BLANKS "+*/()");

	if (text[params] != '/')
		return name;

	const char *const modifiers = text + params + 1;
	const size_t length = strcspn(modifiers, ENDS_OPERAND);
	const size_t letters = strspn(modifiers, SHARED_LETTERS);

	if (modifiers[length] == '(' || (letters < length && modifiers[letters] != ':'))
		return name;
	return params + 1 + length;
}

/* perf escapes the signs in a name, and writes pmu/params/ as pmu@params@. */
static size_t perf_name_length(const char *text)
{
	size_t length = *text == '#';

	for (;; length++) {
		const char *const closing =
			text[length] == '@' && length ? strchr(text + length + 1, '@') : NULL;

		if (closing)
			length = (size_t)(closing - text);
		else if (text[length] == '\\' && text[length + 1])
			length++;
		else if (!is_word_byte(text[length]) && fold(text[length]) != ':')
			return length;
	}
}

static int read_name(struct reader *reader, struct node *node)
{
	peek(reader);
	node->place = here(reader);
	node->text.start = reader->next;
	if (reader->dialect == DIALECT_PERF)
		node->text.length = perf_name_length(reader->next);
	else
		node->text.length =
			strchr(ENDS_OPERAND, *reader->next) ? 0 : opev_name_length(reader->next);
	reader->next += node->text.length;
	return node->text.length ? 0 : expected(reader, "an event, a number or '('");
}

/* A name may start with a digit. */
static bool take_number(struct reader *reader, struct node *node)
{
	const char *const start = reader->next, *end;

	if (!(is_digit(*start) || *start == '.') || !parse_real(start, &end, &node->number) ||
	    (reader->dialect == DIALECT_PERF ? is_word_byte(*end)
					     : !strchr(ENDS_OPERAND "-", *end)))
		return false;
	node->text = (struct span){ start, (size_t)(end - start) };
	reader->next = end;
	return true;
}

static int read_chain(struct reader *reader, enum rank rank, struct node **out);
static int read_choice(struct reader *reader, struct node **out);

static int read_nested(struct reader *reader, bool is_factor, struct node **out)
{
	if (++reader->depth > MAX_FORMULA_DEPTH) {
		reader->next--;
		return FAIL(reader->fault, E2BIG, here(reader),
			    "a formula may nest at most %d deep", MAX_FORMULA_DEPTH);
	}

	const int result =
		is_factor ? read_chain(reader, RANK_FACTOR, out) : read_choice(reader, out);

	reader->depth--;
	return result;
}

static int read_arguments(struct reader *reader, enum step_kind joined_by, struct node *call)
{
	struct node **slot = &call->child;
	size_t count = 0;

	call->kind = NODE_CALL;
	do {
		const int result = read_nested(reader, false, slot);

		if (result < 0)
			return result;
		(*slot)->joined_by = joined_by;
		slot = &(*slot)->next;
	} while ((++count < 2 || joined_by != STEP_DIVIDE) && take_sign(reader, ','));
	return count < 2 ? expected(reader, "',' and a second value") : 0;
}

/* From after the '(' up to the ')'. */
static int read_call(struct reader *reader, struct node *node)
{
	const bool is_perf = reader->dialect == DIALECT_PERF;

	node->function = node->text;
	for (enum step_kind kind = STEP_MIN; kind <= STEP_MAX; kind++)
		if (span_matches(node->function, step_symbol(kind)))
			return read_arguments(reader, kind, node);
	if (is_perf && span_matches(node->function, "d_ratio"))
		return read_arguments(reader, STEP_DIVIDE, node);
	node->kind = NODE_QUESTION;
	if (is_perf || span_matches(node->function, "has_event") ||
	    span_matches(node->function, "source_count"))
		return read_name(reader, node);
	reader->next = node->text.start + node->text.length;
	peek(reader);
	expected(reader, "an operator");
	fault_hint(reader->fault, "the functions are min(), max(), has_event() and source_count()");
	return -EINVAL;
}

static int read_factor(struct reader *reader, struct node **out)
{
	struct node node = { .kind = NODE_NUMBER };
	bool needs_closing = false;
	int result = 0;

	if (take_sign(reader, '-')) {
		node.kind = NODE_NEGATION;
		result = read_nested(reader, true, &node.child);
	} else if ((needs_closing = take_sign(reader, '('))) {
		node.kind = NODE_BRACKETS;
		result = read_nested(reader, false, &node.child);
	} else if (!take_number(reader, &node)) {
		node.kind = NODE_NAME;
		result = read_name(reader, &node);
		if (result == 0 && (needs_closing = take_sign(reader, '(')))
			result = read_call(reader, &node);
	}
	if (result == 0 && needs_closing && !take_sign(reader, ')'))
		result =
			expected(reader, node.kind == NODE_QUESTION ? "')'" : "an operator or ')'");
	return result < 0 ? result : add_node(reader, node, out);
}

static int read_chain(struct reader *reader, enum rank rank, struct node **out)
{
	if (rank == RANK_FACTOR)
		return read_factor(reader, out);

	int result = read_chain(reader, rank + 1, out);
	struct node *const first = result == 0 ? *out : NULL, *last = first;
	size_t count = 1;

	for (enum step_kind kind; result == 0 && (kind = take_operator(reader, rank)); count++) {
		/* Python reads a < b < c as a range, and C as something else. */
		if (rank == RANK_COMPARISON && count > 1)
			return FAIL(reader->fault, EINVAL, here(reader),
				    "comparisons cannot be chained; join them with '&'");
		if ((result = read_chain(reader, rank + 1, &last->next)) < 0)
			return result;
		last = last->next;
		last->joined_by = kind;
	}
	if (result < 0 || count == 1)
		return result;
	return add_node(reader, (struct node){ .kind = NODE_CHAIN, .child = first }, out);
}

static int read_choice(struct reader *reader, struct node **out)
{
	int result = read_chain(reader, RANK_OR, out);

	if (result < 0 || !take_keyword(reader, "if"))
		return result;

	struct node *const first = *out;

	if ((result = read_chain(reader, RANK_OR, &first->next)) < 0)
		return result;
	if (!take_keyword(reader, "else"))
		return expected(reader, "an operator or 'else'");
	if ((result = read_nested(reader, false, &first->next->next)) < 0)
		return result;
	return add_node(reader, (struct node){ .kind = NODE_CHOICE, .child = first }, out);
}

int formula_parse(const char *text, enum dialect dialect, struct place place, struct arena *arena,
		  const struct node **out, struct fault *fault)
{
	struct reader reader = { text, text, dialect, place, .arena = arena, .fault = fault };
	struct node *root = NULL;
	const int result = read_choice(&reader, &root);

	*out = arena ? root : NULL;
	return result == 0 && peek(&reader) ? expected(&reader, "an operator") : result;
}

int formula_check(const char *text, struct place place, struct fault *fault)
{
	const struct node *ignored;

	return formula_parse(text, DIALECT_OPEV, place, NULL, &ignored, fault);
}
