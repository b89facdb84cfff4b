// SPDX-License-Identifier: MIT
#include "base/futex.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

bool mica_futex_wait(const void *word, uint32_t expected, uint64_t deadline, bool shared)
{
	struct timespec until = { (time_t)(deadline / NS_PER_SECOND),
				  (long)(deadline % NS_PER_SECOND) };

	return !syscall(SYS_futex, word, shared ? FUTEX_WAIT_BITSET : FUTEX_WAIT_BITSET_PRIVATE,
			expected, deadline == MICA_FOREVER ? NULL : &until, NULL,
			FUTEX_BITSET_MATCH_ANY) ||
	       errno != ETIMEDOUT;
}

void mica_futex_wake(const void *word, int threads, bool shared)
{
	syscall(SYS_futex, word, shared ? FUTEX_WAKE : FUTEX_WAKE_PRIVATE, threads, NULL, NULL, 0);
}
