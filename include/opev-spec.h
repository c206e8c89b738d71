/* SPDX-License-Identifier: MIT */
/*
 * For programs that stand between a user and another profiler: specs and formulas taken apart,
 * and counters spelled for that profiler. The conventions are those of <opev.h>.
 */
#ifndef OPEV_SPEC_H
#define OPEV_SPEC_H

#include <opev.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Parsed specs. Parsing needs no context, and looks up no name. ---- */

enum opev_spec_kind {
	OPEV_SPEC_LIST,	 /* MEMBER,MEMBER */
	OPEV_SPEC_GROUP, /* HEAD{MEMBER,MEMBER}:WORD; only perf takes a HEAD */
	OPEV_SPEC_NAMED, /* PREFIX::HEAD.WORD:WORD, with or without the prefix */
	OPEV_SPEC_TERMS, /* HEAD/TERM,TERM/WORD:WORD, where HEAD is a PMU or an event */
	OPEV_SPEC_PROBE, /* HEAD:WORD:WORD, whose words may hold '/' and '.': uprobe:/bin/sh:main */
};

enum opev_part_flag {
	OPEV_PART_TERM = 1 << 0,      /* between the slashes; otherwise it is a word */
	OPEV_PART_AFTER_DOT = 1 << 1, /* joined by '.', so it is a mask or more of the name */
	OPEV_PART_NUMBER = 1 << 2,  /* `number` holds its value or, with no '=', the word itself */
	OPEV_PART_LETTERS = 1 << 3, /* nothing but modifier letters, opev's or perf's */
	OPEV_PART_COUNT = 1 << 4,   /* OProfile's COUNT, if the spec is for sampling */
};

/* A term or a word. Only the event can tell a mask from a modifier: the flags say how it looks. */
struct opev_part {
	const char *text;  /* all of it, without its separator */
	const char *name;  /* up to the '=', or all of it */
	const char *value; /* after the '=', without quotes; NULL if there is no '=' */
	uint64_t number;
	unsigned flags;	 /* enum opev_part_flag bits */
	unsigned column; /* in the list, from 1 */
};

struct opev_spec {
	enum opev_spec_kind kind;
	unsigned column;    /* in the list, from 1 */
	const char *text;   /* as typed, less the blanks around it */
	const char *prefix; /* "" if there is none */
	const char *head;   /* may be "" */
	/* These three end with NULL. */
	const struct opev_spec *const *members;
	const struct opev_part *const *terms, *const *words;
	/* NULL, or why the syntax is wrong and where. Only `text` is then sure to be whole. */
	const struct opev_diag *error;
};

enum opev_parse_flag {
	/* As perf does, skip blanks anywhere outside quotes. Each `text` keeps them. */
	OPEV_PARSE_SKIP_BLANKS = 1 << 0,
};

/**
 * Parses a comma list. Bad syntax is the `error` of the member that has it, so that the others can
 * be used.
 * @param list The text; "" is a list of one empty spec.
 * @param flags enum opev_parse_flag bits.
 * @param out Gets an OPEV_SPEC_LIST with at least one member. Release it with opev_spec_free().
 * @return 0 or -ENOMEM.
 */
int opev_spec_parse(const char *list, unsigned flags, struct opev_spec **out);

/** @param list A list, or NULL. All that it has lent goes with it. */
void opev_spec_free(struct opev_spec *list);

/* Returns the text to write for a term or a word: part->text, another, or NULL for none. */
typedef const char *opev_part_fn(void *user, const struct opev_part *part);

/**
 * Writes a spec with changes, and the separators that it then needs. One that loses all of its
 * terms loses its slashes.
 * @param spec A spec. A list's or a group's members are written as they were typed.
 * @param edit, user Is called for each term and then each word; NULL keeps them all.
 * @param word Is added at the end, such as "u"; may be NULL or "".
 * @param out Gets the text. Release it with free().
 * @return 0 or -ENOMEM.
 */
int opev_spec_write(const struct opev_spec *spec, opev_part_fn *edit, void *user, const char *word,
		    char **out);

/* ---- Formulas in other tools' languages ---- */

enum opev_operand_kind {
	OPEV_OPERAND_EVENT, /* an event, a metric or any other name */
	OPEV_OPERAND_FACT,  /* #NAME; `text` has the '#' */
	OPEV_OPERAND_CALL,  /* FUNCTION(TEXT), such as has_event() or source_count() */
};

struct opev_operand {
	enum opev_operand_kind kind;
	unsigned column;
	const char *text;	      /* without escapes, and with pmu@terms@ as pmu/terms/ */
	const struct opev_spec *spec; /* `text`, parsed */
	const char *function;	      /* NULL unless it is a call */
};

/*
 * Returns what to write for an operand (for a call, for all of it), in brackets if it needs them.
 * The text is copied at once. NULL ends the translation.
 */
typedef const char *opev_operand_fn(void *user, const struct opev_operand *operand);

/**
 * Rewrites an expression of perf's metrics as a formula. Intel's, Arm's and LIKWID's files use
 * parts of the same language.
 * @param expression The text. Numbers, operators, min(), max(), d_ratio() and if/else are seen to.
 * @param write Is called for each operand, from left to right. It may translate other expressions.
 * @param report Gets the cause of a syntax error, with its column; may be NULL.
 * @param user Is passed to both.
 * @param out Gets the text. Release it with free().
 * @return 0; -EINVAL for bad syntax; -E2BIG if it nests too deeply; -ECANCELED if `write` gave
 *	NULL; or -ENOMEM.
 */
int opev_formula_translate(const char *expression, opev_operand_fn *write, opev_diag_fn *report,
			   void *user, char **out);

/* ---- Resolving, and what is known of the result ---- */

enum opev_resolve_flag {
	/* NAME:COUNT is read, and formulas and estimates are refused. */
	OPEV_RESOLVE_SAMPLING = 1 << 0,
	OPEV_RESOLVE_FORMULAS = 1 << 1, /* with it, take formulas too, for opev record */
	/* Refuse the modifier letters that only perf has, so that one which is taken is a mask. */
	OPEV_RESOLVE_NO_PERF_LETTERS = 1 << 2,
	OPEV_RESOLVE_LIST = 1 << 3, /* take specs parted by commas */
	/* A spec that does not resolve becomes an item with no events: see opev_plan_error(). */
	OPEV_RESOLVE_KEEP_GOING = 1 << 4,
};

/**
 * Resolves a spec with more modifiers on top of its own. Like a group's, they can only narrow an
 * event's modes, and they are added to its name.
 * @param ctx, spec, out As for opev_resolve().
 * @param modifiers Such as "u" or "uk:pinned"; may be NULL or "".
 * @param flags enum opev_resolve_flag bits.
 * @return As opev_resolve().
 */
int opev_resolve_narrowed(struct opev_ctx *ctx, const char *spec, const char *modifiers,
			  unsigned flags, struct opev_plan **out);

/**
 * @return Its one event, or NULL if the spec was a group, a set even of one member, or several
 * specs.
 */
const struct opev_event *opev_plan_sole_event(const struct opev_plan *plan);

enum opev_ability {
	OPEV_CAN_SEVERAL_PMUS = 1 << 0, /* it can open a counter on each of a term's PMUs */
	OPEV_CAN_SCALE = 1 << 1,	/* it can multiply a count by opev_term_scale() */
	OPEV_CAN_FILTER = 1 << 2,	/* it can set opev_counter_filter() */
};

/**
 * Asks whether a profiler that opens an attr and shows its count can be given the plan.
 * @param abilities What else the profiler can do, as enum opev_ability bits.
 * @return A static reason, such as "it is a formula", or NULL: the plan is then one event of one
 *	term, whose value is the sum of its counters.
 */
const char *opev_plan_obstacle(const struct opev_plan *plan, unsigned abilities);

enum opev_format {
	OPEV_FORMAT_PERF,   /* stock perf builds the same attr from it */
	OPEV_FORMAT_RAW,    /* rNNN as a register value, with perf's modifiers */
	OPEV_FORMAT_LIBPFM, /* libpfm4 builds the same code and modes from it */
};

enum opev_spelling_flag {
	/* Leave out pinned and exclusive, which perf takes only from a group. */
	OPEV_SPELL_AS_MEMBER = 1 << 0,
	/* If neither guests nor the host are excluded, say nothing and let perf choose. */
	OPEV_SPELL_DEFAULT_GUESTS = 1 << 1,
	/* For libpfm4, state user and kernel mode even if both count. */
	OPEV_SPELL_ALL_MODES = 1 << 2,
	/* For libpfm4, give the raw code even if it has a name for the event. */
	OPEV_SPELL_CODE = 1 << 3,
	/* The caller passes opev_counter_filter() on in some other way. */
	OPEV_SPELL_WITHOUT_FILTER = 1 << 4,
};

struct opev_spelling {
	size_t size; /* sizeof(struct opev_spelling) */
	enum opev_format format;
	unsigned flags; /* enum opev_spelling_flag bits */
	/* NULL, or the name for perf to show, less what it cannot take. A tracepoint takes none. */
	const char *label;
	/* What only the other tool understands, written as it is. Either may be NULL or "". */
	const char *terms;     /* for perf: "call-graph=fp,freq=99" */
	const char *modifiers; /* for perf, letters: "PS"; for libpfm4, words: "cpu=1:freq=99" */
};

/**
 * Spells a counter for another tool.
 * @param ctx, counter A context, and a counter of one of its plans.
 * @param how The format, and what to add or leave out.
 * @param out Gets the text. Release it with free().
 * @return 0; -ENOTSUP if the tool has no such spelling; -EINVAL for a bad `how->size`; or -ENOMEM.
 */
int opev_counter_spell(struct opev_ctx *ctx, const struct opev_counter *counter,
		       const struct opev_spelling *how, char **out);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
