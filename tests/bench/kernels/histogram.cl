// SPDX-License-Identifier: MIT
#define BINS 256

kernel void count(global uint *histogram, global const uchar *bytes, int n)
{
	local uint bins[BINS];

	for (int bin = get_local_id(0); bin < BINS; bin += get_local_size(0))
		bins[bin] = 0;
	barrier(CLK_LOCAL_MEM_FENCE);
	for (int i = get_global_id(0); i < n; i += get_global_size(0))
		atomic_inc(&bins[bytes[i]]);
	barrier(CLK_LOCAL_MEM_FENCE);
	for (int bin = get_local_id(0); bin < BINS; bin += get_local_size(0))
		atomic_add(&histogram[bin], bins[bin]);
}
