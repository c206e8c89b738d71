/* SPDX-License-Identifier: MIT */
#include "host/libpfm.h"

#include <dlfcn.h>
#include <elf.h>
#include <locale.h>
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>

#define LIBPFM_SONAME "libpfm.so.4"
#define FUNCTIONS(each)                                                                            \
	each(pfm_initialize) each(pfm_strerror) each(pfm_get_pmu_info) each(pfm_get_event_info)    \
		each(pfm_get_event_next) each(pfm_get_event_attr_info)                             \
			each(pfm_get_os_event_encoding) each(uselocale)

/* Packaging tools find the dependency here: see the UAPI group's "dlopen() Metadata for ELF". */
#define NOTE_TEXT                                                                                  \
	"[{\"feature\":\"libpfm4\",\"description\":\"Event names from libpfm4's tables\","         \
	"\"priority\":\"required\",\"soname\":[\"" LIBPFM_SONAME "\"]}]"
enum { NOTE_TYPE = 0x407c0c0a };

__attribute__((used, section(".note.dlopen"), aligned(4))) static const struct {
	Elf32_Nhdr header;
	char owner[sizeof("FDO")], text[sizeof(NOTE_TEXT)];
} note = { { sizeof("FDO"), sizeof(NOTE_TEXT), NOTE_TYPE }, "FDO", NOTE_TEXT };

/* Linking to libpfm4 would cost every program milliseconds of relocations, needed or not. */
static struct {
#define DECLARE(function) __typeof__(function) *(function);
	FUNCTIONS(DECLARE)
	bool is_ready;
} library;

/* Held around every call, since the second C library hears of neither threads nor fork(). */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void leave(void)
{
	pthread_mutex_unlock(&lock);
}

/*
 * libpfm4 has one state for each process, and offers other CPUs' tables only if it starts with a
 * variable set. A namespace gives opev a copy of its own, with a C library and so an environment
 * of its own, which the program's libpfm4 never sees.
 */
static void load_library(void)
{
	static char variable[] = "LIBPFM_ENCODE_INACTIVE=1";
	static char *variables[] = { variable, NULL };
	void *const handle = dlmopen(LM_ID_NEWLM, LIBPFM_SONAME, RTLD_LAZY);
	char ***const environment = handle ? dlsym(handle, "environ") : NULL;
	bool is_whole = true;

	if (!environment || pthread_atfork(take_lock, leave, leave) != 0)
		return;
	*environment = variables;
#define LOOK_UP(function) is_whole &= (library.function = dlsym(handle, #function)) != NULL;
	FUNCTIONS(LOOK_UP)
	library.is_ready = is_whole && library.pfm_initialize() == PFM_SUCCESS;
}

/* Returns false if libpfm4 cannot be loaded. Otherwise leave() must follow. */
static bool enter(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_library);
	if (!library.is_ready)
		return false;
	take_lock();
	/* This sets up isdigit()'s tables, which a thread has only for the first C library. */
	library.uselocale(LC_GLOBAL_LOCALE);
	return true;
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

static int read_table(struct arena *arena, const char *pmu, struct libpfm_table **out)
{
	pfm_pmu_info_t pmu_info;
	pfm_event_info_t info;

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

int libpfm_read_table(struct arena *arena, const char *pmu, struct libpfm_table **out)
{
	if (!enter())
		return -ELIBACC;

	const int result = read_table(arena, pmu, out);

	leave();
	return result;
}

static int read_masks(struct arena *arena, struct libpfm_event *event)
{
	pfm_event_info_t info;

	if (!read_event_info(event->index, &info))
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
						  attribute.desc ? attribute.desc : "" };

		if (LIST_ADD(arena, &event->masks, mask) < 0)
			return -ENOMEM;
	}
	event->has_masks_read = true;
	return 0;
}

int libpfm_read_masks(struct arena *arena, struct libpfm_event *event)
{
	if (event->has_masks_read || !enter())
		return 0;

	const int result = read_masks(arena, event);

	leave();
	return result;
}

const char *libpfm_encode(const char *spec, struct libpfm_code *code)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t request = { .attr = &attr, .size = sizeof(request) };

	if (!enter())
		return "it could not be loaded";

	const int result = library.pfm_get_os_event_encoding(spec, PFM_PLM0 | PFM_PLM3,
							     PFM_OS_PERF_EVENT_EXT, &request);

	leave();
	*code = (struct libpfm_code){ attr.type, { attr.config, attr.config1, attr.config2 } };
	return result == PFM_SUCCESS ? NULL : library.pfm_strerror(result);
}
