// SPDX-License-Identifier: MIT
/* The syntax of MICA_INJECT. A process reads its settings once, so each value gets its own. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "runtime/inject.h"

#define REFUSED 255

/* A bit for each of the first six builds that fails, or REFUSED. */
static int failing_builds(const char *setting)
{
	pid_t pid = fork();
	int status = 0;

	if (!pid) {
		setenv("MICA_INJECT", setting, 1);
		if (!mica_inject_init())
			_exit(REFUSED);
		for (int i = 0; i < 6; i++)
			status |= mica_inject(MICA_INJECT_BUILD) << i;
		_exit(status);
	}
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_true(WIFEXITED(status));
	return WEXITSTATUS(status);
}

static void only_the_named_operations_fail(void **state)
{
	assert_int_equal(failing_builds(""), 0);
	assert_int_equal(failing_builds("lost:1,allocation:2"), 0);
	assert_int_equal(failing_builds("BUILD:5,submission:3,build:1"), 0x11);
}

static void wrong_rule_is_refused(void **state)
{
	static const char *const rules[] = { "build",
					     "build:0",
					     "build:-1",
					     "bild:1",
					     ",",
					     "lost:1;build:1",
					     "build:99999999999999999999" };

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		assert_int_equal(failing_builds(rules[i]), REFUSED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_named_operations_fail),
		cmocka_unit_test(wrong_rule_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
