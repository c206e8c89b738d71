/* SPDX-License-Identifier: MIT */
#include "host/context.h"

static int visit_code(struct opev_ctx *ctx, const char *spec, opev_code_fn *visit, void *user)
{
	struct libpfm_code code;

	if (!spec)
		return FAIL_NO_MEMORY(&ctx->fault);
	/* An event that needs a mask, or a mask that needs another, has no code of its own. */
	if (libpfm_encode(spec, &code))
		return 0;
	return visit(user, strstr(spec, "::") + 2, code.config[0], code.config[1]);
}

int opev_libpfm_table(struct opev_ctx *ctx, const char *pmu, opev_code_fn *visit, void *user)
{
	struct arena arena = { 0 };
	struct libpfm_table *table = NULL;
	int result = libpfm_read_table(&arena, pmu, &table);

	if (result == -ENOENT)
		fault_set(&ctx->fault, NOWHERE, "this build of libpfm4 has no table '%s'", pmu);
	else if (result < 0)
		fault_set(&ctx->fault, NOWHERE, "cannot use libpfm4: %s", strerror(-result));
	for (struct table_item *item = table ? table->events.first : NULL; item && result == 0;
	     item = item->next) {
		struct libpfm_event *const event = (struct libpfm_event *)item;
		const char *const name =
			libpfm_read_masks(&arena, event) == 0
				? arena_printf(&arena, "%s::%s", table->name, item->name)
				: NULL;

		result = visit_code(ctx, name, visit, user);
		for (size_t i = 0; result == 0 && i < event->masks.count; i++)
			result = visit_code(
				ctx,
				arena_printf(&arena, "%s:%s", name, event->masks.items[i].name),
				visit, user);
	}
	arena_release(&arena);
	return result;
}
