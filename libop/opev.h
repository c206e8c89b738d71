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

/* The library's release, such as "0.1.0". */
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

/* Loads every layer. `opts` may be NULL. A bad line is reported but is no failure. */
int opev_ctx_new(const struct opev_opts *opts, struct opev_ctx **out);
void opev_ctx_free(struct opev_ctx *ctx);

/* Why the last call on `ctx` failed. Valid until the next call on it. */
const struct opev_diag *opev_ctx_error(const struct opev_ctx *ctx);

/* The CPU's names, its own first and then libpfm4's and OProfile's. NULL past the last. */
const char *opev_ctx_cpu_name(const struct opev_ctx *ctx, size_t index);

/* The prefix of /sys and /proc for this context; "" for the running system. */
const char *opev_ctx_sysroot(const struct opev_ctx *ctx);

/* Whether the kernel lists a core PMU for this CPU. */
bool opev_ctx_has_core_pmu(const struct opev_ctx *ctx);

/* ---- Plans: what to open for one spec ---- */

struct opev_plan;

/* The length of the first spec in a comma list. Commas inside {...} and pmu/.../ stay. */
size_t opev_spec_length(const char *list);

/* Resolves one event or one {group}, for counting. */
int opev_resolve(struct opev_ctx *ctx, const char *spec, struct opev_plan **out);

/* The same for sampling: NAME:COUNT is read, and formulas and estimates are refused. */
int opev_resolve_sampling(struct opev_ctx *ctx, const char *spec, struct opev_plan **out);

/*
 * Replaces each set in a comma list by its members, with the set's suffixes and modifiers on them.
 * opev_resolve() takes a set too, but its one plan cannot keep the groups among the members.
 *   out  gets the list, unchanged if it has no '@'; release it with free()
 * Returns 0, or a negative errno if a set or one of its members does not resolve. Other specs are
 * not looked up.
 */
int opev_expand(struct opev_ctx *ctx, const char *list, char **out);

void opev_plan_free(struct opev_plan *plan);

/* How many counters the plan opens. A hybrid CPU needs one for each kind of core. */
size_t opev_plan_count(const struct opev_plan *plan);

/*
 * Clears `attr_size` bytes of `attr` and fills in counter `index`. Returns -ENOTSUP if the
 * counter's reading is not the value asked for (a formula or an estimated share): walk the
 * plan's events for those. The reading is yet to be multiplied by opev_term_scale().
 */
int opev_plan_attr(const struct opev_plan *plan, size_t index, struct perf_event_attr *attr,
		   size_t attr_size);

/* Doubts that the user should see. NULL past the last. */
const struct opev_diag *opev_plan_warning(const struct opev_plan *plan, size_t index);

/*
 * A plan in detail: each event is a value that the user named, computed from terms. A plain
 * event has one term and a formula one for each distinct operand. A term is the sum of its
 * counters: one for each kind of core, or for each instance of an uncore PMU.
 * The three calls that take an index return NULL past the last.
 */
struct opev_event;
struct opev_term;
struct opev_counter;

const struct opev_event *opev_plan_event(const struct opev_plan *plan, size_t index);
const struct opev_term *opev_event_term(const struct opev_event *event, size_t index);
const struct opev_counter *opev_term_counter(const struct opev_term *term, size_t index);

/*
 * Whether the spec was a {group}. If so, every counter of it carries the group's pinned and
 * exclusive bits: keep them on whichever counter leads, and clear them on the rest.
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

/* The event as it was typed (in a group, with the group's modifiers), or its name= term. */
const char *opev_event_name(const struct opev_event *event);
/* The next two are "" if there is none. */
const char *opev_event_unit(const struct opev_event *event);
const char *opev_event_description(const struct opev_event *event);
/* How the events behind the name differ from what it stands for, or NULL if they are exact. */
const char *opev_event_approximation(const struct opev_event *event);
/* Where the name as typed was found, leaving suffixes and modifiers aside. */
enum opev_source opev_event_source(const struct opev_event *event);
/* Whether a base: line, a formula: line or a suffix rule was involved. */
bool opev_event_is_pseudo(const struct opev_event *event);
/* The formula's text, or NULL for a plain event. */
const char *opev_event_formula(const struct opev_event *event);
/* The sampling period that the spec gave, and the least that its file advises; 0 if none. */
uint64_t opev_event_period(const struct opev_event *event);
uint64_t opev_event_min_period(const struct opev_event *event);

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

/* The operand as the formula spells it, or the event's name. */
const char *opev_term_name(const struct opev_term *term);
unsigned opev_term_modes(const struct opev_term *term); /* enum opev_mode bits */
unsigned opev_term_flags(const struct opev_term *term); /* enum opev_term_flag bits */
/* What one count is worth in the term's unit. opev_term_value() applies it. */
double opev_term_scale(const struct opev_term *term);

enum opev_counter_flag {
	/* On a core PMU. */
	OPEV_COUNTER_CORE = 1 << 0,
	/* Cannot follow a task: open it with pid -1, once on each of opev_counter_cpus(). */
	OPEV_COUNTER_MACHINE_WIDE = 1 << 1,
	/* Another CPU's code. Opened here, it would count something else. */
	OPEV_COUNTER_FOREIGN = 1 << 2,
};

/* Clears `attr_size` bytes of `attr` and fills it in. -EINVAL if the counter does not fit. */
int opev_counter_attr(const struct opev_counter *counter, struct perf_event_attr *attr,
		      size_t attr_size);
/*
 * A counter with a filter or a probe needs more than an attr, so opev_counter_attr() and
 * opev_plan_attr() give -ENOTSUP for it. A meter (<opev-count.h>) does all of the following.
 *   bare_attr  as opev_counter_attr(), for any counter
 *   filter     the text for PERF_EVENT_IOC_SET_FILTER, or NULL
 *   probe      the file or the kernel's function, which config1 must point to; "" for an address in
 *              the kernel; or NULL. Never set `inherit`: the kernel would make each fork() fail.
 */
int opev_counter_bare_attr(const struct opev_counter *counter, struct perf_event_attr *attr,
			   size_t attr_size);
const char *opev_counter_filter(const struct opev_counter *counter);
const char *opev_counter_probe(const struct opev_counter *counter);
/* The PMU's name in sysfs, such as "cpu", "software" or "power". */
const char *opev_counter_pmu(const struct opev_counter *counter);
/* The CPUs on which the counter works, as in "0-7,16"; NULL for all. */
const char *opev_counter_cpus(const struct opev_counter *counter);
unsigned opev_counter_flags(const struct opev_counter *counter); /* enum opev_counter_flag bits */
/*
 * Reads one of the PMU's fields, such as "umask" or "config". A generic event is read through
 * the native code behind it. -ENOENT if there is no such field or no such code.
 * It uses the plan's context, and so counts as a call on it.
 */
int opev_counter_field(const struct opev_counter *counter, const char *field, uint64_t *value);

enum opev_format {
	OPEV_FORMAT_PERF,   /* stock perf builds the same attr from it */
	OPEV_FORMAT_RAW,    /* rNNN as a register value, with perf's modifiers */
	OPEV_FORMAT_LIBPFM, /* libpfm4 builds the same code and modes from it */
};

/*
 * Spells a counter for another tool; release the result with free(). With OPEV_FORMAT_PERF, a
 * `label` becomes the name that perf shows, less the characters that perf cannot take; a
 * tracepoint takes none. -ENOTSUP if the other tool has no such spelling.
 */
int opev_counter_format(struct opev_ctx *ctx, const struct opev_counter *counter,
			enum opev_format format, const char *label, char **out);

/* ---- Values: readings in, honest numbers out ---- */

/* A count with PERF_FORMAT_TOTAL_TIME_ENABLED and _RUNNING, or the change in all three. */
struct opev_reading {
	uint64_t count, enabled, running;
};

/* From best to worst. */
enum opev_status { OPEV_EXACT, OPEV_SCALED, OPEV_ESTIMATED, OPEV_NOT_COUNTED };

struct opev_value {
	enum opev_status status;
	bool is_integer; /* `integer` is the value, free of rounding */
	uint64_t integer;
	double real;	    /* the value, unless it was not counted */
	double running;	    /* the share of the time counted, 0 to 1 */
	const char *reason; /* why it was not counted; the library's are static strings */
};

/*
 * A term's value on one task or one CPU, from a reading for each of its counters. Give zeros
 * for a counter that was not opened there. Time on another kind of core is not scaled for: with
 * OPEV_TERM_SOME_CORES, a count that ran for part of the time is given as it is, marked as an
 * estimate. A term with OPEV_TERM_SHARE is not counted. A meter does better: see <opev-count.h>.
 */
struct opev_value opev_term_value(const struct opev_term *term,
				  const struct opev_reading *readings);

/* The sum over two tasks or CPUs. It has the worse status and the smaller running share. */
struct opev_value opev_value_add(struct opev_value left, struct opev_value right);

/* An event's value from a value for each of its terms, and the seconds that they cover. */
struct opev_value opev_event_value(const struct opev_event *event, const struct opev_value *terms,
				   double elapsed);

/* ---- Looking things up ---- */

enum opev_entry_kind {
	OPEV_ENTRY_NATIVE,
	OPEV_ENTRY_MASK, /* NAME:MASK, after the entry for NAME */
	OPEV_ENTRY_PSEUDO,
	OPEV_ENTRY_FORMULA,
	OPEV_ENTRY_SUFFIX, /* a rule, not an event */
	OPEV_ENTRY_SET,	   /* only from opev_list_sets() */
};

struct opev_entry {
	const char *name;
	const char *description; /* "" if there is none */
	const char *definition;	 /* the base, the formula or the members; otherwise NULL */
	const char *file;	 /* NULL unless the source is a file */
	unsigned line;
	enum opev_entry_kind kind;
	enum opev_source source;
};

/* Return 0 to go on. Anything else ends the walk and becomes its result. */
typedef int opev_entry_fn(void *user, const struct opev_entry *entry);

#define OPEV_SOURCE_BIT(source) (1U << (source))

/*
 * Visits each name of the given sources (OPEV_SOURCE_BIT values, or ~0U) that no higher layer
 * hides. `visit` may resolve names in the same context.
 */
int opev_list(struct opev_ctx *ctx, unsigned sources, opev_entry_fn *visit, void *user);

/* As opev_list(), for the sets. Their names start with '@'. */
int opev_list_sets(struct opev_ctx *ctx, opev_entry_fn *visit, void *user);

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

/* Finds the names of a raw code (r1c2), a register value (0x43f960) or any other spec. */
int opev_decode(struct opev_ctx *ctx, const char *code, opev_finding_fn *report, void *user);

/*
 * The name, such as "branch-misses", of one of the events that the kernel defines for every CPU.
 * `type` and `config` are those of its perf_event_attr. Returns a static string, or NULL if they
 * are no such event's.
 */
const char *opev_generic_name(uint32_t type, uint64_t config);

/* As opev_resolve(), and reports each step from the name to its bits as an OPEV_NOTE. */
int opev_explain(struct opev_ctx *ctx, const char *spec, opev_diag_fn *report, void *user,
		 struct opev_plan **out);

/*
 * Reports definitions that cannot work on this CPU or look like mistakes: those in
 * opts.event_files and what they include or, if there are none, all. Bad lines have gone to
 * opts.on_diag already. Returns 0 whatever it finds.
 */
int opev_check(struct opev_ctx *ctx, opev_diag_fn *report, void *user);

/* The folders of the events_dir tree or, with none, the types in the CPU map. NULL past the last.
 */
const char *opev_ctx_cpu_type(struct opev_ctx *ctx, size_t index);

/*
 * Visits each event and mask in libpfm4's own table for `pmu`, which need not be present, with
 * its config and config1. -ENOENT if this build of libpfm4 lacks the table.
 */
typedef int opev_code_fn(void *user, const char *name, uint64_t config, uint64_t config1);
int opev_libpfm_table(struct opev_ctx *ctx, const char *pmu, opev_code_fn *visit, void *user);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
