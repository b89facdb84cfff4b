// SPDX-License-Identifier: MIT
#include "base/thread.h"

#include <signal.h>

#include "base/macros.h"

int mica_thread_start(pthread_t *thread, const char *name, size_t stack_bytes,
		      void *(*function)(void *), void *argument)
{
	/* Faults must still reach the application's crash handler, and SIGPROF its profiler. */
	static const int unblocked[] = {
		SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF
	};
	pthread_attr_t attributes;
	sigset_t blocked;
	int error;

	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(unblocked); i++)
		sigdelset(&blocked, unblocked[i]);

	pthread_attr_init(&attributes);
	error = pthread_attr_setsigmask_np(&attributes, &blocked);
	if (!error && stack_bytes)
		error = pthread_attr_setstacksize(&attributes, stack_bytes);
	if (!error)
		error = pthread_create(thread, &attributes, function, argument);
	pthread_attr_destroy(&attributes);
	if (!error)
		pthread_setname_np(*thread, name);
	return -error;
}
