/* SPDX-License-Identifier: MIT */
/* LIKWID's formulas, where ^ is a power and a sum over boxes is one event. */
#include "tools/import/likwid.h"

#include <float.h>
#include <strings.h>

enum { MAX_DEPTH = 16, MAX_POWER = 16, MAX_FORMULA_BYTES = 12000 };

/* No event has this name, so it is the error where a sum would leave boxes out. */
#define TOO_MANY_BOXES "THIS_MACHINE_HAS_MORE_BOXES_THAN_THE_GROUP"

static const struct {
	const char *name, *formula;
} variables[] = {
	{ "time", "elapsed" },
	{ "inverseClock", "(1 / #system_tsc_freq)" },
	{ "num_sockets", "#num_packages" },
};

/* Once the row is refused, each step gives "" and the loops end. */
struct parser {
	const struct likwid_group *group;
	json_t *row;
	const char *next;
	unsigned depth;
};

static const char *refuse(struct parser *self, const char *reason)
{
	if (!row_refusal(self->row))
		row_refuse(self->row, reason);
	self->next = "";
	return "";
}

static bool takes(struct parser *self, char sign)
{
	const bool is_next = *self->next == sign;

	self->next += is_next;
	return is_next;
}

static const char *join(struct parser *self, const char *left, const char *sign, const char *right)
{
	if (strlen(left) + strlen(right) > MAX_FORMULA_BYTES)
		return refuse(self, "the definition is too long for one line");
	return FORMAT("%s%s%s", left, *left ? sign : "", right);
}

/* The counter that `text` starts with, with its options or without, or NULL. */
static const struct likwid_counter *find_counter(const struct likwid_group *group, const char *text,
						 const char **end)
{
	const struct span word = { text, strspn(text, WORD_CHARACTERS ":=") };

	*end = text + word.length;
	LIST_FOR_EACH(struct likwid_counter, counter, &group->counters)
		if (span_matches(word, counter->name) ||
		    (strncasecmp(text, counter->name, word.length) == 0 &&
		     counter->name[word.length] == ':'))
			return counter;
	return NULL;
}

static bool are_instances(const struct likwid_counter *left, const struct likwid_counter *right)
{
	return right->is_box && right->operand && strcmp(left->operand, right->operand) == 0;
}

/*
 * The sum of the boxes that count the same event as `counter`. `in_sum` has a flag for each counter
 * of the group, and loses those that are used.
 */
static const char *sum_of_boxes(struct parser *self, const struct likwid_counter *counter,
				bool *in_sum)
{
	size_t listed = 0, summed = 0;

	for (size_t i = 0; i < self->group->counters.count; i++) {
		if (!are_instances(counter, &self->group->counters.items[i]))
			continue;
		if (summed == listed++ && in_sum[i]) {
			in_sum[i] = false;
			summed++;
		}
	}
	/* A group may list a spare box or two, after those that it adds up. */
	if (summed * 2 <= listed)
		return refuse(self, "the metric needs the count of one PMU among several");
	return FORMAT("(%s if source_count(%s) <= %zu else " TOO_MANY_BOXES ")", counter->operand,
		      counter->operand, summed);
}

static const char *read_sum(struct parser *self);

static const char *read_call(struct parser *self, struct span name)
{
	const bool is_mean = span_equals(name, "avg") || span_equals(name, "mean");
	const bool adds = is_mean || span_equals(name, "sum");
	const char *text = "";
	unsigned count = 0;

	if (!adds && !span_equals(name, "min") && !span_equals(name, "max"))
		return refuse(self, FORMAT("the metric calls %.*s(), which formulas do not have",
					   SPAN_ARGS(name)));
	do {
		text = join(self, text, adds ? " + " : ", ", read_sum(self));
		count++;
	} while (takes(self, ','));
	if (is_mean)
		return FORMAT("((%s) / %u)", text, count);
	return FORMAT("%.*s(%s)", adds || count == 1 ? 0 : (int)name.length, name.start, text);
}

static const char *read_name(struct parser *self)
{
	const char *const start = self->next;
	const struct likwid_counter *const counter = find_counter(self->group, start, &self->next);
	const struct span name = { start, (size_t)(self->next - start) };
	bool in_sum[MAX_COUNTERS] = { 0 };

	for (size_t i = 0; i < ARRAY_LENGTH(variables); i++)
		if (span_matches(name, variables[i].name))
			return variables[i].formula;
	if (!counter)
		return refuse(self, name.length ? FORMAT("%.*s is not a counter of the group",
							 SPAN_ARGS(name))
						: "the metric's expression is not understood");
	if (!counter->operand)
		return refuse(self, FORMAT("opev has no event for LIKWID's %s on %s",
					   counter->event, counter->name));
	if (!counter->is_box)
		return strchr(counter->operand, ' ') ? FORMAT("(%s)", counter->operand)
						     : counter->operand;
	in_sum[counter - self->group->counters.items] = true;
	return sum_of_boxes(self, counter, in_sum);
}

static const char *read_operand(struct parser *self)
{
	const struct span word = { self->next, strspn(self->next, WORD_CHARACTERS) };
	const char *const digits = self->next + (*self->next == '-');
	double number;

	/* A minus is part of the number after it, even before a power. */
	if ((is_digit(*digits) || *digits == '.') && parse_real(self->next, &self->next, &number))
		return FORMAT("%.*g", DBL_DIG, number);
	if (word.start[word.length] != '(')
		return read_name(self);
	self->next += word.length + 1;

	const char *const text =
		word.length ? read_call(self, word) : FORMAT("(%s)", read_sum(self));

	return takes(self, ')') ? text : refuse(self, "the metric's expression is not understood");
}

/* A power is written out as a product. */
static const char *read_power(struct parser *self)
{
	const char *const base = read_operand(self), *product = "", *end;
	double power;

	if (!takes(self, '^'))
		return base;
	if (!parse_real(read_operand(self), &end, &power) || *end || *self->next == '^' ||
	    power < -MAX_POWER || power > MAX_POWER || power != (int)power)
		return refuse(self, "the metric has a power that is not a small whole number");
	for (int i = 0; i < (int)power || i < (int)-power; i++)
		product = join(self, product, " * ", base);
	return power == 0 ? "1" : FORMAT(power < 0 ? "(1 / (%s))" : "(%s)", product);
}

static const char *read_product(struct parser *self)
{
	const char *text = takes(self, '-') ? "-1" : "";

	/* The minus of a number is left to it. */
	if (*text && (is_digit(*self->next) || *self->next == '.')) {
		self->next--;
		text = "";
	}
	text = join(self, text, " * ", read_power(self));
	for (char sign; (sign = *self->next) == '*' || sign == '/' || sign == '%';) {
		self->next++;
		if (sign == '%')
			return refuse(self, "the metric takes a remainder, which formulas cannot");
		text = join(self, text, sign == '*' ? " * " : " / ", read_power(self));
	}
	return text;
}

/* Takes a box's counter, if that is all of the next term of a sum. */
static bool takes_box(struct parser *self, bool *in_sum)
{
	const char *end;
	const struct likwid_counter *const counter = find_counter(self->group, self->next, &end);

	if (!counter || !counter->is_box || !counter->operand || !strchr("+-,)", *end) ||
	    in_sum[counter - self->group->counters.items])
		return false;
	in_sum[counter - self->group->counters.items] = true;
	self->next = end;
	return true;
}

static const char *read_sum(struct parser *self)
{
	bool added[MAX_COUNTERS] = { 0 }, taken[MAX_COUNTERS] = { 0 };
	const char *text = "";
	bool is_minus = false;

	if (++self->depth > MAX_DEPTH)
		return refuse(self, "the metric is nested too deeply");
	do {
		if (!takes_box(self, is_minus ? taken : added))
			text = join(self, is_minus && !*text ? "0" : text, is_minus ? " - " : " + ",
				    read_product(self));
	} while ((is_minus = takes(self, '-')) || takes(self, '+'));
	for (size_t i = 0; i < self->group->counters.count; i++)
		if (added[i])
			text = join(self, text, " + ",
				    sum_of_boxes(self, &self->group->counters.items[i], added));
	for (size_t i = 0; i < self->group->counters.count; i++)
		if (taken[i])
			text = join(self, text, " - ",
				    sum_of_boxes(self, &self->group->counters.items[i], taken));
	self->depth--;
	return text;
}

void likwid_translate(const struct likwid_group *group, const char *text, json_t *row)
{
	struct parser self = { .group = group, .row = row, .next = text };
	const char *const formula = read_sum(&self);

	if (*self.next)
		refuse(&self, "the metric's expression is not understood");
	row_set_text(row, ROW_FORMULA, formula);
}
