/* SPDX-License-Identifier: MIT */
/*
 * The subcommands of `mica`, each in a file of its own and with a row in the table in mica.c. One
 * gets its own name as argv[0] and returns the exit status.
 */
#ifndef MICA_TOOLS_SUBCOMMAND_H
#define MICA_TOOLS_SUBCOMMAND_H

/* Return this for arguments that make no sense: the caller prints the usage and exits with 2. */
#define SUBCOMMAND_USAGE (-1)

int check_main(int argc, char **argv);
int analyze_main(int argc, char **argv);
int decode_main(int argc, char **argv);
int metrics_main(int argc, char **argv);
int profile_main(int argc, char **argv);
int run_main(int argc, char **argv);
int info_main(int argc, char **argv);
int top_main(int argc, char **argv);
int trace_main(int argc, char **argv);

#endif
