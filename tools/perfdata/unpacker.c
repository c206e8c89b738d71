/* SPDX-License-Identifier: MIT */
#include "tools/perfdata/unpacker.h"

#include "tools/common/cli.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

struct unpacker {
	void *stream;
	struct cursor piece;
	uint64_t packed, unpacked;
	size_t start, end; /* of what has not been handed out */
	char buffer[2 * (UINT16_MAX + 1)];
};

#ifdef HAVE_ZSTD

struct unpacker *unpacker_new(void)
{
	struct unpacker *const unpacker = cli_must(calloc(1, sizeof(*unpacker)));

	unpacker->stream = cli_must(ZSTD_createDStream());
	return unpacker;
}

void unpacker_free(struct unpacker *unpacker)
{
	if (unpacker)
		ZSTD_freeDStream(unpacker->stream);
	free(unpacker);
}

static bool decompress(struct unpacker *unpacker)
{
	ZSTD_inBuffer in = { unpacker->piece.next, unpacker->piece.left, 0 };
	ZSTD_outBuffer out = { unpacker->buffer, sizeof(unpacker->buffer), unpacker->end };
	const size_t result = ZSTD_decompressStream(unpacker->stream, &out, &in);

	cursor_take(&unpacker->piece, in.pos);
	unpacker->packed += in.pos;
	unpacker->unpacked += out.pos - unpacker->end;
	unpacker->end = out.pos;
	return !ZSTD_isError(result);
}

#else

struct unpacker *unpacker_new(void)
{
	return NULL;
}

void unpacker_free(struct unpacker *unpacker)
{
	free(unpacker);
}

static bool decompress(struct unpacker *unpacker)
{
	return unpacker->piece.left == 0;
}

#endif

void unpacker_feed(struct unpacker *unpacker, struct cursor piece)
{
	unpacker->piece = piece;
}

enum unpack_status unpacker_next(struct unpacker *unpacker, struct cursor *record)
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
		if (!decompress(unpacker))
			return UNPACK_DAMAGED;
		if (unpacker->unpacked >
		    ((uint64_t)UNPACK_ALLOWANCE_MIB << 20) + UNPACK_MAX_RATIO * unpacker->packed)
			return UNPACK_TOO_LARGE;
	}
}

bool unpacker_is_midway(const struct unpacker *unpacker)
{
	return unpacker->start < unpacker->end;
}
