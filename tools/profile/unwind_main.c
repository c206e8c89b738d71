/* SPDX-License-Identifier: MIT */
/*
 * opev-unwind PROFILE <SPOOL >NEW, the last step of opev record -g: copies the profile, with the
 * call chains that the spool's stacks give.
 */
#include "tools/perfdata/spool.h"
#include "tools/profile/reader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* Fails at the file's end. */
static int copy_bytes(const struct perf_file *file, uint64_t from, uint64_t to)
{
	char buffer[1 << 16];

	for (ssize_t size; from < to; from += (uint64_t)size) {
		size = pread(file->fd, buffer, (size_t)MIN(sizeof(buffer), to - from), (off_t)from);
		if (size <= 0)
			return -EIO;
		fwrite(buffer, 1, (size_t)size, stdout);
	}
	return 0;
}

static void put_with_chain(const struct record *record, struct cursor old, struct cursor chain)
{
	const size_t before = (size_t)(old.next - record->body.next) - sizeof(uint64_t);
	const size_t room = (UINT16_MAX - (record->header.size - old.left)) / sizeof(uint64_t);
	const uint64_t depth = MIN(chain.left / sizeof(uint64_t), room), cut = PERFDATA_CHAIN_LOST;
	const size_t whole = depth - (depth * sizeof(uint64_t) < chain.left);
	struct perf_event_header header = record->header;

	header.size = (uint16_t)(header.size - old.left + depth * sizeof(uint64_t));
	fwrite_unlocked(&header, sizeof(header), 1, stdout);
	fwrite_unlocked(record->body.next, 1, before, stdout);
	fwrite_unlocked(&depth, sizeof(depth), 1, stdout);
	fwrite_unlocked(chain.next, sizeof(uint64_t), whole, stdout);
	fwrite_unlocked(&cut, sizeof(cut), (size_t)depth - whole, stdout);
	fwrite_unlocked(old.next + old.left, 1,
			record->body.left - before - sizeof(depth) - old.left, stdout);
}

static void put_records(struct reader *reader)
{
	struct records records = { .file = &reader->file, .position = reader->file.data_start };
	struct frame_maker *const frames = frames_new(reader);
	struct spool *const spool = spool_new(STDIN_FILENO, true);
	struct perf_sample sample;
	struct record record;

	while (records_next(&records, &record)) {
		if (record.header.type != PERF_RECORD_SAMPLE ||
		    !record_sample(&reader->file, &record, &sample) ||
		    !(sample.counter->attr.sample_type & PERF_SAMPLE_CALLCHAIN)) {
			fwrite_unlocked(record.whole.next, 1, record.whole.left, stdout);
			continue;
		}
		spool_get(spool, record.position, &sample);
		put_with_chain(&record, sample.chain,
			       frames_unwind(frames, &sample,
					     record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK,
					     history_state(&reader->history,
							   sample.pid == KERNEL_PID ? NO_ID - 1
										    : sample.pid,
							   sample.time)));
	}
	spool_free(spool);
	frames_free(frames);
	records_free(&records);
}

static void put_at(uint64_t offset, const void *bytes, size_t size)
{
	fseeko(stdout, (off_t)offset, SEEK_SET);
	fwrite(bytes, 1, size, stdout);
}

static int put_profile(struct reader *reader)
{
	const struct perf_file *const file = &reader->file;
	struct perfdata_header header;

	if (file->partial || pread(file->fd, &header, sizeof(header), 0) != sizeof(header) ||
	    copy_bytes(file, 0, file->data_start) < 0)
		return -EIO;
	put_records(reader);

	const uint64_t data_end = (uint64_t)ftello(stdout);
	uint64_t table = data_end;

	if (copy_bytes(file, file->data_end, file->size) < 0)
		return -EIO;
	for (unsigned feature = 0; feature < PERFDATA_FIRST_OWN_FEATURE; feature++) {
		struct perfdata_section section = file->sections[feature];

		if (!section.offset)
			continue;
		section.offset += data_end - file->data_end;
		put_at(table, &section, sizeof(section));
		table += sizeof(section);
	}
	for (size_t i = 0; i < file->counters.count; i++)
		put_at(header.attrs.offset + i * header.attr_size +
			       offsetof(struct perf_event_attr, sample_regs_user),
		       &(uint64_t){ 0 }, sizeof(uint64_t));
	header.data.size = data_end - header.data.offset;
	put_at(0, &header, sizeof(header));
	return file->partial ? -EIO : 0;
}

int main(int argc, char **argv)
{
	static const struct search_options search;
	struct profile profile = profile_new();
	struct reader reader = { &profile, &search, .history = history_new(), .is_quiet = true };

	if (argc != 2)
		return cli_usage_error("opev-unwind is a step of 'opev record -g', and no command");
	/* libdwfl would go to the network unasked. */
	unsetenv("DEBUGINFOD_URLS");

	const bool succeeded = perf_file_open(&reader.file, open(argv[1], O_RDONLY | O_CLOEXEC),
					      argv[1], &profile.strings) == 0 &&
			       reader_read_history(&reader) == 0 && put_profile(&reader) == 0;

	history_free(&reader.history);
	perf_file_close(&reader.file);
	profile_free(&profile);
	return cli_finish(succeeded ? EXIT_SUCCESS : EXIT_FAILURE);
}
