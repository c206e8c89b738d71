/* SPDX-License-Identifier: MIT */
/* opgprof: one image's samples and calls, as the gmon.out that gprof reads. */
#include "tools/oprofile/opreport.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/gmon_out.h>
#include <sys/param.h>

/* Each sampled address has a histogram of its own, of one bin of gprof's least size. */
enum { BIN_BYTES = 2 };

struct gmon {
	const struct selection *selection;
	const struct image *image;
	bool is_wide;
};

/* The samples at `to`, or with a `from` those below that call. */
struct arc {
	uint64_t samples;
	struct arc_key {
		uint64_t from, to;
	} key;
};

static void put_word(FILE *out, uint32_t word)
{
	fwrite(&word, sizeof(word), 1, out);
}

static void put_address(FILE *out, const struct gmon *gmon, uint64_t address)
{
	if (gmon->is_wide)
		fwrite(&address, sizeof(address), 1, out);
	else
		put_word(out, (uint32_t)address);
}

/* gprof adds up records of one range, so a count need not fit one. */
static void put_arc(FILE *out, const struct gmon *gmon, const struct arc *arc)
{
	static const char unit[16] = { 's', 'a', 'm', 'p', 'l', 'e', 's', [15] = '1' };

	for (uint64_t left = arc->samples; left;) {
		const uint16_t part = (uint16_t)MIN(left, UINT16_MAX);

		left -= part;
		fputc(arc->key.from ? GMON_TAG_CG_ARC : GMON_TAG_TIME_HIST, out);
		put_address(out, gmon, arc->key.from ? arc->key.from : arc->key.to);
		put_address(out, gmon, arc->key.to + (arc->key.from ? 0 : BIN_BYTES));
		put_word(out, arc->key.from ? part : 1);
		if (arc->key.from)
			continue;
		put_word(out, 1);
		fwrite(unit, sizeof(unit), 1, out);
		fwrite(&part, sizeof(part), 1, out);
	}
}

static void add_arc(struct pool *arcs, struct arc_key key, const struct stack *stack)
{
	((struct arc *)pool_intern(arcs, &key, sizeof(key)))->samples += stack->tally.samples;
}

static void print_gmon(FILE *out, const void *subject)
{
	const struct gmon *const gmon = subject;
	struct pool arcs = POOL_OF(struct arc, key);

	LIST_FOR_EACH(struct stack *const, item, &gmon->selection->columns[0].stacks) {
		struct location *const *const frames = (*item)->frames;

		if (frames[0]->key.image == gmon->image)
			add_arc(&arcs,
				(struct arc_key){ 0, frames[0]->address / BIN_BYTES * BIN_BYTES },
				*item);
		for (size_t i = 1; i < (*item)->depth; i++)
			if (frames[i]->key.image == gmon->image &&
			    frames[i - 1]->key.image == gmon->image &&
			    frames[i - 1]->function->name)
				add_arc(&arcs,
					(struct arc_key){ frames[i]->address,
							  frames[i - 1]->function->key.address },
					*item);
	}
	fputs(GMON_MAGIC, out);
	put_word(out, GMON_VERSION);
	for (size_t i = 0; i < sizeof(((struct gmon_hdr *)NULL)->spare); i++)
		fputc(0, out);
	POOL_FOR_EACH(const struct arc, arc, &arcs)
		put_arc(out, gmon, arc);
	pool_free(&arcs);
}

static int find_image(struct gmon *gmon)
{
	unsigned char identity[EI_NIDENT];

	if (gmon->selection->column_count != 1) {
		cli_error("gprof takes one event, and the profile has %zu",
			  gmon->selection->column_count);
		cli_hint("choose one with event:NAME");
		return -EINVAL;
	}
	LIST_FOR_EACH(struct stack *const, item, &gmon->selection->columns[0].stacks) {
		const struct image *const image = (*item)->frames[0]->key.image;

		if (gmon->image && image != gmon->image) {
			cli_error("gprof takes one image, and both %s and %s are selected",
				  gmon->image->key.path, image->key.path);
			return -EINVAL;
		}
		gmon->image = image;
	}

	FILE *const file = gmon->image && gmon->image->file ? fopen(gmon->image->file, "re") : NULL;
	const bool is_read = file && fread(identity, sizeof(identity), 1, file) == 1;

	if (file)
		fclose(file);
	if (!is_read)
		cli_error("gprof needs the file of the image that was recorded");
	gmon->is_wide = is_read && identity[EI_CLASS] == ELFCLASS64;
	return is_read ? 0 : -ENOENT;
}

int opgprof_main(int argc, const char **argv)
{
	static struct {
		char *output;
	} given;
	static const struct poptOption table[] = {
		TEXT("output-filename", 'o', output, "FILE", "write to FILE, not to gmon.out"),
		INCLUDE(options_for_input, "Input:"), INCLUDE(options_for_selecting, "Selecting:"),
		INCLUDE(options_for_symbols, "Symbols:"), CLI_COMMON_OPTIONS
	};
	const char *const *const operands =
		cli_parse(argc, argv, table, "[OPTION...] [TAG:LIST]... IMAGE", 0);
	struct view_options options = { .view = VIEW_SYMBOLS, .read.wants_chains = true };
	struct oprofile_view view = { 0 };
	struct gmon gmon = { .selection = &view.selection };
	int status = options_take(&options, operands);

	/* A program's name would select its libraries too. */
	if (!options.own_images.count)
		options.own_images = options.images;
	options.excludes_dependent |= !options.own_images.count;
	if (status == 0 &&
	    (oprofile_view_load(&view, &options, 0) < 0 || find_image(&gmon) < 0 ||
	     output_write(given.output ? given.output : "gmon.out", print_gmon, &gmon) < 0))
		status = EXIT_FAILURE;
	oprofile_view_free(&view);
	arena_release(&options.arena);
	return status;
}
