/* SPDX-License-Identifier: MIT */
/* Locks and descriptors that are held to the end of a scope, as in Linux. */
#ifndef MICA_BASE_GUARD_H
#define MICA_BASE_GUARD_H

#include <pthread.h>
#include <unistd.h>

#define DEFINE_GUARD(name, type, lock, unlock)               \
	static inline type *name##_guard_begin(type *object) \
	{                                                    \
		lock(object);                                \
		return object;                               \
	}                                                    \
	static inline void name##_guard_end(type **object)   \
	{                                                    \
		unlock(*object);                             \
	}

/* As in guard(mutex, &lock). A scope can have one of each @name. */
#define guard(name, object)                                                           \
	__attribute__((cleanup(name##_guard_end), unused)) __auto_type name##_guard = \
		name##_guard_begin(object)

DEFINE_GUARD(mutex, pthread_mutex_t, pthread_mutex_lock, pthread_mutex_unlock)

static inline void scoped_close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

/* The type of a variable that owns a descriptor, or is negative. */
#define SCOPED_FD __attribute__((cleanup(scoped_close))) int

#endif
