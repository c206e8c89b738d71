/* SPDX-License-Identifier: MIT */
#include "support/text.h"
#include "tools/common/cli.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Takes what follows a '%' off the pattern. NULL once the reason is printed. */
static const char *expand(const char *pattern, const char **at)
{
	const char letter = *(*at)++;
	const char *const end = letter == 'q' && **at == '{' ? strchr(*at, '}') : NULL;
	struct utsname host;

	if (letter == '%')
		return "%";
	if (letter == 'p')
		return arena_printf(&cli_arena, "%d", getpid());
	if (letter == 'h' && uname(&host) == 0)
		return arena_strdup(&cli_arena, host.nodename);
	if (end) {
		const char *const name =
			arena_strndup(&cli_arena, *at + 1, (size_t)(end - *at - 1));

		*at = end + 1;
		if (getenv(name))
			return getenv(name);
		cli_error("%s: the environment variable '%s' is not set", pattern, name);
	} else if (letter == 'q') {
		cli_error("%s: %%q needs a variable's name, as in %%q{RANK}", pattern);
	} else {
		cli_error("%s: %% must be followed by h, p or q{VARIABLE}", pattern);
		cli_hint("write %%%% for a percent sign");
	}
	return NULL;
}

const char *output_name_expand(const char *pattern)
{
	const char *name = "", *at = pattern;

	for (const char *sign; (sign = strchr(at, '%'));) {
		const struct span before = { at, (size_t)(sign - at) };

		at = sign + 1;

		const char *const value = expand(pattern, &at);

		if (!value)
			return NULL;
		name = arena_printf(&cli_arena, "%s%.*s%s", name, SPAN_ARGS(before), value);
	}
	return arena_printf(&cli_arena, "%s%s", name, at);
}
