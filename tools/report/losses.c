/* SPDX-License-Identifier: MIT */
#include "tools/report/losses.h"

#include "tools/perfdata/printable.h"

#include <inttypes.h>

/* In the `misc` of a LOST_SAMPLES record: a BPF filter dropped them on purpose. */
enum { MISC_FILTERED = 1 << 15 };

static struct counter_losses *losses_of(struct perf_file *file, uint64_t id)
{
	struct perf_counter *const counter =
		file->counter_count == 1 ? file->counters : perf_file_counter(file, id);

	return counter ? &counter->losses : &file->stray_losses;
}

static void note_running_time(struct perf_file *file, struct cursor body)
{
	const uint32_t pid = cursor_u32(&body);
	struct perfdata_reading reading = { 0 };

	cursor_u32(&body);
	cursor_copy(&body, &reading, offsetof(struct perfdata_reading, lost));
	/* perf's own are about one thread each. */
	if (pid == NO_ID && reading.running < reading.enabled)
		losses_of(file, reading.id)->time_off =
			1 - (double)reading.running / (double)reading.enabled;
}

static void note_lost_samples(struct perf_file *file, const struct record *record, uint64_t count)
{
	struct counter_losses *const losses = losses_of(file, record_id(file, record));

	if (record_time(file, record))
		losses->in_hardware += count;
	else if (!(record->header.misc & MISC_FILTERED))
		losses->summed += count;
}

bool losses_note(struct perf_file *file, const struct record *record)
{
	struct cursor body = record->body;

	if (record->header.type == PERF_RECORD_LOST) {
		struct counter_losses *const losses = losses_of(file, cursor_u64(&body));

		losses->in_rings += cursor_u64(&body);
	} else if (record->header.type == PERF_RECORD_LOST_SAMPLES) {
		note_lost_samples(file, record, cursor_u64(&body));
	} else if (record->header.type == PERF_RECORD_THROTTLE) {
		cursor_u64(&body);
		losses_of(file, cursor_u64(&body))->throttled++;
	} else if (record->header.type == PERF_RECORD_READ) {
		note_running_time(file, body);
	}
	return !body.failed;
}

static void account_for_event(const struct perf_file *file, const struct perf_counter *counter,
			      uint64_t lost)
{
	const struct counter_losses *const losses = &counter->losses;
	struct event *const event = counter->event;

	event->lost += lost;
	event->throttled += losses->throttled;
	if (event->time_off < losses->time_off)
		event->time_off = losses->time_off;
	if (lost)
		cli_warning("%s: %" PRIu64 " samples of %s were lost in recording", file->name,
			    lost, event->name);
	if (losses->throttled)
		cli_warning("%s: the kernel throttled %s %" PRIu64 " times, so samples are missing",
			    file->name, event->name, losses->throttled);
	if (losses->time_off > 0)
		cli_warning("%s: %s was sampled for only %.1f%% of the time, and is not scaled",
			    file->name, event->name, 100 * (1 - losses->time_off));
}

void losses_account(const struct perf_file *file, struct profile *profile)
{
	const struct perf_counter *const end = file->counters + file->counter_count;
	struct counter_losses all = file->stray_losses;
	size_t sampling = 0;

	for (const struct perf_counter *counter = file->counters; counter < end; counter++) {
		all.in_rings += counter->losses.in_rings;
		all.summed += counter->losses.summed;
		all.in_hardware += counter->losses.in_hardware;
		sampling += !counter->event->is_dummy;
	}

	uint64_t others = all.in_hardware + (all.in_rings > all.summed ? all.in_rings : all.summed);

	for (const struct perf_counter *counter = file->counters; counter < end; counter++) {
		const struct counter_losses *const losses = &counter->losses;
		/* In a ring that events share, a loss is put down to whichever writes next. */
		const uint64_t in_ring =
			all.summed || sampling > 1 ? losses->summed : losses->in_rings;

		if (counter->event->is_dummy)
			continue;
		account_for_event(file, counter, losses->in_hardware + in_ring);
		others -= losses->in_hardware + in_ring;
	}
	profile->lost_records += others;
	if (others)
		cli_warning("%s: %" PRIu64 " records were lost in recording, so samples may be "
			    "missing or in the wrong image",
			    file->name, others);
}
