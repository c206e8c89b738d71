/* SPDX-License-Identifier: MIT */
/*
 * Counting. A meter is a set of plans, open on a target.
 *
 *	opev_meter_new()	choose the target
 *	opev_meter_add()	once for each plan
 *	opev_meter_open()	group the counters and open them, stopped
 *	opev_meter_start()	and opev_meter_stop(), as often as wanted
 *	opev_meter_read()	and then opev_meter_result() for each value
 *
 * The rules of <opev.h> hold. The first three calls use the context, which has the cause of a
 * failure. The others do not, and a meter serves one thread at a time. A meter starts no thread,
 * sets no timer and changes no limit: its caller drives the clock, with opev_meter_tick().
 */
#ifndef OPEV_COUNT_H
#define OPEV_COUNT_H

#include <opev.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct opev_meter;
struct opev_cgroup;

enum opev_target {
	OPEV_TARGET_CALLER,    /* the thread that opens it, and the tasks which that then starts */
	OPEV_TARGET_CHILD,     /* a child and its tasks, from its exec: opev_meter_open_child() */
	OPEV_TARGET_PROCESSES, /* every thread of `ids`, and the tasks that they then start */
	OPEV_TARGET_THREADS,   /* the threads `ids` alone; with none, the thread that opens it */
	OPEV_TARGET_CPUS,      /* whatever runs on the CPUs `ids`; with none, on any CPU */
	OPEV_TARGET_CGROUPS,   /* the same, but only in some cgroups; for opev's own commands */
};

enum opev_meter_flag {
	/* A result for each thread or CPU, in place of their sum. */
	OPEV_METER_SEPARATE = 1 << 0,
	/* Refuse events that need an estimate. */
	OPEV_METER_EXACT = 1 << 1,
	/* For <opev-collector.h>: use few groups, and refuse estimates and machine-wide events. */
	OPEV_METER_REGIONS = 1 << 2,
	/* Take samples: see <opev-sample.h>. */
	OPEV_METER_SAMPLES = 1 << 3,
	/* With processes: also those that descend from them already, apart from the caller's. */
	OPEV_METER_TREE = 1 << 4,
	/* With a child: opev_meter_start() starts the count, and may come long after the exec. */
	OPEV_METER_LATE = 1 << 5,
	/* Nothing in the process closes others' descriptors, so the meter need not check its own.
	 */
	OPEV_METER_TRUSTING = 1 << 6,
};

struct opev_meter_opts {
	size_t size; /* sizeof(struct opev_meter_opts) */
	enum opev_target target;
	unsigned flags; /* enum opev_meter_flag bits */
	const int *ids; /* of processes, threads or CPUs; they are copied */
	size_t id_count;
	opev_diag_fn *on_warning; /* about the specs and their packing; may be NULL */
	void *user;		  /* passed to on_warning */
};

/**
 * Makes an empty meter.
 * @param ctx The running machine's context, which must outlive the meter.
 * @param opts The target and the flags, or NULL to count the caller.
 * @param out Gets the meter, or NULL on failure.
 * @return 0; -ESRCH if a task is not running; -ENODEV if a CPU is not online; -EINVAL or -ENOMEM.
 */
int opev_meter_new(struct opev_ctx *ctx, const struct opev_meter_opts *opts,
		   struct opev_meter **out);

/**
 * Closes the counters and frees the meter. It stops nothing in another process, so a forked child
 * may free its copy.
 * @param meter A meter, or NULL.
 */
void opev_meter_free(struct opev_meter *meter);

/**
 * Adds a plan's events, which are numbered from 0 in the order added.
 * @param meter A meter that is not yet open.
 * @param plan A plan that outlives the meter. Any number of meters may share it.
 * @return 0, -EBUSY if the meter is open, or -ENOMEM, after which it can only be freed.
 */
int opev_meter_add(struct opev_meter *meter, const struct opev_plan *plan);

/**
 * Resolves a list of specs and adds its plan, which the meter keeps. Warnings go to on_warning.
 * @param meter A meter that is not yet open.
 * @param list Specs parted by commas, as in "page-faults,{cycles,instructions}:u".
 * @return As opev_resolve() and opev_meter_add(). If any spec is bad, none is added.
 */
int opev_meter_add_list(struct opev_meter *meter, const char *list);

/**
 * Opens the counters, stopped. An event that cannot be counted is no failure: its result has the
 * refusal. One that may not see kernel mode is kept to user mode, and renamed as in "cycles:u".
 * Each thread or CPU takes a descriptor for each counter; the caller may have to raise its limit.
 * @param meter A meter that is not yet open.
 * @return The number of events refused; -EBUSY if it is open; -EINVAL if the target is
 *	OPEV_TARGET_CHILD; or -ENOMEM, after which it can only be freed.
 */
int opev_meter_open(struct opev_meter *meter);

/**
 * As opev_meter_open(), for OPEV_TARGET_CHILD. Call opev_meter_start(), and then let it exec.
 * @param meter A meter that is not yet open.
 * @param child A process that waits before its exec. Other targets ignore it.
 * @return As opev_meter_open().
 */
int opev_meter_open_child(struct opev_meter *meter, pid_t child);

/**
 * Shares plans out among as few runs as it can find, in each of which no counter takes turns. It
 * asks the kernel, by trial. A plan is never split: one that is too large gets a run of its own,
 * and a warning.
 * @param ctx, opts As for the meters that the runs will have.
 * @param plans, count The plans.
 * @param runs Gets each plan's run, from 0.
 * @return The number of runs, or an error as from opev_meter_new().
 */
int opev_pack(struct opev_ctx *ctx, const struct opev_meter_opts *opts,
	      const struct opev_plan *const *plans, size_t count, size_t *runs);

/* ---- The clock. Each call takes an open meter, and does nothing to any other. ---- */

/** Starts counting, or goes on from where it was stopped. */
void opev_meter_start(struct opev_meter *meter);

/** Stops counting. */
void opev_meter_stop(struct opev_meter *meter);

/** Sets the counts and the elapsed time to zero. A meter that is running runs on. */
void opev_meter_reset(struct opev_meter *meter);

/** Brings the results up to date. A counter that cannot be read gives its result the reason. */
void opev_meter_read(struct opev_meter *meter);

/** As opev_meter_reset(), but as of the last read, so that nothing falls between two intervals. */
void opev_meter_next_interval(struct opev_meter *meter);

/**
 * Gives the estimates a slice. With no ticks, all that lies between two reads is one slice, and
 * one with over a second of CPU time may overflow its buffer: the result then has that reason.
 * A child's execs are followed here too, and so are states: from the opening on, even while the
 * meter is stopped, and with no value if the ticks come too late for their buffers.
 * @return The nanoseconds until the next call is due, or 0 if the meter needs no ticks.
 */
uint64_t opev_meter_tick(struct opev_meter *meter);

/* ---- Results ---- */

enum opev_refusal_kind {
	OPEV_REFUSED_OTHER,
	OPEV_REFUSED_ABSENT,	 /* this machine or its driver lacks the event */
	OPEV_REFUSED_PERMISSION, /* privileges would help */
	OPEV_REFUSED_FOREIGN,	 /* it is another CPU's code */
	OPEV_REFUSED_ON_TASKS,	 /* it can be measured only on CPUs */
	OPEV_REFUSED_ESTIMATE,	 /* it needs an estimate, which the flags rule out */
	OPEV_REFUSED_SAMPLING,	 /* it can be counted, but not sampled */
	OPEV_REFUSED_NO_ROOM,	 /* it does not fit on the PMU with its group */
	OPEV_REFUSED_IN_REGIONS, /* it can be counted, but not for a region */
};

struct opev_refusal {
	enum opev_refusal_kind kind;
	int error; /* the kernel's errno, or 0 if it was not asked */
	const char *cause;
	const char *remedy; /* what to change; may be NULL */
};

/* A count that was shared out among the modes. It never gains members. */
struct opev_parts {
	struct opev_value whole, user, kernel, idle;
};

#define OPEV_BUCKETS 64

/* A state's episodes by length. Bucket N is from 2 to the power of N nanoseconds, the first from 0.
 */
struct opev_histogram {
	double counts[OPEV_BUCKETS];
};

struct opev_result {
	const struct opev_event *event;
	size_t index;		 /* the event's number in the meter */
	const char *name;	 /* the event's, with ":u" if it was kept to user mode */
	struct opev_value value; /* with its status and, if it was not counted, the reason */
	double error;		 /* the value's standard error: 0 if exact, NAN if unknown */
	double elapsed;		 /* the seconds that it covers */
	int cpu, thread;	 /* -1 unless the result is for one */
	const struct opev_refusal *refusal;   /* why it was not opened, or NULL */
	const struct opev_refusal *user_only; /* why it was kept to user mode, or NULL */
	const char *model;		      /* NULL unless the value is an estimate */
	const struct opev_parts *parts;	      /* NULL unless it is an estimate and no formula */
	const char *only_cpus;		      /* NULL unless some of the target's CPUs lack it */
	bool machine_wide;		      /* it takes in more than the target */
	const struct opev_cgroup *cgroup;     /* NULL unless the result is for one */
	const struct opev_doubt *doubts;      /* all that is known against the value, or NULL */
	double low, high; /* an estimate's bounds, even if it has no value; or NAN */
	const struct opev_histogram *histogram; /* NULL unless the value is the time in a state */
};

/**
 * One result of the last read, or of the opening. They are in the order of the events. An event has
 * one for each thread or CPU with OPEV_METER_SEPARATE, or if it is a level such as a temperature.
 * @return The result, which the next read overwrites; NULL past the last, or if it is not open.
 */
const struct opev_result *opev_meter_result(const struct opev_meter *meter, size_t index);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
