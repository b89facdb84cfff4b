// SPDX-License-Identifier: MIT
/*
 * Many threads on shared objects, and many launches on one. MICA_TEST_SCALE=50 makes that a million
 * commands and ten million launches.
 */
#include <dirent.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/api/harness/opencl.h"

#define THREADS 16
#define COMMANDS 20000
#define LAUNCHES 200000
#define CONTEXTS 2
#define QUEUES 4
#define ACCOUNTS 8
#define WORDS 256
#define BURST 250

/* cmocka's assertions are for its own thread. */
#define must(condition)          \
	((condition) ? (void)0 : \
		       (fprintf(stderr, "line %d: not %s\n", __LINE__, #condition), abort()))

static const char *source = "kernel void mix(global uint *words, uint amount)\n"
			    "{\n"
			    "	size_t i = get_global_id(0);\n"
			    "	words[i] = words[i] * 3 + amount + i;\n"
			    "}\n";

/*
 * A buffer whose commands form one chain of events, which any thread extends on any queue. None of
 * the steps commute, so a lost or early one shows. The lock keeps the model in the chain's order.
 */
struct account {
	pthread_mutex_t lock;
	cl_mem buffers[2]; /* a copy moves the words to the other */
	unsigned int current;
	cl_event last;
	cl_uint model[WORDS];
};

static struct world {
	cl_context context;
	cl_program program;
	cl_command_queue queues[QUEUES];
	struct account accounts[ACCOUNTS];
} worlds[CONTEXTS];

/* One thread's next command. */
struct step {
	struct world *world;
	struct account *account;
	cl_command_queue queue;
	cl_kernel kernel;
	cl_mem buffer;
	cl_uint amount;
	cl_event done;
	/* For after the lock. */
	cl_event gate;
	bool checks;
	cl_uint expected[WORDS], read[WORDS];
};

#define IN_CHAIN(step) 1, &(step)->account->last, &(step)->done

static long scale = 1;
static atomic_long callbacks_due;

static void launch_after(struct step *step, cl_uint count, const cl_event *waits)
{
	must(!clSetKernelArg(step->kernel, 0, sizeof(cl_mem), &step->buffer));
	must(!clSetKernelArg(step->kernel, 1, sizeof(cl_uint), &step->amount));
	must(!clEnqueueNDRangeKernel(step->queue, step->kernel, 1, NULL, &(size_t){ WORDS }, NULL,
				     count, waits, &step->done));
	for (cl_uint i = 0; i < WORDS; i++)
		step->account->model[i] = step->account->model[i] * 3 + step->amount + i;
}

static void launch(struct step *step)
{
	launch_after(step, 1, &step->account->last);
}

static void launch_behind_a_gate(struct step *step)
{
	step->gate = clCreateUserEvent(step->world->context, NULL);
	launch_after(step, 2, (cl_event[]){ step->account->last, step->gate });
}

static void fill_one_word(struct step *step)
{
	size_t word = step->amount % WORDS;

	must(!clEnqueueFillBuffer(step->queue, step->buffer, &step->amount, sizeof(cl_uint),
				  word * sizeof(cl_uint), sizeof(cl_uint), IN_CHAIN(step)));
	step->account->model[word] = step->amount;
}

static void copy(struct step *step)
{
	step->account->current ^= 1;
	must(!clEnqueueCopyBuffer(step->queue, step->buffer,
				  step->account->buffers[step->account->current], 0, 0,
				  sizeof(step->read), IN_CHAIN(step)));
}

/* The old buffer is released while the copy may still need it. */
static void move_to_a_new_buffer(struct step *step)
{
	cl_mem fresh = clCreateBuffer(step->world->context, 0, sizeof(step->read), NULL, NULL);

	must(!clEnqueueCopyBuffer(step->queue, step->buffer, fresh, 0, 0, sizeof(step->read),
				  IN_CHAIN(step)));
	must(!clReleaseMemObject(step->buffer));
	step->account->buffers[step->account->current] = fresh;
}

static void launch_on_a_queue_that_is_released_at_once(struct step *step)
{
	step->queue = clCreateCommandQueue(step->world->context, cl.device, 0, NULL);
	launch(step);
	must(!clReleaseCommandQueue(step->queue));
}

static void CL_CALLBACK count_callback(cl_event event, cl_int status, void *data)
{
	must(status == CL_COMPLETE);
	callbacks_due--;
}

static void marker_with_a_callback(struct step *step)
{
	must(!clEnqueueMarkerWithWaitList(step->queue, IN_CHAIN(step)));
	callbacks_due++;
	must(!clSetEventCallback(step->done, CL_COMPLETE, count_callback, NULL));
}

static void barrier(struct step *step)
{
	must(!clEnqueueBarrierWithWaitList(step->queue, IN_CHAIN(step)));
}

static void read_back(struct step *step)
{
	must(!clEnqueueReadBuffer(step->queue, step->buffer, CL_FALSE, 0, sizeof(step->read),
				  step->read, IN_CHAIN(step)));
	memcpy(step->expected, step->account->model, sizeof(step->expected));
	step->checks = true;
}

static void take_step(struct step *step, void (*command)(struct step *step))
{
	struct account *account = step->account;

	step->gate = NULL;
	step->checks = false;
	pthread_mutex_lock(&account->lock);
	step->buffer = account->buffers[account->current];
	command(step);
	must(!clReleaseEvent(account->last) && !clRetainEvent(step->done));
	account->last = step->done;
	pthread_mutex_unlock(&account->lock);

	if (step->gate)
		must(!clSetUserEventStatus(step->gate, CL_COMPLETE) && !clReleaseEvent(step->gate));
	if (step->checks) {
		must(step->amount & 1 ? !clWaitForEvents(1, &step->done) : !clFinish(step->queue));
		must(!memcmp(step->read, step->expected, sizeof(step->read)));
	}
	must(!clReleaseEvent(step->done));
}

static void *take_steps(void *argument)
{
	static void (*const commands[])(struct step *step) = {
		launch,
		launch,
		launch,
		launch_behind_a_gate,
		launch_on_a_queue_that_is_released_at_once,
		fill_one_word,
		copy,
		move_to_a_new_buffer,
		marker_with_a_callback,
		barrier,
		read_back,
	};
	unsigned int seed = (uintptr_t)argument;
	cl_kernel kernels[CONTEXTS];
	struct step step;

	for (int i = 0; i < CONTEXTS; i++)
		kernels[i] = clCreateKernel(worlds[i].program, "mix", NULL);
	for (long i = 0; i < scale * COMMANDS / THREADS; i++) {
		step.world = &worlds[rand_r(&seed) % CONTEXTS];
		step.account = &step.world->accounts[rand_r(&seed) % ACCOUNTS];
		step.queue = step.world->queues[rand_r(&seed) % QUEUES];
		step.kernel = kernels[step.world - worlds];
		step.amount = rand_r(&seed);
		take_step(&step, commands[rand_r(&seed) % COUNT_OF(commands)]);
	}
	for (int i = 0; i < CONTEXTS; i++)
		must(!clReleaseKernel(kernels[i]));
	return NULL;
}

static void create_world(struct world *world)
{
	world->context = create_checked(clCreateContext, NULL, 1, &cl.device, NULL, NULL);
	world->program =
		create_checked(clCreateProgramWithSource, world->context, 1, &source, NULL);
	assert_cl(clBuildProgram(world->program, 0, NULL, NULL, NULL, NULL));
	/* Every combination of the out-of-order and profiling bits. */
	for (int i = 0; i < QUEUES; i++)
		world->queues[i] =
			create_checked(clCreateCommandQueue, world->context, cl.device, i);
	for (struct account *account = world->accounts; account < world->accounts + ACCOUNTS;
	     account++) {
		pthread_mutex_init(&account->lock, NULL);
		for (int i = 0; i < 2; i++)
			account->buffers[i] =
				create_checked(clCreateBuffer, world->context, CL_MEM_COPY_HOST_PTR,
					       sizeof(account->model), account->model);
		assert_cl(clEnqueueMarker(world->queues[0], &account->last));
	}
}

static void check_and_release_world(struct world *world)
{
	for (int i = 0; i < ACCOUNTS; i++) {
		struct step step = { world, &world->accounts[i], world->queues[0] };

		take_step(&step, read_back);
		assert_cl(clReleaseEvent(step.account->last));
		assert_cl(clReleaseMemObject(step.account->buffers[0]));
		assert_cl(clReleaseMemObject(step.account->buffers[1]));
	}
	for (int i = 0; i < QUEUES; i++)
		assert_cl(clReleaseCommandQueue(world->queues[i]));
	assert_cl(clReleaseProgram(world->program));
	assert_cl(clReleaseContext(world->context));
}

static void sixteen_threads_share_contexts_queues_and_events(void **state)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < CONTEXTS; i++)
		create_world(&worlds[i]);
	for (uintptr_t i = 0; i < THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, take_steps, (void *)i), 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	for (int i = 0; i < CONTEXTS; i++)
		check_and_release_world(&worlds[i]);
	while (callbacks_due)
		sched_yield();
}

/* Each tag, batch and stream has a part on the heap, so this covers their pools. */
static long heap_bytes(void)
{
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

static long count_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	long count = 0;

	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

static long resident_kib(void)
{
	FILE *file = fopen("/proc/self/statm", "r");
	long pages = 0;

	assert_int_equal(fscanf(file, "%*d %ld", &pages), 1);
	fclose(file);
	return pages * 4;
}

/* Each waits for the last, on the other queue. With @gate, all are in flight at once. */
static void launch_burst(const cl_command_queue queues[2], cl_kernel kernel, cl_event gate)
{
	cl_event last = gate, next;

	for (int i = 0; i < BURST; i++, last = next) {
		assert_cl(clEnqueueNDRangeKernel(queues[i % 2], kernel, 1, NULL, &(size_t){ 1 },
						 NULL, last != NULL, last ? &last : NULL, &next));
		if (last && last != gate)
			assert_cl(clReleaseEvent(last));
	}
	if (gate)
		assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
	assert_cl(clFinish(queues[0]));
	assert_cl(clFinish(queues[1]));
	assert_cl(clReleaseEvent(last));
}

static void launches_leave_memory_tags_and_descriptors_flat(void **state)
{
	const cl_command_queue queues[] = { cl.queue, open_queue(CL_QUEUE_PROFILING_ENABLE) };
	cl_kernel kernel =
		build_kernel("kernel void count(global int *n) { ++*n; }", NULL, "count");
	cl_event gate = create_checked(clCreateUserEvent, cl.context);
	cl_mem counter = make_buffer(sizeof(cl_int), NULL);
	long heap, resident, descriptors;

	set_argument(kernel, 0, counter);
	launch_burst(queues, kernel, gate);
	/* Released events are reused only once there are 1 MiB of them. */
	for (int i = 0; i < 10000; i++)
		assert_cl(clReleaseEvent(create_checked(clCreateUserEvent, cl.context)));
	heap = heap_bytes();
	resident = resident_kib();
	descriptors = count_descriptors();

	for (long i = 0; i < scale * LAUNCHES / BURST; i++)
		launch_burst(queues, kernel, NULL);
	print_message(
		"# after %ld launches: heap %+ld bytes, resident %+ld KiB, descriptors %+ld\n",
		scale * LAUNCHES, heap_bytes() - heap, resident_kib() - resident,
		count_descriptors() - descriptors);
	assert_int_equal(first_word(counter), BURST + scale * LAUNCHES);
	/* The smallest block, for one launch in six. */
	assert_true(heap_bytes() - heap < 1 << 20);
	/* On the module, each waiting thread may come to have a ring. */
	assert_true(count_descriptors() - descriptors < 8);

	assert_cl(clReleaseMemObject(counter));
	assert_cl(clReleaseEvent(gate));
	assert_cl(clReleaseKernel(kernel));
	assert_cl(clReleaseCommandQueue(queues[1]));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(launches_leave_memory_tags_and_descriptors_flat),
		cmocka_unit_test(sixteen_threads_share_contexts_queues_and_events),
	};

	if (getenv("MICA_TEST_SCALE"))
		scale = atol(getenv("MICA_TEST_SCALE"));
	return run_opencl_tests(tests, argc, argv);
}
