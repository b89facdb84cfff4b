// SPDX-License-Identifier: MIT
kernel void sum(global float *sums, global const float *in, local float *partial)
{
	uint lid = get_local_id(0);

	partial[lid] = in[get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	for (uint reach = get_local_size(0) / 2; reach > 0; reach >>= 1) {
		if (lid < reach)
			partial[lid] += partial[lid + reach];
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	if (lid == 0)
		sums[get_group_id(0)] = partial[0];
}
