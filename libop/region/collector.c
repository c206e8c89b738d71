/* SPDX-License-Identifier: MIT */
/* Any program may scribble on the channel, so nothing that is read from it is a size or a place. */
#include "count/meter.h"
#include "region/channel.h"
#include "support/table.h"

#include <fcntl.h>
#include <inttypes.h>
#include <opev-collector.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

struct region {
	struct opev_region view;
	int error;
	uint64_t sum[]; /* the total at the last read; then that at the one before, and the name */
};

struct opev_collector {
	struct opev_meter meter;
	/* The rest lasts from opev_collector_new() to opev_collector_free(). */
	int fd;
	char address[sizeof("-2147483648:-2147483648:18446744073709551615")];
	struct channel *channel;
	size_t size, total_words;
	struct pool regions; /* by name */
	uint64_t *total;     /* room for one */
	bool is_interim;     /* the last read: open calls may yet end */
	const struct region *selected;
};

static struct opev_refusal refuse_in_regions(const struct meter_scope *scope,
					     const struct opev_term *planned)
{
	(void)scope;
	if (is_machine_wide(planned))
		return REFUSAL(IN_REGIONS,
			       "its counter is machine-wide, and cannot follow a region", NULL);
	if (is_stateful(planned))
		return REFUSAL(
			IN_REGIONS,
			"a region reads counters, and a state is followed outside the program",
			"count it without --regions");
	if (is_share(planned))
		return REFUSAL(IN_REGIONS,
			       "its counter cannot filter by mode, and a region has no estimate",
			       "leave the mode out");
	return NO_REFUSAL;
}

/* The groups open here only to show how they can: the marked threads open their own. */
static int open_groups_once(struct opev_meter *meter)
{
	groups_open(&meter->groups, NULL, NULL);
	return results_make(&meter->events);
}

const struct meter_kind regions_kind = { .size = sizeof(struct opev_collector),
					 .read_often = true,
					 .refuse = refuse_in_regions,
					 .open = open_groups_once };

static int set_up_slots(struct channel *channel)
{
	pthread_mutexattr_t attr;
	int error = pthread_mutexattr_init(&attr);

	pthread_mutexattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attr, PTHREAD_MUTEX_ROBUST);
	for (size_t i = 0; !error && i < CHANNEL_SLOTS; i++)
		error = pthread_mutex_init(&channel->slots[i], &attr);
	pthread_mutexattr_destroy(&attr);
	return -error;
}

static int make_channel(struct opev_collector *collector, size_t layout_bytes)
{
	const size_t words = collector->total_words;
	struct stat status;

	collector->size =
		sizeof(struct channel) + CHANNEL_ACCOUNTS * account_size(words) + layout_bytes;
	collector->fd = memfd_create("opev-regions", MFD_ALLOW_SEALING);
	if (collector->fd < 0 || ftruncate(collector->fd, (off_t)collector->size) < 0 ||
	    fcntl(collector->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0 ||
	    fstat(collector->fd, &status) < 0)
		return -errno;

	struct channel *const channel =
		mmap(NULL, collector->size, PROT_READ | PROT_WRITE, MAP_SHARED, collector->fd, 0);

	if (channel == MAP_FAILED)
		return -errno;
	collector->channel = channel;
	channel->version = CHANNEL_VERSION;
	channel->total_words = (uint32_t)words;
	layout_describe(&collector->meter.groups, channel_layout(channel, words));
	snprintf(collector->address, sizeof(collector->address), "%d:%d:%ju", collector->fd,
		 getpid(), (uintmax_t)status.st_ino);
	return set_up_slots(channel);
}

int opev_collector_new(struct opev_meter *meter, struct opev_collector **out)
{
	struct opev_collector *const collector = (struct opev_collector *)meter;

	*out = NULL;
	if (meter->kind != &regions_kind || !meter->is_open || collector->total_words ||
	    meter->scope.opts.target != OPEV_TARGET_THREADS || meter->scope.tasks.count)
		return -EINVAL;

	const struct layout_size size = layout_describe(&meter->groups, NULL);

	collector->fd = -1;
	collector->total_words = TOTAL_COUNTERS + size.words;
	collector->total = calloc(collector->total_words, sizeof(uint64_t));
	collector->regions.key_offset =
		offsetof(struct region, sum) + 2 * collector->total_words * sizeof(uint64_t);

	const int result = collector->total ? make_channel(collector, size.bytes) : -ENOMEM;

	if (result < 0)
		opev_collector_free(collector);
	else
		*out = collector;
	return result;
}

void opev_collector_free(struct opev_collector *collector)
{
	if (!collector)
		return;
	if (collector->channel)
		munmap(collector->channel, collector->size);
	if (collector->fd >= 0)
		close(collector->fd);
	pool_free(&collector->regions);
	free(collector->total);
	*collector = (struct opev_collector){ .meter = collector->meter };
}

const char *opev_collector_address(const struct opev_collector *collector)
{
	return collector->address;
}

static int add_account(struct opev_collector *collector, size_t number)
{
	const size_t words = collector->total_words;
	struct account *const account = channel_account(collector->channel, words, number);
	char name[LONGEST_REGION_NAME + 1] = "";
	uint32_t edition;

	if (!account->name_length)
		return 0;
	memcpy(name, account->name, LONGEST_REGION_NAME);

	struct region *const region = pool_intern(&collector->regions, name, strlen(name) + 1);

	if (!region)
		return -ENOMEM;
	region->view.name = (const char *)region + collector->regions.key_offset;
	do {
		edition = account->edition;
		memcpy(collector->total, account_total(account, words, edition),
		       words * sizeof(uint64_t));
		atomic_thread_fence(memory_order_acquire);
	} while (edition != account->edition);
	for (size_t i = 0; i < words; i++)
		region->sum[i] += collector->total[i];
	region->view.open += account->open;
	region->view.unmatched_ends += account->unmatched_ends;
	if (account->error)
		region->error = account->error;
	return 0;
}

static const char *why_a_thread_failed(int error)
{
	switch (error) {
	case EMFILE:
	case ENFILE:
		return "a thread had no descriptors left for its counters; "
		       "raise the limit (ulimit -n)";
	case EACCES:
	case EPERM:
	case ENOSYS:
		return "a thread was not permitted to open its counters; run opev as the program's "
		       "user, and outside its sandbox";
	case EIO:
		return "a thread could not read its counters: the program closed their "
		       "descriptors, or a pinned event found no counter";
	default:
		return "the kernel refused a thread its counters; count fewer events";
	}
}

static bool has_had(const struct opev_collector *collector, enum mishap mishap)
{
	return collector->channel->mishaps & 1U << mishap;
}

static const char *const mishaps[MISHAP_KINDS] = {
	[MISHAP_VERSION] =
		"a program's marks are left out, because its libopev is of another release "
		"or word size",
	[MISHAP_NAME] = "marks whose names are empty or longer than 255 bytes are left out",
	[MISHAP_REENTERED] =
		"marks that a signal handler made in the middle of another are left out",
	[MISHAP_NO_ROOM] = "marks were lost: there is room for 8,192 threads at a time, and for "
			   "131,072 names summed over them",
};

static const char *why_no_values(const struct opev_collector *collector,
				 const struct region *region)
{
	if (has_had(collector, MISHAP_NO_ROOM))
		return mishaps[MISHAP_NO_ROOM];
	if (region->error)
		return why_a_thread_failed(region->error);
	if (region->view.calls == 0 && region->view.open)
		return "the region was begun, but no call of it has ended";
	if (region->sum[TOTAL_CALLS] == 0 && region->view.unmatched_ends)
		return "the region was ended, but never begun on that thread";
	return NULL;
}

int opev_collector_read_interim(struct opev_collector *collector)
{
	const int result = opev_collector_read(collector);

	collector->is_interim = true;
	return result;
}

int opev_collector_read(struct opev_collector *collector)
{
	const size_t words = collector->total_words, bytes = words * sizeof(uint64_t);
	const size_t used = collector->channel->accounts_used;
	int result = 0;

	collector->is_interim = false;
	for (size_t i = 0; i < collector->regions.count; i++) {
		struct region *const region = collector->regions.items[i];

		memcpy(region->sum + words, region->sum, bytes);
		memset(region->sum, 0, bytes);
		region->view.open = region->view.unmatched_ends = 0;
	}
	for (size_t i = 0; result == 0 && i < MIN(used, CHANNEL_ACCOUNTS); i++)
		result = add_account(collector, i + 1);
	for (size_t i = 0; i < collector->regions.count; i++) {
		struct region *const region = collector->regions.items[i];

		region->view.calls = region->sum[TOTAL_CALLS] - region->sum[words + TOTAL_CALLS];
		region->view.reason = why_no_values(collector, region);
	}
	return result;
}

static void doubt_region(const void *owner, const struct event_result *result,
			 const struct open_term *term, const struct opev_term *planned,
			 struct term_value *value)
{
	const struct opev_collector *const collector = owner;
	const struct opev_region *const region = &collector->selected->view;

	(void)result, (void)term, (void)planned;
	if (region->open && !collector->is_interim)
		term_value_doubt(value, PARTIAL("open-region",
						arena_printf(value->arena,
							     "region '%s' had %" PRIu64
							     " begin%s with no end; a call that "
							     "is still open is not counted",
							     region->name, region->open,
							     region->open == 1 ? "" : "s"),
						NULL));
	if (region->unmatched_ends)
		term_value_doubt(value,
				 DOUBT("unmatched-ends",
				       arena_printf(value->arena,
						    "region '%s' had %" PRIu64
						    " end%s with no begin on the same thread",
						    region->name, region->unmatched_ends,
						    region->unmatched_ends == 1 ? "" : "s"),
				       "end each region on the thread that began it"));
	/* A mark with no name belongs to no region. */
	for (enum mishap mishap = 0; mishap < MISHAP_KINDS; mishap++)
		if (mishap != MISHAP_NAME && has_had(collector, mishap))
			term_value_doubt(value, PARTIAL("lost-marks", mishaps[mishap], NULL));
}

const struct opev_region *opev_collector_select(struct opev_collector *collector, size_t index)
{
	if (index >= collector->regions.count)
		return NULL;

	const struct region *const region = collector->regions.items[index];
	uint64_t *const change = collector->total;

	for (size_t i = 0; i < collector->total_words; i++)
		change[i] = region->sum[i] - region->sum[collector->total_words + i];
	layout_load(&collector->meter.groups, change + TOTAL_COUNTERS);
	collector->meter.groups.read_ns = change[TOTAL_NS];
	collector->selected = region;
	results_update(&collector->meter.events, doubt_region, collector);
	return &region->view;
}

const char *opev_collector_warning(const struct opev_collector *collector, size_t index)
{
	for (enum mishap mishap = 0; mishap < MISHAP_KINDS; mishap++)
		if (has_had(collector, mishap) && index-- == 0)
			return mishaps[mishap];
	return NULL;
}
