/* SPDX-License-Identifier: MIT */
#include "tools/common/target.h"

#include "support/tasks.h"
#include "tools/common/cli.h"
#include "tools/common/doubts.h"
#include "tools/common/workload.h"

#include <errno.h>

int target_parse(struct target *target, enum opev_target kind, const char *const *lists)
{
	target->kind = kind;
	for (const bool on_cpus = target_is_on_cpus(target); lists && *lists; lists++)
		if (!(on_cpus ? ids_parse_cpus : ids_parse)(&cli_arena, &target->ids, *lists))
			return cli_usage_error("'%s' is not a list of %s", *lists,
					       on_cpus ? "CPUs, such as 0-3,8"
						       : "ids, such as 412,413");
	return 0;
}

/* Each run of a command has a meter of its own, with the same warnings. */
static void print_once(void *stream, const struct opev_diag *warning)
{
	if (is_news(warning->message))
		cli_print_diag(stream, warning);
}

struct opev_meter_opts target_options(const struct target *target, unsigned flags)
{
	return (struct opev_meter_opts){ .size = sizeof(struct opev_meter_opts),
					 .target = target->kind,
					 .flags = flags | OPEV_METER_TRUSTING |
						  (target->is_tree ? OPEV_METER_TREE : 0U),
					 .ids = target->ids.items,
					 .id_count = target->ids.count,
					 .on_warning = print_once };
}

struct opev_meter *target_new_meter(const struct target *target, struct opev_ctx *ctx,
				    unsigned flags)
{
	const struct opev_meter_opts opts = target_options(target, flags);
	struct opev_meter *meter;

	if (opev_meter_new(ctx, &opts, &meter) < 0)
		cli_print_diag(NULL, opev_ctx_error(ctx));
	if (!meter || !target->cgroups)
		return meter;
	workload_raise_file_limit();
	if (cgroups_add(meter, ctx, target->cgroups) == 0)
		return meter;
	target_close(meter);
	return NULL;
}

const struct opev_doubt *target_warn_of_children(const struct target *target)
{
	const struct opev_doubt *doubt = NULL;
	struct ids family = { 0 };

	if (target->kind != OPEV_TARGET_PROCESSES || target->is_tree)
		return NULL;
	ids_add_all(&cli_arena, &family, &target->ids);
	tasks_add_descendants(&cli_arena, &family);

	const size_t others = family.count - target->ids.count;

	if (others)
		doubts_add(&cli_arena, &doubt,
			   DOUBT("older-children",
				 arena_printf(&cli_arena,
					      "children that are already running are left out (%zu "
					      "process%s)",
					      others, others == 1 ? "" : "es"),
				 "add --tree to take them in"));
	doubts_warn(doubt);
	return doubt;
}

int target_must(int result)
{
	if (result == -ENOMEM)
		cli_must(NULL);
	return result;
}

void target_open(struct opev_meter *meter, pid_t child)
{
	workload_raise_file_limit();
	target_must(opev_meter_open_child(meter, child));
}

void target_close(struct opev_meter *meter)
{
	opev_meter_free(meter);
	workload_restore_file_limit();
}

const char *reason_with_hint(struct arena *arena, const char *cause, const char *hint)
{
	return arena_printf(arena, "%s%s%s", cause, hint ? "; " : "", hint ? hint : "");
}

const char *refusal_hint(const struct opev_refusal *refusal)
{
	switch (refusal->kind) {
	case OPEV_REFUSED_FOREIGN:
		return "name one of this CPU's events, without --cpu-type; "
		       "'opev encode' shows another CPU's codes";
	case OPEV_REFUSED_ON_TASKS:
		return "measure whole CPUs, with -s or -C";
	case OPEV_REFUSED_ESTIMATE:
		return "drop --exact, or leave the mode out";
	default:
		return refusal->remedy;
	}
}

void refusal_print(const struct opev_result *result, const char *verb)
{
	cli_error("cannot %s %s: %s", verb, result->name, result->refusal->cause);
	if (refusal_hint(result->refusal))
		cli_hint("%s", refusal_hint(result->refusal));
}

void warn_of_user_mode(const struct opev_meter *meter, const char *verb)
{
	const struct opev_result *result;

	for (size_t i = 0; (result = opev_meter_result(meter, i)); i++) {
		if (!result->user_only)
			continue;
		cli_warning("events relabelled with :u are %s in user mode only: %s", verb,
			    result->user_only->cause);
		cli_hint("%s", result->user_only->remedy);
		return;
	}
}
