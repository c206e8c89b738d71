/* SPDX-License-Identifier: MIT */
#include "host/sysfs.h"

#include "support/file.h"

#include <fnmatch.h>

int sysfs_open(struct sysfs *sysfs, struct arena *arena, const char *root)
{
	*sysfs = (struct sysfs){ .arena = arena, .root = root };
	sysfs->devices = arena_printf(arena, "%s/sys/bus/event_source/devices", root);

	const char *const *const names =
		sysfs->devices ? folder_list(arena, "%s", sysfs->devices) : NULL;

	/* Where sysfs is hidden, the kernel's own events and raw codes still work. */
	if (!names)
		return errno == ENOMEM ? -ENOMEM : 0;
	while (names[sysfs->count])
		sysfs->count++;
	sysfs->pmus = arena_alloc(arena, sysfs->count * sizeof(*sysfs->pmus));
	if (!sysfs->pmus)
		return -ENOMEM;
	for (size_t i = 0; i < sysfs->count; i++)
		sysfs->pmus[i] = (struct pmu){
			.name = names[i],
			.is_core = strcmp(names[i], "cpu") == 0 ||
				   file_exists("%s/%s/cpus", sysfs->devices, names[i]),
		};
	return 0;
}

struct pmu *sysfs_read_pmu(const struct sysfs *sysfs, struct pmu *pmu)
{
	if (!pmu->was_read) {
		const char *const type =
			file_read_value(sysfs->arena, "%s/%s/type", sysfs->devices, pmu->name);
		uint64_t number = 0;

		pmu->was_read = true;
		pmu->in_sysfs = type && parse_number(span_of(type), 10, &number);
		pmu->type = (uint32_t)number;
		pmu->cpus = file_read_value(sysfs->arena, "%s/%s/%s", sysfs->devices, pmu->name,
					    pmu->is_core ? "cpus" : "cpumask");
		pmu->is_machine_wide = pmu->cpus && !pmu->is_core;
	}
	return pmu->in_sysfs ? pmu : NULL;
}

struct pmu *sysfs_find_pmu(const struct sysfs *sysfs, struct span name)
{
	for (size_t i = 0; i < sysfs->count; i++)
		if (span_matches(name, sysfs->pmus[i].name))
			return sysfs_read_pmu(sysfs, &sysfs->pmus[i]);
	return NULL;
}

struct pmu *sysfs_find_type(const struct sysfs *sysfs, uint32_t type)
{
	for (size_t i = 0; i < sysfs->count; i++)
		if (sysfs_read_pmu(sysfs, &sysfs->pmus[i]) && sysfs->pmus[i].type == type)
			return &sysfs->pmus[i];
	return NULL;
}

struct span pmu_stem(const struct pmu *pmu)
{
	const char *const last = strrchr(pmu->name, '_');
	const size_t length = last ? strlen(last + 1) : 0;
	/* An instance may be named by its address. Two letters are a word, as in cpum_cf. */
	const char *const digits = length > 2 ? DIGITS "abcdef" : DIGITS;

	if (length && strspn(last + 1, digits) == length)
		return (struct span){ pmu->name, (size_t)(last - pmu->name) };
	return span_of(pmu->name);
}

struct pmu *sysfs_next_instance(const struct sysfs *sysfs, struct span stem,
				const struct pmu *previous)
{
	for (size_t i = previous ? (size_t)(previous - sysfs->pmus) + 1 : 0; i < sysfs->count;
	     i++) {
		struct pmu *const pmu = &sysfs->pmus[i];

		if (!pmu->is_core && pmu_stem(pmu).length == stem.length &&
		    memcmp(pmu->name, stem.start, stem.length) == 0 && sysfs_read_pmu(sysfs, pmu))
			return pmu;
	}
	return NULL;
}

int sysfs_read_fields(const struct sysfs *sysfs, struct pmu *pmu)
{
	const char *const *names =
		folder_list(sysfs->arena, "%s/%s/format", sysfs->devices, pmu->name);

	if (!names)
		return -errno;
	for (; *names; names++) {
		const char *const text = file_read_value(sysfs->arena, "%s/%s/format/%s",
							 sysfs->devices, pmu->name, *names);
		struct field field = { .name = *names };

		/* A field in a word that opev cannot fill stays unknown, so its use is refused. */
		if (text && bits_parse(text, &field.bits) &&
		    LIST_ADD(sysfs->arena, &pmu->fields, field) < 0)
			return -ENOMEM;
	}
	return 0;
}

const struct table *sysfs_aliases(struct sysfs *sysfs)
{
	for (size_t i = 0; !sysfs->has_aliases && i < sysfs->count; i++) {
		const char *const *names = folder_list(sysfs->arena, "%s/%s/events", sysfs->devices,
						       sysfs->pmus[i].name);

		for (; names && *names; names++) {
			struct alias *alias;

			if (patterns_match("*.scale,*.unit,*.snapshot,*.per-pkg", *names))
				continue;
			if (!(alias = arena_alloc(sysfs->arena, sizeof(*alias))))
				return NULL;
			*alias = (struct alias){ .item.name = *names, .pmu = &sysfs->pmus[i] };
			if (table_add(&sysfs->aliases, sysfs->arena, &alias->item) < 0)
				return NULL;
		}
	}
	sysfs->has_aliases = true;
	return &sysfs->aliases;
}

static bool is_flag_set(struct arena *arena, const char *path, const char *flag)
{
	const char *const text = file_read_value(arena, "%s.%s", path, flag);

	return text && strcmp(text, "0") != 0;
}

int sysfs_read_alias(const struct sysfs *sysfs, const struct alias *alias, struct arena *arena,
		     struct alias_details *details, struct fault *fault)
{
	const char *const path = arena_printf(arena, "%s/%s/events/%s", sysfs->devices,
					      alias->pmu->name, alias->item.name);
	const char *end;

	if (!path)
		return FAIL_NO_MEMORY(fault);
	*details = (struct alias_details){
		.path = path,
		.params = file_read_value(arena, "%s", path),
		.unit = file_read_value(arena, "%s.unit", path),
		.flags = (is_flag_set(arena, path, "snapshot") ? OPEV_TERM_SNAPSHOT : 0U) |
			 (is_flag_set(arena, path, "per-pkg") ? OPEV_TERM_PER_PACKAGE : 0U),
	};
	if (!details->params || !*details->params)
		return FAIL(fault, EIO, NOWHERE, "cannot read an event from %s", path);

	const char *const scale = file_read_value(arena, "%s.scale", path);

	if (scale && (!parse_real(scale, &end, &details->scale) || *end || details->scale <= 0))
		return FAIL(fault, EINVAL, NOWHERE, "%s.scale does not hold a number above 0",
			    path);
	return 0;
}

bool tracefs_find(const struct sysfs *sysfs, struct arena *arena, struct span system,
		  struct span name, uint64_t *id)
{
	const char *const events = tracefs_folder(arena, sysfs->root);
	const char *const text = events ? file_read_value(arena, "%s/%.*s/%.*s/id", events,
							  SPAN_ARGS(system), SPAN_ARGS(name))
					: NULL;

	return text && parse_number(span_of(text), 10, id);
}

const char *const *tracefs_list(const struct sysfs *sysfs, struct arena *arena, const char *pattern)
{
	const char *const events = tracefs_folder(arena, sysfs->root), *name;
	LIST_OF(const char *) names = { 0 };

	for (const char *const *system = events ? folder_list(arena, "%s", events) : NULL;
	     system && *system; system++)
		for (const char *const *event = folder_list(arena, "%s/%s", events, *system);
		     event && *event; event++)
			if (!(name = arena_printf(arena, "%s:%s", *system, *event)) ||
			    (fnmatch(pattern, name, 0) == 0 &&
			     file_exists("%s/%s/%s/id", events, *system, *event) &&
			     LIST_ADD(arena, &names, name) < 0))
				return NULL;
	name = NULL;
	return LIST_ADD(arena, &names, name) < 0 ? NULL : names.items;
}
