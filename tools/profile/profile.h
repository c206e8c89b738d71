/* SPDX-License-Identifier: MIT */
/*
 * The one model between reading and printing: a sample is a stack, values and labels. Samples that
 * differ only in their values are summed. Every text is kept in `strings`, so texts are equal if
 * their addresses are.
 */
#ifndef OPEV_TOOLS_PROFILE_PROFILE_H
#define OPEV_TOOLS_PROFILE_PROFILE_H

#include "support/doubts.h"
#include "support/ids.h"
#include "tools/perfdata/format.h"
#include "tools/symbols/symbols.h"

/* The image of the frame that stands for the callers that a stack lacks. */
#define TRUNCATED_NAME "[truncated]"
/* That of memory with no file behind it. */
#define ANONYMOUS_NAME "[anon]"

struct tally {
	uint64_t samples;
	uint64_t period; /* the events that they stand for */
	double squares;	 /* of their periods, which tell how much the sum may vary */
};

/* A column of the report. */
struct event {
	const char *name;
	struct tally recorded;
	uint64_t period; /* of each sample, unless they vary */
	bool periods_vary;
	bool is_timed; /* its samples are the episodes of a state, and weigh their nanoseconds */
	bool is_wait, is_cpu_time;
	const struct opev_doubt *doubts; /* all that is known against it, or against its files */
	uint64_t lost, throttled;
	uint64_t cut_chains; /* samples with as many frames as the kernel keeps, or truncated */
	uint64_t truncated, truncated_by_size; /* those that could not be unwound to the end */
	double time_off; /* the largest share of a recording for which it was not on the PMU */
	bool is_clock;	 /* of time or of cycles, so the machine's speed moves its count */
	bool is_dummy;	 /* there only to carry other records */
	bool has_chains, lacks_chains, has_stack_copies; /* in some file */
	const char *unread_chains; /* a kind of call chain that it has and opev cannot read */
	bool is_shown;
	size_t column;
	/* Files are merged by these. One file may use a name twice. */
	struct event_key {
		const char *name;
		size_t repeat;
	} key;
};

/* A column that is derived from others. */
struct formula {
	const char *unit, *definition, *steps;
	struct opev_formula *loaded;
	struct event *operands[PERFDATA_MAX_OPERANDS];
	size_t operand_count;
	size_t file_count;		 /* the files, from the first on, that define it alike */
	const struct opev_doubt *doubts; /* its operands' */
	bool splits_modes;		 /* its operands differ in their modes */
	const char *name;
};

struct function {
	const char *name; /* demangled; NULL if there is no symbol */
	struct source_line line;
	bool is_kernel, is_inlined, is_included, is_excluded;
	bool is_startup; /* it leads to main(), or to a thread's own function */
	struct function_key {
		uint64_t address;
		const char *image;
		const char *symbol; /* NULL for all the code that has none, */
		const char *reason; /* and why it has none */
		uintptr_t unused;   /* fills the key on 32-bit machines */
	} key;
};

struct location {
	struct location *next; /* in its image */
	struct stack *alone;   /* the last stack that had only this frame */
	const struct unwind_rule *rule;
	/* Set by profile_resolve(). */
	struct location *inlined; /* the frame of a function that was inlined here, if asked for */
	struct function *function;
	struct source_line line;
	uint64_t address;
	struct location_key {
		uint64_t offset;
		union {
			struct image *image;
			uint64_t fill; /* on 32-bit machines */
		};
	} key;
};

/* What is known of a sample besides its stack and its values. A new fact is a new label. */
enum label {
	LABEL_APPLICATION,
	LABEL_THREAD_NAME, /* at the root of a path */
	LABEL_STEP,	   /* of a timeline */
	LABEL_HOST,
	LABEL_CPU,
	LABEL_PROCESS,
	LABEL_THREAD,
	LABEL_COMM,
	LABELS
};

/* Those from here on are shown alike, by their names. The ones before have places of their own. */
#define FIRST_PLAIN_LABEL LABEL_HOST

static const struct label_kind {
	const char *name, *json_name; /* the first is that of options and headings */
	bool is_number;
} label_kinds[LABELS] = {
	[LABEL_HOST] = { "host", "host", false },      [LABEL_CPU] = { "cpu", "cpu", true },
	[LABEL_PROCESS] = { "tgid", "process", true }, [LABEL_THREAD] = { "tid", "thread", true },
	[LABEL_COMM] = { "comm", "comm", false },
};

struct labels {
	struct event *event; /* which the values count */
	/* Zero if it is not known, or if samples are not kept apart by it. */
	union label_value {
		const char *text;
		uintptr_t successor; /* of a number */
	} of[LABELS];
};

/* The sum of all samples with these frames and labels. */
struct stack {
	struct tally tally;
	size_t depth;
	const struct labels *labels;
	struct location *frames[]; /* innermost first */
};

struct profile {
	struct pool strings, events, images, functions, locations, labels, stacks;
	struct pool unwind_rules, formulas, warnings;
	double formula_seconds;	  /* their `elapsed` */
	uint64_t step_ns, end_ns; /* of a timeline, whose steps count from the options' `from_ns` */
	struct pool rising;	  /* the names of events and formulas that should rise */
	int exit_status; /* of the commands, the first that is not 0; -1 if no file tells */
	struct arena inlined_locations, doubts;
	const char *cpu_model; /* NULL if not known, or not the same in all files */
	const char *first_file;
	size_t file_count;
	uint64_t lost_records; /* that are not known to be samples of an event */
	bool is_partial;
};

enum separation { SEPARATE_AS_RECORDED, SEPARATE_ALWAYS, SEPARATE_NEVER };

struct read_options {
	struct words inputs, sessions;
	const char *session_dir;
	bool wants_chains;
	enum separation separates[LABELS];
	struct ids only[LABELS];   /* of the numbers; an empty set allows all */
	struct words thread_names; /* patterns; likewise */
	bool has_window;
	uint64_t from_ns, to_ns; /* from the start of each recording */
};

struct profile profile_new(void);
void profile_free(struct profile *profile);
/* Adds the files that the options name. It prints why it fails, and warns of what they lack. */
int profile_read(struct profile *profile, const struct read_options *options,
		 const struct search_options *search);
/* Gives each location in the stacks its function, address and line. */
void profile_resolve(struct profile *profile, const struct symbol_options *options);
/* The stack with the labels and frames of `like`. A new one has no samples. */
struct stack *profile_stack(struct profile *profile, const struct stack *like);

enum { LABEL_TEXT_SIZE = 24 };

/* A label's value, or "-". A number is spelled in `digits`. */
const char *label_text(const struct labels *labels, size_t label, char digits[LABEL_TEXT_SIZE]);

/* The path of the program, or else the name of the process. */
static inline const char *application_of(const struct labels *labels)
{
	return labels->of[LABEL_APPLICATION].text;
}

static inline bool formula_is_shown(const struct formula *formula)
{
	for (size_t i = 0; i < formula->operand_count; i++)
		if (!formula->operands[i]->is_shown)
			return false;
	return true;
}

static inline struct tally tally_of_period(uint64_t samples, uint64_t period)
{
	return (struct tally){ samples, period, (double)period * (double)period };
}

static inline void tally_add(struct tally *sum, struct tally more)
{
	sum->samples += more.samples;
	sum->period += more.period;
	sum->squares += more.squares;
}

static inline double tally_percent(struct tally part, struct tally whole)
{
	return whole.period ? 100.0 * (double)part.period / (double)whole.period : 0;
}

#endif
