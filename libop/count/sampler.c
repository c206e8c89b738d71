/* SPDX-License-Identifier: MIT */
#include "count/sampler.h"

#include "count/group.h"
#include "count/refusal.h"
#include "count/stream.h"
#include "support/clock.h"
#include "support/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	/* A golden section of 1 ms, which does not keep step with work that has a round period. */
	PERIOD_NS = 381966,
	SLOW_PERIODS = 8,
	SAMPLES_NEEDED = 10,
	RING_BYTES = 64 * 1024,
	/* A ring with less room than this may have turned a record away. */
	RING_MARGIN = 128,
};

/* A new period would not reach the tasks that have inherited a clock, so there are two clocks. */
enum pace { FAST, SLOW, PACES };

struct seen {
	unsigned samples, forks, exits;
	double user_ns, kernel_ns; /* a sample stands for its clock's period */
};

/* Samples from a thread's children carry the id of the thread's own counter. */
struct owner {
	uint64_t id;
	size_t thread;
};

struct clock {
	struct sampler *sampler;
	struct group *group;
	struct stream stream;
	uint64_t period;
	struct owner *owners;
};

/* How well the tasks' time is known, in this interval. All is in nanoseconds, or their squares. */
struct doubt {
	double time, variance;
	double variance_per_period; /* of the last slice, had its period been 1 */
};

struct sampler {
	struct clock clocks[PACES];
	enum pace pace;
	bool sees_kernel, has_gaps, may_slow;
	uint64_t forks;
	struct doubt doubt;
	size_t thread_count;
	struct seen *seen; /* for each thread, in this slice */
	uint64_t *ran;	   /* for each thread, the nanoseconds before this slice */
};

static uint64_t choose_period(void)
{
	const long most = file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", 0);
	uint64_t period = PERIOD_NS;

	/* Stay well below the rate at which the kernel throttles. */
	while (most > 0 && NS_PER_SECOND / period > (uint64_t)most / 2)
		period += PERIOD_NS;
	return period;
}

static int compare_owners(const void *left, const void *right)
{
	const struct owner *const a = left, *const b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static void find_owners(struct opev_meter *meter, struct clock *clock)
{
	const struct stream *const stream = &clock->stream;

	clock->owners = NEW(meter, struct owner, stream->view.id_count);
	for (size_t site = 0, i = 0; site < group_site_count(clock->group); site++) {
		if (stream->counter->fds[site] < 0)
			continue;
		clock->owners[i] =
			(struct owner){ stream->view.ids[i], site % stream->thread_count };
		i++;
	}
	qsort(clock->owners, stream->view.id_count, sizeof(struct owner), compare_owners);
}

static struct opev_refusal open_clock(struct opev_meter *meter, struct sampler *sampler,
				      enum pace pace, uint64_t period)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_CPU_CLOCK,
					      .sample_period = period,
					      .sample_type = PERF_SAMPLE_IDENTIFIER,
					      .exclude_kernel = !sampler->sees_kernel,
					      .exclude_hv = !sampler->sees_kernel,
					      .task = 1,
					      .sample_id_all = 1 };
	struct clock *const clock = &sampler->clocks[pace];

	*clock = (struct clock){ sampler,
				 group_of_attr(meter, &meter->helpers, attr, &meter->online),
				 .period = period };
	clock->stream.counter = clock->group->members.items[0];
	clock->stream.counter->attr.enable_on_exec &= pace == FAST;

	const struct failure failure = group_open(meter, clock->group);
	const int result = failure.result ? 0 : stream_map(meter, &clock->stream, RING_BYTES);
	struct opev_refusal refusal = NO_REFUSAL;

	if (failure.result)
		refusal = refusal_explain(meter, &failure.request, failure.result);
	else if (result < 0)
		refusal = REFUSAL(OTHER,
				  arena_printf(&meter->arena,
					       "no buffer for the samples of an estimate: %s",
					       strerror(-result)),
				  "raise kernel.perf_event_mlock_kb or 'ulimit -l'");
	else
		find_owners(meter, clock);
	if (refusal.cause) {
		stream_unmap(&clock->stream);
		group_close(clock->group);
	}
	return refusal;
}

struct sampler *sampler_open(struct opev_meter *meter, struct opev_refusal *refusal)
{
	struct sampler *const sampler = NEW(meter, struct sampler, 1);
	const uint64_t period = choose_period();

	sampler->thread_count = meter->threads.count;
	sampler->seen = NEW(meter, struct seen, sampler->thread_count);
	sampler->ran = NEW(meter, uint64_t, sampler->thread_count);
	sampler->sees_kernel = true;
	*refusal = open_clock(meter, sampler, FAST, period);
	if (is_denied(-refusal->error)) {
		sampler->sees_kernel = false;
		*refusal = open_clock(meter, sampler, FAST, period);
	}
	if (refusal->cause)
		return NULL;
	/* A thread with a result of its own cannot lean on the others' samples. */
	sampler->may_slow =
		(sampler->thread_count == 1 || !meter_has(meter, OPEV_METER_SEPARATE)) &&
		!open_clock(meter, sampler, SLOW, SLOW_PERIODS * period).cause;
	return sampler;
}

void sampler_switch(const struct sampler *sampler, bool on)
{
	group_switch(sampler->clocks[sampler->pace].group, on);
}

/* The slow clock is switched first either way, so that the overlaps make up for the gaps. */
static void set_pace(struct sampler *sampler, enum pace pace, bool is_running)
{
	if (is_running && pace != sampler->pace) {
		group_switch(sampler->clocks[SLOW].group, pace == SLOW);
		group_switch(sampler->clocks[FAST].group, pace == FAST);
	}
	sampler->pace = pace;
}

void sampler_choose_pace(struct sampler *sampler)
{
	/* The standard error to keep to, until so much time has had the fast clock. */
	static const double goal = 0.007, enough_ns = 1.5e9;
	const struct doubt *const doubt = &sampler->doubt;
	const double period = (double)sampler->clocks[SLOW].period, allowed = goal * doubt->time;
	const bool is_known =
		doubt->time > enough_ns ||
		doubt->variance + doubt->variance_per_period * period < allowed * allowed;
	/* Each task goes unsampled for part of a period on each CPU that it uses. */
	const bool are_few =
		(double)(sampler->thread_count + sampler->forks) * period < 2 * allowed;

	set_pace(sampler, sampler->may_slow && is_known && are_few ? SLOW : FAST, true);
}

void sampler_next_interval(struct sampler *sampler, bool is_running)
{
	sampler->doubt = (struct doubt){ 0 };
	set_pace(sampler, FAST, is_running);
}

/* The groups are among the meter's helpers, which it closes. */
void sampler_close(const struct sampler *sampler)
{
	for (enum pace pace = FAST; pace < PACES; pace++)
		stream_unmap(&sampler->clocks[pace].stream);
}

bool sampler_sees_kernel(const struct sampler *sampler)
{
	return sampler->sees_kernel;
}

static void note_record(void *user, const struct perf_event_header *record, uint64_t ring_id)
{
	const struct clock *const clock = user;
	struct sampler *const sampler = clock->sampler;
	const unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct owner key = { .id = ring_id };

	if (record->type == PERF_RECORD_THROTTLE)
		sampler->has_gaps = true;
	if (record->type != PERF_RECORD_SAMPLE && record->type != PERF_RECORD_FORK &&
	    record->type != PERF_RECORD_EXIT)
		return;
	/* The id ends each of these records. */
	memcpy(&key.id, (const char *)record + record->size - sizeof(key.id), sizeof(key.id));

	const struct owner *const owner = bsearch(&key, clock->owners, clock->stream.view.id_count,
						  sizeof(key), compare_owners);

	if (!owner)
		return;

	struct seen *const seen = &sampler->seen[owner->thread];

	if (record->type == PERF_RECORD_FORK) {
		seen->forks++;
		sampler->forks++;
	} else if (record->type == PERF_RECORD_EXIT) {
		seen->exits++;
	} else {
		seen->samples++;
		*(mode == PERF_RECORD_MISC_USER ? &seen->user_ns : &seen->kernel_ns) +=
			(double)clock->period;
	}
}

void sampler_next_slice(struct sampler *sampler)
{
	memset(sampler->seen, 0, sampler->thread_count * sizeof(*sampler->seen));
	sampler->has_gaps = false;
	sampler->doubt.variance_per_period = 0;
	for (struct clock *clock = sampler->clocks; clock <= sampler->clocks + sampler->may_slow;
	     clock++)
		for (size_t cpu = 0; cpu < clock->group->cpus.count; cpu++)
			if (ring_drain(&clock->stream.taps[cpu].ring, clock->stream.unsplit,
				       note_record, clock) > RING_BYTES - RING_MARGIN)
				sampler->has_gaps = true;
}

struct measure sampler_measure(const struct sampler *sampler, size_t index, uint64_t ns)
{
	const struct seen *const seen = &sampler->seen[index];
	const uint64_t period = sampler->clocks[sampler->pace].period;
	struct measure measure = { .weights = { .user = seen->user_ns, .kernel = seen->kernel_ns },
				   .spoiled = sampler->has_gaps };
	int64_t samples = seen->samples;

	/* A clock's first sample comes after a whole period, and stands for all of it. */
	if (sampler->ran[index] < sampler->clocks[FAST].period) {
		ns += sampler->ran[index];
		if (ns < sampler->clocks[FAST].period && samples == 0)
			return (struct measure){ .too_soon = true };
	}
	if (!sampler->sees_kernel) {
		/* A task that exits leaves half a period unsampled, on average. */
		const double due_ns = (double)ns - seen->exits * (double)period / 2;
		/* Part of a period with no sample in it says nothing of the mode. */
		const int64_t surely_due = (int64_t)(ns / period) - seen->forks - seen->exits;

		/* Chance can make this negative in one slice; the sum is what is used. */
		measure.weights.kernel = due_ns - seen->user_ns;
		if (surely_due > samples)
			samples = surely_due;
	}
	measure.samples = (double)samples;
	measure.evidence = measure.samples / SAMPLES_NEEDED;
	return measure;
}

void sampler_add_time(struct sampler *sampler, size_t index, uint64_t ns)
{
	/* A slice whose samples agree may still hold a little of the other mode. */
	static const double least_spread = 0.01;
	const double user = ns ? sampler->seen[index].user_ns / (double)ns : 0;
	const double per_period = MAX(user * (1 - user), least_spread) * (double)ns;

	sampler->ran[index] += ns;
	sampler->doubt.time += (double)ns;
	sampler->doubt.variance += per_period * (double)sampler->clocks[sampler->pace].period;
	sampler->doubt.variance_per_period += per_period;
}

/* Each task has a clock on each CPU. Of a child's clocks, only one is known to have run. */
static uint64_t clocks_that_ran(const struct sampler *sampler)
{
	const struct clock *const fast = &sampler->clocks[FAST];
	uint64_t clocks = sampler->forks;

	group_read(fast->group);
	for (size_t site = 0; site < group_site_count(fast->group); site++)
		clocks += fast->stream.counter->history[site].now.reading.count > 0;
	return clocks;
}

double sampler_missed(const struct sampler *sampler)
{
	uint64_t ns = 0;

	for (size_t i = 0; i < sampler->thread_count; i++)
		ns += sampler->ran[i];

	const double due = (double)ns / (double)sampler->clocks[FAST].period;

	/* So short a run has no estimate to doubt. */
	if (due < SAMPLES_NEEDED)
		return 0;

	const double missed = (double)clocks_that_ran(sampler) / 2;

	return missed < due ? missed / due : 1;
}
