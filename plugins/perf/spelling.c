/* SPDX-License-Identifier: MIT */
#include "plugins/perf/perf.h"

char *letters_filter(const char *letters, const char *set, bool are_wanted)
{
	char *const kept = text_of("%s", letters);
	char *end = kept;

	for (; *letters; letters++)
		if ((strchr(set, *letters) != NULL) == are_wanted)
			*end++ = *letters;
	*end = '\0';
	return kept;
}

char *letters_of_class(const char *letters, enum opev_letter_class which)
{
	return letters_filter(letters, opev_modifier_letters(which), true);
}

static bool is_perf_term(const struct opev_part *part)
{
	return (part->flags & OPEV_PART_TERM) && opev_is_perf_term(part->name);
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
	return spec_edited(spelling->typed, edit_part, &(struct edit){ spelling, false }, letters);
}

const char *spelling_for_perf(const struct spelling *spelling, const char *added)
{
	if (spelling->typed->error)
		return text_of("%s:%s", spelling->typed->text, added);
	return spec_edited(spelling->typed, edit_part, &(struct edit){ spelling, true },
			   text_of("%s%s", spelling->letters, added));
}

/* As in l2_lines_in:S, where the S is not perf's modifier. */
static bool is_mask(const struct spelling *spelling, const struct opev_part *word)
{
	const char *const spec = spec_edited(spelling->typed, NULL, NULL, NULL);
	struct opev_plan *plan;

	if (!*letters_of_class(word->text, OPEV_LETTERS_PERF_ONLY) ||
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
	if (is_perf_term(term))
		spelling->terms =
			text_of("%s%s%s", spelling->terms, *spelling->terms ? "," : "", term->text);
	else if (!term->value && !*spelling->name)
		spelling->name = term->text;
	spelling->has_own_terms |= !is_perf_term(term);
	spelling->has_label |= strcmp(term->name, "name") == 0;
}

struct spelling spelling_read(const struct opev_spec *typed)
{
	struct spelling spelling = { typed, .letters = "", .name = "", .terms = "" };

	for (const struct opev_part *const *term = typed->terms; *term; term++)
		note_term(&spelling, *term);
	for (const struct opev_part *const *word = typed->words; *word; word++)
		if (!word[1] && ((*word)->flags & OPEV_PART_LETTERS) &&
		    !is_mask(&spelling, *word)) {
			spelling.last = *word;
			spelling.letters = (*word)->text;
		}
	spelling.spec = spelling_for_opev(&spelling,
					  letters_of_class(spelling.letters, OPEV_LETTERS_SHARED));
	/* With only perf's terms, the head is an event and not a PMU. */
	if (!spelling.has_own_terms)
		spelling.name = typed->kind == OPEV_SPEC_TERMS ? typed->head : spec_name(typed);
	return spelling;
}
