// SPDX-License-Identifier: MIT
#define TILE 16

kernel void transpose(global float *out, global const float *in, int n)
{
	local float tile[TILE][TILE + 1];
	int lx = get_local_id(0), ly = get_local_id(1);
	int bx = get_group_id(0) * TILE, by = get_group_id(1) * TILE;

	tile[ly][lx] = in[(by + ly) * n + bx + lx];
	barrier(CLK_LOCAL_MEM_FENCE);
	out[(bx + ly) * n + by + lx] = tile[lx][ly];
}
