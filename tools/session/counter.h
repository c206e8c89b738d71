/* SPDX-License-Identifier: MIT */
/* perf_event_open(2), and what its errors mean. */
#ifndef OPEV_TOOLS_SESSION_COUNTER_H
#define OPEV_TOOLS_SESSION_COUNTER_H

#include <opev.h>
#include <sys/types.h>

/* Why something cannot be measured. { 0 } is no refusal. */
struct refusal {
	char *cause;
	char *remedy; /* may be NULL */
	int error;    /* the errno behind it, or 0 */
};

/* Prints "cannot VERB NAME: cause" as an error, with the remedy as its hint. */
void refusal_print(const struct refusal *refusal, const char *verb, const char *name);
void refusal_free(struct refusal *refusal);

/* One call of perf_event_open(). */
struct counter_request {
	struct perf_event_attr attr;
	pid_t pid;  /* -1: every task */
	int cpu;    /* -1: every CPU */
	int leader; /* the group leader's descriptor, or -1 */
};

/*
 * Returns a close-on-exec descriptor or a negative errno. Out of descriptors, it raises the soft
 * limit; a workload that has been started keeps its own.
 */
int counter_open(const struct counter_request *request);

/* Whether it would open. */
bool counter_opens(const struct counter_request *request);

/* Arrays of descriptors, in which a negative one is absent. Freeing closes them. */
int *counter_fds_new(size_t count);
void counter_fds_enable(const int *fds, size_t count);
void counter_fds_free(int *fds, size_t count);

/* Explains a result of counter_open(). It may open other counters to tell causes apart. */
struct refusal counter_explain(const struct opev_ctx *ctx, const struct counter_request *request,
			       int result);

/* A refusal if the counter is OPEV_COUNTER_FOREIGN, and { 0 } otherwise. */
struct refusal counter_refuse_foreign(const struct opev_ctx *ctx,
				      const struct opev_counter *counter);

/* Whether this is cpu-clock or task-clock, whose counts ignore the exclude bits. */
bool counter_is_clock(const struct perf_event_attr *attr);

#endif
