/* SPDX-License-Identifier: MIT */
/* A perf.data file being read: what it says about itself, and its records in the order written. */
#ifndef OPEV_TOOLS_PERFDATA_PERF_FILE_H
#define OPEV_TOOLS_PERFDATA_PERF_FILE_H

#include "tools/common/strings.h"
#include "tools/perfdata/cursor.h"
#include "tools/perfdata/format.h"

#include <sys/types.h>
#include <time.h>

struct event;

struct counter_losses {
	uint64_t in_rings;    /* announced by the kernel once a ring has room again */
	uint64_t summed;      /* the same losses, as the recorder read them at the end */
	uint64_t in_hardware; /* never reached a ring */
	uint64_t throttled;
	double time_off; /* the share of the time for which it was not on the PMU */
};

struct perf_counter {
	struct perf_event_attr attr;
	const char *name;    /* NULL if the file has none */
	struct event *event; /* its column in the profile */
	struct counter_losses losses;
	size_t behind; /* its place in its group, if the file says */
};

struct file_part {
	int fd;
	uint64_t end;
};

/* Its texts are kept in `strings`, and outlive it. */
struct perf_file {
	const char *name;
	int fd;
	struct pool *strings;
	uint64_t size, data_start, data_end;
	LIST_OF(struct file_part)
	parts; /* with perf's --threads, the records go on in NAME.0 and so on */
	struct timespec modified;
	const char *partial; /* why not all of the recording is there, or NULL */

	LIST_OF(struct perf_counter) counters;
	struct counter_losses stray_losses; /* of no known counter */
	bool has_times;			    /* in all of its records */
	uint64_t last_id;		    /* of a sample, as the next most often has */
	struct perf_counter *last_counter;
	struct pool counter_ids, build_ids;

	const char *host, *release, *cpu_model, *vmlinux;
	const char *machine; /* as uname has it */
	uid_t owner;
	struct perfdata_clock_data clock; /* all zeros if the file has none */
	struct perfdata_section sections[PERFDATA_FEATURE_BITS]; /* empty for a feature it lacks */
	bool is_refused; /* for something in its records; the reason is printed */
	bool separates_cpus, separates_threads;
};

/* The first bytes of a regular file, or 0; and whether they are those of perf.data. */
uint64_t file_magic(const char *path);
bool is_perf_data(const char *path);
/* Whether it is a folder with such a file, named "data". */
bool is_perf_folder(const char *path);

/* Reads all but the records. Calls that fail have printed the reason. */
int perf_file_open(struct perf_file *file, int fd, const char *name, struct pool *strings);
/* Also needed after a failure. The descriptor stays open. */
void perf_file_close(struct perf_file *file);

/* For a record of type PERFDATA_RECORD_FIRST or above; `body` is what follows its header. */
int perf_file_describe(struct perf_file *file, const struct perf_event_header *header,
		       struct cursor *body);

/* A section's bytes, to be freed, with a cursor on them; NULL if they are not all there. */
char *perf_file_load(const struct perf_file *file, struct perfdata_section section,
		     struct cursor *cursor);

/* NULL if no counter has this id. */
struct perf_counter *perf_file_counter(const struct perf_file *file, uint64_t id);
/* The build id that the file lists for a path, or NULL. */
const char *perf_file_build_id(const struct perf_file *file, const char *path);

/* A process, thread or CPU that is not known. */
#define NO_ID UINT32_MAX

/* Start with: struct records records = { .file = file, .position = file->data_start }; */
struct records {
	struct perf_file *file;
	size_t part; /* 0 for the file itself, then its parts from 1 */
	uint64_t position;
	char *buffer;
	uint64_t buffer_position;
	size_t buffer_size;
	struct unpacker *unpacker; /* from the first compressed record on */
	uint64_t packed_position;  /* of the last such record */
	uint64_t plain_end;	   /* of what the buffer holds, if no records are packed; or 0 */
	uint64_t count;
	bool has_stopped;
};

/* Valid until the next one is read. */
struct record {
	struct perf_event_header header;
	struct cursor whole, body; /* with and without the header */
	uint64_t position;	   /* in the file; if it was packed, of the piece that ends it */
	uint64_t serial;	   /* from 1 */
};

struct perf_sample {
	struct perf_counter *counter;
	uint64_t address, time, period;
	uint32_t pid, tid, cpu;
	struct cursor counts; /* with perf's :S, those of its group, for sample_next_count() */
	struct cursor chain;  /* 64-bit addresses and PERF_CONTEXT_ marks, innermost first */
	/* For unwinding: those of attr.sample_regs_user, and the stack from its pointer up. */
	uint64_t registers_abi; /* PERF_SAMPLE_REGS_ABI_NONE in a kernel thread */
	struct cursor registers, stack;
};

/* The bytes that these fields take, if they are all one word long. */
static inline size_t size_of_fields(uint64_t fields)
{
	size_t size = 0;

	/* Most often there are none, and a count of bits may be a call. */
	for (; fields; fields &= fields - 1)
		size += sizeof(uint64_t);
	return size;
}

/* `body` is at the user's registers, or at the copy of the stack if there are none. */
static inline void sample_read_stack(const struct perf_event_attr *attr, struct cursor *body,
				     struct perf_sample *sample)
{
	if (attr->sample_type & PERF_SAMPLE_REGS_USER)
		sample->registers_abi = cursor_u64(body);
	sample->registers = cursor_take(
		body, sample->registers_abi ? size_of_fields(attr->sample_regs_user) : 0);

	struct cursor room = cursor_take(body, cursor_u64(body));

	sample->stack = room.left ? cursor_take(&room, cursor_u64(body)) : room;
}

bool records_next_slowly(struct records *records, struct record *record);

/* False at the end. Damage ends the file's data there, and marks the file as partial. */
static inline bool records_next(struct records *records, struct record *record)
{
	enum { AHEAD = 4096, CACHE_LINE = 64 };
	const size_t head = sizeof(record->header);

	record->serial = ++records->count;
	if (!records->buffer_size || records->position + head > records->plain_end)
		return records_next_slowly(records, record);

	/* Nearly all are samples that the buffer holds whole. */
	const char *const bytes = records->buffer + (records->position - records->buffer_position);
	struct perf_event_header header;

	memcpy(&header, bytes, head);
	if (header.type != PERF_RECORD_SAMPLE || header.size < head ||
	    records->position + header.size > records->plain_end)
		return records_next_slowly(records, record);
	record->header = header;
	/* Each header leads to the next, so the CPU would wait for them one by one. */
	__builtin_prefetch(bytes + AHEAD);
	__builtin_prefetch(bytes + AHEAD + CACHE_LINE);
	record->whole = (struct cursor){ bytes, header.size, false };
	record->body = (struct cursor){ bytes + head, header.size - head, false };
	record->position = records->position;
	records->position += header.size;
	return true;
}

/* Does the same for a record that makes no sense. */
void records_reject(struct records *records, const struct record *record);
void records_free(struct records *records);

/* False if the sample is damaged or belongs to no counter. */
bool record_sample(struct perf_file *file, const struct record *record, struct perf_sample *sample);
/* Takes the next of its `counts`, and that counter's id. */
uint64_t sample_next_count(const struct perf_event_attr *attr, struct cursor *counts, uint64_t *id);
/* Whether a sample is of user code in a task that has no number. */
static inline bool record_is_of_outsider(const struct perf_file *file, const struct record *record)
{
	const uint64_t fields = file->counters.items ? file->counters.items->attr.sample_type : 0;
	struct cursor body = record->body;

	if ((record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER ||
	    !(fields & PERF_SAMPLE_TID))
		return false;
	cursor_take(&body, (fields & PERF_SAMPLE_IDENTIFIER ? sizeof(uint64_t) : 0) +
				   (fields & PERF_SAMPLE_IP ? sizeof(uint64_t) : 0));
	return cursor_u32(&body) == 0 && !body.failed;
}

/* The counter's id in a record that is not a sample; 0 if it has none. */
uint64_t record_id(const struct perf_file *file, const struct record *record);
/* When the kernel wrote a record that is not a sample; 0 if it does not say. */
uint64_t record_time(const struct perf_file *file, const struct record *record);

#endif
