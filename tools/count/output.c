/* SPDX-License-Identifier: MIT */
#include "tools/count/output.h"

#include "tools/common/lock.h"
#include "tools/perfdata/perf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_at(int fd, const char *name)
{
	struct stat opened, named;

	return stat(name, &named) == 0 && fstat(fd, &opened) == 0 &&
	       opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/* Returns a descriptor, or -1 with errno set. */
static int open_by_name(struct output *output)
{
	enum { FLAGS = O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC };
	struct stat status;

	/* Opening /dev/stderr anew would empty a log behind it, and write over the command's lines.
	 */
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (is_at(fd, output->name) && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
			return fcntl(fd, F_DUPFD_CLOEXEC, 0);

	int fd = open(output->name, FLAGS | O_EXCL, DEFFILEMODE);

	output->is_unused = fd >= 0;
	if (fd < 0 && errno == EEXIST)
		fd = open(output->name, FLAGS, DEFFILEMODE);
	output->is_own = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
	return fd;
}

/* Beside the file, under a name that no collector reads. Returns a descriptor, or -1. */
static int make_successor(const struct output *output, char path[PATH_MAX])
{
	const char *const last = strrchr(output->path, '/') + 1;

	snprintf(path, PATH_MAX, "%.*s.opev-XXXXXX", (int)(last - output->path), output->path);
	return mkostemp(path, O_CLOEXEC);
}

/* In place of emptying and writing the file, so that a reader finds none or a whole one. */
static int prepare_to_replace(struct output *output)
{
	char path[PATH_MAX];

	if (realpath(output->name, path))
		output->path = arena_strdup(&cli_arena, path);

	const int fd = output->path ? make_successor(output, path) : -1;
	const int result = fd < 0 ? -errno : 0;

	if (fd < 0) {
		cli_error("cannot make a file beside %s, to replace it with: %s", output->name,
			  strerror(-result));
	} else {
		unlink(path);
		close(fd);
	}
	if (output->is_unused)
		unlink(output->name);
	output->is_unused = false;
	return result;
}

static int open_file(struct output *output, bool replaces)
{
	standard_fds_reserve();
	output->outlet.fd = open_by_name(output);

	int result = output->outlet.fd < 0 ? -errno : 0;

	if (result < 0) {
		cli_error("cannot write to %s: %s", output->name, strerror(-result));
		return result;
	}
	/* The count that held it a moment ago may have removed or replaced it. */
	if (output->is_own &&
	    (lock_take(output->outlet.fd) < 0 || !is_at(output->outlet.fd, output->name))) {
		cli_error("another count or recording is being written to %s", output->name);
		cli_hint("give each its own name, as with -f 'counts.%%h.%%p'");
		result = -EBUSY;
	} else if (output->is_own && !output->is_unused && is_perf_data(output->name)) {
		cli_error("%s is a profile, and is not overwritten", output->name);
		cli_hint("give the count another name, or remove the profile first");
		result = -EEXIST;
	} else if (output->is_own && replaces) {
		result = prepare_to_replace(output);
	}
	if (result < 0)
		close(output->outlet.fd);
	return result;
}

int output_open(struct output *output, const struct count_options *options)
{
	*output = (struct output){
		.name = options->output_file,
		.outlet.fd = STDOUT_FILENO,
		.printer.options = options,
	};

	const int result =
		output->name ? open_file(output, options->format == FORMAT_OPENMETRICS) : 0;

	if (result == 0)
		output->printer.out = outlet_open(&output->outlet);
	return result;
}

void output_start(struct output *output)
{
	if (output->is_own && !output->is_unused && !output->path &&
	    ftruncate(output->outlet.fd, 0) < 0)
		output->error = -errno;
	output->is_unused = false;
	output->printer.is_terminal = isatty(output->outlet.fd);
}

static int print(struct printer *printer, const struct rows *rows)
{
	static printer_fn *const printers[] = {
		[FORMAT_TABLE] = print_count_table, [FORMAT_OCOUNT] = print_count_ocount,
		[FORMAT_BRIEF] = print_count_brief, [FORMAT_JSON] = print_count_json,
		[FORMAT_CSV] = print_count_csv,	    [FORMAT_OPENMETRICS] = print_count_openmetrics,
	};

	if (printer->is_terminal && printer->options->interval_ns &&
	    printer->options->format == FORMAT_TABLE && rows_fit_one_line(rows))
		print_count_interval(printer, rows);
	else
		printers[printer->options->format](printer, rows);
	arena_release(&printer->arena);
	printer->arena = (struct arena){ 0 };
	printer->reports++;
	return fflush(printer->out) != 0 || ferror(printer->out) ? -errno : 0;
}

static int make_like(int fd, int model)
{
	struct stat status;

	if (fstat(model, &status) < 0 || fchmod(fd, status.st_mode & ACCESSPERMS) < 0)
		return -errno;
	/* Only root may give a file away; anyone else's stays their own. */
	if (fchown(fd, status.st_uid, status.st_gid) < 0 && errno != EPERM && errno != EINVAL)
		return -errno;
	lock_take(fd);
	return 0;
}

static int replace(struct output *output, const struct rows *rows)
{
	const int old = output->outlet.fd;
	char path[PATH_MAX];

	/* Until its first report, a count that made the file has none to hold. */
	if (!is_at(old, output->path) && lock_is_held(AT_FDCWD, output->path))
		return -EBUSY;

	const int fd = make_successor(output, path);

	if (fd < 0)
		return -errno;
	output->outlet.fd = fd;

	int result = make_like(fd, old);

	if (result == 0)
		result = print(&output->printer, rows);
	if (result == 0 && rename(path, output->path) < 0)
		result = -errno;
	if (result < 0)
		unlink(path);
	close(old);
	return result;
}

static bool goes_with_messages(const struct output *output)
{
	struct stat own, messages;

	return fstat(output->outlet.fd, &own) == 0 && fstat(STDERR_FILENO, &messages) == 0 &&
	       own.st_dev == messages.st_dev && own.st_ino == messages.st_ino;
}

/* Only of what makes a value partial or can be helped, and not right below a table that has it. */
static void warn_of(const struct output *output, const struct opev_doubt *doubts)
{
	FOR_EACH_DOUBT(doubt, doubts) {
		if ((!doubt->is_partial && !doubt->hint) || !is_news(doubt->text))
			continue;
		if (output->printer.options->format != FORMAT_TABLE || !goes_with_messages(output))
			cli_warning("%s", doubt->text);
		if (doubt->hint)
			cli_hint("%s", doubt->hint);
	}
}

int output_report(void *user, const struct rows *rows)
{
	struct output *const output = user;
	const int result = output->path ? replace(output, rows) : print(&output->printer, rows);

	LIST_FOR_EACH(struct row, row, rows)
		warn_of(output, row->result.doubts);
	if (!output->error)
		output->error = result;
	return output->error;
}

int output_close(struct output *output)
{
	fclose(output->printer.out);
	pool_free(&output->printer.totals);
	if (output->is_unused)
		unlink(output->name);
	if (output->name && close(output->outlet.fd) < 0 && !output->error)
		output->error = -errno;
	/* A reader that has had enough, such as head, is no news. */
	if (output->outlet.gave_up || (output->error && output->error != -EPIPE))
		cli_error("cannot write to %s: %s", output->name ? output->name : "standard output",
			  output->error ? strerror(-output->error) : "its reader has stalled");
	return output->outlet.gave_up ? -ETIMEDOUT : output->error;
}
