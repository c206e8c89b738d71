/* SPDX-License-Identifier: MIT */
#include "defs/line.h"

#include "support/file.h"

static const char byte_order_mark[] = "\xef\xbb\xbf", no_break_space[] = "\xc2\xa0";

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
	/* Text pasted from a web page has these, and nobody can see them. */
	for (char *space = text; (space = strstr(space, no_break_space));)
		memset(space, ' ', strlen(no_break_space));
	*reader = (struct line_reader){ .next = text, .end = text + length, .place.file = path };
	if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
		reader->next += strlen(byte_order_mark);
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

/* Ends the word at `start` with a NUL and drops its quotes. Returns what follows it. */
static char *cut_word(char *start, unsigned *quotes)
{
	char *in = start, *out = start;

	for (*quotes = 0; *in && (*quotes % 2 || !is_blank(*in)); in++) {
		if (*in == '"')
			++*quotes;
		else
			*out++ = *in;
	}
	in += *in != '\0';
	*out = '\0';
	return in;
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

int line_split(char *text, struct place place, struct line *line, struct fault *fault)
{
	/* Reading goes on after an error, so that the line's name is known and can be barred. */
	struct fault later;
	int result = 0;

	line->place = place;
	line->count = 0;
	line->description = "";
	line->may_end_in_modifier = false;
	if (strlen(text) > MAX_LINE_BYTES)
		result = FAIL(fault, E2BIG, place, "a line may have at most %d bytes",
			      MAX_LINE_BYTES);
	for (char *next = text; *next && *next != '#'; next += strspn(next, BLANKS)) {
		struct place at = place;
		char *const start = next;
		unsigned quotes;

		if (*start == ':') {
			line->description = start + 1 + strspn(start + 1, BLANKS);
			line->may_end_in_modifier = start[1] && !strpbrk(start, BLANKS);
			break;
		}
		at.column += (unsigned)(start - text);
		next = cut_word(start, &quotes);

		struct fault *const sink = result ? &later : fault;
		const int added = quotes % 2
					  ? FAIL(sink, EINVAL, at, "a double quote is not closed")
					  : add_word(line, start, quotes > 0, at, sink);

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
