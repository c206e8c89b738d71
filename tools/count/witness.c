/* SPDX-License-Identifier: MIT */
#include "tools/count/witness.h"

#include "tools/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static size_t fd_count(const struct witness *witness)
{
	return witness->thread_count * witness->cpus.count;
}

static bool open_witness(struct witness *witness, const struct sources *sources,
			 const struct ids *threads, struct refusal *refusal)
{
	struct counter_request request = {
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .config = PERF_COUNT_SW_DUMMY,
			  .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
			  .exclude_kernel = 1,
			  .disabled = 1,
			  .inherit = sources->inherit,
			  .enable_on_exec = sources->at_exec },
		.leader = -1,
	};

	witness->thread_count = threads->count;
	witness->times = cli_must(calloc(threads->count + 1, sizeof(*witness->times)));
	witness->fds = counter_fds_new(fd_count(witness));
	for (size_t i = 0; i < fd_count(witness); i++) {
		request.pid = threads->items[i / witness->cpus.count];
		request.cpu = witness->cpus.items[i % witness->cpus.count];
		witness->fds[i] = counter_open(&request);
		if (witness->fds[i] < 0 && witness->fds[i] != -ESRCH) {
			*refusal = counter_explain(sources->ctx, &request, witness->fds[i]);
			return false;
		}
	}
	return true;
}

struct witness *witnesses_get(struct witness **list, const struct sources *sources,
			      const struct ids *threads, const struct ids *cpus,
			      struct refusal *refusal)
{
	int any_cpu = -1;
	const struct ids everywhere = { .items = &any_cpu, .count = 1 };
	const struct ids *const wanted = ids_equal(cpus, &sources->online) ? &everywhere : cpus;

	for (; *list; list = &(*list)->next)
		if (ids_equal(&(*list)->cpus, wanted))
			return *list;

	struct witness *const witness = cli_must(calloc(1, sizeof(*witness)));

	ids_add_all(&witness->cpus, wanted);
	if (open_witness(witness, sources, threads, refusal))
		*list = witness;
	else
		witnesses_free(witness);
	return *list;
}

void witnesses_enable(const struct witness *list)
{
	for (; list; list = list->next)
		counter_fds_enable(list->fds, fd_count(list));
}

void witnesses_read(struct witness *list)
{
	for (; list; list = list->next) {
		for (size_t i = 0; i < fd_count(list); i++) {
			uint64_t *const time = &list->times[i / list->cpus.count];
			struct {
				uint64_t count, running;
			} reading;

			if (i % list->cpus.count == 0)
				*time = 0;
			if (list->fds[i] >= 0 && read(list->fds[i], &reading, sizeof(reading)) > 0)
				*time += reading.running;
		}
	}
}

void witnesses_free(struct witness *list)
{
	while (list) {
		struct witness *const next = list->next;

		counter_fds_free(list->fds, fd_count(list));
		ids_free(&list->cpus);
		free(list->times);
		free(list);
		list = next;
	}
}
