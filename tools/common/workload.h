/* SPDX-License-Identifier: MIT */
/*
 * The command being measured. Call signals_catch() first, and then:
 *
 *	workload_start()	open counters on ->pid, with enable_on_exec
 *	workload_release()	pass each signal to workload_notice() until it returns true
 *	workload_finish()	after the results are out, or at any point to give up
 */
#ifndef OPEV_TOOLS_COMMON_WORKLOAD_H
#define OPEV_TOOLS_COMMON_WORKLOAD_H

#include "support/doubts.h"
#include "support/ids.h"
#include "tools/common/signals.h"

struct workload {
	const char *name;
	pid_t pid;
	int gate; /* holds the child before exec; -1 once released */
	int wait_status;
	bool ended;
	uint64_t user_ns, system_ns; /* once ended, and with the children that it waited for */
	uint64_t max_rss;	     /* likewise: the bytes of the largest of them */
	struct caught_signal stop;   /* the signal that asked it to stop, if any */
	struct ids strangers;	     /* children that opev was started with */
};

/* Lets opev open as many files as the hard limit allows. A workload gets the original limit. */
void workload_raise_file_limit(void);
void workload_restore_file_limit(void);

/* Forks a child that waits before exec. The reason of a failure is printed. */
int workload_start(struct workload *workload, const char *const *argv);

/* Lets it exec. A failure is printed and is -ENOEXEC; workload_finish() then gives 126 or 127. */
int workload_release(struct workload *workload);

/*
 * Reaps on CHLD and passes other signals on. Returns true when measuring should end: the workload
 * has ended, or was asked to stop and has had a second to do so.
 */
bool workload_notice(struct workload *workload, struct caught_signal signal);

/*
 * Returns the workload's exit status as a shell would, once it has ended. One that was asked to
 * stop is waited for, until a second request. One that was not, and still runs, is ended: that
 * is opev's doing, so the status is 0. In both cases the processes it leaves are ended too.
 * One that opev may not signal is left running, with a warning.
 */
int workload_finish(struct workload *workload);

/* The status with which it has ended, as a shell would give it; 0 if it has not. */
int workload_exit_status(const struct workload *workload);

/* The doubt of a run that was asked to stop, or died of a signal; otherwise NULL. */
const struct opev_doubt *workload_doubt(const struct workload *workload, struct arena *arena);

/* If Ctrl-C killed the workload, dies of it too, so that a shell's loop stops. Call it last. */
void workload_repeat_interrupt(const struct workload *workload);

#endif
