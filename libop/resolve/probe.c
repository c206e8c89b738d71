/* SPDX-License-Identifier: MIT */
/* Events at a place that the user chooses: probes on functions, and breakpoints on addresses. */
#include "host/probe.h"
#include "resolve/draft.h"
#include "support/tasks.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>

/* The words of a spec after its head, which are taken from the front. */
struct arguments {
	struct parts words;
	size_t taken;
};

struct kind {
	const char *head, *form;
	size_t word_count; /* the least */
	const char *pmu;   /* NULL for a breakpoint */
	enum probe_kind probe;
	bool on_return;
};

static struct span take_argument(struct arguments *arguments)
{
	return arguments->words.items[arguments->taken++].text;
}

/* FUNCTION, FUNCTION+N, or a number alone. */
static int take_function(struct resolver *resolver, struct arguments *arguments,
			 struct probe *probe)
{
	const struct span word = take_argument(arguments);
	struct span offset = word, function;

	if (arguments->taken < arguments->words.count && probe->file &&
	    span_matches(arguments->words.items[arguments->taken].text, "nothrow")) {
		probe->never_throws = true;
		arguments->taken++;
	}
	if (parse_number(word, 0, &probe->offset))
		return 0;
	span_next(&offset, '+', &function);
	probe->has_offset = offset.start;
	if (!function.length || (offset.start && !parse_number(offset, 0, &probe->offset)))
		return REFUSE(resolver, EINVAL,
			      "'%.*s' is neither FUNCTION, FUNCTION+OFFSET nor a number",
			      SPAN_ARGS(word));
	probe->name = keep_span(resolver, function);
	return 0;
}

/* What one machine's programs or kernel lack is no fault of a file. */
static int note_lack(struct resolver *resolver, int result)
{
	resolver->lacks_hardware |= result == -ENOENT;
	return result == -ENOENT ? -ENOLINK : result;
}

static int take_place(struct resolver *resolver, struct arguments *arguments, struct probe *probe)
{
	const char *const typed =
		probe->kind == PROBE_KERNEL ? NULL : keep_span(resolver, take_argument(arguments));

	if (typed && !(probe->file = probe_name_file(resolver->arena, typed))) {
		const int error = errno;

		fault_set(resolver->fault, resolver->place, "cannot read %s: %s", typed,
			  strerror(error));
		fault_hint(
			resolver->fault,
			"give the path of a program or a library, or a soname such as libc.so.6");
		return -error;
	}
	if (probe->kind != PROBE_MARKER)
		return take_function(resolver, arguments, probe);
	probe->provider = keep_span(resolver, take_argument(arguments));
	probe->name = keep_span(resolver, take_argument(arguments));
	return 0;
}

static int find_sites(struct resolver *resolver, struct probe_search *search)
{
	struct ids processes = { 0 };

	if (!search->probe->file)
		return probe_search_kernel(search, resolver->ctx->sysfs.root);

	const int result = probe_search_files(search, &processes);

	if (result != -ENOENT || *search->probe->file == '/')
		return result;
	/* It may be for a running process, which has a library of its own. */
	tasks_list_processes(resolver->arena, &processes);
	return probe_search_files(search, &processes);
}

/* The attr gets the first site. A meter looks again, in the files that its target has. */
static int resolve_place(struct resolver *resolver, const struct kind *kind,
			 struct arguments *arguments, struct draft *draft)
{
	struct probe *const probe = arena_alloc(resolver->arena, sizeof(*probe));
	struct probe_search search = { probe, resolver->arena, resolver->place,
				       .fault = resolver->fault };

	if (!probe)
		return FAIL_NO_MEMORY(resolver->fault);
	*probe = (struct probe){ kind->probe, .on_return = kind->on_return };

	int result = take_place(resolver, arguments, probe);

	if (result < 0 || (result = find_sites(resolver, &search)) < 0)
		return note_lack(resolver, result);
	LIST_FOR_EACH(struct probe_site, site, &search.sites)
		if (site->file)
			TRACE(resolver, NOWHERE, "a probe at offset %#" PRIx64 " of %s",
			      site->offset, site->file->path);
		else
			TRACE(resolver, NOWHERE, "a probe in the kernel at %s+%#" PRIx64,
			      site->function ? site->function : "", site->offset);

	const struct probe_site *const first = search.sites.items;

	draft->config[2] = first->offset;
	draft->native.target = probe;
	draft->native.only_mode = first->file ? OPEV_MODE_USER : OPEV_MODE_KERNEL;
	draft->native.probe = first->file	? first->file->path
			      : first->function ? first->function
						: "";
	return first->semaphore ? set_field(resolver, span_of("ref_ctr_offset"), first->semaphore,
					    resolver->place, draft)
				: 0;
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
	const struct span word = take_argument(arguments);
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
		{ "uprobe", "FILE:FUNCTION", 2, "uprobe", PROBE_FUNCTION, false },
		{ "uretprobe", "FILE:FUNCTION", 2, "uprobe", PROBE_FUNCTION, true },
		{ "usdt", "FILE:PROVIDER:NAME", 3, "uprobe", PROBE_MARKER, false },
		{ "kprobe", "FUNCTION", 1, "kprobe", PROBE_KERNEL, false },
		{ "kretprobe", "FUNCTION", 1, "kprobe", PROBE_KERNEL, true },
		{ "mem", "ADDRESS[/LENGTH][:rwx]", .word_count = 1 },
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
			   kind->probe == PROBE_KERNEL ? 'K' : 'U');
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
	if (!kind->pmu)
		result = resolve_breakpoint(resolver, &arguments, draft);
	else if ((result = use_probe_pmu(resolver, kind, draft)) == 0)
		result = resolve_place(resolver, kind, &arguments, draft);
	if (result < 0)
		return result;

	const struct span last = arguments.words.items[arguments.taken - 1].text;

	memcpy(draft->native.config, draft->config, sizeof(draft->config));
	draft->native.source = draft->about.source = OPEV_SOURCE_RAW;
	return apply_tail(resolver, span_of(last.start + last.length), draft);
}
