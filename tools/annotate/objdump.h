/* SPDX-License-Identifier: MIT */
/* Has objdump, or a program that takes its options, disassemble part of a file. */
#ifndef OPEV_TOOLS_ANNOTATE_OBJDUMP_H
#define OPEV_TOOLS_ANNOTATE_OBJDUMP_H

#include "tools/report/options.h"

/* The text is lent for the length of the call. */
typedef void objdump_fn(void *user, uint64_t address, const char *text);

/* `command` is the program and the user's options. False once the reason is printed. */
bool objdump_run(const struct words *command, const char *file, uint64_t start, uint64_t end,
		 objdump_fn *take_instruction, void *user);

#endif
