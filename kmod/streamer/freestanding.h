/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The few things that the streamer takes from its surroundings, under the same names in both. */
#ifndef MICA_STREAMER_FREESTANDING_H
#define MICA_STREAMER_FREESTANDING_H

#include <linux/errno.h>
#include <linux/types.h>

#ifdef __KERNEL__

#include <linux/atomic.h>
#include <linux/compiler.h>
#include <linux/nospec.h>
#include <linux/stddef.h>
#include <linux/string.h>

/* For memory that the owner of a batch shares. Ordering is the caller's to explain. */
#define shared_read(pointer) READ_ONCE(*(pointer))
#define shared_write(pointer, value) WRITE_ONCE(*(pointer), value)
#define shared_acquire(pointer) smp_load_acquire(pointer) /* see above */
#define shared_release(pointer, value) smp_store_release(pointer, value) /* see above */
#define shared_exchange(pointer, old, new) cmpxchg(pointer, old, new)
/* An index from such memory that was checked against @size, kept below it under speculation too. */
#define shared_index(index, size) array_index_nospec(index, size)

#else

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define shared_read(pointer) __atomic_load_n(pointer, __ATOMIC_RELAXED)
#define shared_write(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELAXED)
#define shared_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#define shared_release(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)
#define shared_exchange(pointer, old, new) __sync_val_compare_and_swap(pointer, old, new)
#define shared_index(index, size) (index)

#endif

/* A node of a circular list, or its head. A node on no list points to itself. */
struct streamer_link {
	struct streamer_link *next, *previous;
};

#endif
