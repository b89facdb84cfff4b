// SPDX-License-Identifier: MIT
// One generation of Conway's game on a torus.
kernel void generation(global uchar *next, global const uchar *cells, int n)
{
	int x = get_global_id(0), y = get_global_id(1), alive = 0;

	for (int dy = -1; dy <= 1; dy++)
		for (int dx = -1; dx <= 1; dx++)
			if (dx || dy)
				alive += cells[(y + dy + n) % n * n + (x + dx + n) % n];
	next[y * n + x] = alive == 3 || (alive == 2 && cells[y * n + x]);
}
