/* SPDX-License-Identifier: MIT */
#include "resolve/plan.h"

/* The kernel takes pinned and exclusive from a group's leader only. */
static int share_scheduling(struct resolver *resolver)
{
	const struct perf_event_attr *leader = NULL;

	LIST_FOR_EACH(struct opev_event, event, &resolver->plan->events)
		LIST_FOR_EACH(struct opev_term, term, &event->terms)
			for (size_t i = 0; i < term->counters.count; i++) {
				struct perf_event_attr *const attr = &term->counters.items[i].attr;

				leader = leader ? leader : attr;
				if (attr->pinned > leader->pinned ||
				    attr->exclusive > leader->exclusive) {
					fault_set(resolver->fault, NOWHERE,
						  "%s is %s, which a member of a group cannot be",
						  event->name,
						  attr->pinned > leader->pinned ? "pinned"
										: "exclusive");
					fault_hint(resolver->fault,
						   "put the modifier on the group, as in {a,b}:D "
						   "or {a,b}:e");
					return -EINVAL;
				}
				attr->pinned = leader->pinned;
				attr->exclusive = leader->exclusive;
			}
	return 0;
}

static int add_group(struct resolver *resolver, struct span spec)
{
	char *const members = arena_strndup(resolver->arena, spec.start + 1, spec.length - 1);

	if (!members)
		return FAIL_NO_MEMORY(resolver->fault);

	char *const end = members + spec_find(span_of(members), "{}");
	const char *const modifiers = end + 1;

	if (*end != '}')
		return FAIL(resolver->fault, EINVAL, NOWHERE,
			    *end ? "groups cannot be nested" : "the group has no closing '}'");
	if (*modifiers && *modifiers != ':')
		return FAIL(resolver->fault, EINVAL, NOWHERE,
			    "only ':' and modifiers may follow a group, not '%.80s'", modifiers);
	*end = '\0';
	resolver->plan->is_group = true;
	for (const char *next = members; next <= end;) {
		const struct span member = { next, opev_spec_length(next) };

		if (resolver->plan->events.count == MAX_GROUP_EVENTS)
			return FAIL(resolver->fault, E2BIG, NOWHERE,
				    "a group may have at most %d events", MAX_GROUP_EVENTS);

		const int result =
			plan_add_event(resolver, span_trim(member), *modifiers ? modifiers : NULL);

		if (result < 0)
			return result;
		next += member.length + 1;
	}
	return share_scheduling(resolver);
}

int plan_add_spec(struct resolver *resolver, const char *spec)
{
	const struct span text = span_trim(span_of(spec));
	const int result = text.start[0] == '{' ? add_group(resolver, text)
						: plan_add_event(resolver, text, NULL);

	/* Among several specs, the message must say which one it is about. */
	if (result < 0 && !memmem(resolver->fault->message, strlen(resolver->fault->message),
				  text.start, text.length))
		fault_prefix(resolver->fault, "%.*s: ",
			     text.length < MAX_NAME_BYTES ? (int)text.length : MAX_NAME_BYTES,
			     text.start);
	return result;
}
