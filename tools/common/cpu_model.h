/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_COMMON_CPU_MODEL_H
#define OPEV_TOOLS_COMMON_CPU_MODEL_H

#include <opev.h>

/* x86's "model name", or POWER's "cpu". Arm has only numbers, which the CPU type stands for. */
const char *cpu_model(const struct opev_ctx *ctx);

#endif
