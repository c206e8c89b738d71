/* SPDX-License-Identifier: MIT */
#include "tools/common/target.h"

#include "support/text.h"
#include "tools/common/cli.h"

/* Reads only as far as the first CPU: some kernels wake each one to ask its speed. */
const char *cpu_model(const struct opev_ctx *ctx)
{
	FILE *const file =
		fopen(arena_printf(&cli_arena, "%s/proc/cpuinfo", opev_ctx_sysroot(ctx)), "re");
	const char *const type = opev_ctx_cpu_name(ctx, 0), *model = NULL;
	char line[BUFSIZ];

	while (file && !model && fgets(line, sizeof(line), file) && *line != '\n') {
		const size_t colon = strcspn(line, ":");
		const struct span key = span_trim((struct span){ line, colon });

		if (line[colon] && (span_equals(key, "model name") || span_equals(key, "cpu")))
			model = arena_printf(&cli_arena, "%.*s",
					     SPAN_ARGS(span_trim(span_of(line + colon + 1))));
	}
	if (file)
		fclose(file);
	return model ? model : type ? type : "unknown";
}
