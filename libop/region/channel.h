/* SPDX-License-Identifier: MIT */
/*
 * The memory that a collector shares with marked programs. Sums are kept here, not sent, so a
 * program never waits for opev, and a crash loses only the calls that were open.
 *
 * A thread takes a slot, and keeps an account there for each name. When it ends, a later thread
 * takes the slot and adds to the same accounts. Pages that nobody uses take no memory.
 *
 * Its address is FD:PID:INODE: the descriptor, the collector's process, and what both must lead to.
 */
#ifndef OPEV_REGION_CHANNEL_H
#define OPEV_REGION_CHANNEL_H

#include "region/layout.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
	CHANNEL_SLOTS = 8192,
	CHANNEL_ACCOUNTS = 1 << 17,
	SLOT_CHAINS = 1024,
	LONGEST_REGION_NAME = 255,
	CACHE_LINE = 128,
};

/* Raise the first number with any change to this file or to struct layout. */
#define CHANNEL_VERSION ((uint32_t)(1 << 16 | sizeof(struct perf_event_attr) << 4 | sizeof(long)))

/* Why marks were passed over. */
enum mishap { MISHAP_VERSION, MISHAP_NAME, MISHAP_REENTERED, MISHAP_NO_ROOM, MISHAP_KINDS };

/* The words of a total: these, and then the sums of a layout's. */
enum { TOTAL_CALLS, TOTAL_NS, TOTAL_COUNTERS };

/* Accounts are numbered from 1. Only the slot's thread writes to one. */
struct account {
	_Alignas(CACHE_LINE) _Atomic uint32_t name_length; /* set once the name is there */
	uint32_t next;					   /* in its chain */
	_Atomic uint32_t edition; /* its last bit chooses the total that is whole */
	_Atomic int32_t error;	  /* the errno that spoilt a call's counts */
	uint64_t depth;		  /* more than 1 in a recursion */
	uint64_t inner_calls;	  /* of that recursion, which count when the outermost ends */
	_Atomic uint64_t open;	  /* also those that earlier threads left open */
	_Atomic uint64_t unmatched_ends;
	char name[LONGEST_REGION_NAME + 1];
	uint64_t words[]; /* the start of the open call, and two totals */
};

struct channel {
	/* These two keep their places in every version. */
	uint32_t version;
	_Atomic uint32_t mishaps; /* a bit for each enum mishap */

	uint32_t total_words;
	_Atomic uint32_t accounts_used;
	pthread_mutex_t slots[CHANNEL_SLOTS]; /* robust: the kernel frees one at any end */
	_Alignas(CACHE_LINE)
		uint32_t chains[CHANNEL_SLOTS][SLOT_CHAINS]; /* accounts, by their names' hashes */
	/* The accounts follow, and then the layout. */
};

static inline size_t account_size(size_t total_words)
{
	const size_t bytes = sizeof(struct account) + 3 * total_words * sizeof(uint64_t);

	return (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

static inline struct account *channel_account(struct channel *channel, size_t total_words,
					      size_t number)
{
	return (void *)((char *)(channel + 1) + (number - 1) * account_size(total_words));
}

static inline struct layout *channel_layout(struct channel *channel, size_t total_words)
{
	return (void *)channel_account(channel, total_words, CHANNEL_ACCOUNTS + 1);
}

static inline uint64_t *account_total(struct account *account, size_t total_words, uint32_t edition)
{
	return account->words + (1 + edition % 2) * total_words;
}

static inline void channel_note(struct channel *channel, enum mishap mishap)
{
	atomic_fetch_or(&channel->mishaps, 1U << mishap);
}

/* Maps the channel that the environment names. NULL if there is none. */
struct channel *channel_attach(void);

/* Takes a slot for as long as the thread lives. Returns its chains, or NULL if all are taken. */
uint32_t *slot_take(struct channel *channel);

/* These take a name of a valid length. The second gives NULL if there is no room. */
struct account *slot_find(struct channel *channel, const uint32_t *chains, struct span name);
struct account *slot_add(struct channel *channel, uint32_t *chains, struct span name);

#endif
