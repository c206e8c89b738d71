/* SPDX-License-Identifier: MIT */
/* ophelp: OProfile's listing of events, and its answers for scripts. */
#include "support/attr.h"
#include "support/text.h"
#include "tools/commands.h"
#include "tools/common/oprofile.h"

#include <inttypes.h>
#include <stdlib.h>

/* OProfile's word for a mask with flags is the config without its event byte, and this mark. */
enum { EVENT_BYTE = 0xff, EVENT_AND_MASK = 0xffff, HAS_FLAGS = 0x400000 };
/* How many times longer the least period is with call graphs. */
enum { CALL_GRAPH_COST = 15 };
enum { LINE_WIDTH = 99, TEXT_INDENT = 8, MASK_INDENT = 14, USUAL_COUNTERS = 4 };

static struct {
	char *cpu_type;
	int checks, ignores_count, unit_mask, extra_mask, title, default_event, call_graph, xml;
} given;

static const struct poptOption table[] = {
	{ NULL, 'c', POPT_ARG_STRING, &given.cpu_type, 0, "the same as --cpu-type", "TYPE" },
	{ "check-events", 'e', POPT_ARG_NONE, &given.checks, 0,
	  "check specs, each as NAME:COUNT[:MASK[:KERNEL[:USER]]]", NULL },
	{ "ignore-count", 'i', POPT_ARG_NONE, &given.ignores_count, 0, "the specs have no COUNT",
	  NULL },
	{ "unit-mask", 'u', POPT_ARG_NONE, &given.unit_mask, 0,
	  "print a spec's mask, or its default", NULL },
	{ "extra-mask", 'E', POPT_ARG_NONE, &given.extra_mask, 0,
	  "print the bits of a spec's named mask", NULL },
	{ "get-cpu-type", 'r', POPT_ARG_NONE, &given.title, 0, "print what OProfile calls the CPU",
	  NULL },
	{ "get-default-event", 'd', POPT_ARG_NONE, &given.default_event, 0,
	  "print the CPU's default event", NULL },
	{ "callgraph", '\0', POPT_ARG_INT, &given.call_graph, 0,
	  "unless N is 0, ask for periods that suit call graphs", "N" },
	{ "xml", 'X', POPT_ARG_NONE, &given.xml, 0, "list the events as XML", NULL },
	CLI_COMMON_OPTIONS
};

struct listing {
	struct opev_ctx *ctx;
	struct oprofile_cpu cpu;
};

static uint64_t all_counters(const struct oprofile_cpu *cpu)
{
	return (UINT64_C(1) << (cpu->counters ? cpu->counters : USUAL_COUNTERS)) - 1;
}

/* A bit for each. */
static uint64_t counters_of(const struct oprofile_cpu *cpu, const struct opev_native *native)
{
	struct span rest = span_of(native->counters ? native->counters : ""), word;
	uint64_t bits = 0, number;

	while (span_next(&rest, ',', &word))
		if (parse_number(word, 10, &number) && number < 31)
			bits |= UINT64_C(1) << number;
	return bits ? bits : all_counters(cpu);
}

static void print_wrapped(size_t indent, const char *text)
{
	size_t column = indent;

	for (struct span rest = span_of(text), word; span_next(&rest, ' ', &word);) {
		if (!word.length)
			continue;
		if (column > indent && column + word.length > LINE_WIDTH)
			printf(" \n%*s", (int)(column = indent), "");
		cli_print(stdout, "%s%.*s", column > indent ? " " : "", SPAN_ARGS(word));
		column += word.length + 1;
	}
	putchar('\n');
}

static void print_text(const struct oprofile_cpu *cpu, const struct opev_entry *entry,
		       const struct opev_native *native)
{
	const uint64_t counters = counters_of(cpu, native);

	cli_print(stdout, "%s: (counter: ", entry->name);
	for (unsigned i = 0; counters != all_counters(cpu) && counters >> i; i++)
		if (counters >> i & 1)
			printf("%u%s", i, counters >> i > 1 ? ", " : "");
	printf("%s)\n\t", counters == all_counters(cpu) ? "all" : "");
	print_wrapped(TEXT_INDENT, arena_printf(&cli_arena, "%s (min count: %" PRIu64 ")",
						entry->description, native->min_period));
	if (!native->mask_type)
		return;
	if (native->default_mask.name)
		cli_print(stdout, "\tUnit masks (default %s)\n", native->default_mask.name);
	else
		printf("\tUnit masks (default 0x%" PRIx64 ")\n", native->default_mask.value);
	puts("\t----------");
	for (const struct opev_mask *mask = native->masks;
	     mask < native->masks + native->mask_count; mask++) {
		printf("\t0x%02" PRIx64 ": ", mask->value);
		print_wrapped(MASK_INDENT, mask->name ? arena_printf(&cli_arena, "(name=%s) %s",
								     mask->name, mask->description)
						      : mask->description);
	}
}

static void print_xml(const struct oprofile_cpu *cpu, const struct opev_entry *entry,
		      const struct opev_native *native)
{
	fputs("<event", stdout);
	xml_put(stdout, "event_name", entry->name);
	xml_put(stdout, "desc", entry->description);
	printf(" counter_mask=\"%" PRIu64 "\" min_count=\"%" PRIu64 "\"%s>\n",
	       counters_of(cpu, native), native->min_period, native->mask_type ? "" : "/");
	if (!native->mask_type)
		return;
	printf("<unit_masks default=\"%" PRIu64 "\" category=\"%s\">\n", native->default_mask.value,
	       native->mask_type);
	for (const struct opev_mask *mask = native->masks;
	     mask < native->masks + native->mask_count; mask++) {
		fputs("<unit_mask", stdout);
		if (mask->name)
			xml_put(stdout, "name", mask->name);
		printf(" mask=\"%" PRIu64 "\"", mask->value);
		xml_put(stdout, "desc", mask->description);
		puts("/>");
	}
	puts("</unit_masks>\n</event>");
}

/* A name with a mask in it is no event to OProfile, and opev's own derived ones are left to opev.
 */
static int list_entry(void *user, const struct opev_entry *entry)
{
	const struct listing *const listing = user;
	const bool is_users =
		opev_find_definition(listing->ctx, entry->name, NULL) != OPEV_LAYER_INSTALLED;
	struct opev_native native = { 0 };

	if (entry->kind == OPEV_ENTRY_MASK || entry->kind == OPEV_ENTRY_SUFFIX ||
	    (!is_users && (entry->kind != OPEV_ENTRY_NATIVE || strpbrk(entry->name, ".:"))))
		return 0;
	if (entry->source == OPEV_SOURCE_FILE)
		opev_find_native(listing->ctx, entry->name, &native);
	(given.xml ? print_xml : print_text)(&listing->cpu, entry, &native);
	return 0;
}

static int list_events(struct opev_ctx *ctx, const struct oprofile_cpu *cpu)
{
	struct listing listing = { ctx, *cpu };
	const char *const title = arena_printf(
		&cli_arena, "oprofile: available events for CPU type \"%s\"", cpu->title);

	if (given.xml) {
		fputs("<help_events schemaversion=\"2.0\">\n<header", stdout);
		xml_put(stdout, "title", title);
		puts("/>");
	} else {
		cli_print(stdout, "%s\n\n'opev list' shows every other name that is taken.\n\n",
			  title);
	}
	if (opev_list(ctx,
		      OPEV_SOURCE_BIT(OPEV_SOURCE_FILE) | OPEV_SOURCE_BIT(OPEV_SOURCE_SOFTWARE),
		      list_entry, &listing) < 0) {
		cli_print_diag(NULL, opev_ctx_error(ctx));
		return EXIT_FAILURE;
	}
	if (given.xml)
		puts("</help_events>");
	return EXIT_SUCCESS;
}

/* The MASK of a spec if it is a name, or the default if that is one; otherwise NULL. */
static const char *find_mask_name(const char *spec, const struct opev_native *native)
{
	struct span rest = span_of(spec), word;

	for (int i = given.ignores_count ? 2 : 3; i > 0; i--)
		if (!span_next(&rest, ':', &word))
			return native->default_mask.name;
	for (size_t i = 0; i < native->mask_count; i++)
		if (native->masks[i].name && span_matches(word, native->masks[i].name))
			return native->masks[i].name;
	return NULL;
}

/* Prints the code, the mask or its flags. */
static int print_bits(struct opev_ctx *ctx, const struct opev_plan *plan, const char *spec)
{
	const char *const obstacle = opev_plan_obstacle(plan, OPEV_CAN_SCALE);
	const char *const name = arena_strndup(&cli_arena, spec, strcspn(spec, ":"));
	struct opev_native native = { 0 };
	struct perf_event_attr attr;
	uint64_t number = 0;

	if (obstacle) {
		cli_error("%s has no one code: %s", spec, obstacle);
		return EXIT_FAILURE;
	}

	const struct opev_counter *const counter =
		opev_term_counter(opev_event_term(opev_plan_sole_event(plan), 0), 0);
	const bool has_line = opev_find_native(ctx, name, &native) && !native.is_index;
	const char *const mask = find_mask_name(spec, &native);

	opev_counter_attr(counter, &attr, sizeof(attr));

	uint64_t config = attr.config;

	/* A generic event's config is only an index, and other events may have no fields. */
	if (opev_counter_field(counter, "config", &config) < 0 && attr_is_generic(&attr) &&
	    !given.unit_mask && !given.extra_mask) {
		cli_error("%s has no code that opev knows for this CPU", spec);
		return EXIT_FAILURE;
	}
	if (given.unit_mask || given.extra_mask)
		opev_counter_field(counter, "umask", &number);
	else if (has_line)
		number = native.code;
	else if (opev_counter_field(counter, "event", &number) < 0)
		number = config;
	if (given.extra_mask && native.mask_type && !mask)
		number = 0;
	else if (given.extra_mask && (uint32_t)config > EVENT_AND_MASK)
		number = ((uint32_t)config & ~(uint32_t)EVENT_BYTE) | HAS_FLAGS;
	/* A default is a number unless that would lose its flags. */
	if (given.unit_mask && mask &&
	    (strcasestr(spec, mask) || (uint32_t)config > EVENT_AND_MASK))
		cli_print(stdout, "%s\n", mask);
	else
		printf("%" PRIu64 "\n", number);
	return EXIT_SUCCESS;
}

static int check_count(const struct opev_plan *plan, const char *spec)
{
	const struct opev_event *const event = opev_plan_event(plan, 0);
	const uint64_t least =
		opev_event_min_period(event) * (given.call_graph ? CALL_GRAPH_COST : 1);
	const uint64_t count = opev_event_period(event);

	if (given.ignores_count || (count && count >= least))
		return EXIT_SUCCESS;
	if (count)
		cli_error("the count of %s is below its minimum, %" PRIu64, spec, least);
	else
		cli_error("%s has no COUNT; give NAME:COUNT, or --ignore-count", spec);
	return EXIT_FAILURE;
}

static int answer_specs(struct opev_ctx *ctx, const char *const *specs)
{
	const bool is_spec = given.checks || given.unit_mask || given.extra_mask;
	const bool only_checks = !given.unit_mask && !given.extra_mask && given.checks;
	size_t count = 0;
	int status = EXIT_SUCCESS;

	if (!*specs)
		return cli_usage_error("no event was given");
	if (specs[1] && !only_checks)
		return cli_usage_error("give one event, not several");
	for (; specs[count] && status == EXIT_SUCCESS; count++) {
		struct opev_plan *plan;

		if (opev_resolve_narrowed(ctx, specs[count], NULL,
					  is_spec && !given.ignores_count ? OPEV_RESOLVE_SAMPLING
									  : 0,
					  &plan) < 0) {
			cli_print_diag(NULL, opev_ctx_error(ctx));
			return EXIT_FAILURE;
		}
		status = only_checks ? check_count(plan, specs[count])
				     : print_bits(ctx, plan, specs[count]);
		if (status == EXIT_SUCCESS)
			cli_print_warnings(plan);
		opev_plan_free(plan);
	}
	/* The kernel assigns the counters, so these numbers only say that the specs are good. */
	for (size_t i = 0; only_checks && status == EXIT_SUCCESS && i < count; i++)
		printf("%zu %s", i, i + 1 < count ? "" : "\n");
	return status;
}

static int answer(struct opev_ctx *ctx, const struct oprofile_cpu *cpu, bool is_this_machine,
		  const char *const *specs)
{
	if (given.title)
		cli_print(stdout, "%s\n", cpu->title);
	else if (given.default_event)
		printf("%s:1:1\n", is_this_machine	? oprofile_default_event(ctx)
				   : cpu->default_event ? cpu->default_event
							: "cycles:100000:0");
	else if (*specs || given.checks || given.unit_mask || given.extra_mask)
		return answer_specs(ctx, specs);
	else
		return list_events(ctx, cpu);
	return EXIT_SUCCESS;
}

int ophelp_main(int argc, const char **argv)
{
	const char *const *const specs =
		cli_parse(argc, argv, table, "[OPTION...] [NAME | SPEC...]", 0);
	struct opev_opts opts = cli_context_options();
	const char *const wanted = given.cpu_type ? given.cpu_type : opts.cpu_type;
	struct opev_opts plain = { .size = sizeof(plain) };
	struct oprofile_cpu cpu = { 0 };
	struct opev_ctx *ctx = NULL;

	/* OProfile has numbers for its types, and names types for which opev has no events. */
	if (wanted && opev_ctx_new(&plain, &ctx) == 0)
		cpu = oprofile_cpu(ctx, wanted);
	if (!cpu.default_event || !(given.title || given.default_event)) {
		opev_ctx_free(ctx);
		opts.cpu_type = cpu.folder ? cpu.folder : wanted;
		if (opev_ctx_new_for_oprofile(&opts, &ctx) < 0)
			return EXIT_FAILURE;
		if (!cpu.default_event)
			cpu = oprofile_cpu(ctx, NULL);
	}

	const int status = answer(ctx, &cpu, !wanted, specs);

	opev_ctx_free(ctx);
	return status;
}
