/* SPDX-License-Identifier: MIT */
/* What changes in every command when opev is run by one of OProfile's names. */
#ifndef OPEV_TOOLS_COMMON_OPROFILE_H
#define OPEV_TOOLS_COMMON_OPROFILE_H

#include "tools/common/cli.h"

struct oprofile_program {
	const char *name;
	const char *command; /* opev's that does the work */
	const char
		*options; /* a comma list of its long options, of which any unique start will do */
	const char *targets; /* for the usage line of a program that has no --help; or NULL */
};

/* The program that opev stands in for, or NULL. cli_name_command() sets it. */
extern const struct oprofile_program *oprofile;

/* Its words, parted by blanks. */
extern const char *oprofile_command_line;

#define OPROFILE_KERNEL_IMAGE "/proc/kallsyms"
/* Where an archive has its sessions. */
#define ARCHIVE_SESSIONS "/var/lib/oprofile"

const struct oprofile_program *oprofile_find(const char *name);

/* The whole word for one that starts a single long option, such as --event=X; or NULL. */
const char *oprofile_complete_option(const char *word);
/* Drops the final commas of the table's lists, and sorts its events and drops their repeats. */
void oprofile_tidy_lists(const struct poptOption *table);
void oprofile_print_version(void);
/* For a program with `targets`, on standard error. */
void oprofile_print_usage(void);

/* The line that scripts read the process id from. */
void oprofile_say_how_to_stop(const char *activity);
/* The exit status of a measurement that worked, which does not pass its command's on. */
int oprofile_exit_status(const char *const *command, int status);

struct oprofile_cpu {
	const char *folder, *title;
	const char *default_event; /* NAME:COUNT:MASK; NULL if OProfile does not know the CPU */
	unsigned counters;	   /* 0 if it is not fixed */
};

/* OProfile's type of this folder or number, or with NULL of the context's CPU; or else opev's. */
struct oprofile_cpu oprofile_cpu(struct opev_ctx *ctx, const char *wanted);
/* The same `default_event` if it can be counted here, or else the kernel's nearest. */
const char *oprofile_default_event(struct opev_ctx *ctx);
/* That as a command's lists of events: whole for sampling, and otherwise its name alone. */
const char *const *oprofile_default_list(struct opev_ctx *ctx, bool is_sampling);

/* Writes ` NAME="VALUE"`. */
void xml_put(FILE *out, const char *name, const char *value);

#endif
