// SPDX-License-Identifier: MIT
/* Source that an optimiser could take for something else means what it says. */
#include <stdio.h>
#include <stdlib.h>

#include "harness/opencl.h"

#define ITEMS 35

/* Kernel @name takes an int for each item and a zero, and must leave @expected in each of the ints. */
static void check_kernel(const char *source, const char *options, const char *name, cl_int expected)
{
	static const size_t group_sizes[] = { 1, 5, ITEMS };
	cl_kernel kernel = build_kernel(source, options, name);

	for (size_t g = 0; g < COUNT_OF(group_sizes); g++) {
		cl_int words[ITEMS];
		cl_mem out = make_buffer(sizeof(words), NULL);

		set_argument(kernel, 0, out);
		set_argument(kernel, 1, (cl_int)0);
		run_kernel(kernel, ITEMS, group_sizes[g]);
		read_buffer(out, words, sizeof(words));
		for (int id = 0; id < ITEMS; id++)
			if (words[id] != expected)
				fail_msg("item %d left %d, not %d, in: %s", id, words[id], expected,
					 source);
		assert_cl(clReleaseMemObject(out));
	}
	assert_cl(clReleaseKernel(kernel));
}

static void check_body(const char *before, const char *body, cl_int expected)
{
	char *source;

	assert_true(
		asprintf(&source,
			 "%s\nkernel void test(global int *out, int z) {\n"
			 "int i = get_global_id(0), l = get_local_id(0); global int *o = out + i;\n"
			 "%s; }",
			 before, body) > 0);
	check_kernel(source, "-cl-std=CL3.0", "test", expected);
	free(source);
}

static void own_functions_may_have_the_c_librarys_names(void **state)
{
	check_body("#define OWN(T, name) T name(T x) { return x + 1; }\n"
		   "OWN(float, sqrtf) OWN(float, fabsf) OWN(float, floorf) OWN(float, expf)\n"
		   "OWN(int, ffs) OWN(int, isdigit) OWN(int, toascii) OWN(long, labs)",
		   "*o = expf(floorf(fabsf(sqrtf(9)))) + expf(floorf(fabsf(sqrtf(z - 9)))) +"
		   "     labs(toascii(isdigit(ffs(z - 1))))",
		   13 - 5 + 3);
	check_body(
		"int strlen(char *s) { return 7; }\n"
		"void *memcpy(void *to, const void *from, size_t n) { *(int *)to = n; return to; }",
		"char s[] = \"ab\"; int a, b = 1; memcpy(&a, &b, 4); *o = strlen(s) + a", 11);
	check_kernel("kernel void exit(global int *o, int z) { o[get_global_id(0)] = 3; }", "",
		     "exit", 3);
}

/* The code generator calls these by name. */
static void own_variables_may_have_the_c_librarys_names(void **state)
{
	check_body("static constant int memset[] = { 1, 2 }, memmove[] = { 3, 4 };",
		   "int a[4096] = { 0 }; a[z + 1] = memset[z] + memmove[z];"
		   "__builtin_memmove(a, a + 1, 4000 + z); *o = a[z]",
		   4);
}

static void own_overload_does_not_change_other_builtins(void **state)
{
	check_body("__attribute__((overloadable)) float exp2(float x) { return 100; }",
		   "*o = rint(native_powr(2.0f + z, 3.0f) + exp2((float2)(z + 1)).x + exp2(1.0f))",
		   8 + 2 + 100);
}

static void objects_have_the_alignment_that_they_ask_for(void **state)
{
	static const char *const declarations[] = {
		"char a[3], p[5] ALIGNED",
		"char a[3]; struct { char c ALIGNED; } s; char *p = &s.c",
		"local char a[3], p[ITEMS] ALIGNED",
		"static global char a[3], p[ITEMS] ALIGNED",
		"constant char a[3] = { 1 }, p[ITEMS] ALIGNED = { 2 }",
	};

	for (int alignment = 256; alignment <= 4096; alignment *= 16) {
		for (size_t d = 0; d < COUNT_OF(declarations); d++) {
			char before[128], body[256];

			snprintf(before, sizeof(before),
				 "#define ITEMS %d\n#define ALIGNED __attribute__((aligned(%d)))",
				 ITEMS, alignment);
			/* Else the compiler would answer from what it was told. */
			snprintf(body, sizeof(body),
				 "%s; volatile ulong where[] = { (ulong)a, (ulong)p };"
				 "barrier(CLK_LOCAL_MEM_FENCE); *o = where[z + 1] %% %d + 1",
				 declarations[d], alignment);
			check_body(before, body, 1);
		}
	}
}

static void aligned_variables_keep_their_values_and_the_pointers_to_them(void **state)
{
	check_body(
		"#define ALIGNED __attribute__((aligned(4096)))\n"
		"global int first[3] ALIGNED = { 1, 2, 3 }; global int *global second ALIGNED = &first[1];"
		"global int *global *global third = &second; constant int table[2] ALIGNED = { 10, 20 };",
		"*o = first[z + 2] + *second + table[z + 1] + 100 * (*third == &first[z + 1])",
		125);
}

static void local_arguments_have_the_alignment_of_their_type(void **state)
{
	static const char source[] =
		"typedef struct { int word __attribute__((aligned(2048))); } wide;"
		"kernel void test(global int *out, local char *a, local wide *b, local wide *c) {"
		"  volatile ulong where[] = { (ulong)b, (ulong)c };"
		"  *a = 1; b[1].word = 2; c[0].word = 4; barrier(CLK_LOCAL_MEM_FENCE);"
		"  *out = *a + b[1].word + c[0].word + (where[0] | where[1]) % 2048; }";
	cl_kernel kernel = build_kernel(source, "", "test");
	cl_mem out = make_buffer(sizeof(cl_int), NULL);

	set_argument(kernel, 0, out);
	assert_cl(clSetKernelArg(kernel, 1, 1, NULL));
	assert_cl(clSetKernelArg(kernel, 2, 4096, NULL));
	assert_cl(clSetKernelArg(kernel, 3, 2048, NULL));
	run_kernel(kernel, 1, 1);
	assert_int_equal(first_word(out), 7);
	assert_cl(clReleaseMemObject(out));
	assert_cl(clReleaseKernel(kernel));
}

static void memory_may_be_read_as_another_type(void **state)
{
	static const char *const bodies[] = {
		"*o = 5; ((global float *)o)[z] = as_float(7); *o += 0",
		"*o = 5; ((global ushort *)o)[z] = 3; *o += 4",
		"ulong s[4] = { 0 }; s[1] = 3; ((private uint *)s)[2 + z] = 7; *o = s[1]",
		"local uint s[64]; s[l] = 3; ((local ushort *)s)[2 * l + z] = 7; *o = s[l]",
		"struct { int a, b; } s[2] = { 1, 2, 3, 4 }, t; ((float *)s)[3 + z] = as_float(7);"
		"t = s[1]; *o = t.b",
		/* The array is not aligned for what is read from it. */
		"char pad[1]; uint s[9] = { 0 }; pad[z] = 0; s[2 + z] = 7;"
		"*(private uint4 *)&s[5 + z] = *(private uint4 *)&s[1 + z]; *o = s[6 + z] + pad[z]",
	};

	for (size_t b = 0; b < COUNT_OF(bodies); b++)
		check_body("", bodies[b], 7);
}

/* A GPU would fault. */
static void private_words_may_lie_at_any_byte(void **state)
{
	need_cpu();
	check_body("",
		   "uint s[4] = { 0, 0 }; s[1 + z] = 7;"
		   "*o = *(private uint *)((private uchar *)s + 3 + z) >> 8",
		   7);
}

static void events_may_be_copied_without_a_use(void **state)
{
	check_body("", "volatile event_t e[2]; e[0] = e[1]; *o = 1", 1);
	check_body("", "event_t e[2][2], *p = e[z]; p[z] = p[1]; *o = 1", 1);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(own_functions_may_have_the_c_librarys_names),
		cmocka_unit_test(own_variables_may_have_the_c_librarys_names),
		cmocka_unit_test(own_overload_does_not_change_other_builtins),
		cmocka_unit_test(objects_have_the_alignment_that_they_ask_for),
		cmocka_unit_test(aligned_variables_keep_their_values_and_the_pointers_to_them),
		cmocka_unit_test(local_arguments_have_the_alignment_of_their_type),
		cmocka_unit_test(memory_may_be_read_as_another_type),
		cmocka_unit_test(private_words_may_lie_at_any_byte),
		cmocka_unit_test(events_may_be_copied_without_a_use),
	};

	return run_opencl_tests(tests, argc, argv);
}
