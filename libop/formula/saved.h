/* SPDX-License-Identifier: MIT */
#ifndef OPEV_FORMULA_SAVED_H
#define OPEV_FORMULA_SAVED_H

#include "formula/formula.h"

#include <stdio.h>

/* Adds a step to the text that opev_formula_load() reads. */
void step_save(FILE *out, struct step step);

#endif
