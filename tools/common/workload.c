/* SPDX-License-Identifier: MIT */
#include "tools/common/workload.h"

#include "support/file.h"
#include "support/tasks.h"
#include "tools/common/cli.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NS_PER_US UINT64_C(1000)
#define GRACE_NS NS_PER_SECOND

static void list_children(struct ids *children)
{
	struct arena arena = { 0 };
	const char *const text = file_read_text(&arena, "/proc/thread-self/children");

	/* The numbers of another namespace would be those of strangers here. */
	if (text && *text && tasks_proc_is_own())
		ids_parse(&cli_arena, children, text);
	arena_release(&arena);
}

static struct rlimit original_file_limit;

void workload_raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max) {
		original_file_limit = limit;
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

void workload_restore_file_limit(void)
{
	if (original_file_limit.rlim_max)
		setrlimit(RLIMIT_NOFILE, &original_file_limit);
}

__attribute__((noreturn)) static void run_child(int gate, const char *const *argv)
{
	/* execvp() changes nothing, but its prototype is older than const. */
	char *const *arguments;
	char go;

	memcpy(&arguments, &argv, sizeof(arguments));
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signals_restore();
	workload_restore_file_limit();
	if (read(gate, &go, 1) != 1)
		_exit(EXIT_FAILURE);
	execvp(argv[0], arguments);

	const int error = errno;

	send(gate, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static int fail_to_start(const struct workload *workload)
{
	const int error = errno;

	cli_error("cannot start %s: %s", workload->name, strerror(error));
	return -error;
}

int workload_start(struct workload *workload, const char *const *argv)
{
	int gate[2];

	*workload = (struct workload){ .name = argv[0], .gate = -1 };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) < 0)
		return fail_to_start(workload);
	/* Orphans come to opev, which can then end them. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	/* There are seldom any, and /proc is slow to say so. */
	if (waitid(P_ALL, 0, &(siginfo_t){ 0 }, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0)
		list_children(&workload->strangers);
	workload->pid = fork();

	const int result = workload->pid < 0 ? fail_to_start(workload) : 0;

	if (workload->pid > 0)
		workload->gate = gate[0];
	else
		close(gate[0]);
	if (workload->pid == 0)
		run_child(gate[1], argv);
	close(gate[1]);
	return result;
}

static void wait_for_end(struct workload *workload)
{
	if (!workload->ended)
		waitpid(workload->pid, &workload->wait_status, 0);
	workload->ended = true;
}

int workload_release(struct workload *workload)
{
	int error = ESRCH;
	/* A successful exec closes the other end. */
	const bool running = send(workload->gate, "", 1, MSG_NOSIGNAL) == 1 &&
			     read(workload->gate, &error, sizeof(error)) == 0;

	close(workload->gate);
	workload->gate = -1;
	if (!running) {
		cli_error("cannot run %s: %s", workload->name, strerror(error));
		wait_for_end(workload);
	}
	return running ? 0 : -ENOEXEC;
}

static uint64_t ns_of(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

static void reap(struct workload *workload)
{
	struct rusage usage;
	int status;

	for (pid_t pid; (pid = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
		if (pid == workload->pid) {
			workload->user_ns = ns_of(usage.ru_utime);
			workload->system_ns = ns_of(usage.ru_stime);
			workload->max_rss = (uint64_t)usage.ru_maxrss * 1024;
			workload->wait_status = status;
			workload->ended = true;
		}
	}
}

/* Returns when the workload ends, the deadline comes or opev is asked to stop. */
static void wait_until(struct workload *workload, uint64_t deadline)
{
	for (reap(workload); !workload->ended; reap(workload)) {
		const int number = signals_wait(deadline).number;

		if (number == 0 || signals_is_stop(number))
			return;
	}
}

bool workload_notice(struct workload *workload, struct caught_signal signal)
{
	if (signal.number == SIGCHLD)
		reap(workload);
	if (signal.number == SIGCHLD || signal.number == 0 || workload->ended)
		return workload->ended;
	/* The terminal signals one process group, which timeout(1), for one, leaves. */
	if (!signal.from_terminal || getpgid(workload->pid) != getpgrp())
		kill(workload->pid, signal.number);
	if (!signals_is_stop(signal.number))
		return false;
	if (signals_was_ignored(signal.number))
		kill(workload->pid, SIGTERM);
	workload->stop = signal;

	/* A request that comes twice at once, as from timeout(1), is one request. */
	const uint64_t deadline = monotonic_ns() + GRACE_NS;

	while (!workload->ended && monotonic_ns() < deadline)
		wait_until(workload, deadline);
	return true;
}

/* Signals each orphan that is not yet in `told`. Returns whether there are any at all. */
static bool signal_orphans(const struct workload *workload, int number, struct ids *told)
{
	struct ids children = { 0 };
	bool found = false;

	list_children(&children);
	for (size_t i = 0; i < children.count; i++) {
		const pid_t pid = children.items[i];

		/* A daemon has a session of its own, and is meant to stay. */
		if (ids_has(&workload->strangers, pid) || getsid(pid) != getsid(0))
			continue;
		if (ids_has(told, pid) || kill(pid, number) == 0) {
			ids_add(&cli_arena, told, pid);
			found = true;
		}
	}
	return found;
}

/* Each orphan that ends hands its own children to opev. */
static void end_orphans(struct workload *workload, int number)
{
	const uint64_t deadline = monotonic_ns() + GRACE_NS;
	struct ids told = { 0 };

	do
		reap(workload);
	while (signal_orphans(workload, number, &told) && signals_wait(deadline).number);
}

static void end_family(struct workload *workload)
{
	if (!workload->ended && workload->stop.number) {
		cli_warning("waiting for %s to end; interrupt again to kill it", workload->name);
		wait_until(workload, NO_DEADLINE);
	} else if (!workload->ended) {
		kill(workload->pid, SIGTERM);
		wait_until(workload, monotonic_ns() + GRACE_NS);
	}
	if (workload->ended || kill(workload->pid, SIGKILL) == 0)
		wait_for_end(workload);
	else
		cli_warning("cannot end %s, which runs on as process %d: %s", workload->name,
			    workload->pid, strerror(errno));
	end_orphans(workload, SIGTERM);
	end_orphans(workload, SIGKILL);
}

int workload_finish(struct workload *workload)
{
	const bool cut_short = !workload->ended && !workload->stop.number;

	if (workload->gate >= 0) {
		close(workload->gate);
		workload->gate = -1;
		wait_for_end(workload);
	} else if (cut_short || workload->stop.number) {
		end_family(workload);
	}
	if (cut_short)
		return EXIT_SUCCESS;
	if (!workload->ended)
		return EXIT_SIGNAL_BASE + workload->stop.number;
	return workload_exit_status(workload);
}

int workload_exit_status(const struct workload *workload)
{
	if (!workload->ended)
		return 0;
	if (WIFSIGNALED(workload->wait_status))
		return EXIT_SIGNAL_BASE + WTERMSIG(workload->wait_status);
	return WEXITSTATUS(workload->wait_status);
}

const struct opev_doubt *workload_doubt(const struct workload *workload, struct arena *arena)
{
	const int stop = workload->stop.number, status = workload->wait_status;
	const struct opev_doubt *doubt = NULL;

	if (stop || (workload->ended && WIFSIGNALED(status)))
		doubts_add(arena, &doubt,
			   PARTIAL(stop ? "stopped" : "killed",
				   arena_printf(arena, "%s was %s by a signal (%s) before its end",
						workload->name, stop ? "stopped" : "killed",
						strsignal(stop ? stop : WTERMSIG(status))),
				   NULL));
	return doubt;
}

void workload_repeat_interrupt(const struct workload *workload)
{
	if (workload->stop.from_terminal && WIFSIGNALED(workload->wait_status) &&
	    WTERMSIG(workload->wait_status) == SIGINT) {
		signals_restore();
		raise(SIGINT);
	}
}
