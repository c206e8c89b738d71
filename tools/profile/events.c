/* SPDX-License-Identifier: MIT */
/* What a file says of its events: their names, their lost samples, and formulas over them. */
#include "tools/profile/reader.h"

#include "support/attr.h"
#include "tools/perfdata/registers.h"

#include <inttypes.h>
#include <stdlib.h>

/* Not all files have names. Files are merged by them, so an invented one is never vague. */
static const char *invent_name(struct pool *strings, const struct perf_event_attr *attr)
{
	static const char *const modes[2][2] = { { "", ":k" }, { ":u", ":h" } };
	/* On a hybrid CPU, the upper half of a generic event's config is its PMU. */
	const bool has_pmu = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	const uint64_t words[] = { attr->config1, attr->config2 };
	const char *name =
		opev_generic_name(attr->type, has_pmu ? attr->config & UINT32_MAX : attr->config);

	if (name && has_pmu && attr->config >> 32)
		name = text_format(strings, "type=%" PRIu32 "/%s", (uint32_t)(attr->config >> 32),
				   name);
	if (!name)
		name = text_format(strings, "type=%" PRIu32 "/config=0x%" PRIx64, attr->type,
				   (uint64_t)attr->config);
	for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
		if (words[i])
			name = text_format(strings, "%s/config%zu=0x%" PRIx64, name, i + 1,
					   words[i]);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		name = text_format(strings, "%s/bp_type=%" PRIu32, name, attr->bp_type);
	return text_format(strings, "%s%s", name, modes[attr->exclude_kernel][attr->exclude_user]);
}

/* The type of the hardware PMU, or 0 for the kernel's own events. */
static uint64_t hardware_pmu(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
		return attr->config >> 32 ? attr->config >> 32 : PERF_TYPE_RAW;
	return attr->type == PERF_TYPE_RAW || attr->type >= PERF_TYPE_MAX ? attr->type : 0;
}

static bool are_on_different_pmus(const struct perf_counter *left, const struct perf_counter *right)
{
	const uint64_t left_pmu = hardware_pmu(&left->attr), right_pmu = hardware_pmu(&right->attr);

	return left_pmu && right_pmu && left_pmu != right_pmu;
}

/* Counters of one name add up only across PMUs, as on a hybrid CPU. Others need a column each. */
static size_t count_earlier_twins(const struct perf_file *file, const struct perf_counter *counter)
{
	size_t count = 0;

	for (const struct perf_counter *other = file->counters.items; other < counter; other++)
		count += other->name == counter->name && !are_on_different_pmus(other, counter);
	return count;
}

static const char *unread_chains(const struct perf_file *file, const struct perf_event_attr *attr)
{
	if ((attr->sample_type & PERF_SAMPLE_STACK_USER) && !register_set_find(file->machine, 0))
		return "DWARF stacks (--call-graph dwarf) from that kind of machine";
	if ((attr->sample_type & PERF_SAMPLE_BRANCH_STACK) &&
	    (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
		return "LBR call stacks (--call-graph lbr)";
	return NULL;
}

static bool counts_cycles(const struct perf_event_attr *attr)
{
	const uint32_t config = (uint32_t)attr->config;

	return attr->type == PERF_TYPE_HARDWARE &&
	       (config == PERF_COUNT_HW_CPU_CYCLES || config == PERF_COUNT_HW_REF_CPU_CYCLES ||
		config == PERF_COUNT_HW_BUS_CYCLES);
}

static void assign(struct profile *profile, const struct perf_file *file,
		   struct perf_counter *counter)
{
	const struct perf_event_attr *const attr = &counter->attr;
	const bool has_chains =
		attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);

	if (!counter->name)
		counter->name = invent_name(&profile->strings, attr);

	const struct event_key key = { counter->name, count_earlier_twins(file, counter) };
	struct event *const event = pool_intern(&profile->events, &key, sizeof(key));

	counter->event = event;
	event->name = key.repeat
			      ? text_format(&profile->strings, "%s#%zu", key.name, key.repeat + 1)
			      : key.name;
	event->is_dummy = attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
	event->is_cpu_time = attr_is_clock(attr);
	event->periods_vary |= event->is_timed = attr_has_episodes(attr);
	event->is_wait = event->is_timed && attr_is_wait(attr);
	event->is_clock = event->is_cpu_time || event->is_timed || counts_cycles(attr);
	event->has_chains |= has_chains;
	event->lacks_chains |= !has_chains;
	event->has_stack_copies |= attr_is_unwound(attr);
	if (unread_chains(file, attr))
		event->unread_chains = unread_chains(file, attr);
}

int events_assign(struct profile *profile, struct perf_file *file)
{
	if (file->counters.count == 0) {
		cli_error("%s describes no events", file->name);
		return -EINVAL;
	}
	for (size_t i = 0; i < file->counters.count; i++)
		assign(profile, file, &file->counters.items[i]);
	return 0;
}

/* In the `misc` of a LOST_SAMPLES record: a BPF filter dropped them on purpose. */
enum { MISC_FILTERED = 1 << 15 };

static struct counter_losses *losses_of(struct perf_file *file, uint64_t id)
{
	struct perf_counter *const counter =
		file->counters.count == 1 ? file->counters.items : perf_file_counter(file, id);

	return counter ? &counter->losses : &file->stray_losses;
}

static void note_running_time(struct perf_file *file, struct cursor body)
{
	const uint32_t pid = cursor_u32(&body);
	struct perfdata_reading reading = { 0 };

	cursor_u32(&body);
	cursor_copy(&body, &reading, offsetof(struct perfdata_reading, lost));
	/* perf's own are about one thread each. */
	if (pid == NO_ID && reading.running < reading.enabled)
		losses_of(file, reading.id)->time_off =
			1 - (double)reading.running / (double)reading.enabled;
}

static void note_lost_samples(struct perf_file *file, const struct record *record, uint64_t count)
{
	struct counter_losses *const losses = losses_of(file, record_id(file, record));

	if (record_time(file, record))
		losses->in_hardware += count;
	else if (!(record->header.misc & MISC_FILTERED))
		losses->summed += count;
}

bool losses_note(struct perf_file *file, const struct record *record)
{
	struct cursor body = record->body;

	if (record->header.type == PERF_RECORD_LOST) {
		struct counter_losses *const losses = losses_of(file, cursor_u64(&body));

		losses->in_rings += cursor_u64(&body);
	} else if (record->header.type == PERF_RECORD_LOST_SAMPLES) {
		note_lost_samples(file, record, cursor_u64(&body));
	} else if (record->header.type == PERF_RECORD_THROTTLE) {
		cursor_u64(&body);
		losses_of(file, cursor_u64(&body))->throttled++;
	} else if (record->header.type == PERF_RECORD_READ) {
		note_running_time(file, body);
	}
	return !body.failed;
}

#define DOUBT_EVENT(kind, is_partial, ...)                                                         \
	profile_doubt(profile, file, event,                                                        \
		      &(struct opev_doubt){ kind, text_format(&profile->strings, __VA_ARGS__),     \
					    NULL, is_partial, NULL })

/*
 * Linux 7.3 counts the periods that a late clock skips as lost, though no ring was full. It does so
 * whatever their mode, so they say nothing of how much a clock for one mode lacks.
 */
static void account_for_losses(struct profile *profile, const struct perf_file *file,
			       const struct perf_counter *counter, uint64_t lost)
{
	enum { TOLERATED_PARTS = 50 };
	struct event *const event = counter->event;
	const struct perf_event_attr *const attr = &counter->attr;
	const uint64_t in_rings = counter->losses.in_rings;
	const uint64_t skipped = attr_is_clock(attr) && lost > in_rings ? lost - in_rings : 0;
	const bool is_telling = skipped > event->recorded.samples / TOLERATED_PARTS;

	if (skipped && (attr->exclude_user || attr->exclude_kernel)) {
		lost = in_rings;
		DOUBT_EVENT("missed-periods", is_telling,
			    "%s skipped %" PRIu64
			    " periods, of which an unknown share was in its mode",
			    event->name, skipped);
	}
	event->lost += lost;
	if (lost)
		DOUBT_EVENT("lost-samples", lost > skipped || is_telling,
			    "%" PRIu64 " samples of %s were lost in recording", lost, event->name);
}

static void account_for_pauses(struct profile *profile, const struct perf_file *file,
			       const struct perf_counter *counter)
{
	const struct counter_losses *const losses = &counter->losses;
	/* From Linux 6.16 on, a whole group is throttled, and only its leader tells. */
	const uint64_t throttled = losses->throttled
					   ? losses->throttled
					   : (counter - counter->behind)->losses.throttled;
	struct event *const event = counter->event;

	event->throttled += throttled;
	if (event->time_off < losses->time_off)
		event->time_off = losses->time_off;
	if (throttled)
		DOUBT_EVENT("throttled", true,
			    "the kernel throttled %s %" PRIu64 " times, so samples are missing",
			    event->name, throttled);
	if (losses->time_off > 0)
		DOUBT_EVENT("took-turns", losses->time_off >= 1,
			    "%s was sampled for only %.1f%% of the time, and is not scaled",
			    event->name, 100 * (1 - losses->time_off));
}

void losses_account(const struct perf_file *file, struct profile *profile)
{
	const struct perf_counter *const end = file->counters.items + file->counters.count;
	struct counter_losses all = file->stray_losses;
	size_t sampling = 0;

	for (const struct perf_counter *counter = file->counters.items; counter < end; counter++) {
		all.in_rings += counter->losses.in_rings;
		all.summed += counter->losses.summed;
		all.in_hardware += counter->losses.in_hardware;
		sampling += !counter->event->is_dummy;
	}

	uint64_t others = all.in_hardware + (all.in_rings > all.summed ? all.in_rings : all.summed);

	for (const struct perf_counter *counter = file->counters.items; counter < end; counter++) {
		const struct counter_losses *const losses = &counter->losses;
		/* In a ring that events share, a loss is put down to whichever writes next. */
		const uint64_t in_ring =
			all.summed || sampling > 1 ? losses->summed : losses->in_rings;

		if (counter->event->is_dummy)
			continue;
		account_for_losses(profile, file, counter, losses->in_hardware + in_ring);
		account_for_pauses(profile, file, counter);
		others -= losses->in_hardware + in_ring;
	}
	profile->lost_records += others;
	if (others)
		profile_doubt(
			profile, file, NULL,
			PARTIAL("lost-records",
				text_format(&profile->strings,
					    "%" PRIu64
					    " records were lost in recording, so samples may be "
					    "missing or in the wrong image",
					    others),
				NULL));
}

static bool read_operands(struct formula *formula, const struct perf_file *file,
			  struct cursor *cursor)
{
	const struct perf_event_attr *first = NULL;

	formula->operand_count = cursor_u32(cursor);
	if (formula->operand_count == 0 || formula->operand_count > PERFDATA_MAX_OPERANDS)
		return false;
	for (size_t i = 0; i < formula->operand_count; i++) {
		const uint32_t index = cursor_u32(cursor);

		if (index >= file->counters.count)
			return false;

		const struct perf_event_attr *const attr = &file->counters.items[index].attr;

		first = first ? first : attr;
		formula->splits_modes |= attr->exclude_kernel != first->exclude_kernel ||
					 attr->exclude_user != first->exclude_user;
		formula->operands[i] = file->counters.items[index].event;
	}
	return !cursor->failed;
}

static bool is_same(const struct formula *left, const struct formula *right)
{
	return left->steps == right->steps && left->unit == right->unit &&
	       memcmp(left->operands, right->operands, sizeof(left->operands)) == 0;
}

static bool read_formula(struct profile *profile, const struct perf_file *file,
			 struct cursor *cursor)
{
	struct formula read = { .name = pool_string(&profile->strings, cursor_string(cursor)) };

	read.unit = pool_string(&profile->strings, cursor_string(cursor));
	read.definition = pool_string(&profile->strings, cursor_string(cursor));
	read.steps = pool_string(&profile->strings, cursor_string(cursor));
	if (!read_operands(&read, file, cursor))
		return false;

	struct formula *formula = pool_find(&profile->formulas, &read.name, sizeof(read.name));

	if (!formula) {
		const int result = opev_formula_load(read.steps, read.operand_count, &read.loaded);

		if (result == -ENOMEM)
			cli_must(NULL);
		if (result < 0)
			return false;
		formula = pool_intern(&profile->formulas, &read.name, sizeof(read.name));
		*formula = read;
	}
	if (is_same(formula, &read) && formula->file_count == profile->file_count)
		formula->file_count++;
	return true;
}

void formulas_read(struct profile *profile, struct perf_file *file)
{
	if (!file->sections[PERFDATA_FEATURE_FORMULAS].size)
		return;

	struct cursor cursor;
	char *const bytes =
		perf_file_load(file, file->sections[PERFDATA_FEATURE_FORMULAS], &cursor);
	bool is_sound = bytes;

	if (bytes)
		profile->formula_seconds += (double)cursor_u64(&cursor) * 1e-9;
	for (size_t count = 0; is_sound && cursor.left; count++)
		is_sound = count < PERFDATA_MAX_FORMULAS && read_formula(profile, file, &cursor);
	if (!is_sound || cursor.failed)
		file->partial = "its formulas are damaged";
	free(bytes);
}

void goals_read(struct profile *profile, struct perf_file *file)
{
	if (!file->sections[PERFDATA_FEATURE_GOALS].size)
		return;

	struct cursor cursor = { 0 };
	char *const bytes = perf_file_load(file, file->sections[PERFDATA_FEATURE_GOALS], &cursor);
	const uint8_t exit_status = (uint8_t)cursor_u32(&cursor);

	if (profile->exit_status <= 0)
		profile->exit_status = exit_status;
	while (cursor.left && !cursor.failed)
		pool_string(&profile->rising, cursor_string(&cursor));
	if (!bytes || cursor.failed)
		file->partial = "its list of the values that should rise is damaged";
	free(bytes);
}
