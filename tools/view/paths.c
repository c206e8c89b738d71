/* SPDX-License-Identifier: MIT */
#include "tools/view/flame.h"

#include <stdlib.h>

/* Saves spelling a name again for each stack that has it. */
struct known_step {
	const struct step *step;
	const void *owner; /* a function or a set of labels */
};

static const struct step *step_of(struct paths *paths, const char *name, enum step_kind kind,
				  const char *brief)
{
	char *const printable = text_printable(name);
	const struct step step = { pool_string(&paths->strings, printable), kind, brief };

	free(printable);
	return pool_intern(&paths->steps, &step, sizeof(step));
}

static const struct step *function_step(struct paths *paths, const struct selection *selection,
					const struct function *function)
{
	struct known_step *const known =
		pool_intern(&paths->known_steps, &function, sizeof(void *));

	if (!known->step) {
		const char *name = function->name;

		if (!name)
			name = selection_file_name(selection, function->key.image);
		if (!function->name && *name != '[')
			name = text_format(&paths->strings, "[%s]", name);

		const char *const brief =
			function->name && function->name != function->key.symbol &&
					strpbrk(name, ":<")
				? demangle(&paths->strings, function->key.symbol, DEMANGLE_SHORT)
				: NULL;

		known->step =
			step_of(paths, name, function->is_kernel ? STEP_KERNEL : STEP_USER, brief);
	}
	return known->step;
}

static const struct step *task_step(struct paths *paths, const struct labels *labels)
{
	struct known_step *const known = pool_intern(&paths->known_steps, &labels, sizeof(void *));
	const char *name = labels->of[LABEL_THREAD_NAME].text;
	char digits[LABEL_TEXT_SIZE];

	if (known->step)
		return known->step;
	for (size_t i = FIRST_PLAIN_LABEL; i < LABELS; i++)
		if (labels->of[i].successor && i != LABEL_COMM)
			name = text_format(&paths->strings, "%s %s:%s", name, label_kinds[i].name,
					   label_text(labels, i, digits));
	known->step = step_of(paths, name, STEP_TASK, NULL);
	return known->step;
}

static void add_stack(struct paths *paths, size_t series, const struct selection *selection,
		      const struct stack *stack)
{
	const size_t first = paths->omits_tasks ? 0 : 1;
	const size_t depth = first + stack->depth, size = depth * sizeof(struct step *);
	const struct step **const steps = cli_must(malloc(size));

	if (!paths->omits_tasks)
		steps[0] = task_step(paths, stack->labels);
	for (size_t i = first; i < depth; i++)
		steps[i] = function_step(paths, selection, stack->frames[depth - 1 - i]->function);

	struct path *const path = pool_intern(&paths->all, steps, size);

	if (!path->depth) {
		LIST_ADD(NULL, paths, path);
		path->depth = depth;
		path->tallies =
			arena_alloc(&paths->tallies, paths->series_count * sizeof(struct tally));
	}
	tally_add(&path->tallies[series], stack->tally);
	free(steps);
}

static int compare_paths(const void *left_item, const void *right_item)
{
	const struct path *const left = *(struct path *const *)left_item;
	const struct path *const right = *(struct path *const *)right_item;

	for (size_t i = 0; i < left->depth && i < right->depth; i++) {
		if (left->steps[i]->name != right->steps[i]->name)
			return strcmp(left->steps[i]->name, right->steps[i]->name);
		if (left->steps[i] != right->steps[i])
			return compare_numbers(left->steps[i]->kind, right->steps[i]->kind);
	}
	return compare_numbers(left->depth, right->depth);
}

struct paths paths_new(size_t series_count)
{
	return (struct paths){ .series_count = series_count,
			       .known_steps = POOL_OF(struct known_step, owner),
			       .all = POOL_OF(struct path, steps) };
}

void paths_add(struct paths *paths, size_t series, const struct selection *selection, size_t column)
{
	LIST_FOR_EACH(struct stack *const, stack, &selection->columns[column].stacks)
		add_stack(paths, series, selection, *stack);
}

void paths_sort(struct paths *paths)
{
	if (paths->count)
		qsort(paths->items, paths->count, sizeof(struct path *), compare_paths);
}

void paths_free(struct paths *paths)
{
	free(paths->items);
	arena_release(&paths->tallies);
	pool_free(&paths->strings);
	pool_free(&paths->steps);
	pool_free(&paths->known_steps);
	pool_free(&paths->all);
}
