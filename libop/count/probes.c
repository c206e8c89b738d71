/* SPDX-License-Identifier: MIT */
#include "count/probes.h"

#include "count/tracefs.h"
#include "support/doubts.h"
#include "support/file.h"
#include "support/tasks.h"

#include <unistd.h>

#define RETURNS_MISSING                                                                            \
	PARTIAL("missing-returns",                                                                 \
		"some calls have no return: they had not ended, left by a jump, or were nested "   \
		"deeper than the 64 that the kernel follows",                                      \
		"count the calls, with uprobe:")

/* How many calls of one thread may await their return. */
enum { MOST_PENDING_RETURNS = 64 };

struct placed_probe {
	struct placed_probe *next;
	struct probe_search found;
	struct opev_refusal refusal;
	uint64_t tracepoint;
	bool was_replaced, was_overwritten; /* one of its files, since it was placed */
};

struct probes {
	struct placed_probe *first;
	struct tracefs_group tracefs;
};

static struct placed_probe *find_placed(const struct open_groups *groups,
					const struct opev_counter *planned)
{
	struct placed_probe *placed =
		groups->probes && planned && planned->native.target ? groups->probes->first : NULL;

	while (placed && !probe_same(placed->found.probe, planned->native.target))
		placed = placed->next;
	return placed;
}

/* Those that run already, and whose calls will count. */
static struct ids target_processes(struct open_groups *groups)
{
	const struct meter_scope *const scope = groups->scope;
	struct ids processes = { 0 };

	ids_add_all(&groups->arena, &processes, &scope->tasks);
	if (scope->cpus.count)
		tasks_list_processes(&groups->arena, &processes);
	else if (scope_has(scope, OPEV_METER_TREE))
		tasks_add_descendants(&groups->arena, &processes);
	else if (!processes.count && scope->opts.target != OPEV_TARGET_CHILD)
		ids_add(&groups->arena, &processes, getpid());
	return processes;
}

static struct opev_refusal place(struct open_groups *groups, struct placed_probe *placed,
				 const struct opev_counter *planned)
{
	struct arena *const arena = &groups->arena;
	struct probe_search *const found = &placed->found;
	struct tracefs_group *const tracefs = &groups->probes->tracefs;
	const struct ids processes = target_processes(groups);
	struct fault fault;

	found->fault = &fault;

	int result = found->probe->file
			     ? probe_search_files(found, &processes)
			     : probe_search_kernel(found, opev_ctx_sysroot(planned->ctx));

	found->fault = NULL;
	if (result < 0)
		return REFUSAL(ABSENT, arena_strdup(arena, fault.message),
			       fault.diag.hint ? arena_strdup(arena, fault.diag.hint) : NULL);
	if ((tracefs->events || tracefs_group_open(tracefs, arena) == 0) &&
	    tracefs_group_add(tracefs, found, &placed->tracepoint) == 0)
		return NO_REFUSAL;

	/* If the kernel will not have it at all, the PMU says why. */
	const struct probe_site *const first = found->sites.items;

	if (first->offset != planned->attr.config2)
		return REFUSAL(OTHER, "its file has changed since its name was looked up",
			       "try again");
	if (found->sites.count > 1)
		doubts_add(arena, &found->doubts,
			   PARTIAL("some-sites",
				   arena_printf(arena,
						"only the first of a probe's %zu places is seen, "
						"since tracefs would not take them",
						found->sites.count),
				   "run as root, on Linux 5.4 or later"));
	return NO_REFUSAL;
}

struct opev_refusal probe_place(struct open_groups *groups, const struct opev_counter *planned)
{
	struct placed_probe *placed = find_placed(groups, planned);

	if (placed || !planned->native.target)
		return placed ? placed->refusal : NO_REFUSAL;
	if ((!groups->probes && !(groups->probes = NEW(groups, struct probes, 1))) ||
	    !(placed = NEW(groups, struct placed_probe, 1)))
		return NO_REFUSAL;
	placed->found = (struct probe_search){ planned->native.target, .arena = &groups->arena };
	placed->next = groups->probes->first;
	groups->probes->first = placed;
	return placed->refusal = place(groups, placed, planned);
}

uint64_t probe_tracepoint(const struct open_groups *groups, const struct opev_counter *planned)
{
	const struct placed_probe *const placed = find_placed(groups, planned);

	return placed ? placed->tracepoint : 0;
}

const struct opev_doubt *probe_doubts(const struct open_groups *groups,
				      const struct opev_counter *planned)
{
	const struct placed_probe *const placed = find_placed(groups, planned);

	return placed ? placed->found.doubts : NULL;
}

void probes_remove(struct open_groups *groups)
{
	if (groups->probes)
		tracefs_group_close(&groups->probes->tracefs);
}

void probe_add_witness(struct open_groups *groups, struct open_term *term)
{
	const struct opev_counter *const planned = term->counters[0].planned;
	const struct probe *const probe = planned ? planned->native.target : NULL;
	struct witness {
		struct opev_term term;
		struct opev_counter counter;
		struct probe probe;
	} *const own =
		probe && probe->on_return && probe->file ? NEW(groups, struct witness, 1) : NULL;

	if (!own)
		return;
	*own = (struct witness){ *term->planned, *planned, *probe };
	own->term.name = "(calls)";
	own->term.scale = 1;
	own->term.counters.items = &own->counter;
	own->counter.attr.config = own->counter.attr.sample_period = 0;
	own->counter.native.target = &own->probe;
	own->probe.on_return = false;
	term->witness = term_new(groups, &own->term, &groups->scope->cpus);
	if (!term->witness)
		return;
	term->witness->cgroup = term->cgroup;
	term->witness->braces = term->braces;
	/* In one group, they start and stop at one moment. */
	term_add(groups, term->witness)->cluster = term->cluster;
}

/* The tracepoint of a probe in user code, opev's own or one that the user has made; or 0. */
static uint64_t tracepoint_of_user_probe(struct open_groups *groups,
					 const struct opev_counter *planned)
{
	const char *system, *name;

	if (planned->native.target)
		return planned->native.target->file ? probe_tracepoint(groups, planned) : 0;
	if (!opev_counter_tracepoint(planned, &system, &name))
		return 0;

	struct arena scratch = { 0 };
	const char *const events = tracefs_folder(&scratch, opev_ctx_sysroot(planned->ctx));
	const char *const format =
		events ? file_read_text(&scratch, "%s/%s/%s/format", events, system, name) : NULL;
	const bool is_probe = format && strstr(format, " __probe_");

	arena_release(&scratch);
	return is_probe ? planned->attr.config : 0;
}

/* Returns whether one with this attr is open. A failure is not tried again. */
static bool open_anchor(struct open_groups *groups, struct perf_event_attr attr)
{
	const struct ids one_cpu = { groups->scope->online.items, 1 };
	const bool on_cpu = attr.type == PERF_TYPE_TRACEPOINT;
	struct open_failure failure;

	for (const struct open_group *anchor = groups->anchors; anchor; anchor = anchor->next)
		if (anchor->members.items[0]->attr.type == attr.type &&
		    anchor->members.items[0]->attr.config == attr.config)
			return anchor->is_open;

	struct open_group *const anchor =
		group_of_attr(groups, &groups->anchors, attr, on_cpu ? &one_cpu : &any_site);

	if (!anchor)
		return false;
	if (on_cpu) {
		anchor->threads = any_site;
		anchor->members.items[0]->attr = attr;
	}
	if (group_open(groups, anchor, &failure) < 0)
		group_close(anchor);
	return anchor->is_open;
}

/*
 * Related tasks swap their counters at a switch, but a probe stays only in the processes that its
 * counters were made for. So when one process ends, another may lose its breakpoint. Since Linux
 * 6.12, an inherited counter that asks for PERF_SAMPLE_READ forbids the swap. Before that, a
 * counter on a CPU, which is never started, keeps the breakpoint in every process.
 */
void probes_anchor(struct open_groups *groups, const struct open_group *group)
{
	static const struct perf_event_attr no_swap = { .type = PERF_TYPE_SOFTWARE,
							.config = PERF_COUNT_SW_DUMMY,
							.sample_type =
								PERF_SAMPLE_READ | PERF_SAMPLE_TID,
							.exclude_kernel = 1 };

	for (size_t i = 0; i < group->members.count; i++) {
		const struct open_counter *const counter = group->members.items[i];
		const struct perf_event_attr everywhere = {
			.type = PERF_TYPE_TRACEPOINT,
			.config = counter->planned && counter->attr.inherit
					  ? tracepoint_of_user_probe(groups, counter->planned)
					  : 0,
		};

		if (everywhere.config && !open_anchor(groups, no_swap) &&
		    !open_anchor(groups, everywhere))
			doubts_add(
				&groups->arena,
				counter->term ? &counter->term->doubts : &groups->doubts,
				PARTIAL("lost-probe",
					"when one process ends, this kernel may take a probe out "
					"of another",
					"run as root, or on Linux 6.12 or later"));
	}
}

static void review_files(struct open_groups *groups, struct placed_probe *placed)
{
	LIST_FOR_EACH(struct probe_site, site, &placed->found.sites) {
		const struct probe_file *const file = site->file;
		struct stat now;

		if (!file || file->is_mapped || stat(file->path, &now) < 0 ||
		    (now.st_ino == file->status.st_ino &&
		     memcmp(&now.st_mtim, &file->status.st_mtim, sizeof(now.st_mtim)) == 0))
			continue;
		placed->was_replaced = true;
		/* Then the old offset is probed in the new code. The PMU follows the path. */
		placed->was_overwritten |= now.st_ino == file->status.st_ino || !placed->tracepoint;
	}
	if (placed->was_replaced)
		doubts_add(&groups->arena, &placed->found.doubts,
			   PARTIAL("file-changed",
				   "a probe's file changed meanwhile, and the calls in its new "
				   "version are missing",
				   "build it before measuring"));
}

/* Nothing reads the groups of a meter that samples. */
static uint64_t count_so_far(const struct open_groups *groups, const struct open_term *term)
{
	const struct open_counter *const counter = term->counters;
	const size_t sites = counter->sites.count *
			     (groups->has_rings && term->on_tasks ? counter->cpus.count : 1);
	uint64_t sum = 0, words[sizeof(struct opev_reading)];

	for (size_t site = 0; !term->refusal.cause && site < sites; site++)
		if (!groups->has_rings)
			sum += counter->history[site].now.reading.count;
		else if (read(counter_fd(counter, site), words, sizeof(words)) > 0)
			sum += words[0];
	return sum;
}

static bool may_be_too_deep(const struct open_groups *groups)
{
	uint64_t calls = 0;

	for (const struct open_term *term = groups->terms; term; term = term->next)
		calls += term->witness ? count_so_far(groups, term->witness) : 0;
	return calls > MOST_PENDING_RETURNS;
}

void probes_review(struct open_groups *groups)
{
	if (!groups->probes)
		return;
	for (struct placed_probe *placed = groups->probes->first; placed; placed = placed->next)
		if (!placed->was_replaced)
			review_files(groups, placed);
	for (struct open_term *term = groups->terms; term; term = term->next) {
		doubts_add(&groups->arena, &term->doubts,
			   probe_doubts(groups, term->counters[0].planned));
		if (groups->has_rings && term->witness &&
		    count_so_far(groups, term->witness) > count_so_far(groups, term) &&
		    may_be_too_deep(groups))
			doubts_add(&groups->arena, &term->doubts, RETURNS_MISSING);
	}
}

void probe_amend(const struct open_groups *groups, const struct open_term *term, int site,
		 struct term_value *value)
{
	const struct placed_probe *const placed = find_placed(groups, term->counters[0].planned);
	const struct open_term *const witness = term->witness;

	if (!placed || value->value.status == OPEV_NOT_COUNTED)
		return;
	if (placed->was_overwritten || (placed->was_replaced && value->value.real == 0))
		value->value = not_counted("its file changed meanwhile; build it before measuring");
	else if (witness && !witness->refusal.cause &&
		 readings_value(witness, witness->planned, site).real >
			 readings_value(term, witness->planned, site).real &&
		 may_be_too_deep(groups))
		term_value_doubt(value, RETURNS_MISSING);
	else if (value->value.real == 0 && groups->child && placed->found.probe->file &&
		 *placed->found.probe->file != '/')
		term_value_doubt(value, DOUBT("own-copy",
					      "a library that is named by its soname had no call: "
					      "the command may load a copy of its own",
					      "give the path that ldd shows"));
}
