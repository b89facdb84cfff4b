// SPDX-License-Identifier: MIT
// Each group sorts its own keys in local memory.
kernel void sort(global uint *out, global const uint *in, local uint *keys)
{
	uint lid = get_local_id(0), size = get_local_size(0);

	keys[lid] = in[get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	for (uint run = 2; run <= size; run <<= 1) {
		for (uint reach = run >> 1; reach > 0; reach >>= 1) {
			uint partner = lid ^ reach;

			if (partner > lid) {
				uint mine = keys[lid], theirs = keys[partner];

				if ((mine > theirs) == ((lid & run) == 0)) {
					keys[lid] = theirs;
					keys[partner] = mine;
				}
			}
			barrier(CLK_LOCAL_MEM_FENCE);
		}
	}
	out[get_global_id(0)] = keys[lid];
}
