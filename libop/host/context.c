/* SPDX-License-Identifier: MIT */
#include "host/context.h"

#include "support/sized.h"

#include <stdlib.h>

const char *opev_version(void)
{
	return PACKAGE_VERSION;
}

static int load_map(struct opev_ctx *ctx, const char *tree)
{
	const char *const path = arena_printf(&ctx->arena, "%s/cpu-map", tree);

	return path ? cpu_map_load(&ctx->map, &ctx->arena, path, ctx->reporter, &ctx->fault)
		    : FAIL_NO_MEMORY(&ctx->fault);
}

static int set_up(struct opev_ctx *ctx, const struct opev_opts *opts)
{
	const char *root = opts->sysroot ? opts->sysroot : secure_getenv("OPEV_SYSROOT");

	if (!root || strcmp(root, "/") == 0)
		root = "";
	if (*root && !file_exists("%s/.", root))
		return FAIL(&ctx->fault, ENOTDIR, NOWHERE, "cannot read the sysroot %s: %s", root,
			    strerror(errno));
	root = arena_strdup(&ctx->arena, root);
	if (!root || sysfs_open(&ctx->sysfs, &ctx->arena, root) < 0)
		return FAIL_NO_MEMORY(&ctx->fault);

	int result = sources_find(&ctx->sources, opts, &ctx->arena, &ctx->fault);

	if (result == 0 && ctx->sources.user_tree &&
	    file_exists("%s/cpu-map", ctx->sources.user_tree))
		result = load_map(ctx, ctx->sources.user_tree);
	if (result == 0)
		result = load_map(ctx, ctx->sources.installed_tree);
	return result < 0 ? result : cores_set_up(ctx, opts->cpu_type);
}

static int new_context(const struct opev_opts *opts, bool is_for_oprofile, struct opev_ctx **out)
{
	struct opev_opts own = { 0 };

	*out = NULL;
	if (opts && opts->size < sizeof(opts->size))
		return -EINVAL;
	if (opts && !copy_sized(&own, sizeof(own), opts, opts->size))
		return -E2BIG;

	struct opev_ctx *const ctx = calloc(1, sizeof(*ctx));

	if (!ctx)
		return -ENOMEM;
	ctx->reporter = (struct reporter){ own.on_diag, own.user };
	ctx->sources.is_for_oprofile = is_for_oprofile;

	const int result = set_up(ctx, &own);

	if (result < 0) {
		fault_report(&ctx->fault, OPEV_ERROR, ctx->reporter);
		opev_ctx_free(ctx);
		return result;
	}
	fault_set(&ctx->fault, NOWHERE, "no error");
	*out = ctx;
	return 0;
}

int opev_ctx_new(const struct opev_opts *opts, struct opev_ctx **out)
{
	return new_context(opts, false, out);
}

int opev_ctx_new_for_oprofile(const struct opev_opts *opts, struct opev_ctx **out)
{
	return new_context(opts, true, out);
}

void opev_ctx_free(struct opev_ctx *ctx)
{
	if (ctx)
		arena_release(&ctx->arena);
	free(ctx);
}

const struct opev_diag *opev_ctx_error(const struct opev_ctx *ctx)
{
	return &ctx->fault.diag;
}

const char *opev_ctx_cpu_name(const struct opev_ctx *ctx, size_t index)
{
	for (size_t i = 0; i < ctx->core_count; i++)
		for (const char *const *name = ctx->cores[i]->scope.names; *name; name++)
			if (index-- == 0)
				return *name;
	return NULL;
}

const char *opev_ctx_sysroot(const struct opev_ctx *ctx)
{
	return ctx->sysfs.root;
}

bool opev_ctx_has_core_pmu(const struct opev_ctx *ctx)
{
	return ctx->cores[0]->pmu->in_sysfs;
}

unsigned opev_ctx_core_modes(const struct opev_ctx *ctx)
{
	const struct pmu_traits *const traits = &ctx->cores[0]->defs.core;

	return traits->name ? traits->modes : OPEV_MODE_ALL;
}

const char *opev_ctx_events_dir(const struct opev_ctx *ctx)
{
	return ctx->sources.user_tree;
}

const char *opev_ctx_installed_tree(const struct opev_ctx *ctx)
{
	return ctx->sources.installed_tree;
}

int opev_read_lines(struct opev_ctx *ctx, const char *path, const char *const *keys,
		    opev_line_fn *visit, void *user)
{
	struct line_reader reader;
	const int result = line_reader_open(&reader, &ctx->arena, path, NOWHERE, &ctx->fault);

	for (char *text; result == 0 && (text = line_reader_next(&reader));) {
		const char *values[MAX_LINE_WORDS] = { 0 };
		struct opev_line found = { path, reader.place.line, .values = values };
		struct line line;
		size_t known = 0;

		if (line_split(text, reader.place, &line, &ctx->fault) < 0)
			found.error = ctx->fault.message;
		for (size_t i = 0; keys[i]; i++)
			known += (values[i] = line_value(&line, keys[i])) != NULL;
		found.has_other_key = known < line.count;
		found.description = *line.description ? line.description : NULL;
		visit(user, &found);
	}
	return result;
}
