/* SPDX-License-Identifier: MIT */
#include "tools/record/formulas.h"

#include "tools/common/cli.h"
#include "tools/record/names.h"

#include <opev-private.h>
#include <opev-spec.h>
#include <stdlib.h>

static const struct opev_result *result_of(const struct streams *streams,
					   const struct sampled_formula *formula, size_t operand)
{
	return opev_meter_result(streams->meter,
				 streams->items[formula->streams.items[operand]].open->index);
}

/* With all of its operands kept to user mode, a formula is that of user mode; with some, wrong. */
static bool review(const struct streams *streams, const struct sampled_formula *formula)
{
	const struct opev_result *narrowed = NULL;
	size_t count = 0;

	for (size_t i = 0; i < formula->streams.count; i++) {
		if (result_of(streams, formula, i)->user_only) {
			narrowed = result_of(streams, formula, i);
			count++;
		}
	}
	if (!narrowed || count == formula->streams.count)
		return true;
	cli_error("cannot sample %s: it needs %s in kernel mode too, but %s",
		  opev_event_name(formula->event), opev_event_name(narrowed->event),
		  narrowed->user_only->cause);
	if (refusal_hint(narrowed->user_only))
		cli_hint("%s", refusal_hint(narrowed->user_only));
	return false;
}

bool formulas_review(const struct streams *streams)
{
	for (size_t i = 0; i < streams->formulas.count; i++)
		if (!review(streams, &streams->formulas.items[i]))
			return false;
	return true;
}

void formulas_write(struct writer *writer, const struct streams *streams, uint64_t elapsed_ns)
{
	writer_put_u64(writer, elapsed_ns);
	LIST_FOR_EACH(struct sampled_formula, formula, &streams->formulas) {
		char *const plain =
			cli_format("%s%s", opev_event_name_without_count(formula->event),
				   result_of(streams, formula, 0)->user_only ? ":u" : "");
		char *const name = names_add_cgroup(
			streams, &streams->items[formula->streams.items[0]], plain);
		char *steps;

		target_must(opev_formula_save(formula->event, &steps));
		writer_put_string(writer, name);
		writer_put_string(writer, opev_event_unit(formula->event));
		writer_put_string(writer, opev_event_formula(formula->event));
		writer_put_string(writer, steps);
		writer_put_u32(writer, formula->streams.count);
		for (size_t i = 0; i < formula->streams.count; i++)
			writer_put_u32(writer, formula->streams.items[i]);
		free(steps);
		free(name);
		free(plain);
	}
}
