// SPDX-License-Identifier: MIT
#include "base/thread.h"

#include <signal.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"

/* Linux's default timer slack, 50 us, could delay a metrics sample by a whole period. */
#define PROMPT_SLACK_NS 1000ul
/* The shortest that Linux grants. */
#define PROMPT_SLICE_NS 100000

/* The first version of struct sched_attr, whose header clashes with glibc's <sched.h>. */
struct scheduling {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t runtime, deadline, period;
};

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

void mica_thread_wake_promptly(void)
{
	struct scheduling scheduling;

	prctl(PR_SET_TIMERSLACK, PROMPT_SLACK_NS);
	/* Since Linux 6.12, a thread with a shorter slice preempts others when it wakes. */
	if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof(scheduling), 0) ||
	    scheduling.policy != SCHED_OTHER)
		return;
	scheduling.runtime = PROMPT_SLICE_NS;
	syscall(SYS_sched_setattr, 0, &scheduling, 0);
}
