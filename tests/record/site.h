/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TESTS_RECORD_SITE_H
#define OPEV_TESTS_RECORD_SITE_H

#include <sys/mman.h>

/*
 * Defines a function that takes `count` page faults on a page that is not present, and at most a
 * few for its own code and stack. Sanitizers would fault their shadow pages in.
 */
#define FAULT_SITE(name)                                                                           \
	__attribute__((visibility("default"), noinline, no_sanitize("address", "undefined"))) void \
	name(char *page, unsigned long count);                                                     \
	void name(char *page, unsigned long count)                                                 \
	{                                                                                          \
		while (count--) {                                                                  \
			*(volatile char *)page = (char)__LINE__;                                   \
			madvise(page, 1, MADV_DONTNEED);                                           \
		}                                                                                  \
	}

#endif
