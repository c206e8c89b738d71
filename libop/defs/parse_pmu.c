/* SPDX-License-Identifier: MIT */
#include "defs/load.h"

static const struct word *require(const struct line *line, const char *key, struct fault *fault)
{
	const struct word *const word = line_find(line, key);

	if (!word)
		fault_set(fault, line->place, "this line needs %s:", key);
	return word;
}

/* Leaves `bits` alone if the line has no such key. */
static int parse_bits(const struct line *line, const char *key, struct bits *bits,
		      struct fault *fault)
{
	const struct word *const word = line_find(line, key);

	if (!word || bits_parse(word->value, bits))
		return 0;
	return FAIL(fault, EINVAL, word->place,
		    "%s: needs a word and its bits, as in config:0-7,32-35, not '%.80s'", word->key,
		    word->value);
}

/* Leaves `value` alone if the line has no such key. */
static int parse_optional_number(const struct line *line, const char *key, uint64_t *value,
				 struct fault *fault)
{
	const struct word *const word = line_find(line, key);

	return word ? word_number(word, 0, value, fault) : 0;
}

static int parse_field_line(const struct parser *parser, const struct line *line)
{
	static const char *const roles[] = { "user", "kernel", "control" };
	const struct word *const role = line_find(line, "role");
	struct field field = { .name = line_value(line, "field"),
			       .aliases = line_value(line, "alias") };

	if (!require(line, "bits", parser->fault) ||
	    parse_bits(line, "bits", &field.bits, parser->fault) < 0)
		return -EINVAL;
	if (role && span_matches(span_of(role->value), "selector")) {
		field.is_selector = true;
	} else if (role) {
		const int index = word_choice(role, roles, parser->fault);

		if (index < 0)
			return index;
		field.role = (enum field_role)(ROLE_USER + index);
	}
	return ADD_LINE(parser, line, fields, field);
}

static bool needs_other_zero(const struct rule *rule)
{
	LIST_FOR_EACH(struct setting, condition, &rule->when)
		if (!condition->value && !list_has(rule->fields, span_of(condition->field)))
			return true;
	return false;
}

static int parse_rule_line(const struct parser *parser, const struct line *line)
{
	const struct word *const when = line_find(line, "when");
	const struct word *const unless = line_find(line, "unless");
	const struct word *const then = require(line, "then", parser->fault);
	struct rule rule = { .fields = line_value(line, "rule"),
			     .reason = line->description,
			     .layer = parser->layer,
			     .place = line->place };
	int result = 0;

	if (!then)
		return -EINVAL;
	for (struct span list = span_of(rule.fields), name; span_next(&list, ',', &name);)
		rule.initials |= initial_bit(name.start);
	if (span_matches(span_of(then->value), "refuse")) {
		rule.action = RULE_REFUSE;
	} else if (span_matches(span_of(then->value), "warn")) {
		rule.action = RULE_WARN;
	} else if (strchr(then->value, '=')) {
		rule.action = RULE_SET;
		result = parse_settings(parser, then, 0, &rule.set);
	} else {
		return FAIL(parser->fault, EINVAL, then->place,
			    "then: takes refuse, warn or FIELD=N, not '%.80s'", then->value);
	}
	if (result == 0 && when)
		result = parse_settings(parser, when, 0, &rule.when);
	if (result == 0 && unless)
		result = parse_settings(parser, unless, 0, &rule.unless);
	rule.is_late = result == 0 && needs_other_zero(&rule);
	return result < 0 ? result : ADD_LINE(parser, line, rules, rule);
}

static int parse_doubt_line(const struct parser *parser, const struct line *line)
{
	const struct doubt doubt = { line_value(line, "doubt"), line_value(line, "unless"),
				     line->description, parser->layer };

	if (!*doubt.reason)
		return FAIL(parser->fault, EINVAL, line->place,
			    "this line needs a reason after ' : '");
	return ADD_LINE(parser, line, doubts, doubt);
}

static int parse_codes_line(const struct parser *parser, const struct line *line)
{
	const struct word *const codes = line_find(line, "codes");
	struct demand demand = { .mask = UINT64_MAX,
				 .reason = line->description,
				 .hint = line_value(line, "hint") };

	if (word_number(codes, 0, &demand.code, parser->fault) < 0 ||
	    parse_optional_number(line, "mask", &demand.mask, parser->fault) < 0 ||
	    parse_optional_number(line, "leader", &demand.leader, parser->fault) < 0)
		return -EINVAL;
	if (demand.code & ~demand.mask)
		return FAIL(parser->fault, EINVAL, codes->place,
			    "no code can match, since this one has bits outside the mask");
	if (!demand.leader && !*demand.reason)
		return FAIL(parser->fault, EINVAL, line->place,
			    "this line needs leader:, or a reason after ' : '");
	return ADD_LINE(parser, line, demands, demand);
}

static int parse_filters(const struct line *line, const char *key, unsigned *modes,
			 struct fault *fault)
{
	const struct word *const word = line_find(line, key);

	if (!word)
		return 0;
	*modes = 0;
	return span_matches(span_of(word->value), "none") ? 0 : parse_modes(word, modes, fault);
}

/* The keys of a core: line that tell of the kernel's driver. */
static int parse_driver_traits(const struct line *line, struct pmu_traits *core,
			       struct fault *fault)
{
	static const char *const guest_filters[] = { "always", "samples", "never" };
	const struct word *const guests = line_find(line, "guests");
	const int filter = guests ? word_choice(guests, guest_filters, fault) : GUESTS_ALWAYS;
	uint64_t skips_idle = 0, is_precise = 1, native_on_hybrids = 0;

	if (filter < 0 || parse_optional_number(line, "skips-idle", &skips_idle, fault) < 0 ||
	    parse_optional_number(line, "precise", &is_precise, fault) < 0 ||
	    parse_optional_number(line, "native-on-hybrids", &native_on_hybrids, fault) < 0 ||
	    parse_optional_number(line, "listed-below", &core->listed_below, fault) < 0)
		return -EINVAL;
	if (core->listed_below > MAX_LISTED_CODES)
		return FAIL(fault, ERANGE, line_find(line, "listed-below")->place,
			    "listed-below: may be at most %d", MAX_LISTED_CODES);
	core->guests = (enum guest_filter)filter;
	core->skips_idle = skips_idle;
	core->ignores_precision = !is_precise;
	core->native_on_hybrids = native_on_hybrids;
	core->native_for = line_value(line, "native-for");
	core->hypervisor_if = line_value(line, "hypervisor-if");
	return 0;
}

static int parse_core_line(const struct parser *parser, const struct line *line)
{
	struct pmu_traits core = { .name = line_value(line, "core"),
				   .modes = OPEV_MODE_ALL,
				   .refusal = line_value(line, "refuse") };

	if (parse_filters(line, "modes", &core.modes, parser->fault) < 0)
		return -EINVAL;
	core.generic_modes = core.modes;
	if (parse_filters(line, "generic-modes", &core.generic_modes, parser->fault) < 0)
		return -EINVAL;
	core.sampling_modes = core.generic_modes;
	if (parse_filters(line, "sampling-modes", &core.sampling_modes, parser->fault) < 0 ||
	    parse_bits(line, "masks", &core.mask_bits, parser->fault) < 0 ||
	    parse_driver_traits(line, &core, parser->fault) < 0)
		return -EINVAL;
	if (!parser->defs->core.name)
		parser->defs->core = core;
	return 0;
}

static int parse_other_pmu_line(const struct parser *parser, const struct line *line)
{
	struct pmu_traits traits = { .name = line_value(line, "pmu") };

	if (!require(line, "modes", parser->fault) ||
	    parse_filters(line, "modes", &traits.modes, parser->fault) < 0 ||
	    parse_bits(line, "masks", &traits.mask_bits, parser->fault) < 0)
		return -EINVAL;
	return ADD_LINE(parser, line, pmus, traits);
}

static int parse_table_line(const struct parser *parser, const struct line *line)
{
	struct mask_place place = { .tables = line_value(line, "table") };

	if (!require(line, "bits", parser->fault) ||
	    parse_bits(line, "bits", &place.bits, parser->fault) < 0)
		return -EINVAL;
	return ADD_LINE(parser, line, mask_places, place);
}

static int parse_mapping_line(const struct parser *parser, const struct line *line)
{
	const struct word *const config = require(line, "config", parser->fault);
	const struct word *const placeholder = line_find(line, "placeholder");
	struct mapping mapping = { .name = line_value(line, "generic"),
				   .layer = parser->layer,
				   .place = line->place };

	if (!config || word_number(config, 0, &mapping.config, parser->fault) < 0)
		return -EINVAL;
	if (!placeholder)
		return ADD_LINE(parser, line, generics, mapping);
	if (word_number(placeholder, 0, &mapping.code, parser->fault) < 0)
		return -EINVAL;
	return ADD_LINE(parser, line, placeholders, mapping);
}

static int parse_libpfm_line(const struct parser *parser, const struct line *line)
{
	if (!parser->defs->libpfm)
		parser->defs->libpfm = line_value(line, "libpfm");
	return 0;
}

static int parse_extra_table_line(const struct parser *parser, const struct line *line)
{
	const struct extra_table table = { line_value(line, "libpfm-table"),
					   line_value(line, "pmu") };

	return ADD_LINE(parser, line, extra_tables, table);
}

int parse_pmu_line(const struct parser *parser, const struct line *line)
{
	static const struct {
		const char *keys[16]; /* the first names the kind */
		int (*parse)(const struct parser *parser, const struct line *line);
	} kinds[] = {
		{ { "field", "bits", "alias", "role", "cpu" }, parse_field_line },
		{ { "rule", "when", "unless", "then", "cpu" }, parse_rule_line },
		{ { "doubt", "unless", "cpu" }, parse_doubt_line },
		{ { "codes", "mask", "leader", "hint", "cpu" }, parse_codes_line },
		{ { "core", "modes", "generic-modes", "sampling-modes", "skips-idle", "precise",
		    "guests", "hypervisor-if", "listed-below", "native-for", "native-on-hybrids",
		    "masks", "refuse", "cpu" },
		  parse_core_line },
		{ { "libpfm-table", "pmu", "cpu" }, parse_extra_table_line },
		{ { "pmu", "modes", "masks", "cpu" }, parse_other_pmu_line },
		{ { "table", "bits", "cpu" }, parse_table_line },
		{ { "generic", "config", "cpu" }, parse_mapping_line },
		{ { "placeholder", "config", "cpu" }, parse_mapping_line },
		{ { "libpfm", "cpu" }, parse_libpfm_line },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
		if (!line_find(line, kinds[i].keys[0]))
			continue;
		if (line_check_keys(line, kinds[i].keys, parser->fault) < 0)
			return -EINVAL;
		return kinds[i].parse(parser, line);
	}
	return -ENOENT;
}
