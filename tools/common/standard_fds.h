/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_COMMON_STANDARD_FDS_H
#define OPEV_TOOLS_COMMON_STANDARD_FDS_H

/*
 * Fills any of descriptors 0 to 2 that is closed, so that no message goes into whatever opev opens
 * next. Writing to it still fails, and a workload still finds it closed.
 */
void standard_fds_reserve(void);

#endif
