// SPDX-License-Identifier: MIT
/* The lanes that a launch takes, against counts made by hand. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "runtime/observe/lane_use.h"

/* The range is the global size and then the local one. */
#define assert_lanes(expected, layout, x, y, z, ...)                                       \
	assert_int_equal(                                                                  \
		lanes_issued(&(layout), &(struct mica_range){ .global = { x, y, z },       \
							      .local = { __VA_ARGS__ } }), \
		expected)

static void end_of_a_row_takes_tail_chunks_or_a_register_an_item(void **state)
{
	struct lane_layout layout = { .register_lanes = 8, .lanes = 32, .tail_lanes = 8 };

	assert_lanes(128, layout, 128, 1, 1, 64, 1, 1);
	assert_lanes(2 * (32 + 16), layout, 82, 1, 1, 41, 1, 1);
	layout.tail_lanes = 0;
	assert_lanes(2 * (32 + 9 * 8), layout, 82, 1, 1, 41, 1, 1);
	layout.lanes = 1;
	assert_lanes(82 * 8, layout, 82, 1, 1, 41, 1, 1);
}

static void rows_lie_along_the_axis_unless_lanes_span_them(void **state)
{
	struct lane_layout layout = { .register_lanes = 8, .lanes = 8, .tail_lanes = 8 };

	assert_lanes(3 * 16 * 8, layout, 6, 16, 1, 2, 16, 1);
	layout.axis = 1;
	assert_lanes(6 * 16, layout, 6, 16, 1, 2, 16, 1);
	assert_lanes(2 * 6 * 8, layout, 12, 6, 1, 6, 6, 1);
	layout.spans_rows = true;
	assert_lanes(2 * 40, layout, 12, 6, 1, 6, 6, 1);
}

static void short_groups_count_as_they_are_and_regrouped_ones_not_at_all(void **state)
{
	struct lane_layout layout = { .register_lanes = 8, .lanes = 8, .tail_lanes = 8 };

	assert_lanes(5 * 3 * (16 + 16 + 8), layout, 25, 5, 3, 12, 2, 2);
	layout.is_regrouped = true;
	assert_lanes(5 * 3 * 32, layout, 25, 5, 3, 12, 2, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(end_of_a_row_takes_tail_chunks_or_a_register_an_item),
		cmocka_unit_test(rows_lie_along_the_axis_unless_lanes_span_them),
		cmocka_unit_test(short_groups_count_as_they_are_and_regrouped_ones_not_at_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
