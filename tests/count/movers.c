/* SPDX-License-Identifier: MIT */
/* Makes 4 calls that read, 5 that write, 4 that do both, and 3 that sync, N times. All fail. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static const long calls[] = {
		SYS_readv,    SYS_preadv,   SYS_preadv2,	 SYS_recvmmsg,
		SYS_writev,   SYS_pwritev,  SYS_pwritev2,	 SYS_sendmmsg,
		SYS_vmsplice, SYS_sendfile, SYS_copy_file_range, SYS_splice,
		SYS_tee,      SYS_fsync,    SYS_syncfs,		 SYS_msync,
	};

	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--)
		for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++)
			syscall(calls[i], -1L, -1L, -1L, -1L, -1L, -1L);
	return 0;
}
