/* SPDX-License-Identifier: MIT */
/* A program of the first release: it allocates that release's structs, and reads lent ones. */
#include <opev.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int print_entry(void *user, const struct opev_entry *entry)
{
	if (strcmp(entry->name, user) == 0 && entry->kind == OPEV_ENTRY_FORMULA)
		printf("listed at line %u as %s\n", entry->line, entry->definition);
	return 0;
}

/* Each term has counted for half of the time: the first 600, and the second 40. */
static void print_formula(const struct opev_event *event)
{
	const struct opev_reading readings[] = { { 600, 1000, 500 }, { 40, 1000, 500 } };
	struct opev_value terms[2];

	for (size_t i = 0; i < 2; i++) {
		const struct opev_term *const term = opev_event_term(event, i);
		struct perf_event_attr attr;

		if (opev_counter_attr(opev_term_counter(term, 0), &attr, sizeof(attr)) < 0)
			exit(EXIT_FAILURE);
		terms[i] = opev_term_value(term, &readings[i]);
		printf("%s is %#llx and %.0f\n", opev_term_name(term), attr.config, terms[i].real);
	}

	const struct opev_value value = opev_event_value(event, terms, 1);

	printf("%g %s, %s\n", value.real, opev_event_unit(event),
	       value.status == OPEV_SCALED ? "scaled" : "not scaled");
}

/* client EVENT-FILE FORMULA */
int main(int argc, char **argv)
{
	if (argc != 3)
		return EXIT_FAILURE;

	const char *const files[] = { argv[1], NULL };
	const struct opev_opts opts = { .size = sizeof(opts),
					.cpu_type = "skx",
					.event_files = files };
	struct opev_ctx *ctx;
	struct opev_plan *plan;

	if (opev_ctx_new(&opts, &ctx) < 0 || opev_resolve(ctx, argv[2], &plan) < 0)
		return EXIT_FAILURE;
	print_formula(opev_plan_event(plan, 0));
	opev_plan_free(plan);
	if (opev_list(ctx, OPEV_SOURCE_BIT(OPEV_SOURCE_FILE), print_entry, argv[2]) < 0)
		return EXIT_FAILURE;
	if (opev_resolve(ctx, "nothing", &plan) < 0)
		puts(opev_ctx_error(ctx)->message);
	opev_ctx_free(ctx);
	return EXIT_SUCCESS;
}
