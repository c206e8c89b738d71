/* SPDX-License-Identifier: MIT */
/* Builds diagnostics without allocating, so that running out of memory can be reported too. */
#ifndef OPEV_BASE_FAULT_H
#define OPEV_BASE_FAULT_H

#include "support/arena.h"
#include "support/text.h"

#include <errno.h>
#include <opev-private.h>

/* All zeros is "not in a file". */
struct place {
	const char *file;
	unsigned line, column;
};

#define NOWHERE ((struct place){ 0 })

static inline struct place place_after(struct place place, size_t bytes)
{
	place.column += place.column ? (unsigned)bytes : 0;
	return place;
}

/* The arguments for "%.*s", for text that may be too long for a message. */
#define SHORT_ARGS(span)                                                                           \
	(span).length < MAX_NAME_BYTES ? (int)(span).length : MAX_NAME_BYTES, (span).start

struct fault {
	struct opev_diag diag;
	struct span subject; /* the spec or the name that the message gives, if any */
	bool has_suggestion; /* the hint is a likely correction */
	char message[768], hint[512];
};

void fault_set(struct fault *fault, struct place place, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void fault_hint(struct fault *fault, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Puts more in front of the message. */
void fault_prefix(struct fault *fault, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Notes that the message names `subject`, which must outlive its use. Returns -code. */
static inline int fault_about(struct fault *fault, struct span subject, int code)
{
	fault->subject = subject;
	return -code;
}

/* Puts "SUBJECT: " in front of a message that is not about it already. */
void fault_name(struct fault *fault, struct span subject);
/* Adds to a hint that lists choices, and ends it with "..." when it is full. */
void fault_hint_choice(struct fault *fault, const char *heading, const char *choice);
/* Hints "did you mean" if something is close. Returns whether it did. */
bool fault_suggest(struct fault *fault, const struct suggestion *suggestion);

/* Sets the fault and gives -code, as in: return FAIL(fault, EINVAL, place, "..."); */
#define FAIL(fault, code, ...) (fault_set((fault), __VA_ARGS__), -(code))
#define FAIL_ABOUT(fault, subject, code, ...)                                                      \
	(fault_set((fault), __VA_ARGS__), fault_about((fault), (subject), (code)))
#define FAIL_NO_MEMORY(fault) FAIL((fault), ENOMEM, NOWHERE, "out of memory")

/* A copy of the diagnostic that lasts as long as the arena, or NULL. */
struct opev_diag *fault_keep(const struct fault *fault, struct arena *arena);
void fault_restore(struct fault *fault, const struct opev_diag *kept);

/* Where diagnostics go. */
struct reporter {
	opev_diag_fn *report; /* may be NULL */
	void *user;
};

void fault_report(struct fault *fault, enum opev_severity severity, struct reporter reporter);

#endif
