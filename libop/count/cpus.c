/* SPDX-License-Identifier: MIT */
#include "count/cpus.h"

#include "support/file.h"

#include <stdlib.h>

static const char *topology_text(struct opev_meter *meter, const char *name)
{
	const char *const text = file_read_value(&meter->arena, "%s" CPU_FOLDER "/%s",
						 opev_ctx_sysroot(meter->ctx), name);

	return text ? text : file_read_value(&meter->arena, CPU_FOLDER "/%s", name);
}

bool cpus_find_online(struct opev_meter *meter)
{
	const char *const text = topology_text(meter, "online");

	return text && ids_parse_cpus(&meter->arena, &meter->online, text);
}

struct ids cpus_of_counter(struct opev_meter *meter, const struct opev_counter *counter,
			   const struct ids *among)
{
	const char *const list = opev_counter_cpus(counter);
	struct ids listed = { 0 }, cpus = { 0 };

	if (!list)
		return *among;
	ids_parse_cpus(&meter->arena, &listed, list);
	for (size_t i = 0; i < among->count; i++)
		if (ids_has(&listed, among->items[i]))
			ids_add(&meter->arena, &cpus, among->items[i]);
	return cpus;
}

int cpus_domain(struct opev_meter *meter, int cpu, enum cpu_domain domain)
{
	static const char *const files[] = { [DOMAIN_PACKAGE] = "physical_package_id",
					     [DOMAIN_DIE] = "die_id",
					     [DOMAIN_CORE] = "core_id" };
	const char *const text = topology_text(
		meter, arena_printf(&meter->arena, "cpu%d/topology/%s", cpu, files[domain]));

	return text ? (int)strtol(text, NULL, 10) : 0;
}
