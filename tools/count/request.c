/* SPDX-License-Identifier: MIT */
#include "tools/count/request.h"

#include "tools/cli.h"
#include "tools/session/cpus.h"
#include "tools/specs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool term_is_share(const struct opev_term *term)
{
	return opev_term_flags(term) & OPEV_TERM_SHARE;
}

static struct request *append(struct requests *requests, const char *name)
{
	requests->items = cli_must(
		reallocarray(requests->items, requests->count + 1, sizeof(struct request)));

	struct request *const request = &requests->items[requests->count++];

	*request = (struct request){ .name = cli_must(strdup(name)) };
	return request;
}

struct reader {
	struct requests *requests;
	bool keep_going;
};

static bool add_spec(struct opev_ctx *ctx, const char *spec, void *user)
{
	const struct reader *const reader = user;
	struct requests *const requests = reader->requests;
	const struct opev_event *event;
	struct opev_plan *plan;

	if (opev_resolve(ctx, spec, &plan) < 0) {
		struct opev_diag diag = *opev_ctx_error(ctx);

		if (requests->are_defaults)
			return true;
		if (reader->keep_going)
			diag.severity = OPEV_WARNING;
		cli_print_diag(NULL, &diag);
		append(requests, spec)->reason = cli_format(
			"%s%s%s", diag.message, diag.hint ? "; " : "", diag.hint ? diag.hint : "");
		return reader->keep_going;
	}
	cli_print_warnings(plan);
	for (size_t i = 0; (event = opev_plan_event(plan, i)); i++) {
		struct request *const request = append(requests, opev_event_name(event));

		request->event = event;
		request->plan = plan;
		while (opev_event_term(event, request->term_count))
			request->term_count++;
		request->sources = cli_must(calloc(request->term_count + 1, sizeof(void *)));
	}
	return true;
}

static bool add_list(struct requests *requests, struct opev_ctx *ctx, const char *list,
		     bool keep_going)
{
	return for_each_in_list(ctx, list, add_spec, &(struct reader){ requests, keep_going });
}

static void add_defaults(struct requests *requests, struct opev_ctx *ctx, bool on_cpus)
{
	requests->are_defaults = true;
	add_list(requests, ctx, on_cpus ? "cpu-clock" : "task-clock", true);
	add_list(requests, ctx, "context-switches,cpu-migrations,page-faults", true);
	if (opev_ctx_has_core_pmu(ctx))
		add_list(requests, ctx, "cycles,instructions,branches,branch-misses", true);
}

static struct refusal refuse_estimates(const struct request *request, bool exact)
{
	for (size_t i = 0; i < request->term_count; i++) {
		const struct opev_term *const term = opev_event_term(request->event, i);
		const char *const name = opev_term_name(term);

		if (!term_is_share(term))
			continue;
		if (opev_term_flags(term) & OPEV_TERM_SNAPSHOT)
			return (struct refusal){
				.cause = cli_format("%s is a level, which has no modes", name),
				.remedy = cli_format("leave the mode out"),
			};
		if (opev_term_modes(term) & OPEV_MODE_HYPERVISOR)
			return (struct refusal){
				.cause = cli_format("no model sees the hypervisor's share of %s",
						    name),
				.remedy = cli_format("ask for user mode or kernel mode"),
			};
		if (exact)
			return (struct refusal){
				.cause = cli_format(
					"the counter behind %s cannot filter by mode, so "
					"its value would be an estimate",
					name),
				.remedy = cli_format("drop --exact, or leave the mode out"),
			};
	}
	return (struct refusal){ 0 };
}

/* Operands from different kinds of core would not compare: keep to the kinds that all have. */
static struct ids cpus_with_every_term(const struct request *request, const struct ids *online)
{
	struct ids common = { 0 };

	ids_add_all(&common, online);
	for (size_t i = 0; i < request->term_count; i++) {
		const struct opev_term *const term = opev_event_term(request->event, i);
		const struct opev_counter *counter;
		struct ids kept = { 0 };

		if (!(opev_counter_flags(opev_term_counter(term, 0)) & OPEV_COUNTER_CORE))
			continue;
		for (size_t j = 0; (counter = opev_term_counter(term, j)); j++)
			cpus_of_counter(counter, &common, &kept);
		ids_free(&common);
		common = kept;
	}
	return common;
}

/* A plain event always has counters of its own, even if it is named twice. */
static bool is_plain(const struct request *request)
{
	return !opev_event_formula(request->event) &&
	       !term_is_share(opev_event_term(request->event, 0));
}

static void make_sources(struct request *request, struct sources *sources)
{
	struct ids kinds = cpus_with_every_term(request, &sources->online);

	for (size_t i = 0; i < request->term_count; i++) {
		const struct opev_term *const term = opev_event_term(request->event, i);
		/* Operands for different kinds of core, such as a sum, each keep their own. */
		struct source *source =
			source_new(sources, term, &sources->cpus, kinds.count ? &kinds : NULL);

		if (opev_plan_is_group(request->plan))
			source->braces = request->plan;
		source = is_plain(request) ? sources_add(sources, source)
					   : sources_share(sources, source);
		if (term_is_share(term))
			source->apportioned = source->sliced = true;
		request->sources[i] = source;
		sources_join_clusters(sources, request->sources[0]->cluster, source->cluster);
	}
	ids_free(&kinds);
}

bool requests_make(struct requests *requests, struct opev_ctx *ctx, const struct options *options,
		   struct sources *sources)
{
	bool resolved = true;

	if (!options->event_lists)
		add_defaults(requests, ctx, sources->cpus.count > 0);
	for (const char *const *list = options->event_lists; list && *list; list++)
		resolved &= add_list(requests, ctx, *list, options->keep_going);

	/* Plain events go first, so that the others can draw on their counters. */
	for (int plain = 1; resolved && plain >= 0; plain--) {
		for (size_t i = 0; i < requests->count; i++) {
			struct request *const request = &requests->items[i];

			if (!request->event || is_plain(request) != plain)
				continue;
			request->refusal = refuse_estimates(request, options->exact);
			if (!request->refusal.cause)
				make_sources(request, sources);
		}
	}
	return resolved;
}

static const struct refusal *why_user_only(const struct request *request)
{
	for (size_t i = 0; i < request->term_count; i++)
		if (source_lacks_kernel(request->sources[i]))
			return &request->sources[i]->user_only;
	return NULL;
}

/* Whether the request without kernel mode is exactly what NAME:u would count. */
static bool can_be_user_only(const struct request *request)
{
	for (size_t i = 0; i < request->term_count; i++) {
		const struct opev_term *const term = opev_event_term(request->event, i);

		if (opev_term_modes(term) != OPEV_MODE_ALL ||
		    !source_lacks_kernel(request->sources[i]))
			return false;
	}
	return true;
}

static const struct refusal *find_refusal(const struct request *request)
{
	if (request->refusal.cause)
		return &request->refusal;
	for (size_t i = 0; i < request->term_count; i++)
		if (request->sources[i]->refusal.cause)
			return &request->sources[i]->refusal;
	return can_be_user_only(request) ? NULL : why_user_only(request);
}

static void label_user_only(struct request *request)
{
	char *const name = request->name;

	request->name = cli_format("%s%s", name, name[strlen(name) - 1] == '/' ? "u" : ":u");
	free(name);
}

/* Returns whether any request has none. */
static bool give_reasons(struct requests *requests)
{
	bool any_counted = false;

	for (size_t i = 0; i < requests->count; i++) {
		struct request *const request = &requests->items[i];
		const struct refusal *const refusal = request->event ? find_refusal(request) : NULL;

		if (refusal) {
			request->reason =
				cli_format("%s%s%s", refusal->cause, refusal->remedy ? "; " : "",
					   refusal->remedy ? refusal->remedy : "");
			request->omitted = requests->are_defaults &&
					   (refusal->error == ENOENT || refusal->error == EINVAL);
		}
		any_counted |= !request->reason;
	}
	return any_counted;
}

static void print_refusals(const struct requests *requests, bool fatal)
{
	for (size_t i = 0; i < requests->count; i++) {
		const struct request *const request = &requests->items[i];

		if (!request->reason || !request->event)
			continue;
		if (fatal)
			refusal_print(find_refusal(request), "count", request->name);
		else
			cli_warning("cannot count %s: %s", request->name, request->reason);
		/* What stops the whole default set is one cause. */
		if (requests->are_defaults)
			return;
	}
}

bool requests_review(struct requests *requests, const struct options *options)
{
	const struct refusal *user_only = NULL;
	bool go_ahead = give_reasons(requests);

	for (size_t i = 0; i < requests->count; i++)
		if (requests->items[i].reason && !options->keep_going && !requests->are_defaults)
			go_ahead = false;
	if (!go_ahead || !requests->are_defaults)
		print_refusals(requests, !go_ahead);
	if (!go_ahead && options->keep_going)
		cli_error("none of the events can be counted");
	for (size_t i = 0; go_ahead && i < requests->count; i++) {
		struct request *const request = &requests->items[i];

		if (!request->reason && why_user_only(request)) {
			user_only = why_user_only(request);
			label_user_only(request);
		}
	}
	if (user_only) {
		cli_warning("events relabelled with :u are counted in user mode only: %s",
			    user_only->cause);
		cli_hint("%s", user_only->remedy);
	}
	return go_ahead;
}

void requests_free(struct requests *requests)
{
	for (size_t i = requests->count; i-- > 0;) {
		struct request *const request = &requests->items[i];

		if (request->plan && (i == 0 || request[-1].plan != request->plan))
			opev_plan_free(request->plan);
		refusal_free(&request->refusal);
		free(request->sources);
		free(request->reason);
		free(request->name);
	}
	free(requests->items);
}
