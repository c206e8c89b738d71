/* SPDX-License-Identifier: MIT */
/*
 * Steps from a frame to its caller in a copy of the stack. libdw finds the call frame information
 * for an address; that is turned into a rule once, and the rule serves every sample there.
 */
#ifndef OPEV_TOOLS_SYMBOLS_UNWIND_H
#define OPEV_TOOLS_SYMBOLS_UNWIND_H

#include "tools/perfdata/perf_file.h"
#include "tools/perfdata/registers.h"

#include <elfutils/libdw.h>

struct unwind_rule;

struct unwinding {
	const struct register_set *set;
	uint64_t pc;
	bool is_interrupted; /* `pc` is an instruction to come, and not a return address */
	uint64_t values[DWARF_REGISTERS];
	bool is_known[DWARF_REGISTERS];
	struct cursor stack;
	uint64_t stack_address;
	size_t steps_left;
	uint64_t first_frame, last_frame; /* frame pointers: the sample's; the last step's, or 0 */
	bool came_by_frame_pointer;
};

enum unwind_result {
	UNWIND_CALLER,
	UNWIND_OUTERMOST,
	UNWIND_PAST_COPY, /* the caller is in a part of the stack that was not copied */
	UNWIND_LOST,
};

/* Rules are kept in `rules`, a pool that starts as all zeros. */
const struct unwind_rule *unwind_rule_of_frame(struct pool *rules, Dwarf_Frame *frame);
/* For an address in generated code, from an .eh_frame that stands at `table_address`; or NULL. */
const struct unwind_rule *unwind_rule_of_table(struct pool *rules, const struct register_set *set,
					       struct span table, uint64_t table_address,
					       uint64_t address);
/* For code without call frame information, which at best keeps a frame pointer. */
extern const struct unwind_rule unwind_by_frame_pointer;
/* For a linker's stub, which is like the first instruction of a function. */
extern const struct unwind_rule unwind_just_called;
/* For where a program starts, and for code of which nothing is known. */
extern const struct unwind_rule unwind_outermost, unwind_lost;

/* False if the sample lacks the registers. */
bool unwind_start(struct unwinding *state, const struct register_set *set,
		  const struct perf_sample *sample);
enum unwind_result unwind_step(struct unwinding *state, const struct unwind_rule *rule);

bool unwind_keeps_frame_pointer(const struct register_set *set, const struct unwind_rule *rule);
/*
 * After a step that went past the copy: the index of the caller that it sought among the user's
 * addresses in the kernel's chain, or 0 if it is not there.
 */
size_t unwind_place_in_chain(const struct unwinding *state);

#endif
