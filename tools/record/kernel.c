/* SPDX-License-Identifier: MIT */
/* Where the running kernel and its modules are, and which builds they are. */
#include "support/kallsyms.h"
#include "tools/perfdata/modules.h"
#include "tools/record/recording.h"

#include <elf.h>
#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/bpf.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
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

static void add_program(struct recording *recording, int fd)
{
	enum { MOST_FUNCTIONS = 256 };
	uint64_t starts[MOST_FUNCTIONS] = { 0 };
	uint32_t lengths[MOST_FUNCTIONS] = { 0 };
	uint8_t tags[MOST_FUNCTIONS][BPF_TAG_SIZE] = { 0 };
	struct bpf_prog_info info = { .jited_ksyms = (uintptr_t)starts,
				      .nr_jited_ksyms = MOST_FUNCTIONS,
				      .jited_func_lens = (uintptr_t)lengths,
				      .nr_jited_func_lens = MOST_FUNCTIONS,
				      .prog_tags = (uintptr_t)tags,
				      .nr_prog_tags = MOST_FUNCTIONS };
	union bpf_attr request;

	memset(&request, 0, sizeof(request));
	request.info.bpf_fd = (uint32_t)fd;
	request.info.info_len = sizeof(info);
	request.info.info = (uintptr_t)&info;
	if (syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &request, sizeof(request)) < 0)
		return;
	for (size_t i = 0; i < MOST_FUNCTIONS && starts[i]; i++) {
		struct perfdata_ksymbol symbol = { { .type = PERF_RECORD_KSYMBOL },
						   starts[i],
						   lengths[i],
						   .type = PERF_RECORD_KSYMBOL_TYPE_BPF };
		uint64_t tag;

		memcpy(&tag, tags[i], sizeof(tag));
		recording_put(recording, recording->streams->tasks, &symbol.header, sizeof(symbol),
			      arena_printf(&cli_arena, "bpf_prog_%016" PRIx64 "%s%.*s",
					   be64toh(tag), *info.name ? "_" : "",
					   (int)sizeof(info.name), info.name));
	}
}

/* kallsyms has them too, but at its end, which takes a tenth of a second to reach. */
void kernel_describe_programs(struct recording *recording)
{
	union bpf_attr request;

	for (;;) {
		memset(&request, 0, sizeof(request));
		request.start_id = recording->last_program;
		if (syscall(SYS_bpf, BPF_PROG_GET_NEXT_ID, &request, sizeof(request)) < 0)
			return;
		request.prog_id = recording->last_program = request.next_id;
		request.next_id = 0;

		const int fd =
			(int)syscall(SYS_bpf, BPF_PROG_GET_FD_BY_ID, &request, sizeof(request));

		if (fd >= 0) {
			add_program(recording, fd);
			close(fd);
		}
	}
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
	recording->has_kernel = true;
	modules_visit("", add_module, &regions);
	qsort(regions.items, regions.count, sizeof(struct region), compare_starts);
	for (size_t i = 0; i < regions.count; i++)
		add_region(recording, &regions.items[i],
			   i + 1 < regions.count ? regions.items[i + 1].start : UINT64_MAX);
	kernel_describe_programs(recording);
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
