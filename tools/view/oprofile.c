/* SPDX-License-Identifier: MIT */
#include "tools/view/oprofile.h"

#include "support/file.h"
#include "tools/common/target.h"

#include <inttypes.h>
#include <stdlib.h>

static double read_mhz(const struct opev_ctx *ctx)
{
	static const char key[] = "cpu MHz";
	const char *const text =
		file_read_text(&cli_arena, "%s/proc/cpuinfo", opev_ctx_sysroot(ctx));
	const char *at = text ? strstr(text, key) : NULL;
	double mhz = 0;

	return at && parse_real(at + strlen(key) + strspn(at + strlen(key), BLANKS ":"), &at, &mhz)
		       ? mhz
		       : 0;
}

/* A profile has the spec. What its mask is by default or by name, only its own CPU can tell. */
static void ask_context(struct opev_ctx *ctx, const char *spec, struct oprofile_event *out)
{
	const char *const head = arena_strndup(&cli_arena, spec, strcspn(spec, ":"));
	struct opev_native native = { 0 };
	struct opev_plan *plan;

	if (opev_find_native(ctx, head, &native))
		out->name = head;
	if (opev_resolve(ctx, spec, &plan) < 0)
		return;
	if (!opev_plan_obstacle(plan, OPEV_CAN_SCALE | OPEV_CAN_SEVERAL_PMUS)) {
		const struct opev_event *const event = opev_plan_sole_event(plan);

		opev_counter_field(opev_term_counter(opev_event_term(event, 0), 0), "umask",
				   &out->mask);
		out->mask_text = out->mask ? "by number" : "No unit mask";
		if (*opev_event_description(event))
			out->description = arena_strdup(&cli_arena, opev_event_description(event));
	}
	for (size_t i = native.mask_count; i-- > 0;)
		if (native.masks[i].name && native.masks[i].value == out->mask)
			out->mask_text = arena_strdup(&cli_arena, native.masks[i].name);
	opev_plan_free(plan);
}

/* `ctx` is NULL if the profile is from another kind of machine. */
static struct oprofile_event describe_event(struct opev_ctx *ctx, const struct event *event)
{
	const char *const spec = event->key.name;
	const char *numbers = spec;
	const struct tally all = event->recorded;

	while (*(numbers = strchrnul(numbers, ':')) && !is_digit(numbers[1]))
		numbers++;

	struct oprofile_event out = {
		.name = arena_strndup(&cli_arena, spec, (size_t)(numbers - spec)),
		.description = event->name,
		.period = event->periods_vary ? all.period / all.samples : event->period,
		.mask_text = "not known on this machine",
	};

	if (*numbers && !memchr(spec, ':', (size_t)(numbers - spec)) &&
	    parse_number((struct span){ numbers + 1, strcspn(numbers + 1, ":") }, 0, &out.mask))
		out.mask_text = out.mask ? "by number" : "No unit mask";
	if (ctx)
		ask_context(ctx, spec, &out);
	return out;
}

static bool is_among(const struct words *numbers, uint64_t wanted)
{
	uint64_t number;

	for (size_t i = 0; i < numbers->count; i++)
		if (parse_number(span_of(numbers->items[i]), 0, &number) && number == wanted)
			return true;
	return !numbers->count;
}

/* Its place among the view's events, which it may share by --merge unitmask. SIZE_MAX if none. */
static size_t add_event(struct oprofile_view *view, const struct view_options *options,
			struct opev_ctx *ctx, const struct event *event)
{
	struct oprofile_event added = describe_event(ctx, event);

	if (!is_among(&options->periods, added.period) || !is_among(&options->masks, added.mask))
		return SIZE_MAX;
	for (size_t i = 0; i < view->events.count; i++) {
		struct oprofile_event *const twin = view->events.items[i];

		if (strcmp(twin->name, added.name) != 0)
			continue;
		if (options->merges_masks && twin->period == added.period &&
		    twin->mask != added.mask) {
			twin->mask |= added.mask;
			twin->mask_text = "merged";
			return i;
		}
		/* Only the spec tells user and kernel variants apart. */
		added.description = event->name;
	}
	LIST_ADD(&cli_arena, &view->events,
		 (struct oprofile_event *)arena_copy(&cli_arena, &added, sizeof(added)));
	return view->events.count - 1;
}

struct member {
	struct oprofile_class class;
	struct labels *labels;
};

static int compare_members(const void *left_item, const void *right_item)
{
	static const enum label order[] = { LABEL_PROCESS, LABEL_THREAD, LABEL_CPU };
	const struct oprofile_class *const left = left_item, *const right = right_item;
	int result = compare_numbers(left->event_index, right->event_index);

	for (size_t i = 0; !result && i < ARRAY_LENGTH(order); i++)
		result = compare_numbers(left->labels.of[order[i]].successor,
					 right->labels.of[order[i]].successor);
	return result;
}

/* Gives each class an event of its own, so that the rows have a cell for it. */
static void make_classes(struct oprofile_view *view, const size_t *places, unsigned abreast)
{
	struct profile *const profile = &view->profile;
	LIST_OF(struct member) members = { 0 };
	struct event *column = NULL;

	for (size_t i = 0; i < view->events.count && !abreast; i++)
		LIST_ADD(&cli_arena, &members, (struct member){ .class.event_index = i });
	POOL_FOR_EACH(struct labels, labels, &profile->labels) {
		if (!labels->event->is_shown || places[labels->event->column] == SIZE_MAX)
			continue;

		struct member member = { { .event_index = places[labels->event->column] }, labels };

		for (size_t label = 0; label < LABELS; label++)
			if (abreast >> label & 1) {
				member.class.labels.of[label] = labels->of[label];
				labels->of[label].successor = 0;
			}
		LIST_ADD(&cli_arena, &members, member);
	}
	POOL_FOR_EACH(struct event, event, &profile->events)
		event->is_shown = false;
	if (members.count)
		qsort(members.items, members.count, sizeof(*members.items), compare_members);
	for (size_t i = 0; i < members.count; i++) {
		struct member *const member = &members.items[i];

		if (!column || compare_members(member - 1, member) != 0) {
			const struct event_key key = { NULL, view->classes.count };

			member->class.event = view->events.items[member->class.event_index];
			column = pool_intern(&profile->events, &key, sizeof(key));
			column->name = member->class.event->name;
			column->is_shown = true;
			column->column = view->classes.count;
			LIST_ADD(&cli_arena, &view->classes, member->class);
		}
		if (member->labels) {
			doubts_add(&profile->doubts, &column->doubts,
				   member->labels->event->doubts);
			member->labels->event = column;
		}
	}
}

/* Of the labels in `wanted`, those that some sample has. */
static unsigned labels_in_use(const struct profile *profile, unsigned wanted)
{
	unsigned used = 0;

	POOL_FOR_EACH(const struct labels, labels, &profile->labels)
		for (size_t label = 0; label < LABELS; label++)
			used |= labels->of[label].successor ? 1U << label : 0;
	return used & wanted;
}

static void describe_profile(struct oprofile_view *view, const struct view_options *options,
			     struct opev_ctx *ctx, unsigned abreast)
{
	const struct profile *const profile = &view->profile;
	const bool is_here = profile->cpu_model && strcmp(profile->cpu_model, cpu_model(ctx)) == 0;
	size_t *const places = arena_alloc(&cli_arena, profile->events.count * sizeof(*places));

	view->cpu =
		is_here ? oprofile_cpu(ctx, NULL)
			: (struct oprofile_cpu){ .folder = "unknown/unknown",
						 .title = profile->cpu_model ? profile->cpu_model
									     : "unknown" };
	view->mhz = is_here ? read_mhz(ctx) : 0;
	POOL_FOR_EACH(const struct event, event, &profile->events)
		if (event->is_shown)
			places[event->column] =
				add_event(view, options, is_here ? ctx : NULL, event);
	make_classes(view, places, labels_in_use(profile, abreast));
}

int oprofile_view_load(struct oprofile_view *view, const struct view_options *options,
		       unsigned abreast)
{
	*view = (struct oprofile_view){ .profile = profile_new() };

	int result = view_load(&view->profile, options);
	struct opev_ctx *const ctx = result == 0 ? cli_open_context() : NULL;

	if (!ctx)
		return -EINVAL;
	describe_profile(view, options, ctx, abreast);
	opev_ctx_free(ctx);
	result = selection_make(&view->selection, &view->profile, options,
				selection_filter_of(options));
	/* To OProfile, the whole profile is what was selected. */
	for (size_t i = 0; i < view->selection.column_count; i++)
		view->selection.columns[i].whole = view->selection.columns[i].selected;
	return result;
}

void oprofile_view_free(struct oprofile_view *view)
{
	selection_free(&view->selection);
	profile_free(&view->profile);
}

static void put_line(FILE *out, const char *prefix, const char *text)
{
	fputs(prefix, out);
	utf8_write_printable(out, text, "");
	fputc('\n', out);
}

static void put_class(FILE *out, const char *prefix, const struct labels *labels)
{
	static const char *const phrases[LABELS] = {
		[LABEL_CPU] = "Samples on CPU",
		[LABEL_PROCESS] = "Processes with a thread group ID of",
		[LABEL_THREAD] = "Processes with a thread ID of",
	};
	const char *text = "";

	for (size_t label = LABELS; label-- > 0;)
		if (phrases[label] && labels->of[label].successor &&
		    !(label == LABEL_PROCESS && labels->of[LABEL_THREAD].successor))
			text = arena_printf(&cli_arena, "%s%s%s %" PRIuPTR, text, *text ? "; " : "",
					    phrases[label], labels->of[label].successor - 1);
	if (*text)
		put_line(out, prefix, text);
}

void oprofile_put_heading(FILE *out, const char *prefix, const struct oprofile_view *view)
{
	const struct opev_doubt *doubts = NULL;
	const bool has_classes = view->classes.count > view->events.count;

	put_line(out, prefix,
		 arena_printf(&cli_arena, "CPU: %s, speed %g MHz (estimated)", view->cpu.title,
			      view->mhz));
	LIST_FOR_EACH(struct oprofile_class, class, &view->classes) {
		const struct oprofile_event *const event = class->event;

		if (class == view->classes.items || class[-1].event != event)
			put_line(out, prefix,
				 arena_printf(&cli_arena,
					      "Counted %s events (%s) with a unit mask of "
					      "0x%02" PRIx64 " (%s) count %" PRIu64,
					      event->name, event->description, event->mask,
					      event->mask_text, event->period));
		if (has_classes)
			put_class(out, prefix, &class->labels);
	}
	for (size_t i = 0; i < view->selection.column_count; i++)
		doubts_add(&cli_arena, &doubts, view->selection.columns[i].event->doubts);
	FOR_EACH_DOUBT(doubt, doubts)
		put_line(out, prefix, arena_printf(&cli_arena, "Note: %s", doubt->text));
}

const char *oprofile_percent(double percent, char text[PERCENT_TEXT_SIZE])
{
	if (percent == 0)
		return "      0";
	snprintf(text, PERCENT_TEXT_SIZE, "%7.4f", percent);
	if (strlen(text) > strlen("99.9999"))
		snprintf(text, PERCENT_TEXT_SIZE, "%7.3f", percent);
	return text;
}
