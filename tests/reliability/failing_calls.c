// SPDX-License-Identifier: MIT
#include "failing_calls.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <pthread.h>
#include <search.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/handle_pool.h"
#include "runtime/program/build.h"
#include "runtime/submit/stream.h"

#define DRM_MAJOR 226

static atomic_long countdown, mapped_pages;
static _Atomic enum failing_calls chosen;
static _Thread_local bool building;
static const char *_Atomic failed;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks;
static long block_count;

void fail_call(long ordinal, enum failing_calls which)
{
	failed = NULL;
	chosen = which;
	countdown = ordinal;
}

const char *stop_failing(void)
{
	/* Another thread may be between its count and its name. */
	if (atomic_exchange(&countdown, 0) <= 0)
		while (!failed)
			sched_yield();
	return failed;
}

static bool fails(const char *name, int error)
{
	bool is_ioctl = !strncmp(name, "drm", strlen("drm")) || !strcmp(name, "ioctl") ||
			!strncmp(name, "io_uring", strlen("io_uring"));

	if ((chosen == IOCTL_CALLS && !is_ioctl) || (chosen == DEVICE_CALLS && building) ||
	    atomic_fetch_sub(&countdown, 1) != 1)
		return false;
	failed = name;
	errno = error;
	return true;
}

static int compare_addresses(const void *left, const void *right)
{
	return (left > right) - (left < right);
}

/* Inverted, so that LeakSanitizer does not take the table for a reference. */
static void *key_of(const void *block)
{
	return (void *)~(uintptr_t)block;
}

void *__real_tsearch(const void *key, void **root, __compar_fn_t compare);

static void *remember(void *block)
{
	pthread_mutex_lock(&lock);
	block_count += block && !tfind(key_of(block), &blocks, compare_addresses) &&
		       __real_tsearch(key_of(block), &blocks, compare_addresses);
	pthread_mutex_unlock(&lock);
	return block;
}

static void forget(void *block)
{
	pthread_mutex_lock(&lock);
	block_count -= tdelete(key_of(block), &blocks, compare_addresses) != NULL;
	pthread_mutex_unlock(&lock);
}

DIR *__real_opendir(const char *path);

/* The module's contexts and pages for the file that is open as @name, if that is its node. */
static long held_in_module(DIR *descriptors, const char *name)
{
	char path[PATH_MAX], line[128];
	struct stat status;
	long total = 0;
	FILE *file;

	if (fstatat(dirfd(descriptors), name, &status, 0) || major(status.st_rdev) != DRM_MAJOR)
		return 0;
	snprintf(path, sizeof(path), "/proc/self/fdinfo/%s", name);
	file = fopen(path, "r");
	while (fgets(line, sizeof(line), file)) {
		long number;

		if (sscanf(line, "mica-contexts: %ld", &number) == 1)
			total += number;
		else if (sscanf(line, "drm-total-memory: %ld KiB", &number) == 1)
			total += (number << 10) / PAGE_BYTES;
	}
	fclose(file);
	return total;
}

struct resources resources_held(void)
{
	struct resources held = { .mappings = mapped_pages };
	DIR *descriptors = __real_opendir("/proc/self/fd");

	for (const struct dirent *entry; (entry = readdir(descriptors)); held.descriptors++)
		held.in_module += held_in_module(descriptors, entry->d_name);
	closedir(descriptors);
	pthread_mutex_lock(&lock);
	held.blocks = block_count;
	pthread_mutex_unlock(&lock);
	return held;
}

/* build.mk wraps each function for which this file has a wrapper. */
#define FAILING(name, type, failure, error, parameters, ...)                         \
	type __real_##name parameters;                                               \
	type __wrap_##name parameters                                                \
	{                                                                            \
		return fails(#name, error) ? (failure) : __real_##name(__VA_ARGS__); \
	}
#define ALLOCATING(name, parameters, ...)                                                  \
	void *__real_##name parameters;                                                    \
	void *__wrap_##name parameters                                                     \
	{                                                                                  \
		return fails(#name, ENOMEM) ? NULL : remember(__real_##name(__VA_ARGS__)); \
	}

/* clang-format off */
ALLOCATING(malloc, (size_t size), size)
ALLOCATING(calloc, (size_t count, size_t size), count, size)
ALLOCATING(strdup, (const char *text), text)
ALLOCATING(strndup, (const char *text, size_t size), text, size)

FAILING(tsearch, void *, NULL, ENOMEM, (const void *key, void **root, __compar_fn_t compare), key, root, compare)
FAILING(memfd_create, int, -1, EMFILE, (const char *name, unsigned int flags), name, flags)
FAILING(eventfd, int, -1, EMFILE, (unsigned int value, int flags), value, flags)
FAILING(open, int, -1, EMFILE, (const char *path, int flags, int mode), path, flags, mode)
FAILING(opendir, DIR *, NULL, EMFILE, (const char *path), path)
FAILING(openat, int, -1, EMFILE, (int folder, const char *path, int flags, int mode), folder, path, flags, mode)
FAILING(mprotect, int, -1, ENOMEM, (void *address, size_t size, int protection), address, size, protection)
FAILING(fcntl, int, -1, EMFILE, (int fd, int command, long argument), fd, command, argument)
FAILING(mkostemp, int, -1, ENOSPC, (char *pattern, int flags), pattern, flags)
FAILING(write, ssize_t, -1, ENOSPC, (int fd, const void *bytes, size_t size), fd, bytes, size)
FAILING(ftruncate, int, -1, ENOSPC, (int fd, off_t size), fd, size)
FAILING(rename, int, -1, ENOSPC, (const char *from, const char *to), from, to)
FAILING(dlopen, void *, NULL, ENOMEM, (const char *path, int flags), path, flags)
FAILING(pthread_create, int, EAGAIN, EAGAIN,
	(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *data),
	thread, attributes, function, data)
FAILING(posix_spawn, int, EAGAIN, EAGAIN,
	(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
	 const posix_spawnattr_t *attributes, char *const *argv, char *const *environment),
	child, path, actions, attributes, argv, environment)
FAILING(io_uring_queue_init, int, -ENOMEM, ENOMEM, (unsigned int size, struct io_uring *ring, unsigned int flags), size, ring, flags)
FAILING(io_uring_submit, int, -EAGAIN, EAGAIN, (struct io_uring *ring), ring)
FAILING(io_uring_submit_and_wait, int, -EAGAIN, EAGAIN, (struct io_uring *ring, unsigned int count), ring, count)
FAILING(ioctl, int, -1, ENOMEM, (int fd, unsigned long request, void *argument), fd, request, argument)
FAILING(drmGetVersion, void *, NULL, ENOMEM, (int fd), fd)
FAILING(drmSyncobjCreate, int, -1, ENOMEM, (int fd, uint32_t flags, uint32_t *handle), fd, flags, handle)
FAILING(drmSyncobjImportSyncFile, int, -1, ENOMEM, (int fd, uint32_t handle, int file), fd, handle, file)
FAILING(drmSyncobjExportSyncFile, int, -1, EMFILE, (int fd, uint32_t handle, int *file), fd, handle, file)
FAILING(drmIoctl, int, -1, ENOMEM, (int fd, unsigned long request, void *argument), fd, request, argument)
FAILING(drmPrimeHandleToFD, int, -1, ENOMEM, (int fd, uint32_t handle, uint32_t flags, int *result), fd, handle, flags, result)
FAILING(drmPrimeFDToHandle, int, -1, ENOMEM, (int fd, int buffer, uint32_t *handle), fd, buffer, handle)
/* clang-format on */

__typeof__(mica_program_build) __real_mica_program_build;
enum mica_status __wrap_mica_program_build(const struct mica_build *build,
					   struct mica_program **program, char **log)
{
	enum mica_status status;

	building = true;
	status = __real_mica_program_build(build, program, log);
	building = false;
	return status;
}

/* A pool keeps the memory of a freed handle, so what counts is the handle. */
__typeof__(mica_handle_allocate) __real_mica_handle_allocate;
void *__wrap_mica_handle_allocate(struct handle_pool *pool, size_t size)
{
	struct handle_header *object =
		fails("malloc", ENOMEM) ? NULL : __real_mica_handle_allocate(pool, size);

	if (object)
		remember(object - 1);
	return object;
}

__typeof__(mica_handle_free) __real_mica_handle_free;
void __wrap_mica_handle_free(void *object)
{
	if (object)
		forget((struct handle_header *)object - 1);
	__real_mica_handle_free(object);
}

void __real_free(void *block);
void __wrap_free(void *block)
{
	forget(block);
	__real_free(block);
}

void *__real_realloc(void *block, size_t size);
void *__wrap_realloc(void *block, size_t size)
{
	if (fails("realloc", ENOMEM))
		return NULL;
	forget(block);
	return remember(__real_realloc(block, size));
}

void *__wrap_reallocarray(void *block, size_t count, size_t size)
{
	return __wrap_realloc(block, count * size);
}

void *__real_aligned_alloc(size_t alignment, size_t size);
void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
	void *block = fails("aligned_alloc", ENOMEM) ? NULL : __real_aligned_alloc(alignment, size);

	/* Tags point to their stream, so this much of a banned one is kept on purpose. */
	return size == sizeof(struct stream) ? block : remember(block);
}

int __real_vasprintf(char **text, const char *format, va_list arguments);
int __wrap_vasprintf(char **text, const char *format, va_list arguments)
{
	int length = fails("asprintf", ENOMEM) ? -1 : __real_vasprintf(text, format, arguments);

	if (length >= 0)
		remember(*text);
	return length;
}

int __wrap_asprintf(char **text, const char *format, ...)
{
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = __wrap_vasprintf(text, format, arguments);
	va_end(arguments);
	return length;
}

void *__real_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset);
void *__wrap_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	void *map = fails("mmap", ENOMEM) ?
			    MAP_FAILED :
			    __real_mmap(address, size, protection, flags, fd, offset);

	if (map != MAP_FAILED && !(flags & MAP_FIXED))
		mapped_pages += DIV_ROUND_UP(size, PAGE_BYTES);
	return map;
}

int __real_munmap(void *address, size_t size);
int __wrap_munmap(void *address, size_t size)
{
	mapped_pages -= DIV_ROUND_UP(size, PAGE_BYTES);
	return __real_munmap(address, size);
}
