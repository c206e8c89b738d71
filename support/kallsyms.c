/* SPDX-License-Identifier: MIT */
#include "support/kallsyms.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

/* Ends the word, and steps past the blanks after it. */
static struct span take_word(char **text)
{
	const struct span word = { *text, strcspn(*text, BLANKS) };

	for (*text += word.length; is_blank(**text);)
		*(*text)++ = '\0';
	return word;
}

/* strtoull() would take a third of the time that is not the kernel's. */
static uint64_t take_hex(char **text)
{
	uint64_t value = 0;
	char *digit = *text;

	for (; *digit > ' '; digit++)
		value = value << 4 | (uint64_t)((*digit & 0xf) + (*digit >> 6) * 9);
	*text = digit + (*digit != '\0');
	return value;
}

int kallsyms_visit(const char *root, kallsyms_fn *visit, void *user)
{
	char line[PATH_MAX], buffer[8192];

	snprintf(line, sizeof(line), "%s/proc/kallsyms", root);

	FILE *const file = fopen(line, "re");

	if (!file)
		return -errno;
	/* The usual buffer for /proc has room for a quarter of what one read gives. */
	setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	/* "ADDRESS TYPE NAME", then "[MODULE]" if it is in one. */
	for (char *rest; (rest = fgets_unlocked(line, sizeof(line), file));) {
		const uint64_t address = take_hex(&rest);
		const char type = *rest;

		rest += type && rest[1] ? 2 : 0;

		const struct span name = take_word(&rest),
				  module = *rest ? take_word(&rest) : (struct span){ 0 };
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
