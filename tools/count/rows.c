/* SPDX-License-Identifier: MIT */
#include "tools/count/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void mark(struct marks *marks, struct arena *arena, const char *words, const char *tag)
{
	marks->words = arena_printf(arena, "%s  (%s)", marks->words, words);
	if (tag)
		marks->tags = arena_printf(arena, "%s %s", marks->tags, tag);
}

struct marks row_marks(const struct row *row, struct arena *arena)
{
	const struct opev_result *const result = &row->result;
	struct marks marks = { "", "" };

	if (result->value.status == OPEV_PARTIAL)
		mark(&marks, arena, "partial", "partial");
	if (result->model)
		mark(&marks, arena, arena_printf(arena, "estimated by %s", result->model),
		     arena_printf(arena, "estimated:%s", result->model));
	FOR_EACH_DOUBT(doubt, result->doubts) {
		const bool names_cpus = result->only_cpus && strcmp(doubt->kind, "some-cpus") == 0;

		/* The brief format has a column for the share of the time. */
		if (doubts_find(result->doubts, doubt->kind) == doubt)
			mark(&marks, arena,
			     names_cpus ? arena_printf(arena, "on CPUs %s only", result->only_cpus)
					: doubt->kind,
			     strcmp(doubt->kind, "scaled") == 0 ? NULL : doubt->kind);
	}
	return marks;
}

void row_doubt(struct row *row, struct arena *arena, const struct opev_doubt *doubts)
{
	struct opev_result *const result = &row->result;

	doubts_add(arena, &result->doubts, doubts);
	result->value.status = doubted_status(result->value.status, result->doubts);
}

void rows_doubt(struct rows *rows, const struct opev_doubt *doubts)
{
	for (size_t i = 0; doubts && i < rows->count; i++)
		row_doubt(&rows->items[i], &rows->arena, doubts);
}

double row_percent(const struct row *row)
{
	static const double nearly_all = 99.99;
	const double percent = 100 * row->result.value.running;

	return row->result.value.running < 1 && percent > nearly_all ? nearly_all : percent;
}

bool row_next_bucket(const struct row *row, struct bucket *bucket)
{
	const struct opev_histogram *const histogram = row->result.histogram;

	while (histogram && bucket->next < OPEV_BUCKETS && histogram->counts[bucket->next] == 0)
		bucket->next++;
	if (!histogram || bucket->next == OPEV_BUCKETS)
		return false;

	const double count = histogram->counts[bucket->next];

	bucket->from = bucket->next ? UINT64_C(1) << bucket->next : 0;
	bucket->count = (struct opev_value){ .is_integer = count == (double)(uint64_t)count,
					     .integer = (uint64_t)count,
					     .real = count };
	bucket->next++;
	return true;
}

void rows_add_absent(struct rows *rows, size_t index, size_t pass, const char *name,
		     const char *reason)
{
	const struct opev_result result = {
		.index = index, .name = name, .elapsed = rows->elapsed, .cpu = -1, .thread = -1
	};

	LIST_ADD(NULL, rows, (struct row){ .result = result, .pass = pass });
	row_withdraw(&rows->items[rows->count - 1], reason);
}

void row_withdraw(struct row *row, const char *reason)
{
	row->result.value = (struct opev_value){ OPEV_NOT_COUNTED, .reason = reason };
	row->result.error = row->result.low = row->result.high = NAN;
	row->result.model = NULL;
	row->result.parts = NULL;
	row->result.histogram = NULL;
}

void row_keep(struct row *row, struct arena *arena)
{
	struct opev_result *const result = &row->result;
	const char **const texts[] = { &result->name, &result->value.reason, &result->model,
				       &result->only_cpus, &row->thread_name };

	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
		if (*texts[i])
			*texts[i] = arena_strdup(arena, *texts[i]);
	if (result->parts)
		result->parts = arena_copy(arena, result->parts, sizeof(*result->parts));
	if (result->histogram)
		result->histogram =
			arena_copy(arena, result->histogram, sizeof(*result->histogram));
	if (result->cgroup) {
		struct opev_cgroup *const copy = arena_copy(arena, result->cgroup, sizeof(*copy));

		copy->name = arena_strdup(arena, copy->name);
		result->cgroup = copy;
	}

	const struct opev_doubt *const doubts = result->doubts;

	result->doubts = NULL;
	doubts_add(arena, &result->doubts, doubts);
	result->refusal = result->user_only = NULL;
}

void rows_free(struct rows *rows)
{
	free(rows->items);
	arena_release(&rows->arena);
}
