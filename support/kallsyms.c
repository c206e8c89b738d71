/* SPDX-License-Identifier: MIT */
#include "support/kallsyms.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

/* Ends the word, and steps past the blanks after it. */
static struct span take_word(char **text)
{
	char *end = *text;

	while (*end && !is_blank(*end))
		end++;

	const struct span word = { *text, (size_t)(end - *text) };

	for (*text = end; is_blank(**text);)
		*(*text)++ = '\0';
	return word;
}

/* strtoull() would take a third of the time that is not the kernel's. */
static uint64_t hex_value(struct span digits)
{
	uint64_t value = 0;

	for (size_t i = 0; i < digits.length; i++)
		value = value << 4 |
			(uint64_t)((digits.start[i] & 0xf) + (digits.start[i] > '9') * 9);
	return value;
}

int kallsyms_visit(const char *root, kallsyms_fn *visit, void *user)
{
	char line[PATH_MAX];

	snprintf(line, sizeof(line), "%s/proc/kallsyms", root);

	FILE *const file = fopen(line, "re");

	if (!file)
		return -errno;
	/* "ADDRESS TYPE NAME", then "[MODULE]" if it is in one. */
	for (char *rest; (rest = fgets(line, sizeof(line), file));) {
		const uint64_t address = hex_value(take_word(&rest));
		const char type = *take_word(&rest).start;
		const struct span name = take_word(&rest), module = take_word(&rest);
		const struct kallsyms_entry symbol = {
			.address = address,
			.name = name,
			.module = module.length ? module.start : NULL,
			.is_code = fold(type) == 't' || fold(type) == 'w',
			.is_global = fold(type) != type,
			.is_weak = fold(type) == 'w',
		};

		if (name.length && !visit(user, &symbol))
			break;
	}
	fclose(file);
	return 0;
}
