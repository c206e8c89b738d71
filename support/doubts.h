/* SPDX-License-Identifier: MIT */
/*
 * Lists of doubts. A list never changes: adding gives a longer one that ends in it, so any number
 * of values may share one. docs/doubts.md has the kinds.
 */
#ifndef OPEV_SUPPORT_DOUBTS_H
#define OPEV_SUPPORT_DOUBTS_H

#include "support/arena.h"

#include <opev.h>

/* Each is a list of one, which lasts to the end of the block. */
#define DOUBT(kind, text, hint) (&(const struct opev_doubt){ (kind), (text), (hint), false, NULL })
#define PARTIAL(kind, text, hint) (&(const struct opev_doubt){ (kind), (text), (hint), true, NULL })

#define FOR_EACH_DOUBT(doubt, list)                                                                \
	for (const struct opev_doubt *(doubt) = (list); (doubt); (doubt) = (doubt)->next)

/*
 * Copies those of `more` that the list lacks, with their texts. If memory runs out, or a text is
 * NULL because it had, the list says that it is not whole.
 */
void doubts_add(struct arena *arena, const struct opev_doubt **list, const struct opev_doubt *more);
/* The same for a sum or a mean, which keeps only the first doubt of each kind. */
void doubts_add_kinds(struct arena *arena, const struct opev_doubt **list,
		      const struct opev_doubt *more);

/* The first of that kind, or the first that is partial; or NULL. */
const struct opev_doubt *doubts_find(const struct opev_doubt *list, const char *kind);
const struct opev_doubt *doubts_partial(const struct opev_doubt *list);

/* What becomes of a value's status, given its doubts. */
static inline enum opev_status doubted_status(enum opev_status status,
					      const struct opev_doubt *doubts)
{
	return status != OPEV_NOT_COUNTED && doubts_partial(doubts) ? OPEV_PARTIAL : status;
}

#endif
