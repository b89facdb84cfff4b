// SPDX-License-Identifier: MIT
#include "runtime/memory.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fork.h"
#include "engine/cuda/memory.h"
#include "runtime/held_file.h"
#include "runtime/inject.h"
#include "runtime/instance.h"
#include "runtime/pages.h"
#include "runtime/tool.h"
#include "runtime/write_hold.h"

/* Smaller allocations come from malloc(). */
#define FEWEST_MAPPED_BYTES ((size_t)128 << 10)
/*
 * Arrays that start at the same offset in a page fall into the same cache sets, and make loads
 * look as if they depended on stores. So each mapped one starts some steps further in.
 */
#define COLOUR_STEP (PAGE_BYTES + 3 * MICA_KERNEL_ALIGNMENT)
#define COLOURS 8
/* GPUs map memory in pages this large, so programs that were written for them overrun unnoticed. */
#define GPU_PAGE_BYTES ((size_t)64 << 10)

/* A file starts with this if its memory starts further on in the first page. */
struct lead_in {
	char magic[16];
	uint64_t bytes;
};

_Static_assert(sizeof(struct lead_in) <= MICA_KERNEL_ALIGNMENT, "it fits before any such start");

static const struct lead_in no_lead_in = { .magic = "mica memory at" };

enum backing {
	BACKING_NONE,
	BACKING_HEAP,
	BACKING_PAGES,
	BACKING_FILE,
};

struct memory {
	struct mica_memory base;
	_Atomic enum backing backing;
	void *map;
	size_t map_size;
	int fd; /* of BACKING_FILE */
	struct card_memory *pinned, *on_card; /* or NULL */
	bool seen_by_tool;
	struct list_head link; /* empty unless mica_memory_find() sees it */
};

/* For the two views of what can be found, and for changes of backing. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static void *tree;
static struct list_head findable = LIST_INITIALIZER(findable);
static _Atomic uint64_t ids, used_bytes;

static void lock_for_writing(void)
{
	pthread_rwlock_wrlock(&lock);
}

static void lock_for_reading(void)
{
	pthread_rwlock_rdlock(&lock);
}

static void unlock(void)
{
	pthread_rwlock_unlock(&lock);
}

/* Other threads may have been reading or waiting, and the child does not have them. */
static void unlock_in_child(void)
{
	unlock();
	lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
}

__attribute__((constructor(FORK_INNER_LOCK))) static void watch_forks(void)
{
	pthread_atfork(lock_for_reading, unlock, unlock_in_child);
}

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right)
{
	const struct mica_memory *a = left, *b = right;
	uintptr_t first = (uintptr_t)a->address, second = (uintptr_t)b->address;

	if (first < second)
		return second - first < a->desc.size ? 0 : -1;
	return first == second || first - second < b->desc.size ? 0 : 1;
}

static void destroy_memory(struct mica_memory *base)
{
	struct memory *memory = container_of(base, struct memory, base);

	if (memory->on_card)
		card_memory_destroy(memory->on_card);
	if (memory->pinned)
		card_memory_destroy(memory->pinned);
	if (memory->backing == BACKING_HEAP) {
		free(memory->map);
	} else if (memory->backing == BACKING_PAGES) {
		pages_unmap(memory->map, memory->map_size);
	} else if (memory->backing == BACKING_FILE) {
		munmap(memory->map, memory->map_size);
		held_file_put(memory->fd);
	}
	free(memory);
}

/* Give up all but the addresses, and return how many bytes that leaves in use. */
static size_t vacate(const struct memory *memory)
{
	if (memory->backing == BACKING_HEAP)
		return memory->base.desc.size;
	if (memory->backing == BACKING_PAGES &&
	    !madvise(memory->map, memory->map_size, MADV_DONTNEED))
		return 0;
	return SIZE_MAX;
}

static void release_memory(struct mica_object *object)
{
	struct memory *memory = container_of(object, struct memory, base.object);

	if (memory->backing != BACKING_NONE)
		used_bytes -= memory->base.desc.size;
	if (unlikely(memory->seen_by_tool))
		tool_memory_freed(&memory->base, vacate(memory), destroy_memory);
	else
		destroy_memory(&memory->base);
}

static struct memory *create_memory(const struct mica_memory_desc *desc)
{
	struct memory *memory = malloc(sizeof(*memory));

	if (!memory)
		return NULL;
	*memory = (struct memory){ .base = { .desc = *desc, .id = ++ids }, .fd = -1 };
	mica_object_init(&memory->base.object, release_memory);
	list_init(&memory->link);
	return memory;
}

static bool is_only_on_card(const struct mica_memory_desc *desc)
{
	return desc->card_may_use && desc->kind != MICA_MEMORY_BUFFER && desc->gpu &&
	       desc->gpu->card;
}

static bool is_pinned(const struct mica_memory_desc *desc)
{
	return desc->card_may_use &&
	       (desc->kind == MICA_MEMORY_BUFFER ? desc->pins_twin : !is_only_on_card(desc));
}

/* The memory has its pages on the host by now, if it is to have any. */
static enum mica_status show_to_card(struct memory *memory)
{
	const struct mica_memory_desc *desc = &memory->base.desc;
	struct card_memory_desc card = { CARD_MEMORY_PINNED, desc->size, desc->alignment,
					 memory->base.address,
					 memory->backing == BACKING_NONE ||
						 memory->backing == BACKING_FILE };
	int error = is_pinned(desc) ?
			    card_memory_create(&card, &memory->pinned, &memory->base.address) :
			    0;

	card.kind = desc->kind == MICA_MEMORY_BUFFER ? CARD_MEMORY_BUFFER :
		    desc->kind == MICA_MEMORY_DEVICE ? CARD_MEMORY_DEVICE :
						       CARD_MEMORY_MANAGED;
	if (!error && (desc->kind == MICA_MEMORY_BUFFER || is_only_on_card(desc)))
		error = card_memory_create(&card, &memory->on_card, &memory->base.address);
	return error == -ENOMEM ? MICA_ERROR_DEVICE_MEMORY : status_from_errno(error);
}

static enum mica_status publish(struct memory *memory, struct mica_memory **result)
{
	enum mica_status status = memory->base.desc.card_may_use ? show_to_card(memory) : MICA_OK;

	if (memory->backing != BACKING_NONE)
		used_bytes += memory->base.desc.size;
	if (!status && memory->base.desc.kind != MICA_MEMORY_BUFFER) {
		struct mica_memory **node;

		lock_for_writing();
		node = tsearch(&memory->base, &tree, compare_ranges);
		if (node && *node == &memory->base)
			list_add_tail(&memory->link, &findable);
		else
			status = node ? MICA_ERROR_INVALID : MICA_ERROR_HOST_MEMORY;
		unlock();
	}
	if (status)
		release_memory(&memory->base.object);
	else
		*result = &memory->base;
	return status;
}

/* Other drivers, which know of no lead-in, import what is made for export and any dma-buf. */
static bool starts_at_a_page(const struct mica_memory_desc *desc)
{
	return is_pinned(desc) ||
	       (desc->exportable && (desc->will_be_exported || mica_gpu_get()->has_module));
}

static void back(struct memory *memory)
{
	const struct mica_memory_desc *desc = &memory->base.desc;
	size_t alignment = MAX(desc->alignment, MICA_KERNEL_ALIGNMENT);
	size_t size = MAX(desc->size, 1), offset = 0;
	bool whole_pages = desc->exportable || is_pinned(desc);

	if (size < FEWEST_MAPPED_BYTES && alignment <= PAGE_BYTES && !whole_pages) {
		memory->backing = BACKING_HEAP;
		memory->map = aligned_alloc(alignment, ROUND_UP(size, alignment));
	} else {
		memory->map_size = ROUND_UP(size, desc->exportable ? GPU_PAGE_BYTES : PAGE_BYTES);
		if (size >= FEWEST_MAPPED_BYTES && alignment <= PAGE_BYTES) {
			offset = ROUND_UP(memory->base.id % COLOURS * COLOUR_STEP, alignment);
			memory->map_size += ROUND_UP(COLOURS * COLOUR_STEP, PAGE_BYTES);
		}
		if (starts_at_a_page(desc))
			offset = offset / PAGE_BYTES * PAGE_BYTES;
		memory->backing = BACKING_PAGES;
		memory->map = pages_map(memory->map_size, alignment);
	}
	memory->base.address = memory->map ? (char *)memory->map + offset : NULL;
}

/* Pages that were never touched read as zeros on both sides, and stay free. */
static void copy_used_pages(char *to, const char *from, size_t size)
{
	static const char zeros[PAGE_BYTES];

	for (size_t at = 0; at < size; at += PAGE_BYTES)
		if (memcmp(from + at, zeros, PAGE_BYTES))
			memcpy(to + at, from + at, PAGE_BYTES);
}

static size_t lead_in_bytes(const struct memory *memory)
{
	return (uintptr_t)memory->base.address % PAGE_BYTES;
}

static char *first_page(const struct memory *memory)
{
	return (char *)memory->base.address - lead_in_bytes(memory);
}

/* Copy the contents to @view of the file @fd, and map that in their place. @fd stays the caller's. */
static enum mica_status replace_pages(struct memory *memory, char *view, size_t size, int fd)
{
	int own = held_file_get(fd);

	if (own < 0)
		return MICA_ERROR_RESOURCES;
	copy_used_pages(view, first_page(memory), size);
	if (lead_in_bytes(memory)) {
		struct lead_in *lead_in = memcpy(view, &no_lead_in, sizeof(no_lead_in));

		lead_in->bytes = lead_in_bytes(memory);
	}
	if (mmap(first_page(memory), size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) ==
	    MAP_FAILED) {
		held_file_put(own);
		return MICA_ERROR_RESOURCES;
	}
	memory->fd = own;
	memory->backing = BACKING_FILE;
	return MICA_OK;
}

/*
 * Private pages are faster, so memory moves into a buffer object only when it is to be shared. A
 * store during the move would be lost, and a kernel can follow any pointer: so for memory that may
 * be @in_use, the whole engine pauses, and the application's threads are held if they store.
 */
static enum mica_status move_into_file(struct memory *memory, bool in_use, uint64_t deadline)
{
	size_t size = ROUND_UP(lead_in_bytes(memory) + MAX(memory->base.desc.size, 1), PAGE_BYTES);
	const struct instance *instance = instance_get();
	enum mica_status status;
	struct bo *bo;
	int fd;

	if (!instance)
		return MICA_ERROR_DEVICE_LOST;
	status = status_from_errno(
		bo_create(instance->device, size, BO_SHAREABLE | BO_UNBOUND, &bo));
	if (status)
		return status;
	fd = bo_export(bo);
	if (fd < 0) {
		status = status_from_errno(fd);
	} else if (in_use && !engine_pause(instance->engine, deadline)) {
		status = MICA_ERROR_BUSY;
	} else {
		lock_for_writing();
		if (memory->backing == BACKING_PAGES) {
			int hold = in_use ? write_hold_begin(first_page(memory), size) : -1;

			status = replace_pages(memory, bo->map, size, fd);
			write_hold_end(hold);
		}
		unlock();
		if (memory->pinned)
			card_memory_pin_again(memory->pinned);
		if (in_use)
			engine_resume(instance->engine);
	}
	if (fd >= 0)
		close(fd);
	bo_destroy(bo);
	return status;
}

enum mica_status mica_memory_allocate(const struct mica_memory_desc *desc,
				      struct mica_memory **result)
{
	struct memory *memory;
	enum mica_status status;

	if (mica_inject(MICA_INJECT_ALLOCATION) || desc->size > SIZE_MAX / 4 ||
	    desc->alignment > SIZE_MAX / 4)
		return MICA_ERROR_DEVICE_MEMORY;
	memory = create_memory(desc);
	if (!memory)
		return MICA_ERROR_HOST_MEMORY;
	if (is_only_on_card(desc))
		return publish(memory, result);
	back(memory);
	if (!memory->map) {
		free(memory);
		return MICA_ERROR_DEVICE_MEMORY;
	}
	memory->seen_by_tool = attached_tool;
	if (unlikely(attached_tool))
		tool_memory_allocated(&memory->base);
	status = publish(memory, result);
	if (status || !desc->exportable || !desc->will_be_exported)
		return status;
	status = move_into_file(memory, false, 0);
	if (status)
		mica_memory_free(*result);
	return status;
}

enum mica_status mica_memory_wrap(const struct mica_memory_desc *desc, void *address,
				  struct mica_memory **result)
{
	struct memory *memory = create_memory(desc);

	if (!memory)
		return MICA_ERROR_HOST_MEMORY;
	memory->base.address = address;
	return publish(memory, result);
}

void mica_memory_free(struct mica_memory *memory)
{
	if (memory->desc.kind != MICA_MEMORY_BUFFER) {
		lock_for_writing();
		tdelete(memory, &tree, compare_ranges);
		list_del(&container_of(memory, struct memory, base)->link);
		unlock();
	}
	mica_object_put(&memory->object);
}

void mica_memory_free_owned(const void *owner)
{
	struct list_head owned = LIST_INITIALIZER(owned);
	struct memory *memory, *next;

	lock_for_writing();
	list_for_each_entry_safe(memory, next, &findable, link) {
		if (memory->base.desc.owner == owner) {
			tdelete(&memory->base, &tree, compare_ranges);
			list_move_tail(&memory->link, &owned);
		}
	}
	unlock();
	list_for_each_entry_safe(memory, next, &owned, link)
		mica_object_put(&memory->base.object);
}

struct mica_memory *mica_memory_find(const void *address)
{
	const struct mica_memory key = { .address = (void *)address };
	struct mica_memory **node, *memory;

	lock_for_reading();
	node = tfind(&key, &tree, compare_ranges);
	memory = node ? *node : NULL;
	unlock();
	return memory;
}

uint64_t mica_memory_used(void)
{
	return used_bytes;
}

enum mica_status mica_memory_export(struct mica_memory *exported, uint64_t timeout_ns, int *fd)
{
	struct memory *memory = container_of(exported, struct memory, base);
	enum mica_status status = MICA_OK;

	if (memory->backing == BACKING_PAGES && exported->desc.exportable)
		status = move_into_file(memory, true, mica_deadline(timeout_ns));
	else if (memory->backing != BACKING_FILE)
		status = MICA_ERROR_UNSUPPORTED;
	*fd = status ? -1 : memory->fd;
	return status;
}

size_t mica_memory_lead_in(int fd)
{
	struct lead_in found;

	if (pread(fd, &found, sizeof(found), 0) != sizeof(found) ||
	    memcmp(found.magic, no_lead_in.magic, sizeof(found.magic)))
		return 0;
	return found.bytes < PAGE_BYTES ? found.bytes : 0;
}

enum mica_status mica_memory_import(const struct mica_memory_desc *desc, int fd,
				    struct mica_memory **result)
{
	size_t start = mica_memory_lead_in(fd);
	off_t room = lseek(fd, 0, SEEK_END) - (off_t)start;
	struct memory *memory;

	if (room <= 0 || desc->size > (size_t)room)
		return MICA_ERROR_INVALID;
	memory = create_memory(desc);
	if (!memory)
		return MICA_ERROR_HOST_MEMORY;
	memory->base.desc.size = desc->size ? desc->size : (size_t)room;
	memory->map_size = start + memory->base.desc.size;
	memory->map = mmap(NULL, memory->map_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory->map == MAP_FAILED) {
		free(memory);
		return errno == ENOMEM ? MICA_ERROR_DEVICE_MEMORY : MICA_ERROR_INVALID;
	}
	memory->backing = BACKING_FILE;
	memory->base.address = (char *)memory->map + start;
	memory->fd = held_file_get(fd);
	if (memory->fd >= 0)
		return publish(memory, result);
	munmap(memory->map, memory->map_size);
	free(memory);
	return MICA_ERROR_RESOURCES;
}
