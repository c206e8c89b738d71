/* SPDX-License-Identifier: MIT */
/* What may follow a name, in OProfile's, libpfm4's and perf's spellings. */
#include "resolve/draft.h"

static const char *const keywords[KEYWORD_NONE] = {
	"u", "k", "h", "pinned", "exclusive", "excl", "mg", "mh", "precise", "period",
};

int read_words(struct resolver *resolver, struct span tail, struct words *words)
{
	words->taken = 0;
	words->has_mask = words->is_named = false;
	return words_split(&(struct spec){ .kind = OPEV_SPEC_NAMED, .tail = tail }, resolver->place,
			   &words->all, resolver->fault);
}

enum keyword find_keyword(struct span name)
{
	enum keyword keyword = 0;

	while (keyword < KEYWORD_NONE && !span_matches(name, keywords[keyword]))
		keyword++;
	return keyword;
}

bool is_position(struct span word)
{
	uint64_t number;

	return word.length == 0 || parse_number(word, 0, &number);
}

bool is_modifier(struct opev_ctx *ctx, struct core *core, const struct part *word)
{
	uint64_t value;

	if (word->separator != '.' && word->value.start &&
	    (span_matches(word->name, FILTER_WORD) || is_state_word(word->name)))
		return true;
	if (word->separator == '.' || !part_number(word, &value))
		return false;
	return word->value.start || is_position(word->text) ||
	       is_letters(word->text, OPEV_LETTERS) || find_keyword(word->name) != KEYWORD_NONE ||
	       (load_fields(ctx, core, core->pmu) == 0 && find_field(core->pmu, word->name));
}

bool take_numeric_mask(struct words *words, uint64_t *mask)
{
	const struct part *const first = &words->all.items[0];

	if (words->has_mask || words->all.count == 0 || first->separator == '.' ||
	    !is_position(first->text))
		return false;
	take_as_mask(words, 0);
	return parse_number(first->text, 0, mask);
}

/* The modifiers of one spec, which add up before they narrow the event's modes. */
struct level {
	unsigned modes_on, modes_off, positions;
	bool guest, host, has_mode_digit;
	uint8_t precise;
	uint64_t fields[CONFIG_WORDS];
};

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

/* Of the letters that say how perf itself should work. */
static int apply_perf_letter(struct resolver *resolver, char letter, struct draft *draft)
{
	if (letter == 'P') {
		set_precision(draft, 0);
		draft->wants_most_precise = true;
	} else if (letter == 'W') {
		resolver->is_weak = true;
	} else if (letter != 'S' || resolver->is_sampling) {
		fault_set(resolver->fault, resolver->place,
			  "':%c' is a feature of perf's that opev lacks", letter);
		fault_hint(resolver->fault, "leave it out%s, or use 'opev run perf'",
			   letter == 'S' ? " to sample each event for itself" : "");
		return -ENOTSUP;
	}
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
		if (strchr(PERF_ONLY_LETTERS, letter) &&
		    apply_perf_letter(resolver, letter, draft) < 0)
			return -ENOTSUP;
		if (letter == 'p' && ++level->precise > MOST_PRECISE)
			return REFUSE(resolver, ERANGE, "':ppp' is the most precise level");
		level->modes_on |= fold(letter) == 'u'	 ? OPEV_MODE_USER
				   : fold(letter) == 'k' ? OPEV_MODE_KERNEL
				   : letter == 'h'	 ? OPEV_MODE_HYPERVISOR
							 : 0;
		level->guest |= letter == 'G';
		level->host |= letter == 'H';
		draft->attr.exclusive |= letter == 'e';
		draft->attr.pinned |= letter == 'D';
		draft->attr.exclude_idle |= letter == 'I';
	}
	return 0;
}

static int apply_keyword(struct resolver *resolver, enum keyword keyword, uint64_t value,
			 struct level *level, struct draft *draft)
{
	const uint64_t largest = keyword == KEYWORD_PRECISE ? MOST_PRECISE : 1;

	if (keyword != KEYWORD_PERIOD && value > largest)
		return REFUSE(resolver, ERANGE, "'%s' takes 0 to %u", keywords[keyword],
			      (unsigned)largest);
	switch (keyword) {
	case KEYWORD_PINNED:
		draft->attr.pinned = value != 0;
		break;
	case KEYWORD_EXCLUSIVE:
	case KEYWORD_EXCL:
		draft->attr.exclusive = value != 0;
		break;
	case KEYWORD_GUEST:
		level->guest |= value;
		draft->attr.exclude_guest |= !value;
		break;
	case KEYWORD_HOST:
		level->host |= value;
		draft->attr.exclude_host |= !value;
		break;
	case KEYWORD_PRECISE:
		set_precision(draft, value);
		break;
	case KEYWORD_PERIOD:
		draft->attr.sample_period = value;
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
		return REFUSE(resolver, EINVAL, "'%s' is given two values", field->name);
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
static void warn_if_mask(struct resolver *resolver, struct span word, const struct draft *draft)
{
	if (!is_other_libpfm_mask(resolver, draft, word) &&
	    !(draft->native.masked && def_has_mask(&draft->core->defs, draft->native.masked, word)))
		return;
	fault_set(resolver->fault, resolver->place,
		  "':%.*s' is read as a modifier, because the event's mask is chosen already",
		  SPAN_ARGS(word));
	fault_hint(resolver->fault,
		   "write ':%.*s=1' for the modifier; a second mask goes after a dot, next to the "
		   "first",
		   SPAN_ARGS(word));
	keep_warning(resolver);
}

static int apply_part(struct resolver *resolver, const struct part *part, bool is_named,
		      struct level *level, struct draft *draft)
{
	const struct span name = part->name;
	uint64_t value;

	/* X.ANY is a vendor's name, and must never be read as X with the any-thread bit. */
	if (part->separator == '.')
		return REFUSE(resolver, ENOENT, "the event has no mask '%.*s'",
			      SPAN_ARGS(part->text));
	if (is_position(part->text))
		return apply_position(resolver, part->text, level);
	level->positions = 2;
	if (is_named)
		warn_if_mask(resolver, part->text, draft);
	if (is_letters(part->text, resolver->flags & OPEV_RESOLVE_NO_PERF_LETTERS
					   ? OPEV_LETTERS
					   : OPEV_LETTERS PERF_ONLY_LETTERS))
		return apply_letters(resolver, part->text, is_named, level, draft);
	if (part->value.start && span_matches(name, FILTER_WORD))
		return add_filter(resolver,
				  span_equals(part->value, "\"\"") ? span_of("")
								   : part_unquoted(part),
				  resolver->place, draft);
	if (part->value.start && is_state_word(name))
		return apply_state_word(resolver, part, draft);
	if (!part_number(part, &value))
		return REFUSE(resolver, EINVAL,
			      "'%.*s' needs a number of at most 64 bits after its '='",
			      SPAN_ARGS(part->text));

	const enum keyword keyword = find_keyword(name);

	if (keyword != KEYWORD_NONE)
		return apply_keyword(resolver, keyword, value, level, draft);

	const int result = apply_field(resolver, name, value, level, draft);

	if (result == -ENOTSUP &&
	    !is_modifier(resolver->ctx, draft->core, &(struct part){ .text = name, .name = name }))
		fault_prefix(resolver->fault, "unknown modifier '%.*s': ", SPAN_ARGS(name));
	return result;
}

int apply_modifiers(struct resolver *resolver, struct words *words, struct draft *draft)
{
	struct level level = { 0 };
	uint64_t mask;

	if (take_numeric_mask(words, &mask) && mask != 0) {
		fault_set(resolver->fault, resolver->place,
			  "the event has no masks, so its mask must be 0, not %.*s",
			  SPAN_ARGS(words->all.items[0].text));
		if (!resolver->is_sampling)
			fault_hint(resolver->fault, "NAME:COUNT is read only when sampling");
		return -EINVAL;
	}
	for (size_t i = 0; i < words->all.count; i++) {
		const struct part *const word = &words->all.items[i];
		const int result = is_taken(words, i) ? 0
						      : apply_part(resolver, word, words->is_named,
								   &level, draft);

		if (result < 0)
			return blame(resolver, word->text, result);
	}
	if (level.precise)
		set_precision(draft, level.precise);
	draft->attr.exclude_host |= level.guest && !level.host;
	draft->attr.exclude_guest |= level.host && !level.guest;
	if (level.has_mode_digit)
		draft->term_flags |= OPEV_TERM_MODES_CHOSEN;
	if (!level.modes_on && !level.modes_off)
		return 0;

	const unsigned usual = OPEV_MODE_USER | OPEV_MODE_KERNEL;
	const unsigned modes = (level.modes_on ? level.modes_on : usual) & ~level.modes_off;

	if (!modes)
		return REFUSE(resolver, EINVAL, "no mode is left: the modifiers exclude them all");
	return narrow_modes(resolver, modes, resolver->place, draft);
}

int apply_tail(struct resolver *resolver, struct span tail, struct draft *draft)
{
	struct words words;
	const int result = read_words(resolver, tail, &words);

	return result < 0 ? result : apply_modifiers(resolver, &words, draft);
}
