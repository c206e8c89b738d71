/* SPDX-License-Identifier: MIT */
#include "plugins/perf/rewrite.h"

#include "plugins/common/events.h"
#include "plugins/common/messages.h"
#include "plugins/perf/spelling.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PERF_ABILITIES (OPEV_CAN_SEVERAL_PMUS | OPEV_CAN_SCALE)

/*
 * perf lets a group's modes and G and H widen a member, where opev narrows it. So members
 * get them.
 */
struct group {
	const char *filters, *others; /* its modifiers */
	size_t position;	      /* of the member in hand */
	bool reads_counts;	      /* :S is on the group or on its leader */
};

static int resolve(const struct request *request, const char *spec, const char *modifiers,
		   struct opev_plan **plan)
{
	struct opev_ctx *const ctx = request->launch->ctx;

	if (request->use != EVENTS_COUNTED) {
		const int result =
			opev_resolve_narrowed(ctx, spec, modifiers, OPEV_RESOLVE_SAMPLING, plan);
		const struct opev_event *const event =
			result == 0 ? opev_plan_sole_event(*plan) : NULL;

		if (!request->reads_counts || (event && opev_event_period(event)))
			return result;
		/* A clock's samples keep to a mode, but the readings in them do not. */
		opev_plan_free(*plan);
	}
	return opev_resolve_narrowed(ctx, spec, modifiers, 0, plan);
}

static bool is_from_tables(const struct opev_event *event)
{
	return event_is_defined(event) || opev_event_source(event) == OPEV_SOURCE_LIBPFM;
}

/* Whether perf could read what follows the name, unlike cycles:edge or faults:0:1:0. */
static bool has_perf_modifiers(const struct spelling *spelling, const struct opev_event *event)
{
	const struct opev_part *const *word = spec_modifiers(spelling->typed);

	if (strcmp(opev_counter_pmu(opev_term_counter(opev_event_term(event, 0), 0)),
		   "breakpoint") == 0)
		return true;
	if (*word && opev_event_source(event) == OPEV_SOURCE_TRACEPOINT &&
	    spelling->typed->kind == OPEV_SPEC_NAMED)
		word++;
	return !*word || *word == spelling->last || !*(*word)->text;
}

/* opev ships stand-ins for these, but perf has the real thing. */
static bool is_perf_tool_event(struct opev_ctx *ctx, const char *name)
{
	static const char *const names[] = { "duration_time", "user_time", "system_time" };

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		if (strcmp(name, names[i]) == 0)
			return opev_find_definition(ctx, name, NULL) == OPEV_LAYER_INSTALLED;
	return false;
}

static bool needs_rewriting(const struct request *request, const struct spelling *spelling)
{
	struct opev_ctx *const ctx = request->launch->ctx;
	struct opev_plan *plan;

	if (is_perf_tool_event(ctx, spelling->typed->head))
		return false;
	if (opev_resolve_narrowed(ctx, spelling->spec, NULL, OPEV_RESOLVE_SAMPLING, &plan) < 0 &&
	    opev_resolve(ctx, spelling->spec, &plan) < 0)
		return spec_needs_opev(ctx, spelling->name, 0) ||
		       (spelling->has_own_terms &&
			opev_find_definition(ctx, spelling->typed->head, NULL) != OPEV_LAYER_NONE);

	const struct opev_event *const event = opev_plan_sole_event(plan);
	const bool is_ours = !event || (request->use == EVENTS_TRACED
						? event_is_defined(event)
						: is_from_tables(event) ||
							  !has_perf_modifiers(spelling, event) ||
							  spec_needs_opev(ctx, spelling->name, 0));

	opev_plan_free(plan);
	return is_ours;
}

/* The group's filters that a member of perf's own lacks. perf refuses a letter twice. */
static const char *filters_added(const struct spelling *spelling, const struct group *group)
{
	return group ? letters_filter(spelling->launch, group->filters, spelling->letters, false)
		     : "";
}

/* perf's own event is not changed, but opev knows which modes its PMU would ignore. */
static void check_perf_event(const struct request *request, const struct spelling *spelling,
			     const struct group *group)
{
	struct opev_launch *const launch = request->launch;
	const char *const modes =
		request->forced_mode ? request->forced_mode
				     : launch->format(launch, "%s%s",
						      letters_of_class(launch, spelling->letters,
								       OPEV_LETTERS_FILTER),
						      filters_added(spelling, group));
	const char *const spec = spelling_for_opev(spelling, modes);
	struct opev_plan *plan;

	if (is_perf_tool_event(launch->ctx, spelling->typed->head))
		return;

	const int result = resolve(request, spec, NULL, &plan);

	if (result == -ENOTSUP && *modes)
		say(launch, OPEV_WARNING, "do not trust what perf shows for %s",
		    opev_ctx_error(launch->ctx)->message);
	if (result < 0)
		return;
	say_plan_warnings(launch, plan);
	if (*modes && (opev_term_flags(plan_sole_term(plan)) & OPEV_TERM_SHARE)) {
		say(launch, OPEV_WARNING,
		    "perf cannot count %s in one mode: it will show the total of all modes, or "
		    "nothing",
		    spelling->typed->text);
		hint_say(&request->hint, spec);
	}
	opev_plan_free(plan);
}

static int refuse(const struct request *request, const char *spec, const char *reason)
{
	say(request->launch, OPEV_ERROR, "perf cannot %s %s: %s",
	    request->use == EVENTS_COUNTED ? "count" : "sample", spec, reason);
	hint_say(&request->hint, spec);
	return -1;
}

static int put_counter(const struct request *request, const struct spelling *spelling,
		       const struct opev_counter *counter, const char *label, FILE *out)
{
	struct opev_launch *const launch = request->launch;
	const bool lets_perf_choose =
		request->perf_picks_guests && !strpbrk(spelling->letters, "GH");
	const struct opev_spelling how = {
		.size = sizeof(how),
		.format = OPEV_FORMAT_PERF,
		.flags = OPEV_SPELL_WITHOUT_FILTER |
			 (lets_perf_choose ? OPEV_SPELL_DEFAULT_GUESTS : 0),
		.label = spelling->has_label ? NULL : label,
		.terms = spelling->terms,
		.modifiers = letters_of_class(launch, spelling->letters, OPEV_LETTERS_PERF_ONLY),
	};
	char *text;

	if (check_is_for_this_cpu(launch, spelling->typed->text, counter) < 0)
		return -1;
	if (opev_counter_spell(launch->ctx, counter, &how, &text) < 0)
		return refuse(request, spelling->spec,
			      launch->format(launch, "%s", opev_ctx_error(launch->ctx)->message));
	if (counter_attr(counter).type == PERF_TYPE_TRACEPOINT)
		say(launch, OPEV_NOTE, "perf will show %s under its tracepoint's name, as %s",
		    spelling->typed->text, text);
	if (counter_attr(counter).type == PERF_TYPE_BREAKPOINT)
		say(launch, OPEV_NOTE, "perf will show %s under its address, as %s",
		    spelling->typed->text, text);
	if (opev_counter_filter(counter))
		*request->filter = launch->format(launch, "%s", opev_counter_filter(counter));
	fputs(text, out);
	free(text);
	return 0;
}

static const char *find_obstacle(const struct request *request, const struct opev_plan *plan,
				 const struct group *group)
{
	const char *const obstacle = opev_plan_obstacle(
		plan, PERF_ABILITIES | (request->filter && !group ? OPEV_CAN_FILTER : 0));

	if (obstacle)
		return obstacle;

	const struct perf_event_attr attr = counter_attr(plan_sole_counter(plan));

	if (request->use == EVENTS_COUNTED && opev_counter_perf_scale(plan_sole_counter(plan)) !=
						      opev_term_scale(plan_sole_term(plan)))
		return "perf would leave out its scale";
	if (group && opev_term_counter(plan_sole_term(plan), 1))
		return "it needs counters on several PMUs, which cannot be in one group";
	if (group && group->position > 0 &&
	    ((attr.pinned && !strchr(group->others, 'D')) ||
	     (attr.exclusive && !strchr(group->others, 'e'))))
		return request->launch->format(request->launch,
					       "only a whole group can be %s, not one member",
					       attr.pinned ? "pinned" : "exclusive");
	return NULL;
}

static int put_term(const struct request *request, const struct spelling *spelling,
		    const struct opev_term *term, const char *label, FILE *out)
{
	struct opev_launch *const launch = request->launch;
	const struct opev_counter *counter;

	if (!opev_term_counter(term, 1))
		return put_counter(request, spelling, opev_term_counter(term, 0), label, out);
	say(launch, OPEV_NOTE, "%s is on several PMUs, and perf will show each apart",
	    spelling->typed->text);
	for (size_t i = 0; (counter = opev_term_counter(term, i)); i++) {
		fputs(i ? "," : "", out);
		if (put_counter(request, spelling, counter,
				launch->format(launch, "%s.%s", label, opev_counter_pmu(counter)),
				out) < 0)
			return -1;
	}
	return 0;
}

/* An event that can be counted but not sampled gets the command that counts it. */
static int refuse_unresolved(const struct request *request, const char *spec, const char *modifiers)
{
	struct opev_launch *const launch = request->launch;
	struct opev_plan *plan;

	say_library_error(launch);
	if (opev_resolve_narrowed(launch->ctx, spec, modifiers, 0, &plan) == 0) {
		hint_say(&request->hint, opev_event_name(opev_plan_event(plan, 0)));
		opev_plan_free(plan);
	}
	return -1;
}

static int put_opev_event(const struct request *request, const struct spelling *spelling,
			  const struct group *group, FILE *out)
{
	struct opev_launch *const launch = request->launch;
	const char *const filters = group ? group->filters : "";
	const char *const label = *filters
					  ? launch->format(launch, "%s:%s", spelling->spec, filters)
					  : spelling->spec;
	/* perf puts a forced mode in place of the event's own, so the two must agree. */
	const char *const spec = request->forced_mode ? label : spelling->spec;
	const char *const modifiers = request->forced_mode ? request->forced_mode : filters;
	struct opev_plan *plan;

	if (resolve(request, spec, modifiers, &plan) < 0)
		return refuse_unresolved(request, spec, modifiers);

	const struct opev_event *const event = opev_plan_sole_event(plan);
	const char *const obstacle = find_obstacle(request, plan, group);

	say_plan_warnings(launch, plan);

	const int result =
		obstacle ? refuse(request, event ? opev_event_name(event) : spec, obstacle)
			 : put_term(request, spelling, plan_sole_term(plan), label, out);

	opev_plan_free(plan);
	return result;
}

static bool has_opev_member(const struct request *request, const struct opev_spec *list)
{
	for (const struct opev_spec *const *member = list->members; *member; member++) {
		const struct spelling spelling = spelling_read(request->launch, *member);

		if (*(*member)->members ? has_opev_member(request, *member)
					: needs_rewriting(request, &spelling))
			return true;
	}
	return false;
}

static int put_member(const struct request *for_list, const struct opev_spec *member,
		      struct group *group, bool passes_filters_on, FILE *out)
{
	const struct spelling spelling = spelling_read(for_list->launch, member);
	struct request request = *for_list;

	request.reads_counts = strchr(spelling.letters, 'S') || (group && group->reads_counts);
	if (group && group->position == 0)
		group->reads_counts = request.reads_counts;
	if (needs_rewriting(&request, &spelling))
		return put_opev_event(&request, &spelling, group, out);
	check_perf_event(&request, &spelling, group);
	fputs(passes_filters_on ? spelling_for_perf(&spelling, filters_added(&spelling, group))
				: member->text,
	      out);
	return 0;
}

static int put_group(const struct request *request, const struct opev_spec *typed, FILE *out)
{
	struct opev_launch *const launch = request->launch;
	const char *letters = "";
	int result = 0;

	for (const struct opev_part *const *word = typed->words; *word; word++) {
		if (*(*word)->text && !((*word)->flags & OPEV_PART_LETTERS))
			return say(launch, OPEV_ERROR,
				   "%s: perf takes only its modifier letters after a group, as in "
				   "{a,b}:uD",
				   typed->text);
		letters = launch->format(launch, "%s%s", letters, (*word)->text);
	}

	const char *const filters = letters_of_class(launch, letters, OPEV_LETTERS_FILTER);
	struct group group = { .filters = filters,
			       .others = letters_filter(launch, letters, filters, false),
			       .reads_counts = strchr(letters, 'S') };
	const bool passes_filters_on = *filters && has_opev_member(request, typed);

	fprintf(out, "%s{", typed->head);
	for (; typed->members[group.position]; group.position++) {
		fputs(group.position ? "," : "", out);
		result |= put_member(request, typed->members[group.position], &group,
				     passes_filters_on, out);
	}
	letters = passes_filters_on ? group.others : letters;
	fprintf(out, "}%s%s", *letters ? ":" : "", letters);
	return result;
}

const char *rewrite_list(const struct request *request, const char *typed)
{
	struct opev_launch *const launch = request->launch;
	struct opev_spec *const list = spec_list(launch, typed, OPEV_PARSE_SKIP_BLANKS);
	char *text = NULL;
	size_t size;
	FILE *const out = open_memstream(&text, &size);
	int result = 0;

	for (const struct opev_spec *const *member = list->members; out && *member; member++) {
		fputs(member > list->members ? "," : "", out);
		result |= *(*member)->members ? put_group(request, *member, out)
					      : put_member(request, *member, NULL, false, out);
	}
	if (!out || fclose(out) != 0)
		result = say(launch, OPEV_ERROR, "out of memory");
	if (result == 0 && has_opev_member(request, list))
		typed = launch->format(launch, "%s", text);
	opev_spec_free(list);
	free(text);
	return result == 0 ? typed : NULL;
}

bool list_has_filter(struct opev_launch *launch, const struct opev_spec *list)
{
	bool has_filter = false;

	for (const struct opev_spec *const *member = list->members; !has_filter && *member;
	     member++) {
		struct opev_plan *plan;

		if (opev_resolve_narrowed(launch->ctx, spelling_read(launch, *member).spec, NULL,
					  OPEV_RESOLVE_SAMPLING, &plan) < 0)
			continue;
		has_filter =
			opev_plan_sole_event(plan) && opev_counter_filter(plan_sole_counter(plan));
		opev_plan_free(plan);
	}
	return has_filter;
}
