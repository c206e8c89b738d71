/* SPDX-License-Identifier: MIT */
/* The words after a name, which masks and modifiers take in turn. */
#ifndef OPEV_RESOLVE_WORDS_H
#define OPEV_RESOLVE_WORDS_H

#include "resolve/resolver.h"

/* libpfm4 ignores case, hence U and K. */
#define OPEV_LETTERS SHARED_LETTERS "UK"
#define FILTER_WORD "filter"

enum keyword {
	KEYWORD_USER,
	KEYWORD_KERNEL,
	KEYWORD_HYPERVISOR,
	KEYWORD_PINNED,
	KEYWORD_EXCLUSIVE,
	KEYWORD_EXCL,
	KEYWORD_GUEST,
	KEYWORD_HOST,
	KEYWORD_PRECISE,
	KEYWORD_PERIOD,
	KEYWORD_NONE,
};

extern const char *const keywords[KEYWORD_NONE];

struct words {
	struct parts all;
	uint64_t taken; /* a bit for each word that has been read as a mask */
	bool has_mask;	/* OProfile's MASK position is filled, so a number is KERNEL or USER */
	bool is_named;	/* the event is native or pseudo, so a bare :e is ambiguous */
};

static inline bool is_taken(const struct words *words, size_t index)
{
	return words->taken >> index & 1;
}

static inline void take_as_mask(struct words *words, size_t index)
{
	words->taken |= UINT64_C(1) << index;
	words->has_mask = true;
}

int read_words(struct resolver *resolver, struct span tail, struct words *words);
enum keyword find_keyword(struct span name);
/* A number or nothing, as in OProfile's NAME:MASK:KERNEL:USER. */
bool is_position(struct span word);
/* Whether a word reads as a modifier or a number, whatever it then does. */
bool is_modifier(struct opev_ctx *ctx, struct core *core, const struct part *word);
/* Takes OProfile's MASK position if it holds a number. Returns whether it did. */
bool take_numeric_mask(struct words *words, uint64_t *mask);

#endif
