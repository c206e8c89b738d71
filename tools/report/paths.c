/* SPDX-License-Identifier: MIT */
#include "tools/report/paths.h"

#include "tools/perfdata/printable.h"
#include "tools/perfdata/records.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Saves spelling a name again for each stack that has it. */
struct known_label {
	const struct label *label;
	const void *owner; /* a function or an origin */
};

static const struct label *label_of(struct paths *paths, const char *name, enum label_kind kind)
{
	char *const printable = text_printable(name);
	const struct label label = { pool_string(&paths->strings, printable), kind };

	free(printable);
	return pool_intern(&paths->labels, &label, sizeof(label));
}

static struct known_label *known_label(struct paths *paths, const void *owner)
{
	return pool_intern(&paths->known_labels, &owner, sizeof(owner));
}

static const struct label *function_label(struct paths *paths, const struct selection *selection,
					  const struct function *function)
{
	struct known_label *const known = known_label(paths, function);

	if (!known->label) {
		const char *name = function->name;

		if (!name)
			name = selection_file_name(selection, function->key.image);
		if (!function->name && *name != '[')
			name = text_format(&paths->strings, "[%s]", name);
		known->label =
			label_of(paths, name, function->is_kernel ? LABEL_KERNEL : LABEL_USER);
	}
	return known->label;
}

static const char *with_id(struct paths *paths, const char *name, const char *tag, uint32_t id)
{
	return id == NO_ID ? name : text_format(&paths->strings, "%s %s:%" PRIu32, name, tag, id);
}

static const struct label *task_label(struct paths *paths, const struct origin *origin)
{
	struct known_label *const known = known_label(paths, origin);

	if (!known->label) {
		const char *name = origin->thread_name;

		if (origin->scope.host)
			name = text_format(&paths->strings, "%s host:%s", name, origin->scope.host);
		name = with_id(paths, name, "cpu", origin->scope.cpu);
		name = with_id(paths, name, "tgid", origin->scope.pid);
		name = with_id(paths, name, "tid", origin->scope.tid);
		known->label = label_of(paths, name, LABEL_TASK);
	}
	return known->label;
}

static void add_stack(struct paths *paths, size_t series, const struct selection *selection,
		      const struct stack *stack)
{
	const size_t first = paths->omits_tasks ? 0 : 1;
	const size_t depth = first + stack->depth, size = depth * sizeof(struct label *);
	const struct label **const labels = cli_must(malloc(size));

	if (!paths->omits_tasks)
		labels[0] = task_label(paths, stack->origin);
	for (size_t i = first; i < depth; i++)
		labels[i] =
			function_label(paths, selection, stack->frames[depth - 1 - i]->function);

	struct path *const path = pool_intern(&paths->all, labels, size);

	if (!path->depth) {
		APPEND(paths->sorted, paths->count) = path;
		path->depth = depth;
		path->tallies = cli_must(
			arena_alloc(&paths->tallies, paths->series_count * sizeof(struct tally)));
	}
	tally_add(&path->tallies[series], stack->tally);
	free(labels);
}

static int compare_paths(const void *left_item, const void *right_item)
{
	const struct path *const left = *(struct path *const *)left_item;
	const struct path *const right = *(struct path *const *)right_item;

	for (size_t i = 0; i < left->depth && i < right->depth; i++) {
		if (left->labels[i]->name != right->labels[i]->name)
			return strcmp(left->labels[i]->name, right->labels[i]->name);
		if (left->labels[i] != right->labels[i])
			return compare_numbers(left->labels[i]->kind, right->labels[i]->kind);
	}
	return compare_numbers(left->depth, right->depth);
}

struct paths paths_new(size_t series_count)
{
	return (struct paths){ .series_count = series_count,
			       .known_labels = POOL_OF(struct known_label, owner),
			       .all = POOL_OF(struct path, labels) };
}

void paths_add(struct paths *paths, size_t series, const struct selection *selection, size_t column)
{
	const struct stack *const *const stacks =
		selection->stacks + selection->columns[column].first_stack;

	for (size_t i = 0; i < selection->columns[column].stack_count; i++)
		add_stack(paths, series, selection, stacks[i]);
}

void paths_sort(struct paths *paths)
{
	if (paths->count)
		qsort(paths->sorted, paths->count, sizeof(struct path *), compare_paths);
}

void paths_free(struct paths *paths)
{
	free(paths->sorted);
	arena_release(&paths->tallies);
	pool_free(&paths->strings);
	pool_free(&paths->labels);
	pool_free(&paths->known_labels);
	pool_free(&paths->all);
}
