/* SPDX-License-Identifier: MIT */
/* The plugin for stock async-profiler: opev's events in the agent's options and in asprof's. */
#include "plugins/common/events.h"
#include "plugins/common/plugin.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

/* No tracepoint has this number, so without the preload the open fails. */
enum { UNUSED_TRACEPOINT = 0x7f000000 };

#define OWN_ENGINES "cpu,alloc,nativemem,lock,nativelock,wall,itimer,ctimer"
/* async-profiler's default for a raw code. For a tracepoint it samples every event. */
#define CORE_INTERVAL "1000"

struct run {
	unsigned swaps;
	int result;
	/* Of the last event that was swapped. */
	const char *title;
	bool is_on_core;
};

static bool is_on_core(struct opev_ctx *ctx, const char *spec)
{
	struct opev_plan *plan;

	if (opev_resolve(ctx, spec, &plan) < 0)
		return false;

	const bool is_core = opev_counter_flags(plan_sole_counter(plan)) & OPEV_COUNTER_CORE;

	opev_plan_free(plan);
	return is_core;
}

/* What async-profiler should get in place of `spec`, or NULL if the event is its own. */
static const char *swap_event(struct run *run, const char *spec)
{
	const unsigned number = UNUSED_TRACEPOINT + run->swaps;

	if (patterns_match(OWN_ENGINES, spec) || !spec_needs_opev(launch->ctx, spec, 0))
		return NULL;
	if (launch->stand_in(launch, PERF_TYPE_TRACEPOINT, number, spec) < 0) {
		run->result = -EINVAL;
		return NULL;
	}

	char *const title = text_of("%s", spec);

	/* The title goes into HTML as it is. */
	for (char *c = title; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr("_-.:/", *c))
			*c = '_';
	run->title = title;
	run->is_on_core = is_on_core(launch->ctx, spec);
	run->swaps++;
	return text_of("trace:%u", number);
}

/* `word` is -agentpath:LIBRARY=OPTION,OPTION... Any other comes back as it is. */
static const char *rewrite_agent(struct run *run, const char *word)
{
	static const char key[] = "event=";
	const char *rewritten = word;

	if (fnmatch("-agent*:*asyncProfiler*=*", word, 0) != 0)
		return word;
	for (struct span rest = span_of(strchr(word, '=') + 1), option;
	     rewritten == word && span_next(&rest, ',', &option);) {
		if (strncmp(option.start, key, strlen(key)) != 0)
			continue;

		const struct span spec = span_from(option, strlen(key));
		const char *const stand_in = swap_event(run, text_of("%.*s", SPAN_ARGS(spec)));

		if (stand_in)
			rewritten = text_of(
				"%.*s%s%s%s%s%s", (int)(spec.start - word), word, stand_in,
				run->is_on_core && !strstr(word, "interval=")
					? ",interval=" CORE_INTERVAL
					: "",
				strstr(word, "title=") ? "" : ",title=",
				strstr(word, "title=") ? "" : run->title, spec.start + spec.length);
	}
	return rewritten;
}

static void rewrite_variable(struct run *run, const char *name)
{
	const char *const value = getenv(name);
	const unsigned earlier = run->swaps;
	struct texts words = { 0 };

	for (struct span rest = span_of(value ? value : ""), word; span_next(&rest, ' ', &word);)
		texts_add(&words, rewrite_agent(run, text_of("%.*s", SPAN_ARGS(word))));
	if (run->swaps > earlier)
		launch->set_env(launch, name, texts_join(&words, " "));
}

static bool is_either(const char *word, const char *letter, const char *name)
{
	return strcmp(word, letter) == 0 || strcmp(word, name) == 0;
}

static void add_default(const char *letter, const char *name, const char *value)
{
	for (size_t i = 1; i < launch->argc; i++)
		if (is_either(launch->argv[i], letter, name))
			return;
	launch->insert_arg(launch, 1, name);
	if (value)
		launch->insert_arg(launch, 1, value);
}

/* Engines that run beside the event may follow it, as in -e EVENT,alloc. */
static void rewrite_asprof(struct run *run)
{
	for (size_t i = 2; i < launch->argc; i++) {
		if (!is_either(launch->argv[i - 1], "-e", "--event"))
			continue;

		struct opev_spec *const list = spec_list(launch->argv[i], 0);
		const struct opev_spec *const first = list->members[0];
		const char *const rest = launch->argv[i] + first->column - 1 + strlen(first->text);
		const char *const stand_in = swap_event(run, first->text);

		if (stand_in)
			launch->replace_arg(launch, i, text_of("%s%s", stand_in, rest));
		opev_spec_free(list);
	}
	if (!run->swaps)
		return;
	/* Otherwise the JVM, which is running already, would open the event. */
	add_default("--fdtransfer", "--fdtransfer", NULL);
	add_default("--title", "--title", run->title);
	if (run->is_on_core)
		add_default("-i", "--interval", CORE_INTERVAL);
}

static int adapt(struct opev_launch *given)
{
	struct run run = { 0 };

	plugin_start(given);
	if (strstr(launch->program, "asprof")) {
		rewrite_asprof(&run);
		return run.result;
	}
	for (size_t i = 1; i < launch->argc; i++)
		launch->replace_arg(launch, i, rewrite_agent(&run, launch->argv[i]));
	rewrite_variable(&run, "JAVA_TOOL_OPTIONS");
	rewrite_variable(&run, "JDK_JAVA_OPTIONS");
	return run.result;
}

static const char *const programs[] = { "asprof", "java", NULL };

const struct opev_plugin opev_plugin_v1 = {
	.size = sizeof(struct opev_plugin),
	.name = "async-profiler",
	.summary = "async-profiler, as a JVM's agent or through asprof",
	.programs = programs,
	.adapt = adapt,
};
