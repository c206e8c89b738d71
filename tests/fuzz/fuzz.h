/* SPDX-License-Identifier: MIT */
/* What the libFuzzer targets for the library share. scripts/fuzz builds and runs them. */
#ifndef OPEV_TESTS_FUZZ_H
#define OPEV_TESTS_FUZZ_H

#include <opev-private.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A context with `prefix`, the data and `suffix` as its event file; NULL if that is refused. */
struct opev_ctx *fuzz_context(const char *cpu_type, const char *prefix, const uint8_t *data,
			      size_t size, const char *suffix);

/* Resolves the spec, and reads, spells and evaluates whatever comes of it. */
void fuzz_spec(struct opev_ctx *ctx, const char *spec);

/* An opev_diag_fn that aborts on a diagnostic with no message. */
void fuzz_diag(void *user, const struct opev_diag *diag);

#endif
