/* SPDX-License-Identifier: MIT */
/* The numbers to the left of a listing, and the comments that sum them up. */
#include "tools/annotate/annotate.h"

#include <inttypes.h>

enum { LEAST_SAMPLES_WIDTH = 6, PERCENT_WIDTH = 9, LEAST_FORMULA_WIDTH = 20 };

static int width_of_event(const struct column *column)
{
	const int digits = snprintf(NULL, 0, "%" PRIu64, column->selected.samples);
	const int for_numbers =
		(digits < LEAST_SAMPLES_WIDTH ? LEAST_SAMPLES_WIDTH : digits) + PERCENT_WIDTH;
	const int for_name = (int)utf8_width(column->event->name);

	return for_name > for_numbers ? for_name : for_numbers;
}

static int width_of_formula(const struct formula *formula)
{
	const int for_name = (int)utf8_width(formula->name);

	return for_name > LEAST_FORMULA_WIDTH ? for_name : LEAST_FORMULA_WIDTH;
}

static void put_right_aligned(FILE *out, const char *name, int width)
{
	fprintf(out, "%*s", width - (int)utf8_width(name), "");
	utf8_write_printable(out, name, "");
	fputc(' ', out);
}

void margin_put_legend(FILE *out, const struct selection *selection)
{
	if (oprofile) {
		opannotate_put_legend(out, selection);
		return;
	}
	fputs("/*\n", out);
	describe_selection(out, " * ", selection);
	fprintf(out, " * Each event has its samples%s, and their percentage:\n",
		selection->options->counts_callees ? ", with those in callees" : "");
	for (size_t i = 0; i < selection->column_count; i++)
		put_right_aligned(out, selection->columns[i].event->name,
				  width_of_event(&selection->columns[i]));
	for (size_t i = 0; i < selection->formulas.count; i++)
		put_right_aligned(out, selection->formulas.items[i]->name,
				  width_of_formula(selection->formulas.items[i]));
	fputs(":\n */\n", out);
}

static void put_formula(FILE *out, const struct selection *selection, const struct formula *formula,
			const struct cells *cells, bool is_aligned)
{
	char both[2 * DERIVED_TEXT_SIZE] = "";

	if (cells) {
		const struct derived_text text =
			derived_text(derive_from_cells(selection->profile, formula, cells, true));

		snprintf(both, sizeof(both), "%s%s%s", text.value, *text.error ? " " : "",
			 text.error);
	}
	put_right_aligned(out, both,
			  is_aligned ? width_of_formula(formula) : (int)utf8_width(both));
}

static void put_numbers(FILE *out, const struct selection *selection, const struct cells *cells,
			bool is_aligned)
{
	if (oprofile) {
		opannotate_put_numbers(out, selection, cells, " ");
		return;
	}
	for (size_t i = 0; i < selection->column_count; i++) {
		const struct column *const column = &selection->columns[i];
		const struct tally tally = cells ? cells_at(cells, i).total : (struct tally){ 0 };
		const double percent = tally_percent(tally, column->whole);

		if (!is_aligned)
			fprintf(out, "%" PRIu64 " %.4f ", tally.samples, percent);
		else if (cells)
			fprintf(out, "%*" PRIu64 "%*.4f ", width_of_event(column) - PERCENT_WIDTH,
				tally.samples, PERCENT_WIDTH, percent);
		else
			fprintf(out, "%*s ", width_of_event(column), "");
	}
	for (size_t i = 0; i < selection->formulas.count; i++)
		put_formula(out, selection, selection->formulas.items[i], cells, is_aligned);
}

void margin_put(FILE *out, const struct selection *selection, const struct cells *cells)
{
	put_numbers(out, selection, cells && cells->count ? cells : NULL, true);
	fputc(':', out);
}

void margin_put_total(FILE *out, const struct selection *selection, const char *name,
		      const struct cells *cells)
{
	fputs("/* ", out);
	utf8_write_printable(out, name, "");
	fputs(" total: ", out);
	put_numbers(out, selection, cells, false);
	fputs("*/", out);
}
