/* SPDX-License-Identifier: MIT */
#include "tools/import/operands.h"

#include <float.h>
#include <strings.h>

static const char unknown_operand[] = "the metric uses an event or a metric that is not imported";

/* perf's own words. */
static const struct {
	const char *word, *formula;
} words[] = {
	{ "duration_time", "elapsed" },
	{ "TSC", "msr/tsc/" },
	{ "#num_cpus", "#num_cpus" },
	{ "#num_cpus_online", "#num_cpus" },
	{ "#num_cores", "#num_cores" },
	{ "#num_dies", "#num_dies" },
	{ "#num_packages", "#num_packages" },
	{ "#slots", "#slots" },
	{ "#smt_on", "#smt_on" },
	{ "#system_tsc_freq", "#system_tsc_freq" },
	/* The branch for one thread of a core holds for any target, and the other does not. */
	{ "#core_wide", "0" },
	/* It chooses between two clocks that opev takes alike. */
	{ "#target_cpu", "0" },
	{ "NaN", "(0 / 0)" },
	/* The branch for persistent memory holds without any, since its events then count 0. */
	{ "#has_pmem", "1" },
};

static const char *refuse(struct operand_scope *scope, const char *fault)
{
	scope->fault = fault;
	return NULL;
}

/* Appends each part to `text`, behind a colon. */
static const char *add_parts(const char *text, const struct opev_part *const *parts)
{
	for (; *parts; parts++)
		text = FORMAT("%s:%s", text, (*parts)->text);
	return text;
}

static const char *add_modes(struct operand_scope *scope, const char *text,
			     const struct opev_part *const *modes)
{
	for (; *modes; modes++) {
		const char *const letters = (*modes)->text;

		if ((*modes)->flags & OPEV_PART_AFTER_DOT)
			continue;
		if (letters[strspn(letters, opev_modifier_letters(OPEV_LETTERS_MODE))])
			return refuse(scope, "the metric uses a modifier other than u, k and h");
		text = FORMAT("%s:%s", text, letters);
	}
	return text;
}

/* An event or a metric of the lists, with `terms` set on top. */
static const char *write_named(struct operand_scope *scope, const char *name,
			       const struct opev_part *const *terms, const struct opev_spec *spec)
{
	double scale = scope->find_scale(scope->user, name);

	/* The lists' names have no hyphens, and those that a PMU publishes in sysfs do. */
	if (scale == 0 && strchr(name, '-'))
		scale = 1;
	if (scale == 0)
		return refuse(scope, unknown_operand);

	const char *const text = add_modes(scope, add_parts(name, terms), spec->words);

	/* perf scales a value only to show it, so a metric sees its operands unscaled. */
	return text && scale != 1 ? FORMAT("(%s / %.*g)", text, DBL_DIG, scale) : text;
}

/* NAME.MASK:MODES */
static const char *write_plain(struct operand_scope *scope, const struct opev_spec *spec)
{
	const struct opev_part *const *word = spec->words;
	const char *name = spec->head;

	for (; *word && ((*word)->flags & OPEV_PART_AFTER_DOT); word++)
		name = FORMAT("%s.%s", name, (*word)->text);
	if (!*word || strcmp((*word)->text, "R") != 0)
		return write_named(scope, name, spec->terms, spec);

	/* perf samples an event's retire latency. Intel's mean for the CPU stands in for that. */
	const double latency = scope->find_latency(scope->user, name);

	if (latency < 0 && !scope->is_guarded)
		return refuse(scope,
			      "the metric uses a retire latency (the modifier R), and no list "
			      "gives its mean; import Intel's *_retire_latency.json with it");
	scope->is_approximate = true;
	return FORMAT("%.*g", DBL_DIG, latency);
}

/* perf lets a name drop the prefix of Intel's uncore PMUs. */
static const char *full_pmu_name(struct operand_scope *scope, const char *pmu)
{
	const char *const last = strrchr(pmu, '_');
	const size_t stem = last && is_digit(last[1]) ? (size_t)(last - pmu) : strlen(pmu);

	return scope->has_pmu(scope->user, FORMAT("uncore_%.*s", (int)stem, pmu))
		       ? FORMAT("uncore_%s", pmu)
		       : pmu;
}

/* PMU/TERMS/MODES, which only sysfs can give a meaning. */
static const char *write_for_sysfs(struct operand_scope *scope, const struct opev_spec *spec)
{
	const char *text = FORMAT("%s/", full_pmu_name(scope, spec->head));

	/* perf's metrics see the count before the kernel's scale, and opev gives joules. */
	if (!scope->is_in_alias && strcmp(spec->head, "power") == 0)
		return refuse(scope, "the metric takes energy in the driver's own steps; @energy "
				     "has it in joules");
	for (const struct opev_part *const *term = spec->terms; *term; term++)
		if (strcmp((*term)->name, "name") != 0)
			text = FORMAT("%s%s%s", text, term == spec->terms ? "" : ",",
				      (*term)->text);
	return add_modes(scope, FORMAT("%s/", text), spec->words);
}

/* HEAD/TERMS/MODES. The event is the head or the first term, or the terms spell it out. */
static const char *write_with_terms(struct operand_scope *scope, const struct opev_spec *spec)
{
	const struct opev_part *const first = spec->terms[0];
	const bool is_core = strcmp(spec->head, "cpu") == 0 || is_core_pmu(spec->head);
	const bool is_own = strcmp(spec->head, *scope->pmu ? scope->pmu : "cpu") == 0;

	for (const struct opev_part *const *term = spec->terms; *term; term++)
		if ((*term)->value && !((*term)->flags & OPEV_PART_NUMBER) &&
		    strcmp((*term)->name, "name") != 0)
			return refuse(scope,
				      "the metric leaves a field's value for perf to fill in");
	if (!first || (is_core && !is_own && *scope->pmu))
		return refuse(scope, unknown_operand);
	if (!is_core && scope->find_scale(scope->user, spec->head) > 0 &&
	    strpbrk(spec->head, ".ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
		return write_named(scope, spec->head, spec->terms, spec);
	if (!first->value && (is_own || (!is_core && strchr(first->text, '.'))))
		return write_named(scope, first->text, spec->terms + 1, spec);
	return write_for_sysfs(scope, spec);
}

static const char *write_call(struct operand_scope *scope, const struct opev_operand *operand)
{
	if (strcmp(operand->function, "has_event") == 0 ||
	    strcmp(operand->function, "source_count") == 0)
		return FORMAT("%s(%s)", operand->function, operand->text);
	return refuse(scope, FORMAT("the metric calls %s(), which formulas do not have",
				    operand->function));
}

const char *operand_text(struct operand_scope *scope, const struct opev_operand *operand)
{
	const struct opev_spec *const spec = operand->spec;

	if (operand->kind == OPEV_OPERAND_CALL)
		return write_call(scope, operand);
	for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
		if (strcasecmp(operand->text, words[i].word) == 0)
			return words[i].formula;
	if (operand->kind == OPEV_OPERAND_FACT)
		return refuse(scope, FORMAT("the metric uses a fact about the machine that "
					    "formulas do not have, %s",
					    operand->text));
	if (spec->error || *spec->prefix || strpbrk(operand->text, "\"" BLANKS))
		return refuse(scope, unknown_operand);
	if (spec->kind == OPEV_SPEC_TERMS)
		return write_with_terms(scope, spec);
	return spec->kind == OPEV_SPEC_NAMED ? write_plain(scope, spec)
					     : refuse(scope, unknown_operand);
}
