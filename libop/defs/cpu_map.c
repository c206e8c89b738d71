/* SPDX-License-Identifier: MIT */
#include "defs/cpu_map.h"

#include "defs/line.h"

/* The traits' keys come last, in the order of enum cpu_trait. */
#define TRAIT_KEYS                                                                                 \
	"vendor", "isa", "driver", "pmu", "family", "model", "stepping", "pvr", "implementer",     \
		"part", "revision", "machine", NULL

enum { KEY_CPU, KEY_FOLDER, KEY_LIBPFM, KEY_NAMES, KEY_TABLE, TYPE_KEYS };
enum { KEY_FAMILY_NAME, KEY_MEMBERS, FAMILY_KEYS };

static const char *const type_keys[] = { "cpu", "folder", "libpfm", "names", "table", TRAIT_KEYS };
static const char *const family_keys[] = { "family-name", "members", TRAIT_KEYS };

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

/* Puts each word's value at its key's index. The traits start at `first_trait`. */
static int sort_words(const struct line *line, const char *const *keys, size_t first_trait,
		      const char **values, struct fault *fault)
{
	for (const struct word *word = line->words; word < line->words + line->count; word++) {
		size_t key = 0;

		while (keys[key] &&
		       (keys[key][0] != word->key[0] || strcmp(keys[key], word->key) != 0))
			key++;
		if (!keys[key])
			return line_check_keys(line, keys, fault);
		if (key >= first_trait + TRAIT_FAMILY && in_ranges(word->value, 0) < 0)
			return FAIL(fault, EINVAL, word->place,
				    "%s: needs numbers and ranges, such as 0x3c,0x45-0x46",
				    word->key);
		values[key] = word->value;
	}
	return 0;
}

static int add_type(struct cpu_map *map, struct arena *arena, const struct line *line,
		    struct fault *fault)
{
	const char *values[TYPE_KEYS + TRAIT_COUNT] = { 0 };

	if (sort_words(line, type_keys, TYPE_KEYS, values, fault) < 0)
		return -EINVAL;

	const char *const name = values[KEY_CPU], *const pmu = values[TYPE_KEYS + TRAIT_PMU];
	struct cpu_type type = { .name = name,
				 .folder = values[KEY_FOLDER] ? values[KEY_FOLDER] : name,
				 .table = values[KEY_TABLE] ? values[KEY_TABLE] : name,
				 .libpfm = values[KEY_LIBPFM],
				 .other_names = values[KEY_NAMES] };

	if (!name)
		return FAIL(fault, EINVAL, line->place, "this line needs cpu:");
	memcpy(type.traits, values + TYPE_KEYS, sizeof(type.traits));
	if (pmu && !patterns_match(map->hybrid_pmus, pmu))
		map->hybrid_pmus = arena_printf(arena, "%s,%s", pmu, map->hybrid_pmus);
	return !map->hybrid_pmus || LIST_ADD(arena, &map->types, type) < 0 ? FAIL_NO_MEMORY(fault)
									   : 0;
}

static int add_family(struct cpu_map *map, struct arena *arena, const struct line *line,
		      struct fault *fault)
{
	const char *values[FAMILY_KEYS + TRAIT_COUNT] = { 0 };

	if (sort_words(line, family_keys, FAMILY_KEYS, values, fault) < 0)
		return -EINVAL;

	struct cpu_family family = { .name = values[KEY_FAMILY_NAME],
				     .members = values[KEY_MEMBERS] };

	if (!family.members)
		return FAIL(fault, EINVAL, line->place, "this line needs members:");
	memcpy(family.traits, values + FAMILY_KEYS, sizeof(family.traits));
	return LIST_ADD(arena, &map->families, family) < 0 ? FAIL_NO_MEMORY(fault) : 0;
}

int cpu_map_load(struct cpu_map *map, struct arena *arena, const char *path,
		 struct reporter reporter, struct fault *fault)
{
	struct line_reader reader;
	int result = line_reader_open(&reader, arena, path, NOWHERE, fault);

	map->hybrid_pmus = map->hybrid_pmus ? map->hybrid_pmus : "";
	for (char *text; result == 0 && (text = line_reader_next(&reader));) {
		struct line line;

		result = line_split(text, reader.place, &line, fault);
		if (result == 0 && line_find(&line, family_keys[KEY_FAMILY_NAME]))
			result = add_family(map, arena, &line, fault);
		else if (result == 0)
			result = add_type(map, arena, &line, fault);
		if (result < 0 && result != -ENOMEM) {
			fault_report(fault, OPEV_ERROR, reporter);
			result = 0;
		}
	}
	return result;
}

/* Returns how many traits were tested, or -1 if one differs. */
static int match_traits(const struct cpu_map *map, const char *const traits[TRAIT_COUNT],
			const struct cpu_identity *cpu)
{
	int tested = 0;

	for (size_t trait = 0; trait < TRAIT_COUNT; trait++) {
		const char *const wanted = traits[trait], *const actual = cpu->traits[trait];
		uint64_t number;

		/* A hybrid model shows one plain PMU, or none, in a guest or with E-cores off. */
		if (!wanted ||
		    (trait == TRAIT_PMU && !(actual && patterns_match(map->hybrid_pmus, actual))))
			continue;
		if (!actual)
			return -1;
		if (trait < TRAIT_FAMILY ? !patterns_match(wanted, actual)
					 : !parse_number(span_of(actual), 0, &number) ||
						   in_ranges(wanted, number) != 1)
			return -1;
		tested++;
	}
	return tested;
}

const struct cpu_type *cpu_map_detect(const struct cpu_map *map, const struct cpu_identity *cpu)
{
	LIST_FOR_EACH(struct cpu_type, type, &map->types)
		if (match_traits(map, type->traits, cpu) > 0)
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

bool cpu_patterns_match(const char *patterns, const char *const *names, const char *const *families)
{
	for (; names && *names; names++)
		if (patterns_match(patterns, *names))
			return true;
	for (; families && *families; families++)
		for (struct span list = span_of(patterns), item; span_next(&list, ',', &item);)
			if (span_matches(span_trim(item), *families))
				return true;
	return false;
}

const char **cpu_map_families(const struct cpu_map *map, const char *const *names,
			      const struct cpu_identity *cpu, struct arena *arena)
{
	static const struct cpu_identity no_machine;
	const char **const found = arena_alloc(arena, (map->families.count + 1) * sizeof(*found));
	size_t count = 0;

	/* A user's map is read first, and may add to a family that later ones are built on. */
	LIST_FOR_EACH(struct cpu_family, family, &map->families)
		if (found && cpu_patterns_match(family->members, names, found) &&
		    match_traits(map, family->traits, cpu ? cpu : &no_machine) >= 0)
			found[count++] = family->name;
	return found;
}
