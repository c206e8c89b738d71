/* SPDX-License-Identifier: MIT */
/*
 * Sampling, on a meter with OPEV_METER_SAMPLES. Each counter of its plans is a stream, which is
 * opened for each thread on each CPU, and sends its records through a ring on each CPU. One more
 * stream, the last, takes no samples but tells of the tasks: their forks, execs and mappings.
 *
 *	opev_meter_add()	plans that were resolved with OPEV_RESOLVE_SAMPLING
 *	opev_meter_stream()	set the rate and the sample_type in each one's attr
 *	opev_meter_open()	the results have each event's refusal and name, but no value
 *	opev_meter_map()
 *	opev_meter_start()	then opev_meter_wait() and opev_stream_drain(), in turn
 *	opev_meter_stop()	then drain once more
 *
 * Each stream has rings of its own. A busy event then cannot crowd a rare one out, a loss is known
 * by its event, and so is a sample: when one fault or switch triggers several counters, many
 * kernels since 6.3 give all their samples the first one's id.
 */
#ifndef OPEV_SAMPLE_H
#define OPEV_SAMPLE_H

#include <opev-count.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct opev_stream {
	const struct opev_event *event;	    /* NULL for the stream of tasks */
	const struct opev_counter *counter; /* the same */
	size_t index;			    /* the event's number in the meter */
	const struct opev_cgroup *cgroup;   /* that it is kept to, or NULL */
	const int *cpus;		    /* where it is opened; it may have none */
	size_t cpu_count;
	/* From opev_meter_map() on. */
	const uint64_t *ids; /* the kernel's, for each of its descriptors */
	size_t id_count;
	size_t ring_bytes;
	/*
	 * From opev_meter_stop() on. The stream of tasks needs no PMU, so its `running` is how long
	 * the target ran while being sampled: an event with less was off the PMU for the rest. For
	 * a cgroup, compare with the event's own `enabled` instead.
	 */
	uint64_t count, enabled, running;
	/* From the records that have been drained. A stop adds the losses that none told of. */
	uint64_t lost, dropped; /* at a full ring; by the hardware */
	uint64_t samples, forks, throttled;
	bool overflowed;    /* a ring was full */
	bool may_have_lost; /* more than `lost`, which the kernel is too old to say */

	bool is_grouped;	  /* its event was typed in braces */
	const char *name;	  /* the event's, until the caller gives it another */
	size_t number;		  /* as for opev_meter_stream() */
	struct opev_stream *next; /* NULL for the last */
	/*
	 * The meter's own, of attr->size bytes. Leave read_format, disabled, inherit and
	 * enable_on_exec as they are. Opening takes out kernel mode if that is not permitted, and
	 * build ids and the count of losses if the kernel is too old for them.
	 */
	struct perf_event_attr *attr;
};

/**
 * @param meter A meter with OPEV_METER_SAMPLES.
 * @param index From 0, in the order of the plans' counters.
 * @return The stream, which the meter lends, or NULL past the last.
 */
struct opev_stream *opev_meter_stream(const struct opev_meter *meter, size_t index);

/**
 * Maps every ring, or none, after which it may be tried again. The stream of tasks starts here,
 * unless it waits for a child's exec, so that /proc can then be read with no gap.
 * @param meter An open meter.
 * @param bytes The size of each, and twice the tasks'; 0 for as much as is useful and allowed.
 * @return 0; -EPERM at the limit on locked memory; or another negative errno.
 */
int opev_meter_map(struct opev_meter *meter, size_t bytes);

/**
 * Returns when a ring is half full, `other_fd` is readable, or the time is up.
 * @param meter A meter that is mapped.
 * @param other_fd A descriptor, or -1.
 * @param timeout_ms As for poll().
 */
void opev_meter_wait(struct opev_meter *meter, int other_fd, int timeout_ms);

/* The record is whole, aligned to 8 bytes, and lent for the call. `id` is one of the stream's. */
typedef void opev_record_fn(void *user, const struct perf_event_header *record, uint64_t id);

/**
 * Visits the records that a stream's rings hold, and gives their room back.
 * @param stream A stream of a meter that is mapped.
 * @param visit Is called for each record, with `user`.
 * @return Whether a ring, when it last held anything, may have been too full to take a record.
 */
bool opev_stream_drain(struct opev_stream *stream, opev_record_fn *visit, void *user);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
