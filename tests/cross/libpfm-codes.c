/* SPDX-License-Identifier: MIT */
/* Prints "NAME CONFIG" for each event in one of libpfm4's tables. Shares no code with opev. */
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <stdlib.h>

static int print_event(int index)
{
	pfm_event_info_t info = { .size = sizeof(info) };
	struct perf_event_attr attr = { 0 };
	pfm_perf_encode_arg_t arg = { .size = sizeof(arg), .attr = &attr };
	int result = pfm_get_event_info(index, PFM_OS_PERF_EVENT, &info);

	if (result == PFM_SUCCESS)
		result = pfm_get_os_event_encoding(info.name, PFM_PLM3, PFM_OS_PERF_EVENT, &arg);
	if (result == PFM_SUCCESS)
		printf("%s 0x%llx\n", info.name, (unsigned long long)attr.config);
	return result;
}

static int print_present_table(void)
{
	for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info = { .size = sizeof(info) };
		int result = PFM_SUCCESS;

		if (pfm_get_pmu_info(pmu, &info) != PFM_SUCCESS || !info.is_present)
			continue;
		for (int i = info.first_event; i != -1 && !result; i = pfm_get_event_next(i))
			result = print_event(i);
		return result;
	}
	return PFM_ERR_NOTFOUND;
}

int main(int argc, char **argv)
{
	if (argc != 2) {
		fputs("usage: libpfm-codes PMU\n", stderr);
		return 2;
	}
	/* libpfm4 then acts as it does on that CPU, with no other PMU present. */
	setenv("LIBPFM_FORCE_PMU", argv[1], 1);

	int result = pfm_initialize();

	if (result == PFM_SUCCESS)
		result = print_present_table();
	if (result != PFM_SUCCESS)
		fprintf(stderr, "libpfm-codes: %s\n", pfm_strerror(result));
	return result != PFM_SUCCESS;
}
