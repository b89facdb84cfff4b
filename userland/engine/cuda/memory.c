// SPDX-License-Identifier: MIT
#include "engine/cuda/memory.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/guard.h"
#include "base/list.h"
#include "base/macros.h"
#include "engine/cuda/coherence.h"
#include "engine/cuda/context.h"

/* Every allocation of the driver's has this much. */
#define DRIVER_ALIGNMENT 256

/* One way in which the memory has been used as an image. */
struct view {
	struct view *next;
	struct mica_image_descriptor given, for_host;
	void *on_card; /* a copy of @given, or NULL */
};

struct card_memory {
	char *address;
	struct engine_memory_desc desc;
	void *allocation; /* the driver's, or NULL */
	size_t allocation_bytes;

	/* Under the lock for pinning. */
	struct list_head link; /* while it waits to be pinned */
	atomic_bool is_pinned;

	pthread_mutex_t lock; /* over the rest, and held while contents move */
	struct coherence coherence;
	struct view *views;
};

static pthread_rwlock_t tree_lock = PTHREAD_RWLOCK_INITIALIZER;
static void *tree;

static pthread_mutex_t pinning_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list_head unpinned = LIST_INITIALIZER(unpinned);
static bool pins_at_once;

/* Held from looking at the free memory until the allocation is counted. */
static pthread_mutex_t budget_lock = PTHREAD_MUTEX_INITIALIZER;
static size_t managed_bytes;
static _Atomic uint64_t used_bytes;

static void lock_tree(void)
{
	pthread_rwlock_wrlock(&tree_lock);
}

static void unlock_tree(void)
{
	pthread_rwlock_unlock(&tree_lock);
}

static void lock_for_fork(void)
{
	pthread_rwlock_rdlock(&tree_lock);
}

static void unlock_in_child(void)
{
	unlock_tree();
	tree_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
	pinning_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	budget_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(lock_for_fork, unlock_tree, unlock_in_child);
}

/* Ranges that overlap are equal. */
static int compare(const void *left, const void *right)
{
	const struct card_memory *a = left, *b = right;

	if ((uintptr_t)a->address + a->desc.size <= (uintptr_t)b->address)
		return -1;
	return (uintptr_t)b->address + b->desc.size <= (uintptr_t)a->address;
}

/* A command keeps what it uses alive, so the result needs no reference. */
static struct card_memory *find(const void *address)
{
	const struct card_memory key = { .address = (char *)address, .desc.size = 1 };
	struct card_memory **node, *memory;

	pthread_rwlock_rdlock(&tree_lock);
	node = tfind(&key, &tree, compare);
	memory = node ? *node : NULL;
	unlock_tree();
	return memory;
}

/*
 * A card whose managed memory does not fit can hang. So all of that counts against what is free,
 * even the part that is on the card already, and no other allocation may take its room.
 */
static bool has_room(size_t bytes)
{
	return managed_bytes + bytes <= card_free_bytes();
}

static int allocate(struct card_memory *memory)
{
	const struct engine_memory_desc *desc = &memory->desc;
	size_t alignment = MAX(desc->alignment, DRIVER_ALIGNMENT);
	size_t bytes = desc->size + alignment - DRIVER_ALIGNMENT;
	bool is_managed = desc->kind == ENGINE_MEMORY_MANAGED;
	CUDA_SCOPE(scope_error);
	int error = scope_error;

	pthread_mutex_lock(&budget_lock);
	if (!error && (is_managed || managed_bytes) && !has_room(bytes))
		error = -ENOMEM;
	if (!error && is_managed)
		error = cuda_check(
			cuda.allocate_managed(&memory->allocation, bytes, CUDA_ATTACH_GLOBAL),
			NULL);
	else if (!error)
		error = cuda_check(cuda.allocate(&memory->allocation, bytes), NULL);
	if (!error) {
		memory->allocation_bytes = bytes;
		used_bytes += bytes;
		managed_bytes += is_managed ? bytes : 0;
	}
	pthread_mutex_unlock(&budget_lock);

	memory->address = (char *)ROUND_UP((uintptr_t)memory->allocation, alignment);
	return error;
}

/* With the lock for pinning. */
static int set_pinned(struct card_memory *memory, bool pinned)
{
	if (memory->is_pinned == pinned)
		return 0;

	CUDA_SCOPE(error);
	size_t bytes = ROUND_UP(memory->desc.size, PAGE_BYTES);
	int outcome = error;

	if (!error)
		outcome =
			cuda_check(pinned ? cuda.pin(memory->address, bytes, CUDA_REGISTER_MAPPED) :
					    cuda.unpin(memory->address),
				   "pinning host memory");
	memory->is_pinned = pinned && !outcome;
	return outcome;
}

static int pin(struct card_memory *memory)
{
	guard(mutex, &pinning_lock);
	if (!pins_at_once) {
		list_add(&memory->link, &unpinned);
		return 0;
	}
	/* After any other failure, the CPU can still use the memory. */
	return set_pinned(memory, true) == -ENOMEM ? -ENOMEM : 0;
}

int card_memory_start_pinning(void)
{
	struct card_memory *memory, *next;
	int error = 0;

	guard(mutex, &pinning_lock);
	pins_at_once = true;
	list_for_each_entry_safe(memory, next, &unpinned, link) {
		if (set_pinned(memory, true) == -ENOMEM)
			error = -ENOMEM;
		else
			list_del(&memory->link);
	}
	return error;
}

static void release(void *allocation)
{
	if (!allocation)
		return;

	CUDA_SCOPE(error);

	if (!error)
		cuda_check(cuda.release(allocation), "freeing memory");
}

static void dismantle(struct card_memory *memory)
{
	pthread_mutex_lock(&pinning_lock);
	list_del(&memory->link);
	set_pinned(memory, false);
	pthread_mutex_unlock(&pinning_lock);
	release(memory->allocation);
	pthread_mutex_lock(&budget_lock);
	used_bytes -= memory->allocation_bytes;
	if (memory->desc.kind == ENGINE_MEMORY_MANAGED)
		managed_bytes -= memory->allocation_bytes;
	pthread_mutex_unlock(&budget_lock);

	while (memory->views) {
		struct view *view = memory->views;

		memory->views = view->next;
		release(view->on_card);
		free(view);
	}
	coherence_finish(&memory->coherence);
	free(memory);
}

int card_memory_create(const struct engine_memory_desc *desc, void **result, void **address)
{
	struct card_memory *memory = malloc(sizeof(*memory));
	int error;

	if (!memory)
		return -ENOMEM;
	*memory = (struct card_memory){ desc->given, *desc, .lock = PTHREAD_MUTEX_INITIALIZER };
	memory->desc.size = MAX(desc->size, 1);
	list_init(&memory->link);
	/* Undefined contents count as current on both sides, so they are never copied. */
	error = coherence_init(&memory->coherence, memory->desc.size,
			       desc->mirror_has_contents ? SIDE_HOST : SIDE_HOST | SIDE_DEVICE);
	if (!error && desc->kind == ENGINE_MEMORY_PINNED)
		error = pin(memory);
	else if (!error && (desc->kind == ENGINE_MEMORY_BUFFER || !desc->given))
		error = allocate(memory);
	if (!error && desc->kind != ENGINE_MEMORY_PINNED)
		engine_memory_in_use = true;
	if (!error) {
		lock_tree();
		error = tsearch(memory, &tree, compare) ? 0 : -ENOMEM;
		unlock_tree();
	}
	if (error) {
		dismantle(memory);
		return error;
	}
	*result = memory;
	*address = memory->address;
	return 0;
}

void card_memory_destroy(void *memory)
{
	lock_tree();
	tdelete(memory, &tree, compare);
	unlock_tree();
	dismantle(memory);
}

uint64_t card_memory_used(void)
{
	return used_bytes;
}

enum engine_memory_kind card_memory_kind_at(const void *address)
{
	const struct card_memory *memory = find(address);

	if (!memory || (memory->desc.kind == ENGINE_MEMORY_PINNED && !memory->is_pinned))
		return ENGINE_MEMORY_NONE;
	return memory->desc.kind;
}

static struct card_memory *find_buffer(const void *address)
{
	struct card_memory *memory = engine_memory_in_use ? find(address) : NULL;

	return memory && memory->desc.kind == ENGINE_MEMORY_BUFFER ? memory : NULL;
}

void *card_memory_mirror(const void *address)
{
	const struct card_memory *buffer = find_buffer(address);

	if (!buffer)
		return (void *)address;
	return (char *)buffer->desc.given + ((const char *)address - buffer->address);
}

/* The command that wrote the other side's bytes has ended, so the copy waits for no stream. */
static int move(void *data, size_t offset, size_t bytes, enum side side)
{
	const struct card_memory *buffer = data;
	char *on_host = (char *)buffer->desc.given + offset, *on_card = buffer->address + offset;

	return side == SIDE_HOST ? cuda_copy_now(on_host, on_card, bytes) :
				   cuda_copy_now(on_card, on_host, bytes);
}

int card_memory_claim(const struct engine_range *range, enum side side)
{
	struct card_memory *buffer = find_buffer(range->address);
	size_t start;

	if (!buffer)
		return 0;
	start = (const char *)range->address - buffer->address;
	guard(mutex, &buffer->lock);
	return coherence_claim(&buffer->coherence, start,
			       start + MIN(range->size, buffer->desc.size - start), side,
			       range->use, move, buffer);
}

/* With the memory's lock. */
static struct view *view_of(struct card_memory *memory, const struct mica_image_descriptor *image)
{
	struct view *view;

	for (view = memory->views; view; view = view->next)
		if (!memcmp(&view->given, image, sizeof(*image)))
			return view;
	view = malloc(sizeof(*view));
	if (!view)
		return NULL;
	*view = (struct view){ memory->views, *image, *image, NULL };
	view->for_host.address = (uintptr_t)card_memory_mirror((void *)(uintptr_t)image->address);
	memory->views = view;
	return view;
}

static void *upload_view(struct view *view)
{
	CUDA_SCOPE(error);
	void *copy;

	if (error || cuda_check(cuda.allocate(&copy, sizeof(view->given)), "describing an image"))
		return NULL;
	if (cuda_copy_now(copy, &view->given, sizeof(view->given)))
		release(copy);
	else
		view->on_card = copy;
	return view->on_card;
}

const void *card_memory_describe(const struct mica_image_descriptor *image, enum side side)
{
	struct card_memory *memory = find((void *)(uintptr_t)image->address);
	struct view *view;

	if (!memory)
		return side == SIDE_HOST ? image : NULL;
	guard(mutex, &memory->lock);
	view = view_of(memory, image);
	if (!view)
		return NULL;
	return side == SIDE_HOST ? &view->for_host : view->on_card ?: upload_view(view);
}
