// SPDX-License-Identifier: MIT
/*
 * reach source|binary|linked|il FILE OPTIONS KERNEL[=host|device]...: build FILE in that way, and for
 * each kernel launch it, wait, and launch it again. A kernel takes a buffer that holds an address of
 * the host's, and two words of which the second is null or an address of that kind.
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>

#include "tests/trace/script.h"

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static int on_host[16];

static cl_program from_binary_of(cl_program built)
{
	unsigned char *binary;
	cl_program program;
	size_t size;

	CHECK(clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, NULL));
	CHECK(!(binary = malloc(size)));
	CHECK(clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof(binary), &binary, NULL));
	program = clCreateProgramWithBinary(context, 1, &device, &size,
					    (const unsigned char **)&binary, NULL, NULL);
	CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
	free(binary);
	return program;
}

static cl_program linked_with_library(cl_program program, const char *options)
{
	const char *source = "void report(int n) { if (n == 7) printf(\"seven\"); }";
	cl_program parts[] = { program,
			       clCreateProgramWithSource(context, 1, &source, NULL, NULL) };

	for (int i = 0; i < 2; i++)
		CHECK(clCompileProgram(parts[i], 0, NULL, options, 0, NULL, NULL, NULL, NULL));
	return clLinkProgram(context, 0, NULL, "", 2, parts, NULL, NULL, NULL);
}

static cl_program build(const char *how, const char *path, const char *options)
{
	static char code[1 << 16];
	FILE *file = fopen(path, "rb");
	cl_program program;
	size_t size;

	CHECK(!file);
	size = fread(code, 1, sizeof(code), file);
	fclose(file);
	if (!strcmp(how, "il"))
		program = clCreateProgramWithIL(context, code, size, NULL);
	else
		program =
			clCreateProgramWithSource(context, 1, &(const char *){ code }, &size, NULL);
	if (!strcmp(how, "linked"))
		return linked_with_library(program, options);
	CHECK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
	return strcmp(how, "binary") == 0 ? from_binary_of(program) : program;
}

static void *address_of_kind(const char *kind)
{
	clDeviceMemAllocINTEL_fn allocate;

	if (!kind)
		return NULL;
	if (!strcmp(kind, "host"))
		return on_host;
	allocate = clGetExtensionFunctionAddressForPlatform(platform, "clDeviceMemAllocINTEL");
	return allocate(context, device, NULL, sizeof(on_host), 0, NULL);
}

/* The trace shows the start of each as a query of the context. */
static void run_case(cl_program program, char *word)
{
	cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
	cl_kernel kernel = clCreateKernel(program, strsep(&word, "="), NULL);
	void *contents[4] = { on_host }, *words[2] = { NULL, address_of_kind(word) };
	cl_mem table =
		clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(contents), contents, NULL);

	CHECK(clGetContextInfo(context, CL_CONTEXT_NUM_DEVICES, 0, NULL, NULL));
	CHECK(clSetKernelArg(kernel, 0, sizeof(table), &table));
	CHECK(clSetKernelArg(kernel, 1, sizeof(words), words));
	for (int i = 0; i < 2; i++) {
		CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ 1 }, NULL, 0, NULL,
					     NULL));
		CHECK(clFinish(queue));
	}
}

int main(int argc, char **argv)
{
	cl_program program;

	CHECK(argc < 4);
	CHECK(clGetPlatformIDs(1, &platform, NULL));
	CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	program = build(argv[1], argv[2], argv[3]);
	for (int i = 4; i < argc; i++)
		run_case(program, argv[i]);
	return 0;
}
