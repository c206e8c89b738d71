/* SPDX-License-Identifier: MIT */
/* The calls of libpfm4 and PAPI that the preload stands in front of. It links to neither. */
#include "plugins/libpfm/names.h"
#include "support/swap.h"
#include "support/table.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#pragma GCC visibility push(default)
#include <perfmon/pfmlib.h>

/* The little of PAPI's ABI that is needed, so that its headers are not. */
enum { PAPI_ENOEVNT = -7, PAPI_MAX_STR_LEN = 128 };

struct papi_event_info_start {
	unsigned event_code;
	char symbol[PAPI_MAX_STR_LEN];
};

int PAPI_event_name_to_code(const char *name, int *code);
int PAPI_event_code_to_name(int code, char *name);
int PAPI_get_event_info(int code, struct papi_event_info_start *info);
void PAPI_shutdown(void);
#pragma GCC visibility pop

#define LIBPFM "libpfm.so."
#define LIBPAPI "libpapi.so"
#define REAL(library, function) ((__typeof__(function) *)find_real(library, #function))

static bool is_library(const char *path, const char *library)
{
	return path && strncmp(basename(path), library, strlen(library)) == 0;
}

struct search {
	const char *library, *path;
};

static int match_library(struct dl_phdr_info *object, size_t size, void *user)
{
	struct search *const search = user;

	(void)size;
	if (is_library(object->dlpi_name, search->library))
		search->path = object->dlpi_name;
	return search->path != NULL;
}

/* RTLD_NEXT does not see a library that the program loaded with RTLD_LOCAL. */
static void *find_real(const char *library, const char *symbol)
{
	struct search search = { .library = library };
	void *function = dlsym(RTLD_NEXT, symbol);

	if (!function && dl_iterate_phdr(match_library, &search)) {
		void *const handle = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);

		if (handle) {
			function = dlsym(handle, symbol);
			dlclose(handle);
		}
	}
	if (function)
		return function;
	warn_user("error: the program called %s(), but has not loaded %s", symbol, library);
	abort();
}

static bool is_in_papi(const void *address)
{
	Dl_info object;

	return dladdr(address, &object) && is_library(object.dli_fname, LIBPAPI);
}

struct encoding {
	int default_modes;
	pfm_os_t os;
	void *args;
};

static int call_encoding(const char *name, void *user)
{
	const struct encoding *const encoding = user;

	return REAL(LIBPFM, pfm_get_os_event_encoding)(name, encoding->default_modes, encoding->os,
						       encoding->args);
}

/* Some programs overwrite the modes that they get. The shared preload then puts them back. */
static void tag_modes(const struct encoding *encoding, bool has_modes)
{
	if (encoding->os != PFM_OS_PERF_EVENT && encoding->os != PFM_OS_PERF_EVENT_EXT)
		return;

	/* The first member of pfm_perf_encode_arg_t, whose header clashes with the kernel's. */
	struct perf_event_attr *const attr = *(struct perf_event_attr **)encoding->args;
	const uint32_t tag = MODE_TAG | (attr->exclude_user ? MODE_TAG_NO_USER : 0U) |
			     (attr->exclude_kernel ? MODE_TAG_NO_KERNEL : 0U) |
			     (attr->exclude_hv ? MODE_TAG_NO_HYPERVISOR : 0U);

	/* The attr may have served an earlier event. */
	if (attr->type != PERF_TYPE_BREAKPOINT)
		attr->bp_type = has_modes ? tag : 0;
}

/* libpfm4's two older encoding calls come through this one. */
pfm_err_t pfm_get_os_event_encoding(const char *str, int dfl_plm, pfm_os_t os, void *args)
{
	struct encoding encoding = { dfl_plm, os, args };
	struct lookup lookup = { .call = call_encoding,
				 .user = &encoding,
				 .refusal = PFM_ERR_NOTSUPP,
				 .is_within_papi = is_in_papi(__builtin_return_address(0)) };
	const int result = look_up(str, &lookup);

	if (result == PFM_SUCCESS)
		tag_modes(&encoding, lookup.has_modes && !lookup.is_within_papi);
	return result;
}

/* PAPI passes over the table of Intel's architectural events. */
static bool suits_papi(const pfm_pmu_info_t *info)
{
	return info->is_present && info->type == PFM_PMU_TYPE_CORE &&
	       info->pmu != PFM_PMU_INTEL_X86_ARCH;
}

static bool knows_cpu(void)
{
	pfm_err_t result = PFM_SUCCESS;

	for (int pmu = 0; result == PFM_SUCCESS || result == PFM_ERR_NOTSUPP; pmu++) {
		pfm_pmu_info_t info = { .size = sizeof(info) };

		result = REAL(LIBPFM, pfm_get_pmu_info)((pfm_pmu_t)pmu, &info);
		if (result == PFM_SUCCESS && suits_papi(&info))
			return true;
	}
	return false;
}

/* Without a table for the core, PAPI refuses every event. That of raw codes can stand for it. */
pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t *output)
{
	const pfm_err_t result = REAL(LIBPFM, pfm_get_pmu_info)(pmu, output);

	if (result == PFM_SUCCESS && pmu == PFM_PMU_PERF_EVENT_RAW &&
	    is_in_papi(__builtin_return_address(0)) && !knows_cpu())
		output->type = PFM_PMU_TYPE_CORE;
	return result;
}

static int call_find(const char *name, void *user)
{
	(void)user;
	return REAL(LIBPFM, pfm_find_event)(name);
}

int pfm_find_event(const char *str)
{
	struct lookup lookup = { .call = call_find,
				 .wants_bare_name = true,
				 .refusal = PFM_ERR_NOTSUPP,
				 .is_within_papi = is_in_papi(__builtin_return_address(0)) };

	return look_up(str, &lookup);
}

/* The user's name for each code that PAPI made from a translation. */
struct label {
	char name[PAPI_MAX_STR_LEN];
	int code;
};

static struct pool labels = { .key_offset = offsetof(struct label, code) };
static pthread_mutex_t labels_lock = PTHREAD_MUTEX_INITIALIZER;

static void remember_label(int code, const char *name)
{
	pthread_mutex_lock(&labels_lock);

	struct label *const label = pool_intern(&labels, &code, sizeof(code));

	if (label)
		snprintf(label->name, sizeof(label->name), "%s", name);
	pthread_mutex_unlock(&labels_lock);
}

/* Returns `result`, which is that of the call that gave PAPI's own name. */
static int recall_label(int result, int code, char name[PAPI_MAX_STR_LEN])
{
	pthread_mutex_lock(&labels_lock);

	const struct label *const label = pool_find(&labels, &code, sizeof(code));

	if (result == 0 && label)
		snprintf(name, PAPI_MAX_STR_LEN, "%s", label->name);
	pthread_mutex_unlock(&labels_lock);
	return result;
}

static int call_name_to_code(const char *name, void *code)
{
	return REAL(LIBPAPI, PAPI_event_name_to_code)(name, code);
}

/*
 * PAPI keeps a mode only if the name that it is given spells it as :u= and :k=, so names are
 * translated before it sees them. Its other calls that take a name come through this one.
 */
int PAPI_event_name_to_code(const char *name, int *code) /* NOLINT(*-non-const-parameter) */
{
	struct lookup lookup = { .call = call_name_to_code,
				 .user = code,
				 .refusal = PAPI_ENOEVNT,
				 .is_for_papi = true };
	const int result = look_up(name, &lookup);

	if (result == 0 && lookup.is_translated)
		remember_label(*code, name);
	return result;
}

int PAPI_event_code_to_name(int code, char *name)
{
	return recall_label(REAL(LIBPAPI, PAPI_event_code_to_name)(code, name), code, name);
}

int PAPI_get_event_info(int code, struct papi_event_info_start *info)
{
	return recall_label(REAL(LIBPAPI, PAPI_get_event_info)(code, info), code,
			    info ? info->symbol : NULL);
}

/* After a new start, PAPI gives the same codes to other events. */
void PAPI_shutdown(void)
{
	REAL(LIBPAPI, PAPI_shutdown)();
	pthread_mutex_lock(&labels_lock);
	pool_free(&labels);
	pthread_mutex_unlock(&labels_lock);
}
