/* SPDX-License-Identifier: MIT */
/* Finds opev's events among the probes of a bpftrace program, and gives each a stand-in. */
#ifndef OPEV_PLUGINS_BPFTRACE_PROBES_H
#define OPEV_PLUGINS_BPFTRACE_PROBES_H

#include <opev-plugin.h>

/*
 * The program as bpftrace should get it, which may be `program` itself. NULL once it has
 * said why.
 */
const char *probes_rewrite(struct opev_launch *launch, const char *program);

#endif
