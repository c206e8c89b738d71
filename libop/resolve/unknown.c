/* SPDX-License-Identifier: MIT */
/* What to say of a name that nothing defines. */
#include "resolve/draft.h"

/* The names that are equally near to a mistyped one. */
struct nearest {
	struct suggestion items[3];
	size_t count;
};

static void offer(struct nearest *nearest, const char *name)
{
	struct suggestion one = { .typed = nearest->items[0].typed };

	/* A mistyped set is near only to sets. */
	if (one.typed.start[0] != SET_SIGN || name[0] == SET_SIGN)
		suggestion_offer(&one, name);
	if (!one.best[0] || (nearest->count && one.distance > nearest->items[0].distance))
		return;
	if (one.distance < nearest->items[0].distance)
		nearest->count = 0;
	for (size_t i = 0; i < nearest->count; i++)
		if (span_matches(span_of(name), nearest->items[i].best))
			return;
	if (nearest->count < ARRAY_LENGTH(nearest->items))
		nearest->items[nearest->count++] = one;
}

static void offer_table(struct nearest *nearest, const struct table *table)
{
	for (const struct table_item *item = table ? table->first : NULL; item; item = item->next)
		offer(nearest, item->name);
}

/* `rest` is what followed the mistyped name. */
static bool hint_nearest(struct resolver *resolver, struct core *core, struct span name,
			 struct span rest)
{
	const struct libpfm_table *const libpfm = core_libpfm(resolver->ctx, core);
	struct nearest nearest = { .items[0].typed = name };
	const char *names = "";

	for (size_t i = 0; builtin_name_at(i); i++)
		offer(&nearest, builtin_name_at(i));
	offer_table(&nearest, &core->defs.events);
	/* "sched:" starts a tracepoint, and is no slip for "@sched". */
	if (name.start[0] == SET_SIGN || rest.start[rest.length] == '\0')
		offer_table(&nearest, &core->defs.sets);
	for (size_t kind = 0; kind < CATALOG_KINDS; kind++)
		if (catalog_parse(&core->catalogs[kind], &(struct fault){ 0 }) == 0)
			offer_table(&nearest, &core->catalogs[kind].events);
	offer_table(&nearest, libpfm ? &libpfm->events : NULL);
	offer_table(&nearest, sysfs_aliases(&resolver->ctx->sysfs));
	for (size_t i = 0; i < nearest.count; i++)
		names = KEEP_PRINTF(resolver, "%s%s'%s%.*s'", names,
				    !i			    ? ""
				    : i + 1 < nearest.count ? ", "
							    : " or ",
				    nearest.items[i].best, SPAN_ARGS(rest));
	if (!nearest.count)
		return false;
	resolver->fault->has_suggestion = true;
	fault_hint(resolver->fault, "did you mean %s?", names);
	return true;
}

static bool type_has(const struct opev_ctx *ctx, const struct cpu_type *type, struct span name)
{
	struct catalog catalogs[CATALOG_KINDS];
	struct arena scratch = { 0 };
	const struct def *def = NULL;

	if (catalogs_of_type(catalogs, &scratch, ctx->sources.installed_tree, type, type->libpfm,
			     0) == 0)
		catalogs_find(catalogs, name, &def, &(struct fault){ 0 });
	arena_release(&scratch);
	return def;
}

/* The name with the masks that dots join to it. `next` gets the word after those. */
static struct span dotted_name(const char *text, struct part *next)
{
	struct span name = spec_head(span_of(text)), tail = span_of(text + name.length);

	while (word_next(&tail, next) && next->separator == '.')
		name.length += 1 + next->text.length;
	return name;
}

static struct span without_suffixes(const struct core *core, struct span name)
{
	for (const struct def *suffix; (suffix = defs_find_suffix(&core->defs, name));)
		name.length -= suffix_length(suffix->item.name, name);
	return name;
}

bool hint_other_cpus(struct resolver *resolver, const struct core *core, const char *text)
{
	enum { MOST_NAMED = 28 };
	const struct cpu_map *const map = &resolver->ctx->map;
	const struct span name = without_suffixes(core, dotted_name(text, &(struct part){ 0 }));
	const char *const earlier = resolver->fault->diag.hint;
	const char *types = "";
	size_t count = 0;

	/* This reads every table, and no vendor's name has a hyphen. */
	if (!resolver->suggests || memchr(name.start, '-', name.length) ||
	    type_has(resolver->ctx, &core->type, name))
		return false;
	LIST_FOR_EACH(struct cpu_type, type, &map->types) {
		if (count > MOST_NAMED || cpu_map_find(map, type->name) != type ||
		    !type_has(resolver->ctx, type, name))
			continue;
		types = KEEP_PRINTF(resolver, "%s%s%s", types, count ? ", " : "",
				    count == MOST_NAMED ? "and more" : type->name);
		count++;
	}
	if (count)
		fault_hint(resolver->fault, "%.*s is an event of %s, but not of %s%s%s",
			   SPAN_ARGS(name), types, core->type.name, earlier ? "; " : "",
			   earlier ? keep_span(resolver, span_of(earlier)) : "");
	return count;
}

static void hint_elsewhere(struct resolver *resolver, const struct core *core,
			   const struct def *first)
{
	enum { MOST_NAMED = 16 };
	const char *cpus = "";
	size_t count = 0;

	for (const struct def *def = first; def && count++ <= MOST_NAMED;
	     def = (const struct def *)def->item.next_alike)
		cpus = KEEP_PRINTF(resolver, "%s%s%s", cpus, *cpus ? "," : "",
				   count > MOST_NAMED ? "..."
				   : def->cpus	      ? def->cpus
						      : def->pmu);
	fault_hint(resolver->fault, "%s:%u %s it only for %s, and this is %s", first->place.file,
		   first->place.line, count > 1 ? "and other lines define" : "defines", cpus,
		   core->type.name);
}

/* Tries the name whole and with each suffix off, then with one of the suffixes mistyped. */
static bool hint_near_name(struct resolver *resolver, struct core *core, struct span name)
{
	struct span stem = name;

	for (size_t stripped = 0, length = 1; length && stripped <= MAX_SUFFIXES; stripped++) {
		const struct def *const elsewhere = table_find(&core->defs.elsewhere, stem);

		if (elsewhere) {
			hint_elsewhere(resolver, core, elsewhere);
			return true;
		}

		const struct def *const suffix = defs_find_suffix(&core->defs, stem);

		length = suffix ? suffix_length(suffix->item.name, stem) : 0;
		if (resolver->suggests && (!length || stripped < MAX_SUFFIXES) &&
		    hint_nearest(resolver, core, stem, span_from(name, stem.length)))
			return true;
		stem.length -= length;
		if (length && stripped == MAX_SUFFIXES) {
			fault_hint(resolver->fault, "a name may have at most %d suffixes",
				   MAX_SUFFIXES);
			return true;
		}
	}
	for (size_t cut = 1; cut < name.length; cut++) {
		const struct span head = { name.start, cut };
		struct suggestion suggestion = { .typed = span_from(name, cut) };
		const struct libpfm_table *const libpfm = core_libpfm(resolver->ctx, core);

		if (name.start[cut] != '_' ||
		    !(builtin_by_name(head) || table_find(&core->defs.events, head) ||
		      (libpfm && table_find(&libpfm->events, head))))
			continue;
		LIST_FOR_EACH(struct def, suffix, &core->defs.suffixes)
			suggestion_offer(&suggestion, suffix->item.name);
		if (suggestion.best[0]) {
			resolver->fault->has_suggestion = true;
			fault_hint(resolver->fault, "did you mean '%.*s%s'?", SPAN_ARGS(head),
				   suggestion.best);
			return true;
		}
	}
	return false;
}

/* Whether `name` could be one of this machine's core events, which no shipped table gives. */
static bool lacks_table(const struct resolver *resolver, struct core *core, struct span name)
{
	struct catalog *const table = &core->catalogs[CATALOG_CORE];

	return resolver->suggests && core->pmu->in_sysfs && !core->is_foreign &&
	       !name.start[name.length] && !memchr(name.start, '-', name.length) &&
	       catalog_parse(table, &(struct fault){ 0 }) == 0 && !table->events.first;
}

int refuse_unknown_name(struct resolver *resolver, struct core *core, const char *text)
{
	struct fault *const fault = resolver->fault;
	struct part word = { 0 };
	const struct span name = dotted_name(text, &word);

	/* A mistyped builtin has not loaded them, and they are among the suggestions. */
	if (resolver->suggests && core_load_sets(resolver->ctx, core) < 0)
		return -ENOMEM;
	if (defs_find_set(&core->defs, name))
		return FAIL_ABOUT(fault, span_of(text), EINVAL, resolver->place,
				  "%.255s is a set, where one event is needed", text);
	fault_set(fault, resolver->place, "unknown event '%.255s'", text);
	fault_about(fault, span_of(text), ENOENT);

	/* The hints cost a reading of every table, and fill_gap() is about to find this name. */
	if (resolver->suggests && !resolver->chain.depth && !text[name.length] &&
	    !memchr(name.start, '-', name.length) &&
	    table_find(core_oprofile_names(resolver->ctx, core), name))
		return -ENOENT;

	const bool is_near = hint_near_name(resolver, core, span_of(text)) ||
			     (text[name.length] && hint_near_name(resolver, core, name));

	const bool is_elsewhere = hint_other_cpus(resolver, core, text);

	/* A name that is not near one of its few may well be in the vendor's list. */
	if (!is_near && text[0] != SET_SIGN && lacks_table(resolver, core, name))
		fault_hint(fault,
			   "opev has no table for this CPU (%s); if perf has one, "
			   "run: " IMPORT_FROM_PERF,
			   core->type.name);
	if (is_elsewhere || is_near || fault->diag.hint)
		return -ENOENT;

	const bool may_be_tracepoint =
		text[name.length] && !tracefs_folder(resolver->arena, resolver->ctx->sysfs.root) &&
		!is_modifier(resolver->ctx, core, &word);

	resolver->lacks_hardware |= may_be_tracepoint;
	resolver->lacks_tracefs |= may_be_tracepoint;
	if (text[0] == SET_SIGN)
		fault_hint(fault, "'opev list @' shows the sets of this CPU (%s)", core->type.name);
	else if (core->libpfm_error == -ELIBACC)
		fault_hint(fault, "libpfm4 could not be loaded, so its events are missing");
	else if (may_be_tracepoint)
		fault_hint(fault, "if it is a tracepoint, " TRACEFS_HINT);
	else
		fault_hint(fault, "'opev list' shows the events of this CPU (%s)", core->type.name);
	return -ENOENT;
}
