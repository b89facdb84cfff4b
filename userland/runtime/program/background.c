// SPDX-License-Identifier: MIT
#include "runtime/program/background.h"

#include <limits.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fork.h"
#include "base/futex.h"
#include "base/guard.h"
#include "base/macros.h"
#include "base/thread.h"

/* Beside a busy worker this gets a quarter of a processor. With much less it would never finish. */
#define NICENESS 5
#define LONGEST_LOAD_SECONDS 1

DEFINE_FORK_SAFE_MUTEX(lock, FORK_LEAF_LOCK);
static struct list_head pending;
/* The process in which the thread runs, or 0. A futex. */
static _Atomic uint32_t running_in;

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool holds_loading;

/* The wait is bounded: a fork in a library's constructor has the lock that the loader needs. */
static void before_fork(void)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += LONGEST_LOAD_SECONDS;
	holds_loading = !pthread_mutex_timedlock(&loading, &deadline);
}

static void after_fork_in_parent(void)
{
	if (holds_loading)
		pthread_mutex_unlock(&loading);
}

static void after_fork_in_child(void)
{
	after_fork_in_parent();
	pthread_mutex_init(&loading, NULL);
}

/* Any other lock may be taken under this one, so fork() takes it first. */
__attribute__((constructor(FORK_OUTER_LOCK + 1))) static void watch_forks(void)
{
	pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

void background_hold_forks(void)
{
	pthread_mutex_lock(&loading);
}

void background_allow_forks(void)
{
	pthread_mutex_unlock(&loading);
}

static struct background_work *next_work(void)
{
	struct background_work *work;

	guard(mutex, &lock);
	if (list_empty(&pending)) {
		running_in = 0;
		mica_futex_wake(&running_in, INT_MAX, false);
		return NULL;
	}
	work = list_first_entry(&pending, struct background_work, link);
	list_del(&work->link);
	return work;
}

static void *serve(void *unused)
{
	/* On Linux this is the thread's alone, and its children inherit it. */
	(void)!nice(NICENESS);
	for (struct background_work *work; (work = next_work());)
		work->run(work);
	return unused;
}

bool background_add(struct background_work *work)
{
	pthread_t thread;

	guard(mutex, &lock);
	if (running_in != (uint32_t)getpid()) {
		list_init(&pending);
		if (mica_thread_start(&thread, "mica-compile", 0, serve, NULL))
			return false;
		pthread_detach(thread);
		running_in = getpid();
	}
	list_add_tail(&work->link, &pending);
	return true;
}

void background_wait(void)
{
	uint32_t self = getpid();

	while (running_in == self)
		mica_futex_wait(&running_in, self, MICA_FOREVER, false);
}
