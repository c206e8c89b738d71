/* SPDX-License-Identifier: MIT */
#include "tools/report/rows.h"

#include "tools/perfdata/printable.h"

#include <stdlib.h>
#include <string.h>

static struct tally *new_tallies(const struct rows *rows)
{
	return cli_must(calloc(rows->selection->column_count, sizeof(struct tally)));
}

static struct row *child_of(struct rows *rows, struct row *parent, struct row_key key)
{
	key.parent = parent;

	struct row *const row = pool_intern(&rows->all, &key, sizeof(key));

	if (!row->own) {
		row->own = new_tallies(rows);
		APPEND(parent->children, parent->child_count) = row;
	}
	return row;
}

static struct row_key origin_key(const struct rows *rows, const struct stack *stack)
{
	return (struct row_key){
		.application = rows->selection->options->merges_applications
				       ? NULL
				       : stack->origin->application,
		.scope = stack->origin->scope,
	};
}

static struct row_key function_key(const struct rows *rows, const struct stack *stack, size_t frame)
{
	const struct function *const function = stack->frames[frame]->function;
	struct row_key key = origin_key(rows, stack);

	key.function = function;
	key.image = function->key.image;
	key.address = function->key.address;
	key.line = function->line;
	return key;
}

static struct row *count_in(struct row *row, const struct stack *stack)
{
	tally_add(&row->own[stack->origin->event->column], stack->tally);
	return row;
}

static void add_to_image(struct rows *rows, const struct stack *stack)
{
	struct row_key key = origin_key(rows, stack);
	struct row *const parent =
		key.application ? count_in(child_of(rows, &rows->top, key), stack) : &rows->top;

	key.image = stack->frames[0]->key.image->key.path;
	count_in(child_of(rows, parent, key), stack);
}

static void add_to_function(struct rows *rows, const struct stack *stack)
{
	const enum view view = rows->selection->options->view;
	const struct location *const location = stack->frames[0];
	struct row_key key = function_key(rows, stack, 0);

	if (view == VIEW_LINES)
		key.line = location->line;

	struct row *const row = count_in(child_of(rows, &rows->top, key), stack);

	if (view == VIEW_ADDRESSES) {
		key.address = location->address;
		key.line = location->line;
		count_in(child_of(rows, row, key), stack);
	}
}

static void add_call(struct rows *rows, struct row *row, enum relation relation,
		     const struct stack *stack, size_t frame)
{
	struct row_key key = function_key(rows, stack, frame);

	key.relation = relation;

	struct row *const call = child_of(rows, row, key);

	if (call->last_stack != stack)
		count_in(call, stack);
	call->last_stack = stack;
}

static void add_to_calls(struct rows *rows, const struct stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++) {
		if (!selection_allows(rows->selection->options, stack->frames[i]->function))
			continue;

		struct row *const row = child_of(rows, &rows->top, function_key(rows, stack, i));

		if (!row->total)
			row->total = new_tallies(rows);
		if (row->last_stack != stack)
			tally_add(&row->total[stack->origin->event->column], stack->tally);
		row->last_stack = stack;
		if (i == 0)
			count_in(row, stack);
		else
			add_call(rows, row, RELATION_CALLEE, stack, i - 1);
		if (i + 1 < stack->depth)
			add_call(rows, row, RELATION_CALLER, stack, i + 1);
	}
}

/* What is not known comes last. */
static int compare_texts(const char *left, const char *right)
{
	return left && right ? strcmp(left, right) : !left - !right;
}

static int compare_files(const struct selection *selection, const char *left, const char *right)
{
	const int order = left && right ? strcmp(selection_file_name(selection, left),
						 selection_file_name(selection, right))
					: 0;

	return order ? order : compare_texts(left, right);
}

static int compare_tallies(const struct tally *left, const struct tally *right, size_t count)
{
	for (size_t i = 0; left && right && i < count; i++)
		if (left[i].period != right[i].period)
			return compare_numbers(right[i].period, left[i].period);
	return 0;
}

static int compare_by(enum sort_key key, const struct selection *selection, const struct row *left,
		      const struct row *right)
{
	int order;

	switch (key) {
	case SORT_SAMPLE:
		order = compare_tallies(left->own, right->own, selection->column_count);
		return order ? order
			     : compare_tallies(left->total, right->total, selection->column_count);
	case SORT_IMAGE:
		return compare_files(selection, left->key.image, right->key.image);
	case SORT_APPLICATION:
		return compare_files(selection, left->key.application, right->key.application);
	case SORT_SYMBOL:
		return left->key.function
			       ? compare_texts(left->key.function->name, right->key.function->name)
			       : 0;
	case SORT_LINE:
		order = compare_files(selection, left->key.line.file, right->key.line.file);
		return order ? order
			     : compare_numbers(left->key.line.number, right->key.line.number);
	default:
		return compare_numbers(left->key.address, right->key.address);
	}
}

static int compare_scopes(const struct scope *left, const struct scope *right)
{
	if (left->host != right->host)
		return compare_texts(left->host, right->host);
	if (left->pid != right->pid)
		return compare_numbers(left->pid, right->pid);
	if (left->tid != right->tid)
		return compare_numbers(left->tid, right->tid);
	return compare_numbers(left->cpu, right->cpu);
}

static int compare_rows(const void *left_item, const void *right_item, void *context)
{
	const struct rows *const rows = context;
	const struct options *const options = rows->selection->options;
	const struct row *const left = *(struct row *const *)left_item;
	const struct row *const right = *(struct row *const *)right_item;
	int order = 0;

	if (options->view == VIEW_ADDRESSES && left->key.parent != &rows->top)
		return compare_numbers(left->key.address, right->key.address);
	for (size_t i = 0; !order && i < options->sort_key_count; i++)
		order = compare_by(options->sort_keys[i], rows->selection, left, right);
	for (int key = SORT_SAMPLE; !order && key <= SORT_ADDRESS; key++)
		order = compare_by((enum sort_key)key, rows->selection, left, right);
	if (!order)
		order = compare_scopes(&left->key.scope, &right->key.scope);
	return options->reverses ? compare_numbers(order<0, order> 0) : order;
}

static bool reaches_threshold(const struct selection *selection, const struct row *row)
{
	const struct tally *const tallies = row->total ? row->total : row->own;

	for (size_t i = 0; i < selection->column_count; i++)
		if (tally_percent(tallies[i], selection->columns[i].whole) >=
		    selection->options->threshold)
			return true;
	return false;
}

static void arrange_children(struct rows *rows, struct row *parent)
{
	if (parent == &rows->top || rows->selection->options->view == VIEW_IMAGES) {
		size_t kept = 0;

		for (size_t i = 0; i < parent->child_count; i++)
			if (reaches_threshold(rows->selection, parent->children[i]))
				parent->children[kept++] = parent->children[i];
		parent->child_count = kept;
	}
	if (parent->child_count)
		qsort_r(parent->children, parent->child_count, sizeof(struct row *), compare_rows,
			rows);
	for (size_t i = 0; i < parent->child_count; i++)
		arrange_children(rows, parent->children[i]);
}

static void accumulate(struct rows *rows)
{
	for (size_t i = 0; i < rows->top.child_count; i++) {
		struct row *const row = rows->top.children[i];

		row->running = new_tallies(rows);
		for (size_t column = 0; column < rows->selection->column_count; column++) {
			row->running[column] = row->own[column];
			if (i > 0)
				tally_add(&row->running[column],
					  rows->top.children[i - 1]->running[column]);
		}
	}
}

void rows_build(struct rows *rows, const struct selection *selection)
{
	const enum view view = selection->options->view;

	*rows = (struct rows){ .selection = selection, .all = POOL_OF(struct row, key) };
	for (size_t i = 0; i < selection->stack_count; i++) {
		if (view == VIEW_IMAGES)
			add_to_image(rows, selection->stacks[i]);
		else if (view == VIEW_CALLS)
			add_to_calls(rows, selection->stacks[i]);
		else
			add_to_function(rows, selection->stacks[i]);
	}
	arrange_children(rows, &rows->top);
	if (selection->options->accumulates)
		accumulate(rows);
}

void rows_free(struct rows *rows)
{
	for (size_t i = 0; i < rows->all.count; i++) {
		struct row *const row = rows->all.items[i];

		free(row->own);
		free(row->total);
		free(row->running);
		free(row->children);
	}
	free(rows->top.children);
	pool_free(&rows->all);
}
