/* SPDX-License-Identifier: MIT */
/*
 * What opev's own commands and plugins need beyond the public headers. It is not installed, and
 * changes freely. A function that is declared here is exported, with the version OPEV_PRIVATE.
 */
#ifndef OPEV_PRIVATE_H
#define OPEV_PRIVATE_H

#include <opev-spec.h>

#pragma GCC visibility push(default)

/* ---- Contexts ---- */

/* As opev_ctx_new(), but OProfile's names win over opev's, and its installed tree is read. */
int opev_ctx_new_for_oprofile(const struct opev_opts *opts, struct opev_ctx **out);

/* The folder of the shipped event files. */
const char *opev_ctx_installed_tree(const struct opev_ctx *ctx);

/* The CPU's names, its own first and then libpfm4's and OProfile's. NULL past the last. */
const char *opev_ctx_cpu_name(const struct opev_ctx *ctx, size_t index);

/* The folders of the events_dir tree or, with none, the CPU map's types. NULL past the last. */
const char *opev_ctx_cpu_type(struct opev_ctx *ctx, size_t index);

/* The prefix of /sys and /proc; "" for the running system. */
const char *opev_ctx_sysroot(const struct opev_ctx *ctx);

/* The events_dir in use, from the options or the environment, or NULL. */
const char *opev_ctx_events_dir(const struct opev_ctx *ctx);

bool opev_ctx_has_core_pmu(const struct opev_ctx *ctx);

/* The enum opev_mode bits that the core PMU can count alone for a native code. */
unsigned opev_ctx_core_modes(const struct opev_ctx *ctx);

/* A line of key:value words. Its strings last as long as the context. */
struct opev_line {
	const char *file;
	unsigned number;
	const char *error;	   /* why it cannot be read, lent for the visit; or NULL */
	const char *const *values; /* for each key that was asked for; NULL if the line lacks it */
	bool has_other_key;
	const char *description; /* NULL if there is none */
};

typedef void opev_line_fn(void *user, const struct opev_line *line);

/* Visits the lines of a file that has the syntax of event files. `keys` is NULL-terminated. */
int opev_read_lines(struct opev_ctx *ctx, const char *path, const char *const *keys,
		    opev_line_fn *visit, void *user);

/* ---- Names ---- */

/* The command that gives names, descriptions and metrics on any CPU that perf knows. */
#define IMPORT_FROM_PERF                                                                           \
	"mkdir -p ~/.config/opev/events.d && perf list --json | opev import json - "               \
	">~/.config/opev/events.d/perf.events"

enum opev_letter_class {
	OPEV_LETTERS_MODE,	 /* user, kernel and hypervisor */
	OPEV_LETTERS_FILTER,	 /* those, and guest and host */
	OPEV_LETTERS_SCHEDULING, /* pinned and exclusive, which belong to a group's leader */
	OPEV_LETTERS_SHARED,	 /* all that mean the same to opev and to perf */
	OPEV_LETTERS_PERF_ONLY,	 /* those that only perf has */
};

/* perf's modifier letters of that class; "" for an unknown class. */
const char *opev_modifier_letters(enum opev_letter_class which);

/* Whether a term of perf's, such as call-graph, says how to record an event and not which it is. */
bool opev_is_perf_term(const char *name);

enum opev_layer {
	OPEV_LAYER_NONE,       /* no event file has the name */
	OPEV_LAYER_FILE,       /* a file that was named, or a drop-in, and what it includes */
	OPEV_LAYER_EVENTS_DIR, /* the tree of opev_ctx_events_dir() */
	OPEV_LAYER_INSTALLED,  /* opev's own tree */
};

/* Finds the line that defines exactly this name or set, even a bad one. `kind` may be NULL. */
enum opev_layer opev_find_definition(struct opev_ctx *ctx, const char *name,
				     enum opev_entry_kind *kind);

struct opev_mask {
	uint64_t value;
	const char *name, *description; /* the name may be NULL */
};

/* A native event's line, in the terms of OProfile's files. */
struct opev_native {
	uint64_t code, min_period;
	bool is_index;	       /* the code is only a group's index */
	const char *counters;  /* a comma list, or NULL */
	const char *mask_type; /* "mandatory", "exclusive" or "bitmask"; NULL if it has no masks */
	struct opev_mask default_mask; /* it has a name only if it is chosen by that */
	const struct opev_mask *masks;
	size_t mask_count;
};

/* False unless a good line defines exactly this native event. `out` lasts as the context does. */
bool opev_find_native(struct opev_ctx *ctx, const char *name, struct opev_native *out);

/* The name of an event that the kernel defines for every CPU, as "branch-misses", or NULL. */
const char *opev_generic_name(uint32_t type, uint64_t config);

typedef int opev_code_fn(void *user, const char *name, uint64_t config, uint64_t config1);

/*
 * As opev_list(), for each event and mask in libpfm4's own table of a PMU, which need not be
 * present. -ENOENT if this build of libpfm4 lacks the table.
 */
int opev_libpfm_table(struct opev_ctx *ctx, const char *pmu, opev_code_fn *visit, void *user);

/* ---- Plans ---- */

/*
 * With OPEV_RESOLVE_KEEP_GOING: a set's member that this machine lacks becomes an item with an
 * error, and the others are kept.
 */
enum { OPEV_RESOLVE_ABSENT_MEMBERS = 1 << 29 };

/* Whether an item came from a set. */
bool opev_plan_in_set(const struct opev_plan *item);

/* opev_event_name() without OProfile's COUNT. */
const char *opev_event_name_without_count(const struct opev_event *event);

/* "" if there is none. */
const char *opev_event_description(const struct opev_event *event);

/* Where the name as typed was found, leaving suffixes and modifiers aside. */
enum opev_source opev_event_source(const struct opev_event *event);

/* Whether a base: line, a formula: line or a suffix rule was involved. */
bool opev_event_is_pseudo(const struct opev_event *event);

/* The formula's text, or NULL for a plain event. */
const char *opev_event_formula(const struct opev_event *event);
/* Whether it has better:higher. */
bool opev_event_should_rise(const struct opev_event *event);

/* Whether its values for two intervals add up to that for both: a count, or a sum of counts. */
bool opev_event_adds_up(const struct opev_event *event);

/* Whether the two have the same value, whatever their names. */
bool opev_event_same(const struct opev_event *left, const struct opev_event *right);

/* The least sampling period that its file advises, or 0. */
uint64_t opev_event_min_period(const struct opev_event *event);

/* The operand as the formula spells it, or the event's name. */
const char *opev_term_name(const struct opev_term *term);

/* The PMU's name in sysfs, such as "cpu", "software" or "power". */
const char *opev_counter_pmu(const struct opev_counter *counter);

/* Whether the two would open alike: in their attrs, their filters and their probes. */
bool opev_counter_same(const struct opev_counter *left, const struct opev_counter *right);

/* What a counter has to do with states. Either name may be NULL. */
struct opev_state_use {
	const char *state; /* which it begins; the value is the time in that, or its episodes */
	const char *during;
	uint64_t longer_ns;
	bool counts_edges;
};

struct opev_state_use opev_counter_states(const struct opev_counter *counter);

/* Lends a tracepoint's two names. False if it is no tracepoint, or was chosen by number. */
bool opev_counter_tracepoint(const struct opev_counter *counter, const char **system,
			     const char **name);

/* A flag of opev_counter_spell(): spells the counter that must lead this one's group, or "". */
enum { OPEV_SPELL_ITS_LEADER = 1 << 29 };

/* What perf multiplies the count by, given OPEV_FORMAT_PERF's spelling of the counter. */
double opev_counter_perf_scale(const struct opev_counter *counter);

/*
 * ---- Formulas in profiles ----
 * A recorder samples a formula's operands and stores its steps. A reader, on any machine and with
 * no event files, evaluates them for each part of the profile.
 */

struct opev_formula;

/*
 * Makes a plan whose one event is an operand of a formula that was resolved for sampling, with the
 * formula's modes and COUNT. Free it before the formula's plan. -ERANGE past the last operand.
 */
int opev_event_operand(const struct opev_event *event, size_t index, struct opev_plan **out);

/*
 * Writes a formula's steps as one line of ASCII, which later releases will also read. The formulas
 * that it uses, the machine's facts and the scales of its operands are in it. The caller frees it.
 */
int opev_formula_save(const struct opev_event *event, char **out);

/* Reads such a line. -EINVAL if it is damaged or uses more operands, and -E2BIG if too long. */
int opev_formula_load(const char *text, size_t operand_count, struct opev_formula **out);
void opev_formula_free(struct opev_formula *formula);

/* As opev_event_value(), from each operand's number of events, with no scale. */
struct opev_value opev_formula_value(const struct opev_formula *formula,
				     const struct opev_value *counts, double elapsed);

#pragma GCC visibility pop

#endif
