/* SPDX-License-Identifier: MIT */
/* CPU topology. What the context's sysroot does not say is taken from the running system. */
#ifndef OPEV_COUNT_CPUS_H
#define OPEV_COUNT_CPUS_H

#include "count/meter.h"

#define CPU_FOLDER "/sys/devices/system/cpu"

/* Fills in meter->online. False if there is no list. */
bool cpus_find_online(struct opev_meter *meter);

/* Those of `among` on which the counter works or, if machine-wide, is to be opened. */
struct ids cpus_of_counter(struct opev_meter *meter, const struct opev_counter *counter,
			   const struct ids *among);

/* Each lies inside the one before. */
enum cpu_domain { DOMAIN_PACKAGE, DOMAIN_DIE, DOMAIN_CORE, DOMAIN_COUNT };

/* The number of the CPU's package, die or core, which is unique only within the wider domain. */
int cpus_domain(struct opev_meter *meter, int cpu, enum cpu_domain domain);

#endif
