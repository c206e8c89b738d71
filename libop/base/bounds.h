/* SPDX-License-Identifier: MIT */
/* Limits on input. opev-events(5) states them. */
#ifndef OPEV_BASE_BOUNDS_H
#define OPEV_BASE_BOUNDS_H

#include "support/file.h" /* MAX_FILE_MIB */
#include "support/text.h" /* MAX_NAME_BYTES */

enum {
	MAX_LINE_BYTES = 16384,
	MAX_LINE_WORDS = 64,
	MAX_INCLUDE_DEPTH = 16,
	MAX_FILES = 4096,
	MAX_PMU_LINES = 256, /* of each of field:, rule:, suffix: and their like */
	MAX_MASKS = 256,
	MAX_SPEC_BYTES = 1023,
	MAX_SPEC_PARTS = 64,
	MAX_BASE_DEPTH = 32,
	MAX_SUFFIXES = 8,
	MAX_FORMULA_DEPTH = 32,
	MAX_FORMULA_STEPS = 1024,
	MAX_GROUP_EVENTS = 256,
	MAX_SET_EVENTS = 4096,
	MAX_CORE_TYPES = 8,
};

#endif
