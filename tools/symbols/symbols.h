/* SPDX-License-Identifier: MIT */
/* From an address to a name: the symbols of the very code that was recorded, and no other. */
#ifndef OPEV_TOOLS_SYMBOLS_SYMBOLS_H
#define OPEV_TOOLS_SYMBOLS_SYMBOLS_H

#include "tools/symbols/kernel_table.h"

#include <pthread.h>
#include <time.h>

/* How far kallsyms is read: to the start of the kernel's text, to its end, or with the modules. */
enum kallsyms_extent { KALLSYMS_UNREAD, KALLSYMS_START, KALLSYMS_TEXT, KALLSYMS_ALL };

/* What /proc and /sys say about a kernel and its modules. */
struct kernel {
	const char *root; /* above proc and sys; "" for the running kernel */
	struct pool *strings;
	enum kallsyms_extent extent;
	bool shows_addresses, has_reader;
	pthread_t reader;
	size_t hidden_count;
	struct kernel_part *core; /* NULL until the start of kallsyms is read */
	struct pool parts;
};

struct kernel kernel_new(const char *root, struct pool *strings);
void kernel_free(struct kernel *kernel);

/* Unless its symbols are kept, starts to read them on a thread. `kernel` must then not move. */
void kernel_read_ahead(struct kernel *kernel, bool with_modules);

/* Whether kallsyms can be read, and shows this user the addresses. */
bool kernel_shows_addresses(struct kernel *kernel);

/* In these, `module` is a name such as "[ext4]", or NULL for the kernel itself. */

/* NULL if it is not known. */
const char *kernel_build_id(const struct kernel *kernel, const char *module);
/* NULL if kallsyms cannot be read, hides the addresses, or has no such module. */
const struct kernel_table *kernel_symbols(struct kernel *kernel, const char *module);
/* Where a module is loaded, or else where the kernel has `symbol`; 0 if that is not known. */
uint64_t kernel_address(struct kernel *kernel, const char *module, const char *symbol);

enum image_kind {
	IMAGE_FILE,
	IMAGE_VDSO,
	IMAGE_GENERATED, /* the functions of one name that programs made as they ran */
	IMAGE_NO_FILE,
	/* The kernel's, from here on. */
	IMAGE_KERNEL,
	IMAGE_MODULE,
	IMAGE_KERNEL_SYMBOL, /* one function that the kernel made, such as a BPF program */
	IMAGE_KERNEL_NO_FILE,
};

/* One version of some code. Fields that tell nothing about its kind are zero. */
struct image_key {
	uint64_t kind; /* enum image_kind */
	/* What identifies it where there is no build id. */
	uint64_t inode, generation, load_address;
	const char *kernel_build_id;
	const char *path, *build_id;
	const char *symbol; /* which offsets are counted from */
};

struct image {
	struct timespec mapped; /* first; at the latest, when the profile was last written */
	bool is_undated;	/* some profile does not say when */
	uint32_t pids[2];	/* the first and the last process that mapped it */
	uint64_t code_offset, code_length; /* of the last mapping */
	const char *vmlinux;		   /* as given to opev record */
	const char *file;		   /* where profile_resolve() found it, if it did */
	void *waiting;			   /* for the caller: what it has yet to look up there */
	struct image_key key;
};

static inline bool is_later(struct timespec time, struct timespec than)
{
	return time.tv_sec != than.tv_sec ? time.tv_sec > than.tv_sec : time.tv_nsec > than.tv_nsec;
}

/* Texts are NULL if not given. */
struct search_options {
	const char *root, *vmlinux;
	struct words image_folders, debug_folders;
	const char *perf_cache; /* where perf record keeps copies of binaries */
};

struct locator {
	const struct search_options *options;
	struct pool *strings;
	const char *root, *debug_path;
	struct kernel kernel;
	bool is_quiet;		   /* set it for no warnings about programs and libraries */
	const char *failure;	   /* why the last file that was tried is of no use */
	const char *first_undated; /* of the files that may have changed unnoticed */
	size_t undated_count;
};

/* An image has a binary, or only the kernel's symbols, or the reason why it has neither. */
struct located {
	struct binary *binary; /* to be closed */
	const struct kernel_table *kernel;
	const char *reason;
	uint64_t base; /* for the kernel's code, the address at offset 0 */
};

struct locator locator_new(const struct search_options *options, struct pool *strings);
/* Warns of the files that could not be checked. */
void locator_free(struct locator *locator);

/* Starts the slow part of locate(), if the image will need one. The locator must then not move. */
void locate_ahead(struct locator *locator, const struct image *image, bool with_modules);
/* Warns of symbols that a user would miss, and of those that could not be checked. */
struct located locate(struct locator *locator, const struct image *image, bool wants_lines);

/*
 * Smart names leave out the standard library's default template arguments. Short ones have only
 * the function and what it is a member of, as in "vector::push_back".
 */
enum demangling { DEMANGLE_NORMAL, DEMANGLE_NONE, DEMANGLE_SMART, DEMANGLE_SHORT };

/*
 * The name that a C++ or Rust symbol stands for, or any other symbol as it is; kept in
 * `strings`.
 */
const char *demangle(struct pool *strings, const char *symbol, enum demangling how);
/* Whether `name` is a demangled function without its parameters, and maybe more decoration. */
bool demangled_is_named(const char *demangled, const char *name);

struct symbol_options {
	struct search_options search;
	enum demangling demangling;
	bool wants_lines;
	bool wants_inlined; /* a frame for each inlined call, which changes the stacks */
	bool keeps_stacks;  /* then those frames only hang from their locations */
};

#endif
