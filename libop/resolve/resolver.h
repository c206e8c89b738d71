/* SPDX-License-Identifier: MIT */
/*
 * From a spec to bits, for one kind of core. match.c finds what the name means; native.c,
 * masks.c and pmu_spec.c give the native bits; each pseudo event, suffix and modifier on the way
 * back changes the draft; and finish.c applies the PMU's rules. Calls that fail set the
 * context's fault.
 */
#ifndef OPEV_RESOLVE_RESOLVER_H
#define OPEV_RESOLVE_RESOLVER_H

#include "host/builtin.h"
#include "resolve/context.h"
#include "resolve/spec.h"

struct resolver {
	struct opev_ctx *ctx;
	struct opev_plan *plan;
	struct arena *arena; /* the plan's */
	struct fault *fault;
	struct reporter trace;
	bool is_sampling;
	bool suggests; /* "did you mean" reads every name, so a walk over many leaves it out */
	bool lacks_hardware; /* a PMU or tracefs was missing, which is no fault of the files */
	struct place place;  /* of the text being resolved */
	/* The definitions being expanded, outermost first. */
	const struct def *chain[MAX_BASE_DEPTH];
	size_t depth;
};

/* One event on one PMU, as far as it is known. */
struct draft {
	struct core *core;
	struct pmu *pmu;       /* NULL for software events, tracepoints and formulas */
	struct span instances; /* if it has a length, every PMU with this stem counts */
	uint32_t type;
	uint64_t config[CONFIG_WORDS];
	uint64_t native[CONFIG_WORDS];	/* before any field was set on top */
	uint64_t touched[CONFIG_WORDS]; /* the fields that were */
	const struct def *formula;
	/* Where the native event's masks are, if it has any. */
	const struct libpfm_event *libpfm;
	const struct def *masked;
	unsigned modes, term_flags;
	unsigned register_modes; /* the mode bits inside a raw code, which the kernel ignores */
	bool pinned, exclusive, exclude_host, exclude_guest, exclude_idle;
	bool has_precise, wants_precise, is_foreign, is_pseudo, names_its_pmu;
	bool is_generated; /* the native event is from a shipped copy of a libpfm4 table */
	uint8_t precise;
	double scale;
	uint64_t period, min_period;
	const char *unit, *description, *label;
	const char *native_name; /* what `native` is called where it came from, or NULL */
	enum opev_source native_source;
	enum opev_source source;
};

static inline bool is_on_core(const struct draft *draft)
{
	return draft->pmu == draft->core->pmu;
}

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

/* The words after a name. */
struct part {
	struct span text;
	bool after_dot, is_used;
};

struct parts {
	struct part items[MAX_SPEC_PARTS];
	size_t count;
	bool has_mask; /* OProfile's MASK position is filled, so a number is KERNEL or USER */
	bool is_named; /* the event is native or pseudo, so a bare :e is ambiguous */
};

#define TRACE(resolver, ...)                                                                       \
	do {                                                                                       \
		if ((resolver)->trace.report) {                                                    \
			fault_set((resolver)->fault, __VA_ARGS__);                                 \
			fault_report((resolver)->fault, OPEV_NOTE, (resolver)->trace);             \
		}                                                                                  \
	} while (0)

/* plan.c: turns the fault that was just set into a warning on the plan. */
int keep_warning(struct resolver *resolver);

/* resolve.c. A base that is missing gives -ENOLINK, and a name that is unknown -ENOENT. */
int resolve_text(struct resolver *resolver, struct core *core, const char *text,
		 struct draft *draft);
/* Resolves a definition itself, whatever its name would find. */
int resolve_def(struct resolver *resolver, const struct def *def, struct draft *draft);
void draft_start(struct draft *draft, struct core *core);
/* Refuses a cycle or too deep a chain. Undo it with resolver->depth--. */
int enter_def(struct resolver *resolver, const struct def *def);

/* match.c. Layers above `layer` are left out; `first` is a table to try before any layer. */
int match_name(struct resolver *resolver, struct core *core, const char *text, unsigned layer,
	       struct libpfm_table *first, struct match *match);

/* unknown.c: explains that nothing has this name, and returns -ENOENT. */
int refuse_unknown_name(struct resolver *resolver, struct core *core, const char *text);

/* native.c: the bits of anything but a pseudo event or a formula. Takes masks out of `parts`. */
int resolve_native(struct resolver *resolver, const struct match *match, struct parts *parts,
		   struct draft *draft);
/* Puts the draft on a PMU, or on every instance of one. */
int choose_pmu(struct resolver *resolver, struct span name, struct place place,
	       struct draft *draft);
/* Finds the native code behind a generic event. `from` may be NULL. */
bool find_generic_code(struct opev_ctx *ctx, struct core *core, struct arena *arena,
		       const struct builtin *generic, uint64_t config[CONFIG_WORDS],
		       struct place *from);
/* The same, from sysfs alone. */
bool find_kernel_generic_code(struct opev_ctx *ctx, struct core *core, struct arena *arena,
			      const struct builtin *generic, uint64_t config[CONFIG_WORDS],
			      struct place *from);

/* masks.c: OProfile's mask tables. */
enum { MAX_MERGED_TABLES = 4 };

struct mask_set {
	const struct mask_table *tables[MAX_MERGED_TABLES];
	size_t count;
};

int find_mask_tables(const struct defs *defs, const struct def *def, struct mask_set *set,
		     struct fault *fault);
/* Whether one of the definition's tables has a mask of this name. */
bool def_has_mask(const struct defs *defs, const struct def *def, struct span name);
int apply_table_mask(struct resolver *resolver, const struct def *def, struct parts *parts,
		     struct draft *draft);

/* libpfm_event.c */
const struct libpfm_mask *find_libpfm_mask(const struct libpfm_event *event, struct span name);
/* Whether the draft's native event has a mask `word` that does not set the field of that name. */
bool is_other_libpfm_mask(struct resolver *resolver, const struct draft *draft, struct span word);
int resolve_libpfm_event(struct resolver *resolver, struct libpfm_event *event, struct parts *parts,
			 struct draft *draft);

/* pmu_spec.c: pmu/terms/ and the kernel's aliases, which are terms too. */
int resolve_pmu_spec(struct resolver *resolver, const char *text, struct draft *draft);
int resolve_alias(struct resolver *resolver, const struct alias *alias, struct draft *draft);
const struct alias *find_alias(struct opev_ctx *ctx, const struct pmu *pmu, struct span name);
/* Applies terms that are all fields, with no draft to blame. */
bool read_terms(struct opev_ctx *ctx, struct core *core, const char *terms,
		uint64_t config[CONFIG_WORDS]);

/* modifiers.c */
int split_parts(struct resolver *resolver, const char *text, struct parts *parts);
/* Whether a word reads as a modifier or a number, whatever it then does. */
bool is_modifier(struct opev_ctx *ctx, struct core *core, struct span word);
/* Takes OProfile's MASK position if it holds a number. Returns whether it did. */
bool take_numeric_mask(struct parts *parts, uint64_t *mask);
int apply_modifiers(struct resolver *resolver, struct parts *parts, struct draft *draft);
int narrow_modes(struct resolver *resolver, unsigned modes, struct place place,
		 struct draft *draft);

/* fields.c */
/* Reads the PMU's fields if need be. `core` gives those of a core PMU. */
int load_fields(struct opev_ctx *ctx, const struct core *core, struct pmu *pmu);
/* By name or alias. `pmu` may be NULL. The config words are fields of any PMU. */
const struct field *find_field(const struct pmu *pmu, struct span name);
/* The bits of a config word that some field covers; with `roles_only`, those the kernel owns. */
uint64_t field_bits(const struct pmu *pmu, unsigned word, bool roles_only);
/* The modes that a register value has switched on. */
unsigned register_modes(const struct pmu *pmu, const uint64_t config[CONFIG_WORDS]);
/* Sets a field as part of a native event, to which no rule applies. */
int put_field(struct resolver *resolver, struct span name, uint64_t value, struct place place,
	      struct draft *draft);
int put_fields(struct resolver *resolver, struct settings settings, struct draft *draft);
/* Sets a field on top of an event, under the PMU's rules. */
int set_field(struct resolver *resolver, struct span name, uint64_t value, struct place place,
	      struct draft *draft);
/* Applies the rules that set one field because another was set. */
int settle_fields(struct resolver *resolver, struct draft *draft);

/* finish.c: checks the draft's modes against its PMU and fills in the attr. */
int finish_draft(struct resolver *resolver, struct draft *draft, struct perf_event_attr *attr);

#endif
