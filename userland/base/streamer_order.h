/* SPDX-License-Identifier: MIT */
/*
 * Threads are ordered through the streamer: one hands it work or a completion, and another reads
 * what it then wrote. ThreadSanitizer cannot see that order inside the kernel module, so these
 * macros tell it. In other builds they do nothing, but for streamer_load()'s load.
 */
#ifndef MICA_BASE_STREAMER_ORDER_H
#define MICA_BASE_STREAMER_ORDER_H

#ifdef __SANITIZE_THREAD__

#include <sanitizer/tsan_interface.h>
#include <stdbool.h>

__attribute__((weak)) bool streamer_in_module;

#define streamer_is_in_module() __atomic_store_n(&streamer_in_module, true, __ATOMIC_RELAXED)
#define streamer_release()                                        \
	(__atomic_load_n(&streamer_in_module, __ATOMIC_RELAXED) ? \
		 __tsan_release(&streamer_in_module) :            \
		 (void)0)
#define streamer_acquire() __tsan_acquire(&streamer_in_module)

#else

#define streamer_is_in_module() ((void)0)
#define streamer_release() ((void)0)
#define streamer_acquire() ((void)0)

#endif

/* Load a word with acquire order, to see all that the streamer wrote before it. */
#define streamer_load(address)                                                    \
	({                                                                        \
		__auto_type loaded_ = __atomic_load_n(address, __ATOMIC_ACQUIRE); \
		streamer_acquire();                                               \
		loaded_;                                                          \
	})

#endif
