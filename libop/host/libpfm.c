/* SPDX-License-Identifier: MIT */
#include "host/libpfm.h"

#include <dlfcn.h>
#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define LIBPFM_SONAME "libpfm.so.4"
#define FUNCTIONS(each)                                                                            \
	each(pfm_initialize) each(pfm_strerror) each(pfm_get_pmu_info) each(pfm_get_event_info)    \
		each(pfm_get_event_next) each(pfm_get_event_attr_info)                             \
			each(pfm_get_os_event_encoding)

/* Linking to libpfm4 would cost every program milliseconds of relocations, needed or not. */
static struct {
#define DECLARE(function) __typeof__(function) *(function);
	FUNCTIONS(DECLARE)
	bool is_ready;
} library;

/*
 * libpfm4 offers other CPUs' tables only if it starts with this variable set. setenv() could free
 * the environment under another thread, so a copy stands in for the moment, and is never freed.
 */
static bool initialise(void)
{
	static char variable[] = "LIBPFM_ENCODE_INACTIVE=1";
	static char **volatile stand_in; /* kept in sight of leak checkers */
	char **const own = environ;
	size_t count = 0;

	while (own && own[count])
		count++;
	if (!(stand_in = calloc(count + 2, sizeof(*stand_in))))
		return false;
	for (size_t i = 0; i < count; i++)
		stand_in[i] = own[i];
	stand_in[count] = variable;
	__atomic_store_n(&environ, stand_in, __ATOMIC_RELEASE);

	const bool is_started = library.pfm_initialize() == PFM_SUCCESS;

	__atomic_store_n(&environ, own, __ATOMIC_RELEASE);
	return is_started;
}

static void load_library(void)
{
	void *const handle = dlopen(LIBPFM_SONAME, RTLD_LAZY | RTLD_LOCAL);
	bool is_whole = true;

	if (!handle)
		return;
#define LOOK_UP(function) is_whole &= (library.function = dlsym(handle, #function)) != NULL;
	FUNCTIONS(LOOK_UP)
	library.is_ready = is_whole && initialise();
}

static bool is_ready(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_library);
	return library.is_ready;
}

static bool find_pmu(const char *name, pfm_pmu_info_t *info)
{
	/* A later libpfm4 has more PMUs than the header that opev was built with. */
	for (int pmu = 0; pmu < 4 * PFM_PMU_MAX; pmu++) {
		*info = (pfm_pmu_info_t){ .size = sizeof(*info) };
		if (library.pfm_get_pmu_info((pfm_pmu_t)pmu, info) != PFM_SUCCESS)
			continue;
		if (name ? span_matches(span_of(name), info->name)
			 : info->is_present && info->is_dfl && info->type == PFM_PMU_TYPE_CORE)
			return true;
	}
	return false;
}

static bool read_event_info(int index, pfm_event_info_t *info)
{
	*info = (pfm_event_info_t){ .size = sizeof(*info) };
	return library.pfm_get_event_info(index, PFM_OS_NONE, info) == PFM_SUCCESS;
}

int libpfm_read_table(struct arena *arena, const char *pmu, struct libpfm_table **out)
{
	pfm_pmu_info_t pmu_info;
	pfm_event_info_t info;

	if (!is_ready())
		return -ELIBACC;
	if (!find_pmu(pmu, &pmu_info))
		return -ENOENT;

	struct libpfm_table *const table = arena_alloc(arena, sizeof(*table));

	if (!table)
		return -ENOMEM;
	table->name = pmu_info.name;
	table->is_core = pmu_info.type == PFM_PMU_TYPE_CORE;
	table->is_present = pmu_info.is_present;
	for (int index = pmu_info.first_event; index >= 0;
	     index = library.pfm_get_event_next(index)) {
		if (!read_event_info(index, &info))
			continue;

		const struct libpfm_event filled = { .item.name = info.name,
						     .table = table,
						     .description = info.desc ? info.desc : "",
						     .index = index };
		struct libpfm_event *const event = arena_copy(arena, &filled, sizeof(filled));

		if (!event || table_add(&table->events, arena, &event->item) < 0)
			return -ENOMEM;
	}
	*out = table;
	return 0;
}

int libpfm_read_masks(struct arena *arena, struct libpfm_event *event)
{
	pfm_event_info_t info;

	if (event->has_masks_read || !read_event_info(event->index, &info))
		return 0;

	/* An event that is another's second name takes its masks, but does not list them. */
	const struct libpfm_event *const same =
		info.equiv ? table_find(&event->table->events, span_of(info.equiv)) : NULL;

	if (same && !read_event_info(same->index, &info))
		return 0;
	event->masks.count = 0;
	for (int i = 0; i < info.nattrs; i++) {
		pfm_event_attr_info_t attribute = { .size = sizeof(attribute) };

		if (library.pfm_get_event_attr_info(info.idx, i, PFM_OS_NONE, &attribute) !=
			    PFM_SUCCESS ||
		    attribute.type != PFM_ATTR_UMASK)
			continue;

		const struct libpfm_mask mask = { attribute.name,
						  attribute.desc ? attribute.desc : "",
						  attribute.equiv != NULL };

		if (LIST_ADD(arena, &event->masks, mask) < 0)
			return -ENOMEM;
	}
	event->has_masks_read = true;
	return 0;
}

const char *libpfm_encode(const char *spec, struct libpfm_code *code)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t request = { .attr = &attr, .size = sizeof(request) };

	if (!is_ready())
		return "it could not be loaded";

	const int result = library.pfm_get_os_event_encoding(spec, PFM_PLM0 | PFM_PLM3,
							     PFM_OS_PERF_EVENT_EXT, &request);

	*code = (struct libpfm_code){ attr.type, { attr.config, attr.config1, attr.config2 } };
	return result == PFM_SUCCESS ? NULL : library.pfm_strerror(result);
}
