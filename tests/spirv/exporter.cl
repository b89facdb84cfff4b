// SPDX-License-Identifier: MIT
global int bias = 5;
static global int calls;

int scale(int value)
{
	calls++;
	return 3 * value;
}

kernel void count_calls(global int *value)
{
	*value = scale(0) + calls;
}
