/* SPDX-License-Identifier: MIT */
/* What every subcommand shares: common options, messages and exit statuses. */
#ifndef OPEV_TOOLS_COMMON_CLI_H
#define OPEV_TOOLS_COMMON_CLI_H

#include "support/arena.h"
#include "support/macros.h"

#include <opev-private-meter.h>
#include <popt.h>
#include <stdarg.h>
#include <stdio.h>

enum { EXIT_USAGE = 2 };
/* What a shell gives for a command that it started. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };

/* Options that every command takes. Put CLI_COMMON_OPTIONS last in a command's table. */
extern struct poptOption cli_common_options[];
#define CLI_COMMON_OPTIONS                                                                         \
	{ NULL, '\0', POPT_ARG_INCLUDE_TABLE, cli_common_options, 0, "Common options:", NULL },    \
		POPT_TABLEEND

/* The -u and -v of ocount and operf, for --usage and --version. */
extern struct poptOption cli_oprofile_options[];

/* Makes argv[0] the name for messages: OProfile's if it is one of those, or else "opev COMMAND". */
void cli_name_command(const char **argv, const char *command);

/*
 * Parses a command's options, none of which may have a popt `val`, and returns its operands,
 * NULL-terminated and valid until exit. argv[0] is the name for the usage line, as in
 * "opev list". Pass POPT_CONTEXT_POSIXMEHARDER in `flags` if the operands are a command line.
 * Exits after --help, --version or bad usage.
 */
const char **cli_parse(int argc, const char **argv, const struct poptOption *options,
		       const char *synopsis, unsigned flags);

/* The context options that the command line gave; bad lines go to standard error. */
struct opev_opts cli_context_options(void);

/* Each --cpu-type, NULL-terminated, or NULL. The context options have the last. */
const char *const *cli_cpu_types(void);

/* A context from cli_context_options(), or NULL once the reason is printed. */
struct opev_ctx *cli_open_context(void);

/* fprintf() for users' text: of the control characters, only tabs and newlines get through. */
void cli_print(FILE *stream, const char *format, ...) PRINTF_LIKE(2);
void cli_vprint(FILE *stream, const char *kept, const char *format, va_list args)
	__attribute__((format(printf, 3, 0)));

/*
 * Messages on standard error, as "opev: error: ..."; the hint goes on a line of its own. No
 * control character gets through.
 */
void cli_say(const char *prefix, const char *format, ...) PRINTF_LIKE(2);
#define cli_error(...) cli_say("opev: error: ", __VA_ARGS__)
#define cli_warning(...) cli_say("opev: warning: ", __VA_ARGS__)
#define cli_hint(...) cli_say("  hint: ", __VA_ARGS__)
/* Prints an error and how to get help. Gives EXIT_USAGE. */
#define cli_usage_error(...) (cli_error(__VA_ARGS__), cli_point_to_help())
int cli_point_to_help(void);

/* An opev_diag_fn in a compiler's style. `stream` is a FILE *, or NULL for standard error. */
void cli_print_diag(void *stream, const struct opev_diag *diag);
const char *cli_severity_name(enum opev_severity severity);
void cli_print_warnings(const struct opev_plan *plan);

/* Exits with a message if an allocation returned NULL; otherwise returns `memory`. */
void *cli_must(void *memory) __attribute__((returns_nonnull));
/* For what lasts until exit. In the commands, every arena exits likewise. */
extern struct arena cli_arena;
/* asprintf() that cannot fail. */
char *cli_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/*
 * Expands %h (host name), %p (opev's process id), %q{VARIABLE} and %% in a file name, so that
 * each rank of a parallel job can have its own. NULL, once the reason is printed, is bad usage.
 */
const char *output_name_expand(const char *pattern);

/*
 * Commands that need large libraries are programs of their own, so that opev starts quickly. This
 * is the file of one, in $OPEV_EXEC_DIR or libexec. Release it with free().
 */
char *external_path(const char *program);
/* Becomes that program. Returns 1, with a message, if it cannot. */
int external_run(const char *program, int argc, const char **argv);

/* Flushes standard output. Returns `status`, or 1 with a message if any output was lost. */
int cli_finish(int status);

#endif
