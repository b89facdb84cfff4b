// SPDX-License-Identifier: MIT
/* Which series of launch times can be trusted to judge a trial. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/macros.h"
#include "runtime/program/pace.h"

static struct pace pace_of(const double *times, size_t count, unsigned int rounds)
{
	struct pace pace = { 0 };

	for (size_t i = 0; i < count * rounds; i++)
		pace_note(&pace, times[i % count]);
	return pace;
}

static void like_launches_are_steady_after_a_cold_one(void **state)
{
	static const double times[] = { 90, 10, 12, 9 };
	struct pace pace = pace_of(times, ARRAY_SIZE(times), 1);

	assert_true(pace_is_steady(&pace));
}

static void levels_of_a_search_are_never_steady(void **state)
{
	static const double times[] = { 1, 1, 1.5, 4, 20, 60, 50, 8, 2, 1, 1, 1 };
	struct pace pace = pace_of(times, ARRAY_SIZE(times), 1);

	for (size_t i = 0; i < 10 * ARRAY_SIZE(times); i++) {
		assert_false(pace_is_steady(&pace));
		pace_note(&pace, times[i % ARRAY_SIZE(times)]);
	}
}

static void one_interruption_is_forgiven(void **state)
{
	struct pace pace = pace_of((const double[]){ 10 }, 1, PACE_LAUNCHES);

	pace_note(&pace, 500);
	pace_note(&pace, 10);
	assert_true(pace_is_steady(&pace));
}

static void kernel_that_settles_becomes_steady(void **state)
{
	struct pace pace = pace_of((const double[]){ 1, 30 }, 2, PACE_LAUNCHES);

	assert_false(pace_is_steady(&pace));
	for (int i = 0; i < PACE_LAUNCHES; i++)
		pace_note(&pace, 10);
	assert_true(pace_is_steady(&pace));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(like_launches_are_steady_after_a_cold_one),
		cmocka_unit_test(levels_of_a_search_are_never_steady),
		cmocka_unit_test(one_interruption_is_forgiven),
		cmocka_unit_test(kernel_that_settles_becomes_steady),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
