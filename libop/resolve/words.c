/* SPDX-License-Identifier: MIT */
#include "resolve/words.h"

const char *const keywords[KEYWORD_NONE] = {
	"u", "k", "h", "pinned", "exclusive", "excl", "mg", "mh", "precise", "period",
};

int read_words(struct resolver *resolver, struct span tail, struct words *words)
{
	words->taken = 0;
	words->has_mask = words->is_named = false;
	return words_split(&(struct spec){ .kind = OPEV_SPEC_NAMED, .tail = tail }, resolver->place,
			   &words->all, resolver->fault);
}

enum keyword find_keyword(struct span name)
{
	enum keyword keyword = 0;

	while (keyword < KEYWORD_NONE && !span_matches(name, keywords[keyword]))
		keyword++;
	return keyword;
}

bool is_position(struct span word)
{
	uint64_t number;

	return word.length == 0 || parse_number(word, 0, &number);
}

bool is_modifier(struct opev_ctx *ctx, struct core *core, const struct part *word)
{
	uint64_t value;

	if (word->separator != '.' && word->value.start && span_matches(word->name, FILTER_WORD))
		return true;
	if (word->separator == '.' || !part_number(word, &value))
		return false;
	return word->value.start || is_position(word->text) ||
	       is_letters(word->text, OPEV_LETTERS) || find_keyword(word->name) != KEYWORD_NONE ||
	       (load_fields(ctx, core, core->pmu) == 0 && find_field(core->pmu, word->name));
}

bool take_numeric_mask(struct words *words, uint64_t *mask)
{
	const struct part *const first = &words->all.items[0];

	if (words->has_mask || words->all.count == 0 || first->separator == '.' ||
	    !is_position(first->text))
		return false;
	take_as_mask(words, 0);
	return parse_number(first->text, 0, mask);
}
