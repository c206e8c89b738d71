/* SPDX-License-Identifier: MIT */
/* OPROFILE_EVENTS_DIR replaces OProfile's whole tree, so an overlay holds all of it. */
#ifndef OPEV_PLUGINS_OPROFILE_OVERLAY_H
#define OPEV_PLUGINS_OPROFILE_OVERLAY_H

#include "plugins/oprofile/entry.h"

/* Each returns 0, or -1 once the reason is reported. */

/* Has the program see `entries` before its own events. With none, it does nothing. */
int overlay_entries(struct stock *stock, const struct entry *entries);

/* Keeps the entries with a profile, for overlay_session() in a later command. */
int overlay_save(struct stock *stock, const struct entry *entries, const char *session);
int overlay_session(struct stock *stock, const char *session);

#endif
