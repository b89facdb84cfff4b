// SPDX-License-Identifier: MIT
// Breadth-first search, two launches to a level. Items that meet at a node store the same mark.
kernel void expand(global uchar *found, global const int *level, global const int *first_edge,
		   global const int *targets, int current)
{
	int node = get_global_id(0);

	if (level[node] != current)
		return;
	for (int edge = first_edge[node]; edge < first_edge[node + 1]; edge++)
		if (level[targets[edge]] < 0)
			found[targets[edge]] = 1;
}

kernel void settle(global uchar *found, global int *level, int current)
{
	int node = get_global_id(0);

	if (found[node]) {
		found[node] = 0;
		level[node] = current + 1;
	}
}
