/* SPDX-License-Identifier: MIT */
/*
 * sites STEP...
 *
 * Takes known numbers of page faults in known functions. Each step is two words:
 *
 *	main N, thread N, child N	N faults in in_main(), in_thread() or in_child()
 *	load FILE			loads the library
 *	library N			N faults in its in_library()
 *	pause FILE			creates the file, and waits until it is removed
 *	leave -				ends the first thread; another takes the remaining steps
 *	exec PROGRAM			runs it with the remaining steps
 */
#include "tests/record/site.h"

#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GIVE_UP_SECONDS = 120, PAUSE_US = 5000 };

FAULT_SITE(in_main)
FAULT_SITE(in_thread)
FAULT_SITE(in_child)

static char *page;
static void (*in_library)(char *, unsigned long);

static void *run_thread(void *count)
{
	in_thread(page, *(unsigned long *)count);
	return NULL;
}

static void fault_in_thread(unsigned long count)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run_thread, &count) != 0)
		errx(1, "cannot start a thread");
	pthread_join(thread, NULL);
}

static void fault_in_child(unsigned long count)
{
	if (fork() == 0) {
		in_child(page, count);
		_exit(0);
	}
	wait(NULL);
}

static void load(const char *path)
{
	void *const library = dlopen(path, RTLD_NOW);

	if (!library || !(*(void **)&in_library = dlsym(library, "in_library")))
		errx(1, "%s", dlerror());
}

static void pause_on(const char *path)
{
	const int fd = creat(path, S_IRUSR);

	if (fd < 0)
		err(1, "%s", path);
	close(fd);
	while (access(path, F_OK) == 0)
		usleep(PAUSE_US);
}

static void *take_steps(void *words)
{
	for (char **step = words; step[0] && step[1]; step += 2) {
		const unsigned long count = strtoul(step[1], NULL, 10);
		pthread_t heir;

		if (strcmp(*step, "main") == 0)
			in_main(page, count);
		else if (strcmp(*step, "thread") == 0)
			fault_in_thread(count);
		else if (strcmp(*step, "child") == 0)
			fault_in_child(count);
		else if (strcmp(*step, "load") == 0)
			load(step[1]);
		else if (strcmp(*step, "library") == 0 && in_library)
			in_library(page, count);
		else if (strcmp(*step, "pause") == 0)
			pause_on(step[1]);
		else if (strcmp(*step, "leave") == 0 &&
			 !pthread_create(&heir, NULL, take_steps, step + 2))
			pthread_exit(NULL);
		else if (strcmp(*step, "exec") != 0 || execvp(step[1], step + 1) < 0)
			errx(2, "cannot take the step '%s %s'", step[0], step[1]);
	}
	/* A leak check would need to trace the process. */
	_exit(0);
}

int main(int argc, char **argv)
{
	if (argc % 2 == 0)
		errx(2, "each step is two words");
	alarm(GIVE_UP_SECONDS);
	page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (page == MAP_FAILED)
		err(1, "mmap");
	take_steps(argv + 1);
}
