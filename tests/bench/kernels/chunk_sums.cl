// SPDX-License-Identifier: MIT
// A reduction as written for CPUs: a few groups of one item, each with a long run of its own.
kernel void add_up(global uint *sums, global const uint *values, int length)
{
	int chunk = get_group_id(0);
	uint sum = 0;

	for (int i = 0; i < length; i++)
		sum += values[chunk * length + i];
	sums[chunk] = sum;
}
