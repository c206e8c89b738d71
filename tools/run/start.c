/* SPDX-License-Identifier: MIT */
#include "tools/run/start.h"

#include "tools/common/cli.h"
#include "tools/common/signals.h"
#include "tools/run/stand_ins.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static int become_program(const struct launch *launch)
{
	char *const *const command = launch->command.items;

	for (size_t i = 0; i < launch->variables.count; i++)
		if (putenv(launch->variables.items[i]) != 0)
			cli_must(NULL);
	execvp(command[0], command);

	const int error = errno;

	cli_error("cannot run %s: %s", command[0], strerror(error));
	/* The environment points into the launch, which is about to be freed. */
	clearenv();
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

/* Any signal may be meant for the program. Those of job control must stop opev too. */
static void hold_signals(sigset_t *held)
{
	close(signals_catch());
	sigfillset(held);
	sigdelset(held, SIGTSTP);
	sigdelset(held, SIGTTIN);
	sigdelset(held, SIGTTOU);
	sigprocmask(SIG_BLOCK, held, NULL);
}

/* The terminal signals the whole job. */
static bool has_reached_program(const siginfo_t *info)
{
	return info->si_code == SI_KERNEL &&
	       (info->si_signo == SIGINT || info->si_signo == SIGQUIT ||
		info->si_signo == SIGWINCH);
}

static int pass_signals_until_end(pid_t child, const sigset_t *held)
{
	int status = 0;
	siginfo_t info;

	while (waitpid(child, &status, WNOHANG) == 0)
		if (sigwaitinfo(held, &info) > 0 && info.si_signo != SIGCHLD &&
		    !has_reached_program(&info))
			kill(child, info.si_signo);
	return status;
}

static void die_of(int number)
{
	sigset_t only;

	/* The program's core dump is the one worth keeping. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
}

int start_program(const struct launch *launch)
{
	sigset_t held;

	if (!launch->temp_dir)
		return become_program(launch);
	hold_signals(&held);

	const pid_t child = fork();

	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		signals_restore();
		_exit(become_program(launch));
	}
	if (child < 0) {
		cli_error("cannot start %s: %s", launch->command.items[0], strerror(errno));
		launch_remove_files(launch);
		return EXIT_CANNOT_RUN;
	}

	const int status = pass_signals_until_end(child, &held);
	const bool all_stood_in = stand_ins_report(launch);

	launch_remove_files(launch);
	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status) || all_stood_in ? WEXITSTATUS(status) : EXIT_FAILURE;
	die_of(WTERMSIG(status));
	return EXIT_SIGNAL_BASE + WTERMSIG(status);
}
