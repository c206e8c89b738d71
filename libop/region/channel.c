/* SPDX-License-Identifier: MIT */
/* The channel's memory: making it, finding it, and mapping its blocks. */
#include "region/channel.h"

#include "support/clock.h"

#include <fcntl.h>
#include <opev-collector.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* It is a multiple of any size of page. */
enum { CHUNK_ALIGNMENT = 1 << 16, CHANGE_SHIFT = 32 };

static size_t block_bytes(const struct channel *channel)
{
	const size_t account = sizeof(struct account) + 3 * channel->total_words * sizeof(uint64_t);

	return roundup(MAX(account, sizeof(struct name)),
		       (size_t)CHUNK_ALIGNMENT / FIRST_CHUNK_BLOCKS);
}

static size_t chunk_bytes(const struct channel *channel, unsigned chunk)
{
	return block_bytes(channel) * FIRST_CHUNK_BLOCKS << chunk;
}

static size_t chunk_offset(const struct channel *channel, unsigned chunk)
{
	return channel->blocks_at + chunk_bytes(channel, chunk) - chunk_bytes(channel, 0);
}

static void *map(int fd, size_t offset, size_t size)
{
	void *const memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);

	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, size, MADV_DONTDUMP);
	return memory;
}

/* The first chunk comes with the header, so that a daemon needs no descriptor for it. */
static bool map_start(struct channel *channel, int fd)
{
	channel->header = map(fd, 0, chunk_offset(channel, 1));
	if (channel->header)
		channel->chunks[0] = (char *)channel->header + channel->blocks_at;
	return channel->header;
}

int channel_create(struct channel *channel, size_t total_words, size_t layout_bytes)
{
	const size_t blocks_at =
		roundup(sizeof(struct channel_header) + layout_bytes, (size_t)CHUNK_ALIGNMENT);
	const int fd = memfd_create("opev-regions", MFD_ALLOW_SEALING);
	struct stat status;

	*channel = (struct channel){ .total_words = total_words,
				     .blocks_at = blocks_at,
				     .fd = fd < 0 ? fd : fd_move_aside(fd, F_DUPFD),
				     .collector = getpid() };
	if (fd < 0 || ftruncate(channel->fd, (off_t)chunk_offset(channel, CHANNEL_CHUNKS)) < 0 ||
	    fcntl(channel->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) < 0 ||
	    fstat(channel->fd, &status) < 0 || !map_start(channel, channel->fd))
		return -errno;
	channel->inode = status.st_ino;
	channel->header->version = CHANNEL_VERSION;
	channel->header->total_words = (uint32_t)total_words;
	channel->header->blocks_at = (uint32_t)blocks_at;
	return 0;
}

void channel_destroy(struct channel *channel)
{
	for (unsigned chunk = 1; chunk < CHANNEL_CHUNKS; chunk++)
		if (channel->chunks[chunk])
			munmap(channel->chunks[chunk], chunk_bytes(channel, chunk));
	if (channel->header)
		munmap(channel->header, chunk_offset(channel, 1));
	if (channel->total_words && channel->fd >= 0)
		close(channel->fd);
}

/* A stale address may lead anywhere. Only memory that has no name can be a channel. */
static bool is_channel(const struct channel *channel, const struct stat *status)
{
	return status->st_ino == channel->inode && S_ISREG(status->st_mode) &&
	       status->st_nlink == 0 && status->st_size >= CHUNK_ALIGNMENT;
}

/* Launchers close what they inherit, and wrappers change the user: few do both. */
static int open_channel(const struct channel *channel)
{
	char path[sizeof("/proc/-2147483648/fd/-2147483648")];
	struct stat status;

	if (fstat(channel->fd, &status) == 0 && is_channel(channel, &status))
		return channel->fd;
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", channel->collector, channel->fd);
	if (stat(path, &status) < 0 || !is_channel(channel, &status))
		return -1;
	return (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
}

static void close_channel(const struct channel *channel, int fd)
{
	if (fd >= 0 && fd != channel->fd)
		syscall(SYS_close, fd);
}

static void map_if_understood(struct channel *channel, int fd)
{
	struct channel_header *const header = map(fd, 0, sizeof(*header));

	if (header && header->version != CHANNEL_VERSION) {
		atomic_fetch_or(&header->mishaps, 1U << MISHAP_VERSION);
	} else {
		channel->total_words = header ? header->total_words : 0;
		channel->blocks_at = header ? header->blocks_at : 0;
		/* A last seal tells the collector, and takes no memory. */
		if (!header || !map_start(channel, fd))
			fcntl(fd, F_ADD_SEALS, F_SEAL_SEAL);
	}
	if (header)
		munmap(header, sizeof(*header));
}

bool channel_attach(struct channel *channel)
{
	const char *const address = secure_getenv(OPEV_COLLECTOR_VARIABLE);
	struct span list = span_of(address ? address : ""), item;
	uint64_t numbers[3];

	for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
		if (!span_next(&list, ':', &item) || !parse_number(item, 10, &numbers[i]))
			return false;
	channel->fd = (int)numbers[0];
	channel->collector = (int)numbers[1];
	channel->inode = numbers[2];

	const int fd = open_channel(channel);

	if (fd >= 0)
		map_if_understood(channel, fd);
	close_channel(channel, fd);
	return channel->header;
}

static char *map_chunk(struct channel *channel, unsigned chunk)
{
	const int fd = open_channel(channel);
	char *const memory = map(fd, chunk_offset(channel, chunk), chunk_bytes(channel, chunk));
	char *earlier = NULL;

	close_channel(channel, fd);
	if (!memory)
		channel_note(channel, MISHAP_NO_MEMORY);
	else if (!atomic_compare_exchange_strong(&channel->chunks[chunk], &earlier, memory))
		munmap(memory, chunk_bytes(channel, chunk));
	return channel->chunks[chunk];
}

void *channel_block(struct channel *channel, uint32_t number)
{
	if (number == 0 || number > CHANNEL_BLOCKS) {
		channel_note(channel, MISHAP_NO_ROOM);
		return NULL;
	}

	const uint32_t place = number - 1 + FIRST_CHUNK_BLOCKS;
	const unsigned chunk = (unsigned)(__builtin_clz(FIRST_CHUNK_BLOCKS) - __builtin_clz(place));
	char *const mapped = channel->chunks[chunk];
	char *const memory = mapped ? mapped : map_chunk(channel, chunk);

	return memory ? memory + (place - ((size_t)FIRST_CHUNK_BLOCKS << chunk)) *
					 block_bytes(channel)
		      : NULL;
}

static uint64_t next_change(uint64_t first_free, uint32_t number)
{
	return ((first_free >> CHANGE_SHIFT) + 1) << CHANGE_SHIFT | number;
}

void *channel_take(struct channel *channel, uint32_t *number)
{
	struct channel_header *const header = channel->header;
	uint64_t first = header->first_free;
	struct block *block = NULL;

	while ((*number = (uint32_t)first) && (block = channel_block(channel, *number)) &&
	       !atomic_compare_exchange_weak(&header->first_free, &first,
					     next_change(first, block->branches[0])))
		continue;
	if (*number == 0) {
		*number = header->blocks_used < CHANNEL_BLOCKS ? ++header->blocks_used : 0;
		block = channel_block(channel, *number);
	}
	header->taken++;
	return block ? memset(block, 0, block_bytes(channel)) : NULL;
}

void channel_give_back(struct channel *channel, uint32_t number)
{
	struct block *const block = channel_block(channel, number);
	uint64_t first = channel->header->first_free;

	block->kind = BLOCK_UNUSED;
	do
		block->branches[0] = (uint32_t)first;
	while (!atomic_compare_exchange_weak(&channel->header->first_free, &first,
					     next_change(first, number)));
}

uint64_t name_move_wall(struct name *name, int change)
{
	uint64_t wall = atomic_load_explicit(&name->wall, memory_order_relaxed), moved, now;

	do {
		const uint64_t before = wall >> WALL_BITS, after = before + (uint64_t)change;

		now = monotonic_ns();
		moved = after << WALL_BITS |
			((wall - (before ? 0 : now) + (after ? 0 : now)) & WALL_MASK);
	} while (!atomic_compare_exchange_weak(&name->wall, &wall, moved));
	return now;
}
