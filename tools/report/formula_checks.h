/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_REPORT_FORMULA_CHECKS_H
#define OPEV_TOOLS_REPORT_FORMULA_CHECKS_H

#include "tools/report/options.h"

/* Warns of formulas whose values would mislead in the options' view. */
void formulas_check(const struct profile *profile, const struct view_options *options);

#endif
