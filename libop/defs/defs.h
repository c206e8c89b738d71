/* SPDX-License-Identifier: MIT */
/*
 * What the event files say, for one kind of core. Layers load from the highest down, and a file
 * loads before what it includes, so in every table and list the first entry wins.
 */
#ifndef OPEV_DEFS_DEFS_H
#define OPEV_DEFS_DEFS_H

#include "base/bits.h"
#include "base/fault.h"
#include "support/table.h"

/* FIELD:N on a line. Whether the PMU has such a field is asked only when the event is used. */
struct setting {
	const char *field;
	uint64_t value;
	struct place place;
};

struct settings {
	const struct setting *items;
	size_t count;
};

enum { UNSET = -1, MOST_PRECISE = 3 };

/* What a line does to the event under it. */
struct changes {
	struct settings fields;
	const char *filter;		   /* NULL: add none */
	const char *unit;		   /* NULL: keep */
	const char *ends, *during;	   /* specs, or NULL */
	uint64_t longer_ns;		   /* 0: keep */
	double scale;			   /* 0: keep */
	unsigned modes;			   /* 0: keep */
	int8_t pinned, exclusive, precise; /* or UNSET */
	int8_t should_rise;		   /* likewise */
};

enum def_kind { DEF_NATIVE, DEF_PSEUDO, DEF_FORMULA, DEF_SUFFIX, DEF_SET };

/* What a vendor's list says about a native event besides its bits. */
struct notes {
	const char *counters, *errata; /* comma lists, or NULL */
	int8_t is_alone, is_deprecated;
};

struct def {
	struct table_item item;
	enum def_kind kind;
	unsigned layer; /* 0 is the highest */
	struct place place;
	const struct opev_diag *error; /* set for a bad line, whose name must stay barred */
	const char *description;
	const char *pmu;	   /* NULL: the core PMU */
	const char *cpus;	   /* the cpu: patterns, or NULL */
	const char *approximation; /* how the value differs from what its name says, or NULL */
	int8_t is_hidden;	   /* from lists for people */
	bool is_portable;	   /* it is from the installed sets folder */
	bool begins_state;	   /* a pseudo event whose base is a begin: */
	struct changes changes;

	/* The base, the formula or a set's members. */
	const char *text;
	struct place text_place;

	uint64_t code, min_period;
	struct notes notes;
	const char *mask_tables; /* the um: list, or NULL */
	bool code_is_index;	 /* OProfile's old POWER folders number groups, not events */
	int8_t literal;		 /* no placeholder: line applies */
};

struct mask {
	uint64_t value;
	const char *name; /* may be NULL */
	const char *description;
	struct settings fields;
	bool wants_precise;
	struct place place;
};

enum mask_type { MASK_MANDATORY, MASK_EXCLUSIVE, MASK_BITMASK };

struct mask_table {
	struct table_item item;
	enum mask_type type;
	unsigned layer;
	struct place place;
	const struct opev_diag *error;
	const char *default_mask; /* a number or a name; may be NULL */
	LIST_OF(struct mask) masks;
};

/* Bits of the hardware's register that the kernel fills in itself. */
enum field_role { ROLE_NONE, ROLE_USER, ROLE_KERNEL, ROLE_CONTROL };

struct field {
	const char *name;
	size_t name_length;  /* set once a PMU has the field */
	const char *aliases; /* a comma list, or NULL; the first is libpfm4's spelling */
	struct bits bits;
	enum field_role role;
	bool is_selector; /* part of the event code, not a modifier of it */
};

enum rule_action { RULE_REFUSE, RULE_WARN, RULE_SET };

static inline uint32_t initial_bit(const char *name)
{
	return UINT32_C(1) << ((unsigned char)*name % 32);
}

/* What follows from setting a field on top of a native event. */
struct rule {
	const char *fields;	/* a comma list */
	uint32_t initials;	/* initial_bit() of each, which rules most fields out at once */
	struct settings when;	/* all must hold */
	struct settings unless; /* none may */
	bool is_late;		/* it needs another field to be 0, so waits until all are set */
	enum rule_action action;
	struct settings set;
	const char *reason;
	unsigned layer;
	struct place place;
};

enum { MAX_LISTED_CODES = 64 };

/* When a driver can leave the host out. */
enum guest_filter { GUESTS_ALWAYS, GUESTS_IN_SAMPLES, GUESTS_NEVER };

/* A pmu: or core: line. */
struct pmu_traits {
	const char *name;	       /* patterns, on a pmu: line */
	unsigned modes, generic_modes; /* those that it can count alone */
	unsigned sampling_modes;       /* those in which it can sample a generic event alone */
	bool skips_idle, ignores_precision, native_on_hybrids;
	enum guest_filter guests;
	uint64_t listed_below;	   /* sysfs lists each event that the core has below this code */
	const char *native_for;	   /* patterns of generic events that it may get wrong, or NULL */
	const char *hypervisor_if; /* a path that exists if the kernel is one, or NULL */
	struct bits mask_bits;	   /* where a mask goes, if not in the umask field */
	const char *refusal;	   /* why no native event can be encoded, or NULL */
};

/* A table: line, for mask tables whose values do not go where a mask usually does. */
struct mask_place {
	const char *tables; /* patterns */
	struct bits bits;
};

/* A generic: line, or a placeholder: line and its `code`. */
struct mapping {
	const char *name;
	uint64_t code, config;
	unsigned layer;
	struct place place;
};

/* A codes: line: what the core's driver demands of the codes for which config & mask is `code`. */
struct demand {
	uint64_t code, mask;
	uint64_t leader;	   /* the config of the counter that must lead their group, or 0 */
	const char *reason, *hint; /* for when the driver refuses one; the hint may be NULL */
};

/* A doubt: line: why the count of some native events may not be what their names say. */
struct doubt {
	const char *names;  /* patterns */
	const char *unless; /* a comma list of fields, any of which lifts the doubt; or NULL */
	const char *reason;
	unsigned layer;
};

/* A libpfm-table: line, for one of libpfm4's tables that is no CPU type's own. */
struct extra_table {
	const char *name;
	const char *pmu; /* where its events count, if libpfm4 cannot tell; or NULL */
};

/* A cpu: word, of any line. */
struct cpu_scope {
	const char *patterns;
	unsigned layer;
	struct place place;
};

struct defs {
	struct table events, masks;
	struct table sets;	/* their names start with SET_SIGN */
	struct table elsewhere; /* events that cpu: or pmu: gives to other CPUs */
	LIST_OF(struct def) suffixes;
	LIST_OF(struct cpu_scope) scopes;
	LIST_OF(struct field) fields;
	LIST_OF(struct rule) rules;
	LIST_OF(struct doubt) doubts;
	LIST_OF(struct demand) demands;
	LIST_OF(struct pmu_traits) pmus;
	LIST_OF(struct mask_place) mask_places;
	LIST_OF(struct mapping) generics, placeholders;
	struct pmu_traits core; /* its name is NULL if no file describes the core PMU */
	LIST_OF(struct extra_table) extra_tables;
	const char *libpfm;
	unsigned installed_layer;
};

/* In the highest layer from `layer` down that has the name: the exact spelling, or the first. */
const struct def *defs_find(const struct defs *defs, struct span name, unsigned layer);

/* The same, in any table of definitions. */
const struct def *defs_find_in(const struct table *table, struct span name, unsigned layer);

const struct def *defs_find_set(const struct defs *defs, struct span name);
/* The first suffix rule that matches the end of `name`, or NULL. */
const struct def *defs_find_suffix(const struct defs *defs, struct span name);

/* Reads the value of longer:, such as "20ms". */
int parse_length(const char *text, struct place place, uint64_t *ns, struct fault *fault);

/* Reads "user", "kernel" or "hypervisor". Returns 0 for anything else. */
unsigned mode_by_name(struct span name);
/* Such as "user+kernel". */
const char *modes_name(unsigned modes);

/* The length of the end of `name` that a suffix: pattern matches, or 0. */
size_t suffix_length(const char *pattern, struct span name);

#endif
