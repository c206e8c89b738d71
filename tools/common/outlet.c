/* SPDX-License-Identifier: MIT */
#include "tools/common/outlet.h"

#include "tools/common/cli.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

enum { TURN_MS = 250, GRACE_TURNS = 1000 / TURN_MS };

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
		} else if (outlet->must_stop()) {
			outlet->gave_up = ++idle_turns == GRACE_TURNS;
		}
	}
	return (ssize_t)size;
}

FILE *outlet_open(struct outlet *outlet)
{
	return cli_must(fopencookie(outlet, "w", (cookie_io_functions_t){ .write = write_all }));
}
