// SPDX-License-Identifier: MIT
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_ENABLE_BETA_EXTENSIONS
#include <CL/cl_ext.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "api/opencl/cl_perf_counters_mica.h"
#include "scenarios.h"

#define ITEMS 65536
/* More than fit on the stack. */
#define LONG_WAIT_LIST 20

#define OWN(kind, object, call) keep(&all, (object) = (call), clRelease##kind)
#define EXTENSION(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))

static const char *source =
	"kernel void add(global int *to, int amount) { to[get_global_id(0)] += amount; }";

static struct belongings all;
static cl_platform_id platform;
static cl_device_id device;
static cl_context context;

static bool begin(void)
{
	all.count = 0;
	return !clGetPlatformIDs(1, &platform, NULL) &&
	       !clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) &&
	       OWN(Context, context, clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
}

static bool build(cl_program *program, const char *options)
{
	return OWN(Program, *program, clCreateProgramWithSource(context, 1, &source, NULL, NULL)) &&
	       !clBuildProgram(*program, 0, NULL, options, NULL, NULL);
}

static bool owns_event(cl_int status, const cl_event *event)
{
	return !status && keep(&all, *event, clReleaseEvent);
}

static int finish_and_release(cl_command_queue queue)
{
	clFinish(queue);
	return clReleaseCommandQueue(queue);
}

static int open_and_release(cl_event gate)
{
	clSetUserEventStatus(gate, CL_COMPLETE);
	return clReleaseEvent(gate);
}

static bool make_queue(cl_command_queue *queue, cl_command_queue_properties properties)
{
	*queue = clCreateCommandQueue(context, device, properties, NULL);
	return keep(&all, *queue, finish_and_release);
}

static void CL_CALLBACK note_end(cl_event event, cl_int status, void *ended)
{
	*(atomic_bool *)ended = true;
}

static bool callback_runs(cl_event event, cl_event gate)
{
	static atomic_bool ended;

	ended = false;
	if (clSetEventCallback(event, CL_COMPLETE, note_end, &ended) ||
	    !expect(!clSetUserEventStatus(gate, CL_COMPLETE)))
		return false;
	while (!ended)
		sched_yield();
	return true;
}

bool opencl_commands(void)
{
	static cl_int results[ITEMS];
	const cl_int three = 3, four = 4;
	cl_event gate, filled, added, waits[LONG_WAIT_LIST];
	cl_command_queue ordered, unordered;
	cl_program program;
	cl_kernel kernel;
	cl_mem buffer;
	bool done =
		begin() && build(&program, NULL) &&
		OWN(Kernel, kernel, clCreateKernel(program, "add", NULL)) &&
		OWN(MemObject, buffer, clCreateBuffer(context, 0, sizeof(results), NULL, NULL)) &&
		make_queue(&ordered, CL_QUEUE_PROFILING_ENABLE) &&
		make_queue(&unordered, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) &&
		keep(&all, gate = clCreateUserEvent(context, NULL), open_and_release) &&
		!clSetKernelArg(kernel, 0, sizeof(buffer), &buffer) &&
		!clSetKernelArg(kernel, 1, sizeof(four), &four) &&
		owns_event(clEnqueueFillBuffer(unordered, buffer, &three, sizeof(three), 0,
					       sizeof(results), 1, &gate, &filled),
			   &filled);

	for (int i = 0; done && i < LONG_WAIT_LIST; i++)
		waits[i] = filled;
	results[ITEMS - 1] = 0;
	return release_all(
		&all, done && !clEnqueueMarkerWithWaitList(unordered, 0, NULL, NULL) &&
			      !clEnqueueBarrierWithWaitList(unordered, 0, NULL, NULL) &&
			      owns_event(clEnqueueNDRangeKernel(ordered, kernel, 1, NULL,
								&(size_t){ ITEMS }, NULL,
								LONG_WAIT_LIST, waits, &added),
					 &added) &&
			      callback_runs(added, gate) &&
			      !clEnqueueReadBuffer(unordered, buffer, CL_TRUE, 0, sizeof(results),
						   results, 1, &added, NULL) &&
			      expect(results[ITEMS - 1] == 7));
}

static int free_svm(void *address)
{
	clSVMFree(context, address);
	return 0;
}

static void CL_CALLBACK ignore_destruction(cl_mem memory, void *data)
{
}

static bool reload(cl_program program, cl_program *copy)
{
	static unsigned char binary[1 << 16];
	unsigned char *address = binary;
	size_t size;

	return !clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, NULL) &&
	       expect(size <= sizeof(binary)) &&
	       !clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(address), &address, NULL) &&
	       OWN(Program, *copy,
		   clCreateProgramWithBinary(context, 1, &device, &size,
					     (const unsigned char **)&address, NULL, NULL)) &&
	       !clBuildProgram(*copy, 0, NULL, NULL, NULL, NULL);
}

static bool make_counting_queue(cl_command_queue *queue)
{
	*queue = EXTENSION(clCreatePerfCountersCommandQueueINTEL)(
		context, device, CL_QUEUE_PROFILING_ENABLE,
		CL_PERF_CONFIGURATION_COMPUTE_BASIC_MICA, NULL);
	return keep(&all, *queue, finish_and_release);
}

bool opencl_objects(void)
{
	const cl_image_format format = { CL_R, CL_SIGNED_INT32 };
	const cl_image_desc desc = { CL_MEM_OBJECT_IMAGE2D, 2, 2 };
	const size_t origin[3] = { 0 }, region[3] = { 2, 2, 1 };
	cl_int pixels[4] = { 1, 2, 3, 4 }, *mapped, *shared;
	cl_mem image, buffer, part;
	cl_program program, copy;
	cl_kernel kernel, clone;
	cl_command_queue queue;
	cl_sampler sampler;
	bool done =
		begin() && build(&program, NULL) && reload(program, &copy) &&
		!clCreateKernelsInProgram(copy, 1, &kernel, NULL) &&
		keep(&all, kernel, clReleaseKernel) &&
		OWN(Kernel, clone, clCloneKernel(kernel, NULL)) &&
		OWN(Sampler, sampler, clCreateSamplerWithProperties(context, NULL, NULL)) &&
		OWN(MemObject, image,
		    clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &desc, pixels, NULL)) &&
		OWN(MemObject, buffer, clCreateBuffer(context, 0, 256, NULL, NULL)) &&
		OWN(MemObject, part,
		    clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
				      &(cl_buffer_region){ 128, sizeof(pixels) }, NULL)) &&
		!clSetMemObjectDestructorCallback(part, ignore_destruction, NULL) &&
		keep(&all, shared = clSVMAlloc(context, 0, sizeof(pixels), 0), free_svm) &&
		make_counting_queue(&queue) &&
		!clEnqueueCopyImageToBuffer(queue, image, part, origin, region, 0, 0, NULL, NULL) &&
		(mapped = clEnqueueMapBuffer(queue, part, CL_TRUE, CL_MAP_READ, 0, sizeof(pixels),
					     0, NULL, NULL, NULL)) &&
		!clEnqueueSVMMemcpy(queue, CL_FALSE, shared, mapped, sizeof(pixels), 0, NULL,
				    NULL) &&
		!clEnqueueUnmapMemObject(queue, part, mapped, 0, NULL, NULL) &&
		!clSetKernelArgSVMPointer(clone, 0, shared) &&
		!clSetKernelArg(clone, 1, sizeof(cl_int), &pixels[2]) &&
		!clEnqueueNDRangeKernel(queue, clone, 1, NULL, &(size_t){ 4 }, NULL, 0, NULL,
					NULL) &&
		!clFinish(queue) && expect(shared[3] == 7);

	return release_all(&all, done);
}

static bool make_semaphore(cl_semaphore_khr *semaphore, cl_semaphore_properties_khr name,
			   cl_semaphore_properties_khr value)
{
	const cl_semaphore_properties_khr properties[] = {
		CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, name, value, 0, 0
	};

	*semaphore = EXTENSION(clCreateSemaphoreWithPropertiesKHR)(context, properties, NULL);
	return keep(&all, *semaphore, EXTENSION(clReleaseSemaphoreKHR));
}

static bool signal_through_a_file(cl_command_queue queue)
{
	cl_semaphore_khr source, copy;
	int fd;

	if (!make_semaphore(&source, CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR,
			    CL_SEMAPHORE_HANDLE_SYNC_FD_KHR) ||
	    EXTENSION(clEnqueueSignalSemaphoresKHR)(queue, 1, &source, NULL, 0, NULL, NULL) ||
	    EXTENSION(clGetSemaphoreHandleForTypeKHR)(
		    source, device, CL_SEMAPHORE_HANDLE_SYNC_FD_KHR, sizeof(fd), &fd, NULL))
		return false;
	if (!make_semaphore(&copy, CL_SEMAPHORE_HANDLE_SYNC_FD_KHR, fd)) {
		expect(!close(fd));
		return false;
	}
	return !EXTENSION(clEnqueueWaitSemaphoresKHR)(queue, 1, &copy, NULL, 0, NULL, NULL) &&
	       !clFinish(queue);
}

/* Only the module has them. */
bool opencl_sync_files(void)
{
	cl_command_queue queue;
	char extensions[8192];
	bool done = begin() &&
		    !clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof(extensions), extensions,
				     NULL) &&
		    (!strstr(extensions, "cl_khr_external_semaphore_sync_fd") ||
		     (make_queue(&queue, 0) && signal_through_a_file(queue)));

	return release_all(&all, done);
}

/* Only as far as an object, which takes every path of the library and the least time. */
bool opencl_uncached_build(void)
{
	static unsigned int builds;
	cl_program program;
	char options[64];

	snprintf(options, sizeof(options), "-DBUILD=%d.%u", getpid(), builds++);
	return release_all(
		&all,
		begin() &&
			OWN(Program, program,
			    clCreateProgramWithSource(context, 1, &source, NULL, NULL)) &&
			!clCompileProgram(program, 0, NULL, options, 0, NULL, NULL, NULL, NULL));
}
