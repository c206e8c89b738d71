/* SPDX-License-Identifier: MIT */
/* Turns the pieces of a zstd stream back into records, a buffer at a time. */
#ifndef OPEV_TOOLS_PERFDATA_UNPACKER_H
#define OPEV_TOOLS_PERFDATA_UNPACKER_H

#include "tools/perfdata/cursor.h"

/* How many times its packed size a stream may grow to, past a first allowance. */
enum { UNPACK_MAX_RATIO = 4096, UNPACK_ALLOWANCE_MIB = 64 };

enum unpack_status { UNPACK_RECORD, UNPACK_NEEDS_MORE, UNPACK_DAMAGED, UNPACK_TOO_LARGE };

struct unpacker;

/* NULL if opev was built without zstd. */
struct unpacker *unpacker_new(void);
void unpacker_free(struct unpacker *unpacker);

/* The bytes must stay in place until unpacker_next() asks for more. */
void unpacker_feed(struct unpacker *unpacker, struct cursor piece);
/* `record` gets one with its header, valid until the next call. */
enum unpack_status unpacker_next(struct unpacker *unpacker, struct cursor *record);
/* Whether it holds the start of a record whose end has not come. */
bool unpacker_is_midway(const struct unpacker *unpacker);

#endif
