/* SPDX-License-Identifier: MIT */
/* One group's descriptors: opening, switching and reading them. */
#include "count/own.h"
#include "count/probes.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define WENT_OFFLINE                                                                               \
	"a CPU went offline or was suspended, which stops its counters for good; count again, or " \
	"count the CPUs separately to see the others"

static int any_id = -1;
const struct ids any_site = { &any_id, 1 };

struct open_group *group_new(struct open_groups *groups, struct open_group **list,
			     struct open_counter *leader)
{
	struct open_group *const group = NEW(groups, struct open_group, 1);

	if (!group || LIST_ADD(&groups->arena, &group->members, leader) < 0)
		return NULL;
	group->next = *list;
	return *list = group;
}

void attr_follow_target(const struct open_groups *groups, struct perf_event_attr *attr)
{
	attr->inherit = groups->scope->opts.target != OPEV_TARGET_THREADS;
	attr->enable_on_exec = groups->awaits_exec;
}

struct open_group *group_of_attr(struct open_groups *groups, struct open_group **list,
				 struct perf_event_attr attr, const struct ids *cpus)
{
	struct open_counter *const counter = NEW(groups, struct open_counter, 1);
	struct open_group *const group = counter ? group_new(groups, list, counter) : NULL;

	if (!group)
		return NULL;
	counter->attr = attr;
	if (groups->scope->cpus.count == 0)
		attr_follow_target(groups, &counter->attr);
	group->threads = groups->scope->cpus.count ? any_site : groups->threads;
	group->cpus = counter->cpus = *cpus;
	return group;
}

size_t group_read_words(const struct open_group *group)
{
	return WORD_COUNTS + (group->members.count > 1 ? group->members.count : 0);
}

size_t group_count_word(const struct open_group *group, size_t member)
{
	return group->members.count > 1 ? WORD_COUNTS + member : 0;
}

static size_t read_size(const struct open_group *group)
{
	return group_read_words(group) * sizeof(uint64_t);
}

/* Whether they are hardware counters on the thread that opens them, and on no other. */
static bool is_read_by_its_thread(const struct open_groups *groups, const struct open_group *group)
{
	if (groups->scope->opts.target != OPEV_TARGET_THREADS || groups->has_rings ||
	    group->threads.count != 1 || group->cpus.items[0] != -1)
		return false;
	for (size_t i = 0; i < group->members.count; i++)
		if (!group->members.items[i]->planned || !counter_is_core(group->members.items[i]))
			return false;
	return group->threads.items[0] == gettid();
}

struct open_request group_request(const struct open_groups *groups, const struct open_group *group,
				  size_t member, size_t site)
{
	const struct open_counter *const leader = group->members.items[0];
	struct open_request request = { .attr = group->members.items[member]->attr,
					.pid = group->threads.items[site % group->threads.count],
					.cpu = group->cpus.items[site / group->threads.count],
					.leader = member ? leader->fds[site] : -1,
					.leader_config =
						group->members.items[member]->leader_config };
	struct perf_event_attr *const attr = &request.attr;

	request_set_planned(groups, &request, group->members.items[member]->planned);
	if (is_read_by_its_thread(groups, group))
		opev_counter_want_user_reads(request.planned, attr);
	request.cgroup = leader->term ? leader->term->cgroup : NULL;
	if (attr->read_format & PERF_FORMAT_ID)
		attr->read_format = leader->attr.read_format;
	else
		attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (group->members.count > 1 && !groups->has_rings)
		attr->read_format |= PERF_FORMAT_GROUP;
	/* Members wait for their leader. Arm checks that a group fits only if they are enabled. */
	attr->disabled = member == 0;
	attr->enable_on_exec &= member == 0;
	/* A member that asks for more than its leader is left to be refused. */
	if (member && attr->pinned <= leader->attr.pinned &&
	    attr->exclusive <= leader->attr.exclusive)
		attr->pinned = attr->exclusive = 0;
	return request;
}

int counter_fd(const struct open_counter *counter, size_t site)
{
	const int fd = counter->fds[site];

	return fd < 0 || !counter->identities || fd_identity(fd) == counter->identities[site] ? fd
											      : -1;
}

static void close_site(const struct open_group *group, size_t site)
{
	for (size_t i = group->members.count; i-- > 0;) {
		int *const fd = &group->members.items[i]->fds[site];

		if (counter_fd(group->members.items[i], site) >= 0)
			close(*fd);
		*fd = -1;
	}
}

/* The kernel demands it of a driver that sees no guests, and while a guest has the PMU to itself.
 */
static void doubt_guests(struct open_groups *groups, const struct open_counter *counter)
{
	if (counter->term && counter->planned->core &&
	    counter->planned->core->defs.core.guests == GUESTS_ALWAYS && counter_is_core(counter))
		doubts_add(&groups->arena, &counter->term->doubts,
			   DOUBT("host-only",
				 "the kernel took the event only without guests, so virtual "
				 "machines are left out",
				 "add :H to ask for just that, or count inside the guests"));
}

static int open_site(struct open_groups *groups, const struct open_group *group, size_t site,
		     struct open_failure *failure)
{
	for (size_t i = 0; i < group->members.count; i++) {
		struct open_counter *const counter = group->members.items[i];
		struct open_request request = group_request(groups, group, i, site);

		counter->fds[site] = request_open(&request);
		if (counter->fds[site] < 0) {
			*failure = (struct open_failure){ i, request };
			return counter->fds[site];
		}
		if (counter->identities)
			counter->identities[site] = fd_identity(counter->fds[site]);
		if (request.attr.exclude_guest && !counter->attr.exclude_guest)
			doubt_guests(groups, counter);
		/* Keep to the form that the kernel took. */
		counter->attr.read_format = request.attr.read_format;
		counter->attr.precise_ip = request.attr.precise_ip;
		counter->attr.build_id = request.attr.build_id;
		counter->attr.exclude_guest = request.attr.exclude_guest;
	}
	return 0;
}

/*
 * A thread that starts a task between two members gives it part of the group, which then cannot be
 * read; and the kernel may swap the two tasks' counters, so that the next member finds no leader.
 * A thread that ends there has the same look, or on newer kernels gives ENODEV.
 */
static bool may_be_torn(const struct open_groups *groups, const struct open_group *group,
			size_t site, int result, const struct open_failure *failure)
{
	if (groups->scope->tasks.count == 0 || group->members.count == 1 ||
	    !group_is_on_tasks(group))
		return false;
	if (result)
		return failure->member > 0 && (result == -EINVAL || result == -ENODEV);
	return read(group->members.items[0]->fds[site], group->words, read_size(group)) < 0 &&
	       errno == ECHILD;
}

static bool make_room(struct open_groups *groups, struct open_group *group)
{
	const size_t sites = group_site_count(group);

	if (group->is_open)
		return true;
	group->words = arena_alloc(&groups->arena, read_size(group));
	for (size_t i = 0; i < group->members.count; i++) {
		struct open_counter *const counter = group->members.items[i];

		counter->in_company = group->members.count > 1;
		counter->sites = group_is_on_tasks(group) ? group->threads : group->cpus;
		counter->history = NEW(groups, struct history, sites);
		counter->fds = NEW(groups, int, sites);
		if (!scope_has(groups->scope, OPEV_METER_TRUSTING))
			counter->identities = NEW(groups, uint64_t, sites);
		for (size_t site = 0; counter->fds && site < sites; site++)
			counter->fds[site] = -1;
	}
	return group->is_open = !groups->arena.has_failed;
}

void groups_open_on_cpu(struct open_groups *groups, int cpu)
{
	for (struct open_group *group = groups->list; group; group = group->next) {
		const ssize_t site = ids_find(&group->members.items[0]->cpus, cpu);
		struct open_failure failure;

		group->threads = any_site;
		group->cpus = group->members.items[0]->cpus;
		if (site >= 0 && make_room(groups, group) &&
		    open_site(groups, group, (size_t)site, &failure) < 0)
			close_site(group, (size_t)site);
	}
}

void groups_close_on_cpu(struct open_groups *groups, int cpu)
{
	for (const struct open_group *group = groups->list; group; group = group->next)
		if (group->is_open && ids_has(&group->cpus, cpu))
			close_site(group, (size_t)ids_find(&group->cpus, cpu));
}

int group_open(struct open_groups *groups, struct open_group *group, struct open_failure *failure)
{
	enum { TRIES_IF_TORN = 50 };

	probes_anchor(groups, group);
	if (!make_room(groups, group))
		return -ENOMEM;
	for (size_t site = 0; site < group_site_count(group); site++) {
		if (group->members.items[0]->fds[site] >= 0)
			continue;

		int result = open_site(groups, group, site, failure);

		for (int i = 0;
		     i < TRIES_IF_TORN && may_be_torn(groups, group, site, result, failure); i++) {
			close_site(group, site);
			result = open_site(groups, group, site, failure);
		}
		if (result == -ESRCH)
			close_site(group, site);
		else if (result < 0)
			return result;
	}
	if (!group->pages && is_read_by_its_thread(groups, group))
		for (size_t i = 0; i < group->members.count; i++)
			pages_add(&group->pages, i, group->members.items[i]->fds[0]);
	return 0;
}

void group_close(struct open_group *group)
{
	pages_free(&group->pages);
	for (size_t site = 0; group->is_open && site < group_site_count(group); site++)
		close_site(group, site);
	group->is_open = false;
}

void group_switch(const struct open_group *group, bool on)
{
	const struct open_counter *const leader = group->members.items[0];

	for (size_t site = 0; group->is_open && site < group_site_count(group); site++)
		if (counter_fd(leader, site) >= 0)
			ioctl(leader->fds[site],
			      on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
		else
			pages_drop(group->pages);
}

/* Returns NULL, or why there is no reading. */
static const char *read_words(int fd, uint64_t *words, size_t size)
{
	/* A group is unreadable for the moment that a child takes to fork or to exit. */
	enum { TRIES = 200, PAUSE_NS = 500 * 1000 };
	ssize_t length = read(fd, words, size);

	for (int i = 0; length < 0 && errno == ECHILD && i < TRIES; i++) {
		nanosleep(&(struct timespec){ .tv_nsec = PAUSE_NS }, NULL);
		length = read(fd, words, size);
	}
	if (length == 0)
		return "it is pinned, and the PMU had no counter free for it; pin fewer events";
	if (length < 0 && errno == ECHILD)
		return "a child started while its group was being opened; attach again";
	if (length < 0)
		return "the kernel would not give its count";
	/* Taking a CPU offline breaks its groups up. */
	return length == (ssize_t)size ? NULL : WENT_OFFLINE;
}

void group_fault(const struct open_group *group, size_t site, const char *fault)
{
	for (size_t i = 0; i < group->members.count; i++)
		group->members.items[i]->history[site].now.fault = fault;
}

static uint64_t stopwatch_time(const struct open_group *stopwatch, size_t thread)
{
	uint64_t time = 0;

	for (size_t site = thread; site < group_site_count(stopwatch);
	     site += stopwatch->threads.count)
		time += stopwatch->members.items[0]->history[site].now.reading.running;
	return time;
}

void group_take_words(const struct open_group *group, size_t site, const uint64_t *words)
{
	const uint64_t due = group->stopwatch ? stopwatch_time(group->stopwatch, site) : 0;

	for (size_t i = 0; i < group->members.count; i++)
		group->members.items[i]->history[site].now =
			(struct tally){ { words[group_count_word(group, i)], words[WORD_ENABLED],
					  words[WORD_RUNNING] },
					due,
					NULL };
}

static bool read_site(const struct open_group *group, size_t site)
{
	const struct open_counter *const leader = group->members.items[0];
	const char *fault = NULL;

	if (!pages_read(group->pages, group->words)) {
		fault = counter_fd(leader, site) >= 0
				? read_words(leader->fds[site], group->words, read_size(group))
				: "the program closed the counter's descriptor";
		if (!fault)
			pages_note_times(group->pages, group->words);
	}
	if (fault)
		group_fault(group, site, fault);
	else
		group_take_words(group, site, group->words);
	return !fault;
}

void group_read(const struct open_group *group)
{
	for (size_t site = 0; group->is_open && site < group_site_count(group); site++)
		if (group->members.items[0]->fds[site] >= 0)
			read_site(group, site);
}

void group_check_cpus(const struct open_group *group, uint64_t ns)
{
	/* The counters' clock may be as coarse as a tick. */
	enum { SLACK_NS = 20 * 1000 * 1000 };

	for (size_t site = 0; site < group_site_count(group); site++) {
		const struct tally *const now = &group->members.items[0]->history[site].now;
		const uint64_t enabled = now->reading.enabled;

		if (now->fault || enabled + SLACK_NS >= ns)
			continue;
		/* A clock that is only slow has moved by a second read; an offline CPU's has not.
		 */
		if (read_site(group, site) && now->reading.enabled == enabled)
			group_fault(group, site, WENT_OFFLINE);
	}
}
