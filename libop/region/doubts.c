/* SPDX-License-Identifier: MIT */
/* What is known against a region's values, in words. */
#include "region/collector.h"

#include <inttypes.h>

static const char *why_a_thread_failed(int error)
{
	switch (error) {
	case EMFILE:
	case ENFILE:
		return "a thread had no descriptors left for its counters; "
		       "raise the limit (ulimit -n)";
	case EACCES:
	case EPERM:
	case ENOSYS:
		return "a thread was not permitted to open its counters; run opev as the program's "
		       "user, and outside its sandbox";
	case EBADF:
		return "a thread could not read its counters: the program closed their "
		       "descriptors during the call";
	case EIO:
		return "a thread could not read its counters: a pinned event found no counter";
	default:
		return "the kernel refused a thread its counters; count fewer events";
	}
}

static bool has_had(const struct opev_collector *collector, enum mishap mishap)
{
	return collector->channel.header->mishaps & 1U << mishap;
}

static const char *const mishaps[MISHAP_KINDS] = {
	[MISHAP_VERSION] =
		"a program's marks are left out, because its libopev is of another release "
		"or word size",
	[MISHAP_NAME] = "marks whose names are empty or longer than 255 bytes are left out",
	[MISHAP_REENTERED] =
		"marks that a signal handler made in the middle of another are left out",
	[MISHAP_NO_ROOM] = "marks were lost: there is room for 131,072 names, and for 390,000 "
			   "summed over the threads that run at a time",
	[MISHAP_NO_MEMORY] = "a process's marks are left out, because it could not map the memory "
			     "that it shares with opev; raise its limits (ulimit -v, ulimit -l)",
	[MISHAP_UNREACHED] =
		"a process's marks are left out, because it could not get at the memory "
		"that it shares with opev; have its launcher keep descriptors open, or "
		"run opev as that process's user",
};

const char *calls_why_no_values(const struct opev_collector *collector, const struct calls *calls)
{
	if (has_had(collector, MISHAP_NO_ROOM))
		return mishaps[MISHAP_NO_ROOM];
	if (calls->view.calls)
		return calls->total[TOTAL_SPOILT] == calls->view.calls
			       ? why_a_thread_failed(calls->error)
			       : NULL;
	if (calls->view.open)
		return "the region was begun, but no call of it has ended";
	return calls->view.unmatched_ends && !calls->has_had_calls
		       ? "the region was ended, but never begun on that thread"
		       : NULL;
}

void calls_doubt(const void *owner, const struct event_result *result, const struct open_term *term,
		 const struct opev_term *planned, struct term_value *value)
{
	const struct opev_collector *const collector = owner;
	const struct opev_region *const region = &collector->selected->view;

	(void)result, (void)term, (void)planned;
	if (region->open && (!collector->is_interim || collector->selected->has_lost_call))
		term_value_doubt(value, PARTIAL("open-region",
						arena_printf(value->arena,
							     "region '%s' had %" PRIu64
							     " begin%s with no end; a call that "
							     "is still open is not counted",
							     region->name, region->open,
							     region->open == 1 ? "" : "s"),
						NULL));
	if (region->unmatched_ends)
		term_value_doubt(value,
				 DOUBT("unmatched-ends",
				       arena_printf(value->arena,
						    "region '%s' had %" PRIu64
						    " end%s with no begin on the same thread",
						    region->name, region->unmatched_ends,
						    region->unmatched_ends == 1 ? "" : "s"),
				       "end each region on the thread that began it"));
	if (collector->selected->total[TOTAL_SPOILT] && !region->reason)
		term_value_doubt(value,
				 PARTIAL("lost-marks",
					 why_a_thread_failed(collector->selected->error), NULL));
	/* A mark with no name belongs to no region. */
	for (enum mishap mishap = 0; mishap < MISHAP_KINDS; mishap++)
		if (mishap != MISHAP_NAME && has_had(collector, mishap))
			term_value_doubt(value, PARTIAL("lost-marks", mishaps[mishap], NULL));
}

const char *opev_collector_warning(const struct opev_collector *collector, size_t index)
{
	for (enum mishap mishap = 0; mishap < MISHAP_KINDS; mishap++)
		if (has_had(collector, mishap) && index-- == 0)
			return mishaps[mishap];
	return NULL;
}
