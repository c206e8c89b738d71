/* SPDX-License-Identifier: MIT */
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static const char definitions[] = "name:t type:bitmask default:a\n"
				  "\t0x1 extra: a\n\t0x2 extra:cmask=1,edge b.c\n\t0x4\n"
				  "event:0x10 um:t name:e\n"
				  "suffix:_GRP[0-9]*\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct opev_ctx *ctx;
	char *const spec = strndup((const char *)data, size);

	if (!ctx)
		ctx = fuzz_context("skx", definitions, data, 0, "");
	if (!ctx || !spec)
		abort();
	fuzz_spec(ctx, spec);
	free(spec);
	return 0;
}
