// SPDX-License-Identifier: MIT
/* Items that wait for others of their group finish, however the wait is written. A hang times out. */
#include <stdio.h>
#include <stdlib.h>

#include "harness/opencl.h"

#define GROUP 48
#define GROUPS 3
#define ITEMS (GROUP * GROUPS)

/* Each group has four locks, four counters, and a flag and a datum for each item. */
static const char frame[] =
	"kernel void test(global int *memory, global int *out) {\n"
	"	int id = get_global_id(0), n = %d, i = id %% n, r = 0;\n"
	"	global int *own = memory + id / n * (8 + 2 * n), *count = own + 4, *data = own + 8 + n;\n"
	"	volatile global int *lock = own, *flag = own + 8;\n"
	"#define FENCE mem_fence(CLK_GLOBAL_MEM_FENCE)\n"
	"#define LOAD(p) atomic_or(p, 0)\n"
	"#define COUNT(h) FENCE; count[h]++; FENCE\n"
	"	%s;\n"
	"	out[id] = r;\n"
	"}\n";

/* Leave in @out each item's r, and in @counts the sum of each group's counters. */
static void run_body(const char *body, const char *options, cl_int *out, cl_int *counts)
{
	cl_int words[GROUPS][8 + 2 * GROUP];
	cl_mem memory = make_buffer(sizeof(words), NULL);
	cl_mem results = make_buffer(ITEMS * sizeof(*out), NULL);
	cl_kernel kernel;
	char *source;

	assert_true(asprintf(&source, frame, GROUP, body) > 0);
	kernel = build_kernel(source, options, "test");
	set_argument(kernel, 0, memory);
	set_argument(kernel, 1, results);
	run_kernel(kernel, ITEMS, GROUP);
	read_buffer(results, out, ITEMS * sizeof(*out));
	read_buffer(memory, words, sizeof(words));
	for (int g = 0; g < GROUPS; g++)
		counts[g] = words[g][4] + words[g][5] + words[g][6] + words[g][7];
	assert_cl(clReleaseKernel(kernel));
	assert_cl(clReleaseMemObject(memory));
	assert_cl(clReleaseMemObject(results));
	free(source);
}

static void every_item_gets_a_lock_in_turn(void **state)
{
	static const char *const bodies[] = {
		/* Any free one of four. */
		"int h = i & 3; while (atomic_xchg(&lock[h], 1)) h = (h + 1) & 3;"
		"COUNT(h); atomic_xchg(&lock[h], 0)",
		/* These look like the retry of an atomic operation, but do not leave on every success. */
		"int old; do old = *lock; while (old || atomic_cmpxchg(lock, old, 1) != old);"
		"COUNT(0); atomic_xchg(lock, 0)",
		"int old; do old = *lock; while (atomic_cmpxchg(lock, old, old | 1) != old || old);"
		"COUNT(0); atomic_xchg(lock, 0)",
		/* What it expects is loaded afresh, but from a neighbouring word. */
		"while (atomic_cmpxchg(lock, lock[1], 1) != lock[1]); COUNT(0); atomic_xchg(lock, 0)",
		"int ticket = atomic_inc(lock); while (LOAD(&lock[1]) != ticket);"
		"COUNT(0); atomic_inc(&lock[1])",
		/* The answer passes through a private array. */
		"int seen[5] = { 1, 1, 1, 1, 1 }, k = i % 5;"
		"do seen[k] = atomic_xchg(lock, 1); while (seen[(k + own[3]) % 5]);"
		"COUNT(0); atomic_xchg(lock, 0)",
	};

	for (size_t b = 0; b < COUNT_OF(bodies); b++) {
		cl_int out[ITEMS], counts[GROUPS];

		run_body(bodies[b], "", out, counts);
		for (int g = 0; g < GROUPS; g++)
			if (counts[g] != GROUP)
				fail_msg("%d items counted with: %s", counts[g], bodies[b]);
	}
}

/* No body asks how items are grouped, so only its wait keeps the groups as they were enqueued. */
static void items_get_values_from_later_ones(void **state)
{
#define PUBLISH "data[i] = i + 1; FENCE; atomic_xchg(&flag[i], 1);"
#define TAKE "FENCE; r = ((volatile global int *)data)[n - 1]"
	static const char *const bodies[] = {
		PUBLISH "int j = 0; while (j < n) if (LOAD(&flag[j])) j++;" TAKE,
		PUBLISH "for (volatile global int *p = flag; p != flag + n; p += *p);" TAKE,
		PUBLISH "int all; do { all = 1; for (int j = 0; j < n; j++) all &= flag[j]; }"
			"while (!all);" TAKE,
		/* A bound on the wait does not make it another kind of loop. */
		PUBLISH "for (int j = 0; j < INT_MAX && !flag[n - 1]; j++);" TAKE,
		/* A chain from the last item to the first. */
		"if (i < n - 1) while (!LOAD(&flag[i + 1]));" PUBLISH TAKE,
		/* The flags are copied as one struct, which is too large to be kept in registers. */
		PUBLISH "struct flags { int of[48]; } seen;"
			"do seen = *(volatile global struct flags *)flag;"
			"while (!seen.of[n - 1 + own[3]]);" TAKE,
		/* The answer passes through an atomic operation whose result is not used. */
		"if (i < n - 1) while (!data[i + own[3]]) atomic_add(&data[i], flag[i + 1]);" PUBLISH
			TAKE,
		/* Only a fence says that the flag can change. */
		PUBLISH "while (!own[8 + n - 1]) FENCE;" TAKE,
		/* The lock is always free, and what it guards is plain memory. */
		"if (i == n - 1) { while (atomic_xchg(lock, 1)); *data = n; FENCE; atomic_xchg(lock, 0); }"
		"else if (i) r = n;"
		"while (!r) { while (atomic_xchg(lock, 1)); FENCE; r = *data; atomic_xchg(lock, 0); }",
	};

	for (size_t b = 0; b < COUNT_OF(bodies); b++) {
		cl_int out[ITEMS], counts[GROUPS];

		run_body(bodies[b], "", out, counts);
		for (int id = 0; id < ITEMS; id++)
			if (out[id] != GROUP)
				fail_msg("item %d got %d with: %s", id, out[id], bodies[b]);
	}
}

static void a_sub_group_waits_for_later_ones(void **state)
{
#define ANNOUNCE                                                        \
	"uint s = get_sub_group_id(), m = get_num_sub_groups(), j = 0;" \
	"bool leads = !get_sub_group_local_id(); if (leads) atomic_xchg(&flag[s], 1);"
	static const char *const bodies[] = {
		ANNOUNCE "while (!s && j < m) if (LOAD(&flag[j])) j++; r = s || j == m",
		ANNOUNCE "while (j < m) j += sub_group_any(leads && LOAD(&flag[j])); r = 1",
		ANNOUNCE "struct flags { int of[48]; } seen;"
			 "do seen = *(volatile global struct flags *)flag;"
			 "while (!sub_group_all(seen.of[m - 1 + own[3]])); r = 1",
		/* The leader polls, and tells the others through plain memory. */
		ANNOUNCE "do { sub_group_barrier(CLK_GLOBAL_MEM_FENCE);"
			 "if (leads) data[s] = LOAD(&flag[m - 1]);"
			 "sub_group_barrier(CLK_GLOBAL_MEM_FENCE); } while (!data[s]); r = 1",
	};

	assert_true(query(cl_bool, clGetDeviceInfo, cl.device,
			  CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS));
	for (size_t b = 0; b < COUNT_OF(bodies); b++) {
		cl_int out[ITEMS], counts[GROUPS];

		run_body(bodies[b], "-cl-std=CL3.0", out, counts);
		for (int id = 0; id < ITEMS; id++)
			assert_int_equal(out[id], 1);
	}
}

static void a_scan_keeps_its_order_after_a_wait(void **state)
{
	cl_int out[ITEMS], counts[GROUPS];

	run_body("if (i < n - 1) while (!LOAD(&flag[i + 1])); atomic_xchg(&flag[i], 1);"
		 "r = work_group_scan_exclusive_add(1)",
		 "-cl-std=CL3.0", out, counts);
	for (int id = 0; id < ITEMS; id++)
		assert_int_equal(out[id], id % GROUP);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_item_gets_a_lock_in_turn),
		cmocka_unit_test(items_get_values_from_later_ones),
		cmocka_unit_test(a_sub_group_waits_for_later_ones),
		cmocka_unit_test(a_scan_keeps_its_order_after_a_wait),
	};

	return run_opencl_tests(tests, argc, argv);
}
