// SPDX-License-Identifier: MIT
/*
 * Each allocation, descriptor, thread, spawn and ioctl of a scenario fails in turn. The scenario must
 * end with an error or the right result, must work the next time, and must leak nothing.
 *
 *	failures [device|ioctl]	builds are spared; or all but ioctls
 */
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/macros.h"
#include "failing_calls.h"
#include "runtime/device.h"
#include "scenarios.h"

#define PATIENCE_SECONDS 120
#define EXIT_NO_MORE_CALLS 3

static const struct scenario {
	const char *name;
	bool (*run)(void);
	bool is_slow; /* and uses no pool, so a first run says nothing more */
} scenarios[] = {
	{ "opencl_commands", opencl_commands },
	{ "opencl_objects", opencl_objects },
	{ "opencl_sync_files", opencl_sync_files },
	{ "opencl_uncached_build", opencl_uncached_build, true },
	{ "level_zero_commands", level_zero_commands },
	{ "level_zero_sharing", level_zero_sharing },
	{ "level_zero_metrics", level_zero_metrics },
};

static enum failing_calls which;
/* Shared with the children. */
static struct {
	long ordinal, errors;
	const char *function;
} *progress;

/* Return whether the scenario made so many calls. */
static bool run_with_failure(const struct scenario *scenario, long ordinal)
{
	bool succeeded;

	alarm(PATIENCE_SECONDS);
	progress->ordinal = ordinal;
	fail_call(ordinal, which);
	succeeded = scenario->run();
	progress->function = stop_failing();
	progress->errors += !succeeded;
	return progress->function || !expect(succeeded);
}

static bool grew(struct resources before, long margin)
{
	struct resources now = resources_held();

	return now.blocks >= before.blocks + margin ||
	       now.descriptors >= before.descriptors + margin ||
	       now.mappings >= before.mappings + margin ||
	       now.in_module >= before.in_module + margin;
}

/*
 * Pools grow, and other threads let go late. A leak is what grows with every repeat, round after
 * round, and stays. The later rounds are longer than any pool can grow; a repeat may cost a build.
 */
static bool leaks(const struct scenario *scenario, long ordinal)
{
	static const long rounds[] = { 2, 4, 16, 128 };
	long errors = progress->errors, repeats = 0;
	struct resources before;

	for (size_t round = 0; round < ARRAY_SIZE(rounds); round++) {
		before = resources_held();
		repeats = rounds[round];
		for (long i = 0; i < repeats; i++)
			run_with_failure(scenario, ordinal);
		progress->errors = errors;
		if (!grew(before, repeats))
			return false;
	}
	for (int naps = 0; naps < PATIENCE_SECONDS / 2 && grew(before, repeats); naps++)
		sleep(1);
	return grew(before, repeats);
}

static int sweep_a_running_driver(const struct scenario *scenario, long unused)
{
	expect(scenario->run());
	for (long ordinal = 1;; ordinal++) {
		struct resources before = resources_held();

		if (!run_with_failure(scenario, ordinal))
			return EXIT_SUCCESS;
		expect(!(grew(before, 1) && leaks(scenario, ordinal)));
		expect(scenario->is_slow || scenario->run());
	}
}

/* The first run also opens the device, starts threads and fills pools. */
static int fail_in_the_first_run(const struct scenario *scenario, long ordinal)
{
	if (!run_with_failure(scenario, ordinal))
		return EXIT_NO_MORE_CALLS;
	/* A device that could not be opened is not tried again. */
	expect(scenario->run() || !mica_host_device());
	return EXIT_SUCCESS;
}

/* Return its wait status. */
static int in_child(int (*function)(const struct scenario *, long), const struct scenario *scenario,
		    long ordinal)
{
	int status = -1;

	fflush(stdout);
	if (!fork())
		exit(function(scenario, ordinal));
	wait(&status);
	return status;
}

static bool report(const struct scenario *scenario, const char *when, bool passed)
{
	static int number;

	printf("%sok %d - %s, %s: %ld calls failed in turn, and %ld gave an error\n",
	       passed ? "" : "not ", ++number, scenario->name, when, progress->ordinal - 1,
	       progress->errors);
	if (!passed)
		printf("# at call %ld; the last to fail was %s\n", progress->ordinal,
		       progress->function ?: "none");
	memset(progress, 0, sizeof(*progress));
	return passed;
}

int main(int argc, char **argv)
{
	bool passed = true;

	if (argc > 1)
		which = strcmp(argv[1], "ioctl") ? DEVICE_CALLS : IOCTL_CALLS;
	setenv("ZET_ENABLE_METRICS", "1", true);
	/* Each thread adds calls, and memory that it keeps. */
	setenv("MICA_THREADS", "2", true);
	progress = mmap(NULL, sizeof(*progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	for (const struct scenario *scenario = scenarios;
	     scenario < scenarios + ARRAY_SIZE(scenarios); scenario++) {
		int status;

		if (scenario->is_slow && which != ALL_CALLS)
			continue;
		status = in_child(sweep_a_running_driver, scenario, 0);
		passed &= report(scenario, "later runs", !status);
		if (scenario->is_slow)
			continue;
		for (long ordinal = 1;
		     !(status = in_child(fail_in_the_first_run, scenario, ordinal));)
			ordinal++;
		passed &=
			report(scenario, "first run", status == W_EXITCODE(EXIT_NO_MORE_CALLS, 0));
	}
	return !passed;
}
