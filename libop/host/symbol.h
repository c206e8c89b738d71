/* SPDX-License-Identifier: MIT */
/* The symbols of a program or a library. */
#ifndef OPEV_HOST_SYMBOL_H
#define OPEV_HOST_SYMBOL_H

#include "support/elf_file.h"

/* `is_old` marks a version that no program linked today would get. The name is lent. */
typedef void symbol_fn(void *user, Elf64_Sym symbol, const char *name, bool is_old);

/*
 * Visits those of the file and, if it is stripped, of its debug file. `name` is the file's path
 * below `root`. Returns 1 if that was every symbol, 0 if only the exported ones, or -EIO.
 */
int symbols_visit(const struct elf_file *file, const char *root, const char *name, symbol_fn *visit,
		  void *user);

#endif
