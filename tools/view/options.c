/* SPDX-License-Identifier: MIT */
#include "tools/view/options.h"

#include "tools/common/oprofile.h"
#include "tools/perfdata/perf_file.h"

#include <ctype.h>
#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The command line as popt leaves it. */
static struct {
	int total, global_percent, exclude_dependent, debuginfod;
	char *threshold, *demangle, *session_dir, *root, *vmlinux, *time, *verbosity;
	const char **inputs, **merge, **include, **exclude, **image_path, **debug_path;
} given;

struct poptOption options_for_input[] = {
	LIST("input", '\0', inputs, "FILE", "read this perf.data file; may be repeated"),
	TEXT("session-dir", '\0', session_dir, "DIR", "read DIR, not ./oprofile_data"),
	FLAG("global-percent", '%', global_percent, "give percentages of the whole profile"),
	LIST("merge", 'm', merge, "LIST", "add up over host, cpu, tgid, tid, comm, lib or all"),
	/* OProfile's programs take it, and opev has nothing more to say. */
	OPTION("verbose", 'V', POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, verbosity, NULL, NULL),
	POPT_TABLEEND
};

struct poptOption options_for_selecting[] = {
	FLAG("total", '\0', total, "count each function together with its callees"),
	TEXT("time", '\0', time, "FROM-TO", "keep only these seconds from the start"),
	TEXT("threshold", 't', threshold, "PERCENT", "hide what has a smaller share"),
	LIST("include-symbols", 'i', include, "LIST", "keep only these symbols"),
	LIST("exclude-symbols", 'e', exclude, "LIST", "leave out these symbols"),
	FLAG("exclude-dependent", 'x', exclude_dependent, "leave out libraries and the kernel"),
	POPT_TABLEEND
};

struct poptOption options_for_symbols[] = {
	TEXT("demangle", 'D', demangle, "HOW",
	     "none, normal, smart, or short for the shortest names"),
	LIST("image-path", 'p', image_path, "LIST", "look for binaries in these folders too"),
	LIST("debug-path", '\0', debug_path, "LIST", "look for debug files in these folders too"),
	TEXT("root", 'R', root, "DIR", "the recorded machine's files are below DIR"),
	TEXT("vmlinux", 'k', vmlinux, "FILE", "take the kernel's symbols and lines from FILE"),
	FLAG("debuginfod", '\0', debuginfod, "fetch debug files from $DEBUGINFOD_URLS"),
	POPT_TABLEEND
};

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

		LIST_ADD(&options->arena, words,
			 arena_printf(&options->arena, "%.*s", (int)length, list));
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

	for (size_t i = 0; i < words.count; i++)
		if (!take(options, words.items[i]))
			return cli_usage_error("%s, not '%s'", choices, words.items[i]);
	return 0;
}

/* LABELS if no label has this name. */
static size_t label_named(struct span name)
{
	size_t label = FIRST_PLAIN_LABEL;

	while (label < LABELS && !span_equals(name, label_kinds[label].name))
		label++;
	return label;
}

static bool set_separation(struct view_options *options, const char *word, enum separation wish)
{
	const size_t label = label_named(span_of(word));

	if (label < LABELS)
		options->read.separates[label] = wish;
	return label < LABELS;
}

bool options_take_separation(struct view_options *options, const char *word)
{
	return set_separation(options, word, SEPARATE_ALWAYS);
}

static bool take_merge(struct view_options *options, const char *word)
{
	const bool is_all = strcmp(word, "all") == 0, is_lib = strcmp(word, "lib") == 0;
	const bool is_masks = oprofile && strcmp(word, "unitmask") == 0;

	for (size_t label = FIRST_PLAIN_LABEL; is_all && label < LABELS; label++)
		options->read.separates[label] = SEPARATE_NEVER;
	/* Threads that stayed apart would keep their processes apart. */
	if (strcmp(word, "tgid") == 0)
		options->read.separates[LABEL_THREAD] = SEPARATE_NEVER;
	options->merges_applications |= is_all || is_lib;
	options->merges_masks |= is_all || is_masks;
	return is_all || is_lib || is_masks || set_separation(options, word, SEPARATE_NEVER);
}

/* Whether an operand names a file to read, even a useless one, and not an image to select. */
static bool is_input(const char *operand)
{
	const uint64_t magic = file_magic(operand);
	struct stat status;

	if (strcmp(operand, "-") == 0 || is_perf_data(operand) || is_perf_folder(operand))
		return true;
	return strcmp(operand, OPROFILE_KERNEL_IMAGE) != 0 && stat(operand, &status) == 0 &&
	       !S_ISDIR(status.st_mode) && !(status.st_mode & S_IXUSR) &&
	       memcmp(&magic, ELFMAG, SELFMAG) != 0;
}

static int take_operand(struct view_options *options, const char *operand)
{
	const struct {
		const char *name;
		struct words *words;
	} tags[] = {
		{ "session", &options->read.sessions },
		{ "event", &options->events },
		{ "image", &options->images },
		{ "image-exclude", &options->excluded_images },
		{ "lib-image", &options->own_images },
		{ "session-exclude", &options->excluded_sessions },
		{ "archive", &options->archives },
		{ "count", &options->periods },
		{ "unit-mask", &options->masks },
		{ "comm", &options->read.thread_names },
	};
	const struct span tag = { operand, strchr(operand, ':') ? strcspn(operand, ":") : 0 };
	const char *const value = operand + tag.length + 1;
	const size_t label = label_named(tag);
	struct words *words = NULL;

	for (size_t i = 0; i < ARRAY_LENGTH(tags); i++)
		if (span_equals(tag, tags[i].name))
			words = tags[i].words;
	if (!oprofile && (words == &options->periods || words == &options->masks))
		return cli_usage_error("only opreport has the tag '%.*s:'; use event:",
				       SPAN_ARGS(tag));
	if (strcmp(operand, "{") == 0 || strcmp(operand, "}") == 0)
		return cli_usage_error("only opreport's tables compare profiles in braces; use "
				       "'opev diff OLD NEW'");
	if (!words && (label == LABELS || !label_kinds[label].is_number)) {
		/* After "--input rank.*", all files but the first are operands. */
		words = is_input(operand) ? &options->read.inputs : &options->images;
		LIST_ADD(&options->arena, words, operand);
		return 0;
	}
	if (!value[strspn(value, ", ")])
		return cli_usage_error("'%s' needs a value", operand);
	if (words)
		add_list(options, words, value);
	else if (strcmp(value, "all") != 0 &&
		 !(label == LABEL_CPU ? ids_parse_cpus : ids_parse)(
			 &options->arena, &options->read.only[label], value))
		return cli_usage_error("'%s' is not a list of numbers", operand);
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

/* Leaves `ns` as it is for an empty text. */
static bool parse_seconds(struct span text, uint64_t *ns)
{
	const double most = 1e9;
	const char *end;
	double seconds;

	text = span_trim(text);
	if (!text.length)
		return true;
	if (!parse_real(text.start, &end, &seconds) || seconds < 0 || seconds > most)
		return false;
	*ns = (uint64_t)(seconds * 1e9 + 0.5);
	return end + (*end == 's') == text.start + text.length;
}

static int take_window(struct read_options *read)
{
	if (!given.time)
		return 0;

	const struct span whole = span_of(given.time),
			  from = { given.time, strcspn(given.time, "-") };

	read->has_window = true;
	read->to_ns = UINT64_MAX;
	if (from.length < whole.length && parse_seconds(from, &read->from_ns) &&
	    parse_seconds(span_from(whole, from.length + 1), &read->to_ns) &&
	    read->from_ns < read->to_ns)
		return 0;
	return cli_usage_error(
		"--time takes seconds from the start, as in 1.5-2, 10- or -0.5, not '%s'",
		given.time);
}

static int take_demangling(struct view_options *options)
{
	if (!given.demangle || strcmp(given.demangle, "normal") == 0)
		options->symbols.demangling = DEMANGLE_NORMAL;
	else if (strcmp(given.demangle, "none") == 0)
		options->symbols.demangling = DEMANGLE_NONE;
	else if (strcmp(given.demangle, "smart") == 0)
		options->symbols.demangling = DEMANGLE_SMART;
	else if (strcmp(given.demangle, "short") == 0)
		options->symbols.demangling = DEMANGLE_SHORT;
	else
		return cli_usage_error("--demangle takes none, normal, smart or short, not '%s'",
				       given.demangle);
	return 0;
}

/* libdwfl would take a relative folder as below that of each binary. */
static int make_absolute(struct view_options *options, const char **folder)
{
	char *const path = realpath(*folder, NULL);

	if (!path)
		return cli_usage_error("%s: %s", *folder, strerror(errno));
	*folder = arena_strdup(&options->arena, path);
	free(path);
	return 0;
}

/* Adds every folder below the given ones, but for hidden ones and those behind links. */
static int add_subfolders(struct view_options *options, struct words *folders)
{
	enum { MOST_FOLDERS = 200000 };

	for (size_t i = 0; i < folders->count; i++) {
		DIR *const folder = opendir(folders->items[i]);
		struct stat status;

		for (const struct dirent *entry; folder && (entry = readdir(folder));)
			if (entry->d_name[0] != '.' &&
			    (entry->d_type == DT_DIR ||
			     (entry->d_type == DT_UNKNOWN &&
			      fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) ==
				      0 &&
			      S_ISDIR(status.st_mode))))
				LIST_ADD(&options->arena, folders,
					 arena_printf(&options->arena, "%s/%s", folders->items[i],
						      entry->d_name));
		if (folder)
			closedir(folder);
		if (folders->count > MOST_FOLDERS)
			return cli_usage_error("--image-path may lead to at most %d folders",
					       MOST_FOLDERS);
	}
	return 0;
}

/* A copy that --image-path finds stands for the recorded file of its name. */
static void name_copies(struct words *images, const struct words *folders)
{
	for (size_t i = 0; i < images->count; i++) {
		char *const real = realpath(images->items[i], NULL);

		for (size_t j = 0; real && j < folders->count; j++)
			if (span_equals((struct span){ real,
						       (size_t)(text_base_name(real) - 1 - real) },
					folders->items[j]))
				images->items[i] = text_base_name(images->items[i]);
		free(real);
	}
}

static int take_sessions(struct view_options *options)
{
	struct words *const sessions = &options->read.sessions;
	size_t kept = 0;

	if (options->archives.count > 1)
		return cli_usage_error("archive: takes one folder");
	if (options->archives.count)
		options->read.session_dir = arena_printf(&options->arena, "%s" ARCHIVE_SESSIONS,
							 options->archives.items[0]);
	if (!options->excluded_sessions.count)
		return 0;
	if (!sessions->count)
		LIST_ADD(&options->arena, sessions, "current");
	for (size_t i = 0; i < sessions->count; i++) {
		bool is_kept = true;

		for (size_t j = 0; j < options->excluded_sessions.count; j++)
			is_kept &= !options_match(options->excluded_sessions.items[j],
						  sessions->items[i]);
		if (is_kept)
			sessions->items[kept++] = sessions->items[i];
	}
	sessions->count = kept;
	return kept ? 0 : cli_usage_error("session-exclude: leaves no session");
}

static int take_search_options(struct view_options *options)
{
	struct search_options *const search = &options->symbols.search;
	const char *const home = getenv("HOME");
	int status = 0;

	*search = (struct search_options){
		.root = options->archives.count ? options->archives.items[0] : given.root,
		.vmlinux = given.vmlinux,
		.image_folders = options_split(options, given.image_path),
		.debug_folders = options_split(options, given.debug_path),
		.perf_cache = home ? arena_printf(&options->arena, "%s/.debug", home) : NULL,
	};
	/* Distributions set this for everyone, and libdwfl would go to the network unasked. */
	if (!given.debuginfod)
		unsetenv("DEBUGINFOD_URLS");
	if (search->root)
		status = make_absolute(options, &search->root);
	for (size_t i = 0; !status && i < search->image_folders.count; i++)
		status = make_absolute(options, &search->image_folders.items[i]);
	for (size_t i = 0; !status && i < search->debug_folders.count; i++)
		status = make_absolute(options, &search->debug_folders.items[i]);
	if (!status)
		status = add_subfolders(options, &search->image_folders);
	name_copies(&options->images, &search->image_folders);
	return status;
}

int options_take(struct view_options *options, const char *const *operands)
{
	if (given.verbosity && !oprofile)
		return cli_usage_error("--verbose is only for OProfile's names");
	options->read.session_dir = given.session_dir;
	options->counts_callees = given.total;
	options->read.wants_chains |= given.total;
	options->excludes_dependent = given.exclude_dependent;
	options->has_global_percent = given.global_percent;
	options->included_symbols = options_split(options, given.include);
	options->excluded_symbols = options_split(options, given.exclude);
	for (const char **input = given.inputs; input && *input; input++)
		LIST_ADD(&options->arena, &options->read.inputs, *input);
	for (; *operands; operands++)
		if (take_operand(options, *operands))
			return EXIT_USAGE;
	if (take_sessions(options) || take_threshold(options) || take_window(&options->read) ||
	    take_demangling(options) || take_search_options(options))
		return EXIT_USAGE;
	return options_take_words(options, given.merge, take_merge,
				  "--merge takes host, cpu, tgid, tid, comm, lib and all");
}

bool options_match(const char *pattern, const char *name)
{
	return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

bool options_name_event(const char *pattern, const char *name, bool allows_modifiers)
{
	const size_t length = strlen(pattern);

	return (strncasecmp(pattern, name, length) == 0 &&
		name[length] == (allows_modifiers ? ':' : '\0')) ||
	       options_match(pattern, name);
}

int make_parents(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';

		const int result = mkdir(path, ACCESSPERMS) == 0 || errno == EEXIST ? 0 : -errno;

		if (result < 0)
			cli_error("cannot make %s: %s", path, strerror(-result));
		*slash = '/';
		if (result < 0)
			return result;
	}
	return 0;
}

int output_write(const char *path, print_fn *print, const void *subject)
{
	if (!path || strcmp(path, "-") == 0) {
		print(stdout, subject);
		return 0;
	}
	if (is_perf_data(path)) {
		cli_error("%s is a profile, and is not overwritten", path);
		cli_hint("--input names the file to read");
		return -EINVAL;
	}

	FILE *const out = fopen(path, "we");
	bool ok = out != NULL;

	if (out) {
		print(out, subject);
		ok = !ferror(out);
		ok &= fclose(out) == 0;
	}
	if (!ok)
		cli_error("cannot write %s: %s", path, strerror(errno));
	return ok ? 0 : -EIO;
}

int output_write_graph(const struct view_options *options, print_fn *print, const void *subject)
{
	const int result = output_write(options->flame_graph, print, subject);
	struct stat graph, output;

	/* Only once the graph is written is its file known under any name. */
	if (result < 0 || !options->output || strcmp(options->output, "-") == 0 ||
	    strcmp(options->flame_graph, "-") == 0 || stat(options->flame_graph, &graph) < 0 ||
	    stat(options->output, &output) < 0 || !S_ISREG(graph.st_mode) ||
	    graph.st_dev != output.st_dev || graph.st_ino != output.st_ino)
		return result;
	cli_error("%s holds the flame graph, and is not overwritten", options->output);
	cli_hint("give --output-file another name, or leave it out");
	return -EINVAL;
}
