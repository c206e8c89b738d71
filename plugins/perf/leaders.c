/* SPDX-License-Identifier: MIT */
/* Some counters open only in a group that a certain other one leads. */
#include "plugins/perf/perf.h"

static bool is_same(const char *left, const char *right)
{
	return left && right && strcmp(left, right) == 0;
}

static struct perf_spec *find_counter(const struct perf_specs *specs, const char *counter)
{
	for (size_t i = 0; i < specs->count; i++)
		if (specs->items[i].text && is_same(specs->items[i].counter, counter))
			return &specs->items[i];
	return NULL;
}

/* Moves the spec to the group, and leaves it with no text. */
static void take(struct perf_specs *group, struct perf_spec *spec)
{
	LIST_ADD(&plugin_arena, group, *spec);
	spec->text = NULL;
}

/* The PMU has one counter for the leader, so all share it; but a group holds a follower once. */
static const char *take_group(const struct perf_specs *specs, const char *leader)
{
	struct perf_spec *const listed = find_counter(specs, leader);
	struct perf_specs group = { 0 };

	take(&group, listed ? listed : &(struct perf_spec){ .text = leader });
	for (size_t i = 0; i < specs->count; i++) {
		struct perf_spec *const spec = &specs->items[i];

		if (spec->text && is_same(spec->leader, leader) &&
		    !find_counter(&group, spec->counter))
			take(&group, spec);
	}
	return text_of("{%s}", specs_join(&group));
}

struct perf_specs specs_with_leaders(struct perf_specs specs)
{
	struct perf_specs kept = { 0 };

	for (size_t i = 0; i < specs.count; i++)
		if (specs.items[i].text && specs.items[i].leader)
			specs.items[i] =
				(struct perf_spec){ .text = take_group(&specs,
								       specs.items[i].leader) };
	LIST_FOR_EACH(struct perf_spec, spec, &specs)
		if (spec->text)
			LIST_ADD(&plugin_arena, &kept, *spec);
	return kept;
}

const char *specs_join(const struct perf_specs *specs)
{
	struct texts texts = { 0 };

	LIST_FOR_EACH(struct perf_spec, spec, specs)
		texts_add(&texts, spec->text);
	return texts_join(&texts, ",");
}
