/* SPDX-License-Identifier: MIT */
/* Turns the addresses of a sample, and its copy of the stack, into the frames of a stack. */
#include "tools/profile/reader.h"

#include "tools/perfdata/spool.h"
#include "tools/symbols/unwind.h"

#include <stdlib.h>

/* More than a record has room for, in a chain and a copy of the stack together. */
enum { MAX_DEPTH = UINT16_MAX / sizeof(uint32_t) + SPOOL_STACK_BYTES / sizeof(uint32_t) + 8 };

/* PERF_CONTEXT_USER_DEFERRED, in newer kernels: the user's frames come in a later record. */
#define CONTEXT_DEFERRED ((uint64_t)-640)

/* Each holds a descriptor. */
enum { MAX_OPEN_BINARIES = 64 };

enum { KNOWN_BITS = 14 };

struct frame_maker {
	struct profile *profile;
	const struct task_history *history;
	const struct pool *deferred;
	struct jit_names *jit_names;
	struct locator locator;
	struct image *unmapped[PERF_RECORD_MISC_CPUMODE_MASK + 1], *truncated;
	const struct register_set *registers[PERF_SAMPLE_REGS_ABI_64 + 1];
	struct open_binary {
		const struct image *image;
		struct binary *binary; /* NULL if it was not found */
	} open[MAX_OPEN_BINARIES];
	size_t opened;
	/* Saves a search of the map and one of the locations, for all code but what is generated.
	 */
	struct known_address {
		uint64_t address;
		struct location *location;
		address_map map;
	} * known;

	/* Of the sample at hand. */
	const struct perf_sample *sample;
	address_map user_map, kernel_map;
	struct stack *stack;
	uint64_t *chain;
};

struct frame_maker *frames_new(const struct reader *reader)
{
	struct profile *const profile = reader->profile;
	struct frame_maker *const maker = cli_must(malloc(sizeof(*maker)));
	struct image **const unmapped = maker->unmapped;

	*maker = (struct frame_maker){
		.profile = profile,
		.history = &reader->history,
		.deferred = &reader->deferred,
		.jit_names = jit_names_new(reader),
		.locator = locator_new(reader->search, &profile->strings),
		.stack = cli_must(malloc(sizeof(struct stack) + MAX_DEPTH * sizeof(void *))),
		.known = cli_must(calloc(1 << KNOWN_BITS, sizeof(struct known_address))),
		.chain = cli_must(malloc(MAX_DEPTH * sizeof(uint64_t))),
	};
	/* Its warnings would come again when the samples are named. */
	maker->locator.is_quiet = true;
	for (size_t mode = 0; mode < ARRAY_LENGTH(maker->unmapped); mode++)
		unmapped[mode] = images_placeholder(profile, IMAGE_NO_FILE, "[unknown]");
	unmapped[PERF_RECORD_MISC_KERNEL] =
		reader->history.has_kernel_map
			? images_placeholder(profile, IMAGE_KERNEL_NO_FILE, "[kernel]")
			: images_placeholder(profile, IMAGE_KERNEL, PERFDATA_KERNEL_NAME);
	unmapped[PERF_RECORD_MISC_HYPERVISOR] =
		images_placeholder(profile, IMAGE_KERNEL_NO_FILE, "[hypervisor]");
	unmapped[PERF_RECORD_MISC_GUEST_KERNEL] =
		images_placeholder(profile, IMAGE_KERNEL_NO_FILE, "[guest.kernel]");
	unmapped[PERF_RECORD_MISC_GUEST_USER] =
		images_placeholder(profile, IMAGE_NO_FILE, "[guest.user]");
	maker->truncated = images_placeholder(profile, IMAGE_NO_FILE, TRUNCATED_NAME);
	for (uint64_t abi = PERF_SAMPLE_REGS_ABI_32; abi <= PERF_SAMPLE_REGS_ABI_64; abi++)
		maker->registers[abi] = register_set_find(reader->file.machine, abi);
	return maker;
}

void frames_free(struct frame_maker *maker)
{
	for (size_t i = 0; i < MAX_OPEN_BINARIES; i++)
		binary_close(maker->open[i].binary);
	jit_names_free(maker->jit_names);
	locator_free(&maker->locator);
	free(maker->stack);
	free(maker->chain);
	free(maker->known);
	free(maker);
}

static struct location *location_in(struct frame_maker *maker, struct image *image, uint64_t offset)
{
	struct location_key key = { .offset = offset, .fill = 0 };

	key.image = image;
	return pool_intern(&maker->profile->locations, &key, sizeof(key));
}

static struct known_address *slot_of(const struct frame_maker *maker, uint64_t address)
{
	return &maker->known[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - KNOWN_BITS)];
}

struct location *frames_known_location(const struct frame_maker *maker, address_map map,
				       uint64_t address)
{
	const struct known_address *const known = slot_of(maker, address);

	return known->address == address && known->map == map ? known->location : NULL;
}

/* NULL if the address is in no mapped code. */
static struct location *find_location(struct frame_maker *maker, unsigned mode, uint64_t address)
{
	const address_map map = mode == PERF_RECORD_MISC_USER	  ? maker->user_map
				: mode == PERF_RECORD_MISC_KERNEL ? maker->kernel_map
								  : EMPTY_ADDRESS_MAP;
	struct location *location = frames_known_location(maker, map, address);
	const struct code_mapping *const mapping =
		location ? NULL : address_map_find(&maker->history->maps, map, address);

	if (!mapping)
		return location;

	struct image *const function =
		mapping->may_be_generated
			? jit_names_find(maker->jit_names, maker->sample, mapping, address)
			: NULL;

	if (function)
		return location_in(maker, function, address);
	location = location_in(maker, mapping->image, address + mapping->offset - mapping->start);
	if (!mapping->may_be_generated)
		*slot_of(maker, address) = (struct known_address){ address, location, map };
	return location;
}

/* Returns whether the address is in mapped code. */
static bool add_frame(struct frame_maker *maker, unsigned mode, uint64_t address)
{
	struct location *const location = find_location(maker, mode, address);
	struct image *const unmapped = maker->unmapped[mode];
	struct stack *const stack = maker->stack;

	if (location)
		stack->frames[stack->depth++] = location;
	else if (stack->depth == 0)
		stack->frames[stack->depth++] = location_in(maker, unmapped, address);
	/* Code without frame pointers leaves garbage in a chain. A run of it is one frame. */
	else if (stack->depth == 1 || stack->frames[stack->depth - 1]->key.image != unmapped)
		stack->frames[stack->depth++] = location_in(maker, unmapped, 0);
	return location != NULL;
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

static struct cursor deferred_chain(const struct frame_maker *maker, uint64_t cookie)
{
	static const uint64_t lost = PERFDATA_CHAIN_LOST;
	const struct deferred_chain *const found =
		pool_find(maker->deferred, &cookie, sizeof(cookie));

	return found ? (struct cursor){ found->addresses, found->size, false }
		     : (struct cursor){ (const char *)&lost, sizeof(lost), false };
}

static void add_chain(struct frame_maker *maker, unsigned sample_mode, struct cursor chain)
{
	const struct perf_counter *const counter = maker->sample->counter;
	const unsigned limit = counter->attr.sample_max_stack;
	unsigned mode = sample_mode, depth = 0;
	bool starts_chain = true, starts_context = true, ends_in_code = true;

	while (chain.left) {
		const uint64_t address = cursor_u64(&chain);

		if (address == CONTEXT_DEFERRED) {
			chain = deferred_chain(maker, cursor_u64(&chain));
			mode = PERF_RECORD_MISC_USER;
			starts_context = true;
			continue;
		}
		if (address >= PERF_CONTEXT_MAX) {
			mode = mode_of_context(address);
			starts_context = true;
			continue;
		}
		if (address == PERFDATA_CHAIN_LOST || address == PERFDATA_CHAIN_PAST_COPY) {
			maker->stack->frames[maker->stack->depth++] =
				location_in(maker, maker->truncated, 0);
			counter->event->cut_chains++;
			counter->event->truncated++;
			counter->event->truncated_by_size += address == PERFDATA_CHAIN_PAST_COPY;
			return;
		}
		/* The limit does not hold for what was unwound. */
		depth += mode != PERF_RECORD_MISC_USER || !attr_is_unwound(&counter->attr);
		/*
		 * A chain starts with the sample's own frame, and a context with the interrupted
		 * instruction. The rest are return addresses, which may lie past their function.
		 */
		if (!(starts_chain && mode == sample_mode))
			ends_in_code = address && add_frame(maker, mode,
							    starts_context ? address : address - 1);
		starts_chain = starts_context = false;
	}
	/* Garbage often loops until the limit, and a higher one would not help. */
	counter->event->cut_chains +=
		ends_in_code && depth == (limit ? limit : PERF_MAX_STACK_DEPTH);
}

/* Rules outlast their binary, so the one that was opened first makes room. */
static struct binary *binary_of(struct frame_maker *maker, const struct image *image)
{
	for (size_t i = 0; i < MAX_OPEN_BINARIES; i++)
		if (maker->open[i].image == image)
			return maker->open[i].binary;

	struct open_binary *const slot = &maker->open[maker->opened++ % MAX_OPEN_BINARIES];

	binary_close(slot->binary);
	*slot = (struct open_binary){ image, locate(&maker->locator, image, false).binary };
	return slot->binary;
}

static const struct unwind_rule *find_rule(struct frame_maker *maker, struct location_key where)
{
	const uint64_t kind = where.image->key.kind;

	if (kind == IMAGE_GENERATED)
		return jit_names_rule(maker->jit_names,
				      maker->registers[maker->sample->registers_abi], where.offset);
	if (kind == IMAGE_NO_FILE)
		return &unwind_by_frame_pointer;

	struct binary *const binary = binary_of(maker, where.image);
	uint64_t address;

	/* A frame pointer left by some caller further out would skip frames unnoticed. */
	if (!binary || !binary_address(binary, where.offset, &address))
		return &unwind_lost;
	return binary_unwind_rule(binary, address, &maker->profile->unwind_rules);
}

/* NULL if the address is in no mapped code. */
static const struct unwind_rule *rule_at(struct frame_maker *maker, uint64_t address)
{
	struct location *const location = find_location(maker, PERF_RECORD_MISC_USER, address);

	if (location && !location->rule)
		location->rule = find_rule(maker, location->key);
	return location ? location->rule : NULL;
}

/* The kernel's chain holds for as long as each function keeps a frame pointer. */
static enum unwind_result follow_chain(struct frame_maker *maker, const struct unwinding *state,
				       uint64_t **end)
{
	const size_t place = unwind_place_in_chain(state);
	struct cursor chain = maker->sample->chain;

	while (chain.left && cursor_u64(&chain) != PERF_CONTEXT_USER)
		continue;
	cursor_take(&chain, place * sizeof(uint64_t));
	while (place && chain.left) {
		const uint64_t address = cursor_u64(&chain);
		const struct unwind_rule *const rule = rule_at(maker, address - 1);

		if (!rule)
			break;
		*(*end)++ = address;
		if (rule == &unwind_outermost)
			return UNWIND_OUTERMOST;
		if (!unwind_keeps_frame_pointer(state->set, rule))
			break;
	}
	return UNWIND_PAST_COPY;
}

/* Each address after the first is just past its instruction, as a return address is. */
static enum unwind_result unwind(struct frame_maker *maker, uint64_t **end)
{
	const struct perf_sample *const sample = maker->sample;
	const struct register_set *const set =
		sample->registers_abi < ARRAY_LENGTH(maker->registers)
			? maker->registers[sample->registers_abi]
			: NULL;
	enum unwind_result result = UNWIND_CALLER;
	struct unwinding state;

	if (!set || !unwind_start(&state, set, sample))
		return UNWIND_LOST;
	for (bool is_first = true; result == UNWIND_CALLER; is_first = false) {
		const uint64_t address = state.is_interrupted ? state.pc : state.pc - 1;
		const struct unwind_rule *const rule = rule_at(maker, address);

		if (rule || is_first)
			*(*end)++ = address + !is_first;
		if (!rule)
			return UNWIND_LOST;

		const bool is_return = !state.is_interrupted;

		result = unwind_step(&state, rule);
		/* A handler returns to the very start of the code that ends a signal. */
		(*end)[-1] += is_return && state.is_interrupted;
	}
	return result == UNWIND_PAST_COPY ? follow_chain(maker, &state, end) : result;
}

struct cursor frames_unwind(struct frame_maker *maker, const struct perf_sample *sample,
			    unsigned mode, const struct task_state *process)
{
	uint64_t *end = maker->chain;

	/* A guest's samples have the host's registers. */
	if (!sample->registers_abi ||
	    (mode != PERF_RECORD_MISC_USER && mode != PERF_RECORD_MISC_KERNEL))
		return sample->chain;
	maker->sample = sample;
	maker->user_map = process->map;
	for (struct cursor chain = sample->chain; chain.left; end++)
		if ((*end = cursor_u64(&chain)) == PERF_CONTEXT_USER)
			break;
	*end++ = PERF_CONTEXT_USER;

	const enum unwind_result result = unwind(maker, &end);

	/* A short copy ended at a page that was not there, and more room would not help. */
	if (result != UNWIND_OUTERMOST)
		*end++ = result == UNWIND_PAST_COPY &&
					 sample->stack.left >
						 sample->counter->attr.sample_stack_user / 2
				 ? PERFDATA_CHAIN_PAST_COPY
				 : PERFDATA_CHAIN_LOST;
	return (struct cursor){ (const char *)maker->chain,
				(size_t)(end - maker->chain) * sizeof(*end), false };
}

struct stack *frames_of_sample(struct frame_maker *maker, const struct perf_sample *sample,
			       unsigned mode, const struct task_state *process, bool wants_callers)
{
	maker->sample = sample;
	maker->user_map = process->map;
	if (mode == PERF_RECORD_MISC_KERNEL || wants_callers)
		maker->kernel_map = history_state(maker->history, KERNEL_PID, sample->time)->map;
	maker->stack->depth = 0;
	add_frame(maker, mode, sample->address);
	if (wants_callers)
		add_chain(maker, mode, frames_unwind(maker, sample, mode, process));
	return maker->stack;
}
