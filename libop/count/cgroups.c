/* SPDX-License-Identifier: MIT */
/*
 * The cgroups of a meter. Each is a meter of its own, so that it can come and go with its
 * memory.
 */
#include "count/meter.h"
#include "resolve/plan.h"
#include "support/array.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>

static bool lies_in(const struct cgroup *inner, const struct cgroup *outer)
{
	const size_t length = strlen(outer->folder);

	return strncmp(inner->folder, outer->folder, length) == 0 && inner->folder[length] == '/';
}

/* Tells the meter's other cgroups that this one comes (1) or goes (-1). */
static void update_nesting(const struct opev_meter *meter, struct cgroup *cgroup, int change)
{
	for (size_t i = 0; i < meter->parts.count; i++) {
		struct cgroup *const other = meter->parts.items[i]->cgroup;

		other->enclosures += change * lies_in(other, cgroup);
		cgroup->enclosures += change * lies_in(cgroup, other);
	}
}

static int open_cgroup(struct opev_meter *part, const char *folder, const char *name)
{
	struct fault *const fault = &part->ctx->fault;
	char resolved[PATH_MAX];
	struct statfs system;

	RETURN_IF_MEMORY_RUNS_OUT(part);

	struct cgroup *const cgroup = NEW(part, struct cgroup, 1);

	cgroup->fd = realpath(folder, resolved) ? open(resolved, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
						: -1;
	if (cgroup->fd < 0) {
		const int code = errno;

		fault_set(fault, NOWHERE, "cannot open the cgroup %s: %s", folder, strerror(code));
		if (code == EACCES)
			fault_hint(
				fault,
				"it takes the right to read that folder, or CAP_DAC_READ_SEARCH");
		else if (code == EMFILE)
			fault_hint(fault, "raise the limit with 'ulimit -n'");
		return -code;
	}
	part->cgroup = cgroup;
	cgroup->folder = arena_strdup(&part->arena, resolved);
	cgroup->view.name = arena_strdup(&part->arena, name);
	if (fstatfs(cgroup->fd, &system) < 0 ||
	    (system.f_type != CGROUP2_SUPER_MAGIC && system.f_type != CGROUP_SUPER_MAGIC))
		return FAIL(fault, ENOTDIR, NOWHERE, "%s is not a cgroup", folder);
	return 0;
}

int opev_meter_add_cgroup(struct opev_meter *meter, const char *folder, const char *name)
{
	const struct opev_meter_opts opts = { .size = sizeof(opts),
					      .target = OPEV_TARGET_CPUS,
					      .flags = meter->opts.flags,
					      .ids = meter->cpus.items,
					      .id_count = meter->cpus.count };
	struct opev_meter *part;

	if (!meter_has_cgroups(meter) ||
	    (meter_has(meter, OPEV_METER_SAMPLES) && meter->events.count))
		return FAIL(&meter->ctx->fault, EINVAL, NOWHERE, "this meter takes no cgroup");

	void *const room = array_with_room(meter->parts.items, meter->parts.count, sizeof(void *));

	if (!room)
		return FAIL_NO_MEMORY(&meter->ctx->fault);
	meter->parts.items = room;

	int result = opev_meter_new(meter->ctx, &opts, &part);

	if (result < 0)
		return result;
	part->whole = meter;
	result = open_cgroup(part, folder, name);
	if (result == 0 && meter->is_open)
		result = meter_open_part(part);
	if (result < 0) {
		opev_meter_free(part);
		return result;
	}
	update_nesting(meter, part->cgroup, 1);
	meter->parts.items[meter->parts.count++] = part;
	if (meter->is_running)
		opev_meter_start(part);
	return 0;
}

const struct opev_cgroup *opev_meter_cgroup(const struct opev_meter *meter, size_t index)
{
	return index < meter->parts.count ? &meter->parts.items[index]->cgroup->view : NULL;
}

void opev_meter_drop_cgroup(struct opev_meter *meter, size_t index)
{
	if (index >= meter->parts.count || meter_has(meter, OPEV_METER_SAMPLES))
		return;

	struct opev_meter **const at = &meter->parts.items[index];

	update_nesting(meter, (*at)->cgroup, -1);
	opev_meter_free(*at);
	memmove(at, at + 1, (--meter->parts.count - index) * sizeof(void *));
}
