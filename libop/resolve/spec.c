/* SPDX-License-Identifier: MIT */
#include "resolve/spec.h"

#include <opev.h>

size_t spec_find(struct span text, const char *stops)
{
	bool is_quoted = false;

	for (size_t i = 0; i < text.length; i++) {
		is_quoted ^= text.start[i] == '\'';
		if (!is_quoted && strchr(stops, text.start[i]))
			return i;
	}
	return text.length;
}

size_t opev_spec_length(const char *list)
{
	bool is_quoted = false, in_terms = false, in_group = false;
	size_t length = 0;

	for (; list[length]; length++) {
		const char c = list[length];

		is_quoted ^= in_terms && c == '\'';
		/* perf's breakpoints, as in mem:0x1000/8, have a slash that nothing closes. */
		if (c == '/' && !is_quoted)
			in_terms = !in_terms && !is_digit(list[length + 1]);
		if (in_terms)
			continue;
		if (c == '{' || c == '}')
			in_group = c == '{';
		if (c == ',' && !in_group)
			break;
	}
	return length;
}

bool spec_cut_period(char *spec, uint64_t *period)
{
	char *const slash = strrchr(spec, '/');

	for (char *colon = strchr(slash ? slash : spec, ':'); colon;
	     colon = strchr(colon + 1, ':')) {
		const struct span word = { colon + 1, strcspn(colon + 1, ":") };

		if (parse_number(word, 10, period)) {
			memmove(colon, word.start + word.length,
				strlen(word.start + word.length) + 1);
			return true;
		}
	}
	return false;
}
