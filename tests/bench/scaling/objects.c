// SPDX-License-Identifier: MIT
/* Rows for many OpenCL objects at once. */
#include <sched.h>
#include <stdatomic.h>

#include "rows.h"

#define PIECE 128
#define TILES_PER_ROW 256

/* Make @count objects by the expression @make of their number i, then @destroy each all[i]. */
#define MANY(count, make, destroy)                          \
	do {                                                \
		void **all = calloc(count, sizeof(void *)); \
		for (int i = 0; i < (count); i++)           \
			CHECK(!(all[i] = (make)));          \
		for (int i = 0; i < (count); i++)           \
			destroy;                            \
		free(all);                                  \
	} while (0)

static void buffers(int count)
{
	MANY(count, CREATE(clCreateBuffer, device.context, 0, PIECE, NULL),
	     clReleaseMemObject(all[i]));
}

static void sub_buffers(int count)
{
	cl_mem whole = CREATE(clCreateBuffer, device.context, 0, (size_t)count * PIECE, NULL);

	MANY(count,
	     CREATE(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
		    &(cl_buffer_region){ (size_t)i * PIECE, PIECE }),
	     clReleaseMemObject(all[i]));
	clReleaseMemObject(whole);
}

static void maps(int count, cl_map_flags flags, size_t stride)
{
	cl_mem whole = CREATE(clCreateBuffer, device.context, 0, (size_t)count * PIECE, NULL);

	MANY(count,
	     CREATE(clEnqueueMapBuffer, device.queue, whole, CL_FALSE, flags, i * stride, PIECE, 0,
		    NULL, NULL),
	     CHECK(clEnqueueUnmapMemObject(device.queue, whole, all[i], 0, NULL, NULL)));
	CHECK(clFinish(device.queue) || clReleaseMemObject(whole));
}

static void writing_maps(int count)
{
	maps(count, CL_MAP_WRITE, PIECE);
}

static void maps_of_one_place(int count)
{
	maps(count, CL_MAP_READ, 0);
}

static void image_maps(int count)
{
	const cl_image_desc desc = { CL_MEM_OBJECT_IMAGE2D, 2 * TILES_PER_ROW,
				     2 * (count / TILES_PER_ROW + 1) };
	cl_mem image = CREATE(clCreateImage, device.context, 0,
			      &(cl_image_format){ CL_R, CL_UNORM_INT8 }, &desc, NULL);
	size_t pitch;

	MANY(count,
	     CREATE(clEnqueueMapImage, device.queue, image, CL_FALSE, CL_MAP_WRITE,
		    (size_t[]){ i % TILES_PER_ROW * 2, i / TILES_PER_ROW * 2, 0 },
		    (size_t[]){ 2, 2, 1 }, &pitch, NULL, 0, NULL, NULL),
	     CHECK(clEnqueueUnmapMemObject(device.queue, image, all[i], 0, NULL, NULL)));
	CHECK(clFinish(device.queue) || clReleaseMemObject(image));
}

static void svm_allocations(int count)
{
	MANY(count, clSVMAlloc(device.context, 0, PIECE, 0), clSVMFree(device.context, all[i]));
}

static void kernel_objects(int count)
{
	MANY(count, CREATE(clCloneKernel, touch), clReleaseKernel(all[i]));
}

static cl_context context_with_memory(void)
{
	cl_context own = CREATE(clCreateContext, NULL, 1, &device.id, NULL, NULL);

	CHECK(!clSVMAlloc(own, 0, PIECE, 0));
	return own;
}

static void contexts(int count)
{
	MANY(count, context_with_memory(), clReleaseContext(all[i]));
}

static void CL_CALLBACK count_destruction(cl_mem memory, void *destroyed)
{
	++*(atomic_int *)destroyed;
}

static void buffers_released_in_flight(int count)
{
	cl_event gate = CREATE(clCreateUserEvent, device.context);
	atomic_int destroyed = 0;

	for (int i = 0; i < count; i++) {
		cl_mem own = CREATE(clCreateBuffer, device.context, 0, PIECE, NULL);

		CHECK(clSetMemObjectDestructorCallback(own, count_destruction, &destroyed) ||
		      clEnqueueFillBuffer(device.queue, own, &i, sizeof(i), 0, PIECE, 1, &gate,
					  NULL) ||
		      clReleaseMemObject(own));
	}
	CHECK(clSetUserEventStatus(gate, CL_COMPLETE) || clReleaseEvent(gate));
	while (destroyed < count)
		sched_yield();
}

const struct row object_rows[] = {
	{ "buffers", buffers, 10000 },
	{ "buffers with destructors, released in flight", buffers_released_in_flight, 10000 },
	{ "sub-buffers", sub_buffers, 10000 },
	{ "open maps of a buffer, for writing", writing_maps, 5000 },
	{ "open maps of one place", maps_of_one_place, 5000 },
	{ "open maps of an image's tiles", image_maps, 5000 },
	{ "SVM allocations", svm_allocations, 10000 },
	{ "kernel objects", kernel_objects, 10000 },
	{ "contexts with an allocation each", contexts, 1000 },
	{},
};
