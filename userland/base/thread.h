/* SPDX-License-Identifier: MIT */
/* Threads that live inside an application without disturbing it. */
#ifndef MICA_BASE_THREAD_H
#define MICA_BASE_THREAD_H

#include <pthread.h>

/*
 * Start a joinable thread that takes none of the application's asynchronous signals. @name has at
 * most 15 characters; @stack_bytes may be 0 for the default. Return 0 or a negative errno.
 */
int mica_thread_start(pthread_t *thread, const char *name, size_t stack_bytes,
		      void *(*function)(void *), void *argument);
/* Cut the caller's wake-up latency, for serving timers. It gets no larger share of the CPU. */
void mica_thread_wake_promptly(void);

#endif
