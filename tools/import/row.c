/* SPDX-License-Identifier: MIT */
#include "tools/import/row.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *row_text(const json_t *row, const char *key)
{
	const char *const text = json_string_value(json_object_get(row, key));

	return text ? text : "";
}

bool row_has(const json_t *row, const char *key)
{
	const json_t *const value = json_object_get(row, key);
	const char *const text = json_string_value(value);

	return text ? *text && strcmp(text, "null") != 0 : value && !json_is_null(value);
}

static const char refusal_key[] = "Skipped", aliases_key[] = "Aliases";

void row_set_text(json_t *row, const char *key, const char *text)
{
	json_object_set_new_nocheck(row, key, cli_must(json_string_nocheck(text)));
}

void row_refuse(json_t *row, const char *reason)
{
	row_set_text(row, refusal_key, reason);
}

const char *row_refusal(const json_t *row)
{
	return json_string_value(json_object_get(row, refusal_key));
}

json_t *row_new_metric(const char *name, const char *expression, const char *unit,
		       const char *description)
{
	json_t *const row = cli_must(json_pack("{s{}}", aliases_key));

	row_set_text(row, "MetricName", name);
	row_set_text(row, "MetricExpr", expression);
	/* The tab keeps a unit that starts with a digit or an e out of the number. */
	row_set_text(row, "ScaleUnit",
		     FORMAT("1\t%s", patterns_match("percent,percent of *", unit) ? "%" : unit));
	row_set_text(row, "BriefDescription", description);
	return row;
}

void row_add_group(json_t *row, const char *groups)
{
	char *const all = cli_format("%s;%s", row_text(row, "MetricGroup"), groups);

	row_set_text(row, "MetricGroup", all);
	free(all);
}

void row_add_alias(json_t *row, const char *alias, const char *expression)
{
	row_set_text(json_object_get(row, aliases_key), alias, expression);
}

const char *row_alias(const json_t *row, const char *alias)
{
	return json_string_value(json_object_get(json_object_get(row, aliases_key), alias));
}

char *lower_case(const char *text)
{
	char *const copy = FORMAT("%s", text);

	for (char *c = copy; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return copy;
}

const char *read_number(const char *text, uint64_t *value)
{
	char *end;

	text += strspn(text, " ");
	if (!isdigit((unsigned char)*text))
		return NULL;
	errno = 0;
	/* Lists pad decimal numbers with zeros, so none is octal. */
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	return errno ? NULL : end + strspn(end, " ");
}

int row_number(const json_t *row, const char *key, unsigned index, uint64_t *value)
{
	const json_t *const item = json_object_get(row, key);
	const char *text = row_text(row, key);

	*value = (uint64_t)json_integer_value(item);
	if (json_is_integer(item))
		return json_integer_value(item) >= 0 ? 0 : -EINVAL;
	if (!row_has(row, key))
		return 0;
	while ((text = read_number(text, value)) && *text == ',' && index--)
		text++;
	return text && (*text == '\0' || *text == ',') ? 0 : -EINVAL;
}

bool row_is_set(const json_t *row, const char *key)
{
	uint64_t value;

	return row_number(row, key, 0, &value) == 0 && value;
}

int row_scale(const json_t *row, double *scale, const char **unit)
{
	const char *const text = row_text(row, "ScaleUnit");

	*scale = 1;
	*unit = "";
	if (!row_has(row, "ScaleUnit"))
		return 0;

	const bool is_number = parse_real(text, unit, scale);
	const char *const rest = *unit + strspn(*unit, ",.'_ " NO_BREAK_SPACE);

	/* What a spreadsheet makes of 6.1E-5MiB or 1000Bytes in some languages. */
	if (is_number && rest > *unit && is_digit(*rest) &&
	    (**unit != ' ' || strspn(rest, DIGITS) == 3))
		return -EILSEQ;
	*unit += strspn(*unit, BLANKS);
	return is_number && isnormal(*scale) && *scale > 0 ? 0 : -EINVAL;
}

const char *row_description(const json_t *row)
{
	return row_text(row, row_has(row, "BriefDescription") ? "BriefDescription"
							      : "PublicDescription");
}

const char *row_pmu(const json_t *row, const char *core_pmu)
{
	/* The units whose name in sysfs does not follow from their name in a list. */
	static const struct {
		const char *unit, *pmu;
	} renamed[] = {
		{ "cpu", "" },
		{ "CPU-M-CF", "" },
		{ "cpum_cf", "" },
		{ "CPU-M-SF", "cpum_sf" },
		{ "PAI-CRYPTO", "pai_crypto" },
		{ "PAI-EXT", "pai_ext" },
		{ "CBO", "uncore_cbox" },
		{ "SBO", "uncore_sbox" },
		{ "QPI LL", "uncore_qpi" },
		{ "UPI LL", "uncore_upi" },
		{ "iMPH-U", "uncore_arb" },
		{ "DFPMC", "amd_df" },
		{ "L3PMC", "amd_l3" },
		{ "UMCPMC", "amd_umc" },
	};
	const char *const unit = row_has(row, "Unit") ? row_text(row, "Unit") : core_pmu;

	for (size_t i = 0; i < ARRAY_LENGTH(renamed); i++)
		if (strcasecmp(unit, renamed[i].unit) == 0)
			return renamed[i].pmu;

	/* Only Intel's rows have these keys, and only its drivers' names have the prefix. */
	const bool intel = row_has(row, "Counter") || row_has(row, "PerPkg");
	const bool prefixed = intel && !is_core_pmu(unit) && strncasecmp(unit, "uncore_", 7) != 0;

	return FORMAT("%s%s", prefixed ? "uncore_" : "", lower_case(unit));
}

bool is_core_pmu(const char *pmu)
{
	return !*pmu || patterns_match("cpu_*,armv[789]_*,apple_*_pmu", pmu);
}
