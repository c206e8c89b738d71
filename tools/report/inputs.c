/* SPDX-License-Identifier: MIT */
#include "tools/report/inputs.h"

#include "support/text.h"
#include "tools/perfdata/format.h"
#include "tools/perfdata/printable.h"

#include <byteswap.h>
#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char profile_name[] = "perf.data";

struct input_reader {
	struct profile *profile;
	const struct view_options *options;
	struct pool seen; /* devices and inodes */
};

/* The first bytes of a regular file, or 0. */
static uint64_t magic_of(const char *path)
{
	struct stat status;
	uint64_t magic = 0;
	const int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode)
			       ? open(path, O_RDONLY | O_CLOEXEC)
			       : -1;

	if (fd < 0)
		return 0;

	const bool has_magic = read(fd, &magic, sizeof(magic)) == sizeof(magic);

	close(fd);
	return has_magic ? magic : 0;
}

bool inputs_is_profile(const char *path)
{
	const uint64_t magic = magic_of(path);

	return magic == PERFDATA_MAGIC || magic == bswap_64(PERFDATA_MAGIC);
}

bool inputs_is_input(const char *operand)
{
	const uint64_t magic = magic_of(operand);
	struct stat status;

	if (strcmp(operand, "-") == 0 || inputs_is_profile(operand))
		return true;
	return stat(operand, &status) == 0 && !S_ISDIR(status.st_mode) &&
	       !(status.st_mode & S_IXUSR) && memcmp(&magic, ELFMAG, SELFMAG) != 0;
}

/* A file is read twice, which a pipe does not allow. */
static bool read_pipe(const struct input_reader *reader, int fd, const char *name)
{
	FILE *const copy = tmpfile();
	char buffer[1 << 16];
	ssize_t size = -1;

	while (copy && (size = read(fd, buffer, sizeof(buffer))) > 0 &&
	       fwrite(buffer, (size_t)size, 1, copy) == 1)
		;

	bool ok = size == 0 && fflush(copy) == 0;

	if (!ok)
		cli_error("cannot copy %s to a temporary file: %s", name, strerror(errno));
	ok = ok && collect_file(reader->profile, fileno(copy), name, &reader->options->collect,
				&reader->options->symbols.search);
	if (copy)
		fclose(copy);
	return ok;
}

static bool read_open_file(struct input_reader *reader, int fd, const char *name)
{
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0) {
		cli_error("cannot read %s: %s", name, strerror(errno));
		return false;
	}
	if (S_ISDIR(status.st_mode)) {
		cli_error("%s is a folder", name);
		cli_hint("%s", faccessat(fd, "data", F_OK, 0) == 0
				       ? "opev report cannot read perf's directory format; record "
					 "without --threads"
				       : "--session-dir takes the folder of opev record");
		return false;
	}
	if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
		return read_pipe(reader, fd, name);

	const uint64_t identity[] = { status.st_dev, status.st_ino };

	if (pool_find(&reader->seen, identity, sizeof(identity))) {
		cli_warning("%s is named twice, and counts once", name);
		return true;
	}
	pool_intern(&reader->seen, identity, sizeof(identity));
	return collect_file(reader->profile, fd, name, &reader->options->collect,
			    &reader->options->symbols.search);
}

static bool read_file(struct input_reader *reader, const char *path)
{
	if (strcmp(path, "-") == 0)
		return read_open_file(reader, STDIN_FILENO, "standard input");

	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	const bool ok = read_open_file(reader, fd, path);

	if (fd >= 0)
		close(fd);
	return ok;
}

/* perf.data, and perf.data.N for each run that was appended. */
static int is_run(const struct dirent *entry)
{
	if (strncmp(entry->d_name, profile_name, strlen(profile_name)) != 0)
		return false;

	const char *const rest = entry->d_name + strlen(profile_name);

	return !*rest || (*rest == '.' && rest[1] && !rest[1 + strspn(rest + 1, DIGITS)]);
}

static void explain_missing_session(struct pool *strings, const char *session_dir,
				    const char *folder, int error)
{
	cli_error("there is no profile in %s%s%s", folder, error ? ": " : "",
		  error ? strerror(error) : "");
	if (access(text_format(strings, "%s/samples/current", session_dir), F_OK) == 0)
		cli_hint("the samples there are in OProfile's format, which only opreport reads");
	else if (inputs_is_profile(profile_name))
		cli_hint("to read the file in this folder, add --input %s", profile_name);
	else
		cli_hint("run 'opev record' first, or use --session-dir or --input");
}

static bool read_session(struct input_reader *reader, const char *name)
{
	struct pool *const strings = &reader->profile->strings;
	const char *const session_dir =
		reader->options->session_dir ? reader->options->session_dir : PERFDATA_SESSION_DIR;
	const char *const folder = text_format(strings, "%s/%s", session_dir, name);
	struct dirent **runs = NULL;
	const int count = scandir(folder, &runs, is_run, versionsort);
	bool ok = count > 0;

	if (!ok)
		explain_missing_session(strings, session_dir, folder,
					count < 0 && errno != ENOENT ? errno : 0);
	for (int i = 0; i < count; i++) {
		ok = ok &&
		     read_file(reader, text_format(strings, "%s/%s", folder, runs[i]->d_name));
		free(runs[i]);
	}
	free(runs);
	return ok;
}

bool inputs_read(struct profile *profile, const struct view_options *options)
{
	struct input_reader reader = { .profile = profile, .options = options };
	bool ok = true;

	if (!options->sessions.count && (options->session_dir || !options->inputs.count))
		ok = read_session(&reader, "current");
	for (size_t i = 0; ok && i < options->sessions.count; i++)
		ok = read_session(&reader, options->sessions.items[i]);
	for (size_t i = 0; ok && i < options->inputs.count; i++)
		ok = read_file(&reader, options->inputs.items[i]);
	pool_free(&reader.seen);
	return ok;
}
