/* SPDX-License-Identifier: MIT */
#include "tools/common/standard_fds.h"

#include <fcntl.h>
#include <unistd.h>

void standard_fds_reserve(void)
{
	int fd;

	do
		fd = open("/", O_PATH | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}
