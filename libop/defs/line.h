/* SPDX-License-Identifier: MIT */
/* The syntax that event files and the CPU map share: key:value words, then " : description". */
#ifndef OPEV_DEFS_LINE_H
#define OPEV_DEFS_LINE_H

#include "base/bounds.h"
#include "base/fault.h"

struct word {
	const char *key; /* in lower case */
	const char *value;
	struct place place;
	bool is_quoted;
};

/* Why a description that touches its colon might be meant as the end of a spec. */
enum colon_doubt { NO_DOUBT, ONE_WORD, LIKE_A_MODIFIER };

struct line {
	struct place place;
	struct word words[MAX_LINE_WORDS];
	size_t count;
	const char *description;
	enum colon_doubt colon_doubt;
	char spoilt_name[MAX_NAME_BYTES + 1]; /* the X of "name: X", "name=X" or "name X", or "" */
};

/* Cuts a file's text, in place, into the lines that are neither blank nor comments. */
struct line_reader {
	char *next, *end;
	struct place place; /* of the first character of the line last read */
};

/* Reads the file into the arena. `from` is the line that asked for it. */
int line_reader_open(struct line_reader *reader, struct arena *arena, const char *path,
		     struct place from, struct fault *fault);

/* A reader of a copy of the text that `original` has left. */
int line_reader_copy(struct line_reader *reader, struct arena *arena,
		     const struct line_reader *original, struct fault *fault);
/* The next line, trimmed; NULL at the end. */
char *line_reader_next(struct line_reader *reader);

/* Splits `text` in place. On failure `line` still has the words that could be read. */
int line_split(char *text, struct place place, struct line *line, struct fault *fault);

const struct word *line_find(const struct line *line, const char *key);
/* The value of `key`, or NULL. */
const char *line_value(const struct line *line, const char *key);

/* Fails on the first key that the NULL-terminated `keys` lacks. */
int line_check_keys(const struct line *line, const char *const *keys, struct fault *fault);

int word_number(const struct word *word, unsigned base, uint64_t *value, struct fault *fault);
/* The index of the word's value among three choices. */
int word_choice(const struct word *word, const char *const choices[3], struct fault *fault);

#endif
