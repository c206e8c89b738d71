/* SPDX-License-Identifier: MIT */
#include "resolve/member.h"

#include "base/stream.h"
#include "resolve/words.h"

#include <inttypes.h>

/* Within one spec these letters add up, where a set's must narrow its member's. */
static const char *const filters[] = { MODE_LETTERS, GUEST_LETTERS };

/* The letters that a word stands for; none if it is anything else. */
static struct span word_letters(const struct part *word)
{
	uint64_t value;
	const bool is_on = part_number(word, &value) && value == 1;

	if (word->separator != '.' && is_on && is_letters(word->name, OPEV_LETTERS) &&
	    (!word->value.start || find_keyword(word->name) <= KEYWORD_HYPERVISOR))
		return word->name;
	return (struct span){ word->text.start, 0 };
}

/* A bit for each of the letters in `filters`. */
static unsigned letter_bit(char letter)
{
	static const char all[] = MODE_LETTERS GUEST_LETTERS;
	const char *const found =
		strchr(all, letter == 'U' || letter == 'K' ? fold(letter) : letter);

	return found ? 1U << (found - all) : 0;
}

static unsigned filter_bits(struct span tail)
{
	unsigned bits = 0;

	for (struct part word; word_next(&tail, &word);)
		for (size_t i = 0; i < word_letters(&word).length; i++)
			bits |= letter_bit(word.name.start[i]);
	return bits;
}

/* Writes the words, less the letters in `dropped`. */
static void write_words(FILE *out, struct span tail, unsigned dropped)
{
	for (struct part word; word_next(&tail, &word);) {
		const struct span letters = word_letters(&word);
		const char *separator = word.separator == '.' ? "." : ":";

		if (!letters.length)
			fprintf(out, "%s%.*s", separator, SPAN_ARGS(word.text));
		for (size_t i = 0; i < letters.length; i++)
			if (!(letter_bit(letters.start[i]) & dropped)) {
				fprintf(out, "%s%c", separator, letters.start[i]);
				separator = "";
			}
	}
}

static int write_tails(struct resolver *resolver, FILE *out, struct span own, struct span added)
{
	const unsigned own_bits = filter_bits(own), added_bits = filter_bits(added);
	unsigned shared_classes = 0;

	for (size_t i = 0; i < ARRAY_LENGTH(filters); i++) {
		const unsigned class = filter_bits(span_of(filters[i]));

		if (!(own_bits & class) || !(added_bits & class))
			continue;
		if (!(own_bits & added_bits & class))
			return FAIL(resolver->fault, EINVAL, resolver->place,
				    "no mode is left: '%.*s' was asked of a member that has '%.*s'",
				    SHORT_ARGS(added), SHORT_ARGS(own));
		shared_classes |= class;
	}
	write_words(out, own, shared_classes & ~added_bits);
	write_words(out, added, shared_classes);
	return 0;
}

/* pmu/terms/ has no name to put a suffix on, so it takes the rule's modifiers. */
static int write_suffixes_as_words(struct resolver *resolver, FILE *out, struct span suffixes)
{
	const struct defs *const defs = &resolver->ctx->cores[0]->defs;
	unsigned modes = OPEV_MODE_ALL;
	const struct def *rule;

	/* A rule needs a name before it, which here is the set's. */
	suffixes = (struct span){ suffixes.start - 1, suffixes.length + 1 };
	while (suffixes.length > 1 && (rule = defs_find_suffix(defs, suffixes))) {
		const struct changes *const changes = &rule->changes;

		modes &= changes->modes ? changes->modes : modes;
		if (rule->error || !modes || changes->scale > 0 || changes->unit ||
		    changes->pinned != UNSET || changes->exclusive != UNSET ||
		    changes->precise != UNSET)
			break;
		LIST_FOR_EACH(struct setting, setting, &changes->fields)
			fprintf(out, ":%s=%" PRIu64, setting->field, setting->value);
		suffixes.length -= suffix_length(rule->item.name, suffixes);
	}
	if (suffixes.length > 1)
		return FAIL(resolver->fault, ENOTSUP, resolver->place,
			    "'%.*s' needs a member with a name", SPAN_ARGS(span_from(suffixes, 1)));
	if (modes != OPEV_MODE_ALL)
		fprintf(out, ":%s%s%s", modes & OPEV_MODE_USER ? "u" : "",
			modes & OPEV_MODE_KERNEL ? "k" : "",
			modes & OPEV_MODE_HYPERVISOR ? "h" : "");
	return 0;
}

static int write_member(struct resolver *resolver, FILE *out, struct span member,
			struct additions additions);

/* The members take the suffixes and OProfile's COUNT, and the group takes the rest. */
static int write_group(struct resolver *resolver, FILE *out, struct spec group,
		       struct additions additions)
{
	uint64_t period;
	const struct span count =
		spec_find_count(&(struct spec){ .tail = additions.tail }, &period);
	const size_t length = count.start == additions.tail.start + 1 ? count.length + 1 : 0;
	const struct additions each = { additions.suffixes, { additions.tail.start, length } };
	struct span member;
	int result = 0;

	for (char joint = '{'; result == 0 && spec_next(&group.body, &member); joint = ',') {
		fputc(joint, out);
		result = write_member(resolver, out, member, each);
	}
	fputc('}', out);
	return result < 0
		       ? result
		       : write_tails(resolver, out, group.tail, span_from(additions.tail, length));
}

static int write_member(struct resolver *resolver, FILE *out, struct span member,
			struct additions additions)
{
	struct spec spec;
	struct part word;
	int result = spec_parse(member, resolver->place, &spec, resolver->fault);

	if (result < 0 || spec.kind == OPEV_SPEC_GROUP)
		return result < 0 ? result : write_group(resolver, out, spec, additions);
	/* A suffix goes after the masks, and before the modifiers. */
	for (struct span rest = spec.tail;
	     spec.kind != OPEV_SPEC_TERMS && word_next(&rest, &word) &&
	     !is_modifier(resolver->ctx, resolver->ctx->cores[0], &word);)
		spec.tail = rest;
	fprintf(out, "%.*s", (int)(spec.tail.start - member.start), member.start);
	if (spec.kind == OPEV_SPEC_NAMED || !additions.suffixes.length) {
		fprintf(out, "%.*s", SPAN_ARGS(additions.suffixes));
		return write_tails(resolver, out, spec.tail, additions.tail);
	}

	char *words;
	size_t size;
	FILE *const stream = open_memstream(&words, &size);

	if (stream)
		result = write_suffixes_as_words(resolver, stream, additions.suffixes);
	if ((result = text_close(stream, result, &words)) < 0)
		return result;
	result = write_tails(resolver, out, spec.tail, span_of(words));
	free(words);
	return result;
}

static int rewrite(struct resolver *resolver, struct span member, struct additions additions,
		   const char **out)
{
	char *text;
	size_t size;
	FILE *const stream = open_memstream(&text, &size);
	int result = stream ? write_member(resolver, stream, member, additions) : 0;

	result = text_close(stream, result, &text);
	*out = result == 0 ? arena_strdup(resolver->arena, text) : NULL;
	free(text);
	return result == -ENOMEM || (result == 0 && !*out) ? FAIL_NO_MEMORY(resolver->fault)
							   : result;
}

int member_with(struct resolver *resolver, struct span member, struct additions additions,
		const char **out)
{
	const struct span none = span_of("");
	int result = 0;

	if (!(*out = arena_strndup(resolver->arena, member.start, member.length)))
		return FAIL_NO_MEMORY(resolver->fault);
	/* One after the other, since a suffix may turn into modifiers. */
	if (additions.suffixes.length)
		result = rewrite(resolver, member, (struct additions){ additions.suffixes, none },
				 out);
	if (result == 0 && additions.tail.length)
		result = rewrite(resolver, span_of(*out),
				 (struct additions){ none, additions.tail }, out);
	return result;
}
