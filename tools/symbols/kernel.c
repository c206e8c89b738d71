/* SPDX-License-Identifier: MIT */
#include "tools/symbols/symbols.h"

#include "support/kallsyms.h"
#include "tools/common/cache.h"
#include "tools/perfdata/build_id.h"
#include "tools/perfdata/modules.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* If an address is still 0 after so many, all are hidden. */
enum { FIRST_LINES = 64 };

/* The kernel itself, with the name "", or a module. */
struct kernel_part {
	struct symbol_table symbols;
	void *cache; /* the mapped file that stands in for `symbols`, or NULL */
	size_t cache_size;
	uint64_t anchor; /* from which the cache counts */
	bool is_sorted;
	uint64_t text, stext, etext;
	char name[];
};

struct kernel kernel_new(const char *root, struct pool *strings)
{
	return (struct kernel){ .root = root,
				.strings = strings,
				.parts = POOL_OF(struct kernel_part, name) };
}

void kernel_free(struct kernel *kernel)
{
	POOL_FOR_EACH(struct kernel_part, part, &kernel->parts) {
		free(part->symbols.items);
		if (part->cache)
			munmap(part->cache, part->cache_size);
	}
	pool_free(&kernel->parts);
	arena_release(&kernel->names);
}

static const char *without_brackets(const struct kernel *kernel, const char *module)
{
	return text_format(kernel->strings, "%.*s", (int)strlen(module) - 2, module + 1);
}

const char *kernel_build_id(const struct kernel *kernel, const char *module)
{
	const struct build_id id =
		build_id_of_kernel(kernel->root, module ? without_brackets(kernel, module) : NULL);

	return build_id_text(kernel->strings, id.bytes, id.size);
}

static struct kernel_part *part_named(struct kernel *kernel, const char *module)
{
	return pool_intern(&kernel->parts, module ? module : "", module ? strlen(module) + 1 : 1);
}

/* Unless all is wanted, it stops once it knows where the kernel's text starts. */
static bool take_symbol(void *user, const struct kallsyms_entry *symbol)
{
	struct kernel *const kernel = user;
	const uint64_t address = symbol->address;
	struct kernel_part *const part =
		symbol->module ? part_named(kernel, symbol->module) : kernel->core;

	if (!address)
		return kernel->has_read_all || kernel->hidden_count++ < FIRST_LINES;
	kernel->shows_addresses = true;
	if (kernel->has_read_all && !part->is_sorted && *symbol->name.start != '$')
		LIST_ADD(NULL, &part->symbols,
			 (struct symbol){
				 .start = address,
				 .end = UINT64_MAX,
				 .name = symbol->is_code
						 ? arena_strndup(&kernel->names, symbol->name.start,
								 symbol->name.length)
						 : NULL,
				 .is_global = symbol->is_global,
				 .is_weak = symbol->is_weak,
			 });
	if (*symbol->name.start == '_' && symbol->name.length <= strlen("_stext")) {
		if (span_equals(symbol->name, "_text"))
			part->text = address;
		else if (span_equals(symbol->name, "_stext"))
			part->stext = address;
		else if (span_equals(symbol->name, "_etext"))
			part->etext = address;
	}
	return kernel->has_read_all || !kernel->core->stext || address <= kernel->core->stext;
}

static void read_kallsyms(struct kernel *kernel, bool wants_all)
{
	if (kernel->has_read_all || (kernel->core && !wants_all))
		return;
	kernel->core = part_named(kernel, NULL);
	kernel->has_read_all = wants_all;
	kallsyms_visit(kernel->root, take_symbol, kernel);
}

static void take_address(void *user, const struct loaded_module *module)
{
	struct loaded_module *const wanted = user;

	if (strcmp(module->name, wanted->name) == 0)
		wanted->start = module->start;
}

uint64_t kernel_address(struct kernel *kernel, const char *module, const char *symbol)
{
	if (module) {
		struct loaded_module wanted = { .name = without_brackets(kernel, module) };

		modules_visit(kernel->root, take_address, &wanted);
		return wanted.start;
	}
	read_kallsyms(kernel, false);
	if (strcmp(symbol, "_text") == 0)
		return kernel->core->text;
	return strcmp(symbol, "_stext") == 0 ? kernel->core->stext : 0;
}

bool kernel_shows_addresses(struct kernel *kernel)
{
	read_kallsyms(kernel, false);
	return kernel->shows_addresses;
}

/*
 * The running kernel takes longer to print its symbols than a report takes for all the rest, so
 * they are kept between reports. Only their distances from an anchor are: where the kernel was
 * loaded is a secret, and changes at each boot.
 *
 * Change this with the layout, or with the choice among a function's aliases.
 */
#define CACHE_MAGIC UINT64_C(0x326d79736b76706f)

/* Then the symbols, and then their names. */
struct cache_header {
	uint64_t magic;
	uint64_t sum; /* of all that follows */
	uint64_t count;
};

struct cached_symbol {
	int32_t start;
	uint32_t size, name;
};

/* A damaged file must not give wrong names. */
static uint64_t sum_of(const char *file, size_t size)
{
	uint64_t sum = 0, running = size, word;

	for (size_t at = offsetof(struct cache_header, count); at < size; at += sizeof(word)) {
		memcpy(&word, file + at, sizeof(word));
		running += word;
		sum += running;
	}
	return sum ^ running << 1;
}

static bool is_sound(const void *file, size_t size)
{
	const char *const bytes = file;
	const struct cache_header *const header = file;

	return size > sizeof(*header) && size % sizeof(uint64_t) == 0 &&
	       header->magic == CACHE_MAGIC && bytes[size - 1] == '\0' &&
	       header->count <= (size - sizeof(*header)) / sizeof(struct cached_symbol) &&
	       header->sum == sum_of(bytes, size);
}

static void load_cache(struct kernel_part *part, const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (fd < 0)
		return;
	if (fstat(fd, &status) == 0 && status.st_uid == geteuid()) {
		part->cache_size = (size_t)status.st_size;

		void *const bytes = mmap(NULL, part->cache_size, PROT_READ, MAP_PRIVATE, fd, 0);

		if (bytes != MAP_FAILED && is_sound(bytes, part->cache_size))
			part->cache = bytes;
		else if (bytes != MAP_FAILED)
			munmap(bytes, part->cache_size);
	}
	close(fd);
}

static int compare_distance(const void *wanted, const void *item)
{
	const int64_t distance = *(const int64_t *)wanted;
	const struct cached_symbol *const symbol = item;

	return distance < symbol->start ? -1 : distance >= (int64_t)symbol->start + symbol->size;
}

struct symbol kernel_symbol_at(const struct kernel_part *part, uint64_t address)
{
	if (!part->cache) {
		const struct symbol *const found = symbol_table_find(&part->symbols, address);

		return found ? *found : (struct symbol){ 0 };
	}

	const struct cache_header *const header = part->cache;
	const int64_t distance = (int64_t)(address - part->anchor);
	const struct cached_symbol *const found = bsearch(
		&distance, header + 1, (size_t)header->count, sizeof(*found), compare_distance);

	if (!found || found->name >= part->cache_size)
		return (struct symbol){ 0 };
	return (struct symbol){ .start = part->anchor + (uint64_t)(int64_t)found->start,
				.name = (const char *)part->cache + found->name };
}

static bool is_kept(const struct symbol *symbol, uint64_t anchor)
{
	return symbol->name && symbol->start - anchor + INT32_MAX < UINT32_MAX;
}

static int write_span(void *user, int fd)
{
	const struct span *const bytes = user;

	return write(fd, bytes->start, bytes->length) == (ssize_t)bytes->length ? 0 : -EIO;
}

/* A failure only makes the next report slower. */
static void store_cache(const char *path, uint64_t anchor, const struct symbol_table *table)
{
	const struct symbol *const end = table->items + table->count;
	struct cache_header header = { .magic = CACHE_MAGIC };
	size_t size = sizeof(header);

	for (const struct symbol *symbol = table->items; symbol < end; symbol++) {
		if (is_kept(symbol, anchor)) {
			header.count++;
			size += sizeof(struct cached_symbol) + strlen(symbol->name) + 1;
		}
	}
	size += -size % sizeof(uint64_t);

	char *const bytes = cli_must(calloc(1, size));
	struct cached_symbol *cached = (void *)(bytes + sizeof(header));
	char *name = (char *)(cached + header.count);

	for (const struct symbol *symbol = table->items; symbol < end; symbol++) {
		const uint64_t length = symbol->end - symbol->start;

		if (!is_kept(symbol, anchor))
			continue;
		/* The last one reaches the top of memory, and its length would give its address. */
		*cached++ = (struct cached_symbol){ (int32_t)(symbol->start - anchor),
						    symbol->end == UINT64_MAX || length > UINT32_MAX
							    ? UINT32_MAX
							    : (uint32_t)length,
						    (uint32_t)(name - bytes) };
		name = stpcpy(name, symbol->name) + 1;
	}
	memcpy(bytes, &header, sizeof(header));
	header.sum = sum_of(bytes, size);
	memcpy(bytes, &header, sizeof(header));
	cache_store(path, write_span, &(struct span){ bytes, size });
	free(bytes);
}

const struct kernel_part *kernel_symbols(struct kernel *kernel, const char *module)
{
	struct kernel_part *const part = part_named(kernel, module);
	struct symbol_table *const table = &part->symbols;
	/* Only the running kernel's build ids are sure to go with its symbols. */
	const char *const id = *kernel->root ? NULL : kernel_build_id(kernel, module);

	part->anchor = id ? kernel_address(kernel, module, "_stext") : 0;

	char *const path = part->anchor ? cache_path(CACHE_KERNELS, id) : NULL;

	if (path && !part->cache && !kernel->has_read_all)
		load_cache(part, path);
	if (!part->cache && !part->is_sorted) {
		read_kallsyms(kernel, true);
		/* A kernel's map may reach further, over code that was loaded later. */
		for (size_t i = 0; part->etext && i < table->count; i++)
			if (table->items[i].start >= part->etext)
				table->items[i].name = NULL;
		symbol_table_sort(table);
		if (path && table->count)
			store_cache(path, part->anchor, table);
	}
	part->is_sorted = true;
	free(path);
	return part->cache || table->count ? part : NULL;
}
