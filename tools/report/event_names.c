/* SPDX-License-Identifier: MIT */
#include "tools/report/event_names.h"

#include "tools/perfdata/printable.h"

#include <inttypes.h>

/* An unfinished file of perf's has no names. */
static const char *invent_name(struct pool *strings, const struct perf_event_attr *attr)
{
	const char *const name = opev_generic_name(attr->type, attr->config);
	const char *const mode = attr->exclude_kernel ? ":u" : attr->exclude_user ? ":k" : "";

	if (name)
		return text_format(strings, "%s%s", name, mode);
	return text_format(strings, "type=%" PRIu32 "/config=0x%" PRIx64 "%s", attr->type,
			   (uint64_t)attr->config, mode);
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

static const char *unread_chains(const struct perf_event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		return "DWARF stack dumps (--call-graph dwarf)";
	if ((attr->sample_type & PERF_SAMPLE_BRANCH_STACK) &&
	    (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
		return "LBR call stacks (--call-graph lbr)";
	return NULL;
}

static void assign(struct profile *profile, const struct perf_file *file,
		   struct perf_counter *counter)
{
	const struct perf_event_attr *const attr = &counter->attr;

	if (!counter->name)
		counter->name = invent_name(&profile->strings, attr);

	const struct event_key key = { counter->name, count_earlier_twins(file, counter) };
	struct event *const event = pool_intern(&profile->events, &key, sizeof(key));

	counter->event = event;
	event->name = key.repeat
			      ? text_format(&profile->strings, "%s#%zu", key.name, key.repeat + 1)
			      : key.name;
	event->is_dummy = attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
	event->has_chains |= (attr->sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
	event->lacks_chains |= !(attr->sample_type & PERF_SAMPLE_CALLCHAIN);
	if (unread_chains(attr))
		event->unread_chains = unread_chains(attr);
}

bool events_assign(struct profile *profile, struct perf_file *file)
{
	if (file->counter_count == 0) {
		text_error("%s describes no events", file->name);
		return false;
	}
	for (size_t i = 0; i < file->counter_count; i++)
		assign(profile, file, &file->counters[i]);
	return true;
}
