// SPDX-License-Identifier: MIT
// Hillis and Steele's inclusive scan of each group's values.
kernel void scan(global uint *out, global const uint *in, local uint *sums)
{
	int lid = get_local_id(0), size = get_local_size(0);

	sums[lid] = in[get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	for (int reach = 1; reach < size; reach *= 2) {
		uint before = lid >= reach ? sums[lid - reach] : 0;

		barrier(CLK_LOCAL_MEM_FENCE);
		sums[lid] += before;
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	out[get_global_id(0)] = sums[lid];
}
