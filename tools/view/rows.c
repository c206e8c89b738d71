/* SPDX-License-Identifier: MIT */
#include "tools/view/rows.h"

#include <math.h>
#include <stdlib.h>

static struct view_row *child_of(struct view_rows *rows, struct view_row *parent,
				 struct row_key key)
{
	key.parent = parent;

	struct view_row *const row = pool_intern(&rows->all, &key, sizeof(key));

	if (!row->cells.count)
		LIST_ADD(NULL, &parent->children, row);
	return row;
}

static struct row_key function_key(const struct view_rows *rows, const struct stack *stack,
				   size_t frame)
{
	const struct function *const function = stack->frames[frame]->function;
	struct row_key key = { .labels = rows->labels_at_hand };

	key.function = function;
	key.image = function->key.image;
	key.address = function->key.address;
	key.line = rows->selection->options->view == VIEW_LINES ? stack->frames[frame]->line
								: function->line;
	return key;
}

static struct view_row *count_in(struct view_row *row, const struct stack *stack)
{
	cells_count(NULL, &row->cells, stack, true);
	return row;
}

static void add_to_image(struct view_rows *rows, const struct stack *stack)
{
	struct row_key key = { .labels = rows->labels_at_hand };
	struct view_row *const parent = application_of(key.labels)
						? count_in(child_of(rows, &rows->top, key), stack)
						: &rows->top;

	key.image = stack->frames[0]->key.image->key.path;
	count_in(child_of(rows, parent, key), stack);
}

static void add_to_function(struct view_rows *rows, const struct stack *stack)
{
	const struct location *const location = stack->frames[0];
	struct row_key key = function_key(rows, stack, 0);
	struct view_row *const row = count_in(child_of(rows, &rows->top, key), stack);

	if (rows->selection->options->view == VIEW_ADDRESSES) {
		key.address = location->address;
		key.line = location->line;
		count_in(child_of(rows, row, key), stack);
	}
}

static void add_call(struct view_rows *rows, struct view_row *row, enum relation relation,
		     const struct stack *stack, size_t frame)
{
	struct row_key key = function_key(rows, stack, frame);

	key.relation = relation;
	count_in(child_of(rows, row, key), stack);
}

/* Where the outermost frames begin, which only start the thread. Rust has main() amid them. */
static size_t first_of_startup(const struct stack *stack)
{
	size_t first = stack->depth;

	for (bool is_in_main = false; first > 1; first--) {
		const struct function *const function = stack->frames[first - 1]->function;

		if (function->name && strcmp(function->name, "main") == 0)
			is_in_main = true;
		else if (!function->is_startup ||
			 (is_in_main &&
			  !patterns_match("*::*", function->name ? function->name : "")))
			break;
	}
	return first;
}

static void add_to_every_frame(struct view_rows *rows, const struct stack *stack)
{
	const size_t outer =
		rows->selection->options->hides_startup ? first_of_startup(stack) : stack->depth;

	for (size_t i = 0; i < stack->depth; i++) {
		if (!selection_allows(rows->selection->options, stack->frames[i]->function) ||
		    (i >= outer && stack->frames[i]->function->is_startup))
			continue;

		struct view_row *const row =
			child_of(rows, &rows->top, function_key(rows, stack, i));

		row->has_total = true;
		cells_count(NULL, &row->cells, stack, i == 0);
		if (rows->selection->options->view != VIEW_CALLS)
			continue;
		if (i > 0)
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

static int compare_by(enum sort_key key, const struct selection *selection,
		      const struct view_row *left, const struct view_row *right)
{
	const bool by_total = selection->options->counts_callees;
	int order;

	switch (key) {
	case SORT_SAMPLE:
		order = cells_compare(&left->cells, &right->cells, by_total);
		return order ? order : cells_compare(&left->cells, &right->cells, !by_total);
	case SORT_IMAGE:
		return compare_files(selection, left->key.image, right->key.image);
	case SORT_APPLICATION:
		return compare_files(selection, application_of(left->key.labels),
				     application_of(right->key.labels));
	case SORT_SYMBOL:
		return left->key.function
			       ? compare_texts(left->key.function->name, right->key.function->name)
			       : 0;
	case SORT_LINE:
		order = compare_files(selection, left->key.line.file, right->key.line.file);
		return order ? order
			     : compare_numbers(left->key.line.number, right->key.line.number);
	case SORT_FORMULA:
		return (left->first_formula < right->first_formula) -
		       (left->first_formula > right->first_formula);
	default:
		return compare_numbers(left->key.address, right->key.address);
	}
}

/* The CPU comes last, so that the rows of a thread stay together. */
static int compare_labels(const struct labels *left, const struct labels *right)
{
	int order = 0;

	for (size_t i = FIRST_PLAIN_LABEL; !order && i <= LABELS; i++) {
		const size_t label = i < LABELS ? i : LABEL_CPU;
		const union label_value first = left->of[label], second = right->of[label];

		if (i != LABEL_CPU)
			order = label_kinds[label].is_number
					? compare_numbers(first.successor - 1, second.successor - 1)
					: compare_texts(first.text, second.text);
	}
	return order;
}

static int compare_rows(const void *left_item, const void *right_item, void *context)
{
	const struct view_rows *const rows = context;
	const struct view_options *const options = rows->selection->options;
	const struct view_row *const left = *(struct view_row *const *)left_item;
	const struct view_row *const right = *(struct view_row *const *)right_item;
	int order = 0;

	if (options->view == VIEW_ADDRESSES && left->key.parent != &rows->top)
		return compare_numbers(left->key.address, right->key.address);
	for (size_t i = 0; !order && i < options->sort_keys.count; i++)
		order = compare_by(options->sort_keys.items[i], rows->selection, left, right);
	for (int key = SORT_SAMPLE; !order && key <= SORT_ADDRESS; key++)
		order = compare_by((enum sort_key)key, rows->selection, left, right);
	if (!order)
		order = compare_labels(left->key.labels, right->key.labels);
	return options->reverses ? (order < 0) - (order > 0) : order;
}

static void arrange_children(struct view_rows *rows, struct view_row *parent)
{
	if (parent == &rows->top || rows->selection->options->view == VIEW_IMAGES) {
		size_t kept = 0;

		for (size_t i = 0; i < parent->children.count; i++)
			if (selection_reaches_threshold(rows->selection,
							&parent->children.items[i]->cells))
				parent->children.items[kept++] = parent->children.items[i];
		parent->children.count = kept;
	}
	if (parent->children.count)
		qsort_r(parent->children.items, parent->children.count, sizeof(struct view_row *),
			compare_rows, rows);
	for (size_t i = 0; i < parent->children.count; i++)
		arrange_children(rows, parent->children.items[i]);
}

static void derive_for_sorting(struct view_rows *rows)
{
	const struct selection *const selection = rows->selection;

	for (size_t i = 0; selection->formulas.count && i < rows->all.count; i++) {
		struct view_row *const row = rows->all.items[i];

		row->first_formula =
			fmax(derive_from_cells(selection->profile, selection->formulas.items[0],
					       &row->cells, true)
				     .value,
			     -INFINITY);
	}
}

/* Those of a stack's labels that keep rows apart. */
static const struct labels *row_labels(struct view_rows *rows, struct labels labels)
{
	labels.event = NULL;
	labels.of[LABEL_THREAD_NAME].text = NULL;
	if (rows->selection->options->merges_applications)
		labels.of[LABEL_APPLICATION].text = NULL;
	return pool_intern(&rows->labels, &labels, sizeof(labels));
}

static void add_column(struct view_rows *rows, const struct column *column)
{
	const struct view_options *const options = rows->selection->options;
	const struct stack **const stacks = column->stacks.items;

	for (size_t i = 0; i < column->stacks.count; i++) {
		if (i == 0 || stacks[i]->labels != stacks[i - 1]->labels)
			rows->labels_at_hand = row_labels(rows, *stacks[i]->labels);
		if (options->view == VIEW_IMAGES)
			add_to_image(rows, stacks[i]);
		else if (options_count_every_frame(options))
			add_to_every_frame(rows, stacks[i]);
		else
			add_to_function(rows, stacks[i]);
	}
}

void rows_build(struct view_rows *rows, const struct selection *selection, size_t first_column,
		size_t end_column)
{
	*rows = (struct view_rows){ .selection = selection, .all = POOL_OF(struct view_row, key) };
	for (size_t i = first_column; i < end_column; i++)
		add_column(rows, &selection->columns[i]);
	if (options_sort_by(selection->options, SORT_FORMULA))
		derive_for_sorting(rows);
	arrange_children(rows, &rows->top);
}

void view_rows_free(struct view_rows *rows)
{
	POOL_FOR_EACH(struct view_row, row, &rows->all) {
		free(row->cells.items);
		free(row->children.items);
	}
	free(rows->top.children.items);
	pool_free(&rows->all);
	pool_free(&rows->labels);
}
