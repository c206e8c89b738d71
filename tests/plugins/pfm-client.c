/* SPDX-License-Identifier: MIT */
/*
 * pfm-client NAME...
 *
 * A libpfm4 client that knows nothing of opev. It asks for user mode unless the name has a mode.
 */
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	int status = pfm_initialize() != PFM_SUCCESS;

	for (int i = 1; i < argc; i++) {
		struct perf_event_attr attr = { .size = sizeof(attr) }, older = attr;
		pfm_perf_encode_arg_t request = { .attr = &attr, .size = sizeof(request) };
		const int result = pfm_get_os_event_encoding(argv[i], PFM_PLM3,
							     PFM_OS_PERF_EVENT_EXT, &request);

		if (result != PFM_SUCCESS) {
			printf("%s\n", pfm_strerror(result));
			status = 1;
			continue;
		}
		printf("%u 0x%llx exclude_user=%d exclude_kernel=%d", attr.type,
		       (unsigned long long)attr.config, attr.exclude_user, attr.exclude_kernel);
		if (attr.sample_period)
			printf(" period=%llu", (unsigned long long)attr.sample_period);
		else if (pfm_find_event(argv[i]) != request.idx ||
			 pfm_get_perf_event_encoding(argv[i], PFM_PLM3, &older, NULL, NULL) ||
			 older.config != attr.config)
			fputs(" but the other calls disagree", stdout);
		putchar('\n');
	}
	pfm_terminate();
	return status;
}
