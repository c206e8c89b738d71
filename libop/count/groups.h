/* SPDX-License-Identifier: MIT */
/*
 * The open groups: counters that are arranged in groups, opened on a scope, switched and read.
 * Whoever stands on them adds terms and helpers, and only reads the rest.
 *
 * A term is an operand of an event, and has a counter for each PMU. A site is a thread, a CPU, or
 * one thread on one CPU. A counter has a descriptor at each site of its group.
 *
 * All is in one arena, and is allocated by the time the groups are open. A call that cannot
 * allocate gives up and leaves its `has_failed` set, after which the groups can only be freed.
 */
#ifndef OPEV_COUNT_GROUPS_H
#define OPEV_COUNT_GROUPS_H

#include "resolve/plan.h"
#include "support/doubts.h"
#include "support/ids.h"
#include <opev-private-meter.h>
#include <opev.h>
#include <sys/types.h>

/* perf_event_open(2). */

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

struct open_groups;

/* Once it has its attr, adds what else the counter needs. `planned` may be NULL. */
void request_set_planned(const struct open_groups *groups, struct open_request *request,
			 const struct opev_counter *planned);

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

#define NEW(groups, type, count) ((type *)arena_alloc(&(groups)->arena, (count) * sizeof(type)))

#define REFUSAL(kind, cause, remedy)                                                               \
	((struct opev_refusal){ OPEV_REFUSED_##kind, 0, cause, remedy })
#define NO_REFUSAL ((struct opev_refusal){ 0 })

/* What is measured, and the CPUs that it may be on. It never changes once it is made. */
struct meter_scope {
	struct opev_ctx *ctx;
	struct opev_meter_opts opts;
	struct ids online;
	struct ids cpus;  /* the target's; none if it is tasks */
	struct ids tasks; /* the processes or threads that were named */
};

/* Fails as opev_meter_new() does. `opts` may be NULL. */
int scope_init(struct meter_scope *scope, struct arena *arena, struct opev_ctx *ctx,
	       const struct opev_meter_opts *opts);
void scope_warn(const struct meter_scope *scope, const char *message, const char *hint);

static inline bool scope_has(const struct meter_scope *scope, enum opev_meter_flag flag)
{
	return scope->opts.flags & flag;
}

/* Each lies inside the one before. */
enum cpu_domain { DOMAIN_PACKAGE, DOMAIN_DIE, DOMAIN_CORE, DOMAIN_COUNT };

/* The number of the CPU's package, die or core, which is unique only within the wider domain. */
int scope_domain(const struct meter_scope *scope, struct arena *arena, int cpu,
		 enum cpu_domain domain);

/* A counter's totals at one site and moment, or the change in them. */
struct tally {
	struct opev_reading reading;
	uint64_t due;	   /* by its stopwatch, the time for which it should have run */
	const char *fault; /* why it cannot be read */
};

struct history {
	struct tally now, reported, sliced;
};

struct open_counter {
	const struct opev_counter *planned; /* NULL for a helper, as is the term */
	struct open_term *term;
	struct perf_event_attr attr;
	struct ids cpus;	/* where it is opened or, on tasks, works; none if it is unused */
	uint64_t leader_config; /* what the driver wants as its leader, or 0 */
	bool is_made_up;	/* it is such a leader, which nobody asked for */
	bool misses_children;	/* the target's, which it cannot be inherited by */
	bool has_stopwatch;	/* see open.c */
	/* From here on, set when it is opened. */
	bool in_company;      /* its group has other members */
	struct ids sites;     /* threads or else CPUs */
	int *fds;	      /* for each site; negative where a thread had ended */
	uint64_t *identities; /* of those, as fd_identity() gives them; NULL if they are trusted */
	struct history *history;
};

struct open_term {
	struct open_term *next;
	const struct opev_term *planned;
	struct open_counter *counters;
	size_t count;
	bool on_tasks, machine_wide;
	bool is_sliced;	       /* an estimator reads it at every tick */
	const int *cgroup;     /* the descriptor of one that its counters are kept to, or NULL */
	const char *only_cpus; /* the CPUs that it sees, if it misses some of the target's */
	struct ids sites;      /* those of all its counters */

	struct open_term *witness; /* counts the calls whose returns it counts; or NULL */

	const void *braces; /* stands for the {group} that it was typed in; or NULL */
	unsigned cluster;   /* terms that should be grouped have the same */

	struct opev_refusal refusal;   /* why it did not open; none has no cause */
	struct opev_refusal user_only; /* why it was opened without kernel mode */
	struct opev_reading *readings; /* room for each counter's */

	const struct opev_doubt *doubts; /* for good, of each result that draws on it */
};

/* Counters that the kernel schedules as one. Sites run through the threads on each CPU in turn. */
struct open_group {
	struct open_group *next;
	LIST_OF(struct open_counter *) members; /* the leader first */
	struct ids threads, cpus;		/* its sites are each pair; -1 stands for any */
	const struct open_group *stopwatch;
	uint64_t *words;	     /* room for a read */
	struct counter_pages *pages; /* if its one thread can read it without the kernel */
	bool is_open;
};

struct open_groups {
	struct arena arena;

	const struct meter_scope *scope;

	/* The owner may set these: the first two before it adds terms. */
	bool has_rings;	 /* so each counter is bound to a CPU, and its owner reads it */
	bool read_often; /* so terms share a group wherever they can */
	/* Tells which CPUs went offline, where the groups' own times cannot. */
	const struct open_counter *cpu_clock;
	pid_t child; /* if the target is one */

	struct ids threads;		   /* those that are measured */
	LIST_OF(struct opev_plan *) plans; /* that are freed with it */
	struct open_term *terms, *last_term;
	unsigned clusters;
	struct open_group *list, *stopwatches, *helpers, *anchors;
	struct probes *probes; /* NULL until one is placed */

	const struct opev_doubt *doubts; /* for good, of each of their results */
	struct arena read_arena;	 /* for the results' doubts, until the next update */

	bool is_running;
	bool awaits_exec; /* the child's exec will start the counters on tasks */
	/* How long they had run at the last start, the last read, and the start of the interval. */
	uint64_t start_ns, read_ns, interval_ns;
	uint64_t started_at;
};

/* ---- Their life. Set `scope`, and leave the rest zeros. ---- */

void groups_close(struct open_groups *groups);
void groups_free(struct open_groups *groups);
/* -ENOMEM, with the context's fault set, if memory has run out; otherwise 0. */
int groups_status(const struct open_groups *groups);

/*
 * Groups the counters of the terms that are not refused. What was typed in braces stays together
 * as far as the kernel allows: one group for each PMU. Operands of a formula do if they fit.
 */
void groups_arrange(struct open_groups *groups);
/* Whether, as arranged, all would run at once, with none taking turns. */
bool groups_all_fit(struct open_groups *groups);

/*
 * Arranges and opens them, stopped. A term that does not open is left with a refusal. Then `more`,
 * which may be NULL, opens the owner's helpers. If threads start meanwhile, all is closed, the
 * helpers too, and done again. A few descriptors are kept free. Returns groups_status().
 */
int groups_open(struct open_groups *groups, void (*more)(void *owner), void *owner);
/* Only opens those that are arranged: for `more`, whose caller keeps the descriptors free. */
void groups_open_arranged(struct open_groups *groups);

/* For arranged groups that are all on CPUs: a head start on that, or on closing, for one CPU. */
void groups_open_on_cpu(struct open_groups *groups, int cpu);
void groups_close_on_cpu(struct open_groups *groups, int cpu);

/* None of these touches the helpers. Stopping reads them a last time. */
void groups_start(struct open_groups *groups);
void groups_stop(struct open_groups *groups);
void groups_read(struct open_groups *groups);
void groups_next_interval(struct open_groups *groups);
/* The seconds from the start of the interval to the last read. */
double groups_elapsed(const struct open_groups *groups);

/* As opev_resolve_narrowed(), for a plan that is freed with the groups. */
int groups_resolve(struct open_groups *groups, const char *spec, unsigned flags,
		   struct opev_plan **out);
void groups_describe(const struct open_groups *groups, opev_member_fn *visit, void *user);

/* ---- Terms ---- */

/*
 * A term on `cpus` or, if there are none, on the scope's tasks. A machine-wide one goes where its
 * PMU says. NULL if memory has run out.
 */
struct open_term *term_new(struct open_groups *groups, const struct opev_term *planned,
			   const struct ids *cpus);
/* Keeps operands to the kinds of core that all of them have, since others would not compare. */
void terms_narrow(struct open_groups *groups, struct open_term *const *terms, size_t count);
/* Gives it to the groups, in the cluster of its braces or else a new one. */
struct open_term *term_add(struct open_groups *groups, struct open_term *term);
/* The same, unless they have an equal one: then returns that. */
struct open_term *term_share(struct open_groups *groups, struct open_term *term);
void terms_join_clusters(const struct open_groups *groups, unsigned kept, unsigned joining);

static inline bool counter_is_core(const struct open_counter *counter)
{
	return opev_counter_flags(counter->planned) & OPEV_COUNTER_CORE;
}

static inline bool is_machine_wide(const struct opev_term *planned)
{
	return opev_counter_flags(opev_term_counter(planned, 0)) & OPEV_COUNTER_MACHINE_WIDE;
}

static inline bool is_share(const struct opev_term *planned)
{
	return opev_term_flags(planned) & OPEV_TERM_SHARE;
}

/* Such as a temperature. */
static inline bool is_level(const struct opev_term *planned)
{
	return opev_term_flags(planned) & OPEV_TERM_SNAPSHOT;
}

static inline bool is_per_package(const struct opev_term *planned)
{
	return is_machine_wide(planned) || (opev_term_flags(planned) & OPEV_TERM_PER_PACKAGE);
}

/* 0 if the counter opens by itself on the caller in user mode, or a negative errno. */
int trial_open(const struct open_counter *counter);

/* ---- Refusals ---- */

/* Explains a result of request_open(). It may open other counters to tell causes apart. */
struct opev_refusal refusal_explain(struct open_groups *groups, const struct open_request *request,
				    int result);

/* Fills in the counter's attr, places its probe, and says why it must not be opened, if so. */
struct opev_refusal refusal_of_counter(struct open_groups *groups,
				       const struct opev_counter *counter,
				       struct perf_event_attr *attr);

/* The config that must lead its group, by a codes: line; or 0. */
uint64_t leader_config_of(const struct opev_counter *counter);

/* ---- Values. Nothing here calls the kernel. ---- */

enum { ALL_SITES = -1 };

/* The value of `planned` in this interval, at one site or all, before any apportioning. */
struct opev_value readings_value(const struct open_term *term, const struct opev_term *planned,
				 int site);

/* For how many nanoseconds its counters were enabled in this interval, on average. */
uint64_t readings_mean_enabled(const struct open_term *term, int site);

/* At one site, since the last call: the counters' summed count, and the time enabled. */
struct opev_reading readings_take_slice(const struct open_term *term, int site);

/* Starts the next interval. */
void readings_mark_reported(const struct open_term *term);

/* ---- One group ---- */

/* In place of a group's threads or its CPUs. */
extern const struct ids any_site;

/* Puts a group with one member at the front of a list. NULL if memory has run out. */
struct open_group *group_new(struct open_groups *groups, struct open_group **list,
			     struct open_counter *leader);
/* The same for a helper, which no plan has. It is on the threads that are measured, if any. */
struct open_group *group_of_attr(struct open_groups *groups, struct open_group **list,
				 struct perf_event_attr attr, const struct ids *cpus);
/* Sets the bits by which a counter on tasks is inherited and started. */
void attr_follow_target(const struct open_groups *groups, struct perf_event_attr *attr);

/* What opens one member at the site with that index. */
struct open_request group_request(const struct open_groups *groups, const struct open_group *group,
				  size_t member, size_t site);

struct open_failure {
	size_t member;
	struct open_request request;
};

/* Opens it at each site, stopped. After a negative errno, explain `failure` and then close it. */
int group_open(struct open_groups *groups, struct open_group *group, struct open_failure *failure);
void group_close(struct open_group *group);
/* -1 if it is not open. The program may have closed it, and given the number to a file. */
int counter_fd(const struct open_counter *counter, size_t site);
void group_switch(const struct open_group *group, bool on);

static inline size_t group_site_count(const struct open_group *group)
{
	return group->threads.count * group->cpus.count;
}

static inline bool group_is_on_tasks(const struct open_group *group)
{
	return group->threads.count == 0 || group->threads.items[0] != -1;
}

/* What a read at one site gives: how many words, and which of them is a member's count. */
size_t group_read_words(const struct open_group *group);
size_t group_count_word(const struct open_group *group, size_t member);
/* Puts such words into each member's history. */
void group_take_words(const struct open_group *group, size_t site, const uint64_t *words);
void group_read(const struct open_group *group);
/* After a read of a group that has been on CPUs for at least `ns`: faults those it has left. */
void group_check_cpus(const struct open_group *group, uint64_t ns);
/* Says, until the next read, why no member has a value at the site with that index. */
void group_fault(const struct open_group *group, size_t site, const char *fault);

#endif
