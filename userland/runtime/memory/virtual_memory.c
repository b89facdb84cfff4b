// SPDX-License-Identifier: MIT
#include "runtime/memory/virtual_memory.h"

#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/guard.h"
#include "base/macros.h"
#include "runtime/inject.h"
#include "runtime/memory/memory.h"
#include "runtime/memory/memory_fd.h"

#define RESERVE_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

static const int protections[] = {
	[MICA_ACCESS_NONE] = PROT_NONE,
	[MICA_ACCESS_READ_WRITE] = PROT_READ | PROT_WRITE,
	[MICA_ACCESS_READ] = PROT_READ,
};

DEFINE_FORK_SAFE_MUTEX(lock, FORK_OUTER_LOCK);
/* A tsearch() tree of mappings, with or without memory, that cover each reservation exactly. */
static void *runs;

static void free_backing(const struct mica_physical_memory *memory)
{
	if (memory->fd >= 0)
		close(memory->fd);
	if (memory->pages.address)
		shared_pages_destroy(memory->pages.shared);
}

static void release_physical(struct mica_object *object)
{
	struct mica_physical_memory *memory =
		container_of(object, struct mica_physical_memory, object);

	free_backing(memory);
	free(memory);
}

static int new_file(size_t size)
{
	int fd = memfd_create("mica-physical", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0 || !ftruncate(fd, (off_t)size))
		return fd;
	close(fd);
	return -1;
}

/* It takes over the pages and the descriptor of @model, on failure too. */
static enum mica_status add_physical(struct mica_physical_memory model,
				     struct mica_physical_memory **result)
{
	struct mica_physical_memory *memory = malloc(sizeof(*memory));

	if (!memory) {
		free_backing(&model);
		return MICA_ERROR_HOST_MEMORY;
	}
	*memory = model;
	mica_object_init(&memory->object, release_physical);
	*result = memory;
	return MICA_OK;
}

static bool is_too_large(size_t size)
{
	return mica_inject(MICA_INJECT_ALLOCATION) || size > mica_host_device()->caps.memory_bytes;
}

enum mica_status mica_physical_create(struct mica_device *dev, size_t size, bool will_be_exported,
				      struct mica_physical_memory **result)
{
	struct mica_physical_memory model = { .fd = -1, .size = size, .dev = dev };

	if (is_too_large(size))
		return MICA_ERROR_DEVICE_MEMORY;
	if (will_be_exported) {
		model.fd = new_file(size);
		return model.fd < 0 ? MICA_ERROR_DESCRIPTORS : add_physical(model, result);
	}
	model.pages = pages_map_zeroed(size, 0, true);
	if (!model.pages.address)
		return MICA_ERROR_DEVICE_MEMORY;
	/* Pages that got no file cannot be mapped twice. */
	if (!shared_pages_are_reusable(model.pages.shared)) {
		free_backing(&model);
		return MICA_ERROR_DESCRIPTORS;
	}
	return add_physical(model, result);
}

enum mica_status mica_physical_import(struct mica_device *dev, size_t size, int fd,
				      struct mica_physical_memory **result)
{
	struct mica_physical_memory model = { .size = size, .dev = dev };
	struct file_extent extent;

	if (is_too_large(size))
		return MICA_ERROR_DEVICE_MEMORY;
	if (!memory_fd_locate(fd, &extent) || extent.offset % PAGE_BYTES || extent.size < size)
		return MICA_ERROR_INVALID;
	model.is_dma_buf = memory_fd_is_dma_buf(fd);
	model.start = extent.offset;
	model.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return model.fd < 0 ? MICA_ERROR_DESCRIPTORS : add_physical(model, result);
}

enum mica_status mica_physical_export(struct mica_physical_memory *memory, int *fd)
{
	const struct pages *pages = &memory->pages;

	*fd = pages->address ? shared_pages_export(pages->shared, pages->address, pages->size) :
			       memory->fd;
	return *fd < 0 ? MICA_ERROR_DESCRIPTORS : MICA_OK;
}

static char *end_of(const struct mica_mapping *run)
{
	return run->address + run->size;
}

/* Runs that overlap compare as equal. */
static int compare_runs(const void *left, const void *right)
{
	const struct mica_mapping *a = left, *b = right;

	return end_of(a) <= b->address ? -1 : end_of(b) <= a->address;
}

static struct mica_mapping *run_at(const void *address)
{
	struct mica_mapping key = { .address = (char *)address, .size = 1 };
	struct mica_mapping **found = tfind(&key, &runs, compare_runs);

	return found ? *found : NULL;
}

#define for_each_run(run, address, size)                      \
	for (struct mica_mapping *run = run_at(address); run; \
	     run = end_of(run) < (char *)(address) + (size) ? run_at(end_of(run)) : NULL)

static void set_physical(struct mica_mapping *run, struct mica_physical_memory *physical)
{
	if (physical)
		mica_object_get(&physical->object);
	if (run->physical)
		mica_object_put(&run->physical->object);
	run->physical = physical;
}

static bool add_run(const struct mica_mapping *model)
{
	struct mica_mapping *run = malloc(sizeof(*run));

	if (!run)
		return false;
	*run = *model;
	if (!tsearch(run, &runs, compare_runs)) {
		free(run);
		return false;
	}
	if (run->physical)
		mica_object_get(&run->physical->object);
	return true;
}

/* Make sure that no run crosses @address. */
static bool split_at(const char *address)
{
	struct mica_mapping *run = run_at(address), rest;

	if (!run || run->address == address)
		return true;
	rest = *run;
	rest.address = (char *)address;
	rest.size = end_of(run) - address;
	rest.offset += address - run->address;
	run->size -= rest.size;
	if (add_run(&rest))
		return true;
	run->size += rest.size;
	return false;
}

static bool is_reserved(const char *address, size_t size)
{
	const char *reached = address;

	if (!size || size > UINTPTR_MAX - (uintptr_t)address)
		return false;
	for_each_run(run, address, size)
		reached = end_of(run);
	return reached >= address + size;
}

/* Make whole runs of a range that must be reserved. */
static enum mica_status isolate(const char *address, size_t size)
{
	if (!is_reserved(address, size))
		return MICA_ERROR_INVALID;
	return split_at(address) && split_at(address + size) ? MICA_OK : MICA_ERROR_HOST_MEMORY;
}

static void remove_run(struct mica_mapping *run)
{
	tdelete(run, &runs, compare_runs);
	set_physical(run, NULL);
	free(run);
}

/* Give an isolated range a new state, in as few runs as its reservations allow. */
static void assign(const char *address, size_t size, struct mica_physical_memory *physical,
		   size_t offset, enum mica_access access)
{
	for_each_run(run, address, size) {
		struct mica_mapping *next;

		while (end_of(run) < address + size && (next = run_at(end_of(run))) &&
		       next->id == run->id) {
			size_t more = next->size;

			remove_run(next);
			run->size += more;
		}
		set_physical(run, physical);
		run->offset = offset + (run->address - address);
		run->access = access;
	}
}

static void free_reservation(struct mica_memory *reservation)
{
	char *start = reservation->address, *at = start;
	size_t size = reservation->desc.size;

	for (struct mica_mapping *run; at < start + size && (run = run_at(at)); remove_run(run))
		at = end_of(run);
	mica_memory_free(reservation);
	munmap(start, size);
}

enum mica_status mica_virtual_reserve(void *owner, const void *hint, size_t size, void **address)
{
	struct mica_memory_desc desc = { .kind = MICA_MEMORY_RESERVED,
					 .size = size,
					 .owner = owner };
	void *start = mmap((void *)hint, size, PROT_NONE, RESERVE_FLAGS, -1, 0);
	struct mica_memory *reservation;

	if (start == MAP_FAILED)
		return MICA_ERROR_DEVICE_MEMORY;
	if (mica_memory_wrap(&desc, start, &reservation)) {
		munmap(start, size);
		return MICA_ERROR_HOST_MEMORY;
	}
	guard(mutex, &lock);
	if (!add_run(&(struct mica_mapping){
		    .address = start, .size = size, .id = reservation->id })) {
		free_reservation(reservation);
		return MICA_ERROR_HOST_MEMORY;
	}
	*address = start;
	return MICA_OK;
}

enum mica_status mica_virtual_free(const void *address, size_t size)
{
	guard(mutex, &lock);
	struct mica_memory *reservation = run_at(address) ? mica_memory_find(address) : NULL;

	if (!reservation || reservation->address != address || reservation->desc.size != size)
		return MICA_ERROR_INVALID;
	free_reservation(reservation);
	return MICA_OK;
}

void mica_virtual_free_owned(const void *owner)
{
	struct mica_memory *reservation;

	guard(mutex, &lock);
	while ((reservation = mica_memory_first_owned(owner, MICA_MEMORY_RESERVED)))
		free_reservation(reservation);
}

/* With an old size of 0, mremap() maps shared pages a second time, and needs no descriptor. */
static bool duplicate_pages(void *address, size_t size, char *pages, int protection)
{
	return mremap(pages, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, address) != MAP_FAILED &&
	       !mprotect(address, size, protection);
}

static void follow_copy(const void *node, VISIT visit, int depth)
{
	const struct mica_mapping *run = *(struct mica_mapping *const *)node;

	(void)depth;
	if ((visit != postorder && visit != leaf) || !run->physical ||
	    !run->physical->pages.address)
		return;
	if (!duplicate_pages(run->address, run->size, run->physical->pages.address + run->offset,
			     protections[run->access]))
		mprotect(run->address, run->size, PROT_NONE);
}

/* The child has its own copy of the pages by now, but its mappings still show the parent's. */
static void after_fork_in_child(void)
{
	twalk(runs, follow_copy);
}

__attribute__((constructor(FORK_OUTER_LOCK))) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, after_fork_in_child);
}

/*
 * DRM finds a dma-buf's page by its distance from the start of the mapping, which changes when a part
 * is protected or unmapped. So all its pages are faulted in at once, and then they stay.
 */
static bool map_pages(void *address, size_t size, const struct mica_physical_memory *memory,
		      size_t offset, int protection)
{
	if (memory->pages.address)
		return duplicate_pages(address, size, memory->pages.address + offset, protection);
	if (mmap(address, size, memory->is_dma_buf ? PROT_READ : protection, MAP_SHARED | MAP_FIXED,
		 memory->fd, (off_t)(memory->start + offset)) == MAP_FAILED)
		return false;
	if (!memory->is_dma_buf)
		return true;
	for (size_t at = 0; at < size; at += PAGE_BYTES)
		(void)((const volatile char *)address)[at];
	return !mprotect(address, size, protection);
}

enum mica_status mica_virtual_map(const void *address, size_t size,
				  struct mica_physical_memory *memory, size_t offset,
				  enum mica_access access)
{
	enum mica_status status;

	if (offset > memory->size || size > memory->size - offset)
		return MICA_ERROR_INVALID;
	guard(mutex, &lock);
	for_each_run(run, address, size)
		if (run->physical)
			return MICA_ERROR_INVALID;
	status = isolate(address, size);
	if (status)
		return status;
	if (!map_pages((void *)address, size, memory, offset, protections[access]))
		return MICA_ERROR_HOST_MEMORY;
	assign(address, size, memory, offset, access);
	return MICA_OK;
}

enum mica_status mica_virtual_unmap(const void *address, size_t size)
{
	guard(mutex, &lock);
	enum mica_status status = isolate(address, size);

	if (status)
		return status;
	if (mmap((void *)address, size, PROT_NONE, RESERVE_FLAGS | MAP_FIXED, -1, 0) == MAP_FAILED)
		return MICA_ERROR_HOST_MEMORY;
	assign(address, size, NULL, 0, MICA_ACCESS_NONE);
	return MICA_OK;
}

enum mica_status mica_virtual_protect(const void *address, size_t size, enum mica_access access)
{
	guard(mutex, &lock);
	enum mica_status status = isolate(address, size);

	if (status)
		return status;
	for_each_run(run, address, size) {
		if (run->physical && mprotect(run->address, run->size, protections[access]))
			return MICA_ERROR_HOST_MEMORY;
		run->access = access;
	}
	return MICA_OK;
}

enum mica_status mica_virtual_access(const void *address, size_t size, enum mica_access *access,
				     size_t *same_bytes)
{
	guard(mutex, &lock);
	if (!is_reserved(address, size))
		return MICA_ERROR_INVALID;
	*access = run_at(address)->access;
	for_each_run(run, address, size) {
		if (run->access != *access)
			break;
		*same_bytes = MIN(size, (size_t)(end_of(run) - (char *)address));
	}
	return MICA_OK;
}

bool mica_virtual_find(const void *address, struct mica_mapping *mapping)
{
	guard(mutex, &lock);
	const struct mica_mapping *run = run_at(address);

	if (!run || !run->physical)
		return false;
	*mapping = *run;
	return true;
}
