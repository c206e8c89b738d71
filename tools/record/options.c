/* SPDX-License-Identifier: MIT */
#include "tools/record/options.h"

#include "support/text.h"
#include "tools/common/cache.h"
#include "tools/common/oprofile.h"
#include "tools/perfdata/format.h"
#include "tools/perfdata/registers.h"
#include "tools/record/recording.h"

#include <stdlib.h>

enum {
	KIB = 1024,
	LARGEST_RING_KIB = 1024 * 1024,
	USUAL_STACK_BYTES = 8192,
	MOST_STACK_BYTES = 65528
};

static struct {
	const char **events, **processes, **cpus, **cgroups;
	char *frequency, *ring_size, *session_dir, *output_file, *vmlinux, *verbosity, *unwinding;
	int system_wide, call_graph, append, separate_cpu, separate_thread, quiet, lazy, a, tree,
		no_cache, off_cpu;
} given;

static const struct poptOption table[] = {
	{ "events", 'e', POPT_ARG_ARGV, &given.events, 0,
	  "sample these events, each as NAME[:COUNT[:MASK[:KERNEL[:USER]]]]; a comma list, and may "
	  "be repeated",
	  "SPECS" },
	{ "frequency", 'F', POPT_ARG_STRING, &given.frequency, 0,
	  "take HZ samples a second of each event that has no COUNT", "HZ" },
	{ "callgraph", 'g', POPT_ARG_NONE, &given.call_graph, 0,
	  "record call chains, which need no frame pointers", NULL },
	{ "call-graph", '\0', POPT_ARG_STRING, &given.unwinding, 0,
	  "record them by frame pointers alone, or keep BYTES of each stack (8192) for later",
	  "fp|dwarf[,BYTES]" },
	{ "off-cpu", '\0', POPT_ARG_NONE, &given.off_cpu, 0,
	  "sample the waits too, for a profile of wall time", NULL },
	{ "system-wide", 's', POPT_ARG_NONE, &given.system_wide, 0, "sample all CPUs", NULL },
	{ "cpu-list", 'C', POPT_ARG_ARGV, &given.cpus, 0, "sample these CPUs, as in 0-3,8",
	  "CPUS" },
	{ "pid", 'p', POPT_ARG_ARGV, &given.processes, 0,
	  "sample these processes, with their threads and future children", "PIDS" },
	{ "tree", '\0', POPT_ARG_NONE, &given.tree, 0,
	  "with -p, also sample the children that are already running", NULL },
	{ "cgroup", 'G', POPT_ARG_ARGV, &given.cgroups, 0,
	  "sample these cgroups, each apart; a comma list of names or patterns", "LIST" },
	{ "session-dir", 'd', POPT_ARG_STRING, &given.session_dir, 0,
	  "keep profiles in DIR, not in " PERFDATA_SESSION_DIR, "DIR" },
	{ "append", '\0', POPT_ARG_NONE, &given.append, 0,
	  "add to the current profile, and do not make it the previous one", NULL },
	{ NULL, 'a', POPT_ARG_NONE, &given.a, 0, "the same, as in operf; for all CPUs, use -s",
	  NULL },
	{ "output-file", 'o', POPT_ARG_STRING, &given.output_file, 0,
	  "write to FILE; %h, %p and %q{VAR} are expanded, here and in DIR", "FILE" },
	{ "separate-cpu", 'c', POPT_ARG_NONE, &given.separate_cpu, 0, "keep CPUs apart in reports",
	  NULL },
	{ "separate-thread", 't', POPT_ARG_NONE, &given.separate_thread, 0,
	  "keep threads apart in reports", NULL },
	{ "vmlinux", 'k', POPT_ARG_STRING, &given.vmlinux, 0,
	  "have reports take the kernel's symbols from FILE", "FILE" },
	{ "no-cache", '\0', POPT_ARG_NONE, &given.no_cache, 0,
	  "keep no copies of the binaries that are sampled", NULL },
	{ "buffer-size", '\0', POPT_ARG_STRING, &given.ring_size, 0,
	  "buffer this many KiB for each event on each CPU", "KIB" },
	{ "quiet", 'q', POPT_ARG_NONE, &given.quiet, 0, "print only warnings and errors", NULL },
	{ "verbose", 'V', POPT_ARG_STRING, &given.verbosity, 0,
	  "show the counters; LEVEL is 'all', or any other of operf's", "LEVEL" },
	/* There is no conversion to put off. */
	{ "lazy-conversion", 'l', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &given.lazy, 0, NULL,
	  NULL },
	{ NULL, '\0', POPT_ARG_INCLUDE_TABLE, cli_oprofile_options, 0, NULL, NULL },
	CLI_COMMON_OPTIONS
};

static int parse_target(struct record_options *options)
{
	if (given.processes && (given.system_wide || given.cpus))
		return cli_usage_error("--pid does not go with --system-wide or --cpu-list");
	if (given.processes && given.cgroups)
		return cli_usage_error("--pid does not go with --cgroup");
	if (given.tree && !given.processes)
		return cli_usage_error("--tree needs --pid");
	options->target.cgroups = given.cgroups;
	options->target.is_tree = given.tree;
	if (given.cgroups)
		return target_parse(&options->target, OPEV_TARGET_CGROUPS, given.cpus);
	if (given.processes)
		return target_parse(&options->target, OPEV_TARGET_PROCESSES, given.processes);
	if (given.system_wide || given.cpus)
		return target_parse(&options->target, OPEV_TARGET_CPUS, given.cpus);
	if (!options->command)
		return cli_usage_error("give a command to run, or --pid, or --system-wide%s",
				       given.a ? "; -a is --append, as in operf" : "");
	return target_parse(&options->target, OPEV_TARGET_CHILD, NULL);
}

/* Returns 0 unless the text is a number from 1 to `most`. */
static uint64_t positive_number(const char *text, uint64_t most)
{
	uint64_t number;

	return parse_number(span_of(text), 10, &number) && number <= most ? number : 0;
}

static int parse_numbers(struct record_options *options)
{
	if (given.frequency) {
		options->frequency = positive_number(given.frequency, INT32_MAX);
		if (!options->frequency)
			return cli_usage_error("'%s' is not a number of samples a second",
					       given.frequency);
	}
	if (given.ring_size) {
		options->ring_bytes =
			KIB * (size_t)positive_number(given.ring_size, LARGEST_RING_KIB);
		if (!options->ring_bytes)
			return cli_usage_error("'%s' is not a buffer size from 1 to %d KiB",
					       given.ring_size, LARGEST_RING_KIB);
	}
	return 0;
}

static int parse_unwinding(struct record_options *options)
{
	struct span rest = span_of(given.unwinding), method;
	uint64_t bytes = USUAL_STACK_BYTES;

	span_next(&rest, ',', &method);
	options->call_graph = true;
	if (strcmp(given.unwinding, "fp") == 0)
		return 0;
	if (!span_equals(method, "dwarf"))
		return cli_usage_error("--call-graph takes fp, dwarf or dwarf,BYTES, not '%s'",
				       given.unwinding);
	if (given.unwinding[method.length] &&
	    !(bytes = positive_number(given.unwinding + method.length + 1, MOST_STACK_BYTES)))
		return cli_usage_error("the BYTES of '%s' must be from 1 to %d", given.unwinding,
				       MOST_STACK_BYTES);
	if (!register_set_find(NULL, 0))
		return cli_usage_error("opev cannot unwind by DWARF on this kind of machine");
	options->stack_bytes = (uint32_t)(bytes + -bytes % sizeof(uint64_t));
	return 0;
}

/* The letters are operf's, and several mean something else to perf. */
static void point_out_perf_habits(const struct record_options *options)
{
	const char *const program = options->command ? *options->command : "";
	const bool is_number = *program && !program[strspn(program, DIGITS)];

	if (given.a && options->target.kind == OPEV_TARGET_CHILD && !oprofile) {
		cli_warning(
			"-a appends to the current profile, as in operf, and only %s is sampled",
			program);
		cli_hint("for all CPUs, use -s; to append without this warning, --append");
	}
	if (is_number && given.separate_cpu)
		cli_warning("-c is --separate-cpu, so %s is taken as the command; a period goes "
			    "with its event, as in -e cycles:%s",
			    program, program);
	else if (is_number && given.separate_thread)
		cli_warning("-t is --separate-thread, so %s is taken as the command; --pid takes a "
			    "process",
			    program);
	if (given.call_graph &&
	    (strcmp(program, "fp") == 0 || patterns_match("dwarf,dwarf?[0-9]*", program)) &&
	    !given.unwinding)
		cli_warning(
			"-g takes no value, so %s is taken as the command; --call-graph takes one",
			program);
}

/* The levels are all alike, but a bare -V must not swallow the command. */
static int check_verbosity(struct span list)
{
	for (struct span level; span_next(&list, ',', &level);)
		if (!list_has("all,debug,record,convert,misc,sfile,arcs", level))
			return cli_usage_error("'%.*s' is not a level for --verbose; try '-V all'",
					       SPAN_ARGS(level));
	return 0;
}

static int parse_output(struct record_options *options)
{
	if (given.output_file && (given.session_dir || options->append))
		return cli_usage_error("--output-file does not go with --session-dir or --append%s",
				       given.a ? ", which is what -a means; for all CPUs, use -s"
					       : "");

	const char **const name = given.output_file ? &options->output_file : &options->session_dir;

	*name = output_name_expand(given.output_file   ? given.output_file
				   : given.session_dir ? given.session_dir
						       : PERFDATA_SESSION_DIR);
	if (!*name)
		return EXIT_USAGE;
	if (!**name)
		return cli_usage_error("the name of the output is empty");
	if (strcmp(*name, "--") == 0)
		return cli_usage_error("%s, and '--' is not one",
				       given.output_file
					       ? "-o takes a file's name"
					       : "-d takes the session's folder, as in operf "
						 "(perf's data addresses are not recorded)");
	if (strcmp(*name, "-") == 0)
		return cli_usage_error("a profile cannot go to standard output; name a file");
	if (**name == '-')
		cli_warning("'%s' is taken as the name of the %s, and not as an option", *name,
			    given.output_file ? "file" : "session's folder");
	return 0;
}

static int find_vmlinux(struct record_options *options)
{
	options->vmlinux = realpath(given.vmlinux, NULL);
	if (options->vmlinux)
		return 0;
	cli_error("cannot read %s: %s", given.vmlinux, strerror(errno));
	if (strcasestr(given.vmlinux, "mono") || strcmp(given.vmlinux, "1") == 0)
		cli_hint("-k is --vmlinux, as in operf; the clock is always CLOCK_MONOTONIC");
	return EXIT_FAILURE;
}

/* Only a clock's samples add up with the waits. */
static const char *const *with_waits(const char *const *lists)
{
	LIST_OF(const char *) all = { 0 };

	if (!lists)
		LIST_ADD(&cli_arena, &all, "cpu-clock");
	for (; lists && *lists; lists++)
		LIST_ADD(&cli_arena, &all, *lists);
	LIST_ADD(&cli_arena, &all, "OFF_CPU");
	LIST_ADD(&cli_arena, &all, NULL);
	return all.items;
}

void record_options_take_stacks(struct record_options *options)
{
	if (!options->call_graph && !(options->unwinds = unwinding_is_possible()))
		cli_warning("this opev cannot unwind here, so -g follows frame pointers, and may "
			    "miss callers");
	options->call_graph = true;
}

int record_options_parse(int argc, const char **argv, struct record_options *options)
{
	const char *const *const operands = cli_parse(
		argc, argv, table, "[OPTION...] [COMMAND [ARG...]]", POPT_CONTEXT_POSIXMEHARDER);

	*options = (struct record_options){
		.event_lists = given.off_cpu ? with_waits(given.events) : given.events,
		.command = *operands ? operands : NULL,
		.append = given.append || given.a,
		.separate_cpu = given.separate_cpu,
		.separate_thread = given.separate_thread,
		.quiet = given.quiet,
		.verbose = given.verbosity != NULL,
	};

	int status = given.verbosity ? check_verbosity(span_of(given.verbosity)) : 0;

	if (status == 0)
		status = parse_target(options);
	if (status == 0)
		status = parse_numbers(options);
	if (status == 0)
		status = parse_output(options);
	if (status == 0 && given.unwinding)
		status = parse_unwinding(options);
	else if (status == 0 && given.call_graph)
		record_options_take_stacks(options);
	if (status == 0 && !given.no_cache && cache_limit(&options->cache_bytes) < 0)
		status = EXIT_USAGE;
	if (status == 0)
		point_out_perf_habits(options);
	return status == 0 && given.vmlinux ? find_vmlinux(options) : status;
}
