// SPDX-License-Identifier: MIT
/*
 * scenes right|wrong [MODULE [OPTIONS]]: uses of memory that are bugs, or are not, because of what
 * the host does. Each has a kernel of its own name, so that findings tell which it was. With a
 * module of tests/spirv/, only the scene for Level Zero runs.
 */
#include <stdio.h>
#include <sys/mman.h>

#include "tests/api/harness/level_zero.h"
#include "tests/api/harness/opencl.h"

#define ITEMS 64
#define BYTES (ITEMS * sizeof(int))

static bool wrong;
static cl_program program;
static cl_mem sink;
static int values[2 * ITEMS];

static const char source[] =
	"#define ID get_global_id(0)\n"
	"#define READS(name) kernel void name(global int *to, global int *from) { to[ID] = from[ID]; }\n"
	"#define WRITES(name) kernel void name(global int *to, global int *from) { from[ID] = 1; }\n"
	"READS(written_in_part) READS(filled_in_part) READS(mapped_in_part) READS(copied_hole)\n"
	"READS(rectangle) READS(released_buffer) READS(freed_svm) READS(svm_set_by_host)\n"
	"READS(host_pointer) WRITES(sub_buffer) WRITES(read_only_svm) WRITES(read_only_pages)\n"
	"kernel void aliased(global int *to, global int *from) { to[ID] = from[ID ^ 1] + ID; }\n"
	"kernel void followed(global int *to, global ulong *from)\n"
	"{ to[ID] = ((global int *)*from)[ID]; }\n"
	"kernel void chained(global int *to, int turn) { to[ID ^ turn] += ID; }\n"
	"kernel void painted(write_only image1d_buffer_t image) { write_imagei(image, ID, 1); }\n"
	/* Never run: with so many reads, the compiler keeps the builtin out of line. */
	"#define READ(n) read_imagef(image, sampler, (float2)(n, ID))\n"
	"kernel void sampled(global float4 *to, read_only image2d_t image, sampler_t sampler)\n"
	"{ to[ID] = READ(0) + READ(1) + READ(2) + READ(3) + READ(4); }\n"
	"READS(image_over_buffer)\n";

static cl_mem new_buffer(size_t size)
{
	return create_checked(clCreateBuffer, cl.context, 0, size, NULL);
}

static cl_kernel kernel_for(const char *name)
{
	cl_kernel kernel = create_checked(clCreateKernel, program, name);

	set_argument(kernel, 0, sink);
	return kernel;
}

static void run_on_buffer(const char *name, cl_mem buffer)
{
	cl_kernel kernel = kernel_for(name);

	set_argument(kernel, 1, buffer);
	run_kernel(kernel, ITEMS, 16);
}

static void run_on_pointer(const char *name, void *pointer)
{
	cl_kernel kernel = kernel_for(name);

	assert_cl(clSetKernelArgSVMPointer(kernel, 1, pointer));
	run_kernel(kernel, ITEMS, 16);
}

static cl_mem buffer_with(size_t written)
{
	cl_mem buffer = new_buffer(BYTES);

	assert_cl(clEnqueueWriteBuffer(cl.queue, buffer, CL_TRUE, 0, written, values, NO_EVENTS));
	return buffer;
}

static void written_in_part(void)
{
	run_on_buffer(__func__, buffer_with(BYTES - wrong));
}

static void filled_in_part(void)
{
	cl_mem buffer = new_buffer(BYTES);

	assert_cl(clEnqueueFillBuffer(cl.queue, buffer, values, sizeof(int), wrong * sizeof(int),
				      BYTES - wrong * sizeof(int), NO_EVENTS));
	run_on_buffer(__func__, buffer);
}

static void mapped_in_part(void)
{
	cl_mem buffer = new_buffer(BYTES);
	int *map = create_checked(clEnqueueMapBuffer, cl.queue, buffer, CL_TRUE, CL_MAP_WRITE, 0,
				  BYTES, NO_EVENTS);

	for (int i = 0; i < ITEMS; i++)
		if (!wrong || i != 10)
			map[i] = i;
	assert_cl(clEnqueueUnmapMemObject(cl.queue, buffer, map, NO_EVENTS));
	run_on_buffer(__func__, buffer);
}

static void copied_hole(void)
{
	cl_mem copy = buffer_with(BYTES);

	run_on_buffer(__func__, copy);
	assert_cl(clEnqueueCopyBuffer(cl.queue, buffer_with(BYTES / 2), copy, 0, 8,
				      BYTES / 2 + wrong * sizeof(int), NO_EVENTS));
	run_on_buffer(__func__, copy);
}

static void rectangle(void)
{
	const size_t origin[3] = { 0 }, region[3] = { BYTES / 4 - wrong * sizeof(int), 4, 1 };
	cl_mem buffer = new_buffer(BYTES);

	assert_cl(clEnqueueWriteBufferRect(cl.queue, buffer, CL_TRUE, origin, origin, region,
					   BYTES / 4, 0, 0, 0, values, NO_EVENTS));
	run_on_buffer(__func__, buffer);
}

static void image_over_buffer(void)
{
	const cl_image_format format = { CL_R, CL_SIGNED_INT32 };
	const cl_image_desc desc = { .image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER,
				     .image_width = ITEMS,
				     .buffer = new_buffer(BYTES) };
	cl_kernel kernel = create_checked(clCreateKernel, program, "painted");

	set_argument(kernel, 0, create_checked(clCreateImage, cl.context, 0, &format, &desc, NULL));
	run_kernel(kernel, ITEMS - wrong, 1);
	run_on_buffer(__func__, desc.buffer);
}

static void released_buffer(void)
{
	cl_kernel kernel = kernel_for(__func__);
	cl_mem buffer = buffer_with(BYTES);

	set_argument(kernel, 1, buffer);
	if (wrong)
		assert_cl(clReleaseMemObject(buffer));
	buffer_with(BYTES);
	assert_cl(clEnqueueNDRangeKernel(cl.queue, kernel, 1, NULL, &(size_t){ ITEMS }, NULL,
					 NO_EVENTS));
	if (!wrong)
		assert_cl(clReleaseMemObject(buffer));
	assert_cl(clFinish(cl.queue));
}

static int *svm_with(cl_svm_mem_flags flags, size_t written)
{
	return memset(clSVMAlloc(cl.context, flags | CL_MEM_SVM_FINE_GRAIN_BUFFER, BYTES, 0), 0,
		      written);
}

static void freed_svm(void)
{
	int *memory = svm_with(0, BYTES);

	if (wrong)
		clSVMFree(cl.context, memory);
	svm_with(0, BYTES);
	run_on_pointer(__func__, memory);
}

static void svm_set_by_host(void)
{
	run_on_pointer(__func__, svm_with(0, BYTES - wrong * sizeof(int)));
}

static void read_only_svm(void)
{
	run_on_pointer(__func__, svm_with(wrong ? CL_MEM_READ_ONLY : 0, BYTES));
}

static void read_only_pages(void)
{
	run_on_pointer(__func__, mmap(NULL, BYTES, PROT_READ | (wrong ? 0 : PROT_WRITE),
				      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

/* Through a pointer in a buffer: into the application's own memory, and then into an allocation. */
static void followed(void)
{
	int *pointers[] = { values, svm_with(0, BYTES) + wrong };

	for (size_t i = 0; i < COUNT_OF(pointers); i++)
		run_on_buffer(__func__, make_buffer(sizeof(pointers[i]), &pointers[i]));
}

/* A buffer counts as aligned, wherever the memory behind it is. */
static void host_pointer(void)
{
	run_on_buffer(__func__, create_checked(clCreateBuffer, cl.context, CL_MEM_USE_HOST_PTR,
					       BYTES - wrong, (char *)values + 1));
}

static void sub_buffer(void)
{
	const cl_buffer_region region = { BYTES, BYTES - wrong * sizeof(int) };

	run_on_buffer(__func__, create_checked(clCreateSubBuffer, new_buffer(3 * BYTES), 0,
					       CL_BUFFER_CREATE_TYPE_REGION, &region));
}

static void aliased(void)
{
	run_on_buffer(__func__, wrong ? sink : buffer_with(BYTES));
}

/* Launches on two queues, ordered by events, and more of them than shadow memory has tags. */
static void chained(void)
{
	cl_command_queue queues[] = { cl.queue,
				      open_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) };
	cl_kernel kernel = kernel_for(__func__);
	cl_event last = NULL;

	for (int turn = 0; turn < 150; turn++) {
		cl_event before = last;

		set_argument(kernel, 1, turn % ITEMS);
		assert_cl(clEnqueueNDRangeKernel(queues[turn % 2], kernel, 1, NULL,
						 &(size_t){ ITEMS }, &(size_t){ 8 }, !!before,
						 before ? &before : NULL, &last));
	}
	assert_cl(clWaitForEvents(1, &last));
}

static void level_zero(const char *module, const char *options)
{
	const ze_device_mem_alloc_desc_t desc = { ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC };
	ze_command_list_handle_t list;
	ze_module_desc_t module_desc;
	ze_kernel_handle_t kernel;
	void *memory;

	level_zero_setup(NULL);
	module_desc = spirv_module(module);
	module_desc.pBuildFlags = options;
	kernel = kernel_in(make_module(module_desc), "add");
	list = make_list(COMPUTE_GROUP);
	assert_ze(zeMemAllocDevice(ze.context, &desc, BYTES, 0, ze.device, &memory));
	assert_ze(zeCommandListAppendMemoryFill(list, memory, values, 1, BYTES, ZE_NO_EVENTS));
	assert_ze(zeCommandListAppendBarrier(list, ZE_NO_EVENTS));
	set_ze_argument(kernel, 0, (int *)memory + wrong);
	set_ze_argument(kernel, 1, 1);
	assert_ze(zeKernelSetGroupSize(kernel, ITEMS / 2, 1, 1));
	assert_ze(zeCommandListAppendLaunchKernel(list, kernel, GROUPS(2), ZE_NO_EVENTS));
	run_list(list, COMPUTE_GROUP);
	if (wrong)
		assert_ze(zeMemFree(ze.context, memory));
	launch_and_wait(kernel, 1, 1);
}

int main(int argc, char **argv)
{
	static void (*const scenes[])(void) = {
		written_in_part, filled_in_part,    mapped_in_part,  copied_hole,
		rectangle,	 image_over_buffer, released_buffer, freed_svm,
		svm_set_by_host, read_only_svm,	    read_only_pages, followed,
		host_pointer,	 sub_buffer,	    aliased,	     chained,
	};

	if (argc < 2)
		return 2;
	wrong = strcmp(argv[1], "wrong") == 0;
	level_zero(argc > 2 ? argv[2] : "kernels", argc > 3 ? argv[3] : "");
	if (argc > 2)
		return 0;
	opencl_setup(NULL);
	program = build_program(source, "");
	sink = make_buffer(BYTES, NULL);
	for (size_t i = 0; i < COUNT_OF(scenes); i++)
		scenes[i]();
	return 0;
}
