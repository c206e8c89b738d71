/* SPDX-License-Identifier: MIT */
#include "support/text.h"
#include "tools/commands.h"
#include "tools/common/cli.h"
#include "tools/common/json.h"

#include <fnmatch.h>
#include <stdlib.h>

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

struct listing {
	struct opev_ctx *ctx;
	LIST_OF(char *) patterns; /* of the shell, all of which must match */
	bool in_descriptions;	  /* entries that match by name alone have been shown */
	int as_json, names_only;
	size_t shown;
};

/* As in lookups, a dot and a colon are the same. */
static char *with_colons(char *text)
{
	for (char *dot = text; (dot = strchr(dot, '.'));)
		*dot = ':';
	return text;
}

static bool matches_all(const struct listing *listing, const char *name, const char *description)
{
	char *const text =
		with_colons(cli_format("%s%s%s", name, *description ? "\n" : "", description));
	size_t matched = 0;

	while (matched < listing->patterns.count &&
	       fnmatch(listing->patterns.items[matched], text, FNM_CASEFOLD) == 0)
		matched++;
	free(text);
	return matched == listing->patterns.count;
}

static bool is_selected(const struct listing *listing, const struct opev_entry *entry)
{
	const bool by_name = matches_all(listing, entry->name, "");

	if (!listing->in_descriptions)
		return by_name;
	return !by_name && matches_all(listing, entry->name, entry->description);
}

/* Why a defined event cannot be used on this CPU, or NULL. */
static const char *find_obstacle(struct opev_ctx *ctx, const struct opev_entry *entry)
{
	struct opev_plan *plan;

	if (!entry->definition)
		return NULL;
	if (opev_resolve(ctx, entry->name, &plan) < 0)
		return opev_ctx_error(ctx)->message;
	opev_plan_free(plan);
	return NULL;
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

static void print_text(const struct opev_entry *entry, const char *obstacle)
{
	cli_print(stdout, "%s  [", entry->name);
	if (entry->definition)
		cli_print(stdout, "%s: %s; ", kind_names[entry->kind], entry->definition);
	else if (entry->kind == OPEV_ENTRY_SUFFIX)
		fputs("suffix for any event; ", stdout);
	if (entry->file)
		cli_print(stdout, "%s:%u]\n", entry->file, entry->line);
	else
		cli_print(stdout, "%s]\n", source_names[entry->source]);
	if (*entry->description)
		cli_print(stdout, "\t%s\n", entry->description);
	if (obstacle)
		cli_print(stdout, "\tNot available here: %s\n", obstacle);
}

static int show_entry(void *user, const struct opev_entry *entry)
{
	struct listing *const listing = user;

	if (!is_selected(listing, entry))
		return 0;
	listing->shown++;
	if (!listing->names_only)
		(listing->as_json ? print_json : print_text)(entry,
							     find_obstacle(listing->ctx, entry));
	else if (entry->kind != OPEV_ENTRY_SUFFIX)
		cli_print(stdout, "%s\n", entry->name);
	return 0;
}

/* Returns whether they are plain words, which a description may have too. */
static bool add_patterns(struct listing *listing, const char *const *operands)
{
	bool are_words = *operands;

	for (; *operands; operands++) {
		for (const char *word = *operands; *(word += strspn(word, BLANKS));) {
			const size_t length = strcspn(word, BLANKS);
			const char *const any = strcspn(word, "*?[") < length ? "" : "*";

			LIST_ADD(&cli_arena, &listing->patterns,
				 with_colons(arena_printf(&cli_arena, "%s%.*s%s", any, (int)length,
							  word, any)));
			are_words &= *any != '\0';
			word += length;
		}
	}
	return are_words;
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
	const unsigned described = ~OPEV_SOURCE_BIT(OPEV_SOURCE_TRACEPOINT);
	const bool are_words = add_patterns(listing, operands);

	if (!*operands && !listing->as_json && !listing->names_only)
		cli_print(stdout, "Events for CPU type %s\n\n", opev_ctx_cpu_name(listing->ctx, 0));

	int result = opev_list(listing->ctx, *operands ? ~0U : described, show_entry, listing);

	listing->in_descriptions = true;
	if (result == 0 && are_words)
		result = opev_list(listing->ctx, described, show_entry, listing);
	if (result < 0)
		cli_print_diag(NULL, opev_ctx_error(listing->ctx));
	else if (!listing->shown)
		say_nothing_matches(listing->ctx, operands);
	return result == 0 && listing->shown ? EXIT_SUCCESS : EXIT_FAILURE;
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
