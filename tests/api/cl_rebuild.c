// SPDX-License-Identifier: MIT
/* A build that cannot work says why, and one whose inputs changed never gets a cached binary. */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/opencl.h"

#define STORE_VALUE "\nkernel void k(global int *out) { *out = VALUE; }\n"

/* The log must hold @name and @cause, and a second attempt must fail as the first did. */
static void assert_build_fails(const char *source, const char *options, const char *name,
			       const char *cause)
{
	for (int attempt = 0; attempt < 2; attempt++) {
		cl_program program;
		char *log;

		assert_cl_error(try_build(source, options, &program), CL_BUILD_PROGRAM_FAILURE);
		assert_int_equal(query(cl_build_status, clGetProgramBuildInfo, program, cl.device,
				       CL_PROGRAM_BUILD_STATUS),
				 CL_BUILD_ERROR);
		assert_create_fails(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, program, "k");
		log = build_log(program);
		if (!strstr(log, name) || !strcasestr(log, cause))
			fail_msg("expected \"%s\" and \"%s\" in: %s", name, cause, log);
		free(log);
		assert_cl(clReleaseProgram(program));
	}
}

static int value_of(const char *source, const char *options)
{
	cl_kernel kernel = build_kernel(source, options, "k");
	cl_mem out = make_buffer(sizeof(int), NULL);
	int value;

	set_argument(kernel, 0, out);
	run_kernel(kernel, 1, 1);
	read_buffer(out, &value, sizeof(value));
	assert_cl(clReleaseMemObject(out));
	assert_cl(clReleaseKernel(kernel));
	return value;
}

static void syntax_error_gives_clangs_message(void **state)
{
	assert_build_fails("\nkernel void k(global int *out) { *out = 1 }", "",
			   ":2:", "expected ';'");
}

static void undefined_function_is_named(void **state)
{
	assert_build_fails("int absent(int);" STORE_VALUE, "-DVALUE=absent(1)", "absent",
			   "defined");
	assert_build_fails("int absent(int); int via(int x) { return absent(x); }" STORE_VALUE,
			   "-DVALUE=via(1)", "absent", "defined");
	assert_build_fails("__attribute__((overloadable)) int absent(float4);" STORE_VALUE,
			   "-DVALUE=absent((float4)1)", "absent", "defined");
	assert_build_fails(STORE_VALUE, "-DVALUE=absent(1)", "absent", "undeclared");
}

/* The dynamic loader would find these in the host process. */
static void host_library_does_not_define_a_kernels_symbols(void **state)
{
	assert_build_fails("int getpid(void);" STORE_VALUE, "-DVALUE=getpid()", "getpid",
			   "defined");
	assert_build_fails("float cbrtf(float);" STORE_VALUE, "-DVALUE=cbrtf(*out)", "cbrtf",
			   "defined");
	assert_build_fails("extern constant int optind;" STORE_VALUE, "-DVALUE=optind", "optind",
			   "defined");
}

static void unused_declaration_is_no_error(void **state)
{
	assert_int_equal(value_of("int absent(int);" STORE_VALUE, "-DVALUE=3"), 3);
}

static void recursion_is_named(void **state)
{
	static const char *const sources[] = {
		"int spiral(int n) { return n < 2 ? n : spiral(n - 1) + spiral(n - 2); }" STORE_VALUE,
		"int spiral(int n) { return n ? spiral(n - 1) : 0; }" STORE_VALUE,
		"int spiral(int n); int spiral_back(int n) { return n ? spiral(n - 1) * 3 : 1; }"
		"int spiral(int n) { return spiral_back(n / 2) + spiral_back(n / 3); }" STORE_VALUE,
		"kernel void spiral(global int *p) { if (p[0]--) spiral(p); p[1]++; }",
	};

	for (size_t i = 0; i < COUNT_OF(sources); i++) {
		assert_build_fails(sources[i], "-DVALUE=spiral(*out)", "spiral", "recurs");
		assert_build_fails(sources[i], "-DVALUE=spiral(*out) -cl-opt-disable", "spiral",
				   "recurs");
	}
}

static void other_options_give_another_binary(void **state)
{
	static const struct {
		const char *options;
		int value;
	} builds[] = {
		{ "-DVALUE=1", 1 },
		{ "-DVALUE=2", 2 },
		{ "-D VALUE=12", 12 },
		{ "-DVALUE", 1 },
		{ "-DVALUE=A -DA=4", 4 },
		{ "-DVALUE=A -DA=5", 5 },
		{ "-DVALUE=__OPENCL_C_VERSION__ -cl-std=CL1.1", 110 },
		{ "-DVALUE=__OPENCL_C_VERSION__ -cl-std=CL3.0", 300 },
		{ "-DVALUE=sizeof(1.0)", 8 },
		{ "-DVALUE=sizeof(1.0) -cl-single-precision-constant", 4 },
	};

	/* The second round comes from the cache. */
	for (int round = 0; round < 2; round++)
		for (size_t i = 0; i < COUNT_OF(builds); i++)
			assert_int_equal(value_of(STORE_VALUE, builds[i].options), builds[i].value);
}

static void one_program_built_again_takes_the_new_options(void **state)
{
	cl_program program = build_program(STORE_VALUE, "-DVALUE=6");
	cl_mem out = make_buffer(sizeof(int), NULL);
	cl_kernel kernel;
	int value;

	assert_cl(clBuildProgram(program, 0, NULL, "-DVALUE=7", NULL, NULL));
	kernel = create_checked(clCreateKernel, program, "k");
	set_argument(kernel, 0, out);
	run_kernel(kernel, 1, 1);
	read_buffer(out, &value, sizeof(value));
	assert_int_equal(value, 7);
	assert_cl(clReleaseKernel(kernel));
	assert_cl(clReleaseMemObject(out));
	assert_cl(clReleaseProgram(program));
}

static int enter_new_folder(void **state)
{
	char *path;

	if (asprintf(&path, "%s/mica-rebuild-XXXXXX", getenv("TMPDIR") ?: "/tmp") < 0)
		return -1;
	*state = path;
	return !mkdtemp(path) || chdir(path) || mkdir("first", 0700) || mkdir("second", 0700);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static int remove_folder(void **state)
{
	int error = chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

	free(*state);
	return error;
}

/* Every version of a file has the same date, and most the same size. */
static void write_file(const char *path, const char *text)
{
	const struct timespec times[2] = { { 1000000000 }, { 1000000000 } };
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputs(text, file);
	assert_int_equal(fclose(file), 0);
	assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
}

static void changed_header_is_seen_however_it_is_included(void **state)
{
	static const char *const sources[] = {
		"#include \"value.h\"" STORE_VALUE,
		"#include <value.h>" STORE_VALUE,
		"  #  /* */ include \"value.h\"" STORE_VALUE,
		"#inc\\\nlude \"value.h\"" STORE_VALUE,
		"%:include \"value.h\"" STORE_VALUE,
		"#import \"value.h\"" STORE_VALUE,
		"#define NAME \"value.h\"\n#include NAME" STORE_VALUE,
		"#include \"outer.h\"" STORE_VALUE,
	};

	write_file("first/outer.h", "#include \"value.h\"\n");
	for (size_t i = 0; i < COUNT_OF(sources); i++) {
		write_file("first/value.h", "#define VALUE 1\n");
		assert_int_equal(value_of(sources[i], "-I first"), 1);
		write_file("first/value.h", "#define VALUE 2\n");
		assert_int_equal(value_of(sources[i], "-I first"), 2);
	}
}

static void header_that_appears_earlier_on_the_path_is_seen(void **state)
{
	static const char source[] = "#include <value.h>" STORE_VALUE;

	write_file("second/value.h", "#define VALUE 2\n");
	assert_int_equal(value_of(source, "-I first -I second"), 2);
	write_file("first/value.h", "#define VALUE 1\n");
	assert_int_equal(value_of(source, "-I first -I second"), 1);
}

static void header_that_is_only_tested_for_is_seen(void **state)
{
	static const char source[] = "#if __has_include(<flag.h>)\n#define VALUE 1\n"
				     "#else\n#define VALUE 0\n#endif" STORE_VALUE;

	assert_int_equal(value_of(source, "-I first"), 0);
	write_file("first/flag.h", "");
	assert_int_equal(value_of(source, "-I first"), 1);
}

static void relative_path_follows_the_working_folder(void **state)
{
	static const char source[] = "#include <value.h>" STORE_VALUE;

	write_file("first/value.h", "#define VALUE 1\n");
	write_file("second/value.h", "#define VALUE 2\n");
	assert_int_equal(chdir("first"), 0);
	assert_int_equal(value_of(source, "-I ."), 1);
	assert_int_equal(chdir("../second"), 0);
	assert_int_equal(value_of(source, "-I ."), 2);
}

static void deleted_header_fails_the_build_until_it_is_back(void **state)
{
	static const char source[] = "#include <value.h>" STORE_VALUE;

	write_file("first/value.h", "#define VALUE 1\n");
	assert_int_equal(value_of(source, "-I first"), 1);
	assert_int_equal(unlink("first/value.h"), 0);
	assert_build_fails(source, "-I first", "value.h", "not found");
	write_file("first/value.h", "#define VALUE 3\n");
	assert_int_equal(value_of(source, "-I first"), 3);
}

#define test_in_folder(test) cmocka_unit_test_setup_teardown(test, enter_new_folder, remove_folder)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(syntax_error_gives_clangs_message),
		cmocka_unit_test(undefined_function_is_named),
		cmocka_unit_test(host_library_does_not_define_a_kernels_symbols),
		cmocka_unit_test(unused_declaration_is_no_error),
		cmocka_unit_test(recursion_is_named),
		cmocka_unit_test(other_options_give_another_binary),
		cmocka_unit_test(one_program_built_again_takes_the_new_options),
		test_in_folder(changed_header_is_seen_however_it_is_included),
		test_in_folder(header_that_appears_earlier_on_the_path_is_seen),
		test_in_folder(header_that_is_only_tested_for_is_seen),
		test_in_folder(relative_path_follows_the_working_folder),
		test_in_folder(deleted_header_fails_the_build_until_it_is_back),
	};

	return run_opencl_tests(tests, argc, argv);
}
