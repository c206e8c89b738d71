/* SPDX-License-Identifier: MIT */
/* A draft is one event on one PMU, as far as it is known. Its steps are here in their order. */
#ifndef OPEV_RESOLVE_DRAFT_H
#define OPEV_RESOLVE_DRAFT_H

#include "resolve/resolver.h"

/* What is said of an event, and has no part in its bits. */
struct about {
	const char *unit, *description;
	const char *label;	   /* from name=, or NULL */
	const char *approximation; /* as in struct def */
	uint64_t min_period;
	enum opev_source source;
	bool is_pseudo, is_portable, should_rise;
};

struct draft {
	struct core *core;
	struct pmu *pmu;       /* NULL for software events, tracepoints and formulas */
	struct span instances; /* if it has a length, every PMU with this stem counts */
	const struct def *formula;
	struct native native;
	struct about about;
	struct perf_event_attr attr; /* finish_draft() adds `config` and `modes` to it */
	uint64_t config[CONFIG_WORDS];
	uint64_t touched[CONFIG_WORDS]; /* the fields that were set on top of the native event */
	const char *filter;
	struct span probe;  /* the spec of the probe at the bottom, less any filter; or empty */
	struct state state; /* it has a name if the event is one */
	const struct state *during;
	unsigned modes_at_begin;
	bool counts_edges;
	unsigned modes, term_flags;
	double scale;
	bool has_precise, wants_most_precise, is_foreign, names_its_pmu;
};

static inline bool is_on_core(const struct draft *draft)
{
	return draft->pmu == draft->core->pmu;
}

/* ---- event.c and print.c: an event, and what the list says of it ---- */

/* Modifiers from outside: those of a set or a group, of what holds that, and last the caller's. */
struct tail {
	struct span words;
	const struct tail *outer;
};

/*
 * The tails before `end` as one. Letters add up within a spec where an outer tail's
 * narrow, so of those only what all have in common is written.
 */
const char *print_tails(struct resolver *resolver, const struct tail *tails,
			const struct tail *end);
/* Gives the modifiers that do what the suffixes would. */
int print_suffixes(struct resolver *resolver, const char *suffixes, const char **out);

/* What to resolve: a spec on every kind of core, or a definition on one. */
struct subject {
	const char *text;
	const struct tail *tails; /* may be NULL */
	const struct def *def;
	struct core *core;
	const struct draft *formula; /* the formula whose operand this is, or NULL */
	uint64_t period;
	unsigned skipped_cores; /* a bit for each kind of core that the formula is not for */
};

int plan_add_event(struct resolver *resolver, const char *name, const char *name_without_count,
		   const struct subject *subject);

/* Finishes the draft, and adds its counter for each PMU. */
int add_counters(struct resolver *resolver, struct draft *draft, struct opev_term *term);

/* ---- draft.c ---- */

void draft_start(struct draft *draft, struct core *core);
void use_core_pmu(struct draft *draft);
void set_precision(struct draft *draft, uint64_t level);
/* Only what passes this filter, and any earlier one, counts. */
int add_filter(struct resolver *resolver, struct span filter, struct place place,
	       struct draft *draft);
int narrow_modes(struct resolver *resolver, unsigned modes, struct place place,
		 struct draft *draft);
/* A base that is missing gives -ENOLINK, and a name that is unknown -ENOENT. */
int resolve_text(struct resolver *resolver, struct core *core, const char *text,
		 struct draft *draft);
/* Resolves a definition itself, whatever its name would find. */
int resolve_def(struct resolver *resolver, const struct def *def, struct draft *draft);

/* What a spec names without a PMU's prefix, from `layer` down. `first` is as for match_name(). */
int resolve_name(struct resolver *resolver, const char *text, unsigned layer,
		 struct libpfm_table *first, struct draft *draft);

/* ---- lookup.c and unknown.c: what a name means ---- */

enum target {
	TARGET_DEF,
	TARGET_BUILTIN,
	TARGET_RAW,
	TARGET_LIBPFM,
	TARGET_ALIAS,
	TARGET_TRACEPOINT,
};

/* What the start of a spec names. */
struct match {
	enum target target;
	union {
		const struct def *def;
		const struct builtin *builtin;
		struct libpfm_event *libpfm;
		const struct alias *alias;
		uint64_t code;
	};
	struct span name; /* as typed, less its suffixes; the masks and modifiers follow it */
	const struct def *suffixes[MAX_SUFFIXES]; /* from left to right */
	size_t suffix_count;
};

static inline struct span match_tail(const struct match *match)
{
	return span_of(match->name.start + match->name.length);
}

/* Layers above `layer` are left out; `first` is a table to try before any layer. */
int match_name(struct resolver *resolver, struct core *core, const char *text, unsigned layer,
	       struct libpfm_table *first, struct match *match);

#define TRACEFS_HINT                                                                               \
	"/sys/kernel/tracing must be mounted and readable, which takes root or the group in its "  \
	"gid= option: mount -t tracefs tracefs /sys/kernel/tracing"

/* Explains that nothing has this name, and returns -ENOENT. */
int refuse_unknown_name(struct resolver *resolver, struct core *core, const char *text);
/* Puts in front of the fault's hint which CPUs' tables have the name, if any but this one's do. */
bool hint_other_cpus(struct resolver *resolver, const struct core *core, const char *text);

/* ---- oprofile.c: what OProfile's users mean by a name ---- */

/* Tries OProfile's name where `text` gave `error`. If that is no better, the error stands. */
int fill_gap(struct resolver *resolver, const char *text, int error, struct draft *draft);
/* Warns if OProfile has another default mask for a name that libpfm4 has just encoded. */
void compare_default(struct resolver *resolver, const struct match *match,
		     const struct draft *draft);
/* The rule whose suffix is in the name of a user's line that has only the plain event's bits. */
const struct def *find_hidden_suffix(struct resolver *resolver, const struct match *match,
				     const struct draft *draft);

/* ---- modifiers.c: the words after a name, which masks and modifiers take in turn ---- */

/* libpfm4 ignores case, hence U and K. */
#define OPEV_LETTERS SHARED_LETTERS "UK"
#define FILTER_WORD "filter"

enum keyword {
	KEYWORD_USER,
	KEYWORD_KERNEL,
	KEYWORD_HYPERVISOR,
	KEYWORD_PINNED,
	KEYWORD_EXCLUSIVE,
	KEYWORD_EXCL,
	KEYWORD_GUEST,
	KEYWORD_HOST,
	KEYWORD_PRECISE,
	KEYWORD_PERIOD,
	KEYWORD_NONE,
};

struct words {
	struct parts all;
	uint64_t taken; /* a bit for each word that has been read as a mask */
	bool has_mask;	/* OProfile's MASK position is filled, so a number is KERNEL or USER */
	bool is_named;	/* the event is native or pseudo, so a bare :e is ambiguous */
};

static inline bool is_taken(const struct words *words, size_t index)
{
	return words->taken >> index & 1;
}

static inline void take_as_mask(struct words *words, size_t index)
{
	words->taken |= UINT64_C(1) << index;
	words->has_mask = true;
}

int read_words(struct resolver *resolver, struct span tail, struct words *words);
enum keyword find_keyword(struct span name);
/* A number or nothing, as in OProfile's NAME:MASK:KERNEL:USER. */
bool is_position(struct span word);
/* Whether a word reads as a modifier or a number, whatever it then does. */
bool is_modifier(struct opev_ctx *ctx, struct core *core, const struct part *word);
/* Takes OProfile's MASK position if it holds a number. Returns whether it did. */
bool take_numeric_mask(struct words *words, uint64_t *mask);
/* Applies the words that no mask has taken. */
int apply_modifiers(struct resolver *resolver, struct words *words, struct draft *draft);
/* Applies all the words of a tail. */
int apply_tail(struct resolver *resolver, struct span tail, struct draft *draft);

/* ---- native.c, masks.c, libpfm.c, params.c and probe.c: the event at the bottom ---- */

/* The bits of anything but a pseudo event or a formula. Takes its masks among `words`. */
int resolve_native(struct resolver *resolver, const struct match *match, struct words *words,
		   struct draft *draft);

enum { MAX_MERGED_TABLES = 4 };

struct mask_set {
	const struct mask_table *tables[MAX_MERGED_TABLES];
	size_t count;
};

int find_mask_tables(const struct defs *defs, const struct def *def, struct mask_set *set,
		     struct fault *fault);
/* Whether one of the definition's tables has a mask of this name. */
bool def_has_mask(const struct defs *defs, const struct def *def, struct span name);
int apply_table_mask(struct resolver *resolver, const struct def *def, struct words *words,
		     struct draft *draft);

const struct libpfm_mask *find_libpfm_mask(const struct libpfm_event *event, struct span name);
/* Whether the draft's native event has a mask `word` that does not set the field of that name. */
bool is_other_libpfm_mask(struct resolver *resolver, const struct draft *draft, struct span word);
/* A table other than the core's own, loaded once. -ENOENT if libpfm4 has none of that name. */
int find_other_table(struct resolver *resolver, const char *name, struct libpfm_table **out);
int resolve_libpfm_event(struct resolver *resolver, struct libpfm_event *event, struct words *words,
			 struct draft *draft);
/* The mask that libpfm4 chose in making `config` of an event that was given none, or NULL. */
const struct libpfm_mask *find_libpfm_default(struct resolver *resolver,
					      const struct libpfm_event *event,
					      const uint64_t config[CONFIG_WORDS]);
int prefer_file(struct resolver *resolver, unsigned layer, struct draft *draft);

/* Puts the draft on a PMU, or on every instance of one. */
int choose_pmu(struct resolver *resolver, struct span name, struct place place,
	       struct draft *draft);
/* `given` are the user's params, or NULL. They must fill in each FIELD=? of the alias. */
int apply_alias(struct resolver *resolver, const struct alias *alias, const struct parts *given,
		struct draft *draft);
int resolve_with_params(struct resolver *resolver, const struct spec *spec, struct draft *draft);

/* As spec_parse(), but mem:0x10 and kprobe:f are probes too, unless a file gives such a name. */
int parse_spec(struct resolver *resolver, struct span text, struct spec *spec);
int resolve_probe(struct resolver *resolver, const struct spec *spec, struct draft *draft);

/* ---- state.c ---- */

/* Makes the draft that of a state which begins at its event. */
int begin_state(struct resolver *resolver, const char *name, struct draft *draft);
/* A state that no file defines: this, an event, and modifiers. */
#define STATE_SPEC_START "state:begin="
int resolve_state_spec(struct resolver *resolver, const struct spec *spec, struct draft *draft);
int set_ends(struct resolver *resolver, struct span list, struct draft *draft);
int set_longer(struct resolver *resolver, uint64_t ns, struct draft *draft);
int set_during(struct resolver *resolver, struct span text, struct draft *draft);
/* The same for a state that is resolved already, or NULL. */
int put_during(struct resolver *resolver, const struct state *during, struct draft *draft);
/* Those three as modifiers. */
bool is_state_word(struct span name);
int apply_state_word(struct resolver *resolver, const struct part *word, struct draft *draft);
int set_state_field(struct resolver *resolver, struct span name, uint64_t value, struct place place,
		    struct draft *draft);
/* Gives the counter of a finished draft its states. */
int attach_states(struct resolver *resolver, struct draft *draft, struct opev_counter *counter);

/* ---- fields.c and finish.c: what goes on top, and what the PMU makes of it ---- */

/* Sets a field as part of a native event, to which no rule applies. */
int put_field(struct resolver *resolver, struct span name, uint64_t value, struct place place,
	      struct draft *draft);
/* Sets a field on top of an event, under the PMU's rules. */
int set_field(struct resolver *resolver, struct span name, uint64_t value, struct place place,
	      struct draft *draft);
/* Applies the rules that set one field because another was set. */
int settle_fields(struct resolver *resolver, struct draft *draft);
/* Turns a draft of a generic event into its native code, where the driver cannot be left to. */
int bypass_generic(struct resolver *resolver, const struct builtin *generic, struct draft *draft);
/* Checks the draft's modes against its PMU and completes its attr. */
int finish_draft(struct resolver *resolver, struct draft *draft);

#endif
