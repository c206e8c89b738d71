/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_COMMON_STATUS_H
#define OPEV_TOOLS_COMMON_STATUS_H

#include <opev.h>

/* As JSON and CSV spell it. */
static inline const char *status_name(enum opev_status status)
{
	static const char *const names[] = {
		[OPEV_EXACT] = "exact",		[OPEV_SCALED] = "scaled",
		[OPEV_ESTIMATED] = "estimated", [OPEV_NOT_COUNTED] = "not-counted",
		[OPEV_PARTIAL] = "partial",
	};

	return names[status];
}

#endif
