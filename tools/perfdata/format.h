/* SPDX-License-Identifier: MIT */
/*
 * The perf.data format, as far as opev writes or reads it. The kernel's own records are in
 * <linux/perf_event.h>. Numbers are in the byte order of the machine that recorded.
 *
 *	header		where the rest is
 *	attrs		for each counter, its perf_event_attr and a section that lists its ids
 *	data		records, each behind a perf_event_header
 *	features	a section for each feature bit set, lowest first; then what they hold
 *
 * In a file that was never finished, the data's size is 0 and its records run to the end.
 */
#ifndef OPEV_TOOLS_PERFDATA_FORMAT_H
#define OPEV_TOOLS_PERFDATA_FORMAT_H

#include <linux/perf_event.h>
#include <stdint.h>

/* "PERFILE2" when stored little-endian. */
#define PERFDATA_MAGIC UINT64_C(0x32454c4946524550)

/* The kernel's map is named this, followed by the symbol whose address is in its `offset`. */
#define PERFDATA_KERNEL_NAME "[kernel.kallsyms]"

/* Where record writes, and report reads, unless they are told otherwise. */
#define PERFDATA_SESSION_DIR "oprofile_data"

enum {
	PERFDATA_FEATURE_BITS = 256,
	PERFDATA_BUILD_ID_MAX = 20,
	/* A string is a uint32_t size and that many bytes, NUL-padded to a multiple of this. */
	PERFDATA_STRING_ALIGN = 64,
	/* In the `misc` of a struct perfdata_build_id: its `size` is filled in. */
	PERFDATA_MISC_BUILD_ID_SIZE = 1 << 15,
	/* PERF_FORMAT_LOST, which headers before Linux 6.0 lack. */
	PERFDATA_FORMAT_LOST = 1 << 4,
};

/*
 * Call chains that opev unwound are plain ones, whose attr has a sample_stack_user but no
 * sample_regs_user. One that does not reach the start of its thread ends in one of these, which
 * no code can have as its address. The second says that a larger copy would have helped.
 */
#define PERFDATA_CHAIN_LOST UINT64_C(0x7fffffffffffff00)
#define PERFDATA_CHAIN_PAST_COPY UINT64_C(0x7fffffffffffff01)

struct perfdata_section {
	uint64_t offset, size;
};

struct perfdata_header {
	uint64_t magic;
	uint64_t size;	    /* of this header; 16 if the file was written to a pipe */
	uint64_t attr_size; /* of one entry in `attrs`, its section included */
	struct perfdata_section attrs, data, event_types;
	uint64_t features[PERFDATA_FEATURE_BITS / 64];
};

/* A list is a uint32_t count and that many items. */
enum perfdata_feature {
	PERFDATA_FEATURE_TRACING_DATA = 1,
	PERFDATA_FEATURE_BUILD_ID = 2, /* struct perfdata_build_id, to the section's end */
	PERFDATA_FEATURE_HOSTNAME = 3, /* a string, as are the next three */
	PERFDATA_FEATURE_OSRELEASE = 4,
	PERFDATA_FEATURE_VERSION = 5,
	PERFDATA_FEATURE_ARCH = 6,
	PERFDATA_FEATURE_NRCPUS = 7,   /* uint32_t available, online */
	PERFDATA_FEATURE_CPUDESC = 8,  /* a string */
	PERFDATA_FEATURE_CMDLINE = 11, /* a list of strings */
	/* uint32_t count, attr size; for each, the attr, uint32_t id count, its name, the ids */
	PERFDATA_FEATURE_EVENT_DESC = 12,
	/* a list of: a string, and uint32_t for the leader's index and the number of members */
	PERFDATA_FEATURE_GROUP_DESC = 17,
	PERFDATA_FEATURE_AUXTRACE = 18,
	PERFDATA_FEATURE_STAT = 19,
	PERFDATA_FEATURE_SAMPLE_TIME = 21, /* uint64_t first, last */
	PERFDATA_FEATURE_DIR_FORMAT = 24,
	PERFDATA_FEATURE_COMPRESSED = 27,
	PERFDATA_FEATURE_CLOCK_DATA = 29, /* struct perfdata_clock_data */
	PERFDATA_LAST_PERF_FEATURE = 34,  /* of those that perf 7.2 writes */
	/*
	 * opev's own. perf inject crashes on a feature that it does not know, but copies that of
	 * the version whole. So they follow the string there, each behind 64 bits for its number
	 * and 64 for its size. opev 0.2 gave them feature bits.
	 */
	PERFDATA_FIRST_OWN_FEATURE = 240,
	PERFDATA_FEATURE_JIT_SYMBOLS = 240, /* struct perfdata_jit_symbol, to the section's end */
	PERFDATA_FEATURE_WARNINGS = 241,    /* strings, likewise: release 0.2's doubts */
	/*
	 * 64 bits of nanoseconds recorded, and then for each formula: the strings of its name,
	 * unit, definition and opev_formula_save(); 32 bits for the number of its operands; and 32
	 * for the index of each one's attr.
	 */
	PERFDATA_FEATURE_FORMULAS = 242,
	/*
	 * For each doubt: 32 bits for the index of its attr, or all ones for every attr; 32 that
	 * are 1 if it is partial; and the strings of its kind and its text.
	 */
	PERFDATA_FEATURE_DOUBTS = 243,
	/*
	 * What a comparison needs: 32 bits for the command's exit status, and then the names of the
	 * events and formulas that should rise.
	 */
	PERFDATA_FEATURE_GOALS = 244,
	PERFDATA_OWN_FEATURES_END,
};

enum { PERFDATA_MAX_FORMULAS = 256, PERFDATA_MAX_OPERANDS = 64 };

/* One moment by the wall clock and by the clock of the samples, in nanoseconds. */
struct perfdata_clock_data {
	uint32_t version, clock;
	uint64_t wall_time, sample_time;
};

/*
 * Followed by the name and any rules for unwinding, unpadded. With no size, it says that the
 * process's file was refused.
 */
struct perfdata_jit_symbol {
	uint64_t start, size;
	uint64_t time; /* by CLOCK_MONOTONIC, or 0 */
	uint32_t pid;
	uint32_t name_size; /* with its NUL and the rules */
};

/* Records that the recorder makes. Unlike the kernel's, they never end in a sample id. */
enum perfdata_record_type {
	/* But for this one, of Linux 6.19: a uint64_t cookie, the number of addresses, and those.
	 */
	PERFDATA_RECORD_DEFERRED_CHAIN = 22,
	PERFDATA_RECORD_FIRST = 64,
	PERFDATA_RECORD_ATTR = 64,
	PERFDATA_RECORD_EVENT_TYPE = 65, /* uint64_t config, and the name */
	PERFDATA_RECORD_TRACING_DATA = 66,
	PERFDATA_RECORD_BUILD_ID = 67,
	/* No later record is older than the newest one before the previous such mark. */
	PERFDATA_RECORD_FINISHED_ROUND = 68,
	PERFDATA_RECORD_AUXTRACE_INFO = 70,
	PERFDATA_RECORD_AUXTRACE = 71,
	PERFDATA_RECORD_EVENT_UPDATE = 78,
	PERFDATA_RECORD_FEATURE = 80,
	/* Pieces of one zstd stream of records. The second kind starts with a uint64_t size. */
	PERFDATA_RECORD_COMPRESSED = 81,
	PERFDATA_RECORD_COMPRESSED2 = 83,
	PERFDATA_RECORD_LAST = 86, /* of those that perf 7.2 writes */
};

enum perfdata_update_type {
	PERFDATA_UPDATE_NAME = 2,
};

/* Each struct from here on that ends in a comment is followed by a NUL-terminated text. */
struct perfdata_event_update {
	struct perf_event_header header;
	uint64_t type; /* enum perfdata_update_type */
	uint64_t id;   /* any one of the counter's */
		       /* the name */
};

struct perfdata_build_id {
	struct perf_event_header header; /* `misc` has the mode of the code in the file */
	int32_t pid;			 /* -1: the host */
	uint8_t bytes[PERFDATA_BUILD_ID_MAX];
	uint8_t size;
	uint8_t reserved[3];
	/* the file's name */
};

/*
 * The kernel's records, for which its header has only comments. Their texts are padded to a
 * multiple of 8 bytes, and with sample_id_all a sample id comes last.
 */
struct perfdata_mmap {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	/* the file's name */
};

struct perfdata_mmap2 {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t number, generation;
		} inode;
		struct {
			uint8_t size;
			uint8_t reserved[3];
			uint8_t bytes[PERFDATA_BUILD_ID_MAX];
		} build_id; /* with PERF_RECORD_MISC_MMAP_BUILD_ID */
	};
	uint32_t protection, flags;
	/* the file's name */
};

struct perfdata_ksymbol {
	struct perf_event_header header;
	uint64_t start;
	uint32_t length;
	uint16_t type, flags;
	/* the function's name */
};

struct perfdata_comm {
	struct perf_event_header header;
	uint32_t pid, tid;
	/* the thread's name */
};

/* PERF_RECORD_FORK and PERF_RECORD_EXIT. */
struct perfdata_task {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

/* Records of any kind that found a ring full. */
struct perfdata_lost {
	struct perf_event_header header;
	uint64_t id, count;
};

struct perfdata_lost_samples {
	struct perf_event_header header;
	uint64_t count;
};

/* With both times and PERF_FORMAT_ID; `lost` is there only with PERFDATA_FORMAT_LOST. */
struct perfdata_reading {
	uint64_t count, enabled, running, id, lost;
};

/* opev writes one, with pid -1, for an event that was on the PMU for only part of the time. */
struct perfdata_read {
	struct perf_event_header header;
	uint32_t pid, tid;
	struct perfdata_reading reading;
};

#endif
