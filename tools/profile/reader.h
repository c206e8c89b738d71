/* SPDX-License-Identifier: MIT */
/* The steps by which one perf.data file is added to a profile. Only this folder uses them. */
#ifndef OPEV_TOOLS_PROFILE_READER_H
#define OPEV_TOOLS_PROFILE_READER_H

#include "support/attr.h"
#include "tools/perfdata/perf_file.h"
#include "tools/perfdata/registers.h"
#include "tools/profile/profile.h"

struct code_mapping {
	uint64_t start, end;
	uint64_t offset; /* of `start` in the image */
	struct image *image;
	const struct program *program; /* that made it, in the process `pid` */
	uint32_t pid;
	bool may_be_generated;
};

/*
 * Address spaces as they were at every moment. A change makes a new version that shares most of
 * a tree with the old one, so a fork costs nothing and a mapping costs a few nodes.
 */
struct address_maps {
	struct address_node *items; /* to be freed */
	size_t count;
	size_t shared_count; /* nodes below this belong to finished versions */
	uint64_t random;
};

typedef uint32_t address_map;
#define EMPTY_ADDRESS_MAP ((address_map)0)

const struct code_mapping *address_map_find(const struct address_maps *maps, address_map map,
					    uint64_t address);

/* A mapping as its record has it. */
struct mapped_code {
	uint64_t start, length, offset;
	uint64_t inode, generation;
	const char *name, *build_id;
	uint32_t pid;
	bool is_kernel, is_symbol, may_be_guests;
};

/* Reads an MMAP, MMAP2 or KSYMBOL record. False if it maps none of the host's code. */
bool images_read_code(struct mapped_code *code, const struct perf_file *file,
		      const struct perf_event_header *header, struct cursor *record);
/* With `path_is_shared`, the build id that the file lists for the path is not trusted. */
struct code_mapping images_mapping(struct profile *profile, const struct perf_file *file,
				   const struct mapped_code *code, uint64_t time,
				   bool path_is_shared);
/* Stands for code of which only the name is known. */
struct image *images_placeholder(struct profile *profile, enum image_kind kind, const char *name);

/* What a process runs between one exec and the next. */
struct program {
	const char *path; /* NULL if it maps none, as kernel threads do */
	uint64_t serial;
};

/* Of a thread; `map` and `program` are kept only for the first thread of a process. */
struct task_state {
	uint64_t since, until;
	const char *name;
	struct program *program;
	address_map map;
};

/*
 * What each process had mapped, and was called, at every moment of a recording. Records from
 * different CPUs are written out of order; with this, only the few that are not samples are sorted.
 */
struct task_history {
	LIST_OF(struct task_change) changes;
	struct pool tasks, programs, paths;
	struct address_maps maps;
	bool has_kernel_map, has_guest_samples;
	/* Tasks outside the recorder's PID namespace, which all have the idle task's number, 0. */
	bool has_outsiders;
};

/* The process whose map is the kernel's. */
#define KERNEL_PID NO_ID

struct task_history history_new(void);
/* Keeps a record if it is about tasks or mappings. False if it is damaged. */
bool history_note(struct task_history *history, const struct perf_file *file,
		  const struct record *record);
/* To be called once, after the last record. */
void history_finish(struct task_history *history, const struct perf_file *file,
		    struct profile *profile);
void history_free(struct task_history *history);

/* Never NULL. In a file without times, `time` is a record's serial number. */
const struct task_state *history_state(const struct task_history *history, uint32_t tid,
				       uint64_t time);
/* The path of the jitdump that a process mapped, or NULL. */
const char *history_jitdump(const struct task_history *history, uint32_t pid);

/* The user's frames for the samples that end in this cookie. */
struct deferred_chain {
	const char *addresses;
	size_t size;
	uint64_t cookie;
};

struct reader {
	struct profile *profile;
	const struct search_options *search;
	struct perf_file file;
	struct task_history history;
	struct pool deferred, deferred_addresses; /* read only if the first has a key */
	uint64_t unknown_records;
	bool wants_times;
	uint64_t first_time, last_time; /* of the samples, if they are wanted */
	bool is_quiet;			/* about names */
};

/* All the steps below. `fd` must be seekable. It prints why it fails. */
int collect_file(struct profile *profile, const struct read_options *options,
		 const struct search_options *search, int fd, const char *name);
/* The first pass over the file's records. It prints why it fails. */
int reader_read_history(struct reader *reader);

/* Notes a record if it is about samples that are not in the file. False if it is damaged. */
bool losses_note(struct perf_file *file, const struct record *record);
/* Gives each of the file's counters its event in the profile, or prints why not. */
int events_assign(struct profile *profile, struct perf_file *file);
/* The next two are for after that. This one warns of the losses too. */
void losses_account(const struct perf_file *file, struct profile *profile);
/* Warns of a doubt, and gives it to that event or, for NULL, to each of the file's. */
void profile_doubt(struct profile *profile, const struct perf_file *file, struct event *event,
		   const struct opev_doubt *doubt);
void doubt_damage(struct profile *profile, const struct perf_file *file, const char *damage);
/* Those that the recorder stored. Damage makes the file partial. */
void doubts_read(struct profile *profile, struct perf_file *file);
/* Once the events have all theirs. */
void doubts_give_formulas(struct profile *profile);
/* Damage makes the file partial. */
void formulas_read(struct profile *profile, struct perf_file *file);
void goals_read(struct profile *profile, struct perf_file *file);

/* The history must be finished. */
struct frame_maker *frames_new(const struct reader *reader);
void frames_free(struct frame_maker *maker);
/* The stack is valid until the next call, and has no labels yet. `mode` is the record's. */
struct stack *frames_of_sample(struct frame_maker *maker, const struct perf_sample *sample,
			       unsigned mode, const struct task_state *process, bool wants_callers);

/* NULL unless the address was looked up lately. */
struct location *frames_known_location(const struct frame_maker *maker, address_map map,
				       uint64_t address);
/* Its call chain, with the user's part unwound if it has a copy of the stack; valid likewise. */
struct cursor frames_unwind(struct frame_maker *maker, const struct perf_sample *sample,
			    unsigned mode, const struct task_state *process);

/* With perf's :S, a group's members have no period either. */
static inline bool attr_has_episodes(const struct perf_event_attr *attr)
{
	return attr_is_timed(attr) && !(attr->sample_type & PERF_SAMPLE_READ);
}

static inline bool attr_is_unwound(const struct perf_event_attr *attr)
{
	return (attr->sample_type & PERF_SAMPLE_STACK_USER) ||
	       (attr->sample_stack_user && !attr->sample_regs_user);
}

/* Nothing is read until a sample needs it. */
struct jit_names *jit_names_new(const struct reader *reader);
/* Warns of addresses that had several names. */
void jit_names_free(struct jit_names *names);
/* An image for the one function at that address of `region` when the sample was taken, or NULL. */
struct image *jit_names_find(struct jit_names *names, const struct perf_sample *sample,
			     const struct code_mapping *region, uint64_t address);
/* How to unwind at the address that was last found. */
const struct unwind_rule *jit_names_rule(const struct jit_names *names,
					 const struct register_set *set, uint64_t address);

#endif
