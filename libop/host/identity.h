/* SPDX-License-Identifier: MIT */
#ifndef OPEV_HOST_IDENTITY_H
#define OPEV_HOST_IDENTITY_H

#include "defs/cpu_map.h"
#include "host/sysfs.h"

/* Identifies the cores that `pmu` serves; the first core if `pmu` is NULL. */
void identify_cpu(const struct sysfs *sysfs, const struct pmu *pmu, struct cpu_identity *cpu);

#endif
