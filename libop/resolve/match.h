/* SPDX-License-Identifier: MIT */
#ifndef OPEV_RESOLVE_MATCH_H
#define OPEV_RESOLVE_MATCH_H

#include "resolve/resolver.h"

enum target {
	TARGET_DEF,
	TARGET_BUILTIN,
	TARGET_RAW,
	TARGET_LIBPFM,
	TARGET_ALIAS,
	TARGET_TRACEPOINT,
};

/* What the start of a spec names. */
struct match {
	enum target target;
	union {
		const struct def *def;
		const struct builtin *builtin;
		struct libpfm_event *libpfm;
		const struct alias *alias;
		uint64_t code;
	};
	struct span name; /* as typed, less its suffixes; the masks and modifiers follow it */
	const struct def *suffixes[MAX_SUFFIXES]; /* from left to right */
	size_t suffix_count;
};

static inline struct span match_tail(const struct match *match)
{
	return span_of(match->name.start + match->name.length);
}

/* Layers above `layer` are left out; `first` is a table to try before any layer. */
int match_name(struct resolver *resolver, struct core *core, const char *text, unsigned layer,
	       struct libpfm_table *first, struct match *match);

#endif
