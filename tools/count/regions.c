/* SPDX-License-Identifier: MIT */
#include "tools/count/regions.h"

#include "tools/common/cli.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct opev_collector *regions_collect(struct opev_meter *meter)
{
	struct opev_collector *collector;
	const int result = opev_collector_new(meter, &collector);

	if (result < 0) {
		cli_error("cannot share memory with the command: %s", strerror(-result));
		if (result == -EFBIG)
			cli_hint("it counts as a file; raise the limit with 'ulimit -f'");
	} else if (setenv(OPEV_COLLECTOR_VARIABLE, opev_collector_address(collector), true) < 0) {
		cli_must(NULL);
	}
	return collector;
}

void regions_add_rows(struct rows *rows, const struct requests *requests,
		      const struct opev_meter *meter, struct opev_collector *collector)
{
	const struct opev_region *region;

	target_must(opev_collector_read(collector));
	for (size_t i = 0; (region = opev_collector_select(collector, i)); i++) {
		const size_t first = rows->count;

		rows_collect(rows, requests, meter);
		for (size_t j = first; j < rows->count; j++) {
			struct row *const row = &rows->items[j];

			row->region = region;
			row->elapsed = opev_meter_elapsed(meter);
			if (region->reason)
				row_withdraw(row, region->reason);
		}
	}
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

void regions_warn(struct opev_collector *collector, const char *command)
{
	const struct opev_region *region;
	const char *warning;

	for (size_t i = 0; (region = opev_collector_select(collector, i)); i++) {
		if (region->unmatched_ends)
			cli_warning("region '%s' had %" PRIu64
				    " end%s with no begin on the same thread",
				    region->name, region->unmatched_ends,
				    plural(region->unmatched_ends));
		if (region->open)
			cli_warning("region '%s' had %" PRIu64
				    " begin%s with no end; a call that is "
				    "still open is not counted",
				    region->name, region->open, plural(region->open));
	}
	for (size_t i = 0; (warning = opev_collector_warning(collector, i)); i++)
		cli_warning("%s", warning);
	if (!opev_collector_select(collector, 0)) {
		cli_warning("no region was marked by %s", command);
		cli_hint("call opev_region_begin() and opev_region_end(), and have any launcher "
			 "pass on %s",
			 OPEV_COLLECTOR_VARIABLE);
	}
}
