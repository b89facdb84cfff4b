/* SPDX-License-Identifier: MIT */
/*
 * Threads are ordered through the streamer: one hands it work or a completion, and another reads
 * what it then wrote. ThreadSanitizer cannot see that in the module, so it is told here. Other builds
 * get only the load.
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

/* Read a word that the streamer wrote last of all that it stands for. */
#define streamer_load(address)                                                    \
	({                                                                        \
		__auto_type loaded_ = __atomic_load_n(address, __ATOMIC_ACQUIRE); \
		streamer_acquire();                                               \
		loaded_;                                                          \
	})

#endif
