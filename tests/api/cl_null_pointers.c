// SPDX-License-Identifier: MIT
/* A null pointer is null in every address space, and no other pointer is. */
#include <stdio.h>

#include "harness/opencl.h"

#define ITEMS 64

/*
 * P points into the space under test, and `object` is the first thing there. The compiler cannot
 * know `yes`, which is 1 in every item, `no`, or `odd`. A check that fails records its line.
 */
static const char frame[] =
	"typedef SPACE int *P;\n"
	"struct holder { char before; P named; int *any; };\n"
	"global struct holder unset, set = { 1, NULL, (P)NULL };\n"
	"P global from_generic = (P)(int *)NULL;\n"
	"bool is_null(int *p) { return !p; }\n"
	"#define CHECK(x) if (!(x)) failed[get_global_id(0)] = __LINE__;\n"
	"kernel void k(global int *failed, global ulong *words, int yes, int no, local int *given) {\n"
	"	bool odd = get_local_id(0) & yes;\n"
	"	global ulong *word = words + 4 * get_global_id(0);\n"
	"	DECLARE;\n"
	"#line 1\n";

static const struct {
	const char *name, *declaration;
} spaces[] = {
	{ "local", "local int object[4]" },
	{ "local", "P object = given" },
	{ "private", "int object[4]" },
	{ "global", "P object = (P)(word + 2)" },
};

static void check_in_each_space(const char *checks)
{
	char source[4096];
	cl_int failed[ITEMS];

	for (size_t i = 0; i < COUNT_OF(spaces); i++) {
		cl_mem lines = make_buffer(sizeof(failed), NULL);
		cl_mem words = make_buffer(sizeof(cl_ulong) * 4 * ITEMS, NULL);
		cl_kernel kernel;

		snprintf(source, sizeof(source),
			 "#define SPACE %s\n#define TO to_%s\n#define DECLARE %s\n%s%s}\n",
			 spaces[i].name, spaces[i].name, spaces[i].declaration, frame, checks);
		kernel = build_kernel(source, "-cl-std=CL3.0", "k");
		set_argument(kernel, 0, lines);
		set_argument(kernel, 1, words);
		set_argument(kernel, 2, 1);
		set_argument(kernel, 3, 0);
		assert_cl(clSetKernelArg(kernel, 4, 4 * sizeof(cl_int), NULL));
		run_kernel(kernel, ITEMS, ITEMS);
		read_buffer(lines, failed, sizeof(failed));
		for (int item = 0; item < ITEMS; item++)
			if (failed[item])
				fail_msg("line %d fails in item %d with %s", failed[item], item,
					 spaces[i].declaration);
		assert_cl(clReleaseKernel(kernel));
		assert_cl(clReleaseMemObject(lines));
		assert_cl(clReleaseMemObject(words));
	}
}

static void pointer_chosen_at_run_time_is_null_after_a_cast_either_way(void **state)
{
	check_in_each_space(
		"P named = odd ? &object[no] : NULL; int *any = odd ? (int *)&object[no] : NULL;\n"
		"CHECK(is_null(named) == !odd)\n"
		"CHECK(((P)any == NULL) == !odd)\n"
		"CHECK((int *)named == any && named == (P)any)\n"
		"CHECK((TO(named) == NULL) == !odd && TO(any) == named)\n"
		"CHECK((P)(ulong)no == NULL && is_null((P)(ulong)no))\n"
		"P last = NULL; for (int i = 0; i < odd * 3 * yes; i++) last = last ? last + 1 : object;\n"
		"CHECK((int *)last == (odd ? (int *)&object[2] : NULL))\n"
		"if (odd) *named = 5;\n"
		"CHECK(!any || *any == 5)\n");
}

static void null_pointer_is_zeros_in_memory_and_comes_back_null(void **state)
{
	check_in_each_space("P volatile global *named = (P global *)word;\n"
			    "int *volatile global *any = (int *global *)(word + 1);\n"
			    "CHECK(is_null(*named) && !(P)*any)\n"
			    "*any = odd ? &object[no] : (P)NULL; *named = (P)*any;\n"
			    "CHECK(!((volatile global ulong *)word)[0] == !odd)\n"
			    "CHECK(!((volatile global ulong *)word)[1] == !odd)\n"
			    "*any = odd ? (int *)&object[no] : NULL;\n"
			    "CHECK(!*any == !odd && is_null(*named) == !odd && *any == *named)\n"
			    "P row[4] = { 0 }; row[odd + yes] = object;\n"
			    "CHECK(is_null(row[yes]) == odd && is_null(row[no]))\n"
			    "if (odd) **named = 6;\n"
			    "CHECK(!odd || object[no] == 6)\n");
}

static void null_pointer_in_an_initialiser_is_null(void **state)
{
	check_in_each_space(
		"struct holder own[2] = { { 1, NULL, (P)NULL }, { 2, object, object } };\n"
		"CHECK(is_null(unset.named) && !(P)unset.any)\n"
		"CHECK(is_null(set.named) && !set.any && !(P)set.any)\n"
		"CHECK(!from_generic && is_null(from_generic))\n"
		"CHECK(is_null(own[odd].named) == !odd && !(P)own[odd].any == !odd)\n");
}

/* Some cards have their first local variable at address 0. */
static void first_object_of_a_space_is_not_null(void **state)
{
	check_in_each_space(
		"P volatile first = &object[no];\n"
		"CHECK(first && (ulong)first && !is_null(first) && TO(first) == object)\n"
		"CHECK(&object[no] != NULL && &object[1] - first == 1)\n"
		"int *end = odd ? (int *)first : (int *)-1; *(int *volatile global *)word = end;\n"
		"CHECK((*(volatile global long *)word == -1) == !odd)\n"
		"*first = 7;\n"
		"CHECK(object[no] == 7)\n");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pointer_chosen_at_run_time_is_null_after_a_cast_either_way),
		cmocka_unit_test(null_pointer_is_zeros_in_memory_and_comes_back_null),
		cmocka_unit_test(null_pointer_in_an_initialiser_is_null),
		cmocka_unit_test(first_object_of_a_space_is_not_null),
	};

	return run_opencl_tests(tests, argc, argv);
}
