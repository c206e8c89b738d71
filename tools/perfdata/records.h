/* SPDX-License-Identifier: MIT */
/* Reads the records of a perf.data file in the order in which they were written, unpacked. */
#ifndef OPEV_TOOLS_PERFDATA_RECORDS_H
#define OPEV_TOOLS_PERFDATA_RECORDS_H

#include "tools/perfdata/perf_file.h"

/* A process, thread or CPU that is not known. */
#define NO_ID UINT32_MAX

/* Start with: struct records records = { .file = file, .position = file->data_start }; */
struct records {
	struct perf_file *file;
	uint64_t position;
	char *buffer;
	uint64_t buffer_position;
	size_t buffer_size;
	struct unpacker *unpacker; /* from the first compressed record on */
	uint64_t packed_position;  /* of the last such record */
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
	struct cursor chain; /* 64-bit addresses and PERF_CONTEXT_ marks, innermost first */
	/* For unwinding: those of attr.sample_regs_user, and the stack from its pointer up. */
	uint64_t registers_abi; /* PERF_SAMPLE_REGS_ABI_NONE in a kernel thread */
	struct cursor registers, stack;
};

/* False at the end. Damage ends the file's data there, and marks the file as partial. */
bool records_next(struct records *records, struct record *record);
/* Does the same for a record that makes no sense. */
void records_reject(struct records *records, const struct record *record);
void records_free(struct records *records);

/* False if the sample is damaged or belongs to no counter. */
bool record_sample(const struct perf_file *file, const struct record *record,
		   struct perf_sample *sample);
/* Whether a sample is of user code in a task that has no number. */
bool record_is_of_outsider(const struct perf_file *file, const struct record *record);
/* The counter's id in a record that is not a sample; 0 if it has none. */
uint64_t record_id(const struct perf_file *file, const struct record *record);
/* When the kernel wrote a record that is not a sample; 0 if it does not say. */
uint64_t record_time(const struct perf_file *file, const struct record *record);

#endif
