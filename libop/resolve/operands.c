/* SPDX-License-Identifier: MIT */
/* A resolved formula taken apart, for a recorder. */
#include "formula/saved.h"
#include "resolve/plan.h"

#include <opev-private.h>
#include <stdlib.h>

int opev_event_operand(const struct opev_event *event, size_t index, struct opev_plan **out)
{
	*out = NULL;
	if (index >= event->terms.count)
		return -ERANGE;

	struct arena arena = { 0 };
	struct opev_term *const term = &event->terms.items[index];
	struct opev_plan *const plan = arena_alloc(&arena, sizeof(*plan));
	struct opev_event *const operand = arena_alloc(&arena, sizeof(*operand));

	if (!plan || !operand) {
		arena_release(&arena);
		return -ENOMEM;
	}
	*operand = (struct opev_event){
		.name = term->name,
		.name_without_count = term->name,
		.unit = "",
		.description = "",
		.terms = { term, 1 },
		.period =
			event->period ? event->period : term->counters.items[0].attr.sample_period,
		.min_period = event->min_period,
		.source = term->counters.items[0].native.source,
	};
	*plan = (struct opev_plan){ .arena = arena, .events = { operand, 1 } };
	*out = plan;
	return 0;
}

int opev_formula_save(const struct opev_event *event, char **out)
{
	size_t size;

	*out = NULL;
	if (!event->formula)
		return -EINVAL;

	FILE *const text = open_memstream(out, &size);

	if (!text)
		return -ENOMEM;
	LIST_FOR_EACH(struct step, step, &event->steps) {
		const double scale =
			step->kind == STEP_OPERAND ? event->terms.items[step->term].scale : 1;

		step_save(text, *step);
		if (scale != 1) {
			step_save(text, (struct step){ .kind = STEP_CONSTANT, .constant = scale });
			step_save(text, (struct step){ .kind = STEP_MULTIPLY });
		}
	}

	const bool failed = ferror(text);

	if (fclose(text) == 0 && !failed)
		return 0;
	free(*out);
	*out = NULL;
	return -ENOMEM;
}
