/* SPDX-License-Identifier: MIT */
#include "tools/report/locate.h"

#include "tools/perfdata/cache.h"
#include "tools/perfdata/printable.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <string.h>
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
	for (const char **folder = options->debug_folders; folder && *folder; folder++)
		path = text_format(strings, "%s:%s", path, *folder);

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

/* `is_original`: the path is the recorded one, not one that the user gave. */
static struct located try_file(const struct locator *locator, const struct image *image,
			       const char *path, bool is_original)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return (struct located){ .reason = errno == EACCES ? unreadable : not_found };

	/* A profile may name any path, and opening a device or a pipe has effects. */
	const int fd = S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;

	if (fd < 0)
		return (struct located){ .reason = unreadable };

	const char *const build_id = image->key.build_id;
	const bool may_match = build_id || !is_original || is_same_file(image, fd, &status);
	struct binary *const binary = binary_open(fd, path, locator->debug_path, locator->strings);

	if (!binary)
		return (struct located){ .reason = build_id ? changed : unreadable };
	if (!may_match || (build_id && build_id != binary_build_id(binary))) {
		binary_close(binary);
		return (struct located){ .reason = changed };
	}
	if (!build_id && !is_original && !locator->is_quiet)
		cli_warning("no build id was recorded for %s, so %s is taken on trust",
			    image->key.path, path);
	return (struct located){ .binary = binary };
}

static struct located try_by_build_id(const struct locator *locator, const struct image *image,
				      const char *folder, const char *suffix)
{
	const char *const id = image->key.build_id;

	if (!id || !folder)
		return (struct located){ .reason = not_found };
	return try_file(
		locator, image,
		text_format(locator->strings, "%s/.build-id/%.2s/%s%s", folder, id, id + 2, suffix),
		false);
}

static struct binary *try_image_folders(const struct locator *locator, const struct image *image)
{
	struct binary *found = NULL;

	for (const char **folder = locator->options->image_folders; !found && folder && *folder;
	     folder++)
		found = try_file(locator, image,
				 text_format(locator->strings, "%s/%s", *folder,
					     text_base_name(image->key.path)),
				 false)
				.binary;
	return found;
}

/* A process that still runs shows the files of its mount namespace, and its debug files too. */
static struct binary *try_container(const struct locator *locator, const struct image *image)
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
				text_format(locator->strings, "%s%s", inside.root, image->key.path),
				true)
				.binary;
	}
	return found;
}

/* opev record keeps a copy of what it finds only in a container. */
static struct binary *try_cache(const struct locator *locator, const struct image *image)
{
	char *const path =
		image->key.build_id ? cache_path(CACHE_BINARIES, image->key.build_id) : NULL;
	struct binary *const found = path ? try_file(locator, image, path, false).binary : NULL;

	free(path);
	return found;
}

/* Beside a debug file, distributions link to its binary. Without that, it serves alone. */
static struct binary *try_debug_folder(const struct locator *locator, const struct image *image,
				       const char *folder)
{
	struct binary *found = try_by_build_id(locator, image, folder, "").binary;

	if (found)
		return found;
	found = try_by_build_id(locator, image, folder, ".debug").binary;
	if (found && binary_place_code(found, image->code_offset, image->code_length))
		return found;
	binary_close(found);
	return NULL;
}

static struct binary *try_debug_folders(const struct locator *locator, const struct image *image)
{
	struct binary *found = try_debug_folder(
		locator, image, text_format(locator->strings, "%s/usr/lib/debug", locator->root));

	for (const char **folder = locator->options->debug_folders; !found && folder && *folder;
	     folder++)
		found = try_debug_folder(locator, image, *folder);
	return found;
}

static struct binary *try_elsewhere(const struct locator *locator, const struct image *image,
				    const char *path, const char *reason)
{
	const char *const perf_cache = locator->options->perf_cache;
	struct binary *found = try_image_folders(locator, image);

	if (found || (found = try_container(locator, image)) || (found = try_cache(locator, image)))
		return found;
	found = try_by_build_id(locator, image, perf_cache, "/elf").binary;
	if (found && !locator->is_quiet)
		cli_warning("%s: %s; its symbols come from the copy in %s", path, reason,
			    perf_cache);
	return found ? found : try_debug_folders(locator, image);
}

static struct located locate_file(struct locator *locator, const struct image *image)
{
	const char *const path =
		text_format(locator->strings, "%s%s", locator->root, image->key.path);
	const struct located in_place = try_file(locator, image, path, !*locator->root);
	struct binary *const found = in_place.binary
					     ? in_place.binary
					     : try_elsewhere(locator, image, path, in_place.reason);

	/* A profile's own time says nothing once it has been copied or piped. */
	if (in_place.binary && !image->key.build_id && image->is_undated && !*locator->root &&
	    !locator->is_quiet && locator->undated_count++ == 0)
		locator->first_undated = path;
	if (found)
		return (struct located){ .binary = found };
	if (!locator->is_quiet) {
		cli_warning("%s: %s; its samples have no symbols", path, in_place.reason);
		cli_hint("give the folder that has the recorded version to --image-path");
	}
	return in_place;
}

/* This process has the same vDSO as any other of its kind under this kernel. */
static struct binary *open_own_vdso(const struct locator *locator)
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

static struct located locate_vdso(const struct locator *locator, const struct image *image)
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

static struct located locate_vmlinux(const struct locator *locator, const struct image *image,
				     bool wants_lines)
{
	const char *const path =
		locator->options->vmlinux ? locator->options->vmlinux : image->vmlinux;
	struct located found = { 0 };

	if (path)
		found = try_file(locator, image, path, false);
	else if (wants_lines)
		found = try_by_build_id(
			locator, image,
			text_format(locator->strings, "%s/usr/lib/debug", locator->root), ".debug");
	if (found.binary && !binary_address_of(found.binary, image->key.symbol, &found.base)) {
		binary_close(found.binary);
		found = (struct located){ .reason = "it lacks the kernel's symbols" };
	}
	if (path && !found.binary)
		cli_warning("%s is not used: %s", path,
			    found.reason == changed ? "it is not the kernel that was recorded"
						    : found.reason);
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
	const struct located found = {
		.symbols = kernel_symbols(kernel, module, image->locations, base), .base = base
	};

	if (!found.symbols || !found.base)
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
		/*
		 * Without a symbol to count from, there is no telling where the kernel was
		 * loaded.
		 */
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

struct located locate(struct locator *locator, const struct image *image, bool wants_lines)
{
	struct located found = { 0 };

	if (image->key.kind == IMAGE_FILE)
		found = locate_file(locator, image);
	else if (image->key.kind == IMAGE_VDSO)
		found = locate_vdso(locator, image);
	else if (image->key.kind == IMAGE_KERNEL || image->key.kind == IMAGE_MODULE)
		found = locate_kernel_code(locator, image, wants_lines);
	if (found.binary)
		found.symbols = binary_symbols(found.binary);
	return found;
}

struct binary *locate_quietly(struct locator *locator, const struct image *image)
{
	locator->is_quiet = true;

	const struct located found = image->key.kind == IMAGE_VDSO ? locate_vdso(locator, image)
								   : locate_file(locator, image);

	locator->is_quiet = false;
	return found.binary;
}
