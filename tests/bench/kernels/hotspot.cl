// SPDX-License-Identifier: MIT
// One step of heat diffusion on a chip, with insulated edges.
kernel void diffuse(global float *next, global const float *heat, global const float *power,
		    int width, int height)
{
	int x = get_global_id(0), y = get_global_id(1);
	int west = max(x - 1, 0), east = min(x + 1, width - 1);
	int north = max(y - 1, 0), south = min(y + 1, height - 1);
	float here = heat[y * width + x];
	float around = heat[y * width + west] + heat[y * width + east] + heat[north * width + x] +
		       heat[south * width + x];

	next[y * width + x] = here + 0.2f * (around - 4 * here) + power[y * width + x];
}
