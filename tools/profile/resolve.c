/* SPDX-License-Identifier: MIT */
/* Names the locations of a profile, once all of its samples are read. */
#include "tools/profile/profile.h"

#include <inttypes.h>
#include <stdlib.h>

struct namer {
	struct profile *profile;
	const struct symbol_options *options;
	const struct image *image;
	struct located located;
};

static const char *without_current_version(struct pool *strings, const char *symbol)
{
	const char *const version = strstr(symbol, "@@");

	return version ? text_format(strings, "%.*s", (int)(version - symbol), symbol)
		       : pool_string(strings, symbol);
}

static struct function *function_of(const struct namer *namer, const struct symbol *symbol)
{
	struct profile *const profile = namer->profile;
	const struct located *const located = &namer->located;
	struct function_key key = { .image = namer->image->key.path };

	if (symbol) {
		key.address = symbol->start;
		key.symbol = without_current_version(&profile->strings, symbol->name);
	} else {
		key.reason = pool_string(&profile->strings,
					 located->reason ? located->reason : "no symbols");
	}

	struct function *const function = pool_intern(&profile->functions, &key, sizeof(key));

	function->is_kernel = namer->image->key.kind >= IMAGE_KERNEL;
	if (key.symbol && !function->name) {
		function->name =
			demangle(&profile->strings, key.symbol, namer->options->demangling);
		if (namer->options->wants_lines && located->binary)
			function->line = debug_info_first_line(binary_debug_info(located->binary),
							       key.address);
	}
	return function;
}

/* The chain of a location's inlined frames grows outwards, from the innermost call. */
static void add_inlined(const struct namer *namer, struct location *location,
			const struct inlined_call *call)
{
	struct profile *const profile = namer->profile;
	/* It has no address, and the reason keeps it from a copy that was not inlined. */
	const struct function_key key = { .image = namer->image->key.path,
					  .symbol = call->symbol,
					  .reason = pool_string(&profile->strings, "inlined") };
	struct function *const function = pool_intern(&profile->functions, &key, sizeof(key));

	if (!function->name) {
		function->name = text_format(
			&profile->strings, "%s (inlined)",
			demangle(&profile->strings, key.symbol, namer->options->demangling));
		function->line = call->opening;
		function->is_kernel = location->function->is_kernel;
		function->is_inlined = true;
	}
	location->inlined = arena_copy(&profile->inlined_locations, location, sizeof(*location));
	location->inlined->function = function;
	location->line = call->call;
}

static void resolve_location(const struct namer *namer, struct location *location)
{
	const struct image_key *const image = &namer->image->key;
	const struct symbol_options *const options = namer->options;
	struct binary *const binary = namer->located.binary;
	struct symbol own = { 0 };
	struct inlined_call calls[MAX_INLINED_CALLS];

	location->address = namer->located.base + location->key.offset;
	if (image->kind == IMAGE_KERNEL_SYMBOL || image->kind == IMAGE_GENERATED)
		own.name = image->symbol;
	else if (namer->located.kernel)
		own = kernel_table_find(namer->located.kernel, location->address);
	if (!binary || (image->kind != IMAGE_KERNEL &&
			!binary_address(binary, location->key.offset, &location->address))) {
		location->function = function_of(namer, own.name ? &own : NULL);
		return;
	}
	location->function =
		function_of(namer, symbol_table_find(binary_symbols(binary), location->address));
	if (options->wants_lines)
		location->line = debug_info_line(binary_debug_info(binary), location->address);
	if (!options->wants_inlined)
		return;

	const size_t count = debug_info_inlined(binary_debug_info(binary), location->address,
						options->wants_lines, calls);

	for (size_t i = 0; i < count; i++)
		add_inlined(namer, location, &calls[i]);
}

/* One image at a time, so that only one file's symbols are ever in memory. */
static void resolve_images(struct profile *profile, const struct symbol_options *options,
			   struct locator *locator, bool of_kernel)
{
	POOL_FOR_EACH(struct image, image, &profile->images) {
		if (!image->waiting || (image->key.kind >= IMAGE_KERNEL) != of_kernel)
			continue;

		const struct namer namer = { profile, options, image,
					     locate(locator, image, options->wants_lines) };

		for (struct location *location = image->waiting; location;
		     location = location->next)
			resolve_location(&namer, location);
		if (namer.located.binary && image->key.kind != IMAGE_VDSO)
			image->file = binary_path(namer.located.binary);
		binary_close(namer.located.binary);
	}
	locator_free(locator);
}

static void start_on_kernel(const struct profile *profile, struct locator *locator)
{
	bool has_modules = false;

	POOL_FOR_EACH(const struct image, image, &profile->images)
		has_modules |= image->waiting && image->key.kind == IMAGE_MODULE;
	POOL_FOR_EACH(const struct image, image, &profile->images)
		if (image->waiting)
			locate_ahead(locator, image, has_modules);
}

static void add_with_inlined(struct profile *profile, const struct stack *stack)
{
	size_t depth = 0;

	for (size_t i = 0; i < stack->depth; i++)
		for (const struct location *frame = stack->frames[i]; frame; frame = frame->inlined)
			depth++;

	struct stack *const whole = cli_must(malloc(sizeof(*whole) + depth * sizeof(void *)));
	size_t place = depth;

	whole->labels = stack->labels;
	for (size_t i = stack->depth; i-- > 0;)
		for (struct location *frame = stack->frames[i]; frame; frame = frame->inlined)
			whole->frames[--place] = frame;
	whole->depth = depth;
	profile_stack(profile, whole)->tally = stack->tally;
	free(whole);
}

static void add_inlined_frames(struct profile *profile)
{
	struct pool plain = profile->stacks;

	profile->stacks = POOL_OF(struct stack, labels);
	for (size_t i = 0; i < plain.count; i++)
		add_with_inlined(profile, plain.items[i]);
	pool_free(&plain);
}

static void point_out_generated_code(const struct profile *profile)
{
	/* Fewer say nothing about a program. */
	enum { TELLING_SAMPLES = 50 };
	uint64_t all = 0, nameless = 0;

	POOL_FOR_EACH(const struct stack, stack, &profile->stacks) {
		const struct image_key *const image = &stack->frames[0]->key.image->key;

		all += stack->tally.samples;
		if (image->kind == IMAGE_NO_FILE && strcmp(image->path, ANONYMOUS_NAME) == 0)
			nameless += stack->tally.samples;
	}
	if (nameless < TELLING_SAMPLES || nameless < all / 4)
		return;
	cli_warning("%" PRIu64 " samples are in generated code that has no names", nameless);
	cli_hint("have the program write a perf map, as with node --perf-basic-prof; see "
		 "opev-report(1)");
}

void profile_resolve(struct profile *profile, const struct symbol_options *options)
{
	struct locator for_files = locator_new(&options->search, &profile->strings);
	struct locator for_kernel = locator_new(&options->search, &profile->strings);

	POOL_FOR_EACH(struct location, location, &profile->locations) {
		location->alone = NULL; /* its stack may be replaced */
		location->next = location->key.image->waiting;
		location->key.image->waiting = location;
	}
	/* For lines, a vmlinux among the debug files may take the place of kallsyms. */
	if (!options->wants_lines)
		start_on_kernel(profile, &for_kernel);
	resolve_images(profile, options, &for_files, false);
	resolve_images(profile, options, &for_kernel, true);
	if (options->wants_inlined && !options->keeps_stacks)
		add_inlined_frames(profile);
	point_out_generated_code(profile);
}
