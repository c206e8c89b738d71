/* SPDX-License-Identifier: MIT */
#include "defs/load.h"
#include "spec/formula.h"
#include "spec/spec.h"

enum key {
	/* For native events only. */
	KEY_EVENT,
	KEY_UM,
	KEY_COUNTERS,
	KEY_EXT,
	KEY_LITERAL,
	KEY_ALONE,
	KEY_ERRATA,
	KEY_DEPRECATED,
	/* For any event. */
	KEY_NAME,
	KEY_BASE,
	KEY_FORMULA,
	KEY_BEGIN,
	KEY_END,
	KEY_MINIMUM,
	KEY_PMU,
	KEY_APPROXIMATE,
	KEY_HIDDEN,
	/* For suffix rules too. */
	KEY_SUFFIX,
	KEY_CPU,
	KEY_DESC,
	KEY_MODE,
	KEY_FILTER,
	KEY_PINNED,
	KEY_EXCLUSIVE,
	KEY_PRECISE,
	KEY_SCALE,
	KEY_UNIT,
	KEY_BETTER,
	KEY_LONGER,
	KEY_DURING,
	KEY_FIELD,
};

static const char *const keys[KEY_FIELD] = {
	[KEY_EVENT] = "event",	   [KEY_UM] = "um",	    [KEY_COUNTERS] = "counters",
	[KEY_FILTER] = "filter",   [KEY_EXT] = "ext",	    [KEY_LITERAL] = "literal",
	[KEY_ALONE] = "alone",	   [KEY_ERRATA] = "errata", [KEY_DEPRECATED] = "deprecated",
	[KEY_NAME] = "name",	   [KEY_BASE] = "base",	    [KEY_FORMULA] = "formula",
	[KEY_MINIMUM] = "minimum", [KEY_PMU] = "pmu",	    [KEY_APPROXIMATE] = "approximate",
	[KEY_SUFFIX] = "suffix",   [KEY_CPU] = "cpu",	    [KEY_DESC] = "desc",
	[KEY_MODE] = "mode",	   [KEY_PINNED] = "pinned", [KEY_EXCLUSIVE] = "exclusive",
	[KEY_PRECISE] = "precise", [KEY_SCALE] = "scale",   [KEY_UNIT] = "unit",
	[KEY_BEGIN] = "begin",	   [KEY_END] = "end",	    [KEY_LONGER] = "longer",
	[KEY_DURING] = "during",   [KEY_HIDDEN] = "hidden", [KEY_BETTER] = "better",
};

static enum key find_key(const char *name)
{
	enum key key = 0;

	while (key < KEY_FIELD && (keys[key][0] != name[0] || strcmp(keys[key], name) != 0))
		key++;
	return key;
}

void suggest_def_keys(struct suggestion *suggestion)
{
	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
		suggestion_offer(suggestion, keys[i]);
}

int parse_modes(const struct word *word, unsigned *modes, struct fault *fault)
{
	struct span list = span_of(word->value), item;

	*modes = 0;
	while (span_next(&list, ',', &item)) {
		const unsigned mode = mode_by_name(span_trim(item));

		if (!mode) {
			fault_set(fault, word->place, "unknown mode '%.*s'", SPAN_ARGS(item));
			fault_hint(fault, "the modes are user, kernel and hypervisor");
			return -EINVAL;
		}
		*modes |= mode;
	}
	return 0;
}

int parse_settings(const struct parser *parser, const struct word *word, unsigned base,
		   struct settings *settings)
{
	LIST_OF(struct setting) found = { 0 };
	struct span list = span_of(word->value), value, name;

	while (span_next(&list, ',', &value) && span_next(&value, '=', &name)) {
		struct setting setting = { .value = 1, .place = word->place };

		if (!name.length || (value.start && !parse_number(value, base, &setting.value)))
			return FAIL(parser->fault, EINVAL, word->place,
				    "%s: needs a list such as cmask=1,edge, not '%.80s'", word->key,
				    word->value);
		setting.field = arena_strndup(parser->arena, name.start, name.length);
		if (!setting.field || LIST_ADD(parser->arena, &found, setting) < 0)
			return FAIL_NO_MEMORY(parser->fault);
	}
	*settings = (struct settings){ found.items, found.count };
	return 0;
}

static int parse_small(const struct word *word, uint64_t largest, int8_t *out, struct fault *fault)
{
	uint64_t value;

	if (!parse_number(span_of(word->value), 0, &value) || value > largest)
		return FAIL(fault, EINVAL, word->place, "%s: takes 0 to %u, not '%.80s'", word->key,
			    (unsigned)largest, word->value);
	*out = (int8_t)value;
	return 0;
}

static int parse_scale(const struct word *word, double *scale, struct fault *fault)
{
	const char *end;

	if (parse_real(word->value, &end, scale) && *end == '\0' && *scale > 0)
		return 0;
	return FAIL(fault, EINVAL, word->place,
		    "scale: needs a number above 0, such as 0.5 or 1e-9, not '%.80s'", word->value);
}

int parse_length(const char *text, struct place place, uint64_t *ns, struct fault *fault)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	static const double most_ns = 1e18;
	const char *unit;
	double length;

	if (parse_real(text, &unit, &length))
		for (size_t i = 0; i < ARRAY_LENGTH(units); i++) {
			if (span_matches(span_of(unit), units[i]) && length >= 0 &&
			    length <= most_ns) {
				*ns = (uint64_t)(length + 0.5);
				return 0;
			}
			length *= 1000;
		}
	return FAIL(fault, EINVAL, place,
		    "longer needs a time in ns, us, ms or s, such as 1500us, not '%.80s'", text);
}

static int parse_field(const struct word *word, struct setting *setting, struct fault *fault)
{
	static const char prefix[] = "field.";
	struct suggestion suggestion = { .typed = span_of(word->key) };

	*setting = (struct setting){ .field = word->key, .place = word->place };
	if (strncmp(word->key, prefix, strlen(prefix)) == 0)
		setting->field += strlen(prefix);
	if (word_number(word, 0, &setting->value, fault) == 0)
		return 0;
	if (!is_digit(word->value[0])) {
		fault_set(fault, word->place,
			  "unknown key '%.80s', or a field whose value '%.80s' is not a number",
			  word->key, word->value);
		suggest_def_keys(&suggestion);
		if (strcmp(word->key, "events") == 0)
			fault_hint(fault, "events: belongs on a line with set:NAME");
		else
			fault_suggest(fault, &suggestion);
	}
	return -EINVAL;
}

static void take_text(const struct word *word, struct def *def)
{
	def->text = word->value;
	def->text_place = place_after(word->place, strlen(word->key) + 1 + word->is_quoted);
}

static int parse_keyword(enum key key, const struct word *word, struct def *def,
			 struct fault *fault)
{
	switch (key) {
	case KEY_EVENT:
		def->text_place = word->place;
		return word_number(word, 16, &def->code, fault);
	case KEY_END:
		def->changes.ends = word->value;
		return 0;
	case KEY_DURING:
		def->changes.during = word->value;
		return 0;
	case KEY_LONGER:
		return parse_length(word->value, word->place, &def->changes.longer_ns, fault);
	case KEY_BEGIN:
	case KEY_BASE:
	case KEY_FORMULA:
		take_text(word, def);
		return key == KEY_FORMULA ? formula_check(def->text, def->text_place, fault) : 0;
	case KEY_UM:
		def->mask_tables = word->value;
		return 0;
	case KEY_LITERAL:
		return parse_small(word, 1, &def->literal, fault);
	case KEY_COUNTERS:
		def->notes.counters = word->value;
		return 0;
	case KEY_ERRATA:
		def->notes.errata = word->value;
		return 0;
	case KEY_ALONE:
		return parse_small(word, 1, &def->notes.is_alone, fault);
	case KEY_DEPRECATED:
		return parse_small(word, 1, &def->notes.is_deprecated, fault);
	case KEY_MINIMUM:
		return word_number(word, 10, &def->min_period, fault);
	case KEY_APPROXIMATE:
		def->approximation = word->value;
		return 0;
	case KEY_HIDDEN:
		return parse_small(word, 1, &def->is_hidden, fault);
	case KEY_DESC:
		def->description = word->value;
		return 0;
	case KEY_MODE:
		return parse_modes(word, &def->changes.modes, fault);
	case KEY_PINNED:
		return parse_small(word, 1, &def->changes.pinned, fault);
	case KEY_EXCLUSIVE:
		return parse_small(word, 1, &def->changes.exclusive, fault);
	case KEY_PRECISE:
		return parse_small(word, MOST_PRECISE, &def->changes.precise, fault);
	case KEY_SCALE:
		return parse_scale(word, &def->changes.scale, fault);
	case KEY_FILTER:
		/* On a native event it is OProfile's, and has no effect. */
		def->changes.filter = def->kind == DEF_NATIVE ? NULL : word->value;
		return 0;
	case KEY_BETTER:
		def->changes.should_rise = (int8_t)(strcasecmp(word->value, "higher") == 0);
		if (def->changes.should_rise || strcasecmp(word->value, "lower") == 0)
			return 0;
		return FAIL(fault, EINVAL, word->place,
			    "better: takes higher or lower, not '%.80s'", word->value);
	case KEY_UNIT:
		def->changes.unit = word->value;
		return 0;
	default:
		/* Read already; or OProfile's advice on counters, which the kernel assigns. */
		return 0;
	}
}

static int check_name(const struct def *def, struct fault *fault)
{
	const char *const name = def->item.name;
	const size_t length = strlen(name);
	size_t plain = length;

	if (length > MAX_NAME_BYTES)
		return FAIL(fault, E2BIG, def->place, "a name may have at most %d bytes",
			    MAX_NAME_BYTES);
	if (def->kind == DEF_SUFFIX) {
		plain = strcspn(name, "[");
		if (plain == 0 || strcspn(name, "*?:.") < plain ||
		    (name[plain] && strcmp(name + strcspn(name, "]"), "]*") != 0)) {
			fault_set(fault, def->place, "'%s' is not a suffix", name);
			fault_hint(fault,
				   "a suffix is plain text, and may end in a set such as [0-9]*");
			return -EINVAL;
		}
	}

	const size_t good = strcspn(name, BLANKS ",/{}");

	if (good < plain)
		return FAIL(fault, EINVAL, def->place,
			    "a name cannot hold '%c', which has a meaning in event lists",
			    name[good]);
	if (fold(name[0]) == ':' || fold(name[length - 1]) == ':' || strstr(name, "::"))
		return FAIL(fault, EINVAL, def->place,
			    "'%s' has a ':' or '.' with no word beside it", name);
	return 0;
}

static int find_kind(const struct line *line, struct def *def, struct fault *fault)
{
	const bool native = line_find(line, "event"), pseudo = line_find(line, "base");
	const bool formula = line_find(line, "formula"), suffix = line_find(line, "suffix");
	const bool state = line_find(line, "begin");

	if (native + pseudo + formula + suffix + state > 1)
		return FAIL(fault, EINVAL, def->place,
			    "a line takes only one of %sevent:, base:, formula: and suffix:",
			    state ? "begin:, " : "");
	if (!suffix)
		def->kind = formula ? DEF_FORMULA : pseudo || state ? DEF_PSEUDO : DEF_NATIVE;
	def->begins_state = state;
	return native || pseudo || formula || suffix || state;
}

static int check_key_applies(enum key key, const struct word *word, const struct def *def,
			     struct fault *fault)
{
	if (key < KEY_NAME && def->kind != DEF_NATIVE)
		return FAIL(fault, EINVAL, word->place, "%s: belongs on an event: line", word->key);
	if (key < KEY_SUFFIX && def->kind == DEF_SUFFIX)
		return FAIL(fault, EINVAL, word->place, "%s: does not belong on a suffix: line",
			    word->key);
	return 0;
}

static int parse_set(const struct line *line, struct def *def, struct fault *fault)
{
	static const char *const set_keys[] = { "set", "events", "cpu", "pmu", "desc", NULL };
	const struct word *const events = line_find(line, "events");
	const char *const name = def->item.name;
	struct span list, member;
	struct spec spec;

	if (check_name(def, fault) < 0 || line_check_keys(line, set_keys, fault) < 0)
		return -EINVAL;
	if (!name[1] || name[spec_head(span_of(name)).length])
		return FAIL(fault, EINVAL, def->place, "a set needs a name, without ':' or '.'");
	if (!events) {
		fault_set(fault, def->place, "%s has no members", name);
		fault_hint(fault, "list them, as in events:\"cycles,instructions\"");
		return -EINVAL;
	}
	take_text(events, def);
	def->description = line_find(line, "desc") ? line_value(line, "desc") : line->description;
	for (list = span_of(def->text); spec_next(&list, &member);) {
		spec_cut_optional(&member);
		if (spec_parse(member,
			       place_after(def->text_place, (size_t)(member.start - def->text)),
			       &spec, fault) < 0)
			return -EINVAL;
	}
	return 0;
}

int parse_def(const struct parser *parser, const struct line *line, struct def *def)
{
	if (def->kind == DEF_SET)
		return parse_set(line, def, parser->fault);

	struct fault *const fault = parser->fault;
	struct setting fields[MAX_LINE_WORDS];
	size_t count = 0;
	const int has_kind = find_kind(line, def, fault);
	int result = has_kind < 0 ? has_kind : check_name(def, fault);

	def->description = line->description;
	def->changes = (struct changes){
		.pinned = UNSET, .exclusive = UNSET, .precise = UNSET, .should_rise = UNSET
	};
	for (size_t i = 0; i < line->count && result == 0; i++) {
		const struct word *const word = &line->words[i];
		const enum key key = find_key(word->key);

		if (key == KEY_FIELD)
			result = parse_field(word, &fields[count++], fault);
		else if ((result = check_key_applies(key, word, def, fault)) == 0)
			result = parse_keyword(key, word, def, fault);
	}
	if (result < 0)
		return result;
	if (!has_kind)
		return FAIL(fault, EINVAL, def->place,
			    def->changes.ends ? "%s has an end:, and needs a begin:"
					      : "%s needs one of event:, base: and formula:",
			    def->item.name);
	if (line->colon_doubt >= (def->kind == DEF_PSEUDO ? ONE_WORD : LIKE_A_MODIFIER)) {
		fault_set(fault, def->text_place.line ? def->text_place : def->place,
			  "':%.*s' may be a modifier or a description",
			  (int)strcspn(line->description, BLANKS), line->description);
		fault_hint(fault, "join a modifier to its event, or put a blank after the colon");
		return -EINVAL;
	}
	if (count) {
		def->changes.fields.items =
			arena_copy(parser->arena, fields, count * sizeof(*fields));
		if (!def->changes.fields.items)
			return FAIL_NO_MEMORY(fault);
		def->changes.fields.count = count;
	}
	return 0;
}
