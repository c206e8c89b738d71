/* SPDX-License-Identifier: MIT */
#include "tools/commands.h"
#include "tools/common/cli.h"
#include "tools/specs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct finding {
	enum opev_finding_kind kind;
	char *text;
	uint64_t value;
};

struct findings {
	struct finding *items;
	size_t count;
};

/* Some findings of one code: all of them, or those for one PMU. */
struct range {
	const struct finding *begin, *end;
};

static void keep_finding(void *user, const struct opev_finding *finding)
{
	struct findings *const findings = user;

	LIST_ADD(
		NULL, findings,
		(struct finding){ finding->kind, cli_must(strdup(finding->text)), finding->value });
}

static const struct finding *find_kind(struct range range, enum opev_finding_kind kind)
{
	while (range.begin < range.end && range.begin->kind != kind)
		range.begin++;
	return range.begin < range.end ? range.begin : NULL;
}

static void put_texts(struct json *json, const char *key, struct range range,
		      enum opev_finding_kind kind)
{
	json_open_array(json, key);
	for (; (range.begin = find_kind(range, kind)); range.begin++)
		json_put_string(json, NULL, range.begin->text);
	json_close_array(json);
}

static void print_json(const char *code, struct range range)
{
	const struct finding *const pmu = find_kind(range, OPEV_FOUND_PMU);
	const struct finding *const nearest = find_kind(range, OPEV_FOUND_NEAREST);
	struct json json = { .out = stdout };

	json_open_object(&json, NULL);
	json_put_string(&json, "code", code);
	put_texts(&json, "names", range, OPEV_FOUND_NAME);
	if (pmu)
		json_put_string(&json, "pmu", pmu->text);
	if (nearest)
		json_put_string(&json, "nearest", nearest->text);
	json_open_object(&json, "fields");
	for (const struct finding *field = range.begin; field < range.end; field++)
		if (field->kind == OPEV_FOUND_FIELD)
			json_put_hex(&json, field->text, field->value);
	json_close_object(&json);
	put_texts(&json, "notes", range, OPEV_FOUND_NOTE);
	json_close_object(&json);
}

static void print_text(const char *code, struct range range)
{
	static const char *const labels[] = { [OPEV_FOUND_NAME] = "name",
					      [OPEV_FOUND_NEAREST] = "nearest",
					      [OPEV_FOUND_FIELD] = "field",
					      [OPEV_FOUND_NOTE] = "note" };
	const struct finding *const pmu = find_kind(range, OPEV_FOUND_PMU);

	printf("%s%s%s\n", code, pmu ? " on " : "", pmu ? pmu->text : "");
	if (!find_kind(range, OPEV_FOUND_NAME))
		puts("  no name has exactly this code");
	for (size_t kind = 0; kind < ARRAY_LENGTH(labels); kind++)
		for (const struct finding *finding = range.begin; finding < range.end; finding++) {
			if (finding->kind != kind)
				continue;
			printf("  %-8s %s", labels[kind], finding->text);
			if (kind == OPEV_FOUND_FIELD)
				printf("=0x%" PRIx64, finding->value);
			putchar('\n');
		}
}

static bool decode_code(struct opev_ctx *ctx, const char *code, void *user)
{
	const bool as_json = *(const int *)user;
	struct findings findings = { .items = cli_must(malloc(sizeof(struct finding))) };
	const bool is_good = opev_decode(ctx, code, keep_finding, &findings) == 0;
	const struct finding *const end = findings.items + findings.count;
	struct range range = { findings.items, findings.items };

	if (!is_good)
		refuse_spec(opev_ctx_error(ctx), as_json, "code", code);
	while (is_good) {
		range.end += range.end < end;
		while (range.end < end && range.end->kind != OPEV_FOUND_PMU)
			range.end++;
		(as_json ? print_json : print_text)(code, range);
		if (range.end == end)
			break;
		range.begin = range.end;
	}
	for (size_t i = 0; i < findings.count; i++)
		free(findings.items[i].text);
	free(findings.items);
	return is_good;
}

static bool decode_members(struct opev_ctx *ctx, const char *spec, void *as_json)
{
	char *members;

	if (opev_expand(ctx, spec, &members) < 0)
		return refuse_spec(opev_ctx_error(ctx), *(const int *)as_json, "code", spec);

	const bool all_good = for_each_spec(ctx, members, decode_code, as_json);

	free(members);
	return all_good;
}

static bool decode_list(struct opev_ctx *ctx, const char *list, void *as_json)
{
	return for_each_spec(ctx, list, decode_members, as_json);
}

int decode_main(int argc, const char **argv)
{
	static int as_json;
	static const struct poptOption table[] = { { "json", '\0', POPT_ARG_NONE, &as_json, 0,
						     "print a JSON object for each code", NULL },
						   CLI_COMMON_OPTIONS };

	return for_each_list(
		cli_parse(argc, argv, table, "[OPTION...] rNNN|0xNNN|PMU/TERMS/...", 0),
		decode_list, &as_json);
}
