/* SPDX-License-Identifier: MIT */
/* What count and record measure, and the library's meter on it. */
#ifndef OPEV_TOOLS_COMMON_TARGET_H
#define OPEV_TOOLS_COMMON_TARGET_H

#include "support/ids.h"

#include <opev-count.h>

struct target {
	enum opev_target kind;
	struct ids ids;		    /* processes, threads or CPUs; no CPUs means all */
	const char *const *cgroups; /* the lists of -G, or NULL */
	bool is_tree;
};

static inline bool target_is_on_cpus(const struct target *target)
{
	return target->kind == OPEV_TARGET_CPUS || target->kind == OPEV_TARGET_CGROUPS;
}

/* If its processes have children that are left out, warns and returns the doubt; otherwise NULL. */
const struct opev_doubt *target_warn_of_children(const struct target *target);

/* Sets the kind, and takes its ids from option values, if any. Returns 0 or a usage error. */
int target_parse(struct target *target, enum opev_target kind, const char *const *lists);

/* The options for a meter on it that prints its warnings, each once. */
struct opev_meter_opts target_options(const struct target *target, unsigned flags);
/* Such a meter, or NULL once the reason is printed. */
struct opev_meter *target_new_meter(const struct target *target, struct opev_ctx *ctx,
				    unsigned flags);

/* Each name and pattern in the lists of -G must match. The reason of a failure is printed. */
int cgroups_add(struct opev_meter *meter, struct opev_ctx *ctx, const char *const *lists);
/*
 * Between two intervals: takes on the cgroups that have been made since, and lets go of those that
 * were removed. One that was named in full stays until there is a new one of its name.
 */
void cgroups_refresh(struct opev_meter *meter, struct opev_ctx *ctx, const char *const *lists);

/* Opens it, with as many files as the hard limit allows until it is closed. */
void target_open(struct opev_meter *meter, pid_t child);
void target_close(struct opev_meter *meter);

/* x86's "model name", or POWER's "cpu". Arm has only numbers, which the CPU type stands for. */
const char *cpu_model(const struct opev_ctx *ctx);

/* Exits with a message if a call on a meter ran out of memory; otherwise returns its result. */
int target_must(int result);

/* "cause; hint", in the arena. The hint may be NULL. */
const char *reason_with_hint(struct arena *arena, const char *cause, const char *hint);
/* The remedy in terms of opev's options, or NULL. */
const char *refusal_hint(const struct opev_refusal *refusal);
/* Prints "cannot VERB NAME: cause" as an error, with that hint. */
void refusal_print(const struct opev_result *result, const char *verb);
/* Tells the user if events were kept to user mode. `verb` is as in "counted". */
void warn_of_user_mode(const struct opev_meter *meter, const char *verb);

#endif
