/* SPDX-License-Identifier: MIT */
#include "plugins/oprofile/oprofile.h"

#include <ctype.h>
#include <inttypes.h>

/* OProfile's limits, past which it builds another config or breaks its output without a word. */
enum {
	LARGEST_BYTE = 0xff,
	LARGEST_CMASK = 0x7f,
	LARGEST_CODE = INT32_MAX,
	FIRST_UNUSED_CODE = 0x1000,
	LONGEST_NAME = 48,
	LONGEST_DESCRIPTION = 1000,
};

/* FNV-1a */
static uint32_t hash_of(const char *text, uint64_t seed)
{
	uint32_t hash = 2166136261U ^ (uint32_t)(seed ^ (seed >> 32));

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * 16777619U;
	return hash;
}

/* Reads a field, which is 0 if the PMU lacks it, and counts its bits off. */
static uint64_t take_field(const struct opev_counter *counter, const char *field, int *bits_left)
{
	uint64_t value;

	if (opev_counter_field(counter, field, &value) < 0)
		return 0;
	*bits_left -= __builtin_popcountll(value);
	return value;
}

static const char *fill_flags(struct entry *entry, const struct opev_counter *counter)
{
	static const char *const switches[] = { "edge", "inv", "any" };
	int bits_left = __builtin_popcountll(entry->config);
	const uint64_t cmask = take_field(counter, "cmask", &bits_left);
	const char *flags = cmask ? text_of(",cmask=%" PRIx64, cmask) : "";

	entry->code = take_field(counter, "event", &bits_left);
	entry->mask = take_field(counter, "umask", &bits_left);
	for (size_t i = 0; i < ARRAY_LENGTH(switches); i++)
		if (take_field(counter, switches[i], &bits_left))
			flags = text_of("%s,%s", flags, switches[i]);
	entry->flags = flags + (*flags == ',');
	if (bits_left)
		return "it sets a field other than event, umask, edge, inv, any and cmask";
	if (entry->code > LARGEST_BYTE || entry->mask > LARGEST_BYTE)
		return "OProfile misplaces an event code or a mask above 0xff";
	return cmask > LARGEST_CMASK ? "OProfile corrupts a cmask above 127" : NULL;
}

static const char *describe(const struct opev_event *event, unsigned modes)
{
	const char *const text = opev_event_description(event);

	return text_of(
		"%.*s [opev%s%s%s]", LONGEST_DESCRIPTION, *text ? text : opev_event_name(event),
		modes != OPEV_MODE_ALL && (modes & OPEV_MODE_USER) ? ", user mode" : "",
		modes != OPEV_MODE_ALL && (modes & OPEV_MODE_KERNEL) ? ", kernel mode" : "",
		modes != OPEV_MODE_ALL && (modes & OPEV_MODE_HYPERVISOR) ? ", hypervisor" : "");
}

const char *entry_fill(struct entry *entry, const struct stock *stock, const struct opev_plan *plan)
{
	const char *const obstacle = opev_plan_obstacle(plan, 0);

	if (obstacle)
		return obstacle;

	const struct opev_event *const event = opev_plan_sole_event(plan);
	const struct opev_counter *const counter = plan_sole_counter(plan);
	const struct perf_event_attr attr = counter_attr(counter);
	const unsigned modes = opev_term_modes(opev_event_term(event, 0));

	*entry = (struct entry){ .description = describe(event, modes),
				 .min_period = opev_event_min_period(event),
				 .modes = modes };
	if (!(opev_counter_flags(counter) & OPEV_COUNTER_CORE))
		return "OProfile opens only events of the core PMU";
	if (stock->scheme == SCHEME_NONE)
		return "OProfile takes no new events on this CPU";
	if (opev_counter_field(counter, "config", &entry->config) < 0)
		return "the code behind this generic event is not known";
	if (attr.config1 || attr.config2)
		return "it needs config1 or config2, which OProfile cannot set";
	if (attr.pinned || attr.exclusive || attr.precise_ip || attr.exclude_idle ||
	    attr.exclude_host || attr.exclude_guest)
		return "OProfile cannot ask for pinned, exclusive, precise, idle, host or guest";
	if (stock->scheme == SCHEME_FLAGS)
		return fill_flags(entry, counter);
	if (stock->scheme == SCHEME_CODE && entry->config > LARGEST_CODE)
		return "OProfile corrupts a code above 0x7fffffff";
	entry->code = entry->config & LARGEST_CODE;
	return NULL;
}

const char *entry_name_for(const struct entry *entry, const struct stock *stock, const char *spec)
{
	/* OProfile cuts the group off, and libpfm4 reads the rest as a raw code. */
	if (stock->scheme == SCHEME_LIBPFM)
		return text_of("r%" PRIx64 GROUP_SUFFIX "%u", entry->config, entry->modes);

	char *const name = strlen(spec) <= LONGEST_NAME
				   ? text_of("%s", spec)
				   : text_of("%.*s_%04x", LONGEST_NAME - (int)strlen("_ffff"), spec,
					     hash_of(spec, 0) & UINT16_MAX);

	for (char *c = name; *c; c++)
		if (!isalnum((unsigned char)*c) && (*c != '-' || c == name))
			*c = '_';
	return name;
}

void entry_mark_code(struct entry *entry, const struct stock *stock)
{
	const uint32_t marks = LARGEST_CODE / FIRST_UNUSED_CODE;
	const uint64_t definition = entry->config * (OPEV_MODE_ALL + 1) + entry->modes;

	if (stock->scheme == SCHEME_FLAGS)
		entry->code += (uint64_t)FIRST_UNUSED_CODE *
			       (1 + hash_of(entry->name, definition) % marks);
}

const char *entry_spec(const struct entry *entry, const char *count)
{
	const bool kernel = entry->modes & OPEV_MODE_KERNEL, user = entry->modes & OPEV_MODE_USER;
	const char *const name = count ? text_of("%s:%s", entry->name, count) : entry->name;

	if (kernel && user)
		return name;
	/* A mask chosen by its number would lose its flags. */
	return text_of("%s:%s:%d:%d", name, entry->flags ? MASK_NAME : "0", kernel, user);
}

void entry_write(const struct entry *entry, const char *file, FILE *out)
{
	if (strcmp(file, "events") == 0)
		fprintf(out,
			"event:0x%" PRIx64 " um:opev_%" PRIx64 "_%s minimum:%" PRIu64
			" name:%s : %s\n",
			entry->code, entry->code, entry->name,
			entry->min_period < LARGEST_CODE ? entry->min_period : LARGEST_CODE,
			entry->name, entry->description);
	else if (entry->flags)
		fprintf(out,
			"name:opev_%" PRIx64 "_%s type:exclusive default:" MASK_NAME "\n"
			"\t0x%" PRIx64 " extra:%s " MASK_NAME " config 0x%" PRIx64 "\n",
			entry->code, entry->name, entry->mask, entry->flags, entry->config);
	else
		fprintf(out,
			"name:opev_%" PRIx64 "_%s type:mandatory default:0x0\n\t0x0 No unit mask\n",
			entry->code, entry->name);
}
