/* SPDX-License-Identifier: MIT */
#include "base/bits.h"

#include "support/text.h"

enum { TOP_BIT = 63 };

const char *const config_word_names[CONFIG_WORDS] = { "config", "config1", "config2" };

bool bits_parse(const char *text, struct bits *bits)
{
	struct span ranges = span_of(text), word;
	uint64_t low, high;
	int result;

	*bits = (struct bits){ 0 };
	if (!span_next(&ranges, ':', &word))
		return false;
	while (!span_matches(word, config_word_names[bits->word]))
		if (++bits->word == CONFIG_WORDS)
			return false;
	while ((result = next_range(&ranges, &low, &high)) > 0 && high <= TOP_BIT)
		bits->mask |= (UINT64_MAX >> (TOP_BIT - high)) & (UINT64_MAX << low);
	return result == 0 && bits->mask;
}

uint64_t bits_largest(struct bits bits)
{
	return UINT64_MAX >> (TOP_BIT + 1 - __builtin_popcountll(bits.mask));
}

uint64_t bits_get(struct bits bits, const uint64_t config[CONFIG_WORDS])
{
	uint64_t value = 0;

	for (uint64_t rest = bits.mask, bit = 1; rest & config[bits.word];
	     rest &= rest - 1, bit <<= 1)
		if (config[bits.word] & rest & -rest)
			value |= bit;
	return value;
}

void bits_put(struct bits bits, uint64_t config[CONFIG_WORDS], uint64_t value)
{
	config[bits.word] &= ~bits.mask;
	for (uint64_t rest = bits.mask; rest && value; rest &= rest - 1, value >>= 1)
		if (value & 1)
			config[bits.word] |= rest & -rest;
}
