/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_REPORT_DEMANGLE_H
#define OPEV_TOOLS_REPORT_DEMANGLE_H

#include "tools/perfdata/pool.h"

#include <stdbool.h>

/* Smart names leave out the standard library's default template arguments. */
enum demangling { DEMANGLE_NORMAL, DEMANGLE_NONE, DEMANGLE_SMART };

/*
 * The name that a C++ or Rust symbol stands for, or any other symbol as it is; kept in
 * `strings`.
 */
const char *demangle(struct pool *strings, const char *symbol, enum demangling how);
/* Whether `name` is a demangled function without its parameters, and maybe more decoration. */
bool demangled_is_named(const char *demangled, const char *name);

#endif
