/* SPDX-License-Identifier: MIT */
#include "tools/perfdata/perf_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

/* Copying would be half of a report's time, and a map of the whole file would count as memory. */
enum { WINDOW_SIZE = 1 << 20 };

/* How many times its packed size a zstd stream may grow to, past a first allowance. */
enum { UNPACK_MAX_RATIO = 4096, UNPACK_ALLOWANCE_MIB = 64 };

enum unpack_status { UNPACK_RECORD, UNPACK_NEEDS_MORE, UNPACK_DAMAGED, UNPACK_TOO_LARGE };

struct unpacker {
	void *stream;
	struct cursor piece;
	uint64_t packed, unpacked;
	size_t start, end; /* of what has not been handed out */
	char buffer[2 * (UINT16_MAX + 1)];
};

static const char damaged[] = "the file is damaged";
static const char cut_short[] = "the file is cut short";

static uint64_t *end_of_part(const struct records *records)
{
	return records->part ? &records->file->parts.items[records->part - 1].end
			     : &records->file->data_end;
}

static bool stop(struct records *records, uint64_t position, const char *reason)
{
	struct perf_file *const file = records->file;

	records->has_stopped = true;
	records->plain_end = 0;
	*end_of_part(records) = position;
	if (!file->partial)
		file->partial = text_format(file->strings, "%s at byte %" PRIu64, reason, position);
	return false;
}

void records_reject(struct records *records, const struct record *record)
{
	stop(records, record->position, damaged);
}

/* The bytes at the present position that are both in the buffer and in the file's data. */
static uint64_t available(const struct records *records)
{
	const uint64_t buffer_end = records->buffer_position + records->buffer_size;
	const uint64_t end =
		buffer_end < *end_of_part(records) ? buffer_end : *end_of_part(records);

	return end > records->position ? end - records->position : 0;
}

static void drop_window(struct records *records)
{
	if (records->buffer_size)
		munmap(records->buffer, records->buffer_size);
	records->buffer_size = 0;
}

static bool refill(struct records *records, size_t needed)
{
	const int fd = records->part ? records->file->parts.items[records->part - 1].fd
				     : records->file->fd;
	const uint64_t start = records->position - records->position % (uint64_t)getpagesize();
	struct stat status;

	drop_window(records);
	if (fstat(fd, &status) < 0 || (uint64_t)status.st_size <= records->position)
		return stop(records, records->position, cut_short);

	const size_t size = (size_t)MIN((uint64_t)status.st_size - start, WINDOW_SIZE);

	records->buffer = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, (off_t)start);
	if (records->buffer == MAP_FAILED)
		return stop(records, records->position, strerror(errno));
	records->buffer_position = start;
	records->buffer_size = size;
	return available(records) >= needed || stop(records, records->position, cut_short);
}

/* The `size` bytes at the present position, or NULL once reading has stopped. */
static inline const char *peek(struct records *records, size_t size)
{
	if (available(records) < size && !refill(records, size))
		return NULL;
	return records->buffer + (records->position - records->buffer_position);
}

static bool read_from_file(struct records *records, struct record *record)
{
	struct perf_event_header header;
	const char *bytes;

	if (records->position >= *end_of_part(records) || !(bytes = peek(records, sizeof(header))))
		return false;
	memcpy(&header, bytes, sizeof(header));
	record->header = header;
	record->position = records->position;
	if (header.size < sizeof(header)) {
		records_reject(records, record);
		return false;
	}
	bytes = peek(records, header.size);
	if (!bytes)
		return false;
	record->whole = (struct cursor){ bytes, header.size, false };
	record->body =
		(struct cursor){ bytes + sizeof(header), header.size - sizeof(header), false };
	records->position += header.size;
	/* This one is followed by data that its header does not count. */
	if (header.type == PERFDATA_RECORD_TRACING_DATA)
		records->position += cursor_u32(&record->body);
	return true;
}

static bool refuse(struct records *records, uint64_t position)
{
	records->file->is_refused = true;
	return stop(records, position, "it cannot be unpacked");
}

static int decompress(struct unpacker *unpacker)
{
#ifdef HAVE_ZSTD
	if (!unpacker->stream)
		unpacker->stream = cli_must(ZSTD_createDStream());

	ZSTD_inBuffer in = { unpacker->piece.next, unpacker->piece.left, 0 };
	ZSTD_outBuffer out = { unpacker->buffer, sizeof(unpacker->buffer), unpacker->end };
	const size_t result = ZSTD_decompressStream(unpacker->stream, &out, &in);

	cursor_take(&unpacker->piece, in.pos);
	unpacker->packed += in.pos;
	unpacker->unpacked += out.pos - unpacker->end;
	unpacker->end = out.pos;
	return ZSTD_isError(result) ? -EINVAL : 0;
#else
	return unpacker->piece.left ? -ENOTSUP : 0;
#endif
}

/* Turns the pieces of a zstd stream back into records, a buffer at a time. */
static enum unpack_status unpacker_next(struct unpacker *unpacker, struct cursor *record)
{
	for (;;) {
		struct cursor held = { unpacker->buffer + unpacker->start,
				       unpacker->end - unpacker->start, false };
		struct perf_event_header header = { .size = sizeof(header) };

		if (held.left >= sizeof(header))
			memcpy(&header, held.next, sizeof(header));
		if (header.size < sizeof(header))
			return UNPACK_DAMAGED;
		if (held.left >= header.size) {
			*record = cursor_take(&held, header.size);
			unpacker->start += header.size;
			return UNPACK_RECORD;
		}
		/* Only a full buffer can have left output behind in the decoder. */
		if (!unpacker->piece.left && unpacker->end < sizeof(unpacker->buffer))
			return UNPACK_NEEDS_MORE;
		memmove(unpacker->buffer, held.next, held.left);
		unpacker->start = 0;
		unpacker->end = held.left;
		if (decompress(unpacker) < 0)
			return UNPACK_DAMAGED;
		if (unpacker->unpacked >
		    ((uint64_t)UNPACK_ALLOWANCE_MIB << 20) + UNPACK_MAX_RATIO * unpacker->packed)
			return UNPACK_TOO_LARGE;
	}
}

static void start_unpacking(struct records *records, struct record *record)
{
#ifndef HAVE_ZSTD
	cli_error("%s has compressed records, and this opev was built without zstd",
		  records->file->name);
	cli_hint("record without -z, or unpack it with 'perf inject -i IN -o OUT'");
	refuse(records, record->position);
#endif
	if (!records->unpacker)
		records->unpacker = cli_must(calloc(1, sizeof(*records->unpacker)));
	if (record->header.type == PERFDATA_RECORD_COMPRESSED2)
		record->body = cursor_take(&record->body, cursor_u64(&record->body));
	if (record->body.failed)
		records_reject(records, record);
	records->packed_position = record->position;
	records->unpacker->piece = record->body;
}

static bool take_unpacked(struct records *records, enum unpack_status status, struct record *record)
{
	if (status == UNPACK_DAMAGED)
		return stop(records, records->packed_position, damaged);
	if (status == UNPACK_TOO_LARGE) {
		cli_error("%s has compressed records that expand more than %d times",
			  records->file->name, UNPACK_MAX_RATIO);
		cli_hint("if it is sound, unpack it with 'perf inject -i IN -o OUT'");
		return refuse(records, records->packed_position);
	}
	record->position = records->packed_position;
	record->body = record->whole;
	cursor_copy(&record->body, &record->header, sizeof(record->header));
	return true;
}

static bool next_in_part(struct records *records, struct record *record)
{
	while (!records->has_stopped) {
		const enum unpack_status status =
			records->unpacker ? unpacker_next(records->unpacker, &record->whole)
					  : UNPACK_NEEDS_MORE;

		if (status != UNPACK_NEEDS_MORE)
			return take_unpacked(records, status, record);
		if (!read_from_file(records, record))
			return records->unpacker &&
			       records->unpacker->start < records->unpacker->end &&
			       stop(records, records->position, cut_short);
		if (record->header.type != PERFDATA_RECORD_COMPRESSED &&
		    record->header.type != PERFDATA_RECORD_COMPRESSED2)
			return true;
		start_unpacking(records, record);
	}
	return false;
}

bool records_next_slowly(struct records *records, struct record *record)
{
	records->plain_end = 0;
	while (!next_in_part(records, record)) {
		if (records->part == records->file->parts.count || records->file->is_refused)
			return false;

		struct records done = *records;

		memset(records, 0, sizeof(*records));
		records->file = done.file;
		records->part = done.part + 1;
		records->count = done.count;
		records_free(&done);
	}
	if (!records->unpacker)
		records->plain_end = records->position + available(records);
	return true;
}

void records_free(struct records *records)
{
#ifdef HAVE_ZSTD
	if (records->unpacker)
		ZSTD_freeDStream(records->unpacker->stream);
#endif
	free(records->unpacker);
	drop_window(records);
}

static uint64_t word_at(struct cursor body, uint64_t offset)
{
	cursor_take(&body, offset);
	return cursor_u64(&body);
}

/* Counters may differ in their fields, but not in where the id is. */
static struct perf_counter *counter_of_sample(struct perf_file *file, struct cursor body)
{
	const uint64_t before_id =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;

	if (file->counters.count <= 1)
		return file->counters.items;

	const uint64_t fields = file->counters.items->attr.sample_type;
	const uint64_t id = word_at(
		body, fields & PERF_SAMPLE_IDENTIFIER ? 0 : size_of_fields(fields & before_id));

	if (!(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return NULL;
	if (id != file->last_id || !file->last_counter) {
		file->last_id = id;
		file->last_counter = perf_file_counter(file, id);
	}
	return file->last_counter;
}

/* `body` is just past the call chain. */
static void read_stack_dump(const struct perf_event_attr *attr, struct cursor *body,
			    struct perf_sample *sample)
{
	/* PERF_SAMPLE_BRANCH_COUNTERS, which headers before Linux 6.8 lack. */
	const uint64_t branch_counters = UINT64_C(1) << 19;

	if (attr->sample_type & PERF_SAMPLE_RAW)
		cursor_take(body, cursor_u32(body));
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) {
		const uint64_t count = cursor_u64(body);

		cursor_take(body,
			    size_of_fields(attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX));
		cursor_take(body,
			    count * (sizeof(struct perf_branch_entry) +
				     size_of_fields(attr->branch_sample_type & branch_counters)));
	}
	sample_read_stack(attr, body, sample);
}

#define TIME_FORMATS (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* The times stand before a group's counts, and after a lone one. */
static struct cursor take_counts(uint64_t format, struct cursor *body)
{
	const size_t size =
		sizeof(uint64_t) + size_of_fields(format & (PERF_FORMAT_ID | PERFDATA_FORMAT_LOST));

	if (!(format & PERF_FORMAT_GROUP))
		return cursor_take(body, size + size_of_fields(format & TIME_FORMATS));

	const uint64_t count = cursor_u64(body);

	cursor_take(body, size_of_fields(format & TIME_FORMATS));
	return cursor_take(body, count <= UINT16_MAX ? count * size : UINT64_MAX);
}

uint64_t sample_next_count(const struct perf_event_attr *attr, struct cursor *counts, uint64_t *id)
{
	const uint64_t count = cursor_u64(counts), format = attr->read_format;

	cursor_take(counts, format & PERF_FORMAT_GROUP ? 0 : size_of_fields(format & TIME_FORMATS));
	*id = cursor_u64(counts);
	cursor_take(counts, size_of_fields(format & PERFDATA_FORMAT_LOST));
	return count;
}

bool record_sample(struct perf_file *file, const struct record *record, struct perf_sample *sample)
{
	struct cursor body = record->body;

	sample->counter = counter_of_sample(file, body);
	if (!sample->counter)
		return false;

	const struct perf_event_attr *const attr = &sample->counter->attr;
	const uint64_t fields = attr->sample_type;

	if (fields & PERF_SAMPLE_IDENTIFIER)
		cursor_u64(&body);
	sample->address = fields & PERF_SAMPLE_IP ? cursor_u64(&body) : 0;
	sample->pid = fields & PERF_SAMPLE_TID ? cursor_u32(&body) : NO_ID;
	sample->tid = fields & PERF_SAMPLE_TID ? cursor_u32(&body) : NO_ID;
	sample->time = fields & PERF_SAMPLE_TIME ? cursor_u64(&body) : 0;
	if (!file->has_times)
		sample->time = record->serial;
	cursor_take(&body, size_of_fields(fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
						    PERF_SAMPLE_STREAM_ID)));
	sample->cpu = NO_ID;
	if (fields & PERF_SAMPLE_CPU) {
		sample->cpu = cursor_u32(&body);
		cursor_u32(&body);
	}
	if (fields & PERF_SAMPLE_PERIOD)
		sample->period = cursor_u64(&body);
	else
		sample->period = attr->freq || !attr->sample_period ? 1 : attr->sample_period;
	if (fields & PERF_SAMPLE_READ)
		sample->counts = take_counts(attr->read_format, &body);

	const uint64_t depth = fields & PERF_SAMPLE_CALLCHAIN ? cursor_u64(&body) : 0;

	sample->chain = cursor_take(&body, depth * sizeof(uint64_t));
	sample->registers_abi = PERF_SAMPLE_REGS_ABI_NONE;
	if (fields & PERF_SAMPLE_STACK_USER)
		read_stack_dump(attr, &body, sample);
	return !body.failed && depth <= UINT16_MAX;
}

uint64_t record_id(const struct perf_file *file, const struct record *record)
{
	const uint64_t from_id = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;

	if (!file->counters.items || !file->counters.items->attr.sample_id_all)
		return 0;

	const uint64_t fields = file->counters.items->attr.sample_type, size = record->body.left;

	if (fields & PERF_SAMPLE_IDENTIFIER)
		return word_at(record->body, size - sizeof(uint64_t));
	return fields & PERF_SAMPLE_ID
		       ? word_at(record->body, size - size_of_fields(fields & from_id))
		       : 0;
}

uint64_t record_time(const struct perf_file *file, const struct record *record)
{
	const uint64_t from_time = PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
				   PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	const struct perf_counter *counter = file->counters.items;
	const uint64_t size = record->body.left;

	if (!counter || !counter->attr.sample_id_all)
		return 0;
	/* Records that the recorder made up have the id 0, and the first counter's fields. */
	if (counter->attr.sample_type & PERF_SAMPLE_IDENTIFIER) {
		const struct perf_counter *const own =
			perf_file_counter(file, record_id(file, record));

		counter = own ? own : counter;
	}
	if (!(counter->attr.sample_type & PERF_SAMPLE_TIME))
		return 0;
	return word_at(record->body, size - size_of_fields(counter->attr.sample_type & from_time));
}
