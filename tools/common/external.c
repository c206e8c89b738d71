/* SPDX-License-Identifier: MIT */
#include "tools/common/external.h"

#include "tools/common/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *external_path(const char *program)
{
	const char *const folder = secure_getenv("OPEV_EXEC_DIR");

	return cli_format("%s/%s", folder && *folder ? folder : PKGLIBEXECDIR, program);
}

int external_run(const char *program, int argc, const char **argv)
{
	char *const path = external_path(program);
	char **const arguments = cli_must(calloc((size_t)argc + 1, sizeof(*arguments)));

	memcpy(arguments, argv, (size_t)argc * sizeof(*arguments));
	execv(path, arguments);

	const int error = errno;

	cli_error("cannot run %s: %s", path, strerror(error));
	if (error == ENOENT)
		cli_hint("opev was built or installed without this command");
	free(arguments);
	free(path);
	return EXIT_FAILURE;
}
