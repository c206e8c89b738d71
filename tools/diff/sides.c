/* SPDX-License-Identifier: MIT */
/* Loads two profiles, and finds which code in one is which in the other. */
#include "tools/diff/diff.h"

#include "support/file.h"
#include "tools/perfdata/perf_file.h"
#include "tools/view/selection.h"

struct image_symbols {
	bool has_named[SIDES], has_unnamed[SIDES];
	const char *missing[SIDES]; /* why its symbols could not be read */
	bool is_reported;
	const char *name;
};

static int load_side(struct side *side)
{
	static const char *here[] = { "." };

	if (is_perf_data(side->path)) {
		side->options.read.inputs = (struct words){ &side->path, 1 };
	} else {
		side->options.read.session_dir = side->path;
		/* It is a folder of a session, such as oprofile_data/previous. */
		if (file_exists("%s/perf.data", side->path))
			side->options.read.sessions = (struct words){ here, 1 };
	}
	return view_load(&side->profile, &side->options);
}

const char *sides_image_name(const struct sides *sides, const char *path)
{
	const char *const base = *path == '/' ? text_base_name(path) : path;
	/* A library's file changes its name with each version. */
	const char *const version = strstr(base, ".so.");
	const char *const name =
		version ? text_format(sides->strings, "%.*s.so", (int)(version - base), base)
			: pool_string(sides->strings, base);

	return name == sides->programs[OLD] ? sides->programs[NEW] : name;
}

/* The program with the most samples. */
static const char *main_program(const struct sides *sides, const struct profile *profile)
{
	struct program_samples {
		uint64_t samples;
		const char *path;
	} most = { 0 };
	struct pool programs = POOL_OF(struct program_samples, path);

	POOL_FOR_EACH(const struct stack, stack, &profile->stacks) {
		struct program_samples *const program = pool_intern(
			&programs, &stack->labels->of[LABEL_APPLICATION], sizeof(const char *));

		program->samples += stack->tally.samples;
		if (program->samples > most.samples)
			most = *program;
	}
	pool_free(&programs);
	return most.path ? sides_image_name(sides, most.path) : NULL;
}

static bool has_program(const struct sides *sides, const struct profile *profile, const char *name)
{
	for (size_t i = 0; i < profile->labels.count; i++)
		if (sides_image_name(sides, application_of(profile->labels.items[i])) == name)
			return true;
	return false;
}

/* Two builds must both be kept for their symbols, and so often have two names. */
static void match_programs(struct sides *sides)
{
	const char *const old = main_program(sides, &sides->items[OLD].profile);
	const char *const new = main_program(sides, &sides->items[NEW].profile);

	if (!old || !new || has_program(sides, &sides->items[NEW].profile, old) ||
	    has_program(sides, &sides->items[OLD].profile, new))
		return;
	cli_warning("%s is taken for the new version of %s", new, old);
	sides->programs[OLD] = old;
	sides->programs[NEW] = new;
}

static struct image_symbols *symbols_of(const struct sides *sides, struct pool *images,
					const struct function *function)
{
	const char *const name = sides_image_name(sides, function->key.image);

	return pool_intern(images, &name, sizeof(name));
}

static void survey_symbols(const struct sides *sides, struct pool *images, size_t side)
{
	POOL_FOR_EACH(const struct function, function, &sides->items[side].profile.functions) {
		struct image_symbols *const image = symbols_of(sides, images, function);

		*(function->name ? &image->has_named[side] : &image->has_unnamed[side]) = true;
		if (!function->name && strcmp(function->key.reason, "no symbols") != 0)
			image->missing[side] = function->key.reason;
	}
}

/* Otherwise each function of an image that the other side cannot name would seem to be new. */
static void drop_lone_names(struct sides *sides, struct pool *images, size_t side)
{
	const size_t other = side == OLD ? NEW : OLD;

	POOL_FOR_EACH(struct function, function, &sides->items[side].profile.functions) {
		struct image_symbols *const image = symbols_of(sides, images, function);
		const bool lacks_symbols = image->missing[other] ||
					   (image->has_unnamed[other] && !image->has_named[other] &&
					    !image->has_unnamed[side]);

		if (!function->name || !lacks_symbols)
			continue;
		if (!image->is_reported)
			cli_warning("%s has no symbols in %s, so it is compared as a whole",
				    image->name, sides->items[other].path);
		image->is_reported = true;
		function->name = NULL;
	}
}

int sides_load(struct sides *sides, const char *const paths[SIDES],
	       const struct view_options *options, struct pool *strings)
{
	struct pool images = POOL_OF(struct image_symbols, name);

	*sides = (struct sides){ .strings = strings };
	for (size_t i = 0; i < SIDES; i++)
		sides->items[i] = (struct side){ paths[i], *options, profile_new() };
	if (load_side(&sides->items[OLD]) < 0 || load_side(&sides->items[NEW]) < 0)
		return -EINVAL;
	match_programs(sides);
	for (size_t i = 0; i < SIDES; i++)
		survey_symbols(sides, &images, i);
	for (size_t i = 0; i < SIDES; i++)
		drop_lone_names(sides, &images, i);
	pool_free(&images);
	return 0;
}
