/* SPDX-License-Identifier: MIT */
/* Samples outside their ring: copies of the kernel's, and those that it could not take. */
#include "sample/follower.h"
#include "support/file.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/uio.h>

/* The program counter's bit among the registers of a sample. It follows the stack pointer's. */
#if defined(__x86_64__) || defined(__aarch64__)
#define CODE_REGISTER (STACK_REGISTER << 1)
#else
#define CODE_REGISTER 0
#endif

/* A sample starts with these, a word each, in this order. */
static const uint64_t first_fields[] = { PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,
					 PERF_SAMPLE_TID,	 PERF_SAMPLE_TIME,
					 PERF_SAMPLE_ADDR,	 PERF_SAMPLE_ID,
					 PERF_SAMPLE_STREAM_ID,	 PERF_SAMPLE_CPU,
					 PERF_SAMPLE_PERIOD };

/* The index of the word of one of those; for 0, of the word after them. */
static size_t word_of(const struct stream *stream, uint64_t field)
{
	size_t word = 1;

	for (size_t i = 0; i < ARRAY_LENGTH(first_fields) && first_fields[i] != field; i++)
		word += (stream->counter->attr.sample_type & first_fields[i]) != 0;
	return word;
}

struct record_copy *record_copy_of(const struct stream *stream,
				   const struct perf_event_header *record, uint64_t id)
{
	struct record_copy *const copy = malloc(sizeof(*copy) + record->size);
	int32_t ids[2];

	if (!copy)
		return NULL;
	*copy = (struct record_copy){ .id = id };
	memcpy(copy->words, record, record->size);
	if (record->type == PERF_RECORD_SAMPLE) {
		memcpy(ids, copy->words + word_of(stream, PERF_SAMPLE_TID), sizeof(ids));
		copy->thread = ids[1];
		copy->time = copy->words[word_of(stream, PERF_SAMPLE_TIME)];
	}
	return copy;
}

static void put_field(struct record_copy *copy, const struct stream *stream, uint64_t field,
		      const void *word)
{
	if (stream->counter->attr.sample_type & field)
		memcpy(copy->words + word_of(stream, field), word, sizeof(uint64_t));
}

void record_copy_set_period(struct record_copy *copy, const struct stream *stream, uint64_t period)
{
	put_field(copy, stream, PERF_SAMPLE_PERIOD, &period);
}

struct whereabouts {
	int process;
	uint64_t stack, code; /* 0 if they are not known */
};

/* The line of a thread that is not running ends in its stack pointer and its program counter. */
static struct whereabouts look_up(const struct thread *thread, bool peeks)
{
	static const char label[] = "\nTgid:";
	struct arena arena = { 0 };
	struct whereabouts found = { .process = thread->process };
	const char *const status =
		found.process ? NULL : file_read_value(&arena, "/proc/%d/status", thread->id);
	const char *const line = status ? strstr(status, label) : NULL;
	const char *const call =
		peeks ? file_read_value(&arena, "/proc/%d/syscall", thread->id) : NULL;

	if (!found.process)
		found.process = line ? (int)strtol(line + strlen(label), NULL, 10) : thread->id;
	for (const char *blank = call; blank && (blank = strchr(blank, ' ')); blank++) {
		found.stack = found.code;
		found.code = strtoull(blank, NULL, 16);
	}
	arena_release(&arena);
	return found;
}

/* Of the registers, only the two are known. So unwinding stops where it needs another. */
static uint64_t *put_stack(const struct perf_event_attr *attr, int thread, struct whereabouts where,
			   uint64_t *next)
{
	enum { MOST_BYTES = LARGEST_RECORD_BYTES - 1024 };
	const bool is_known = CODE_REGISTER && where.stack > UINT32_MAX;

	if (attr->sample_type & PERF_SAMPLE_REGS_USER) {
		*next++ = is_known ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_NONE;
		for (uint64_t bit = 1; is_known && bit; bit <<= 1)
			if (attr->sample_regs_user & bit)
				*next++ = bit == STACK_REGISTER	 ? where.stack
					  : bit == CODE_REGISTER ? where.code
								 : 0;
	}
	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
		return next;

	const size_t room = MIN(attr->sample_stack_user, MOST_BYTES);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in the other process */
	const struct iovec theirs = { (void *)(uintptr_t)where.stack, room },
			   own = { next + 1, room };
	const ssize_t size = is_known ? process_vm_readv(thread, &own, 1, &theirs, 1, 0) : 0;
	const size_t words = size > 0 ? (size_t)size / sizeof(*next) : 0;

	/* The size comes before the bytes and, if there are any, after them too. */
	next[0] = next[1 + words] = words * sizeof(*next);
	return next + (words ? words + 2 : 1);
}

struct record_copy *record_copy_make(const struct stream *stream, const struct thread *thread,
				     uint64_t time, bool peeks)
{
	/* For all but the copy of the stack. */
	enum { OTHER_WORDS = 96 };
	const struct perf_event_attr *const attr = &stream->counter->attr;
	const struct whereabouts where = look_up(thread, peeks);
	const int32_t ids[] = { where.process, thread->id }, no_cpu[] = { -1, 0 };
	const uint32_t no_raw_data[] = { sizeof(uint32_t), 0 };
	struct record_copy *const copy = calloc(1, sizeof(*copy) + OTHER_WORDS * sizeof(uint64_t) +
							   (peeks ? attr->sample_stack_user : 0));

	if (!copy)
		return NULL;
	*copy = (struct record_copy){ .id = stream->view.id_count ? stream->view.ids[0] : 0,
				      .time = time,
				      .thread = thread->id };
	put_field(copy, stream, PERF_SAMPLE_IDENTIFIER, &copy->id);
	put_field(copy, stream, PERF_SAMPLE_IP, &where.code);
	put_field(copy, stream, PERF_SAMPLE_TID, ids);
	put_field(copy, stream, PERF_SAMPLE_TIME, &time);
	put_field(copy, stream, PERF_SAMPLE_CPU, no_cpu);

	uint64_t *next = copy->words + word_of(stream, 0);

	/* With an empty chain, a reader goes by the sample's own address. */
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		*next++ = 0;
	if (attr->sample_type & PERF_SAMPLE_RAW)
		memcpy(next++, no_raw_data, sizeof(no_raw_data));
	next = put_stack(attr, thread->id, where, next);

	const struct perf_event_header header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
						  (uint16_t)((size_t)(next - copy->words) *
							     sizeof(*next)) };

	memcpy(copy->words, &header, sizeof(header));
	return copy;
}
