/* SPDX-License-Identifier: MIT */
/* opev annotate: source or assembly, with the samples beside it. */
#include "tools/annotate/annotate.h"

#include <stdlib.h>

/* The command line as popt leaves it. */
static struct {
	int source, assembly;
	char *output_dir, *objdump, *context;
	const char **search_dirs, **base_dirs, **include_file, **exclude_file, **objdump_params;
} given;

static const struct poptOption table[] = {
	FLAG("source", 's', source, "list source files; this is the default"),
	FLAG("assembly", 'a', assembly, "list instructions; with -s, their source lines too"),
	TEXT("context", '\0', context, "N",
	     "list each sampled line and N around it; 'all' for whole files"),
	TEXT("output-dir", 'o', output_dir, "DIR", "write each source file below DIR"),
	LIST("search-dirs", 'd', search_dirs, "LIST", "look for source files in these folders"),
	LIST("base-dirs", 'b', base_dirs, "LIST", "strip these from source paths, for -d"),
	LIST("include-file", '\0', include_file, "LIST", "keep only these source files"),
	LIST("exclude-file", '\0', exclude_file, "LIST", "leave out these source files"),
	TEXT("objdump", '\0', objdump, "FILE", "disassemble with this program"),
	LIST("objdump-params", '\0', objdump_params, "WORDS", "give it these options"),
	INCLUDE(options_for_input, "Input:"),
	INCLUDE(options_for_selecting, "Selecting:"),
	INCLUDE(options_for_symbols, "Symbols:"),
	CLI_COMMON_OPTIONS
};

static size_t context = CONTEXT_OF_HOTTEST;

static int check_usage(void)
{
	uint64_t lines;

	if (given.context ? strcmp(given.context, "all") == 0 : oprofile != NULL)
		context = CONTEXT_ALL;
	else if (given.context && parse_number(span_of(given.context), 10, &lines) &&
		 lines <= INT32_MAX)
		context = (size_t)lines;
	else if (given.context)
		return cli_usage_error("--context takes a number of lines or 'all', not '%s'",
				       given.context);
	if (given.output_dir && given.context && context != CONTEXT_ALL)
		return cli_usage_error("--output-dir writes whole files, and takes no --context");
	if (given.output_dir && given.assembly)
		return cli_usage_error("--output-dir is for source files, not for --assembly");
	if (given.output_dir && !*given.output_dir)
		return cli_usage_error("--output-dir needs a folder");
	if ((given.objdump || given.objdump_params) && !given.assembly)
		return cli_usage_error("--objdump and --objdump-params need --assembly");
	if ((given.search_dirs || given.include_file || given.exclude_file) && given.assembly &&
	    !given.source)
		return cli_usage_error("source files are chosen, but not shown; add --source");
	if (given.base_dirs && !given.search_dirs)
		return cli_usage_error("--base-dirs needs --search-dirs");
	return 0;
}

/* Blanks part the words, and so does a comma before an option: "-M intel,addr32,-w" has three. */
static void add_parameters(struct words *command, struct arena *arena, const char *text)
{
	while (*(text += strspn(text, BLANKS ","))) {
		size_t length = 0;

		while (text[length] && !is_blank(text[length]) &&
		       strncmp(text + length, ",-", 2) != 0)
			length++;
		LIST_ADD(arena, command, arena_printf(arena, "%.*s", (int)length, text));
		text += length;
	}
}

static struct words objdump_command(struct view_options *options)
{
	struct words command = { 0 };

	LIST_ADD(&options->arena, &command, given.objdump ? given.objdump : "objdump");
	if (options->symbols.demangling != DEMANGLE_NONE)
		LIST_ADD(&options->arena, &command, "-C");
	for (const char **text = given.objdump_params; text && *text; text++)
		add_parameters(&command, &options->arena, *text);
	return command;
}

static int annotate(struct view_options *options, const struct selection *selection)
{
	const struct words objdump = objdump_command(options);
	struct source_files files = {
		.search_folders = options_split(options, given.search_dirs),
		.base_folders = options_split(options, given.base_dirs),
		.included = options_split(options, given.include_file),
		.excluded = options_split(options, given.exclude_file),
		.root = options->symbols.search.root,
		.all = POOL_OF(struct source_file, name),
	};
	const int result = given.assembly
				   ? annotate_assembly(selection, &objdump,
						       given.source ? &files : NULL, context)
				   : annotate_source(selection, &files, given.output_dir, context);

	pool_free(&files.all);
	arena_release(&files.texts);
	return result;
}

static int check_margin(const struct selection *selection)
{
	if (selection->column_count <= MOST_EVENTS_ABREAST)
		return 0;
	cli_error("a listing has room for %d events, not for %zu", MOST_EVENTS_ABREAST,
		  selection->column_count);
	cli_hint("choose some with event:LIST");
	return -EINVAL;
}

static int run_as_opannotate(struct view_options *options)
{
	struct oprofile_view view;
	int result = oprofile_view_load(&view, options, 0);

	if (result == 0)
		result = check_margin(&view.selection) < 0 ? -EINVAL
							   : annotate(options, &view.selection);
	oprofile_view_free(&view);
	return result;
}

static int run(struct view_options *options)
{
	struct profile profile = profile_new();
	struct selection selection = { 0 };
	int result = view_load(&profile, options);

	if (result == 0)
		result =
			selection_make(&selection, &profile, options, selection_filter_of(options));
	if (result == 0)
		result = check_margin(&selection) < 0 ? -EINVAL : annotate(options, &selection);
	selection_free(&selection);
	profile_free(&profile);
	return result;
}

int main(int argc, const char **argv)
{
	cli_name_command(argv, "annotate");

	const char *const *const operands =
		cli_parse(argc, argv, table, "[OPTION...] [IMAGE|FILE|TAG:LIST]...", 0);
	struct view_options options = { .view = VIEW_ADDRESSES,
					.symbols.wants_lines = given.source || !given.assembly,
					.symbols.wants_inlined = !given.assembly && !oprofile,
					.symbols.keeps_stacks = true };
	int status = check_usage();

	if (!status)
		status = options_take(&options, operands);
	if (!status && (oprofile ? run_as_opannotate : run)(&options) < 0)
		status = EXIT_FAILURE;
	arena_release(&options.arena);
	return cli_finish(status);
}
