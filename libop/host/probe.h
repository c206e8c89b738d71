/* SPDX-License-Identifier: MIT */
/* What a probe names, and the instructions that it comes to in the files that are there now. */
#ifndef OPEV_HOST_PROBE_H
#define OPEV_HOST_PROBE_H

#include "base/fault.h"
#include "support/elf_file.h"
#include "support/ids.h"

#include <sys/stat.h>

enum probe_kind { PROBE_FUNCTION, PROBE_MARKER, PROBE_KERNEL };

struct probe {
	enum probe_kind kind;
	const char *file;     /* an absolute path, or a soname; NULL in the kernel */
	const char *provider; /* a marker's */
	const char *name;     /* NULL if there is only an offset */
	uint64_t offset;
	bool has_offset, on_return, never_throws;
};

struct probe_file {
	const char *path;	 /* that opens it */
	const char *root, *name; /* of the file system that it is in, and its path there */
	bool is_mapped;		 /* it was found in a process, and not by its name */
	struct stat status;	 /* when it was searched */
};

struct probe_site {
	const struct probe_file *file; /* NULL in the kernel */
	const char *function;	       /* in the kernel; NULL for an address */
	uint64_t offset;
	uint64_t semaphore; /* the offset of the word that switches a marker on, or 0 */
};

struct probe_search {
	/* The question. */
	const struct probe *probe;
	struct arena *arena;
	struct place place;
	struct fault *fault;

	/* The answer. The function's own entry comes before those of its clones. */
	LIST_OF(struct probe_site) sites;
	const struct opev_doubt *doubts;
};

/* Either may be NULL. */
bool probe_same(const struct probe *left, const struct probe *right);

/* Makes probe->file of a path, a soname or a command, as it was typed. NULL, with errno set. */
const char *probe_name_file(struct arena *arena, const char *typed);

/*
 * Each finds at least one site, or fails: with -ENOENT if the file or the name is not there.
 * The first searches every file that has the name, and those that `processes` map under it.
 */
int probe_search_files(struct probe_search *search, const struct ids *processes);
int probe_search_kernel(struct probe_search *search, const char *root);
int probe_search_function(struct probe_search *search, const struct probe_file *file,
			  const struct elf_file *elf);
int probe_search_marker(struct probe_search *search, const struct probe_file *file,
			const struct elf_file *elf);

static inline int probe_add_site(struct probe_search *search, struct probe_site site)
{
	return LIST_ADD(search->arena, &search->sites, site) < 0 ? FAIL_NO_MEMORY(search->fault)
								 : 0;
}

#endif
