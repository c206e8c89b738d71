/* SPDX-License-Identifier: MIT */
#include "tools/run/swaps.h"

#include "tools/common/cli.h"

/* On a hybrid CPU, the upper half of a generic event's config may name the PMU. */
#define PMU_BITS (~(uint64_t)UINT32_MAX)

static struct perf_event_attr attr_of(const struct opev_counter *counter)
{
	struct perf_event_attr attr;

	opev_counter_attr(counter, &attr, sizeof(attr));
	return attr;
}

static bool is_core(const struct opev_counter *counter)
{
	return opev_counter_flags(counter) & OPEV_COUNTER_CORE;
}

static bool is_generic(uint32_t type)
{
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

unsigned swaps_modes(const struct opev_term *term)
{
	/* In a program that asks for user mode, an event of the kernel's would read 0. */
	return opev_term_flags(term) & (OPEV_TERM_MODES_CHOSEN | OPEV_TERM_KERNEL_ONLY)
		       ? opev_term_modes(term)
		       : 0;
}

/* The one-bit fields on which the event has a say. */
static uint64_t chosen_bits(const struct opev_term *term, const struct perf_event_attr *attr)
{
	struct perf_event_attr mask = { .exclude_idle = attr->exclude_idle };

	if (swaps_modes(term))
		mask.exclude_user = mask.exclude_kernel = mask.exclude_hv = 1;
	if (attr->exclude_host || attr->exclude_guest)
		mask.exclude_host = mask.exclude_guest = 1;
	if (attr->precise_ip)
		mask.precise_ip = 3;
	return attr_bits(&mask);
}

/* `swap` has the stand-in's words and the tally. */
static void add_swap(struct launch *launch, struct swap swap, const struct opev_term *term,
		     const struct opev_counter *counter, unsigned flags)
{
	const struct perf_event_attr attr = attr_of(counter);

	swap.words[SWAP_TYPE] = attr.type;
	swap.words[SWAP_CONFIG] = attr.config;
	swap.words[SWAP_CONFIG1] = attr.config1;
	swap.words[SWAP_CONFIG2] = attr.config2;
	swap.words[SWAP_BP_TYPE] = attr.bp_type;
	swap.words[SWAP_BITS_MASK] = chosen_bits(term, &attr);
	swap.words[SWAP_BITS] = attr_bits(&attr) & swap.words[SWAP_BITS_MASK];
	swap.words[SWAP_FLAGS] = flags;
	CLI_APPEND(&launch->swaps, swap);
}

/* For a stand-in that names no kind of core: the kernel takes the first that suits the CPU. */
static void add_each_counter(struct launch *launch, struct swap swap, const struct opev_term *to)
{
	const bool is_by_kind =
		opev_term_counter(to, 1) || (opev_term_flags(to) & OPEV_TERM_SOME_CORES);
	const struct opev_counter *counter;

	for (size_t i = 0; (counter = opev_term_counter(to, i)); i++)
		add_swap(launch, swap, to, counter,
			 (is_by_kind ? SWAP_ONE_KIND : 0U) |
				 (opev_term_counter(to, i + 1) ? SWAP_HAS_FALLBACK : 0U));
}

static void add_for_kind(struct launch *launch, struct swap swap, const char *pmu, bool is_first,
			 const struct opev_term *to)
{
	const struct opev_counter *const first = opev_term_counter(to, 0), *counter;

	/* A program adds the kinds up, and an event that is on no core sees all of them. */
	if (!is_core(first)) {
		add_swap(launch, swap, to, first, is_first ? 0 : SWAP_NEEDS_CPU);
		return;
	}
	for (size_t i = 0; (counter = opev_term_counter(to, i)); i++)
		if (strcmp(opev_counter_pmu(counter), pmu) == 0)
			break;
	add_swap(launch, swap, to, counter ? counter : first, counter ? 0 : SWAP_ABSENT);
}

static struct swap swap_from(uint32_t type, uint64_t config, size_t tally)
{
	return (struct swap){
		{ [SWAP_FROM_TYPE] = type, [SWAP_FROM_CONFIG] = config, [SWAP_TALLY] = tally }
	};
}

void swaps_add(struct launch *launch, const struct swap_source *from, const struct opev_term *to,
	       size_t tally)
{
	if (!from->term) {
		add_each_counter(launch, swap_from(from->type, from->config, tally), to);
		return;
	}

	const struct opev_counter *counter = opev_term_counter(from->term, 0);
	const struct perf_event_attr first = attr_of(counter);
	const bool has_kinds = opev_term_counter(from->term, 1) != NULL;

	if (!has_kinds && !(is_core(counter) && opev_counter_cpus(counter))) {
		struct swap swap = swap_from(first.type, first.config, tally);

		swap.words[SWAP_FROM_IGNORED] = is_generic(first.type) ? PMU_BITS : 0;
		add_each_counter(launch, swap, to);
		return;
	}
	for (size_t i = 0; (counter = opev_term_counter(from->term, i)); i++) {
		const struct perf_event_attr attr = attr_of(counter);

		add_for_kind(launch, swap_from(attr.type, attr.config, tally),
			     opev_counter_pmu(counter), i == 0, to);
	}
	if (has_kinds && is_generic(first.type))
		add_each_counter(launch, swap_from(first.type, first.config & ~PMU_BITS, tally),
				 to);
}

bool swaps_overlap(const struct swap *left, const struct swap *right)
{
	const uint64_t ignored = left->words[SWAP_FROM_IGNORED] | right->words[SWAP_FROM_IGNORED];

	return left->words[SWAP_FROM_TYPE] == right->words[SWAP_FROM_TYPE] &&
	       !((left->words[SWAP_FROM_CONFIG] ^ right->words[SWAP_FROM_CONFIG]) & ~ignored);
}
