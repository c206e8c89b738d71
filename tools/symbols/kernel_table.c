/* SPDX-License-Identifier: MIT */
#include "tools/symbols/kernel_table.h"

#include "tools/common/cache.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* Change this with the layout. */
#define FILE_MAGIC UINT64_C(0x336d79736b76706f)
#define NO_NAME UINT32_MAX

/* Then the symbols, and then their names, padded to whole words. */
struct file_header {
	uint64_t magic, sum, count;
};

/* It ends where the next one starts. */
struct kernel_symbol {
	uint64_t start;
	uint32_t name; /* its place among the names; data has NO_NAME */
	uint16_t is_global, is_weak;
};

static uint32_t add_name(struct kernel_table *table, struct span name)
{
	const size_t place = table->names_size;

	table->names_size += name.length + 1;
	if (table->names_size > table->names_room) {
		table->names_room = 2 * table->names_size;
		table->names = cli_must(realloc(table->names, table->names_room));
	}
	memcpy(table->names + place, name.start, name.length + 1);
	return (uint32_t)place;
}

void kernel_table_add(struct kernel_table *table, const struct kallsyms_entry *entry)
{
	const uint32_t name = entry->is_code ? add_name(table, entry->name) : NO_NAME;

	LIST_ADD(NULL, table,
		 (struct kernel_symbol){ entry->address, name, entry->is_global, entry->is_weak });
}

void kernel_table_finish(struct kernel_table *table, uint64_t text_end)
{
	struct kernel_symbol *const symbols = table->items;
	size_t sorted = 1;

	while (sorted < table->count && symbols[sorted - 1].start <= symbols[sorted].start)
		sorted++;
	if (sorted < table->count)
		qsort(symbols, table->count, sizeof(*symbols), compare_starts);

	/* A kernel's map may reach further, over code that was loaded later. */
	const size_t in_text = count_started(symbols, table->count, sizeof(*symbols), text_end - 1);

	if (in_text < table->count) {
		symbols[in_text].name = NO_NAME;
		table->count = in_text + 1;
	}
}

void kernel_table_free(struct kernel_table *table)
{
	if (table->file) {
		munmap(table->file, table->file_size);
	} else {
		free(table->items);
		free(table->names);
	}
}

static uint64_t sum_of_words(const void *bytes, size_t size)
{
	uint64_t sum = 0, running = size, word;

	for (size_t at = 0; at < size; at += sizeof(word)) {
		memcpy(&word, (const char *)bytes + at, sizeof(word));
		running += word;
		sum += running;
	}
	return sum ^ running << 1;
}

/* A damaged file must not give wrong names. */
static uint64_t sum_of(const struct kernel_table *table)
{
	return sum_of_words(table->items, table->count * sizeof(*table->items)) ^
	       sum_of_words(table->names, table->names_size);
}

static int write_table(void *user, int fd)
{
	const struct kernel_table *const table = user;
	struct file_header header = { FILE_MAGIC, sum_of(table), table->count };
	const struct iovec parts[] = { { &header, sizeof(header) },
				       { table->items, table->count * sizeof(*table->items) },
				       { table->names, table->names_size } };
	const size_t size = parts[0].iov_len + parts[1].iov_len + parts[2].iov_len;

	return writev(fd, parts, ARRAY_LENGTH(parts)) == (ssize_t)size ? 0 : -EIO;
}

/* Code is within 2 GiB of its anchor, on either side. */
static uint64_t origin_of(uint64_t anchor)
{
	return anchor - INT32_MAX;
}

void kernel_table_store(struct kernel_table *table, const char *path, uint64_t anchor)
{
	size_t kept = 0;

	table->origin = origin_of(anchor);
	for (size_t i = 0; i < table->count; i++) {
		table->items[kept] = table->items[i];
		table->items[kept].start -= table->origin;
		/* The distance to an absolute symbol would give the anchor away. */
		kept += table->items[kept].start <= UINT32_MAX;
	}
	table->count = kept;
	do
		add_name(table, span_of(""));
	while (table->names_size % sizeof(uint64_t));
	cache_store(path, write_table, table);
}

static bool take_file(struct kernel_table *table)
{
	struct file_header *const header = table->file;
	const size_t size = table->file_size - sizeof(*header);

	if (table->file_size <= sizeof(*header) || size % sizeof(uint64_t) ||
	    header->magic != FILE_MAGIC || header->count > (size - 1) / sizeof(*table->items))
		return false;
	table->items = (struct kernel_symbol *)(header + 1);
	table->count = (size_t)header->count;
	table->names = (char *)(table->items + table->count);
	table->names_size = size - table->count * sizeof(*table->items);
	return table->names[table->names_size - 1] == '\0' && header->sum == sum_of(table);
}

bool kernel_table_load(struct kernel_table *table, const char *path, uint64_t anchor)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct kernel_table loaded = { .origin = origin_of(anchor), .file = MAP_FAILED };
	struct stat status;

	if (fd < 0)
		return false;
	if (fstat(fd, &status) == 0 && status.st_uid == geteuid()) {
		loaded.file_size = (size_t)status.st_size;
		loaded.file = mmap(NULL, loaded.file_size, PROT_READ, MAP_PRIVATE, fd, 0);
	}
	close(fd);
	if (loaded.file == MAP_FAILED)
		return false;
	if (!take_file(&loaded)) {
		kernel_table_free(&loaded);
		return false;
	}
	*table = loaded;
	return true;
}

struct symbol kernel_table_find(const struct kernel_table *table, uint64_t address)
{
	const struct kernel_symbol *const symbols = table->items;
	const size_t end =
		count_started(symbols, table->count, sizeof(*symbols), address - table->origin);
	struct symbol best = { 0 };

	for (size_t i = end; i-- > 0 && symbols[i].start == symbols[end - 1].start;) {
		const struct symbol alias = {
			.start = table->origin + symbols[i].start,
			.name = symbols[i].name < table->names_size ? table->names + symbols[i].name
								    : NULL,
			.is_global = symbols[i].is_global,
			.is_weak = symbols[i].is_weak,
		};

		if (symbol_is_preferred(&alias, &best))
			best = alias;
	}
	return best;
}
