/* SPDX-License-Identifier: MIT */
/* What the step `load` of sites.c loads. */
#include "tests/record/site.h"

FAULT_SITE(in_library)
