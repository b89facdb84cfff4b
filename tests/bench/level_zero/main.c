// SPDX-License-Identifier: MIT
/*
 * Level Zero against OpenCL, both on mica: the benchmark kernels as SPIR-V and as source, and a
 * launch plus wait. Each row has a process, in which the two take turns. Run it under `mica run`.
 */
#include <err.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/bench/level_zero/device.h"
#include "tests/bench/race.h"

#define ROW_SECONDS 1.0
#define MIN_TURNS 15
#define MAX_TURNS 1000
#define LAUNCHES 500
#define ITEMS 64

static ze_device_handle_t ze_device;
static ze_context_handle_t ze_context;
static ze_command_list_handle_t list;
static ze_event_handle_t done;
static ze_kernel_handle_t *kernels;
static ze_group_count_t *groups;
static void *memory[MAX_BUFFERS];
static cl_kernel counting;

/* The rows' processes add to this. */
static struct {
	double log_sum, worst;
	unsigned int count;
} *ratios;

static void open_level_zero(void)
{
	ze_event_pool_desc_t one = { ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, NULL,
				     ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1 };
	ze_command_queue_desc_t queue = { ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC };
	ze_event_pool_handle_t pool;

	ze_context = open_level_zero_device(&ze_device);
	CHECK(zeCommandListCreateImmediate(ze_context, ze_device, &queue, &list));
	CHECK(zeEventPoolCreate(ze_context, &one, 0, NULL, &pool));
	CHECK(zeEventCreate(pool, &(ze_event_desc_t){ ZE_STRUCTURE_TYPE_EVENT_DESC }, &done));
}

static ze_module_handle_t load_module(const char *name)
{
	static uint8_t bytes[1 << 22];
	ze_module_desc_t desc = { ZE_STRUCTURE_TYPE_MODULE_DESC, .pInputModule = bytes };
	ze_module_handle_t module;
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/spirv/bench/%s.spv", dirname((char *)own_path()), name);
	file = fopen(path, "rb");
	if (!file)
		forfeit("cannot read %s", path);
	desc.inputSize = fread(bytes, 1, sizeof(bytes), file);
	fclose(file);
	CHECK(zeModuleCreate(ze_context, ze_device, &desc, &module, NULL));
	return module;
}

static void prepare_launch(struct job *job, ze_module_handle_t module, unsigned int index)
{
	const struct launch *launch = &job->launches[index];
	ze_kernel_desc_t desc = { ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = launch->kernel };
	uint32_t global[3], local[3];
	ze_kernel_handle_t kernel;

	CHECK(zeKernelCreate(module, &desc, &kernel));
	for (uint32_t i = 0; launch->arguments[i].kind != ARGUMENT_END; i++) {
		const struct argument *argument = &launch->arguments[i];

		if (argument->kind == ARGUMENT_BUFFER)
			CHECK(zeKernelSetArgumentValue(
				kernel, i, sizeof(void *),
				&memory[find_buffer(job, argument->host) - job->buffers]));
		else if (argument->kind == ARGUMENT_LOCAL)
			CHECK(zeKernelSetArgumentValue(kernel, i, argument->local_bytes, NULL));
		else
			CHECK(zeKernelSetArgumentValue(kernel, i, sizeof(int32_t),
						       &argument->integer));
	}
	for (int i = 0; i < 3; i++) {
		global[i] = launch->global.size[i] ?: 1;
		local[i] = launch->local.size[i] ?: 1;
	}
	if (!launch->local.size[0])
		CHECK(zeKernelSuggestGroupSize(kernel, global[0], global[1], global[2], &local[0],
					       &local[1], &local[2]));
	CHECK(zeKernelSetGroupSize(kernel, local[0], local[1], local[2]));
	kernels[index] = kernel;
	groups[index] = (ze_group_count_t){ global[0] / local[0], global[1] / local[1],
					    global[2] / local[2] };
}

static void wait_until_done(void)
{
	CHECK(zeEventHostSynchronize(done, UINT64_MAX));
	CHECK(zeEventHostReset(done));
}

static double time_level_zero_job(const struct contest *contest)
{
	const struct job *job = contest->data;
	double start;

	for (unsigned int i = 0; i < job->buffer_count; i++) {
		if (job->buffers[i].initial) {
			CHECK(zeCommandListAppendMemoryCopy(list, memory[i],
							    job->buffers[i].initial,
							    job->buffers[i].size, done, 0, NULL));
			wait_until_done();
		}
	}
	start = now();
	for (unsigned int i = 0; i < job->launch_count; i++)
		CHECK(zeCommandListAppendLaunchKernel(list, kernels[i], &groups[i],
						      i == job->launch_count - 1 ? done : NULL, 0,
						      NULL));
	wait_until_done();
	return now() - start;
}

static void prepare_level_zero_job(struct job *job, const char *name)
{
	ze_device_mem_alloc_desc_t desc = { ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC };
	ze_module_handle_t module;

	open_level_zero();
	module = load_module(name);
	for (unsigned int i = 0; i < job->buffer_count; i++) {
		const struct buffer *buffer = &job->buffers[i];

		CHECK(zeMemAllocDevice(ze_context, &desc, buffer->size, 0, ze_device, &memory[i]));
		if (buffer->comparison == NOT_COMPARED)
			memcpy(memory[i], buffer->host, buffer->size);
		else
			memset(memory[i], 0, buffer->size);
	}
	kernels = calloc(job->launch_count, sizeof(*kernels));
	groups = calloc(job->launch_count, sizeof(*groups));
	for (unsigned int i = 0; i < job->launch_count; i++)
		prepare_launch(job, module, i);

	time_level_zero_job(&(struct contest){ .data = job });
	for (unsigned int i = 0; i < job->buffer_count; i++) {
		const char *difference = job->buffers[i].comparison == NOT_COMPARED ?
						 NULL :
						 compare_buffer(job, &job->buffers[i], memory[i]);

		if (difference)
			forfeit("%s through Level Zero: %s", name, difference);
	}
}

static int by_value(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

/*
 * Print the best time of each API, and return Level Zero's time over OpenCL's. That is the median
 * over the turns: the machine's speed drifts by more than the two differ, but not within a turn.
 */
static double compare(const struct contest *opencl, double (*level_zero)(const struct contest *))
{
	double end = now() + ROW_SECONDS, best[2] = { INFINITY, INFINITY }, turn_ratios[MAX_TURNS];
	int turns = 0;

	while (turns < MIN_TURNS || (turns < MAX_TURNS && now() < end)) {
		double times[2];

		for (int i = 0; i < 2; i++) {
			times[i] = (i ? level_zero : opencl->sample)(opencl);
			best[i] = fmin(best[i], times[i]);
		}
		turn_ratios[turns++] = times[1] / times[0];
	}
	qsort(turn_ratios, turns, sizeof(*turn_ratios), by_value);
	printf("%-20s %3s %13.3f %13.3f %9.2f\n", opencl->name, opencl->unit,
	       best[0] * opencl->scale, best[1] * opencl->scale, turn_ratios[turns / 2]);
	return turn_ratios[turns / 2];
}

static void compare_kernel(const struct benchmark *benchmark)
{
	struct job job;
	struct contest contest = { benchmark->name, "ms", 1e3, NULL, time_job, .data = &job };
	double ratio;

	describe_job(&job, benchmark);
	prepare_job(&contest);
	prepare_level_zero_job(&job, benchmark->name);
	ratio = compare(&contest, time_level_zero_job);
	ratios->log_sum += log(ratio);
	ratios->worst = fmax(ratios->worst, ratio);
	ratios->count++;
}

/* With the parameter set, each launch has an event to wait for. Else the queue is waited for. */
static double time_opencl_launches(const struct contest *contest)
{
	double start = now();
	cl_event event;

	for (int i = 0; i < LAUNCHES; i++) {
		CHECK(clEnqueueNDRangeKernel(device.queue, counting, 1, NULL, &(size_t){ ITEMS },
					     &(size_t){ ITEMS }, 0, NULL,
					     contest->parameter ? &event : NULL));
		CHECK(contest->parameter ? clWaitForEvents(1, &event) ?: clReleaseEvent(event) :
					   clFinish(device.queue));
	}
	return (now() - start) / LAUNCHES;
}

/* Without an event, API 1.4 can wait for an immediate list only by making it synchronous. */
static double time_level_zero_launches(const struct contest *contest)
{
	double start = now();

	for (int i = 0; i < LAUNCHES; i++) {
		CHECK(zeCommandListAppendLaunchKernel(list, kernels[0], groups,
						      contest->parameter ? done : NULL, 0, NULL));
		if (contest->parameter)
			wait_until_done();
	}
	return (now() - start) / LAUNCHES;
}

static void compare_launches(const struct benchmark *row)
{
	ze_command_queue_desc_t synchronous = { ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
						.mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS };
	struct job job = { 0 };
	int *counters = output(&job, int, ITEMS);
	cl_mem buffer;

	for (int i = 0; i < ITEMS; i++)
		counters[i] = 1;
	launch(&job, "count", RANGE(ITEMS), RANGE(ITEMS), BUFFER(counters));
	prepare_level_zero_job(&job, row->name);
	open_device();
	counting = kernel_of(
		build("kernel void count(global int *c) { c[get_global_id(0)]++; }", ""), "count");
	buffer = buffer_of(ITEMS * sizeof(int), NULL);
	CHECK(clSetKernelArg(counting, 0, sizeof(buffer), &buffer));

	compare(&(struct contest){ "launch_wait_event", "us", 1e6, NULL, time_opencl_launches,
				   .parameter = true },
		time_level_zero_launches);
	CHECK(zeCommandListCreateImmediate(ze_context, ze_device, &synchronous, &list));
	compare(&(struct contest){ "launch_finish", "us", 1e6, NULL, time_opencl_launches },
		time_level_zero_launches);
}

/* Return false if the row was chosen and failed. */
static bool run_row(const struct benchmark *row, void (*run)(const struct benchmark *),
		    char **patterns)
{
	bool chosen = !*patterns;
	int status;
	pid_t pid;

	while (*patterns)
		chosen |= !fnmatch(*patterns++, row->name, 0);
	if (!chosen)
		return true;
	pid = fork();
	if (!pid) {
		run(row);
		_exit(0);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		err(2, "cannot start a process");
	if (status)
		printf("%-20s FAILED\n", row->name);
	return !status;
}

int main(int argc, char **argv)
{
	bool right = true;

	ratios = mmap(NULL, sizeof(*ratios), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	if (ratios == MAP_FAILED)
		err(2, "mmap");
	setlinebuf(stdout);
	printf("\n%-24s %13s %13s %9s\n", "APIs", "OpenCL", "Level Zero", "ratio");
	right &= run_row(&(struct benchmark){ "launch" }, compare_launches, argv + 1);
	for (const struct benchmark *row = benchmarks; row; row = row->next)
		right &= run_row(row, compare_kernel, argv + 1);
	if (ratios->count)
		printf("\nLevel Zero's time over OpenCL's, %u kernels: geometric mean %.2f, worst %.2f\n",
		       ratios->count, exp(ratios->log_sum / ratios->count), ratios->worst);
	return !right;
}
