/* SPDX-License-Identifier: MIT */
/*
 * load-locally LIBRARY ARG...
 *
 * Runs the main() of a shared object loaded with RTLD_LOCAL, as an interpreter loads a module.
 */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	void *const handle = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
	int (*const start)(int, char **) = handle ? dlsym(handle, "main") : NULL;

	if (start)
		return start(argc - 1, argv + 1);
	fputs("load-locally: no main() was found\n", stderr);
	return 2;
}
