/* SPDX-License-Identifier: MIT */
/* Two passes: first what happened to the tasks, then the samples. Neither keeps a sample. */
#include "tools/report/collect.h"

#include "tools/perfdata/printable.h"
#include "tools/report/event_names.h"
#include "tools/report/formulas.h"
#include "tools/report/frames.h"
#include "tools/report/losses.h"

#include <inttypes.h>
#include <stdlib.h>

struct collector {
	struct profile *profile;
	const struct collect_options *options;
	struct perf_file file;
	struct task_history history;
	uint64_t unreadable;
	bool separates_hosts, separates_cpus, separates_processes, separates_threads;
	const char *idle_name, *unknown_name;
	const struct origin *origin; /* of the last sample, and most often of the next */
	struct frame_maker *frames;
};

static bool read_history(struct collector *collector)
{
	struct perf_file *const file = &collector->file;
	struct records records = { .file = file, .position = file->data_start };
	struct record record;
	bool ok = true;

	while (ok && records_next(&records, &record)) {
		const uint32_t type = record.header.type;
		bool is_sound = true;

		if (type >= PERFDATA_RECORD_FIRST)
			ok = perf_file_describe(file, &record.header, &record.body);
		else if (type == PERF_RECORD_SAMPLE)
			collector->history.has_outsiders |= record_is_of_outsider(file, &record);
		else
			is_sound = losses_note(file, &record) &&
				   history_note(&collector->history, file, &record);
		if (!is_sound)
			records_reject(&records, &record);
	}
	records_free(&records);
	history_finish(&collector->history, file, collector->profile);
	return ok && !file->is_refused;
}

static bool allows(const struct ids *wanted, uint32_t id)
{
	return wanted->count == 0 || ids_has(wanted, (int)id);
}

static bool is_same_origin(const struct origin *left, const struct origin *right)
{
	return left->event == right->event && left->application == right->application &&
	       left->thread_name == right->thread_name && left->scope.cpu == right->scope.cpu &&
	       left->scope.pid == right->scope.pid && left->scope.tid == right->scope.tid;
}

static const struct origin *origin_of(struct collector *collector, const struct sample *sample,
				      const struct task_state *process)
{
	const char *const name = process->name	    ? process->name
				 : sample->pid == 0 ? collector->idle_name
						    : collector->unknown_name;
	const bool has_path = process->program && process->program->path;
	struct origin origin = {
		.event = sample->counter->event,
		.application = has_path ? process->program->path : name,
		.scope = { .cpu = collector->separates_cpus ? sample->cpu : NO_ID,
			   .pid = collector->separates_processes ? sample->pid : NO_ID,
			   .tid = collector->separates_threads ? sample->tid : NO_ID },
	};

	if (collector->separates_hosts)
		origin.scope.host = collector->file.host;
	if (collector->options->wants_thread_names) {
		const char *const own =
			history_state(&collector->history, sample->tid, sample->time)->name;

		origin.thread_name = own ? own : name;
	}
	if (!collector->origin || !is_same_origin(collector->origin, &origin))
		collector->origin =
			pool_intern(&collector->profile->origins, &origin, sizeof(origin));
	return collector->origin;
}

static struct stack *keep_stack(struct profile *profile, const struct stack *stack)
{
	struct location *const innermost = stack->frames[0];

	/* Without chains this saves most samples a search, and its cache misses. */
	if (stack->depth == 1 && innermost->alone && innermost->alone->origin == stack->origin)
		return innermost->alone;

	struct stack *const kept =
		pool_intern(&profile->stacks, (const char *)stack + offsetof(struct stack, origin),
			    (1 + stack->depth) * sizeof(void *));

	kept->depth = stack->depth;
	if (stack->depth == 1)
		innermost->alone = kept;
	return kept;
}

static void add_sample(struct collector *collector, unsigned mode, const struct sample *sample)
{
	const struct collect_options *const options = collector->options;
	const struct tally tally = { 1, sample->period };
	struct event *const event = sample->counter->event;

	event->periods_vary |= event->recorded.samples && event->period != sample->period;
	event->period = sample->period;
	tally_add(&event->recorded, tally);
	if (!allows(&options->only_cpus, sample->cpu) ||
	    !allows(&options->only_processes, sample->pid) ||
	    !allows(&options->only_threads, sample->tid))
		return;

	/* A task that is all but gone has no number, and that is also how the kernel is filed. */
	const struct task_state *const process =
		history_state(&collector->history,
			      sample->pid == KERNEL_PID ? NO_ID - 1 : sample->pid, sample->time);
	struct stack *const stack =
		frames_of_sample(collector->frames, sample, mode, process, options->wants_chains);

	stack->origin = origin_of(collector, sample, process);
	tally_add(&keep_stack(collector->profile, stack)->tally, tally);
}

static void read_samples(struct collector *collector, const struct search_options *search)
{
	struct profile *const profile = collector->profile;
	struct perf_file *const file = &collector->file;
	struct records records = { .file = file, .position = file->data_start };
	struct record record;
	struct sample sample;

	collector->idle_name = pool_string(
		&profile->strings, collector->history.has_outsiders ? "[no pid]" : "swapper");
	collector->unknown_name = pool_string(&profile->strings, "[unknown]");
	collector->frames = frames_new(profile, file, &collector->history, search);
	while (records_next(&records, &record)) {
		if (record.header.type != PERF_RECORD_SAMPLE)
			continue;
		if (record_sample(file, &record, &sample))
			add_sample(collector, record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK,
				   &sample);
		else
			collector->unreadable++;
	}
	frames_free(collector->frames);
	records_free(&records);
}

static bool separates(enum separation wish, bool as_recorded)
{
	return wish == SEPARATE_AS_RECORDED ? as_recorded : wish == SEPARATE_ALWAYS;
}

static bool choose_scope(struct collector *collector)
{
	const struct collect_options *const options = collector->options;
	const struct perf_file *const file = &collector->file;

	collector->separates_cpus = separates(options->cpus, file->separates_cpus);
	collector->separates_processes = separates(options->processes, file->separates_threads);
	collector->separates_threads = separates(options->threads, file->separates_threads);
	/* Such numbers mean something else on each host. */
	collector->separates_hosts = separates(
		options->hosts, collector->separates_cpus || collector->separates_processes ||
					collector->separates_threads);
	if (options->cpus != SEPARATE_ALWAYS && !options->only_cpus.count)
		return true;
	for (size_t i = 0; i < file->counter_count; i++) {
		if (!(file->counters[i].attr.sample_type & PERF_SAMPLE_CPU) &&
		    !file->counters[i].event->is_dummy) {
			cli_error("%s does not say on which CPU a sample was taken", file->name);
			cli_hint("record with --separate-cpu, or with perf's --sample-cpu");
			return false;
		}
	}
	return true;
}

static void repeat_doubts(const struct perf_file *file)
{
	struct cursor list = { 0 };
	char *const bytes = perf_file_load(file, file->doubts, &list);

	while (list.left) {
		const char *const doubt = cursor_string(&list);

		if (*doubt)
			cli_warning("%s: %s", file->name, doubt);
	}
	free(bytes);
}

static void account_for_file(struct collector *collector)
{
	struct profile *const profile = collector->profile;
	const struct perf_file *const file = &collector->file;

	if (file->partial)
		cli_warning("%s is partial: %s", file->name, file->partial);
	if (collector->unreadable)
		cli_warning("%s is partial: %" PRIu64 " damaged samples are left out", file->name,
			    collector->unreadable);
	if (collector->history.has_outsiders)
		cli_warning("%s: tasks outside the recorder's PID namespace cannot be told apart, "
			    "and are shown with the idle task as [no pid]",
			    file->name);
	losses_account(file, profile);
	repeat_doubts(file);
	profile->is_partial |= file->partial || collector->unreadable;
	if (profile->file_count++ == 0) {
		profile->first_file = pool_string(&profile->strings, file->name);
		profile->cpu_model = file->cpu_model;
	} else if (profile->cpu_model != file->cpu_model) {
		profile->cpu_model = NULL;
	}
}

bool collect_file(struct profile *profile, int fd, const char *name,
		  const struct collect_options *options, const struct search_options *search)
{
	struct collector collector = { .profile = profile,
				       .options = options,
				       .history = history_new() };
	const bool ok = perf_file_open(&collector.file, fd, name, &profile->strings) &&
			read_history(&collector) && events_assign(profile, &collector.file) &&
			choose_scope(&collector);

	if (ok) {
		read_samples(&collector, search);
		formulas_read(profile, &collector.file);
		account_for_file(&collector);
	}
	history_free(&collector.history);
	perf_file_close(&collector.file);
	return ok;
}
