// SPDX-License-Identifier: MIT
// All shortest paths: one launch for each intermediate node.
kernel void relax(global uint *distance, int n, int k)
{
	int to = get_global_id(0), from = get_global_id(1);
	uint through = distance[from * n + k] + distance[k * n + to];

	if (through < distance[from * n + to])
		distance[from * n + to] = through;
}
