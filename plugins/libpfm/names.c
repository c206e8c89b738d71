/* SPDX-License-Identifier: MIT */
#include "plugins/libpfm/names.h"

#include "plugins/common/events.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

/* Moves the modifiers that say where and how often, which only libpfm4 knows, to `extras`. */
static void split_extras(const char *name, char *spec, char *extras)
{
	static const char *const known[] = { ":cpu=", ":freq=", ":period=" };

	*spec = *extras = '\0';
	for (size_t length; *name; name += length) {
		char **end = &spec;

		length = 1 + strcspn(name + 1, ":");
		for (size_t i = 0; i < sizeof(known) / sizeof(*known); i++)
			if (strncasecmp(name, known[i], strlen(known[i])) == 0)
				end = &extras;
		*end = mempcpy(*end, name, length);
		**end = '\0';
	}
}

static enum verdict spell(struct opev_ctx *ctx, const struct opev_plan *plan, const char *spec,
			  const char *extras, bool is_within_papi, char **out)
{
	const struct opev_event *const event = opev_plan_event(plan, 0);
	const char *const obstacle =
		opev_plan_is_group(plan) ? "it is a group" : event_obstacle_to_plain_count(event);
	const struct opev_diag *warning;
	char *text;

	if (obstacle)
		return refuse(spec, obstacle);

	const struct opev_term *const term = opev_event_term(event, 0);
	/* The program's default would drop a chosen mode, or leave a kernel's event at 0. */
	const bool needs_modes =
		opev_term_flags(term) & (OPEV_TERM_MODES_CHOSEN | OPEV_TERM_KERNEL_ONLY);
	/* The library's spelling has the modes only if some are left out. */
	const char *const modes =
		needs_modes && opev_term_modes(term) == OPEV_MODE_ALL ? ":u=1:k=1" : "";

	if (opev_counter_flags(event_first_counter(event)) & OPEV_COUNTER_FOREIGN)
		return refuse(spec, "it is encoded for another CPU");
	if (is_within_papi && (needs_modes || opev_term_modes(term) != OPEV_MODE_ALL))
		return refuse(spec, "PAPI would overwrite its mode, as the name did not come "
				    "through PAPI_event_name_to_code() or PAPI_add_named_event()");
	if (opev_counter_format(ctx, event_first_counter(event), OPEV_FORMAT_LIBPFM, NULL, &text) <
	    0)
		return refuse(spec, opev_ctx_error(ctx)->message);
	for (size_t i = 0; (warning = opev_plan_warning(plan, i)); i++)
		print_diag(NULL, warning);
	if (*modes && (opev_counter_flags(event_first_counter(event)) & OPEV_COUNTER_CORE) &&
	    core_counts_hypervisor(ctx))
		warn_user("warning: %s will leave the hypervisor out", spec);
	if (asprintf(out, "%s%s%s", text, modes, extras) < 0)
		*out = NULL;
	free(text);
	return *out ? TRANSLATED : refuse(spec, strerror(ENOMEM));
}

static bool has_word(const char *spec, const char *word)
{
	for (const char *rest = spec; (rest = strstr(rest, word));) {
		rest += strlen(word);
		if (!*rest || *rest == ':')
			return true;
	}
	return false;
}

/* PAPI takes a bare :u or :k, and then counts in its default domain all the same. */
static void keep_native_modes(const struct opev_event *event, const char *spec, const char *extras,
			      char **out)
{
	const unsigned modes = opev_term_modes(opev_event_term(event, 0));

	if (event_obstacle(event)) {
		warn_user("warning: PAPI cannot count %s in one mode: it will show the total of "
			  "all modes, or nothing",
			  spec);
		suggest_count(spec);
	} else if ((has_word(spec, ":u") || has_word(spec, ":k")) &&
		   asprintf(out, "%s:u=%d:k=%d%s", spec, !!(modes & OPEV_MODE_USER),
			    !!(modes & OPEV_MODE_KERNEL), extras) < 0) {
		*out = NULL;
	}
}

static enum verdict judge(const char *spec, const char *extras, const struct lookup *lookup,
			  bool is_last_resort, char **out)
{
	struct opev_ctx *const ctx = context();
	struct opev_plan *plan;

	if (!ctx)
		return NOT_OURS;

	const int result = opev_resolve(ctx, spec, &plan);

	if (result < 0) {
		/* A broken definition must not fall back to libpfm4's event of that name. */
		if (!failure_is_in_definition(ctx, result) &&
		    (!is_last_resort || result == -ENOENT))
			return NOT_OURS;
		print_diag(NULL, opev_ctx_error(ctx));
		return REFUSED;
	}

	const struct opev_event *const event = opev_plan_event(plan, 0);
	enum verdict verdict = NOT_OURS;

	if (event_is_defined(event) || is_last_resort)
		verdict = spell(ctx, plan, spec, extras, lookup->is_within_papi, out);
	else if (lookup->is_for_papi)
		keep_native_modes(event, spec, extras, out);
	opev_plan_free(plan);
	return verdict;
}

static enum verdict translate(const char *name, const struct lookup *lookup, bool is_last_resort,
			      char **out)
{
	static const char component[] = "perf_event:::";

	if (lookup->is_for_papi && strncmp(name, component, strlen(component)) == 0)
		name += strlen(component);

	const size_t size = strlen(name) + 1;
	char *const spec = calloc(2, size);

	if (!spec)
		return refuse(name, strerror(ENOMEM));
	split_extras(name, spec, spec + size);
	pthread_mutex_lock(&lock);

	const enum verdict verdict = judge(spec, spec + size, lookup, is_last_resort, out);

	pthread_mutex_unlock(&lock);
	free(spec);
	return verdict;
}

int look_up(const char *name, struct lookup *lookup)
{
	char *spelling = NULL;
	int result = lookup->refusal;

	if (is_inside || !name)
		return lookup->call(name, lookup->user);
	is_inside = true;

	enum verdict verdict = translate(name, lookup, false, &spelling);

	if (verdict == NOT_OURS) {
		lookup->is_translated = spelling != NULL;
		result = lookup->call(spelling ? spelling : name, lookup->user);
		free(spelling);
		spelling = NULL;
		/* PAPI tries names that are expected to fail as it sets up its presets. */
		if (result < 0 && !lookup->is_within_papi)
			verdict = translate(name, lookup, true, &spelling);
	}
	if (verdict == TRANSLATED) {
		lookup->is_translated = true;
		result = lookup->call(spelling, lookup->user);
	}
	free(spelling);
	is_inside = false;
	return result;
}
