/* SPDX-License-Identifier: MIT */
#include "tools/perfdata/spool.h"

#include "tools/perfdata/registers.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
	BLOCK = 64,
	BLOCKS = SPOOL_STACK_BYTES / BLOCK,
	RUN = 8 * BLOCK,
	MIRRORS = 512,
	MOST_REGISTERS = 64
};

/* Then the registers, and the blocks that changed. */
struct entry {
	uint64_t position;
	uint16_t mirror, offset, stack_bytes;
	uint8_t abi, register_count;
	uint8_t is_changed[BLOCKS / 8];
};

struct spool {
	FILE *file;
	size_t pointer_index; /* of the stack pointer, among a sample's registers */
	struct entry entry;
	uint64_t registers[MOST_REGISTERS];
	char blocks[SPOOL_STACK_BYTES];
	char buffer[1 << 17];
	/*
	 * What both sides last saw of the stacks, placed by thread and address. Threads that share
	 * one only make the file longer.
	 */
	char mirrors[MIRRORS][2 * SPOOL_STACK_BYTES];
};

struct spool *spool_new(int fd, bool is_read)
{
	const struct register_set *const set = register_set_find(NULL, 0);
	struct spool *const spool = cli_must(calloc(1, sizeof(*spool)));

	spool->file = cli_must(fdopen(fd, is_read ? "r" : "w"));
	setvbuf(spool->file, spool->buffer, _IOFBF, sizeof(spool->buffer));
	for (unsigned sampled = 0; set && register_set_dwarf(set, sampled) != set->stack_pointer;
	     sampled++)
		spool->pointer_index += set->mask >> sampled & 1;
	return spool;
}

void spool_free(struct spool *spool)
{
	if (spool)
		fclose(spool->file);
	free(spool);
}

struct cursor spool_put(struct spool *spool, uint64_t position, const struct perf_sample *sample)
{
	struct cursor registers = sample->registers;
	size_t size = 0;

	cursor_take(&registers, spool->pointer_index * sizeof(uint64_t));

	struct entry entry = { position,
			       sample->tid % MIRRORS,
			       (uint16_t)(cursor_u64(&registers) % SPOOL_STACK_BYTES),
			       (uint16_t)MIN(sample->stack.left, SPOOL_STACK_BYTES),
			       (uint8_t)sample->registers_abi,
			       .register_count =
				       (uint8_t)(sample->registers.left / sizeof(uint64_t)) };
	char *const mirror = spool->mirrors[entry.mirror] + entry.offset;

	for (size_t at = 0; at < entry.stack_bytes; at += BLOCK) {
		const size_t length = MIN(BLOCK, entry.stack_bytes - at);

		/* Most of the time is spent passing over what is the same. */
		if (at % (RUN) == 0 && memcmp(mirror + at, sample->stack.next + at,
					      MIN(RUN, entry.stack_bytes - at)) == 0) {
			at += RUN - BLOCK;
		} else if (memcmp(mirror + at, sample->stack.next + at, length) != 0) {
			memcpy(spool->blocks + size,
			       memcpy(mirror + at, sample->stack.next + at, length), length);
			entry.is_changed[at / BLOCK / 8] |= (uint8_t)(1U << at / BLOCK % 8);
			size += length;
		}
	}
	if (entry.abi) {
		fwrite_unlocked(&entry, sizeof(entry), 1, spool->file);
		fwrite_unlocked(sample->registers.next, 1, sample->registers.left, spool->file);
		fwrite_unlocked(spool->blocks, 1, size, spool->file);
	}
	return (struct cursor){ spool->blocks, size, false };
}

int spool_rewind(struct spool *spool)
{
	if (fseek(spool->file, 0, SEEK_SET) != 0)
		return -errno;
	return ferror(spool->file) ? -EIO : fileno(spool->file);
}

void spool_get(struct spool *spool, uint64_t position, struct perf_sample *sample)
{
	struct entry *const entry = &spool->entry;

	if ((entry->position < position && fread(entry, sizeof(*entry), 1, spool->file) != 1) ||
	    entry->position != position || entry->mirror >= MIRRORS ||
	    entry->offset >= SPOOL_STACK_BYTES || entry->stack_bytes > SPOOL_STACK_BYTES ||
	    entry->register_count > MOST_REGISTERS)
		return;

	char *const mirror = spool->mirrors[entry->mirror] + entry->offset;
	const size_t count =
		fread(spool->registers, sizeof(uint64_t), entry->register_count, spool->file);

	for (size_t at = 0; at < entry->stack_bytes; at += BLOCK)
		if (!entry->is_changed[at / BLOCK / 8])
			at += RUN - BLOCK;
		else if (entry->is_changed[at / BLOCK / 8] >> at / BLOCK % 8 & 1 &&
			 fread(mirror + at, MIN(BLOCK, entry->stack_bytes - at), 1, spool->file) !=
				 1)
			return;
	sample->registers_abi = entry->abi;
	sample->registers =
		(struct cursor){ (const char *)spool->registers, count * sizeof(uint64_t), false };
	sample->stack = (struct cursor){ mirror, entry->stack_bytes, false };
}
