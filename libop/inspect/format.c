/* SPDX-License-Identifier: MIT */
/* A counter in other tools' spellings, and what stands in the way of handing a plan to one. */
#include "base/memstream.h"
#include "count/groups.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>

static bool has_modes(const struct perf_event_attr *attr)
{
	return attr->exclude_user || attr->exclude_kernel || attr->exclude_hv;
}

static bool is_unaltered(const struct opev_counter *counter)
{
	return counter->attr.config == counter->native.config[0] &&
	       counter->attr.config1 == counter->native.config[1] &&
	       counter->attr.config2 == counter->native.config[2];
}

/* Such an event is spelled by its alias, so that perf finds the scale and the unit. */
static bool is_plain_alias(const struct opev_counter *counter)
{
	return counter->native.source == OPEV_SOURCE_SYSFS && counter->native.name &&
	       is_unaltered(counter) && !(counter->flags & OPEV_COUNTER_CORE);
}

double opev_counter_perf_scale(const struct opev_counter *counter)
{
	return is_plain_alias(counter) ? counter->native.scale : 1;
}

/* perf excludes guests unless told otherwise. */
static void put_perf_modifiers(FILE *out, const char *lead, const struct perf_event_attr *attr,
			       const struct opev_spelling *how)
{
	const bool modes = has_modes(attr);
	const bool guests = !(how->flags & OPEV_SPELL_DEFAULT_GUESTS) || attr->exclude_host ||
			    attr->exclude_guest;
	const bool leads = !(how->flags & OPEV_SPELL_AS_MEMBER);
	char letters[16];

	snprintf(letters, sizeof(letters), "%s%s%s%s%s%s%.*s%s%s",
		 modes && !attr->exclude_user ? "u" : "", modes && !attr->exclude_kernel ? "k" : "",
		 modes && !attr->exclude_hv ? "h" : "", guests && !attr->exclude_guest ? "G" : "",
		 guests && !attr->exclude_host ? "H" : "", attr->exclude_idle ? "I" : "",
		 (int)attr->precise_ip, "ppp", leads && attr->pinned ? "D" : "",
		 leads && attr->exclusive ? "e" : "");
	if (*letters || *how->modifiers)
		fprintf(out, "%s%s%s", lead, letters, how->modifiers);
}

static void put_perf_label(FILE *out, const char *label)
{
	static const char starts[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";

	fputs(*label && strchr(starts, *label) ? "name='" : "name='_", out);
	for (; *label; label++)
		fputc(strchr(starts, *label) || strchr(DIGITS "-,.:=", *label) ? *label : '_', out);
	fputc('\'', out);
}

/* A hybrid's generic event whose code only the kernel knows. It has to go without its label. */
static bool is_bare_generic(const struct opev_counter *counter)
{
	const struct builtin *const generic = counter_generic(counter);
	uint64_t code[CONFIG_WORDS];

	return generic && generic->config != counter->attr.config &&
	       !counter_native_config(counter, code);
}

/* Writes what names the event. Returns whether that has opened a pmu/.../ list. */
static bool put_perf_event(FILE *out, const struct opev_counter *counter, bool *needs_words)
{
	const struct perf_event_attr *const attr = &counter->attr;
	const struct builtin *const generic = counter_generic(counter);
	const struct builtin *const builtin =
		generic ? generic : builtin_by_code(attr->type, attr->config);
	const char *const pmu = opev_counter_pmu(counter);
	const bool is_alias = is_plain_alias(counter);
	uint64_t code[CONFIG_WORDS];

	*needs_words = !builtin && !is_alias && attr->type != PERF_TYPE_BREAKPOINT;
	if (attr->type == PERF_TYPE_BREAKPOINT) {
		fprintf(out, "mem:0x%llx/%llu:%s%s%s", attr->bp_addr, attr->bp_len,
			attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
			attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
			attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
		return false;
	}
	/* Before 6.12, perf takes no other term beside a generic name inside pmu/.../. */
	if (generic && generic->config != attr->config && counter_native_config(counter, code)) {
		fprintf(out, "%s/config=0x%" PRIx64, pmu, code[0]);
		return true;
	}
	if (is_alias || (generic && generic->config != attr->config)) {
		fprintf(out, "%s/%s", pmu, generic ? generic->name : counter->native.name);
		return true;
	}
	if (builtin || attr->type == PERF_TYPE_TRACEPOINT) {
		fputs(builtin ? builtin->name : counter->native.name, out);
		return false;
	}
	if (counter->pmu && !counter->pmu->in_sysfs) {
		fprintf(out, "r%llx", attr->config);
		return false;
	}
	fprintf(out, "%s/config=0x%llx", pmu, attr->config);
	return true;
}

static int format_perf(FILE *out, const struct opev_counter *counter,
		       const struct opev_spelling *how)
{
	const struct perf_event_attr *const attr = &counter->attr;
	const bool is_tracepoint = attr->type == PERF_TYPE_TRACEPOINT;
	bool needs_words;

	if (is_tracepoint && counter->native.source != OPEV_SOURCE_TRACEPOINT)
		return FAIL(&counter->ctx->fault, ENOTSUP, NOWHERE,
			    "perf takes a tracepoint only by its name");

	if (attr->type == PERF_TYPE_BREAKPOINT && (attr->sample_period > 1 || *how->terms))
		return FAIL(&counter->ctx->fault, ENOTSUP, NOWHERE,
			    "perf takes no period or terms in a breakpoint; use its -c");

	bool is_open = put_perf_event(out, counter, &needs_words);
	const struct {
		const char *name;
		uint64_t value;
	} terms[] = { { "config1", needs_words ? attr->config1 : 0 },
		      { "config2", needs_words ? attr->config2 : 0 },
		      { "period", attr->type == PERF_TYPE_BREAKPOINT ? 0 : attr->sample_period } };

	for (size_t i = 0; i < ARRAY_LENGTH(terms); i++)
		if (terms[i].value) {
			fprintf(out, "%c%s=0x%" PRIx64, is_open ? ',' : '/', terms[i].name,
				terms[i].value);
			is_open = true;
		}
	if (how->label && !is_tracepoint && !is_bare_generic(counter) &&
	    attr->type != PERF_TYPE_BREAKPOINT) {
		fputc(is_open ? ',' : '/', out);
		put_perf_label(out, how->label);
		is_open = true;
	}
	if (*how->terms) {
		fprintf(out, "%c%s", is_open ? ',' : '/', how->terms);
		is_open = true;
	}
	fputs(is_open ? "/" : "", out);
	put_perf_modifiers(out, is_open ? "" : ":", attr, how);
	return 0;
}

static int find_raw_code(const struct opev_counter *counter, uint64_t config[CONFIG_WORDS])
{
	struct fault *const fault = &counter->ctx->fault;

	if (!(counter->flags & OPEV_COUNTER_CORE))
		return FAIL(fault, ENOTSUP, NOWHERE,
			    "only a core PMU has raw codes, and %s is none",
			    opev_counter_pmu(counter));
	if (!counter_native_config(counter, config))
		return FAIL(fault, ENOTSUP, NOWHERE,
			    "the code behind this generic event is not known for %s",
			    counter->core->type.name);
	if (config[1] || config[2])
		return FAIL(fault, ENOTSUP, NOWHERE,
			    "the event needs config1 or config2, which a raw code cannot hold");
	if (counter->ctx->is_hybrid && counter->ctx->core_count > 1) {
		fault_set(fault, NOWHERE, "a raw code cannot say which kind of core it is for");
		fault_hint(fault, "choose one, as with --cpu-type %s", counter->core->type.name);
		return -ENOTSUP;
	}
	return 0;
}

static int format_raw(FILE *out, const struct opev_counter *counter,
		      const struct opev_spelling *how)
{
	uint64_t config[CONFIG_WORDS];
	const int result = find_raw_code(counter, config);

	if (result < 0)
		return result;
	LIST_FOR_EACH(struct field, field, &counter->pmu->fields)
		if (field->role != ROLE_NONE)
			bits_put(field->bits, config,
				 !(field->role == ROLE_USER && counter->attr.exclude_user) &&
					 !(field->role == ROLE_KERNEL &&
					   counter->attr.exclude_kernel));
	fprintf(out, "r%" PRIx64, config[0]);
	put_perf_modifiers(out, ":", &counter->attr, how);
	return 0;
}

/* The native event's name and the fields set on top of it, or NULL. */
static const char *libpfm_name(const struct opev_counter *counter, struct arena *arena)
{
	const struct perf_event_attr *const attr = &counter->attr;
	const uint64_t config[CONFIG_WORDS] = { attr->config, attr->config1, attr->config2 };
	const struct builtin *const builtin = builtin_by_code(attr->type, attr->config);
	const char *const table = core_libpfm_name(counter->core);
	const char *name = counter->native.name;

	if (builtin)
		return arena_printf(arena, "perf::%s", builtin->name);
	if (name && counter->native.source == OPEV_SOURCE_TRACEPOINT)
		return arena_printf(arena, "perf::%s", name);
	if (name && counter->native.source != OPEV_SOURCE_LIBPFM)
		name = table ? arena_printf(arena, "%s::%s", table, name) : NULL;
	for (size_t i = 0; name && counter->pmu && i < counter->pmu->fields.count; i++) {
		const struct field *const field = &counter->pmu->fields.items[i];
		const uint64_t value = bits_get(field->bits, config);

		if (field->aliases && value != bits_get(field->bits, counter->native.config))
			name = arena_printf(arena, "%s:%.*s=%" PRIu64, name,
					    (int)strcspn(field->aliases, ","), field->aliases,
					    value);
	}
	return name;
}

static const char *libpfm_modifiers(const struct perf_event_attr *attr, unsigned flags,
				    struct arena *arena)
{
	static const char *const precise[] = { "", ":precise=1", ":precise=2", ":precise=3" };
	const char *const modes =
		has_modes(attr) || (flags & OPEV_SPELL_ALL_MODES)
			? arena_printf(arena, ":u=%d:k=%d%s", !attr->exclude_user,
				       !attr->exclude_kernel,
				       attr->exclude_hv || !has_modes(attr) ? "" : ":h=1")
			: "";

	return modes ? arena_printf(arena, "%s%s%s%s%s", modes,
				    attr->exclude_host ? ":mg=1:mh=0" : "",
				    precise[attr->precise_ip], attr->pinned ? ":pinned=1" : "",
				    attr->exclusive ? ":excl=1" : "")
		     : NULL;
}

static bool libpfm_agrees(const struct opev_counter *counter, const char *spec, uint32_t type,
			  uint64_t config)
{
	struct libpfm_code code;

	return spec && !libpfm_encode(spec, &code) && code.config[0] == config &&
	       code.config[1] == counter->attr.config1 &&
	       (code.type == type ||
		(code.type == PERF_TYPE_RAW && (counter->flags & OPEV_COUNTER_CORE) &&
		 type == counter->pmu->type));
}

static bool copy_agrees(const struct opev_counter *counter)
{
	const struct def *def = NULL;

	if (counter->native.def)
		catalog_find(&counter->core->catalogs[CATALOG_LIBPFM],
			     span_of(counter->native.name), &def, &counter->ctx->fault);
	return def && def->code == counter->attr.config;
}

static int spell_for_libpfm(const struct opev_counter *counter, unsigned flags, struct arena *arena,
			    const char **spec)
{
	struct fault *const fault = &counter->ctx->fault;
	const struct perf_event_attr *const attr = &counter->attr;
	const char *const name = flags & OPEV_SPELL_CODE ? NULL : libpfm_name(counter, arena);
	const char *const modifiers = libpfm_modifiers(attr, flags, arena);
	uint64_t config[CONFIG_WORDS];

	if (!modifiers)
		return FAIL_NO_MEMORY(fault);
	if (attr->exclude_idle)
		return FAIL(fault, ENOTSUP, NOWHERE,
			    "libpfm4 has no spelling for leaving out idle time");
	*spec = name ? arena_printf(arena, "%s%s", name, modifiers) : NULL;
	/* Where this build lacks the CPU's table, the shipped copy of it stands in. */
	if (*spec && !core_libpfm(counter->ctx, counter->core) && is_unaltered(counter) &&
	    copy_agrees(counter))
		return 0;
	if (libpfm_agrees(counter, *spec, attr->type, attr->config))
		return 0;
	if (find_raw_code(counter, config) < 0) {
		fault_prefix(fault, "libpfm4 has no name for it, and ");
		return -ENOTSUP;
	}
	*spec = arena_printf(arena, "perf_raw::r%" PRIx64 "%s", config[0], modifiers);
	if (libpfm_agrees(counter, *spec, PERF_TYPE_RAW, config[0]))
		return 0;
	return FAIL(fault, ENOTSUP, NOWHERE, "libpfm4 does not take '%s' on this event", modifiers);
}

static int format_libpfm(FILE *out, const struct opev_counter *counter,
			 const struct opev_spelling *how)
{
	struct arena arena = { 0 };
	const char *spec = NULL;
	const int result = spell_for_libpfm(counter, how->flags, &arena, &spec);

	if (result == 0)
		fprintf(out, "%s%s%s", spec, *how->modifiers ? ":" : "", how->modifiers);
	arena_release(&arena);
	return result;
}

static int spell(FILE *out, const struct opev_counter *counter, struct opev_spelling how)
{
	struct fault *const fault = &counter->ctx->fault;

	how.terms = how.terms ? how.terms : "";
	how.modifiers = how.modifiers ? how.modifiers : "";
	if (counter->is_share)
		return FAIL(fault, ENOTSUP, NOWHERE,
			    "the counter cannot filter by mode, and only 'opev count' estimates "
			    "the share");
	if (counter_state_obstacle(counter))
		return FAIL(fault, ENOTSUP, NOWHERE, "%s", counter_state_obstacle(counter));
	if (counter->native.probe)
		return FAIL(fault, ENOTSUP, NOWHERE,
			    "no other tool takes a probe as an event's name");
	if (counter->filter && !(how.flags & OPEV_SPELL_WITHOUT_FILTER))
		return FAIL(fault, ENOTSUP, NOWHERE,
			    "no other tool takes a filter as part of an event");
	switch (how.format) {
	case OPEV_FORMAT_PERF:
		return format_perf(out, counter, &how);
	case OPEV_FORMAT_RAW:
		how.flags |= OPEV_SPELL_DEFAULT_GUESTS;
		return format_raw(out, counter, &how);
	case OPEV_FORMAT_LIBPFM:
		return format_libpfm(out, counter, &how);
	}
	return FAIL(fault, EINVAL, NOWHERE, "unknown format");
}

static int spell_leader(FILE *out, const struct opev_counter *follower, struct opev_spelling how)
{
	struct opev_counter leader = *follower;
	const uint64_t config = leader_config_of(follower);

	leader.attr = attr_of_leader(follower->attr, config);
	return config ? spell(out, &leader, how) : 0;
}

int opev_counter_spell(struct opev_ctx *ctx, const struct opev_counter *counter,
		       const struct opev_spelling *how, char **out)
{
	size_t size;
	int result = how->size < sizeof(*how) ? FAIL(&ctx->fault, EINVAL, NOWHERE,
						     "the spelling's size is too small")
					      : load_fields(ctx, counter->core, counter->pmu);
	FILE *const stream = open_memstream(out, &size);

	if (result == 0 && stream)
		result = (how->flags & OPEV_SPELL_ITS_LEADER ? spell_leader : spell)(stream,
										     counter, *how);
	result = text_close(stream, result, out);
	return result == -ENOMEM ? FAIL_NO_MEMORY(&ctx->fault) : result;
}

const char *opev_plan_obstacle(const struct opev_plan *plan, unsigned abilities)
{
	const struct opev_event *const event = opev_plan_sole_event(plan);

	if (!event)
		return opev_plan_is_group(plan) ? "it is a group" : "it is a set";
	if (opev_event_formula(event))
		return "it is a formula";

	const struct opev_term *const term = opev_event_term(event, 0);

	if (opev_term_flags(term) & OPEV_TERM_SHARE)
		return "its counter sees every mode, so one mode's share must be estimated";
	if (counter_state_obstacle(opev_term_counter(term, 0)))
		return counter_state_obstacle(opev_term_counter(term, 0));
	if (opev_counter_probe(opev_term_counter(term, 0)))
		return "it is a probe on a function, which only opev's own commands can place";
	if (opev_counter_filter(opev_term_counter(term, 0)) && !(abilities & OPEV_CAN_FILTER))
		return "it has a filter, which cannot be passed on here";
	if (opev_term_counter(term, 1) && !(abilities & OPEV_CAN_SEVERAL_PMUS))
		return "it is the sum of counters on several PMUs";
	if (opev_term_scale(term) != 1 && !(abilities & OPEV_CAN_SCALE))
		return "its count must be multiplied by a scale";
	return NULL;
}
