/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_REPORT_REPORT_H
#define OPEV_TOOLS_REPORT_REPORT_H

#include "tools/report/options.h"

/* Reads the profile and writes what the options ask for. False once the reason is printed. */
bool report_run(const struct options *options);

#endif
