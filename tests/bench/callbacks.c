// SPDX-License-Identifier: MIT
/* Chains of callbacks, as task graphs have them: the end of each step starts the next. */
#include <semaphore.h>

#include "race.h"

#define STEPS 1000
#define ITEMS 64

static struct {
	enum chain_kind kind;
	cl_kernel kernel;
	cl_mem counters;
	cl_event gates[STEPS];
	int step, total;
	sem_t ended;
} chain;

static void CL_CALLBACK step_ended(cl_event event, cl_int status, void *data);

static void enqueue_step(const cl_event *gate)
{
	const size_t items = ITEMS;
	cl_event event;

	CHECK(clEnqueueNDRangeKernel(device.queue, chain.kernel, 1, NULL, &items, NULL, !!gate,
				     gate, &event));
	CHECK(clFlush(device.queue));
	CHECK(clSetEventCallback(event, CL_COMPLETE, step_ended, NULL));
	CHECK(clReleaseEvent(event));
}

static void start_step(void)
{
	if (chain.kind == CHAIN_OF_ENQUEUES)
		enqueue_step(NULL);
	else
		CHECK(clSetUserEventStatus(chain.gates[chain.step], CL_COMPLETE));
}

static void CL_CALLBACK step_ended(cl_event event, cl_int status, void *data)
{
	check(status, "a step");
	if (++chain.step < STEPS)
		start_step();
	else
		sem_post(&chain.ended);
}

void prepare_chain(const struct contest *contest)
{
	static const int zeros[ITEMS];

	open_device();
	chain.kind = contest->parameter;
	chain.kernel = kernel_of(
		build("kernel void k(global int *c) { c[get_global_id(0)]++; }", ""), "k");
	chain.counters = buffer_of(sizeof(zeros), zeros);
	CHECK(clSetKernelArg(chain.kernel, 0, sizeof(cl_mem), &chain.counters));
	sem_init(&chain.ended, 0, 0);
	time_chain(contest);
}

static void check_counters(void)
{
	int counts[ITEMS];

	chain.total += STEPS;
	read_back(chain.counters, counts, sizeof(counts));
	for (int i = 0; i < ITEMS; i++)
		if (counts[i] != chain.total)
			forfeit("counter %d is %d, not %d", i, counts[i], chain.total);
}

double time_chain(const struct contest *contest)
{
	int gates = chain.kind == CHAIN_OF_USER_EVENTS ? STEPS : 0;
	double start = now(), seconds;
	cl_int status;

	for (int i = 0; i < gates; i++) {
		chain.gates[i] = clCreateUserEvent(device.context, &status);
		check(status, "clCreateUserEvent");
		enqueue_step(&chain.gates[i]);
	}
	chain.step = 0;
	start_step();
	while (sem_wait(&chain.ended))
		continue;
	seconds = now() - start;
	check_counters();
	for (int i = 0; i < gates; i++)
		CHECK(clReleaseEvent(chain.gates[i]));
	return seconds / STEPS;
}
