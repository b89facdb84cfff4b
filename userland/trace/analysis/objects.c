// SPDX-License-Identifier: MIT
/* The lives of objects, whose handles a driver may use again. */
#include "trace/analysis/model.h"

#include "base/macros.h"

static const size_t sizes[] = {
	[KIND_NONE] = sizeof(struct object),	 [KIND_QUEUE] = sizeof(struct queue),
	[KIND_MEMORY] = sizeof(struct memory),	 [KIND_ALLOCATION] = sizeof(struct memory),
	[KIND_PROGRAM] = sizeof(struct program), [KIND_KERNEL] = sizeof(struct kernel),
	[KIND_EVENT] = sizeof(struct event),	 [KIND_COMMAND_BUFFER] = sizeof(struct event),
	[KIND_OTHER] = sizeof(struct object),
};

static guint hash_object(gconstpointer key)
{
	const struct object *object = key;

	return (object->handle * UINT64_C(0x9e3779b97f4a7c15) >> 32) + object->kind;
}

static gboolean objects_equal(gconstpointer left, gconstpointer right)
{
	const struct object *a = left, *b = right;

	return a->handle == b->handle && a->kind == b->kind;
}

static int compare_addresses(gconstpointer a, gconstpointer b)
{
	return COMPARE((uintptr_t)a, (uintptr_t)b);
}

struct model *model_new(struct report *report, struct process *process)
{
	struct model *model = g_new0(struct model, 1);

	model->report = report;
	model->process = process;
	model->objects = g_hash_table_new(hash_object, objects_equal);
	model->allocations = g_tree_new(compare_addresses);
	model->short_handles = g_hash_table_new(NULL, NULL);
	model->watched = g_ptr_array_new();
	model->accesses = g_array_new(false, false, sizeof(struct access));
	model->waits = g_array_new(false, false, sizeof(struct event *));
	return model;
}

void *object_hold(void *object)
{
	if (object)
		((struct object *)object)->holds++;
	return object;
}

static void forget_uses(struct object *object)
{
	GArray *uses = g_steal_pointer(&object->uses);

	for (size_t i = 0; uses && i < uses->len; i++)
		object_drop(g_array_index(uses, struct use, i).queue);
	g_clear_pointer(&uses, g_array_unref);
}

static void free_kernel(struct kernel *kernel)
{
	for (size_t i = 0; kernel->arguments && i < kernel->arguments->len; i++)
		object_drop(g_array_index(kernel->arguments, struct kernel_argument, i).memory);
	g_clear_pointer(&kernel->arguments, g_array_unref);
	object_drop(kernel->program);
}

static void free_queue(struct queue *queue)
{
	g_clear_pointer(&queue->recorded, g_array_unref);
	g_free(queue->barrier);
}

void object_drop(void *pointer)
{
	struct object *object = pointer;

	if (!object || --object->holds)
		return;
	forget_uses(object);
	if (object->kind == KIND_QUEUE)
		free_queue(pointer);
	else if (object->kind == KIND_MEMORY)
		object_drop(((struct memory *)pointer)->whole);
	else if (object->kind == KIND_KERNEL)
		free_kernel(pointer);
	else if (object->kind == KIND_EVENT || object->kind == KIND_COMMAND_BUFFER)
		object_drop(((struct event *)pointer)->queue);
	g_free(object);
}

void *object_find(struct model *model, enum trace_kind kind, uint64_t handle)
{
	return g_hash_table_lookup(model->objects,
				   &(struct object){ .handle = handle, .kind = kind });
}

struct memory *allocation_at(struct model *model, uint64_t address)
{
	GTreeNode *above = g_tree_upper_bound(model->allocations, (gpointer)address);
	GTreeNode *node =
		above ? g_tree_node_previous(above) : g_tree_node_last(model->allocations);
	struct memory *found = node ? g_tree_node_value(node) : NULL;

	return found && address - found->object.handle < MAX(found->size, 1) ? found : NULL;
}

void object_share(struct model *model, struct object *object)
{
	bool is_memory = object->kind == KIND_MEMORY || object->kind == KIND_ALLOCATION;

	object->is_shared = true;
	if (is_memory && object->references && !object->is_counted) {
		object->is_counted = true;
		model->shared_objects++;
	}
}

/* All but its removal from the table of objects. */
static void end_object(struct model *model, struct object *object)
{
	gpointer low_half = GUINT_TO_POINTER((uint32_t)object->handle);
	struct queue *queue = (struct queue *)object;

	object->references = 0;
	model->shared_objects -= object->is_counted;
	if (object->kind == KIND_ALLOCATION)
		g_tree_remove(model->allocations, (gpointer)object->handle);
	if (object->kind == KIND_MEMORY &&
	    g_hash_table_lookup(model->short_handles, low_half) == object)
		g_hash_table_remove(model->short_handles, low_half);
	if (object->kind == KIND_QUEUE && queue->recorded) {
		list_reset(queue);
	} else if (object->kind == KIND_QUEUE) {
		model->live_queues--;
		model->queue_sum -= (uintptr_t)queue;
	}
	object_drop(object);
}

static struct object *add_object(struct model *model, enum trace_kind kind, uint64_t handle)
{
	struct object *old = object_find(model, kind, handle), *object = g_malloc0(sizes[kind]);
	gpointer low_half = GUINT_TO_POINTER((uint32_t)handle);

	/* The driver has freed the old one, whatever we have seen of its releases so far. */
	if (old) {
		g_hash_table_remove(model->objects, old);
		end_object(model, old);
	}
	*object = (struct object){ .handle = handle, .references = 1, .holds = 1, .kind = kind };
	g_hash_table_add(model->objects, object);
	if (kind == KIND_ALLOCATION)
		g_tree_insert(model->allocations, (gpointer)handle, object);
	if (kind == KIND_MEMORY && model->process->is_atp &&
	    !g_hash_table_insert(model->short_handles, low_half, object))
		object_share(model, object);
	if (kind == KIND_QUEUE) {
		((struct queue *)object)->model = model;
		model->live_queues++;
		model->queue_sum += (uintptr_t)object;
	}
	return object;
}

void *object_get(struct model *model, enum trace_kind kind, uint64_t handle)
{
	struct object *object = object_find(model, kind, handle);

	if (object || !handle)
		return object;
	model->strangers++;
	object = add_object(model, kind, handle);
	/* An .atp file may leave out any creation. Ours lack only what came by a way we do not know. */
	if (!model->process->is_atp && kind != KIND_QUEUE)
		object_share(model, object);
	return object;
}

void *object_create(struct model *model, const struct call *call, enum trace_kind kind,
		    uint64_t handle)
{
	struct object *object = add_object(model, kind, handle);

	object->created_ns = call->end;
	object->origin = report_group(model->report, GROUP_LEAK, call);
	object->thread = call->thread;
	object->sequence = call->sequence;
	return object;
}

void object_release(struct model *model, const struct call *call, enum trace_kind kind,
		    uint64_t handle)
{
	struct object *object = object_find(model, kind, handle);

	/* While the call was returning, another thread may have been given the same handle. */
	if (!object || (call->start < object->created_ns && call->thread != object->thread))
		return;
	/* OpenCL keeps an object for as long as commands need it. Raw memory is another matter. */
	if (is_level_zero(call) || kind == KIND_ALLOCATION)
		host_needs(object, call->thread);
	if (--object->references)
		return;
	g_hash_table_remove(model->objects, object);
	end_object(model, object);
}

void model_free(struct model *model, bool report_leaks)
{
	GHashTableIter iterator;
	struct object *object;

	while (model->watched->len)
		queue_retire(g_ptr_array_index(model->watched, model->watched->len - 1));
	g_hash_table_iter_init(&iterator, model->objects);
	while (g_hash_table_iter_next(&iterator, (gpointer *)&object, NULL)) {
		const struct occurrence creation = { .thread = object->thread,
						     .sequence = object->sequence,
						     .start = object->created_ns,
						     .end = object->created_ns };

		if (report_leaks && object->origin)
			tally_add(model->report, &object->origin->tally, &creation);
		end_object(model, object);
	}
	g_hash_table_unref(model->objects);
	g_tree_unref(model->allocations);
	g_hash_table_unref(model->short_handles);
	g_ptr_array_unref(model->watched);
	g_array_unref(model->accesses);
	g_array_unref(model->waits);
	g_free(model);
}
