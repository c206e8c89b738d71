/* SPDX-License-Identifier: MIT */
#include "tools/record/recording.h"

#include "support/clock.h"
#include "tools/common/cli.h"

#include <stdlib.h>
#include <string.h>

/* How each sample of opev's starts. */
struct sample_start {
	struct perf_event_header header;
	uint64_t id, address;
	uint32_t pid, tid;
	uint64_t time;
};

struct drain {
	struct recording *recording;
	struct stream *stream;
};

void recording_begin(struct recording *recording, int fd, struct streams *streams)
{
	struct timespec wall;

	clock_gettime(CLOCK_REALTIME, &wall);
	*recording = (struct recording){
		.streams = streams,
		.clock = { .version = 1,
			   .clock = CLOCK_MONOTONIC,
			   .wall_time =
				   (uint64_t)wall.tv_sec * NS_PER_SECOND + (uint64_t)wall.tv_nsec,
			   .sample_time = monotonic_ns() },
		.generators = generators_new(),
	};
	for (const struct stream *stream = streams->items; stream < streams->items + streams->count;
	     stream++)
		CLI_APPEND(&recording->file.events,
			   (struct written_event){ &stream->attr, stream->name, stream->open->ids,
						   stream->open->id_count });
	perf_output_begin(&recording->file, fd);
}

/* `stream` is the one in whose name the record is written. */
static void put_record(struct recording *recording, struct perf_event_header *header, size_t size,
		       const char *text, const struct stream *stream)
{
	perf_output_record(
		&recording->file, header, size, text,
		stream ? &recording->file.events.items[stream - recording->streams->items] : NULL);
}

static void look_at_mapping(struct recording *recording, const struct perfdata_mmap2 *mapping,
			    const char *name)
{
	if ((mapping->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER ||
	    (mapping->header.misc & PERF_RECORD_MISC_MMAP_DATA))
		return;
	generators_note_mapping(&recording->generators, mapping->pid, name);
	/*
	 * On whole CPUs, this would copy every container on the machine, with samples or
	 * without.
	 */
	if (streams_tracker(recording->streams)->attr.inherit)
		contained_files_note(&recording->contained, mapping, name);
}

void recording_add_mapping(struct recording *recording, struct perfdata_mmap2 mapping,
			   const char *name)
{
	mapping.header.type = PERF_RECORD_MMAP2;
	look_at_mapping(recording, &mapping, name);
	put_record(recording, &mapping.header, sizeof(mapping), name,
		   streams_tracker(recording->streams));
}

void recording_add_thread(struct recording *recording, int process, int thread, const char *name)
{
	struct perfdata_comm comm = { .header.type = PERF_RECORD_COMM,
				      .pid = (uint32_t)process,
				      .tid = (uint32_t)thread };

	put_record(recording, &comm.header, sizeof(comm), name,
		   streams_tracker(recording->streams));
}

static void note_sample(const struct drain *drain, const struct sample_start *sample)
{
	struct recording *const recording = drain->recording;

	drain->stream->totals.samples++;
	drain->stream->totals.saw_outsiders |=
		sample->pid == 0 &&
		(sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
	if (!recording->file.first_time || sample->time < recording->file.first_time)
		recording->file.first_time = sample->time;
	if (sample->time > recording->file.last_time)
		recording->file.last_time = sample->time;
}

static void note_mapping(const struct drain *drain, struct perfdata_mmap2 *mapping)
{
	/* The mark may be left over from another profiler's copy of the record. */
	if (!drain->stream->attr.build_id)
		mapping->header.misc &= (uint16_t)~PERF_RECORD_MISC_MMAP_BUILD_ID;
	mapped_files_identify(&drain->recording->file.mapped, mapping, (const char *)(mapping + 1));
	look_at_mapping(drain->recording, mapping, (const char *)(mapping + 1));
}

static void note_fork(const struct drain *drain, const struct perfdata_task *task)
{
	drain->stream->totals.forks++;
	generators_note_fork(&drain->recording->generators, task->parent_pid, task->pid);
}

static void copy_record(void *user, const struct perf_event_header *record, uint64_t id)
{
	const struct drain *const drain = user;
	struct stream_totals *const totals = &drain->stream->totals;
	void *const copy = writer_reserve(&drain->recording->file.writer, record->size);

	memcpy(copy, record, record->size);
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		((struct sample_start *)copy)->id = id;
		note_sample(drain, copy);
		break;
	case PERF_RECORD_MMAP2:
		note_mapping(drain, copy);
		break;
	case PERF_RECORD_FORK:
		note_fork(drain, copy);
		break;
	case PERF_RECORD_LOST:
		totals->lost += ((const struct perfdata_lost *)copy)->count;
		break;
	case PERF_RECORD_LOST_SAMPLES:
		totals->dropped += ((const struct perfdata_lost_samples *)copy)->count;
		break;
	case PERF_RECORD_THROTTLE:
		totals->throttled++;
		break;
	default:
		break;
	}
}

static void drain_stream(struct recording *recording, struct stream *stream)
{
	stream->totals.was_full =
		opev_stream_drain(stream->open, copy_record, &(struct drain){ recording, stream });
}

void recording_drain(struct recording *recording)
{
	struct perf_event_header round = { .type = PERFDATA_RECORD_FINISHED_ROUND };
	const uint64_t start = recording->file.writer.offset;

	/* Mappings go first, so that a file that is cut short has those of its samples. */
	drain_stream(recording, streams_tracker(recording->streams));
	for (struct stream *stream = recording->streams->items; stream->event; stream++)
		drain_stream(recording, stream);
	if (recording->file.writer.offset != start)
		put_record(recording, &round, sizeof(round), NULL, NULL);
	writer_flush(&recording->file.writer);
}

void recording_add_losses(struct recording *recording, const struct stream *stream)
{
	struct perfdata_lost_samples losses = { .header.type = PERF_RECORD_LOST_SAMPLES,
						.count = stream->totals.lost };

	if (losses.count)
		put_record(recording, &losses.header, sizeof(losses), NULL, stream);
}

void recording_add_running_time(struct recording *recording, const struct stream *stream,
				const struct opev_reading *reading)
{
	const bool has_lost = stream->attr.read_format & PERFDATA_FORMAT_LOST;
	struct perfdata_read record = {
		.header.type = PERF_RECORD_READ,
		.pid = UINT32_MAX,
		.tid = UINT32_MAX,
		.reading = { .count = reading->count,
			     .enabled = reading->enabled,
			     .running = reading->running,
			     .id = stream->open->ids[0] },
	};

	put_record(recording, &record.header, sizeof(record) - (has_lost ? 0 : sizeof(uint64_t)),
		   NULL, stream);
}

void recording_free(struct recording *recording)
{
	generators_free(&recording->generators);
	contained_files_free(&recording->contained);
	free(recording->doubts.items);
	perf_output_free(&recording->file);
}
