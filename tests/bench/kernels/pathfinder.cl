// SPDX-License-Identifier: MIT
// The cheapest way down each group's strip of a grid, a row at a time.
kernel void descend(global int *result, global const int *cost, local int *above, int rows)
{
	int lid = get_local_id(0), last = get_local_size(0) - 1;
	int x = get_global_id(0), width = get_global_size(0), best = 0;

	for (int row = 0; row < rows; row++) {
		above[lid] = best;
		barrier(CLK_LOCAL_MEM_FENCE);
		best = min(best, min(above[max(lid - 1, 0)], above[min(lid + 1, last)]));
		best += cost[row * width + x];
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	result[x] = best;
}
