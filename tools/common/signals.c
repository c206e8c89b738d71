/* SPDX-License-Identifier: MIT */
#include "tools/common/signals.h"

#include "tools/common/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <unistd.h>

enum { TURN_MS = 250, GRACE_TURNS = 1000 / TURN_MS };

static sigset_t caught, original_mask;
static bool has_had_stop;
static sighandler_t original_child_action, original_pipe_action, original_file_size_action;

bool signals_was_ignored(int number)
{
	struct sigaction action;

	return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

void standard_fds_reserve(void)
{
	int fd;

	do
		fd = open("/", O_PATH | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

void signals_catch(void)
{
	/* A shell ignores INT in a background job, yet scripts stop a count with kill -INT. */
	static const int always[] = { SIGINT, SIGTERM, SIGCHLD, SIGUSR1, SIGUSR2 };
	static const int unless_ignored[] = { SIGHUP, SIGQUIT };
	static struct outlet messages = { .fd = STDERR_FILENO };

	standard_fds_reserve();
	stderr = outlet_open(&messages);
	setbuf(stderr, NULL);
	sigemptyset(&caught);
	for (size_t i = 0; i < ARRAY_LENGTH(always); i++)
		sigaddset(&caught, always[i]);
	for (size_t i = 0; i < ARRAY_LENGTH(unless_ignored); i++)
		if (!signals_was_ignored(unless_ignored[i]))
			sigaddset(&caught, unless_ignored[i]);
	sigprocmask(SIG_BLOCK, &caught, &original_mask);
	/* With CHLD ignored, the kernel would throw the workload's status away. */
	original_child_action = signal(SIGCHLD, SIG_DFL);
	original_pipe_action = signal(SIGPIPE, SIG_IGN);
	original_file_size_action = signal(SIGXFSZ, SIG_IGN);
}

int signals_descriptor(void)
{
	const int fd = signalfd(-1, &caught, SFD_CLOEXEC);

	if (fd < 0) {
		cli_error("cannot watch for signals: %s", strerror(errno));
		exit(EXIT_FAILURE);
	}
	return fd;
}

void signals_restore(void)
{
	signal(SIGCHLD, original_child_action);
	signal(SIGPIPE, original_pipe_action);
	signal(SIGXFSZ, original_file_size_action);
	sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

struct caught_signal signals_wait(uint64_t deadline)
{
	siginfo_t info;
	int number;

	do {
		const uint64_t now = monotonic_ns();
		const uint64_t left = deadline > now ? deadline - now : 0;
		const struct timespec timeout = { .tv_sec = (time_t)(left / NS_PER_SECOND),
						  .tv_nsec = (long)(left % NS_PER_SECOND) };

		number = sigtimedwait(&caught, &info, deadline == NO_DEADLINE ? NULL : &timeout);
	} while (number < 0 && errno == EINTR);
	if (number < 0)
		return (struct caught_signal){ 0 };
	has_had_stop |= signals_is_stop(number);
	/* A hangup may reach the session's leader alone. */
	return (struct caught_signal){ number, info.si_code == SI_KERNEL && number != SIGHUP };
}

bool signals_is_stop(int number)
{
	return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

/* Whether opev has been asked to finish, even if the signal still waits its turn. */
static bool must_stop(void)
{
	sigset_t pending;

	sigpending(&pending);
	for (int number = 1; number < NSIG; number++)
		if (signals_is_stop(number) && sigismember(&pending, number))
			return true;
	return has_had_stop;
}

static void interrupt(int number)
{
	(void)number;
}

/* Polling first would not do: the workload may fill the same pipe in between. */
static ssize_t write_for_a_turn(int fd, const char *data, size_t size)
{
	static const struct timeval turn = { .tv_usec = TURN_MS * 1000L };
	struct sigaction old_action;
	struct itimerval old_timer;
	sigset_t alarm, old_mask;

	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt }, &old_action);
	sigprocmask(SIG_UNBLOCK, &alarm, &old_mask);
	setitimer(ITIMER_REAL, &(struct itimerval){ turn, turn }, &old_timer);

	const ssize_t written = write(fd, data, size);
	const int error = errno;

	/* Whoever shares the descriptor may have made it non-blocking. */
	if (written < 0 && error == EAGAIN)
		poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, TURN_MS);
	setitimer(ITIMER_REAL, &old_timer, NULL);
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
	sigaction(SIGALRM, &old_action, NULL);
	errno = error;
	return written;
}

static ssize_t write_all(void *cookie, const char *data, size_t size)
{
	struct outlet *const outlet = cookie;
	unsigned idle_turns = 0;

	for (size_t done = 0; done < size && !outlet->gave_up;) {
		const ssize_t written = write_for_a_turn(outlet->fd, data + done, size - done);

		if (written > 0) {
			done += (size_t)written;
			idle_turns = 0;
		} else if (written == 0 || (errno != EINTR && errno != EAGAIN)) {
			return 0;
		} else if (must_stop()) {
			outlet->gave_up = ++idle_turns == GRACE_TURNS;
		}
	}
	return (ssize_t)size;
}

FILE *outlet_open(struct outlet *outlet)
{
	return cli_must(fopencookie(outlet, "w", (cookie_io_functions_t){ .write = write_all }));
}
