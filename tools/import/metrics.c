/* SPDX-License-Identifier: MIT */
/* Rewrites perf's metric expressions as formulas, where a formula can mean the same. */
#include "tools/import/metrics.h"

#include <ctype.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "tools/import/row.h"

/* Under the limits of event files, on brackets and on formulas within formulas. */
enum { MAX_BRACKETS = 30, MAX_METRIC_DEPTH = 16, MAX_OPERAND_BYTES = 256 };

static const char unsupported[] = "the metric needs more than + - * / and brackets";
static const char unknown_operand[] = "the metric uses an event or a metric that is not imported";
static const char too_deep[] = "the metric is nested too deeply";

struct metrics {
	struct definitions *all;
	json_t *pending; /* by definition_key(), the [row, PMU] of those not yet tried */
	json_t *kernel_names;
	unsigned depth;
};

/* Each step returns why the metric cannot be imported, or NULL. */
struct translation {
	struct metrics *metrics;
	const char *pmu;
	const char *next;
	unsigned brackets;
	FILE *out;
};

static void import_pending(struct metrics *metrics, const char *name, const char *pmu);
static const char *copy_sum(struct translation *self);

static char peek(struct translation *self)
{
	self->next += strspn(self->next, " \t\r\n");
	return *self->next;
}

/* Reads a name without its escapes. Returns false if there is none, or it does not fit. */
static bool read_name(struct translation *self, char name[MAX_OPERAND_BYTES])
{
	size_t length = 0;

	for (; *self->next && length < MAX_OPERAND_BYTES - 1; self->next++) {
		if (self->next[0] == '\\' && self->next[1] && strchr("-,=", self->next[1]))
			self->next++;
		else if (!isalnum((unsigned char)*self->next) && !strchr("_.:", *self->next))
			break;
		name[length++] = *self->next;
	}
	name[length] = '\0';
	return length && length < MAX_OPERAND_BYTES - 1;
}

/* The scale of an operand, or 0 if nothing defines it. */
static double find_operand(struct translation *self, const char *name)
{
	struct metrics *const metrics = self->metrics;

	if (definitions_scale(metrics->all, name, self->pmu) == 0) {
		import_pending(metrics, name, self->pmu);
		import_pending(metrics, name, "");
	}

	const double scale = definitions_scale(metrics->all, name, self->pmu);

	return scale == 0 && json_object_get(metrics->kernel_names, name) ? 1 : scale;
}

/* `terms` is a comma list of fields, and `modes` perf's letters for them. */
static const char *write_operand(struct translation *self, const char *name, const char *terms,
				 const char *modes)
{
	const double scale = find_operand(self, name);

	if (scale == 0)
		return unknown_operand;
	if (modes[strspn(modes, "ukh")])
		return "the metric uses a modifier other than u, k and h";

	fprintf(self->out, "%s%s%s", scale == 1 ? "" : "(", name, *terms ? ":" : "");
	for (; *terms; terms++)
		fputc(*terms == ',' ? ':' : *terms, self->out);
	for (; *modes; modes++)
		fprintf(self->out, ":%c", *modes);
	/* perf scales a value only to show it, so a metric sees its operands unscaled. */
	if (scale != 1)
		fprintf(self->out, " / %.*g)", DBL_DIG, scale);
	return NULL;
}

/* Ends `text` at its first `separator`, and returns the rest. */
static const char *cut(char *text, char separator)
{
	char *const at = strchrnul(text, separator);

	if (!*at)
		return at;
	*at = '\0';
	return at + 1;
}

/* The rest of PMU@EVENT,FIELD=N@MODES. */
static const char *copy_pmu_operand(struct translation *self, const char *pmu)
{
	char name[MAX_OPERAND_BYTES], modes[MAX_OPERAND_BYTES];

	self->next++;
	if (!read_name(self, name) || *self->next != '@' ||
	    strcmp(pmu, *self->pmu ? self->pmu : "cpu") != 0)
		return unknown_operand;
	self->next++;
	read_name(self, modes);

	const char *const terms = cut(name, ',');

	return write_operand(self, name, terms, modes);
}

/* Copies a sum in brackets. It ends at `closer`, and the character before it is dropped. */
static const char *copy_bracketed(struct translation *self, char closer)
{
	if (++self->brackets > MAX_BRACKETS)
		return too_deep;
	self->next++;
	fputc('(', self->out);

	const char *const fault = copy_sum(self);

	fputc(')', self->out);
	self->brackets--;
	return fault || peek(self) == closer ? fault : unsupported;
}

/* perf's d_ratio(a, b) is 0 when b is; a formula then has no value. */
static const char *copy_ratio(struct translation *self)
{
	self->brackets++;
	fputc('(', self->out);

	const char *fault = copy_bracketed(self, ',');

	fputs(" / ", self->out);
	if (!fault)
		fault = copy_bracketed(self, ')');
	fputc(')', self->out);
	self->brackets--;
	self->next += !fault;
	return fault;
}

static const char *copy_named(struct translation *self)
{
	char name[MAX_OPERAND_BYTES];

	if (*self->next == '#')
		return "the metric uses a fact about the machine, such as #num_cpus";
	if (!read_name(self, name))
		return unsupported;
	if (*self->next == '@')
		return copy_pmu_operand(self, name);
	if (peek(self) == '(')
		return strcmp(name, "d_ratio") == 0 ? copy_ratio(self) : unsupported;
	if (strcmp(name, "duration_time") == 0) {
		fputs("elapsed", self->out);
		return NULL;
	}

	const char *const modes = cut(name, ':');

	return write_operand(self, name, "", modes);
}

static const char *copy_factor(struct translation *self)
{
	if (peek(self) == '-')
		fputc(*self->next++, self->out);
	if (peek(self) == '(') {
		const char *const fault = copy_bracketed(self, ')');

		self->next += !fault;
		return fault;
	}

	char *end;

	if (!isdigit((unsigned char)*self->next) && *self->next != '.')
		return copy_named(self);

	const double number = strtod(self->next, &end);

	/* A name may start with a digit. */
	if (isalpha((unsigned char)*end) || *end == '_' || end == self->next)
		return copy_named(self);
	if (number > DBL_MAX)
		return unsupported;
	fprintf(self->out, "%.*s", (int)(end - self->next), self->next);
	self->next = end;
	return NULL;
}

/* Both languages give the four operations the same precedence, so no tree is needed. */
static const char *copy_sum(struct translation *self)
{
	const char *fault = copy_factor(self);

	while (!fault && peek(self) && strchr("+-*/", *self->next)) {
		fprintf(self->out, " %c ", *self->next++);
		fault = copy_factor(self);
	}
	return fault;
}

static void import_metric(struct metrics *metrics, const json_t *row, const char *pmu)
{
	char *words = NULL;
	size_t length;
	struct translation self = { .metrics = metrics,
				    .pmu = pmu,
				    .next = row_text(row, "MetricExpr"),
				    .out = cli_must(open_memstream(&words, &length)) };

	fputs("formula:\"", self.out);

	const char *fault = ++metrics->depth > MAX_METRIC_DEPTH ? too_deep : copy_sum(&self);

	metrics->depth--;
	fputc('"', self.out);
	cli_must(fclose(self.out) == 0 ? words : NULL);
	if (!fault && peek(&self))
		fault = unsupported;

	const struct definition definition = { row_text(row, "MetricName"), pmu, words, row };

	if (fault)
		definitions_skip(metrics->all, definition.name, fault);
	else if (definitions_add(metrics->all, &definition))
		metrics->all->formulas++;
	free(words);
}

/* A metric leaves `pending` before it is read, so one that is built on itself fails. */
static void import_pending(struct metrics *metrics, const char *name, const char *pmu)
{
	char *const key = definition_key(name, pmu);
	json_t *const entry = json_incref(json_object_get(metrics->pending, key));

	json_object_del(metrics->pending, key);
	free(key);
	if (entry)
		import_metric(metrics, json_array_get(entry, 0),
			      json_string_value(json_array_get(entry, 1)));
	json_decref(entry);
}

static void add_pending(struct metrics *metrics, json_t *queue, json_t *row, const char *core_pmu)
{
	const char *const name = row_text(row, "MetricName");
	char *const pmu = row_pmu(row, core_pmu), *const key = definition_key(name, pmu);
	/* Outside the core, each operand names its own PMU. */
	json_t *const entry = cli_must(json_pack("[Os]", row, is_core_pmu(pmu) ? pmu : ""));

	if (json_object_get(metrics->pending, key)) {
		definitions_skip(metrics->all, name, "an earlier metric has the same name");
	} else {
		json_object_set(metrics->pending, key, entry);
		json_array_append(queue, entry);
	}
	json_decref(entry);
	free(key);
	free(pmu);
}

static int add_kernel_name(void *names, const struct opev_entry *entry)
{
	return json_object_set_new(names, entry->name, json_true());
}

void import_metrics(struct definitions *all, struct opev_ctx *ctx, const struct lists *lists)
{
	struct metrics metrics = { all, cli_must(json_object()), cli_must(json_object()), 0 };
	json_t *const queue = cli_must(json_array());

	opev_list(ctx, OPEV_SOURCE_BIT(OPEV_SOURCE_GENERIC) | OPEV_SOURCE_BIT(OPEV_SOURCE_SOFTWARE),
		  add_kernel_name, metrics.kernel_names);
	for (const struct list *list = lists->items; list < lists->items + lists->count; list++)
		for (size_t i = 0; i < json_array_size(list->rows); i++)
			if (row_has(json_array_get(list->rows, i), "MetricName"))
				add_pending(&metrics, queue, json_array_get(list->rows, i),
					    list->core_pmu);
	for (size_t i = 0; i < json_array_size(queue); i++) {
		const json_t *const entry = json_array_get(queue, i);

		import_pending(&metrics, row_text(json_array_get(entry, 0), "MetricName"),
			       json_string_value(json_array_get(entry, 1)));
	}
	json_decref(queue);
	json_decref(metrics.pending);
	json_decref(metrics.kernel_names);
}
