/* SPDX-License-Identifier: MIT */
/* opev diff --run: counts two commands in turns, so that both meet the same machine. */
#include "tools/diff/counts.h"

#include "tools/count/counting.h"
#include "tools/count/output.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

/*
 * The results are looked at after 8, 16, 32, 64 and 128 pairs. Each look is a chance of a false
 * alarm, and so gets a share of the risk. One at the limit of time takes the place of the next.
 */
enum { FIRST_LOOK = 8, LOOKS = 5, MOST_PAIRS = FIRST_LOOK << (LOOKS - 1), MOST_SECONDS = 120 };

struct player {
	struct count_options options;
	struct event_list list;
	struct counting counting;
};

struct turns {
	const struct run_options *options;
	struct player players[SIDES];
	struct pairing pairing;
	const char *obstacle; /* why the runs broke off */
};

/* Takes a word off the text, and writes it without its quotes. Returns what is wrong, or NULL. */
static const char *take_word(const char **text, char *word)
{
	const char *at = *text;
	char quote = '\0';

	for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
		const bool is_escape = *at == '\\' && at[1] && quote != '\'' &&
				       (!quote || strchr("$`\"\\\n", at[1]));

		if (*at == quote)
			quote = '\0';
		else if (!quote && strchr("'\"", *at))
			quote = *at;
		else if (!quote && strchr("|&;<>", *at))
			return "it has a shell's operator, but no shell runs it; use sh -c, or "
			       "quote the sign";
		else if (!is_escape || *++at != '\n')
			*word++ = *at;
	}
	*word = '\0';
	*text = at;
	return quote ? "a quote is not closed" : NULL;
}

int split_command(const char *text, const char *const **command)
{
	char *word = arena_strdup(&cli_arena, text);
	struct words words = { 0 };

	for (const char *at = text; *(at += strspn(at, BLANKS));) {
		const bool is_line_break = strncmp(at, "\\\n", 2) == 0;
		const char *const problem = take_word(&at, word);

		if (problem)
			return cli_usage_error("cannot run '%s': %s", text, problem);
		if (*word || !is_line_break)
			LIST_ADD(&cli_arena, &words, word);
		word += strlen(word) + 1;
	}
	LIST_ADD(&cli_arena, &words, NULL);
	*command = words.items;
	return **command ? 0 : cli_usage_error("--run needs two commands, and one is empty");
}

/* One repeat of a command, which is a run for each pass. */
static int take_turn(struct turns *turns, size_t side)
{
	struct player *const player = &turns->players[side];
	struct counting *const counting = &player->counting;
	const uint64_t before = counting->store.repeats;
	bool goes_on = true;

	while (goes_on && counting->store.repeats == before) {
		if (counting_start_run(counting) < 0)
			return -EINVAL;
		goes_on = counting_keep_run(counting);
	}
	if (goes_on)
		return 0;

	const struct workload *const workload = &counting->run.workload;

	turns->obstacle = workload->stop.number
				  ? "the runs were stopped"
				  : text_format(turns->pairing.strings,
						"run %" PRIu64 " of %s ended with status %d",
						counting->ended_runs, turns->pairing.names[side],
						workload_exit_status(workload));
	return 0;
}

/* By way of count's own JSON, so that a run is judged by all that a stored count is. */
static int read_turn(const struct turns *turns, size_t side, struct count_file *file)
{
	const struct player *const player = &turns->players[side];
	char *text = NULL;
	size_t length = 0;
	struct printer printer = { .out = cli_must(open_memstream(&text, &length)),
				   .options = &player->options };

	print_count_json(&printer, &player->counting.store.latest);
	fclose(printer.out);
	arena_release(&printer.arena);

	const int result = count_file_parse(file, turns->pairing.names[side],
					    (struct span){ cli_must(text), length });

	free(text);
	return result;
}

/* A coin decides the order, so that no drift or rhythm of the machine favours one side. */
static int run_pair(struct turns *turns, bool is_kept)
{
	struct count_file files[SIDES] = { { .strings = turns->pairing.strings },
					   { .strings = turns->pairing.strings } };
	unsigned char coin;
	int result = 0;

	if (getrandom(&coin, sizeof(coin), 0) != sizeof(coin)) {
		cli_error("cannot shuffle the runs: %s", strerror(errno));
		return -EIO;
	}
	for (size_t i = 0; result == 0 && !turns->obstacle && i < SIDES; i++)
		result = take_turn(turns, (coin + i) % SIDES);
	/* Runs that broke off at once still get their rows, to show the cause in. */
	if (turns->obstacle ? turns->pairing.rounds > 0 : !is_kept)
		return result;
	for (size_t side = 0; result == 0 && side < SIDES; side++)
		result = read_turn(turns, side, &files[side]);
	if (result == 0)
		pairing_add(&turns->pairing, files);
	count_file_free(&files[OLD]);
	count_file_free(&files[NEW]);
	return result;
}

static void show_progress(const char *stage, uint64_t done, uint64_t most)
{
	if (!isatty(STDERR_FILENO))
		return;
	/* The cursor goes back, so that any message writes over the line. */
	fputs("\033[K", stderr);
	if (stage)
		fprintf(stderr, "opev: %s %" PRIu64 " of %" PRIu64 "\r", stage, done + 1, most);
}

static int judge(const struct turns *turns, struct changes *changes, double risk)
{
	const int result = pairing_judge(&turns->pairing, turns->options->selected, risk,
					 turns->obstacle, changes);

	return result < 0 ? result : gate_apply(turns->options->gate, changes);
}

static int play(struct turns *turns, struct changes *changes)
{
	const struct run_options *const options = turns->options;
	const uint64_t most = options->repeats ? options->repeats : MOST_PAIRS;
	const uint64_t deadline = monotonic_ns() + MOST_SECONDS * NS_PER_SECOND;
	const struct change *unsettled = NULL;
	int result = 0;

	for (uint64_t i = 0; result == 0 && !turns->obstacle && i < options->warmups; i++) {
		show_progress("warm-up", i, options->warmups);
		result = run_pair(turns, false);
	}
	for (uint64_t pairs = 1, look = options->repeats ? most : FIRST_LOOK; result == 0;
	     pairs++) {
		show_progress(options->repeats ? "pair" : "until it can tell, pair", pairs - 1,
			      most);
		result = turns->obstacle ? 0 : run_pair(turns, true);

		const bool is_last =
			pairs == most || turns->obstacle ||
			(!options->repeats && pairs >= FIRST_LOOK && monotonic_ns() > deadline);

		/* The first pair shows at once whether an event was misnamed. */
		if (result == 0 && (pairs == 1 || pairs == look || is_last))
			result = judge(turns, changes,
				       FALSE_ALARMS / (options->repeats ? 1 : LOOKS));
		if (result < 0 || (pairs != look && !is_last))
			continue;
		unsettled = gate_find_unsettled(changes);
		if (is_last || !unsettled)
			break;
		look *= 2;
	}
	show_progress(NULL, 0, 0);
	if (result == 0 && unsettled && changes->is_gated && !options->repeats) {
		cli_warning("after %" PRIu64 " pairs, the limit of %s is still inside its interval",
			    turns->pairing.rounds, change_name(&changes->strings, unsettled));
		cli_hint("give --repeat a larger number, or choose a steadier event");
	}
	return result;
}

static int prepare(struct player *player, const struct run_options *options, size_t side,
		   struct opev_ctx *ctx)
{
	player->options = options->count;
	player->options.command = options->commands[side];
	player->options.repeats = UINT32_MAX;
	player->list = (struct event_list){ .ctx = ctx, .options = &player->options };
	if (run_prepare(&player->counting.run, &player->list, 0) < 0 ||
	    event_list_resolve(&player->list) < 0)
		return -EINVAL;
	return player->options.no_multiplex ? event_list_pack(&player->list) : 0;
}

/* What hundreds of runs print would bury the comparison. Their errors still show. */
static int play_quietly(struct turns *turns, struct changes *changes)
{
	signals_catch();

	const int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	int result = -EIO;

	if (output < 0 || nowhere < 0 || dup2(nowhere, STDOUT_FILENO) < 0) {
		cli_error("cannot send the commands' output to /dev/null: %s", strerror(errno));
	} else {
		result = play(turns, changes);
		dup2(output, STDOUT_FILENO);
	}
	close(output);
	close(nowhere);
	return result;
}

int compare_runs(struct changes *changes, const struct run_options *options)
{
	struct turns turns = { .options = options,
			       .pairing = pairing_new(&changes->strings, "the old command",
						      "the new command") };
	struct opev_ctx *const ctx = cli_open_context();
	int result = ctx ? 0 : -EINVAL;

	for (size_t side = 0; result == 0 && side < SIDES; side++)
		result = prepare(&turns.players[side], options, side, ctx);
	if (result == 0)
		result = play_quietly(&turns, changes);
	for (struct player *player = turns.players; player < turns.players + SIDES; player++) {
		if (result == 0 && player->counting.run.collector)
			run_warn_of_regions(&player->counting.run);
		if (result == 0 && !turns.obstacle && player->counting.exit_status)
			cli_warning("%s ends with status %d", player->options.command[0],
				    player->counting.exit_status);
		counting_close(&player->counting);
		event_list_free(&player->list);
	}
	changes->pairs = turns.pairing.rounds;
	changes->obstacle = turns.obstacle;
	pairing_free(&turns.pairing);
	opev_ctx_free(ctx);
	if (result == 0 && !changes->count)
		cli_error("there is nothing to compare%s%s", turns.obstacle ? ": " : "",
			  turns.obstacle ? turns.obstacle : "");
	return changes->count ? result : -EINVAL;
}
