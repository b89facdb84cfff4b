// SPDX-License-Identifier: MIT
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable

typedef int (*step)(int);

int negate(int x)
{
	return -x;
}

static int square(int x)
{
	return x * x;
}

/* It has the type of its callees, but is none of them. */
__attribute__((noinline)) int twice(int x)
{
	step volatile chosen = square;

	return chosen(chosen(x));
}

kernel void apply(global int *values, global const ulong *steps)
{
	size_t i = get_global_id(0);

	values[i] = ((step)steps[i % 2])(values[i]);
}
