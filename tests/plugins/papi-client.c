/* SPDX-License-Identifier: MIT */
/*
 * papi-client NAME...
 *
 * A PAPI client that knows nothing of opev. It counts over 2000 page faults in user mode and 5000
 * in kernel mode, and prints each count with both of the names that PAPI has for the event.
 */
#include "faults.h"

#include <papi.h>
#include <stdio.h>

enum { MAX_EVENTS = 8 };

int main(int argc, char **argv)
{
	long long counts[MAX_EVENTS];
	int set = PAPI_NULL, codes[MAX_EVENTS], count = MAX_EVENTS;

	if (argc > MAX_EVENTS || chdir("/") < 0 ||
	    PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set))
		return 2;
	for (int i = 1; i < argc; i++)
		if (PAPI_add_named_event(set, argv[i]))
			return 1;
	if (PAPI_start(set) || take_faults() || PAPI_stop(set, counts) ||
	    PAPI_list_events(set, codes, &count))
		return 2;
	for (int i = 0; i < count; i++) {
		char name[PAPI_MAX_STR_LEN];
		PAPI_event_info_t info;

		if (PAPI_event_code_to_name(codes[i], name) || PAPI_get_event_info(codes[i], &info))
			return 2;
		printf("%s %s %lld\n", name, info.symbol, counts[i]);
	}
	PAPI_shutdown();
	return 0;
}
