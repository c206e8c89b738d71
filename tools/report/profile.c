/* SPDX-License-Identifier: MIT */
#include "tools/report/profile.h"

struct profile profile_new(void)
{
	return (struct profile){
		.events = POOL_OF(struct event, key),
		.formulas = POOL_OF(struct formula, name),
		.images = POOL_OF(struct image, key),
		.functions = POOL_OF(struct function, key),
		.locations = POOL_OF(struct location, key),
		.stacks = POOL_OF(struct stack, origin),
	};
}

void profile_free(struct profile *profile)
{
	for (size_t i = 0; i < profile->formulas.count; i++)
		opev_formula_free(((struct formula *)profile->formulas.items[i])->loaded);
	pool_free(&profile->formulas);
	pool_free(&profile->strings);
	pool_free(&profile->events);
	pool_free(&profile->images);
	pool_free(&profile->functions);
	pool_free(&profile->locations);
	pool_free(&profile->origins);
	pool_free(&profile->stacks);
	pool_free(&profile->unwind_rules);
	arena_release(&profile->inlined_locations);
}
