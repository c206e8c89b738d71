/* SPDX-License-Identifier: MIT */
#include "defs/line.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

/* The length of the character at `text` if the UTF-8 string `set` has it, or 0. */
static size_t length_in(const char *text, const char *set)
{
	enum { TAIL_MASK = 0xc0, TAIL = 0x80 };
	size_t length = 1;

	if (!(*text & TAIL) || (*text & TAIL_MASK) == TAIL)
		return 0;
	while ((text[length] & TAIL_MASK) == TAIL)
		length++;
	return length > 1 && memmem(set, strlen(set), text, length) ? length : 0;
}

/* How many of the bytes, in whole words, are ASCII from the start. */
static size_t ascii_length(const char *text, size_t length)
{
	size_t done = 0;

	for (uint64_t word; done + sizeof(word) <= length; done += sizeof(word)) {
		memcpy(&word, text + done, sizeof(word));
		if (word & UINT64_C(0x8080808080808080))
			break;
	}
	return done;
}

/* Pasted text has blanks and marks that nobody can see. Returns the new end. */
static char *drop_invisible(char *text)
{
	static const char blanks[] = u8"\u00a0\u2002\u2003\u2007\u2009\u200a\u202f\u3000";
	static const char marks[] = u8"\ufeff\u00ad\u200b\u200e\u200f\u2060";
	/* These belong to the spelling of other scripts, but not to that of ASCII. */
	static const char joiners[] = u8"\u200c\u200d";
	char *in = text + ascii_length(text, strlen(text)), *out;

	for (out = in; *in;) {
		size_t length = length_in(in, blanks);

		if (length)
			*out++ = ' ';
		else if (!(length = length_in(in, marks)) && (out == text || isascii(out[-1])))
			length = length_in(in, joiners);
		if (!length)
			*out++ = *in++;
		in += length;
	}
	*out = '\0';
	return out;
}

int line_reader_open(struct line_reader *reader, struct arena *arena, const char *path,
		     struct place from, struct fault *fault)
{
	char *text = NULL;
	size_t length = 0;
	const int result = file_read(arena, path, &text, &length);

	if (result == -EFBIG)
		return FAIL(fault, EFBIG, from, "%s is larger than the limit of %d MiB", path,
			    MAX_FILE_MIB);
	if (result < 0)
		return FAIL(fault, -result, from, "cannot read %s: %s", path, strerror(-result));
	if (memchr(text, '\0', length)) {
		fault_set(fault, (struct place){ path, 1, 1 },
			  "the file has NUL bytes: it is UTF-16 or not text");
		fault_hint(fault, "save it as UTF-8");
		return -EILSEQ;
	}
	*reader = (struct line_reader){ .next = text,
					.end = drop_invisible(text),
					.place.file = path };
	return 0;
}

int line_reader_copy(struct line_reader *reader, struct arena *arena,
		     const struct line_reader *original, struct fault *fault)
{
	const size_t length = (size_t)(original->end - original->next);
	char *const text = arena_strndup(arena, original->next, length);

	if (!text)
		return FAIL_NO_MEMORY(fault);
	*reader = (struct line_reader){ text, text + length, original->place };
	return 0;
}

char *line_reader_next(struct line_reader *reader)
{
	while (reader->next < reader->end) {
		char *const start = reader->next;
		const size_t length = strcspn(start, "\r\n");
		const struct span trimmed = span_trim((struct span){ start, length });
		const size_t indent = (size_t)(trimmed.start - start);

		reader->next += length + (start[length] == '\r' && start[length + 1] == '\n') + 1;
		reader->place.line++;
		if (trimmed.length && trimmed.start[0] != '#') {
			start[indent + trimmed.length] = '\0';
			reader->place.column = (unsigned)indent + 1;
			return start + indent;
		}
	}
	return NULL;
}

static const char curly_quotes[] = u8"\u2018\u2019\u201c\u201d\u201e";

/* The length of the quotation mark at `text`, other than the straight double one, or 0. */
static size_t other_quote_length(const char *text)
{
	return *text == '\'' ? 1 : length_in(text, curly_quotes);
}

/* A value may be in the quotes of a shell or a word processor. Makes those straight, in place. */
static void straighten_quotes(char *word)
{
	char *const colon = word + strcspn(word, ":\"" BLANKS), *const open = colon + 1;
	const size_t open_length = *colon == ':' ? other_quote_length(open) : 0;

	for (char *close = open + open_length; open_length && *close; close++) {
		const size_t length = *close == '"' ? 1 : other_quote_length(close);

		if (!length || (close[length] && !is_blank(close[length])))
			continue;
		/* What the wider marks leave free follows the word, so later columns stay right. */
		const size_t inside = (size_t)(close - open) - open_length;

		memmove(open + 1, open + open_length, inside);
		memset(open + inside + 1, ' ', open_length + length - 1);
		open[0] = open[inside + 1] = '"';
		return;
	}
}

/* Ends the word at `start` with a NUL and drops its quotes. Returns what follows it. */
static char *cut_word(char *start, unsigned *quotes)
{
	/* What a word processor makes of a hyphen. */
	static const char dashes[] = u8"\u2010\u2011\u2013\u2212";
	char *in = start, *out = start;

	for (*quotes = 0; *in && (*quotes % 2 || !is_blank(*in)); in++) {
		const size_t dash = isascii(*in) ? 0 : length_in(in, dashes);

		if (*in == '"') {
			++*quotes;
		} else if (dash && strncasecmp(start, "desc:", strlen("desc:")) != 0) {
			*out++ = '-';
			in += dash - 1;
		} else {
			*out++ = *in;
		}
	}
	in += *in != '\0';
	*out = '\0';
	return in;
}

static int check_quotes(const char *word, unsigned quotes, struct place place, struct fault *fault)
{
	const char *const colon = strchr(word, ':');

	if (quotes % 2)
		fault_set(fault, place, "a double quote is not closed");
	else if (colon && !quotes && length_in(colon + 1, curly_quotes))
		fault_set(fault, place, "a curly quote is not closed");
	else
		return 0;
	fault_hint(fault, "put the value between two straight quotes (\"), not curly ones");
	return -EINVAL;
}

/* Whether the text after a colon that follows a blank could go on with the spec before it. */
static enum colon_doubt doubt_colon(const char *text)
{
	const size_t length = strcspn(text, BLANKS);
	const char *const rest = text + length + strspn(text + length, BLANKS);

	if (!length)
		return NO_DOUBT;
	if (strspn(text, "ukhp") == length)
		return LIKE_A_MODIFIER;
	return !*rest || *rest == ':' || *rest == '#' ? ONE_WORD : NO_DOUBT;
}

static void keep_spoilt_name(struct line *line, const char *text)
{
	const size_t key = strlen("name");

	if (strncasecmp(text, "name", key) != 0)
		return;

	const size_t gap = strspn(text + key, "=:\"" BLANKS);
	const char *const name = text + key + gap;

	if (gap > (text[key] == ':'))
		snprintf(line->spoilt_name, sizeof(line->spoilt_name), "%.*s",
			 (int)strcspn(name, "\"" BLANKS), name);
}

static int add_word(struct line *line, char *text, bool is_quoted, struct place place,
		    struct fault *fault)
{
	char *const colon = strchr(text, ':');

	if (!colon) {
		fault_set(fault, place, "'%.80s' is not a key:value word", text);
		fault_hint(fault, "put a value with blanks in double quotes, and ' : ' before a "
				  "description");
		return -EINVAL;
	}
	*colon = '\0';
	for (char *c = text; *c; c++)
		if (*c != '.')
			*c = fold(*c);
	if (colon[1] == '\0') {
		fault_set(fault, place, "'%.80s:' has no value", text);
		fault_hint(fault, "no blank may follow a key's colon");
		return -EINVAL;
	}
	if (line->count == MAX_LINE_WORDS)
		return FAIL(fault, E2BIG, place, "a line may have at most %d words",
			    MAX_LINE_WORDS);

	const bool repeated = line_find(line, text);

	line->words[line->count++] = (struct word){ text, colon + 1, place, is_quoted };
	return repeated ? FAIL(fault, EINVAL, place, "'%.80s:' is given twice", text) : 0;
}

/* As cut_word(), in a tenth of the time, for a word with nothing to mend. Otherwise NULL. */
static char *cut_plain_word(char *start)
{
	char *end = start;

	while ((signed char)*end > '\'')
		end++;
	if (*end && *end != ' ')
		return NULL;

	char *const next = end + (*end != '\0');

	*end = '\0';
	return next;
}

static char *skip_blanks(char *text)
{
	while (is_blank(*text))
		text++;
	return text;
}

int line_split(char *text, struct place place, struct line *line, struct fault *fault)
{
	/* Reading goes on after an error, so that the line's name is known and can be barred. */
	struct fault later;
	int result = 0;

	line->place = place;
	line->count = 0;
	line->description = "";
	line->colon_doubt = NO_DOUBT;
	line->spoilt_name[0] = '\0';
	if (strlen(text) > MAX_LINE_BYTES)
		result = FAIL(fault, E2BIG, place, "a line may have at most %d bytes",
			      MAX_LINE_BYTES);
	for (char *next = text; *next && *next != '#'; next = skip_blanks(next)) {
		struct place at = place;
		char *const start = next;
		unsigned quotes = 0;

		if (*start == ':') {
			line->description = start + 1 + strspn(start + 1, BLANKS);
			line->colon_doubt = doubt_colon(start + 1);
			break;
		}
		at.column += (unsigned)(start - text);
		if (fold(*start) == 'n' && !line->spoilt_name[0])
			keep_spoilt_name(line, start);

		struct fault *const sink = result ? &later : fault;
		int added = 0;

		if (!(next = cut_plain_word(start))) {
			straighten_quotes(start);
			next = cut_word(start, &quotes);
			added = check_quotes(start, quotes, at, sink);
		}
		if (added == 0)
			added = add_word(line, start, quotes > 0, at, sink);
		result = result ? result : added;
	}
	return result;
}

const struct word *line_find(const struct line *line, const char *key)
{
	for (size_t i = 0; i < line->count; i++)
		if (line->words[i].key[0] == key[0] && strcmp(line->words[i].key, key) == 0)
			return &line->words[i];
	return NULL;
}

const char *line_value(const struct line *line, const char *key)
{
	const struct word *const word = line_find(line, key);

	return word ? word->value : NULL;
}

int line_check_keys(const struct line *line, const char *const *keys, struct fault *fault)
{
	for (const struct word *word = line->words; word < line->words + line->count; word++) {
		const char *const *key = keys;

		while (*key && strcmp(*key, word->key) != 0)
			key++;
		if (*key)
			continue;

		struct suggestion suggestion = { .typed = span_of(word->key) };

		fault_set(fault, word->place, "unknown key '%.80s' on a %s: line", word->key,
			  keys[0]);
		for (key = keys; *key; key++) {
			suggestion_offer(&suggestion, *key);
			fault_hint_choice(fault, "the keys are", *key);
		}
		fault_suggest(fault, &suggestion);
		return -EINVAL;
	}
	return 0;
}

int word_number(const struct word *word, unsigned base, uint64_t *value, struct fault *fault)
{
	if (parse_number(span_of(word->value), base, value))
		return 0;
	return FAIL(fault, EINVAL, word->place,
		    "%s: needs a %snumber of at most 64 bits, not '%.80s'", word->key,
		    base == 16 ? "hexadecimal " : "", word->value);
}

int word_choice(const struct word *word, const char *const choices[3], struct fault *fault)
{
	for (int i = 0; i < 3; i++)
		if (span_matches(span_of(word->value), choices[i]))
			return i;
	return FAIL(fault, EINVAL, word->place, "%s: takes %s, %s or %s, not '%.80s'", word->key,
		    choices[0], choices[1], choices[2], word->value);
}
