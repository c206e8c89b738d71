/* SPDX-License-Identifier: MIT */
/* What the operands of perf's metric expressions are called in a formula. */
#ifndef OPEV_TOOLS_IMPORT_OPERANDS_H
#define OPEV_TOOLS_IMPORT_OPERANDS_H

#include <opev-spec.h>

#include "tools/import/row.h"

/* The metric that an operand is in. */
struct operand_scope {
	const char *pmu; /* as from row_pmu(), if that is a core PMU; otherwise "" */
	/* The scale of the event or metric `name`, or 0 if there is none. */
	double (*find_scale)(void *user, const char *name);
	/* The mean retire latency of an event, or less than 0. */
	double (*find_latency)(void *user, const char *name);
	/* Whether an imported event is on this PMU. */
	bool (*has_pmu)(void *user, const char *pmu);
	void *user;
	bool is_guarded;  /* the metric has a branch for when the operand in hand is below 0 */
	bool is_in_alias; /* the operand in hand is from the importer, not from a list */
	bool is_approximate;
	const char *fault; /* why the last operand gave NULL */
};

/* The operand as a formula has it, or NULL. */
const char *operand_text(struct operand_scope *scope, const struct opev_operand *operand);

#endif
