/* SPDX-License-Identifier: MIT */
#include "tools/symbols/symbols.h"

#include <stdlib.h>

#if defined(HAVE_LIBIBERTY_DEMANGLE_H)
#include <libiberty/demangle.h>
#elif defined(HAVE_DEMANGLE_H)
#include <demangle.h>
#endif

/* In the C++ runtime, which has no header for C. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

/* Just past the bracket that closes one already open. */
static const char *past_arguments(const char *text)
{
	for (size_t depth = 1; *text && depth; text++) {
		depth += *text == '<';
		depth -= *text == '>';
	}
	return text;
}

/* In place. A `long_form` that ends in a bracket stands with its arguments. */
static void replace(char *name, const char *long_form, const char *short_form)
{
	const size_t length = strlen(long_form);
	const char *rest = name;
	char *end = name;

	for (const char *found; (found = strstr(rest, long_form));) {
		memmove(end, rest, (size_t)(found - rest));
		end = mempcpy(end + (found - rest), short_form, strlen(short_form));
		rest = long_form[length - 1] == '<' ? past_arguments(found + length)
						    : found + length;
	}
	memmove(end, rest, strlen(rest) + 1);
}

static void shorten(char *name)
{
	static const char *const forms[][2] = {
		{ "std::__cxx11::", "std::" },
		{ "std::__1::", "std::" },
		{ ", std::allocator<", "" },
		{ ", std::char_traits<", "" },
		{ ", std::less<", "" },
		{ ", std::equal_to<", "" },
		{ ", std::hash<", "" },
		{ ", std::default_delete<", "" },
		{ " >", ">" },
		{ "std::basic_string<char>", "std::string" },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(forms); i++)
		replace(name, forms[i][0], forms[i][1]);
}

const char *demangle(struct pool *strings, const char *symbol, enum demangling how)
{
	int status;
	char *name = NULL;

#ifdef HAVE_LIBIBERTY
	/* The older of Rust's two schemes passes for C++, so it is tried first. */
	name = how == DEMANGLE_NONE ? NULL : rust_demangle(symbol, DMGL_NO_OPTS);
#endif
	/* Without the prefix, a function named `f` would be read as the type float. */
	if (!name && how != DEMANGLE_NONE && strncmp(symbol, "_Z", 2) == 0)
		name = __cxa_demangle(symbol, NULL, NULL, &status);
	if (name && how == DEMANGLE_SMART)
		shorten(name);

	const char *const kept = pool_string(strings, name ? name : symbol);

	free(name);
	return kept;
}

/* As in "[abi:cxx11]<int>(int) const", and unlike what follows the name of a class. */
static bool leads_to_parameters(const char *rest)
{
	while (strncmp(rest, "[abi:", strlen("[abi:")) == 0 && strchr(rest, ']'))
		rest = strchr(rest, ']') + 1;
	rest += *rest == ' ';
	return *(*rest == '<' ? past_arguments(rest + 1) : rest) == '(';
}

bool demangled_is_named(const char *demangled, const char *name)
{
	const size_t length = strlen(name);

	/* A template's instance has its return type in front. */
	for (const char *word = demangled; *word;) {
		if (strncmp(word, name, length) == 0 && leads_to_parameters(word + length))
			return true;
		while (*word && *word != ' ' && *word != '(')
			word = *word == '<' ? past_arguments(word + 1) : word + 1;
		if (*word++ != ' ')
			break;
	}
	return false;
}
