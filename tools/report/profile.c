/* SPDX-License-Identifier: MIT */
#include "tools/report/profile.h"

struct profile profile_new(void)
{
	return (struct profile){
		.events = TABLE_OF(struct event, key),
		.images = TABLE_OF(struct image, key),
		.functions = TABLE_OF(struct function, key),
		.locations = TABLE_OF(struct location, key),
		.stacks = TABLE_OF(struct stack, origin),
	};
}

void profile_free(struct profile *profile)
{
	table_free(&profile->strings);
	table_free(&profile->events);
	table_free(&profile->images);
	table_free(&profile->functions);
	table_free(&profile->locations);
	table_free(&profile->origins);
	table_free(&profile->stacks);
}
