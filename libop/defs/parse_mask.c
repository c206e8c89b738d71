/* SPDX-License-Identifier: MIT */
#include "defs/load.h"

int parse_mask_header(const struct parser *parser, const struct line *line,
		      struct mask_table *table)
{
	static const char *const keys[] = { "type", "name", "default", "cpu", NULL };
	static const char *const types[] = { [MASK_MANDATORY] = "mandatory",
					     [MASK_EXCLUSIVE] = "exclusive",
					     [MASK_BITMASK] = "bitmask" };

	if (line_check_keys(line, keys, parser->fault) < 0)
		return -EINVAL;

	const int type = word_choice(line_find(line, "type"), types, parser->fault);

	if (type < 0)
		return type;
	table->type = (enum mask_type)type;
	table->default_mask = line_value(line, "default");
	return 0;
}

static const char extra[] = "extra:";

static bool starts_extra(const char *text)
{
	return span_matches((struct span){ text, strnlen(text, strlen(extra)) }, extra);
}

static char *skip_word(char *text)
{
	text += strcspn(text, BLANKS);
	return text + strspn(text, BLANKS);
}

static char *take_word(char **text)
{
	char *const word = *text;

	*text = skip_word(word);
	word[strcspn(word, BLANKS)] = '\0';
	return word;
}

/* Flags are fields with hexadecimal values, except for "pebs", which is advice on sampling. */
static int parse_flags(const struct parser *parser, const char *flags, struct mask *mask)
{
	const struct word word = { .key = "extra", .value = flags, .place = mask->place };
	LIST_OF(struct setting) fields = { 0 };
	struct settings all;
	const int result = parse_settings(parser, &word, 16, &all);

	if (result < 0)
		return result;
	for (size_t i = 0; i < all.count; i++) {
		if (span_matches(span_of(all.items[i].field), "pebs"))
			mask->wants_precise = true;
		else if (LIST_ADD(parser->arena, &fields, all.items[i]) < 0)
			return FAIL_NO_MEMORY(parser->fault);
	}
	mask->fields = (struct settings){ fields.items, fields.count };
	return 0;
}

int parse_mask(const struct parser *parser, char *text, struct place place,
	       struct mask_table *table)
{
	struct mask mask = { .place = place };

	if (strlen(text) > MAX_LINE_BYTES)
		return FAIL(parser->fault, E2BIG, place, "a line may have at most %d bytes",
			    MAX_LINE_BYTES);

	const struct word value = { .key = "a mask", .value = take_word(&text), .place = place };

	if (word_number(&value, 16, &mask.value, parser->fault) < 0)
		return -EINVAL;
	if (starts_extra(text)) {
		const char *const flags = take_word(&text) + strlen(extra);
		const int result = *flags ? parse_flags(parser, flags, &mask) : 0;

		if (result < 0)
			return result;
		mask.name = take_word(&text);
		if (!*mask.name || strlen(mask.name) > MAX_NAME_BYTES)
			return FAIL(parser->fault, EINVAL, place,
				    "a name of 1 to %d bytes must follow extra:", MAX_NAME_BYTES);
	}
	if (mask.name && strpbrk(mask.name, "=,")) {
		fault_set(parser->fault, place, "'%s' stands where the mask's name belongs",
			  mask.name);
		fault_hint(parser->fault, "no blank may follow extra: or a comma among its flags");
		return -EINVAL;
	}
	/* One word on, "extra:" would be part of the description, and its flags lost. */
	if (starts_extra(skip_word(text)) || (mask.name && starts_extra(text))) {
		fault_set(parser->fault, place, "extra: must come straight after the mask's value");
		fault_hint(parser->fault, "write it as: 0x01 extra:cmask=1,inv NAME Description");
		return -EINVAL;
	}
	mask.description = text;
	if (table->masks.count == MAX_MASKS)
		return FAIL(parser->fault, E2BIG, place, "a table may have at most %d masks",
			    MAX_MASKS);
	return LIST_ADD(parser->arena, &table->masks, mask) < 0 ? FAIL_NO_MEMORY(parser->fault) : 0;
}
