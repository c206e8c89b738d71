/* SPDX-License-Identifier: MIT */
/*
 * Sampling, on a meter with OPEV_METER_SAMPLES. Each counter of its plans is a stream, which is
 * opened for each thread on each CPU, and sends its records through a ring on each CPU.
 *
 *	opev_meter_add()		plans resolved with OPEV_RESOLVE_SAMPLING
 *	opev_stream_set_attr()		each stream's rate and fields
 *	opev_meter_add_tracker()
 *	opev_meter_open()		the results have each event's refusal and name, but no value
 *	opev_meter_map()
 *	opev_meter_start()		then opev_meter_wait() and opev_stream_drain(), in turn
 *	opev_meter_stop()		then drain once more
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
	const struct opev_event *event;	    /* NULL for the tracker */
	const struct opev_counter *counter; /* the same */
	size_t index;			    /* the event's number in the meter */
	const struct opev_cgroup *cgroup;   /* that it is kept to, or NULL */
	const int *cpus;		    /* where it is opened; it may have none */
	size_t cpu_count;
	/* From opev_meter_map() on. */
	const uint64_t *ids; /* the kernel's, for each of its descriptors */
	size_t id_count;
	size_t ring_bytes;
	/* From opev_meter_stop() on. */
	uint64_t count, enabled, running;
	uint64_t lost; /* records; the kernel tells only if read_format keeps PERF_FORMAT_LOST */
};

/**
 * @param meter A meter with OPEV_METER_SAMPLES.
 * @param index From 0, in the order of the plans' counters.
 * @return The stream, which the meter lends, or NULL past the last.
 */
struct opev_stream *opev_meter_stream(const struct opev_meter *meter, size_t index);

/**
 * Gets a stream's attributes. Opening may change them: it takes out kernel mode if that is not
 * permitted, and build ids and the count of losses if the kernel is too old for them.
 * @param stream A stream.
 * @param attr Is cleared for `attr_size` bytes and filled in.
 * @return 0, or -EINVAL if they do not fit.
 */
int opev_stream_attr(const struct opev_stream *stream, struct perf_event_attr *attr,
		     size_t attr_size);

/**
 * Sets them, except for read_format, disabled, inherit and enable_on_exec, which are the meter's.
 * @param stream A stream of a meter that is not yet open.
 * @param attr What opev_stream_attr() gave, with a period or a frequency and a sample_type.
 * @return 0, or -E2BIG if it sets something that the library was built too early to know.
 */
int opev_stream_set_attr(struct opev_stream *stream, const struct perf_event_attr *attr,
			 size_t attr_size);

/**
 * Adds the last stream, on every CPU. It takes no samples, but tells of forks, execs and mappings,
 * in rings that samples cannot fill. A meter that samples needs one.
 * @param meter A meter with OPEV_METER_SAMPLES that has all its plans and is not yet open.
 * @return 0, -EINVAL for any other meter, or -ENOMEM.
 */
int opev_meter_add_tracker(struct opev_meter *meter);

/**
 * Maps every ring, or none.
 * @param meter An open meter.
 * @param bytes The size of each, and twice the tracker's; 0 for as much as is useful and allowed.
 * @return 0; -EPERM at the limit on locked memory; or another negative errno.
 */
int opev_meter_map(struct opev_meter *meter, size_t bytes);

/** Starts the tracker ahead of opev_meter_start(), so that /proc can be read with no gap. */
void opev_meter_start_tracker(struct opev_meter *meter);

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

/**
 * @param meter A meter that has been stopped.
 * @return For how many nanoseconds the target ran while it was being sampled, by the tracker. An
 *	event whose streams' `running` adds up to less was off the PMU for the rest. For a
 *	cgroup, take its streams' `enabled` instead.
 */
uint64_t opev_meter_sampled_time(const struct opev_meter *meter);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
