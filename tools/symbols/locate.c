/* SPDX-License-Identifier: MIT */
/* Finds the file, or the kernel, that has the symbols of an image. */
#include "tools/symbols/symbols.h"

#include "tools/common/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Reasons, which stand in a report in place of a symbol. */
static const char changed[] = "changed since recording";
static const char not_found[] = "file not found";
static const char unreadable[] = "file not readable";
static const char other_kernel[] = "another kernel";
static const char hidden[] = "kernel addresses hidden";

struct locator locator_new(const struct search_options *options, struct pool *strings)
{
	const char *const root = options->root ? options->root : "";
	const char *path = ":.debug:/usr/lib/debug";

	if (*root)
		path = text_format(strings, "%s:%s/usr/lib/debug", path, root);
	for (size_t i = 0; i < options->debug_folders.count; i++)
		path = text_format(strings, "%s:%s", path, options->debug_folders.items[i]);

	const bool root_has_kernel =
		access(text_format(strings, "%s/proc/kallsyms", root), F_OK) == 0;

	return (struct locator){ .options = options,
				 .strings = strings,
				 .root = root,
				 .debug_path = path,
				 .kernel = kernel_new(root_has_kernel ? root : "", strings) };
}

void locator_free(struct locator *locator)
{
	if (locator->undated_count == 1)
		cli_warning("neither a build id nor the time of day was recorded for %s, so it is "
			    "taken on trust",
			    locator->first_undated);
	else if (locator->undated_count)
		cli_warning("neither a build id nor the time of day was recorded for %s and %zu "
			    "more, so "
			    "they are taken on trust",
			    locator->first_undated, locator->undated_count - 1);
	kernel_free(&locator->kernel);
}

/* Without a build id there is only the file system's word. Linkers often reuse an inode. */
static bool is_same_file(const struct image *image, int fd, const struct stat *status)
{
	/* File systems write an int, though the call's number says long. */
	union {
		long room;
		uint32_t number;
	} generation = { 0 };

	/* Not the time of modification, which `cp -p` sets back. */
	if (is_later(status->st_ctim, image->mapped))
		return false;
	if (image->key.inode && image->key.inode != status->st_ino)
		return false;
	return !image->key.generation || ioctl(fd, FS_IOC_GETVERSION, &generation) != 0 ||
	       generation.number == (uint32_t)image->key.generation;
}

static struct binary *give_up(struct locator *locator, const char *reason, struct binary *binary)
{
	binary_close(binary);
	locator->failure = reason;
	return NULL;
}

/* `is_original`: the path is the recorded one, not one that the user gave. */
static struct binary *try_file(struct locator *locator, const struct image *image, const char *path,
			       bool is_original)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return give_up(locator, errno == EACCES ? unreadable : not_found, NULL);

	/* A profile may name any path, and opening a device or a pipe has effects. */
	const int fd = S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;

	if (fd < 0)
		return give_up(locator, unreadable, NULL);

	const char *const build_id = image->key.build_id;
	const bool may_match = build_id || !is_original || is_same_file(image, fd, &status);
	struct binary *const binary = binary_open(fd, path, locator->debug_path, locator->strings);

	if (!binary)
		return give_up(locator, build_id ? changed : unreadable, NULL);
	if (!may_match || (build_id && build_id != binary_build_id(binary)))
		return give_up(locator, changed, binary);
	if (!build_id && !is_original && !locator->is_quiet)
		cli_warning("no build id was recorded for %s, so %s is taken on trust",
			    image->key.path, path);
	return binary;
}

static struct binary *try_by_build_id(struct locator *locator, const struct image *image,
				      const char *folder, const char *suffix)
{
	const char *const id = image->key.build_id;

	if (!id || !folder)
		return NULL;
	return try_file(
		locator, image,
		text_format(locator->strings, "%s/.build-id/%.2s/%s%s", folder, id, id + 2, suffix),
		false);
}

/* A process that still runs shows the files of its mount namespace, and its debug files too. */
static struct binary *try_container(struct locator *locator, const struct image *image)
{
	struct locator inside = *locator;
	struct binary *found = NULL;

	for (size_t i = 0; !found && !*locator->root && i < ARRAY_LENGTH(image->pids); i++) {
		inside.root =
			text_format(locator->strings, "/proc/%" PRIu32 "/root", image->pids[i]);
		inside.debug_path = text_format(locator->strings, "%s:%s/usr/lib/debug",
						locator->debug_path, inside.root);
		found = try_file(
			&inside, image,
			text_format(locator->strings, "%s%s", inside.root, image->key.path), true);
	}
	return found;
}

/* Beside a debug file, distributions link to its binary. Without that, it serves alone. */
static struct binary *try_debug_folder(struct locator *locator, const struct image *image,
				       const char *folder)
{
	struct binary *found = try_by_build_id(locator, image, folder, "");

	if (found)
		return found;
	found = try_by_build_id(locator, image, folder, ".debug");
	if (found && binary_place_code(found, image->code_offset, image->code_length))
		return found;
	binary_close(found);
	return NULL;
}

static struct binary *try_elsewhere(struct locator *locator, const struct image *image,
				    const char *path, const char *reason)
{
	const struct search_options *const options = locator->options;
	struct pool *const strings = locator->strings;
	const char *const name = text_base_name(image->key.path);
	struct binary *found = NULL;

	for (size_t i = 0; !found && i < options->image_folders.count; i++)
		found = try_file(
			locator, image,
			text_format(strings, "%s/%s", options->image_folders.items[i], name),
			false);
	if (found || (found = try_container(locator, image)))
		return found;

	/* opev record keeps a copy of what it samples. */
	char *const copy =
		image->key.build_id ? cache_path(CACHE_BINARIES, image->key.build_id) : NULL;

	found = copy ? try_file(locator, image, copy, false) : NULL;
	free(copy);
	if (!found && (found = try_by_build_id(locator, image, options->perf_cache, "/elf")) &&
	    !locator->is_quiet)
		cli_warning("%s: %s; its symbols come from the copy in %s", path, reason,
			    options->perf_cache);
	if (!found)
		found = try_debug_folder(locator, image,
					 text_format(strings, "%s/usr/lib/debug", locator->root));
	for (size_t i = 0; !found && i < options->debug_folders.count; i++)
		found = try_debug_folder(locator, image, options->debug_folders.items[i]);
	return found;
}

static struct located locate_file(struct locator *locator, const struct image *image)
{
	const char *const path =
		text_format(locator->strings, "%s%s", locator->root, image->key.path);
	struct binary *const in_place = try_file(locator, image, path, !*locator->root);
	const char *const reason = locator->failure;
	struct binary *const found =
		in_place ? in_place : try_elsewhere(locator, image, path, reason);

	/* A profile's own time says nothing once it has been copied or piped. */
	if (in_place && !image->key.build_id && image->is_undated && !*locator->root &&
	    !locator->is_quiet && locator->undated_count++ == 0)
		locator->first_undated = path;
	if (found)
		return (struct located){ .binary = found };
	if (!locator->is_quiet) {
		cli_warning("%s: %s; its samples have no symbols", path, reason);
		cli_hint("give the folder that has the recorded version to --image-path");
	}
	return (struct located){ .reason = reason };
}

/* This process has the same vDSO as any other of its kind under this kernel. */
static struct binary *open_own_vdso(struct locator *locator)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes it as a number */
	const ElfW(Ehdr) *const header = (const void *)getauxval(AT_SYSINFO_EHDR);
	const int fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd < 0)
		return NULL;

	const size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

	if (write(fd, header, size) == (ssize_t)size)
		return binary_open(fd, "[vdso]", locator->debug_path, locator->strings);
	close(fd);
	return NULL;
}

static struct located locate_vdso(struct locator *locator, const struct image *image)
{
	const struct image_key *const key = &image->key;
	const struct kernel running = kernel_new("", locator->strings);
	struct binary *const own = open_own_vdso(locator);

	if (own &&
	    (key->build_id ? key->build_id == binary_build_id(own)
			   : key->kernel_build_id &&
				     key->kernel_build_id == kernel_build_id(&running, NULL)))
		return (struct located){ .binary = own };
	binary_close(own);
	return (struct located){ 0 };
}

static struct located locate_vmlinux(struct locator *locator, const struct image *image,
				     bool wants_lines)
{
	const char *const path =
		locator->options->vmlinux ? locator->options->vmlinux : image->vmlinux;
	struct located found = { 0 };

	if (path)
		found.binary = try_file(locator, image, path, false);
	else if (wants_lines)
		found.binary = try_by_build_id(
			locator, image,
			text_format(locator->strings, "%s/usr/lib/debug", locator->root), ".debug");
	if (found.binary && !binary_address_of(found.binary, image->key.symbol, &found.base))
		found.binary = give_up(locator, "it lacks the kernel's symbols", found.binary);
	if (path && !found.binary)
		cli_warning("%s is not used: %s", path,
			    locator->failure == changed ? "it is not the kernel that was recorded"
							: locator->failure);
	return found;
}

static struct located locate_in_kallsyms(struct locator *locator, const struct image *image)
{
	const struct image_key *const key = &image->key;
	const char *const module = key->kind == IMAGE_MODULE ? key->path : NULL;
	struct kernel *const kernel = &locator->kernel;
	const char *const present_id = kernel_build_id(kernel, module);
	const char *const differs = module ? changed : other_kernel;

	if (key->build_id && present_id && key->build_id != present_id)
		return (struct located){ .reason = differs };
	if (!kernel_shows_addresses(kernel))
		return (struct located){ .reason = hidden };

	const uint64_t base = kernel_address(kernel, module, key->symbol);
	const struct located found = { .kernel = kernel_symbols(kernel, module), .base = base };

	if (!found.kernel || !found.base)
		return (struct located){ .reason = module ? "module not loaded" : other_kernel };
	if (!key->build_id && key->load_address != found.base)
		return (struct located){ .reason = differs };
	if (!key->build_id || !present_id)
		cli_warning("there is no build id to compare for %s, so %s/proc/kallsyms is taken "
			    "on trust",
			    key->path, kernel->root);
	return found;
}

static struct located locate_kernel_code(struct locator *locator, const struct image *image,
					 bool wants_lines)
{
	struct located found = { 0 };

	if (image->key.kind == IMAGE_KERNEL) {
		/* Offsets are counted from this symbol. */
		if (!image->key.symbol) {
			cli_warning("the profile does not say where the kernel was loaded, so its "
				    "samples have no symbols");
			cli_hint("sample kernel mode as root, or with the sysctl "
				 "kernel.kptr_restrict at 0; a user-mode event gets a few such "
				 "samples from late interrupts");
			return (struct located){ .reason = hidden };
		}
		found = locate_vmlinux(locator, image, wants_lines);
	}
	if (!found.binary)
		found = locate_in_kallsyms(locator, image);
	if (!found.reason)
		return found;
	cli_warning("%s: %s; its samples have no symbols", image->key.path, found.reason);
	if (image->key.kind == IMAGE_KERNEL)
		cli_hint("%sgive the recorded kernel to --vmlinux",
			 found.reason == hidden ? "report as root, or " : "");
	return found;
}

void locate_ahead(struct locator *locator, const struct image *image, bool with_modules)
{
	const struct image_key *const key = &image->key;

	if (key->kind == IMAGE_KERNEL && !locator->options->vmlinux && !image->vmlinux &&
	    key->build_id && key->build_id == kernel_build_id(&locator->kernel, NULL))
		kernel_read_ahead(&locator->kernel, with_modules);
}

struct located locate(struct locator *locator, const struct image *image, bool wants_lines)
{
	if (image->key.kind == IMAGE_FILE)
		return locate_file(locator, image);
	if (image->key.kind == IMAGE_VDSO)
		return locate_vdso(locator, image);
	if (image->key.kind == IMAGE_KERNEL || image->key.kind == IMAGE_MODULE)
		return locate_kernel_code(locator, image, wants_lines);
	return (struct located){ 0 };
}
