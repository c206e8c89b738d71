/* SPDX-License-Identifier: MIT */
/* The syntax of formulas, in opev's language and in that of perf's metrics. */
#ifndef OPEV_SPEC_FORMULA_H
#define OPEV_SPEC_FORMULA_H

#include "base/fault.h"

/* What a step of a formula does. Those from STEP_ADD on take two values. */
enum step_kind {
	STEP_OPERAND,
	STEP_CONSTANT,
	STEP_ELAPSED,
	STEP_NEGATE,
	STEP_CHOOSE, /* takes the condition, then the values for true and for false */
	STEP_ADD,
	STEP_SUBTRACT,
	STEP_MULTIPLY,
	STEP_DIVIDE,
	STEP_AT_MOST,
	STEP_AT_LEAST,
	STEP_EQUAL,
	STEP_UNEQUAL,
	STEP_LESS,
	STEP_GREATER,
	STEP_AND,
	STEP_OR,
	STEP_XOR,
	STEP_MIN,
	STEP_MAX,
};

enum node_kind {
	NODE_NUMBER,
	NODE_NAME,     /* an event, `elapsed` or a #fact */
	NODE_QUESTION, /* function(NAME), such as has_event() and source_count() */
	NODE_CALL,     /* function(children): min(), max() and perf's d_ratio() */
	NODE_BRACKETS,
	NODE_NEGATION,
	NODE_CHAIN,  /* children with operators of one rank between them */
	NODE_CHOICE, /* three children: A if C else B */
};

/* A chain is one node, so a tree is only as deep as its text is nested. */
struct node {
	enum node_kind kind;
	enum step_kind joined_by; /* to the child before it, in a chain or a call */
	struct node *child, *next;
	struct span text, function;
	double number;
	struct place place;
};

enum dialect { DIALECT_OPEV, DIALECT_PERF };

/* The tree points into `text`, which starts at `place`. */
int formula_parse(const char *text, enum dialect dialect, struct place place, struct arena *arena,
		  const struct node **out, struct fault *fault);

int formula_check(const char *text, struct place place, struct fault *fault);

/* Such as "+" or "min". */
const char *step_symbol(enum step_kind kind);

#endif
