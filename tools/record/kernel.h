/* SPDX-License-Identifier: MIT */
/* Where the running kernel and its modules are, and which builds they are. */
#ifndef OPEV_TOOLS_RECORD_KERNEL_H
#define OPEV_TOOLS_RECORD_KERNEL_H

#include "tools/record/recording.h"

/* Adds their mappings. False if the kernel hides its addresses. */
bool kernel_describe(struct recording *recording);

/* False, once the reason is printed, if the file is not an image of the running kernel. */
bool kernel_check_image(const char *path);

#endif
