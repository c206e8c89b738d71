/* SPDX-License-Identifier: MIT */
/*
 * The samples of any number of files, summed by stack. Every text is kept in `strings`, so texts
 * are equal if their addresses are.
 */
#ifndef OPEV_TOOLS_REPORT_PROFILE_H
#define OPEV_TOOLS_REPORT_PROFILE_H

#include "support/arena.h"
#include "tools/perfdata/format.h"
#include "tools/perfdata/pool.h"

#include <opev-private.h>
#include <stdbool.h>
#include <time.h>

/* The image of the frame that stands for the callers that a stack lacks. */
#define TRUNCATED_NAME "[truncated]"
/* That of memory with no file behind it. */
#define ANONYMOUS_NAME "[anon]"

struct tally {
	uint64_t samples;
	uint64_t period; /* the events that they stand for */
};

/* A column of the report. */
struct event {
	const char *name;
	struct tally recorded;
	uint64_t period; /* of each sample, unless they vary */
	bool periods_vary;
	uint64_t lost, throttled;
	uint64_t cut_chains; /* samples with as many frames as the kernel keeps, or truncated */
	uint64_t truncated, truncated_by_size; /* those that could not be unwound to the end */
	double time_off; /* the largest share of a recording for which it was not on the PMU */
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
	size_t file_count; /* the files, from the first on, that define it alike */
	bool splits_modes; /* its operands differ in their modes */
	const char *name;
};

enum image_kind {
	IMAGE_FILE,
	IMAGE_VDSO,
	IMAGE_GENERATED, /* the functions of one name that programs made as they ran */
	IMAGE_NO_FILE,
	/* The kernel's, from here on. */
	IMAGE_KERNEL,
	IMAGE_MODULE,
	IMAGE_KERNEL_SYMBOL, /* one function that the kernel made, such as a BPF program */
	IMAGE_KERNEL_NO_FILE,
};

/* One version of some code. Fields that tell nothing about its kind are zero. */
struct image_key {
	uint64_t kind; /* enum image_kind */
	/* What identifies it where there is no build id. */
	uint64_t inode, generation, load_address;
	const char *kernel_build_id;
	const char *path, *build_id;
	const char *symbol; /* which offsets are counted from */
};

struct image {
	struct timespec mapped; /* first; at the latest, when the profile was last written */
	bool is_undated;	/* some profile does not say when */
	uint32_t pids[2];	/* the first and the last process that mapped it */
	uint64_t code_offset, code_length; /* of the last mapping */
	const char *vmlinux;		   /* as given to opev record */
	const char *file;		   /* where symbols_resolve() found it, if it did */
	struct location *locations;	   /* those that wait for their symbols */
	struct image_key key;
};

struct source_line {
	const char *file; /* NULL if not known */
	uintptr_t number;
};

struct function {
	const char *name; /* demangled; NULL if there is no symbol */
	struct source_line line;
	bool is_kernel, is_inlined, is_included, is_excluded;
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
	/* Set by symbols_resolve(). */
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

/* The part of a machine that a row is about. NULL and NO_ID stand for all. */
struct scope {
	const char *host;
	uint32_t cpu, pid, tid, unused;
};

/* All that is kept about a sample, but for its addresses. */
struct origin {
	struct event *event;
	const char *application; /* the program's path */
	const char *thread_name;
	struct scope scope;
};

struct stack {
	struct tally tally;
	size_t depth;
	const struct origin *origin;
	struct location *frames[]; /* innermost first */
};

struct profile {
	struct pool strings, events, images, functions, locations, origins, stacks;
	struct pool unwind_rules, formulas;
	double formula_seconds; /* their `elapsed` */
	struct arena inlined_locations;
	const char *cpu_model; /* NULL if not known, or not the same in all files */
	const char *first_file;
	size_t file_count;
	uint64_t lost_records; /* that are not known to be samples of an event */
	bool is_partial;
};

struct profile profile_new(void);
void profile_free(struct profile *profile);

static inline bool is_later(struct timespec time, struct timespec than)
{
	return time.tv_sec != than.tv_sec ? time.tv_sec > than.tv_sec : time.tv_nsec > than.tv_nsec;
}

static inline bool formula_is_shown(const struct formula *formula)
{
	for (size_t i = 0; i < formula->operand_count; i++)
		if (!formula->operands[i]->is_shown)
			return false;
	return true;
}

static inline void tally_add(struct tally *sum, struct tally more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

static inline double tally_percent(struct tally part, struct tally whole)
{
	return whole.period ? 100.0 * (double)part.period / (double)whole.period : 0;
}

#endif
