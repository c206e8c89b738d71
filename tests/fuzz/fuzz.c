/* SPDX-License-Identifier: MIT */
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_TERMS = 1024 };

static void require(bool holds)
{
	if (!holds)
		abort();
}

void fuzz_diag(void *user, const struct opev_diag *diag)
{
	(void)user;
	require(strlen(diag->message) > 0 && (!diag->file || strlen(diag->file) > 0));
}

struct opev_ctx *fuzz_context(const char *cpu_type, const char *prefix, const uint8_t *data,
			      size_t size, const char *suffix)
{
	const int fd = memfd_create("events", MFD_CLOEXEC);
	char path[64];
	const char *const files[] = { path, NULL };
	const struct opev_opts opts = { .size = sizeof(opts),
					.cpu_type = cpu_type,
					.event_files = files,
					.on_diag = fuzz_diag };
	struct opev_ctx *ctx;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	require(dprintf(fd, "%s", prefix) >= 0 && write(fd, data, size) == (ssize_t)size &&
		dprintf(fd, "%s", suffix) >= 0);
	opev_ctx_new(&opts, &ctx);
	close(fd);
	return ctx;
}

static void use_event(struct opev_ctx *ctx, const struct opev_event *event)
{
	static struct opev_value values[MOST_TERMS];
	struct opev_spelling how = { .size = sizeof(how), .label = opev_event_name(event) };
	const struct opev_term *term;
	char *text;

	for (size_t i = 0; (term = opev_event_term(event, i)); i++) {
		values[i] =
			(struct opev_value){ .is_integer = true, .integer = i, .real = (double)i };
		for (how.format = 0; how.format <= OPEV_FORMAT_LIBPFM; how.format++)
			if (opev_counter_spell(ctx, opev_term_counter(term, 0), &how, &text) == 0)
				free(text);
	}

	const struct opev_value value = opev_event_value(event, values, 1);

	require(value.status == OPEV_NOT_COUNTED ? value.reason != NULL : isfinite(value.real));
}

void fuzz_spec(struct opev_ctx *ctx, const char *spec)
{
	const struct opev_event *event;
	struct opev_plan *plan;

	for (int sampling = 0; sampling < 2; sampling++) {
		if (opev_resolve_narrowed(ctx, spec, NULL,
					  sampling ? OPEV_RESOLVE_SAMPLING | OPEV_RESOLVE_LIST : 0,
					  &plan) < 0) {
			fuzz_diag(NULL, opev_ctx_error(ctx));
			continue;
		}
		for (size_t i = 0; (event = opev_plan_event(plan, i)); i++)
			use_event(ctx, event);
		opev_plan_free(plan);
	}
}
