/* SPDX-License-Identifier: MIT */
#include "tools/perfdata/perf_output.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { BUFFER_BYTES = 256 * 1024 };

static void write_at(struct writer *writer, uint64_t offset, const unsigned char *bytes,
		     size_t size)
{
	for (size_t done = 0; done < size && !writer->error;) {
		const ssize_t length =
			pwrite(writer->fd, bytes + done, size - done, (off_t)(offset + done));

		if (length > 0)
			done += (size_t)length;
		else
			writer->error = length < 0 ? errno : EIO;
	}
}

void writer_flush(struct writer *writer)
{
	write_at(writer, writer->offset - writer->used, writer->buffer, writer->used);
	writer->used = 0;
}

void writer_patch(struct writer *writer, uint64_t offset, const void *bytes, size_t size)
{
	writer_flush(writer);
	write_at(writer, offset, bytes, size);
}

void *writer_reserve(struct writer *writer, uint16_t size)
{
	if (writer->used + size > BUFFER_BYTES)
		writer_flush(writer);
	writer->used += size;
	writer->offset += size;
	return writer->buffer + writer->used - size;
}

void writer_put(struct writer *writer, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size; done += UINT16_MAX) {
		const uint16_t part =
			size - done < UINT16_MAX ? (uint16_t)(size - done) : UINT16_MAX;

		memcpy(writer_reserve(writer, part), (const unsigned char *)bytes + done, part);
	}
}

void writer_put_u32(struct writer *writer, size_t number)
{
	writer_put(writer, &(uint32_t){ (uint32_t)number }, sizeof(uint32_t));
}

void writer_put_u64(struct writer *writer, uint64_t number)
{
	writer_put(writer, &number, sizeof(number));
}

size_t writer_text_size(const char *text, size_t multiple)
{
	return (strlen(text) / multiple + 1) * multiple;
}

void writer_put_text(struct writer *writer, const char *text, size_t multiple)
{
	const uint16_t padding = (uint16_t)(writer_text_size(text, multiple) - strlen(text));

	writer_put(writer, text, strlen(text));
	memset(writer_reserve(writer, padding), 0, padding);
}

void writer_put_string(struct writer *writer, const char *text)
{
	writer_put_u32(writer, writer_text_size(text, PERFDATA_STRING_ALIGN));
	writer_put_text(writer, text, PERFDATA_STRING_ALIGN);
}

enum { RECORD_ALIGN = sizeof(uint64_t), WORD_BITS = 64 };

void perf_output_record(struct perf_output *file, struct perf_event_header *header, size_t size,
			const char *text, const struct written_event *event)
{
	struct writer *const writer = &file->writer;
	const size_t zeros = event && (event->attr->sample_type & PERF_SAMPLE_CPU) ? 3 : 2;

	header->size = (uint16_t)(size + (text ? writer_text_size(text, RECORD_ALIGN) : 0) +
				  (event ? (zeros + 1) * sizeof(uint64_t) : 0));
	writer_put(writer, header, size);
	if (text)
		writer_put_text(writer, text, RECORD_ALIGN);
	if (!event)
		return;
	for (size_t i = 0; i < zeros; i++)
		writer_put_u64(writer, 0);
	writer_put_u64(writer, event->ids[0]);
}

static void put_attrs(struct perf_output *file)
{
	const struct written_event *const events = file->events.items;
	struct writer *const writer = &file->writer;
	struct perfdata_section ids = { .offset = writer->offset };

	for (size_t i = 0; i < file->events.count; i++)
		writer_put(writer, events[i].ids, events[i].id_count * sizeof(uint64_t));
	for (size_t i = 0; i < file->events.count; i++) {
		ids.offset += ids.size;
		ids.size = events[i].id_count * sizeof(uint64_t);
		writer_put(writer, events[i].attr, sizeof(struct perf_event_attr));
		writer_put(writer, &ids, sizeof(ids));
	}
}

/* The features have the names too, but only a finished file has features. */
static void put_name(struct perf_output *file, const struct written_event *event)
{
	struct perfdata_event_update update = { .header.type = PERFDATA_RECORD_EVENT_UPDATE,
						.type = PERFDATA_UPDATE_NAME,
						.id = event->ids[0] };
	char *const name = cli_must(strndup(event->name, PATH_MAX));

	perf_output_record(file, &update.header, sizeof(update), name, NULL);
	free(name);
}

void perf_output_begin(struct perf_output *file, int fd)
{
	struct perfdata_header *const header = &file->header;

	file->writer = (struct writer){ .fd = fd, .buffer = cli_must(malloc(BUFFER_BYTES)) };
	header->magic = PERFDATA_MAGIC;
	header->size = header->attrs.offset = sizeof(*header);
	header->attr_size = sizeof(struct perf_event_attr) + sizeof(struct perfdata_section);
	for (size_t i = 0; i < file->events.count; i++)
		header->attrs.offset += file->events.items[i].id_count * sizeof(uint64_t);
	header->attrs.size = file->events.count * header->attr_size;
	header->data.offset = header->attrs.offset + header->attrs.size;
	writer_put(&file->writer, header, sizeof(*header));
	put_attrs(file);
	for (size_t i = 0; i < file->events.count; i++)
		if (file->events.items[i].id_count)
			put_name(file, &file->events.items[i]);
	writer_flush(&file->writer);
}

static void put_events(struct perf_output *file)
{
	struct writer *const writer = &file->writer;

	writer_put_u32(writer, file->events.count);
	writer_put_u32(writer, sizeof(struct perf_event_attr));
	for (size_t i = 0; i < file->events.count; i++) {
		const struct written_event *const event = &file->events.items[i];

		writer_put(writer, event->attr, sizeof(*event->attr));
		writer_put_u32(writer, event->id_count);
		writer_put_string(writer, event->name);
		writer_put(writer, event->ids, event->id_count * sizeof(uint64_t));
	}
}

static void put_own_feature(struct writer *writer, const struct written_feature *feature,
			    void *user)
{
	uint64_t head[] = { feature->number, 0 };
	const uint64_t start = writer->offset;

	writer_put(writer, head, sizeof(head));
	feature->write(user, writer);
	head[1] = writer->offset - start - sizeof(head);
	writer_patch(writer, start, head, sizeof(head));
}

static void put_features(struct perf_output *file, const struct written_feature *features,
			 size_t count, void *user)
{
	static const struct written_feature known[] = {
		{ .number = PERFDATA_FEATURE_BUILD_ID },
		{ PERFDATA_FEATURE_VERSION, .text = PACKAGE_STRING },
		{ .number = PERFDATA_FEATURE_EVENT_DESC },
		{ .number = PERFDATA_FEATURE_SAMPLE_TIME }
	};
	const struct written_feature *by_number[PERFDATA_FEATURE_BITS] = { 0 };
	struct perfdata_section sections[ARRAY_LENGTH(by_number)] = { 0 }, *section = sections;
	struct writer *const writer = &file->writer;
	const uint64_t table = writer->offset;

	for (size_t i = 0; i < ARRAY_LENGTH(known); i++)
		by_number[known[i].number] = &known[i];
	for (size_t i = 0; i < count; i++)
		by_number[features[i].number] = &features[i];
	for (unsigned number = 0; number < PERFDATA_FIRST_OWN_FEATURE; number++)
		writer_put(writer, sections, by_number[number] ? sizeof(*sections) : 0);
	for (unsigned number = 0; number < PERFDATA_FIRST_OWN_FEATURE; number++) {
		const struct written_feature *const feature = by_number[number];

		if (!feature)
			continue;
		section->offset = writer->offset;
		if (feature->write)
			feature->write(user, writer);
		else if (feature->text)
			writer_put_string(writer, feature->text);
		else if (number == PERFDATA_FEATURE_BUILD_ID)
			mapped_files_write(&file->mapped, writer);
		else if (number == PERFDATA_FEATURE_EVENT_DESC)
			put_events(file);
		else
			writer_put(writer, (uint64_t[]){ file->first_time, file->last_time },
				   2 * sizeof(uint64_t));
		for (size_t i = 0; number == PERFDATA_FEATURE_VERSION && i < count; i++)
			if (features[i].number >= PERFDATA_FIRST_OWN_FEATURE)
				put_own_feature(writer, &features[i], user);
		section->size = writer->offset - section->offset;
		section++;
		file->header.features[number / WORD_BITS] |= UINT64_C(1) << number % WORD_BITS;
	}
	writer_patch(writer, table, sections, (size_t)(section - sections) * sizeof(*sections));
}

void perf_output_finish(struct perf_output *file, const struct written_feature *features,
			size_t count, void *user)
{
	struct writer *const writer = &file->writer;
	const off_t data_end = (off_t)writer->offset;

	writer_flush(writer);
	file->header.data.size = writer->offset - file->header.data.offset;
	put_features(file, features, count, user);
	writer_patch(writer, 0, &file->header, sizeof(file->header));
	/* In an unfinished file, part of the features would be read as records. */
	if (writer->error && lseek(writer->fd, 0, SEEK_END) > data_end &&
	    ftruncate(writer->fd, data_end) < 0)
		cli_warning("the profile ends in bytes that are not records");
}

void perf_output_free(struct perf_output *file)
{
	free(file->events.items);
	pool_free(&file->mapped);
	free(file->writer.buffer);
}
