/* SPDX-License-Identifier: MIT */
#include "count/sampler.h"

#include "count/group.h"
#include "count/refusal.h"
#include "count/stream.h"
#include "support/clock.h"
#include "support/file.h"

#include <stdlib.h>
#include <string.h>

enum {
	/* A golden section of 1 ms, which does not keep step with work that has a round period. */
	PERIOD_NS = 381966,
	SAMPLES_NEEDED = 10,
	RING_BYTES = 64 * 1024,
	/* A ring with less room than this may have turned a record away. */
	RING_MARGIN = 128,
};

struct seen {
	unsigned user, kernel, forks, exits;
};

/* Samples from a thread's children carry the id of the thread's own counter. */
struct owner {
	uint64_t id;
	size_t thread;
};

struct sampler {
	uint64_t period, forks;
	bool sees_kernel, has_gaps;
	struct group *clock;
	struct stream stream;
	struct owner *owners;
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

static void find_owners(struct opev_meter *meter, struct sampler *sampler)
{
	const struct stream *const stream = &sampler->stream;

	sampler->owners = NEW(meter, struct owner, stream->view.id_count);
	for (size_t site = 0, i = 0; site < group_site_count(sampler->clock); site++) {
		if (stream->counter->fds[site] < 0)
			continue;
		sampler->owners[i] =
			(struct owner){ stream->view.ids[i], site % stream->thread_count };
		i++;
	}
	qsort(sampler->owners, stream->view.id_count, sizeof(struct owner), compare_owners);
}

static struct opev_refusal open_clock(struct opev_meter *meter, struct sampler *sampler)
{
	struct perf_event_attr *const attr = &sampler->stream.counter->attr;
	struct failure failure = group_open(meter, sampler->clock);

	sampler->sees_kernel = !is_denied(failure.result);
	if (!sampler->sees_kernel) {
		attr->exclude_kernel = attr->exclude_hv = 1;
		failure = group_open(meter, sampler->clock);
	}
	if (failure.result)
		return refusal_explain(meter, &failure.request, failure.result);

	const int result = stream_map(meter, &sampler->stream, RING_BYTES);

	if (result < 0)
		return REFUSAL(OTHER,
			       arena_printf(&meter->arena,
					    "no buffer for the samples of an estimate: %s",
					    strerror(-result)),
			       "raise kernel.perf_event_mlock_kb or 'ulimit -l'");
	find_owners(meter, sampler);
	return NO_REFUSAL;
}

struct sampler *sampler_open(struct opev_meter *meter, struct opev_refusal *refusal)
{
	struct sampler *const sampler = NEW(meter, struct sampler, 1);
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_CPU_CLOCK,
					      .sample_period = choose_period(),
					      .sample_type = PERF_SAMPLE_IDENTIFIER,
					      .task = 1,
					      .sample_id_all = 1 };

	sampler->period = attr.sample_period;
	sampler->seen = NEW(meter, struct seen, meter->threads.count);
	sampler->ran = NEW(meter, uint64_t, meter->threads.count);
	sampler->clock = group_of_attr(meter, &meter->helpers, attr, &meter->online);
	sampler->stream.counter = sampler->clock->members.items[0];
	*refusal = open_clock(meter, sampler);
	if (refusal->cause)
		sampler_close(sampler);
	return refusal->cause ? NULL : sampler;
}

void sampler_switch(const struct sampler *sampler, bool on)
{
	group_switch(sampler->clock, on);
}

void sampler_close(const struct sampler *sampler)
{
	stream_unmap(&sampler->stream);
	group_close(sampler->clock);
}

bool sampler_sees_kernel(const struct sampler *sampler)
{
	return sampler->sees_kernel;
}

static void note_record(void *user, const struct perf_event_header *record, uint64_t ring_id)
{
	struct sampler *const sampler = user;
	const unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct owner key = { .id = ring_id };

	if (record->type == PERF_RECORD_THROTTLE)
		sampler->has_gaps = true;
	if (record->type != PERF_RECORD_SAMPLE && record->type != PERF_RECORD_FORK &&
	    record->type != PERF_RECORD_EXIT)
		return;
	/* The id ends each of these records. */
	memcpy(&key.id, (const char *)record + record->size - sizeof(key.id), sizeof(key.id));

	const struct owner *const owner = bsearch(
		&key, sampler->owners, sampler->stream.view.id_count, sizeof(key), compare_owners);

	if (!owner)
		return;
	if (record->type == PERF_RECORD_FORK) {
		sampler->seen[owner->thread].forks++;
		sampler->forks++;
	} else if (record->type == PERF_RECORD_EXIT) {
		sampler->seen[owner->thread].exits++;
	} else if (mode == PERF_RECORD_MISC_USER) {
		sampler->seen[owner->thread].user++;
	} else {
		sampler->seen[owner->thread].kernel++;
	}
}

void sampler_next_slice(struct sampler *sampler)
{
	memset(sampler->seen, 0, sampler->stream.thread_count * sizeof(*sampler->seen));
	sampler->has_gaps = false;
	for (size_t cpu = 0; cpu < sampler->clock->cpus.count; cpu++)
		if (ring_drain(&sampler->stream.taps[cpu].ring, sampler->stream.unsplit,
			       note_record, sampler) > RING_BYTES - RING_MARGIN)
			sampler->has_gaps = true;
}

struct measure sampler_measure(const struct sampler *sampler, size_t index, uint64_t ns)
{
	const struct seen *const seen = &sampler->seen[index];
	struct measure measure = { .weights = { .user = seen->user, .kernel = seen->kernel },
				   .spoiled = sampler->has_gaps };
	int64_t samples = (int64_t)seen->user + seen->kernel;

	/* A clock's first sample comes after a whole period, and stands for all of it. */
	if (sampler->ran[index] < sampler->period) {
		ns += sampler->ran[index];
		if (ns < sampler->period && samples == 0)
			return (struct measure){ .too_soon = true };
	}
	if (!sampler->sees_kernel) {
		/* A task that exits leaves half a period unsampled, on average. */
		const double due = (double)ns / (double)sampler->period - seen->exits / 2.0;
		/* Part of a period with no sample in it says nothing of the mode. */
		const int64_t surely_due =
			(int64_t)(ns / sampler->period) - seen->forks - seen->exits;

		/* Chance can make this negative in one slice; the sum is what is used. */
		measure.weights.kernel = due - seen->user;
		if (surely_due > samples)
			samples = surely_due;
	}
	measure.samples = (double)samples;
	measure.evidence = measure.samples / SAMPLES_NEEDED;
	return measure;
}

void sampler_add_time(struct sampler *sampler, size_t index, uint64_t ns)
{
	sampler->ran[index] += ns;
}

/* Each task has a clock on each CPU. Of a child's clocks, only one is known to have run. */
static uint64_t clocks_that_ran(const struct sampler *sampler)
{
	uint64_t clocks = sampler->forks;

	group_read(sampler->clock);
	for (size_t site = 0; site < group_site_count(sampler->clock); site++)
		clocks += sampler->stream.counter->history[site].now.reading.count > 0;
	return clocks;
}

double sampler_missed(const struct sampler *sampler)
{
	uint64_t ns = 0;

	for (size_t i = 0; i < sampler->stream.thread_count; i++)
		ns += sampler->ran[i];

	const double due = (double)ns / (double)sampler->period;

	/* So short a run has no estimate to doubt. */
	if (due < SAMPLES_NEEDED)
		return 0;

	const double missed = (double)clocks_that_ran(sampler) / 2;

	return missed < due ? missed / due : 1;
}
