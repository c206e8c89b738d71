/* SPDX-License-Identifier: MIT */
#include "tools/perfdata/perf_output.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

struct mapped_file {
	struct build_id id;
	uint16_t mode;
	bool has_other_builds;
	char name[];
};

void mapped_files_add(struct pool *files, const char *name, uint16_t mode,
		      const struct build_id *id)
{
	const size_t known = files->count;

	files->key_offset = offsetof(struct mapped_file, name);

	struct mapped_file *const file = pool_intern(files, name, strlen(name) + 1);

	if (files->count > known) {
		file->id = *id;
		file->mode = mode;
	}
	file->has_other_builds |= !build_id_equal(&file->id, id);
}

/*
 * A linker's output often gets the inode number of the file that it replaces, but not its
 * generation. Devices are not compared: stat() gives another on btrfs and overlayfs.
 */
static bool is_mapped(int fd, const struct stat *status, const struct perfdata_mmap2 *mapping)
{
	/* The request's number says long, and file systems write an int. */
	uint32_t generation[2] = { 0 };

	if (mapping->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		const struct build_id id = build_id_of_elf(fd);

		return id.size == mapping->build_id.size &&
		       memcmp(id.bytes, mapping->build_id.bytes, id.size) == 0;
	}
	return status->st_ino == mapping->inode.number &&
	       (!mapping->inode.generation || ioctl(fd, FS_IOC_GETVERSION, generation) < 0 ||
		generation[0] == mapping->inode.generation);
}

int mapping_open(const struct perfdata_mmap2 *mapping, const char *name)
{
	/* Only a privileged user may follow the third. */
	char *const paths[] = {
		cli_format("%s", name),
		cli_format("/proc/%" PRIu32 "/root%s", mapping->pid, name),
		cli_format("/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
			   mapping->start, mapping->start + mapping->length),
		cli_format("/proc/%" PRIu32 "/exe", mapping->pid),
	};
	struct stat status;
	int fd = -1;

	for (size_t i = 0; i < ARRAY_LENGTH(paths); i++) {
		if (fd < 0 && stat(paths[i], &status) == 0 && S_ISREG(status.st_mode) &&
		    (fd = open(paths[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK)) >= 0 &&
		    !is_mapped(fd, &status, mapping)) {
			close(fd);
			fd = -1;
		}
		free(paths[i]);
	}
	return fd;
}

void mapping_set_build_id(struct perfdata_mmap2 *mapping, const struct build_id *id)
{
	if (!id->size)
		return;
	mapping->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	memset(&mapping->build_id, 0, sizeof(mapping->build_id));
	mapping->build_id.size = id->size;
	memcpy(mapping->build_id.bytes, id->bytes, id->size);
}

void mapped_files_identify(struct pool *files, struct perfdata_mmap2 *mapping, const char *name)
{
	struct build_id id = { 0 };

	if (mapping->header.misc & PERF_RECORD_MISC_MMAP_DATA)
		return;
	/* It stays off the list: given its id there, perf looks for the vDSO only in its cache. */
	if (strcmp(name, "[vdso]") == 0) {
		/* A 32-bit program has another. */
		if ((mapping->start > UINT32_MAX) == (UINTPTR_MAX > UINT32_MAX))
			id = build_id_of_vdso();
		mapping_set_build_id(mapping, &id);
		return;
	}
	if (mapping->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		id.size = mapping->build_id.size;
		memcpy(id.bytes, mapping->build_id.bytes, sizeof(id.bytes));
	} else if (name[0] == '/' && mapping->inode.number) {
		const int fd = mapping_open(mapping, name);

		if (fd >= 0) {
			id = build_id_of_elf(fd);
			close(fd);
		}
		mapping_set_build_id(mapping, &id);
	}
	mapped_files_add(files, name, PERF_RECORD_MISC_USER, &id);
}

void mapped_files_write(const struct pool *files, struct writer *writer)
{
	for (size_t i = files->count; i-- > 0;) {
		const struct mapped_file *const image = files->items[i];
		const size_t name_size = writer_text_size(image->name, PERFDATA_STRING_ALIGN);
		struct perfdata_build_id entry = {
			.header = { .misc = image->mode | PERFDATA_MISC_BUILD_ID_SIZE,
				    .size = (uint16_t)(sizeof(entry) + name_size) },
			.pid = -1,
			.size = image->id.size,
		};

		/* The list has one id for a name. Each mapping still has its own. */
		if (!image->id.size || image->has_other_builds)
			continue;
		memcpy(entry.bytes, image->id.bytes, image->id.size);
		writer_put(writer, &entry, sizeof(entry));
		writer_put_text(writer, image->name, PERFDATA_STRING_ALIGN);
	}
}
