/* SPDX-License-Identifier: MIT */
/* As opev-private.h, for meters. */
#ifndef OPEV_PRIVATE_METER_H
#define OPEV_PRIVATE_METER_H

#include <opev-count.h>
#include <opev-private.h>

#pragma GCC visibility push(default)

/**
 * Opens one counter as it stands, by itself and for a moment, on the caller or on its PMU's CPU.
 * @param meter Any meter, which keeps the refusal.
 * @param counter One of any plan.
 * @param refusal Gets why it did not open, or NULL if it did.
 * @return 0 or -ENOMEM.
 */
int opev_meter_try(struct opev_meter *meter, const struct opev_counter *counter,
		   const struct opev_refusal **refusal);

/** @return Whether the target is processes or threads, all of which have ended. It reads /proc. */
bool opev_meter_target_ended(const struct opev_meter *meter);

/**
 * The kernel takes every counter off a task that execs a program with other privileges.
 * @return The reason if that befell the child itself, and otherwise NULL. After its first exec,
 *	only a meter that counts can tell, as of its last read. If it befell another of the child's
 *	tasks, the results are partial.
 */
const char *opev_meter_lost_child(const struct opev_meter *meter);

/**
 * Makes the results of the next read partial if the child had far more CPU time than was counted.
 * @param meter A meter whose child has ended.
 * @param user_ns, system_ns The child's times, as wait4() gives them.
 */
void opev_meter_check_child(struct opev_meter *meter, uint64_t user_ns, uint64_t system_ns);

/** @return The seconds for which the meter ran, from its last reset to its last read. */
double opev_meter_elapsed(const struct opev_meter *meter);

struct opev_collector;
struct opev_stream;

/* The stream that leads its group, which may be itself. The meter must be open. */
const struct opev_stream *opev_stream_leader(const struct opev_stream *stream);

/* Asks for reads in user space, on a PMU whose driver wants to be asked. */
void opev_counter_want_user_reads(const struct opev_counter *counter, struct perf_event_attr *attr);

/* What a 32-bit program among the target's tasks does to the counter's value, or NULL. */
const struct opev_doubt *opev_counter_compat_doubt(const struct opev_counter *counter);

/* As opev_collector_read(), while the programs run on, so that an open call is no doubt. */
int opev_collector_read_interim(struct opev_collector *collector);
/* With OPEV_METER_SEPARATE: as opev_collector_select(), for one thread's part of a region. */
const struct opev_region *opev_collector_select_thread(struct opev_collector *collector,
						       size_t index, size_t thread);

/* One counter in a group that the kernel schedules as one. */
struct opev_member {
	size_t group, position; /* each from 0; a group's leader is at position 0 */
	const char *name;	/* of its term, or "(leader)" for one that the driver demands */
	const char *pmu;
	uint32_t type;
	uint64_t config;
	bool on_tasks;
	const char *sites; /* the group's threads or else CPUs, as in "0-3,8" */
};

typedef void opev_member_fn(void *user, const struct opev_member *member);

/**
 * Visits the counters that are open, group by group.
 * @param meter An open meter.
 * @param visit Is lent each member for the length of the call.
 * @param user Is passed to `visit`.
 */
void opev_meter_describe(const struct opev_meter *meter, opev_member_fn *visit, void *user);

/* ---- Cgroups. Each takes in those below it. ---- */

struct opev_cgroup {
	const char *name;
	bool is_removed;   /* as of the last read; it keeps the counts that it had */
	bool is_starved;   /* it came late, and found no descriptors; its results say so */
	bool is_remainder; /* no cgroup, but "(other)" or "(idle)": the rest of a package's count */
};

/**
 * Gives each event a result for one more cgroup. A counter that belongs to a package, such as
 * energy, is shared out among the cgroups and two remainders, as an estimate. It uses the context.
 * @param meter A meter with OPEV_TARGET_CGROUPS. If it is open, call this at the start of an
 *	interval. One that samples takes its cgroups before its plans, and has an event for each.
 * @param folder The cgroup's, in cgroup v2 or in v1's perf_event hierarchy.
 * @param name What its results call it. It is copied.
 * @return 0; -EINVAL for any other meter; -ENOMEM; or a negative errno for the folder.
 */
int opev_meter_add_cgroup(struct opev_meter *meter, const char *folder, const char *name);

/**
 * @param meter A meter.
 * @param index From 0, in the order added.
 * @return The cgroup, which lasts until it is dropped, or NULL past the last.
 */
const struct opev_cgroup *opev_meter_cgroup(const struct opev_meter *meter, size_t index);

/**
 * Moves the streams of each cgroup that was removed to a new one in the same folder.
 * @param meter A meter that samples, and runs.
 * @return Whether any is still gone.
 */
bool opev_meter_renew_cgroups(struct opev_meter *meter);

/**
 * Closes a cgroup's counters and frees its results. The cgroups after it move up.
 * @param meter A meter that does not sample, at the start of an interval.
 * @param index As for opev_meter_cgroup().
 */
void opev_meter_drop_cgroup(struct opev_meter *meter, size_t index);

#pragma GCC visibility pop

#endif
