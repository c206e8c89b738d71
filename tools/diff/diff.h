/* SPDX-License-Identifier: MIT */
/* The parts of opev diff. A call that fails has printed the reason. */
#ifndef OPEV_TOOLS_DIFF_DIFF_H
#define OPEV_TOOLS_DIFF_DIFF_H

#include "tools/common/doubts.h"
#include "tools/count/options.h"
#include "tools/diff/statistics.h"
#include "tools/view/options.h"

enum { OLD, NEW, SIDES };
enum { EXIT_WORSE = 3 };
/* With no limit to go by, a change that is known to be smaller needs no more runs. */
enum { NEGLIGIBLE_PERCENT = 2 };

enum verdict {
	VERDICT_OPEN,	  /* the values cannot be compared, for `reason` */
	VERDICT_UNTESTED, /* both are exact, but nothing tells how runs vary */
	VERDICT_NOISE,
	VERDICT_SIGNIFICANT,
};

const char *verdict_name(enum verdict verdict);
/* As a shell gives it for a program that was killed. */
bool is_status_of_signal(int exit_status);

/* What a value is of. NULL and -1 stand for all. */
struct subject {
	int64_t cpu, thread;
	const char *event, *region, *cgroup, *image, *symbol;
	uintptr_t repeat; /* tells apart the values of one count that have the same subject */
};

struct change {
	struct subject subject;
	const char *unit;
	double values[SIDES];	 /* NAN if absent */
	enum opev_status status; /* the worse of the two */
	enum verdict verdict;
	const char *reason;
	const struct opev_doubt *doubts; /* of both sides */
	struct interval interval;	 /* of the change, in per cent; NAN if there is none */
	double limit;			 /* NAN if it is not gated */
	bool should_rise;
	bool is_extra;	  /* only a limit that names it applies */
	bool is_by_share; /* it is of a profile, and the machine's speed moves it */
};

/* Start with { 0 }. Texts and doubts are kept in `strings`; free that and `items`. */
struct changes {
	struct pool strings;
	struct change *items;
	size_t count;
	uint64_t pairs;	      /* of runs; 0 for files */
	const char *obstacle; /* why the runs broke off */
	bool has_symbols, is_gated;
};

/* Infinite for a change from 0, and NAN if a value is absent. */
double change_percent(const struct change *change);
/* These two give the change its interval, and so its verdict. Margins are in the values' unit. */
void change_set_interval(struct change *change, struct interval percents);
void change_set_margins(struct change *change, double below, double above);
/* As in "cycles of region solve". */
const char *change_name(struct pool *strings, const struct change *change);

/* Each is for a struct changes. */
print_fn changes_print_table, changes_print_json, changes_print_markdown;

struct limit {
	const char *event;
	double percent;
};

struct gate {
	struct limit *items;
	size_t count;
	double rest; /* the limit of the other events, or NAN */
	bool is_set;
};

/* From the values of --fail-above, if any. Returns 0 or a usage error. */
int gate_parse(struct gate *gate, const char *const *lists);
/* Gives each change its limit, which the calls below go by. */
int gate_apply(const struct gate *gate, struct changes *changes);
/* 0, EXIT_WORSE, or EXIT_FAILURE if it cannot be judged. */
int gate_status(const struct change *change);
int gate_worst_status(const struct changes *changes);
/* A change that needs more runs, or NULL. */
const struct change *gate_find_unsettled(const struct changes *changes);
/* Says what fails, and what only the noise lets through. */
void gate_explain(struct changes *changes);

struct run_options {
	const char *const *commands[SIDES];
	struct count_options count;
	uint64_t repeats; /* 0 to go on until it can tell */
	uint64_t warmups;
	const struct words *selected;
	const struct gate *gate;
};

/* Into words, as a shell would, but with nothing expanded. Returns 0 or a usage error. */
int split_command(const char *text, const char *const **command);

/* These three fill `changes`. If any events are selected, it gets only those. */
int compare_runs(struct changes *changes, const struct run_options *options);
int compare_counts(struct changes *changes, const char *const paths[SIDES],
		   const struct words *selected);
/* It also draws the flame graph, if the options name one. */
int compare_profiles(struct changes *changes, const char *const paths[SIDES],
		     const struct view_options *options);

struct side {
	const char *path;
	struct view_options options; /* shares its lists with those of the command line */
	struct profile profile;
};

/* Two profiles, and the names by which the code in one is found in the other. */
struct sides {
	struct side items[SIDES];
	struct pool *strings;
	const char *programs[SIDES]; /* names of one program, if it was renamed */
};

/* Free their profiles after a failure too. They must stay in place. */
int sides_load(struct sides *sides, const char *const paths[SIDES],
	       const struct view_options *options, struct pool *strings);

/* The name that the image has in both profiles, kept in `strings`. */
const char *sides_image_name(const struct sides *sides, const char *path);

#endif
