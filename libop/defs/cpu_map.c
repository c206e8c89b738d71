/* SPDX-License-Identifier: MIT */
#include "defs/cpu_map.h"

#include "defs/line.h"

enum { FIRST_TRAIT_KEY = 4 };

/* From FIRST_TRAIT_KEY on, in the order of enum cpu_trait. */
static const char *const keys[] = { "cpu",	"folder", "libpfm",	 "names",  "vendor",
				    "isa",	"driver", "pmu",	 "family", "model",
				    "stepping", "pvr",	  "implementer", "part",   NULL };

/* Returns 1 or 0, or -EINVAL if `ranges` is not a list of numbers and ranges. */
static int in_ranges(const char *ranges, uint64_t number)
{
	struct span list = span_of(ranges);
	uint64_t low, high;
	int result, found = 0;

	while ((result = next_range(&list, &low, &high)) > 0)
		found |= low <= number && number <= high;
	return result < 0 ? result : found;
}

static int parse_type(char *text, struct place place, struct cpu_type *type, struct fault *fault)
{
	struct line line;

	if (line_split(text, place, &line, fault) < 0 || line_check_keys(&line, keys, fault) < 0)
		return -EINVAL;
	*type = (struct cpu_type){ .name = line_value(&line, "cpu"),
				   .folder = line_value(&line, "folder"),
				   .libpfm = line_value(&line, "libpfm"),
				   .other_names = line_value(&line, "names") };
	if (!type->name)
		return FAIL(fault, EINVAL, place, "this line needs cpu:");
	type->folder = type->folder ? type->folder : type->name;
	for (size_t trait = 0; trait < TRAIT_COUNT; trait++) {
		const struct word *const word = line_find(&line, keys[FIRST_TRAIT_KEY + trait]);

		if (word && trait >= TRAIT_FAMILY && in_ranges(word->value, 0) < 0)
			return FAIL(fault, EINVAL, word->place,
				    "%s: needs numbers and ranges, such as 0x3c,0x45-0x46",
				    word->key);
		type->traits[trait] = word ? word->value : NULL;
	}
	return 0;
}

int cpu_map_load(struct cpu_map *map, struct arena *arena, const char *path,
		 struct reporter reporter, struct fault *fault)
{
	struct line_reader reader;
	const int result = line_reader_open(&reader, arena, path, NOWHERE, fault);

	map->hybrid_pmus = map->hybrid_pmus ? map->hybrid_pmus : "";
	for (char *text; result == 0 && (text = line_reader_next(&reader));) {
		struct cpu_type type;

		if (parse_type(text, reader.place, &type, fault) < 0) {
			fault_report(fault, OPEV_ERROR, reporter);
			continue;
		}

		const char *const pmu = type.traits[TRAIT_PMU];

		if (pmu && !patterns_match(map->hybrid_pmus, pmu))
			map->hybrid_pmus = arena_printf(arena, "%s,%s", pmu, map->hybrid_pmus);
		if (!map->hybrid_pmus || LIST_ADD(arena, &map->types, type) < 0)
			return FAIL_NO_MEMORY(fault);
	}
	return result;
}

static bool line_matches(const struct cpu_map *map, const struct cpu_type *type,
			 const struct cpu_identity *cpu)
{
	bool tested = false;

	for (size_t trait = 0; trait < TRAIT_COUNT; trait++) {
		const char *const wanted = type->traits[trait], *const actual = cpu->traits[trait];
		uint64_t number;

		/* A hybrid model shows one plain PMU, or none, in a guest or with E-cores off. */
		if (!wanted ||
		    (trait == TRAIT_PMU && !(actual && patterns_match(map->hybrid_pmus, actual))))
			continue;
		if (!actual)
			return false;
		if (trait < TRAIT_FAMILY ? !patterns_match(wanted, actual)
					 : !parse_number(span_of(actual), 0, &number) ||
						   in_ranges(wanted, number) != 1)
			return false;
		tested = true;
	}
	return tested;
}

const struct cpu_type *cpu_map_detect(const struct cpu_map *map, const struct cpu_identity *cpu)
{
	LIST_FOR_EACH(struct cpu_type, type, &map->types)
		if (line_matches(map, type, cpu))
			return cpu_map_find(map, type->name);
	return NULL;
}

bool cpu_type_has_name(const struct cpu_type *type, const char *name)
{
	return span_matches(span_of(name), type->name) ||
	       (type->libpfm && span_matches(span_of(name), type->libpfm)) ||
	       (type->other_names && patterns_match(type->other_names, name));
}

const struct cpu_type *cpu_map_find(const struct cpu_map *map, const char *name)
{
	const struct span text = span_of(name);

	LIST_FOR_EACH(struct cpu_type, type, &map->types)
		if (span_matches(text, type->name))
			return type;
	LIST_FOR_EACH(struct cpu_type, type, &map->types)
		if (cpu_type_has_name(type, name))
			return type;
	return NULL;
}

const char **cpu_type_names(const struct cpu_type *type, struct arena *arena)
{
	LIST_OF(const char *) names = { 0 };
	struct span list = type->other_names ? span_of(type->other_names) : (struct span){ 0 },
		    item;
	const char *const end = NULL;

	if (LIST_ADD(arena, &names, type->name) < 0 ||
	    (type->libpfm && LIST_ADD(arena, &names, type->libpfm) < 0))
		return NULL;
	while (span_next(&list, ',', &item)) {
		const char *const name = arena_strndup(arena, item.start, item.length);

		if (!name || LIST_ADD(arena, &names, name) < 0)
			return NULL;
	}
	return LIST_ADD(arena, &names, end) < 0 ? NULL : names.items;
}
