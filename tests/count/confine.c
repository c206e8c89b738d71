/* SPDX-License-Identifier: MIT */
/*
 * confine powerless|perfmon|seccomp COMMAND...
 *
 * Runs the command with no capability, with CAP_PERFMON alone, or with perf_event_open failing as
 * it does in a container. It stays the same user, so the build tree stays readable.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PERFMON = 38, NO_CAPABILITY = -1 };

static bool keep_only(int kept)
{
	if (geteuid() != 0)
		return kept == NO_CAPABILITY;
	for (int capability = 0, held; (held = prctl(PR_CAPBSET_READ, capability)) >= 0;
	     capability++) {
		if (capability == kept ? !held : held && prctl(PR_CAPBSET_DROP, capability) < 0)
			return false;
	}
	return true;
}

static bool block_perf_event_open(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = { sizeof(filter) / sizeof(*filter), filter };

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

int main(int argc, char **argv)
{
	if (argc < 3) {
		fputs("usage: confine powerless|perfmon|seccomp COMMAND...\n", stderr);
		return 2;
	}
	if (strcmp(argv[1], "seccomp") == 0
		    ? block_perf_event_open()
		    : keep_only(strcmp(argv[1], "perfmon") == 0 ? PERFMON : NO_CAPABILITY))
		execvp(argv[2], argv + 2);
	fprintf(stderr, "confine: cannot run %s as %s\n", argv[2], argv[1]);
	return 125;
}
