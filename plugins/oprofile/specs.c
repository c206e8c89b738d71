/* SPDX-License-Identifier: MIT */
#include "plugins/oprofile/specs.h"

#include "plugins/common/events.h"
#include "plugins/common/messages.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* A spec without its COUNT. */
struct parts {
	const char *spec, *name;
	const char *count; /* "" or ":COUNT" */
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

static struct parts split(const struct specs *specs, const char *text)
{
	struct opev_launch *const launch = specs->stock->launch;
	struct parts parts = { .spec = text, .count = "" };

	for (const char *colon = strchr(text, ':'); specs->has_count && colon && !*parts.count;
	     colon = strchr(colon + 1, ':')) {
		const char *const end = strchrnul(colon + 1, ':');

		if (!isdigit((unsigned char)colon[1]))
			continue;
		parts.count = launch->format(launch, "%.*s", (int)(end - colon), colon);
		parts.spec = launch->format(launch, "%.*s%s", (int)(colon - text), text, end);
	}
	parts.name = launch->format(launch, "%.*s", (int)strcspn(text, ":"), text);
	return parts;
}

/* NAME[:MASK[:KERNEL[:USER]]] with a name and a mask from OProfile's files, and no empty part. */
static bool is_stock_spec(const struct stock *stock, const struct parts *parts)
{
	char *rest = stock->launch->format(stock->launch, "%s", parts->spec);

	if (!stock_has_event(stock, strsep(&rest, ":")))
		return false;

	const char *const mask = strsep(&rest, ":");

	if (mask && !isdigit((unsigned char)*mask) && !stock_has_mask(stock, mask))
		return false;
	for (const char *mode; (mode = strsep(&rest, ":"));)
		if (!*mode || mode[strspn(mode, DIGITS)])
			return false;
	return true;
}

static bool is_named_by_user(struct opev_launch *launch, const char *path)
{
	const char *const listed = getenv("OPEV_EVENTS");

	for (const char *const *file = launch->opts->event_files; file && *file; file++)
		if (strcmp(*file, path) == 0)
			return true;
	return listed &&
	       strstr(launch->format(launch, ":%s:", listed), launch->format(launch, ":%s:", path));
}

static bool is_in_users_tree(const struct stock *stock, const char *path)
{
	const char *const given = stock->launch->opts->events_dir;
	const char *const tree = given ? given : getenv("OPEV_EVENTS_DIR");

	if (!tree || !*tree || strncmp(path, tree, strlen(tree)) != 0)
		return false;

	char *const real = realpath(tree, NULL);
	const bool is_stock_tree = real && strcmp(real, stock->tree) == 0;

	free(real);
	return !is_stock_tree;
}

/* Whether the file is in opev's own tree of CPU folders, or in OProfile's. */
static bool is_shipped_file(const struct stock *stock, const char *path)
{
	return path &&
	       (strcmp(basename(path), "events") == 0 || strstr(path, "/events/generated/")) &&
	       !is_named_by_user(stock->launch, path) && !is_in_users_tree(stock, path);
}

/* What a shipped tree has under one of OProfile's names is the same event. */
static bool outranks_stock(const struct specs *specs, const struct opev_entry *entry)
{
	return entry->kind == OPEV_ENTRY_PSEUDO || entry->kind == OPEV_ENTRY_FORMULA ||
	       (entry->kind == OPEV_ENTRY_NATIVE && !is_shipped_file(specs->stock, entry->file));
}

struct redefinition {
	const struct specs *specs;
	const char *name;
};

static int match_redefinition(void *user, const struct opev_entry *entry)
{
	const struct redefinition *const sought = user;

	return strcasecmp(entry->name, sought->name) == 0 && outranks_stock(sought->specs, entry);
}

/* Where OProfile asks libpfm4, its edge bit stays on for the events that follow. */
static bool would_leak_edge(const struct stock *stock, const struct opev_plan *plan)
{
	const struct opev_event *const event = opev_plan_event(plan, 0);
	uint64_t edge;

	return stock->scheme == SCHEME_LIBPFM && !event_obstacle(event) &&
	       opev_counter_field(event_first_counter(event), "edge", &edge) == 0 && edge;
}

static bool is_redefined(struct specs *specs, const char *name)
{
	struct redefinition sought = { specs, name };
	struct opev_plan *plan;
	const int result = opev_resolve(specs->ctx, name, &plan);

	if (result < 0)
		return failure_is_in_definition(specs->ctx, result) &&
		       !is_shipped_file(specs->stock, opev_ctx_error(specs->ctx)->file);

	const bool leaks = specs->is_opened && would_leak_edge(specs->stock, plan);

	opev_plan_free(plan);
	return leaks || opev_list(specs->ctx, OPEV_SOURCE_BIT(OPEV_SOURCE_FILE), match_redefinition,
				  &sought) > 0;
}

static const struct entry *find_entry(const struct specs *specs, const char *name)
{
	const struct entry *entry = specs->entries;

	while (entry && strcmp(entry->name, name) != 0)
		entry = entry->next;
	return entry;
}

static int add_entry(struct specs *specs, const struct entry *filled)
{
	struct entry *const entry = malloc(sizeof(*entry));

	if (!entry)
		return say(specs->stock->launch, OPEV_ERROR, "out of memory");
	*entry = *filled;
	*(specs->last ? &specs->last->next : &specs->entries) = entry;
	specs->last = entry;
	return 0;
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

	const bool is_same = !entry_fill(&bare, specs->stock, opev_plan_event(plan, 0)) &&
			     is_alike(specs, &bare, entry);

	opev_plan_free(plan);
	return is_same;
}

/* Names the entry, and adds it unless an earlier spec has. */
static int enter(struct specs *specs, const struct parts *parts, struct entry *entry,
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
			return 0;
		if (!earlier && (may_hide_stock || !stock_has_event(stock, entry->name)))
			break;
		entry->name = stock->launch->format(stock->launch, "%s_%u", wanted, copy);
	}
	if (specs->has_count && specs->is_opened)
		entry_mark_code(entry, stock);
	return add_entry(specs, entry);
}

static void warn_of_differences(struct specs *specs, const char *spec, const struct entry *entry)
{
	struct opev_launch *const launch = specs->stock->launch;

	if (specs->stock->scheme == SCHEME_LIBPFM)
		say(launch, OPEV_NOTE, "OProfile will show %s as %s", spec, entry->name);
	if (specs->is_opened && !(entry->modes & OPEV_MODE_HYPERVISOR) &&
	    core_counts_hypervisor(specs->ctx))
		say(launch, OPEV_WARNING,
		    "OProfile cannot leave the hypervisor out, so %s will include it", spec);
}

static const char *find_obstacle(struct specs *specs, const struct opev_plan *plan,
				 struct entry *entry)
{
	if (opev_plan_is_group(plan))
		return "OProfile has no groups";

	const char *const obstacle = entry_fill(entry, specs->stock, opev_plan_event(plan, 0));

	if (!obstacle && specs->has_count && entry->modes == OPEV_MODE_HYPERVISOR)
		return "operf cannot sample the hypervisor alone";
	return obstacle;
}

static const char *adopt(struct specs *specs, const struct parts *parts,
			 const struct opev_plan *plan, bool may_hide_stock)
{
	struct opev_launch *const launch = specs->stock->launch;
	struct entry entry;
	const char *const obstacle = find_obstacle(specs, plan, &entry);

	if (obstacle) {
		say(launch, OPEV_ERROR, "OProfile cannot count %s: %s", parts->spec, obstacle);
		say_count_command(launch, parts->spec, &specs->target);
		return NULL;
	}
	if (specs->has_count && (!parts->count[strspn(parts->count, ":0")] ||
				 parts->count[strspn(parts->count, ":" DIGITS)])) {
		say(launch, OPEV_ERROR,
		    "%s needs a decimal sampling period above 0, as in %s:100000", parts->spec,
		    parts->name);
		return NULL;
	}
	if ((specs->is_opened &&
	     check_is_for_this_cpu(launch, parts->spec,
				   event_first_counter(opev_plan_event(plan, 0))) < 0) ||
	    enter(specs, parts, &entry, may_hide_stock) < 0)
		return NULL;
	say_plan_warnings(launch, plan);
	warn_of_differences(specs, parts->spec, &entry);
	return entry_spec(&entry, launch, parts->count);
}

/* ophelp and ocount show an entry's mask by name, so users type it. To opev it is mask 0. */
static void read_own_mask(struct specs *specs, struct parts *parts)
{
	struct opev_launch *const launch = specs->stock->launch;
	const char *const mask = parts->spec + strlen(parts->name);
	const char *const rest = *mask ? strchrnul(mask + 1, ':') : mask;
	struct opev_plan *plan;

	if (strcmp(launch->format(launch, "%.*s", (int)(rest - mask), mask), ":" MASK_NAME) != 0)
		return;
	if (resolve(specs, parts->spec, &plan) == 0)
		opev_plan_free(plan);
	else
		parts->spec =
			launch->format(launch, "%s%s%s", parts->name, *rest ? ":0" : "", rest);
}

const char *specs_rewrite(struct specs *specs, const char *spec)
{
	struct opev_launch *const launch = specs->stock->launch;
	struct parts parts = split(specs, spec);
	const bool hides_stock =
		stock_has_event(specs->stock, parts.name) && is_redefined(specs, parts.name);
	struct opev_plan *plan;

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
	struct opev_launch *const launch = specs->stock->launch;
	struct opev_plan *plan;
	struct entry entry;

	if (listed->kind != OPEV_ENTRY_PSEUDO && listed->kind != OPEV_ENTRY_NATIVE)
		return 0;
	if ((stock_has_event(specs->stock, listed->name) && !outranks_stock(specs, listed)) ||
	    strchr(listed->name, '/') || resolve(specs, listed->name, &plan) < 0)
		return 0;

	const bool is_usable = !entry_fill(&entry, specs->stock, opev_plan_event(plan, 0)) &&
			       (!specs->is_never_rewritten || name_is_enough(specs->stock, &entry));
	char *const name = launch->format(launch, "%s", listed->name);

	opev_plan_free(plan);
	/* OProfile's files cannot hold a dot, and to opev a colon is the same. */
	for (char *dot = name; (dot = strchr(dot, '.'));)
		*dot = ':';
	entry.name = name;
	return is_usable && add_entry(specs, &entry) < 0;
}

int specs_add_all(struct specs *specs)
{
	const int result =
		opev_list(specs->ctx, OPEV_SOURCE_BIT(OPEV_SOURCE_FILE), add_listed, specs);

	if (result < 0)
		specs->stock->launch->report(specs->stock->launch, opev_ctx_error(specs->ctx));
	return result ? -1 : 0;
}

void specs_free(struct specs *specs)
{
	while (specs->entries) {
		struct entry *const next = specs->entries->next;

		free(specs->entries);
		specs->entries = next;
	}
	opev_ctx_free(specs->with_tree);
}
