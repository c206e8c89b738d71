/* SPDX-License-Identifier: MIT */
/* Names for a set's members: each as a user would have typed it, with all that the set adds. */
#include "resolve/draft.h"

#include <inttypes.h>

/* A bit for each of MODE_LETTERS and GUEST_LETTERS. */
enum { MODE_BITS = OPEV_MODE_ALL, GUEST_BITS = 3 << 3 };

static unsigned letter_bit(char letter)
{
	static const char all[] = MODE_LETTERS GUEST_LETTERS;
	const char *const found =
		strchr(all, letter == 'U' || letter == 'K' ? fold(letter) : letter);

	return found ? 1U << (found - all) : 0;
}

static unsigned whole_classes(unsigned bits)
{
	return (bits & MODE_BITS ? MODE_BITS : 0U) | (bits & GUEST_BITS ? GUEST_BITS : 0U);
}

/* Whether the word's name is modifier letters, as in "uk" and libpfm4's "u=1". */
static bool has_letters(const struct part *word)
{
	uint64_t value;

	return word->separator != '.' && part_number(word, &value) && value == 1 &&
	       is_letters(word->name, OPEV_LETTERS) &&
	       (!word->value.start || find_keyword(word->name) <= KEYWORD_HYPERVISOR);
}

static unsigned letter_bits(struct span words)
{
	unsigned bits = 0;

	for (struct part word; word_next(&words, &word);)
		for (size_t i = 0; has_letters(&word) && i < word.name.length; i++)
			bits |= letter_bit(word.name.start[i]);
	return bits;
}

static char *write_words(char *out, struct span words, unsigned dropped)
{
	for (struct part word; word_next(&words, &word);) {
		char *const start = out;

		*out++ = word.separator == '.' ? '.' : ':';
		if (!has_letters(&word)) {
			out = mempcpy(out, word.text.start, word.text.length);
			continue;
		}
		for (size_t i = 0; i < word.name.length; i++)
			if (!(letter_bit(word.name.start[i]) & dropped))
				*out++ = word.name.start[i];
		out -= out == start + 1;
	}
	*out = '\0';
	return out;
}

const char *print_tails(struct resolver *resolver, const struct tail *tails, const struct tail *end)
{
	unsigned common = MODE_BITS | GUEST_BITS, written = 0;
	size_t size = 1;

	if (tails->outer == end)
		return keep_span(resolver, tails->words);
	for (const struct tail *tail = tails; tail != end; tail = tail->outer) {
		common &= letter_bits(tail->words) | ~whole_classes(letter_bits(tail->words));
		size += tail->words.length + 1;
	}

	char *const text = arena_alloc(resolver->arena, size);

	/* Letters that have nothing in common all stay, so that the error shows them. */
	for (char *out = text; out && tails != end; tails = tails->outer) {
		out = write_words(out, tails->words, (~common | written) & whole_classes(common));
		written |= whole_classes(letter_bits(tails->words));
	}
	return kept_text(resolver, text);
}

int print_suffixes(struct resolver *resolver, const char *suffixes, const char **out)
{
	/* A rule needs a name before it. */
	struct span rest = span_of(KEEP_PRINTF(resolver, "%c%s", SET_SIGN, suffixes));
	const char *words = "";
	unsigned modes = OPEV_MODE_ALL;

	for (const struct def *rule;
	     (rule = defs_find_suffix(&resolver->ctx->cores[0]->defs, rest));
	     rest.length -= suffix_length(rule->item.name, rest)) {
		const struct changes *const changes = &rule->changes;

		modes &= changes->modes ? changes->modes : modes;
		if (rule->error || !modes || changes->scale > 0 || changes->unit ||
		    changes->pinned != UNSET || changes->exclusive != UNSET ||
		    changes->precise != UNSET || (changes->filter && strchr(changes->filter, '"')))
			break;
		if (changes->filter)
			words = KEEP_PRINTF(resolver, "%s:" FILTER_WORD "=\"%s\"", words,
					    changes->filter);
		if (changes->during)
			words = KEEP_PRINTF(resolver, "%s:during=\"%s\"", words, changes->during);
		if (changes->longer_ns)
			words = KEEP_PRINTF(resolver, "%s:longer=%" PRIu64 "ns", words,
					    changes->longer_ns);
		for (size_t i = 0; i < changes->fields.count; i++)
			words = KEEP_PRINTF(resolver, "%s:%s=%" PRIu64, words,
					    changes->fields.items[i].field,
					    changes->fields.items[i].value);
	}
	if (modes != OPEV_MODE_ALL)
		words = KEEP_PRINTF(resolver, "%s:%s%s%s", words, modes & OPEV_MODE_USER ? "u" : "",
				    modes & OPEV_MODE_KERNEL ? "k" : "",
				    modes & OPEV_MODE_HYPERVISOR ? "h" : "");
	*out = words;
	if (rest.length > 1)
		return REFUSE(resolver, ENOTSUP, "'%.*s' needs a member with a name",
			      SPAN_ARGS(span_from(rest, 1)));
	return 0;
}
