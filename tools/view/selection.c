/* SPDX-License-Identifier: MIT */
#include "tools/view/selection.h"

#include "tools/common/oprofile.h"
#include "tools/perfdata/perf_file.h"

#include <stdlib.h>

/* Which lists of images name a path. */
struct path_verdict {
	bool is_wanted, is_excluded, is_own;
	const char *path;
};

static bool is_listed(const struct event *event)
{
	return !event->is_dummy || event->recorded.samples;
}

static bool mark_events(struct profile *profile, const char *pattern, bool allows_modifiers)
{
	bool found = false;

	POOL_FOR_EACH(struct event, event, &profile->events)
		if (is_listed(event) && options_name_event(pattern, event->name, allows_modifiers))
			found = event->is_shown = true;
	POOL_FOR_EACH(const struct formula, formula, &profile->formulas) {
		if (options_name_event(pattern, formula->name, allows_modifiers))
			for (size_t j = 0; j < formula->operand_count; j++)
				found = formula->operands[j]->is_shown = true;
	}
	return found;
}

static int mark_event(struct profile *profile, const char *pattern)
{
	/* "cycles" is "cycles:100000", but not "cycles:k" beside a plain "cycles". */
	if (mark_events(profile, pattern, false) || mark_events(profile, pattern, true))
		return 0;

	char *names = NULL;
	size_t size;
	FILE *const list = cli_must(open_memstream(&names, &size));

	POOL_FOR_EACH(const struct event, event, &profile->events)
		if (is_listed(event))
			fprintf(list, " %s", event->name);
	for (size_t i = 0; i < profile->formulas.count; i++)
		fprintf(list, " %s", ((const struct formula *)profile->formulas.items[i])->name);
	fclose(list);
	cli_error("the profile has no event '%s'; it has:%s", pattern, (char *)cli_must(names));
	free(names);
	return -EINVAL;
}

static int give_columns(struct profile *profile, const struct view_options *options)
{
	size_t column = 0;

	for (size_t i = 0; i < options->events.count; i++)
		if (mark_event(profile, options->events.items[i]) < 0)
			return -EINVAL;
	POOL_FOR_EACH(struct event, event, &profile->events) {
		event->is_shown |= !options->events.count && is_listed(event);
		if (event->is_shown)
			event->column = column++;
	}
	return 0;
}

static bool names_function(const char *pattern, const struct function *function)
{
	if (!function->name)
		return false;
	return options_match(pattern, function->name) ||
	       options_match(pattern, function->key.symbol) ||
	       demangled_is_named(function->name, pattern);
}

static void mark_functions(struct profile *profile, const struct words *patterns, bool excludes)
{
	for (size_t p = 0; p < patterns->count; p++) {
		bool found = false;

		POOL_FOR_EACH(struct function, function, &profile->functions)
			if (names_function(patterns->items[p], function))
				found = *(excludes ? &function->is_excluded
						   : &function->is_included) = true;
		if (found)
			continue;
		cli_warning("no symbol with samples is named '%s'", patterns->items[p]);
		if (is_perf_data(patterns->items[p]))
			cli_hint("-i is --include-symbols here; --input names the file to read");
	}
}

/* Marks those that the options name, and tells whether any function is left. */
static bool choose_functions(struct profile *profile, const struct view_options *options)
{
	mark_functions(profile, &options->included_symbols, false);
	mark_functions(profile, &options->excluded_symbols, true);
	for (size_t i = 0; i < profile->functions.count; i++)
		if (selection_allows(options, profile->functions.items[i]))
			return true;
	return false;
}

static void mark_startup(struct profile *profile)
{
	static const char names[] =
		"_start,_start_c,__libc_start_*,libc_start_*,start_thread,thread_start,"
		"clone,clone3,__clone*,execute_native_thread_routine,runtime.goexit*,runtime.main,"
		"std::rt::lang_start*,std::panic*::*,*::__rust_begin_short_backtrace*,*::thread_"
		"start,core::ops::function::*";

	/* The C library's own functions have no names unless its debug file is there. */
	POOL_FOR_EACH(struct function, function, &profile->functions)
		function->is_startup =
			function->name ? patterns_match(names, function->name)
				       : patterns_match("libc.so*,libpthread*",
							text_base_name(function->key.image));
}

static bool names_image(const char *pattern, const char *path)
{
	if (list_has(OPROFILE_KERNEL_IMAGE ",kallsyms", span_of(pattern)))
		return strcmp(path, PERFDATA_KERNEL_NAME) == 0;
	/* As a pattern, "[vdso]" would match a program named "d". */
	if (*pattern == '[' && pattern[strlen(pattern) - 1] == ']')
		return strcmp(pattern, path) == 0;
	if (options_match(pattern, path) || options_match(pattern, text_base_name(path)))
		return true;

	/* The kernel records a path with its links resolved. */
	char *const real = realpath(pattern, NULL);
	const bool is_same = real && strcmp(real, path) == 0;

	free(real);
	return is_same;
}

static bool any_names_image(const struct words *patterns, const char *path)
{
	for (size_t i = 0; i < patterns->count; i++)
		if (names_image(patterns->items[i], path))
			return true;
	return false;
}

static bool names_any_image(const struct profile *profile, const char *pattern)
{
	for (size_t i = 0; i < profile->images.count; i++)
		if (names_image(pattern,
				((const struct image *)profile->images.items[i])->key.path))
			return true;
	for (size_t i = 0; i < profile->labels.count; i++)
		if (names_image(pattern, application_of(profile->labels.items[i])))
			return true;
	return false;
}

static void check_images(const struct profile *profile, const struct view_options *options)
{
	const struct words lists[] = { options->images, options->excluded_images,
				       options->own_images };

	for (const struct words *list = lists; list < lists + ARRAY_LENGTH(lists); list++)
		for (size_t i = 0; i < list->count; i++)
			if (!names_any_image(profile, list->items[i]))
				cli_warning("'%s' is neither an image in the profile nor a "
					    "perf.data file",
					    list->items[i]);
}

static struct path_verdict judge(struct pool *verdicts, const struct view_options *options,
				 const char *path)
{
	const size_t known = verdicts->count;
	struct path_verdict *const verdict = pool_intern(verdicts, &path, sizeof(path));

	if (verdicts->count > known) {
		verdict->is_wanted =
			!options->images.count || any_names_image(&options->images, path);
		verdict->is_excluded = any_names_image(&options->excluded_images, path);
		verdict->is_own =
			!options->own_images.count || any_names_image(&options->own_images, path);
	}
	return *verdict;
}

static bool has_wanted_image(struct pool *verdicts, const struct view_options *options,
			     const struct stack *stack)
{
	const struct path_verdict image =
		judge(verdicts, options, stack->frames[0]->key.image->key.path);
	const struct path_verdict application =
		judge(verdicts, options, application_of(stack->labels));

	return (image.is_wanted || application.is_wanted) && image.is_own && !image.is_excluded &&
	       !application.is_excluded &&
	       (!options->excludes_dependent || image.path == application.path);
}

bool selection_allows(const struct view_options *options, const struct function *function)
{
	return !function->is_excluded &&
	       (function->is_included || !options->included_symbols.count);
}

static bool has_wanted_symbols(const struct view_options *options, const struct stack *stack,
			       enum symbol_filter filter)
{
	if (filter == FILTER_NO_FRAME ||
	    (!options->included_symbols.count && !options->excluded_symbols.count))
		return true;

	const size_t depth = filter == FILTER_OWN_FRAME ? 1 : stack->depth;
	bool is_allowed = false;

	for (size_t i = 0; i < depth; i++) {
		if (stack->frames[i]->function->is_excluded)
			return false;
		is_allowed |= selection_allows(options, stack->frames[i]->function);
	}
	return is_allowed;
}

enum symbol_filter selection_filter_of(const struct view_options *options)
{
	if (options->view == VIEW_FOLDED)
		return FILTER_ANY_FRAME;
	return options_count_every_frame(options) ? FILTER_NO_FRAME : FILTER_OWN_FRAME;
}

void selection_visit(const struct selection *selection, frame_fn *visit, void *user)
{
	const bool has_callers = options_count_every_frame(selection->options);

	for (size_t i = 0; i < selection->column_count; i++)
		LIST_FOR_EACH(struct stack *const, stack, &selection->columns[i].stacks)
			for (size_t frame = 0; frame < (has_callers ? (*stack)->depth : 1); frame++)
				if (selection_allows(selection->options,
						     (*stack)->frames[frame]->function))
					visit(user, *stack, frame);
}

struct selection selection_new(const struct profile *profile, const struct view_options *options,
			       enum symbol_filter filter)
{
	struct selection selection = { .profile = profile, .options = options };
	struct pool verdicts = POOL_OF(struct path_verdict, path);

	selection.columns = cli_must(calloc(profile->events.count + 1, sizeof(*selection.columns)));
	POOL_FOR_EACH(const struct stack, stack, &profile->stacks) {
		const struct event *const event = stack->labels->event;

		if (event->is_shown && has_wanted_image(&verdicts, options, stack) &&
		    has_wanted_symbols(options, stack, filter)) {
			LIST_ADD(NULL, &selection.columns[event->column].stacks, stack);
			tally_add(&selection.columns[event->column].selected, stack->tally);
			selection.stack_count++;
		}
	}
	POOL_FOR_EACH(const struct event, event, &profile->events) {
		if (event->is_shown) {
			struct column *const column = &selection.columns[selection.column_count++];

			column->event = event;
			column->whole =
				options->has_global_percent ? event->recorded : column->selected;
		}
	}
	for (size_t i = 0; i < profile->formulas.count; i++)
		if (formula_is_shown(profile->formulas.items[i]))
			LIST_ADD(NULL, &selection.formulas, profile->formulas.items[i]);

	pool_free(&verdicts);
	return selection;
}

void selection_free(struct selection *selection)
{
	for (size_t i = 0; i < selection->column_count; i++)
		free(selection->columns[i].stacks.items);
	free(selection->columns);
	free(selection->formulas.items);
}

bool selection_reaches_threshold(const struct selection *selection, const struct cells *cells)
{
	for (size_t i = 0; i < cells->count; i++)
		if (tally_percent(cells->items[i].total,
				  selection->columns[cells->items[i].column].whole) >=
		    selection->options->threshold)
			return true;
	return false;
}

const char *selection_file_name(const struct selection *selection, const char *path)
{
	/* A kernel thread's name, such as "kworker/0:1", is no path. */
	return selection->options->shows_paths || *path != '/' ? path : text_base_name(path);
}

static int refuse_empty_selection(const struct profile *profile, const struct view_options *options)
{
	cli_error("none of the profile's samples is selected");
	if (options->read.has_window && profile->end_ns <= options->read.from_ns)
		cli_hint("its last sample is at %g s", (double)profile->end_ns * 1e-9);
	return -EINVAL;
}

int selection_make(struct selection *selection, const struct profile *profile,
		   const struct view_options *options, enum symbol_filter filter)
{
	*selection = selection_new(profile, options, filter);
	return selection->stack_count ? 0 : refuse_empty_selection(profile, options);
}

static int check_samples(const struct profile *profile)
{
	for (size_t i = 0; i < profile->events.count; i++)
		if (((const struct event *)profile->events.items[i])->recorded.samples)
			return 0;
	cli_error("the profile has no samples");
	if (!profile->is_partial)
		cli_hint("record for longer, or with a shorter period");
	return -EINVAL;
}

int view_load(struct profile *profile, const struct view_options *options)
{
	const int result = profile_read(profile, &options->read, &options->symbols.search);

	if (result < 0)
		return result;
	if (check_samples(profile) < 0 || give_columns(profile, options) < 0 ||
	    view_check(profile, options) < 0)
		return -EINVAL;
	check_images(profile, options);
	if (options->view == VIEW_IMAGES && !options->flame_graph && !options->lists_hottest)
		return 0;
	profile_resolve(profile, &options->symbols);
	if (options->read.wants_chains)
		view_check_depth(profile);
	if (options->hides_startup)
		mark_startup(profile);
	return choose_functions(profile, options) ? 0 : refuse_empty_selection(profile, options);
}
