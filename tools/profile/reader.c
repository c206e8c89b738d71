/* SPDX-License-Identifier: MIT */
/* The first pass over a file: all that must be known before a sample can be placed. */
#include "tools/profile/reader.h"

static void note_sample(struct reader *reader, const struct record *record)
{
	struct perf_sample sample;

	reader->history.has_guest_samples |=
		(record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) >=
		PERF_RECORD_MISC_GUEST_KERNEL;
	reader->history.has_outsiders |= record_is_of_outsider(&reader->file, record);
	if (!reader->wants_times || !record_sample(&reader->file, record, &sample))
		return;
	if (!reader->first_time || sample.time < reader->first_time)
		reader->first_time = sample.time;
	if (sample.period && attr_has_episodes(&sample.counter->attr))
		sample.time += sample.period - 1;
	if (sample.time > reader->last_time)
		reader->last_time = sample.time;
}

static void note_deferred_chain(struct reader *reader, struct cursor body)
{
	const uint64_t cookie = cursor_u64(&body), depth = cursor_u64(&body);
	const struct cursor addresses = cursor_take(&body, depth * sizeof(uint64_t));

	if (reader->deferred.key_offset && addresses.left)
		*(struct deferred_chain *)pool_intern(&reader->deferred, &cookie, sizeof(cookie)) =
			(struct deferred_chain){ pool_intern(&reader->deferred_addresses,
							     addresses.next, addresses.left),
						 addresses.left, cookie };
}

int reader_read_history(struct reader *reader)
{
	struct perf_file *const file = &reader->file;
	struct records records = { .file = file, .position = file->data_start };
	struct record record;
	int result = 0;

	while (result == 0 && records_next(&records, &record)) {
		const uint32_t type = record.header.type;

		if (type == PERF_RECORD_SAMPLE)
			note_sample(reader, &record);
		else if (type == PERFDATA_RECORD_DEFERRED_CHAIN)
			note_deferred_chain(reader, record.body);
		else if (type > (type < PERFDATA_RECORD_FIRST ? PERFDATA_RECORD_DEFERRED_CHAIN
							      : PERFDATA_RECORD_LAST))
			reader->unknown_records++;
		else if (type >= PERFDATA_RECORD_FIRST)
			result = perf_file_describe(file, &record.header, &record.body);
		else if (!losses_note(file, &record) ||
			 !history_note(&reader->history, file, &record))
			records_reject(&records, &record);
	}
	records_free(&records);
	history_finish(&reader->history, file, reader->profile);
	return file->is_refused ? -EINVAL : result;
}
