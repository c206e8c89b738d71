/* SPDX-License-Identifier: MIT */
/* Each function that has samples, with those of each instruction beside it. */
#include "tools/annotate/annotate.h"

#include "tools/common/utf8.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Up to this many bytes between two functions cost less than starting objdump again. */
enum { WIDEST_GAP = 1 << 15 };

struct instruction {
	uint64_t address;
	const char *text;
	struct source_line line;
	struct cells cells;
};

struct routine {
	struct cells cells;
	uint64_t end;
	struct instruction *items; /* by address */
	size_t count;
	struct routine_key {
		const struct image *image;
		const struct function *function;
	} key;
};

struct assembly_listing {
	const struct selection *selection;
	struct source_files *files;
	struct pool routines, strings;
	struct arena lists;
	struct routine **items; /* those to show */
	size_t count;
	uint64_t codeless; /* samples */
};

/* The routines that one run of objdump is for, by address. */
struct batch {
	struct assembly_listing *listing;
	struct binary *binary;
	struct routine **next, **end;
};

static struct routine *routine_of(struct assembly_listing *listing, const struct location *location)
{
	const struct routine_key key = { location->key.image, location->function };

	return pool_intern(&listing->routines, &key, sizeof(key));
}

static void count_in_routine(void *user, const struct stack *stack, size_t frame)
{
	struct assembly_listing *const listing = user;

	cells_count(&listing->lists, &routine_of(listing, stack->frames[frame])->cells, stack,
		    frame == 0);
}

/* A caller's address is inside its call, so it is the last instruction that starts no later. */
static void count_in_instruction(void *user, const struct stack *stack, size_t frame)
{
	struct assembly_listing *const listing = user;
	const struct location *const location = stack->frames[frame];
	const struct routine *const routine = routine_of(listing, location);
	const size_t started = count_started(routine->items, routine->count,
					     sizeof(*routine->items), location->address);

	if (started)
		cells_count(&listing->lists, &routine->items[started - 1].cells, stack, frame == 0);
	else if (frame == 0 && selection_reaches_threshold(listing->selection, &routine->cells))
		listing->codeless += stack->tally.samples;
}

static uint64_t start_of(const struct routine *routine)
{
	return routine->key.function->key.address;
}

static void take_instruction(void *user, uint64_t address, const char *text)
{
	struct batch *const batch = user;

	while (batch->next < batch->end && address >= (*batch->next)->end)
		batch->next++;
	/* One symbol may lie within another. */
	for (struct routine **routine = batch->next;
	     routine < batch->end && start_of(*routine) <= address; routine++) {
		struct instruction instruction = { .address = address };

		if (address >= (*routine)->end ||
		    ((*routine)->count &&
		     address <= (*routine)->items[(*routine)->count - 1].address))
			continue;
		instruction.text = pool_string(&batch->listing->strings, text);
		if (batch->listing->files)
			instruction.line =
				debug_info_line(binary_debug_info(batch->binary), address);
		LIST_ADD(&batch->listing->lists, *routine, instruction);
	}
}

static struct binary *open_binary(struct assembly_listing *listing, const char *path)
{
	struct locator locator =
		locator_new(&listing->selection->options->symbols.search, &listing->strings);
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct binary *const binary =
		fd < 0 ? NULL : binary_open(fd, path, locator.debug_path, &listing->strings);

	locator_free(&locator);
	if (!binary)
		cli_error("%s can no longer be read", path);
	return binary;
}

/* The routines from `first` to `end` are those of one image. */
static int disassemble_image(struct assembly_listing *listing, const struct words *objdump,
			     struct routine **first, struct routine **end)
{
	const char *const path = (*first)->key.image->file;
	struct binary *const binary = open_binary(listing, path);
	int result = binary ? 0 : -EIO;

	for (struct routine **routine = first; result == 0 && routine < end; routine++) {
		const struct symbol *const symbol =
			symbol_table_find(binary_symbols(binary), start_of(*routine));

		(*routine)->end = symbol ? symbol->end : start_of(*routine) + 1;
	}
	while (result == 0 && first < end) {
		struct batch batch = { listing, binary, first, first };
		uint64_t stop = (*first)->end;

		for (; batch.end < end && start_of(*batch.end) <= stop + WIDEST_GAP; batch.end++)
			if (stop < (*batch.end)->end)
				stop = (*batch.end)->end;
		result = objdump_run(objdump, path, start_of(*first), stop, take_instruction,
				     &batch);
		first = batch.end;
	}
	binary_close(binary);
	return result;
}

static int compare_places(const void *left_item, const void *right_item)
{
	const struct routine *const left = *(struct routine *const *)left_item;
	const struct routine *const right = *(struct routine *const *)right_item;
	const int order = strcmp(left->key.image->file, right->key.image->file);

	return order ? order : compare_numbers(start_of(left), start_of(right));
}

static int compare_samples(const void *left_item, const void *right_item)
{
	const int order = cells_compare(&(*(struct routine *const *)left_item)->cells,
					&(*(struct routine *const *)right_item)->cells, true);

	return order ? order : compare_places(left_item, right_item);
}

static bool is_shown(const struct assembly_listing *listing, const struct routine *routine)
{
	const struct function *const function = routine->key.function;

	return function->name && routine->key.image->file &&
	       selection_reaches_threshold(listing->selection, &routine->cells);
}

static int disassemble(struct assembly_listing *listing, const struct words *objdump)
{
	int result = 0;

	for (size_t i = 0; i < listing->routines.count; i++)
		if (is_shown(listing, listing->routines.items[i]))
			LIST_ADD(&listing->lists, listing, listing->routines.items[i]);
	if (!listing->count) {
		cli_error("none of the selected samples is in a function whose file is at hand");
		cli_hint("the kernel's code needs --vmlinux, and a stripped program --debug-path");
		return -EINVAL;
	}
	qsort(listing->items, listing->count, sizeof(struct routine *), compare_places);
	for (size_t first = 0, end = 0; result == 0 && first < listing->count; first = end) {
		while (end < listing->count && listing->items[end]->key.image->file ==
						       listing->items[first]->key.image->file)
			end++;
		result = disassemble_image(listing, objdump, listing->items + first,
					   listing->items + end);
	}
	return result;
}

static void put_source_line(const struct assembly_listing *listing, const struct image *image,
			    struct source_line line)
{
	if (!line.file || !source_files_allow(listing->files, line.file))
		return;

	const struct source_file *const file = source_files_get(listing->files, line.file, image);

	margin_put(stdout, listing->selection, NULL);
	fputs("/* ", stdout);
	utf8_write_printable(stdout, text_base_name(line.file), "");
	printf(":%" PRIuPTR "%s */", line.number, file->doubt ? ", newer than the program" : "");
	if (line.number <= file->lines.count) {
		fputc(' ', stdout);
		utf8_write_printable(stdout, file->lines.items[line.number - 1], "\t");
	}
	fputc('\n', stdout);
}

static void put_routine(const struct assembly_listing *listing, const struct routine *routine)
{
	struct source_line last = { 0 };

	printf("\n%016" PRIx64 " <", start_of(routine));
	utf8_write_printable(stdout, routine->key.function->name, "");
	fputs(">: ", stdout);
	margin_put_total(stdout, listing->selection, routine->key.function->name, &routine->cells);
	fputs(" /* in ", stdout);
	utf8_write_printable(stdout, routine->key.image->file, "");
	fputs(" */\n", stdout);
	for (size_t i = 0; i < routine->count; i++) {
		const struct instruction *const instruction = &routine->items[i];

		if (instruction->line.file != last.file || instruction->line.number != last.number)
			put_source_line(listing, routine->key.image, instruction->line);
		last = instruction->line;
		margin_put(stdout, listing->selection, &instruction->cells);
		printf("%8" PRIx64 ":\t", instruction->address);
		utf8_write_printable(stdout, instruction->text, "\t");
		fputc('\n', stdout);
	}
}

static void put_routines(struct assembly_listing *listing)
{
	if (listing->codeless)
		cli_warning("%" PRIu64 " samples are in code that has no symbol, or no file to "
			    "disassemble",
			    listing->codeless);
	qsort(listing->items, listing->count, sizeof(struct routine *), compare_samples);
	margin_put_legend(stdout, listing->selection);
	for (size_t i = 0; i < listing->count; i++)
		put_routine(listing, listing->items[i]);
}

int annotate_assembly(const struct selection *selection, const struct words *objdump,
		      struct source_files *files)
{
	struct assembly_listing listing = { .selection = selection,
					    .files = files,
					    .routines = POOL_OF(struct routine, key) };

	selection_visit(selection, count_in_routine, &listing);

	const int result = disassemble(&listing, objdump);

	if (result == 0) {
		selection_visit(selection, count_in_instruction, &listing);
		put_routines(&listing);
	}
	arena_release(&listing.lists);
	pool_free(&listing.routines);
	pool_free(&listing.strings);
	return result;
}
