/* SPDX-License-Identifier: MIT */
#include "tools/report/symbols.h"

#include "tools/perfdata/printable.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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
			function->line = binary_first_line(located->binary, key.address);
	}
	return function;
}

/* Grows outwards, from the innermost call. */
struct inlined_chain {
	const struct namer *namer;
	struct location *location;
};

static void add_inlined(void *user, const struct inlined_call *call)
{
	const struct inlined_chain *const chain = user;
	struct profile *const profile = chain->namer->profile;
	struct location *const location = chain->location;
	/*
	 * It has no address of its own, and the reason keeps it from a copy that was not
	 * inlined.
	 */
	const struct function_key key = { .image = chain->namer->image->key.path,
					  .symbol = call->symbol,
					  .reason = pool_string(&profile->strings, "inlined") };
	struct function *const function = pool_intern(&profile->functions, &key, sizeof(key));

	if (!function->name) {
		function->name = text_format(
			&profile->strings, "%s (inlined)",
			demangle(&profile->strings, key.symbol, chain->namer->options->demangling));
		function->line = call->opening;
		function->is_kernel = location->function->is_kernel;
		function->is_inlined = true;
	}
	location->inlined =
		cli_must(arena_copy(&profile->inlined_locations, location, sizeof(*location)));
	location->inlined->function = function;
	location->line = call->call;
}

static void resolve_location(const struct namer *namer, struct location *location)
{
	const struct image_key *const image = &namer->image->key;
	const struct located *const located = &namer->located;
	const struct symbol own = { .name = image->symbol };
	const struct symbol *symbol =
		image->kind == IMAGE_KERNEL_SYMBOL || image->kind == IMAGE_GENERATED ? &own : NULL;
	bool has_address = located->symbols != NULL;

	location->address = located->base + location->key.offset;
	if (located->binary && image->kind != IMAGE_KERNEL)
		has_address =
			binary_address(located->binary, location->key.offset, &location->address);
	if (has_address)
		symbol = symbol_table_find(located->symbols, location->address);
	if (has_address && located->binary && namer->options->wants_lines)
		location->line = binary_line(located->binary, location->address);
	location->function = function_of(namer, symbol);
	if (has_address && located->binary && namer->options->wants_inlined)
		binary_inlined(located->binary, location->address, namer->options->wants_lines,
			       add_inlined, &(struct inlined_chain){ namer, location });
}

/* One image at a time, so that only one file's symbols are ever in memory. */
static void resolve_images(struct profile *profile, const struct symbol_options *options,
			   bool of_kernel)
{
	struct locator locator = locator_new(&options->search, &profile->strings);

	for (size_t i = 0; i < profile->images.count; i++) {
		struct image *const image = profile->images.items[i];

		if (!image->locations || (image->key.kind >= IMAGE_KERNEL) != of_kernel)
			continue;

		const struct namer namer = { profile, options, image,
					     locate(&locator, image, options->wants_lines) };

		for (struct location *location = image->locations; location;
		     location = location->next)
			resolve_location(&namer, location);
		if (namer.located.binary && image->key.kind != IMAGE_VDSO)
			image->file = binary_path(namer.located.binary);
		binary_close(namer.located.binary);
	}
	locator_free(&locator);
}

static void add_with_inlined(struct pool *stacks, const struct stack *stack)
{
	size_t depth = 0;

	for (size_t i = 0; i < stack->depth; i++)
		for (const struct location *frame = stack->frames[i]; frame; frame = frame->inlined)
			depth++;

	struct stack *const whole = cli_must(malloc(sizeof(*whole) + depth * sizeof(void *)));
	size_t place = depth;

	whole->origin = stack->origin;
	for (size_t i = stack->depth; i-- > 0;)
		for (struct location *frame = stack->frames[i]; frame; frame = frame->inlined)
			whole->frames[--place] = frame;

	struct stack *const kept =
		pool_intern(stacks, (char *)whole + offsetof(struct stack, origin),
			    (1 + depth) * sizeof(void *));

	kept->depth = depth;
	kept->tally = stack->tally;
	free(whole);
}

static void add_inlined_frames(struct profile *profile)
{
	struct pool plain = profile->stacks;

	profile->stacks = POOL_OF(struct stack, origin);
	for (size_t i = 0; i < plain.count; i++)
		add_with_inlined(&profile->stacks, plain.items[i]);
	pool_free(&plain);
}

static void point_out_generated_code(const struct profile *profile)
{
	/* Fewer say nothing about a program. */
	enum { TELLING_SAMPLES = 50 };
	uint64_t all = 0, nameless = 0;

	for (size_t i = 0; i < profile->stacks.count; i++) {
		const struct stack *const stack = profile->stacks.items[i];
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

void symbols_resolve(struct profile *profile, const struct symbol_options *options)
{
	for (size_t i = 0; i < profile->locations.count; i++) {
		struct location *const location = profile->locations.items[i];

		location->next = location->key.image->locations;
		location->key.image->locations = location;
	}
	/* The kernel and its modules share kallsyms, which is freed before the rest is read. */
	resolve_images(profile, options, true);
	resolve_images(profile, options, false);
	if (options->wants_inlined)
		add_inlined_frames(profile);
	point_out_generated_code(profile);
}
