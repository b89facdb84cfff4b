// SPDX-License-Identifier: MIT
/* How `mica metrics` prints, and how it averages power and frequency. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/macros.h"
#include "tools/metrics/internal.h"

static void expect_output(enum output_format format, const char *name, const char *expected)
{
	char *text;
	size_t size;
	struct output output = { open_memstream(&text, &size), format };

	output_add_column(&output, "Kernel", NULL, 8);
	output_add_column(&output, "Calls", "events", 6);
	output_add_column(&output, "Busy", "%", 6);
	output_begin(&output);
	for (int i = 0; name && i < 2; i++)
		output_row(&output, (struct cell[]){ { .text = name },
						     { CELL_WHOLE, .whole = i },
						     { CELL_REAL, .real = 12.345 } });
	output_end(&output);
	fclose(output.file);
	if (!strstr(text, expected))
		fail_msg("no %s in %s", expected, text);
	free(text);
}

static void each_format_has_its_layout(void **state)
{
	expect_output(OUTPUT_TABLE, "a\033b",
		      "Kernel     Calls    Busy\n"
		      "          events       %\n"
		      "a?b            0   12.35\n");
	expect_output(OUTPUT_CSV, "k", "Kernel,Calls,Busy\n\"k\",0,12.35\n\"k\",1,12.35\n");
	expect_output(
		OUTPUT_JSON, "k",
		"{\"version\": 1, \"units\": {\"Calls\": \"events\", \"Busy\": \"%\"}, \"rows\": [\n"
		"  {\"Kernel\": \"k\", \"Calls\": 0, \"Busy\": 12.35},\n"
		"  {\"Kernel\": \"k\", \"Calls\": 1, \"Busy\": 12.35}\n]}\n");
	expect_output(OUTPUT_JSON, NULL, "\"rows\": [\n]}\n");
}

static void names_in_csv_stay_text_in_a_spreadsheet(void **state)
{
	static const char *const names[][2] = {
		{ "=1+1", "\n\"'=1+1\"," }, { "@sum", "\n\"'@sum\"," },
		{ "-2", "\n\"'-2\"," },	    { "+a", "\n\"'+a\"," },
		{ "1e5", "\n\"'1e5\"," },   { "a,\"b", "\n\"a,\"\"b\"," },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		expect_output(OUTPUT_CSV, names[i][0], names[i][1]);
}

static void json_is_valid_for_any_name(void **state)
{
	expect_output(OUTPUT_JSON, "\"\\\n", "\"\\u0022\\u005c\\u000a\"");
	expect_output(OUTPUT_JSON, "é€😀", "\"é€😀\"");
	expect_output(OUTPUT_JSON, "\xff-\xc0\x80-\xe2\x82",
		      "\"\\ufffd-\\ufffd\\ufffd-\\ufffd\\ufffd\"");
}

static void power_is_interpolated_between_samples(void **state)
{
	/* 10 W for 100 ns, then 30 W. */
	struct system_sample samples[] = { { 1000, { 5000 } },
					   { 1100, { 6000 } },
					   { 1200, { 9000 } } };
	g_autoptr(GArray) array = g_array_new(false, false, sizeof(*samples));
	const struct system_log log = { .samples = array };

	g_array_append_vals(array, samples, ARRAY_SIZE(samples));
	assert_float_equal(system_log_integral(&log, SYSTEM_POWER, 1010, 20), 10 * 20, 1e-3);
	assert_float_equal(system_log_integral(&log, SYSTEM_POWER, 1050, 100), 20 * 100, 1e-3);
	assert_float_equal(system_log_integral(&log, SYSTEM_POWER, 990, 10), 10 * 10, 1e-3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_format_has_its_layout),
		cmocka_unit_test(names_in_csv_stay_text_in_a_spreadsheet),
		cmocka_unit_test(json_is_valid_for_any_name),
		cmocka_unit_test(power_is_interpolated_between_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
