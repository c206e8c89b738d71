/* SPDX-License-Identifier: MIT */
/*
 * Formulas in profiles. A recorder samples a formula's operands and stores its steps; a reader,
 * on any machine and with no event files, evaluates them for each part of the profile.
 */
#ifndef OPEV_FORMULA_H
#define OPEV_FORMULA_H

#include <opev.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/**
 * Makes a plan whose one event is an operand of a formula, with the formula's modes and COUNT.
 * @param event A formula, resolved with OPEV_RESOLVE_SAMPLING and OPEV_RESOLVE_FORMULAS.
 * @param index As for opev_event_term().
 * @param out Gets the plan. Release it with opev_plan_free(), before the plan of `event`.
 * @return 0, -ERANGE past the last operand, or -ENOMEM.
 */
int opev_event_operand(const struct opev_event *event, size_t index, struct opev_plan **out);

/**
 * Writes a formula's steps as one line of ASCII, which later releases will also read. The formulas
 * that it uses, the machine's facts and the scales of its operands are in it.
 * @param event A formula.
 * @param out Gets the text; release it with free().
 * @return 0, -EINVAL for a plain event, or -ENOMEM.
 */
int opev_formula_save(const struct opev_event *event, char **out);

struct opev_formula;

/**
 * @param text From opev_formula_save(). It need not be trusted.
 * @param operand_count How many operands the caller has values for.
 * @param out Gets the formula; release it with opev_formula_free().
 * @return 0; -EINVAL if the text is damaged or uses more operands; -E2BIG; or -ENOMEM.
 */
int opev_formula_load(const char *text, size_t operand_count, struct opev_formula **out);

/** @param formula May be NULL. */
void opev_formula_free(struct opev_formula *formula);

/**
 * @param formula A formula. Any number of threads may evaluate it at once.
 * @param counts The number of events of each operand, in the order of the terms, with no scale.
 * @param elapsed The seconds that they cover.
 * @return The value, as from opev_event_value().
 */
struct opev_value opev_formula_value(const struct opev_formula *formula,
				     const struct opev_value *counts, double elapsed);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
