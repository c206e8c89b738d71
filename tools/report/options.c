/* SPDX-License-Identifier: MIT */
#include "tools/report/options.h"

#include "tools/perfdata/printable.h"
#include "tools/report/inputs.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The command line as popt leaves it. */
static struct {
	int symbols, details, callgraph, debug_info, show_address, accumulated, global_percent;
	int reverse, exclude_dependent, long_names, no_header, json, folded, xml, debuginfod;
	char *threshold, *demangle, *output, *flame_graph, *session_dir, *root, *vmlinux;
	const char **inputs, **sort, **merge, **separate, **include, **exclude, **image_path,
		**debug_path;
} given;

#define FLAG(name, letter, field, help)                                                            \
	{                                                                                          \
		name, letter, POPT_ARG_NONE, &given.field, 0, help, NULL                           \
	}
#define TEXT(name, letter, field, value, help)                                                     \
	{                                                                                          \
		name, letter, POPT_ARG_STRING, &given.field, 0, help, value                        \
	}
#define LIST(name, letter, field, value, help)                                                     \
	{                                                                                          \
		name, letter, POPT_ARG_ARGV, &given.field, 0, help, value                          \
	}

static const struct poptOption table[] = {
	LIST("input", '\0', inputs, "FILE", "read this perf.data file; may be repeated"),
	TEXT("session-dir", '\0', session_dir, "DIR", "read DIR, not ./oprofile_data"),
	FLAG("symbols", 'l', symbols, "a row for each symbol"),
	FLAG("debug-info", 'g', debug_info,
	     "a row for each source line; with -l, -d or -c, a column"),
	FLAG("details", 'd', details, "the addresses within each symbol"),
	FLAG("callgraph", 'c', callgraph, "the callers and callees of each symbol"),
	TEXT("flamegraph", '\0', flame_graph, "FILE", "draw a flame graph in SVG"),
	FLAG("folded", '\0', folded, "a line for each stack"),
	FLAG("json", '\0', json, "a JSON object for each row and event"),
	TEXT("threshold", 't', threshold, "PERCENT", "hide smaller rows"),
	LIST("include-symbols", 'i', include, "LIST", "keep only these symbols"),
	LIST("exclude-symbols", 'e', exclude, "LIST", "leave out these symbols"),
	FLAG("exclude-dependent", 'x', exclude_dependent, "leave out libraries and the kernel"),
	FLAG("accumulated", 'a', accumulated, "add running totals"),
	FLAG("show-address", 'w', show_address, "add each symbol's address"),
	FLAG("global-percent", '%', global_percent, "give percentages of the whole profile"),
	LIST("sort", 's', sort, "LIST", "sort by sample, image, app-name, symbol, debug or vma"),
	FLAG("reverse-sort", 'r', reverse, "reverse the order"),
	LIST("merge", 'm', merge, "LIST", "add up over host, cpu, tgid, tid, lib or all"),
	LIST("separate", '\0', separate, "LIST", "keep each host, cpu, tgid or tid apart"),
	TEXT("demangle", 'D', demangle, "HOW", "none, normal, or smart for shorter C++ names"),
	FLAG("long-filenames", 'f', long_names, "show whole paths"),
	FLAG("no-header", 'n', no_header, "print only the rows"),
	TEXT("output-file", 'o', output, "FILE", "write the report to FILE"),
	LIST("image-path", 'p', image_path, "LIST", "look for binaries in these folders too"),
	LIST("debug-path", '\0', debug_path, "LIST", "look for debug files in these folders too"),
	TEXT("root", 'R', root, "DIR", "the recorded machine's files are below DIR"),
	TEXT("vmlinux", 'k', vmlinux, "FILE", "take the kernel's symbols and lines from FILE"),
	FLAG("debuginfod", '\0', debuginfod, "fetch debug files from $DEBUGINFOD_URLS"),
	{ "xml", 'X', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &given.xml, 0, NULL, NULL },
	CLI_COMMON_OPTIONS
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

static void add_list(struct options *options, struct words *words, const char *list)
{
	while (*(list += strspn(list, ", "))) {
		const size_t length = item_length(list, words == &options->events);

		words_add(words, text_format(&options->strings, "%.*s", (int)length, list));
		list += length;
	}
}

static struct words split_lists(struct options *options, const char **lists)
{
	struct words words = { 0 };

	for (; lists && *lists; lists++)
		add_list(options, &words, *lists);
	return words;
}

/* Passes each word of the lists to `take`, which is false for one that it does not know. */
static int take_words(struct options *options, const char **lists,
		      bool (*take)(struct options *, const char *), const char *choices)
{
	const struct words words = split_lists(options, lists);
	int status = 0;

	for (size_t i = 0; i < words.count && !status; i++)
		if (!take(options, words.items[i]))
			status = cli_usage_error("%s, not '%s'", choices, words.items[i]);
	free(words.items);
	return status;
}

static bool take_sort_key(struct options *options, const char *word)
{
	static const char *const names[] = {
		[SORT_SAMPLE] = "sample", [SORT_IMAGE] = "image", [SORT_APPLICATION] = "app-name",
		[SORT_SYMBOL] = "symbol", [SORT_LINE] = "debug",  [SORT_ADDRESS] = "vma",
	};

	for (size_t key = 0; key < ARRAY_LENGTH(names); key++) {
		if (strcmp(word, names[key]) == 0) {
			APPEND(options->sort_keys, options->sort_key_count) = (enum sort_key)key;
			return true;
		}
	}
	return false;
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

static bool take_separation(struct options *options, const char *word)
{
	return set_separation(&options->collect, word, SEPARATE_ALWAYS);
}

static bool take_merge(struct options *options, const char *word)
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

static int take_operand(struct options *options, const char *operand)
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
		else if (!(ids == &options->collect.only_cpus ? ids_parse_cpus : ids_parse)(ids,
											    value))
			return cli_usage_error("'%s' is not a list of numbers", operand);
		return 0;
	}
	/* After "--input rank.*", all files but the first are operands. */
	words_add(inputs_is_input(operand) ? &options->inputs : &options->images, operand);
	return 0;
}

static int choose_view(struct options *options)
{
	const bool has_table =
		given.symbols || given.details || given.callgraph || given.debug_info;

	if (given.xml)
		return cli_usage_error("opev report writes no XML; use --json");
	if (given.details && given.callgraph)
		return cli_usage_error("--details and --callgraph cannot be combined");
	if (given.folded && (has_table || given.json || given.accumulated || given.show_address))
		return cli_usage_error(
			"--folded is a view of its own; drop -l, -g, -d, -c, -a, -w and --json");
	if (given.folded)
		options->view = VIEW_FOLDED;
	else if (given.callgraph)
		options->view = VIEW_CALLS;
	else if (given.details)
		options->view = VIEW_ADDRESSES;
	else if (given.debug_info && !given.symbols)
		options->view = VIEW_LINES;
	else if (given.symbols || given.show_address)
		options->view = VIEW_SYMBOLS;
	else if (given.flame_graph && !given.json && !given.output)
		options->view = VIEW_NONE;
	else
		options->view = given.include || given.exclude ? VIEW_SYMBOLS : VIEW_IMAGES;
	options->collect.wants_thread_names = given.folded || given.flame_graph;
	options->collect.wants_chains = options->collect.wants_thread_names || given.callgraph;
	return 0;
}

static int take_threshold(struct options *options)
{
	char *end;

	if (!given.threshold)
		return 0;
	options->threshold = strtod(given.threshold, &end);
	if (end > given.threshold && (!*end || strcmp(end, "%") == 0) && options->threshold >= 0 &&
	    options->threshold <= 100)
		return 0;
	return cli_usage_error("--threshold takes a percentage from 0 to 100, not '%s'",
			       given.threshold);
}

static int take_demangling(struct options *options)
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
static int make_absolute(struct options *options, const char **folder)
{
	char *const path = realpath(*folder, NULL);

	if (!path)
		return cli_usage_error("%s: %s", *folder, strerror(errno));
	*folder = pool_string(&options->strings, path);
	free(path);
	return 0;
}

static int take_search_options(struct options *options)
{
	struct search_options *const search = &options->symbols.search;
	const char *const home = getenv("HOME");
	int status = 0;

	*search = (struct search_options){
		.root = given.root,
		.vmlinux = given.vmlinux,
		.image_folders = split_lists(options, given.image_path).items,
		.debug_folders = split_lists(options, given.debug_path).items,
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

int options_parse(struct options *options, int argc, const char **argv)
{
	const char **operands =
		cli_parse(argc, argv, table, "[OPTION...] [IMAGE|FILE|TAG:LIST]...", 0);

	*options = (struct options){
		.session_dir = given.session_dir,
		.symbols.wants_lines = given.debug_info,
		.excludes_dependent = given.exclude_dependent,
		.reverses = given.reverse,
		.accumulates = given.accumulated,
		.has_global_percent = given.global_percent,
		.shows_addresses = given.show_address || given.details,
		.shows_paths = given.long_names,
		.hides_header = given.no_header,
		.is_json = given.json,
		.output = given.output,
		.flame_graph = given.flame_graph,
	};
	options->included_symbols = split_lists(options, given.include);
	options->excluded_symbols = split_lists(options, given.exclude);
	for (const char **input = given.inputs; input && *input; input++)
		words_add(&options->inputs, *input);
	for (; *operands; operands++)
		if (take_operand(options, *operands))
			return EXIT_USAGE;
	if (choose_view(options) || take_threshold(options) || take_demangling(options) ||
	    take_search_options(options) ||
	    take_words(options, given.sort, take_sort_key,
		       "--sort takes sample, image, app-name, symbol, debug and vma") ||
	    take_words(options, given.merge, take_merge,
		       "--merge takes host, cpu, tgid, tid, lib and all") ||
	    take_words(options, given.separate, take_separation,
		       "--separate takes host, cpu, tgid and tid"))
		return EXIT_USAGE;
	return 0;
}

void options_free(struct options *options)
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
	ids_free(&options->collect.only_cpus);
	ids_free(&options->collect.only_processes);
	ids_free(&options->collect.only_threads);
	pool_free(&options->strings);
}
