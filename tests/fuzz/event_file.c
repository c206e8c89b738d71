/* SPDX-License-Identifier: MIT */
#include "tests/fuzz/fuzz.h"

#include <string.h>

static int use_entry(void *ctx, const struct opev_entry *entry)
{
	/* The fuzzed file is the top layer, so its names come first. */
	if (!strstr(entry->file, "/proc/"))
		return 1;
	fuzz_spec(ctx, entry->name);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct opev_ctx *const ctx = fuzz_context("x86/mtl_rwc", "", data, size, "");

	if (ctx) {
		opev_check(ctx, fuzz_diag, NULL);
		opev_list(ctx, OPEV_SOURCE_BIT(OPEV_SOURCE_FILE), use_entry, ctx);
	}
	opev_ctx_free(ctx);
	return 0;
}
