/* SPDX-License-Identifier: MIT */
#include "tools/common/json.h"

#include "tools/common/strings.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void write_quoted(FILE *out, const char *text)
{
	fputc('"', out);
	while (*text) {
		const size_t length = utf8_length(text);

		if (length == 0)
			fputs("\\ufffd", out);
		else if (*text == '"' || *text == '\\')
			fprintf(out, "\\%c", *text);
		else if ((unsigned char)*text < ' ')
			fprintf(out, "\\u%04x", (unsigned)*text);
		else
			fwrite(text, 1, length, out);
		text += length ? length : 1;
	}
	fputc('"', out);
}

static void start_member(struct json *json, const char *key)
{
	if (json->needs_comma)
		fputc(',', json->out);
	json->needs_comma = true;
	if (key) {
		write_quoted(json->out, key);
		fputc(':', json->out);
	}
}

void json_open(struct json *json, const char *key, char bracket)
{
	start_member(json, key);
	fputc(bracket, json->out);
	json->needs_comma = false;
	json->depth++;
}

void json_close(struct json *json, char bracket)
{
	fputc(bracket, json->out);
	json->needs_comma = --json->depth > 0;
	if (json->depth == 0)
		fputc('\n', json->out);
}

void json_put_string(struct json *json, const char *key, const char *value)
{
	start_member(json, key);
	if (value)
		write_quoted(json->out, value);
	else
		fputs("null", json->out);
}

void json_put_bool(struct json *json, const char *key, bool value)
{
	start_member(json, key);
	fputs(value ? "true" : "false", json->out);
}

void json_put_integer(struct json *json, const char *key, uint64_t value)
{
	start_member(json, key);
	fprintf(json->out, "%" PRIu64, value);
}

void json_put_hex(struct json *json, const char *key, uint64_t value)
{
	start_member(json, key);
	fprintf(json->out, "\"0x%" PRIx64 "\"", value);
}

void json_put_real(struct json *json, const char *key, double value)
{
	char digits[32];

	if (!isfinite(value)) {
		json_put_string(json, key, NULL);
		return;
	}
	/* opev never calls setlocale(), so the point is a point. */
	snprintf(digits, sizeof(digits), "%.15g", value);
	start_member(json, key);
	fprintf(json->out, "%s%s", digits, strpbrk(digits, ".e") ? "" : ".0");
}
