/* SPDX-License-Identifier: MIT */
/* Shares plans out among runs in which nothing takes turns: first fit, the hardest first. */
#include "count/meter.h"

#include <stdlib.h>

/* More than any PMU has counters that one event can use. */
enum { MOST_COPIES = 12 };

#define UNPLACED SIZE_MAX

struct item {
	size_t index;
	size_t counters; /* that compete for a PMU */
	size_t copies;	 /* how many of it fit at once; few if only some counters can take it */
};

struct packer {
	struct opev_ctx *ctx;
	struct opev_meter_opts opts;
	const struct opev_plan *const *plans;
	size_t count;
	const struct opev_plan **tried;
	int error;
};

/* Whether the first so many plans of `tried` fit. */
static bool fit(struct packer *packer, size_t count)
{
	struct opev_meter *meter = NULL;
	bool fits = false;
	int result =
		packer->error ? packer->error : opev_meter_new(packer->ctx, &packer->opts, &meter);

	for (size_t i = 0; result == 0 && i < count; i++)
		result = opev_meter_add(meter, packer->tried[i]);
	if (result == 0) {
		meter_plan(meter);
		groups_arrange(&meter->groups);
		fits = groups_all_fit(&meter->groups);
		result = groups_status(&meter->groups);
	}
	packer->error = result;
	opev_meter_free(meter);
	return fits && result == 0;
}

static struct item weigh(struct packer *packer, size_t index)
{
	struct item item = { .index = index };

	LIST_FOR_EACH(struct opev_event, event, &packer->plans[index]->events)
		LIST_FOR_EACH(struct opev_term, term, &event->terms)
			item.counters += (term->counters.items[0].flags &
					  (OPEV_COUNTER_CORE | OPEV_COUNTER_MACHINE_WIDE)) != 0;
	for (; item.copies < (item.counters == 1 ? MOST_COPIES : 1); item.copies++) {
		packer->tried[item.copies] = packer->plans[index];
		if (!fit(packer, item.copies + 1))
			break;
	}
	return item;
}

static int hardest_first(const void *left, const void *right)
{
	const struct item *const a = left, *const b = right;

	if (a->counters != b->counters)
		return a->counters > b->counters ? -1 : 1;
	if (a->copies != b->copies)
		return a->copies < b->copies ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

static bool run_fits(struct packer *packer, const size_t *runs, size_t run)
{
	size_t count = 0;

	for (size_t i = 0; i < packer->count; i++)
		if (runs[i] == run)
			packer->tried[count++] = packer->plans[i];
	return fit(packer, count);
}

static size_t place_all(struct packer *packer, struct item *items, size_t *runs)
{
	size_t run_count = 0;

	for (size_t i = 0; i < packer->count; i++) {
		items[i] = weigh(packer, i);
		runs[i] = UNPLACED;
	}
	qsort(items, packer->count, sizeof(*items), hardest_first);
	for (const struct item *item = items; item < items + packer->count; item++) {
		size_t *const run = &runs[item->index];

		/* What needs no counter of a PMU goes with any run. */
		for (*run = 0; *run < run_count && item->counters && !run_fits(packer, runs, *run);
		     ++*run)
			continue;
		run_count += *run == run_count;
	}
	return run_count;
}

int opev_pack(struct opev_ctx *ctx, const struct opev_meter_opts *opts,
	      const struct opev_plan *const *plans, size_t count, size_t *runs)
{
	struct packer packer = { ctx, .plans = plans, .count = count };
	struct opev_meter *model;
	const int result = opev_meter_new(ctx, opts, &model);

	if (result < 0)
		return result;

	struct item *const items = calloc(count + 1, sizeof(*items));
	size_t run_count = 0;

	packer.opts = model->scope.opts;
	packer.opts.size = sizeof(packer.opts);
	packer.opts.on_warning = NULL;
	/* Cgroups take turns on a CPU, so each has all its counters. */
	if (packer.opts.target == OPEV_TARGET_CGROUPS)
		packer.opts.target = OPEV_TARGET_CPUS;
	packer.tried = calloc(count + MOST_COPIES, sizeof(void *));
	if (items && packer.tried)
		run_count = place_all(&packer, items, runs);
	else
		packer.error = FAIL_NO_MEMORY(&ctx->fault);
	for (size_t i = 0; !packer.error && i < count; i++) {
		const struct opev_plan *const plan = plans[items[i].index];

		if (items[i].copies == 0)
			scope_warn(&model->scope,
				   arena_printf(&model->groups.arena,
						"%s%s needs more counters than are free at once, "
						"even in a run of its own",
						plan->is_group ? "the group of " : "",
						plan->events.items[0].name),
				   "ask for its parts, or free a counter (sysctl "
				   "kernel.nmi_watchdog=0)");
	}
	free(packer.tried);
	free(items);
	opev_meter_free(model);
	return packer.error ? packer.error : (int)run_count;
}
