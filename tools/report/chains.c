/* SPDX-License-Identifier: MIT */
#include "tools/report/chains.h"

#include <inttypes.h>
#include <string.h>

enum {
	SHALLOW_FRAMES = 2,
	/* Fewer say nothing about how a program was built. */
	TELLING_SAMPLES = 200,
};

struct depths {
	uint64_t all, shallow;
};

static void warn_of_cuts(const struct event *event)
{
	if (event->cut_chains > event->truncated) {
		cli_warning("%" PRIu64
			    " call chains of %s reach the kernel's limit, so their outer "
			    "callers may be missing",
			    event->cut_chains - event->truncated, event->name);
		cli_hint("raise kernel.perf_event_max_stack before recording");
	}
	if (!event->truncated)
		return;
	cli_warning("%" PRIu64 " of %" PRIu64
		    " stacks of %s were cut short, and end in " TRUNCATED_NAME,
		    event->truncated, event->recorded.samples, event->name);
	if (event->truncated_by_size)
		cli_hint("%" PRIu64
			 " are deeper than the part that was copied; record with a larger "
			 "one, up to --call-graph dwarf,65528",
			 event->truncated_by_size);
}

bool chains_check(const struct profile *profile, const char *needed_by)
{
	bool has_chains = false;

	for (size_t i = 0; i < profile->events.count; i++) {
		const struct event *const event = profile->events.items[i];

		if (!event->is_shown)
			continue;
		if (event->unread_chains) {
			cli_error("%s has %s, which opev report cannot read", event->name,
				  event->unread_chains);
			cli_hint(
				"-l, -g and -d work; for callers, record with frame pointers (-g)");
			return false;
		}
		if (event->lacks_chains)
			cli_warning("%s was recorded without call chains%s", event->name,
				    profile->file_count > 1 ? " in one or more files" : "");
		warn_of_cuts(event);
		has_chains |= event->has_chains;
	}
	if (has_chains || !needed_by)
		return true;
	cli_error("%s needs call chains", needed_by);
	cli_hint("record with -g");
	return false;
}

/* Such a stack is whole, though it is short and the C library's frames are missing. */
static bool starts_thread(const struct function *function)
{
	static const char *const names[] = { "main", "start_thread", "_start" };

	for (size_t i = 0; function->name && i < ARRAY_LENGTH(names); i++)
		if (strcmp(function->name, names[i]) == 0)
			return true;
	return false;
}

static void add_depth(struct depths *depths, const struct stack *stack)
{
	size_t frames = 0;
	bool is_whole = false;

	for (size_t i = 0; i < stack->depth; i++) {
		const struct location *const frame = stack->frames[i];

		if (frame->key.image->key.kind >= IMAGE_NO_FILE || frame->function->is_inlined)
			continue;
		frames++;
		is_whole |= starts_thread(frame->function);
	}
	if (frames)
		depths->all += stack->tally.samples;
	if (frames && frames <= SHALLOW_FRAMES && !is_whole)
		depths->shallow += stack->tally.samples;
}

void chains_check_depth(const struct profile *profile)
{
	struct depths depths = { 0 };

	for (size_t i = 0; i < profile->stacks.count; i++) {
		const struct stack *const stack = profile->stacks.items[i];
		const struct event *const event = stack->origin->event;

		if (event->is_shown && !event->lacks_chains && !event->has_stack_copies)
			add_depth(&depths, stack);
	}
	if (depths.all < TELLING_SAMPLES || depths.shallow <= depths.all / 2)
		return;
	cli_warning("%.0f%% of the stacks stop after a frame or two, as in code that was built "
		    "without frame pointers",
		    100.0 * (double)depths.shallow / (double)depths.all);
	cli_hint("record with --call-graph dwarf, or build with -fno-omit-frame-pointer");
}
