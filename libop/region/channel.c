/* SPDX-License-Identifier: MIT */
/* The channel's memory: making it, finding it, and mapping its blocks. */
#include "region/channel.h"

#include "support/clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <opev-collector.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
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

static void *map(int fd, size_t size)
{
	void *const memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, size, MADV_DONTDUMP);
	return memory;
}

/* The first chunk comes with the header. */
static bool map_start(struct channel *channel, int fd)
{
	channel->header = map(fd, chunk_offset(channel, 1));
	if (channel->header)
		channel->chunks[0] = (char *)channel->header + channel->blocks_at;
	return channel->header;
}

/* The name is abstract, so it leaves no file behind. Returns the address's length. */
static socklen_t bell_address(const struct channel *channel, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };

	const int length = snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1,
				    "opev-regions-%d-%" PRIu64, channel->collector, channel->inode);

	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

static int bell_socket(void)
{
	return socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

/* A sandbox may forbid sockets. The regions are counted all the same. */
static void open_bell(struct channel *channel)
{
	struct sockaddr_un address;
	const socklen_t length = bell_address(channel, &address);

	channel->bell = bell_socket();
	if (channel->bell >= 0 && bind(channel->bell, (struct sockaddr *)&address, length) < 0) {
		close(channel->bell);
		channel->bell = -1;
	}
}

void channel_ring(const struct channel *channel)
{
	struct sockaddr_un address;
	const socklen_t length = bell_address(channel, &address);
	const int fd = bell_socket();

	if (fd < 0)
		return;
	syscall(SYS_sendto, fd, "", (size_t)1, MSG_NOSIGNAL, &address, length);
	syscall(SYS_close, fd);
}

bool channel_was_rung(const struct channel *channel)
{
	char byte;

	return channel->bell >= 0 && recv(channel->bell, &byte, sizeof(byte), 0) >= 0;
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
				     .bell = -1,
				     .collector = getpid() };
	if (fd < 0 || ftruncate(channel->fd, (off_t)chunk_offset(channel, CHANNEL_CHUNKS)) < 0 ||
	    fcntl(channel->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) < 0 ||
	    fstat(channel->fd, &status) < 0 || !map_start(channel, channel->fd))
		return -errno;
	channel->inode = status.st_ino;
	open_bell(channel);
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
	if (channel->total_words && channel->bell >= 0)
		close(channel->bell);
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

/* False if the collector is of another release, and has been told so. */
static bool map_if_understood(struct channel *channel, int fd)
{
	struct channel_header *const header = map(fd, sizeof(*header));

	if (!header)
		return true;

	const bool is_understood = header->version == CHANNEL_VERSION;

	if (is_understood) {
		channel->total_words = header->total_words;
		channel->blocks_at = header->blocks_at;
		map_start(channel, fd);
	} else {
		atomic_fetch_or(&header->mishaps, 1U << MISHAP_VERSION);
	}
	munmap(header, sizeof(*header));
	return is_understood;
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
	const bool is_wanted = fd < 0 || map_if_understood(channel, fd);

	if (fd >= 0 && fd != channel->fd)
		syscall(SYS_close, fd);
	return is_wanted;
}

/*
 * By now a daemon may have neither the descriptor nor the right to open it again. So a chunk is
 * mapped as a second, longer view of the page before it, which is then dropped.
 */
static bool map_next_chunk(struct channel *channel, unsigned chunk)
{
	const size_t page = (size_t)getpagesize(), size = chunk_bytes(channel, chunk);
	char *const before = channel->chunks[chunk - 1] + chunk_bytes(channel, chunk - 1) - page;
	char *const view = mremap(before, 0, page + size, MREMAP_MAYMOVE);
	char *earlier = NULL;

	if (view == MAP_FAILED)
		return false;
	munmap(view, page);
	if (!atomic_compare_exchange_strong(&channel->chunks[chunk], &earlier, view + page))
		munmap(view + page, size);
	return true;
}

static char *map_chunk(struct channel *channel, unsigned wanted)
{
	for (unsigned chunk = 1; chunk <= wanted; chunk++) {
		if (!channel->chunks[chunk] && !map_next_chunk(channel, chunk)) {
			channel_note(channel, MISHAP_NO_MEMORY);
			break;
		}
	}
	return channel->chunks[wanted];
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
