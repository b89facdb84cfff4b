/* SPDX-License-Identifier: MIT */
/*
 * A mutex for the path of a launch, where it is held for under a microsecond. glibc's gives up
 * spinning so soon that, when all workers come for one job, some sleep and join it late; and its
 * calls were a tenth of a launch. The states are those of Drepper's "Futexes Are Tricky".
 */
#ifndef MICA_BASE_LOCK_H
#define MICA_BASE_LOCK_H

#include <stdatomic.h>

#include "base/futex.h"
#include "base/guard.h"
#include "base/macros.h"

enum {
	LOCK_FREE,
	LOCK_HELD,
	LOCK_CONTENDED
};

/* Zeroed, it is free. */
struct mica_lock {
	atomic_uint state;
};

static inline bool mica_lock_try(struct mica_lock *lock)
{
	unsigned int expected = LOCK_FREE;

	return atomic_compare_exchange_strong_explicit(&lock->state, &expected, LOCK_HELD,
						       memory_order_acquire, memory_order_relaxed);
}

/* Try for about as long as sleeping and waking would take. Return whether it is now held. */
bool mica_lock_spin(struct mica_lock *lock);
/* Take it, sleeping if need be. */
void mica_lock_sleep(struct mica_lock *lock);

static inline void mica_lock(struct mica_lock *lock)
{
	if (unlikely(!mica_lock_try(lock)) && !mica_lock_spin(lock))
		mica_lock_sleep(lock);
}

static inline void mica_unlock(struct mica_lock *lock)
{
	if (unlikely(atomic_exchange_explicit(&lock->state, LOCK_FREE, memory_order_release) ==
		     LOCK_CONTENDED))
		mica_futex_wake(&lock->state, 1, false);
}

DEFINE_GUARD(mica_lock, struct mica_lock, mica_lock, mica_unlock)

#endif
