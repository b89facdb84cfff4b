// SPDX-License-Identifier: MIT
/* Kernels that are long enough for the compiler to merge their exits and cut them into pieces. */
#include <string.h>

#include "harness/opencl.h"

#define GROUP 48
#define ITEMS (2 * GROUP)
#define TRIPS 3

#define TIMES_4(X, n) X(4 * (n)) X(4 * (n) + 1) X(4 * (n) + 2) X(4 * (n) + 3)
#define TIMES_16(X, n) \
	TIMES_4(X, 4 * (n)) TIMES_4(X, 4 * (n) + 1) TIMES_4(X, 4 * (n) + 2) TIMES_4(X, 4 * (n) + 3)
#define TIMES_64(X, n)       \
	TIMES_16(X, 4 * (n)) \
	TIMES_16(X, 4 * (n) + 1) TIMES_16(X, 4 * (n) + 2) TIMES_16(X, 4 * (n) + 3)
#define TIMES_128(X) TIMES_64(X, 0) TIMES_64(X, 1)

#define STRING(...) #__VA_ARGS__
#define EXPANDED(...) STRING(__VA_ARGS__)

/* Each exit leaves with values of its own, of two types, and some leave both loops. */
#define EXIT(n)                           \
	x = x * 1664525 + 1013904223;     \
	if (x >> 23 == (n)) {             \
		wide += (unsigned long)x; \
		*out += x + (n);          \
		if ((n) % 16 == 5)        \
			goto finished;    \
		break;                    \
	}
#define EXITS                                              \
	unsigned long wide = x;                            \
	for (int outer = 0; outer < trips; outer++) {      \
		for (int trip = 0; trip < trips; trip++) { \
			TIMES_128(EXIT)                    \
			wide *= 3;                         \
		}                                          \
		x ^= outer;                                \
	}                                                  \
finished:                                                  \
	*out += x + (unsigned int)(wide >> 7);

static void run(const char *source, unsigned int results[ITEMS])
{
	cl_kernel kernel = build_kernel(source, "", "k");
	cl_mem buffer = make_buffer(ITEMS * sizeof(*results), results);
	int trips = TRIPS;

	set_argument(kernel, 0, buffer);
	set_argument(kernel, 1, trips);
	run_kernel(kernel, ITEMS, GROUP);
	read_buffer(buffer, results, ITEMS * sizeof(*results));
	assert_cl(clReleaseMemObject(buffer));
	assert_cl(clReleaseKernel(kernel));
}

static void take_exits(unsigned int *out, unsigned int x, int trips)
{
	EXITS
}

static void each_of_many_exits_keeps_its_values(void **state)
{
	unsigned int results[ITEMS] = { 0 };

	run("kernel void k(global uint *all, int trips) {"
	    "  uint x = get_global_id(0); global uint *out = all + x;" EXPANDED(EXITS) "}",
	    results);
	for (unsigned int id = 0; id < ITEMS; id++) {
		unsigned int expected = 0;

		take_exits(&expected, id, TRIPS);
		assert_int_equal(results[id], expected);
	}
}

#define EXCHANGE(n)                                      \
	shared[l] = x;                                   \
	barrier(CLK_LOCAL_MEM_FENCE);                    \
	x = x * 3 + shared[(l + (n)) % GROUP] + uniform; \
	uniform = uniform * 5 + (n);                     \
	barrier(CLK_LOCAL_MEM_FENCE);

/* The loop runs through all the pieces, with a value for each item and one for the group. */
static void loop_of_many_barriers_carries_its_values(void **state)
{
	unsigned int results[ITEMS] = { 0 }, x[ITEMS], before[ITEMS], uniform = TRIPS;

	run(EXPANDED(kernel void k(global uint * all, int trips) {
		    local uint shared[GROUP];
		    uint x = get_global_id(0), l = get_local_id(0), uniform = trips;

		    for (int trip = 0; trip < trips; trip++) {
			    TIMES_128(EXCHANGE)
		    }
		    all[get_global_id(0)] = x;
	    }),
	    results);
	for (unsigned int id = 0; id < ITEMS; id++)
		x[id] = id;
	for (unsigned int step = 0; step < TRIPS * 128; step++) {
		unsigned int n = step % 128;

		memcpy(before, x, sizeof(x));
		for (unsigned int id = 0; id < ITEMS; id++)
			x[id] = x[id] * 3 + before[id - id % GROUP + (id + n) % GROUP] + uniform;
		uniform = uniform * 5 + n;
	}
	assert_memory_equal(results, x, sizeof(x));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_of_many_exits_keeps_its_values),
		cmocka_unit_test(loop_of_many_barriers_carries_its_values),
	};

	return run_opencl_tests(tests, argc, argv);
}
