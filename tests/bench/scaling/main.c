// SPDX-License-Identifier: MIT
/* How cost grows: each row does a usual amount of something, and ten times that. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/standalone.h"

#define TURNS 3

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_mem buffer;
static cl_kernel touch, share;

/* @head, @count times @line with its number, and @tail. */
static cl_program build(const char *head, const char *line, int count, const char *tail)
{
	cl_program program;
	char *text;
	size_t size;
	FILE *file = open_memstream(&text, &size);

	fputs(head, file);
	for (int i = 0; i < count; i++)
		fprintf(file, line, i, i + 1);
	fputs(tail, file);
	fclose(file);
	program = build_source(context, text);
	free(text);
	return program;
}

static void statements(int count)
{
	clReleaseProgram(build("kernel void k(global uint *p) { uint x = p[get_global_id(0)];\n",
			       "x = x * x + (x >> 3) + %d;\n", count,
			       "p[get_global_id(0)] = x; }"));
}

static void kernels(int count)
{
	clReleaseProgram(build(
		"", "kernel void k%d(global int *p) { p[get_global_id(0)] *= %d; }\n", count, ""));
}

static void nested_loops(int count)
{
	clReleaseProgram(build("kernel void k(global uint *p) { uint x = p[get_global_id(0)];\n",
			       "for (int i%1$d = 0; i%1$d < p[%2$d]; i%1$d++)\n", count,
			       "x = x * x + 1; p[get_global_id(0)] = x; }"));
}

static void launch(cl_kernel kernel, size_t items, size_t group)
{
	CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
	CHECK(clFinish(queue));
}

static void work_items(int count)
{
	launch(touch, count, 64);
}

static void local_bytes(int count)
{
	CHECK(clSetKernelArg(share, 0, count, NULL));
	CHECK(clSetKernelArg(share, 1, sizeof(count), &count));
	launch(share, 64 * 64, 64);
}

static void private_bytes(int count)
{
	static cl_kernel built[2];
	static int counts[2];
	int slot = counts[0] && counts[0] != count;
	char source[256];

	if (!built[slot]) {
		snprintf(source, sizeof(source),
			 "kernel void k(void) { volatile int x[%d / 4];\n"
			 "for (int i = 0; i < sizeof(x) / 4; i++) x[i] = i; }",
			 count);
		built[slot] = clCreateKernel(build(source, "", 0, ""), "k", NULL);
		counts[slot] = count;
	}
	launch(built[slot], 64 * 64, 64);
}

static void wait_list(int count)
{
	cl_event *events = calloc(count, sizeof(cl_event));

	for (int i = 0; i < count; i++)
		events[i] = clCreateUserEvent(context, NULL);
	CHECK(clEnqueueMarkerWithWaitList(queue, count, events, NULL));
	for (int i = 0; i < count; i++)
		CHECK(clSetUserEventStatus(events[i], CL_COMPLETE) || clReleaseEvent(events[i]));
	CHECK(clFinish(queue));
	free(events);
}

static void commands_in_flight(int count)
{
	cl_event gate = clCreateUserEvent(context, NULL);

	CHECK(clEnqueueMarkerWithWaitList(queue, 1, &gate, NULL));
	for (int i = 0; i < count; i++)
		CHECK(clEnqueueTask(queue, touch, 0, NULL, NULL));
	CHECK(clSetUserEventStatus(gate, CL_COMPLETE) || clReleaseEvent(gate) || clFinish(queue));
}

static void buffers(int count)
{
	cl_mem *all = calloc(count, sizeof(cl_mem));

	for (int i = 0; i < count; i++)
		CHECK(!(all[i] = clCreateBuffer(context, 0, 256, NULL, NULL)));
	for (int i = 0; i < count; i++)
		clReleaseMemObject(all[i]);
	free(all);
}

static void queues(int count)
{
	cl_command_queue *all = calloc(count, sizeof(cl_command_queue));

	for (int i = 0; i < count; i++) {
		all[i] = clCreateCommandQueue(context, device, 0, NULL);
		CHECK(clEnqueueTask(all[i], touch, 0, NULL, NULL));
	}
	for (int i = 0; i < count; i++)
		CHECK(clFinish(all[i]) || clReleaseCommandQueue(all[i]));
	free(all);
}

static const struct {
	const char *name;
	void (*run)(int count);
	int usual;
} rows[] = {
	{ "statements in a kernel", statements, 500 },
	{ "kernels in a program", kernels, 20 },
	{ "nested loops", nested_loops, 4 },
	{ "work-items", work_items, 1 << 20 },
	{ "bytes of local memory", local_bytes, 64 << 10 },
	{ "bytes of private memory", private_bytes, 1 << 10 },
	{ "events in a wait list", wait_list, 1000 },
	{ "commands in flight", commands_in_flight, 10000 },
	{ "buffers", buffers, 10000 },
	{ "queues", queues, 32 },
};

static double best_seconds(void (*run)(int count), int count)
{
	double best = 1e9;

	for (int turn = 0; turn < TURNS; turn++) {
		double start = now(), seconds;

		run(count);
		seconds = now() - start;
		best = seconds < best ? seconds : best;
	}
	return best;
}

int main(void)
{
	cl_program program;

	setenv("MICA_CACHE_SIZE", "0", 1);
	context = open_context(&device);
	queue = clCreateCommandQueue(context, device, 0, NULL);
	buffer = clCreateBuffer(context, 0, 10 << 20, NULL, NULL);
	program = build("kernel void touch(global uchar *p) { p[get_global_id(0)]++; }\n"
			"kernel void share(local volatile int *p, int bytes)\n"
			"{ for (int i = get_local_id(0); i < bytes / 4; i += 64) p[i] = i; }",
			"", 0, "");
	touch = clCreateKernel(program, "touch", NULL);
	share = clCreateKernel(program, "share", NULL);
	CHECK(clSetKernelArg(touch, 0, sizeof(buffer), &buffer));

	printf("%-26s %9s %12s %12s\n", "", "usual", "its time", "ten times");
	for (size_t i = 0; i < sizeof(rows) / sizeof(rows[0]); i++) {
		double usual = best_seconds(rows[i].run, rows[i].usual);

		printf("%-26s %9d %9.3f ms %11.1fx\n", rows[i].name, rows[i].usual, usual * 1e3,
		       best_seconds(rows[i].run, 10 * rows[i].usual) / usual);
	}
	return EXIT_SUCCESS;
}
