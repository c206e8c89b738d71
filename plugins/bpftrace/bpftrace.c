/* SPDX-License-Identifier: MIT */
/* The plugin for stock bpftrace: opev's events in hardware: and software: probes. */
#include "plugins/bpftrace/probes.h"
#include "plugins/common/messages.h"
#include "plugins/common/options.h"
#include "support/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static const struct syntax syntax = {
	.letters = "B:c:e:f:I:lo:p:",
	.words = "emit-elf: emit-llvm: include: info",
	.is_mixed = true,
};

struct run {
	struct found_option text, file; /* the program is one of the two */
	bool only_lists;
};

static int note_option(void *user, const struct found_option *option)
{
	struct run *const run = user;

	if (option_is(option, "e"))
		run->text = *option;
	if (option_is(option, "") && !run->file.value)
		run->file = *option;
	run->only_lists |= option_is_either(option, "l", "info");
	return 0;
}

/* The copy keeps the file's name and lines, for bpftrace's messages. */
static int pass_copy(struct opev_launch *launch, size_t index, const char *program)
{
	const char *const given = launch->argv[index];
	const char *const folder = launch->temp_dir(launch);

	if (!folder)
		return -1;

	const char *const copy_folder = launch->format(launch, "%s/bpftrace", folder);
	const char *const path = launch->format(launch, "%s/%s", copy_folder, basename(given));
	FILE *const out = mkdir(copy_folder, S_IRWXU) == 0 ? fopen(path, "wxe") : NULL;

	if (!out || (fputs(program, out) < 0) + (fclose(out) != 0))
		return say(launch, OPEV_ERROR, "cannot write %s: %s", path, strerror(errno));
	launch->replace_arg(launch, index, path);
	if (strstr(program, "#include"))
		launch->insert_arg(
			launch, 1,
			launch->format(launch, "-I%.*s.", (int)(basename(given) - given), given));
	return 0;
}

static int rewrite_file(struct opev_launch *launch, size_t index)
{
	const bool is_input = strcmp(launch->argv[index], "-") == 0;
	const char *const path = is_input ? "/dev/stdin" : launch->argv[index];
	struct arena arena = { 0 };
	struct stat status;
	char *text;
	size_t length;
	int result = file_read(&arena, path, &text, &length);
	const char *const program = result == 0 ? probes_rewrite(launch, text) : NULL;

	if (result < 0)
		say(launch, OPEV_ERROR, "cannot read %s: %s", path, strerror(-result));
	/* A pipe can be read only once. */
	if (program && (program != text || stat(path, &status) < 0 || !S_ISREG(status.st_mode)))
		result = pass_copy(launch, index, program);
	arena_release(&arena);
	return program ? result : -1;
}

static int adapt(struct opev_launch *launch)
{
	struct run run = { 0 };
	size_t index = 0;

	options_scan(launch, &syntax, &index, note_option, &run);
	if (run.only_lists)
		return 0;
	if (!run.text.value) {
		index = run.file.value ? run.file.index : index;
		return index < launch->argc ? rewrite_file(launch, index) : 0;
	}

	const char *const program = probes_rewrite(launch, run.text.value);

	if (program)
		option_set_value(launch, &run.text, program);
	return program ? 0 : -1;
}

static const char *const programs[] = { "bpftrace", NULL };

const struct opev_plugin opev_plugin_v1 = {
	.size = sizeof(struct opev_plugin),
	.name = "bpftrace",
	.summary = "bpftrace, by giving its hardware: probes stand-ins",
	.programs = programs,
	.adapt = adapt,
};
