/* SPDX-License-Identifier: MIT */
/* opreport's tables, whose columns have fixed widths and fixed titles for scripts to find. */
#include "tools/oprofile/opreport.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
	NUMBER_WIDTH = 9,
	WIDE_ADDRESS_WIDTH = 17,
	SUM_WIDTH = 14,
	SUM_PERCENT_WIDTH = 11,
	CHANGE_WIDTH = 10,
	LINE_WIDTH = 28,
	NAME_WIDTH = 25,
	CLASS_WIDTH = 17,
	RULE_WIDTH = 79,
};

struct page {
	FILE *out;
	const struct opreport *report;
	const struct view_options *options;
	size_t columns;
	struct tally *running, *wholes; /* for each column */
	struct arena arena;
	size_t address_width, padding; /* the padding is owed to the last cell */
	bool shows_images, shows_applications;
};

static void put(struct page *page, size_t width, const char *text)
{
	const size_t used = utf8_width(text);

	fprintf(page->out, "%*s", (int)page->padding, "");
	utf8_write_printable(page->out, text, "");
	page->padding = used < width ? width - used : 1;
}

static void put_if(struct page *page, bool is_shown, size_t width, const char *text)
{
	if (is_shown)
		put(page, width, text);
}

static void put_number(struct page *page, size_t width, uint64_t number)
{
	char digits[LABEL_TEXT_SIZE];

	snprintf(digits, sizeof(digits), "%" PRIu64, number);
	put(page, width, digits);
}

static void end_line(struct page *page)
{
	fputc('\n', page->out);
	page->padding = 0;
	arena_release(&page->arena);
	page->arena = (struct arena){ 0 };
}

static void put_rule(struct page *page, size_t width)
{
	while (width--)
		fputc('-', page->out);
	end_line(page);
}

static const char *file_name(const struct opreport *report, const char *path)
{
	return selection_file_name(&report->view.selection, opreport_image(report, path));
}

static const struct tally *all_wholes(struct page *page, const struct opreport *report)
{
	for (size_t i = 0; i < page->columns; i++)
		page->wholes[i] = report->view.selection.columns[i].whole;
	return page->wholes;
}

/* ---- Programs and their images ---- */

static const char *class_title(struct page *page, const struct oprofile_class *class)
{
	const struct oprofile_view *const view = &page->report->view;
	const char *title = "";
	char digits[LABEL_TEXT_SIZE];

	for (size_t label = LABELS; view->classes.count > view->events.count && label-- > 0;)
		if (class->labels.of[label].successor &&
		    !(label == LABEL_PROCESS && class->labels.of[LABEL_THREAD].successor))
			title = arena_printf(&page->arena, "%s%s%s:%s", title, *title ? "," : "",
					     label_kinds[label].name,
					     label_text(&class->labels, label, digits));
	if (!*title)
		title = arena_printf(&page->arena, "%s:%" PRIu64, class->event->name,
				     class->event->period);
	return strlen(title) > CLASS_WIDTH
		       ? arena_printf(&page->arena, "%.*s...", CLASS_WIDTH - 3, title)
		       : title;
}

static void put_image_titles(struct page *page, const char *indent)
{
	if (page->options->hides_header)
		return;
	fputs(indent, page->out);
	for (size_t i = 0; i < page->columns; i++) {
		const char *const title = class_title(page, &page->report->view.classes.items[i]);

		cli_print(page->out, "%*s|", CLASS_WIDTH, title);
	}
	fprintf(page->out, "\n%s", indent);
	for (size_t i = 0; i < page->columns; i++)
		fputs("  samples|      %|", page->out);
	fprintf(page->out, "\n%s", indent);
	put_rule(page, page->columns * (CLASS_WIDTH + 1));
}

static void put_image_row(struct page *page, const struct view_row *row,
			  const struct view_row *parent)
{
	const struct row_key *const key = &row->key;
	char text[PERCENT_TEXT_SIZE];

	fputs(parent ? "\t" : "", page->out);
	for (size_t i = 0; i < page->columns; i++) {
		const struct tally own = cells_at(&row->cells, i).own;
		const struct tally whole = parent && !page->options->has_global_percent
						   ? cells_at(&parent->cells, i).own
						   : page->report->view.selection.columns[i].whole;

		fprintf(page->out, "%*" PRIu64 " %s ", NUMBER_WIDTH, own.samples,
			oprofile_percent(tally_percent(own, whole), text));
	}
	put(page, 0,
	    file_name(page->report, key->image ? key->image : application_of(key->labels)));
	end_line(page);
}

static void put_images(struct page *page, const struct view_row *top)
{
	put_image_titles(page, "");
	for (size_t i = 0; i < top->children.count; i++) {
		const struct view_row *const row = top->children.items[i];
		struct view_row *const *const parts = row->children.items;

		put_image_row(page, row, NULL);
		if (!row->children.count ||
		    (row->children.count == 1 &&
		     parts[0]->key.image == application_of(row->key.labels)))
			continue;
		put_image_titles(page, "\t");
		for (size_t j = 0; j < row->children.count; j++)
			put_image_row(page, parts[j], row);
	}
}

/* ---- Symbols ---- */

static void put_titles(struct page *page)
{
	const struct view_options *const options = page->options;

	if (options->hides_header)
		return;
	put_if(page, options->shows_addresses, page->address_width, "vma");
	for (size_t i = 0; i < page->columns; i++) {
		put(page, NUMBER_WIDTH, "samples");
		put_if(page, options->accumulates, SUM_WIDTH, "cum. samples");
		put(page, NUMBER_WIDTH, "%");
		put_if(page, options->accumulates, SUM_PERCENT_WIDTH, "cum. %");
		put_if(page, page->report->old, CHANGE_WIDTH, "diff %");
	}
	put_if(page, options->symbols.wants_lines, LINE_WIDTH, "linenr info");
	put_if(page, page->shows_images, NAME_WIDTH, "image name");
	put_if(page, page->shows_applications, NAME_WIDTH, "app name");
	put(page, 0, "symbol name");
	end_line(page);
}

static void put_address(struct page *page, const struct view_row *row)
{
	put_if(page, page->options->shows_addresses, page->address_width,
	       arena_printf(&page->arena, "%0*" PRIx64, (int)page->address_width - 1,
			    row->key.address));
}

/* With no `running`, the sums are those of the row alone. */
static void put_share(struct page *page, struct tally own, struct tally whole,
		      struct tally *running)
{
	const bool accumulates = page->options->accumulates;
	char text[PERCENT_TEXT_SIZE];
	struct tally alone = { 0 };

	running = running ? running : &alone;
	tally_add(running, own);
	put_number(page, NUMBER_WIDTH, own.samples);
	if (accumulates)
		put_number(page, SUM_WIDTH, running->samples);
	put(page, NUMBER_WIDTH, oprofile_percent(tally_percent(own, whole), text));
	put_if(page, accumulates, SUM_PERCENT_WIDTH,
	       oprofile_percent(tally_percent(*running, whole), text));
}

/* With no `suffix`, only the source line. */
static void put_names(struct page *page, const struct opreport *report, const struct row_key *key,
		      const char *suffix)
{
	const struct view_options *const options = page->options;
	const char *const application = application_of(key->labels);

	if (options->symbols.wants_lines && key->line.file)
		put(page, LINE_WIDTH,
		    arena_printf(&page->arena, "%s:%" PRIuPTR,
				 options->shows_paths ? key->line.file
						      : text_base_name(key->line.file),
				 key->line.number));
	else
		put_if(page, options->symbols.wants_lines, LINE_WIDTH, "(no location information)");
	if (suffix) {
		put_if(page, page->shows_images, NAME_WIDTH, file_name(report, key->image));
		if (page->shows_applications)
			put(page, NAME_WIDTH, file_name(report, application));
		put(page, 0,
		    arena_printf(&page->arena, "%s%s", opreport_symbol(report, key->function),
				 suffix));
	}
	end_line(page);
}

static void put_row(struct page *page, const struct view_row *row, const struct tally *wholes,
		    bool is_nested, const char *suffix)
{
	page->padding = is_nested ? 2 : 0;
	put_address(page, row);
	for (size_t i = 0; i < page->columns; i++)
		put_share(page, cells_at(&row->cells, i).own, wholes[i],
			  is_nested ? NULL : &page->running[i]);
	put_names(page, page->report, &row->key, suffix);
}

/* Their percentages are of their sum. The symbol's own samples count among its callees. */
static void put_children(struct page *page, const struct view_row *row, enum relation relation)
{
	const bool is_calling = relation == RELATION_CALLEE;

	all_wholes(page, page->report);
	for (size_t i = 0; !page->options->has_global_percent && i < page->columns; i++) {
		page->wholes[i] = is_calling ? cells_at(&row->cells, i).own : (struct tally){ 0 };
		for (size_t j = 0; j < row->children.count; j++)
			if (row->children.items[j]->key.relation == relation)
				tally_add(&page->wholes[i],
					  cells_at(&row->children.items[j]->cells, i).own);
	}
	for (size_t i = 0; i < row->children.count; i++) {
		/* The largest caller comes last, next to the symbol. */
		const struct view_row *const child =
			row->children
				.items[relation == RELATION_CALLER ? row->children.count - 1 - i
								   : i];

		if (child->key.relation == relation)
			put_row(page, child, page->wholes, true,
				relation == RELATION_PART ? NULL : "");
	}
	if (is_calling)
		put_row(page, row, page->wholes, true, " [self]");
}

static void put_symbols(struct page *page, const struct view_row *top)
{
	const bool has_calls = page->options->view == VIEW_CALLS;

	if (has_calls)
		put_rule(page, RULE_WIDTH);
	for (size_t i = 0; i < top->children.count; i++) {
		const struct view_row *const row = top->children.items[i];

		put_children(page, row, RELATION_CALLER);
		put_row(page, row, all_wholes(page, page->report), false, "");
		put_children(page, row, has_calls ? RELATION_CALLEE : RELATION_PART);
		if (has_calls)
			put_rule(page, RULE_WIDTH);
	}
}

/* ---- Two profiles ---- */

/* The samples of a symbol on both sides. Builds differ in their addresses and their folders. */
struct pair {
	const struct view_row *rows[2]; /* the first of the new side, and of the old */
	struct tally *tallies[2];
	const char *name;
};

static void pair_up(struct page *page, struct pool *pairs, struct pool *names, size_t side)
{
	const struct opreport *const report = side ? page->report->old : page->report;

	for (size_t i = 0; i < report->rows.top.children.count; i++) {
		const struct view_row *const row = report->rows.top.children.items[i];
		const char *const application = application_of(row->key.labels);
		const char *const name = text_format(
			names, "%s/%s/%s", application ? text_base_name(application) : "",
			text_base_name(row->key.image),
			row->key.function->name ? row->key.function->name : "");
		struct pair *const pair = pool_intern(pairs, &name, sizeof(name));

		for (size_t j = 0; j < 2 && !pair->tallies[j]; j++)
			pair->tallies[j] =
				arena_alloc(&cli_arena, page->columns * sizeof(struct tally));
		pair->rows[side] = pair->rows[side] ? pair->rows[side] : row;
		for (size_t j = 0; j < page->columns; j++)
			tally_add(&pair->tallies[side][j], cells_at(&row->cells, j).own);
	}
}

static double share_of(const struct page *page, const struct pair *pair, size_t side, size_t column)
{
	const struct opreport *const report = side ? page->report->old : page->report;

	return tally_percent(pair->tallies[side][column],
			     report->view.selection.columns[column].whole);
}

static void put_pair(struct page *page, const struct pair *pair)
{
	const size_t side = pair->rows[0] ? 0 : 1;
	bool is_shown = false;

	for (size_t i = 0; i < page->columns; i++)
		is_shown |= share_of(page, pair, side, i) >= page->options->threshold;
	if (!is_shown)
		return;
	put_address(page, pair->rows[side]);
	all_wholes(page, page->report);
	for (size_t i = 0; i < page->columns; i++) {
		const double now = share_of(page, pair, 0, i), before = share_of(page, pair, 1, i);

		if (side == 0) {
			put_share(page, pair->tallies[0][i], page->wholes[i], &page->running[i]);
		} else {
			put_number(page, NUMBER_WIDTH, pair->tallies[1][i].samples);
			put_if(page, page->options->accumulates, SUM_WIDTH, "---");
			put(page, NUMBER_WIDTH, "---");
			put_if(page, page->options->accumulates, SUM_PERCENT_WIDTH, "---");
		}
		put(page, CHANGE_WIDTH,
		    now == before ? "       0"
		    : before == 0 ? "+++"
		    : now == 0	  ? "---"
				  : arena_printf(&page->arena, "%+8.4f", 100 * (now / before - 1)));
	}
	put_names(page, side ? page->report->old : page->report, &pair->rows[side]->key, "");
}

static void put_changes(struct page *page)
{
	struct pool pairs = POOL_OF(struct pair, name), names = { 0 };

	pair_up(page, &pairs, &names, 0);
	pair_up(page, &pairs, &names, 1);
	POOL_FOR_EACH(const struct pair, pair, &pairs)
		put_pair(page, pair);
	pool_free(&pairs);
	pool_free(&names);
}

static bool is_other(const char **first, const char *text)
{
	*first = *first ? *first : text;
	return text && strcmp(*first, text) != 0;
}

/* A name that would be the same in every row has no column. */
static void choose_columns(struct page *page)
{
	const char *image = NULL, *application = NULL;

	page->address_width = NUMBER_WIDTH;
	for (const struct opreport *report = page->report; report; report = report->old)
		POOL_FOR_EACH(const struct view_row, row, &report->rows.all) {
			page->shows_images |= is_other(&image, row->key.image);
			page->shows_applications |=
				is_other(&application, application_of(row->key.labels));
			if (row->key.address > UINT32_MAX)
				page->address_width = WIDE_ADDRESS_WIDTH;
		}
}

/* The heading is that of the new profile, but diff % stands on both. */
static void put_old_doubts(FILE *out, const struct selection *old)
{
	const struct opev_doubt *doubts = NULL;

	for (size_t i = 0; i < old->column_count; i++)
		doubts_add(&cli_arena, &doubts, old->columns[i].event->doubts);
	FOR_EACH_DOUBT(doubt, doubts)
		cli_print(out, "Note: in the old profile, %s\n", doubt->text);
}

void opreport_print_text(FILE *out, const void *subject)
{
	const struct opreport *const report = subject;
	const size_t columns = report->view.selection.column_count;
	struct page page = { out,
			     report,
			     &report->options,
			     columns,
			     arena_alloc(&cli_arena, columns * sizeof(struct tally)),
			     .wholes = arena_alloc(&cli_arena, columns * sizeof(struct tally)) };

	if (!report->options.hides_header)
		oprofile_put_heading(out, "", &report->view);
	if (!report->options.hides_header && report->old)
		put_old_doubts(out, &report->old->view.selection);
	if (report->options.view == VIEW_IMAGES) {
		put_images(&page, &report->rows.top);
		return;
	}
	choose_columns(&page);
	put_titles(&page);
	if (report->old)
		put_changes(&page);
	else
		put_symbols(&page, &report->rows.top);
}
