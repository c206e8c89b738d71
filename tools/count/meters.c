/* SPDX-License-Identifier: MIT */
#include "tools/count/meters.h"

#include "tools/cli.h"
#include "tools/session/exec_watch.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static struct counter_request request_for(const struct sources *sources, const struct group *group,
					  size_t member, size_t place)
{
	const struct source *const source = group->members[member]->source;
	const struct perf_event_attr *const leader = &group->members[0]->attr;
	const int id = group->places.items[place];
	struct counter_request request = {
		.attr = group->members[member]->attr,
		.pid = source->on_tasks ? id : -1,
		.cpu = source->on_tasks ? -1 : id,
		.leader = member ? group->fds[place] : -1,
	};
	struct perf_event_attr *const attr = &request.attr;

	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			    (group->count > 1 ? PERF_FORMAT_GROUP : 0);
	attr->inherit = source->on_tasks && sources->inherit;
	/* Members wait for their leader. Arm checks that a group fits only if they are enabled. */
	attr->disabled = member == 0;
	attr->enable_on_exec = member == 0 && source->on_tasks && sources->at_exec;
	/* A member that asks for more than its leader is left to be refused. */
	if (member && attr->pinned <= leader->pinned && attr->exclusive <= leader->exclusive)
		attr->pinned = attr->exclusive = 0;
	if (source->user_only.cause)
		attr->exclude_kernel = attr->exclude_hv = 1;
	return request;
}

/* Whether a count without kernel mode would still mean something. */
static bool may_leave_kernel_out(const struct source *source, const struct perf_event_attr *attr)
{
	return source->on_tasks && !attr->exclude_user && !attr->exclude_kernel &&
	       !attr->exclude_hv && attr->type != PERF_TYPE_TRACEPOINT &&
	       !(opev_term_flags(source->term) & OPEV_TERM_KERNEL_ONLY);
}

static bool opens_alone(struct counter_request request)
{
	request.leader = -1;
	request.attr.disabled = 1;
	return counter_opens(&request);
}

/* Changes the group or the member's source so that the next try gets further. */
static void handle_failure(const struct sources *sources, struct group *group, size_t member,
			   const struct counter_request *request, int result)
{
	struct source *const source = group->members[member]->source;
	const bool denied = result == -EACCES || result == -EPERM;
	const bool invalid = result == -EINVAL || result == -EOPNOTSUPP;

	if (denied && may_leave_kernel_out(source, &request->attr)) {
		source->user_only = counter_explain(sources->ctx, request, result);
		group_close(group);
		return;
	}

	const bool regroup = member > 0 && !source->braces && (invalid || result == -E2BIG);

	if (invalid && source->user_only.cause && !opens_alone(*request)) {
		/* The PMU cannot filter, so the lack of permission is the cause. */
		source->refusal = source->user_only;
		source->user_only = (struct refusal){ 0 };
	} else if (!regroup) {
		source->refusal = counter_explain(sources->ctx, request, result);
	}
	group_close(group);
	group_remove(group, member, !source->refusal.cause);
}

/* Returns false if it should be called again. */
static bool try_group(const struct sources *sources, struct group *group, const struct ids *threads)
{
	for (size_t i = group->count; i-- > 0;)
		if (group->members[i]->source->refusal.cause)
			group_remove(group, i, false);
	if (group->count == 0)
		return true;

	const struct meter *const leader = group->members[0];

	ids_add_all(&group->places, leader->source->on_tasks ? threads : &leader->cpus);
	group->fds = counter_fds_new(group->count * group->places.count);
	for (size_t place = 0; place < group->places.count; place++) {
		for (size_t i = 0; i < group->count; i++) {
			const struct counter_request request =
				request_for(sources, group, i, place);
			const int fd = counter_open(&request);

			if (fd == -ESRCH) {
				if (i > 0)
					close(group->fds[place]);
				group->fds[place] = -1;
				break;
			}
			if (fd < 0) {
				handle_failure(sources, group, i, &request, fd);
				return false;
			}
			group->fds[i * group->places.count + place] = fd;
		}
	}
	return true;
}

static void prepare_members(struct meters *meters, const struct sources *sources,
			    struct group *group)
{
	for (size_t i = 0; i < group->count; i++) {
		struct meter *const meter = group->members[i];
		struct source *const source = meter->source;

		ids_add_all(&meter->places, &group->places);
		ids_add_all(&source->places, &group->places);
		meter->history = cli_must(calloc(group->places.count + 1, sizeof(*meter->history)));
		meter->in_company = group->count > 1;
		meter->witnessed |= group->members[0]->attr.pinned && source->on_tasks;
		if (meter->witnessed && !group->witness)
			group->witness = witnesses_get(&meters->witnesses, sources, &group->places,
						       &meter->cpus, &source->refusal);
	}
}

static void forget_places(struct source *source)
{
	ids_free(&source->places);
	for (size_t i = 0; i < source->meter_count; i++) {
		ids_free(&source->meters[i].places);
		free(source->meters[i].history);
		source->meters[i].history = NULL;
	}
}

void meters_open(struct meters *meters, const struct sources *sources, const struct ids *threads)
{
	for (struct source *source = sources->first; source; source = source->next)
		forget_places(source);
	if (sources->at_exec) {
		meters->exec_watch = counter_fds_new(EXEC_WATCH_FDS);
		exec_watch_open(meters->exec_watch, threads->items[0]);
	}
	meters->groups = groups_arrange(sources);
	for (struct group *group = meters->groups; group; group = group->next) {
		while (!try_group(sources, group, threads))
			continue;
		prepare_members(meters, sources, group);
	}
}

void meters_enable(const struct meters *meters, const struct sources *sources)
{
	for (const struct group *group = meters->groups; group; group = group->next)
		if (group->count && !(sources->at_exec && group->members[0]->source->on_tasks))
			counter_fds_enable(group->fds, group->places.count);
	/* A witness starts last and is read first, so that it never saw more than it should. */
	if (!sources->at_exec)
		witnesses_enable(meters->witnesses);
}

void meters_read(const struct meters *meters, uint64_t ns)
{
	witnesses_read(meters->witnesses);
	for (const struct group *group = meters->groups; group; group = group->next)
		group_read(group);

	const bool lost_at_exec = meters->exec_watch && exec_watch_lost(meters->exec_watch);

	for (const struct group *group = meters->groups; group; group = group->next) {
		if (group->count == 0)
			continue;
		if (!group->members[0]->source->on_tasks)
			group_check_cpus(group, ns);
		else if (lost_at_exec)
			group_fault(group, 0, EXEC_WATCH_REASON);
	}
}

void meters_read_sliced(const struct meters *meters)
{
	for (const struct group *group = meters->groups; group; group = group->next) {
		bool sliced = false;

		for (size_t i = 0; i < group->count; i++)
			sliced |= group->members[i]->source->sliced;
		if (sliced)
			group_read(group);
	}
}

uint64_t meters_task_time(const struct meters *meters)
{
	for (const struct group *group = meters->groups; group; group = group->next) {
		if (group->count == 0 || !group->members[0]->source->on_tasks)
			continue;

		const struct tally *const now = &group->members[0]->history[0].now;

		if (!now->fault)
			return now->due > now->reading.enabled ? now->due : now->reading.enabled;
	}
	return 0;
}

void meters_describe(const struct meters *meters)
{
	for (const struct group *group = meters->groups; group; group = group->next) {
		if (group->count == 0)
			continue;

		char *const places = ids_format(&group->places);

		fprintf(stderr, "opev: group on %s %s:\n",
			group->members[0]->source->on_tasks ? "tasks" : "CPUs", places);
		free(places);
		for (size_t i = 0; i < group->count; i++) {
			const struct meter *const meter = group->members[i];

			fprintf(stderr, "  counter %s: pmu %s, type %u, config 0x%llx\n",
				opev_term_name(meter->source->term),
				opev_counter_pmu(meter->counter), meter->attr.type,
				(unsigned long long)meter->attr.config);
		}
	}
}

void meters_close(struct meters *meters)
{
	groups_free(meters->groups);
	witnesses_free(meters->witnesses);
	if (meters->exec_watch)
		counter_fds_free(meters->exec_watch, EXEC_WATCH_FDS);
	*meters = (struct meters){ 0 };
}
