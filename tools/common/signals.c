/* SPDX-License-Identifier: MIT */
#include "tools/common/signals.h"

#include "tools/common/cli.h"
#include "tools/common/outlet.h"
#include "tools/common/standard_fds.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

static sigset_t caught, original_mask;
static bool has_had_stop;
static sighandler_t original_child_action, original_pipe_action, original_file_size_action;

bool signals_was_ignored(int number)
{
	struct sigaction action;

	return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static void guard_messages(void)
{
	static struct outlet messages = { .fd = STDERR_FILENO, .must_stop = signals_must_stop };
	static FILE *stream;

	if (stream)
		return;
	stream = stderr = outlet_open(&messages);
	setbuf(stream, NULL);
}

int signals_catch(void)
{
	/* A shell ignores INT in a background job, yet scripts stop a count with kill -INT. */
	static const int always[] = { SIGINT, SIGTERM, SIGCHLD, SIGUSR1, SIGUSR2 };
	static const int unless_ignored[] = { SIGHUP, SIGQUIT };

	standard_fds_reserve();
	guard_messages();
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

bool signals_must_stop(void)
{
	sigset_t pending;

	sigpending(&pending);
	for (int number = 1; number < NSIG; number++)
		if (signals_is_stop(number) && sigismember(&pending, number))
			return true;
	return has_had_stop;
}
