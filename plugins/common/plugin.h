/* SPDX-License-Identifier: MIT */
/*
 * What every plugin stands on. It adapts one launch in the life of opev's process, so its memory
 * lasts until exit, and opev exits if there is none. A function that fails has reported why.
 */
#ifndef OPEV_PLUGINS_COMMON_PLUGIN_H
#define OPEV_PLUGINS_COMMON_PLUGIN_H

#include "support/arena.h"
#include "support/text.h"

#include <opev-plugin.h>
#include <opev-private.h>

extern struct opev_launch *launch;
extern struct arena plugin_arena;

/* adapt() calls this first. */
void plugin_start(struct opev_launch *given);

#define text_of(...) arena_printf(&plugin_arena, __VA_ARGS__)

struct texts {
	const char **items;
	size_t count;
};

void texts_add(struct texts *texts, const char *text);
const char *texts_join(const struct texts *texts, const char *separator);

/* say(severity, FORMAT, ...) returns -EINVAL for an error, and otherwise 0. */
#define say(severity, ...) say_text(severity, text_of(__VA_ARGS__))
int say_text(enum opev_severity severity, const char *message);
/* Reports errno as "cannot ACTION PATH", and returns its negative. */
int say_cannot(const char *action, const char *path);
void say_plan_warnings(const struct opev_plan *plan);

/* Refuses another CPU's code, unless the command is only printed. */
int check_is_for_this_cpu(const char *spec, const struct opev_counter *counter);

/* The list with its sets written out: `list` itself if it has none, or NULL on failure. */
const char *spec_without_sets(struct opev_ctx *ctx, const char *list);

/* As opev_spec_parse() and opev_spec_write(). Release the list with opev_spec_free(). */
struct opev_spec *spec_list(const char *text, unsigned flags);
const char *spec_edited(const struct opev_spec *spec, opev_part_fn *edit, void *user,
			const char *word);

/* The words that follow the name, to which those after a dot belong; and the spec without them. */
const struct opev_part *const *spec_modifiers(const struct opev_spec *spec);
const char *spec_name(const struct opev_spec *spec);

#endif
