/* SPDX-License-Identifier: MIT */
/* The public view of a parsed spec, in which every slice is a string of its own. */
#include "base/memstream.h"
#include "spec/spec.h"

struct tree {
	struct opev_spec list;
	struct arena arena;
	struct fault fault;
	const char *text;
	bool skips_blanks, lacks_memory;
};

static void *checked(struct tree *tree, void *memory)
{
	tree->lacks_memory |= !memory;
	return memory;
}

static char *keep(struct tree *tree, struct span text)
{
	return checked(tree, arena_strndup(&tree->arena, text.start, text.length));
}

static struct span without_blanks(struct tree *tree, struct span text)
{
	char *const kept = tree->skips_blanks ? keep(tree, text) : NULL;
	size_t length = 0, quoted = 0;

	for (size_t i = 0; kept && i<text.length; i++, quoted -= quoted> 0) {
		quoted = quoted ? quoted : quoted_length(text, i, true);
		if (quoted || !is_blank(text.start[i]))
			kept[length++] = text.start[i];
	}
	return kept ? (struct span){ kept, length } : text;
}

static const struct opev_part *const *keep_parts(struct tree *tree, const struct parts *parts,
						 const struct spec *spec, unsigned column,
						 unsigned flags)
{
	const struct opev_part **const list =
		checked(tree, arena_alloc(&tree->arena, (parts->count + 1) * sizeof(void *)));
	uint64_t count;
	const char *const count_start = spec_find_count(spec, &count).start;

	for (size_t i = 0; list && i < parts->count; i++) {
		const struct part *const part = &parts->items[i];
		struct opev_part kept = {
			.text = keep(tree, part->text),
			.name = keep(tree, part->name),
			.value = part->value.start ? keep(tree, part_unquoted(part)) : NULL,
			.flags = flags | (part->separator == '.' ? OPEV_PART_AFTER_DOT : 0U),
			.column = column + (unsigned)(part->text.start - spec->text.start),
		};

		if (part->value.start ? part_number(part, &kept.number)
				      : parse_number(part->text, 0, &kept.number))
			kept.flags |= OPEV_PART_NUMBER;
		if (!kept.flags && is_letters(part->text, SHARED_LETTERS PERF_ONLY_LETTERS))
			kept.flags |= OPEV_PART_LETTERS;
		if (part->text.start == count_start) {
			kept.flags |= OPEV_PART_COUNT | OPEV_PART_NUMBER;
			kept.number = count;
		}
		list[i] = checked(tree, arena_copy(&tree->arena, &kept, sizeof(kept)));
	}
	return list;
}

static const struct opev_spec *const *keep_members(struct tree *tree, struct span list);

static const struct opev_spec *keep_spec(struct tree *tree, struct span text)
{
	static const struct opev_spec *const no_members[] = { NULL };
	const struct place place = { .column = (unsigned)(text.start - tree->text) + 1 };
	struct opev_spec kept = { .column = place.column, .members = no_members };
	struct parts terms = { .count = 0 }, words = { .count = 0 };
	struct spec spec;
	int result = spec_parse(without_blanks(tree, text), place, &spec, &tree->fault);

	if (result == 0 && spec.kind == OPEV_SPEC_TERMS)
		result = params_split(spec.body, place, &terms, &tree->fault);
	if (result == 0)
		result = words_split(&spec, place, &words, &tree->fault);
	if (result < 0)
		kept.error = checked(tree, fault_keep(&tree->fault, &tree->arena));
	kept.kind = spec.kind;
	kept.text = keep(tree, text);
	kept.prefix = keep(tree, spec.prefix);
	kept.head = keep(tree, spec.head);
	kept.terms = keep_parts(tree, &terms, &spec, place.column, OPEV_PART_TERM);
	kept.words = keep_parts(tree, &words, &spec, place.column, 0);
	/* The members are read from the text as it was typed. */
	if (result == 0 && spec.kind == OPEV_SPEC_GROUP) {
		spec_parse(span_from(text, strcspn(text.start, "{")), place, &spec, &tree->fault);
		kept.members = keep_members(tree, spec.body);
	}
	return checked(tree, arena_copy(&tree->arena, &kept, sizeof(kept)));
}

static const struct opev_spec *const *keep_members(struct tree *tree, struct span list)
{
	LIST_OF(const struct opev_spec *) members = { 0 };
	const struct opev_spec *member;
	struct span text;

	do {
		member = spec_next(&list, &text) ? keep_spec(tree, text) : NULL;
		tree->lacks_memory |= LIST_ADD(&tree->arena, &members, member) < 0;
	} while (member);
	return members.items;
}

int opev_spec_parse(const char *list, unsigned flags, struct opev_spec **out)
{
	static const struct opev_part *const no_parts[] = { NULL };
	struct tree *const tree = calloc(1, sizeof(*tree));

	*out = NULL;
	if (!tree)
		return -ENOMEM;
	tree->text = list;
	tree->skips_blanks = flags & OPEV_PARSE_SKIP_BLANKS;
	tree->list = (struct opev_spec){ .kind = OPEV_SPEC_LIST,
					 .column = 1,
					 .text = keep(tree, span_trim(span_of(list))),
					 .prefix = "",
					 .head = "",
					 .members = keep_members(tree, span_of(list)),
					 .terms = no_parts,
					 .words = no_parts };
	if (tree->lacks_memory) {
		opev_spec_free(&tree->list);
		return -ENOMEM;
	}
	*out = &tree->list;
	return 0;
}

void opev_spec_free(struct opev_spec *list)
{
	if (list)
		arena_release(&((struct tree *)list)->arena);
	free(list);
}

/* Returns whether the text ends in a slash, which needs no ':' after it. */
static bool write_body(FILE *out, const struct opev_spec *spec, opev_part_fn *edit, void *user)
{
	bool has_slashes = false;

	for (size_t i = 0; spec->members[i]; i++)
		fprintf(out, "%s%s", i ? "," : "", spec->members[i]->text);
	for (const struct opev_part *const *term = spec->terms; *term; term++) {
		const char *const text = edit ? edit(user, *term) : (*term)->text;

		if (text)
			fprintf(out, "%c%s", has_slashes ? ',' : '/', text);
		has_slashes |= text != NULL;
	}
	if (spec->kind != OPEV_SPEC_TERMS || (*spec->terms && !has_slashes))
		return false;
	fputs(has_slashes ? "/" : "//", out);
	return true;
}

static void write_spec(FILE *out, const struct opev_spec *spec, opev_part_fn *edit, void *user,
		       const char *word)
{
	const bool is_group = spec->kind == OPEV_SPEC_GROUP;

	fprintf(out, "%s%s%s%s", spec->prefix, *spec->prefix ? "::" : "", spec->head,
		is_group ? "{" : "");

	bool after_slash = write_body(out, spec, edit, user);

	fputs(is_group ? "}" : "", out);
	for (const struct opev_part *const *part = spec->words; *part; part++) {
		const char *const text = edit ? edit(user, *part) : (*part)->text;
		const char *const colon = after_slash && text && *text ? "" : ":";

		if (text)
			fprintf(out, "%s%s", (*part)->flags & OPEV_PART_AFTER_DOT ? "." : colon,
				text);
		after_slash &= !text;
	}
	if (word && *word)
		fprintf(out, "%s%s", after_slash ? "" : ":", word);
}

int opev_spec_write(const struct opev_spec *spec, opev_part_fn *edit, void *user, const char *word,
		    char **out)
{
	size_t size;
	FILE *const stream = open_memstream(out, &size);

	if (stream && spec->error)
		fputs(spec->text, stream);
	else if (stream)
		write_spec(stream, spec, edit, user, word);
	return text_close(stream, 0, out);
}
