/* SPDX-License-Identifier: MIT */
#include "plugins/perf/perf.h"

#include <stdlib.h>

/* opev ships stand-ins for these, but perf has the real thing. */
#define PERF_TOOL_EVENTS                                                                           \
	"duration_time,user_time,system_time,num_cpus,num_cpus_online,num_cores,num_dies,"         \
	"num_packages,smt_on,system_tsc_freq"

/* One event of the list. */
struct member {
	struct spelling spelling;
	bool is_ours, is_formula;
	bool is_alone;	   /* in its list, so there is no point in counting a part of it */
	bool reads_counts; /* perf's :S, with which a sample holds the counter's reading */
	struct opev_plan *plan;
	const char *plan_key; /* what it was resolved from */
};

/* perf lets a group's modes and G and H widen a member, where opev narrows it. So members get them.
 */
struct group {
	const char *filters, *others; /* its modifiers */
	size_t position;	      /* of the member in hand */
	bool passes_filters_on;
};

/* The plan that tells whose event it is serves again, unless a group or an option narrows it. */
static int resolve_with(struct member *member, const char *spec, const char *modifiers,
			unsigned flags)
{
	const char *const key = text_of("%u %s %s", flags, modifiers, spec);

	if (member->plan && strcmp(key, member->plan_key) == 0)
		return 0;
	opev_plan_free(member->plan);
	member->plan_key = key;
	return opev_resolve_narrowed(launch->ctx, spec, modifiers, flags, &member->plan);
}

static int resolve(const struct request *request, struct member *member, const char *spec,
		   const char *modifiers)
{
	if (request->use != EVENTS_COUNTED) {
		const int result = resolve_with(member, spec, modifiers, OPEV_RESOLVE_SAMPLING);
		const struct opev_event *const event =
			result == 0 ? opev_plan_sole_event(member->plan) : NULL;

		/* A clock's samples keep to a mode, but the readings in them do not. */
		if (!member->reads_counts || (event && opev_event_period(event)))
			return result;
	}
	return resolve_with(member, spec, modifiers, 0);
}

/* Whether perf could read what follows the name, unlike cycles:edge or faults:0:1:0. */
static bool has_perf_modifiers(const struct spelling *spelling, const struct opev_plan *plan)
{
	const struct opev_part *const *word = spec_modifiers(spelling->typed);

	if (counter_attr(plan_sole_counter(plan)).type == PERF_TYPE_BREAKPOINT)
		return true;
	if (*word && opev_event_source(opev_plan_sole_event(plan)) == OPEV_SOURCE_TRACEPOINT &&
	    spelling->typed->kind == OPEV_SPEC_NAMED)
		word++;
	return !*word || *word == spelling->last || !*(*word)->text;
}

static bool is_perf_tool_event(const char *name)
{
	if (strcmp(name, "tool") == 0)
		return true;
	for (struct span rest = span_of(PERF_TOOL_EVENTS), own; span_next(&rest, ',', &own);)
		if (span_equals(own, name))
			return opev_find_definition(launch->ctx, name, NULL) ==
			       OPEV_LAYER_INSTALLED;
	return false;
}

static bool needs_rewriting(const struct request *request, struct member *member)
{
	const struct spelling *const spelling = &member->spelling;
	const unsigned flags = request->use == EVENTS_COUNTED ? 0 : OPEV_RESOLVE_SAMPLING;

	if (is_perf_tool_event(spelling->typed->head))
		return false;
	if (resolve_with(member, spelling->spec, "", flags) < 0 &&
	    resolve_with(member, spelling->spec, "", flags ^ OPEV_RESOLVE_SAMPLING) < 0)
		return spec_needs_opev(launch->ctx, spelling->name, 0) ||
		       (spelling->has_own_terms &&
			opev_find_definition(launch->ctx, spelling->typed->head, NULL) !=
				OPEV_LAYER_NONE);

	const struct opev_event *const event = opev_plan_sole_event(member->plan);

	if (event && request->use == EVENTS_TRACED)
		return event_is_defined(event);
	return plan_needs_opev(member->plan, 0) || !has_perf_modifiers(spelling, member->plan) ||
	       (spelling->has_own_terms && spec_needs_opev(launch->ctx, spelling->name, 0));
}

/* The group's filters that a member of perf's own lacks. perf refuses a letter twice. */
static const char *filters_added(const struct spelling *spelling, const struct group *group)
{
	return group ? letters_filter(group->filters, spelling->letters, false) : "";
}

/* perf's own event is not changed, but opev knows which modes its PMU would ignore. */
static void check_perf_event(const struct request *request, struct member *member,
			     const struct group *group)
{
	const struct spelling *const spelling = &member->spelling;
	const char *const modes =
		request->forced_mode
			? request->forced_mode
			: text_of("%s%s", letters_of_class(spelling->letters, OPEV_LETTERS_FILTER),
				  filters_added(spelling, group));
	const char *const spec = spelling_for_opev(spelling, modes);

	if (is_perf_tool_event(spelling->typed->head))
		return;

	const int result = resolve(request, member, spec, "");

	if (result == -ENOTSUP && *modes)
		say(OPEV_WARNING, "do not trust what perf shows for %s",
		    opev_ctx_error(launch->ctx)->message);
	if (result < 0)
		return;
	say_plan_warnings(member->plan);
	if (*modes && (opev_term_flags(plan_sole_term(member->plan)) & OPEV_TERM_SHARE)) {
		say(OPEV_WARNING,
		    "perf cannot count %s in one mode: it will show the total of all modes, or "
		    "nothing",
		    spelling->typed->text);
		hint_say(spec);
	}
}

static int refuse(const struct request *request, const char *spec, const char *reason)
{
	say(OPEV_ERROR, "perf cannot %s %s: %s",
	    request->use == EVENTS_COUNTED ? "count" : "sample", spec, reason);
	hint_say(spec);
	return -EINVAL;
}

/* Returns NULL on failure, and for an empty spelling. */
static const char *spelled(const struct opev_counter *counter, struct opev_spelling how)
{
	char *text;

	if (opev_counter_spell(launch->ctx, counter, &how, &text) < 0)
		return NULL;

	const char *const kept = *text ? text_of("%s", text) : NULL;

	free(text);
	return kept;
}

static int put_counter(const struct request *request, struct member *member,
		       const struct opev_counter *counter, const char *label,
		       struct perf_specs *out)
{
	const struct spelling *const spelling = &member->spelling;
	const bool lets_perf_choose =
		request->perf_picks_guests && !strpbrk(spelling->letters, "GH");
	const struct opev_spelling how = {
		.size = sizeof(how),
		.format = OPEV_FORMAT_PERF,
		.flags = OPEV_SPELL_WITHOUT_FILTER |
			 (lets_perf_choose ? OPEV_SPELL_DEFAULT_GUESTS : 0),
		.label = spelling->has_label ? NULL : label,
		.terms = spelling->terms,
		.modifiers = letters_of_class(spelling->letters, OPEV_LETTERS_PERF_ONLY),
	};
	const uint32_t type = counter_attr(counter).type;

	if (check_is_for_this_cpu(spelling->typed->text, counter) < 0)
		return -EINVAL;

	struct perf_spec spec = { .text = spelled(counter, how) };
	struct opev_spelling bare = { sizeof(bare), how.format, .flags = how.flags };

	if (!spec.text)
		return refuse(request, spelling->spec, opev_ctx_error(launch->ctx)->message);
	if (!member->is_formula && (type == PERF_TYPE_TRACEPOINT || type == PERF_TYPE_BREAKPOINT))
		say(OPEV_NOTE, "perf will show %s under its %s, as %s", spelling->typed->text,
		    type == PERF_TYPE_TRACEPOINT ? "tracepoint's name" : "address", spec.text);
	if (opev_counter_filter(counter))
		spec.filter = text_of("%s", opev_counter_filter(counter));
	spec.counter = spelled(counter, bare);
	bare.flags |= OPEV_SPELL_ITS_LEADER;
	spec.leader = spelled(counter, bare);
	return LIST_ADD(&plugin_arena, out, spec);
}

static const char *find_obstacle(const struct request *request, const struct opev_plan *plan,
				 const struct group *group)
{
	const char *const obstacle = opev_plan_obstacle(
		plan, OPEV_CAN_SEVERAL_PMUS | OPEV_CAN_SCALE |
			      (request->takes_filters && !group ? OPEV_CAN_FILTER : 0));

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
		return text_of("only a whole group can be %s, not one member",
			       attr.pinned ? "pinned" : "exclusive");
	return NULL;
}

static int put_counters(const struct request *request, struct member *member, const char *label,
			struct perf_specs *out)
{
	const struct opev_term *const term = plan_sole_term(member->plan);
	const struct opev_counter *counter;
	int result = 0;

	if (!opev_term_counter(term, 1))
		return put_counter(request, member, opev_term_counter(term, 0), label, out);
	say(OPEV_NOTE, "%s is on several PMUs, and perf will show each apart",
	    member->spelling.typed->text);
	for (size_t i = 0; result == 0 && (counter = opev_term_counter(term, i)); i++)
		result = put_counter(request, member, counter,
				     text_of("%s.%s", label, opev_counter_pmu(counter)), out);
	return result;
}

/* An operand's name has none of the modes that its formula was given. */
static const char *operand_label(const struct opev_term *term)
{
	const char *const name = opev_term_name(term);
	const unsigned modes = opev_term_modes(term);
	const char *const mode = modes == OPEV_MODE_USER     ? ":u"
				 : modes == OPEV_MODE_KERNEL ? ":k"
							     : "";

	return strstr(name, mode) ? name : text_of("%s%s", name, mode);
}

/* perf works out no formula of ours, but it can count the operands. */
static int put_operands(const struct request *request, const struct member *formula,
			const struct group *group, struct perf_specs *out)
{
	const struct opev_event *const event = opev_plan_sole_event(formula->plan);
	struct member operand = *formula;
	struct texts labels = { 0 };
	int result = 0;

	/* Every operand would be shown under that name. */
	if (formula->spelling.has_label)
		return refuse(request, opev_event_name(event), "it is a formula");
	for (size_t i = 0; result == 0 && opev_event_operand(event, i, &operand.plan) == 0; i++) {
		const char *const label = operand_label(plan_sole_term(operand.plan));
		const char *const obstacle = opev_counter_filter(plan_sole_counter(operand.plan))
						     ? "it has a filter"
						     : find_obstacle(request, operand.plan, group);

		if (obstacle && formula->is_alone)
			result = refuse(request, opev_event_name(event), "it is a formula");
		else if (obstacle)
			say(OPEV_WARNING, "perf cannot count %s, an operand of %s: %s", label,
			    opev_event_name(event), obstacle);
		else if ((result = put_counters(request, &operand, label, out)) == 0)
			texts_add(&labels, text_of("%s", label));
		opev_plan_free(operand.plan);
	}
	if (result < 0 || !labels.count)
		return result < 0 ? result
				  : refuse(request, opev_event_name(event), "it is a formula");
	say(OPEV_NOTE, "%s is a formula, so perf will count its operands: %s",
	    opev_event_name(event), texts_join(&labels, ", "));
	return 0;
}

static int put_opev_event(const struct request *request, struct member *member,
			  const struct group *group, struct perf_specs *out)
{
	const char *const filters = group ? group->filters : "";
	const char *const label =
		text_of("%s%s%s", member->spelling.spec, *filters ? ":" : "", filters);
	/* perf puts a forced mode in place of the event's own, so the two must agree. */
	const char *const spec = request->forced_mode ? label : member->spelling.spec;
	const char *const modifiers = request->forced_mode ? request->forced_mode : filters;

	if (resolve(request, member, spec, modifiers) < 0) {
		launch->report(launch, opev_ctx_error(launch->ctx));
		/* An event that can be counted but not sampled gets the command that counts it. */
		if (resolve_with(member, spec, modifiers, 0) == 0)
			hint_say(opev_event_name(opev_plan_event(member->plan, 0)));
		return -EINVAL;
	}

	const struct opev_event *const event = opev_plan_sole_event(member->plan);
	const char *const obstacle = find_obstacle(request, member->plan, group);

	say_plan_warnings(member->plan);
	member->is_formula = event && opev_event_formula(event);
	if (member->is_formula && request->use == EVENTS_COUNTED)
		return put_operands(request, member, group, out);
	return obstacle ? refuse(request, event ? opev_event_name(event) : spec, obstacle)
			: put_counters(request, member, label, out);
}

static struct member read_member(const struct request *request, const struct opev_spec *typed)
{
	struct member member = { .spelling = spelling_read(typed) };

	member.reads_counts = strchr(member.spelling.letters, 'S');
	member.is_ours = needs_rewriting(request, &member);
	return member;
}

static void add_text(struct perf_specs *specs, const char *text)
{
	LIST_ADD(&plugin_arena, specs, (struct perf_spec){ .text = text_of("%s", text) });
}

/* This uses the member's plan up. `group` may be NULL. */
static int put_member(const struct request *request, struct member *member,
		      const struct group *group, struct perf_specs *out)
{
	const struct spelling *const spelling = &member->spelling;
	int result = 0;

	if (member->is_ours) {
		result = put_opev_event(request, member, group, out);
	} else {
		check_perf_event(request, member, group);
		add_text(out, group && group->passes_filters_on
				      ? spelling_for_perf(spelling, filters_added(spelling, group))
				      : spelling->typed->text);
	}
	opev_plan_free(member->plan);
	return result;
}

static bool has_text(const struct perf_specs *specs, const char *text)
{
	LIST_FOR_EACH(struct perf_spec, spec, specs)
		if (strcmp(spec->text, text) == 0)
			return true;
	return false;
}

static int rewrite_event(const struct request *request, const struct opev_spec *typed,
			 struct rewritten *list)
{
	struct member member = read_member(request, typed);
	struct perf_specs out = { 0 };

	member.is_alone = list->is_single;

	const int result = put_member(request, &member, NULL, &out);

	list->is_changed |= member.is_ours;
	LIST_FOR_EACH(struct perf_spec, spec, &out) {
		list->has_filter |= spec->filter != NULL;
		/* Formulas share operands, which need counting only once. */
		if (!member.is_formula || !has_text(&list->specs, spec->text))
			LIST_ADD(&plugin_arena, &list->specs, *spec);
	}
	return result;
}

static int rewrite_group(const struct request *request, const struct opev_spec *typed,
			 struct rewritten *list)
{
	LIST_OF(struct member) members = { 0 };
	struct perf_specs out = { 0 };
	const char *letters = "";
	bool is_ours = false;
	int result = 0;

	for (const struct opev_part *const *word = typed->words; *word; word++) {
		if (*(*word)->text && !((*word)->flags & OPEV_PART_LETTERS))
			return say(OPEV_ERROR,
				   "%s: perf takes only its modifier letters after a group, as in "
				   "{a,b}:uD",
				   typed->text);
		letters = text_of("%s%s", letters, (*word)->text);
	}
	for (size_t i = 0; typed->members[i]; i++) {
		LIST_ADD(&plugin_arena, &members, read_member(request, typed->members[i]));
		members.items[i].reads_counts |=
			members.items[0].reads_counts || strchr(letters, 'S');
		is_ours |= members.items[i].is_ours;
	}

	const char *const filters = letters_of_class(letters, OPEV_LETTERS_FILTER);
	struct group group = { .filters = filters,
			       .others = letters_filter(letters, filters, false),
			       .passes_filters_on = *filters && is_ours };

	for (; group.position < members.count; group.position++)
		if (put_member(request, &members.items[group.position], &group, &out) < 0)
			result = -EINVAL;
	letters = group.passes_filters_on ? group.others : letters;
	list->is_changed |= is_ours;
	add_text(&list->specs, text_of("%s{%s}%s%s", typed->head, specs_join(&out),
				       *letters ? ":" : "", letters));
	return result;
}

int rewrite_list(const struct request *request, const char *typed, struct rewritten *out)
{
	struct opev_spec *const list = spec_list(typed, OPEV_PARSE_SKIP_BLANKS);
	int result = 0;

	out->is_single = !list->members[1];
	for (const struct opev_spec *const *member = list->members; *member; member++)
		if ((*(*member)->members ? rewrite_group : rewrite_event)(request, *member, out) <
		    0)
			result = -EINVAL;
	opev_spec_free(list);
	out->specs = specs_with_leaders(out->specs);
	return result;
}
