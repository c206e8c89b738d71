/* SPDX-License-Identifier: MIT */
/* Turns opev's names into libpfm4's, inside the profiled program. Any thread may call these. */
#ifndef OPEV_PLUGINS_LIBPFM_NAMES_H
#define OPEV_PLUGINS_LIBPFM_NAMES_H

#include <stdbool.h>

/* How --cpu-type reaches the preload. The library reads the other options' variables itself. */
#define CPU_TYPE_VARIABLE "OPEV_PRELOAD_CPU_TYPE"

/* One of the host library's calls, given a name. Returns a negative number on failure. */
typedef int lookup_fn(const char *name, void *user);

struct lookup {
	lookup_fn *call;
	void *user;
	int refusal;	      /* the result for an event that opev refuses */
	bool is_for_papi;     /* the program asks PAPI */
	bool is_within_papi;  /* PAPI asks libpfm4, and will overwrite the modes */
	bool wants_bare_name; /* the call takes none of perf_events' modifiers, and needs no mask */
	bool has_modes;	      /* set if the name chose its modes */
	bool is_translated;   /* set if the call got another name */
};

/*
 * Makes the call with libpfm4's spelling of `given` if opev defines it, or if the call fails and
 * opev can read it. PAPI's own names get their modes spelled out. The reason for a refusal goes to
 * standard error.
 */
int look_up(const char *given, struct lookup *lookup);

void warn_user(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
