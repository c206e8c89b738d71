/* SPDX-License-Identifier: MIT */
#include "resolve/plan.h"

#include <sys/param.h>

int opev_counter_attr(const struct opev_counter *counter, struct perf_event_attr *attr,
		      size_t attr_size)
{
	const char *const bytes = (const char *)&counter->attr;
	const size_t size = MIN(attr_size, sizeof(counter->attr));

	if (attr_size < PERF_ATTR_SIZE_VER0 || attr_size > UINT32_MAX)
		return -EINVAL;
	for (size_t i = size; i < sizeof(counter->attr); i++)
		if (bytes[i])
			return -EINVAL;
	memset(mempcpy(attr, bytes, size), 0, attr_size - size);
	attr->size = (uint32_t)attr_size;
	return counter->filter || counter->native.probe ? -ENOTSUP : 0;
}

const char *opev_counter_filter(const struct opev_counter *counter)
{
	return counter->filter;
}

const char *opev_counter_probe(const struct opev_counter *counter)
{
	return counter->native.probe;
}

static bool are_same(const char *left, const char *right)
{
	return left && right ? strcmp(left, right) == 0 : left == right;
}

bool opev_counter_same(const struct opev_counter *left, const struct opev_counter *right)
{
	/* Every byte of an attr is cleared before it is filled in. */
	const void *const left_attr = &left->attr, *const right_attr = &right->attr;

	return memcmp(left_attr, right_attr, sizeof(left->attr)) == 0 &&
	       left->flags == right->flags && counters_trace_alike(left, right);
}

bool counters_trace_alike(const struct opev_counter *left, const struct opev_counter *right)
{
	return are_same(left->filter, right->filter) &&
	       are_same(left->native.probe, right->native.probe);
}

const char *opev_counter_pmu(const struct opev_counter *counter)
{
	if (counter->pmu)
		return counter->pmu->name;
	if (counter->attr.type == PERF_TYPE_BREAKPOINT)
		return "breakpoint";
	return counter->attr.type == PERF_TYPE_SOFTWARE ? "software" : "tracepoint";
}

const char *opev_counter_cpus(const struct opev_counter *counter)
{
	return counter->pmu ? counter->pmu->cpus : NULL;
}

unsigned opev_counter_flags(const struct opev_counter *counter)
{
	return counter->flags;
}

bool opev_counter_tracepoint(const struct opev_counter *counter, const char **system,
			     const char **name)
{
	if (!counter->native.system)
		return false;
	*system = counter->native.system;
	*name = counter->native.name + strlen(*system) + 1;
	return true;
}

const struct builtin *counter_generic(const struct opev_counter *counter)
{
	if (counter->attr.type != PERF_TYPE_HARDWARE && counter->attr.type != PERF_TYPE_HW_CACHE)
		return NULL;
	return builtin_by_code(counter->attr.type, counter->attr.config & PERF_HW_EVENT_MASK);
}

bool counter_native_config(const struct opev_counter *counter, uint64_t config[CONFIG_WORDS])
{
	const struct builtin *const generic = counter_generic(counter);
	struct arena scratch = { 0 };
	struct place from;

	config[0] = counter->attr.config;
	config[1] = counter->attr.config1;
	config[2] = counter->attr.config2;

	const bool is_known = !generic || find_generic_code(counter->ctx, counter->core, &scratch,
							    generic, config, &from);

	arena_release(&scratch);
	return is_known;
}

int opev_counter_field(const struct opev_counter *counter, const char *field, uint64_t *value)
{
	uint64_t config[CONFIG_WORDS];
	const int result = load_fields(counter->ctx, counter->core, counter->pmu);

	if (result < 0)
		return result;

	const struct field *const found = find_field(counter->pmu, span_of(field));

	if (!found || !counter_native_config(counter, config))
		return -ENOENT;
	*value = bits_get(found->bits, config);
	return 0;
}
