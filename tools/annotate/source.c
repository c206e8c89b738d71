/* SPDX-License-Identifier: MIT */
/* Each source file that has samples, with those of each line beside it. */
#include "tools/annotate/annotate.h"

#include "support/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

/* The samples of a file (line 0), of a line, or of a function that opens at a line. */
struct spot {
	struct cells cells;
	const struct image *image;    /* one that it is in */
	bool is_hot;		      /* a line that is to be shown, or a file with one */
	LIST_OF(struct spot *) parts; /* of a file */
	struct spot_key {
		struct source_line line;
		const char *function;
	} key;
};

struct source_listing {
	const struct selection *selection;
	struct source_files *files;
	struct pool spots;
	struct arena lists;
	struct spot **items; /* the files */
	size_t count;
	uint64_t lineless; /* samples */
	size_t context, cold_lines;
};

struct annotated_file {
	const struct selection *selection;
	const struct spot *spot;
	const struct source_file *source;
	size_t context;
};

static struct spot *file_spot(struct source_listing *listing, const struct location *location,
			      const char *file)
{
	const struct spot_key key = { .line.file = file };
	struct spot *const spot = pool_intern(&listing->spots, &key, sizeof(key));

	if (!spot->image) {
		spot->image = location->key.image;
		if (source_files_allow(listing->files, file))
			LIST_ADD(&listing->lists, listing, spot);
	}
	return spot;
}

static void count_in_part(struct source_listing *listing, const struct stack *stack, size_t frame,
			  struct spot_key key)
{
	struct spot *const file = file_spot(listing, stack->frames[frame], key.line.file);
	struct spot *const spot = pool_intern(&listing->spots, &key, sizeof(key));

	if (!spot->cells.count)
		LIST_ADD(&listing->lists, &file->parts, spot);
	cells_count(&listing->lists, &spot->cells, stack, frame == 0);
	if (!key.function)
		cells_count(&listing->lists, &file->cells, stack, frame == 0);
}

static void add_frame(void *user, const struct stack *stack, size_t frame)
{
	struct source_listing *const listing = user;
	const struct function *const function = stack->frames[frame]->function;
	bool has_line = false;

	/* Inlined code counts for its own line, and for each that calls it. */
	for (const struct location *place = stack->frames[frame]; place; place = place->inlined) {
		if (place->line.file)
			count_in_part(listing, stack, frame,
				      (struct spot_key){ place->line, NULL });
		has_line |= place->line.file != NULL;
	}
	if (!has_line && frame == 0)
		listing->lineless += stack->tally.samples;
	if (function->name && function->line.file)
		count_in_part(listing, stack, frame,
			      (struct spot_key){ function->line, function->name });
}

static int compare_files(const void *left_item, const void *right_item)
{
	const struct spot *const left = *(struct spot *const *)left_item;
	const struct spot *const right = *(struct spot *const *)right_item;
	const int order = cells_compare(&left->cells, &right->cells, true);

	return order ? order : strcmp(left->key.line.file, right->key.line.file);
}

/* A line comes before the functions that open there. */
static int compare_parts(const void *left_item, const void *right_item)
{
	const struct spot_key *const left = &(*(struct spot *const *)left_item)->key;
	const struct spot_key *const right = &(*(struct spot *const *)right_item)->key;

	if (left->line.number != right->line.number)
		return compare_numbers(left->line.number, right->line.number);
	return strcmp(left->function ? left->function : "", right->function ? right->function : "");
}

static void arrange(struct source_listing *listing)
{
	size_t kept = 0;

	for (size_t i = 0; i < listing->count; i++) {
		struct spot *const file = listing->items[i];

		qsort(file->parts.items, file->parts.count, sizeof(struct spot *), compare_parts);
		/* A function's samples may all be in code from other files. */
		if (selection_reaches_threshold(listing->selection, &file->cells) ||
		    listing->selection->options->threshold == 0)
			listing->items[kept++] = file;
	}
	listing->count = kept;
	if (kept)
		qsort(listing->items, kept, sizeof(struct spot *), compare_files);
}

static int compare_heat(const void *left_item, const void *right_item)
{
	const int order = compare_files(left_item, right_item);

	return order ? order : compare_parts(left_item, right_item);
}

/* The system's headers and libraries have a ration of their own, so that they crowd nothing out. */
static void choose_lines(struct source_listing *listing)
{
	enum { OWN_LINES = 20, SYSTEM_LINES = 10, USUAL_CONTEXT = 2 };
	size_t left[] = { OWN_LINES, SYSTEM_LINES };
	LIST_OF(struct spot *) lines = { 0 };

	for (size_t i = 0; i < listing->count; i++)
		for (size_t part = 0; part < listing->items[i]->parts.count; part++)
			if (!listing->items[i]->parts.items[part]->key.function)
				LIST_ADD(&listing->lists, &lines,
					 listing->items[i]->parts.items[part]);
	if (lines.count)
		qsort(lines.items, lines.count, sizeof(struct spot *), compare_heat);
	for (size_t i = 0; i < lines.count; i++) {
		const struct spot_key key = { .line.file = lines.items[i]->key.line.file };
		size_t *const ration = &left[patterns_match(
			"/usr/include/*,/usr/lib*,/rustc/*,[!/]*", key.line.file)];

		if (listing->context == CONTEXT_OF_HOTTEST && !*ration) {
			listing->cold_lines++;
			continue;
		}
		--*ration;
		lines.items[i]->is_hot = true;
		((struct spot *)pool_find(&listing->spots, &key, sizeof(key)))->is_hot = true;
	}
	if (listing->context == CONTEXT_OF_HOTTEST)
		listing->context = USUAL_CONTEXT;
}

/* Returns the first part that is of a later line. */
static size_t put_line(FILE *out, const struct annotated_file *file, uintptr_t number, size_t part)
{
	struct spot *const *const parts = file->spot->parts.items;
	const bool has_samples = part < file->spot->parts.count &&
				 parts[part]->key.line.number == number &&
				 !parts[part]->key.function;

	margin_put(out, file->selection, has_samples ? &parts[part++]->cells : NULL);
	if (number <= file->source->lines.count)
		utf8_write_printable(out, file->source->lines.items[number - 1], "\t\f");
	else
		fprintf(out, "/* line %" PRIuPTR "%s */", number,
			file->source->path ? ", past the end of the file" : "");
	for (; part < file->spot->parts.count && parts[part]->key.line.number == number; part++) {
		fputc(' ', out);
		margin_put_total(out, file->selection, parts[part]->key.function,
				 &parts[part]->cells);
	}
	fputc('\n', out);
	return part;
}

/* Lines past the file's end are shown only if they have samples. Returns the last that was put. */
static uintptr_t put_range(FILE *out, const struct annotated_file *file, uintptr_t done,
			   uintptr_t first, uintptr_t last, size_t *part)
{
	const struct spot *const spot = file->spot;
	const size_t count = file->source->lines.count;

	for (uintptr_t number = MAX(first, done + 1); number <= last; number++) {
		while (*part < spot->parts.count &&
		       spot->parts.items[*part]->key.line.number < number)
			++*part;
		if (number > count && (*part == spot->parts.count ||
				       (number = spot->parts.items[*part]->key.line.number) > last))
			break;
		if (number > done + 1 && number <= count) {
			margin_put(out, file->selection, NULL);
			fprintf(out, "/* ... line %" PRIuPTR ": */\n", number);
		}
		*part = put_line(out, file, number, *part);
		done = number;
	}
	return done;
}

static void put_lines(FILE *out, const struct annotated_file *file)
{
	const struct spot *const spot = file->spot;
	uintptr_t done = 0, opening = 0;
	size_t part = 0;

	if (file->source->path &&
	    spot->parts.items[spot->parts.count - 1]->key.line.number > file->source->lines.count)
		cli_warning("%s has samples past its end, so it is not the file that was compiled",
			    file->source->path);
	if (file->context == CONTEXT_ALL)
		put_range(out, file, 0, 1, UINTPTR_MAX - 1, &part);
	for (size_t i = 0; file->context != CONTEXT_ALL && i < spot->parts.count; i++) {
		const uintptr_t number = spot->parts.items[i]->key.line.number;
		const uintptr_t first = number > file->context ? number - file->context : 1;

		if (spot->parts.items[i]->key.function ||
		    (i + 1 < spot->parts.count &&
		     spot->parts.items[i + 1]->key.line.number == number))
			opening = number;
		if (!spot->parts.items[i]->is_hot)
			continue;
		/* The line at which its function opens tells where this is. */
		if (opening < first)
			done = put_range(out, file, done, opening, opening, &part);
		done = put_range(out, file, done, first, number + file->context, &part);
	}
}

static void put_summary(FILE *out, const struct annotated_file *file)
{
	const struct source_file *const source = file->source;

	(oprofile ? opannotate_put_file : margin_put_total)(
		out, file->selection, source->path ? source->path : source->name,
		&file->spot->cells);
	fputc('\n', out);
	if (!source->doubt)
		return;
	fputs("/* ", out);
	utf8_write_printable(out, source->doubt, "");
	fputs(" */\n", out);
}

/* The comments come last, so that each line keeps its number. */
static void put_own_file(FILE *out, const void *subject)
{
	const struct annotated_file *const file = subject;

	put_lines(out, file);
	put_summary(out, file);
	margin_put_legend(out, file->selection);
}

/* The source's path has no links or dots left, so the copy stays below the folder. */
static int write_below(const char *folder, const struct annotated_file *file)
{
	char *const path = cli_format("%s%s", folder, file->source->path);
	int result = make_parents(path);

	if (result == 0 && file_is_same(path, file->source->path)) {
		cli_error("%s is the source itself, and is not overwritten", path);
		result = -EINVAL;
	}
	if (result == 0)
		result = output_write(path, put_own_file, file);
	free(path);
	return result;
}

static int put_files(const struct source_listing *listing, const char *folder)
{
	int result = 0;
	bool has_legend = false;

	for (size_t i = 0; result == 0 && i < listing->count; i++) {
		const struct spot *const spot = listing->items[i];

		if (!spot->is_hot && listing->context != CONTEXT_ALL)
			continue;

		const struct annotated_file file = {
			listing->selection, spot,
			source_files_get(listing->files, spot->key.line.file, spot->image),
			listing->context
		};

		if (folder && file.source->path) {
			result = write_below(folder, &file);
			continue;
		}
		if (!has_legend)
			margin_put_legend(stdout, listing->selection);
		has_legend = true;
		fputc('\n', stdout);
		put_summary(stdout, &file);
		put_lines(stdout, &file);
	}
	if (listing->cold_lines)
		printf("\n/* %zu cooler lines have samples too; --context 2 shows them all */\n",
		       listing->cold_lines);
	return result;
}

static int check_listing(const struct source_listing *listing)
{
	if (!listing->spots.count) {
		cli_error("none of the selected samples has a source line");
		cli_hint("compile with -g, or give the debug files to --debug-path; --assembly "
			 "needs neither");
		return -EINVAL;
	}
	if (listing->lineless)
		cli_warning("%" PRIu64 " samples are in code that has no source lines",
			    listing->lineless);
	if (!listing->count && oprofile)
		cli_warning("no source file is selected");
	else if (!listing->count)
		cli_error("no source file is selected");
	return listing->count || oprofile ? 0 : -EINVAL;
}

int annotate_source(const struct selection *selection, struct source_files *files,
		    const char *folder, size_t context)
{
	struct source_listing listing = { .selection = selection,
					  .context = folder ? CONTEXT_ALL : context,
					  .files = files,
					  .spots = POOL_OF(struct spot, key) };

	selection_visit(selection, add_frame, &listing);
	arrange(&listing);
	choose_lines(&listing);

	const int result = check_listing(&listing) < 0 ? -EINVAL : put_files(&listing, folder);

	arena_release(&listing.lists);
	pool_free(&listing.spots);
	return result;
}
