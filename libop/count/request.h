/* SPDX-License-Identifier: MIT */
/* perf_event_open(2). */
#ifndef OPEV_COUNT_REQUEST_H
#define OPEV_COUNT_REQUEST_H

#include <opev.h>
#include <sys/types.h>

/* PERF_FORMAT_LOST, which Linux 6.0 added. */
enum { FORMAT_LOST = 1 << 4 };

/* One call. */
struct open_request {
	struct perf_event_attr attr;
	pid_t pid;			    /* -1: every task */
	int cpu;			    /* -1: every CPU */
	int leader;			    /* the group leader's descriptor, or -1 */
	const int *cgroup;		    /* its descriptor, with a pid of -1; may be NULL */
	const struct opev_counter *planned; /* may be NULL */
	const char *filter, *probe;	    /* as <opev.h> has them; either may be NULL */
	bool may_lose_precision;
	uint64_t leader_config; /* what the driver wants as its leader, or 0 */
};

/* Adds what the counter needs besides its attr. `planned` may be NULL. */
void request_set_planned(struct open_request *request, const struct opev_counter *planned);

/*
 * Returns a close-on-exec descriptor or a negative errno. If the kernel takes only another form of
 * the attr that counts the same, the request is left with that form.
 */
int request_open(struct open_request *request);

/* 0 if it would open, behind the leader that it needs if it has none; or a negative errno. */
int request_try(struct open_request request);

/* The leader that a driver wants for a counter: the same in all but what it counts. */
struct perf_event_attr attr_of_leader(struct perf_event_attr attr, uint64_t config);

/* Whether a driver gives that result for a code or a setting which it does not take. */
bool is_invalid(int result);
bool is_denied(int result);

#endif
