/* SPDX-License-Identifier: MIT */
/* What is known against a profile's events. */
#include "tools/profile/reader.h"

#include <stdlib.h>

/* For each event, far more than any recording has. */
enum { MOST_STORED = 32 };

static void give(struct profile *profile, const struct perf_file *file, struct event *event,
		 const struct opev_doubt *doubt)
{
	/* Many files may be merged, so that a few doubts must stand for the rest. */
	if (event)
		doubts_add_kinds(&profile->doubts, &event->doubts, doubt);
	for (size_t i = 0; !event && i < file->counters.count; i++)
		doubts_add_kinds(&profile->doubts, &file->counters.items[i].event->doubts, doubt);
}

void profile_doubt(struct profile *profile, const struct perf_file *file, struct event *event,
		   const struct opev_doubt *doubt)
{
	const char *const message =
		text_format(&profile->strings, "%s: %s", file->name, doubt->text);

	if (!pool_find(&profile->warnings, &message, sizeof(message)))
		cli_warning("%s", message);
	pool_intern(&profile->warnings, &message, sizeof(message));
	give(profile, file, event, doubt);
}

void doubts_give_formulas(struct profile *profile)
{
	POOL_FOR_EACH(struct formula, formula, &profile->formulas)
		for (size_t i = 0; i < formula->operand_count; i++)
			doubts_add(&profile->doubts, &formula->doubts,
				   formula->operands[i]->doubts);
}

static bool read_doubt(struct profile *profile, const struct perf_file *file, struct cursor *list)
{
	const uint32_t index = cursor_u32(list);
	struct opev_doubt doubt = { .is_partial = cursor_u32(list) != 0 };

	doubt.kind = cursor_string(list);
	doubt.text = cursor_string(list);
	if (list->failed || !*doubt.kind || (index != NO_ID && index >= file->counters.count))
		return false;
	profile_doubt(profile, file, index == NO_ID ? NULL : file->counters.items[index].event,
		      &doubt);
	return true;
}

/* Release 0.2 kept only sentences, each about an event's samples that were never taken. */
static bool read_warning(struct profile *profile, const struct perf_file *file, struct cursor *list)
{
	const char *const text = cursor_string(list);

	if (*text)
		profile_doubt(profile, file, NULL, PARTIAL("missed-tasks", text, NULL));
	return !list->failed;
}

static void read_section(struct profile *profile, struct perf_file *file,
			 struct perfdata_section section,
			 bool (*read)(struct profile *, const struct perf_file *, struct cursor *))
{
	struct cursor list = { 0 };
	char *const bytes = perf_file_load(file, section, &list);
	bool is_sound = bytes;

	for (size_t count = 0; is_sound && list.left; count++)
		is_sound = count < MOST_STORED * file->counters.count && read(profile, file, &list);
	if (!is_sound)
		file->partial = "its doubts are damaged";
	free(bytes);
}

void doubts_read(struct profile *profile, struct perf_file *file)
{
	read_section(profile, file, file->sections[PERFDATA_FEATURE_WARNINGS], read_warning);
	read_section(profile, file, file->sections[PERFDATA_FEATURE_DOUBTS], read_doubt);
}

void doubt_damage(struct profile *profile, const struct perf_file *file, const char *damage)
{
	cli_warning("%s is partial: %s", file->name, damage);
	give(profile, file, NULL, PARTIAL("damaged", damage, NULL));
	profile->is_partial = true;
}
