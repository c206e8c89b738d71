/* SPDX-License-Identifier: MIT */
/* tests/plugins/perf-options.test checks these lists against the installed perf's help. */
#include "plugins/perf/commands.h"

#include <string.h>

enum { SHORTEST_NAME = 3 };

static const struct syntax perf_syntax = {
	.letters = "",
	.words = "buildid-dir: debug: debug-file: debugfs-dir:",
};

static const struct syntax stat_syntax = {
	.letters = "ab:C:D:e:G:I:M:o:p:r:t:x:",
	.words = "all-cpus all-kernel all-user bpf-attr-map: bpf-prog: cgroup: control: cpu: "
		 "cputype: delay: event: field-separator: filter: for-each-cgroup: "
		 "interval-count: interval-print: log-fd: metrics: output: pfm-events: pid: "
		 "pmu-filter: post: pre: repeat: td-level: tid: timeout:",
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
	.with_default = (const char *const[]){ "F", "pf", NULL },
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

#define RECORD                                                                                     \
	.name = "record", .syntax = &record_syntax, .use = EVENTS_SAMPLED, .may_be_short = true
#define TOP .name = "top", .syntax = &top_syntax, .use = EVENTS_SAMPLED
#define STAT .syntax = &stat_syntax, .use = EVENTS_COUNTED, .may_be_short = true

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

const struct command *command_child(const struct command *parent, const char *word)
{
	for (const struct command *child = parent->children; word && child && child->name; child++)
		if (child->may_be_short && strlen(word) >= SHORTEST_NAME
			    ? strncmp(child->name, word, strlen(word)) == 0
			    : strcmp(child->name, word) == 0)
			return child;
	return NULL;
}
