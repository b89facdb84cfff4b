// SPDX-License-Identifier: MIT
/* What a driver costs besides arithmetic: launches, callbacks, start-up, memory and idling. */
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "race.h"

#define ITEMS 64
#define LAUNCHES 500
#define IDLE_AFTER_US 10000
#define IDLE_FOR_US 100000

static cl_kernel kernel;
static cl_mem counters;
static char caches[PATH_MAX];

static void prepare_counters(const struct contest *contest)
{
	int counts[ITEMS];

	open_device();
	kernel = kernel_of(build("kernel void k(global int *c) { c[get_global_id(0)]++; }", ""),
			   "k");
	counters = buffer_of(sizeof(counts), NULL);
	CHECK(clSetKernelArg(kernel, 0, sizeof(counters), &counters));
	enqueue(kernel, ITEMS);
	read_back(counters, counts, sizeof(counts));
	for (int i = 0; i < ITEMS; i++)
		if (counts[i] != 1)
			forfeit("counter %d is %d, not 1", i, counts[i]);
}

/* The parameter is the number of launches to each clFinish. */
static double time_launches(const struct contest *contest)
{
	double start = now();

	for (int i = 1; i <= LAUNCHES; i++) {
		enqueue(kernel, ITEMS);
		if (i % contest->parameter == 0)
			CHECK(clFinish(device.queue));
	}
	return (now() - start) / LAUNCHES;
}

static double cpu_seconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
	return time.tv_sec + time.tv_nsec * 1e-9;
}

static void prepare_idle(const struct contest *contest)
{
	prepare_counters(contest);
	/* Enough work to wake every thread. */
	counters = buffer_of(sizeof(int) << 22, NULL);
	CHECK(clSetKernelArg(kernel, 0, sizeof(counters), &counters));
}

static double measure_idle(const struct contest *contest)
{
	double before;

	enqueue(kernel, 1 << 22);
	CHECK(clFinish(device.queue));
	usleep(IDLE_AFTER_US);
	before = cpu_seconds();
	usleep(IDLE_FOR_US);
	return (cpu_seconds() - before) / (IDLE_FOR_US * 1e-6);
}

/* Print the time of the first result, and the peak resident memory in KiB. */
int first_result(void)
{
	FILE *status;
	char line[256];
	long peak = 0;

	prepare_counters(NULL);
	printf("%.9f ", now());
	status = fopen("/proc/self/status", "r");
	while (status && fgets(line, sizeof(line), status))
		sscanf(line, "VmHWM: %ld", &peak);
	printf("%ld\n", peak);
	return !status || fclose(status);
}

void use_new_caches(void)
{
	snprintf(caches, sizeof(caches), "%s/mica-bench-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(caches))
		forfeit("cannot make %s", caches);
	setenv("XDG_CACHE_HOME", caches, 1);
	unsetenv("POCL_CACHE_DIR");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

void remove_caches(void)
{
	nftw(caches, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

double run_for_number(char *const *command, int index)
{
	posix_spawn_file_actions_t actions;
	double numbers[2];
	int ends[2], status, count;
	FILE *output;
	pid_t pid;

	if (pipe(ends))
		forfeit("cannot make a pipe");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	if (posix_spawnp(&pid, command[0], &actions, NULL, command, environ))
		forfeit("cannot run %s", command[0]);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	output = fdopen(ends[0], "r");
	count = fscanf(output, "%lf %lf", &numbers[0], &numbers[1]);
	fclose(output);
	waitpid(pid, &status, 0);
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_WITHDRAWN)
		withdraw();
	if (count <= index)
		forfeit("%s gave no result", command[0]);
	return numbers[index];
}

static double run_short_program(int index)
{
	return run_for_number((char *[]){ (char *)own_path(), "--first-result", NULL }, index);
}

static double time_start(const struct contest *contest)
{
	double start = now();

	return run_short_program(0) - start;
}

static double time_cold_start(const struct contest *contest)
{
	double seconds;

	use_new_caches();
	seconds = time_start(contest);
	remove_caches();
	return seconds;
}

static void warm_caches(const struct contest *contest)
{
	run_short_program(0);
}

static double measure_memory(const struct contest *contest)
{
	return run_short_program(1);
}

const struct contest overhead_contests[] = {
	{ "launch_finish", "us", 1e6, prepare_counters, time_launches, .parameter = 1 },
	{ "launch_queued", "us", 1e6, prepare_counters, time_launches, .parameter = LAUNCHES },
	{ "callback_enqueue", "us", 1e6, prepare_chain, time_chain,
	  .parameter = CHAIN_OF_ENQUEUES },
	{ "callback_release", "us", 1e6, prepare_chain, time_chain,
	  .parameter = CHAIN_OF_USER_EVENTS },
	{ "start_cold", "ms", 1e3, warm_caches, time_cold_start, .slow = true },
	{ "start_warm", "ms", 1e3, warm_caches, time_start },
	{ "memory_warm", "MiB", 1.0 / 1024, warm_caches, measure_memory, .slow = true },
	{ "idle_cpu", "%", 100, prepare_idle, measure_idle, .slow = true },
	{},
};
