/* SPDX-License-Identifier: MIT */
#include "tools/verify/measure.h"

#include "tools/common/cli.h"

#include <time.h>

static double nanoseconds(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static const char *with_remedy(const char *cause, const char *remedy)
{
	return arena_printf(&cli_arena, "%s%s%s", cause, remedy ? "; " : "", remedy ? remedy : "");
}

/* Returns why some event is not open as it was asked for, or NULL. */
static const char *open_meter(struct opev_ctx *ctx, const char *specs, struct opev_meter **meter)
{
	const struct opev_meter_opts opts = { .size = sizeof(opts),
					      .target = OPEV_TARGET_THREADS,
					      .flags = OPEV_METER_EXACT };
	const struct opev_result *result;

	if (opev_meter_new(ctx, &opts, meter) < 0 || opev_meter_add_list(*meter, specs) < 0 ||
	    opev_meter_open(*meter) < 0)
		return with_remedy(opev_ctx_error(ctx)->message, NULL);
	for (size_t i = 0; (result = opev_meter_result(*meter, i)); i++) {
		const struct opev_refusal *const refusal =
			result->refusal ? result->refusal : result->user_only;

		if (refusal)
			return with_remedy(refusal->cause, refusal->remedy);
	}
	return NULL;
}

static void run(struct opev_meter *meter, work_fn *work, size_t n, struct measurement *into)
{
	const struct opev_result *result;

	opev_meter_reset(meter);
	into->wall_ns = -nanoseconds(CLOCK_MONOTONIC);
	opev_meter_start(meter);
	into->cpu_ns = -nanoseconds(CLOCK_THREAD_CPUTIME_ID);
	into->obstacle = work(n);
	into->cpu_ns += nanoseconds(CLOCK_THREAD_CPUTIME_ID);
	opev_meter_stop(meter);
	into->wall_ns += nanoseconds(CLOCK_MONOTONIC);
	into->ran = !into->obstacle;
	opev_meter_read(meter);
	while (!into->obstacle && into->count < MAX_MEASURED &&
	       (result = opev_meter_result(meter, into->count))) {
		if (result->value.status == OPEV_NOT_COUNTED)
			into->obstacle = with_remedy(result->value.reason, NULL);
		into->is_inexact |= result->value.status != OPEV_EXACT;
		into->values[into->count++] = result->value.real;
	}
}

/* The first turn is not counted, since it may set the work up. */
static struct opev_meter *prepare(struct opev_ctx *ctx, const char *specs, work_fn *work,
				  struct measurement *into)
{
	struct opev_meter *meter = NULL;

	into->obstacle = open_meter(ctx, specs, &meter);
	if (!into->obstacle)
		into->obstacle = work(1);
	return meter;
}

struct measurement measure(struct opev_ctx *ctx, const char *specs, work_fn *work, size_t n)
{
	struct measurement whole = { 0 };
	struct opev_meter *const meter = prepare(ctx, specs, work, &whole);

	if (!whole.obstacle)
		run(meter, work, n, &whole);
	opev_meter_free(meter);
	return whole;
}

struct measurement measure_net(struct opev_ctx *ctx, const char *specs, work_fn *work, size_t n)
{
	struct measurement once = { 0 }, twice = { 0 };
	struct opev_meter *const meter = prepare(ctx, specs, work, &once);

	if (!once.obstacle)
		run(meter, work, n, &once);
	if (!once.obstacle)
		run(meter, work, 2 * n, &twice);
	opev_meter_free(meter);
	if (once.obstacle)
		return once;
	for (size_t i = 0; i < twice.count; i++)
		twice.values[i] -= once.values[i];
	twice.cpu_ns -= once.cpu_ns;
	twice.wall_ns -= once.wall_ns;
	twice.is_inexact |= once.is_inexact;
	return twice;
}
