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

/* Just past the bracket, of any kind, that closes the one at `text`. */
static const char *past_brackets(const char *text)
{
	for (size_t depth = 0; *text; text++) {
		depth += strchr("<([", *text) != NULL;
		if (strchr(">)]", *text) && text[-1] != '-' && --depth == 0)
			return text + 1;
	}
	return text;
}

static const char *past_operator(const char *text)
{
	static const char keyword[] = "operator";

	if (strncmp(text, keyword, strlen(keyword)) != 0)
		return text;
	text += strlen(keyword);
	if (strncmp(text, "()", 2) == 0)
		return text + 2;
	return text + (*text == ' ' ? strcspn(text, "(<") : strspn(text, "<>=+-*/%&|^!~,[]"));
}

/* In place. Rust's "<TYPE as TRAIT>::" gives the type. */
static void abbreviate(char *name)
{
	char *end = name, *member = name, *owner = name;
	bool has_parameters = false;

	for (const char *next = name + strspn(name, "<&"); *next;) {
		const char *const word_end = end == member ? past_operator(next) : next;

		if (word_end > next) {
			while (next < word_end)
				*end++ = *next++;
		} else if (strncmp(next, "::", 2) == 0) {
			next += 2;
			has_parameters = false;
			if (end == member || *next == '<')
				continue;
			owner = member;
			member = end = mempcpy(end, "::", 2);
		} else if (strncmp(next, " as ", 4) == 0) {
			next = past_arguments(next);
		} else if (strchr("<([", *next)) {
			has_parameters |= *next == '(' && end > member && *member != '{';
			next = past_brackets(next);
		} else if (has_parameters || *next == '>') {
			next++;
		} else if (*next == ' ') {
			/* That was the return type. */
			next++;
			if (!strchr("<(", *next))
				end = member = owner = name;
		} else {
			*end++ = *next++;
		}
	}
	if (end == name)
		return;
	*end = '\0';
	memmove(name, owner, strlen(owner) + 1);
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
	if (name && how == DEMANGLE_SHORT)
		abbreviate(name);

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
