/* SPDX-License-Identifier: MIT */
#include "estimate/mode_clock.h"

#include "estimate/cpu_clock.h"
#include "sample/stream.h"
#include "support/clock.h"
#include "support/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	/* A golden section of 1 ms, which does not keep step with work that has a round period. */
	PERIOD_NS = 381966,
	SLOW_PERIODS = 8,
	CPU_PERIODS = 2,
	SAMPLES_NEEDED = 10,
	RING_BYTES = 64 * 1024,
	/* A ring with less room than this may have turned a record away. */
	RING_MARGIN = 128,
};

/* A new period would not reach the tasks that have inherited a timer, so there are two. */
enum pace { FAST, SLOW, PACES };

struct seen {
	unsigned samples, forks, exits;
	double user_ns, kernel_ns; /* a sample stands for its clock's period */
};

struct timer {
	struct mode_clock *clock;
	struct open_group *group;
	struct stream stream;
	uint64_t period;
	size_t *threads; /* for each of the stream's ids, which a thread's children share */
};

/* How well the tasks' time is known, in this interval. All is in nanoseconds, or their squares. */
struct precision {
	double time, variance;
	double variance_per_period; /* of the last slice, had its period been 1 */
};

struct mode_clock {
	struct timer timers[PACES];
	enum pace pace;
	bool sees_kernel, has_children, has_gaps, may_slow;
	struct cpu_clock *cpu_clock; /* or NULL */
	bool is_on_cpus;	     /* and the slow timer only tells which tasks there are */
	uint64_t forks, slice_forks;
	double time, slice_time; /* for which the tasks ran, in nanoseconds */
	struct precision precision;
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

static int compare_ids(const void *left, const void *right)
{
	const uint64_t *const a = left, *const b = right;

	return (*a > *b) - (*a < *b);
}

static void find_threads(struct open_groups *groups, struct timer *timer)
{
	timer->threads = NEW(groups, size_t, timer->stream.view.id_count);
	for (size_t site = 0, i = 0; timer->threads && site < group_site_count(timer->group);
	     site++)
		if (timer->stream.counter->fds[site] >= 0)
			timer->threads[i++] = site % groups->threads.count;
}

static struct opev_refusal open_timer(struct open_groups *groups, struct mode_clock *clock,
				      enum pace pace, uint64_t period)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_CPU_CLOCK,
					      .sample_period = period,
					      .sample_type =
						      PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID,
					      .exclude_kernel = !clock->sees_kernel,
					      .exclude_hv = !clock->sees_kernel,
					      .task = 1,
					      .sample_id_all = 1 };
	struct timer *const timer = &clock->timers[pace];

	*timer = (struct timer){
		clock, group_of_attr(groups, &groups->helpers, attr, &groups->scope->online),
		.period = period
	};
	if (!timer->group)
		return REFUSAL(OTHER, "out of memory", NULL);
	timer->stream.counter = timer->group->members.items[0];
	timer->stream.counter->attr.enable_on_exec &= pace == FAST;

	struct open_failure failure;
	const int opened = group_open(groups, timer->group, &failure);
	const int result = opened < 0 ? opened : stream_map(groups, &timer->stream, RING_BYTES);
	struct opev_refusal refusal = NO_REFUSAL;

	if (groups->arena.has_failed)
		refusal = REFUSAL(OTHER, "out of memory", NULL);
	else if (opened < 0)
		refusal = refusal_explain(groups, &failure.request, opened);
	else if (result < 0)
		refusal = REFUSAL(OTHER,
				  arena_printf(&groups->arena,
					       "no buffer for the samples of an estimate: %s",
					       strerror(-result)),
				  "raise kernel.perf_event_mlock_kb or 'ulimit -l'");
	else
		find_threads(groups, timer);
	if (refusal.cause) {
		stream_unmap(&timer->stream);
		group_close(timer->group);
	}
	return refusal;
}

struct mode_clock *mode_clock_open(struct open_groups *groups, struct opev_refusal *refusal)
{
	struct mode_clock *const clock = NEW(groups, struct mode_clock, 1);
	const uint64_t period = choose_period();

	if (!clock)
		return NULL;
	clock->thread_count = groups->threads.count;
	clock->seen = NEW(groups, struct seen, clock->thread_count);
	clock->ran = NEW(groups, uint64_t, clock->thread_count);
	clock->has_children = groups->scope->opts.target != OPEV_TARGET_THREADS;
	clock->sees_kernel = true;
	*refusal = open_timer(groups, clock, FAST, period);
	if (is_denied(-refusal->error)) {
		clock->sees_kernel = false;
		*refusal = open_timer(groups, clock, FAST, period);
	}
	if (refusal->cause)
		return NULL;
	if (open_timer(groups, clock, SLOW, SLOW_PERIODS * period).cause)
		return clock;
	/* A thread with a result of its own cannot lean on the others' samples. */
	clock->may_slow =
		clock->thread_count == 1 || !scope_has(groups->scope, OPEV_METER_SEPARATE);
	if (clock->sees_kernel && clock->has_children)
		clock->cpu_clock = cpu_clock_open(groups, CPU_PERIODS * period);
	return clock;
}

void mode_clock_switch(const struct mode_clock *clock, bool on)
{
	group_switch(clock->timers[clock->pace].group, on);
	if (clock->is_on_cpus)
		cpu_clock_switch(clock->cpu_clock, on);
}

/* Slowing down overlaps the timers for a moment, and speeding up leaves a gap: the two cancel. */
static void set_pace(struct mode_clock *clock, enum pace pace, bool is_running)
{
	if (is_running && pace != clock->pace) {
		group_switch(clock->timers[SLOW].group, pace == SLOW);
		group_switch(clock->timers[FAST].group, pace == FAST);
	}
	clock->pace = pace;
}

/* Whether the starts of tasks take so much of all the time, or much more of the last slice's. */
static bool are_brief(const struct mode_clock *clock)
{
	enum { FEW = 4 };
	static const double of_all = 0.01, of_slice = 0.1;
	const double period = (double)clock->timers[FAST].period;

	return clock->forks > FEW &&
	       ((double)clock->forks * period > of_all * clock->time ||
		(double)clock->slice_forks * period > of_slice * clock->slice_time);
}

void mode_clock_choose_pace(struct mode_clock *clock)
{
	/* The standard error to keep to, until so much time has had the fast clock. */
	static const double goal = 0.007, enough_ns = 1.5e9;
	const struct precision *const precision = &clock->precision;
	const double period = (double)clock->timers[SLOW].period, allowed = goal * precision->time;
	const bool is_known =
		precision->time > enough_ns ||
		precision->variance + precision->variance_per_period * period < allowed * allowed;
	/* Each task goes unsampled for part of a period on each CPU that it uses. */
	const bool are_few = (double)(clock->thread_count + clock->forks) * period < 2 * allowed;

	if (clock->cpu_clock && clock->is_on_cpus != are_brief(clock)) {
		clock->is_on_cpus = !clock->is_on_cpus;
		cpu_clock_switch(clock->cpu_clock, clock->is_on_cpus);
	}
	set_pace(clock, clock->is_on_cpus || (clock->may_slow && is_known && are_few) ? SLOW : FAST,
		 true);
}

void mode_clock_next_interval(struct mode_clock *clock, bool is_running)
{
	clock->precision = (struct precision){ 0 };
	set_pace(clock, clock->is_on_cpus ? SLOW : FAST, is_running);
}

/* The groups are among the helpers, which their owner closes. */
void mode_clock_close(struct mode_clock *clock)
{
	for (enum pace pace = FAST; pace < PACES; pace++)
		stream_unmap(&clock->timers[pace].stream);
	cpu_clock_close(clock->cpu_clock);
}

bool mode_clock_sees_kernel(const struct mode_clock *clock)
{
	return clock->sees_kernel;
}

static void note_sample(struct seen *seen, bool in_user_mode, uint64_t period)
{
	seen->samples++;
	*(in_user_mode ? &seen->user_ns : &seen->kernel_ns) += (double)period;
}

static void note_cpu_sample(void *user, size_t thread, bool in_user_mode)
{
	struct mode_clock *const clock = user;

	note_sample(&clock->seen[thread], in_user_mode, CPU_PERIODS * clock->timers[FAST].period);
}

/* The records that are asked for. */
union record {
	struct {
		struct perf_event_header header;
		uint64_t id;
		uint32_t process, task;
	} sample;
	struct {
		struct perf_event_header header;
		uint32_t process, parent_process, task, parent;
		uint64_t time;
		uint32_t writer_process, writer;
		uint64_t id;
	} life; /* a fork or an exit */
};

static void note_record(void *user, const struct perf_event_header *header, uint64_t ring_id)
{
	const struct timer *const timer = user;
	struct mode_clock *const clock = timer->clock;
	const union record *const record = (const void *)header;
	const uint64_t *const ids = timer->stream.view.ids;
	const bool is_sample = header->type == PERF_RECORD_SAMPLE;

	(void)ring_id;
	clock->has_gaps |= header->type == PERF_RECORD_THROTTLE;
	if (!is_sample && header->type != PERF_RECORD_FORK && header->type != PERF_RECORD_EXIT)
		return;

	/* The kernel gives ids in the order of opening. */
	const uint64_t *const found =
		bsearch(is_sample ? &record->sample.id : &record->life.id, ids,
			timer->stream.view.id_count, sizeof(*ids), compare_ids);

	if (!found)
		return;

	struct known_task task = { is_sample ? record->sample.task : record->life.task,
				   (uint32_t)timer->threads[found - ids], NOT_ENDED };
	struct seen *const seen = &clock->seen[task.thread];

	if (header->type == PERF_RECORD_EXIT) {
		seen->exits++;
		task.ended = record->life.time;
	} else if (header->type == PERF_RECORD_FORK && clock->has_children) {
		seen->forks++;
		clock->slice_forks++;
		cpu_clock_tell(clock->cpu_clock,
			       (struct known_task){ record->life.parent, task.thread, NOT_ENDED });
	} else if (is_sample && !clock->is_on_cpus) {
		note_sample(seen,
			    (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER,
			    timer->period);
	}
	cpu_clock_tell(clock->cpu_clock, task);
}

void mode_clock_next_slice(struct mode_clock *clock)
{
	memset(clock->seen, 0, clock->thread_count * sizeof(*clock->seen));
	clock->has_gaps = false;
	clock->precision.variance_per_period = clock->slice_time = 0;
	clock->slice_forks = 0;
	for (struct timer *timer = clock->timers; timer < clock->timers + PACES; timer++)
		for (size_t cpu = 0; cpu < timer->stream.ring_count; cpu++)
			if (ring_drain(&timer->stream.rings[cpu].ring, timer->stream.unsplit,
				       note_record, timer) > RING_BYTES - RING_MARGIN)
				clock->has_gaps = true;
	clock->forks += clock->slice_forks;
	clock->has_gaps |= cpu_clock_drain(clock->cpu_clock, note_cpu_sample, clock);
}

struct measure mode_clock_measure(const struct mode_clock *clock, size_t index, uint64_t ns)
{
	const struct seen *const seen = &clock->seen[index];
	const uint64_t period = clock->timers[clock->pace].period;
	struct measure measure = { .weights = { .user = seen->user_ns, .kernel = seen->kernel_ns },
				   .spoiled = clock->has_gaps };
	int64_t samples = seen->samples;

	/* A task's clock meets it at set ages, so a whole period may go to the wrong mode. */
	if (!clock->is_on_cpus)
		measure.unsure = (double)((seen->forks + (ns && !clock->ran[index])) * period) /
				 NS_PER_SECOND;
	/* A clock's first sample comes after a whole period, and stands for all of it. */
	if (clock->ran[index] < clock->timers[FAST].period) {
		ns += clock->ran[index];
		if (ns < clock->timers[FAST].period && samples == 0)
			return (struct measure){ .unsure = measure.unsure, .too_soon = true };
	}
	if (!clock->sees_kernel) {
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

void mode_clock_add_time(struct mode_clock *clock, size_t index, uint64_t ns)
{
	/* A slice whose samples agree may still hold a little of the other mode. */
	static const double least_spread = 0.01;
	const double user = ns ? clock->seen[index].user_ns / (double)ns : 0;
	const double per_period = MAX(user * (1 - user), least_spread) * (double)ns;

	clock->ran[index] += ns;
	clock->time += (double)ns;
	clock->slice_time += (double)ns;
	clock->precision.time += (double)ns;
	clock->precision.variance += per_period * (double)clock->timers[clock->pace].period;
	clock->precision.variance_per_period += per_period;
}
