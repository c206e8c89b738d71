/* SPDX-License-Identifier: MIT */
/* GNU build ids, read without libelf, whose loading would slow every opev command. */
#ifndef OPEV_TOOLS_PERFDATA_BUILD_ID_H
#define OPEV_TOOLS_PERFDATA_BUILD_ID_H

#include "tools/common/strings.h"
#include "tools/perfdata/format.h"

/* A size of 0 is none. One too long for the profile's format counts as none. */
struct build_id {
	uint8_t size;
	uint8_t bytes[PERFDATA_BUILD_ID_MAX];
};

/* From an ELF file of either word size. */
struct build_id build_id_of_elf(int fd);
/* Of `module`, or of the kernel itself if that is NULL. `root` is the folder above sys, or "". */
struct build_id build_id_of_kernel(const char *root, const char *module);
/* Of the vDSO that the kernel gives to programs of opev's own word size. */
struct build_id build_id_of_vdso(void);

bool build_id_equal(const struct build_id *left, const struct build_id *right);

/* In hexadecimal, kept in `strings`; NULL if it is empty or all zeros. */
const char *build_id_text(struct pool *strings, const unsigned char *bytes, size_t size);

#endif
