/* SPDX-License-Identifier: MIT */
/* Where the running kernel and its modules are, and which builds they are. */
#ifndef OPEV_TOOLS_RECORD_KERNEL_H
#define OPEV_TOOLS_RECORD_KERNEL_H

#include "tools/record/recording.h"

/* Adds their mappings, or warns that the kernel hides its addresses. */
void kernel_describe(struct recording *recording);

/* Fails, once the reason is printed, if the file is not an image of the running kernel. */
int kernel_check_image(const char *path);

#endif
