// SPDX-License-Identifier: MIT
/* It imports from pointers.cl, and neither has a variable. */
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable

typedef int (*step)(int);

int negate(int x);

int increment(int x)
{
	return x + 1;
}

kernel void call_and_negate(global int *value, global const ulong *chosen)
{
	*value = negate(((step)*chosen)(*value));
}
