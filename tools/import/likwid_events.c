/* SPDX-License-Identifier: MIT */
/*
 * What LIKWID's events are. Most have their vendor's name, with EVENT.MASK as EVENT_MASK, and the
 * file likwid-names has the rest. libpfm4 is not asked, since it gives some names other meanings.
 */
#include "tools/import/likwid.h"

#include <inttypes.h>

enum { KEY_COUNTERS, KEY_CPU, KEY_EVENT, KEY_IS, KEY_PREFIX, KEY_OPTION };

static const char *const keys[] = { "counters", "cpu", "event", "is", "prefix", "option", NULL };

/* The lines for the CPU, each as its keys' values. */
static LIST_OF(const char *const *) lines;

static void keep_line(void *ctx, const struct opev_line *line)
{
	const char *const cpus = line->values[KEY_CPU], *const type = opev_ctx_cpu_name(ctx, 0);

	if (line->values[KEY_COUNTERS] && (!cpus || (type && patterns_match(cpus, type))))
		LIST_ADD(&cli_arena, &lines,
			 (const char *const *)arena_copy(&cli_arena, line->values, sizeof(keys)));
}

static int read_names(struct opev_ctx *ctx)
{
	const int result = opev_read_lines(
		ctx, FORMAT("%s/likwid-names", opev_ctx_installed_tree(ctx)), keys, keep_line, ctx);

	if (result < 0)
		cli_print_diag(NULL, opev_ctx_error(ctx));
	return result;
}

/* The first line for a counter in which a key has this value, or NULL. */
static const char *const *find_line(const char *counter, size_t key, struct span value)
{
	for (size_t i = 0; i < lines.count; i++)
		if (list_has(lines.items[i][key], value) &&
		    patterns_match(lines.items[i][KEY_COUNTERS], counter))
			return lines.items[i];
	return NULL;
}

static bool is_native(struct opev_ctx *ctx, const char *name)
{
	enum opev_entry_kind kind;

	return opev_find_definition(ctx, name, &kind) != OPEV_LAYER_NONE &&
	       kind == OPEV_ENTRY_NATIVE;
}

/* Tries the name whole, and then with each underscore as the dot before a mask. */
static const char *find_spelling(struct opev_ctx *ctx, char *name)
{
	if (is_native(ctx, name))
		return name;
	for (char *dot = name; (dot = strchr(dot, '_')); *dot++ = '_') {
		*dot = '.';
		if (is_native(ctx, name))
			return name;
	}
	return NULL;
}

static const char *find_spec(struct opev_ctx *ctx, const char *counter, const char *event)
{
	const char *const *const own = find_line(counter, KEY_EVENT, span_of(event));
	const char *name = NULL;

	if (own)
		return own[KEY_IS];
	for (size_t i = 0; !name && i < lines.count; i++) {
		const char *const prefix = lines.items[i][KEY_PREFIX];

		if (prefix && patterns_match(lines.items[i][KEY_COUNTERS], counter))
			name = find_spelling(
				ctx, FORMAT("%s%s", strcmp(prefix, "-") == 0 ? "" : prefix, event));
	}
	return name;
}

/* Adds OPTION:OPTION=N as fields. Gives NULL if one has no counterpart. */
static const char *add_options(const char *spec, const char *counter, struct span options)
{
	const bool has_terms = spec[strlen(spec) - 1] == '/';

	for (struct span text, name;
	     span_next(&options, ':', &text) && span_next(&text, '=', &name);) {
		const char *const *const line = find_line(counter, KEY_OPTION, name);
		uint64_t value = 1;

		/* A value is hexadecimal, with or without 0x. */
		if (!line || !line[KEY_IS] || (text.start && !parse_number(text, 16, &value)))
			return NULL;
		spec = has_terms ? FORMAT("%.*s,%s=%#" PRIx64 "/", (int)strlen(spec) - 1, spec,
					  line[KEY_IS], value)
				 : FORMAT("%s:%s=%#" PRIx64, spec, line[KEY_IS], value);
	}
	return spec;
}

int likwid_find_event(struct opev_ctx *ctx, struct likwid_counter *counter)
{
	const int result = lines.count ? 0 : read_names(ctx);
	struct span options = span_of(counter->name), bare;

	if (result < 0 || counter->event[strspn(counter->event, WORD_CHARACTERS)] ||
	    strlen(counter->event) > MAX_NAME_BYTES || options.length > MAX_NAME_BYTES)
		return result;
	span_next(&options, ':', &bare);

	const char *const name = FORMAT("%.*s", SPAN_ARGS(bare));
	const char *const spec = find_spec(ctx, name, counter->event);

	counter->is_box = patterns_match("*BOX*,UPI*", name);
	counter->operand = spec ? add_options(spec, name, options) : NULL;
	return 0;
}
