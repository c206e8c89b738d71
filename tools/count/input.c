/* SPDX-License-Identifier: MIT */
/*
 * A file is read again from the same place. Of a pipe or a socket, each run gets a new pipe, which
 * a thread fills from a copy of what earlier runs were given, and then from the source. So nothing
 * waits for a source that is slow or has no end.
 */
#include "tools/count/input.h"

#include "tools/common/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_BYTES = 64 * 1024 };

static struct {
	bool is_known, is_piped, is_feeding;
	off_t start; /* in a file; otherwise -1 */
	int source, copy, outlet;
	int bell; /* rung to end the feeder */
	off_t copied;
	int error; /* that left the copy short */
	pthread_t feeder;
	char chunk[CHUNK_BYTES];
} input;

/* False once the run is over. */
static bool await(int fd, short events)
{
	struct pollfd polls[] = { { fd, events, 0 }, { input.bell, POLLIN, 0 } };

	while (poll(polls, ARRAY_LENGTH(polls), -1) < 0 && errno == EINTR)
		continue;
	return !polls[1].revents;
}

static int open_copy(void)
{
	const char *const folder = getenv("TMPDIR");
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/opev-input-XXXXXX", folder && *folder ? folder : P_tmpdir);

	const int fd = mkostemp(path, O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	return fd;
}

/* Takes a chunk from the source. The run gets it even if there is no room for its copy. */
static ssize_t take(size_t most)
{
	const ssize_t size = read(input.source, input.chunk, most);

	if (size <= 0 || input.error)
		return size;
	if (input.copy < 0)
		input.copy = open_copy();
	errno = input.copy < 0 ? errno : ENOSPC;
	if (input.copy >= 0 && pwrite(input.copy, input.chunk, (size_t)size, input.copied) == size)
		input.copied += size;
	else
		input.error = errno;
	return size;
}

/*
 * A command that reads nothing must leave the input to others, such as the shell's loop round opev.
 * So a pipe's first bytes are only shown to it, and are taken once it has read them.
 */
static off_t offer_first_bytes(void)
{
	if (fcntl(input.source, F_GETPIPE_SZ) < 0 || fcntl(input.outlet, F_SETPIPE_SZ, 1) < 0 ||
	    !await(input.source, POLLIN))
		return 0;

	const ssize_t size = tee(input.source, input.outlet, PIPE_BUF, SPLICE_F_NONBLOCK);

	if (size > 0 && !await(input.outlet, POLLOUT))
		return -1;
	fcntl(input.outlet, F_SETPIPE_SZ, CHUNK_BYTES);
	return size > 0 ? take((size_t)size) : 0;
}

static bool give(size_t size)
{
	for (size_t done = 0; done < size;) {
		if (!await(input.outlet, POLLOUT))
			return false;

		const ssize_t written = write(input.outlet, input.chunk + done, size - done);

		done += written > 0 ? (size_t)written : 0;
	}
	return true;
}

static void *feed(void *unused)
{
	off_t given = input.copied ? 0 : offer_first_bytes();

	while (given >= 0 && (given < input.copied || await(input.source, POLLIN))) {
		const ssize_t size = given < input.copied
					     ? pread(input.copy, input.chunk, CHUNK_BYTES, given)
					     : take(CHUNK_BYTES);

		given = size > 0 && give((size_t)size) ? given + size : -1;
	}
	close(input.outlet);
	return unused;
}

void input_close(void)
{
	if (!input.is_feeding)
		return;
	eventfd_write(input.bell, 1);
	pthread_join(input.feeder, NULL);
	close(input.bell);
	input.is_feeding = false;
}

static int start_feeding(void)
{
	sigset_t all, old;
	int ends[2];

	input.bell = eventfd(0, EFD_CLOEXEC);
	if (input.source < 0 || input.bell < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return -errno;
	dup2(ends[0], STDIN_FILENO);
	close(ends[0]);
	input.outlet = ends[1];
	fcntl(input.outlet, F_SETFL, O_NONBLOCK);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);

	const int error = pthread_create(&input.feeder, NULL, feed, NULL);

	pthread_sigmask(SIG_SETMASK, &old, NULL);
	input.is_feeding = error == 0;
	return -error;
}

static void look_at_input(void)
{
	struct stat status;

	input.is_known = true;
	input.start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	input.is_piped = fstat(STDIN_FILENO, &status) == 0 &&
			 (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
	input.source = input.is_piped ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : -1;
	input.copy = -1;
}

int input_rewind(void)
{
	if (!input.is_known)
		look_at_input();
	if (input.start >= 0)
		lseek(STDIN_FILENO, input.start, SEEK_SET);
	input_close();

	const int result = input.error ? -input.error : input.is_piped ? start_feeding() : 0;

	if (result < 0) {
		cli_error("cannot keep standard input for the next run: %s", strerror(-result));
		cli_hint("redirect it from a file, or set TMPDIR to a folder with room for it");
	}
	return result;
}
