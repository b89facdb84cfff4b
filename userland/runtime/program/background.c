// SPDX-License-Identifier: MIT
#include "runtime/program/background.h"

#include <limits.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fork.h"
#include "base/futex.h"
#include "base/guard.h"
#include "base/macros.h"
#include "base/thread.h"

/* Beside a busy worker this gets a quarter of a processor. With much less it would never finish. */
#define NICENESS 5

DEFINE_FORK_SAFE_MUTEX(lock, FORK_LEAF_LOCK);
static struct list_head pending;
/* The process in which the thread runs, or 0. A futex. */
static _Atomic uint32_t running_in;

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
