/* SPDX-License-Identifier: MIT */
/* Each function that has samples, with those of each instruction beside it. */
#include "tools/annotate/annotate.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char **arguments_for(struct arena *arena, const struct words *command, const char *file,
			    uint64_t start, uint64_t end)
{
	static const char *const fixed[] = { "-d", "-z", "--no-show-raw-insn" };
	LIST_OF(char *) arguments = { 0 };

	LIST_ADD(arena, &arguments, arena_strdup(arena, command->items[0]));
	for (size_t i = 0; i < ARRAY_LENGTH(fixed); i++)
		LIST_ADD(arena, &arguments, arena_strdup(arena, fixed[i]));
	LIST_ADD(arena, &arguments, arena_printf(arena, "--start-address=0x%" PRIx64, start));
	LIST_ADD(arena, &arguments, arena_printf(arena, "--stop-address=0x%" PRIx64, end));
	for (size_t i = 1; i < command->count; i++)
		LIST_ADD(arena, &arguments, arena_strdup(arena, command->items[i]));
	/* A leading '-' or '@' would not be taken for a file's name. */
	LIST_ADD(arena, &arguments, arena_printf(arena, "%s%s", *file == '/' ? "" : "./", file));
	LIST_ADD(arena, &arguments, NULL);
	return arguments.items;
}

static int start_writing_to(int fd, char *const *arguments, pid_t *child)
{
	posix_spawn_file_actions_t actions;
	int error = posix_spawn_file_actions_init(&actions);

	if (error)
		return -error;
	error = posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO);
	if (!error)
		error = posix_spawnp(child, arguments[0], &actions, NULL, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	return -error;
}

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
	size_t context;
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

static void take_instruction(struct batch *batch, uint64_t address, const char *text)
{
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

/* An instruction's line is "ADDRESS:", blanks with a tab among them, and its text. */
static void read_instructions(FILE *input, struct batch *batch)
{
	char *line = NULL;
	size_t size = 0;
	uint64_t address;

	while (getline(&line, &size, input) > 0) {
		char *const end = strchrnul(line, ':');
		const struct span digits = span_trim((struct span){ line, (size_t)(end - line) });

		if (!strchr(end, '\t') || !parse_number(digits, 16, &address))
			continue;
		end[strcspn(end, "\n")] = '\0';
		take_instruction(batch, address, end + 1 + strspn(end + 1, " \t"));
	}
	free(line);
}

/* Has objdump, or a program that takes its options, disassemble part of a file. */
static int objdump_run(const struct words *command, const char *file, uint64_t start, uint64_t end,
		       struct batch *batch)
{
	const char *const program = command->items[0];
	int fds[2], status = 0;
	pid_t child = 0;

	if (pipe2(fds, O_CLOEXEC) != 0) {
		cli_error("cannot run %s: %s", program, strerror(errno));
		return -EINVAL;
	}
	/* If it is ignored, a child leaves no status. */
	signal(SIGCHLD, SIG_DFL);

	struct arena arena = { 0 };
	const int error =
		start_writing_to(fds[1], arguments_for(&arena, command, file, start, end), &child);
	FILE *const input = cli_must(fdopen(fds[0], "r"));

	arena_release(&arena);
	close(fds[1]);
	read_instructions(input, batch);
	fclose(input);
	if (error) {
		cli_error("cannot run %s: %s", program, strerror(-error));
		cli_hint("install binutils, or name a disassembler with --objdump");
		return -EINVAL;
	}
	if (waitpid(child, &status, 0) == child && status == 0)
		return 0;
	cli_error("%s could not disassemble %s", program, file);
	cli_hint("for another CPU's code, name its disassembler with --objdump");
	return -EINVAL;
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
		result = objdump_run(objdump, path, start_of(*first), stop, &batch);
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

static int disassemble(struct assembly_listing *listing, const struct words *objdump)
{
	int result = 0;

	POOL_FOR_EACH(struct routine, routine, &listing->routines)
		if (routine->key.function->name && routine->key.image->file &&
		    selection_reaches_threshold(listing->selection, &routine->cells))
			LIST_ADD(&listing->lists, listing, routine);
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
	if (!oprofile) {
		fputs(" /* in ", stdout);
		utf8_write_printable(stdout, routine->key.image->file, "");
		fputs(" */", stdout);
	}
	putchar('\n');
	for (size_t i = 0, sampled = 0, shown = 0; i < routine->count; i++) {
		const struct instruction *const instruction = &routine->items[i];

		if (listing->context < CONTEXT_OF_HOTTEST) {
			while (sampled < routine->count && (!routine->items[sampled].cells.count ||
							    sampled + listing->context < i))
				sampled++;
			if (sampled == routine->count || sampled > i + listing->context)
				continue;
		}
		if (shown < i) {
			margin_put(stdout, listing->selection, NULL);
			puts("/* ... */");
		}
		shown = i + 1;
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
		      struct source_files *files, size_t context)
{
	struct assembly_listing listing = { .selection = selection,
					    .context = context,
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
