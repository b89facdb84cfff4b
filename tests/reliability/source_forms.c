// SPDX-License-Identifier: MIT
/* Kernel source and include paths, as editors and build scripts write them. */
#include "tests/api/harness/opencl.h"
#include "tests/unit/scratch_folder.h"

#define MARK "\xef\xbb\xbf"
#define KERNEL "kernel void k(global int *out) { *out = VALUE; }"

/* As files are read: the lengths count a terminator, which is no part of the source. */
static void assert_gives_42(const char *options, cl_uint count, const char **strings)
{
	size_t lengths[4];
	cl_mem out = make_buffer(sizeof(cl_int), NULL);
	cl_program program;
	cl_kernel kernel;
	cl_int status;
	char *log;

	for (cl_uint i = 0; i < count; i++)
		lengths[i] = strlen(strings[i]) + 1;
	program = create_checked(clCreateProgramWithSource, cl.context, count, strings, lengths);
	status = clBuildProgram(program, 0, NULL, options, NULL, NULL);
	log = build_log(program);
	assert_string_equal(log, "");
	assert_cl(status);
	kernel = create_checked(clCreateKernel, program, "k");
	set_argument(kernel, 0, out);
	run_kernel(kernel, 1, 0);
	assert_int_equal(first_word(out), 42);

	free(log);
	assert_cl(clReleaseKernel(kernel));
	assert_cl(clReleaseProgram(program));
	assert_cl(clReleaseMemObject(out));
}

static void marks_line_ends_and_latin_1_change_nothing(void **state)
{
	assert_gives_42("-Werror", 1,
			(const char *[]){ MARK
					  "// Gr\xf6\xdf\r\n/* \xa9 */\r\n#define VALUE 40 + \\\r\n"
					  "2\r\n" KERNEL " // no final newline" });
	assert_gives_42("-Werror", 1, (const char *[]){ "// old Mac\r#define VALUE 42\r" KERNEL });
}

static void each_string_may_be_a_file_with_a_mark(void **state)
{
	assert_gives_42("-Werror", 2, (const char *[]){ MARK "#define VALUE 42\r\n", MARK KERNEL });
}

static void include_path_may_be_quoted_in_any_way(void **state)
{
	static const char *const options[] = { "-I \"my kernels\"", "-I\"my kernels\"",
					       "\"-Imy kernels\"",  "-I my\\ kernels",
					       "-I 'my kernels'",   "-I'my kernels' -DA='a'\r\n" };

	write_file("my kernels/a header.h", MARK "/* \xe9 */\r\n#define VALUE 42");
	for (size_t i = 0; i < COUNT_OF(options); i++)
		assert_gives_42(options[i], 1,
				(const char *[]){ "#include \"a header.h\"\n" KERNEL });
	assert_gives_42("-DVALUE='*' -I Bob's", 1, (const char *[]){ KERNEL });
}

static void utf_16_is_named(void **state)
{
	static const char text[] = "\xff\xfek\0e\0r\0n\0e\0l\0";
	cl_program program = create_checked(clCreateProgramWithSource, cl.context, 1,
					    &(const char *){ text }, &(size_t){ sizeof(text) - 1 });
	char *log;

	assert_cl_error(clBuildProgram(program, 0, NULL, NULL, NULL, NULL),
			CL_BUILD_PROGRAM_FAILURE);
	log = build_log(program);
	assert_non_null(strstr(log, "UTF-16"));
	free(log);
	assert_cl(clReleaseProgram(program));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(marks_line_ends_and_latin_1_change_nothing),
		cmocka_unit_test(each_string_may_be_a_file_with_a_mark),
		scratch_test(include_path_may_be_quoted_in_any_way),
		cmocka_unit_test(utf_16_is_named),
	};

	return run_opencl_tests(tests, argc, argv);
}
