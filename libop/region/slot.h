/* SPDX-License-Identifier: MIT */
/* A marked program's way into the channel, and a thread's accounts there. */
#ifndef OPEV_REGION_SLOT_H
#define OPEV_REGION_SLOT_H

#include "region/channel.h"
#include "support/text.h"

/* Maps the channel that the environment names. NULL if there is none. */
struct channel *channel_attach(void);

/* Takes a slot for as long as the thread lives. Returns its chains, or NULL if all are taken. */
uint32_t *slot_take(struct channel *channel);

/* These take a name of a valid length. The second gives NULL if there is no room. */
struct account *slot_find(struct channel *channel, const uint32_t *chains, struct span name);
struct account *slot_add(struct channel *channel, uint32_t *chains, struct span name);

#endif
