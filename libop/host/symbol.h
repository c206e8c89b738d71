/* SPDX-License-Identifier: MIT */
/* The functions that a probe can be put on. */
#ifndef OPEV_HOST_SYMBOL_H
#define OPEV_HOST_SYMBOL_H

#include "base/fault.h"

/*
 * The offset in the file of the function `name`, or of `displacement` bytes into it. -ENOENT if the
 * file or the function is not there; other errors say why it cannot be probed.
 */
int symbol_file_offset(const char *path, const char *name, uint64_t displacement,
		       struct place place, uint64_t *offset, struct fault *fault);

/* Fails unless the kernel under `root` has one function `name`, or does not show its symbols. */
int symbol_check_kernel(const char *root, const char *name, struct place place,
			struct fault *fault);

#endif
