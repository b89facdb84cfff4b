// SPDX-License-Identifier: MIT
/*
 * Builds with a mica-cc that hangs or dies. The runtime looks for the compiler beside the program,
 * so a copy of this one runs each build in a folder that has a script in its place.
 */
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "runtime/program/build.h"
#include "scratch_folder.h"

#define PATIENCE_SECONDS 60

/* The copy's part: print the log, and exit with 0 if the build failed and left no child behind. */
static int build_and_print_log(bool ignore_children)
{
	const struct mica_build_input input = { "", 0 };
	struct mica_program *program;
	enum mica_status status;
	char *log;

	alarm(PATIENCE_SECONDS);
	signal(SIGCHLD, ignore_children ? SIG_IGN : SIG_DFL);
	status = mica_program_build(&(struct mica_build){ .inputs = &input, .input_count = 1 },
				    &program, &log);
	fputs(log ? log : "", stdout);
	free(log);
	return status != MICA_ERROR_BUILD || waitpid(-1, NULL, WNOHANG) != -1 || errno != ECHILD;
}

static int install_copy(void **state)
{
	return enter_scratch_folder(state) ||
	       system("mkdir bin && cp /proc/$PPID/exe bin/application");
}

static void assert_build_fails(const char *script, const char *command, const char *expected)
{
	char log[256] = "";
	FILE *output;

	write_file("bin/mica-cc", script);
	assert_int_equal(chmod("bin/mica-cc", 0700), 0);
	output = popen(command, "r");
	assert_non_null(output);
	assert_true(fread(log, 1, sizeof(log) - 1, output) > 0);
	assert_int_equal(pclose(output), 0);
	assert_string_equal(log, expected);
}

static void compiler_that_hangs_is_killed_at_the_limit(void **state)
{
	static const char script[] = "#!/bin/sh\ntrap '' TERM\nexec sleep 100\n";
	static const char log[] =
		"error: mica-cc was killed after 1 s, the limit that MICA_BUILD_TIMEOUT sets\n";

	assert_build_fails(script, "MICA_BUILD_TIMEOUT=1 bin/application reaping", log);
	assert_build_fails(script, "MICA_BUILD_TIMEOUT=1 bin/application ignoring", log);
}

static void limit_of_zero_lets_the_compiler_finish(void **state)
{
	assert_build_fails("#!/bin/sh\nsleep 0.3\necho its own error\nprintf '\\1' >&4\n",
			   "MICA_BUILD_TIMEOUT=0 bin/application reaping", "its own error\n");
}

static void compiler_that_dies_keeps_its_log_and_the_cause(void **state)
{
	assert_build_fails("#!/bin/sh\necho so far\nkill -KILL $$\n", "bin/application reaping",
			   "so far\nerror: mica-cc did not finish: Killed\n");
	assert_build_fails("#!/bin/sh\nexit 0\n", "bin/application reaping",
			   "error: mica-cc did not finish: it exited early\n");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(compiler_that_hangs_is_killed_at_the_limit),
		cmocka_unit_test(limit_of_zero_lets_the_compiler_finish),
		cmocka_unit_test(compiler_that_dies_keeps_its_log_and_the_cause),
	};

	if (argc > 1)
		return build_and_print_log(!strcmp(argv[1], "ignoring"));
	setenv("MICA_CACHE_SIZE", "0", true);
	return cmocka_run_group_tests(tests, install_copy, leave_scratch_folder);
}
