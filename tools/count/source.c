/* SPDX-License-Identifier: MIT */
#include "tools/count/source.h"

#include "tools/cli.h"
#include "tools/session/cpus.h"

#include <stdlib.h>
#include <string.h>

bool meter_is_core(const struct meter *meter)
{
	return opev_counter_flags(meter->counter) & OPEV_COUNTER_CORE;
}

bool source_is_level(const struct source *source)
{
	return opev_term_flags(source->term) & OPEV_TERM_SNAPSHOT;
}

bool source_lacks_kernel(const struct source *source)
{
	return source->user_only.cause && !counter_is_clock(&source->meters[0].attr);
}

static void keep_one_cpu_per_package(const struct opev_ctx *ctx, struct ids *cpus)
{
	struct ids packages = { 0 }, kept = { 0 };

	for (size_t i = 0; i < cpus->count; i++) {
		const int package = cpus_domain(ctx, cpus->items[i], DOMAIN_PACKAGE);

		if (!ids_has(&packages, package))
			ids_add(&kept, cpus->items[i]);
		ids_add(&packages, package);
	}
	ids_free(&packages);
	ids_free(cpus);
	*cpus = kept;
}

static void place_meter(const struct sources *sources, struct meter *meter, const struct ids *among,
			const struct ids *kinds)
{
	const struct source *const source = meter->source;

	cpus_of_counter(meter->counter, among, &meter->cpus);
	if (kinds && meter_is_core(meter) && !ids_has_all(kinds, &meter->cpus))
		ids_free(&meter->cpus);
	if (!source->on_tasks && (opev_term_flags(source->term) & OPEV_TERM_PER_PACKAGE))
		keep_one_cpu_per_package(sources->ctx, &meter->cpus);
}

static void check_coverage(struct source *source, const struct ids *wanted)
{
	struct ids seen = { 0 };

	for (size_t i = 0; i < source->meter_count; i++)
		ids_add_all(&seen, &source->meters[i].cpus);
	if (seen.count == 0 && !source->refusal.cause)
		source->refusal = (struct refusal){
			.cause = cli_format("it works on none of the CPUs being counted"),
			.remedy = cli_format("choose CPUs that have this event's PMU"),
		};
	else if (seen.count < wanted->count && meter_is_core(&source->meters[0]))
		source->only_cpus = ids_format(&seen);
	ids_free(&seen);
	for (size_t i = 0; source->on_tasks && i < source->meter_count; i++)
		source->meters[i].witnessed = source->only_cpus || source->meters[i].attr.pinned;
}

struct source *source_new(const struct sources *sources, const struct opev_term *term,
			  const struct ids *cpus, const struct ids *kinds)
{
	struct source *const source = cli_must(calloc(1, sizeof(*source)));

	source->term = term;
	source->machine_wide =
		opev_counter_flags(opev_term_counter(term, 0)) & OPEV_COUNTER_MACHINE_WIDE;
	source->on_tasks = !source->machine_wide && cpus->count == 0;
	do
		source->meter_count++;
	while (opev_term_counter(term, source->meter_count));
	source->meters = cli_must(calloc(source->meter_count, sizeof(*source->meters)));

	const struct ids *const among =
		source->machine_wide || source->on_tasks ? &sources->online : cpus;

	for (size_t i = 0; i < source->meter_count; i++) {
		struct meter *const meter = &source->meters[i];

		meter->source = source;
		meter->counter = opev_term_counter(term, i);
		if (!source->refusal.cause)
			source->refusal = counter_refuse_foreign(sources->ctx, meter->counter);
		if (opev_counter_attr(meter->counter, &meter->attr, sizeof(meter->attr)) < 0 &&
		    !source->refusal.cause)
			source->refusal.cause = cli_format(
				"it needs newer kernel headers than opev was built with");
		place_meter(sources, meter, among, kinds);
	}
	check_coverage(source, among);
	/* The kernel would add up the levels that a task's children last saw. */
	if (source->on_tasks && source_is_level(source) && !source->refusal.cause)
		source->refusal = (struct refusal){
			.cause = cli_format(
				"it is a level, which belongs to a CPU and not to a task"),
			.remedy = cli_format("count CPUs, with -s or -C"),
		};
	return source;
}

static void source_free(struct source *source)
{
	for (size_t i = 0; i < source->meter_count; i++) {
		ids_free(&source->meters[i].cpus);
		ids_free(&source->meters[i].places);
		free(source->meters[i].history);
	}
	free(source->meters);
	free(source->only_cpus);
	refusal_free(&source->refusal);
	refusal_free(&source->user_only);
	ids_free(&source->places);
	free(source->splits);
	free(source);
}

struct source *sources_add(struct sources *sources, struct source *source)
{
	struct source **end = &sources->first;

	source->cluster = ++sources->clusters;
	for (; *end; end = &(*end)->next)
		if (source->braces && (*end)->braces == source->braces)
			source->cluster = (*end)->cluster;
	*end = source;
	return source;
}

static bool meters_are_equal(const struct meter *left, const struct meter *right)
{
	/* The library clears every byte of an attr before it fills it in. */
	const void *const left_bytes = &left->attr, *const right_bytes = &right->attr;

	return memcmp(left_bytes, right_bytes, sizeof(left->attr)) == 0 &&
	       opev_counter_flags(left->counter) == opev_counter_flags(right->counter) &&
	       ids_equal(&left->cpus, &right->cpus);
}

static bool sources_are_equal(const struct source *left, const struct source *right)
{
	if (left->braces != right->braces || left->on_tasks != right->on_tasks ||
	    left->meter_count != right->meter_count)
		return false;
	for (size_t i = 0; i < left->meter_count; i++)
		if (!meters_are_equal(&left->meters[i], &right->meters[i]))
			return false;
	return true;
}

struct source *sources_share(struct sources *sources, struct source *source)
{
	for (struct source *other = sources->first; other; other = other->next) {
		if (sources_are_equal(other, source)) {
			source_free(source);
			return other;
		}
	}
	return sources_add(sources, source);
}

void sources_join_clusters(struct sources *sources, unsigned kept, unsigned joining)
{
	for (struct source *source = sources->first; source; source = source->next)
		if (source->cluster == joining)
			source->cluster = kept;
}

void sources_free(struct sources *sources)
{
	while (sources->first) {
		struct source *const source = sources->first;

		sources->first = source->next;
		source_free(source);
	}
	ids_free(&sources->online);
	ids_free(&sources->cpus);
}
