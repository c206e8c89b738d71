/* SPDX-License-Identifier: MIT */
#include "tools/record/profile.h"

#include "tools/cli.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	RECORD_ALIGN = sizeof(uint64_t),
	/* A ring with less room than this may have turned a record away. */
	RING_MARGIN = PATH_MAX + 256,
};

/* How each sample of opev's starts. */
struct sample_start {
	struct perf_event_header header;
	uint64_t id, address;
	uint32_t pid, tid;
	uint64_t time;
};

struct drain {
	struct profile *profile;
	struct stream *stream;
	const struct tap *tap;
};

/*
 * Writes a record that starts with `size` bytes at `header`. If it is of the kernel's kind, it
 * ends in a sample id of `stream` with time 0, which readers take as before all else.
 */
static void put_record(struct profile *profile, struct perf_event_header *header, size_t size,
		       const char *text, const struct stream *stream)
{
	struct writer *const writer = &profile->writer;
	const size_t zeros = stream && (stream->attr.sample_type & PERF_SAMPLE_CPU) ? 3 : 2;

	header->size = (uint16_t)(size + (text ? writer_text_size(text, RECORD_ALIGN) : 0) +
				  (stream ? (zeros + 1) * sizeof(uint64_t) : 0));
	writer_put(writer, header, size);
	if (text)
		writer_put_text(writer, text, RECORD_ALIGN);
	if (!stream)
		return;
	for (size_t i = 0; i < zeros; i++)
		writer_put_u64(writer, 0);
	writer_put_u64(writer, stream->ids[0]);
}

static void put_attrs(struct profile *profile)
{
	const struct streams *const streams = profile->streams;
	struct writer *const writer = &profile->writer;
	struct perfdata_section ids = { .offset = writer->offset };

	for (size_t i = 0; i < streams->count; i++)
		writer_put(writer, streams->items[i].ids,
			   streams->items[i].id_count * sizeof(uint64_t));
	for (size_t i = 0; i < streams->count; i++) {
		ids.offset += ids.size;
		ids.size = streams->items[i].id_count * sizeof(uint64_t);
		writer_put(writer, &streams->items[i].attr, sizeof(struct perf_event_attr));
		writer_put(writer, &ids, sizeof(ids));
	}
}

/* The features have the names too, but only a finished file has features. */
static void put_name(struct profile *profile, const struct stream *stream)
{
	struct perfdata_event_update update = { .header.type = PERFDATA_RECORD_EVENT_UPDATE,
						.type = PERFDATA_UPDATE_NAME,
						.id = stream->ids[0] };
	char *const name = cli_must(strndup(stream->name, PATH_MAX));

	if (stream->id_count)
		put_record(profile, &update.header, sizeof(update), name, NULL);
	free(name);
}

void profile_begin(struct profile *profile, int fd, struct streams *streams)
{
	struct perfdata_header *const header = &profile->header;

	*profile = (struct profile){ .writer = writer_new(fd), .streams = streams };
	header->magic = PERFDATA_MAGIC;
	header->size = header->attrs.offset = sizeof(*header);
	header->attr_size = sizeof(struct perf_event_attr) + sizeof(struct perfdata_section);
	for (size_t i = 0; i < streams->count; i++)
		header->attrs.offset += streams->items[i].id_count * sizeof(uint64_t);
	header->attrs.size = streams->count * header->attr_size;
	header->data.offset = header->attrs.offset + header->attrs.size;
	writer_put(&profile->writer, header, sizeof(*header));
	put_attrs(profile);
	for (size_t i = 0; i < streams->count; i++)
		put_name(profile, &streams->items[i]);
	writer_flush(&profile->writer);
}

void profile_add_mapping(struct profile *profile, struct perfdata_mmap2 mapping, const char *name)
{
	mapping.header.type = PERF_RECORD_MMAP2;
	put_record(profile, &mapping.header, sizeof(mapping), name,
		   streams_tracker(profile->streams));
}

void profile_add_thread(struct profile *profile, int process, int thread, const char *name)
{
	struct perfdata_comm comm = { .header.type = PERF_RECORD_COMM,
				      .pid = (uint32_t)process,
				      .tid = (uint32_t)thread };

	put_record(profile, &comm.header, sizeof(comm), name, streams_tracker(profile->streams));
}

static void note_sample(const struct drain *drain, struct sample_start *sample)
{
	struct profile *const profile = drain->profile;

	sample->id = drain->tap->id;
	drain->stream->totals.samples++;
	drain->stream->totals.saw_outsiders |=
		sample->pid == 0 &&
		(sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
	if (!profile->first_time || sample->time < profile->first_time)
		profile->first_time = sample->time;
	if (sample->time > profile->last_time)
		profile->last_time = sample->time;
}

static void note_mapping(const struct drain *drain, struct perfdata_mmap2 *mapping)
{
	/* The mark may be left over from another profiler's copy of the record. */
	if (!drain->stream->attr.build_id)
		mapping->header.misc &= (uint16_t)~PERF_RECORD_MISC_MMAP_BUILD_ID;
	images_identify(&drain->profile->images, mapping, (const char *)(mapping + 1));
}

static void copy_record(void *user, const struct perf_event_header *record)
{
	const struct drain *const drain = user;
	struct stream_totals *const totals = &drain->stream->totals;
	void *const copy = writer_reserve(&drain->profile->writer, record->size);

	memcpy(copy, record, record->size);
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		note_sample(drain, copy);
		break;
	case PERF_RECORD_MMAP2:
		note_mapping(drain, copy);
		totals->mappings++;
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

static void drain_stream(struct profile *profile, struct stream *stream)
{
	for (struct tap *tap = stream->taps; tap->fds; tap++) {
		const size_t size = ring_drain(&tap->ring, copy_record,
					       &(struct drain){ profile, stream, tap });

		if (size)
			tap->was_full = size + RING_MARGIN > tap->ring.size;
	}
}

void profile_drain(struct profile *profile)
{
	struct perf_event_header round = { .type = PERFDATA_RECORD_FINISHED_ROUND };
	const uint64_t start = profile->writer.offset;

	/* Mappings go first, so that a file that is cut short has those of its samples. */
	drain_stream(profile, streams_tracker(profile->streams));
	for (struct stream *stream = profile->streams->items; stream->event; stream++)
		drain_stream(profile, stream);
	if (profile->writer.offset != start)
		put_record(profile, &round, sizeof(round), NULL, NULL);
	writer_flush(&profile->writer);
}

void profile_add_losses(struct profile *profile, const struct stream *stream)
{
	struct perfdata_lost_samples losses = { .header.type = PERF_RECORD_LOST_SAMPLES,
						.count = stream->totals.lost };

	if (losses.count)
		put_record(profile, &losses.header, sizeof(losses), NULL, stream);
}

void profile_add_running_time(struct profile *profile, const struct stream *stream,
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
			     .id = stream->ids[0] },
	};

	put_record(profile, &record.header, sizeof(record) - (has_lost ? 0 : sizeof(uint64_t)),
		   NULL, stream);
}

void profile_end_data(struct profile *profile)
{
	writer_flush(&profile->writer);
	profile->header.data.size = profile->writer.offset - profile->header.data.offset;
}

void profile_seal(struct profile *profile)
{
	struct writer *const writer = &profile->writer;
	const off_t data_end = (off_t)(profile->header.data.offset + profile->header.data.size);

	writer_patch(writer, 0, &profile->header, sizeof(profile->header));
	/* In an unfinished file, part of the features would be read as records. */
	if (writer->error && lseek(writer->fd, 0, SEEK_END) > data_end &&
	    ftruncate(writer->fd, data_end) < 0)
		cli_warning("the profile ends in bytes that are not records");
}

void profile_free(struct profile *profile)
{
	images_free(&profile->images);
	writer_free(&profile->writer);
}
