/* SPDX-License-Identifier: MIT */
/* What is measured, and the CPUs that it may be on. A scope never changes once it is made. */
#ifndef OPEV_COUNT_SCOPE_H
#define OPEV_COUNT_SCOPE_H

#include "support/ids.h"

#include <opev-private-meter.h>

struct meter_scope {
	struct opev_ctx *ctx;
	struct opev_meter_opts opts;
	struct ids online;
	struct ids cpus;  /* the target's; none if it is tasks */
	struct ids tasks; /* the processes or threads that were named */
};

/* Fails as opev_meter_new() does. `opts` may be NULL. */
int scope_init(struct meter_scope *scope, struct arena *arena, struct opev_ctx *ctx,
	       const struct opev_meter_opts *opts);
void scope_warn(const struct meter_scope *scope, const char *message, const char *hint);

static inline bool scope_has(const struct meter_scope *scope, enum opev_meter_flag flag)
{
	return scope->opts.flags & flag;
}

/* Each lies inside the one before. */
enum cpu_domain { DOMAIN_PACKAGE, DOMAIN_DIE, DOMAIN_CORE, DOMAIN_COUNT };

/* The number of the CPU's package, die or core, which is unique only within the wider domain. */
int scope_domain(const struct meter_scope *scope, struct arena *arena, int cpu,
		 enum cpu_domain domain);

#endif
