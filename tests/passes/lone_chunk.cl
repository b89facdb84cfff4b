// SPDX-License-Identifier: MIT
// RUN: LONE --kernel k --assume local=8x1x1,small --isa avx2 --print-after=groups
// RUN: ROWS --kernel k --assume local=8x2x1,small --isa avx2 --print-after=groups

// A barrier starts another stage only if the group has another chunk.
// LONE-NOT: stage
// LONE: ret void
// ROWS: stage
kernel void k(global int *out)
{
	size_t id = get_local_id(1) * 100 + get_local_id(0);

	out[id] = id;
	barrier(CLK_GLOBAL_MEM_FENCE);
	out[id + 1000] = out[7 - get_local_id(0)];
}
