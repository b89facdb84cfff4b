/* SPDX-License-Identifier: MIT */
/* Locks of the whole process, which the child of a fork must find free and their data whole. */
#ifndef MICA_BASE_FORK_H
#define MICA_BASE_FORK_H

#include <pthread.h>

/* Constructors' priorities. fork() takes the locks in the reverse order of these. */
#define FORK_LEAF_LOCK 101 /* no lock of this file's kind is taken under it */
#define FORK_INNER_LOCK 102 /* only leaves are */
#define FORK_OUTER_LOCK 103

/* Define a mutex that is held across fork(). */
#define DEFINE_FORK_SAFE_MUTEX(name, rank)                                   \
	static pthread_mutex_t name;                                         \
	static void take_##name(void)                                        \
	{                                                                    \
		pthread_mutex_lock(&name);                                   \
	}                                                                    \
	static void release_##name(void)                                     \
	{                                                                    \
		pthread_mutex_unlock(&name);                                 \
	}                                                                    \
	__attribute__((constructor(rank))) static void guard_##name(void)    \
	{                                                                    \
		pthread_atfork(take_##name, release_##name, release_##name); \
	}                                                                    \
	static pthread_mutex_t name = PTHREAD_MUTEX_INITIALIZER

#endif
