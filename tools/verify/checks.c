/* SPDX-License-Identifier: MIT */
#include "tools/verify/checks.h"

#include "tools/common/cli.h"

#include <math.h>
#include <string.h>

enum {
	TRIES = 3,
	TURNS = 5000000,
	CALLS = 100000,
	PAGES = 2000,
	SLEEPS = 50,
	BRANCHES = 500000,
	LOADS = 100000,
	/* Long enough for events that share counters to have many turns each. */
	TOPDOWN_TURNS = 50000000,
	TOPDOWN_LOADS = 2000000,
	/* No kernel answers a system call in fewer. */
	LEAST_CALL_CYCLES = 20,
};

static const char counts_nothing[] = "the event opens, but counts nothing";

/* The check's own work. */
#define measure(trial, modifiers)                                                                  \
	measure_work(trial, modifiers, (trial)->check->work, (trial)->check->turns, false)
#define measure_net(trial, modifiers)                                                              \
	measure_work(trial, modifiers, (trial)->check->work, (trial)->check->turns, true)

static bool is_unusable(const struct measurement *measured)
{
	return measured->obstacle || measured->is_inexact;
}

static struct verdict unusable(const struct measurement *measured)
{
	static const char shared[] = "the count is not exact, as the counters were shared";

	return (struct verdict){ INCONCLUSIVE, NAN, NAN,
				 measured->obstacle ? measured->obstacle : shared, measured->ran };
}

static struct verdict verdict(enum outcome outcome, double expected, double got, const char *reason)
{
	return (struct verdict){ outcome, expected, got, outcome == PASS ? NULL : reason, true };
}

/* Judges the first count, which must be exact. No count at all is surely wrong. */
static struct verdict judge(const struct measurement *measured, enum outcome outcome,
			    double expected, const char *reason)
{
	if (is_unusable(measured))
		return unusable(measured);
	return measured->values[0] == 0 ? verdict(FAIL, expected, 0, counts_nothing)
					: verdict(outcome, expected, measured->values[0], reason);
}

static bool is_near(double got, double expected, double tolerance)
{
	return got >= expected * (1 - tolerance) && got <= expected * (1 + tolerance);
}

/* For an answer that holds on every CPU. */
static struct verdict exactly(struct measurement measured, double expected)
{
	return judge(&measured, is_near(measured.values[0], expected, 0.01) ? PASS : FAIL, expected,
		     "the count is off by more than 1%");
}

/* For one that depends on the CPU's design. */
static struct verdict roughly(struct measurement measured, double expected, const char *excuse)
{
	return judge(&measured, is_near(measured.values[0], expected, 0.5) ? PASS : INCONCLUSIVE,
		     expected, excuse);
}

static struct verdict user_count(const struct trial *trial)
{
	return exactly(measure_net(trial, "u"), trial->check->expected);
}

static struct verdict kernel_faults(const struct trial *trial)
{
	const struct measurement measured = measure_net(trial, "k,u");

	if (!is_unusable(&measured) && measured.values[1] > 0.01 * PAGES)
		return verdict(FAIL, 0, measured.values[1],
			       "faults that the kernel took were counted in user mode");
	return exactly(measured, trial->check->expected);
}

static struct verdict switches(const struct trial *trial)
{
	const struct measurement measured = measure(trial, NULL);
	const double got = measured.values[0];

	if (got < SLEEPS)
		return judge(&measured, FAIL, SLEEPS, "there are fewer than the task's sleeps");
	return judge(&measured, got <= 3 * SLEEPS ? PASS : INCONCLUSIVE, SLEEPS,
		     "other tasks took the CPU too often");
}

/* A hypervisor may leave stolen time out of one clock and not the other. */
static struct verdict cpu_time(const struct trial *trial)
{
	const struct measurement measured = measure(trial, NULL);
	const double got = measured.values[0];
	const bool is_between = got >= 0.95 * measured.cpu_ns && got <= 1.05 * measured.wall_ns;

	return judge(&measured, is_between ? PASS : FAIL, measured.cpu_ns,
		     "it is not between the thread's CPU time and the elapsed time");
}

/* No core runs slower than 100 MHz, or faster than 10 GHz. */
static struct verdict cycles(const struct trial *trial)
{
	const struct measurement measured = measure(trial, "u");
	const double gigahertz = measured.values[0] / measured.cpu_ns;

	return judge(&measured, gigahertz >= 0.1 && gigahertz <= 10 ? PASS : FAIL, NAN,
		     arena_printf(&cli_arena, "that would be a clock of %.3g GHz", gigahertz));
}

static struct verdict sum_of_modes(const struct trial *trial)
{
	const struct measurement measured = measure_net(trial, "uk,u,k");
	const double whole = measured.values[0], sum = measured.values[1] + measured.values[2];

	if (is_unusable(&measured))
		return unusable(&measured);
	if (whole == 0 && sum == 0)
		return verdict(trial->check->event ? FAIL : INCONCLUSIVE, NAN, 0, counts_nothing);
	if (is_near(sum, whole, 0.02))
		return verdict(PASS, whole, sum, NULL);
	if (whole < 1000)
		return verdict(INCONCLUSIVE, whole, sum, "the work gives too few of this event");
	return verdict(FAIL, whole, sum,
		       is_near(sum, 2 * whole, 0.02)
			       ? "the mode is ignored: user and kernel mode each get the total"
			       : "user plus kernel mode is not the total");
}

/* In per cent of the two. Interrupts are all that the kernel does during the loop. */
static struct verdict user_mode(const struct trial *trial)
{
	const struct measurement measured = measure(trial, "u,k");
	const double sum = measured.values[0] + measured.values[1];

	if (is_unusable(&measured))
		return unusable(&measured);
	if (sum == 0)
		return verdict(FAIL, 100, NAN, counts_nothing);
	return verdict(measured.values[0] >= 0.8 * sum ? PASS : FAIL, 100,
		       100 * measured.values[0] / sum,
		       "a loop with no system call was counted in kernel mode");
}

static struct verdict entries(const struct trial *trial)
{
	const struct measurement measured = measure_net(trial, "k:edge,k");
	const double edges = measured.values[0], level = measured.values[1];

	if (is_unusable(&measured))
		return unusable(&measured);
	if (is_near(edges, CALLS, 0.05))
		return verdict(PASS, CALLS, edges, NULL);
	return verdict(FAIL, CALLS, edges,
		       level < LEAST_CALL_CYCLES * CALLS ? "kernel mode counts next to nothing"
		       : edges > level / 2 ? "the edge bit is ignored: this is the cycle count"
		       : edges < 0.5 * CALLS
			       ? "the edge detector does not see a change of mode, so it cannot "
				 "count entries into the kernel"
			       : "it is not the number of entries into the kernel");
}

static struct verdict mispredictions(const struct trial *trial)
{
	const struct measurement fixed = measure_work(trial, "u", work_loop, BRANCHES, true);

	if (!is_unusable(&fixed) && fixed.values[0] > 0.01 * BRANCHES)
		return verdict(INCONCLUSIVE, 0, fixed.values[0],
			       "it also counts in a loop whose branch is always taken");
	return roughly(measure_net(trial, "u"), 0.5 * BRANCHES,
		       "half of the random branches should be mispredicted");
}

static struct verdict misses(const struct trial *trial)
{
	return roughly(measure_net(trial, "u"), trial->check->expected,
		       "each random load should miss once, unless the cache is very large or the "
		       "event counts more than loads");
}

/* A share has no value if its slots stay at 0. */
static struct verdict no_shares(const struct measurement *measured)
{
	return measured->ran && strstr(measured->obstacle, "divides by zero")
		       ? verdict(FAIL, 100, NAN, "its events open, but count nothing")
		       : unusable(measured);
}

/* The work is steady, so scaled values will do. */
static struct verdict sum_of_shares(const struct trial *trial)
{
	const struct measurement shares = measure(trial, NULL);
	double sum = 0;

	if (shares.obstacle)
		return no_shares(&shares);
	for (size_t i = 0; i < shares.count; i++) {
		if (shares.values[i] < -5 || shares.values[i] > 105)
			return verdict(FAIL, NAN, shares.values[i],
				       "a share is not between 0 and 100%");
		sum += shares.values[i];
	}
	if (sum == 0)
		return verdict(FAIL, 100, 0, "its events open, but count nothing");
	return verdict(is_near(sum, 100, 0.05) ? PASS
		       : sum < 100	       ? INCONCLUSIVE
					       : FAIL,
		       100, sum,
		       sum < 100 ? "some slots are in no share, as when a sibling thread is busy"
				 : "the shares add up to more than all slots");
}

/* How many points the share that moves most differs by, between adding and waiting for memory. */
static struct verdict shift_of_shares(const struct trial *trial)
{
	const struct measurement adding = measure(trial, NULL);

	if (adding.obstacle)
		return no_shares(&adding);

	const struct measurement waiting =
		measure_work(trial, NULL, work_chase, TOPDOWN_LOADS, false);
	struct verdict result =
		verdict(INCONCLUSIVE, NAN, 0,
			"the shares hardly differ between adding and waiting for memory");

	if (waiting.obstacle)
		return no_shares(&waiting);
	for (size_t i = 0; i < adding.count; i++)
		if (waiting.values[i] - adding.values[i] > result.got)
			result.got = waiting.values[i] - adding.values[i];
	result.was_measured = false;
	return result.got >= 20 ? verdict(PASS, NAN, result.got, NULL) : result;
}

static struct verdict anything(const struct trial *trial)
{
	struct measurement measured = measure(trial, NULL);

	if (measured.obstacle && !measured.ran) {
		const struct measurement in_user = measure(trial, "u");

		measured = in_user.obstacle ? measured : in_user;
	}
	if (measured.obstacle)
		return unusable(&measured);
	return verdict(measured.values[0] != 0 ? PASS : INCONCLUSIVE, NAN, measured.values[0],
		       "it counted nothing, but the work may not cause this event");
}

/* A condition cannot begin more often than it holds. */
static struct verdict any_edges(const struct trial *trial)
{
	const struct measurement measured = measure(trial, "u:edge,u");
	const double edges = measured.values[0], level = measured.values[1];

	if (is_unusable(&measured))
		return unusable(&measured);
	if (level < 1000)
		return verdict(INCONCLUSIVE, NAN, edges, "the work gives too few of this event");
	if (is_near(edges, level, 0.02))
		return verdict(
			INCONCLUSIVE, NAN, edges,
			"it is the same with the edge bit: that is ignored, or the event never "
			"lasts more than a cycle");
	if (edges == 0)
		return verdict(FAIL, NAN, 0, "the event counts, but its edges do not");
	return verdict(edges < level ? PASS : FAIL, NAN, edges, "there are more edges than events");
}

const struct check checks[] = {
	{ "user-faults", "page-faults", user_count, false, work_user_pages, PAGES, PAGES },
	{ "kernel-faults", "page-faults", kernel_faults, false, work_kernel_pages, PAGES, PAGES },
	{ "switches", "context-switches", switches, false, work_sleeps, SLEEPS, SLEEPS },
	{ "cpu-time", "task-clock", cpu_time, false, work_random_branches, BRANCHES, NAN },
	{ "cycles", "cycles", cycles, true, work_loop, TURNS, NAN },
	{ "instructions", "instructions", user_count, true, work_loop, TURNS,
	  LOOP_INSTRUCTIONS *TURNS },
	{ "branches", "branches", user_count, true, work_loop, TURNS, TURNS },
	{ "modes", "cycles", sum_of_modes, true, work_calls, CALLS, NAN },
	{ "user-mode", "cycles", user_mode, true, work_loop, TURNS, NAN },
	{ "edge", "cycles", entries, true, work_calls, CALLS, CALLS },
	{ "branch-misses", "branch-misses", mispredictions, true, work_random_branches, BRANCHES,
	  NAN },
	{ "cache-misses", "cache-misses", misses, true, work_chase, LOADS, LOADS },
	{ "tlb-misses", "dTLB-load-misses", misses, true, work_chase, LOADS, LOADS },
	{ "topdown", "@topdown", sum_of_shares, true, work_loop, TOPDOWN_TURNS, NAN },
	{ "topdown-shift", "@topdown", shift_of_shares, true, work_loop, TOPDOWN_TURNS, NAN },
	{ "counts", NULL, anything, false, work_mixed, LOADS, NAN },
	{ "modes", NULL, sum_of_modes, false, work_mixed, CALLS, NAN },
	{ "edge", NULL, any_edges, false, work_mixed, LOADS, NAN },
	{ 0 },
};

struct verdict check_run(const struct trial *trial)
{
	struct verdict best = trial->check->judge(trial);

	for (int try = 1; try < TRIES && best.outcome != PASS && best.was_measured; try++) {
		const struct verdict next = trial->check->judge(trial);

		/* A try that measured nothing says nothing against a failure. */
		if (next.outcome == PASS || isnan(best.got))
			best = next;
	}
	return best;
}
