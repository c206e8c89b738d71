/* SPDX-License-Identifier: MIT */
#include "plugins/common/specs.h"

#include "plugins/common/messages.h"

#include <stdlib.h>
#include <string.h>

static void need_memory(struct opev_launch *launch, int result)
{
	if (result < 0) {
		say_text(launch, OPEV_ERROR, "out of memory");
		exit(EXIT_FAILURE);
	}
}

const char *spec_without_sets(struct opev_launch *launch, struct opev_ctx *ctx, const char *list)
{
	char *expanded;

	if (opev_expand(ctx, list, &expanded) < 0) {
		launch->report(launch, opev_ctx_error(ctx));
		return NULL;
	}
	if (strcmp(expanded, list) != 0)
		list = launch->format(launch, "%s", expanded);
	free(expanded);
	return list;
}

struct opev_spec *spec_list(struct opev_launch *launch, const char *text, unsigned flags)
{
	struct opev_spec *list;

	need_memory(launch, opev_spec_parse(text, flags, &list));
	return list;
}

const char *spec_edited(struct opev_launch *launch, const struct opev_spec *spec,
			opev_part_fn *edit, void *user, const char *word)
{
	char *text;

	need_memory(launch, opev_spec_write(spec, edit, user, word, &text));

	const char *const kept = launch->format(launch, "%s", text);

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

const char *spec_name(struct opev_launch *launch, const struct opev_spec *spec)
{
	return spec_edited(launch, spec, keep_name, &(bool){ false }, NULL);
}
