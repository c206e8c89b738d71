/* SPDX-License-Identifier: MIT */
#ifndef OPEV_SUPPORT_MACROS_H
#define OPEV_SUPPORT_MACROS_H

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#define PRINTF_LIKE(format_index)                                                                  \
	__attribute__((format(printf, (format_index), (format_index) + 1)))

#endif
