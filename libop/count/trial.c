/* SPDX-License-Identifier: MIT */
#include "count/trial.h"

#include "count/request.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

static struct request trial_request(const struct open_counter *counter, int leader)
{
	struct request request = { .attr = counter->attr, .cpu = -1, .leader = leader };
	struct perf_event_attr *const attr = &request.attr;

	if (counter->term->machine_wide) {
		request.pid = -1;
		request.cpu = counter->cpus.items[0];
	} else {
		attr->exclude_user = 0;
		attr->exclude_kernel = attr->exclude_hv = 1;
	}
	attr->inherit = attr->pinned = attr->exclusive = 0;
	attr->disabled = leader < 0;
	/* Arm's check leaves out a disabled leader, unless it waits for exec. */
	attr->enable_on_exec = leader < 0 && request.pid == 0;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	return request;
}

int trial_open(const struct open_counter *counter)
{
	return request_try(trial_request(counter, -1));
}

static bool runs(int leader)
{
	uint64_t count_and_running[2];

	return ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) == 0 &&
	       read(leader, count_and_running, sizeof(count_and_running)) > 0 &&
	       count_and_running[1] > 0;
}

/* A group for one kind of core runs only there, so the caller goes there and comes back. */
static bool runs_on_its_cpus(const struct opev_meter *meter, const struct open_counter *counter,
			     int leader)
{
	cpu_set_t before, wanted;

	if (counter->term->machine_wide || ids_equal(&counter->cpus, &meter->online))
		return runs(leader);
	CPU_ZERO(&wanted);
	for (size_t i = 0; i < counter->cpus.count; i++)
		CPU_SET((size_t)counter->cpus.items[i], &wanted);
	/* If it may not, the kernel's own check is all that there is. */
	if (sched_getaffinity(0, sizeof(before), &before) < 0 ||
	    sched_setaffinity(0, sizeof(wanted), &wanted) < 0)
		return true;

	const bool ran = runs(leader);

	sched_setaffinity(0, sizeof(before), &before);
	return ran;
}

bool trial_fits(struct opev_meter *meter, const struct group *group, struct open_counter *counter)
{
	const size_t count = group->members.count + 1;
	int *const fds = NEW(meter, int, count);
	size_t opened = 0;

	for (; opened < count; opened++) {
		struct request request =
			trial_request(opened + 1 < count ? group->members.items[opened] : counter,
				      opened ? fds[0] : -1);

		fds[opened] = request_open(&request);
		if (fds[opened] < 0)
			break;
	}

	const bool fits = opened == count && runs_on_its_cpus(meter, counter, fds[0]);

	while (opened > 0)
		close(fds[--opened]);
	return fits;
}
