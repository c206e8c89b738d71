/* SPDX-License-Identifier: MIT */
#include "plugins/perf/spelling.h"

#include "support/text.h"

/* Terms that say how to record an event, not which event it is. */
static const char *const perf_terms[] = {
	"aux-action", "aux-output", "aux-sample-size", "branch_type", "call-graph",
	"cpu",	      "freq",	    "inherit",	       "max-stack",   "metric-id",
	"name",	      "no-inherit", "no-overwrite",    "nr",	      "overwrite",
	"percore",    "period",	    "stack-size",      "time",
};

char *letters_filter(struct opev_launch *launch, const char *letters, const char *set,
		     bool are_wanted)
{
	char *const kept = launch->format(launch, "%s", letters);
	char *end = kept;

	for (; *letters; letters++)
		if ((strchr(set, *letters) != NULL) == are_wanted)
			*end++ = *letters;
	*end = '\0';
	return kept;
}

char *letters_of_class(struct opev_launch *launch, const char *letters,
		       enum opev_letter_class which)
{
	return letters_filter(launch, letters, opev_modifier_letters(which), true);
}

static bool is_perf_term(const struct opev_part *part)
{
	for (size_t i = 0; (part->flags & OPEV_PART_TERM) && i < ARRAY_LENGTH(perf_terms); i++)
		if (strcmp(part->name, perf_terms[i]) == 0)
			return true;
	return false;
}

struct edit {
	const struct spelling *spelling;
	bool is_for_perf;
};

static const char *edit_part(void *user, const struct opev_part *part)
{
	const struct edit *const edit = user;

	return part == edit->spelling->last || !*part->text ||
			       (!edit->is_for_perf && is_perf_term(part))
		       ? NULL
		       : part->text;
}

const char *spelling_for_opev(const struct spelling *spelling, const char *letters)
{
	struct opev_launch *const launch = spelling->launch;

	/* perf lists names in this PMU, though the kernel does not. */
	if (strcmp(spelling->typed->head, "software") == 0 && *spelling->name &&
	    spelling->typed->kind == OPEV_SPEC_TERMS && spelling->typed->words[0] == spelling->last)
		return launch->format(launch, "%s%s%s", spelling->name, *letters ? ":" : "",
				      letters);
	return spec_edited(launch, spelling->typed, edit_part, &(struct edit){ spelling, false },
			   letters);
}

const char *spelling_for_perf(const struct spelling *spelling, const char *added)
{
	struct opev_launch *const launch = spelling->launch;

	if (spelling->typed->error)
		return launch->format(launch, "%s:%s", spelling->typed->text, added);
	return spec_edited(launch, spelling->typed, edit_part, &(struct edit){ spelling, true },
			   launch->format(launch, "%s%s", spelling->letters, added));
}

/* As in l2_lines_in:S, where the S is not perf's modifier. */
static bool is_mask(const struct spelling *spelling, const struct opev_part *word)
{
	struct opev_launch *const launch = spelling->launch;
	const char *const spec = spec_edited(launch, spelling->typed, NULL, NULL, NULL);
	struct opev_plan *plan;

	if (!*letters_of_class(launch, word->text, OPEV_LETTERS_PERF_ONLY) ||
	    (opev_resolve_narrowed(launch->ctx, spec, NULL, OPEV_RESOLVE_NO_PERF_LETTERS, &plan) <
		     0 &&
	     opev_resolve_narrowed(launch->ctx, spec, NULL,
				   OPEV_RESOLVE_NO_PERF_LETTERS | OPEV_RESOLVE_SAMPLING,
				   &plan) < 0))
		return false;
	opev_plan_free(plan);
	return true;
}

static void note_term(struct spelling *spelling, const struct opev_part *term)
{
	struct opev_launch *const launch = spelling->launch;

	if (is_perf_term(term))
		spelling->terms = launch->format(launch, "%s%s%s", spelling->terms,
						 *spelling->terms ? "," : "", term->text);
	else if (!term->value && !*spelling->name)
		spelling->name = term->text;
	spelling->has_own_terms |= !is_perf_term(term);
	spelling->has_label |= strcmp(term->name, "name") == 0;
}

struct spelling spelling_read(struct opev_launch *launch, const struct opev_spec *typed)
{
	struct spelling spelling = { launch, typed, .letters = "", .name = "", .terms = "" };

	for (const struct opev_part *const *term = typed->terms; *term; term++)
		note_term(&spelling, *term);
	for (const struct opev_part *const *word = typed->words; *word; word++)
		if (!word[1] && ((*word)->flags & OPEV_PART_LETTERS) &&
		    !is_mask(&spelling, *word)) {
			spelling.last = *word;
			spelling.letters = (*word)->text;
		}
	spelling.spec = spelling_for_opev(
		&spelling, letters_of_class(launch, spelling.letters, OPEV_LETTERS_SHARED));
	/* With only perf's terms, the head is an event and not a PMU. */
	if (!spelling.has_own_terms)
		spelling.name =
			typed->kind == OPEV_SPEC_TERMS ? typed->head : spec_name(launch, typed);
	return spelling;
}
