/* SPDX-License-Identifier: MIT */
/*
 * pfm-counter NAME...
 *
 * A libpfm4 client that overwrites each event's mode with user mode, and uses one attr for all.
 * It prints each count over the work in faults.h.
 */
#include "faults.h"

#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };

	if (pfm_initialize() != PFM_SUCCESS)
		return 2;
	for (int i = 1; i < argc; i++) {
		pfm_perf_encode_arg_t request = { .attr = &attr, .size = sizeof(request) };
		unsigned long long count;

		if (pfm_get_os_event_encoding(argv[i], PFM_PLM3, PFM_OS_PERF_EVENT, &request))
			return 1;
		attr.exclude_user = 0;
		attr.exclude_kernel = attr.exclude_hv = 1;

		const int counter = perf_event_open(&attr, 0, -1, -1, 0);

		if (counter < 0 || take_faults() < 0 || read(counter, &count, sizeof(count)) < 0)
			return 2;
		printf("%llu\n", count);
	}
	pfm_terminate();
	return 0;
}
