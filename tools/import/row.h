/* SPDX-License-Identifier: MIT */
/* Reads one row of a list: a JSON object that describes an event or a metric. */
#ifndef OPEV_TOOLS_IMPORT_ROW_H
#define OPEV_TOOLS_IMPORT_ROW_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "support/text.h"
#include "tools/common/cli.h"

/* An import is short and its text grows in step with its input, so all of that lasts until exit. */
#define FORMAT(...) arena_printf(&cli_arena, __VA_ARGS__)

/* Event files read it as a blank. */
#define NO_BREAK_SPACE "\xc2\xa0"

/* Keys that only converted rows have: one that came from perf list, and a finished formula. */
#define ROW_IS_PERFS "from perf"
#define ROW_FORMULA "opev's formula"

void row_set_text(json_t *row, const char *key, const char *text);

/* "" if the row lacks the key, or its value is not a string. */
const char *row_text(const json_t *row, const char *key);

/* Whether the key is there with a value other than null, "null" or "". */
bool row_has(const json_t *row, const char *key);

/*
 * A number, or one of a comma list of them; the last if the list has no item `index`.
 * A missing key is 0. Returns -EINVAL if the value is something else.
 */
int row_number(const json_t *row, const char *key, unsigned index, uint64_t *value);

/* Whether the key holds a number other than 0. */
bool row_is_set(const json_t *row, const char *key);

/* Marks a row that was made from another format as one to skip. row_refusal() gives the reason. */
void row_refuse(json_t *row, const char *reason);
/* NULL if the row is not marked. */
const char *row_refusal(const json_t *row);

/* A new row for a metric from another format. `expression` is in perf's language. */
json_t *row_new_metric(const char *name, const char *expression, const char *unit,
		       const char *description);
/* `groups` is a list with semicolons, as in MetricGroup. */
void row_add_group(json_t *row, const char *groups);
/* Makes an operand stand for an expression, which has blanks if it needs brackets. */
void row_add_alias(json_t *row, const char *alias, const char *expression);
/* NULL if the operand is no alias. */
const char *row_alias(const json_t *row, const char *alias);

/* A copy in lower case. */
char *lower_case(const char *text);

/* Reads a decimal or 0x number and the blanks around it. Returns what follows, or NULL. */
const char *read_number(const char *text, uint64_t *value);

/* Splits ScaleUnit, as in "64Bytes". Returns -EILSEQ for a number in some language's style. */
int row_scale(const json_t *row, double *scale, const char **unit);

const char *row_description(const json_t *row);

/*
 * The PMU that a row is for: its Unit as sysfs spells it, or else `core_pmu`.
 * "" is the one core PMU of a CPU that is not hybrid.
 */
const char *row_pmu(const json_t *row, const char *core_pmu);

/* Whether a result of row_pmu() is a core PMU. */
bool is_core_pmu(const char *pmu);

#endif
