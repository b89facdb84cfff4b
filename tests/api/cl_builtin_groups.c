// SPDX-License-Identifier: MIT
/* What items do together: collectives, sub-groups, atomics, copies, and their address spaces. */
#include <math.h>
#include <stdio.h>

#include "harness/expressions.h"

/* Its last sub-group is incomplete at every sub-group size. */
#define GROUP 36

enum fold {
	REDUCE,
	INCLUSIVE,
	EXCLUSIVE,
	FOLDS
};
enum operation {
	ADD,
	MINIMUM,
	MAXIMUM,
	OPERATIONS
};

static const char *const fold_names[] = { "reduce", "scan_inclusive", "scan_exclusive" };
static const char *const operation_names[] = { "add", "min", "max" };

/* Operands small enough for every type to add exactly, in any order. */
static struct evaluation *begin_in_groups(enum scalar type, unsigned int lanes)
{
	static char preamble[96];
	struct evaluation *e = begin_evaluation(type, 1);

	snprintf(preamble, sizeof(preamble), "__attribute__((intel_reqd_sub_group_size(%u)))",
		 lanes);
	e->preamble = preamble;
	e->group_size = GROUP;
	for (size_t i = 0; i < SAMPLES; i++) {
		e->x[i] = (int)(random_bits() % 7) - (types[type].is_signed ? 3 : 0);
		e->n[i] = random_bits() % 4;
	}
	return e;
}

/* The samples that share a run of @lanes items of a group with sample @i. */
struct team {
	size_t first, end;
};

static struct team team_of(size_t i, unsigned int lanes)
{
	size_t first = i - i % GROUP % lanes, group_end = i - i % GROUP + GROUP;

	return (struct team){ first, first + lanes < group_end ? first + lanes : group_end };
}

static number folded(const struct evaluation *e, size_t i, unsigned int lanes, enum fold fold,
		     enum operation operation, bool skips_zero_n)
{
	struct team team = team_of(i, lanes);
	bool is_real = types[e->type].precision;
	number sum = 0, least = is_real ? INFINITY : highest(e->type),
	       most = is_real ? -INFINITY : lowest(e->type);

	for (size_t j = team.first; j < (fold == REDUCE ? team.end : i + (fold == INCLUSIVE));
	     j++) {
		if (skips_zero_n && e->n[j] == 0)
			continue;
		sum += e->x[j];
		least = fminl(least, e->x[j]);
		most = fmaxl(most, e->x[j]);
	}
	return operation == ADD ? sum : operation == MINIMUM ? least : most;
}

static void check_folds(enum scalar type, unsigned int lanes, const char *prefix, bool is_divergent)
{
	struct evaluation *e = begin_in_groups(type, lanes == GROUP ? 8 : lanes);

	for (unsigned int f = 0; f < FOLDS * OPERATIONS; f++)
		add_expression(e, type, "%s ? %s_%s_%s(x) : 100", is_divergent ? "n" : "1", prefix,
			       fold_names[f / OPERATIONS], operation_names[f % OPERATIONS]);
	evaluate(e);
	for (unsigned int f = 0; f < e->count; f++)
		for (size_t i = 0; i < SAMPLES; i++)
			check_result(e, f, i,
				     is_divergent && e->n[i] == 0 ?
					     100 :
					     folded(e, i, lanes, f / OPERATIONS, f % OPERATIONS,
						    is_divergent),
				     0);
	end_evaluation(e);
}

static void work_groups_reduce_and_scan(void **state)
{
	check_folds(INT, GROUP, "work_group", false);
	check_folds(ULONG, GROUP, "work_group", false);
	check_folds(HALF, GROUP, "work_group", false);
	check_folds(DOUBLE, GROUP, "work_group", false);
}

/* Memory is laid out along z and then along y, which is where lanes would rather lie. */
static void scans_follow_linear_ids_however_memory_is_laid_out(void **state)
{
	static const char source[] =
		"kernel void test(global int *scans, global float *sums) {"
		"  int i = (get_global_id(0) * get_global_size(1) + get_global_id(1)) *"
		"          get_global_size(2) + get_global_id(2), l = get_local_linear_id();"
		"  scans[i] = work_group_scan_inclusive_add(scans[i]) +"
		"             work_group_scan_exclusive_max(l * scans[i]) / 2;"
		"  sums[i] = work_group_reduce_add(l == 0 ? 0x1p24f : l == 1 ? -0x1p24f : sums[i]); }";
	static const size_t shapes[][3] = {
		{ 16, 16, 1 }, { 4, 1, 64 }, { 4, 4, 16 }, { 3, 5, 7 }
	};
	cl_kernel kernel = build_kernel(source, "-cl-std=CL3.0", "test");

	for (size_t s = 0; s < COUNT_OF(shapes); s++) {
		const size_t *size = shapes[s], items = size[0] * size[1] * size[2];
		cl_int scans[256];
		cl_float sums[256];
		cl_mem buffers[2];

		for (size_t i = 0; i < items; i++) {
			scans[i] = 2;
			sums[i] = 1;
		}
		buffers[0] = make_buffer(sizeof(scans), scans);
		buffers[1] = make_buffer(sizeof(sums), sums);
		set_argument(kernel, 0, buffers[0]);
		set_argument(kernel, 1, buffers[1]);
		assert_cl(clEnqueueNDRangeKernel(cl.queue, kernel, 3, NULL, size, size, NO_EVENTS));
		read_buffer(buffers[0], scans, sizeof(scans));
		read_buffer(buffers[1], sums, sizeof(sums));
		for (size_t l = 1; l < items; l++) {
			size_t x = l % size[0], y = l / size[0] % size[1],
			       z = l / size[0] / size[1];

			assert_int_equal(scans[(x * size[1] + y) * size[2] + z],
					 2 * (l + 1) + l - 1);
		}
		/* In any other order some of the ones are rounded away. */
		if (!on_card())
			assert_true(sums[0] == items - 2);
		assert_cl(clReleaseMemObject(buffers[0]));
		assert_cl(clReleaseMemObject(buffers[1]));
	}
	assert_cl(clReleaseKernel(kernel));
}

static void sub_groups_reduce_and_scan(void **state)
{
	check_folds(CHAR, 8, "sub_group", false);
	check_folds(FLOAT, 16, "sub_group", false);
	check_folds(ULONG, 32, "sub_group", false);
	check_folds(USHORT, 16, "intel_sub_group", false);
}

static void divergent_sub_groups_fold_only_active_items(void **state)
{
	check_folds(UINT, 8, "sub_group_non_uniform", true);
	check_folds(DOUBLE, 32, "sub_group_non_uniform", true);
}

static void work_groups_vote_and_broadcast(void **state)
{
	struct evaluation *e = begin_in_groups(FLOAT, 8);

	for (size_t i = 0; i < SAMPLES; i++)
		e->n[i] = random_bits() % 50;
	add_expression(e, FLOAT, "work_group_broadcast(x, 33)");
	add_expression(e, INT, "!!work_group_all(n)");
	add_expression(e, INT, "!!work_group_any(!n)");
	evaluate(e);
	for (size_t i = 0; i < SAMPLES; i++) {
		struct team team = team_of(i, GROUP);
		bool all = true;

		for (size_t j = team.first; j < team.end; j++)
			all &= e->n[j] != 0;
		check_result(e, 0, i, e->x[team.first + 33], 0);
		check_result(e, 1, i, all, 0);
		check_result(e, 2, i, !all, 0);
	}
	end_evaluation(e);
}

static void sub_groups_know_their_shape_and_ballots(void **state)
{
	struct evaluation *e = begin_in_groups(INT, 16);

	add_expression(e, UINT, "get_sub_group_id() * 100 + get_sub_group_local_id()");
	add_expression(e, UINT, "get_num_sub_groups() * 100 + get_sub_group_size()");
	add_expression(e, UINT, "sub_group_ballot(n).x");
	add_expression(e, UINT, "sub_group_ballot_exclusive_scan(sub_group_ballot(n))");
	add_expression(e, INT, "n && sub_group_elect()");
	add_expression(e, INT, "n ? sub_group_broadcast_first(x) : 9");
	add_expression(e, INT, "sub_group_clustered_reduce_add(x, 4)");
	add_expression(e, UINT,
		       "sub_group_ballot_bit_count(get_sub_group_ge_mask() | (uint4)1 << 20)");
	evaluate(e);
	for (size_t i = 0; i < SAMPLES; i++) {
		struct team team = team_of(i, 16);
		unsigned int lane = i - team.first, ballot = 0;

		for (size_t j = team.first; j < team.end; j++)
			ballot |= (e->n[j] != 0) << (j - team.first);
		check_result(e, 0, i, (int)(i % GROUP / 16 * 100 + lane), 0);
		check_result(e, 1, i, 300 + team.end - team.first, 0);
		check_result(e, 2, i, ballot, 0);
		check_result(e, 3, i, __builtin_popcount(ballot & ((1 << lane) - 1)), 0);
		check_result(e, 4, i, (ballot & -ballot) == 1u << lane, 0);
		check_result(e, 5, i, e->n[i] != 0 ? e->x[team.first + __builtin_ctz(ballot)] : 9,
			     0);
		check_result(e, 6, i, folded(e, i, 4, REDUCE, ADD, false), 0);
		check_result(e, 7, i, 16 - lane, 0);
	}
	end_evaluation(e);
}

static void sub_groups_exchange_values(void **state)
{
	struct evaluation *e = begin_evaluation(UINT, 1);

	e->preamble = "__attribute__((intel_reqd_sub_group_size(8)))";
	e->group_size = 32;
	add_expression(e, UINT, "sub_group_shuffle(x, n & 7)");
	add_expression(e, UINT, "sub_group_shuffle_xor((double)x, 5)");
	add_expression(e, UINT, "sub_group_rotate(x, -3)");
	add_expression(e, UINT, "sub_group_clustered_rotate(x, 1, 4)");
	add_expression(e, UINT, "intel_sub_group_shuffle_down((uint2)(0, x), (uint2)(1, y), 3).y");
	add_expression(e, UINT, "intel_sub_group_shuffle_up(x, y, 2)");
	add_expression(e, UINT, "intel_sub_group_block_read2(xs + i / 16 * 16).y");
	evaluate(e);
	for (size_t i = 0; i < SAMPLES; i++) {
		const number *x = &e->x[i / 8 * 8], *y = &e->y[i / 8 * 8];
		unsigned int lane = i % 8;

		check_result(e, 0, i, x[(int)e->n[i] & 7], 0);
		check_result(e, 1, i, x[lane ^ 5], 0);
		check_result(e, 2, i, x[(lane + 5) % 8], 0);
		check_result(e, 3, i, x[lane / 4 * 4 + (lane + 1) % 4], 0);
		check_result(e, 4, i, lane < 5 ? x[lane + 3] : y[lane - 5], 0);
		check_result(e, 5, i, lane < 2 ? x[lane + 6] : y[lane - 2], 0);
		check_result(e, 6, i, e->x[i / 16 * 16 + 8 + lane], 0);
	}
	end_evaluation(e);
}

/* Run a kernel "k" whose one argument is the @size bytes at @data. */
static void run_on(const char *source, size_t items, size_t group, void *data, size_t size)
{
	cl_kernel kernel = build_kernel(source, "-cl-std=CL3.0", "k");
	cl_mem buffer = make_buffer(size, data);

	set_argument(kernel, 0, buffer);
	run_kernel(kernel, items, group);
	read_buffer(buffer, data, size);
	assert_cl(clReleaseMemObject(buffer));
	assert_cl(clReleaseKernel(kernel));
}

static void atomics_lose_no_update(void **state)
{
	static const char source[] =
		"struct totals {\n"
		"	long wide; atomic_double real; atomic_float least; atomic_int swapped;\n"
		"	int count, most; uint unsigned_most; atomic_flag flag; int winners;\n"
		"};\n"
		"kernel void k(global struct totals *t) {\n"
		"	int i = get_global_id(0), seen = atomic_load(&t->swapped);\n"
		"	local int count;\n"
		"	count = 0;\n"
		"	barrier(CLK_LOCAL_MEM_FENCE);\n"
		"	atomic_inc(&count);\n"
		"	atom_add(&t->wide, (long)i << 32);\n"
		"	atomic_fetch_add(&t->real, 0.5);\n"
		"	atomic_fetch_min_explicit(&t->least, -(float)i, memory_order_relaxed);\n"
		"	while (!atomic_compare_exchange_weak(&t->swapped, &seen, seen + 3)) {}\n"
		"	atomic_max(&t->most, i - 100);\n"
		"	atomic_max(&t->unsigned_most, i - 100);\n"
		"	if (!atomic_flag_test_and_set(&t->flag)) atomic_inc(&t->winners);\n"
		"	barrier(CLK_LOCAL_MEM_FENCE);\n"
		"	if (!get_local_id(0)) atomic_sub(&t->count, count);\n"
		"}\n";
	const int64_t items = 100 * GROUP;
	struct {
		int64_t wide;
		double real;
		float least;
		int32_t swapped, count, most;
		uint32_t unsigned_most, flag, winners;
	} totals = { 0 };

	run_on(source, items, GROUP, &totals, sizeof(totals));
	assert_int_equal(totals.wide, items * (items - 1) / 2 << 32);
	assert_true(totals.real == items * 0.5);
	assert_true(totals.least == 1 - items);
	assert_int_equal(totals.swapped, 3 * items);
	assert_int_equal(totals.count, -items);
	assert_int_equal(totals.most, items - 101);
	assert_int_equal(totals.unsigned_most, UINT32_MAX);
	assert_int_equal(totals.winners, 1);
}

/* Most of these find nothing to change. Each bit, and the greatest value, is new to one item only. */
static void atomics_that_change_nothing_return_the_value(void **state)
{
	static const char source[] =
		"kernel void k(global uint *t) {\n"
		"	uint i = get_global_id(0), bit = 1u << i % 32, value = 1 + i * 7 % 100;\n"
		"	global atomic_uint *a = (global atomic_uint *)t;\n"
		"	uint news = !(atomic_or(t, bit) & bit) + !!(atomic_and(t + 1, ~bit) & bit);\n"
		"	news += atomic_max(t + 2, value) < 100 && value == 100;\n"
		"	news += atomic_fetch_min_explicit(a + 3, value, memory_order_relaxed) > 1 && value == 1;\n"
		"	news += !(atomic_fetch_or_explicit(a + 4, bit, memory_order_acq_rel) & bit);\n"
		"	atomic_add(t + 5, news);\n"
		"}\n";
	static const uint32_t expected[] = { UINT32_MAX, 0, 100, 1, UINT32_MAX, 3 * 32 + 2 };
	uint32_t totals[] = { 0, UINT32_MAX, 0, UINT32_MAX, 0, 0 };

	run_on(source, (size_t)100 * GROUP, GROUP, totals, sizeof(totals));
	assert_memory_equal(totals, expected, sizeof(totals));
}

static void async_copies_gather_and_scatter(void **state)
{
	static const char source[] =
		"kernel void k(global short3 *data) {\n"
		"	local short3 tile[50];\n"
		"	event_t done = async_work_group_strided_copy(tile, data, 50, 2, 0);\n"
		"	wait_group_events(1, &done);\n"
		"	done = async_work_group_copy(data + 100, tile, 50, 0);\n"
		"	async_work_group_strided_copy(data + 150, tile + 1, 2, 3, done);\n"
		"	wait_group_events(1, &done);\n"
		"}\n";
	cl_short3 data[155];

	for (size_t i = 0; i < COUNT_OF(data); i++)
		data[i] = (cl_short3){ { 0, 0, i } };
	run_on(source, GROUP, GROUP, data, sizeof(data));
	for (size_t i = 100; i < COUNT_OF(data); i++)
		assert_int_equal(data[i].s[2], i < 150	? 2 * (i - 100) :
					       i == 150 ? 2 :
					       i == 153 ? 4 :
							  i);
}

static void generic_pointers_know_their_address_space(void **state)
{
	static const char source[] =
		"kernel void k(global int *out) {\n"
		"	local int shared;\n"
		"	int own, i = get_global_id(0);\n"
		"	int *p = i % 3 == 0 ? (int *)out : i % 3 == 1 ? (int *)&shared : (int *)&own;\n"
		"	out[i] = !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p) +\n"
		"		 8 * (get_fence(p) == CLK_LOCAL_MEM_FENCE);\n"
		"}\n";
	static const int expected[] = { 1, 2 + 8, 4 };
	int spaces[GROUP] = { 0 };

	run_on(source, GROUP, GROUP, spaces, sizeof(spaces));
	for (size_t i = 0; i < GROUP; i++)
		assert_int_equal(spaces[i], expected[i % 3]);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(work_groups_reduce_and_scan),
		cmocka_unit_test(work_groups_vote_and_broadcast),
		cmocka_unit_test(scans_follow_linear_ids_however_memory_is_laid_out),
		cmocka_unit_test(sub_groups_reduce_and_scan),
		cmocka_unit_test(divergent_sub_groups_fold_only_active_items),
		cmocka_unit_test(sub_groups_know_their_shape_and_ballots),
		cmocka_unit_test(sub_groups_exchange_values),
		cmocka_unit_test(atomics_lose_no_update),
		cmocka_unit_test(atomics_that_change_nothing_return_the_value),
		cmocka_unit_test(async_copies_gather_and_scatter),
		cmocka_unit_test(generic_pointers_know_their_address_space),
	};

	return run_opencl_tests(tests, argc, argv);
}
