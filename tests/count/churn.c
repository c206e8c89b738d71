/* SPDX-License-Identifier: MIT */
/* Starts and joins one brief thread after another, for two minutes at most. */
#include <pthread.h>
#include <unistd.h>

enum { GIVE_UP_SECONDS = 120, PAUSE_US = 100 };

static void *do_nothing(void *unused)
{
	return unused;
}

int main(void)
{
	alarm(GIVE_UP_SECONDS);
	for (pthread_t thread; pthread_create(&thread, NULL, do_nothing, NULL) == 0;
	     usleep(PAUSE_US))
		pthread_join(thread, NULL);
	return 1;
}
