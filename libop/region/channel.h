/* SPDX-License-Identifier: MIT */
/*
 * The memory that a collector shares with marked programs. Sums are kept here, not sent, so a
 * program never waits for opev, and a crash loses only the calls that were open.
 *
 * It is a header, the layout, and then blocks of one size: one for each name, one for each thread,
 * and an account for each name that a thread uses. A process maps them in chunks that double, as it
 * comes to need them. The collector takes back the blocks of threads that have ended.
 *
 * Its address is FD:PID:INODE: the descriptor, the collector's process, and what both must lead to.
 * A process that cannot get at it rings a bell instead: a socket, which any user may reach.
 */
#ifndef OPEV_REGION_CHANNEL_H
#define OPEV_REGION_CHANNEL_H

#include "region/layout.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
	FIRST_CHUNK_BLOCKS = 128,
	CHANNEL_CHUNKS = 12,
	CHANNEL_BLOCKS = FIRST_CHUNK_BLOCKS * ((1 << CHANNEL_CHUNKS) - 1),
	CHANNEL_NAMES = 1 << 17,
	LONGEST_REGION_NAME = 255,
	THREAD_NAME_BYTES = 16,
	CACHE_LINE = 128,
	BRANCH_BITS = 2,
};

/* Raise the first number with any change to this file or to struct layout. */
#define CHANNEL_VERSION ((uint32_t)(2 << 16 | sizeof(struct perf_event_attr) << 4 | sizeof(long)))

/* Why marks were passed over. */
enum mishap {
	MISHAP_VERSION,
	MISHAP_NAME,
	MISHAP_REENTERED,
	MISHAP_NO_ROOM,
	MISHAP_NO_MEMORY,
	MISHAP_UNREACHED,
	MISHAP_KINDS
};

/* The words of a total: these, and then the sums of a layout's, over the calls not spoilt. */
enum { TOTAL_CALLS, TOTAL_SPOILT, TOTAL_NS, TOTAL_COUNTERS };

/*
 * A name's wall clock is one word, so that it needs no lock: the threads in the region, above a
 * time that wraps. With none, that is the time for which there were any; otherwise, that less now.
 */
enum { WALL_BITS = 48 };
#define WALL_MASK ((UINT64_C(1) << WALL_BITS) - 1)

enum block_kind { BLOCK_UNUSED, BLOCK_NAME, BLOCK_THREAD, BLOCK_ACCOUNT };

/* Blocks are numbered from 1. Names, and each thread's accounts, are trees on the names' hashes. */
struct block {
	_Atomic uint32_t kind; /* set once the rest is there */
	uint32_t hash;
	_Atomic uint32_t branches[1 << BRANCH_BITS]; /* when it is free, the first is the next */
};

struct name {
	struct block block;
	uint32_t length, order; /* the latter is how many came before it */
	char text[LONGEST_REGION_NAME + 1];
	char gap[CACHE_LINE]; /* every mark reads the above, and writes the below */
	_Atomic uint64_t wall;
};

struct thread {
	struct block block;
	pthread_mutex_t life; /* robust: the kernel frees it at any end */
	int32_t id;
	char name[THREAD_NAME_BYTES];
};

/* Only its thread writes to one. */
struct account {
	struct block block;
	uint32_t name, thread;
	struct name *mapped_name; /* in the thread's process */
	_Atomic uint32_t edition; /* its last bit chooses the total that is whole */
	_Atomic int32_t error;	  /* the errno that last spoilt a call's counts */
	uint64_t opening;	  /* of the counters that the open call began on */
	_Atomic uint64_t depth;	  /* more than 1 in a recursion */
	uint64_t inner_calls;	  /* of that recursion, which count when the outermost ends */
	_Atomic uint64_t unmatched_ends;
	uint64_t words[]; /* the start of the open call, and two totals */
};

struct channel_header {
	/* These two keep their places in every version. */
	uint32_t version;
	_Atomic uint32_t mishaps; /* a bit for each enum mishap */

	uint32_t total_words, blocks_at;
	_Atomic uint32_t blocks_used, names, names_root;
	_Atomic uint32_t taken;	     /* blocks, new or used before; it wraps */
	_Atomic uint64_t first_free; /* its number, below a count of the changes */
	_Alignas(CACHE_LINE) char layout[];
};

/* One process's view. */
struct channel {
	struct channel_header *header;
	size_t total_words, blocks_at;
	int fd, bell; /* the latter is only the collector's */
	int collector;
	uint64_t inode;
	_Atomic(char *) chunks[CHANNEL_CHUNKS];
};

/* Makes the memory, which programs inherit. The layout is left to be filled in. */
int channel_create(struct channel *channel, size_t total_words, size_t layout_bytes);
void channel_destroy(struct channel *channel);
/* Maps the one that the environment names. False if it names none; else `header` may be NULL. */
bool channel_attach(struct channel *channel);
/* For a process that has marks to make, and no header. */
void channel_ring(const struct channel *channel);
bool channel_was_rung(const struct channel *channel);

static inline void channel_note(const struct channel *channel, enum mishap mishap)
{
	atomic_fetch_or(&channel->header->mishaps, 1U << mishap);
}

/* Those below give NULL, and note the mishap, if there is no such block or it cannot be mapped. */
void *channel_block(struct channel *channel, uint32_t number);
/* A cleared one, whose pages will take no more faults. */
void *channel_take(struct channel *channel, uint32_t *number);
void channel_give_back(struct channel *channel, uint32_t number);

/* Adds a thread to those in the region, or with -1 takes one away. Returns the time of that. */
uint64_t name_move_wall(struct name *name, int change);

static inline uint64_t *account_total(struct account *account, size_t total_words, uint32_t edition)
{
	return account->words + (1 + edition % 2) * total_words;
}

#endif
