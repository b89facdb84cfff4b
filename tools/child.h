/* SPDX-License-Identifier: MIT */
/* Running the user's program, for subcommands that report on it afterwards. */
#ifndef MICA_TOOLS_CHILD_H
#define MICA_TOOLS_CHILD_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The statuses of env(1), which keep our failures apart from the program's own. */
enum {
	EXIT_OURS = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_SIGNAL_BASE = 128,
};

struct child {
	char **command;
	/* If set, called in the new process. On failure it says why and returns nonzero. */
	int (*prepare)(void);
	/* If set, called about every @tick_ns (under a second) while we wait, and at the end. */
	void (*tick)(void *argument);
	void *tick_argument;
	uint64_t tick_ns;

	pid_t pid;
	int signal; /* that ended it, or 0 */
	bool interrupted; /* we were asked to stop */
	sigset_t awaited, mask_before;
};

/* Returns only on failure, with the exit status, after saying why. */
int become_program(char **command);

/* On failure, say why and return false. Otherwise child_wait() must follow. */
bool child_start(struct child *child);
/* Return its status as a shell would. An interrupt ends the program but not us. */
int child_wait(struct child *child);

#endif
