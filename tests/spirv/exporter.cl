// SPDX-License-Identifier: MIT
global int bias = 5;
global int row[5];
static global int calls;

int scale(int value)
{
	static global int own_calls;

	calls = ++own_calls == calls + 1 ? own_calls : -1;
	return 3 * value;
}

kernel void count_calls(global int *value)
{
	*value = scale(0) + calls;
}
