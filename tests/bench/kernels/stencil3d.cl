// SPDX-License-Identifier: MIT
#define AT(x, y, z) (((z) * n + (y)) * n + (x))

kernel void jacobi(global float *out, global const float *in, int n)
{
	int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);

	if (x == 0 || y == 0 || z == 0 || x >= n - 1 || y >= n - 1 || z >= n - 1)
		return;
	out[AT(x, y, z)] = 0.1f * (in[AT(x - 1, y, z)] + in[AT(x + 1, y, z)] + in[AT(x, y - 1, z)] +
				   in[AT(x, y + 1, z)] + in[AT(x, y, z - 1)] + in[AT(x, y, z + 1)]) +
			   0.4f * in[AT(x, y, z)];
}
