// SPDX-License-Identifier: MIT
#include "worker.h"

#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

/* Unmapped memory on each side of a buffer, to catch the accesses of inactive items. */
#define GUARD_BYTES (1 << 20)
/* Four elements of up to 32 bytes for each item. */
#define OUTPUT_BYTES (4 * 32 * MAX_ITEMS)
/* Enough for a kernel that is always hot to try the other grouping, lanes, constants and width. */
#define HOT_LAUNCHES 30

struct mailbox {
	struct test_case test;
	char message[1 << 16];
};

enum contents {
	RANDOM_BITS,
	FLOATS,
	DOUBLES,
	ZEROS
};

/* In the order of the kernel's parameters. Each size is a whole number of pages. */
static const struct buffer {
	const char *name;
	size_t size;
	enum contents contents;
} buffers[BUFFER_COUNT] = {
	{ "in_uchar", INPUT_ELEMENTS },
	{ "in_ushort", 2 * INPUT_ELEMENTS },
	{ "in_uint", 4 * INPUT_ELEMENTS },
	{ "in_ulong", 8 * INPUT_ELEMENTS },
	{ "in_float", 4 * INPUT_ELEMENTS, FLOATS },
	{ "in_double", 8 * INPUT_ELEMENTS, DOUBLES },
	{ "zeros", 4 * MAX_ITEMS, ZEROS },
	{ "result", 4 * MAX_ITEMS },
	{ "totals", 4096, ZEROS },
	{ "slices", 4 * MAX_ITEMS },
	{ "records", sizeof(struct record) * MAX_ITEMS },
	{ "out0", OUTPUT_BYTES },
	{ "out1", OUTPUT_BYTES },
	{ "out2", OUTPUT_BYTES },
};

struct device {
	cl_device_id id;
	cl_context context;
	cl_command_queue queue;
};

static void fill(void *memory, const struct buffer *buffer, uint64_t *random)
{
	for (size_t i = 0; i < buffer->size / 8; i++) {
		uint64_t bits = buffer->contents == ZEROS ? 0 : next_random(random);

		if (buffer->contents == FLOATS) {
			((float *)memory)[2 * i] = (int16_t)bits / 100.0f;
			((float *)memory)[2 * i + 1] = (int8_t)(bits >> 32) / 4.0f;
		} else if (buffer->contents == DOUBLES) {
			((double *)memory)[i] = (int32_t)bits / 1e7;
		} else {
			((uint64_t *)memory)[i] = bits;
		}
	}
}

/* On an error the process ends, and the next case gets a new one. */
static void check(struct worker *worker, cl_int status, const char *step)
{
	if (status == CL_SUCCESS)
		return;
	snprintf(worker->mailbox->message, sizeof(worker->mailbox->message), "%s gave %d", step,
		 status);
	_exit(CALL_FAILED);
}

/* Say where two sets of buffers first differ, or return NULL. */
static const char *difference(unsigned char *const *expected, unsigned char *const *actual,
			      const char *launch)
{
	static char text[160];

	for (unsigned int i = 0; i < BUFFER_COUNT; i++) {
		const uint32_t *want = (void *)expected[i], *got = (void *)actual[i];
		size_t first = 0, count = 0;

		if (!memcmp(want, got, buffers[i].size))
			continue;
		for (size_t word = buffers[i].size / 4; word--;) {
			if (want[word] != got[word]) {
				first = word;
				count++;
			}
		}
		snprintf(text, sizeof(text),
			 "after %s, %zu 32-bit words of %s differ; word %zu is %#x, not %#x",
			 launch, count, buffers[i].name, first, got[first], want[first]);
		return text;
	}
	return NULL;
}

/* What the buffers hold before each launch. */
static void *inputs[BUFFER_COUNT];

static void make_inputs(uint64_t seed)
{
	for (unsigned int i = 0; i < BUFFER_COUNT; i++) {
		inputs[i] = inputs[i] ?: malloc(buffers[i].size);
		fill(inputs[i], &buffers[i], &seed);
	}
}

static void set_values(struct worker *worker, cl_kernel kernel, const struct launch *launch)
{
	const struct {
		size_t size;
		const void *value;
	} values[] = {
		{ worker->mailbox->test.has_pool ? 4 * MAX_ITEMS : sizeof(cl_mem), NULL },
		{ sizeof(launch->a0), &launch->a0 },
		{ sizeof(launch->a1), &launch->a1 },
		{ sizeof(launch->a2), &launch->a2 },
		{ sizeof(struct record), &worker->mailbox->test.record },
	};

	for (unsigned int i = 0; i < COUNT_OF(values); i++)
		check(worker,
		      clSetKernelArg(kernel, BUFFER_COUNT + i, values[i].size, values[i].value),
		      "clSetKernelArg");
}

/*
 * Leave what @launch gives in @results. With CL_MEM_USE_HOST_PTR it works in them, between their
 * guards. With CL_MEM_COPY_HOST_PTR the driver can know that the buffers are apart.
 */
static void run_launch(struct worker *worker, struct device *device, cl_kernel kernel,
		       const struct launch *launch, cl_mem_flags flags,
		       unsigned char *const *results)
{
	const struct test_case *test = &worker->mailbox->test;
	cl_mem memory[BUFFER_COUNT];
	cl_int status;

	for (unsigned int i = 0; i < BUFFER_COUNT; i++) {
		memcpy(results[i], inputs[i], buffers[i].size);
		memory[i] = clCreateBuffer(device->context, flags, buffers[i].size, results[i],
					   &status);
		check(worker, status, "clCreateBuffer");
		check(worker, clSetKernelArg(kernel, i, sizeof(cl_mem), &memory[i]),
		      "clSetKernelArg");
	}
	set_values(worker, kernel, launch);
	check(worker,
	      clEnqueueNDRangeKernel(device->queue, kernel, test->dimensions, test->offset,
				     launch->global, launch->local[0] ? launch->local : NULL, 0,
				     NULL, NULL),
	      "clEnqueueNDRangeKernel");
	check(worker, clFinish(device->queue), "clFinish");
	for (unsigned int i = 0; i < BUFFER_COUNT; i++) {
		check(worker,
		      clEnqueueReadBuffer(device->queue, memory[i], CL_TRUE, 0, buffers[i].size,
					  results[i], 0, NULL, NULL),
		      "clEnqueueReadBuffer");
		clReleaseMemObject(memory[i]);
	}
}

static enum outcome run_launches(struct worker *worker, struct device *device, cl_kernel kernel)
{
	struct mailbox *mailbox = worker->mailbox;
	const struct test_case *test = &mailbox->test;
	bool is_hot = worker->code == CODE_HOT;
	cl_mem_flags flags = is_hot ? CL_MEM_COPY_HOST_PTR : CL_MEM_USE_HOST_PTR;

	make_inputs(test->seed);
	run_launch(worker, device, kernel, &test->first, flags, worker->after_first);
	for (int i = 1; is_hot && i < HOT_LAUNCHES; i++) {
		const char *text;

		run_launch(worker, device, kernel, &test->first, flags, worker->buffers);
		text = difference(worker->after_first, worker->buffers, "the first launch again");
		if (text) {
			snprintf(mailbox->message, sizeof(mailbox->message), "repeat %d: %s", i,
				 text);
			return VERSIONS_DIFFER;
		}
	}
	/* If the buffers stay apart, only the sizes and integers can turn the hot versions away. */
	run_launch(worker, device, kernel, &test->second,
		   test->seed / CODES % 2 ? flags : CL_MEM_USE_HOST_PTR, worker->buffers);
	return RAN;
}

static enum outcome run_case(struct worker *worker, struct device *device)
{
	struct mailbox *mailbox = worker->mailbox;
	const char *source = mailbox->test.source;
	const char *options =
		worker->is_oracle ? mailbox->test.oracle_options : mailbox->test.options;
	enum outcome outcome;
	cl_program program;
	cl_kernel kernel;
	cl_int status;

	program = clCreateProgramWithSource(device->context, 1, &source, NULL, &status);
	check(worker, status, "clCreateProgramWithSource");
	if (clBuildProgram(program, 0, NULL, options, NULL, NULL) != CL_SUCCESS) {
		clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG,
				      sizeof(mailbox->message), mailbox->message, NULL);
		clReleaseProgram(program);
		return BUILD_FAILED;
	}
	kernel = clCreateKernel(program, "test", &status);
	check(worker, status, "clCreateKernel");
	outcome = run_launches(worker, device, kernel);
	clReleaseKernel(kernel);
	clReleaseProgram(program);
	return outcome;
}

static _Noreturn void serve(struct worker *worker, int socket)
{
	static const char *const settings[CODES] = { "off", "auto", "always" };
	cl_platform_id platform;
	struct device device;
	cl_int status;
	char byte;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setenv(worker->variable, worker->value, 1);
	setenv("MICA_SPECIALISE", settings[worker->code], 1);
	check(worker, clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
	check(worker, clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device.id, NULL),
	      "clGetDeviceIDs");
	device.context = clCreateContext(NULL, 1, &device.id, NULL, NULL, &status);
	check(worker, status, "clCreateContext");
	device.queue = clCreateCommandQueue(device.context, device.id, 0, &status);
	check(worker, status, "clCreateCommandQueue");

	while (read(socket, &byte, 1) == 1) {
		byte = run_case(worker, &device);
		send(socket, &byte, 1, MSG_NOSIGNAL);
	}
	_exit(0);
}

static void *map_shared(size_t size)
{
	char *guarded =
		mmap(NULL, size + 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (guarded == MAP_FAILED ||
	    mmap(guarded + GUARD_BYTES, size, PROT_READ | PROT_WRITE,
		 MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		err(2, "mmap");
	return guarded + GUARD_BYTES;
}

static void start(struct worker *worker)
{
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		err(2, "socketpair");
	fflush(stdout);
	worker->pid = fork();
	if (worker->pid < 0)
		err(2, "fork");
	if (!worker->pid)
		serve(worker, sockets[1]);
	close(sockets[1]);
	worker->socket = sockets[0];
}

/* Return the wait status. */
static int reap(struct worker *worker)
{
	int status = 0;

	kill(worker->pid, SIGKILL);
	waitpid(worker->pid, &status, 0);
	close(worker->socket);
	worker->pid = 0;
	return status;
}

void worker_stop(struct worker *worker)
{
	if (worker->pid)
		reap(worker);
}

void worker_submit(struct worker *worker, const struct test_case *test)
{
	if (!worker->mailbox) {
		worker->mailbox = map_shared(sizeof(*worker->mailbox));
		for (unsigned int i = 0; i < BUFFER_COUNT; i++) {
			worker->buffers[i] = map_shared(buffers[i].size);
			worker->after_first[i] = map_shared(buffers[i].size);
		}
	}
	worker->mailbox->test = *test;
	worker->mailbox->message[0] = '\0';
	if (!worker->pid)
		start(worker);
	send(worker->socket, "", 1, MSG_NOSIGNAL);
}

enum outcome worker_wait(struct worker *worker, int timeout_s)
{
	struct pollfd answer = { worker->socket, POLLIN };
	char outcome;
	int status;

	if (!poll(&answer, 1, timeout_s * 1000)) {
		reap(worker);
		return HUNG;
	}
	if (read(worker->socket, &outcome, 1) == 1)
		return outcome;
	status = reap(worker);
	if (!WIFSIGNALED(status))
		return CALL_FAILED;
	strcpy(worker->mailbox->message, strsignal(WTERMSIG(status)));
	return CRASHED;
}

const char *worker_message(const struct worker *worker)
{
	return worker->mailbox->message;
}

const char *worker_difference(const struct worker *expected, const struct worker *actual)
{
	return difference(expected->after_first, actual->after_first, "the first launch") ?:
		       difference(expected->buffers, actual->buffers, "the second launch");
}
