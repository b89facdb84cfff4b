// SPDX-License-Identifier: MIT
// Breadth-first search, one launch to a level. Items that race to a node store the same level.
kernel void expand(global int *level, global const int *first_edge, global const int *targets,
		   int current)
{
	int node = get_global_id(0);

	if (level[node] != current)
		return;
	for (int edge = first_edge[node]; edge < first_edge[node + 1]; edge++) {
		int target = targets[edge];

		if (level[target] < 0)
			level[target] = current + 1;
	}
}
