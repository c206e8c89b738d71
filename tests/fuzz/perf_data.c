/* SPDX-License-Identifier: MIT */
/* Takes the data as a perf.data file, through a view of opev report. */
#include "tests/fuzz/fuzz.h"

#include "tools/common/cli.h"
#include "tools/report/report.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A machine with a tiny kernel and no binaries, so that paths in the data find nothing. */
static char root[] = "/tmp/opev-fuzz-XXXXXX";

static const char *const files[][2] = {
	{ "proc/kallsyms", "ffffffff81000000 T _text\nffffffff81000010 t _Z1fv\n"
			   "ffffffffc0000000 t in_module\t[a_b]\n" },
	{ "proc/modules", "a_b 4096 0 - Live 0xffffffffc0000000\n" },
};

static void remove_root(void)
{
	for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
		char *const path = cli_format("%s/%s", root, files[i][0]);

		unlink(path);
		free(path);
	}

	char *const proc = cli_format("%s/proc", root);

	rmdir(proc);
	rmdir(root);
	free(proc);
}

static void make_root(void)
{
	char *const proc = cli_format("%s/proc", (char *)cli_must(mkdtemp(root)));

	if (mkdir(proc, S_IRWXU) != 0 || atexit(remove_root) != 0)
		abort();
	free(proc);
	for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
		char *const path = cli_format("%s/%s", root, files[i][0]);
		FILE *const file = cli_must(fopen(path, "we"));

		fputs(files[i][1], file);
		fclose(file);
		free(path);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *input;
	static int fd;

	if (!input) {
		make_root();
		fd = memfd_create("perf.data", MFD_CLOEXEC);
		input = cli_format("/proc/self/fd/%d", fd);
		/* The fuzzer and the sanitizers keep their own hold on standard error. */
		stdout = stderr = cli_must(fopen("/dev/null", "we"));
	}
	if (ftruncate(fd, 0) != 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();

	/* The size chooses the view, so that any file can serve as a seed. */
	const enum view view = (enum view)(size / 2 % (VIEW_FOLDED + 1));
	const bool has_stacks = view == VIEW_NONE || view == VIEW_FOLDED;
	const struct view_options options = {
		.read = { .inputs = { &input, 1 },
			  .wants_chains = has_stacks || view == VIEW_CALLS,
			  .separates[LABEL_THREAD_NAME] =
				  has_stacks ? SEPARATE_ALWAYS : SEPARATE_NEVER },
		.symbols = { .search.root = root, .wants_lines = view == VIEW_LINES },
		.view = view,
		.accumulates = true,
		.shows_addresses = view == VIEW_ADDRESSES,
		.is_json = size % 2,
		.flame_graph = view == VIEW_NONE ? "-" : NULL,
	};

	report_run(&options);
	return 0;
}
