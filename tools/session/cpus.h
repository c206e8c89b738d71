/* SPDX-License-Identifier: MIT */
/* CPU topology. What the context's sysroot does not say is taken from the running system. */
#ifndef OPEV_TOOLS_SESSION_CPUS_H
#define OPEV_TOOLS_SESSION_CPUS_H

#include "tools/session/ids.h"

#include <opev.h>

/* These two return false once the reason is printed. */
bool cpus_online(const struct opev_ctx *ctx, struct ids *cpus);
bool cpus_check_online(const struct ids *cpus, const struct ids *online);

/* Adds those of `among` on which the counter works or, if machine-wide, is to be opened. */
void cpus_of_counter(const struct opev_counter *counter, const struct ids *among, struct ids *cpus);

/* Each lies inside the one before. */
enum cpu_domain { DOMAIN_PACKAGE, DOMAIN_DIE, DOMAIN_CORE, DOMAIN_COUNT };

/* The number of the CPU's package, die or core, which is unique only within the wider domain. */
int cpus_domain(const struct opev_ctx *ctx, int cpu, enum cpu_domain domain);

#endif
