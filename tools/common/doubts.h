/* SPDX-License-Identifier: MIT */
/* How the commands tell of doubts. */
#ifndef OPEV_TOOLS_COMMON_DOUBTS_H
#define OPEV_TOOLS_COMMON_DOUBTS_H

#include "support/doubts.h"
#include "tools/common/json.h"

/* The member "doubts", unless there are none. */
void json_put_doubts(struct json *json, const struct opev_doubt *list);

/* Their kinds, each once, parted by blanks. */
const char *doubts_kinds(struct arena *arena, const struct opev_doubt *list);

/* Whether this process has yet to tell of that cause, which it then has. Figures are left aside. */
bool is_news(const char *text);
/* Warns of each that is news. */
void doubts_warn(const struct opev_doubt *list);

#endif
