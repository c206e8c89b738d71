/* SPDX-License-Identifier: MIT */
#include "plugins/common/plugin.h"

#include <getopt.h>

enum { MAX_WORDS = 64, OPERAND = 1, FIRST_WORD = 256 };

static struct {
	const char *options[MAX_EQUIVALENTS]; /* each at the index of its equivalent, or NULL */
	struct texts lost;		      /* those that have none */
	size_t workload; /* its index in argv: the furthest that a scan has come */
} hint;

static void list_words(char *text, struct option words[MAX_WORDS + 1])
{
	int count = 0;

	for (char *rest, *word = strtok_r(text, " ", &rest); word && count < MAX_WORDS;
	     word = strtok_r(NULL, " ", &rest), count++) {
		char *const colons = strchrnul(word, ':');

		words[count] = (struct option){ .name = word,
						.has_arg = !colons[0]  ? no_argument
							   : colons[1] ? optional_argument
								       : required_argument,
						.val = FIRST_WORD + count };
		*colons = '\0';
	}
	words[count] = (struct option){ 0 };
}

int options_scan(const struct syntax *syntax, size_t *index, option_fn *visit, void *user)
{
	/* After '+' or '-', getopt_long() leaves the arguments in their order. */
	const char *const letters = text_of("%c%s", syntax->is_mixed ? '-' : '+', syntax->letters);
	const char *const *const given = launch->argv + *index;
	char *const *argv;
	const int argc = (int)(launch->argc - *index);
	struct option words[MAX_WORDS + 1];
	int result = 0;

	memcpy(&argv, &given, sizeof(argv));
	list_words(text_of("%s", syntax->words), words);
	opterr = optind = 0;
	for (int code; (code = getopt_long(argc, argv, letters, words, NULL)) != -1;) {
		const char letter[] = { (char)(code == OPERAND ? 0 : code), '\0' };
		const struct found_option option = {
			.name = code >= FIRST_WORD ? words[code - FIRST_WORD].name : letter,
			.value = code != '?'			     ? optarg
				 : optopt > 0 && optopt < FIRST_WORD ? text_of("-%c", optopt)
								     : argv[optind - 1],
			.index = *index + (size_t)optind - 1,
		};

		if (optarg == argv[optind - 1] && *optarg == '-' &&
		    list_has(syntax->with_default, span_of(option.name)))
			optind--;
		else if (visit && visit(user, &option) < 0)
			result = -EINVAL;
	}
	*index += (size_t)optind;
	hint.workload = *index > hint.workload ? *index : hint.workload;
	return result;
}

bool option_is(const struct found_option *option, const char *name)
{
	return strcmp(option->name, name) == 0;
}

bool option_is_either(const struct found_option *option, const char *letter, const char *word)
{
	return option_is(option, letter) || option_is(option, word);
}

void option_drop(const struct found_option *option)
{
	const bool is_apart = option->value == launch->argv[option->index];
	const char *const word = launch->argv[option->index - is_apart];
	/* Other letters may come first, as in -ve. */
	const int kept =
		word[1] == '-' ? 0
			       : (int)((is_apart ? strchr(word, '\0') : option->value) - word) - 1;

	launch->replace_arg(launch, option->index, NULL);
	launch->replace_arg(launch, option->index - is_apart,
			    kept > 1 ? text_of("%.*s", kept, word) : NULL);
}

void option_set_value(const struct found_option *option, const char *value)
{
	const char *const argument = launch->argv[option->index];

	launch->replace_arg(launch, option->index,
			    text_of("%.*s%s", (int)(option->value - argument), argument, value));
}

void hint_note_option(const struct found_option *option, const struct equivalent *equivalents)
{
	const struct equivalent *found = equivalents;

	while (found->letter && !option_is_either(option, found->letter, found->word))
		found++;
	if (option_is(option, UNLISTED_OPTION))
		texts_add(&hint.lost, option->value);
	else if (!found->letter)
		texts_add(&hint.lost, text_of("%s%s", option->name[1] ? "--" : "-", option->name));
	else if (*found->in_opev)
		hint.options[found - equivalents] = text_of(
			"%s%s", found->in_opev, strchr(found->in_opev, '=') ? option->value : "");
}

static const char **find_noted(const char *patterns)
{
	for (size_t i = 0; i < MAX_EQUIVALENTS; i++)
		if (hint.options[i] && patterns_match(patterns, hint.options[i]))
			return &hint.options[i];
	return NULL;
}

void hint_say(const char *spec)
{
	/* opev count takes only one of each pair. To perf too, a narrower target overrides -a. */
	const char **const wide =
		find_noted("--*-list=*,--cgroup=*") ? find_noted("--system-wide") : NULL;
	const char **const repeat =
		find_noted("--time-interval=*") ? find_noted("--repeat=*") : NULL;
	struct texts words = { 0 };

	for (const char **option = hint.options; option < hint.options + MAX_EQUIVALENTS; option++)
		if (*option && option != wide && option != repeat)
			texts_add(&words, *option);
	for (size_t i = hint.workload; i <= launch->argc; i++)
		texts_add(&words, launch->argv[i]);
	launch->suggest_count(launch, spec, words.items);
	if (repeat)
		say(OPEV_NOTE, "opev count cannot repeat in intervals, so -r is left out");
	if (hint.lost.count)
		say(OPEV_NOTE, "opev count has no equivalent of %s", texts_join(&hint.lost, " "));
}
