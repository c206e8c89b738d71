/* SPDX-License-Identifier: MIT */
#include "base/fault.h"

#include <stdarg.h>
#include <stdio.h>

void fault_set(struct fault *fault, struct place place, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(fault->message, sizeof(fault->message), format, args);
	va_end(args);
	fault->subject = (struct span){ 0 };
	fault->has_suggestion = false;
	fault->diag = (struct opev_diag){
		.file = place.file,
		.line = place.line,
		.column = place.column,
		.message = fault->message,
		.severity = OPEV_ERROR,
	};
}

void fault_prefix(struct fault *fault, const char *format, ...)
{
	char rest[sizeof(fault->message)];
	va_list args;

	memcpy(rest, fault->message, sizeof(rest));
	va_start(args, format);
	vsnprintf(fault->message, sizeof(fault->message) / 2, format, args);
	va_end(args);

	const size_t used = strlen(fault->message);

	snprintf(fault->message + used, sizeof(fault->message) - used, "%s", rest);
}

void fault_name(struct fault *fault, struct span subject)
{
	if (subject.length && (subject.length != fault->subject.length ||
			       memcmp(subject.start, fault->subject.start, subject.length) != 0))
		fault_prefix(fault, "%.*s: ", SHORT_ARGS(subject));
	fault->subject = subject;
}

void fault_hint(struct fault *fault, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(fault->hint, sizeof(fault->hint), format, args);
	va_end(args);
	fault->diag.hint = fault->hint;
}

void fault_hint_choice(struct fault *fault, const char *heading, const char *choice)
{
	static const char more[] = ", ...";

	if (!fault->diag.hint) {
		fault_hint(fault, "%s %s", heading, choice);
		return;
	}

	const size_t used = strlen(fault->hint), room = sizeof(fault->hint) - used;

	if (strstr(fault->hint, more) || room < sizeof(more))
		return;
	if (strlen(choice) + 2 * sizeof(more) < room)
		snprintf(fault->hint + used, room, ", %s", choice);
	else
		memcpy(fault->hint + used, more, sizeof(more));
}

bool fault_suggest(struct fault *fault, const struct suggestion *suggestion)
{
	if (suggestion->best[0])
		fault_hint(fault, "did you mean '%s'?", suggestion->best);
	fault->has_suggestion |= suggestion->best[0] != '\0';
	return suggestion->best[0];
}

struct opev_diag *fault_keep(const struct fault *fault, struct arena *arena)
{
	struct opev_diag *const kept = arena_copy(arena, &fault->diag, sizeof(*kept));

	if (!kept || !(kept->message = arena_strdup(arena, fault->message)))
		return NULL;
	if (kept->hint && !(kept->hint = arena_strdup(arena, fault->hint)))
		return NULL;
	return kept;
}

void fault_restore(struct fault *fault, const struct opev_diag *kept)
{
	fault_set(fault, (struct place){ kept->file, kept->line, kept->column }, "%s",
		  kept->message);
	if (kept->hint)
		fault_hint(fault, "%s", kept->hint);
}

void fault_report(struct fault *fault, enum opev_severity severity, struct reporter reporter)
{
	fault->diag.severity = severity;
	if (reporter.report)
		reporter.report(reporter.user, &fault->diag);
}
