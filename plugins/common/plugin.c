/* SPDX-License-Identifier: MIT */
#include "plugins/common/plugin.h"

#include <stdlib.h>

struct opev_launch *launch;
struct arena plugin_arena;

static _Noreturn void run_out(void)
{
	say_text(OPEV_ERROR, "out of memory");
	exit(EXIT_FAILURE);
}

void plugin_start(struct opev_launch *given)
{
	launch = given;
	on_out_of_memory = run_out;
}

void texts_add(struct texts *texts, const char *text)
{
	LIST_ADD(&plugin_arena, texts, text);
}

const char *texts_join(const struct texts *texts, const char *separator)
{
	size_t size = 1;

	for (size_t i = 0; i < texts->count; i++)
		size += strlen(separator) + strlen(texts->items[i]);

	char *const joined = arena_alloc(&plugin_arena, size), *end = joined;

	for (size_t i = 0; i < texts->count; i++)
		end = stpcpy(stpcpy(end, i ? separator : ""), texts->items[i]);
	return joined;
}

int say_text(enum opev_severity severity, const char *message)
{
	const struct opev_diag diag = { .message = message, .severity = severity };

	launch->report(launch, &diag);
	return severity == OPEV_ERROR ? -EINVAL : 0;
}

int say_cannot(const char *action, const char *path)
{
	const int error = errno;

	say(OPEV_ERROR, "cannot %s %s: %s", action, path, strerror(error));
	return -error;
}

void say_plan_warnings(const struct opev_plan *plan)
{
	const struct opev_diag *warning;

	for (size_t i = 0; (warning = opev_plan_warning(plan, i)); i++)
		launch->report(launch, warning);
}

int check_is_for_this_cpu(const char *spec, const struct opev_counter *counter)
{
	if (!(opev_counter_flags(counter) & OPEV_COUNTER_FOREIGN))
		return 0;
	return say(launch->is_dry_run ? OPEV_WARNING : OPEV_ERROR,
		   "%s is encoded for another CPU, and would count something else on this one",
		   spec);
}

const char *spec_without_sets(struct opev_ctx *ctx, const char *list)
{
	char *expanded;

	if (opev_expand(ctx, list, &expanded) < 0) {
		launch->report(launch, opev_ctx_error(ctx));
		return NULL;
	}
	if (strcmp(expanded, list) != 0)
		list = text_of("%s", expanded);
	free(expanded);
	return list;
}

struct opev_spec *spec_list(const char *text, unsigned flags)
{
	struct opev_spec *list;

	if (opev_spec_parse(text, flags, &list) < 0)
		run_out();
	return list;
}

const char *spec_edited(const struct opev_spec *spec, opev_part_fn *edit, void *user,
			const char *word)
{
	char *text;

	if (opev_spec_write(spec, edit, user, word, &text) < 0)
		run_out();

	const char *const kept = text_of("%s", text);

	free(text);
	return kept;
}

const struct opev_part *const *spec_modifiers(const struct opev_spec *spec)
{
	const struct opev_part *const *word = spec->words;

	while (*word && ((*word)->flags & OPEV_PART_AFTER_DOT))
		word++;
	return word;
}

static const char *keep_name(void *has_ended, const struct opev_part *part)
{
	*(bool *)has_ended |= !(part->flags & (OPEV_PART_TERM | OPEV_PART_AFTER_DOT));
	return *(bool *)has_ended ? NULL : part->text;
}

const char *spec_name(const struct opev_spec *spec)
{
	return spec_edited(spec, keep_name, &(bool){ false }, NULL);
}
