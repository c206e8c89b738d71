/* SPDX-License-Identifier: MIT */
#include "tools/report/symbols.h"

#include "tools/perfdata/printable.h"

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

static void resolve_location(const struct namer *namer, struct location *location)
{
	const struct image_key *const image = &namer->image->key;
	const struct located *const located = &namer->located;
	const struct symbol own = { .name = image->symbol };
	const struct symbol *symbol = image->kind == IMAGE_KERNEL_SYMBOL ? &own : NULL;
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
}
