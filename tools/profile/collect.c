/* SPDX-License-Identifier: MIT */
/*
 * Adds one file to a profile. After the first pass, it gives each sample its labels and its stack,
 * and keeps only their sums.
 */
#include "tools/profile/reader.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

struct collector {
	struct reader reader;
	const struct read_options *options;
	uint64_t unreadable;
	uintptr_t masks[LABELS]; /* all ones for the labels that keep samples apart */
	bool has_rare_labels;
	const char *idle_name, *unknown_name;
	const struct labels *last_labels;      /* which the next sample most often has too */
	const struct task_state *last_process; /* likewise, with what it was found by */
	uint32_t last_pid;
	struct frame_maker *frames;
	struct pool counts; /* of struct last_count */
	uint64_t start_time;
	bool wants_last_names; /* a thread that is kept apart stays one row, if it is renamed */
	const char *judged_name;
	bool is_name_wanted;
};

static bool is_name_wanted(struct collector *collector, const char *name)
{
	const struct words *const patterns = &collector->options->thread_names;

	if (name != collector->judged_name) {
		collector->judged_name = name;
		collector->is_name_wanted = !patterns->count;
		for (size_t i = 0; i < patterns->count; i++)
			collector->is_name_wanted |= strcmp(patterns->items[i], name) == 0 ||
						     fnmatch(patterns->items[i], name, 0) == 0;
	}
	return collector->is_name_wanted;
}

/* Adds those that most reports do not need. Returns whether the options want the sample. */
static bool add_rare_labels(struct collector *collector, const struct perf_sample *sample,
			    struct labels *labels)
{
	const struct read_options *const options = collector->options;
	const struct reader *const reader = &collector->reader;
	const char *const name = history_state(&reader->history, sample->tid, sample->time)->name;
	const char *const last_name =
		collector->wants_last_names
			? history_state(&reader->history, sample->tid, UINT64_MAX)->name
			: NULL;

	if (name)
		labels->of[LABEL_THREAD_NAME].text = name;
	labels->of[LABEL_COMM].text = last_name ? last_name : labels->of[LABEL_THREAD_NAME].text;
	for (size_t i = 0; i < LABELS; i++)
		if (options->only[i].count &&
		    !ids_has(&options->only[i], (int)(labels->of[i].successor - 1)))
			return false;
	return is_name_wanted(collector, labels->of[LABEL_THREAD_NAME].text);
}

/* NULL if the options leave the sample out. NO_ID has the successor 0. */
static const struct labels *labels_of(struct collector *collector, const struct perf_sample *sample,
				      const struct task_state *process)
{
	struct reader *const reader = &collector->reader;
	const char *const name = process->name	    ? process->name
				 : sample->pid == 0 ? collector->idle_name
						    : collector->unknown_name;
	const char *const path = process->program ? process->program->path : NULL;
	struct labels labels = { sample->counter->event,
				 {
					 [LABEL_APPLICATION].text = path ? path : name,
					 [LABEL_THREAD_NAME].text = name,
					 [LABEL_HOST].text = reader->file.host,
					 [LABEL_CPU].successor = sample->cpu + 1,
					 [LABEL_PROCESS].successor = sample->pid + 1,
					 [LABEL_THREAD].successor = sample->tid + 1,
				 } };
	uintptr_t news = labels.event != collector->last_labels->event;

	if (collector->has_rare_labels && !add_rare_labels(collector, sample, &labels))
		return NULL;
#pragma GCC unroll 16
	for (size_t i = 0; i < LABELS; i++) {
		labels.of[i].successor &= collector->masks[i];
		news |= labels.of[i].successor ^ collector->last_labels->of[i].successor;
	}
	if (news)
		collector->last_labels =
			pool_intern(&reader->profile->labels, &labels, sizeof(labels));
	return collector->last_labels;
}

/* An episode is cut to the window, and shared out among the steps. It is a sample of the first. */
static void add_in_time(struct collector *collector, unsigned mode,
			const struct perf_sample *sample, const struct task_state *process)
{
	/* A file may be far longer than the one that set the step, and its steps are then joined.
	 */
	enum { MOST_PARTS = 4096 };
	const struct read_options *const options = collector->options;
	struct profile *const profile = collector->reader.profile;
	const bool has_length = sample->counter->event->is_timed && sample->period;
	const uint64_t begin = sample->time - collector->start_time, step = profile->step_ns;
	const uint64_t from = MAX(begin, options->from_ns);
	const uint64_t to = MIN(begin + (has_length ? sample->period : 1),
				options->has_window ? options->to_ns : UINT64_MAX);

	if (from >= to)
		return;

	struct labels labels = *collector->last_labels;
	struct stack *const stack =
		frames_of_sample(collector->frames, sample, mode, process, options->wants_chains);

	for (uint64_t time = from, length; time < to; time += length) {
		length = to - time;
		if (step) {
			const uint64_t offset = time - options->from_ns;
			const uint64_t stride = step * ((to - from) / step / MOST_PARTS + 1);

			labels.of[LABEL_STEP].successor = (uintptr_t)(offset / step + 1);
			length = MIN(length, stride - offset % step);
		}
		stack->labels = pool_intern(&profile->labels, &labels, sizeof(labels));
		tally_add(&profile_stack(profile, stack)->tally,
			  tally_of_period(time == from, has_length ? length : sample->period));
	}
}

static void add_sample(struct collector *collector, unsigned mode, const struct perf_sample *sample)
{
	const struct tally tally = tally_of_period(1, sample->period);
	struct event *const event = sample->counter->event;
	/* A task that is all but gone has no number, and that is also how the kernel is filed. */
	const uint32_t pid = sample->pid == KERNEL_PID ? NO_ID - 1 : sample->pid;
	const struct task_state *process = collector->last_process;
	const struct labels *labels = collector->last_labels;

	if (!process || pid != collector->last_pid || sample->time < process->since ||
	    sample->time >= process->until)
		process = history_state(&collector->reader.history, pid, sample->time);
	if (!collector->last_process || process != collector->last_process ||
	    pid != collector->last_pid || event != labels->event || collector->has_rare_labels ||
	    collector->masks[LABEL_CPU])
		labels = labels_of(collector, sample, process);
	collector->last_process = process;
	collector->last_pid = pid;
	event->periods_vary |= event->recorded.samples && event->period != sample->period;
	event->period = sample->period;
	tally_add(&event->recorded, tally);
	if (!labels)
		return;
	if (collector->reader.wants_times) {
		add_in_time(collector, mode, sample, process);
		return;
	}

	/* Without callers, a sample most often has a location that is known, and its last stack. */
	const struct location *const known =
		collector->options->wants_chains || mode != PERF_RECORD_MISC_USER
			? NULL
			: frames_known_location(collector->frames, process->map, sample->address);

	if (known && known->alone && known->alone->labels == labels) {
		tally_add(&known->alone->tally, tally);
		return;
	}

	struct stack *const stack = frames_of_sample(collector->frames, sample, mode, process,
						     collector->options->wants_chains);

	stack->labels = labels;
	tally_add(&profile_stack(collector->reader.profile, stack)->tally, tally);
}

struct last_count {
	uint64_t count;
	uint64_t key[2]; /* the counter's id and, if it is inherited, the thread */
};

/* Each counter of the group gets a sample, for what it has counted since the last. */
static void add_counted_samples(struct collector *collector, unsigned mode,
				struct perf_sample sample)
{
	const struct perf_event_attr *const attr = &sample.counter->attr;

	collector->counts.key_offset = offsetof(struct last_count, key);
	while (sample.counts.left) {
		uint64_t key[2] = { 0, attr->inherit ? sample.tid : 0 };
		const uint64_t count = sample_next_count(attr, &sample.counts, &key[0]);
		struct last_count *const last = pool_intern(&collector->counts, key, sizeof(key));

		/* A thread's number may be used again. */
		sample.period = count < last->count ? count : count - last->count;
		sample.counter = perf_file_counter(&collector->reader.file, key[0]);
		last->count = count;
		collector->unreadable += !sample.counter;
		if (sample.counter && sample.period)
			add_sample(collector, mode, &sample);
	}
}

static void read_samples(struct collector *collector)
{
	struct profile *const profile = collector->reader.profile;
	struct perf_file *const file = &collector->reader.file;
	struct records records = { .file = file, .position = file->data_start };
	struct record record;
	struct perf_sample sample;

	collector->idle_name =
		pool_string(&profile->strings,
			    collector->reader.history.has_outsiders ? "[no pid]" : "swapper");
	collector->unknown_name = pool_string(&profile->strings, "[unknown]");
	collector->frames = frames_new(&collector->reader);
	while (records_next(&records, &record)) {
		if (record.header.type != PERF_RECORD_SAMPLE)
			continue;

		const unsigned mode = record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK;

		if (!record_sample(file, &record, &sample))
			collector->unreadable++;
		else if (sample.counter->attr.sample_type & PERF_SAMPLE_READ)
			add_counted_samples(collector, mode, sample);
		else
			add_sample(collector, mode, &sample);
	}
	frames_free(collector->frames);
	records_free(&records);
}

static int choose_labels(struct collector *collector)
{
	const struct read_options *const options = collector->options;
	const struct perf_file *const file = &collector->reader.file;
	bool by_default[LABELS] = { [LABEL_APPLICATION] = true,
				    [LABEL_CPU] = file->separates_cpus,
				    [LABEL_PROCESS] = file->separates_threads,
				    [LABEL_THREAD] = file->separates_threads };

	for (size_t i = LABELS; i-- > 0;) {
		const enum separation wish = options->separates[i];
		const bool is_kept =
			wish == SEPARATE_AS_RECORDED ? by_default[i] : wish == SEPARATE_ALWAYS;

		collector->masks[i] = is_kept ? UINTPTR_MAX : 0;
		collector->has_rare_labels |= options->only[i].count != 0;
		/* The numbers, which follow the host, mean something else on each. */
		by_default[LABEL_HOST] |= is_kept && label_kinds[i].is_number;
	}
	collector->wants_last_names = collector->masks[LABEL_THREAD] &&
				      options->separates[LABEL_COMM] == SEPARATE_AS_RECORDED;
	collector->masks[LABEL_COMM] |= collector->wants_last_names ? UINTPTR_MAX : 0;
	collector->has_rare_labels |= collector->masks[LABEL_THREAD_NAME] ||
				      collector->masks[LABEL_COMM] ||
				      collector->masks[LABEL_THREAD] || options->thread_names.count;
	if (options->separates[LABEL_CPU] != SEPARATE_ALWAYS && !options->only[LABEL_CPU].count)
		return 0;
	for (size_t i = 0; i < file->counters.count; i++) {
		if (!(file->counters.items[i].attr.sample_type & PERF_SAMPLE_CPU) &&
		    !file->counters.items[i].event->is_dummy) {
			cli_error("%s does not say on which CPU a sample was taken", file->name);
			cli_hint("record with --separate-cpu, or with perf's --sample-cpu");
			return -EINVAL;
		}
	}
	return 0;
}

/* The first file sets a timeline's step, to 1, 2 or 5 times a power of ten. */
static int choose_times(struct collector *collector)
{
	enum { MOST_STEPS = 40, LEAST_STEP_NS = 1000 };
	const struct read_options *const options = collector->options;
	const struct reader *const reader = &collector->reader;
	const uint64_t began = reader->file.clock.sample_time;
	struct profile *const profile = reader->profile;

	if (!reader->file.has_times) {
		cli_error("%s does not say when a sample was taken", reader->file.name);
		cli_hint("record with perf's --timestamp");
		return -EINVAL;
	}
	collector->start_time = began && began < reader->first_time ? began : reader->first_time;

	const uint64_t length = reader->last_time - collector->start_time + 1;
	const uint64_t end = options->has_window ? MIN(length, options->to_ns) : length;

	profile->end_ns = MAX(profile->end_ns, end);
	if (profile->step_ns || !collector->masks[LABEL_STEP])
		return 0;
	profile->step_ns = LEAST_STEP_NS;
	for (unsigned i = 0;
	     end > options->from_ns && (end - options->from_ns) / profile->step_ns >= MOST_STEPS;
	     i++)
		profile->step_ns = profile->step_ns / 2 * (i % 3 == 1 ? 5 : 4);
	return 0;
}

/* A formula's `elapsed` is the part of the recording that is shown. */
static void read_formulas(struct collector *collector)
{
	const struct read_options *const options = collector->options;
	struct profile *const profile = collector->reader.profile;
	const double before = profile->formula_seconds;

	formulas_read(profile, &collector->reader.file);
	if (options->has_window)
		profile->formula_seconds = before + fmax(fmin(profile->formula_seconds - before,
							      (double)options->to_ns * 1e-9) -
								 (double)options->from_ns * 1e-9,
							 0);
}

static void account_for_file(struct collector *collector)
{
	struct profile *const profile = collector->reader.profile;
	struct perf_file *const file = &collector->reader.file;

	doubts_read(profile, file);
	if (file->partial)
		doubt_damage(profile, file, file->partial);
	if (collector->unreadable)
		doubt_damage(profile, file,
			     text_format(&profile->strings,
					 "%" PRIu64 " damaged samples are left out",
					 collector->unreadable));
	if (collector->reader.history.has_outsiders)
		profile_doubt(
			profile, file, NULL,
			DOUBT("outsiders",
			      "tasks outside the recorder's PID namespace cannot be told apart, "
			      "and are shown with the idle task as [no pid]",
			      NULL));
	if (collector->reader.history.has_guest_samples)
		cli_warning(
			"%s: the mappings of guests are not read, so their samples have no images",
			file->name);
	if (collector->reader.unknown_records)
		cli_warning("%s: %" PRIu64
			    " records are of a newer kind than this opev knows, and are left out",
			    file->name, collector->reader.unknown_records);
	for (unsigned feature = PERFDATA_LAST_PERF_FEATURE + 1; feature < PERFDATA_FEATURE_BITS;
	     feature++)
		if (file->sections[feature].size &&
		    (feature < PERFDATA_FIRST_OWN_FEATURE || feature >= PERFDATA_OWN_FEATURES_END))
			cli_warning("%s: section %u is of a newer kind than this opev knows, and "
				    "is left out",
				    file->name, feature);
	losses_account(file, profile);
	doubts_give_formulas(profile);
	if (profile->file_count++ == 0) {
		profile->first_file = pool_string(&profile->strings, file->name);
		profile->cpu_model = file->cpu_model;
	} else if (profile->cpu_model != file->cpu_model) {
		profile->cpu_model = NULL;
	}
}

int collect_file(struct profile *profile, const struct read_options *options,
		 const struct search_options *search, int fd, const char *name)
{
	static const struct labels none;
	struct collector collector = { .reader = { profile, search, .history = history_new() },
				       .options = options,
				       .last_labels = &none };
	struct perf_file *const file = &collector.reader.file;
	int result = perf_file_open(file, fd, name, &profile->strings);

	if (options->wants_chains)
		collector.reader.deferred = POOL_OF(struct deferred_chain, cookie);
	collector.reader.wants_times =
		options->has_window || options->separates[LABEL_STEP] == SEPARATE_ALWAYS;
	if (result == 0)
		result = reader_read_history(&collector.reader);
	if (result == 0)
		result = events_assign(profile, file);
	if (result == 0)
		result = choose_labels(&collector);
	if (result == 0 && collector.reader.wants_times)
		result = choose_times(&collector);
	if (result == 0) {
		read_samples(&collector);
		read_formulas(&collector);
		goals_read(profile, file);
		account_for_file(&collector);
	}
	history_free(&collector.reader.history);
	pool_free(&collector.reader.deferred);
	pool_free(&collector.reader.deferred_addresses);
	pool_free(&collector.counts);
	perf_file_close(file);
	return result;
}
