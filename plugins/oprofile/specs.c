/* SPDX-License-Identifier: MIT */
#include "plugins/oprofile/oprofile.h"

#include "support/file.h"

struct parts {
	const struct opev_spec *typed;
	const char *spec, *name;       /* without the COUNT, and without any modifier */
	const struct opev_part *count; /* may be NULL */
	const struct opev_part *mask;  /* the first word besides it; may be NULL */
	size_t mode_count;	       /* the words after that */
	bool has_odd_mode;	       /* one of them is no number */
	bool lacks_user;	       /* the second of them is 0 */
	bool has_own_mask;	       /* see read_own_mask() */
};

/* opev's own meaning of a name comes first, so that it is the one that `opev count` has. */
static int resolve(struct specs *specs, const char *spec, struct opev_plan **plan)
{
	const int result = opev_resolve(specs->ctx, spec, plan);

	if (result != -ENOENT && result != -ENOLINK)
		return result;
	if (!specs->with_tree) {
		struct opev_opts opts = specs->opts;

		opts.events_dir = specs->stock->tree;
		opts.on_diag = NULL;
		opev_ctx_new(&opts, &specs->with_tree);
	}
	return specs->with_tree && opev_resolve(specs->with_tree, spec, plan) == 0 ? 0 : result;
}

static const char *edit_part(void *user, const struct opev_part *part)
{
	const struct parts *const parts = user;

	if (part == parts->mask && parts->has_own_mask)
		return parts->mode_count ? "0" : NULL;
	return part == parts->count ? NULL : part->text;
}

static struct parts split(const struct specs *specs, const struct opev_spec *typed)
{
	struct parts parts = { .typed = typed, .name = spec_name(typed) };

	for (const struct opev_part *const *word = spec_modifiers(typed); *word; word++) {
		if (specs->has_count && ((*word)->flags & OPEV_PART_COUNT)) {
			parts.count = *word;
		} else if (!parts.mask) {
			parts.mask = *word;
		} else {
			parts.has_odd_mode |=
				(*word)->value || !((*word)->flags & OPEV_PART_NUMBER);
			parts.lacks_user |= ++parts.mode_count == 2 && !(*word)->number;
		}
	}
	parts.spec = spec_edited(typed, edit_part, &parts, NULL);
	return parts;
}

/* NAME[:MASK[:KERNEL[:USER]]] with a name and a mask from OProfile's files, and no empty part. */
static bool is_stock_spec(const struct stock *stock, const struct parts *parts)
{
	const char *const mask = parts->mask ? parts->mask->text : "0";

	return stock_has_event(stock, parts->name) && !parts->has_odd_mode &&
	       (is_digit(*mask) || stock_has_mask(stock, mask));
}

/* Whether the layer is opev's own tree of CPU folders, or OProfile's. */
static bool is_shipped(const struct specs *specs, enum opev_layer layer)
{
	return layer == OPEV_LAYER_INSTALLED ||
	       (layer == OPEV_LAYER_EVENTS_DIR &&
		file_is_same(opev_ctx_events_dir(specs->ctx), specs->stock->tree));
}

/* What a shipped tree has under one of OProfile's names is the same event. */
static bool outranks_stock(const struct specs *specs, const char *name)
{
	enum opev_entry_kind kind;
	const enum opev_layer layer = opev_find_definition(specs->ctx, name, &kind);

	return layer != OPEV_LAYER_NONE && (kind != OPEV_ENTRY_NATIVE || !is_shipped(specs, layer));
}

/* Where OProfile asks libpfm4, its edge bit stays on for the events that follow. */
static bool would_leak_edge(const struct stock *stock, const struct opev_plan *plan)
{
	uint64_t edge;

	return stock->scheme == SCHEME_LIBPFM && !opev_plan_obstacle(plan, OPEV_CAN_SCALE) &&
	       opev_counter_field(plan_sole_counter(plan), "edge", &edge) == 0 && edge;
}

static bool is_redefined(struct specs *specs, const char *name)
{
	struct opev_plan *plan;
	const int result = opev_resolve(specs->ctx, name, &plan);

	if (result < 0)
		return failure_is_in_definition(specs->ctx, result) &&
		       !is_shipped(specs, opev_find_definition(specs->ctx, name, NULL));

	const bool leaks = specs->is_opened && would_leak_edge(specs->stock, plan);

	opev_plan_free(plan);
	return leaks || outranks_stock(specs, name);
}

static const struct entry *find_entry(const struct specs *specs, const char *name)
{
	const struct entry *entry = specs->entries;

	while (entry && strcmp(entry->name, name) != 0)
		entry = entry->next;
	return entry;
}

static void add_entry(struct specs *specs, const struct entry *filled)
{
	struct entry *const entry = arena_copy(&plugin_arena, filled, sizeof(*filled));

	*(specs->last ? &specs->last->next : &specs->entries) = entry;
	specs->last = entry;
}

/* A profile does not record modes, so there they need names of their own. */
static bool is_alike(const struct specs *specs, const struct entry *left, const struct entry *right)
{
	return left->config == right->config && (!specs->has_count || left->modes == right->modes);
}

static bool name_says_it_all(struct specs *specs, const struct parts *parts,
			     const struct entry *entry)
{
	struct opev_plan *plan;
	struct entry bare;

	if (resolve(specs, parts->name, &plan) < 0)
		return false;

	const bool is_same =
		!entry_fill(&bare, specs->stock, plan) && is_alike(specs, &bare, entry);

	opev_plan_free(plan);
	return is_same;
}

/* Names the entry, and adds it unless an earlier spec has. */
static void enter(struct specs *specs, const struct parts *parts, struct entry *entry,
		  bool may_hide_stock)
{
	struct stock *const stock = specs->stock;
	const bool is_free = may_hide_stock || !stock_has_event(stock, parts->name);
	const char *const wanted = entry_name_for(
		entry, stock,
		is_free && name_says_it_all(specs, parts, entry) ? parts->name : parts->spec);

	entry->name = wanted;
	for (unsigned copy = 2;; copy++) {
		const struct entry *const earlier = find_entry(specs, entry->name);

		if (earlier && is_alike(specs, earlier, entry))
			return;
		if (!earlier && (may_hide_stock || !stock_has_event(stock, entry->name)))
			break;
		entry->name = text_of("%s_%u", wanted, copy);
	}
	if (specs->has_count && specs->is_opened)
		entry_mark_code(entry, stock);
	add_entry(specs, entry);
}

static void warn_of_differences(struct specs *specs, const char *spec, const struct entry *entry)
{
	if (specs->stock->scheme == SCHEME_LIBPFM)
		say(OPEV_NOTE, "OProfile will show %s as %s", spec, entry->name);
	if (specs->is_opened && !(entry->modes & OPEV_MODE_HYPERVISOR) &&
	    (opev_ctx_core_modes(specs->ctx) & OPEV_MODE_HYPERVISOR))
		say(OPEV_WARNING, "OProfile cannot leave the hypervisor out, so %s will include it",
		    spec);
}

static const char *find_obstacle(struct specs *specs, const struct opev_plan *plan,
				 struct entry *entry)
{
	if (opev_plan_is_group(plan))
		return "OProfile has no groups";

	const char *const obstacle = entry_fill(entry, specs->stock, plan);

	if (!obstacle && specs->has_count && entry->modes == OPEV_MODE_HYPERVISOR)
		return "operf cannot sample the hypervisor alone";
	return obstacle;
}

static const char *adopt(struct specs *specs, const struct parts *parts,
			 const struct opev_plan *plan, bool may_hide_stock)
{
	struct entry entry;
	const char *const obstacle = find_obstacle(specs, plan, &entry);

	if (obstacle) {
		say(OPEV_ERROR, "OProfile cannot count %s: %s", parts->spec, obstacle);
		hint_say(parts->spec);
		return NULL;
	}
	if (specs->has_count && !(parts->count && parts->count->number)) {
		say(OPEV_ERROR, "%s needs a decimal sampling period above 0, as in %s:100000",
		    parts->spec, parts->name);
		return NULL;
	}
	if (specs->is_opened && check_is_for_this_cpu(parts->spec, plan_sole_counter(plan)) < 0)
		return NULL;
	enter(specs, parts, &entry, may_hide_stock);
	say_plan_warnings(plan);
	warn_of_differences(specs, parts->spec, &entry);

	const char *const spec = entry_spec(&entry, parts->count ? parts->count->text : NULL);

	if (!(entry.modes & OPEV_MODE_USER))
		specs->without_user = spec;
	return spec;
}

/* ophelp and ocount show an entry's mask by name, so users type it. To opev it is mask 0. */
static void read_own_mask(struct specs *specs, struct parts *parts)
{
	struct opev_plan *plan;

	if (!parts->mask || strcmp(parts->mask->text, MASK_NAME) != 0)
		return;
	parts->has_own_mask = resolve(specs, parts->spec, &plan) < 0;
	parts->spec = spec_edited(parts->typed, edit_part, parts, NULL);
	opev_plan_free(plan);
}

const char *specs_rewrite(struct specs *specs, const struct opev_spec *typed)
{
	struct parts parts = split(specs, typed);
	const char *const spec = text_of("%s", typed->text);
	const bool hides_stock =
		stock_has_event(specs->stock, parts.name) && is_redefined(specs, parts.name);
	struct opev_plan *plan;

	if (parts.lacks_user && !parts.has_odd_mode)
		specs->without_user = spec;
	if (!hides_stock && is_stock_spec(specs->stock, &parts))
		return spec;
	read_own_mask(specs, &parts);

	const int result = resolve(specs, parts.spec, &plan);

	if (result < 0) {
		struct opev_diag diag = *opev_ctx_error(specs->ctx);

		/* OProfile may take this for a CPU whose folder opev did not read. */
		if (result == -ENOENT && !hides_stock)
			diag.severity = OPEV_WARNING;
		launch->report(launch, &diag);
		return diag.severity == OPEV_WARNING ? spec : NULL;
	}

	const char *const rewritten = adopt(specs, &parts, plan, hides_stock);

	opev_plan_free(plan);
	return rewritten;
}

static bool name_is_enough(const struct stock *stock, const struct entry *entry)
{
	return entry->modes == OPEV_MODE_ALL && stock->scheme != SCHEME_LIBPFM;
}

static int add_listed(void *user, const struct opev_entry *listed)
{
	struct specs *const specs = user;
	struct opev_plan *plan;
	struct entry entry;

	if (listed->kind != OPEV_ENTRY_PSEUDO && listed->kind != OPEV_ENTRY_NATIVE)
		return 0;
	if ((stock_has_event(specs->stock, listed->name) && !outranks_stock(specs, listed->name)) ||
	    strchr(listed->name, '/') || resolve(specs, listed->name, &plan) < 0)
		return 0;

	const bool is_usable = !entry_fill(&entry, specs->stock, plan) &&
			       (!specs->is_never_rewritten || name_is_enough(specs->stock, &entry));
	char *const name = text_of("%s", listed->name);

	opev_plan_free(plan);
	/* OProfile's files cannot hold a dot, and to opev a colon is the same. */
	for (char *dot = name; (dot = strchr(dot, '.'));)
		*dot = ':';
	entry.name = name;
	if (is_usable)
		add_entry(specs, &entry);
	return 0;
}

int specs_add_all(struct specs *specs)
{
	const int result =
		opev_list(specs->ctx, OPEV_SOURCE_BIT(OPEV_SOURCE_FILE), add_listed, specs);

	if (result < 0)
		launch->report(launch, opev_ctx_error(specs->ctx));
	return result;
}
