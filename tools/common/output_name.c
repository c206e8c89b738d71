/* SPDX-License-Identifier: MIT */
#include "tools/common/output_name.h"

#include "tools/common/cli.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The next two take what follows a '%', and return where it ends, or NULL. */
static const char *expand_variable(FILE *out, const char *pattern, const char *at)
{
	const char *const end = at[1] == '{' ? strchr(at, '}') : NULL;

	if (!end) {
		cli_error("%s: %%q needs a variable's name, as in %%q{RANK}", pattern);
		return NULL;
	}

	char *const name = cli_must(strndup(at + 2, (size_t)(end - at - 2)));
	const char *const value = getenv(name);

	if (value)
		fputs(value, out);
	else
		cli_error("%s: the environment variable '%s' is not set", pattern, name);
	free(name);
	return value ? end + 1 : NULL;
}

static const char *expand(FILE *out, const char *pattern, const char *at)
{
	struct utsname host;

	switch (*at) {
	case '%':
		fputc('%', out);
		return at + 1;
	case 'h':
		uname(&host);
		fputs(host.nodename, out);
		return at + 1;
	case 'p':
		fprintf(out, "%d", getpid());
		return at + 1;
	case 'q':
		return expand_variable(out, pattern, at);
	default:
		cli_error("%s: %% must be followed by h, p or q{VARIABLE}", pattern);
		cli_hint("write %%%% for a percent sign");
		return NULL;
	}
}

char *output_name_expand(const char *pattern)
{
	char *name = NULL;
	size_t length;
	FILE *const out = cli_must(open_memstream(&name, &length));
	const char *at = pattern;

	while (at && *at) {
		if (*at == '%')
			at = expand(out, pattern, at + 1);
		else
			fputc(*at++, out);
	}
	fclose(out);
	if (at)
		return cli_must(name);
	free(name);
	return NULL;
}
