// SPDX-License-Identifier: MIT
kernel void add(global int *values, int amount)
{
	values[get_global_id(0)] += amount;
}

/* These do nothing with an @amount of 1, but could. */
kernel void prints(global int *values, int amount)
{
	if (!amount)
		printf("none");
}

kernel void follows(global ulong *values, int amount)
{
	if (!amount)
		*(global int *)values[0] = 0;
}
