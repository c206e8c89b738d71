/* SPDX-License-Identifier: MIT */
/* What may follow a name, in OProfile's, libpfm4's and perf's spellings. */
#include "resolve/resolver.h"

/* perf's letters, which may run together. libpfm4 ignores case, hence U and K. */
static const char letters[] = "ukhUKpeDGHI";

enum keyword {
	KEYWORD_USER,
	KEYWORD_KERNEL,
	KEYWORD_HYPERVISOR,
	KEYWORD_PINNED,
	KEYWORD_EXCLUSIVE,
	KEYWORD_EXCL,
	KEYWORD_GUEST,
	KEYWORD_HOST,
	KEYWORD_PRECISE,
	KEYWORD_PERIOD,
	KEYWORD_NONE,
};

static const char *const keywords[KEYWORD_NONE] = {
	"u", "k", "h", "pinned", "exclusive", "excl", "mg", "mh", "precise", "period",
};

/* The modifiers of one spec, which add up before they narrow the event's modes. */
struct level {
	unsigned modes_on, modes_off, positions;
	bool guest, host, has_mode_digit;
	uint8_t precise;
	uint64_t fields[CONFIG_WORDS];
};

int split_parts(struct resolver *resolver, const char *text, struct parts *parts)
{
	parts->count = 0;
	parts->has_mask = parts->is_named = false;
	while (*text) {
		/* pmu/.../u has no separator. */
		const size_t separator = fold(*text) == ':';
		const struct span word = { text + separator, strcspn(text + separator, ":.") };

		if (parts->count == MAX_SPEC_PARTS)
			return FAIL(resolver->fault, E2BIG, resolver->place,
				    "an event may have at most %d masks and modifiers",
				    MAX_SPEC_PARTS);
		parts->items[parts->count++] =
			(struct part){ .text = word, .after_dot = *text == '.' };
		text = word.start + word.length;
	}
	return 0;
}

static enum keyword find_keyword(struct span name)
{
	enum keyword keyword = 0;

	while (keyword < KEYWORD_NONE && !span_matches(name, keywords[keyword]))
		keyword++;
	return keyword;
}

static bool is_position(struct span word)
{
	uint64_t number;

	return word.length == 0 || parse_number(word, 0, &number);
}

static bool is_letters(struct span word)
{
	return strspn(word.start, letters) >= word.length;
}

/* NAME=NUMBER, or NAME alone for 1. */
static bool split_assignment(struct span word, struct span *name, uint64_t *value)
{
	*value = 1;
	return span_next(&word, '=', name) && (!word.start || parse_number(word, 0, value));
}

bool is_modifier(struct opev_ctx *ctx, struct core *core, struct span word)
{
	struct span name;
	uint64_t value;

	if (is_position(word) || is_letters(word))
		return true;
	if (!split_assignment(word, &name, &value))
		return false;
	return name.length < word.length || find_keyword(name) != KEYWORD_NONE ||
	       (load_fields(ctx, core, core->pmu) == 0 && find_field(core->pmu, name));
}

bool take_numeric_mask(struct parts *parts, uint64_t *mask)
{
	struct part *const first = &parts->items[0];

	if (parts->has_mask || parts->count == 0 || first->is_used || first->after_dot ||
	    !is_position(first->text))
		return false;
	parts->has_mask = first->is_used = true;
	return parse_number(first->text, 0, mask);
}

int narrow_modes(struct resolver *resolver, unsigned modes, struct place place, struct draft *draft)
{
	if (!(draft->modes & modes))
		return FAIL(resolver->fault, EINVAL, place,
			    "no mode is left: %s mode was asked of an event that counts in %s mode",
			    modes_name(modes), modes_name(draft->modes));
	draft->modes &= modes;
	draft->term_flags |= OPEV_TERM_MODES_CHOSEN;
	TRACE(resolver, place, "counts in %s mode", modes_name(draft->modes));
	return 0;
}

/* OProfile's KERNEL and USER. */
static int apply_position(struct resolver *resolver, struct span word, struct level *level)
{
	uint64_t value = 1;

	if (level->positions == 2 ||
	    (word.length && (!parse_number(word, 0, &value) || value > 1))) {
		fault_set(resolver->fault, resolver->place, "'%.*s' is out of place",
			  SPAN_ARGS(word));
		fault_hint(resolver->fault,
			   "the form is NAME%s:MASK:KERNEL:USER, the last two 0 or 1",
			   resolver->is_sampling ? ":COUNT" : "");
		return -EINVAL;
	}
	if (!value)
		level->modes_off |= OPEV_MODE_HYPERVISOR |
				    (level->positions ? OPEV_MODE_USER : OPEV_MODE_KERNEL);
	level->has_mode_digit |= word.length > 0;
	level->positions++;
	return 0;
}

static int apply_letters(struct resolver *resolver, struct span word, bool is_named,
			 struct level *level, struct draft *draft)
{
	for (size_t i = 0; i < word.length; i++) {
		const char letter = word.start[i];

		if (letter == 'e' && is_named) {
			fault_set(resolver->fault, resolver->place,
				  "':e' is ambiguous here: it means exclusive in perf and edge in "
				  "libpfm4");
			fault_hint(resolver->fault, "write ':exclusive' or ':edge'");
			return -EINVAL;
		}
		if (letter == 'p' && ++level->precise > MOST_PRECISE)
			return FAIL(resolver->fault, ERANGE, resolver->place,
				    "':ppp' is the most precise level");
		level->modes_on |= fold(letter) == 'u'	 ? OPEV_MODE_USER
				   : fold(letter) == 'k' ? OPEV_MODE_KERNEL
				   : letter == 'h'	 ? OPEV_MODE_HYPERVISOR
							 : 0;
		level->guest |= letter == 'G';
		level->host |= letter == 'H';
		draft->exclusive |= letter == 'e';
		draft->pinned |= letter == 'D';
		draft->exclude_idle |= letter == 'I';
	}
	return 0;
}

static int apply_keyword(struct resolver *resolver, enum keyword keyword, uint64_t value,
			 struct level *level, struct draft *draft)
{
	const uint64_t largest = keyword == KEYWORD_PRECISE ? MOST_PRECISE : 1;

	if (keyword != KEYWORD_PERIOD && value > largest)
		return FAIL(resolver->fault, ERANGE, resolver->place, "'%s' takes 0 to %u",
			    keywords[keyword], (unsigned)largest);
	switch (keyword) {
	case KEYWORD_PINNED:
		draft->pinned = value;
		break;
	case KEYWORD_EXCLUSIVE:
	case KEYWORD_EXCL:
		draft->exclusive = value;
		break;
	case KEYWORD_GUEST:
		*(value ? &level->guest : &draft->exclude_guest) = true;
		break;
	case KEYWORD_HOST:
		*(value ? &level->host : &draft->exclude_host) = true;
		break;
	case KEYWORD_PRECISE:
		draft->precise = (uint8_t)value;
		draft->has_precise = true;
		break;
	case KEYWORD_PERIOD:
		draft->period = value;
		break;
	default:
		*(value ? &level->modes_on : &level->modes_off) |= 1U << keyword;
	}
	return 0;
}

static int apply_field(struct resolver *resolver, struct span name, uint64_t value,
		       struct level *level, struct draft *draft)
{
	int result = load_fields(resolver->ctx, draft->core, draft->pmu);
	const struct field *const field = find_field(draft->pmu, name);

	if (field && (level->fields[field->bits.word] & field->bits.mask) == field->bits.mask &&
	    bits_get(field->bits, draft->config) != value)
		return FAIL(resolver->fault, EINVAL, resolver->place, "'%s' is given two values",
			    field->name);
	if (result == 0)
		result = set_field(resolver, name, value, resolver->place, draft);
	if (result == 0 && field)
		level->fields[field->bits.word] |= field->bits.mask;
	if (result == -ENOTSUP && !field) {
		struct suggestion suggestion = { .typed = name };

		for (size_t i = KEYWORD_PINNED; i < KEYWORD_NONE; i++)
			suggestion_offer(&suggestion, keywords[i]);
		if (!fault_suggest(resolver->fault, &suggestion) && mode_by_name(name))
			fault_hint(resolver->fault, "the modifier is ':%c'", fold(name.start[0]));
	}
	return result;
}

/* In l2_lines_in:s:i, libpfm4 would read a second mask where opev reads "invert". */
static int warn_if_mask(struct resolver *resolver, struct span word, const struct draft *draft)
{
	if (!is_other_libpfm_mask(resolver, draft, word) &&
	    !(draft->masked && def_has_mask(&draft->core->defs, draft->masked, word)))
		return 0;
	fault_set(resolver->fault, resolver->place,
		  "':%.*s' is read as a modifier, because the event's mask is chosen already",
		  SPAN_ARGS(word));
	fault_hint(resolver->fault,
		   "write ':%.*s=1' for the modifier; a second mask goes after a dot, next to the "
		   "first",
		   SPAN_ARGS(word));
	return keep_warning(resolver);
}

static int apply_part(struct resolver *resolver, const struct part *part, bool is_named,
		      struct level *level, struct draft *draft)
{
	struct span name;
	uint64_t value;

	/* X.ANY is a vendor's name, and must never be read as X with the any-thread bit. */
	if (part->after_dot)
		return FAIL(resolver->fault, ENOENT, resolver->place,
			    "the event has no mask '%.*s'", SPAN_ARGS(part->text));
	if (is_position(part->text))
		return apply_position(resolver, part->text, level);
	level->positions = 2;
	if (is_named && warn_if_mask(resolver, part->text, draft) < 0)
		return -ENOMEM;
	if (is_letters(part->text))
		return apply_letters(resolver, part->text, is_named, level, draft);
	if (!split_assignment(part->text, &name, &value))
		return FAIL(resolver->fault, EINVAL, resolver->place,
			    "'%.*s' needs a number of at most 64 bits after its '='",
			    SPAN_ARGS(part->text));

	const enum keyword keyword = find_keyword(name);

	if (keyword != KEYWORD_NONE)
		return apply_keyword(resolver, keyword, value, level, draft);

	const int result = apply_field(resolver, name, value, level, draft);

	if (result == -ENOTSUP && !is_modifier(resolver->ctx, draft->core, name))
		fault_prefix(resolver->fault, "unknown modifier '%.*s': ", SPAN_ARGS(name));
	return result;
}

int apply_modifiers(struct resolver *resolver, struct parts *parts, struct draft *draft)
{
	struct level level = { 0 };
	uint64_t mask;

	if (take_numeric_mask(parts, &mask) && mask != 0) {
		fault_set(resolver->fault, resolver->place,
			  "the event has no masks, so its mask must be 0, not %.*s",
			  SPAN_ARGS(parts->items[0].text));
		if (!resolver->is_sampling)
			fault_hint(resolver->fault, "NAME:COUNT is read only when sampling");
		return -EINVAL;
	}
	for (size_t i = 0; i < parts->count; i++) {
		const struct part *const part = &parts->items[i];
		const int result =
			part->is_used ? 0
				      : apply_part(resolver, part, parts->is_named, &level, draft);

		if (result < 0)
			return result;
	}
	if (level.precise) {
		draft->precise = level.precise;
		draft->has_precise = true;
	}
	draft->exclude_host |= level.guest && !level.host;
	draft->exclude_guest |= level.host && !level.guest;
	if (level.has_mode_digit)
		draft->term_flags |= OPEV_TERM_MODES_CHOSEN;
	if (!level.modes_on && !level.modes_off)
		return 0;

	const unsigned usual = OPEV_MODE_USER | OPEV_MODE_KERNEL;
	const unsigned modes = (level.modes_on ? level.modes_on : usual) & ~level.modes_off;

	if (!modes)
		return FAIL(resolver->fault, EINVAL, resolver->place,
			    "no mode is left: the modifiers exclude them all");
	return narrow_modes(resolver, modes, resolver->place, draft);
}
