// SPDX-License-Identifier: MIT
/*
 * A 32-bit process that takes a batch from creation to its memory fence, on the render node that is
 * its standard input. It exits with 0, or with the number of the step that failed.
 */
#include <asm/unistd.h>

#include "uapi/mica_drm.h"

#define BOUND_AT 0x123400000000ull
#define POINTER(pointer) ((__u64)(unsigned long)(pointer))

static long system_call(long number, long first, long second, long third)
{
	long result;

	__asm__ volatile("int $0x80"
			 : "=a"(result)
			 : "a"(number), "b"(first), "c"(second), "d"(third)
			 : "memory");
	return result;
}

static void step(int holds)
{
	static int steps;

	steps++;
	if (!holds)
		system_call(__NR_exit, steps, 0, 0);
}

static void call(unsigned long request, void *argument)
{
	step(!system_call(__NR_ioctl, 0, request, (long)argument));
}

/* The file is the 64-bit parent's, which has bound a batch at BOUND_AT. */
void _start(void)
{
	static struct drm_mica_device_info info;
	static struct drm_mica_query query = { DRM_MICA_QUERY_DEVICE, sizeof(info) };
	static struct drm_mica_gem_create ring = { sizeof(struct mica_work_ring) };
	static struct drm_mica_context_create create;
	static struct drm_mica_submit submit = { .batch = BOUND_AT };
	static struct drm_mica_memory_fence fence = { BOUND_AT + 64, 32, ~0ull, 4, MI_EQUAL };
	static struct drm_mica_wait wait = { { 0, 1, sizeof(fence) }, DRM_MICA_FOREVER };
	static struct drm_mica_context_state state;

	query.pointer = POINTER(&info);
	call(DRM_IOCTL_MICA_QUERY, &query);
	step(query.size == sizeof(info) && info.ring_bytes == sizeof(struct mica_work_ring));

	call(DRM_IOCTL_MICA_GEM_CREATE, &ring);
	create.ring_handle = ring.handle;
	call(DRM_IOCTL_MICA_CONTEXT_CREATE, &create);
	submit.context = create.context;
	call(DRM_IOCTL_MICA_SUBMIT, &submit);
	wait.fences.pointer = POINTER(&fence);
	call(DRM_IOCTL_MICA_WAIT, &wait);

	state.context = create.context;
	call(DRM_IOCTL_MICA_CONTEXT_STATE, &state);
	step(submit.sequence == 1 && state.submitted == 1);
	system_call(__NR_exit, 0, 0, 0);
}
