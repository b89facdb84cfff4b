/* SPDX-License-Identifier: MIT */
/* Reference counts. The API layers embed one in whatever a command must keep alive. */
#ifndef MICA_RUNTIME_OBJECT_H
#define MICA_RUNTIME_OBJECT_H

#include <stdatomic.h>
#include <stdbool.h>

struct mica_object {
	atomic_uint references;
	/* Called on any thread, with no lock of the runtime held: it may run application code. */
	void (*release)(struct mica_object *object);
};

static inline void mica_object_init(struct mica_object *object,
				    void (*release)(struct mica_object *object))
{
	atomic_init(&object->references, 1);
	object->release = release;
}

static inline void mica_object_get(struct mica_object *object)
{
	atomic_fetch_add_explicit(&object->references, 1, memory_order_relaxed);
}

/* Return whether that was the last reference. */
static inline bool mica_object_put(struct mica_object *object)
{
	if (atomic_fetch_sub_explicit(&object->references, 1, memory_order_acq_rel) != 1)
		return false;
	object->release(object);
	return true;
}

#endif
