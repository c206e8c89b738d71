/* SPDX-License-Identifier: MIT */
#include "tools/report/formulas.h"

#include "tools/common/cli.h"

#include <errno.h>
#include <stdlib.h>

static bool read_operands(struct formula *formula, const struct perf_file *file,
			  struct cursor *cursor)
{
	const struct perf_event_attr *first = NULL;

	formula->operand_count = cursor_u32(cursor);
	if (formula->operand_count == 0 || formula->operand_count > PERFDATA_MAX_OPERANDS)
		return false;
	for (size_t i = 0; i < formula->operand_count; i++) {
		const uint32_t index = cursor_u32(cursor);

		if (index >= file->counter_count)
			return false;

		const struct perf_event_attr *const attr = &file->counters[index].attr;

		first = first ? first : attr;
		formula->splits_modes |= attr->exclude_kernel != first->exclude_kernel ||
					 attr->exclude_user != first->exclude_user;
		formula->operands[i] = file->counters[index].event;
	}
	return !cursor->failed;
}

static bool is_same(const struct formula *left, const struct formula *right)
{
	return left->steps == right->steps && left->unit == right->unit &&
	       memcmp(left->operands, right->operands, sizeof(left->operands)) == 0;
}

static bool read_formula(struct profile *profile, const struct perf_file *file,
			 struct cursor *cursor)
{
	struct formula read = { .name = pool_string(&profile->strings, cursor_string(cursor)) };

	read.unit = pool_string(&profile->strings, cursor_string(cursor));
	read.definition = pool_string(&profile->strings, cursor_string(cursor));
	read.steps = pool_string(&profile->strings, cursor_string(cursor));
	if (!read_operands(&read, file, cursor))
		return false;

	struct formula *formula = pool_find(&profile->formulas, &read.name, sizeof(read.name));

	if (!formula) {
		const int result = opev_formula_load(read.steps, read.operand_count, &read.loaded);

		if (result == -ENOMEM)
			cli_must(NULL);
		if (result < 0)
			return false;
		formula = pool_intern(&profile->formulas, &read.name, sizeof(read.name));
		*formula = read;
	}
	if (is_same(formula, &read) && formula->file_count == profile->file_count)
		formula->file_count++;
	return true;
}

void formulas_read(struct profile *profile, struct perf_file *file)
{
	if (!file->formulas.size)
		return;

	struct cursor cursor;
	char *const bytes = perf_file_load(file, file->formulas, &cursor);
	bool is_sound = bytes;

	if (bytes)
		profile->formula_seconds += (double)cursor_u64(&cursor) * 1e-9;
	for (size_t count = 0; is_sound && cursor.left; count++)
		is_sound = count < PERFDATA_MAX_FORMULAS && read_formula(profile, file, &cursor);
	if (!is_sound || cursor.failed)
		file->partial = "its formulas are damaged";
	free(bytes);
}
