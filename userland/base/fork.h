/* SPDX-License-Identifier: MIT */
/* Process-wide locks. fork() holds them, so the child finds them free and their data consistent. */
#ifndef MICA_BASE_FORK_H
#define MICA_BASE_FORK_H

#include <pthread.h>

/* A lock's rank, which is a constructor's priority. fork() takes the highest first. */
#define FORK_LEAF_LOCK 101 /* no ranked lock is taken while it is held */
#define FORK_INNER_LOCK 102 /* only leaf locks are */
#define FORK_OUTER_LOCK 103

#define HOLD_ACROSS_FORK(name, rank, lock, unlock)                           \
	static void take_##name(void)                                        \
	{                                                                    \
		lock(&name);                                                 \
	}                                                                    \
	static void release_##name(void)                                     \
	{                                                                    \
		unlock(&name);                                               \
	}                                                                    \
	__attribute__((constructor(rank))) static void guard_##name(void)    \
	{                                                                    \
		pthread_atfork(take_##name, release_##name, release_##name); \
	}

#define DEFINE_FORK_SAFE_MUTEX(name, rank)                                     \
	static pthread_mutex_t name;                                           \
	HOLD_ACROSS_FORK(name, rank, pthread_mutex_lock, pthread_mutex_unlock) \
	static pthread_mutex_t name = PTHREAD_MUTEX_INITIALIZER

#endif
