/* SPDX-License-Identifier: MIT */
#include "tools/report/options.h"

#include "support/text.h"
#include "tools/perfdata/printable.h"
#include "tools/report/inputs.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The command line as popt leaves it. */
static struct {
	int total, global_percent, exclude_dependent, debuginfod;
	char *threshold, *demangle, *session_dir, *root, *vmlinux;
	const char **inputs, **merge, **include, **exclude, **image_path, **debug_path;
} given;

struct poptOption options_for_input[] = {
	LIST("input", '\0', inputs, "FILE", "read this perf.data file; may be repeated"),
	TEXT("session-dir", '\0', session_dir, "DIR", "read DIR, not ./oprofile_data"),
	FLAG("global-percent", '%', global_percent, "give percentages of the whole profile"),
	LIST("merge", 'm', merge, "LIST", "add up over host, cpu, tgid, tid, lib or all"),
	POPT_TABLEEND
};

struct poptOption options_for_selecting[] = {
	FLAG("total", '\0', total, "count each function together with its callees"),
	TEXT("threshold", 't', threshold, "PERCENT", "hide what has a smaller share"),
	LIST("include-symbols", 'i', include, "LIST", "keep only these symbols"),
	LIST("exclude-symbols", 'e', exclude, "LIST", "leave out these symbols"),
	FLAG("exclude-dependent", 'x', exclude_dependent, "leave out libraries and the kernel"),
	POPT_TABLEEND
};

struct poptOption options_for_symbols[] = {
	TEXT("demangle", 'D', demangle, "HOW", "none, normal, or smart for shorter C++ names"),
	LIST("image-path", 'p', image_path, "LIST", "look for binaries in these folders too"),
	LIST("debug-path", '\0', debug_path, "LIST", "look for debug files in these folders too"),
	TEXT("root", 'R', root, "DIR", "the recorded machine's files are below DIR"),
	TEXT("vmlinux", 'k', vmlinux, "FILE", "take the kernel's symbols and lines from FILE"),
	FLAG("debuginfod", '\0', debuginfod, "fetch debug files from $DEBUGINFOD_URLS"),
	POPT_TABLEEND
};

static void words_add(struct words *words, const char *word)
{
	words->items = cli_must(reallocarray(words->items, words->count + 2, sizeof(word)));
	words->items[words->count++] = word;
	words->items[words->count] = NULL;
}

/* The length of the word at `text`, with the signs of an operator, which are no brackets. */
static size_t word_length(const char *text)
{
	static const char keyword[] = "operator";
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	if (length == strlen(keyword) && strncmp(text, keyword, length) == 0)
		length += strspn(text + length, "<->");
	return length ? length : 1;
}

/* A comma in brackets belongs to a C++ name, and one between slashes to an event's. */
static size_t item_length(const char *list, bool is_of_events)
{
	size_t length = 0, depth = 0;
	bool is_in_slashes = false;

	while (list[length] && (list[length] != ',' || depth || is_in_slashes)) {
		depth += strchr("(<", list[length]) != NULL;
		depth -= depth && strchr(")>", list[length]);
		is_in_slashes ^= is_of_events && list[length] == '/';
		length += word_length(list + length);
	}
	return length;
}

static void add_list(struct view_options *options, struct words *words, const char *list)
{
	while (*(list += strspn(list, ", "))) {
		const size_t length = item_length(list, words == &options->events);

		words_add(words, text_format(&options->strings, "%.*s", (int)length, list));
		list += length;
	}
}

struct words options_split(struct view_options *options, const char **lists)
{
	struct words words = { 0 };

	for (; lists && *lists; lists++)
		add_list(options, &words, *lists);
	return words;
}

int options_take_words(struct view_options *options, const char **lists,
		       bool (*take)(struct view_options *, const char *), const char *choices)
{
	const struct words words = options_split(options, lists);
	int status = 0;

	for (size_t i = 0; i < words.count && !status; i++)
		if (!take(options, words.items[i]))
			status = cli_usage_error("%s, not '%s'", choices, words.items[i]);
	free(words.items);
	return status;
}

static bool set_separation(struct collect_options *collect, const char *word, enum separation wish)
{
	enum separation *const field = strcmp(word, "host") == 0   ? &collect->hosts
				       : strcmp(word, "cpu") == 0  ? &collect->cpus
				       : strcmp(word, "tgid") == 0 ? &collect->processes
				       : strcmp(word, "tid") == 0  ? &collect->threads
								   : NULL;

	if (field)
		*field = wish;
	return field != NULL;
}

bool options_take_separation(struct view_options *options, const char *word)
{
	return set_separation(&options->collect, word, SEPARATE_ALWAYS);
}

static bool take_merge(struct view_options *options, const char *word)
{
	struct collect_options *const collect = &options->collect;
	const bool is_all = strcmp(word, "all") == 0;

	if (is_all)
		collect->hosts = collect->cpus = collect->processes = SEPARATE_NEVER;
	/* Threads that stayed apart would keep their processes apart. */
	if (is_all || strcmp(word, "tgid") == 0)
		collect->threads = SEPARATE_NEVER;
	if (is_all || strcmp(word, "lib") == 0) {
		options->merges_applications = true;
		return true;
	}
	return set_separation(collect, word, SEPARATE_NEVER);
}

static const char *value_of_tag(const char *operand, const char *tag)
{
	const size_t length = strlen(tag);

	return strncmp(operand, tag, length) == 0 && operand[length] == ':' ? operand + length + 1
									    : NULL;
}

static int take_operand(struct view_options *options, const char *operand)
{
	const struct {
		const char *name;
		struct words *words;
		struct ids *ids;
	} tags[] = {
		{ "session", .words = &options->sessions },
		{ "event", .words = &options->events },
		{ "image", .words = &options->images },
		{ "image-exclude", .words = &options->excluded_images },
		{ "lib-image", .words = &options->own_images },
		{ "cpu", .ids = &options->collect.only_cpus },
		{ "tgid", .ids = &options->collect.only_processes },
		{ "tid", .ids = &options->collect.only_threads },
		{ .name = "archive" },
		{ .name = "session-exclude" },
		{ .name = "count" },
		{ .name = "unit-mask" },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(tags); i++) {
		const char *const value = value_of_tag(operand, tags[i].name);
		struct ids *const ids = tags[i].ids;

		if (!value)
			continue;
		if (!tags[i].words && !ids)
			return cli_usage_error("opev report does not have opreport's tag '%s:'",
					       tags[i].name);
		if (!value[strspn(value, ", ")])
			return cli_usage_error("'%s' needs a value", operand);
		if (tags[i].words)
			add_list(options, tags[i].words, value);
		else if (!(ids == &options->collect.only_cpus ? ids_parse_cpus
							      : ids_parse)(&cli_arena, ids, value))
			return cli_usage_error("'%s' is not a list of numbers", operand);
		return 0;
	}
	/* After "--input rank.*", all files but the first are operands. */
	words_add(inputs_is_input(operand) ? &options->inputs : &options->images, operand);
	return 0;
}

bool options_parse_percent(const char *text, double *percent)
{
	const char *end;

	return parse_real(text, &end, percent) && (!*end || strcmp(end, "%") == 0) && *percent >= 0;
}

static int take_threshold(struct view_options *options)
{
	if (!given.threshold || (options_parse_percent(given.threshold, &options->threshold) &&
				 options->threshold <= 100))
		return 0;
	return cli_usage_error("--threshold takes a percentage from 0 to 100, not '%s'",
			       given.threshold);
}

static int take_demangling(struct view_options *options)
{
	if (!given.demangle || strcmp(given.demangle, "normal") == 0)
		options->symbols.demangling = DEMANGLE_NORMAL;
	else if (strcmp(given.demangle, "none") == 0)
		options->symbols.demangling = DEMANGLE_NONE;
	else if (strcmp(given.demangle, "smart") == 0)
		options->symbols.demangling = DEMANGLE_SMART;
	else
		return cli_usage_error("--demangle takes none, normal or smart, not '%s'",
				       given.demangle);
	return 0;
}

/* libdwfl would take a relative folder as below that of each binary. */
static int make_absolute(struct view_options *options, const char **folder)
{
	char *const path = realpath(*folder, NULL);

	if (!path)
		return cli_usage_error("%s: %s", *folder, strerror(errno));
	*folder = pool_string(&options->strings, path);
	free(path);
	return 0;
}

static int take_search_options(struct view_options *options)
{
	struct search_options *const search = &options->symbols.search;
	const char *const home = getenv("HOME");
	int status = 0;

	*search = (struct search_options){
		.root = given.root,
		.vmlinux = given.vmlinux,
		.image_folders = options_split(options, given.image_path).items,
		.debug_folders = options_split(options, given.debug_path).items,
		.perf_cache = home ? text_format(&options->strings, "%s/.debug", home) : NULL,
	};
	/* Distributions set this for everyone, and libdwfl would go to the network unasked. */
	if (!given.debuginfod)
		unsetenv("DEBUGINFOD_URLS");
	if (search->root)
		status = make_absolute(options, &search->root);
	for (const char **folder = search->image_folders; !status && folder && *folder; folder++)
		status = make_absolute(options, folder);
	for (const char **folder = search->debug_folders; !status && folder && *folder; folder++)
		status = make_absolute(options, folder);
	return status;
}

int options_take(struct view_options *options, const char *const *operands)
{
	options->session_dir = given.session_dir;
	options->counts_callees = given.total;
	options->collect.wants_chains |= given.total;
	options->excludes_dependent = given.exclude_dependent;
	options->has_global_percent = given.global_percent;
	options->included_symbols = options_split(options, given.include);
	options->excluded_symbols = options_split(options, given.exclude);
	for (const char **input = given.inputs; input && *input; input++)
		words_add(&options->inputs, *input);
	for (; *operands; operands++)
		if (take_operand(options, *operands))
			return EXIT_USAGE;
	if (take_threshold(options) || take_demangling(options) || take_search_options(options))
		return EXIT_USAGE;
	return options_take_words(options, given.merge, take_merge,
				  "--merge takes host, cpu, tgid, tid, lib and all");
}

void options_release(struct view_options *options)
{
	const struct words lists[] = { options->inputs,		  options->sessions,
				       options->events,		  options->images,
				       options->excluded_images,  options->own_images,
				       options->included_symbols, options->excluded_symbols };

	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
		free(lists[i].items);
	free(options->symbols.search.image_folders);
	free(options->symbols.search.debug_folders);
	free(options->sort_keys);
	pool_free(&options->strings);
}
