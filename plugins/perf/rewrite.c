/* SPDX-License-Identifier: MIT */
#include "plugins/perf/rewrite.h"

#include "plugins/common/events.h"
#include "plugins/common/messages.h"
#include "plugins/perf/spelling.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* perf lets these on a group widen a member, where opev narrows it. So members get them. */
#define FILTER_LETTERS MODE_LETTERS "GH"

struct group {
	const char *filters, *others; /* its modifiers */
	size_t position;	      /* of the member in hand */
	bool reads_counts;	      /* :S is on the group or on its leader */
};

static int resolve(const struct request *request, const char *spec, struct opev_plan **plan)
{
	struct opev_ctx *const ctx = request->launch->ctx;

	if (request->use == EVENTS_COUNTED)
		return opev_resolve(ctx, spec, plan);

	const int result = opev_resolve_sampling(ctx, spec, plan);

	if (!request->reads_counts || (result == 0 && opev_event_period(opev_plan_event(*plan, 0))))
		return result;
	/* A clock's samples keep to a mode, but the readings in them do not. */
	if (result == 0)
		opev_plan_free(*plan);
	return opev_resolve(ctx, spec, plan);
}

static bool is_from_tables(const struct opev_event *event)
{
	return event_is_defined(event) || opev_event_source(event) == OPEV_SOURCE_LIBPFM;
}

static bool is_opev_name(struct opev_ctx *ctx, const char *name,
			 bool (*is_opev_event)(const struct opev_event *event))
{
	struct opev_plan *plan = NULL;
	const int result = *name ? opev_resolve(ctx, name, &plan) : -ENOENT;
	const bool is_ours = result == 0 ? is_opev_event(opev_plan_event(plan, 0))
					 : failure_is_in_definition(ctx, result);

	opev_plan_free(plan);
	return is_ours;
}

/* Whether perf could read what follows the name, unlike cycles:edge or faults:0:1:0. */
static bool has_perf_modifiers(const struct spelling *spelling, const struct opev_event *event)
{
	const char *tail = strrchr(spelling->spec, '/');

	if (tail)
		return letters_are_modifiers(tail + 1 + (tail[1] == ':'));
	tail = strchrnul(spelling->spec, ':');
	if (*tail && opev_event_source(event) == OPEV_SOURCE_TRACEPOINT)
		tail = strchrnul(tail + 1, ':');
	return !*tail || letters_are_modifiers(tail + 1);
}

static bool needs_rewriting(const struct request *request, const struct spelling *spelling)
{
	struct opev_ctx *const ctx = request->launch->ctx;
	struct opev_plan *plan;
	const int result = opev_resolve_sampling(ctx, spelling->spec, &plan) == 0
				   ? 0
				   : opev_resolve(ctx, spelling->spec, &plan);

	if (result < 0)
		return is_opev_name(ctx, spelling->name, is_from_tables) ||
		       is_opev_name(ctx, spelling->head, event_is_defined);

	const struct opev_event *const event = opev_plan_event(plan, 0);
	const bool is_ours = request->use == EVENTS_TRACED
				     ? event_is_defined(event)
				     : is_from_tables(event) ||
					       !has_perf_modifiers(spelling, event) ||
					       is_opev_name(ctx, spelling->name, is_from_tables);

	opev_plan_free(plan);
	return is_ours;
}

/* The spec with one more level of modifiers, which can only narrow it. */
static const char *narrowed(struct opev_launch *launch, const char *spec, const char *letters)
{
	return *letters ? launch->format(launch, "{%s}:%s", spec, letters) : spec;
}

static void warn_of_ignored_mode(const struct request *request, const char *shown, const char *spec)
{
	struct opev_launch *const launch = request->launch;
	struct opev_plan *plan;
	const int result = resolve(request, spec, &plan);

	if (result == -ENOTSUP)
		say(launch, OPEV_WARNING, "do not trust what perf shows for %s",
		    opev_ctx_error(launch->ctx)->message);
	if (result < 0)
		return;
	say_plan_warnings(launch, plan);
	if (event_obstacle(opev_plan_event(plan, 0))) {
		say(launch, OPEV_WARNING,
		    "perf cannot count %s in one mode: it will show the total of all modes, or "
		    "nothing",
		    shown);
		say_count_command(launch, spec, &request->target);
	}
	opev_plan_free(plan);
}

/* The group's filters that a member of perf's own lacks. perf refuses a letter twice. */
static const char *filters_added(struct opev_launch *launch, const struct spelling *spelling,
				 const struct group *group)
{
	return group ? letters_filter(launch, group->filters, spelling->letters, false) : "";
}

/* perf's own event is not changed, but opev knows which modes its PMU would ignore. */
static void check_perf_event(const struct request *request, const struct spelling *spelling,
			     const struct group *group)
{
	struct opev_launch *const launch = request->launch;
	const char *const modes = request->forced_mode
					  ? request->forced_mode
					  : launch->format(launch, "%s%s",
							   letters_filter(launch, spelling->letters,
									  FILTER_LETTERS, true),
							   filters_added(launch, spelling, group));
	const size_t shared = strlen(spelling->letters) -
			      strlen(letters_only_for_perf(launch, spelling->letters));
	size_t length = strlen(spelling->spec) - shared;

	if (length && spelling->spec[length - 1] == ':')
		length--;

	const bool needs_colon = *modes && length && spelling->spec[length - 1] != '/';
	const char *const spec = launch->format(launch, "%.*s%s%s", (int)length, spelling->spec,
						needs_colon ? ":" : "", modes);
	struct opev_plan *plan;

	if (*modes) {
		warn_of_ignored_mode(request, spelling->text, spec);
	} else if (resolve(request, spec, &plan) == 0) {
		say_plan_warnings(launch, plan);
		opev_plan_free(plan);
	}
}

static int refuse(const struct request *request, const char *spec, const char *reason)
{
	struct opev_launch *const launch = request->launch;

	say(launch, OPEV_ERROR, "perf cannot %s %s: %s",
	    request->use == EVENTS_COUNTED ? "count" : "sample", spec, reason);
	say_count_command(launch, spec, &request->target);
	return -1;
}

/* perf finds a scale only beside an alias in sysfs. */
static bool perf_finds_scale(struct opev_ctx *ctx, const char *text, double scale)
{
	struct opev_plan *plan;

	if (opev_resolve(ctx, text, &plan) < 0)
		return scale == 1;

	const double found = opev_term_scale(opev_event_term(opev_plan_event(plan, 0), 0));

	opev_plan_free(plan);
	return found == scale;
}

/* Writes the library's spelling, with the terms and modifiers that only perf knows put back. */
static void put_with_extras(const struct request *request, const struct spelling *spelling,
			    const char *text, FILE *out)
{
	struct opev_launch *const launch = request->launch;
	const char *const slash = strrchr(text, '/');
	const char *const colon = strrchr(text, ':');
	const char *const end = slash ? slash : colon ? colon : strchr(text, '\0');
	const char *letters = *end ? end + 1 : end;

	if (request->perf_picks_guests && strstr(letters, "GH") &&
	    !strpbrk(spelling->letters, "GH"))
		letters = letters_filter(launch, letters, "GH", false);
	letters = launch->format(launch, "%s%s", letters,
				 letters_only_for_perf(launch, spelling->letters));
	fwrite(text, 1, (size_t)(end - text), out);
	if (slash)
		fprintf(out, "%s/%s", spelling->terms, letters);
	else if (*spelling->terms)
		fprintf(out, "/%s/%s", spelling->terms + 1, letters);
	else if (*letters)
		fprintf(out, ":%s", letters);
}

static int put_counter(const struct request *request, const struct spelling *spelling,
		       const struct opev_term *term, const struct opev_counter *counter,
		       const char *label, FILE *out)
{
	struct opev_launch *const launch = request->launch;
	char *text;

	if (check_is_for_this_cpu(launch, spelling->text, counter) < 0)
		return -1;
	if (opev_counter_format(launch->ctx, counter, OPEV_FORMAT_PERF,
				spelling->has_label ? NULL : label, &text) < 0)
		return refuse(request, spelling->spec,
			      launch->format(launch, "%s", opev_ctx_error(launch->ctx)->message));

	const bool loses_scale = request->use == EVENTS_COUNTED &&
				 !perf_finds_scale(launch->ctx, text, opev_term_scale(term));

	if (counter_attr(counter).type == PERF_TYPE_TRACEPOINT)
		say(launch, OPEV_NOTE, "perf will show %s under its tracepoint's name, as %s",
		    spelling->text, text);
	put_with_extras(request, spelling, text, out);
	free(text);
	return loses_scale ? refuse(request, spelling->spec, "perf would leave out its scale") : 0;
}

static const char *find_obstacle(const struct request *request, const struct opev_event *event,
				 const struct group *group)
{
	const char *const obstacle = event_obstacle(event);

	if (obstacle || !group)
		return obstacle;

	const struct perf_event_attr attr = counter_attr(event_first_counter(event));

	if (opev_term_counter(opev_event_term(event, 0), 1))
		return "it needs counters on several PMUs, which cannot be in one group";
	if (group->position > 0 && ((attr.pinned && !strchr(group->others, 'D')) ||
				    (attr.exclusive && !strchr(group->others, 'e'))))
		return request->launch->format(request->launch,
					       "only a whole group can be %s, not one member",
					       attr.pinned ? "pinned" : "exclusive");
	return NULL;
}

static int put_event(const struct request *request, const struct spelling *spelling,
		     const struct opev_event *event, const char *label, FILE *out)
{
	struct opev_launch *const launch = request->launch;
	const struct opev_term *const term = opev_event_term(event, 0);
	const struct opev_counter *counter;

	if (!opev_term_counter(term, 1))
		return put_counter(request, spelling, term, event_first_counter(event), label, out);
	say(launch, OPEV_NOTE, "%s is on several PMUs, and perf will show each apart",
	    spelling->text);
	for (size_t i = 0; (counter = opev_term_counter(term, i)); i++) {
		fputs(i ? "," : "", out);
		if (put_counter(request, spelling, term, counter,
				launch->format(launch, "%s.%s", label, opev_counter_pmu(counter)),
				out) < 0)
			return -1;
	}
	return 0;
}

/* An event that can be counted but not sampled gets the command that counts it. */
static int refuse_unresolved(const struct request *request, const char *spec)
{
	struct opev_launch *const launch = request->launch;
	struct opev_plan *plan;

	say_library_error(launch);
	if (opev_resolve(launch->ctx, spec, &plan) == 0) {
		say_count_command(launch, spec, &request->target);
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
	const char *const spec = request->forced_mode
					 ? narrowed(launch, label, request->forced_mode)
					 : narrowed(launch, spelling->spec, filters);
	struct opev_plan *plan;

	if (resolve(request, spec, &plan) < 0)
		return refuse_unresolved(request, spec);

	const struct opev_event *const event = opev_plan_event(plan, 0);
	const char *const obstacle = find_obstacle(request, event, group);

	say_plan_warnings(launch, plan);

	const int result = obstacle ? refuse(request, spec, obstacle)
				    : put_event(request, spelling, event, label, out);

	opev_plan_free(plan);
	return result;
}

static int put_member(const struct request *for_list, const char *text, size_t length,
		      struct group *group, bool passes_filters_on, FILE *out)
{
	const struct spelling spelling = spelling_read(for_list->launch, text, length);
	struct request request = *for_list;

	request.reads_counts = strchr(spelling.letters, 'S') || (group && group->reads_counts);
	if (group && group->position == 0)
		group->reads_counts = request.reads_counts;
	if (needs_rewriting(&request, &spelling))
		return put_opev_event(&request, &spelling, group, out);
	check_perf_event(&request, &spelling, group);
	if (!passes_filters_on) {
		fwrite(text, 1, length, out);
		return 0;
	}

	const bool has_separator =
		*spelling.letters || (*spelling.text && strchr(spelling.text, '\0')[-1] == '/');

	fprintf(out, "%s%s%s", spelling.text, has_separator ? "" : ":",
		filters_added(request.launch, &spelling, group));
	return 0;
}

static bool has_opev_member(const struct request *request, const char *members)
{
	for (size_t length; *members; members += length + (members[length] == ',')) {
		length = opev_spec_length(members);

		const struct spelling spelling = spelling_read(request->launch, members, length);

		if (needs_rewriting(request, &spelling))
			return true;
	}
	return false;
}

/* `text` is [NAME]{MEMBER,...}[:LETTERS], and `open` and `close` are its braces. */
static int put_group(const struct request *request, const char *text, const char *open,
		     const char *close, FILE *out)
{
	struct opev_launch *const launch = request->launch;
	const char *members = launch->format(launch, "%.*s", (int)(close - open - 1), open + 1);
	const char *const letters = letters_filter(launch, close + 1, ": \t\n", false);
	struct group group = { .filters = letters_filter(launch, letters, FILTER_LETTERS, true),
			       .others = letters_filter(launch, letters, FILTER_LETTERS, false),
			       .reads_counts = strchr(letters, 'S') };
	const bool passes_filters_on = *group.filters && has_opev_member(request, members);
	int result = 0;

	if (!letters_are_modifiers(letters))
		return say(launch, OPEV_ERROR,
			   "%s: perf takes only its modifier letters after a group, as in {a,b}:uD",
			   text);
	fwrite(text, 1, (size_t)(open + 1 - text), out);
	for (;; group.position++) {
		const size_t length = opev_spec_length(members);

		result |= put_member(request, members, length, &group, passes_filters_on, out);
		if (!members[length])
			break;
		fputc(',', out);
		members += length + 1;
	}
	if (passes_filters_on)
		fprintf(out, "}%s%s", *group.others ? ":" : "", group.others);
	else
		fputs(close, out);
	return result;
}

static int put_list(const struct request *request, const char *list, FILE *out)
{
	struct opev_launch *const launch = request->launch;

	for (int result = 0;;) {
		const size_t length = opev_spec_length(list);
		const char *const text = launch->format(launch, "%.*s", (int)length, list);
		const char *const open = strchr(text, '{');
		const char *const close = open ? strrchr(open, '}') : NULL;

		result |= close ? put_group(request, text, open, close, out)
				: put_member(request, text, length, NULL, false, out);
		if (!list[length])
			return result;
		fputc(',', out);
		list += length + 1;
	}
}

const char *rewrite_list(const struct request *request, const char *list)
{
	struct opev_launch *const launch = request->launch;
	char *text = NULL;
	size_t size;
	FILE *const out = open_memstream(&text, &size);
	int result = out ? put_list(request, list, out) : 0;

	if (!out || fclose(out) != 0)
		result = say(launch, OPEV_ERROR, "out of memory");

	const char *const rewritten = result == 0 ? launch->format(launch, "%s", text) : NULL;

	free(text);
	return rewritten;
}
