/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_IMPORT_ARM_H
#define OPEV_TOOLS_IMPORT_ARM_H

#include <jansson.h>

/* A file in either of Arm's formats as new rows with the kernel's keys; NULL for any other. */
json_t *arm_rows(json_t *top);

#endif
