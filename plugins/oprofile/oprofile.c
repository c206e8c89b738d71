/* SPDX-License-Identifier: MIT */
/* The plugin for stock OProfile: codes go into an overlay of its files, and modes into specs. */
#include "plugins/oprofile/oprofile.h"

enum { MAX_EVENTS = 24 }; /* OProfile's own limit */

enum job { JOB_COUNT, JOB_PROFILE, JOB_HELP, JOB_REPORT, JOB_NONE, JOB_OTHER };

static const struct tool {
	const char *name;
	enum job job;
	struct syntax syntax;
} tools[] = {
	{ "ocount",
	  JOB_COUNT,
	  { .letters = "bcC:p:r:se:f:i:t",
	    .words = "brief-format cpu-list: events: output-file: process-list: separate-cpu "
		     "separate-thread system-wide thread-list: time-interval:" } },
	{ "operf",
	  JOB_PROFILE,
	  { .letters = "V:d:k:p:se:",
	    .words = "events: pid: session-dir: system-wide verbose: vmlinux:" } },
	{ "ophelp",
	  JOB_HELP,
	  { .letters = "c:eEiu",
	    .words = "callgraph: check-events cpu-type: extra-mask ignore-count unit-mask",
	    .is_mixed = true } },
	{ "opreport", JOB_REPORT, { .letters = "", .words = "session-dir:", .is_mixed = true } },
	{ "opannotate", JOB_REPORT, { .letters = "", .words = "session-dir:", .is_mixed = true } },
	{ "oparchive", JOB_REPORT, { .letters = "", .words = "session-dir:", .is_mixed = true } },
	{ "opgprof", JOB_REPORT, { .letters = "", .words = "session-dir:", .is_mixed = true } },
	{ "opimport", JOB_NONE, { .letters = "", .words = "" } },
	{ "op-check-perfevents", JOB_NONE, { .letters = "", .words = "" } },
	/* With --plugin, any other program gets the overlay alone. */
	{ NULL, JOB_OTHER, { .letters = "", .words = "" } },
};

struct run {
	const struct tool *tool;
	struct specs specs;
	const char *session, *cpu_type;
	bool takes_specs, ignores_count; /* of ophelp */
	size_t spec_count;
};

static const struct equivalent equivalents[] = {
	{ "e", "events", "" },
	{ "s", "system-wide", "--system-wide" },
	{ "C", "cpu-list", "--cpu-list=" },
	{ "p", "process-list", "--process-list=" },
	{ "pid", "pid", "--process-list=" },
	{ "r", "thread-list", "--thread-list=" },
	{ "c", "separate-cpu", "--separate-cpu" },
	{ "t", "separate-thread", "--separate-thread" },
	{ "i", "time-interval", "--time-interval=" },
	{ "f", "output-file", "--output-file=" },
	{ "b", "brief-format", "--brief-format" },
	{ 0 },
};

static int note_option(void *user, const struct found_option *option)
{
	struct run *const run = user;

	if (run->tool->job == JOB_COUNT || run->tool->job == JOB_PROFILE)
		hint_note_option(option, equivalents);
	if (option_is_either(option, "d", "session-dir"))
		run->session = option->value;
	if (run->tool->job != JOB_HELP)
		return 0;
	if (option_is_either(option, "c", "cpu-type"))
		run->cpu_type = option->value;
	run->ignores_count |= option_is_either(option, "i", "ignore-count");
	run->takes_specs |= option_is_either(option, "e", "check-events") ||
			    option_is_either(option, "u", "unit-mask") ||
			    option_is_either(option, "E", "extra-mask");
	return 0;
}

static int rewrite_option(void *user, const struct found_option *option)
{
	struct run *const run = user;
	const bool is_help = run->tool->job == JOB_HELP;
	struct texts rewritten = { 0 };
	int result = 0;

	if (is_help ? !option_is(option, "") : !option_is_either(option, "e", "events"))
		return 0;

	const char *const plain = spec_without_sets(run->specs.ctx, option->value);

	if (!plain)
		return -EINVAL;

	struct opev_spec *const list = spec_list(plain, 0);

	for (const struct opev_spec *const *member = list->members; *member; member++) {
		if (!*(*member)->text)
			continue;
		if (++run->spec_count > MAX_EVENTS) {
			result = say(OPEV_ERROR, "OProfile takes at most %d events", MAX_EVENTS);
			break;
		}

		const char *const spec = specs_rewrite(&run->specs, *member);

		if (spec)
			texts_add(&rewritten, spec);
		else
			result = -EINVAL;
	}
	opev_spec_free(list);
	/* Without such an option, ophelp takes a bare name. */
	option_set_value(option, is_help && !run->takes_specs && run->specs.entries
					 ? run->specs.last->name
					 : texts_join(&rewritten, ","));
	return result;
}

static int scan(struct run *run, option_fn *visit)
{
	return options_scan(&run->tool->syntax, &(size_t){ 0 }, visit, run);
}

/* operf drops a kernel-only event's user samples itself, and other events' samples with them. */
static int check_mix(const struct run *run)
{
	if (run->tool->job != JOB_PROFILE || !run->specs.without_user || run->spec_count < 2)
		return 0;

	const struct opev_diag diag = {
		.severity = run->specs.entries ? OPEV_ERROR : OPEV_WARNING,
		.message = text_of(
			"beside the kernel-only %s, operf loses samples of the other events",
			run->specs.without_user),
		.hint = "profile that event in a run of its own, or use 'opev record'",
	};

	launch->report(launch, &diag);
	return run->specs.entries ? -EINVAL : 0;
}

static int serve(struct run *run)
{
	struct specs *const specs = &run->specs;
	struct stock *const stock = specs->stock;
	const enum job job = run->tool->job;

	if (job == JOB_REPORT)
		return overlay_session(stock, run->session);
	specs->is_opened = job == JOB_COUNT || job == JOB_PROFILE;
	specs->is_never_rewritten = job == JOB_OTHER;
	specs->has_count = job == JOB_PROFILE || (run->takes_specs && !run->ignores_count);
	if (job == JOB_HELP && !run->cpu_type && launch->opts->cpu_type)
		launch->insert_arg(launch, 1, text_of("--cpu-type=%s", stock->folders[0]));
	if (scan(run, rewrite_option) < 0 || check_mix(run) < 0 ||
	    (!specs->is_opened && !run->spec_count && specs_add_all(specs) < 0) ||
	    overlay_entries(stock, specs->entries) < 0)
		return -EINVAL;
	if (job != JOB_PROFILE || !specs->entries)
		return 0;
	if (launch->is_dry_run)
		return say(OPEV_NOTE,
			   "to name the events, opreport will need the same OPROFILE_EVENTS_DIR");
	return overlay_save(specs->entries, run->session);
}

static int adapt(struct opev_launch *given)
{
	struct stock stock = { 0 };
	struct run run = { .tool = tools,
			   .specs = { .stock = &stock, .ctx = given->ctx, .opts = *given->opts },
			   .session = "oprofile_data" };
	struct opev_ctx *for_other_cpu = NULL;

	plugin_start(given);
	while (run.tool->name && !strstr(launch->program, run.tool->name))
		run.tool++;
	if (stock_find(&stock, run.tool->job != JOB_OTHER) < 0)
		return -EINVAL;
	if (run.tool->job == JOB_NONE)
		return 0;
	scan(&run, note_option);
	if (run.cpu_type) {
		run.specs.opts.cpu_type = run.cpu_type;
		run.specs.opts.on_diag = NULL;
		opev_ctx_new(&run.specs.opts, &for_other_cpu);
		run.specs.ctx = for_other_cpu;
	}

	int result = run.specs.ctx ? stock_read(&stock, run.specs.ctx) : 0;

	if (result == 0 && stock.folder_count)
		result = serve(&run);
	else if (result == 0)
		say(OPEV_WARNING,
		    "opev knows no folder for the CPU %s in %s, so %s has only its own events",
		    run.cpu_type ? run.cpu_type : opev_ctx_cpu_name(launch->ctx, 0), stock.tree,
		    launch->program);
	pool_free(&stock.event_names);
	pool_free(&stock.mask_names);
	opev_ctx_free(run.specs.with_tree);
	opev_ctx_free(for_other_cpu);
	return result;
}

static const char *const programs[] = { "ocount",   "operf",	  "ophelp",
					"opreport", "opannotate", "oparchive",
					"opgprof",  "opimport",	  "op-check-perfevents",
					NULL };

const struct opev_plugin opev_plugin_v1 = {
	.size = sizeof(struct opev_plugin),
	.name = "oprofile",
	.summary = "OProfile, through an overlay of its event tree",
	.programs = programs,
	.adapt = adapt,
};
