/* SPDX-License-Identifier: MIT */
#include "tools/report/event_names.h"

#include "tools/perfdata/printable.h"
#include "tools/perfdata/registers.h"

#include <inttypes.h>

static const char *mode_of(const struct perf_event_attr *attr)
{
	if (attr->exclude_kernel)
		return attr->exclude_user ? ":h" : ":u";
	return attr->exclude_user ? ":k" : "";
}

/*
 * Unfinished files and some recorders' have no names. Files are merged by them, so none is
 * vague.
 */
static const char *invent_name(struct pool *strings, const struct perf_event_attr *attr)
{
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
	return text_format(strings, "%s%s", name, mode_of(attr));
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

	for (const struct perf_counter *other = file->counters; other < counter; other++)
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
	event->has_chains |= has_chains;
	event->lacks_chains |= !has_chains;
	event->has_stack_copies |= (attr->sample_type & PERF_SAMPLE_STACK_USER) != 0;
	if (unread_chains(file, attr))
		event->unread_chains = unread_chains(file, attr);
}

bool events_assign(struct profile *profile, struct perf_file *file)
{
	if (file->counter_count == 0) {
		cli_error("%s describes no events", file->name);
		return false;
	}
	for (size_t i = 0; i < file->counter_count; i++)
		assign(profile, file, &file->counters[i]);
	return true;
}
