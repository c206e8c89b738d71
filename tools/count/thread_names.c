/* SPDX-License-Identifier: MIT */
#include "tools/count/thread_names.h"

#include "support/file.h"
#include "tools/common/cli.h"

#include <string.h>

static void look(struct thread_names *names)
{
	for (size_t i = 0; i < names->threads.count; i++) {
		const int thread = names->threads.items[i];
		struct arena arena = { 0 };
		const char *const line =
			file_read_text(&arena, "/proc/%d/task/%d/comm", thread, thread);

		if (line && *line)
			snprintf(names->names[i], THREAD_NAME_SIZE, "%.*s", (int)strlen(line) - 1,
				 line);
		arena_release(&arena);
	}
}

void thread_names_start(struct thread_names *names, const struct opev_meter *meter)
{
	const struct opev_result *result;

	*names = (struct thread_names){ 0 };
	for (size_t i = 0; (result = opev_meter_result(meter, i)); i++)
		if (result->thread >= 0)
			ids_add(&cli_arena, &names->threads, result->thread);
	if (names->threads.count)
		names->names = arena_alloc(&cli_arena, names->threads.count * THREAD_NAME_SIZE);
	look(names);
}

void thread_names_apply(struct thread_names *names, struct rows *rows)
{
	look(names);
	for (size_t i = 0; i < rows->count; i++) {
		const ssize_t at = ids_find(&names->threads, rows->items[i].thread);

		if (at >= 0)
			rows->items[i].thread_name = names->names[at];
	}
}
