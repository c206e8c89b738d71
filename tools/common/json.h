/* SPDX-License-Identifier: MIT */
/*
 * Writes JSON, one top-level object to a line. `key` is NULL at the top and inside arrays.
 * jansson is not used for this: loading it would slow every short count.
 */
#ifndef OPEV_TOOLS_COMMON_JSON_H
#define OPEV_TOOLS_COMMON_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Start with: struct json json = { .out = stdout }; */
struct json {
	FILE *out;
	unsigned depth;
	bool needs_comma;
};

void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);
#define json_open_object(json, key) json_open((json), (key), '{')
#define json_close_object(json) json_close((json), '}')
#define json_open_array(json, key) json_open((json), (key), '[')
#define json_close_array(json) json_close((json), ']')

/* NULL is written as null, and bytes that are not UTF-8 as U+FFFD. */
void json_put_string(struct json *json, const char *key, const char *value);
void json_put_bool(struct json *json, const char *key, bool value);
void json_put_integer(struct json *json, const char *key, uint64_t value);
/* A string such as "0x1c2", so that no reader rounds it. */
void json_put_hex(struct json *json, const char *key, uint64_t value);
/* Always has a point or an exponent. Infinity and NaN are written as null. */
void json_put_real(struct json *json, const char *key, double value);

#endif
