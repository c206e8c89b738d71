/* SPDX-License-Identifier: MIT */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct opev_ctx *const ctx =
		fuzz_context("riscv/sbi", "name:a base:r1\nname:b formula:a*2\nname:F formula:\"",
			     data, size, "\"");

	if (ctx)
		fuzz_spec(ctx, "F_USER");
	opev_ctx_free(ctx);
	return 0;
}
