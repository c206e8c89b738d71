/* SPDX-License-Identifier: MIT */
/*
 * The probes of the open groups. A probe's attr names the kernel's PMU for probes, which has one
 * site and cannot be inherited. So wherever tracefs can be written, it is opened as a tracepoint.
 */
#ifndef OPEV_COUNT_PROBES_H
#define OPEV_COUNT_PROBES_H

#include "count/events.h"

/* Finds the counter's sites in the files that its target has, and places them. */
struct opev_refusal probe_place(struct open_groups *groups, const struct opev_counter *planned);
/* Its tracepoint, or 0 if it is no probe or must go through its PMU. */
uint64_t probe_tracepoint(const struct open_groups *groups, const struct opev_counter *planned);
/* What is known against its counts, as of the last review. */
const struct opev_doubt *probe_doubts(const struct open_groups *groups,
				      const struct opev_counter *planned);

/* Beside a return probe, adds one on the calls, which tells whether returns are missing. */
void probe_add_witness(struct open_groups *groups, struct open_term *term);
/* Before a group opens: keeps the kernel from taking its probes out of the target's children. */
void probes_anchor(struct open_groups *groups, const struct open_group *group);

/* Looks at whether the files have changed, and gives the terms their probes' doubts. */
void probes_review(struct open_groups *groups);
/* After that, for each value. */
void probe_amend(const struct open_groups *groups, const struct open_term *term, int site,
		 struct term_value *value);

/* After the counters are closed. */
void probes_remove(struct open_groups *groups);

#endif
