/* SPDX-License-Identifier: MIT */
#include "tools/count/options.h"

#include "support/clock.h"
#include "support/text.h"
#include "tools/common/oprofile.h"

#define LONGEST_INTERVAL_MS (UINT64_C(365) * 24 * 60 * 60 * 1000)

static struct {
	const char **events, **cpus, **processes, **threads, **intervals, **files, **repeats;
	const char **cgroups, **delays;
	int system_wide, by_cpu, by_thread, brief, json, csv, openmetrics, tree, exact;
} given;
static struct count_options parsed;

#define HIDDEN POPT_ARGFLAG_DOC_HIDDEN

static const struct poptOption table[] = {
	{ "events", 'e', POPT_ARG_ARGV, &given.events, 0,
	  "count these events; a comma list, and may be repeated", "SPECS" },
	{ "system-wide", 's', POPT_ARG_NONE, &given.system_wide, 0,
	  "count on all CPUs (also -a); the default without a command", NULL },
	{ "cpu-list", 'C', POPT_ARG_ARGV, &given.cpus, 0, "count on these CPUs, as in 0-3,8",
	  "CPUS" },
	{ "process-list", 'p', POPT_ARG_ARGV, &given.processes, 0,
	  "count these processes, with their threads and future children", "PIDS" },
	{ "tree", '\0', POPT_ARG_NONE, &given.tree, 0,
	  "with -p, also count the children that are already running", NULL },
	{ "thread-list", 'r', POPT_ARG_ARGV, &given.threads, 0, "count these threads alone",
	  "TIDS" },
	{ "cgroup", 'G', POPT_ARG_ARGV, &given.cgroups, 0,
	  "count these cgroups, a row for each; a comma list of names or patterns", "LIST" },
	{ "separate-cpu", 'c', POPT_ARG_NONE, &given.by_cpu, 0, "print a row for each CPU", NULL },
	{ "separate-thread", 't', POPT_ARG_NONE, &given.by_thread, 0, "print a row for each thread",
	  NULL },
	{ "regions", '\0', POPT_ARG_NONE, &parsed.regions, 0,
	  "print a row for each region that the command marks", NULL },
	{ "histogram", '\0', POPT_ARG_NONE, &parsed.histogram, 0,
	  "print each state's episodes by length", NULL },
	{ "repeat", '\0', POPT_ARG_ARGV, &given.repeats, 0,
	  "run the command N times, and print means and spreads", "N" },
	{ "delay", 'D', POPT_ARG_ARGV, &given.delays, 0, "start counting after MS milliseconds",
	  "MS" },
	{ "time-interval", 'i', POPT_ARG_ARGV, &given.intervals, 0,
	  "print the counts of every MS milliseconds, N times (also -I)", "MS[:N]" },
	{ "output-file", 'f', POPT_ARG_ARGV, &given.files, 0,
	  "write results to FILE; %h, %p and %q{VAR} are expanded", "FILE" },
	{ "brief-format", 'b', POPT_ARG_NONE, &given.brief, 0, "print ocount's brief format",
	  NULL },
	{ "json", '\0', POPT_ARG_NONE, &given.json, 0, "print a JSON object for each value", NULL },
	{ "csv", '\0', POPT_ARG_NONE, &given.csv, 0, "print CSV with a header", NULL },
	{ "openmetrics", '\0', POPT_ARG_NONE, &given.openmetrics, 0,
	  "print OpenMetrics text; a file is replaced at each interval", NULL },
	{ "keep-going", '\0', POPT_ARG_NONE, &parsed.keep_going, 0,
	  "count the other events if some cannot be counted", NULL },
	{ "exact", '\0', POPT_ARG_NONE, &given.exact, 0, "refuse events that need an estimate",
	  NULL },
	{ "no-multiplex", '\0', POPT_ARG_NONE, &parsed.no_multiplex, 0,
	  "run the command as often as it takes for no event to take turns", NULL },
	{ "dry-run", '\0', POPT_ARG_NONE, &parsed.dry_run, 0,
	  "show the groups, and how many runs --no-multiplex would take", NULL },
	{ "verbose", 'V', POPT_ARG_NONE, &parsed.verbose, 0, "show the counters and their groups",
	  NULL },
	/* perf's spellings. */
	{ "all-cpus", 'a', POPT_ARG_NONE | HIDDEN, &given.system_wide, 0, NULL, NULL },
	{ "for-each-cgroup", '\0', POPT_ARG_ARGV | HIDDEN, &given.cgroups, 0, NULL, NULL },
	{ "interval-print", 'I', POPT_ARG_ARGV | HIDDEN, &given.intervals, 0, NULL, NULL },
	{ NULL, '\0', POPT_ARG_INCLUDE_TABLE, cli_oprofile_options, 0, NULL, NULL },
	CLI_COMMON_OPTIONS
};

static const char *last_of(const char *const *values)
{
	while (values[1])
		values++;
	return *values;
}

static void warn_of_repeat_count(const struct count_options *options)
{
	/* Lower ids go to what starts at boot, mostly the kernel's own threads. */
	enum { RESERVED_PIDS = 300 };
	const struct ids *const ids = &options->target.ids;

	if (options->target.kind == OPEV_TARGET_THREADS && options->command && ids->count == 1 &&
	    ids->items[0] < RESERVED_PIDS)
		cli_warning("-r counts thread %d, not %s; unlike perf stat's -r, it does not "
			    "repeat: --repeat does",
			    ids->items[0], options->command[0]);
}

static int parse_target(struct count_options *options)
{
	/* perf takes -a with -C, and means those CPUs. */
	if ((given.system_wide || given.cpus) + !!given.processes + !!given.threads > 1)
		return cli_usage_error("give only one of -s, -C, -p and -r");
	if (given.cgroups && (given.processes || given.threads || given.by_cpu))
		return cli_usage_error("--cgroup does not go with -p, -r or -c");
	if (oprofile && !options->command && !given.system_wide && !given.cpus &&
	    !given.processes && !given.threads && !given.cgroups)
		return cli_usage_error("give a command to run, or one of -s, -C, -p and -r");
	if (given.tree && !given.processes)
		return cli_usage_error("--tree needs --process-list");

	const bool on_cpus =
		!given.processes && !given.threads &&
		(given.cpus || given.cgroups || given.system_wide || !options->command);

	if (parsed.regions && (on_cpus || given.processes || given.threads))
		return cli_usage_error("--regions needs a command, and no other target");
	if (given.by_cpu && !on_cpus)
		return cli_usage_error("--separate-cpu needs --system-wide or --cpu-list");
	if (given.by_thread && !given.processes && !given.threads && !parsed.regions)
		return cli_usage_error(
			"--separate-thread needs --process-list or --thread-list, or --regions");
	options->separate = given.by_cpu || given.by_thread;
	options->target.cgroups = given.cgroups;
	options->target.is_tree = given.tree;
	if (given.cgroups)
		return target_parse(&options->target, OPEV_TARGET_CGROUPS, given.cpus);
	if (given.processes)
		return target_parse(&options->target, OPEV_TARGET_PROCESSES, given.processes);
	if (given.threads)
		return target_parse(&options->target, OPEV_TARGET_THREADS, given.threads);
	return target_parse(&options->target, on_cpus ? OPEV_TARGET_CPUS : OPEV_TARGET_CHILD,
			    given.cpus);
}

static bool is_number(struct span text, uint64_t least, uint64_t most, uint64_t *number)
{
	return parse_number(text, 10, number) && *number >= least && *number <= most;
}

static int parse_interval(const char *text, struct count_options *options)
{
	const size_t length = strcspn(text, ":");

	if (!is_number((struct span){ text, length }, 1, LONGEST_INTERVAL_MS,
		       &options->interval_ns) ||
	    (text[length] &&
	     !is_number(span_of(text + length + 1), 1, UINT64_MAX, &options->interval_limit)))
		return cli_usage_error("'%s' is not an interval: give MS or MS:N, with MS from 1 "
				       "millisecond to a year, and N above 0",
				       text);
	options->interval_ns *= NS_PER_MS;
	return 0;
}

static int parse_output(struct count_options *options)
{
	if (given.brief + given.json + given.csv + given.openmetrics > 1)
		return cli_usage_error(
			"give only one of --brief-format, --json, --csv and --openmetrics");
	options->format = given.brief	      ? FORMAT_BRIEF
			  : given.json	      ? FORMAT_JSON
			  : given.csv	      ? FORMAT_CSV
			  : given.openmetrics ? FORMAT_OPENMETRICS
					      : FORMAT_TABLE;
	/* ocount's table has no place for what only opev counts. */
	if (oprofile && options->format == FORMAT_TABLE && !options->regions && !given.cgroups &&
	    !given.repeats)
		options->format = FORMAT_OCOUNT;
	if (given.files) {
		options->output_file = output_name_expand(last_of(given.files));
		if (!options->output_file)
			return EXIT_USAGE;
	}
	return given.intervals ? parse_interval(last_of(given.intervals), options) : 0;
}

static int parse_repeat(const char *text, struct count_options *options)
{
	enum { MOST_REPEATS = 1000000 };

	if (!is_number(span_of(text), 1, MOST_REPEATS, &options->repeats))
		return cli_usage_error("--repeat takes a number from 1 to %d, not '%s'",
				       MOST_REPEATS, text);
	if (!options->command)
		return cli_usage_error("--repeat needs a command");
	return given.intervals ? cli_usage_error("--repeat and --time-interval cannot be combined")
			       : 0;
}

static int parse_delay(const char *text, struct count_options *options)
{
	if (!is_number(span_of(text), 0, LONGEST_INTERVAL_MS, &options->delay_ns))
		return cli_usage_error("--delay takes milliseconds, up to a year's, not '%s'",
				       text);
	options->delay_ns *= NS_PER_MS;
	return parsed.regions ? cli_usage_error("--delay does not go with --regions") : 0;
}

int count_options_parse(int argc, const char **argv, struct count_options *options)
{
	const char *const *const operands = cli_parse(
		argc, argv, table, "[OPTION...] [COMMAND [ARG...]]", POPT_CONTEXT_POSIXMEHARDER);

	*options = parsed;
	options->event_lists = given.events;
	options->command = *operands ? operands : NULL;

	int status = parse_target(options);

	if (status == 0 && given.delays)
		status = parse_delay(last_of(given.delays), options);
	if (status == 0 && options->regions && options->separate &&
	    (given.repeats || options->no_multiplex))
		status = cli_usage_error("threads differ from run to run, so --regions -t takes "
					 "neither --repeat nor --no-multiplex");
	if (status == 0 && given.repeats)
		status = parse_repeat(last_of(given.repeats), options);
	if (status == 0)
		warn_of_repeat_count(options);
	options->meter_flags = (options->separate ? OPEV_METER_SEPARATE : 0U) |
			       (options->delay_ns ? OPEV_METER_LATE : 0U) |
			       (given.exact ? OPEV_METER_EXACT : 0U) |
			       (parsed.regions ? OPEV_METER_REGIONS : 0U);
	return status ? status : parse_output(options);
}
