/* SPDX-License-Identifier: MIT */
/*
 * libopev: event files and a machine description in, perf_event_attr out.
 *
 * Errors     A call that can fail returns a negative errno. If it takes a context,
 *            opev_ctx_error() then has the cause. -ENOENT is a name that nothing defines,
 *            and -ENOLINK one that is defined on something which this machine lacks.
 * Ownership  Contexts, plans and strings returned through `char **` are the caller's. Every
 *            other pointer is lent by the object it came from. Free plans before their context.
 * Threads    A context serves one thread at a time. Separate contexts are independent, and
 *            any number of threads may read a plan. See libopev(3) for libpfm4's caveat.
 * Indexes    They start at 0, and one past the last gives NULL.
 * Growth     Structs that the library lends gain members only at their end. Those that the
 *            caller allocates start with their size, or never change.
 */
#ifndef OPEV_H
#define OPEV_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/** @return The library's release, such as "0.3.0". */
const char *opev_version(void);

/* ---- Diagnostics ---- */

enum opev_severity { OPEV_NOTE, OPEV_WARNING, OPEV_ERROR };

struct opev_diag {
	const char *file; /* NULL if the cause is not in a file */
	const char *message;
	const char *hint;      /* what to change; may be NULL */
	unsigned line, column; /* from 1; 0 if unknown */
	enum opev_severity severity;
};

/* The diagnostic is lent for the length of the call. */
typedef void opev_diag_fn(void *user, const struct opev_diag *diag);

/* ---- Contexts: one machine and its event files ---- */

struct opev_ctx;

struct opev_opts {
	size_t size;			/* sizeof(struct opev_opts) */
	const char *sysroot;		/* NULL: $OPEV_SYSROOT, or the running system */
	const char *cpu_type;		/* NULL: detect */
	const char *events_dir;		/* NULL: $OPEV_EVENTS_DIR, or none */
	const char *const *event_files; /* NULL-terminated, lowest layer first; may be NULL */
	opev_diag_fn *on_diag;		/* bad lines, and why opev_ctx_new() failed; may be NULL */
	void *user;			/* passed to on_diag */
};

/**
 * Describes the machine and loads every layer. A bad line is reported but is no failure.
 * @param opts The options, or NULL for the defaults.
 * @return 0, or a negative errno whose cause has gone to on_diag.
 */
int opev_ctx_new(const struct opev_opts *opts, struct opev_ctx **out);

/** @param ctx A context whose plans have been freed, or NULL. */
void opev_ctx_free(struct opev_ctx *ctx);

/** @return Why the last call on it failed. This is valid until the next call on it. */
const struct opev_diag *opev_ctx_error(const struct opev_ctx *ctx);

/* ---- Plans: what to open for a spec or a list ---- */

struct opev_plan;

/**
 * Makes a plan for counting.
 * @param spec One event, {group} or @set.
 * @return 0; -ENOENT or -ENOLINK; or another negative errno if the spec is wrong for its event.
 */
int opev_resolve(struct opev_ctx *ctx, const char *spec, struct opev_plan **out);

/**
 * Replaces each set in a list by its members, with the set's suffixes and modifiers on them.
 * It is for handing a list to another tool: opev_resolve() takes a set itself.
 * If optional tracepoints are left out for want of tracefs, on_diag gets a warning.
 * @param list Specs parted by commas. Those that are no sets are not looked up.
 * @param out Gets the list, unchanged if it has no '@'. Release it with free().
 * @return 0, or a negative errno if a set or one of its members does not resolve.
 */
int opev_expand(struct opev_ctx *ctx, const char *list, char **out);

/** @param plan A plan, or NULL. All that it has lent goes with it. */
void opev_plan_free(struct opev_plan *plan);

/**
 * A plan is a list of items, each one event or one {group}; a set gives one for each member.
 * @return An item, lent as a plan of its own; NULL past the last. An item's one item is itself.
 */
const struct opev_plan *opev_plan_item(const struct opev_plan *plan, size_t index);

/**
 * @param item From opev_plan_item().
 * @return It as typed or, for a set's member, with the set's suffixes and modifiers.
 */
const char *opev_plan_spec(const struct opev_plan *item);

/**
 * @param item From opev_plan_item().
 * @return NULL or, with OPEV_RESOLVE_KEEP_GOING, why it did not resolve. A column is in its spec.
 */
const struct opev_diag *opev_plan_error(const struct opev_plan *item);

/** @return How many counters it opens. A hybrid CPU needs one for each kind of core. */
size_t opev_plan_count(const struct opev_plan *plan);

/**
 * Gives what to open. The reading is yet to be multiplied by opev_term_scale().
 * @param index Of the counter, below opev_plan_count().
 * @param attr, attr_size Gets the attr. All of its bytes are cleared first.
 * @return 0; -ENOTSUP if the counter's reading is not the value asked for (a formula or an
 *	estimated share), so walk the plan's events; -ERANGE; or as opev_counter_attr().
 */
int opev_plan_attr(const struct opev_plan *plan, size_t index, struct perf_event_attr *attr,
		   size_t attr_size);

/** @return A doubt that the user should see; NULL past the last. */
const struct opev_diag *opev_plan_warning(const struct opev_plan *plan, size_t index);

/*
 * A plan in detail: each event is a value that the user named, computed from terms. A plain
 * event has one term and a formula one for each distinct operand. A term is the sum of its
 * counters: one for each kind of core, or for each instance of an uncore PMU.
 */
struct opev_event;
struct opev_term;
struct opev_counter;

/** @return One of its events; NULL past the last. */
const struct opev_event *opev_plan_event(const struct opev_plan *plan, size_t index);

/** @return One of its terms; NULL past the last. */
const struct opev_term *opev_event_term(const struct opev_event *event, size_t index);

/** @return One of its counters; NULL past the last. */
const struct opev_counter *opev_term_counter(const struct opev_term *term, size_t index);

/**
 * @param plan A plan, or an item.
 * @return Whether it is one {group}. If so, every counter of it carries the group's pinned
 *	and exclusive bits: keep them on whichever counter leads, and clear them on the rest.
 */
bool opev_plan_is_group(const struct opev_plan *plan);

enum opev_source {
	OPEV_SOURCE_FILE,
	OPEV_SOURCE_LIBPFM,
	OPEV_SOURCE_SYSFS, /* a name in a PMU's events folder, or pmu/.../ */
	OPEV_SOURCE_GENERIC,
	OPEV_SOURCE_SOFTWARE,
	OPEV_SOURCE_TRACEPOINT,
	OPEV_SOURCE_RAW,
};

/** @return It as typed (in a group, with the group's modifiers), or its name= term. */
const char *opev_event_name(const struct opev_event *event);

/** @return Its unit, or "". */
const char *opev_event_unit(const struct opev_event *event);

/**
 * @return How the events behind the name differ from what it stands for; NULL if they are exact.
 */
const char *opev_event_approximation(const struct opev_event *event);

/** @return The sampling period that the spec gave, or 0. */
uint64_t opev_event_period(const struct opev_event *event);

enum opev_mode {
	OPEV_MODE_USER = 1 << 0,
	OPEV_MODE_KERNEL = 1 << 1,
	OPEV_MODE_HYPERVISOR = 1 << 2,
	OPEV_MODE_ALL = OPEV_MODE_USER | OPEV_MODE_KERNEL | OPEV_MODE_HYPERVISOR,
};

enum opev_term_flag {
	/* The counters see every mode; the share of opev_term_modes() must be estimated. */
	OPEV_TERM_SHARE = 1 << 0,
	/* A level, such as a temperature. Readings must not be subtracted from each other. */
	OPEV_TERM_SNAPSHOT = 1 << 1,
	/* Every CPU of a package reads the same counter: use one CPU of each. */
	OPEV_TERM_PER_PACKAGE = 1 << 2,
	/* Some kind of core in this machine lacks the event. */
	OPEV_TERM_SOME_CORES = 1 << 3,
	/* A user-only counter would read 0 or, for a tracepoint, very likely would. */
	OPEV_TERM_KERNEL_ONLY = 1 << 4,
	/* The spec or a definition chose the modes, even if it chose them all. */
	OPEV_TERM_MODES_CHOSEN = 1 << 5,
};

/** @return The modes that it is for, as enum opev_mode bits. */
unsigned opev_term_modes(const struct opev_term *term);

/** @return Its enum opev_term_flag bits. */
unsigned opev_term_flags(const struct opev_term *term);

/** @return What one count is worth in the term's unit. opev_term_value() applies it. */
double opev_term_scale(const struct opev_term *term);

enum opev_counter_flag {
	/* On a core PMU. */
	OPEV_COUNTER_CORE = 1 << 0,
	/* Cannot follow a task: open it with pid -1, once on each of opev_counter_cpus(). */
	OPEV_COUNTER_MACHINE_WIDE = 1 << 1,
	/* Another CPU's code. Opened here, it would count something else. */
	OPEV_COUNTER_FOREIGN = 1 << 2,
};

/**
 * @param attr, attr_size Gets the attr. All of its bytes are cleared first.
 * @return 0; -EINVAL if it does not fit in that size; or -ENOTSUP if the attr, which is filled in,
 *	counts something else unless the caller sees to its filter or its probe. A state's time
 *	and an event that is kept to a state take a meter.
 */
int opev_counter_attr(const struct opev_counter *counter, struct perf_event_attr *attr,
		      size_t attr_size);

/** @return The text for PERF_EVENT_IOC_SET_FILTER, or NULL. */
const char *opev_counter_filter(const struct opev_counter *counter);

/**
 * Never set `inherit` on a probe: the kernel would make each fork() fail.
 * @return The file or the kernel's function, which config1 must point to; "" for an address in the
 *	kernel; or NULL if it is no probe.
 */
const char *opev_counter_probe(const struct opev_counter *counter);

/** @return The CPUs on which it works, as in "0-7,16"; NULL for all. */
const char *opev_counter_cpus(const struct opev_counter *counter);

/** @return Its enum opev_counter_flag bits. */
unsigned opev_counter_flags(const struct opev_counter *counter);

/**
 * Reads one of the PMU's fields. It uses the plan's context, and so counts as a call on it.
 * @param counter One of a term. A generic event is read through the native code behind it.
 * @param field Such as "umask" or "config".
 * @param value Gets what the field holds.
 * @return 0, or -ENOENT if there is no such field or no such code.
 */
int opev_counter_field(const struct opev_counter *counter, const char *field, uint64_t *value);

/* ---- Values: readings in, honest numbers out ---- */

/* A count with PERF_FORMAT_TOTAL_TIME_ENABLED and _RUNNING, or the change in all three. */
struct opev_reading {
	uint64_t count, enabled, running;
};

enum opev_status {
	/* These four go from best to worst. */
	OPEV_EXACT,
	OPEV_SCALED,
	OPEV_ESTIMATED,
	OPEV_NOT_COUNTED,
	/* There is a number, for only part of what was asked. A meter's result has the doubt. */
	OPEV_PARTIAL,
};

/* One thing that is known against a value, in a list. */
struct opev_doubt {
	const char *kind; /* short and stable, as "removed"; the manual lists them */
	const char *text;
	const char *hint; /* what to change; may be NULL */
	bool is_partial;  /* it makes the value so */
	const struct opev_doubt *next;
};

struct opev_value {
	enum opev_status status;
	bool is_integer; /* `integer` is the value, free of rounding */
	uint64_t integer;
	double real;	    /* the value, unless it was not counted */
	double running;	    /* the share of the time counted, 0 to 1 */
	const char *reason; /* why it was not counted, or is partial */
};

/**
 * Time on another kind of core is not scaled for: with OPEV_TERM_SOME_CORES, a count that ran for
 * part of the time is given as it is, marked as an estimate. A term with OPEV_TERM_SHARE is not
 * counted. A meter does better: see <opev-count.h>.
 * @param readings One for each of its counters, all from one task or one CPU. Give zeros for a
 *	counter that was not opened there.
 * @return The term's value there.
 */
struct opev_value opev_term_value(const struct opev_term *term,
				  const struct opev_reading *readings);

/**
 * @param left, right Values from two tasks or CPUs.
 * @return Their sum, with the worse status and the smaller running share.
 */
struct opev_value opev_value_add(struct opev_value left, struct opev_value right);

/**
 * @param terms A value for each of its terms.
 * @param elapsed The seconds that they cover.
 * @return The event's value.
 */
struct opev_value opev_event_value(const struct opev_event *event, const struct opev_value *terms,
				   double elapsed);

/* ---- Looking things up ---- */

enum opev_entry_kind {
	OPEV_ENTRY_NATIVE,
	OPEV_ENTRY_MASK, /* NAME:MASK, after the entry for NAME */
	OPEV_ENTRY_PSEUDO,
	OPEV_ENTRY_FORMULA,
	OPEV_ENTRY_SUFFIX, /* a rule, not an event */
	OPEV_ENTRY_SET,	   /* its name starts with '@' */
	OPEV_ENTRY_STATE,  /* its definition is its begin event */
};

struct opev_entry {
	const char *name;
	const char *description; /* "" if there is none */
	const char *definition;	 /* the base, the formula or the members; otherwise NULL */
	const char *file;	 /* NULL unless the source is a file */
	unsigned line;
	enum opev_entry_kind kind;
	enum opev_source source;
	bool is_hidden; /* its line has hidden:1, as that of a helper for other names does */
};

/* Return 0 to go on. Anything else ends the walk and becomes its result. */
typedef int opev_entry_fn(void *user, const struct opev_entry *entry);

#define OPEV_SOURCE_BIT(source) (1U << (source))
#define OPEV_LIST_SETS (1U << 31)

/**
 * Visits each name that no higher layer hides.
 * @param ctx A context, in which `visit` may resolve names.
 * @param sources OPEV_SOURCE_BIT values and OPEV_LIST_SETS, or ~0U for all.
 * @param visit, user Is called with `user` and each entry, which it is lent.
 * @return 0, what `visit` ended the walk with, or a negative errno.
 */
int opev_list(struct opev_ctx *ctx, unsigned sources, opev_entry_fn *visit, void *user);

enum opev_finding_kind {
	OPEV_FOUND_NAME,    /* `text` is a name that encodes to the code */
	OPEV_FOUND_NEAREST, /* with no such name: a base event and the modifiers on top */
	OPEV_FOUND_FIELD,   /* `text` is a field, and `value` what it holds */
	OPEV_FOUND_NOTE,    /* a remark for the user */
	OPEV_FOUND_PMU,	    /* on a hybrid CPU, the PMU that the findings after it are for */
};

struct opev_finding {
	enum opev_finding_kind kind;
	const char *text;
	uint64_t value;
};

typedef void opev_finding_fn(void *user, const struct opev_finding *finding);

/**
 * Finds the names of a code.
 * @param code A raw code (r1c2), a register value (0x43f960) or any other spec.
 * @param report, user Is called with `user` and each finding, which it is lent.
 * @return 0, even if no name has the code; or a negative errno if it is no code.
 */
int opev_decode(struct opev_ctx *ctx, const char *code, opev_finding_fn *report, void *user);

/**
 * Resolves a spec, and reports each step from the name to its bits.
 * @param ctx, spec, out As for opev_resolve().
 * @param report, user Is called with `user` and each step as an OPEV_NOTE, which it is lent.
 * @return As opev_resolve().
 */
int opev_explain(struct opev_ctx *ctx, const char *spec, opev_diag_fn *report, void *user,
		 struct opev_plan **out);

/**
 * Reports definitions that cannot work on this CPU or look like mistakes: those in
 * opts.event_files and what they include or, if there are none, all. Bad lines have gone to
 * opts.on_diag already.
 * @param report, user Is called with `user` and each finding, which it is lent.
 * @return 0 whatever it finds, or -ENOMEM.
 */
int opev_check(struct opev_ctx *ctx, opev_diag_fn *report, void *user);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
