/* SPDX-License-Identifier: MIT */
#include "tools/report/kernel_cache.h"

#include "tools/common/cli.h"
#include "tools/perfdata/cache.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Change it with the layout, or with the choice among a function's aliases. */
#define CACHE_MAGIC UINT64_C(0x316d79736b76706f)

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

struct cache_image {
	char *bytes;
	size_t size;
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

static bool is_sound(const struct kernel_cache *cache)
{
	const char *const bytes = cache->bytes;
	const struct cache_header *const header = cache->bytes;

	return cache->size > sizeof(*header) && cache->size % sizeof(uint64_t) == 0 &&
	       header->magic == CACHE_MAGIC && bytes[cache->size - 1] == '\0' &&
	       header->count <= (cache->size - sizeof(*header)) / sizeof(struct cached_symbol) &&
	       header->sum == sum_of(bytes, cache->size);
}

bool kernel_cache_load(struct kernel_cache *cache, const char *build_id)
{
	char *const path = cache_path(CACHE_KERNELS, build_id);
	const int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	struct stat status;
	void *bytes = MAP_FAILED;

	free(path);
	if (fd < 0)
		return false;
	if (fstat(fd, &status) == 0 && status.st_uid == geteuid())
		bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (bytes == MAP_FAILED)
		return false;
	*cache = (struct kernel_cache){ bytes, (size_t)status.st_size };
	if (is_sound(cache))
		return true;
	kernel_cache_free(cache);
	return false;
}

static int compare_distance(const void *wanted, const void *item)
{
	const int64_t distance = *(const int64_t *)wanted;
	const struct cached_symbol *const symbol = item;

	return distance < symbol->start ? -1 : distance >= (int64_t)symbol->start + symbol->size;
}

void kernel_cache_pick(const struct kernel_cache *cache, uint64_t anchor,
		       const struct location *locations, uint64_t base, struct symbol_table *table)
{
	const struct cache_header *const header = cache->bytes;

	table->count = 0;
	for (const struct location *location = locations; location; location = location->next) {
		const int64_t distance = (int64_t)(base + location->key.offset - anchor);
		const struct cached_symbol *const found =
			bsearch(&distance, header + 1, (size_t)header->count, sizeof(*found),
				compare_distance);

		if (!found || found->name >= cache->size)
			continue;

		const uint64_t start = anchor + (uint64_t)(int64_t)found->start;

		APPEND(table->symbols, table->count) = (struct symbol){
			.start = start,
			.end = start + found->size < start ? UINT64_MAX : start + found->size,
			.name = (const char *)cache->bytes + found->name,
		};
	}
	symbol_table_sort(table);
}

void kernel_cache_free(struct kernel_cache *cache)
{
	if (cache->bytes)
		munmap(cache->bytes, cache->size);
	cache->bytes = NULL;
}

static bool is_kept(const struct symbol *symbol, uint64_t anchor)
{
	return symbol->name && symbol->start - anchor + INT32_MAX < UINT32_MAX;
}

static bool write_image(void *user, int fd)
{
	const struct cache_image *const image = user;

	return write(fd, image->bytes, image->size) == (ssize_t)image->size;
}

void kernel_cache_store(const char *build_id, uint64_t anchor, const struct symbol_table *table)
{
	const struct symbol *const end = table->symbols + table->count;
	struct cache_header header = { .magic = CACHE_MAGIC };
	size_t size = sizeof(header);

	for (const struct symbol *symbol = table->symbols; symbol < end; symbol++) {
		if (is_kept(symbol, anchor)) {
			header.count++;
			size += sizeof(struct cached_symbol) + strlen(symbol->name) + 1;
		}
	}
	size += -size % sizeof(uint64_t);

	char *const bytes = cli_must(calloc(1, size)), *const path =
							       cache_path(CACHE_KERNELS, build_id);
	struct cached_symbol *cached = (void *)(bytes + sizeof(header));
	char *name = (char *)(cached + header.count);

	for (const struct symbol *symbol = table->symbols; symbol < end; symbol++) {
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
	if (path)
		cache_store(path, write_image, &(struct cache_image){ bytes, size });
	free(path);
	free(bytes);
}
