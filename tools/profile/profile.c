/* SPDX-License-Identifier: MIT */
#include "tools/profile/profile.h"

#include <inttypes.h>

struct profile profile_new(void)
{
	return (struct profile){
		.exit_status = -1,
		.events = POOL_OF(struct event, key),
		.formulas = POOL_OF(struct formula, name),
		.images = POOL_OF(struct image, key),
		.functions = POOL_OF(struct function, key),
		.locations = POOL_OF(struct location, key),
		.stacks = POOL_OF(struct stack, labels),
	};
}

void profile_free(struct profile *profile)
{
	for (size_t i = 0; i < profile->formulas.count; i++)
		opev_formula_free(((struct formula *)profile->formulas.items[i])->loaded);
	pool_free(&profile->formulas);
	pool_free(&profile->rising);
	pool_free(&profile->warnings);
	pool_free(&profile->strings);
	pool_free(&profile->events);
	pool_free(&profile->images);
	pool_free(&profile->functions);
	pool_free(&profile->locations);
	pool_free(&profile->labels);
	pool_free(&profile->stacks);
	pool_free(&profile->unwind_rules);
	arena_release(&profile->inlined_locations);
	arena_release(&profile->doubts);
}

struct stack *profile_stack(struct profile *profile, const struct stack *like)
{
	struct location *const innermost = like->frames[0];

	/* Without chains this saves most samples a search, and its cache misses. */
	if (like->depth == 1 && innermost->alone && innermost->alone->labels == like->labels)
		return innermost->alone;

	struct stack *const kept =
		pool_intern(&profile->stacks, (const char *)like + offsetof(struct stack, labels),
			    (1 + like->depth) * sizeof(void *));

	kept->depth = like->depth;
	if (like->depth == 1)
		innermost->alone = kept;
	return kept;
}

const char *label_text(const struct labels *labels, size_t label, char digits[LABEL_TEXT_SIZE])
{
	const union label_value value = labels->of[label];

	if (!value.successor || !label_kinds[label].is_number)
		return value.successor ? value.text : "-";
	snprintf(digits, LABEL_TEXT_SIZE, "%" PRIuPTR, value.successor - 1);
	return digits;
}
