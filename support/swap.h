/* SPDX-License-Identifier: MIT */
/* What `opev run` and the plugins tell the preload, and what it tells them back. */
#ifndef OPEV_SUPPORT_SWAP_H
#define OPEV_SUPPORT_SWAP_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/*
 * OPEV_SWAP_0, OPEV_SWAP_1 and so on each hold one swap: its words in hex, each followed by ':',
 * and then the file of tallies, if any. The last that matches is used, so an inner run adds to an
 * outer one.
 */
#define SWAP_VARIABLE "OPEV_SWAP_%zu"
enum { MAX_SWAPS = 128 };

enum swap_word {
	SWAP_FROM_TYPE,
	SWAP_FROM_CONFIG,
	SWAP_FROM_IGNORED, /* bits of the program's config that need not match */
	SWAP_TYPE,
	SWAP_CONFIG,
	SWAP_CONFIG1,
	SWAP_CONFIG2,
	SWAP_BP_TYPE,
	SWAP_BITS_MASK, /* which of attr_bits() are the event's, and not the program's */
	SWAP_BITS,
	SWAP_FLAGS,
	SWAP_TALLY, /* an index into the file */
	SWAP_WORDS
};

enum swap_flag {
	SWAP_ABSENT = 1 << 0,	    /* the stand-in's kind of core lacks the event */
	SWAP_NEEDS_CPU = 1 << 1,    /* on a task, it would count what another swap already does */
	SWAP_HAS_FALLBACK = 1 << 2, /* on a CPU of another kind, try the swap before this one */
	SWAP_ONE_KIND = 1 << 3,	    /* on a task, it misses the time on other kinds of core */
};

enum swap_remark {
	SWAP_WAS_OPENED = 1 << 0,
	SWAP_ASKED_USER = 1 << 1, /* the program asked for that mode alone */
	SWAP_ASKED_KERNEL = 1 << 2,
	SWAP_WAS_PARTIAL = 1 << 3, /* see SWAP_ONE_KIND */
};

/* The file has MAX_SWAPS of these. Every process of the run maps it. */
struct swap_tally {
	uint32_t remarks;   /* enum swap_remark bits */
	int32_t last_error; /* of the last open, or 0 */
};

/* A function of the preload, with which opev keeps its own opens from an outer run's swaps. */
#define SWAP_PAUSE_SYMBOL "opev_preload_pause"
typedef void swap_pause_fn(int is_paused);

/* The word of one-bit fields, which has no name. */
#define ATTR_BITS_OFFSET (offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t))

static inline uint64_t attr_bits(const struct perf_event_attr *attr)
{
	uint64_t bits;

	memcpy(&bits, (const char *)attr + ATTR_BITS_OFFSET, sizeof(bits));
	return bits;
}

/*
 * An attr that passes through the program on its way to the kernel can carry its modes in bp_type,
 * which even the smallest attr has and only a breakpoint uses. The preload puts them back.
 */
enum {
	MODE_TAG = 0x6f706500,
	MODE_TAG_NO_USER = 1 << 0,
	MODE_TAG_NO_KERNEL = 1 << 1,
	MODE_TAG_NO_HYPERVISOR = 1 << 2,
	MODE_TAG_MODES = MODE_TAG_NO_USER | MODE_TAG_NO_KERNEL | MODE_TAG_NO_HYPERVISOR,
};

#endif
