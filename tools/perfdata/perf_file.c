/* SPDX-License-Identifier: MIT */
#include "tools/perfdata/perf_file.h"

#include "tools/perfdata/build_id.h"

#include <byteswap.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_COUNTERS = 4096, MAX_SECTION_SIZE = 1 << 30, PIPE_HEADER_SIZE = 16 };

static const char cut_short[] = "the file is cut short";

struct counter_id {
	size_t index;
	uint64_t id;
};

struct listed_build_id {
	const char *build_id;
	char path[];
};

static int refuse(const struct perf_file *file, const char *feature, const char *hint)
{
	cli_error("%s has %s, which opev report cannot read", file->name, feature);
	cli_hint("%s", hint);
	return -EINVAL;
}

static int damaged(const struct perf_file *file, const char *part)
{
	cli_error("%s is cut short or damaged in its %s", file->name, part);
	return -EINVAL;
}

struct perf_counter *perf_file_counter(const struct perf_file *file, uint64_t id)
{
	const struct counter_id *const found = pool_find(&file->counter_ids, &id, sizeof(id));

	return found ? &file->counters.items[found->index] : NULL;
}

const char *perf_file_build_id(const struct perf_file *file, const char *path)
{
	const struct listed_build_id *const found =
		pool_find(&file->build_ids, path, strlen(path) + 1);

	return found ? found->build_id : NULL;
}

static int add_counter(struct perf_file *file, struct cursor attr, struct cursor ids)
{
	struct perf_counter counter = { 0 };

	if (attr.left < PERF_ATTR_SIZE_VER0)
		return damaged(file, "list of events");
	if (file->counters.count == MAX_COUNTERS)
		return refuse(file, "more than 4096 events", "record fewer at a time");
	memcpy(&counter.attr, attr.next,
	       attr.left < sizeof(counter.attr) ? attr.left : sizeof(counter.attr));
	if ((counter.attr.sample_type & PERF_SAMPLE_READ) &&
	    !(counter.attr.read_format & PERF_FORMAT_ID))
		return refuse(file, "counter values without ids in its samples",
			      "sample each event by itself");
	while (ids.left >= sizeof(uint64_t)) {
		const uint64_t id = cursor_u64(&ids);
		const size_t known = file->counter_ids.count;
		struct counter_id *const entry = pool_intern(&file->counter_ids, &id, sizeof(id));

		if (file->counter_ids.count == known)
			return damaged(file, "list of events");
		entry->index = file->counters.count;
	}
	file->has_times &=
		counter.attr.sample_id_all && (counter.attr.sample_type & PERF_SAMPLE_TIME);
	LIST_ADD(NULL, &file->counters, counter);
	file->last_counter = NULL;
	return 0;
}

static void read_build_id(struct perf_file *file, uint16_t misc, struct cursor *body)
{
	const unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct perfdata_build_id entry;

	cursor_copy(body, (char *)&entry + sizeof(entry.header),
		    sizeof(entry) - sizeof(entry.header));

	const char *const path = cursor_text(body);

	if (body->failed || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return;

	const size_t size = misc & PERFDATA_MISC_BUILD_ID_SIZE ? entry.size : sizeof(entry.bytes);
	const char *const build_id = build_id_text(file->strings, entry.bytes, size);
	const size_t known = file->build_ids.count;
	struct listed_build_id *const listed =
		pool_intern(&file->build_ids, path, strlen(path) + 1);

	/* With two for one path, there is no telling which a mapping had. */
	listed->build_id =
		file->build_ids.count > known || listed->build_id == build_id ? build_id : NULL;
}

static void read_build_ids(struct perf_file *file, struct cursor *list)
{
	while (list->left) {
		struct perf_event_header header;

		cursor_copy(list, &header, sizeof(header));

		struct cursor body = cursor_take(list, (uint64_t)header.size - sizeof(header));

		read_build_id(file, header.misc, &body);
	}
}

static void read_event_names(struct perf_file *file, struct cursor *list)
{
	const uint32_t count = cursor_u32(list), attr_size = cursor_u32(list);

	for (size_t i = 0; i < count && !list->failed; i++) {
		cursor_take(list, attr_size);

		const uint32_t id_count = cursor_u32(list);
		const char *const name = cursor_string(list);
		struct cursor ids = cursor_take(list, (uint64_t)id_count * sizeof(uint64_t));
		struct perf_counter *counter = perf_file_counter(file, cursor_u64(&ids));

		if (!counter && i < file->counters.count)
			counter = &file->counters.items[i];
		if (counter && *name)
			counter->name = pool_string(file->strings, name);
	}
}

static void read_groups(struct perf_file *file, struct cursor *list)
{
	for (uint32_t left = cursor_u32(list); left && !list->failed; left--) {
		cursor_string(list);

		const uint64_t leader = cursor_u32(list), count = cursor_u32(list);

		for (size_t i = 0; i < count && leader + i < file->counters.count; i++)
			file->counters.items[leader + i].behind = i;
	}
}

/* The format has no other place for the options of opev record that shape a report. */
static void read_command_line(struct perf_file *file, struct cursor *list)
{
	static const char vmlinux[] = "--vmlinux=";
	const uint32_t count = cursor_u32(list);

	for (size_t i = 0; i < count && !list->failed; i++) {
		const char *const word = cursor_string(list);

		if ((i == 0 && strcmp(text_base_name(word), "opev") != 0) ||
		    strcmp(word, "--") == 0)
			return;
		if (strcmp(word, "--separate-cpu") == 0)
			file->separates_cpus = true;
		else if (strcmp(word, "--separate-thread") == 0)
			file->separates_threads = true;
		else if (strncmp(word, vmlinux, strlen(vmlinux)) == 0)
			file->vmlinux = pool_string(file->strings, word + strlen(vmlinux));
	}
}

static int accept_feature(const struct perf_file *file, uint64_t feature)
{
	if (feature == PERFDATA_FEATURE_AUXTRACE)
		return refuse(file, "a hardware trace (AUXTRACE)", "use perf report");
	if (feature == PERFDATA_FEATURE_STAT)
		return refuse(file, "the counts of perf stat record", "use perf stat report");
	return 0;
}

static void read_feature(struct perf_file *file, uint64_t feature, struct cursor *contents)
{
	if (feature == PERFDATA_FEATURE_BUILD_ID)
		read_build_ids(file, contents);
	else if (feature == PERFDATA_FEATURE_HOSTNAME)
		file->host = pool_string(file->strings, cursor_string(contents));
	else if (feature == PERFDATA_FEATURE_OSRELEASE)
		file->release = pool_string(file->strings, cursor_string(contents));
	else if (feature == PERFDATA_FEATURE_CPUDESC)
		file->cpu_model = pool_string(file->strings, cursor_string(contents));
	else if (feature == PERFDATA_FEATURE_ARCH)
		file->machine = pool_string(file->strings, cursor_string(contents));
	else if (feature == PERFDATA_FEATURE_CLOCK_DATA)
		cursor_copy(contents, &file->clock, sizeof(file->clock));
	else if (feature == PERFDATA_FEATURE_CMDLINE)
		read_command_line(file, contents);
	else if (feature == PERFDATA_FEATURE_GROUP_DESC)
		read_groups(file, contents);
	else if (feature == PERFDATA_FEATURE_EVENT_DESC)
		read_event_names(file, contents);
}

static void read_event_update(struct perf_file *file, struct cursor *body)
{
	const uint64_t type = cursor_u64(body);
	struct perf_counter *const counter = perf_file_counter(file, cursor_u64(body));

	if (counter && type == PERFDATA_UPDATE_NAME && *cursor_text(body))
		counter->name = pool_string(file->strings, cursor_text(body));
}

/* Old pipes name their events by config alone, so a name serves only if that is enough. */
static void read_event_type(struct perf_file *file, struct cursor *body)
{
	const uint64_t config = cursor_u64(body);
	struct perf_counter *named = NULL;

	for (size_t i = 0; i < file->counters.count; i++) {
		if (file->counters.items[i].attr.config != config)
			continue;
		if (named)
			return;
		named = &file->counters.items[i];
	}
	if (named && !named->name && *cursor_text(body))
		named->name = pool_string(file->strings, cursor_text(body));
}

static int read_attr_record(struct perf_file *file, struct cursor *body)
{
	struct cursor start = *body;

	cursor_take(&start, offsetof(struct perf_event_attr, size));

	const struct cursor attr = cursor_take(body, cursor_u32(&start));

	return add_counter(file, attr, *body);
}

int perf_file_describe(struct perf_file *file, const struct perf_event_header *header,
		       struct cursor *body)
{
	if (header->type == PERFDATA_RECORD_ATTR)
		return read_attr_record(file, body);
	if (header->type == PERFDATA_RECORD_AUXTRACE_INFO ||
	    header->type == PERFDATA_RECORD_AUXTRACE)
		return accept_feature(file, PERFDATA_FEATURE_AUXTRACE);
	if (header->type == PERFDATA_RECORD_EVENT_TYPE)
		read_event_type(file, body);
	else if (header->type == PERFDATA_RECORD_BUILD_ID)
		read_build_id(file, header->misc, body);
	else if (header->type == PERFDATA_RECORD_EVENT_UPDATE)
		read_event_update(file, body);
	/* A pipe names features that it does not use, so only their records tell. */
	else if (header->type == PERFDATA_RECORD_FEATURE)
		read_feature(file, cursor_u64(body), body);
	return 0;
}

static bool holds(const struct perf_file *file, struct perfdata_section section)
{
	return section.offset <= file->size && section.size <= file->size - section.offset;
}

char *perf_file_load(const struct perf_file *file, struct perfdata_section section,
		     struct cursor *cursor)
{
	if (!holds(file, section) || section.size > MAX_SECTION_SIZE)
		return NULL;

	const size_t size = (size_t)section.size;
	char *const bytes = cli_must(malloc(size + 1));

	if (pread(file->fd, bytes, size, (off_t)section.offset) != (ssize_t)size) {
		free(bytes);
		return NULL;
	}
	*cursor = (struct cursor){ .next = bytes, .left = size };
	return bytes;
}

static int read_counter(struct perf_file *file, struct cursor entry)
{
	struct perfdata_section section;
	const struct cursor attr = cursor_take(&entry, (uint64_t)entry.left - sizeof(section));
	struct cursor ids;

	cursor_copy(&entry, &section, sizeof(section));

	char *const bytes = perf_file_load(file, section, &ids);
	const int result = bytes ? add_counter(file, attr, ids) : damaged(file, "list of events");

	free(bytes);
	return result;
}

static int read_counters(struct perf_file *file, const struct perfdata_header *header)
{
	struct cursor list;
	char *const bytes = perf_file_load(file, header->attrs, &list);
	int result = 0;

	if (!bytes)
		return damaged(file, "list of events");
	while (result == 0 && list.left)
		result = read_counter(file, cursor_take(&list, header->attr_size));
	free(bytes);
	return result;
}

static void find_own_features(struct perf_file *file, struct perfdata_section version)
{
	const uint64_t end = version.offset + version.size;
	uint32_t text_size = 0;
	uint64_t head[2];

	if (pread(file->fd, &text_size, sizeof(text_size), (off_t)version.offset) < 0)
		return;
	for (uint64_t at = version.offset + sizeof(text_size) + text_size; at < end;
	     at += sizeof(head) + head[1]) {
		if (end - at < sizeof(head) ||
		    pread(file->fd, head, sizeof(head), (off_t)at) != sizeof(head) ||
		    head[0] < PERFDATA_FIRST_OWN_FEATURE || head[1] > end - at - sizeof(head)) {
			file->partial = "its description is damaged";
			return;
		}
		if (head[0] < PERFDATA_FEATURE_BITS)
			file->sections[head[0]] =
				(struct perfdata_section){ at + sizeof(head), head[1] };
	}
}

static void read_feature_section(struct perf_file *file, unsigned feature, uint64_t position)
{
	struct perfdata_section section;
	struct cursor contents;

	if (pread(file->fd, &section, sizeof(section), (off_t)position) != sizeof(section) ||
	    !holds(file, section)) {
		file->partial = cut_short;
		return;
	}
	file->sections[feature] = section;
	if (feature == PERFDATA_FEATURE_VERSION)
		find_own_features(file, section);
	/* A recorder leaves a section empty when it cannot find the fact. */
	if (section.size == 0 || feature == PERFDATA_FEATURE_TRACING_DATA ||
	    feature == PERFDATA_FEATURE_VERSION ||
	    (feature > PERFDATA_FEATURE_EVENT_DESC && feature != PERFDATA_FEATURE_CLOCK_DATA &&
	     feature != PERFDATA_FEATURE_GROUP_DESC))
		return;

	char *const bytes = perf_file_load(file, section, &contents);

	if (bytes)
		read_feature(file, feature, &contents);
	if (!bytes || contents.failed)
		file->partial = "its description is damaged";
	free(bytes);
}

static void open_parts(struct perf_file *file)
{
	struct stat status;

	for (size_t i = 0;; i++) {
		const char *const name = text_format(file->strings, "%s.%zu", file->name, i);
		const int fd = stat(name, &status) == 0 && S_ISREG(status.st_mode)
				       ? open(name, O_RDONLY | O_CLOEXEC)
				       : -2;

		if (fd == -1)
			file->partial = text_format(file->strings, "%s: %s", name, strerror(errno));
		if (fd < 0)
			break;
		LIST_ADD(NULL, &file->parts, (struct file_part){ fd, (uint64_t)status.st_size });
	}
	if (!file->parts.count && !file->partial)
		file->partial =
			"the files of its threads, which have the samples, are not beside it";
}

static int read_features(struct perf_file *file, const struct perfdata_header *header)
{
	const bool has_sections = !file->partial;
	uint64_t position = file->data_end;

	for (unsigned feature = 0; feature < PERFDATA_FEATURE_BITS; feature++) {
		if (!(header->features[feature / 64] >> feature % 64 & 1))
			continue;
		if (accept_feature(file, feature) < 0)
			return -EINVAL;
		if (feature == PERFDATA_FEATURE_DIR_FORMAT)
			open_parts(file);
		if (has_sections)
			read_feature_section(file, feature, position);
		position += sizeof(struct perfdata_section);
	}
	return 0;
}

uint64_t file_magic(const char *path)
{
	struct stat status;
	uint64_t magic = 0;
	const int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode)
			       ? open(path, O_RDONLY | O_CLOEXEC)
			       : -1;

	if (fd < 0)
		return 0;

	const bool has_magic = read(fd, &magic, sizeof(magic)) == sizeof(magic);

	close(fd);
	return has_magic ? magic : 0;
}

bool is_perf_data(const char *path)
{
	const uint64_t magic = file_magic(path);

	return magic == PERFDATA_MAGIC || magic == bswap_64(PERFDATA_MAGIC);
}

bool is_perf_folder(const char *path)
{
	char *const data = cli_format("%s/data", path);
	const bool is_there = is_perf_data(data);

	free(data);
	return is_there;
}

static int check_magic(const struct perf_file *file, uint64_t magic)
{
	if (magic == bswap_64(PERFDATA_MAGIC))
		return refuse(file, "the opposite byte order",
			      "report on a machine like the one that recorded");
	if (memcmp(&magic, "PERFFILE", sizeof(magic)) == 0)
		return refuse(file, "version 1 of the format", "use perf report");
	if (magic != PERFDATA_MAGIC)
		cli_error("%s is %s", file->name, file->size ? "not a perf.data file" : "empty");
	return magic == PERFDATA_MAGIC ? 0 : -EINVAL;
}

int perf_file_open(struct perf_file *file, int fd, const char *name, struct pool *strings)
{
	struct perfdata_header header = { 0 };
	struct stat status;

	*file = (struct perf_file){
		.name = name,
		.fd = fd,
		.strings = strings,
		.has_times = true,
		.counter_ids = POOL_OF(struct counter_id, id),
		.build_ids = POOL_OF(struct listed_build_id, path),
	};
	if (fstat(fd, &status) != 0 || pread(fd, &header, sizeof(header), 0) < 0) {
		cli_error("cannot read %s: %s", name, strerror(errno));
		return -EINVAL;
	}
	file->data_end = file->size = (uint64_t)status.st_size;
	file->modified = status.st_mtim;
	file->owner = status.st_uid;
	if (check_magic(file, header.magic) < 0)
		return -EINVAL;
	if (header.size == PIPE_HEADER_SIZE && file->size >= PIPE_HEADER_SIZE) {
		file->data_start = PIPE_HEADER_SIZE;
		return 0;
	}
	if (header.size < sizeof(header) || file->size < sizeof(header) ||
	    header.data.offset > file->size)
		return damaged(file, "header");
	file->data_start = header.data.offset;
	if (header.data.size == 0)
		file->partial = "the recording was not finished";
	else if (!holds(file, header.data))
		file->partial = cut_short;
	else
		file->data_end = header.data.offset + header.data.size;
	return read_counters(file, &header) < 0 ? -EINVAL : read_features(file, &header);
}

void perf_file_close(struct perf_file *file)
{
	LIST_FOR_EACH(struct file_part, part, &file->parts)
		close(part->fd);
	free(file->parts.items);
	free(file->counters.items);
	pool_free(&file->counter_ids);
	pool_free(&file->build_ids);
}
