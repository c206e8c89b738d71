/* SPDX-License-Identifier: MIT */
#include "plugins/perf/spelling.h"

#include "plugins/common/messages.h"

#include <ctype.h>
#include <string.h>

#define SHARED_LETTERS MODE_LETTERS "pGHIDe"
#define PERF_LETTERS "PSWbRX"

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

const char *letters_only_for_perf(struct opev_launch *launch, const char *letters)
{
	return letters_filter(launch, letters, PERF_LETTERS, true);
}

bool letters_are_modifiers(const char *text)
{
	return !text[strspn(text, SHARED_LETTERS PERF_LETTERS)];
}

static char *trim(struct opev_launch *launch, const char *text, size_t length)
{
	for (; length && isspace((unsigned char)*text); length--)
		text++;
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	return launch->format(launch, "%.*s", (int)length, text);
}

static bool is_term(const char *term, const char *name)
{
	return strcspn(term, "=") == strlen(name) && strncmp(term, name, strlen(name)) == 0;
}

static bool is_perf_term(const char *term)
{
	for (size_t i = 0; i < ARRAY_LENGTH(perf_terms); i++)
		if (is_term(term, perf_terms[i]))
			return true;
	return false;
}

/* Commas inside quotes belong to the term. */
static size_t term_length(const char *list)
{
	bool is_quoted = false;
	size_t length = 0;

	for (; list[length] && (is_quoted || list[length] != ','); length++)
		is_quoted ^= list[length] == '\'';
	return length;
}

/* Moves perf's terms to the spelling, and returns the others, each after a comma. */
static const char *sort_terms(struct opev_launch *launch, const char *list,
			      struct spelling *spelling)
{
	/* Either list may get every term. */
	char *const ours = launch->format(launch, ",%s", list);
	char *const perfs = launch->format(launch, ",%s", list);
	char *our_end = ours, *perf_end = perfs;

	*ours = *perfs = '\0';
	for (size_t length; *list; list += length + (list[length] == ',')) {
		length = term_length(list);

		const char *const term = launch->format(launch, "%.*s", (int)length, list);
		char **const end = is_perf_term(term) ? &perf_end : &our_end;

		*end = stpcpy(stpcpy(*end, ","), term);
		spelling->has_label |= is_term(term, "name");
		if (end == &our_end && !strchr(term, '=') && !*spelling->name)
			spelling->name = term;
	}
	spelling->terms = perfs;
	return ours;
}

/* Cuts the modifiers off `body`, with the ':' or '/' before them. */
static const char *cut_letters(char *body)
{
	char *const slash = strrchr(body, '/');
	char *const colon = strrchr(slash ? slash : body, ':');
	char *const last = colon ? colon : slash;

	if (!last || !letters_are_modifiers(last + 1))
		return "";
	*last = '\0';
	return last + 1;
}

/* As in l2_lines_in:S, where the S is not perf's modifier. */
static bool ends_in_mask(struct opev_launch *launch, const char *text)
{
	const char *const colon = strrchr(text, ':');
	struct opev_plan *plan;

	if (!colon || !*letters_only_for_perf(launch, colon) || !letters_are_modifiers(colon + 1) ||
	    (opev_resolve(launch->ctx, text, &plan) < 0 &&
	     opev_resolve_sampling(launch->ctx, text, &plan) < 0))
		return false;
	opev_plan_free(plan);
	return true;
}

struct spelling spelling_read(struct opev_launch *launch, const char *text, size_t length)
{
	struct spelling spelling = {
		.text = trim(launch, text, length), .name = "", .head = "", .terms = ""
	};
	/* perf skips blanks anywhere. */
	char *const head = letters_filter(launch, spelling.text, " \t\r\n", false);

	spelling.letters = ends_in_mask(launch, head) ? "" : cut_letters(head);

	const char *const shared = letters_filter(launch, spelling.letters, PERF_LETTERS, false);
	const char *body = head;
	char *const list = strchr(head, '/');

	if (list) {
		char *const closing = strrchr(list + 1, '/');
		const char *const tail = closing ? closing + 1 : "";

		*list = '\0';
		spelling.head = head;
		if (closing)
			*closing = '\0';

		const char *const ours = sort_terms(launch, list + 1, &spelling);

		/* With only perf's terms, the first word is an event and not a PMU. */
		if (!*ours)
			body = launch->format(launch, "%s%s%s", head,
					      *tail && *tail != ':' ? ":" : "", tail);
		else if (strcmp(head, "software") == 0 && strcmp(ours + 1, spelling.name) == 0 &&
			 !*tail)
			body = spelling.name; /* perf lists names in this PMU, though the kernel
						 does not */
		else
			body = launch->format(launch, "%s/%s/%s", head, ours + 1, tail);
	}
	if (!strchr(body, '/'))
		spelling.name = launch->format(launch, "%.*s", (int)strcspn(body, ":"), body);

	const bool needs_colon = *shared && !(*body && body[strlen(body) - 1] == '/');

	spelling.spec = launch->format(launch, "%s%s%s", body, needs_colon ? ":" : "", shared);
	return spelling;
}
