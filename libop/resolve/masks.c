/* SPDX-License-Identifier: MIT */
/* OProfile's mask tables. */
#include "resolve/draft.h"

#include <inttypes.h>

int find_mask_tables(const struct defs *defs, const struct def *def, struct mask_set *set,
		     struct fault *fault)
{
	struct span list = span_of(def->mask_tables), name;

	for (set->count = 0; span_next(&list, ',', &name);) {
		const struct mask_table *found = NULL;

		/* A higher layer's table of the same name is for that layer's events. */
		for (const struct mask_table *table = table_find(&defs->masks, name); table;
		     table = (const struct mask_table *)table->item.next_alike)
			if (table->layer >= def->layer &&
			    (!found ||
			     (table->layer == found->layer && span_equals(name, table->item.name) &&
			      !span_equals(name, found->item.name))))
				found = table;
		/* By convention um:zero is "no masks", and needs no table. */
		if (!found && span_matches(name, "zero"))
			continue;
		if (!found)
			return FAIL(fault, EINVAL, def->place, "there is no mask table '%.*s'",
				    SPAN_ARGS(name));
		if (found->error) {
			fault_restore(fault, found->error);
			return -EINVAL;
		}
		if (set->count == MAX_MERGED_TABLES)
			return FAIL(fault, E2BIG, def->place, "um: may merge at most %d tables",
				    MAX_MERGED_TABLES);
		set->tables[set->count++] = found;
	}
	return 0;
}

#define FOR_EACH_MASK(mask, set)                                                                   \
	for (size_t table = 0; table < (set)->count; table++)                                      \
		LIST_FOR_EACH(struct mask, mask, &(set)->tables[table]->masks)

static const struct mask *find_mask(const struct mask_set *set, struct span name)
{
	FOR_EACH_MASK(mask, set)
		if (mask->name && span_matches(name, mask->name))
			return mask;
	return NULL;
}

bool def_has_mask(const struct defs *defs, const struct def *def, struct span name)
{
	struct mask_set set;
	struct fault ignored;

	return def->mask_tables && find_mask_tables(defs, def, &set, &ignored) == 0 &&
	       find_mask(&set, name);
}

static void hint_masks(struct resolver *resolver, const struct mask_set *set, const uint64_t *value)
{
	FOR_EACH_MASK(mask, set) {
		const char *const choice =
			KEEP_PRINTF(resolver, "%s%s0x%" PRIx64, mask->name ? mask->name : "",
				    mask->name ? "=" : "", mask->value);

		if (!value || *value == mask->value)
			fault_hint_choice(resolver->fault, value ? "name one of" : "its masks are",
					  choice);
	}
}

static bool same_flags(const struct mask *left, const struct mask *right)
{
	if (left->fields.count != right->fields.count)
		return false;
	for (size_t i = 0; i < left->fields.count; i++)
		if (left->fields.items[i].value != right->fields.items[i].value ||
		    strcmp(left->fields.items[i].field, right->fields.items[i].field) != 0)
			return false;
	return true;
}

/* Finds the one entry with this value, or makes one from the entries of a bitmask table. */
static int mask_by_value(struct resolver *resolver, const struct def *def,
			 const struct mask_set *set, uint64_t value, bool is_default,
			 struct mask *out)
{
	const struct mask *found = NULL;
	uint64_t covered = 0;

	FOR_EACH_MASK(mask, set) {
		if (!mask->fields.count && (mask->value & ~value) == 0)
			covered |= mask->value;
		if (mask->value != value)
			continue;
		/* 0 is what people write to reach the modes, so it means the entry with no flags.
		 */
		if (found && !same_flags(found, mask) && !is_default && value) {
			fault_set(resolver->fault, resolver->place,
				  "mask 0x%" PRIx64 " of %s stands for more than one event", value,
				  def->item.name);
			hint_masks(resolver, set, &value);
			return -EINVAL;
		}
		if (!found || (found->fields.count && !mask->fields.count))
			found = mask;
	}
	*out = found ? *found : (struct mask){ .value = value, .place = set->tables[0]->place };
	if (found || is_default ||
	    (set->tables[0]->type == MASK_BITMASK && value && covered == value))
		return 0;
	fault_set(resolver->fault, resolver->place, "%s has no mask 0x%" PRIx64, def->item.name,
		  value);
	hint_masks(resolver, set, NULL);
	return -EINVAL;
}

static int default_mask(struct resolver *resolver, const struct def *def,
			const struct mask_set *set, struct mask *out)
{
	uint64_t merged = 0, value;

	for (size_t i = 0; i < set->count; i++) {
		const struct mask_table *const table = set->tables[i];
		const struct mask *named = NULL;

		if (table->default_mask && parse_number(span_of(table->default_mask), 0, &value)) {
			merged |= value;
			continue;
		}
		if (table->default_mask)
			named = find_mask(set, span_of(table->default_mask));
		else if (table->masks.count == 1)
			named = &table->masks.items[0];
		if (!named) {
			fault_set(resolver->fault, table->place,
				  "%s needs a mask: its table has no default among its masks",
				  def->item.name);
			hint_masks(resolver, set, NULL);
			return fault_about(resolver->fault, span_of(def->item.name), ENODATA);
		}
		*out = *named;
		if (set->count == 1)
			return 0;
		merged |= named->value;
	}
	return mask_by_value(resolver, def, set, merged, true, out);
}

/* Takes the first word, or run of words joined by dots, that names a mask. */
static const struct mask *take_named_mask(const struct mask_set *set, struct words *words)
{
	for (size_t first = 0; first < words->all.count; first++) {
		size_t last = first;

		while (last + 1 < words->all.count && words->all.items[last + 1].separator == '.')
			last++;

		const char *const start = words->all.items[first].text.start;
		const struct span end = words->all.items[last].text;
		const struct mask *const mask = find_mask(
			set, (struct span){ start, (size_t)(end.start - start) + end.length });

		for (size_t i = first; mask && i <= last; i++)
			take_as_mask(words, i);
		if (mask)
			return mask;
	}
	return NULL;
}

static int refuse_strange_word(struct resolver *resolver, const struct def *def,
			       const struct mask_set *set, const struct words *words,
			       const struct draft *draft)
{
	for (size_t i = 0; i < words->all.count; i++) {
		const struct part *const part = &words->all.items[i];
		struct suggestion suggestion = { .typed = part->text };

		if (is_taken(words, i) || is_modifier(resolver->ctx, draft->core, part))
			continue;
		if (find_mask(set, part->text))
			return REFUSE(resolver, EINVAL,
				      "%s takes one named mask; combine masks by number",
				      def->item.name);
		FOR_EACH_MASK(mask, set)
			if (mask->name)
				suggestion_offer(&suggestion, mask->name);
		fault_set(resolver->fault, place_of(resolver, part->text),
			  "%s has no mask or modifier '%.*s'", def->item.name,
			  SPAN_ARGS(part->text));
		if (!fault_suggest(resolver->fault, &suggestion))
			hint_masks(resolver, set, NULL);
		return -ENOENT;
	}
	return 0;
}

/* Moves the part of `value` that belongs to tables with a place of their own into `config`. */
static uint64_t place_apart(const struct defs *defs, const struct mask_set *set, uint64_t value,
			    uint64_t config[CONFIG_WORDS])
{
	LIST_FOR_EACH(struct mask_place, place, &defs->mask_places) {
		uint64_t theirs = 0;

		FOR_EACH_MASK(mask, set)
			if (patterns_match(place->tables, set->tables[table]->item.name))
				theirs |= mask->value & value & bits_largest(place->bits);
		bits_put(place->bits, config, theirs | bits_get(place->bits, config));
		value &= ~theirs;
	}
	return value;
}

static int put_mask(struct resolver *resolver, const struct mask_set *set, const struct mask *mask,
		    struct draft *draft)
{
	const struct bits bits = draft->core->defs.core.mask_bits;
	uint64_t apart[CONFIG_WORDS] = { 0 };
	const uint64_t value = place_apart(&draft->core->defs, set, mask->value, apart);
	int result = 0;

	if (value && bits.mask && value <= bits_largest(bits))
		bits_put(bits, draft->config, value);
	else if (value)
		result = put_field(resolver, span_of("umask"), value, mask->place, draft);
	if (result < 0)
		return result;
	for (size_t word = 0; word < CONFIG_WORDS; word++)
		draft->config[word] |= apart[word];
	if (mask->name && *mask->description)
		draft->about.description = mask->description;
	draft->native.wants_precise = mask->wants_precise;
	TRACE(resolver, mask->place, "the mask is %s%s0x%" PRIx64, mask->name ? mask->name : "",
	      mask->name ? ", " : "", mask->value);
	LIST_FOR_EACH(struct setting, flag, &mask->fields)
		if (result == 0)
			result = put_field(resolver, span_of(flag->field), flag->value, flag->place,
					   draft);
	return result;
}

int apply_table_mask(struct resolver *resolver, const struct def *def, struct words *words,
		     struct draft *draft)
{
	struct mask_set set;
	struct mask mask = { 0 };
	const struct mask *named;
	uint64_t value;
	int result = find_mask_tables(&draft->core->defs, def, &set, resolver->fault);

	if (result < 0 || set.count == 0)
		return result;
	draft->native.masked = def;
	if (take_numeric_mask(words, &value))
		result = mask_by_value(resolver, def, &set, value, false, &mask);
	else if ((named = take_named_mask(&set, words)))
		mask = *named;
	else if ((result = refuse_strange_word(resolver, def, &set, words, draft)) == 0)
		result = default_mask(resolver, def, &set, &mask);
	draft->native.took_default = !words->taken;
	if (result == 0)
		result = refuse_strange_word(resolver, def, &set, words, draft);
	return result < 0 ? result : put_mask(resolver, &set, &mask, draft);
}
