/* SPDX-License-Identifier: MIT */
/*
 * The syntax of specs. Nothing here looks up a name or allocates: results are slices of the text.
 * Words stay unclassified, because only the event can tell a mask from a modifier.
 */
#ifndef OPEV_SPEC_SPEC_H
#define OPEV_SPEC_SPEC_H

#include "base/bounds.h"
#include "base/fault.h"

/* perf's modifier letters, which may run together. */
#define MODE_LETTERS "ukh"
#define GUEST_LETTERS "GH"
#define SCHEDULING_LETTERS "De"
#define SHARED_LETTERS MODE_LETTERS GUEST_LETTERS SCHEDULING_LETTERS "pI"
#define PERF_ONLY_LETTERS "PSWbRX"

#define SET_SIGN '@'

/* One spec, cut at its outer joints. enum opev_spec_kind has the forms. */
struct spec {
	enum opev_spec_kind kind;
	struct span text, prefix, head;
	struct span body; /* between the braces or the slashes */
	struct span tail; /* the words, from the separator before the first */
};

/* A param between slashes, or a word of a tail. */
struct part {
	struct span text, name;
	struct span value; /* its start is NULL if there is no '=' */
	char separator;	   /* before a word: ':' or '.', or 0 just after a slash */
};

struct parts {
	struct part items[MAX_SPEC_PARTS];
	size_t count;
};

static inline bool is_word_byte(char c)
{
	return (fold(c) >= 'a' && fold(c) <= 'z') || is_digit(c) || c == '_';
}

/* Takes the next spec, trimmed, off a comma list. Returns false once the last has been taken. */
bool spec_next(struct span *list, struct span *text);

/* Takes the '?' off a member of a set that may be missing. Returns whether it had one. */
bool spec_cut_optional(struct span *member);

/* `place` is where `text` starts. */
int spec_parse(struct span text, struct place place, struct spec *spec, struct fault *fault);

/* Takes the next word off a tail. Returns false if there is none. */
bool word_next(struct span *tail, struct part *word);

/* The start of `text`, up to its first word. */
struct span spec_head(struct span text);

int words_split(const struct spec *spec, struct place place, struct parts *words,
		struct fault *fault);
int params_split(struct span body, struct place place, struct parts *params, struct fault *fault);

/* The number after the '=', or 1 if there is no '='. False if it is no number. */
bool part_number(const struct part *part, uint64_t *value);
/* The value without its quotes. */
struct span part_unquoted(const struct part *part);
/* Whether the word is not empty and has only characters of `letters`. */
bool is_letters(struct span word, const char *letters);

/* Whether perf has a term of this name that says how to record an event, not which it is. */
bool is_perf_term(struct span name);

/* The tail, less a probe's address, function, or file and function. Those may look like anything.
 */
struct span spec_tail_after_place(const struct spec *spec);
/* Finds OProfile's COUNT: the first word of those that is a decimal number. Its start is NULL if
 * none is. */
struct span spec_find_count(const struct spec *spec, uint64_t *count);

/* The length of a quoted string at `offset`, or 0. Single quotes count only among params. */
size_t quoted_length(struct span text, size_t offset, bool in_params);

#endif
