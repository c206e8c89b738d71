/* SPDX-License-Identifier: MIT */
/* A marked program's way into the channel, and a thread's accounts there. */
#include "region/channel.h"

#include <fcntl.h>
#include <inttypes.h>
#include <opev-collector.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A stale address may lead anywhere. Only memory that has no name can be a channel. */
static bool is_channel(const struct stat *status, uint64_t inode)
{
	return status->st_ino == inode && S_ISREG(status->st_mode) && status->st_nlink == 0 &&
	       status->st_size >= (off_t)sizeof(struct channel);
}

/* Launchers close what they inherit, and wrappers change the user: few do both. */
static int open_channel(int inherited, int collector, uint64_t inode, struct stat *status)
{
	char path[sizeof("/proc/-2147483648/fd/-2147483648")];

	if (fstat(inherited, status) == 0 && is_channel(status, inode))
		return fcntl(inherited, F_DUPFD_CLOEXEC, 0);
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", collector, inherited);
	return stat(path, status) == 0 && is_channel(status, inode) ? open(path, O_RDWR | O_CLOEXEC)
								    : -1;
}

struct channel *channel_attach(void)
{
	const char *const address = secure_getenv(OPEV_COLLECTOR_VARIABLE);
	struct span list = span_of(address ? address : ""), item;
	uint64_t numbers[3];
	struct stat status;

	for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
		if (!span_next(&list, ':', &item) || !parse_number(item, 10, &numbers[i]))
			return NULL;

	const int fd = open_channel((int)numbers[0], (int)numbers[1], numbers[2], &status);

	if (fd < 0)
		return NULL;

	const size_t size = (size_t)status.st_size;
	struct channel *const channel = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	close(fd);
	if (channel == MAP_FAILED)
		return NULL;
	if (channel->version != CHANNEL_VERSION) {
		channel_note(channel, MISHAP_VERSION);
		munmap(channel, size);
		return NULL;
	}
	madvise(channel, size, MADV_DONTDUMP);
	return channel;
}

/* Writes to each of its pages, so that no later mark takes a fault there. */
static void warm(void *memory, size_t size)
{
	volatile char *const bytes = memory;

	for (size_t i = 0; i < size; i += CACHE_LINE)
		bytes[i] = bytes[i];
}

uint32_t *slot_take(struct channel *channel)
{
	for (size_t slot = 0; slot < CHANNEL_SLOTS; slot++) {
		const int result = pthread_mutex_trylock(&channel->slots[slot]);
		uint32_t *const chains = channel->chains[slot];

		if (result == EOWNERDEAD)
			pthread_mutex_consistent(&channel->slots[slot]);
		else if (result != 0)
			continue;
		warm(chains, sizeof(channel->chains[slot]));
		for (size_t i = 0; i < SLOT_CHAINS; i++) {
			for (uint32_t number = chains[i]; number;) {
				struct account *const account =
					channel_account(channel, channel->total_words, number);

				warm(account, account_size(channel->total_words));
				account->depth = account->inner_calls = 0;
				number = account->next;
			}
		}
		return chains;
	}
	return NULL;
}

static size_t chain_of(struct span name)
{
	enum { MULTIPLIER = 31 };
	uint32_t hash = 0;

	for (size_t i = 0; i < name.length; i++)
		hash = hash * MULTIPLIER + (unsigned char)name.start[i];
	return hash % SLOT_CHAINS;
}

struct account *slot_find(struct channel *channel, const uint32_t *chains, struct span name)
{
	for (uint32_t number = chains[chain_of(name)]; number;) {
		struct account *const account =
			channel_account(channel, channel->total_words, number);

		if (atomic_load_explicit(&account->name_length, memory_order_relaxed) ==
			    name.length &&
		    memcmp(account->name, name.start, name.length) == 0)
			return account;
		number = account->next;
	}
	return NULL;
}

struct account *slot_add(struct channel *channel, uint32_t *chains, struct span name)
{
	uint32_t *const chain = &chains[chain_of(name)];

	if (channel->accounts_used >= CHANNEL_ACCOUNTS)
		return NULL;

	const uint32_t number = ++channel->accounts_used;

	if (number > CHANNEL_ACCOUNTS)
		return NULL;

	struct account *const account = channel_account(channel, channel->total_words, number);

	warm(account, account_size(channel->total_words));
	memcpy(account->name, name.start, name.length);
	account->next = *chain;
	account->name_length = (uint32_t)name.length;
	*chain = number;
	return account;
}
