/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TESTS_UNIT_H
#define OPEV_TESTS_UNIT_H

#include "support/macros.h"

#include <CUnit/CUnit.h>
#include <opev-private-meter.h>

/* The tests of each file, which end in CU_TEST_INFO_NULL. */
extern CU_TestInfo api_tests[], spec_tests[], list_tests[], formula_tests[], value_tests[],
	round_trip_tests[], libpfm_tests[];

/*
 * A context for a CPU type on a machine with no PMUs, with `text`, unless NULL, as an event
 * file.
 */
struct opev_ctx *open_context(const char *cpu_type, const char *text);

/* The attr of a spec that must be one counter. */
struct perf_event_attr attr_of(struct opev_ctx *ctx, const char *spec);

/* Reports the running test as skipped. */
void skip_test(const char *reason);

#endif
