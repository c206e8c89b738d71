/* SPDX-License-Identifier: MIT */
#include "tools/session/cpus.h"

#include "tools/session/kernel_file.h"

#include <stdlib.h>

#define CPU_FOLDER "/sys/devices/system/cpu"

static char *topology_text(const struct opev_ctx *ctx, const char *name)
{
	char *const text = kernel_file_text("%s" CPU_FOLDER "/%s", opev_ctx_sysroot(ctx), name);

	return text ? text : kernel_file_text(CPU_FOLDER "/%s", name);
}

bool cpus_online(const struct opev_ctx *ctx, struct ids *cpus)
{
	char *const text = topology_text(ctx, "online");
	const bool found = text && ids_parse_cpus(cpus, text);

	if (!found)
		cli_error("cannot read a list of CPUs from %s" CPU_FOLDER "/online",
			  opev_ctx_sysroot(ctx));
	free(text);
	return found;
}

bool cpus_check_online(const struct ids *cpus, const struct ids *online)
{
	for (size_t i = 0; i < cpus->count; i++) {
		if (ids_has(online, cpus->items[i]))
			continue;

		char *const list = ids_format(online);

		cli_error("CPU %d is not online", cpus->items[i]);
		cli_hint("choose among %s", list);
		free(list);
		return false;
	}
	return true;
}

void cpus_of_counter(const struct opev_counter *counter, const struct ids *among, struct ids *cpus)
{
	const char *const list = opev_counter_cpus(counter);
	struct ids listed = { 0 };

	if (list)
		ids_parse_cpus(&listed, list);
	for (size_t i = 0; i < among->count; i++)
		if (!list || ids_has(&listed, among->items[i]))
			ids_add(cpus, among->items[i]);
	ids_free(&listed);
}

int cpus_domain(const struct opev_ctx *ctx, int cpu, enum cpu_domain domain)
{
	static const char *const files[] = { [DOMAIN_PACKAGE] = "physical_package_id",
					     [DOMAIN_DIE] = "die_id",
					     [DOMAIN_CORE] = "core_id" };
	char *const name = cli_format("cpu%d/topology/%s", cpu, files[domain]);
	char *const text = topology_text(ctx, name);
	const int number = text ? (int)strtol(text, NULL, 10) : 0;

	free(text);
	free(name);
	return number;
}
