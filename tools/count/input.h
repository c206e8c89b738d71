/* SPDX-License-Identifier: MIT */
/* Standard input, for a command that runs several times. */
#ifndef OPEV_TOOLS_COUNT_INPUT_H
#define OPEV_TOOLS_COUNT_INPUT_H

/*
 * Call it before each run's fork: the run then reads what the first did, unless that is a terminal.
 * The reason of a failure is printed.
 */
int input_rewind(void);
/* After the last run. */
void input_close(void);

#endif
