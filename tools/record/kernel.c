/* SPDX-License-Identifier: MIT */
/* Where the running kernel and its modules are, and which builds they are. */
#include "support/kallsyms.h"
#include "tools/perfdata/modules.h"
#include "tools/record/recording.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct region {
	uint64_t start, size;
	const char *name;
	struct build_id id;
};

struct regions {
	struct region *items;
	size_t count;
};

/* Finds _text or _stext, whichever is first. The end of the text is too far down the list. */
static bool find_text(void *user, const struct kallsyms_entry *symbol)
{
	struct region *const text = user;

	if (!span_equals(symbol->name, "_text") && !span_equals(symbol->name, "_stext"))
		return true;
	text->start = symbol->address;
	text->name = arena_printf(&cli_arena, PERFDATA_KERNEL_NAME "%s", symbol->name.start);
	return false;
}

static void add_module(void *user, const struct loaded_module *module)
{
	struct regions *const regions = user;

	LIST_ADD(&cli_arena, regions,
		 (struct region){ .start = module->start,
				  .size = module->size,
				  .name = arena_printf(&cli_arena, "[%s]", module->name),
				  .id = build_id_of_kernel("", module->name) });
}

static void add_region(struct recording *recording, const struct region *region, uint64_t limit)
{
	const bool is_kernel =
		strncmp(region->name, PERFDATA_KERNEL_NAME, strlen(PERFDATA_KERNEL_NAME)) == 0;
	/* A module's size takes in its data, which need not follow its code. */
	const uint64_t room = limit - region->start;
	struct perfdata_mmap2 mapping = {
		.header.misc = PERF_RECORD_MISC_KERNEL,
		.pid = UINT32_MAX,
		.start = region->start,
		.length = region->size < room ? region->size : room,
		.offset = is_kernel ? region->start : 0,
		.protection = PROT_READ | PROT_EXEC,
	};

	mapping_set_build_id(&mapping, &region->id);
	recording_add_mapping(recording, mapping, region->name);
	if (!is_kernel)
		mapped_files_add(&recording->file.mapped, region->name, PERF_RECORD_MISC_KERNEL,
				 &region->id);
}

void kernel_describe(struct recording *recording)
{
	struct region text = { .size = UINT64_MAX, .id = build_id_of_kernel("", NULL) };
	struct regions regions = { 0 };

	mapped_files_add(&recording->file.mapped, PERFDATA_KERNEL_NAME, PERF_RECORD_MISC_KERNEL,
			 &text.id);
	kallsyms_visit("", find_text, &text);
	if (!text.start) {
		cli_warning("the kernel hides its addresses, so its samples will have no symbols");
		cli_hint("record with CAP_SYSLOG, or with kernel.kptr_restrict=0 and "
			 "kernel.perf_event_paranoid=1");
		return;
	}
	LIST_ADD(&cli_arena, &regions, text);
	modules_visit("", add_module, &regions);
	qsort(regions.items, regions.count, sizeof(struct region), compare_starts);
	for (size_t i = 0; i < regions.count; i++)
		add_region(recording, &regions.items[i],
			   i + 1 < regions.count ? regions.items[i + 1].start : UINT64_MAX);
}

int kernel_check_image(const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char magic[SELFMAG];

	if (fd < 0) {
		cli_error("cannot read %s: %s", path, strerror(errno));
		return -EINVAL;
	}

	const bool is_elf =
		read(fd, magic, SELFMAG) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
	const struct build_id given = build_id_of_elf(fd), running = build_id_of_kernel("", NULL);

	close(fd);
	if (is_elf && (!running.size || build_id_equal(&given, &running)))
		return 0;
	cli_error("%s is not %s", path,
		  is_elf ? "the running kernel: its build id differs" : "an ELF file");
	cli_hint("give this kernel's uncompressed vmlinux, or leave --vmlinux out to use kallsyms");
	return -EINVAL;
}
