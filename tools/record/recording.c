/* SPDX-License-Identifier: MIT */
#include "tools/record/recording.h"

#include "support/attr.h"
#include "support/clock.h"

/* How each sample of opev's starts. */
struct sample_start {
	struct perf_event_header header;
	uint64_t id, address;
	uint32_t pid, tid;
	uint64_t time;
};

struct throttle_start {
	struct perf_event_header header;
	uint64_t time, id;
};

void recording_begin(struct recording *recording, int fd)
{
	recording->clock =
		(struct perfdata_clock_data){ .version = 1,
					      .clock = CLOCK_MONOTONIC,
					      .wall_time = clock_ns(CLOCK_REALTIME),
					      .sample_time = monotonic_ns() - clock_offset_ns() };
	recording->generators = generators_new();
	recording->builds = builds_new(recording->options->cache_bytes);
	for (const struct opev_stream *stream = recording->streams->first; stream;
	     stream = stream->next) {
		struct perf_event_attr *const attr =
			arena_copy(&cli_arena, stream->attr, sizeof(*attr));

		if (stream_is_timed(stream))
			attr->sample_period = 0;
		if (recording->options->unwinds)
			attr->sample_type &=
				~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
		LIST_ADD(NULL, &recording->file.events,
			 (struct written_event){ attr, stream->name, stream->ids,
						 stream->id_count });
	}
	perf_output_begin(&recording->file, fd);
}

void recording_put(struct recording *recording, const struct opev_stream *stream,
		   struct perf_event_header *header, size_t size, const char *text)
{
	perf_output_record(&recording->file, header, size, text,
			   &recording->file.events.items[stream->number]);
}

void recording_doubt(struct recording *recording, const struct opev_stream *stream,
		     const struct opev_doubt *doubts)
{
	FOR_EACH_DOUBT(doubt, doubts) {
		struct stored_doubt stored = { stream ? (uint32_t)stream->number : UINT32_MAX,
					       NULL };
		struct opev_doubt one = *doubt;

		one.next = NULL;
		doubts_add(&cli_arena, &stored.doubt, &one);
		LIST_ADD(&cli_arena, &recording->doubts, stored);
		if (one.is_partial || one.hint)
			doubts_warn(&one);
	}
}

static void look_at_mapping(struct recording *recording, const struct perfdata_mmap2 *mapping,
			    const char *name)
{
	if ((mapping->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER ||
	    (mapping->header.misc & PERF_RECORD_MISC_MMAP_DATA))
		return;
	recording->saw_compat |= mapping_is_compat(mapping->start, name);
	generators_note_mapping(&recording->generators, mapping->pid, name);
	builds_note_mapping(&recording->builds, mapping, name);
}

void recording_add_mapping(struct recording *recording, struct perfdata_mmap2 mapping,
			   const char *name)
{
	mapping.header.type = PERF_RECORD_MMAP2;
	look_at_mapping(recording, &mapping, name);
	recording_put(recording, recording->streams->tasks, &mapping.header, sizeof(mapping), name);
}

void recording_add_thread(struct recording *recording, int process, int thread, const char *name)
{
	struct perfdata_comm comm = { .header.type = PERF_RECORD_COMM,
				      .pid = (uint32_t)process,
				      .tid = (uint32_t)thread };

	recording_put(recording, recording->streams->tasks, &comm.header, sizeof(comm), name);
}

/* The record's size in the profile, which is less if its copy of the stack goes to the spool. */
static uint16_t look_at_sample(struct recording *recording, const struct sample_start *start)
{
	const struct perf_event_attr *const attr = recording->draining->attr;
	const uint64_t fields = attr->sample_type;
	struct cursor rest = { (const char *)(start + 1), start->header.size - sizeof(*start),
			       false };
	struct perf_sample sample = { .tid = start->tid };

	builds_note_addresses(
		&recording->builds,
		(struct cursor){ (const char *)&start->address, sizeof(uint64_t), false },
		sizeof(uint64_t));
	if (!(fields & PERF_SAMPLE_CALLCHAIN))
		return start->header.size;
	cursor_take(&rest, size_of_fields(fields & (PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)));
	builds_note_addresses(&recording->builds,
			      cursor_take(&rest, cursor_u64(&rest) * sizeof(uint64_t)),
			      sizeof(uint64_t));
	if (!(fields & PERF_SAMPLE_STACK_USER))
		return start->header.size;
	if (fields & PERF_SAMPLE_RAW)
		cursor_take(&rest, cursor_u32(&rest));

	const uint16_t size = (uint16_t)(start->header.size - rest.left);

	sample_read_stack(attr, &rest, &sample);

	const struct cursor news =
		!recording->spool
			? sample.stack
			: spool_put(recording->spool, recording->file.writer.offset, &sample);

	builds_note_addresses(&recording->builds, news,
			      sample.registers_abi == PERF_SAMPLE_REGS_ABI_32 ? sizeof(uint32_t)
									      : sizeof(uint64_t));
	return recording->options->unwinds ? size : start->header.size;
}

static void note_sample(struct recording *recording, struct sample_start *sample, uint64_t id)
{
	sample->id = id;
	recording->saw_outsiders |=
		sample->pid == 0 &&
		(sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
	if (!recording->file.first_time || sample->time < recording->file.first_time)
		recording->file.first_time = sample->time;
	if (sample->time > recording->file.last_time)
		recording->file.last_time = sample->time;
}

static void note_mapping(struct recording *recording, struct perfdata_mmap2 *mapping)
{
	/* The mark may be left over from another profiler's copy of the record. */
	if (!recording->streams->tasks->attr->build_id)
		mapping->header.misc &= (uint16_t)~PERF_RECORD_MISC_MMAP_BUILD_ID;
	mapped_files_identify(&recording->file.mapped, mapping, (const char *)(mapping + 1));
	look_at_mapping(recording, mapping, (const char *)(mapping + 1));
}

static void copy_record(void *user, const struct perf_event_header *record, uint64_t id)
{
	struct recording *const recording = user;
	struct perf_event_header header = *record;

	if (header.type == PERF_RECORD_SAMPLE)
		header.size = look_at_sample(recording, (const void *)record);

	void *const copy =
		memcpy(writer_reserve(&recording->file.writer, header.size), record, header.size);
	const struct perfdata_task *const task = copy;

	memcpy(copy, &header, sizeof(header));
	if (record->type == PERF_RECORD_SAMPLE)
		note_sample(recording, copy, id);
	else if (record->type == PERF_RECORD_MMAP2)
		note_mapping(recording, copy);
	/* A counter that took another's place, in a cgroup made again, is not in the file's list.
	 */
	else if (record->type == PERF_RECORD_LOST)
		((struct perfdata_lost *)copy)->id = id;
	else if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE)
		((struct throttle_start *)copy)->id = id;
	else if (record->type == PERF_RECORD_FORK)
		generators_note_fork(&recording->generators, task->parent_pid, task->pid);
}

void recording_drain(struct recording *recording)
{
	struct perf_event_header round = { .type = PERFDATA_RECORD_FINISHED_ROUND };
	const uint64_t start = recording->file.writer.offset;

	/* Mappings go first, so that a file that is cut short has those of its samples. */
	opev_stream_drain(recording->streams->tasks, copy_record, recording);
	for (struct opev_stream *stream = recording->streams->first; stream->event;
	     stream = stream->next) {
		recording->draining = stream;
		opev_stream_drain(stream, copy_record, recording);
	}
	if (recording->file.writer.offset != start)
		perf_output_record(&recording->file, &round, sizeof(round), NULL, NULL);
	writer_flush(&recording->file.writer);
}

void recording_free(struct recording *recording)
{
	generators_free(&recording->generators);
	builds_free(&recording->builds);
	spool_free(recording->spool);
	perf_output_free(&recording->file);
}
