/* SPDX-License-Identifier: MIT */
/* The subcommands. argv[0] is the name for messages, as in "opev list". */
#ifndef OPEV_TOOLS_COMMANDS_H
#define OPEV_TOOLS_COMMANDS_H

#include <stdbool.h>

int run_main(int argc, const char **argv);
int list_main(int argc, const char **argv);
int encode_main(int argc, const char **argv);
int decode_main(int argc, const char **argv);
int explain_main(int argc, const char **argv);
int check_main(int argc, const char **argv);
int import_main(int argc, const char **argv);
int count_main(int argc, const char **argv);
int record_main(int argc, const char **argv);
int verify_main(int argc, const char **argv);

/* Those that only have OProfile's names. */
int ophelp_main(int argc, const char **argv);
int opimport_main(int argc, const char **argv);
int check_perfevents_main(int argc, const char **argv);

/* What `opev list --plugins` does. Returns the exit status. */
int run_list_plugins(bool as_json);

#endif
