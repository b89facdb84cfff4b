// SPDX-License-Identifier: MIT
#include "runtime/sync/gate.h"

#include <stdlib.h>

#include "runtime/instance.h"

static void release_gate(struct mica_object *object)
{
	free(container_of(object, struct gate, object));
}

struct gate *gate_create(size_t inputs)
{
	struct gate *gate = malloc(sizeof(*gate) + inputs * sizeof(gate->inputs[0]));

	if (!gate)
		return NULL;
	*gate = (struct gate){ .closed_inputs = 1 };
	mica_object_init(&gate->object, release_gate);
	list_init(&gate->dependents);
	list_init(&gate->watches);
	return gate;
}

void gate_add_input(struct gate *gate, struct gate *input)
{
	if (!gate_is_closed(input))
		return;
	guard(mica_lock, &input->lock);
	if (gate_is_closed(input)) {
		struct gate_input *edge = &gate->inputs[gate->input_count++];

		edge->owner = gate;
		gate->closed_inputs++;
		list_add_tail(&edge->link, &input->dependents);
	}
}

bool gate_keep_watch(struct gate *gate, struct list_head *watch)
{
	if (!gate_is_closed(gate))
		return false;
	guard(mica_lock, &gate->lock);
	if (!gate_is_closed(gate))
		return false;
	list_add_tail(watch, &gate->watches);
	return true;
}

void cascade_begin(struct cascade *cascade, struct instance *instance)
{
	cascade->instance = instance;
	list_init(&cascade->inputs);
	list_init(&cascade->watches);
}

void cascade_open(struct cascade *cascade, struct gate *gate)
{
	guard(mica_lock, &gate->lock);
	atomic_store_explicit(&gate->open, true, memory_order_release);
	list_splice_tail(&gate->dependents, &cascade->inputs);
	list_splice_tail(&gate->watches, &cascade->watches);
}

/* The last count also drops the reference that gate_arm() took for the edges. */
static void count_down(struct cascade *cascade, struct gate *gate)
{
	if (--gate->closed_inputs)
		return;
	if (gate->before_opening)
		gate->before_opening(gate->data, cascade);
	cascade_open(cascade, gate);
	gate_put(gate);
}

/* The callback thread gets the watches all at once, so that it fires them in the order of their commands. */
void cascade_finish(struct cascade *cascade)
{
	while (!list_empty(&cascade->inputs)) {
		struct gate_input *edge =
			list_first_entry(&cascade->inputs, struct gate_input, link);

		list_del(&edge->link);
		count_down(cascade, edge->owner);
	}
	if (!list_empty(&cascade->watches))
		cascade->instance->callbacks.watch_all(cascade->instance, &cascade->watches);
}

void gate_arm(struct instance *instance, struct gate *gate)
{
	struct cascade cascade;

	cascade_begin(&cascade, instance);
	count_down(&cascade, gate_get(gate));
	cascade_finish(&cascade);
}

void gate_open(struct instance *instance, struct gate *gate)
{
	struct cascade cascade;

	cascade_begin(&cascade, instance);
	cascade_open(&cascade, gate);
	cascade_finish(&cascade);
}
