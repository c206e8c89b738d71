/* SPDX-License-Identifier: MIT */
#include "host/context.h"
#include "support/file.h"

static int add_type(struct opev_ctx *ctx, const char *name)
{
	if (!name)
		return -ENOMEM;
	for (size_t i = 0; i < ctx->cpu_types.count; i++)
		if (strcmp(ctx->cpu_types.items[i], name) == 0)
			return 0;
	return LIST_ADD(&ctx->arena, &ctx->cpu_types, name);
}

/* A tree's folders are ARCH/CPU. */
static int add_folders(struct opev_ctx *ctx, const char *tree)
{
	int result = 0;

	for (const char *const *arch = folder_list(&ctx->arena, "%s", tree); arch && *arch; arch++)
		for (const char *const *cpu = folder_list(&ctx->arena, "%s/%s", tree, *arch);
		     result == 0 && cpu && *cpu; cpu++) {
			const char *const name = arena_printf(&ctx->arena, "%s/%s", *arch, *cpu);

			if (!name || tree_has_folder(tree, name))
				result = add_type(ctx, name);
		}
	return result;
}

const char *opev_ctx_cpu_type(struct opev_ctx *ctx, size_t index)
{
	if (!ctx->cpu_types.count) {
		int result = ctx->sources.user_tree ? add_folders(ctx, ctx->sources.user_tree) : 0;

		for (size_t i = 0;
		     result == 0 && !ctx->sources.user_tree && i < ctx->map.types.count; i++)
			result = add_type(ctx, ctx->map.types.items[i].name);
		if (result < 0)
			ctx->cpu_types.count = 0;
	}
	return index < ctx->cpu_types.count ? ctx->cpu_types.items[index] : NULL;
}
