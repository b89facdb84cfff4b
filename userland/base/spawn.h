/* SPDX-License-Identifier: MIT */
/* Starting a program of ours from inside an application. */
#ifndef MICA_BASE_SPAWN_H
#define MICA_BASE_SPAWN_H

#include <signal.h>
#include <spawn.h>

/* As posix_spawn() of @argv[0], but the child has none of our blocked or ignored signals. */
static inline int mica_spawn(pid_t *child, const posix_spawn_file_actions_t *actions,
			     char *const *argv, char *const *environment)
{
	posix_spawnattr_t attributes;
	sigset_t none, all;
	int error;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	error = posix_spawn(child, argv[0], actions, &attributes, argv, environment);
	posix_spawnattr_destroy(&attributes);
	return error;
}

#endif
