/* SPDX-License-Identifier: MIT */
/* tests/plugins/perf-options.test checks these lists against the installed perf's help. */
#include "plugins/perf/perf.h"

enum { SHORTEST_NAME = 3 };

static const struct syntax perf_syntax = {
	.letters = "",
	.words = "buildid-dir: debug: debug-file: debugfs-dir:",
};

static const struct syntax stat_syntax = {
	.letters = "Aab:C:D:e:G:I:jM:o:p:r:t:vx:",
	.words = "all-cpus all-kernel all-user bpf-attr-map: bpf-prog: cgroup: control: cpu: "
		 "cputype: delay: event: field-separator: filter: for-each-cgroup: "
		 "interval-count: interval-print: json-output log-fd: metrics: no-aggr "
		 "output: per-thread pfm-events: pid: "
		 "pmu-filter: post: pre: repeat: td-level: tid: timeout: tpebs-mode: verbose",
};

static const struct syntax record_syntax = {
	.letters = "ac:C:D:e:F:G:I::j:k:m:o:p:r:S::t:u:z::",
	.words = "affinity: all-cpus all-kernel all-user branch-filter: call-graph: cgroup: "
		 "clang-opt: clang-path: clockid: control: count: cpu: delay: event: filter: freq: "
		 "max-size: mmap-flush: mmap-pages: num-thread-synthesize: off-cpu off-cpu-thresh: "
		 "output: pfm-events: pid: proc-map-timeout: realtime: setup-filter: "
		 "switch-max-files: switch-output:: switch-output-event: synth: tid: uid: vmlinux:",
};

static const struct syntax top_syntax = {
	.letters = "c:C:d:e:E:f:F:G:j:k:m:M:p:r:s:t:u:w:",
	.words = "addr2line: branch-filter: call-graph: cgroup: column-widths: comms: count: "
		 "count-filter: cpu: delay: disassembler-style: dsos: entries: event: fields: "
		 "filter: freq: group group-sort-idx: ignore-callees: kallsyms: max-stack: "
		 "mmap-pages: num-thread-synthesize: objdump: percent-limit: percentage: "
		 "pfm-events: pid: prefix: prefix-strip: proc-map-timeout: realtime: sort: "
		 "switch-off: switch-on: sym-annotate: symbols: tid: uid: vmlinux:",
};

static const struct syntax trace_syntax = {
	.letters = "aC:D:e:F:G:i:m:o:p:t:u:",
	.words = "all-cpus call-graph: cgroup: cpu: delay: duration: event: expr: filter: "
		 "filter-pids: input: map-dump: max-events: max-stack: max-summary: min-stack: "
		 "mmap-pages: output: pf: pid: proc-map-timeout: summary summary-mode: switch-off: "
		 "switch-on: tid: uid:",
	.with_default = "F,pf",
};

static const struct syntax kvm_syntax = {
	.letters = "i:o:",
	.words = "guest guestkallsyms: guestmodules: guestmount: guestvmlinux: input: output:",
};

/* What may come before `record` in the subcommands that wrap it. */
static const struct syntax wrapper_syntax = {
	.letters = "i:k:l:s:",
	.words = "input: kallsyms: kwork: line: output: sort: time: vmlinux:",
};

/* perf mem and perf c2c pass the options that they do not know to perf record. */
#define MEMORY_WORDS                                                                               \
	"all-cpus all-kernel all-user branch-filter: call-graph: cgroup: clockid: count: cpu: "    \
	"delay: event: filter: freq: ldlat: max-size: mmap-pages: output: pid: realtime: tid: "    \
	"type: uid:"

static const struct syntax mem_syntax = { .letters = "C:i:t:x:",
					  .words = "cpu: field-separator: input: type:" };
static const struct syntax mem_record_syntax = { .letters = "ac:C:D:e:F:G:j:k:Km:o:r:t:u:Uz::",
						 .words = MEMORY_WORDS };
static const struct syntax c2c_record_syntax = { .letters = "ac:C:D:e:F:G:j:kl:m:o:p:r:t:uz::",
						 .words = MEMORY_WORDS };

#define RECORD                                                                                     \
	.name = "record", .syntax = &record_syntax, .use = EVENTS_SAMPLED, .may_be_short = true
#define TOP .name = "top", .syntax = &top_syntax, .use = EVENTS_SAMPLED
#define STAT .syntax = &stat_syntax, .use = EVENTS_COUNTED, .may_be_short = true

#define MEMORY_RECORD                                                                              \
	.name = "record", .use = EVENTS_SAMPLED, .may_be_short = true, .picks_memory_events = true

const struct command record_command = { RECORD };

static const struct command mem_children[] = {
	{ MEMORY_RECORD, .syntax = &mem_record_syntax, .user_letter = "U", .kernel_letter = "K" },
	{ 0 },
};

static const struct command c2c_children[] = {
	{ MEMORY_RECORD, .syntax = &c2c_record_syntax, .user_letter = "u", .kernel_letter = "k" },
	{ 0 },
};

static const struct command only_record[] = { { RECORD }, { 0 } };
static const struct command script_children[] = { { RECORD, .takes_script = true }, { 0 } };
static const struct command stat_children[] = { { .name = "record", STAT }, { 0 } };

static const struct command kvm_children[] = {
	{ RECORD },
	{ TOP },
	{ .name = "stat", STAT, .children = only_record },
	{ 0 },
};

static const struct command subcommands[] = {
	{ RECORD },
	{ TOP },
	{ .name = "stat", STAT, .children = stat_children },
	{ .name = "trace", .syntax = &trace_syntax, .children = only_record, .use = EVENTS_TRACED },
	{ .name = "kvm", .syntax = &kvm_syntax, .children = kvm_children, .picks_guests = true },
	{ .name = "mem", .syntax = &mem_syntax, .children = mem_children },
	{ .name = "c2c", .syntax = &wrapper_syntax, .children = c2c_children },
	{ .name = "kmem", .syntax = &wrapper_syntax, .children = only_record },
	{ .name = "kwork", .syntax = &wrapper_syntax, .children = only_record },
	{ .name = "lock", .syntax = &wrapper_syntax, .children = only_record },
	{ .name = "sched", .syntax = &wrapper_syntax, .children = only_record },
	{ .name = "script", .syntax = &wrapper_syntax, .children = script_children },
	{ 0 },
};

const struct command perf_command = { .name = "perf",
				      .syntax = &perf_syntax,
				      .children = subcommands };

/* Those of perf stat alone come first. Events and modes reach the hint in its spec. */
enum { STAT_EQUIVALENTS = 8 };

static const struct equivalent equivalents[] = {
	{ "r", "repeat", "--repeat=" },
	{ "I", "interval-print", "--time-interval=" },
	{ "o", "output", "--output-file=" },
	{ "x", "field-separator", "--csv" },
	{ "j", "json-output", "--json" },
	{ "A", "no-aggr", "--separate-cpu" },
	{ "per-thread", "per-thread", "--separate-thread" },
	{ "v", "verbose", "--verbose" },
	[STAT_EQUIVALENTS] = { "e", "event", "" },
	{ "all-user", "all-kernel", "" },
	{ "a", "all-cpus", "--system-wide" },
	{ "C", "cpu", "--cpu-list=" },
	{ "p", "pid", "--process-list=" },
	{ "t", "tid", "--thread-list=" },
	{ "G", "cgroup", "--cgroup=" },
	{ "for-each-cgroup", "for-each-cgroup", "--cgroup=" },
	{ "D", "delay", "--delay=" },
	{ 0 },
};

const struct equivalent *equivalents_for(enum event_use use)
{
	return use == EVENTS_COUNTED ? equivalents : equivalents + STAT_EQUIVALENTS;
}

const struct command *command_child(const struct command *parent, const char *word)
{
	for (const struct command *child = parent->children; word && child && child->name; child++)
		if (child->may_be_short && strlen(word) >= SHORTEST_NAME
			    ? strncmp(child->name, word, strlen(word)) == 0
			    : strcmp(child->name, word) == 0)
			return child;
	return NULL;
}
