// SPDX-License-Identifier: MIT
#include "runtime/virtual_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/udmabuf.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/list.h"
#include "runtime/inject.h"
#include "runtime/memory.h"

#define RESERVE_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

struct reservation {
	struct list_head link;
	struct mica_memory *memory;
};

static const int protections[] = {
	[MICA_ACCESS_NONE] = PROT_NONE,
	[MICA_ACCESS_READ_WRITE] = PROT_READ | PROT_WRITE,
	[MICA_ACCESS_READ] = PROT_READ,
};

DEFINE_FORK_SAFE_MUTEX(lock, FORK_OUTER_LOCK);
static struct list_head reservations = LIST_INITIALIZER(reservations);
/* A tsearch() tree of mappings, with or without memory, that cover each reservation exactly. */
static void *runs;

static void release_physical(struct mica_object *object)
{
	struct mica_physical_memory *memory =
		container_of(object, struct mica_physical_memory, object);

	if (memory->fd >= 0)
		close(memory->fd);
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

static bool is_dma_buf(int fd)
{
	struct statfs system;

	return fd >= 0 && !fstatfs(fd, &system) && system.f_type == DMA_BUF_MAGIC;
}

enum mica_status mica_physical_create(struct mica_gpu *gpu, size_t size, int fd,
				      struct mica_physical_memory **result)
{
	struct mica_physical_memory *memory;

	if (mica_inject(MICA_INJECT_ALLOCATION) || size > mica_gpu_get()->memory_bytes)
		return MICA_ERROR_DEVICE_MEMORY;
	if (fd >= 0 && lseek(fd, 0, SEEK_END) < (off_t)size)
		return MICA_ERROR_INVALID;
	memory = malloc(sizeof(*memory));
	if (!memory)
		return MICA_ERROR_HOST_MEMORY;
	*memory = (struct mica_physical_memory){ .fd = fd < 0 ? new_file(size) :
								fcntl(fd, F_DUPFD_CLOEXEC, 0),
						 .is_dma_buf = is_dma_buf(fd),
						 .size = size,
						 .gpu = gpu };
	mica_object_init(&memory->object, release_physical);
	if (memory->fd < 0) {
		release_physical(&memory->object);
		return MICA_ERROR_RESOURCES;
	}
	*result = memory;
	return MICA_OK;
}

/* The module's own buffers will not do: their pages cannot be mapped or protected in part. */
int mica_physical_dma_buf(const struct mica_physical_memory *memory)
{
	struct udmabuf_create request = { .memfd = memory->fd,
					  .flags = UDMABUF_FLAGS_CLOEXEC,
					  .size = memory->size };
	int maker = open("/dev/udmabuf", O_RDWR | O_CLOEXEC), fd;

	if (maker < 0)
		return -errno;
	/* Linux insists on the seal. If it cannot be set, the ioctl says so. */
	fcntl(memory->fd, F_ADD_SEALS, F_SEAL_SHRINK);
	fd = ioctl(maker, UDMABUF_CREATE, &request);
	if (fd < 0)
		fd = -errno;
	close(maker);
	return fd;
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

static void free_reservation(struct reservation *reservation)
{
	char *start = reservation->memory->address, *at = start;
	size_t size = reservation->memory->desc.size;

	for (struct mica_mapping *run; at < start + size && (run = run_at(at)); remove_run(run))
		at = end_of(run);
	mica_memory_free(reservation->memory);
	munmap(start, size);
	list_del(&reservation->link);
	free(reservation);
}

enum mica_status mica_virtual_reserve(void *owner, const void *hint, size_t size, void **address)
{
	struct mica_memory_desc desc = { .kind = MICA_MEMORY_RESERVED,
					 .size = size,
					 .owner = owner };
	void *start = mmap((void *)hint, size, PROT_NONE, RESERVE_FLAGS, -1, 0);
	struct reservation *reservation;
	bool added;

	if (start == MAP_FAILED)
		return MICA_ERROR_DEVICE_MEMORY;
	reservation = malloc(sizeof(*reservation));
	if (!reservation || mica_memory_wrap(&desc, start, &reservation->memory)) {
		free(reservation);
		munmap(start, size);
		return MICA_ERROR_HOST_MEMORY;
	}
	pthread_mutex_lock(&lock);
	list_add(&reservation->link, &reservations);
	added = add_run(&(struct mica_mapping){
		.address = start, .size = size, .id = reservation->memory->id });
	if (added)
		*address = start;
	else
		free_reservation(reservation);
	pthread_mutex_unlock(&lock);
	return added ? MICA_OK : MICA_ERROR_HOST_MEMORY;
}

enum mica_status mica_virtual_free(const void *address, size_t size)
{
	enum mica_status status = MICA_ERROR_INVALID;
	struct reservation *reservation;

	pthread_mutex_lock(&lock);
	list_for_each_entry(reservation, &reservations, link) {
		if (reservation->memory->address == address &&
		    reservation->memory->desc.size == size) {
			free_reservation(reservation);
			status = MICA_OK;
			break;
		}
	}
	pthread_mutex_unlock(&lock);
	return status;
}

void mica_virtual_free_owned(const void *owner)
{
	struct reservation *reservation, *after;

	pthread_mutex_lock(&lock);
	list_for_each_entry_safe(reservation, after, &reservations, link)
		if (reservation->memory->desc.owner == owner)
			free_reservation(reservation);
	pthread_mutex_unlock(&lock);
}

/*
 * DRM finds a dma-buf's page by its distance from the start of the mapping, which changes when a part
 * is protected or unmapped. So all its pages are faulted in at once, and then they stay.
 */
static bool map_pages(void *address, size_t size, const struct mica_physical_memory *memory,
		      size_t offset, int protection)
{
	if (mmap(address, size, memory->is_dma_buf ? PROT_READ : protection, MAP_SHARED | MAP_FIXED,
		 memory->fd, (off_t)offset) == MAP_FAILED)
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
	enum mica_status status = MICA_OK;

	if (offset > memory->size || size > memory->size - offset)
		return MICA_ERROR_INVALID;
	pthread_mutex_lock(&lock);
	for_each_run(run, address, size)
		if (run->physical)
			status = MICA_ERROR_INVALID;
	status = status ?: isolate(address, size);
	if (!status && !map_pages((void *)address, size, memory, offset, protections[access]))
		status = MICA_ERROR_HOST_MEMORY;
	if (!status)
		assign(address, size, memory, offset, access);
	pthread_mutex_unlock(&lock);
	return status;
}

enum mica_status mica_virtual_unmap(const void *address, size_t size)
{
	enum mica_status status;

	pthread_mutex_lock(&lock);
	status = isolate(address, size);
	if (!status &&
	    mmap((void *)address, size, PROT_NONE, RESERVE_FLAGS | MAP_FIXED, -1, 0) == MAP_FAILED)
		status = MICA_ERROR_HOST_MEMORY;
	if (!status)
		assign(address, size, NULL, 0, MICA_ACCESS_NONE);
	pthread_mutex_unlock(&lock);
	return status;
}

enum mica_status mica_virtual_protect(const void *address, size_t size, enum mica_access access)
{
	enum mica_status status;

	pthread_mutex_lock(&lock);
	status = isolate(address, size);
	for_each_run(run, address, size) {
		if (!status && run->physical &&
		    mprotect(run->address, run->size, protections[access]))
			status = MICA_ERROR_HOST_MEMORY;
		if (!status)
			run->access = access;
	}
	pthread_mutex_unlock(&lock);
	return status;
}

enum mica_status mica_virtual_access(const void *address, size_t size, enum mica_access *access,
				     size_t *same_bytes)
{
	bool reserved;

	pthread_mutex_lock(&lock);
	reserved = is_reserved(address, size);
	if (reserved) {
		*access = run_at(address)->access;
		for_each_run(run, address, size) {
			if (run->access != *access)
				break;
			*same_bytes = MIN(size, (size_t)(end_of(run) - (char *)address));
		}
	}
	pthread_mutex_unlock(&lock);
	return reserved ? MICA_OK : MICA_ERROR_INVALID;
}

bool mica_virtual_find(const void *address, struct mica_mapping *mapping)
{
	const struct mica_mapping *run;
	bool mapped;

	pthread_mutex_lock(&lock);
	run = run_at(address);
	mapped = run && run->physical;
	if (mapped)
		*mapping = *run;
	pthread_mutex_unlock(&lock);
	return mapped;
}
