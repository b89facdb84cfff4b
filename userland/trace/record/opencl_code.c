// SPDX-License-Identifier: MIT
/* Getting back from the driver the code of a program that it has built or linked. */
#include <string.h>

#include "trace/record/opencl_internal.h"

/* Once a specialization constant is set, another driver's IL no longer shows what will run. */
static _Atomic bool has_specialised;

/* The answer to a query of @program, for free(). NULL if it is empty. */
static void *query(cl_program program, cl_program_info name, size_t *size)
{
	void *answer;

	if (opencl_below.clGetProgramInfo(program, name, 0, NULL, size) || !*size)
		return NULL;
	answer = malloc(*size);
	if (answer && !opencl_below.clGetProgramInfo(program, name, *size, answer, NULL))
		return answer;
	free(answer);
	return NULL;
}

static bool is_ours(cl_device_id device)
{
	char name[sizeof("mica")] = "";
	cl_platform_id platform;

	return !opencl_below.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(platform),
					     &platform, NULL) &&
	       !opencl_below.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof(name), name,
					       NULL) &&
	       !strncmp(name, "mica", sizeof(name));
}

/* The binary for the device at @index among the program's @count. */
static uint64_t record_binary(struct recorder *recorder, cl_program program, size_t index,
			      size_t count)
{
	size_t bytes, *sizes = query(program, CL_PROGRAM_BINARY_SIZES, &bytes);
	void **binaries = calloc(count, sizeof(*binaries));
	void *binary = sizes && sizes[index] && binaries ? malloc(sizes[index]) : NULL;
	uint64_t number = 0;

	if (binary) {
		binaries[index] = binary;
		if (!opencl_below.clGetProgramInfo(program, CL_PROGRAM_BINARIES,
						   count * sizeof(*binaries), binaries, NULL))
			number = record_reach(recorder, binary, sizes[index], NULL);
	}
	free(binary);
	free(binaries);
	free(sizes);
	return number;
}

static uint64_t record_input(struct recorder *recorder, cl_program program, const char *options)
{
	size_t size;
	char *code = query(program, CL_PROGRAM_SOURCE, &size);
	uint64_t number = 0;

	if (code && *code) {
		size = strnlen(code, size);
	} else {
		free(code);
		code = has_specialised ? NULL : query(program, CL_PROGRAM_IL, &size);
	}
	if (code)
		number = record_reach(recorder, code, size, options);
	free(code);
	return number;
}

uint64_t opencl_record_reach(struct recorder *recorder, const struct traced_call *call)
{
	/* The two calls have their devices and their options in the same places. */
	const cl_device_id *chosen = (const cl_device_id *)call->arguments[2];
	const char *options = (const char *)call->arguments[3];
	bool is_link = call->id == ID_clLinkProgram;
	cl_program program = (cl_program)(is_link ? call->returned : call->arguments[0]);
	size_t bytes, index = 0;
	cl_device_id *devices = query(program, CL_PROGRAM_DEVICES, &bytes);
	uint64_t number = 0;

	if (!devices)
		return 0;
	while (chosen && index + 1 < bytes / sizeof(*devices) && devices[index] != *chosen)
		index++;
	if (is_ours(devices[index]))
		number = record_binary(recorder, program, index, bytes / sizeof(*devices));
	else if (!is_link)
		number = record_input(recorder, program, options);
	free(devices);
	return number;
}

void opencl_specialise(void *target, struct traced_call *call)
{
	has_specialised = true;
	opencl_forward(target, call);
}
