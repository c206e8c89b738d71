/* SPDX-License-Identifier: MIT */
#include "tools/commands.h"
#include "tools/common/cli.h"
#include "tools/specs.h"

#include <inttypes.h>
#include <stdlib.h>

/* What was found on one PMU. */
struct findings {
	const char *pmu, *nearest;
	LIST_OF(struct opev_finding) all;
	bool has_name;
};

struct decoding {
	struct arena arena;
	LIST_OF(struct findings) pmus;
};

static void keep_finding(void *user, const struct opev_finding *lent)
{
	struct decoding *const decoding = user;
	struct opev_finding finding = *lent;

	if (finding.kind == OPEV_FOUND_PMU && decoding->pmus.items[0].all.count)
		LIST_ADD(&decoding->arena, &decoding->pmus, (struct findings){ 0 });

	struct findings *const found = &decoding->pmus.items[decoding->pmus.count - 1];

	finding.text = arena_strdup(&decoding->arena, lent->text);
	LIST_ADD(&decoding->arena, &found->all, finding);
	found->pmu = finding.kind == OPEV_FOUND_PMU ? finding.text : found->pmu;
	found->nearest = finding.kind == OPEV_FOUND_NEAREST ? finding.text : found->nearest;
	found->has_name |= finding.kind == OPEV_FOUND_NAME;
}

static void put_texts(struct json *json, const char *key, const struct findings *found,
		      enum opev_finding_kind kind)
{
	json_open_array(json, key);
	LIST_FOR_EACH(struct opev_finding, finding, &found->all)
		if (finding->kind == kind)
			json_put_string(json, NULL, finding->text);
	json_close_array(json);
}

static void print_json(const char *code, const struct findings *found)
{
	struct json json = { .out = stdout };

	json_open_object(&json, NULL);
	json_put_string(&json, "code", code);
	put_texts(&json, "names", found, OPEV_FOUND_NAME);
	if (found->pmu)
		json_put_string(&json, "pmu", found->pmu);
	if (found->nearest)
		json_put_string(&json, "nearest", found->nearest);
	json_open_object(&json, "fields");
	LIST_FOR_EACH(struct opev_finding, field, &found->all)
		if (field->kind == OPEV_FOUND_FIELD)
			json_put_hex(&json, field->text, field->value);
	json_close_object(&json);
	put_texts(&json, "notes", found, OPEV_FOUND_NOTE);
	json_close_object(&json);
}

static void print_text(const char *code, const struct findings *found)
{
	static const char *const labels[] = { [OPEV_FOUND_NAME] = "name",
					      [OPEV_FOUND_NEAREST] = "nearest",
					      [OPEV_FOUND_FIELD] = "field",
					      [OPEV_FOUND_NOTE] = "note" };

	printf("%s%s%s\n", code, found->pmu ? " on " : "", found->pmu ? found->pmu : "");
	if (!found->has_name)
		puts("  no name has exactly this code");
	for (size_t kind = 0; kind < ARRAY_LENGTH(labels); kind++)
		LIST_FOR_EACH(struct opev_finding, finding, &found->all) {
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
	struct decoding decoding = { 0 };

	LIST_ADD(&decoding.arena, &decoding.pmus, (struct findings){ 0 });

	const bool is_good = opev_decode(ctx, code, keep_finding, &decoding) == 0;

	for (size_t i = 0; is_good && i < decoding.pmus.count; i++)
		(as_json ? print_json : print_text)(code, &decoding.pmus.items[i]);
	arena_release(&decoding.arena);
	return is_good || refuse_spec(opev_ctx_error(ctx), as_json, "code", code);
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
