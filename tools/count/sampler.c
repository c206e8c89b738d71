/* SPDX-License-Identifier: MIT */
#include "tools/count/sampler.h"

#include "tools/session/kernel_file.h"
#include "tools/session/ring.h"
#include "tools/workload/signals.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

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
	size_t thread_count, cpu_count, owner_count;
	int *fds;	    /* for each CPU, one for each thread */
	struct ring *rings; /* for each CPU */
	struct owner *owners;
	struct seen *seen; /* for each thread, in this slice */
	uint64_t *ran;	   /* for each thread, the nanoseconds before this slice */
};

static uint64_t choose_period(void)
{
	const long most = kernel_file_number("/proc/sys/kernel/perf_event_max_sample_rate", 0);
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

static int open_clock(struct sampler *sampler, struct counter_request *request)
{
	const int fd = counter_open(request);

	if ((fd != -EACCES && fd != -EPERM) || sampler->owner_count || !sampler->sees_kernel)
		return fd;
	sampler->sees_kernel = false;
	request->attr.exclude_kernel = request->attr.exclude_hv = 1;
	return counter_open(request);
}

/* The first clock on a CPU gets a ring, and the others write to it. Returns a negative errno. */
static int connect_ring(struct ring *ring, int *ring_fd, int fd)
{
	const size_t pages = RING_BYTES / (size_t)getpagesize();

	if (*ring_fd >= 0)
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, *ring_fd) < 0 ? -errno : 0;
	*ring_fd = fd;
	return ring_map(ring, fd, pages ? pages : 1);
}

static struct refusal open_on_cpu(struct sampler *sampler, const struct sources *sources,
				  const struct ids *threads, struct counter_request *request,
				  size_t cpu)
{
	int ring_fd = -1;

	request->cpu = sources->online.items[cpu];
	for (size_t thread = 0; thread < threads->count; thread++) {
		request->pid = threads->items[thread];

		const int fd = open_clock(sampler, request);

		if (fd == -ESRCH)
			continue;
		if (fd < 0)
			return counter_explain(sources->ctx, request, fd);
		sampler->fds[cpu * threads->count + thread] = fd;

		const int result = connect_ring(&sampler->rings[cpu], &ring_fd, fd);
		struct owner *const owner = &sampler->owners[sampler->owner_count++];

		if (result < 0)
			return (struct refusal){
				.cause = cli_format("no buffer for the samples of an estimate: %s",
						    strerror(-result)),
				.remedy = cli_format(
					"raise kernel.perf_event_mlock_kb or 'ulimit -l'"),
			};
		owner->thread = thread;
		ioctl(fd, PERF_EVENT_IOC_ID, &owner->id);
	}
	return (struct refusal){ 0 };
}

struct sampler *sampler_open(const struct sources *sources, const struct ids *threads,
			     struct refusal *refusal)
{
	struct sampler *const sampler = cli_must(malloc(sizeof(*sampler)));
	const size_t cpus = sources->online.count, clocks = cpus * threads->count;

	*sampler = (struct sampler){
		.period = choose_period(),
		.sees_kernel = true,
		.thread_count = threads->count,
		.cpu_count = cpus,
		.fds = counter_fds_new(clocks),
		.rings = cli_must(calloc(cpus, sizeof(struct ring))),
		.owners = cli_must(calloc(clocks + 1, sizeof(struct owner))),
		.seen = cli_must(calloc(threads->count + 1, sizeof(struct seen))),
		.ran = cli_must(calloc(threads->count + 1, sizeof(uint64_t))),
	};

	/* A counter that is inherited can have a ring only if it is bound to a CPU. */
	struct counter_request request = {
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .config = PERF_COUNT_SW_CPU_CLOCK,
			  .sample_period = sampler->period,
			  .sample_type = PERF_SAMPLE_IDENTIFIER,
			  .task = 1,
			  .sample_id_all = 1,
			  .disabled = 1,
			  .inherit = sources->inherit,
			  .enable_on_exec = sources->at_exec },
		.leader = -1,
	};

	for (size_t cpu = 0; cpu < cpus; cpu++) {
		*refusal = open_on_cpu(sampler, sources, threads, &request, cpu);
		if (refusal->cause) {
			sampler_close(sampler);
			return NULL;
		}
	}
	qsort(sampler->owners, sampler->owner_count, sizeof(struct owner), compare_owners);
	return sampler;
}

void sampler_enable(const struct sampler *sampler)
{
	counter_fds_enable(sampler->fds, sampler->cpu_count * sampler->thread_count);
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler)
		return;
	for (size_t cpu = 0; cpu < sampler->cpu_count; cpu++)
		ring_unmap(&sampler->rings[cpu]);
	counter_fds_free(sampler->fds, sampler->cpu_count * sampler->thread_count);
	free(sampler->rings);
	free(sampler->owners);
	free(sampler->seen);
	free(sampler->ran);
	free(sampler);
}

bool sampler_sees_kernel(const struct sampler *sampler)
{
	return sampler->sees_kernel;
}

static void note_record(void *user, const struct perf_event_header *record)
{
	struct sampler *const sampler = user;
	const unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct owner key;

	if (record->type == PERF_RECORD_THROTTLE)
		sampler->has_gaps = true;
	if (record->type != PERF_RECORD_SAMPLE && record->type != PERF_RECORD_FORK &&
	    record->type != PERF_RECORD_EXIT)
		return;
	/* The id ends each of these records. */
	memcpy(&key.id, (const char *)record + record->size - sizeof(key.id), sizeof(key.id));

	const struct owner *const owner =
		bsearch(&key, sampler->owners, sampler->owner_count, sizeof(key), compare_owners);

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
	memset(sampler->seen, 0, sampler->thread_count * sizeof(*sampler->seen));
	sampler->has_gaps = false;
	for (size_t cpu = 0; cpu < sampler->cpu_count; cpu++)
		if (ring_drain(&sampler->rings[cpu], note_record, sampler) >
		    RING_BYTES - RING_MARGIN)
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
	measure.evidence = (double)samples / SAMPLES_NEEDED;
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

	for (size_t i = 0; i < sampler->cpu_count * sampler->thread_count; i++) {
		uint64_t ns;

		if (sampler->fds[i] >= 0 && read(sampler->fds[i], &ns, sizeof(ns)) > 0 && ns > 0)
			clocks++;
	}
	return clocks;
}

double sampler_missed(const struct sampler *sampler)
{
	uint64_t ns = 0;

	for (size_t i = 0; i < sampler->thread_count; i++)
		ns += sampler->ran[i];

	const double due = (double)ns / (double)sampler->period;

	/* So short a run has no estimate to doubt. */
	if (due < SAMPLES_NEEDED)
		return 0;

	const double missed = (double)clocks_that_ran(sampler) / 2;

	return missed < due ? missed / due : 1;
}
