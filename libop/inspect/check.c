/* SPDX-License-Identifier: MIT */
#include "resolve/resolver.h"

#include <ctype.h>
#include <inttypes.h>

struct checker {
	struct opev_ctx *ctx;
	struct core *core;
	struct reporter reporter;
	unsigned layers; /* those to check are 0 to layers - 1 */
};

static void emit(const struct checker *checker, enum opev_severity severity)
{
	fault_report(&checker->ctx->fault, severity, checker->reporter);
}

#define TELL(checker, severity, ...)                                                               \
	(fault_set(&(checker)->ctx->fault, __VA_ARGS__), emit(checker, severity))

/* By its file, because a user's may include an installed one. */
static bool is_shipped(const struct checker *checker, struct place place)
{
	const char *const tree = checker->ctx->sources.installed_tree;

	return strncmp(place.file, tree, strlen(tree)) == 0 && place.file[strlen(tree)] == '/';
}

/* Returns whether the definition is the one that its layer uses. */
static bool check_duplicate(const struct checker *checker, const struct def *def)
{
	const struct defs *const defs = &checker->core->defs;
	const struct span name = span_of(def->item.name);
	const struct def *const winner = def->kind == DEF_SET ? defs_find_set(defs, name)
							      : defs_find(defs, name, def->layer);

	/* Overriding what a file includes is what includes are for. */
	if (winner == def || winner->place.file != def->place.file)
		return winner == def;
	/* So is a line for some CPUs, followed by one for the rest. */
	if (winner->cpus && !def->cpus)
		return false;
	TELL(checker, OPEV_WARNING, def->place,
	     "%s is a duplicate: line %u defines it first, and wins", def->item.name,
	     winner->place.line);
	return false;
}

/* A native line that gives a name its vendor's code is meant to replace what is below it. */
static void check_shadowing(const struct checker *checker, const struct def *def)
{
	const struct span name = span_of(def->item.name);
	const struct def *const below = defs_find(&checker->core->defs, name, def->layer + 1);
	/* Portable names are there to be overridden, and users' files may be older than they. */
	const struct def *lower = below && !below->is_portable ? below : NULL;
	const struct libpfm_table *const libpfm = core_libpfm(checker->ctx, checker->core);
	const struct builtin *const builtin = builtin_by_name(name);
	struct fault *const fault = &checker->ctx->fault;

	if (!lower && def->kind != DEF_NATIVE && !builtin)
		catalogs_find(checker->core->catalogs, name, &lower, fault);
	/* The file being checked may be in a drop-in folder too. */
	if (lower && file_is_same(lower->place.file, def->place.file))
		return;
	if (lower && (def->kind != DEF_NATIVE || lower->kind != DEF_NATIVE ||
		      !is_shipped(checker, lower->place)))
		fault_set(fault, def->place, "%s shadows the definition at %s:%u", def->item.name,
			  lower->place.file, lower->place.line);
	else if (builtin)
		fault_set(fault, def->place, "%s shadows the kernel's event %s", def->item.name,
			  builtin->name);
	else if (def->kind != DEF_NATIVE && libpfm && table_find(&libpfm->events, name))
		fault_set(fault, def->place, "%s shadows libpfm4's event of that name",
			  def->item.name);
	else
		return;
	emit(checker, OPEV_WARNING);
}

static const char *near_builtin(struct span name, struct suggestion *suggestion)
{
	*suggestion = (struct suggestion){ .typed = name };
	for (size_t i = 0; builtin_name_at(i); i++)
		suggestion_offer(suggestion, builtin_name_at(i));
	return suggestion->best[0] && suggestion->distance ? suggestion->best : NULL;
}

static void check_near_miss(const struct checker *checker, const struct def *def)
{
	enum { SHORTEST = 4 };
	struct suggestion suggestion;

	/* Vendors' CPU_CYCLES and BRANCH_MISSES are no slips of the finger, and nor is C1. */
	if (strchr(def->item.name, '_') || strlen(def->item.name) < SHORTEST ||
	    !near_builtin(span_of(def->item.name), &suggestion) ||
	    (suggestion.distance > 1 && !strchr(def->item.name, '-')))
		return;
	fault_set(&checker->ctx->fault, def->place,
		  "the name %s is very close to the generic event %s", def->item.name,
		  suggestion.best);
	fault_suggest(&checker->ctx->fault, &suggestion);
	emit(checker, OPEV_WARNING);
}

static void report_failure(const struct checker *checker, const struct def *def, int error,
			   const struct resolver *resolver)
{
	const bool lacks_hardware = resolver->lacks_hardware;
	struct fault *const fault = &checker->ctx->fault;

	/* An event may need its user to choose a mask, and shipped files serve every machine. */
	if ((error == -ENODATA && def->kind == DEF_NATIVE) ||
	    (error == -ENOLINK && def->is_portable) ||
	    ((lacks_hardware || resolver->lacks_feature) && is_shipped(checker, def->place)))
		return;
	if (fault->diag.file != def->place.file || fault->diag.line != def->place.line) {
		if (fault->diag.file) {
			fault_prefix(fault, "%s:%u: ", fault->diag.file, fault->diag.line);
			fault->subject.length = 0;
		}
		fault->diag.file = def->place.file;
		fault->diag.line = def->place.line;
		fault->diag.column = def->place.column;
	}
	fault_name(fault, span_of(def->item.name));
	emit(checker, lacks_hardware ? OPEV_WARNING : OPEV_ERROR);
}

static int check_encoding(const struct checker *checker, const struct def *def, size_t *failures)
{
	/* Each suggestion reads every name, so a file full of errors gets only so many. */
	enum { MAX_SUGGESTIONS = 100 };
	struct resolver resolver;

	if (plan_start(checker->ctx, &resolver) < 0)
		return -ENOMEM;
	/* A shipped line fails on each CPU that lacks its events, and no hint is shown for that. */
	resolver.suggests = *failures < MAX_SUGGESTIONS && !is_shipped(checker, def->place);

	const int added = plan_add_def(&resolver, checker->core, def);
	const int result = resolver.plan->lacks_memory ? FAIL_NO_MEMORY(resolver.fault) : added;

	*failures += result < 0;
	if (result < 0 && result != -ENOMEM)
		report_failure(checker, def, result, &resolver);
	/* A member's doubts are told with its own line. */
	for (size_t i = 0; result == 0 && def->kind != DEF_SET &&
			   !is_shipped(checker, def->place) && i < resolver.plan->warnings.count;
	     i++) {
		TELL(checker, OPEV_WARNING, def->place, "%s: %s", def->item.name,
		     resolver.plan->warnings.items[i]->message);
	}
	opev_plan_free(resolver.plan);
	return result == -ENOMEM ? result : 0;
}

/* A suffix may suit only some CPUs, so a field that this one lacks is just a doubt. */
static void check_suffix(const struct checker *checker, const struct def *suffix)
{
	LIST_FOR_EACH(struct setting, setting, &suffix->changes.fields) {
		const struct field *const field =
			find_field(checker->core->pmu, span_of(setting->field));

		if (field && setting->value > bits_largest(field->bits)) {
			TELL(checker, OPEV_ERROR, setting->place,
			     "%" PRIu64 " is too wide for the field '%s'", setting->value,
			     field->name);
		} else if (!field && !is_shipped(checker, suffix->place)) {
			TELL(checker, OPEV_WARNING, setting->place,
			     "%s has no '%s' field, so %s cannot be used on it",
			     checker->core->type.name, setting->field, suffix->item.name);
		}
	}
}

static void check_generic(const struct checker *checker, const struct mapping *mapping)
{
	const struct builtin *const generic = builtin_by_name(span_of(mapping->name));
	struct fault *const fault = &checker->ctx->fault;
	struct suggestion suggestion;
	struct arena scratch = { 0 };
	uint64_t config[CONFIG_WORDS];
	struct place from;

	if (!generic || generic->type == PERF_TYPE_SOFTWARE) {
		fault_set(fault, mapping->place, "'%s' is not a generic event", mapping->name);
		if (near_builtin(span_of(mapping->name), &suggestion))
			fault_suggest(fault, &suggestion);
		emit(checker, OPEV_ERROR);
		return;
	}
	/* Only the line that wins matters. */
	for (const struct mapping *above = checker->core->defs.generics.items; above < mapping;
	     above++)
		if (builtin_by_name(span_of(above->name)) == generic)
			return;
	if (find_kernel_generic_code(checker->ctx, checker->core, &scratch, generic, config,
				     &from) &&
	    config[0] != mapping->config)
		TELL(checker, OPEV_WARNING, mapping->place,
		     "%s is %#" PRIx64 " here, but %#" PRIx64 " in %s, which wins", generic->name,
		     mapping->config, config[0], from.file);
	arena_release(&scratch);
}

static bool matches_some_name(const char *pattern, const char *const *names)
{
	while (names && *names && !patterns_match(pattern, *names))
		names++;
	return names && *names;
}

static bool names_some_cpu(const struct checker *checker, struct span pattern)
{
	struct arena scratch = { 0 };
	const char *const text = arena_strndup(&scratch, pattern.start, pattern.length);
	bool found = !text || matches_some_name(text, checker->core->scope.names);

	LIST_FOR_EACH(struct cpu_family, family, &checker->ctx->map.families)
		found = found || span_matches(span_trim(pattern), family->name);
	LIST_FOR_EACH(struct cpu_type, type, &checker->ctx->map.types)
		found = found || matches_some_name(text, cpu_type_names(type, &scratch));
	arena_release(&scratch);
	return found;
}

/* A mistyped cpu: would hide its line from the CPU that was meant. */
static void check_scope(const struct checker *checker, const struct cpu_scope *scope)
{
	struct span list = span_of(scope->patterns), pattern;

	while (span_next(&list, ',', &pattern)) {
		if (names_some_cpu(checker, pattern))
			continue;
		fault_set(&checker->ctx->fault, scope->place, "no known CPU is named '%.*s'",
			  SPAN_ARGS(pattern));
		fault_hint(&checker->ctx->fault, "'opev list --cpu-types' shows the names");
		emit(checker, OPEV_WARNING);
	}
}

/* A rule may refuse a field that the PMU lacks, so that is doubted only as a near miss. */
static void check_rule_field(const struct checker *checker, const struct rule *rule,
			     struct span name, bool must_exist)
{
	struct suggestion suggestion = { .typed = name };

	if (find_field(checker->core->pmu, name))
		return;
	LIST_FOR_EACH(struct field, field, &checker->core->pmu->fields)
		suggestion_offer(&suggestion, field->name);
	fault_set(&checker->ctx->fault, rule->place, "%s has no '%.*s' field for this rule",
		  checker->core->type.name, SPAN_ARGS(name));
	if (fault_suggest(&checker->ctx->fault, &suggestion) || must_exist)
		emit(checker, OPEV_WARNING);
}

static void check_rule(const struct checker *checker, const struct rule *rule)
{
	const struct settings lists[] = { rule->when, rule->unless, rule->set };
	struct span fields = span_of(rule->fields), name;

	while (span_next(&fields, ',', &name))
		check_rule_field(checker, rule, name, rule->action != RULE_REFUSE);
	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
		LIST_FOR_EACH(struct setting, setting, &lists[i])
			check_rule_field(checker, rule, span_of(setting->field), true);
}

/* In "extra:cmask=1 inv stalls", a blank for a comma has made a flag the mask's name. */
static void check_mask_names(const struct checker *checker, const struct mask_table *table)
{
	LIST_FOR_EACH(struct mask, mask, &table->masks) {
		if (!mask->fields.count || !islower((unsigned char)mask->description[0]) ||
		    !find_field(checker->core->pmu, span_of(mask->name)))
			continue;
		fault_set(&checker->ctx->fault, mask->place,
			  "'%s' is read as the mask's name, and does not set that field",
			  mask->name);
		fault_hint(&checker->ctx->fault,
			   "part the flags of extra: with commas, not blanks");
		emit(checker, OPEV_WARNING);
	}
}

static void check_set_name(const struct checker *checker, const struct def *set)
{
	const struct def *const event = defs_find(&checker->core->defs, span_of(set->item.name), 0);

	if (event)
		TELL(checker, OPEV_WARNING, set->place,
		     "%s cannot be used: the event of that name at %s:%u wins", set->item.name,
		     event->place.file, event->place.line);
	else
		check_duplicate(checker, set);
}

static int check_core(const struct checker *checker)
{
	const struct defs *const defs = &checker->core->defs;
	size_t failures = 0;
	int result = load_fields(checker->ctx, checker->core, checker->core->pmu);

	TABLE_FOR_EACH(struct def, def, &defs->events) {
		if (result < 0 || def->layer >= checker->layers)
			break;
		if (def->error)
			continue;
		if (check_duplicate(checker, def) && !is_shipped(checker, def->place)) {
			check_shadowing(checker, def);
			check_near_miss(checker, def);
		}
		result = check_encoding(checker, def, &failures);
	}
	TABLE_FOR_EACH(struct def, set, &defs->sets)
		if (result == 0 && set->layer < checker->layers && !set->error) {
			check_set_name(checker, set);
			result = check_encoding(checker, set, &failures);
		}
	TABLE_FOR_EACH(struct mask_table, table, &defs->masks)
		if (table->layer < checker->layers)
			check_mask_names(checker, table);
	LIST_FOR_EACH(struct cpu_scope, scope, &defs->scopes)
		if (scope->layer < checker->layers)
			check_scope(checker, scope);
	LIST_FOR_EACH(struct rule, rule, &defs->rules)
		if (rule->layer < checker->layers && !is_shipped(checker, rule->place))
			check_rule(checker, rule);
	LIST_FOR_EACH(struct def, suffix, &defs->suffixes)
		if (suffix->layer < checker->layers && !suffix->error)
			check_suffix(checker, suffix);
	LIST_FOR_EACH(struct mapping, mapping, &defs->generics)
		if (mapping->layer < checker->layers)
			check_generic(checker, mapping);
	return result;
}

int opev_check(struct opev_ctx *ctx, opev_diag_fn *report, void *user)
{
	int result = ctx_load_sets(ctx);

	for (size_t i = 0; result == 0 && i < ctx->core_count; i++) {
		const size_t named = ctx->sources.named_files;
		const struct checker checker = { ctx,
						 ctx->cores[i],
						 { report, user },
						 named ? (unsigned)named
						       : ctx->cores[i]->defs.installed_layer + 1 };

		result = check_core(&checker);
	}
	return result;
}
