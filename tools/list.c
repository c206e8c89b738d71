/* SPDX-License-Identifier: MIT */
#include "support/text.h"
#include "tools/commands.h"
#include "tools/common/cli.h"
#include "tools/common/json.h"
#include "tools/common/strings.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { NAME_WIDTH = 32 };

static const char *const kind_names[] = {
	[OPEV_ENTRY_NATIVE] = "native", [OPEV_ENTRY_MASK] = "mask",
	[OPEV_ENTRY_PSEUDO] = "pseudo", [OPEV_ENTRY_FORMULA] = "formula",
	[OPEV_ENTRY_SUFFIX] = "suffix", [OPEV_ENTRY_SET] = "set",
	[OPEV_ENTRY_STATE] = "state",
};

static const char *const source_names[] = {
	[OPEV_SOURCE_FILE] = "file",	     [OPEV_SOURCE_LIBPFM] = "libpfm4",
	[OPEV_SOURCE_SYSFS] = "sysfs",	     [OPEV_SOURCE_GENERIC] = "generic",
	[OPEV_SOURCE_SOFTWARE] = "software", [OPEV_SOURCE_TRACEPOINT] = "tracepoint",
};

/* In the order shown. */
enum section {
	FOUND,
	SETS,
	DEFINED,
	SUFFIXES,
	KERNELS,
	PUBLISHED,
	NATIVE,
	TRACEPOINTS,
	UNAVAILABLE,
	NEEDS_CORE
};

static const char *const headings[] = {
	[SETS] = "Sets",
	[DEFINED] = "Formulas and pseudo events",
	[SUFFIXES] = "Suffixes for any event",
	[KERNELS] = "The kernel's events",
	[PUBLISHED] = "Events that the PMUs publish",
	[NATIVE] = "This CPU's own events",
	[TRACEPOINTS] = "Tracepoints",
	[UNAVAILABLE] = "Not available here",
	[NEEDS_CORE] = "Not available here, since this machine has no core PMU",
};

/* How well an entry answers a search, best first. */
enum rank { NAME_HAS_WORDS, TEXT_HAS_WORDS, NAME_MATCHES, TEXT_MATCHES, NO_MATCH };

struct item {
	struct opev_entry entry;
	const char *obstacle; /* why it does not resolve, or NULL */
	enum section section;
	enum rank rank;
	size_t position;
};

struct listing {
	struct opev_ctx *ctx;
	LIST_OF(const char *) words; /* all must match, each as a shell pattern if it is one */
	bool has_pattern, lacks_core_pmu;
	int as_json, names_only, is_verbose;
	LIST_OF(struct item) items;
};

static const char *kept(const char *text)
{
	return text ? arena_strdup(&cli_arena, text) : NULL;
}

/* As in lookups, letter case is ignored, and a dot and a colon are the same. */
static char *folded(char *text)
{
	for (char *c = text; *c; c++)
		*c = fold(*c);
	return text;
}

static bool has_whole_word(const char *text, const char *word)
{
	for (const char *at = text; (at = strstr(at, word)); at++)
		if ((at == text || !isalnum((unsigned char)at[-1])) &&
		    !isalnum((unsigned char)at[strlen(word)]))
			return true;
	return false;
}

static bool matches_all(const struct listing *listing, const char *text, bool as_whole_words)
{
	for (size_t i = 0; i < listing->words.count; i++) {
		const char *const word = listing->words.items[i];

		if (strpbrk(word, "*?[") ? fnmatch(word, text, 0) != 0
		    : as_whole_words	 ? !has_whole_word(text, word)
					 : !strstr(text, word))
			return false;
	}
	return true;
}

static enum rank find_rank(const struct listing *listing, const struct opev_entry *entry)
{
	/* What a program reads is ranked only by where the words are. */
	const bool ranks_words = !listing->as_json;
	char *const name = folded(cli_format("%s", entry->name));
	char *const text = folded(
		cli_format("%s\n%s", entry->name, listing->has_pattern ? "" : entry->description));
	enum rank rank = NO_MATCH;

	if (ranks_words && matches_all(listing, name, true))
		rank = NAME_HAS_WORDS;
	else if (ranks_words && !listing->has_pattern && matches_all(listing, text, true))
		rank = TEXT_HAS_WORDS;
	else if (matches_all(listing, name, false))
		rank = NAME_MATCHES;
	else if (!listing->has_pattern && matches_all(listing, text, false))
		rank = TEXT_MATCHES;
	free(name);
	free(text);
	return rank;
}

static bool is_on_core(const struct opev_event *event)
{
	const struct opev_term *term;

	for (size_t i = 0; (term = opev_event_term(event, i)); i++)
		if (opev_counter_flags(opev_term_counter(term, 0)) & OPEV_COUNTER_CORE)
			return true;
	return false;
}

static enum section section_of_kind(const struct opev_entry *entry)
{
	if (entry->kind == OPEV_ENTRY_SET || entry->kind == OPEV_ENTRY_SUFFIX)
		return entry->kind == OPEV_ENTRY_SET ? SETS : SUFFIXES;
	if (entry->definition)
		return DEFINED;
	if (entry->source == OPEV_SOURCE_FILE || entry->source == OPEV_SOURCE_LIBPFM)
		return NATIVE;
	return entry->source == OPEV_SOURCE_SYSFS ? PUBLISHED : KERNELS;
}

static void place_item(const struct listing *listing, struct item *item)
{
	const struct opev_entry *const entry = &item->entry;
	const enum section section = section_of_kind(entry);
	bool needs_core = section == NATIVE || entry->source == OPEV_SOURCE_GENERIC;
	const struct opev_event *event;
	struct opev_plan *plan = NULL;

	/* A native event in a file may be another PMU's. */
	if (entry->definition || (section == NATIVE && entry->file && listing->lacks_core_pmu))
		if (opev_resolve(listing->ctx, entry->name, &plan) < 0 && entry->definition)
			item->obstacle = kept(opev_ctx_error(listing->ctx)->message);
	for (size_t i = 0; plan && (event = opev_plan_event(plan, i)); i++)
		needs_core = (i == 0 || needs_core) && is_on_core(event);
	opev_plan_free(plan);
	if (listing->as_json)
		return;
	if (item->obstacle)
		item->section = UNAVAILABLE;
	else if (needs_core && listing->lacks_core_pmu)
		item->section = NEEDS_CORE;
	else if (entry->source == OPEV_SOURCE_TRACEPOINT)
		item->section = TRACEPOINTS;
	else if (!listing->words.count)
		item->section = section;
}

static int add_item(void *user, const struct opev_entry *entry)
{
	struct listing *const listing = user;
	struct item item = { *entry, .rank = find_rank(listing, entry),
			     .position = listing->items.count };
	const bool is_asked_for = listing->words.count == 1 &&
				  span_matches(span_of(entry->name), listing->words.items[0]);

	if (item.rank == NO_MATCH ||
	    (entry->is_hidden && !listing->is_verbose && !listing->as_json && !is_asked_for))
		return 0;
	item.entry.name = kept(entry->name);
	item.entry.description = kept(entry->description);
	item.entry.definition = kept(entry->definition);
	item.entry.file = kept(entry->file);
	if (!listing->names_only)
		place_item(listing, &item);
	return LIST_ADD(&cli_arena, &listing->items, item);
}

static int compare_items(const void *left, const void *right)
{
	const struct item *const one = left, *const other = right;

	if (one->section != other->section)
		return one->section < other->section ? -1 : 1;
	if (one->rank != other->rank)
		return one->rank < other->rank ? -1 : 1;
	return one->position < other->position ? -1 : 1;
}

static void print_json(const struct opev_entry *entry, const char *obstacle)
{
	struct json json = { .out = stdout };

	json_open_object(&json, NULL);
	json_put_string(&json, "name", entry->name);
	json_put_string(&json, "kind", kind_names[entry->kind]);
	json_put_bool(&json, "pseudo", entry->definition != NULL);
	json_put_string(&json, "source", source_names[entry->source]);
	if (entry->file) {
		json_put_string(&json, "file", entry->file);
		json_put_integer(&json, "line", entry->line);
	}
	if (entry->definition)
		json_put_string(&json,
				entry->kind == OPEV_ENTRY_PSEUDO  ? "base"
				: entry->kind == OPEV_ENTRY_STATE ? "begin"
				: entry->kind == OPEV_ENTRY_SET	  ? "events"
								  : "formula",
				entry->definition);
	json_put_string(&json, "description", entry->description);
	if (obstacle)
		json_put_string(&json, "unavailable", obstacle);
	json_close_object(&json);
}

/* One line, which on a terminal is cut to its width. */
static void print_line(const struct item *item, size_t columns)
{
	const size_t name_width = utf8_width(item->entry.name);
	const size_t padding = name_width < NAME_WIDTH ? NAME_WIDTH - name_width : 0;
	const size_t start = name_width + padding + 4;
	const char *const text = item->entry.description;
	size_t length = strcspn(text, "\n");
	const bool is_cut = columns && start + length > columns;

	if (is_cut)
		length = start + 3 < columns ? columns - start - 3 : 0;
	while (length && text[length] && !utf8_length(text + length))
		length--;
	cli_print(stdout, "  %s", item->entry.name);
	if (length)
		cli_print(stdout, "%*s  %.*s%s", (int)padding, "", (int)length, text,
			  is_cut ? "..." : "");
	putchar('\n');
}

static void print_details(const struct item *item)
{
	const struct opev_entry *const entry = &item->entry;

	if (entry->definition)
		cli_print(stdout, "      %s: %s\n", kind_names[entry->kind], entry->definition);
	if (entry->file)
		cli_print(stdout, "      from %s:%u\n", entry->file, entry->line);
	else
		printf("      source: %s\n", source_names[entry->source]);
}

static void print_text(const struct listing *listing)
{
	struct winsize window = { 0 };
	enum section section = FOUND;
	size_t undescribed = 0;

	if (!listing->is_verbose)
		ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
	if (!listing->words.count)
		cli_print(stdout, "Events for CPU type %s\n", opev_ctx_cpu_name(listing->ctx, 0));
	LIST_FOR_EACH(struct item, item, &listing->items) {
		if (item->section != section)
			printf("%s%s:\n",
			       listing->words.count && item == listing->items.items ? "" : "\n",
			       headings[item->section]);
		section = item->section;
		print_line(item, window.ws_col);
		if (listing->is_verbose)
			print_details(item);
		if (item->obstacle && (listing->is_verbose || listing->words.count))
			cli_print(stdout, "      %s\n", item->obstacle);
		undescribed += section != NEEDS_CORE && item->entry.file &&
			       !*item->entry.description &&
			       strstr(item->entry.file, "/events/generated/");
	}
	fflush(stdout);
	if (undescribed)
		fprintf(stderr,
			"opev: note: %zu of these have no description, which perf can give:\n "
			" " IMPORT_FROM_PERF "\n",
			undescribed);
}

/* The resolver knows the nearest names, and which other CPUs have this one. */
static void say_nothing_matches(struct opev_ctx *ctx, const char *const *operands)
{
	const char *const cpu = opev_ctx_cpu_name(ctx, 0);
	struct opev_plan *plan;

	if (operands[1]) {
		cli_error("no event of %s matches all of these words", cpu);
		return;
	}
	cli_error("no event of %s matches '%s'", cpu, operands[0]);
	if (opev_resolve(ctx, operands[0], &plan) == 0) {
		cli_hint("it is a valid spec, which 'opev explain' takes apart");
		opev_plan_free(plan);
	} else if (opev_ctx_error(ctx)->hint) {
		cli_hint("%s", opev_ctx_error(ctx)->hint);
	}
}

static int list_events(struct listing *listing, const char *const *operands)
{
	/* There are thousands of tracepoints, so they are shown only when searched for. */
	const unsigned sources = *operands ? ~0U : ~OPEV_SOURCE_BIT(OPEV_SOURCE_TRACEPOINT);

	for (const char *const *operand = operands; *operand; operand++) {
		listing->has_pattern |= strpbrk(*operand, "*?[") != NULL;
		for (const char *word = *operand; *(word += strspn(word, BLANKS));
		     word += strcspn(word, BLANKS))
			LIST_ADD(&cli_arena, &listing->words,
				 folded(arena_strndup(&cli_arena, word, strcspn(word, BLANKS))));
	}
	listing->lacks_core_pmu =
		!cli_context_options().cpu_type && !opev_ctx_has_core_pmu(listing->ctx);
	if (opev_list(listing->ctx, sources, add_item, listing) < 0) {
		cli_print_diag(NULL, opev_ctx_error(listing->ctx));
		return EXIT_FAILURE;
	}
	if (!listing->items.count) {
		say_nothing_matches(listing->ctx, operands);
		return EXIT_FAILURE;
	}
	qsort(listing->items.items, listing->items.count, sizeof(struct item), compare_items);
	LIST_FOR_EACH(struct item, item, &listing->items) {
		if (listing->as_json)
			print_json(&item->entry, item->obstacle);
		else if (listing->names_only && item->entry.kind != OPEV_ENTRY_SUFFIX)
			cli_print(stdout, "%s\n", item->entry.name);
	}
	if (!listing->as_json && !listing->names_only)
		print_text(listing);
	return EXIT_SUCCESS;
}

static void show_cpu(const struct listing *listing, const char *key, const char *name)
{
	struct json json = { .out = stdout };

	if (!listing->as_json) {
		puts(name);
		return;
	}
	json_open_object(&json, NULL);
	json_put_string(&json, key, name);
	json_close_object(&json);
}

int list_main(int argc, const char **argv)
{
	static struct listing listing;
	static int wants_cpu, wants_cpu_types, wants_plugins;
	static const struct poptOption table[] = {
		{ "verbose", 'v', POPT_ARG_NONE, &listing.is_verbose, 0,
		  "show definitions, files and hidden names too", NULL },
		{ "names", '\0', POPT_ARG_NONE, &listing.names_only, 0, "print only the names",
		  NULL },
		{ "cpu", '\0', POPT_ARG_NONE, &wants_cpu, 0,
		  "show this CPU's type and its other names", NULL },
		{ "cpu-types", '\0', POPT_ARG_NONE, &wants_cpu_types, 0,
		  "show what --cpu-type takes", NULL },
		{ "plugins", '\0', POPT_ARG_NONE, &wants_plugins, 0,
		  "show the plugins of 'opev run'", NULL },
		{ "json", '\0', POPT_ARG_NONE, &listing.as_json, 0,
		  "print a JSON object for each entry", NULL },
		CLI_COMMON_OPTIONS
	};
	const char *const *const operands =
		cli_parse(argc, argv, table, "[OPTION...] [WORD...|PATTERN]", 0);
	int status = EXIT_SUCCESS;
	const char *name;

	if (listing.names_only && listing.as_json)
		return cli_usage_error("--names and --json exclude each other");
	if (wants_cpu + wants_cpu_types + wants_plugins + (operands[0] != NULL) > 1)
		return cli_usage_error(
			"give only one of --cpu, --cpu-types, --plugins and a pattern");
	if (wants_plugins)
		return run_list_plugins(listing.as_json);
	if (!(listing.ctx = cli_open_context()))
		return EXIT_FAILURE;
	for (size_t i = 0; wants_cpu && (name = opev_ctx_cpu_name(listing.ctx, i)); i++)
		show_cpu(&listing, "cpu", name);
	for (size_t i = 0; wants_cpu_types && (name = opev_ctx_cpu_type(listing.ctx, i)); i++)
		show_cpu(&listing, "cpu_type", name);
	if (!wants_cpu && !wants_cpu_types)
		status = list_events(&listing, operands);
	opev_ctx_free(listing.ctx);
	return status;
}
