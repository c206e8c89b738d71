/* SPDX-License-Identifier: MIT */
/* Two passes: first what happened to the tasks, then the samples. Neither keeps a sample. */
#include "tools/report/collect.h"

#include "tools/perfdata/printable.h"
#include "tools/report/event_names.h"
#include "tools/report/history.h"
#include "tools/report/images.h"
#include "tools/report/losses.h"

#include <inttypes.h>
#include <stdlib.h>

/* More than a record has room for. */
enum { MAX_DEPTH = UINT16_MAX / sizeof(uint64_t) + 1 };

/* PERF_CONTEXT_USER_DEFERRED, in newer kernels: the user's frames come in a later record. */
#define CONTEXT_DEFERRED ((uint64_t)-640)

struct collector {
	struct profile *profile;
	const struct collect_options *options;
	struct perf_file file;
	struct task_history history;
	uint64_t unreadable;
	bool separates_hosts, separates_cpus, separates_processes, separates_threads;
	struct image *unmapped[PERF_RECORD_MISC_CPUMODE_MASK + 1];
	const char *idle_name, *unknown_name;
	const struct origin *origin; /* of the last sample, and most often of the next */
	struct stack *stack;
};

/* The maps that held when a sample was taken. */
struct moment {
	address_map user, kernel;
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
	return ok;
}

/* Returns whether the address is in mapped code. */
static bool add_frame(struct collector *collector, const struct moment *moment, unsigned mode,
		      uint64_t address)
{
	const address_map map = mode == PERF_RECORD_MISC_USER	  ? moment->user
				: mode == PERF_RECORD_MISC_KERNEL ? moment->kernel
								  : EMPTY_ADDRESS_MAP;
	const struct code_mapping *const mapping =
		address_map_find(&collector->history.maps, map, address);
	struct stack *const stack = collector->stack;
	struct location_key key = { .offset = address, .fill = 0 };

	key.image = mapping ? mapping->image : collector->unmapped[mode];
	if (mapping)
		key.offset += mapping->offset - mapping->start;
	/* Code without frame pointers leaves garbage in a chain. A run of it is one frame. */
	else if (stack->depth > 1 && stack->frames[stack->depth - 1]->key.image == key.image)
		return false;
	else if (stack->depth)
		key.offset = 0;
	stack->frames[stack->depth++] =
		pool_intern(&collector->profile->locations, &key, sizeof(key));
	return mapping != NULL;
}

static unsigned mode_of_context(uint64_t context)
{
	switch (context) {
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	}
}

static void add_callers(struct collector *collector, const struct moment *moment,
			unsigned sample_mode, const struct sample *sample)
{
	const unsigned limit = sample->counter->attr.sample_max_stack;
	unsigned mode = sample_mode, depth = 0;
	bool starts_chain = true, starts_context = true, ends_in_code = true;

	for (struct cursor chain = sample->chain; chain.left;) {
		const uint64_t address = cursor_u64(&chain);

		if (address == CONTEXT_DEFERRED)
			sample->counter->event->unread_chains = "deferred call chains";
		if (address >= PERF_CONTEXT_MAX) {
			mode = mode_of_context(address);
			starts_context = true;
			continue;
		}
		/*
		 * A chain starts with the sample's own frame, and a context with the interrupted
		 * instruction. The rest are return addresses, which may lie past their function.
		 */
		if (!(starts_chain && mode == sample_mode))
			ends_in_code = address && add_frame(collector, moment, mode,
							    starts_context ? address : address - 1);
		starts_chain = starts_context = false;
		depth++;
	}
	/* Garbage often loops until the limit, and a higher one would not help. */
	sample->counter->event->cut_chains +=
		ends_in_code && depth == (limit ? limit : PERF_MAX_STACK_DEPTH);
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
	struct moment moment = { .user = process->map };
	struct stack *const stack = collector->stack;

	if (mode == PERF_RECORD_MISC_KERNEL || options->wants_chains)
		moment.kernel = history_state(&collector->history, KERNEL_PID, sample->time)->map;
	stack->origin = origin_of(collector, sample, process);
	stack->depth = 0;
	add_frame(collector, &moment, mode, sample->address);
	if (options->wants_chains)
		add_callers(collector, &moment, mode, sample);
	tally_add(&keep_stack(collector->profile, stack)->tally, tally);
}

static void name_the_unknown(struct collector *collector)
{
	struct profile *const profile = collector->profile;
	struct image **const unmapped = collector->unmapped;

	for (size_t mode = 0; mode < ARRAY_LENGTH(collector->unmapped); mode++)
		unmapped[mode] = images_placeholder(profile, IMAGE_NO_FILE, "[unknown]");
	unmapped[PERF_RECORD_MISC_KERNEL] =
		collector->history.has_kernel_map
			? images_placeholder(profile, IMAGE_KERNEL_NO_FILE, "[kernel]")
			: images_placeholder(profile, IMAGE_KERNEL, PERFDATA_KERNEL_NAME);
	unmapped[PERF_RECORD_MISC_HYPERVISOR] =
		images_placeholder(profile, IMAGE_KERNEL_NO_FILE, "[hypervisor]");
	unmapped[PERF_RECORD_MISC_GUEST_KERNEL] =
		images_placeholder(profile, IMAGE_KERNEL_NO_FILE, "[guest.kernel]");
	unmapped[PERF_RECORD_MISC_GUEST_USER] =
		images_placeholder(profile, IMAGE_NO_FILE, "[guest.user]");
	collector->idle_name = pool_string(
		&profile->strings, collector->history.has_outsiders ? "[no pid]" : "swapper");
	collector->unknown_name = pool_string(&profile->strings, "[unknown]");
}

static void read_samples(struct collector *collector)
{
	struct perf_file *const file = &collector->file;
	struct records records = { .file = file, .position = file->data_start };
	struct record record;
	struct sample sample;

	name_the_unknown(collector);
	collector->stack = cli_must(malloc(sizeof(struct stack) + MAX_DEPTH * sizeof(void *)));
	while (records_next(&records, &record)) {
		if (record.header.type != PERF_RECORD_SAMPLE)
			continue;
		if (record_sample(file, &record, &sample))
			add_sample(collector, record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK,
				   &sample);
		else
			collector->unreadable++;
	}
	free(collector->stack);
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
			text_error("%s does not say on which CPU a sample was taken", file->name);
			cli_hint("record with --separate-cpu, or with perf's --sample-cpu");
			return false;
		}
	}
	return true;
}

static void account_for_file(struct collector *collector)
{
	struct profile *const profile = collector->profile;
	const struct perf_file *const file = &collector->file;

	if (file->partial)
		text_warning("%s is partial: %s", file->name, file->partial);
	if (collector->unreadable)
		text_warning("%s is partial: %" PRIu64 " damaged samples are left out", file->name,
			     collector->unreadable);
	if (collector->history.has_outsiders)
		text_warning("%s: tasks outside the recorder's PID namespace cannot be told apart, "
			     "and are shown with the idle task as [no pid]",
			     file->name);
	losses_account(file, profile);
	profile->is_partial |= file->partial || collector->unreadable;
	if (profile->file_count++ == 0) {
		profile->first_file = pool_string(&profile->strings, file->name);
		profile->cpu_model = file->cpu_model;
	} else if (profile->cpu_model != file->cpu_model) {
		profile->cpu_model = NULL;
	}
}

bool collect_file(struct profile *profile, int fd, const char *name,
		  const struct collect_options *options)
{
	struct collector collector = { .profile = profile,
				       .options = options,
				       .history = history_new() };
	const bool ok = perf_file_open(&collector.file, fd, name, &profile->strings) &&
			read_history(&collector) && events_assign(profile, &collector.file) &&
			choose_scope(&collector);

	if (ok) {
		read_samples(&collector);
		account_for_file(&collector);
	}
	history_free(&collector.history);
	perf_file_close(&collector.file);
	return ok;
}
