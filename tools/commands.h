/* SPDX-License-Identifier: MIT */
/* The subcommands. argv[0] is the name for messages, as in "opev list". */
#ifndef OPEV_TOOLS_COMMANDS_H
#define OPEV_TOOLS_COMMANDS_H

int list_main(int argc, const char **argv);
int encode_main(int argc, const char **argv);
int decode_main(int argc, const char **argv);
int explain_main(int argc, const char **argv);
int check_main(int argc, const char **argv);
int import_main(int argc, const char **argv);
int count_main(int argc, const char **argv);

#endif
