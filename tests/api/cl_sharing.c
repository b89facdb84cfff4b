// SPDX-License-Identifier: MIT
/* Semaphores, and what the module lets OpenCL share: sync files and dma-bufs. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness/opencl.h"
#include "uapi/mica_drm.h"

#define BINARY CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR

static cl_semaphore_khr make_semaphore(const cl_semaphore_properties_khr *properties)
{
	clCreateSemaphoreWithPropertiesKHR_fn create =
		extension_function("clCreateSemaphoreWithPropertiesKHR");

	return create_checked(create, cl.context, properties);
}

static void release_semaphore(cl_semaphore_khr semaphore)
{
	clReleaseSemaphoreKHR_fn release = extension_function("clReleaseSemaphoreKHR");

	assert_cl(release(semaphore));
}

static void enqueue_signal(cl_command_queue queue, cl_semaphore_khr semaphore)
{
	clEnqueueSignalSemaphoresKHR_fn signal = extension_function("clEnqueueSignalSemaphoresKHR");

	assert_cl(signal(queue, 1, &semaphore, NULL, NO_EVENTS));
}

static void enqueue_wait(cl_command_queue queue, cl_semaphore_khr semaphore)
{
	clEnqueueWaitSemaphoresKHR_fn wait = extension_function("clEnqueueWaitSemaphoresKHR");

	assert_cl(wait(queue, 1, &semaphore, NULL, NO_EVENTS));
}

static void semaphore_orders_two_queues_whichever_side_comes_first(void **state)
{
	cl_semaphore_khr semaphore = make_semaphore((cl_semaphore_properties_khr[]){ BINARY, 0 });
	cl_command_queue producer = open_queue(0);
	cl_mem buffer = make_buffer(4, NULL);

	(void)state;
	for (cl_int round = 1; round <= 4; round++) {
		cl_event gate = create_checked(clCreateUserEvent, cl.context);
		cl_int seen = 0;

		assert_cl(clEnqueueFillBuffer(producer, buffer, &round, 4, 0, 4, 1, &gate, NULL));
		if (round % 2)
			enqueue_signal(producer, semaphore);
		enqueue_wait(cl.queue, semaphore);
		assert_cl(clEnqueueReadBuffer(cl.queue, buffer, CL_FALSE, 0, 4, &seen, NO_EVENTS));
		if (round % 2 == 0)
			enqueue_signal(producer, semaphore);
		assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
		assert_cl(clFinish(cl.queue));
		assert_int_equal(seen, round);
		clReleaseEvent(gate);
	}
	release_semaphore(semaphore);
	clReleaseMemObject(buffer);
	clReleaseCommandQueue(producer);
}

static void sync_file_carries_a_signal_on_the_module_only(void **state)
{
	const cl_semaphore_properties_khr exportable[] = { BINARY,
							   CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR,
							   CL_SEMAPHORE_HANDLE_SYNC_FD_KHR, 0, 0 };
	clCreateSemaphoreWithPropertiesKHR_fn create =
		extension_function("clCreateSemaphoreWithPropertiesKHR");
	clGetSemaphoreHandleForTypeKHR_fn export =
		extension_function("clGetSemaphoreHandleForTypeKHR");
	struct pollfd file = { .events = POLLIN };
	cl_semaphore_khr source, copy;

	(void)state;
	if (!has_extension("cl_khr_external_semaphore_sync_fd")) {
		assert_create_fails(CL_INVALID_PROPERTY, create, cl.context, exportable);
		return;
	}
	source = make_semaphore(exportable);
	enqueue_signal(cl.queue, source);
	assert_cl(export(source, cl.device, CL_SEMAPHORE_HANDLE_SYNC_FD_KHR, sizeof(int), &file.fd,
			 NULL));
	assert_int_equal(poll(&file, 1, -1), 1);
	assert_int_equal(file.revents, POLLIN);
	copy = make_semaphore((cl_semaphore_properties_khr[]){
		BINARY, CL_SEMAPHORE_HANDLE_SYNC_FD_KHR, file.fd, 0 });
	enqueue_wait(cl.queue, copy);
	assert_cl(clFinish(cl.queue));
	release_semaphore(source);
	release_semaphore(copy);
}

static int open_render_node(void)
{
	for (int minor = 128; minor < 192; minor++) {
		char path[32], name[8] = "";
		struct drm_version version = { .name_len = sizeof(name) - 1, .name = name };
		int fd;

		snprintf(path, sizeof(path), "/dev/dri/renderD%d", minor);
		fd = open(path, O_RDWR | O_CLOEXEC);
		if (fd < 0)
			continue;
		if (ioctl(fd, DRM_IOCTL_VERSION, &version) == 0 && strcmp(name, "mica") == 0)
			return fd;
		close(fd);
	}
	fail_msg("the module has no render node");
	return -1;
}

static int make_dma_buf(size_t size)
{
	struct drm_mica_gem_create object = { .size = size };
	struct drm_prime_handle prime = { .flags = DRM_CLOEXEC | DRM_RDWR };
	int node = open_render_node();

	assert_int_equal(ioctl(node, DRM_IOCTL_MICA_GEM_CREATE, &object), 0);
	prime.handle = object.handle;
	assert_int_equal(ioctl(node, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime), 0);
	close(node);
	return prime.fd;
}

static void dma_buf_shares_its_bytes_on_the_module_only(void **state)
{
	clEnqueueAcquireExternalMemObjectsKHR_fn acquire =
		extension_function("clEnqueueAcquireExternalMemObjectsKHR");
	clEnqueueReleaseExternalMemObjectsKHR_fn release =
		extension_function("clEnqueueReleaseExternalMemObjectsKHR");
	cl_mem_properties properties[] = { CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, -1, 0 };
	const size_t size = 4096;
	cl_int *words;
	cl_mem buffer;

	(void)state;
	assert_create_fails(CL_INVALID_PROPERTY, clCreateBufferWithProperties, cl.context,
			    properties, 0, size, NULL);
	if (!has_extension("cl_khr_external_memory_dma_buf"))
		return;
	properties[1] = make_dma_buf(size);
	words = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)properties[1], 0);
	assert_ptr_not_equal(words, MAP_FAILED);
	words[0] = 42;
	assert_create_fails(CL_INVALID_PROPERTY, clCreateBufferWithProperties, cl.context,
			    properties, 0, 2 * size, NULL);
	buffer =
		create_checked(clCreateBufferWithProperties, cl.context, properties, 0, size, NULL);
	assert_cl(acquire(cl.queue, 1, &buffer, NO_EVENTS));
	assert_cl(clEnqueueCopyBuffer(cl.queue, buffer, buffer, 0, 4, 4, NO_EVENTS));
	assert_cl(release(cl.queue, 1, &buffer, NO_EVENTS));
	assert_cl(clFinish(cl.queue));
	assert_int_equal(words[1], 42);
	munmap(words, size);
	clReleaseMemObject(buffer);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(semaphore_orders_two_queues_whichever_side_comes_first),
		cmocka_unit_test(sync_file_carries_a_signal_on_the_module_only),
		cmocka_unit_test(dma_buf_shares_its_bytes_on_the_module_only),
	};

	return run_opencl_tests(tests, argc, argv);
}
