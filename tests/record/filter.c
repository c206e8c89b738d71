/* SPDX-License-Identifier: MIT */
/*
 * filter load COMMAND...: loads a BPF program that only multiplies, and gives it to the command.
 * filter run: spends some 30 ms in that program, which is attached to nothing.
 */
#include <err.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PROGRAM_FD = 20, LENGTH = 3000, REPEATS = 10000 };

static int call(int command, union bpf_attr *request)
{
	const int result = (int)syscall(SYS_bpf, command, request, sizeof(*request));

	if (result < 0)
		err(EXIT_FAILURE, "bpf");
	return result;
}

int main(int argc, char **argv)
{
	static struct bpf_insn code[LENGTH] = { { .code = BPF_LDX | BPF_MEM | BPF_W,
						  .src_reg = BPF_REG_1 } };
	static union bpf_attr load = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
				       .insn_cnt = LENGTH,
				       .prog_name = "opev_busy" };
	static char packet[64];
	static union bpf_attr run = {
		.test = { .prog_fd = PROGRAM_FD, .data_size_in = sizeof(packet), .repeat = REPEATS }
	};

	if (argc < 3) {
		run.test.data_in = (uintptr_t)packet;
		return call(BPF_PROG_TEST_RUN, &run);
	}
	for (int i = 1; i < LENGTH - 1; i++)
		code[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MUL | BPF_K, .imm = 3 };
	code[LENGTH - 1].code = BPF_JMP | BPF_EXIT;
	load.insns = (uintptr_t)code;
	load.license = (uintptr_t) "MIT";
	dup2(call(BPF_PROG_LOAD, &load), PROGRAM_FD);
	execvp(argv[2], argv + 2);
	err(EXIT_FAILURE, "%s", argv[2]);
}
