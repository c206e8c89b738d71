/* SPDX-License-Identifier: MIT */
/*
 * Finds what the start of a spec names. A candidate is sound if every word after it is one of
 * its masks or a modifier. The first sound one wins; if there is none, the one with the fewest
 * strange words does, so that the error is about those words.
 */
#include "resolve/draft.h"

/* Bounds the search through stacked and overlapping suffixes. */
enum { MAX_LOOKUPS = 64 };

struct search {
	struct resolver *resolver;
	struct core *core;
	unsigned layer, lookups;
	struct libpfm_table *first;
	const struct def *stripped[MAX_SUFFIXES]; /* from right to left */
	size_t stripped_count;
	struct match *best;
	int error;
	size_t best_strangeness; /* SIZE_MAX until there is a candidate */
};

/* A spec, and the lengths at which a name could end, shortest first. */
struct cuts {
	const char *text;
	size_t ends[MAX_SPEC_PARTS + 1], count;
};

static bool is_mask(const struct search *search, const struct match *match, struct span word)
{
	if (match->target == TARGET_LIBPFM)
		return libpfm_read_masks(&search->resolver->ctx->arena, match->libpfm) == 0 &&
		       find_libpfm_mask(match->libpfm, word);
	return match->target == TARGET_DEF && def_has_mask(&search->core->defs, match->def, word);
}

static size_t count_strange_words(const struct search *search, const struct match *match)
{
	struct span tail = match_tail(match);
	struct part word;
	size_t strange = 0;

	/* What a bad line meant is unknown, so nothing else may stand in for it. */
	if (match->target == TARGET_DEF && match->def->error)
		return 0;
	while (word_next(&tail, &word)) {
		struct span dotted = word.text, rest = tail;

		/* A few of OProfile's masks have a dot in their name. */
		for (struct part more;
		     rest.length && rest.start[0] == '.' && word_next(&rest, &more);)
			dotted.length += 1 + more.text.length;
		if (is_mask(search, match, dotted))
			tail = rest;
		else if (dotted.length == word.text.length || !is_mask(search, match, word.text))
			strange += !is_modifier(search->resolver->ctx, search->core, &word);
	}
	return strange;
}

/* Returns whether the search is over. */
static bool offer(struct search *search, struct match *match)
{
	const size_t strangeness = count_strange_words(search, match);

	if (strangeness < search->best_strangeness) {
		search->best_strangeness = strangeness;
		match->suffix_count = search->stripped_count;
		for (size_t i = 0; i < match->suffix_count; i++)
			match->suffixes[i] = search->stripped[match->suffix_count - 1 - i];
		*search->best = *match;
	}
	return strangeness == 0;
}

static const struct def *find_def(const struct search *search, struct span name, unsigned layer)
{
	const struct resolver *const resolver = search->resolver;

	if (layer == oprofile_layer(search->core))
		return defs_find_in(core_oprofile_names(resolver->ctx, search->core), name, layer);

	const struct def *const def = defs_find(&search->core->defs, name, layer);

	/* "name:CYCLES base:cycles" is no cycle. */
	if (def && resolver->chain.depth &&
	    def == resolver->chain.defs[resolver->chain.depth - 1] &&
	    !span_equals(name, def->item.name))
		return defs_find(&search->core->defs, name, def->layer + 1);
	return def;
}

static bool search_files(struct search *search, const struct cuts *cuts)
{
	const struct def *found[ARRAY_LENGTH(cuts->ends)];

	for (size_t i = 0; i < cuts->count; i++)
		found[i] =
			find_def(search, (struct span){ cuts->text, cuts->ends[i] }, search->layer);
	/* The highest layer first, and in it the longest name. */
	for (;;) {
		size_t next = cuts->count;

		for (size_t i = 0; i < cuts->count; i++)
			if (found[i] &&
			    (next == cuts->count || found[i]->layer <= found[next]->layer))
				next = i;
		if (next == cuts->count)
			return false;

		struct match match = { .target = TARGET_DEF,
				       .def = found[next],
				       .name = { cuts->text, cuts->ends[next] } };

		if (offer(search, &match))
			return true;
		/* A lower layer gets its turn only with a longer name. */
		for (size_t i = 0; i <= next; i++)
			found[i] = NULL;
	}
}

/*
 * They are read at the first name that could be one of them, and from then on found with
 * the files.
 */
static bool search_portable(struct search *search, const struct cuts *cuts)
{
	const struct span word = { cuts->text, cuts->ends[0] };

	return !search->core->has_sets && !memchr(word.start, '-', word.length) &&
	       !builtin_by_name(word) && core_load_sets(search->resolver->ctx, search->core) == 0 &&
	       search_files(search, cuts);
}

static bool search_libpfm(struct search *search, const struct libpfm_table *table, struct span name)
{
	struct match match = { .target = TARGET_LIBPFM, .name = name };

	return table && (match.libpfm = table_find(&table->events, name)) && offer(search, &match);
}

/* In L2_LINES_IN:S:I and ITLB_FLUSH:0x1, what looks like a modifier is one of libpfm4's masks. */
static bool may_be_libpfm_masks(struct search *search, const struct match *match)
{
	const struct span head = spec_head(match->name);
	struct span tail = match_tail(match);
	const struct libpfm_table *const table =
		tail.length ? core_libpfm(search->resolver->ctx, search->core) : NULL;
	const struct match other = { .target = TARGET_LIBPFM,
				     .libpfm = table ? table_find(&table->events, head) : NULL };

	for (struct part word; other.libpfm && word_next(&tail, &word);)
		if (is_mask(search, &other, word.text) ||
		    (head.length == match->name.length && is_position(word.text)))
			return true;
	return false;
}

/* Reads each table only if those before it lack the name. */
static bool search_catalogs(struct search *search, const struct cuts *cuts, bool yields_to_libpfm)
{
	for (size_t kind = 0; kind < CATALOG_KINDS; kind++)
		for (size_t i = cuts->count; i-- > 0;) {
			struct match match = { .target = TARGET_DEF,
					       .name = { cuts->text, cuts->ends[i] } };

			search->error = catalog_find(&search->core->catalogs[kind], match.name,
						     &match.def, search->resolver->fault);
			if (search->error < 0)
				return true;
			if (!match.def)
				continue;
			/* It may be just the start of one of libpfm4's names. */
			if (yields_to_libpfm && may_be_libpfm_masks(search, &match))
				return false;
			if (offer(search, &match))
				return true;
		}
	return false;
}

static bool search_tables(struct search *search, const struct cuts *cuts)
{
	const struct span word = { cuts->text, cuts->ends[0] };

	return search_catalogs(search, cuts, true) ||
	       search_libpfm(search, core_libpfm(search->resolver->ctx, search->core), word) ||
	       (search->best_strangeness != SIZE_MAX && search_catalogs(search, cuts, false));
}

static bool search_aliases(struct search *search, const struct cuts *cuts)
{
	const struct table *const aliases = sysfs_aliases(&search->resolver->ctx->sysfs);

	for (size_t i = cuts->count; aliases && i-- > 0;) {
		struct match match = { .target = TARGET_ALIAS,
				       .name = { cuts->text, cuts->ends[i] } };

		for (const struct alias *alias = table_find(aliases, match.name); alias;
		     alias = (const struct alias *)alias->item.next_alike)
			if (alias->pmu == search->core->pmu ||
			    (!alias->pmu->is_core && !match.alias))
				match.alias = alias;
		if (match.alias && offer(search, &match))
			return true;
	}
	return false;
}

static bool search_tracepoints(struct search *search, const struct cuts *cuts)
{
	if (cuts->count < 2 || cuts->text[cuts->ends[0]] != ':')
		return false;

	struct match match = { .target = TARGET_TRACEPOINT, .name = { cuts->text, cuts->ends[1] } };

	return tracefs_find(&search->resolver->ctx->sysfs, search->resolver->arena,
			    (struct span){ cuts->text, cuts->ends[0] },
			    span_from(match.name, cuts->ends[0] + 1), &match.code) &&
	       offer(search, &match);
}

static bool search_lowest_layer(struct search *search, const struct cuts *cuts)
{
	const struct span word = { cuts->text, cuts->ends[0] };
	struct match match = { .target = TARGET_BUILTIN, .name = word };

	if ((match.builtin = builtin_by_name(word)) && offer(search, &match))
		return true;
	match.target = TARGET_RAW;
	if (word.start[0] == 'r' && parse_number(span_from(word, 1), 16, &match.code) &&
	    offer(search, &match))
		return true;
	/* No table has a name with a hyphen, so page-faults_USER need not load any. */
	if (!memchr(word.start, '-', word.length) && search_tables(search, cuts))
		return true;
	return search_aliases(search, cuts) || search_tracepoints(search, cuts);
}

static bool search_text(struct search *search, const char *text);

static bool search_suffixes(struct search *search, const struct cuts *cuts)
{
	for (size_t i = cuts->count; i-- > 0 && search->stripped_count < MAX_SUFFIXES;) {
		const size_t start = i ? cuts->ends[i - 1] + 1 : 0, end = cuts->ends[i];

		LIST_FOR_EACH(struct def, suffix, &search->core->defs.suffixes) {
			const size_t length =
				suffix_length(suffix->item.name,
					      (struct span){ cuts->text + start, end - start });
			char *const shorter =
				length ? arena_strdup(search->resolver->arena, cuts->text) : NULL;

			if (!shorter)
				continue;
			memmove(shorter + end - length, shorter + end, strlen(shorter + end) + 1);
			search->stripped[search->stripped_count++] = suffix;

			const bool is_over = search_text(search, shorter);

			search->stripped_count--;
			if (is_over)
				return true;
		}
	}
	return false;
}

static bool search_text(struct search *search, const char *text)
{
	struct span tail = span_of(text);
	struct part word;
	struct cuts cuts;

	if (++search->lookups > MAX_LOOKUPS)
		return true;
	cuts.text = text;
	cuts.ends[0] = spec_head(tail).length;
	tail = span_from(tail, cuts.ends[0]);
	for (cuts.count = 1; cuts.count < ARRAY_LENGTH(cuts.ends) && word_next(&tail, &word);)
		cuts.ends[cuts.count++] = (size_t)(tail.start - text);
	if (search->layer == oprofile_layer(search->core))
		return search_files(search, &cuts) || search_suffixes(search, &cuts);
	return search_libpfm(search, search->first, (struct span){ text, cuts.ends[0] }) ||
	       search_files(search, &cuts) || search_portable(search, &cuts) ||
	       search_lowest_layer(search, &cuts) || search_suffixes(search, &cuts);
}

int match_name(struct resolver *resolver, struct core *core, const char *text, unsigned layer,
	       struct libpfm_table *first, struct match *match)
{
	struct search search = { .resolver = resolver,
				 .core = core,
				 .layer = layer,
				 .first = first,
				 .best = match,
				 .best_strangeness = SIZE_MAX };

	search_text(&search, text);
	if (layer == oprofile_layer(core))
		return search.best_strangeness == 0 ? 0 : -ENOENT;
	LIST_FOR_EACH(struct extra_table, extra, &core->defs.extra_tables) {
		if (search.best_strangeness != SIZE_MAX || search.error < 0)
			break;
		search.lookups = 0;
		if (find_other_table(resolver, extra->name, &search.first) == 0)
			search_text(&search, text);
	}
	if (search.error < 0)
		return search.error;
	return search.best_strangeness == SIZE_MAX ? refuse_unknown_name(resolver, core, text) : 0;
}
