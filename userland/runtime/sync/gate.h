/* SPDX-License-Identifier: MIT */
/*
 * Gates tell work that is sure to end from work that still waits for the application.
 *
 * A user event has a gate, which opens when the event is set. A submission that depends on closed
 * gates, however indirectly, has one too, with those as its inputs. It opens when they all have.
 * Work without a closed gate is in the streamer's hands, and so is all that it waits for.
 *
 * Gates never close again. Each edge of the graph is visited once, and without recursion.
 */
#ifndef MICA_RUNTIME_SYNC_GATE_H
#define MICA_RUNTIME_SYNC_GATE_H

#include "base/list.h"
#include "base/lock.h"
#include "runtime/object.h"

struct instance;

/* One thread's work list while it opens gates, and the gates that wait for those. */
struct cascade {
	struct instance *instance;
	struct list_head inputs; /* that have opened */
	struct list_head watches; /* for the callback thread */
};

struct gate {
	struct mica_object object;
	atomic_bool open;
	/* If set, called just before its inputs open it, with no lock held. */
	void (*before_opening)(void *data, struct cascade *cascade);
	void *data;

	struct mica_lock lock; /* over the two lists and the opening; nothing is taken under it */
	struct list_head dependents; /* inputs of other gates */
	struct list_head watches;

	atomic_size_t closed_inputs; /* and one more until gate_arm() */
	size_t input_count;
	struct gate_input {
		struct list_head link;
		struct gate *owner;
	} inputs[];
};

/* A closed gate with one reference and room for @inputs, or NULL. */
struct gate *gate_create(size_t inputs);
/* Make @gate wait for @input, unless that is NULL or open. */
void gate_add_input(struct gate *gate, struct gate *input);
/* Call after the last input is added. If none is closed by now, the gate opens here. */
void gate_arm(struct instance *instance, struct gate *gate);
/* Open it whatever its inputs are, and run what that lets run. No lock may be held. */
void gate_open(struct instance *instance, struct gate *gate);

/* gate_open() in three steps. Only the last needs all locks to be dropped. */
void cascade_begin(struct cascade *cascade, struct instance *instance);
void cascade_open(struct cascade *cascade, struct gate *gate);
void cascade_finish(struct cascade *cascade);

/* Give the link of a @watch to the callback thread when @gate opens. Return false if it is NULL or open already. */
bool gate_keep_watch(struct gate *gate, struct list_head *watch);

/* These three accept NULL. */
static inline bool gate_is_closed(const struct gate *gate)
{
	return gate && !atomic_load_explicit(&gate->open, memory_order_acquire);
}

static inline struct gate *gate_get(struct gate *gate)
{
	if (gate)
		mica_object_get(&gate->object);
	return gate;
}

static inline void gate_put(struct gate *gate)
{
	if (gate)
		mica_object_put(&gate->object);
}

#endif
