/* SPDX-License-Identifier: MIT */
#include "resolve/group.h"

#include "resolve/event.h"

/* The kernel takes pinned and exclusive from a group's leader only. */
static int share_scheduling(struct resolver *resolver, size_t first)
{
	const struct perf_event_attr *leader = NULL;

	for (const struct opev_event *event = resolver->plan->events.items + first;
	     event < resolver->plan->events.items + resolver->plan->events.count; event++)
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

static const char *with_tails(struct resolver *resolver, const char *name,
			      const struct subject *subject)
{
	if (!name || (!subject->tails[0].length && !subject->tails[1].length))
		return name;
	return arena_printf(resolver->arena, "%s%.*s%.*s", name, SPAN_ARGS(subject->tails[0]),
			    SPAN_ARGS(subject->tails[1]));
}

/* Returns the text without OProfile's COUNT, which goes to the subject. */
static const char *take_count(struct resolver *resolver, const char *text, struct subject *subject)
{
	struct spec spec;

	if (!text || !resolver->is_sampling ||
	    spec_parse(span_of(text), resolver->place, &spec, resolver->fault) < 0)
		return text;

	const struct span count = spec_find_count(&spec, &subject->period);

	return count.start ? arena_printf(resolver->arena, "%.*s%s", (int)(count.start - 1 - text),
					  text, count.start + count.length)
			   : text;
}

/* `place` is where `text` is in what the caller gave. */
static int add_event(struct resolver *resolver, struct span text, struct place place,
		     struct subject subject)
{
	const char *const typed = arena_strndup(resolver->arena, text.start, text.length);
	const char *const name = with_tails(resolver, typed, &subject);

	resolver->place = place;
	subject.text = take_count(resolver, typed, &subject);

	const char *const short_name = with_tails(resolver, subject.text, &subject);

	if (!name || !short_name)
		return FAIL_NO_MEMORY(resolver->fault);
	if (subject.text != typed && !subject.period) {
		fault_set(resolver->fault, place, "the sampling period of %.255s is 0", name);
		fault_hint(resolver->fault, "the form is NAME:COUNT:MASK:KERNEL:USER");
		return fault_about(resolver->fault, span_of(name), EINVAL);
	}
	resolver->typed = (struct span){ typed, text.length };
	return plan_add_event(resolver, name, short_name, &subject);
}

static int add_group(struct resolver *resolver, struct span text, struct place place,
		     struct subject subject)
{
	const size_t first = resolver->plan->events.count;
	struct span member;
	struct spec group;
	int result = spec_parse(text, place, &group, resolver->fault);

	resolver->plan->is_group = true;
	subject.tails[0] = group.tail;
	for (size_t count = 0; result == 0 && spec_next(&group.body, &member); count++) {
		const struct place at = place_after(place, (size_t)(member.start - text.start));

		if (count == MAX_GROUP_EVENTS)
			return FAIL(resolver->fault, E2BIG, at,
				    "a group may have at most %d events", MAX_GROUP_EVENTS);
		result = add_event(resolver, member, at, subject);
	}
	return result < 0 ? result : share_scheduling(resolver, first);
}

int plan_add_plain(struct resolver *resolver, struct span text, struct place place,
		   const char *tail)
{
	const struct subject subject = { .tails = { span_of(""), span_of(tail) } };
	const int result = text.length && text.start[0] == '{'
				   ? add_group(resolver, text, place, subject)
				   : add_event(resolver, text, place, subject);

	/* Among several specs, the message must say which one it is about. */
	if (result < 0)
		fault_name(resolver->fault, text);
	return result;
}
