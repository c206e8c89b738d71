/* SPDX-License-Identifier: MIT */
#include "plugins/libpfm/names.h"

#include "plugins/common/events.h"
#include "support/arena.h"
#include "support/text.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum verdict { NOT_OURS, TRANSLATED, REFUSED };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* PAPI calls libpfm4, which must then see the name as PAPI got it. */
static _Thread_local bool is_inside;

void warn_user(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fputs("opev: ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
}

static void print_diag(void *user, const struct opev_diag *diag)
{
	const char *const severity = diag->severity == OPEV_ERROR ? "error" : "warning";

	(void)user;
	if (diag->line)
		warn_user("%s: %s:%u:%u: %s", severity, diag->file, diag->line, diag->column,
			  diag->message);
	else
		warn_user("%s: %s", severity, diag->message);
	if (diag->hint)
		fprintf(stderr, "  hint: %s\n", diag->hint);
}

/* NULL if the event files cannot be read. */
static struct opev_ctx *context(void)
{
	static struct opev_ctx *ctx;
	static bool was_tried;
	struct opev_opts opts = { .size = sizeof(opts),
				  .cpu_type = secure_getenv(CPU_TYPE_VARIABLE) };

	/* opev run has shown the bad lines once, so only a failure is worth repeating. */
	if (!was_tried && opev_ctx_new(&opts, &ctx) < 0) {
		opts.on_diag = print_diag;
		opev_ctx_new(&opts, &ctx);
	}
	was_tried = true;
	return ctx;
}

static void suggest_count(const char *spec)
{
	fprintf(stderr, "  hint: use: opev count -e '%s' COMMAND\n", spec);
}

static enum verdict refuse(const char *spec, const char *reason)
{
	warn_user("error: this program cannot count %s: %s", spec, reason);
	suggest_count(spec);
	return REFUSED;
}

/* The modifiers that say where and how often, which only libpfm4 knows. */
static bool is_extra(const struct opev_part *part)
{
	return part->value && !(part->flags & OPEV_PART_TERM) &&
	       patterns_match("cpu,freq,period", part->name);
}

static const char *drop_extra(void *user, const struct opev_part *part)
{
	(void)user;
	return is_extra(part) ? NULL : part->text;
}

static const char *drop_part(void *user, const struct opev_part *part)
{
	(void)user, (void)part;
	return NULL;
}

/* One name on its way to the host's library. */
struct translation {
	struct lookup *lookup;
	const struct opev_spec *typed;
	char *spec;	    /* without the extras */
	const char *extras; /* parted by ':'; NULL if memory ran out */
	/* What to try in turn: the host's libpfm4 may lack the table that opev's has. */
	char *by_name, *by_code;
};

static bool keeps_modes(const struct opev_term *term)
{
	/* The program's default would drop a chosen mode, or leave a kernel's event at 0. */
	return (opev_term_flags(term) & (OPEV_TERM_MODES_CHOSEN | OPEV_TERM_KERNEL_ONLY)) ||
	       opev_term_modes(term) != OPEV_MODE_ALL;
}

static enum verdict spell(struct opev_ctx *ctx, const struct opev_plan *plan,
			  struct translation *name)
{
	const char *const obstacle = opev_plan_obstacle(plan, 0);
	const struct opev_diag *warning;

	if (obstacle)
		return refuse(name->spec, obstacle);

	const struct opev_term *const term = plan_sole_term(plan);
	const struct opev_counter *const counter = plan_sole_counter(plan);
	struct opev_spelling how = { .size = sizeof(how),
				     .format = OPEV_FORMAT_LIBPFM,
				     .flags = keeps_modes(term) ? OPEV_SPELL_ALL_MODES : 0,
				     .modifiers = name->extras };

	if (opev_counter_flags(counter) & OPEV_COUNTER_FOREIGN)
		return refuse(name->spec, "it is encoded for another CPU");
	if (name->lookup->is_within_papi && keeps_modes(term))
		return refuse(name->spec,
			      "PAPI would overwrite its mode, as the name did not come "
			      "through PAPI_event_name_to_code() or PAPI_add_named_event()");
	if (opev_counter_spell(ctx, counter, &how, &name->by_name) < 0)
		return refuse(name->spec, opev_ctx_error(ctx)->message);
	how.flags |= OPEV_SPELL_CODE;
	opev_counter_spell(ctx, counter, &how, &name->by_code);
	for (size_t i = 0; (warning = opev_plan_warning(plan, i)); i++)
		print_diag(NULL, warning);
	if (keeps_modes(term) && opev_term_modes(term) == OPEV_MODE_ALL &&
	    (opev_counter_flags(counter) & OPEV_COUNTER_CORE) &&
	    (opev_ctx_core_modes(ctx) & OPEV_MODE_HYPERVISOR))
		warn_user("warning: %s will leave the hypervisor out", name->spec);
	name->lookup->has_modes = keeps_modes(term);
	return TRANSLATED;
}

/* PAPI takes a bare :u or :k, and then counts in its default domain all the same. */
static void keep_native_modes(const struct opev_term *term, struct translation *name)
{
	const unsigned modes = opev_term_modes(term);
	char word[sizeof("u=0:k=0")];

	if (opev_term_flags(term) & OPEV_TERM_SHARE) {
		warn_user("warning: PAPI cannot count %s in one mode: it will show the total of "
			  "all modes, or nothing",
			  name->spec);
		suggest_count(name->spec);
		return;
	}
	snprintf(word, sizeof(word), "u=%d:k=%d", !!(modes & OPEV_MODE_USER),
		 !!(modes & OPEV_MODE_KERNEL));
	for (const struct opev_part *const *part = name->typed->words; *part && !name->by_name;
	     part++)
		if (strcmp((*part)->text, "u") == 0 || strcmp((*part)->text, "k") == 0)
			opev_spec_write(name->typed, NULL, NULL, word, &name->by_name);
}

static enum verdict judge(struct translation *name, bool is_last_resort)
{
	struct opev_ctx *const ctx = context();
	struct opev_plan *plan;

	if (!ctx)
		return NOT_OURS;

	const int result = opev_resolve(ctx, name->spec, &plan);

	if (result < 0) {
		/* A broken definition must not fall back to libpfm4's event of that name. */
		if (!failure_is_in_definition(ctx, result) &&
		    (!is_last_resort || result == -ENOENT))
			return NOT_OURS;
		print_diag(NULL, opev_ctx_error(ctx));
		return REFUSED;
	}

	const struct opev_event *const event = opev_plan_sole_event(plan);
	enum verdict verdict = NOT_OURS;

	if (!event || event_is_defined(event) || is_last_resort)
		verdict = spell(ctx, plan, name);
	else if (name->lookup->is_for_papi)
		keep_native_modes(plan_sole_term(plan), name);
	else
		name->lookup->has_modes =
			opev_term_flags(plan_sole_term(plan)) & OPEV_TERM_MODES_CHOSEN;
	opev_plan_free(plan);
	return verdict;
}

static enum verdict translate(struct translation *name, bool is_last_resort)
{
	free(name->by_name);
	name->by_name = NULL;
	pthread_mutex_lock(&lock);

	const enum verdict verdict = judge(name, is_last_resort);

	pthread_mutex_unlock(&lock);
	return verdict;
}

static int call_with(struct lookup *lookup, const char *spelling)
{
	struct opev_spec *list = NULL;
	char *bare = NULL;

	if (lookup->wants_bare_name && opev_spec_parse(spelling, 0, &list) == 0)
		opev_spec_write(list->members[0], drop_part, NULL, NULL, &bare);

	const int result = lookup->call(bare ? bare : spelling, lookup->user);

	lookup->is_translated = true;
	opev_spec_free(list);
	free(bare);
	return result;
}

static int translate_and_call(struct translation *name, const char *given)
{
	struct lookup *const lookup = name->lookup;
	enum verdict verdict = translate(name, false);
	int result = lookup->refusal;

	if (verdict == NOT_OURS) {
		result = name->by_name ? call_with(lookup, name->by_name)
				       : lookup->call(given, lookup->user);
		/* PAPI tries names that are expected to fail as it sets up its presets. */
		if (result < 0 && !lookup->is_within_papi)
			verdict = translate(name, true);
	}
	if (verdict == TRANSLATED && (result = call_with(lookup, name->by_name)) < 0 &&
	    name->by_code)
		result = call_with(lookup, name->by_code);
	return result;
}

static const char *join_extras(struct arena *arena, const struct opev_spec *typed)
{
	const char *extras = "";

	for (const struct opev_part *const *word = typed->words; extras && *word; word++)
		if (is_extra(*word))
			extras = arena_printf(arena, "%s%s%s", extras, *extras ? ":" : "",
					      (*word)->text);
	return extras;
}

int look_up(const char *given, struct lookup *lookup)
{
	static const char component[] = "perf_event:::";
	struct translation name = { .lookup = lookup };
	struct arena arena = { 0 };
	struct opev_spec *list;
	int result = lookup->refusal;

	if (is_inside || !given)
		return lookup->call(given, lookup->user);

	const bool has_component =
		lookup->is_for_papi && strncmp(given, component, strlen(component)) == 0;

	is_inside = true;
	if (opev_spec_parse(given + (has_component ? strlen(component) : 0), 0, &list) == 0) {
		name.typed = list->members[1] ? list : list->members[0];
		name.extras = join_extras(&arena, name.typed);
		opev_spec_write(name.typed, drop_extra, NULL, NULL, &name.spec);
	}
	if (name.spec && name.extras)
		result = translate_and_call(&name, given);
	else
		refuse(given, strerror(ENOMEM));
	is_inside = false;
	free(name.spec);
	free(name.by_name);
	free(name.by_code);
	opev_spec_free(list);
	arena_release(&arena);
	return result;
}
