/* SPDX-License-Identifier: MIT */
/* What every view says about its samples, and about those that are missing. */
#include "tools/view/selection.h"

#include <inttypes.h>
#include <stdlib.h>

char *describe_column(const struct column *column)
{
	const struct event *const event = column->event;
	char *text = NULL;
	size_t size;
	FILE *const out = cli_must(open_memstream(&text, &size));

	fprintf(out, "%s: %" PRIu64 " samples", event->name, event->recorded.samples);
	if (event->is_timed)
		fprintf(out,
			" for %" PRIu64 " ns; percentages weigh each by the length of its episode",
			event->recorded.period);
	else if (event->periods_vary)
		fprintf(out, " for %" PRIu64 " events; percentages weigh each by its period",
			event->recorded.period);
	else if (event->recorded.samples)
		fprintf(out, " with a period of %" PRIu64, event->period);
	if (column->selected.samples != event->recorded.samples)
		fprintf(out, "; %" PRIu64 " selected", column->selected.samples);
	if (event->lost)
		fprintf(out, "; %" PRIu64 " more were lost", event->lost);
	if (event->time_off > 0)
		fprintf(out, "; sampled for only %.1f%% of the time", 100 * (1 - event->time_off));
	if (event->throttled)
		fprintf(out, "; throttled %" PRIu64 " times", event->throttled);
	if (event->cut_chains)
		fprintf(out, "; %" PRIu64 " call chains were cut", event->cut_chains);
	fclose(out);
	return cli_must(text);
}

char *describe_formula(const struct formula *formula)
{
	return cli_format("%s = %s%s%s", formula->name, formula->definition,
			  *formula->unit ? ", in " : "", formula->unit);
}

char *describe_files(const struct profile *profile)
{
	return profile->file_count == 1 ? cli_format("%s", profile->first_file)
					: cli_format("%s and %zu more", profile->first_file,
						     profile->file_count - 1);
}

char *describe_window(const struct selection *selection)
{
	const struct read_options *const read = &selection->options->read;

	return read->has_window ? cli_format("from %g to %g s", (double)read->from_ns * 1e-9,
					     (double)selection->profile->end_ns * 1e-9)
				: NULL;
}

char *describe_gaps(const struct profile *profile)
{
	if (profile->lost_records)
		return cli_format("%s%" PRIu64 " records were lost",
				  profile->is_partial ? "This profile is partial, and " : "",
				  profile->lost_records);
	return profile->is_partial ? cli_format("This profile is partial") : NULL;
}

/* Frees `text`. */
static void put_line(FILE *out, const char *prefix, const char *label, char *text)
{
	if (!text)
		return;

	char *const printable = text_printable(text);

	fprintf(out, "%s%s%s\n", prefix, label, printable);
	free(printable);
	free(text);
}

/* Each once, apart from those that the lines above have put in figures. */
static void put_doubts(FILE *out, const char *prefix, const struct selection *selection)
{
	static const char *const told[] = { "lost-samples", "lost-records", "throttled",
					    "took-turns", "damaged" };
	struct pool printed = { 0 };

	for (size_t i = 0; i < selection->column_count; i++)
		FOR_EACH_DOUBT(doubt, selection->columns[i].event->doubts) {
			bool is_told = pool_find(&printed, doubt->text, strlen(doubt->text) + 1);

			for (size_t j = 0; j < ARRAY_LENGTH(told); j++)
				is_told |= strcmp(doubt->kind, told[j]) == 0;
			pool_string(&printed, doubt->text);
			if (!is_told)
				put_line(out, prefix,
					 doubt->is_partial ? "This profile is partial " : "Doubt ",
					 cli_format("(%s): %s", doubt->kind, doubt->text));
		}
	pool_free(&printed);
}

void describe_selection(FILE *out, const char *prefix, const struct selection *selection)
{
	const struct profile *const profile = selection->profile;

	put_line(out, prefix, "Profile: ", describe_files(profile));
	if (profile->cpu_model)
		put_line(out, prefix, "CPU: ", cli_format("%s", profile->cpu_model));
	put_line(out, prefix, "Time: ", describe_window(selection));
	for (size_t i = 0; i < selection->column_count; i++)
		put_line(out, prefix, "Counted ", describe_column(&selection->columns[i]));
	for (size_t i = 0; i < selection->formulas.count; i++)
		put_line(out, prefix, "Derived ", describe_formula(selection->formulas.items[i]));
	if (selection->formulas.count)
		fprintf(out,
			"%sA derived value is an estimate with its standard error, or - if the "
			"samples are too few\n",
			prefix);
	put_line(out, prefix, "", describe_gaps(profile));
	put_doubts(out, prefix, selection);
}
