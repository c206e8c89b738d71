/* SPDX-License-Identifier: MIT */
/* opreport --xml, as opreport.xsd describes it. */
#include "tools/oprofile/opreport.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* A process or a program, a thread in it, and an image in that. */
enum level { LEVEL_PROGRAM, LEVEL_THREAD, LEVEL_MODULE, LEVELS };

struct node {
	struct tally *tallies;	  /* for each column */
	LIST_OF(void *) children; /* nodes, or the rows of a module */
	struct node_key {
		const struct node *parent;
		const char *name;
		uintptr_t successor; /* of its id */
	} key;
};

struct symbol_entry {
	size_t id;
	LIST_OF(const struct view_row *) details;
	const struct function *function;
};

struct document {
	FILE *out;
	const struct opreport *report;
	size_t columns;
	struct arena arena;
	struct pool nodes, symbols;
	bool has_threads;
};

/* Some attributes must be XML names. */
static void put_name(struct document *document, const char *attribute, struct span text)
{
	char *const name = arena_printf(
		&document->arena, "%s%.*s",
		text.length && isalpha((unsigned char)*text.start) ? "" : "_", SPAN_ARGS(text));

	for (char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("-.", *at))
			*at = '_';
	xml_put(document->out, attribute, name);
}

static void put_words(struct document *document, const char *attribute, const struct words *words)
{
	const char *list = "";

	for (size_t i = 0; i < words->count; i++)
		list = arena_printf(&document->arena, "%s%s%s", list, i ? "," : "",
				    words->items[i]);
	if (words->count)
		xml_put(document->out, attribute, list);
}

static void put_setup(struct document *document)
{
	const struct oprofile_view *const view = &document->report->view;
	const struct view_options *const options = &document->report->options;
	const char *const slash = strchrnul(view->cpu.folder, '/');
	const struct opev_doubt *doubts = NULL;
	FILE *const out = document->out;

	fputs("<?xml version=\"1.0\" ?>\n<profile schemaversion=\"3.1\"", out);
	put_name(document, "cputype",
		 (struct span){ view->cpu.folder, (size_t)(slash - view->cpu.folder) });
	put_name(document, "processor", span_of(*slash ? slash + 1 : view->cpu.folder));
	fprintf(out, " mhz=\"%g\"", view->mhz);
	xml_put(out, "title", document->report->title);
	fputs(">\n", out);
	/* The schema has no place for these, and parsers pass over an instruction. */
	for (size_t i = 0; i < document->columns; i++)
		doubts_add(&document->arena, &doubts, view->selection.columns[i].event->doubts);
	FOR_EACH_DOUBT(doubt, doubts) {
		fputs("<?opev", out);
		xml_put(out, "doubt", doubt->text);
		fputs("?>\n", out);
	}
	fprintf(out, "<options%s%s%s%s", options->symbols.wants_lines ? " debuginfo=\"true\"" : "",
		options->view == VIEW_ADDRESSES ? " details=\"true\"" : "",
		options->excludes_dependent ? " excludedependent=\"true\"" : "",
		options->reverses ? " reversesort=\"true\"" : "");
	put_words(document, "session", &options->read.sessions);
	put_words(document, "includesymbols", &options->included_symbols);
	put_words(document, "excludesymbols", &options->excluded_symbols);
	fputs("/>\n<setup>\n", out);
	for (size_t i = 0; i < view->events.count; i++) {
		const struct oprofile_event *const event = view->events.items[i];

		fprintf(out, "<eventsetup id=\"%zu\"", i);
		put_name(document, "eventname", span_of(event->name));
		fprintf(out, " unitmask=\"%" PRIu64 "\" setupcount=\"%" PRIu64 "\"/>\n",
			event->mask, event->period);
	}
	fputs(document->columns > 1 ? "</setup>\n<classes>\n" : "</setup>\n", out);
	for (size_t i = 0; document->columns > 1 && i < document->columns; i++) {
		const struct oprofile_class *const class = &view->classes.items[i];
		const uintptr_t cpu = class->labels.of[LABEL_CPU].successor;

		fprintf(out, "<class name=\"c%zu\"", i);
		if (cpu)
			fprintf(out, " cpu=\"%" PRIuPTR "\"", cpu - 1);
		fprintf(out, " event=\"%zu\"/>\n", class->event_index);
	}
	fputs(document->columns > 1 ? "</classes>\n" : "", out);
}

/* Those of a node or of a row. Parsers need at least one. */
static void put_counts(const struct document *document, const struct tally *tallies,
		       const struct view_row *row)
{
	bool has_one = false;

	for (size_t i = 0; i < document->columns; i++) {
		const uint64_t samples = row	   ? cells_at(&row->cells, i).own.samples
					 : tallies ? tallies[i].samples
						   : 0;

		if (!samples && (has_one || i + 1 < document->columns))
			continue;
		has_one = true;
		fputs("<count", document->out);
		if (document->columns > 1)
			fprintf(document->out, " class=\"c%zu\"", i);
		fprintf(document->out, ">%" PRIu64 "</count>\n", samples);
	}
}

static struct symbol_entry *open_symbol(struct document *document, const struct view_row *row)
{
	const size_t known = document->symbols.count;
	struct symbol_entry *const entry =
		pool_intern(&document->symbols, &row->key.function, sizeof(void *));

	if (document->symbols.count > known)
		entry->id = known;
	fprintf(document->out, "<symbol idref=\"%zu\"", entry->id);
	return entry;
}

static void open_module(const struct document *document, const char *image)
{
	fputs("<module", document->out);
	xml_put(document->out, "name", opreport_image(document->report, image));
	fputs(">\n", document->out);
}

static void put_call(struct document *document, const struct view_row *row, bool is_self)
{
	open_module(document, row->key.image);
	open_symbol(document, row);
	fputs(is_self ? " self=\"true\">\n" : ">\n", document->out);
	put_counts(document, NULL, row);
	fputs("</symbol>\n</module>\n", document->out);
}

static void put_calls(struct document *document, const struct view_row *row, enum relation relation)
{
	for (size_t i = 0; i < row->children.count; i++)
		if (row->children.items[i]->key.relation == relation)
			put_call(document, row->children.items[i], false);
}

static void put_symbol(struct document *document, const struct view_row *row)
{
	const enum view view = document->report->options.view;
	struct symbol_entry *const entry = open_symbol(document, row);
	FILE *const out = document->out;

	if (view == VIEW_ADDRESSES) {
		fprintf(out, " detaillo=\"%zu\" detailhi=\"%zu\"", entry->details.count,
			entry->details.count + row->children.count - 1);
		for (size_t i = 0; i < row->children.count; i++)
			LIST_ADD(&document->arena, &entry->details, row->children.items[i]);
	}
	fputs(">\n", out);
	if (view == VIEW_CALLS) {
		fputs("<callers>\n", out);
		put_calls(document, row, RELATION_CALLER);
		fputs("</callers>\n<callees>\n", out);
		put_calls(document, row, RELATION_CALLEE);
		put_call(document, row, true);
		fputs("</callees>\n", out);
	}
	put_counts(document, NULL, row);
	fputs("</symbol>\n", out);
}

static void put_module(struct document *document, const struct node *module, bool is_inside)
{
	if (is_inside)
		open_module(document, module->key.name);
	put_counts(document, module->tallies, NULL);
	for (size_t i = 0; i < module->children.count; i++)
		put_symbol(document, module->children.items[i]);
	fputs(is_inside ? "</module>\n" : "", document->out);
}

/* A program's own code is not a module of it, and its count is that code's alone. */
static void put_binary(struct document *document, const struct node *program)
{
	const struct node *const thread = program->children.items[0];
	const struct node_key key = { .parent = thread, .name = program->key.name };
	const struct node *const own = pool_find(&document->nodes, &key, sizeof(key));

	fputs("<binary", document->out);
	xml_put(document->out, "name", opreport_image(document->report, program->key.name));
	fputs(">\n", document->out);
	put_module(document, own ? own : &(struct node){ 0 }, false);
	for (size_t i = 0; i < thread->children.count; i++)
		if (thread->children.items[i] != own)
			put_module(document, thread->children.items[i], true);
	fputs("</binary>\n", document->out);
}

static void put_process(struct document *document, const struct node *process)
{
	FILE *const out = document->out;

	fprintf(out, "<process pid=\"%" PRIdPTR "\"", (intptr_t)process->key.successor - 1);
	xml_put(out, "name", process->key.name);
	fputs(">\n", out);
	put_counts(document, process->tallies, NULL);
	for (size_t i = 0; i < process->children.count; i++) {
		const struct node *const thread = process->children.items[i];

		fprintf(out, "<thread tid=\"%" PRIdPTR "\">\n",
			(intptr_t)thread->key.successor - 1);
		put_counts(document, thread->tallies, NULL);
		for (size_t j = 0; j < thread->children.count; j++)
			put_module(document, thread->children.items[j], true);
		fputs("</thread>\n", out);
	}
	fputs("</process>\n", out);
}

static void add_to_tree(struct document *document, struct node *node, struct view_row *row)
{
	const union label_value *const of = row->key.labels->of;
	const char *const application = application_of(row->key.labels);
	const uintptr_t process = of[LABEL_PROCESS].successor, thread = of[LABEL_THREAD].successor;
	struct node_key keys[LEVELS] = {
		[LEVEL_PROGRAM] = { NULL, application ? application : row->key.image, process },
		[LEVEL_THREAD] = { NULL, NULL, thread ? thread : process },
		[LEVEL_MODULE] = { NULL, row->key.image, 0 },
	};

	document->has_threads |= process || thread;
	for (struct node_key *key = keys; key < keys + LEVELS; key++) {
		key->parent = node;

		struct node *const child = pool_intern(&document->nodes, key, sizeof(*key));

		if (!child->tallies) {
			child->tallies = arena_alloc(&document->arena,
						     document->columns * sizeof(struct tally));
			LIST_ADD(&document->arena, &node->children, (void *)child);
		}
		for (size_t i = 0; i < row->cells.count; i++)
			tally_add(&child->tallies[row->cells.items[i].column],
				  row->cells.items[i].own);
		node = child;
	}
	LIST_ADD(&document->arena, &node->children, (void *)row);
}

/* The file is left out where it is `usual`. */
static void put_line(FILE *out, struct source_line line, const char *usual)
{
	if (line.file && line.file != usual)
		xml_put(out, "file", line.file);
	if (line.file)
		fprintf(out, " line=\"%" PRIuPTR "\"", line.number);
}

/* The schema's hexadecimal has whole bytes. */
static void put_hex(FILE *out, const char *attribute, uint64_t number)
{
	const int digits = snprintf(NULL, 0, "%" PRIx64, number);

	fprintf(out, " %s=\"%0*" PRIx64 "\"", attribute, digits + digits % 2, number);
}

static void put_tables(const struct document *document)
{
	FILE *const out = document->out;

	fputs("<symboltable>\n", out);
	POOL_FOR_EACH(const struct symbol_entry, entry, &document->symbols) {
		fprintf(out, "<symboldata id=\"%zu\"", entry->id);
		xml_put(out, "name", opreport_symbol(document->report, entry->function));
		put_line(out, entry->function->line, NULL);
		put_hex(out, "startingaddr", entry->function->key.address);
		fputs("/>\n", out);
	}
	fputs("</symboltable>\n", out);
	if (document->report->options.view != VIEW_ADDRESSES)
		return;
	fputs("<detailtable>\n", out);
	POOL_FOR_EACH(const struct symbol_entry, entry, &document->symbols) {
		fprintf(out, "<symboldetails id=\"%zu\">\n", entry->id);
		for (size_t i = 0; i < entry->details.count; i++) {
			const struct view_row *const row = entry->details.items[i];

			fprintf(out, "<detaildata id=\"%zu\"", i);
			put_hex(out, "vmaoffset", row->key.address - entry->function->key.address);
			put_line(out, row->key.line, entry->function->line.file);
			fputs(">\n", out);
			put_counts(document, NULL, row);
			fputs("</detaildata>\n", out);
		}
		fputs("</symboldetails>\n", out);
	}
	fputs("</detailtable>\n", out);
}

void opreport_print_xml(FILE *out, const void *subject)
{
	const struct opreport *const report = subject;
	struct document document = { out, report, report->view.selection.column_count,
				     .nodes = POOL_OF(struct node, key),
				     .symbols = POOL_OF(struct symbol_entry, function) };
	struct node top = { 0 };

	put_setup(&document);
	for (size_t i = 0; i < report->rows.top.children.count; i++)
		add_to_tree(&document, &top, report->rows.top.children.items[i]);
	for (size_t i = 0; i < top.children.count; i++)
		(document.has_threads ? put_process : put_binary)(&document, top.children.items[i]);
	put_tables(&document);
	fputs("</profile>\n", out);
	pool_free(&document.nodes);
	pool_free(&document.symbols);
	arena_release(&document.arena);
}
