/* SPDX-License-Identifier: MIT */
/* opev under the name ophelp: `opev list`, and the options of OProfile's own ophelp besides. */
#include "support/text.h"
#include "tools/commands.h"
#include "tools/common/cli.h"

#include <inttypes.h>
#include <stdlib.h>

/* OProfile's word for a mask with flags is the config without its event byte, and this mark. */
enum { EVENT_BYTE = 0xff, EVENT_AND_MASK = 0xffff, HAS_FLAGS = 0x400000 };

static const struct {
	char letter;
	const char *word;
} flags[] = { { 'e', "--check-events" }, { 'i', "--ignore-count" }, { 'u', "--unit-mask" },
	      { 'E', "--extra-mask" },	 { 'r', "--get-cpu-type" }, { 'd', "--get-default-event" },
	      { 'X', "--xml" } };

struct request {
	char job; /* one of the letters above, or 0 to list */
	bool ignores_count;
	LIST_OF(const char *) rest; /* the arguments for opev's own parser */
};

static void pass_on(struct request *request, const char *argument)
{
	LIST_ADD(&cli_arena, &request->rest, argument);
}

/* `word` is NULL for a letter. Returns false if it is not one of the flags. */
static bool take_flag(struct request *request, char letter, const char *word)
{
	for (size_t i = 0; i < ARRAY_LENGTH(flags); i++) {
		if (word ? strcmp(word, flags[i].word) != 0 : letter != flags[i].letter)
			continue;
		if (flags[i].letter == 'i')
			request->ignores_count = true;
		else
			request->job = flags[i].letter;
		return true;
	}
	return false;
}

static void take_letters(struct request *request, const char *letter)
{
	while (take_flag(request, *letter, NULL))
		letter++;
	if (*letter == 'c') {
		pass_on(request, "--cpu-type");
		if (letter[1])
			pass_on(request, letter + 1);
	} else if (*letter) {
		pass_on(request, *letter == 'v'	  ? "--version"
				 : *letter == '?' ? "--help"
						  : arena_printf(&cli_arena, "-%s", letter));
	}
}

static void put_attribute(const char *name, const char *value)
{
	printf(" %s=\"", name);
	for (size_t length; *value; value += length + (value[length] != '\0')) {
		length = strcspn(value, "<>&\"");
		cli_print(stdout, "%.*s", (int)length, value);
		if (value[length])
			printf("&#%d;", value[length]);
	}
	putchar('"');
}

/* A mask is an event of its own here, as NAME:MASK. */
static int put_xml_event(void *user, const struct opev_entry *entry)
{
	(void)user;
	if (entry->kind == OPEV_ENTRY_SUFFIX)
		return 0;
	fputs("<event", stdout);
	put_attribute("event_name", entry->name);
	put_attribute("desc", entry->description);
	puts("/>");
	return 0;
}

static int print_xml(struct opev_ctx *ctx)
{
	fputs("<?xml version=\"1.0\" ?>\n<help_events>\n<header", stdout);
	put_attribute("title", opev_ctx_cpu_name(ctx, 0));
	puts(" schemaversion=\"2.0\"/>");

	const int result =
		opev_list(ctx, ~(OPEV_SOURCE_BIT(OPEV_SOURCE_TRACEPOINT) | OPEV_LIST_SETS),
			  put_xml_event, NULL);

	puts("</help_events>");
	return result;
}

static int print_mask(const struct opev_plan *plan, const char *spec, bool with_flags)
{
	const char *const obstacle = opev_plan_obstacle(plan, OPEV_CAN_SCALE);
	uint64_t mask = 0, config = 0;

	if (obstacle) {
		cli_error("%s has no one mask: %s", spec, obstacle);
		return EXIT_FAILURE;
	}

	const struct opev_counter *const counter =
		opev_term_counter(opev_event_term(opev_plan_sole_event(plan), 0), 0);

	if (opev_counter_field(counter, "umask", &mask) == 0 && with_flags &&
	    opev_counter_field(counter, "config", &config) == 0 &&
	    (uint32_t)config > EVENT_AND_MASK)
		mask = ((uint32_t)config & ~(uint32_t)EVENT_BYTE) | HAS_FLAGS;
	printf("%" PRIu64 "\n", mask);
	return EXIT_SUCCESS;
}

static int answer_specs(struct opev_ctx *ctx, const struct request *request,
			const char *const *specs)
{
	size_t count = 0;
	int status = EXIT_SUCCESS;

	if (!*specs)
		return cli_usage_error("-%c needs an event", request->job);
	for (; specs[count] && status == EXIT_SUCCESS; count++) {
		struct opev_plan *plan;

		if (opev_resolve_narrowed(ctx, specs[count], NULL,
					  request->ignores_count ? 0 : OPEV_RESOLVE_SAMPLING,
					  &plan) < 0) {
			cli_print_diag(NULL, opev_ctx_error(ctx));
			return EXIT_FAILURE;
		}
		cli_print_warnings(plan);
		if (request->job != 'e')
			status = print_mask(plan, specs[count], request->job == 'E');
		opev_plan_free(plan);
	}
	/* The kernel assigns the counters, so these numbers only say that the specs are good. */
	for (size_t i = 0; request->job == 'e' && i < count; i++)
		printf("%zu%c", i, i + 1 < count ? ' ' : '\n');
	return status;
}

static int answer(struct opev_ctx *ctx, const struct request *request, const char *const *specs)
{
	if (strchr("euE", request->job))
		return answer_specs(ctx, request, specs);
	if (*specs)
		return cli_usage_error("-%c takes no event", request->job);
	if (request->job == 'r')
		cli_print(stdout, "%s\n", opev_ctx_cpu_name(ctx, 0));
	if (request->job == 'd')
		printf("%s:100000:0:1:1\n", opev_ctx_has_core_pmu(ctx) ? "cycles" : "cpu-clock");
	if (request->job != 'X' || print_xml(ctx) == 0)
		return EXIT_SUCCESS;
	cli_print_diag(NULL, opev_ctx_error(ctx));
	return EXIT_FAILURE;
}

int ophelp_main(int argc, const char **argv)
{
	static const struct poptOption table[] = { CLI_COMMON_OPTIONS };
	struct request request = { 0 };

	for (int i = 0; i < argc; i++)
		if (argv[i][0] == '-' && argv[i][1] && argv[i][1] != '-')
			take_letters(&request, argv[i] + 1);
		/* Stock ophelp asks for longer periods with call graphs, and opev does not. */
		else if (!take_flag(&request, 0, argv[i]) &&
			 !patterns_match("--callgraph=*", argv[i]))
			pass_on(&request, argv[i]);
	argc = (int)request.rest.count;
	pass_on(&request, NULL);
	if (!request.job)
		return list_main(argc, request.rest.items);

	const char *const *const specs =
		cli_parse(argc, request.rest.items, table, "[OPTION...] [SPEC...]", 0);
	struct opev_ctx *const ctx = cli_open_context();
	const int status = ctx ? answer(ctx, &request, specs) : EXIT_FAILURE;

	opev_ctx_free(ctx);
	return status;
}
