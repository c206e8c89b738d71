/* SPDX-License-Identifier: MIT */
/*
 * A preload for a CPU that libpfm4 does not know, on which PAPI refuses even software events. It
 * passes libpfm4's table of raw codes off as the core PMU.
 */
#include <dlfcn.h>
#include <perfmon/pfmlib.h>

__attribute__((visibility("default"))) pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu,
								  pfm_pmu_info_t *output)
{
	/* RTLD_NEXT would miss a libpfm4 that a module has loaded for itself. */
	void *const libpfm = dlopen("libpfm.so.4", RTLD_LAZY | RTLD_NOLOAD);
	pfm_err_t (*const real)(pfm_pmu_t, pfm_pmu_info_t *) = dlsym(libpfm, "pfm_get_pmu_info");
	const pfm_err_t result = real(pmu, output);

	dlclose(libpfm);
	if (result == PFM_SUCCESS && pmu == PFM_PMU_PERF_EVENT_RAW)
		output->type = PFM_PMU_TYPE_CORE;
	return result;
}
