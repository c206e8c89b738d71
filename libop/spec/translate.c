/* SPDX-License-Identifier: MIT */
/* From perf's expressions to formulas. The two rank their operators alike. */
#include "base/memstream.h"
#include "spec/formula.h"
#include "spec/spec.h"

struct translation {
	struct arena arena;
	opev_operand_fn *write;
	void *user;
	FILE *out;
};

static char *unescaped(struct arena *arena, struct span text)
{
	char *const copy = arena_alloc(arena, text.length + 1), *end = copy;

	for (size_t i = 0; copy && i < text.length; i++) {
		i += text.start[i] == '\\' && i + 1 < text.length;
		*end++ = (char)(text.start[i] == '@' ? '/' : text.start[i]);
	}
	return copy;
}

static int write_operand(struct translation *self, const struct node *node)
{
	struct opev_operand operand = { .column = node->place.column,
					.text = unescaped(&self->arena, node->text) };
	struct opev_spec *list;

	if (node->kind == NODE_QUESTION) {
		operand.kind = OPEV_OPERAND_CALL;
		if (!(operand.function = unescaped(&self->arena, node->function)))
			return -ENOMEM;
	} else if (node->text.start[0] == '#') {
		operand.kind = OPEV_OPERAND_FACT;
	}
	if (!operand.text || opev_spec_parse(operand.text, 0, &list) < 0)
		return -ENOMEM;
	/* An escaped comma makes a list, which has no head and so names nothing. */
	operand.spec = list->members[1] ? list : list->members[0];

	const char *const text = self->write(self->user, &operand);

	if (text)
		fputs(text, self->out);
	opev_spec_free(list);
	return text ? 0 : -ECANCELED;
}

static int write_node(struct translation *self, const struct node *node)
{
	/* perf's d_ratio(a, b) is 0 when b is; a formula then has no value. */
	const bool is_ratio = node->kind == NODE_CALL && node->child->joined_by == STEP_DIVIDE;
	int result = 0;

	if (node->kind == NODE_NAME || node->kind == NODE_QUESTION)
		return write_operand(self, node);
	if (node->kind == NODE_NUMBER)
		fprintf(self->out, "%.*s", SPAN_ARGS(node->text));
	else if (node->kind == NODE_CALL)
		fprintf(self->out, "%s(", is_ratio ? "(" : step_symbol(node->child->joined_by));
	else if (node->kind == NODE_BRACKETS || node->kind == NODE_NEGATION)
		fputc(node->kind == NODE_BRACKETS ? '(' : '-', self->out);
	for (const struct node *child = node->child; child; child = child->next) {
		if ((result = write_node(self, child)) < 0 || !child->next)
			break;
		if (node->kind == NODE_CHAIN)
			fprintf(self->out, " %s ", step_symbol(child->next->joined_by));
		else if (node->kind == NODE_CHOICE)
			fputs(child == node->child ? " if " : " else ", self->out);
		else
			fputs(is_ratio ? ") / (" : ", ", self->out);
	}
	if (node->kind == NODE_CALL || node->kind == NODE_BRACKETS)
		fputs(is_ratio ? "))" : ")", self->out);
	return result;
}

int opev_formula_translate(const char *expression, opev_operand_fn *write, opev_diag_fn *report,
			   void *user, char **out)
{
	size_t size;
	struct translation self = { .write = write,
				    .user = user,
				    .out = open_memstream(out, &size) };
	const struct node *root;
	struct fault fault;
	int result = formula_parse(expression, DIALECT_PERF, (struct place){ .column = 1 },
				   &self.arena, &root, &fault);

	if (result < 0)
		fault_report(&fault, OPEV_ERROR, (struct reporter){ report, user });
	else if (self.out)
		result = write_node(&self, root);
	arena_release(&self.arena);
	return text_close(self.out, result, out);
}
