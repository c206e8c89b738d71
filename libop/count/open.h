/* SPDX-License-Identifier: MIT */
/* Opens a meter's groups on its target, as far as the kernel lets it. */
#ifndef OPEV_COUNT_OPEN_H
#define OPEV_COUNT_OPEN_H

#include "count/meter.h"

/* Opens everything, stopped. A term that does not open is left with a refusal. */
void open_on_target(struct opev_meter *meter, pid_t child);
void close_all(struct opev_meter *meter);

#endif
