/* SPDX-License-Identifier: MIT */
/* Reference counts. The API layers embed one in whatever a command must keep alive. */
#ifndef MICA_RUNTIME_OBJECT_H
#define MICA_RUNTIME_OBJECT_H

#include <stdatomic.h>
#include <stdbool.h>

struct mica_object {
	atomic_uint references;
	/* Weak references, which keep only its storage; and one more until mica_object_bury(). */
	atomic_uint watchers;
	/* Called on any thread, with no lock of the runtime held: it may run application code. */
	void (*release)(struct mica_object *object);
};

static inline void mica_object_init(struct mica_object *object,
				    void (*release)(struct mica_object *object))
{
	atomic_init(&object->references, 1);
	atomic_init(&object->watchers, 1);
	object->release = release;
}

static inline void mica_object_get(struct mica_object *object)
{
	atomic_fetch_add_explicit(&object->references, 1, memory_order_relaxed);
}

/* Take a reference, unless the last one has gone. */
static inline bool mica_object_try_get(struct mica_object *object)
{
	unsigned int count = atomic_load(&object->references);

	while (count && !atomic_compare_exchange_weak(&object->references, &count, count + 1))
		;
	return count;
}

/* Return whether that was the last reference. */
static inline bool mica_object_put(struct mica_object *object)
{
	if (atomic_fetch_sub_explicit(&object->references, 1, memory_order_acq_rel) != 1)
		return false;
	object->release(object);
	return true;
}

/* Only for an object whose release ends with mica_object_bury(). */
static inline void mica_object_watch(struct mica_object *object)
{
	atomic_fetch_add_explicit(&object->watchers, 1, memory_order_relaxed);
}

static inline void mica_object_unwatch(struct mica_object *object)
{
	if (atomic_load_explicit(&object->watchers, memory_order_acquire) == 1 ||
	    atomic_fetch_sub_explicit(&object->watchers, 1, memory_order_acq_rel) == 1)
		object->release(object);
}

/* Have @free_storage called once nobody watches. */
static inline void mica_object_bury(struct mica_object *object,
				    void (*free_storage)(struct mica_object *object))
{
	object->release = free_storage;
	mica_object_unwatch(object);
}

#endif
