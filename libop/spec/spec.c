/* SPDX-License-Identifier: MIT */
#include "spec/spec.h"

/* NUL past the end. */
static char byte_at(struct span text, size_t index)
{
	if (index >= text.length)
		return '\0';
	return text.start[index];
}

/* Released names may hold a '"', so one opens a string only where a value starts. */
size_t quoted_length(struct span text, size_t offset, bool in_params)
{
	const char quote = text.start[offset];

	if (quote == '\'' ? !in_params : quote != '"' || !offset || text.start[offset - 1] != '=')
		return 0;

	const char *const end = memchr(text.start + offset + 1, quote, text.length - offset - 1);

	if (end)
		return (size_t)(end + 1 - text.start) - offset;
	return quote == '\'' ? text.length - offset : 0;
}

/* The offset of the first of `stops` outside quotes; text.length if there is none. */
static size_t find_unquoted(struct span text, const char *stops, bool in_params)
{
	for (size_t i = 0; i < text.length; i++) {
		if (is_word_byte(text.start[i]))
			continue;

		const size_t quoted = quoted_length(text, i, in_params);

		if (quoted)
			i += quoted - 1;
		else if (strchr(stops, text.start[i]))
			return i;
	}
	return text.length;
}

static bool starts_with(struct span text, const char *start)
{
	return text.length >= strlen(start) && memcmp(text.start, start, strlen(start)) == 0;
}

static bool names_a_path(struct span text)
{
	while (text.length && is_blank(text.start[0]))
		text = span_from(text, 1);
	return starts_with(text, "uprobe:") || starts_with(text, "uretprobe:") ||
	       starts_with(text, "usdt:");
}

/* As in mem:0x1000/8, whose slash nothing closes. */
static bool names_an_address(struct span text)
{
	const size_t length = strlen("mem:");

	return starts_with(text, "mem:") && text.length > length && is_digit(text.start[length]);
}

static size_t spec_length(struct span list)
{
	bool in_params = false, in_group = false, in_path = names_a_path(list);

	for (size_t i = 0; i < list.length; i++) {
		const size_t quoted = quoted_length(list, i, in_params);
		const char c = list.start[i];

		if (quoted)
			i += quoted - 1;
		else if (c == '/' && !in_path)
			in_params =
				!in_params && !(i + 1 < list.length && is_digit(list.start[i + 1]));
		if (in_params || (c != ',' && c != '{' && c != '}'))
			continue;
		if (c == ',' && !in_group)
			return i;
		in_group = c != '}';
		in_path = names_a_path(span_from(list, i + 1));
	}
	return list.length;
}

bool spec_next(struct span *list, struct span *text)
{
	if (!list->start)
		return false;

	const size_t length = spec_length(*list);

	*text = span_trim((struct span){ list->start, length });
	*list = length < list->length ? span_from(*list, length + 1) : (struct span){ 0 };
	return true;
}

bool spec_cut_optional(struct span *member)
{
	const bool is_optional = member->length && member->start[member->length - 1] == '?';

	member->length -= is_optional;
	return is_optional;
}

struct span spec_head(struct span text)
{
	size_t length = 0;

	while (length < text.length && text.start[length] != ':' && text.start[length] != '.')
		length++;
	return (struct span){ text.start, length };
}

/* Cuts out the body that opens at `open`, and returns the character that ends it, or 0. */
static char cut_body(struct spec *spec, size_t open, const char *stops)
{
	const struct span rest = span_from(spec->text, open + 1);
	const size_t length = find_unquoted(rest, stops, true);

	spec->head = (struct span){ spec->text.start, open };
	spec->body = (struct span){ rest.start, length };
	spec->tail = span_from(rest, length + (length < rest.length));
	return byte_at(rest, length);
}

static int parse_group(struct spec *spec, size_t open, struct place place, struct fault *fault)
{
	const char closer = cut_body(spec, open, "{}");
	const size_t end = open + 1 + spec->body.length;

	spec->kind = OPEV_SPEC_GROUP;
	if (closer != '}')
		return FAIL(fault, EINVAL, place_after(place, closer ? end : open),
			    closer ? "groups cannot be nested" : "the group has no closing '}'");
	spec->tail = span_trim(spec->tail);
	if (spec->tail.length && spec->tail.start[0] != ':')
		return FAIL(fault, EINVAL, place_after(place, end + 1),
			    "only ':' and modifiers may follow a group, not '%.*s'",
			    SHORT_ARGS(spec->tail));
	return 0;
}

static int parse_params(struct spec *spec, size_t open, struct place place, struct fault *fault)
{
	spec->kind = OPEV_SPEC_TERMS;
	if (cut_body(spec, open, "/"))
		return 0;
	fault_set(fault, place_after(place, open), "'%.*s' has no closing '/'",
		  SHORT_ARGS(spec->text));
	fault_hint(fault, "the form is pmu/event/ or pmu/field=value,.../");
	return fault_about(fault, spec->text, EINVAL);
}

/* libpfm4's pmu::EVENT. NAME::1:0 has no prefix: it is OProfile's form with the default mask. */
static size_t prefix_length(struct span text)
{
	const char *const colon = memchr(text.start, ':', text.length);
	const size_t length = colon ? (size_t)(colon - text.start) : text.length;
	size_t end = length + 2;

	if (byte_at(text, length + 1) != ':')
		return 0;
	while (end < text.length && is_digit(text.start[end]))
		end++;
	return end == text.length || text.start[end] == ':' ? 0 : length;
}

int spec_parse(struct span text, struct place place, struct spec *spec, struct fault *fault)
{
	const size_t plain = find_unquoted(text, "/{}," BLANKS, false);
	const char joint = byte_at(text, plain);
	const struct span nothing = { text.start, 0 };

	*spec = (struct spec){ OPEV_SPEC_NAMED, text, nothing, nothing, nothing, nothing };
	if (joint == '{')
		return parse_group(spec, plain, place, fault);
	if (text.length > MAX_SPEC_BYTES)
		return FAIL(fault, E2BIG, place, "an event may have at most %d bytes",
			    MAX_SPEC_BYTES);
	if (joint == '/' && !names_a_path(text) && !names_an_address(text))
		return parse_params(spec, plain, place, fault);
	/* Terms may follow an address and its length, as in mem:0x1000/8:w/name=x/. */
	for (size_t i = plain; joint == '/' && names_an_address(text) && i + 1 < text.length; i++)
		if (text.start[i] == '/' && !is_digit(text.start[i + 1]) &&
		    memchr(text.start + i + 1, '/', text.length - i - 1))
			return parse_params(spec, i, place, fault);
	if (joint && joint != '/')
		return FAIL_ABOUT(fault, text, EINVAL, place_after(place, plain),
				  "'%.*s' is not one event: it holds a '%c'", SHORT_ARGS(text),
				  joint);
	if (!text.length || text.start[0] == ':')
		return FAIL(fault, EINVAL, place, "an event's name is missing");
	if (joint)
		spec->kind = OPEV_SPEC_PROBE;
	else if ((spec->prefix.length = prefix_length(text)))
		text = span_from(text, spec->prefix.length + 2);
	spec->head = spec_head(text);
	spec->tail = span_from(text, spec->head.length);
	return 0;
}

static void cut_value(struct part *part)
{
	part->value = part->text;
	span_next(&part->value, '=', &part->name);
}

static bool take_word(struct span *tail, const char *separators, struct part *word)
{
	if (!tail->length)
		return false;
	word->separator = '\0';
	if (fold(tail->start[0]) == ':')
		word->separator = tail->start[0];
	word->text = span_from(*tail, word->separator != '\0');
	*tail = span_from(word->text, find_unquoted(word->text, separators, false));
	word->text.length -= tail->length;
	cut_value(word);
	return true;
}

bool word_next(struct span *tail, struct part *word)
{
	return take_word(tail, ":.", word);
}

int words_split(const struct spec *spec, struct place place, struct parts *words,
		struct fault *fault)
{
	const char *const separators = spec->kind == OPEV_SPEC_PROBE ? ":" : ":.";
	struct span tail = spec->tail;

	words->count = 0;
	while (words->count < MAX_SPEC_PARTS &&
	       take_word(&tail, separators, &words->items[words->count]))
		words->count++;
	if (tail.length)
		return FAIL(fault, E2BIG, place, "an event may have at most %d masks and modifiers",
			    MAX_SPEC_PARTS);
	return 0;
}

int params_split(struct span body, struct place place, struct parts *params, struct fault *fault)
{
	for (params->count = 0; body.length && params->count < MAX_SPEC_PARTS; params->count++) {
		struct part *const param = &params->items[params->count];
		const size_t length = find_unquoted(body, ",", true);

		*param = (struct part){ .text = span_trim((struct span){ body.start, length }) };
		cut_value(param);
		param->name = span_trim(param->name);
		if (param->value.start)
			param->value = span_trim(param->value);
		body = span_from(body, length + (length < body.length));
	}
	if (body.length)
		return FAIL(fault, E2BIG, place, "an event may have at most %d terms",
			    MAX_SPEC_PARTS);
	return 0;
}

bool part_number(const struct part *part, uint64_t *value)
{
	/* perf reads 010 between slashes as ten, and libpfm4 reads it after a colon as eight. */
	const bool is_decimal =
		!part->separator && part->value.length > 1 && is_digit(part->value.start[1]);

	*value = 1;
	return !part->value.start || parse_number(part->value, is_decimal ? 10 : 0, value);
}

struct span part_unquoted(const struct part *part)
{
	const struct span value = part->value;

	if (value.length > 2 && strchr("'\"", value.start[0]) &&
	    value.start[value.length - 1] == value.start[0])
		return (struct span){ value.start + 1, value.length - 2 };
	return value;
}

bool is_letters(struct span word, const char *letters)
{
	size_t length = 0;

	while (length < word.length && strchr(letters, word.start[length]))
		length++;
	return length && length == word.length;
}

struct span spec_tail_after_place(const struct spec *spec)
{
	struct span tail = spec->tail;
	struct part word;

	if (spec->kind == OPEV_SPEC_PROBE && take_word(&tail, ":", &word) &&
	    names_a_path(spec->text))
		take_word(&tail, ":", &word);
	if (spec->kind == OPEV_SPEC_PROBE && span_equals(spec->head, "usdt"))
		take_word(&tail, ":", &word);
	return tail;
}

struct span spec_find_count(const struct spec *spec, uint64_t *count)
{
	struct span tail = spec_tail_after_place(spec);

	for (struct part word; take_word(&tail, ":", &word);)
		if (word.separator == ':' && parse_number(word.text, 10, count))
			return word.text;
	return (struct span){ 0 };
}

bool is_perf_term(struct span name)
{
	static const char *const names[] = {
		"aux-action", "aux-output", "aux-sample-size", "branch_type", "call-graph",
		"cpu",	      "freq",	    "inherit",	       "max-stack",   "metric-id",
		"name",	      "no-inherit", "no-overwrite",    "nr",	      "overwrite",
		"percore",    "period",	    "ratio-to-prev",   "stack-size",  "time",
	};

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		if (span_equals(name, names[i]))
			return true;
	return false;
}

bool opev_is_perf_term(const char *name)
{
	return is_perf_term(span_of(name));
}

const char *opev_modifier_letters(enum opev_letter_class which)
{
	static const char *const classes[] = {
		[OPEV_LETTERS_MODE] = MODE_LETTERS,
		[OPEV_LETTERS_FILTER] = MODE_LETTERS GUEST_LETTERS,
		[OPEV_LETTERS_SCHEDULING] = SCHEDULING_LETTERS,
		[OPEV_LETTERS_SHARED] = SHARED_LETTERS,
		[OPEV_LETTERS_PERF_ONLY] = PERF_ONLY_LETTERS,
	};

	return (size_t)which < ARRAY_LENGTH(classes) ? classes[which] : "";
}
