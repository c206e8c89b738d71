/* SPDX-License-Identifier: MIT */
/* Tells from a file's records what code was mapped, and how to know it again. */
#ifndef OPEV_TOOLS_REPORT_IMAGES_H
#define OPEV_TOOLS_REPORT_IMAGES_H

#include "tools/perfdata/perf_file.h"
#include "tools/report/address_map.h"
#include "tools/report/profile.h"

/* A mapping as its record has it. */
struct mapped_code {
	uint64_t start, length, offset;
	uint64_t inode, generation;
	const char *name, *build_id;
	uint32_t pid;
	bool is_kernel, is_symbol;
};

/* Reads an MMAP, MMAP2 or KSYMBOL record. False if it maps none of the host's code. */
bool images_read_code(struct mapped_code *code, const struct perf_file *file,
		      const struct perf_event_header *header, struct cursor *record);
/* With `path_is_shared`, the build id that the file lists for the path is not trusted. */
struct code_mapping images_mapping(struct profile *profile, const struct perf_file *file,
				   const struct mapped_code *code, uint64_t time,
				   bool path_is_shared);
/* Stands for code of which only the name is known. */
struct image *images_placeholder(struct profile *profile, enum image_kind kind, const char *name);

#endif
