// SPDX-License-Identifier: MIT
// A grid-stride loop, and then a tree in each group.
#define GROUP 256

kernel void partial_dots(global float *sums, global const float *x, global const float *y, int n)
{
	local float partial[GROUP];
	int lid = get_local_id(0);
	float sum = 0;

	for (int i = get_global_id(0); i < n; i += get_global_size(0))
		sum += x[i] * y[i];
	partial[lid] = sum;
	for (int reach = GROUP / 2; reach > 0; reach /= 2) {
		barrier(CLK_LOCAL_MEM_FENCE);
		if (lid < reach)
			partial[lid] += partial[lid + reach];
	}
	if (lid == 0)
		sums[get_group_id(0)] = partial[0];
}
