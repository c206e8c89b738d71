/* SPDX-License-Identifier: MIT */
/* Why the kernel refuses a filter, a probe or a breakpoint. */
#include "count/refusal.h"
#include "resolve/plan.h"
#include "support/file.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>

/* The NAME of each "field:TYPE NAME[N];" in a tracepoint's format file. */
static const char *list_fields(struct open_groups *groups, const struct opev_counter *counter)
{
	const char *const events =
		tracefs_folder(&groups->arena, opev_ctx_sysroot(groups->scope->ctx));
	const char *const fields = "common_pid, comm, cpu", *own = "", *system, *name;
	const char *const format =
		events && opev_counter_tracepoint(counter, &system, &name)
			? file_read_text(&groups->arena, "%s/%s/%s/format", events, system, name)
			: NULL;

	for (const char *field = format; own && field && (field = strstr(field, "field:"));
	     field++) {
		const char *end = field + strcspn(field, ";\n"), *start;

		while (end[-1] == ']' && memchr(field, '[', (size_t)(end - field)))
			end = memrchr(field, '[', (size_t)(end - field));
		for (start = end; !strchr(" *:", start[-1]);)
			start--;
		if (strncmp(start, "common_", strlen("common_")) != 0)
			own = arena_printf(&groups->arena, "%s%.*s, ", own, (int)(end - start),
					   start);
	}
	own = own ? arena_printf(&groups->arena, "%s%s", own, fields) : NULL;
	return own ? own : fields;
}

static struct opev_refusal explain_probe(const struct opev_counter *counter, int error)
{
	if (error == EACCES || error == EPERM)
		return REFUSAL(PERMISSION, "the kernel keeps probes for privileged users",
			       counter->native.only_mode == OPEV_MODE_USER
				       ? "run as root, or give the program CAP_SYS_ADMIN"
				       : "run as root, or give the program CAP_PERFMON; a kernel "
					 "in lockdown allows none");
	if (error == EMFILE || error == ENFILE || error == ENOSYS || error == ENOMEM)
		return NO_REFUSAL;
	return REFUSAL(
		ABSENT, "the kernel cannot put a probe there",
		"choose the start of an instruction, or for a return probe that of a function; "
		"some functions and file systems take none");
}

static struct opev_refusal explain_breakpoint(struct arena *arena,
					      const struct perf_event_attr *attr, int error)
{
	if (error == ENOSPC)
		return REFUSAL(NO_ROOM, "the CPU has no breakpoint register left",
			       "watch fewer addresses; x86 has room for four");
	if (error != EINVAL && error != EOPNOTSUPP)
		return NO_REFUSAL;
	if (attr->bp_type != HW_BREAKPOINT_X && attr->bp_addr % attr->bp_len)
		return REFUSAL(OTHER,
			       arena_printf(arena,
					    "the address is no multiple of the length, %" PRIu64,
					    (uint64_t)attr->bp_len),
			       "give the variable's size, as in mem:ADDRESS/1");
	return REFUSAL(OTHER, "the CPU cannot watch that address for that length and access",
		       attr->bp_type == HW_BREAKPOINT_R
			       ? "not every CPU can watch reads alone: write :rw"
			       : "give a length of 1, 2, 4 or 8, and none with :x");
}

struct opev_refusal traced_explain(struct open_groups *groups, const struct open_request *request,
				   int error)
{
	struct open_request unfiltered = *request;

	unfiltered.filter = NULL;
	if (request->filter && request_try(unfiltered) == 0)
		return REFUSAL(OTHER,
			       arena_printf(&groups->arena, "the kernel rejects the filter \"%s\"",
					    request->filter),
			       arena_printf(&groups->arena,
					    "the fields are %s; text goes in single quotes",
					    list_fields(groups, request->planned)));
	if (request->probe)
		return explain_probe(request->planned, error);
	return request->attr.type == PERF_TYPE_BREAKPOINT
		       ? explain_breakpoint(&groups->arena, &request->attr, error)
		       : NO_REFUSAL;
}
