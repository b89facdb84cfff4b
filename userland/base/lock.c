// SPDX-License-Identifier: MIT
#include "base/lock.h"

#include "base/clock.h"

#define SPIN_NS 20000

bool mica_lock_spin(struct mica_lock *lock)
{
	uint64_t end = mica_clock_ns() + SPIN_NS;

	do {
		cpu_relax();
		if (atomic_load_explicit(&lock->state, memory_order_relaxed) == LOCK_FREE &&
		    mica_lock_try(lock))
			return true;
	} while (mica_clock_ns() < end);
	return false;
}

void mica_lock_sleep(struct mica_lock *lock)
{
	while (atomic_exchange_explicit(&lock->state, LOCK_CONTENDED, memory_order_acquire) !=
	       LOCK_FREE)
		mica_futex_wait(&lock->state, LOCK_CONTENDED, MICA_FOREVER, false);
}
