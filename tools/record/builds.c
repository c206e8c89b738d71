/* SPDX-License-Identifier: MIT */
/* Keeps a copy of each binary that was sampled, since a profile outlives rebuilds and containers.
 */
#include "tools/record/recording.h"

#include "support/file.h"
#include "tools/common/cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_HELD = 512, PAGE_BITS = 12, PAGES = 1 << 24, WORD_BITS = 64 };

struct page_range {
	uint64_t first, end;
};

struct build {
	struct perfdata_mmap2 mapping; /* the last one, with `name` */
	const char *name, *id_text;
	int fd;
	bool is_kept;
	LIST_OF(struct page_range) ranges; /* where any process had it */
	struct build_id id;
};

struct builds builds_new(uint64_t limit)
{
	return (struct builds){
		limit, POOL_OF(struct build, id),
		.pages = limit ? cli_must(calloc(PAGES / WORD_BITS, sizeof(uint64_t))) : NULL
	};
}

void builds_note_mapping(struct builds *builds, const struct perfdata_mmap2 *mapping,
			 const char *name)
{
	struct build_id id = { .size = mapping->build_id.size };

	if (!builds->limit || *name != '/' ||
	    !(mapping->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) || id.size > sizeof(id.bytes))
		return;
	memcpy(id.bytes, mapping->build_id.bytes, id.size);

	struct build *const build = pool_intern(&builds->all, &id, sizeof(id));

	if (!build->name) {
		build->fd = -1;
		build->name = pool_string(&builds->strings, name);
		build->id_text = build_id_text(&builds->strings, id.bytes, id.size);
		build->is_kept = !build->id_text || cache_renew_binary(build->id_text);
	}
	if (build->is_kept)
		return;
	LIST_ADD(&cli_arena, &build->ranges,
		 (struct page_range){ mapping->start >> PAGE_BITS,
				      (mapping->start + mapping->length) >> PAGE_BITS });
	build->mapping = *mapping;
	build->name = pool_string(&builds->strings, name);
	/* If this process has gone, another may map the file. */
	if (build->fd < 0 && builds->held < MAX_HELD &&
	    (build->fd = mapping_open(mapping, name)) >= 0)
		builds->held++;
}

/* Pages are not told apart by process, nor addresses from other words. That only keeps more. */
void builds_note_addresses(struct builds *builds, struct cursor words, size_t word_size)
{
	while (builds->pages && words.left >= word_size) {
		const uint64_t word =
			word_size == sizeof(word) ? cursor_u64(&words) : cursor_u32(&words);
		const uint64_t page = (word >> PAGE_BITS) % PAGES;

		if (word >> 56 == 0)
			builds->pages[page / WORD_BITS] |= UINT64_C(1) << page % WORD_BITS;
	}
}

static bool was_sampled(const struct builds *builds, const struct build *build)
{
	LIST_FOR_EACH(struct page_range, range, &build->ranges)
		for (uint64_t page = range->first; page < range->end; page++)
			if (builds->pages[page % PAGES / WORD_BITS] >> page % WORD_BITS & 1)
				return true;
	return false;
}

static void keep(const struct builds *builds, const struct build *build, int fd)
{
	const struct build_id id = build_id_of_elf(fd);

	/* It may have been written over. */
	if (!build_id_equal(&id, &build->id))
		return;

	const int result = cache_keep_binary(fd, build->id_text, builds->limit);

	/* Until it changes, a file that is at its path needs no copy. */
	if (result == 0 ||
	    file_is_same(build->name, arena_printf(&cli_arena, "/proc/self/fd/%d", fd)))
		return;
	cli_warning("%s is not at that path here, and no copy can be kept: %s", build->name,
		    result == -EFBIG ? "it is larger than OPEV_CACHE_MIB" : strerror(-result));
	cli_hint("give reports its folder with --image-path");
}

void builds_keep(struct builds *builds)
{
	POOL_FOR_EACH(struct build, build, &builds->all) {
		if (!was_sampled(builds, build))
			continue;
		if (build->fd < 0)
			build->fd = mapping_open(&build->mapping, build->name);
		if (build->fd >= 0) {
			keep(builds, build, build->fd);
			close(build->fd);
			build->fd = -1;
		}
	}
}

void builds_free(struct builds *builds)
{
	POOL_FOR_EACH(const struct build, build, &builds->all)
		if (build->fd >= 0)
			close(build->fd);
	pool_free(&builds->all);
	pool_free(&builds->strings);
	free(builds->pages);
}
