/* SPDX-License-Identifier: MIT */
#include "plugins/common/options.h"

#include <getopt.h>
#include <string.h>

enum { MAX_WORDS = 64, OPERAND = 1, FIRST_WORD = 256 };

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

static bool has_default(const struct syntax *syntax, const char *name)
{
	for (const char *const *listed = syntax->with_default; listed && *listed; listed++)
		if (strcmp(*listed, name) == 0)
			return true;
	return false;
}

int options_scan(struct opev_launch *launch, const struct syntax *syntax, size_t *index,
		 option_fn *visit, void *user)
{
	/* After '+' or '-', getopt_long() leaves the arguments in their order. */
	const char *const letters =
		launch->format(launch, "%c%s", syntax->is_mixed ? '-' : '+', syntax->letters);
	const char *const *const given = launch->argv + *index;
	char *const *argv;
	const int argc = (int)(launch->argc - *index);
	struct option words[MAX_WORDS + 1];
	int result = 0;

	memcpy(&argv, &given, sizeof(argv));
	list_words(launch->format(launch, "%s", syntax->words), words);
	opterr = optind = 0;
	for (int code; (code = getopt_long(argc, argv, letters, words, NULL)) != -1;) {
		const char letter[] = { (char)(code == OPERAND ? 0 : code), '\0' };
		const struct found_option option = {
			.name = code >= FIRST_WORD ? words[code - FIRST_WORD].name : letter,
			.value = code != '?' ? optarg
				 : optopt > 0 && optopt < FIRST_WORD
					 ? launch->format(launch, "-%c", optopt)
					 : argv[optind - 1],
			.index = *index + (size_t)optind - 1,
		};

		if (optarg == argv[optind - 1] && *optarg == '-' &&
		    has_default(syntax, option.name))
			optind--;
		else if (visit && visit(user, &option) < 0)
			result = -1;
	}
	*index += (size_t)optind;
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

void option_drop(struct opev_launch *launch, const struct found_option *option)
{
	const bool is_apart = option->value == launch->argv[option->index];
	const char *const word = launch->argv[option->index - is_apart];
	/* Other letters may come first, as in -ve. */
	const int kept =
		word[1] == '-' ? 0
			       : (int)((is_apart ? strchr(word, '\0') : option->value) - word) - 1;

	launch->replace_arg(launch, option->index, NULL);
	launch->replace_arg(launch, option->index - is_apart,
			    kept > 1 ? launch->format(launch, "%.*s", kept, word) : NULL);
}

void option_set_value(struct opev_launch *launch, const struct found_option *option,
		      const char *value)
{
	const char *const argument = launch->argv[option->index];

	launch->replace_arg(
		launch, option->index,
		launch->format(launch, "%.*s%s", (int)(option->value - argument), argument, value));
}
