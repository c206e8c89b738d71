/* SPDX-License-Identifier: MIT */
/* Events at a place that the user chooses: probes on functions, and breakpoints on addresses. */
#include "host/symbol.h"
#include "resolve/draft.h"

#include <inttypes.h>
#include <limits.h>
#include <linux/hw_breakpoint.h>
#include <stdlib.h>

/* The words of a spec after its head, which are taken from the front. */
struct arguments {
	struct parts words;
	size_t taken;
};

struct kind {
	const char *head, *form;
	int (*resolve)(struct resolver *resolver, struct arguments *arguments, struct draft *draft);
	size_t word_count; /* the least */
	const char *pmu;
	bool on_return;
};

/* FUNCTION, FUNCTION+N, or a number alone. */
struct site {
	const char *function; /* NULL if there is none */
	uint64_t offset;
};

static int take_site(struct resolver *resolver, struct arguments *arguments, struct site *site)
{
	const struct span word = arguments->words.items[arguments->taken++].text;
	struct span offset = word, function;

	*site = (struct site){ 0 };
	if (parse_number(word, 0, &site->offset))
		return 0;
	span_next(&offset, '+', &function);
	if (!function.length || (offset.start && !parse_number(offset, 0, &site->offset)))
		return REFUSE(resolver, EINVAL,
			      "'%.*s' is neither FUNCTION, FUNCTION+OFFSET nor a number",
			      SPAN_ARGS(word));
	site->function = keep_span(resolver, function);
	return 0;
}

/* What one machine's programs or kernel lack is no fault of a file. */
static int note_lack(struct resolver *resolver, int result)
{
	resolver->lacks_hardware |= result == -ENOENT;
	return result == -ENOENT ? -ENOLINK : result;
}

static int resolve_uprobe(struct resolver *resolver, struct arguments *arguments,
			  struct draft *draft)
{
	const struct span file = arguments->words.items[arguments->taken++].text;
	const char *const typed = keep_span(resolver, file);
	char path[PATH_MAX];
	struct site site;
	int result = take_site(resolver, arguments, &site);

	if (result < 0)
		return result;
	/* The counter may be opened from another folder. */
	if (!realpath(typed, path)) {
		result = -errno;
		fault_set(resolver->fault, resolver->place, "cannot read %s: %s", typed,
			  strerror(-result));
		fault_hint(resolver->fault,
			   "give the path of a program or a library, as ldd shows it");
		return note_lack(resolver, result);
	}
	draft->config[2] = site.offset;
	if (site.function)
		result = symbol_file_offset(path, site.function, site.offset, resolver->place,
					    &draft->config[2], resolver->fault);
	if (result < 0)
		return note_lack(resolver, result);
	TRACE(resolver, NOWHERE, "a probe at offset %#" PRIx64 " of %s", draft->config[2], path);
	draft->native.only_mode = OPEV_MODE_USER;
	draft->native.probe = keep_span(resolver, span_of(path));
	return 0;
}

static int resolve_kprobe(struct resolver *resolver, struct arguments *arguments,
			  struct draft *draft)
{
	struct site site;
	int result = take_site(resolver, arguments, &site);

	if (result == 0 && site.function)
		result = symbol_check_kernel(resolver->ctx->sysfs.root, site.function,
					     resolver->place, resolver->fault);
	if (result < 0)
		return note_lack(resolver, result);
	draft->config[2] = site.offset;
	draft->native.only_mode = OPEV_MODE_KERNEL;
	draft->native.probe = site.function ? site.function : "";
	TRACE(resolver, NOWHERE, "a probe in the kernel at %s+%#" PRIx64, draft->native.probe,
	      site.offset);
	return 0;
}

static uint32_t take_access(struct arguments *arguments)
{
	const struct span word = arguments->taken < arguments->words.count
					 ? arguments->words.items[arguments->taken].text
					 : span_of("");

	if (!is_letters(word, "rwx"))
		return HW_BREAKPOINT_RW;
	arguments->taken++;
	return (memchr(word.start, 'r', word.length) ? HW_BREAKPOINT_R : 0U) |
	       (memchr(word.start, 'w', word.length) ? HW_BREAKPOINT_W : 0U) |
	       (memchr(word.start, 'x', word.length) ? HW_BREAKPOINT_X : 0U);
}

static int resolve_breakpoint(struct resolver *resolver, struct arguments *arguments,
			      struct draft *draft)
{
	const struct span word = arguments->words.items[arguments->taken++].text;
	const uint32_t access = take_access(arguments);
	uint64_t *const address = &draft->config[1], *const length = &draft->config[2];
	struct span rest = word, start;

	*length = access == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	span_next(&rest, '/', &start);
	if (!parse_number(start, 0, address) || (rest.start && !parse_number(rest, 0, length)) ||
	    !*length)
		return REFUSE(resolver, EINVAL, "'%.*s' is neither ADDRESS nor ADDRESS/LENGTH",
			      SPAN_ARGS(word));
	if (access > HW_BREAKPOINT_X)
		return REFUSE(resolver, EINVAL,
			      "a breakpoint watches either data (r, w) or code (x)");
	draft->attr.type = PERF_TYPE_BREAKPOINT;
	draft->attr.bp_type = access;
	TRACE(resolver, NOWHERE, "a breakpoint on %" PRIu64 " bytes at %#" PRIx64, *length,
	      *address);
	return 0;
}

static const struct kind *find_kind(struct span head)
{
	static const struct kind kinds[] = {
		{ "uprobe", "FILE:FUNCTION", resolve_uprobe, 2, "uprobe", false },
		{ "uretprobe", "FILE:FUNCTION", resolve_uprobe, 2, "uprobe", true },
		{ "kprobe", "FUNCTION", resolve_kprobe, 1, "kprobe", false },
		{ "kretprobe", "FUNCTION", resolve_kprobe, 1, "kprobe", true },
		{ "mem", "ADDRESS[/LENGTH][:rwx]", resolve_breakpoint, 1, NULL, false },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
		if (span_equals(head, kinds[i].head))
			return &kinds[i];
	return NULL;
}

int parse_spec(struct resolver *resolver, struct span text, struct spec *spec)
{
	const int result = spec_parse(text, resolver->place, spec, resolver->fault);

	if (result < 0 || spec->kind != OPEV_SPEC_NAMED || !spec->tail.length ||
	    spec->tail.start[0] != ':' || spec->prefix.length || !find_kind(spec->head))
		return result;
	if (!names_an_event(resolver->ctx, spec->head) && !names_an_event(resolver->ctx, text))
		spec->kind = OPEV_SPEC_PROBE;
	return 0;
}

static int use_probe_pmu(struct resolver *resolver, const struct kind *kind, struct draft *draft)
{
	draft->pmu = sysfs_find_pmu(&resolver->ctx->sysfs, span_of(kind->pmu));
	if (!draft->pmu) {
		fault_set(resolver->fault, resolver->place, "this kernel has no PMU '%s'",
			  kind->pmu);
		fault_hint(resolver->fault,
			   "it needs CONFIG_%cPROBE_EVENTS, and Linux 4.17 or later",
			   kind->resolve == resolve_uprobe ? 'U' : 'K');
		return note_lack(resolver, -ENOENT);
	}
	draft->attr.type = draft->pmu->type;
	return kind->on_return ? set_field(resolver, span_of("retprobe"), 1, resolver->place, draft)
			       : 0;
}

int resolve_probe(struct resolver *resolver, const struct spec *spec, struct draft *draft)
{
	const struct kind *const kind = find_kind(spec->head);
	struct arguments arguments = { .taken = 0 };
	int result = words_split(spec, resolver->place, &arguments.words, resolver->fault);

	if (result < 0)
		return result;
	if (arguments.words.count < kind->word_count)
		return REFUSE(resolver, EINVAL, "the form is %s:%s", kind->head, kind->form);
	if (kind->pmu)
		result = use_probe_pmu(resolver, kind, draft);
	if (result < 0 || (result = kind->resolve(resolver, &arguments, draft)) < 0)
		return result;

	const struct span last = arguments.words.items[arguments.taken - 1].text;

	memcpy(draft->native.config, draft->config, sizeof(draft->config));
	draft->native.source = draft->about.source = OPEV_SOURCE_RAW;
	return apply_tail(resolver, span_of(last.start + last.length), draft);
}
