/* SPDX-License-Identifier: MIT */
/* Finds the files that the command line names: sessions, folders, files and pipes. */
#include "tools/profile/reader.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct input_reader {
	struct profile *profile;
	const struct read_options *options;
	const struct search_options *search;
	struct pool seen; /* devices and inodes */
};

static const char profile_name[] = "perf.data";

/* A file is read twice, which a pipe does not allow. */
static int read_pipe(const struct input_reader *reader, int fd, const char *name)
{
	FILE *const copy = tmpfile();
	char buffer[1 << 16];
	ssize_t size = -1;

	while (copy && (size = read(fd, buffer, sizeof(buffer))) > 0 &&
	       fwrite(buffer, (size_t)size, 1, copy) == 1)
		;

	int result = -EIO;

	if (size == 0 && fflush(copy) == 0)
		result = collect_file(reader->profile, reader->options, reader->search,
				      fileno(copy), name);
	else
		cli_error("cannot copy %s to a temporary file: %s", name, strerror(errno));
	if (copy)
		fclose(copy);
	return result;
}

static int read_open_file(struct input_reader *reader, int fd, const char *name)
{
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0) {
		cli_error("cannot read %s: %s", name, strerror(errno));
		return -EINVAL;
	}
	if (S_ISDIR(status.st_mode)) {
		cli_error("%s is a folder", name);
		cli_hint("--session-dir takes the folder of opev record");
		return -EINVAL;
	}
	if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
		return read_pipe(reader, fd, name);

	const uint64_t identity[] = { status.st_dev, status.st_ino };

	if (pool_find(&reader->seen, identity, sizeof(identity))) {
		cli_warning("%s is named twice, and counts once", name);
		return 0;
	}
	pool_intern(&reader->seen, identity, sizeof(identity));
	return collect_file(reader->profile, reader->options, reader->search, fd, name);
}

static int read_file(struct input_reader *reader, const char *path)
{
	if (strcmp(path, "-") == 0)
		return read_open_file(reader, STDIN_FILENO, "standard input");

	/* perf record --threads makes a folder. */
	if (is_perf_folder(path))
		path = text_format(&reader->profile->strings, "%s/data", path);

	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	const int result = read_open_file(reader, fd, path);

	if (fd >= 0)
		close(fd);
	return result;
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
	else if (is_perf_data(profile_name))
		cli_hint("to read the file in this folder, add --input %s", profile_name);
	else
		cli_hint("run 'opev record' first, or use --session-dir or --input");
}

static int read_session(struct input_reader *reader, const char *name)
{
	struct pool *const strings = &reader->profile->strings;
	const char *const session_dir =
		reader->options->session_dir ? reader->options->session_dir : PERFDATA_SESSION_DIR;
	const char *const folder = text_format(strings, "%s/%s", session_dir, name);
	struct dirent **runs = NULL;
	const int count = scandir(folder, &runs, is_run, versionsort);
	int result = count > 0 ? 0 : -ENOENT;

	if (result < 0)
		explain_missing_session(strings, session_dir, folder,
					count < 0 && errno != ENOENT ? errno : 0);
	for (int i = 0; i < count; i++) {
		if (result == 0)
			result = read_file(reader,
					   text_format(strings, "%s/%s", folder, runs[i]->d_name));
		free(runs[i]);
	}
	free(runs);
	return result;
}

int profile_read(struct profile *profile, const struct read_options *options,
		 const struct search_options *search)
{
	struct input_reader reader = { .profile = profile, .options = options, .search = search };
	int result = 0;

	if (!options->sessions.count && (options->session_dir || !options->inputs.count))
		result = read_session(&reader, "current");
	for (size_t i = 0; result == 0 && i < options->sessions.count; i++)
		result = read_session(&reader, options->sessions.items[i]);
	for (size_t i = 0; result == 0 && i < options->inputs.count; i++)
		result = read_file(&reader, options->inputs.items[i]);
	pool_free(&reader.seen);
	return result;
}
