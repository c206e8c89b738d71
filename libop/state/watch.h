/* SPDX-License-Identifier: MIT */
/*
 * The kernel's side of following states. Each CPU has one group and one ring for all of them. The
 * group's leader tells of tasks that start, execute, end and switch. Its other members are the
 * counters that are kept to states, and a sampler of each begin and end, whose samples carry those
 * counts. With counters there is a sampler of context switches too, since a count belongs to one
 * CPU.
 *
 * It runs from its opening, so that a meter which starts later knows who is in which state.
 */
#ifndef OPEV_STATE_WATCH_H
#define OPEV_STATE_WATCH_H

#include "count/groups.h"
#include "count/ring.h"
#include "state/episodes.h"
#include "support/clock.h"

/* The stack pointer's bit among the registers of a sample, from <asm/perf_regs.h>. */
#if defined(__x86_64__) || defined(__i386__)
#define STACK_REGISTER (UINT64_C(1) << 7)
#elif defined(__aarch64__)
#define STACK_REGISTER (UINT64_C(1) << 31)
#elif defined(__powerpc__)
#define STACK_REGISTER (UINT64_C(1) << 1)
#elif defined(__riscv)
#define STACK_REGISTER (UINT64_C(1) << 2)
#elif defined(__s390__)
#define STACK_REGISTER (UINT64_C(1) << 15)
#else
#define STACK_REGISTER 0
#endif

enum role { ROLE_LEADER, ROLE_COUNTER, ROLE_END, ROLE_BEGIN, ROLE_SWITCH };

struct member {
	enum role role;
	size_t track;		/* of a begin or an end */
	struct open_term *term; /* has its counter for each kind of CPU */
	bool has_stack;		/* its samples end in the stack pointer */
};

/* One descriptor. The records of a thread's children carry that of the thread. */
struct origin {
	uint64_t id;
	size_t site;
	const struct member *member;
};

struct watched_cpu {
	struct open_group *group, *stopwatch;
	struct ring ring;
	LIST_OF(struct origin) origins; /* by id */
	uint64_t *counts;		/* at its last sample, if whole CPUs are watched */
	/* While the ring is drained: */
	uint64_t at, end, next_time;
};

/* A reading that cannot be subtracted from the next, since some between them were lost. */
#define UNKNOWN_COUNT UINT64_MAX

struct watch {
	struct open_groups *groups;
	const int *cgroup; /* its descriptor, or NULL */
	struct episodes episodes;
	LIST_OF(struct open_term *) counters; /* that are kept to states */

	LIST_OF(struct member) members;
	LIST_OF(struct watched_cpu) cpus;
	size_t record_bytes; /* the most that one may have, but for a mapping's */
	uint64_t *unsplit;
	uint64_t clock_offset_ns;

	bool has_old_threads; /* some were there before it opened, or before a loss */
	uint64_t census_at;
	uint64_t blind_until; /* the end of the last loss, or 0 */
	bool has_lost;	      /* while it counted; for the owner to clear */
};

static inline bool watch_is_on_cpus(const struct watch *watch)
{
	return watch->groups->scope->cpus.count > 0;
}

/* By the records' clock. */
static inline uint64_t watch_now(const struct watch *watch)
{
	return monotonic_ns() - watch->clock_offset_ns;
}

/* Why it did not open, and whose fault that is: a member's, or with none, everyone's. */
struct watch_failure {
	struct opev_refusal refusal;
	const struct member *member;
	bool is_counters; /* it would open without any counter */
};

/*
 * Opens it for the tracks and the counters that it has, as helpers of the groups. The rings get
 * their part of the memory that `sharers` watches may take. The refusal has no cause on success.
 */
struct watch_failure watch_open(struct watch *watch, size_t sharers);
void watch_close(struct watch *watch);
/* Why the records may have stopped coming, or NULL. */
const char *watch_fault(const struct watch *watch);
/* How long the rings can be left alone. */
uint64_t watch_patience_ns(const struct watch *watch);

/* ---- records.c ---- */

/* Hands the episodes all that has happened up to now, and returns that time. */
uint64_t watch_drain(struct watch *watch);
/* The same up to a time that has passed. */
void watch_drain_to(struct watch *watch, uint64_t now);
/* Makes a thread known. NULL if memory has run out, which is taken as a loss. */
struct thread *watch_add_thread(struct watch *watch, int id, size_t site, bool is_old,
				uint64_t now);

/* ---- census.c ---- */

/* Finds the threads that are there already, and what they are waiting in. */
void watch_take_census(struct watch *watch, uint64_t now);

/* As watch_drain(), with whatever else must keep in step. */
typedef uint64_t drain_fn(void *owner);

/* Drains, and finds the threads that have come or gone with no record. Returns the drain's time. */
uint64_t watch_call_roll(struct watch *watch, drain_fn *drain, void *owner);

#endif
