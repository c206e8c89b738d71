/* SPDX-License-Identifier: MIT */
/* Fields of perf_event_attr's config words. */
#ifndef OPEV_BASE_BITS_H
#define OPEV_BASE_BITS_H

#include <stdbool.h>
#include <stdint.h>

enum { CONFIG_WORDS = 3 };

/* "config", "config1" and "config2". */
extern const char *const config_word_names[CONFIG_WORDS];

/* A field may be split: its value fills the mask's bits from the lowest up. */
struct bits {
	unsigned word;
	uint64_t mask;
};

/* Reads sysfs's notation, as in "config:0-7,32-35". */
bool bits_parse(const char *text, struct bits *bits);
uint64_t bits_largest(struct bits bits);
uint64_t bits_get(struct bits bits, const uint64_t config[CONFIG_WORDS]);
void bits_put(struct bits bits, uint64_t config[CONFIG_WORDS], uint64_t value);

#endif
