/* SPDX-License-Identifier: MIT */
/* Tells from a file's records what code was mapped, and how to know it again. */
#include "tools/profile/reader.h"

#include "support/clock.h"
#include "tools/perfdata/build_id.h"
#include "tools/perfdata/jit_files.h"

#include <stdlib.h>
#include <sys/utsname.h>

static bool read_kernel_symbol(struct mapped_code *code, const struct perf_file *file,
			       struct cursor *record)
{
	struct perfdata_ksymbol symbol;

	cursor_copy(record, &symbol, sizeof(symbol));
	*code = (struct mapped_code){
		.start = symbol.start,
		.length = symbol.length,
		.name = pool_string(file->strings, cursor_text(record)),
		.pid = NO_ID,
		.is_kernel = true,
		.is_symbol = true,
	};
	return !(symbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER);
}

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool images_read_code(struct mapped_code *code, const struct perf_file *file,
		      const struct perf_event_header *header, struct cursor *record)
{
	unsigned mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const bool is_mmap2 = header->type == PERF_RECORD_MMAP2;
	struct perfdata_mmap2 map = { 0 };

	if (header->type == PERF_RECORD_KSYMBOL)
		return read_kernel_symbol(code, file, record);
	cursor_copy(record, &map, is_mmap2 ? sizeof(map) : sizeof(struct perfdata_mmap));

	const bool has_other_mode =
		mode != PERF_RECORD_MISC_KERNEL && mode != PERF_RECORD_MISC_USER;

	/* perf inject -B gives the mappings of a kernel sample's callers a guest's mode. */
	if (has_other_mode)
		mode = map.start >> 63 || starts_with(cursor_text(record), PERFDATA_KERNEL_NAME)
			       ? PERF_RECORD_MISC_KERNEL
			       : PERF_RECORD_MISC_USER;
	*code = (struct mapped_code){
		.start = map.start,
		.length = map.length,
		.offset = map.offset,
		.name = pool_string(file->strings, cursor_text(record)),
		.pid = mode == PERF_RECORD_MISC_KERNEL ? NO_ID : map.pid,
		.is_kernel = mode == PERF_RECORD_MISC_KERNEL,
		.may_be_guests = has_other_mode,
	};
	if (is_mmap2 && (header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
		code->build_id =
			build_id_text(file->strings, map.build_id.bytes, map.build_id.size);
	} else {
		code->inode = map.inode.number;
		code->generation = map.inode.generation;
	}
	return !(header->misc & PERF_RECORD_MISC_MMAP_DATA) &&
	       (code->is_kernel || code->pid != NO_ID) && (!has_other_mode || code->build_id);
}

/* "[snd_hda]", as kallsyms has it, from that or from "/lib/modules/.../snd-hda.ko.xz". */
static const char *module_name(struct pool *strings, const char *path)
{
	const char *const base = *path == '[' ? path + 1 : text_base_name(path);
	char *const name = cli_format("[%.*s]", (int)strcspn(base, "./]"), base);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';

	const char *const kept = pool_string(strings, name);

	free(name);
	return kept;
}

/* Offsets start at a symbol or a module's base, so that they hold wherever these are loaded. */
static struct image_key identify_kernel_code(const struct perf_file *file,
					     const struct mapped_code *code, uint64_t *offset)
{
	struct image_key key = { .build_id = code->build_id };
	const char *listed_name = code->name;

	*offset = 0;
	if (code->is_symbol) {
		key.kind = IMAGE_KERNEL_SYMBOL;
		key.path = pool_string(file->strings, "[kernel]");
		key.symbol = code->name;
		return key;
	}
	if (starts_with(code->name, PERFDATA_KERNEL_NAME)) {
		key.kind = IMAGE_KERNEL;
		key.path = listed_name = pool_string(file->strings, PERFDATA_KERNEL_NAME);
		if (code->offset)
			key.symbol = pool_string(file->strings, code->name + strlen(key.path));
		*offset = code->start - code->offset;
		/* perf inject -B names no symbol, and its mapping starts with the text. */
		if (code->name == key.path && code->start && !code->offset) {
			key.symbol = pool_string(file->strings, "_text");
			*offset = 0;
		}
	} else {
		key.kind = IMAGE_MODULE;
		key.path = module_name(file->strings, code->name);
	}
	if (!key.build_id)
		key.build_id = perf_file_build_id(file, listed_name);
	if (!key.build_id)
		key.load_address = code->start - *offset;
	return key;
}

static const char *without_deleted_mark(struct pool *strings, const char *path)
{
	static const char mark[] = " (deleted)";
	const size_t length = strlen(path);

	if (length > strlen(mark) && strcmp(path + length - strlen(mark), mark) == 0)
		return text_format(strings, "%.*s", (int)(length - strlen(mark)), path);
	return path;
}

/* perf 7.2 notes no id for a kernel without samples. Since this boot, it can only be this one. */
static const char *kernel_of(const struct perf_file *file)
{
	const char *const listed = perf_file_build_id(file, PERFDATA_KERNEL_NAME);
	struct utsname system;

	if (listed || !file->host || !file->release || uname(&system) != 0 ||
	    strcmp(file->host, system.nodename) != 0 ||
	    strcmp(file->release, system.release) != 0 ||
	    (uint64_t)file->modified.tv_sec <
		    (clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME)) / NS_PER_SECOND)
		return listed;

	const struct build_id id = build_id_of_kernel("", NULL);

	return build_id_text(file->strings, id.bytes, id.size);
}

static struct image_key identify_user_code(const struct perf_file *file,
					   const struct mapped_code *code, bool path_is_shared,
					   uint64_t *offset)
{
	struct image_key key = { .path = code->name, .build_id = code->build_id };

	*offset = code->offset;
	if (strcmp(code->name, "[vdso]") == 0) {
		key.kind = IMAGE_VDSO;
		*offset = 0;
		/* A 32-bit process has another vDSO than the one that the recorder saw. */
		if (sizeof(void *) > sizeof(uint32_t) && code->start <= UINT32_MAX)
			return key;
		if (!key.build_id)
			key.kernel_build_id = kernel_of(file);
	} else if (code->name[0] != '/' || starts_with(code->name, "//")) {
		*offset = code->start;
		return (struct image_key){
			.kind = IMAGE_NO_FILE,
			.path = code->name[0] == '[' ? code->name
						     : pool_string(file->strings, ANONYMOUS_NAME),
		};
	} else {
		key.kind = IMAGE_FILE;
		key.path = without_deleted_mark(file->strings, code->name);
	}
	if (!key.build_id && !path_is_shared)
		key.build_id = perf_file_build_id(file, code->name);
	if (!key.build_id) {
		key.inode = code->inode;
		key.generation = code->generation;
	}
	return key;
}

/* What was mapped before the recording began has the time 0, and counts as mapped then. */
static struct timespec wall_time(const struct perfdata_clock_data *clock, uint64_t time)
{
	const uint64_t second = 1000000000;
	const uint64_t wall =
		clock->wall_time + (time > clock->sample_time ? time - clock->sample_time : 0);

	return (struct timespec){ .tv_sec = (time_t)(wall / second),
				  .tv_nsec = (long)(wall % second) };
}

static void note_use(struct image *image, const struct perf_file *file,
		     const struct mapped_code *code, uint64_t time)
{
	const bool is_dated = file->has_times && file->clock.wall_time;
	const struct timespec mapped = is_dated ? wall_time(&file->clock, time) : file->modified;

	if (!image->mapped.tv_sec || is_later(image->mapped, mapped))
		image->mapped = mapped;
	image->is_undated |= !is_dated;
	image->pids[image->pids[0] != 0] = code->pid;
	image->code_offset = code->offset;
	image->code_length = code->length;
}

struct code_mapping images_mapping(struct profile *profile, const struct perf_file *file,
				   const struct mapped_code *code, uint64_t time,
				   bool path_is_shared)
{
	struct code_mapping mapping = { .start = code->start,
					.may_be_generated = !code->is_kernel &&
							    jit_may_generate_in(code->name) };
	const struct image_key key =
		code->is_kernel ? identify_kernel_code(file, code, &mapping.offset)
				: identify_user_code(file, code, path_is_shared, &mapping.offset);
	struct image *const image = pool_intern(&profile->images, &key, sizeof(key));

	if (__builtin_add_overflow(code->start, code->length, &mapping.end))
		mapping.end = UINT64_MAX;
	/* With kptr_restrict the recorder sees every module at 0. */
	if (key.kind == IMAGE_MODULE && code->start == 0)
		mapping.end = 0;
	if (key.kind == IMAGE_FILE)
		note_use(image, file, code, time);
	if (key.kind == IMAGE_KERNEL && file->vmlinux)
		image->vmlinux = file->vmlinux;
	mapping.image = image;
	return mapping;
}

struct image *images_placeholder(struct profile *profile, enum image_kind kind, const char *name)
{
	const struct image_key key = { .kind = kind, .path = pool_string(&profile->strings, name) };

	return pool_intern(&profile->images, &key, sizeof(key));
}
